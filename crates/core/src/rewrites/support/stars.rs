//! Keeps names and stars meaning the same when a table becomes a subquery with helper columns.

use unskew_sql::scope::{Binding, Unresolved};
use unskew_sql::tree::{Expr, ExprKind};
use unskew_sql::{Edit, Span};

use crate::Precondition;
use crate::analysis::{Select, stars};

/// A subquery passes on a table's real columns under its alias, and nothing else.
pub(crate) fn check_wrappable(select: Select<'_>, wrapped: &[usize]) -> Result<(), Precondition> {
    if wrapped.is_empty() {
        return Ok(());
    }
    let is_wrapped =
        |name: &String| wrapped.iter().any(|&source| select.scope.sources[source].name.as_ref() == Some(name));
    let is_output = |name: &String| select.scope.outputs.known.iter().any(|field| field.name.as_ref() == Some(name));
    let is_bare_item = |span: Span| select.scope.select.items.iter().any(|item| item.expr.span == span);
    for reference in select.all_references() {
        let survives = match (&reference.binding, reference.parts) {
            (Ok(binding), _) => binding.parts < 3 || !wrapped.contains(&binding.sources[0]),
            (Err(Unresolved::Ambiguous(_)), _) => true,
            (Err(_), [name]) => {
                let is_alias = is_output(&name.value) && !is_bare_item(reference.span);
                let is_keyword = name.value == "grouping__id" || select.keyword_all() == Some(reference.span);
                is_alias || is_keyword || select.scope.outer.is_some()
            }
            (Err(_), parts) => select.scope.outer.is_some() && !is_wrapped(&parts[0].value),
        };
        select.statement.require(survives, Precondition::ResolvedNames)?;
    }
    // A subquery in an expression may reach out with `d.*` or `db.d.column`.
    let inner = select
        .block
        .scopes
        .all
        .iter()
        .filter(|scope| scope.outer.is_some() && select.scope.select.span.contains(scope.select.span));
    let reaches_out = inner.flat_map(|scope| scope.exprs()).flat_map(Expr::descendants).any(|node| match &node.kind {
        ExprKind::Star(qualifier) => qualifier.iter().any(|part| is_wrapped(&part.value)),
        ExprKind::Name(parts) => parts.len() > 2 && is_wrapped(&parts[1].value),
        _ => false,
    });
    select.statement.require(!reaches_out, Precondition::ResolvedNames)
}

/// Lists the columns of each star that would take in helper columns, or lose the order that USING gave it.
pub(crate) fn expand_stars(
    select: Select<'_>,
    with_helpers: &[usize],
    spells_out_using: bool,
) -> Result<Vec<Edit>, Precondition> {
    let has_using = select.has_using();
    let mut edits = Vec::new();
    for star in select.scope.exprs().flat_map(stars) {
        let ExprKind::Star(qualifier) = &star.kind else { continue };
        let named = |source: &usize| {
            qualifier.last().is_none_or(|name| select.scope.sources[*source].name.as_ref() == Some(&name.value))
        };
        let covered: Vec<usize> = (0..select.scope.sources.len())
            .filter(|source| !select.scope.sources[*source].hidden)
            .filter(named)
            .collect();
        if !spells_out_using && !covered.iter().any(|source| with_helpers.contains(source)) {
            continue;
        }
        let is_item = select.scope.select.items.iter().any(|item| item.span == star.span);
        // In a clause before the select list, a star stands for the sources so far.
        let in_from = select.scope.select.from.as_ref().is_some_and(|from| from.span.contains(star.span));
        select.statement.require(!(in_from && qualifier.is_empty()), Precondition::KnownColumns)?;
        let listed = if has_using {
            // Engines agree on the order of the columns only here.
            let is_plain = is_item && qualifier.is_empty() && select.scope.chains.len() == 1;
            select.statement.require(
                is_plain && (select.statement.target().has_settled_using() || select.scope.sources.len() == 2),
                Precondition::PlainUsing,
            )?;
            let (columns, open) = select.scope.star(qualifier);
            select.statement.require(open.is_empty(), Precondition::KnownColumns)?;
            columns.iter().map(|column| list_item(select, column)).collect::<Result<Vec<_>, _>>()?
        } else {
            let lists = covered.iter().map(|&source| match select.qualifier(source) {
                Some(table) if !with_helpers.contains(&source) => Ok(format!("{table}.*")),
                _ => list_source(select, source),
            });
            lists.collect::<Result<Vec<_>, _>>()?
        };
        edits.push(Edit::replace(star.span, listed.join(", ")));
    }
    Ok(edits)
}

fn list_source(select: Select<'_>, source: usize) -> Result<String, Precondition> {
    select.statement.require(select.scope.sources[source].fields.open.is_empty(), Precondition::KnownColumns)?;
    let items = select.scope.columns(source).map(|column| list_item(select, &column));
    Ok(items.collect::<Result<Vec<_>, _>>()?.join(", "))
}

fn list_item<'a>(select: Select<'a>, column: &Binding<'a>) -> Result<String, Precondition> {
    let (Some((sql, spelled)), Some(name)) = (select.spell_starred(column), &column.field.name) else {
        return Err(Precondition::KnownColumns);
    };
    let source = column.sources[0];
    let among = if select.qualifier(source).is_some() { source..source + 1 } else { 0..select.scope.sources.len() };
    select.statement.require(select.scope.column_of(name, among).is_ok(), Precondition::KnownColumns)?;
    Ok(if column.sources.len() == 1 { sql } else { select.layout().aliased(&sql, &spelled) })
}
