//! Measures the shuffles inside the stored views that a statement reads. Their text is not the script's to rewrite.

use unskew_sql::tree::{StatementKind, TableName};
use unskew_sql::{Column, Span, parse};
use unskew_words::{Note, note, say};

use super::statement::Halt;
use crate::analysis::{Statement, with_ctes_first};
use crate::evidence::Evidence;
use crate::shuffles::{Kind, Shuffle};
use crate::{Diagnosis, Engine, EngineError, Explanation, Precondition, Remedy};

/// It also ends a view that names itself.
const MAX_DEPTH: usize = 8;

pub(super) fn diagnose<'a>(statement: &'a Statement<'a>, known: Option<&dyn Evidence>) -> Result<Diagnosis, Halt> {
    let (mut all, mut seen) = (Diagnosis::default(), Vec::new());
    for select in statement.selects() {
        for (position, source) in select.scope.sources.iter().enumerate() {
            let (Some(name), Some(relation)) = (source.table, source.relation) else { continue };
            // One that the script defines is measured, and fixed, where it stands.
            let Some(table) = statement.session.table(name).ok().filter(|_| statement.session.maker(name).is_none())
            else {
                continue;
            };
            let Some(text) = &table.view else { continue };
            let sql = filtered(statement, text, &table.columns, &select.filters_on(position));
            if !seen.contains(&sql) {
                all.append(inside(statement, name, relation.source, &sql, known)?);
                seen.push(sql);
            }
        }
    }
    Ok(all)
}

/// A view's query under the filters that the engine pushes into it.
fn filtered(reader: &Statement<'_>, query: &str, columns: &[Column], filters: &[String]) -> String {
    let renames = |own: Vec<Column>| {
        !own.iter().map(|it| it.name.to_lowercase()).eq(columns.iter().map(|it| it.name.to_lowercase()))
    };
    if filters.is_empty() || query.is_empty() || reader.session.columns(query).map_or(true, renames) {
        return query.to_owned();
    }
    let filters: Vec<String> = filters.iter().map(|filter| format!("({filter})")).collect();
    with_ctes_first(&format!("SELECT * FROM ({query}\n) unskew_view WHERE {}", filters.join(" AND ")))
}

/// What the query `sql` shows, told at the `place` where its view is named.
fn inside(
    reader: &Statement<'_>,
    view: &TableName,
    place: Span,
    sql: &str,
    known: Option<&dyn Evidence>,
) -> Result<Diagnosis, Halt> {
    let view = &view.to_string();
    let unread = || {
        let mut diagnosis = Diagnosis::default();
        let note = note!(
            "unread-view",
            "the query of the view `{view}` could not be read, so its shuffles are not measured",
            "无法读取视图 `{view}` 的查询，因此没有测量其中的 shuffle",
            view
        );
        diagnosis.unmeasured(place, note);
        Ok(diagnosis)
    };
    let Some(parsed) = parse(sql).pop().filter(|parsed| parsed.partial.is_none() && reader.depth < MAX_DEPTH) else {
        return unread();
    };
    let StatementKind::Query(outputs) = &parsed.kind else { return unread() };
    let mut statement = Statement::new(sql, parsed.span, outputs, reader.session, reader.context, reader.options);
    statement.depth = reader.depth + 1;
    let shuffles = Shuffle::all_in(&statement);
    let mut found = match super::study(&statement, &shuffles, known) {
        Ok((found, _)) => found,
        Err(Halt::Engine(_, lost @ EngineError::Lost(_))) => return Err(Halt::Engine(place, lost)),
        Err(_) => return unread(),
    };
    found.joins += shuffles.iter().filter(|shuffle| matches!(shuffle.kind, Kind::Join { .. })).count();
    found.map_spans(|_| place);
    for finding in &mut found.findings {
        let lies_here =
            note!("in-view", "The shuffle lies in the view `{view}`.", "这次 shuffle 位于视图 `{view}` 中。", view);
        if let Remedy::Rewrite { name, .. } = finding.remedy {
            finding.remedy = Remedy::Declined(Precondition::OutsideViews);
            finding.explanation = Explanation::new(fix_the_view(view, name));
            finding
                .measurement
                .iter_mut()
                .flat_map(|measured| &mut measured.load)
                .for_each(|load| load.heaviest_after_fix = None);
        } else if !matches!(finding.remedy, Remedy::Declined(Precondition::OutsideViews)) {
            finding.explanation.notes.insert(0, lies_here);
        }
    }
    for notice in &mut found.notices {
        notice.note = note!(
            "inside-view",
            "in the view `{view}`, {said}",
            "在视图 `{view}` 中，{said}",
            view,
            said = notice.note.clone()
        );
    }
    for problem in &mut found.unread {
        problem.reason = say!("in the view `{view}`, {problem}", "在视图 `{view}` 中，{problem}");
    }
    Ok(found)
}

fn fix_the_view(view: &str, rewrite: &str) -> Note {
    note!(
        "outside-views",
        "The shuffle lies in the view `{view}`. Run `unskew fix` on the view's definition, where {rewrite} would spread it.",
        "这次 shuffle 位于视图 `{view}` 中。请对该视图的定义运行 `unskew fix`，{rewrite} 可以把它打散。",
        view,
        rewrite
    )
}
