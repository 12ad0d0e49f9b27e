//! Examines IN and EXISTS as the joins that the engine makes of them.
//!
//! The statement is read again with those joins written out. A subquery stays a join only if that join is then fixed.

use unskew_sql::Span;
use unskew_sql::tree::Target;
use unskew_words::{note, phrase};

use super::statement::Halt;
use super::{Fix, pairs, tidy};
use crate::analysis::{Statement, wish_behind};
use crate::evidence::Evidence;
use crate::rewrites::support::{Patch, Undoing};
use crate::rewrites::{Stop, SubqueryJoin};
use crate::{EngineError, Precondition, Remedy, Skew};

pub(super) fn fix<'a>(written: &'a Statement<'a>, evidence: &dyn Evidence) -> Result<Fix, Halt> {
    // An UPDATE or a DELETE has no SELECT in its text.
    let is_whole = written.is_examined_whole() && !matches!(written.blocks[0].output.target, Target::Changes(_));
    let all = if is_whole && evidence.counts_rows() { SubqueryJoin::all_in(written) } else { Vec::new() };
    let all: Vec<&SubqueryJoin<'a>> = all.iter().collect();
    let Some((mut found, text)) = with_joins(written, &all, evidence)? else { return pairs::fix(written, evidence, 0) };
    for finding in found.findings.iter_mut().filter(|finding| finding.is_rewritten()) {
        let mut own = all.iter().filter(|it| finding.places.iter().any(|place| place.span == it.span));
        if let Some(obstacle) = own.find_map(|subquery| subquery.obstacle) {
            finding.decline(obstacle);
        }
    }
    let is_fixed = |subquery: &&SubqueryJoin<'a>| {
        let mut fixed = found.findings.iter().filter(|finding| finding.is_rewritten());
        fixed.any(|finding| finding.places.iter().any(|place| place.span == subquery.span))
    };
    let (fixed, others): (Vec<_>, Vec<_>) = all.iter().copied().partition(is_fixed);
    let has_inner_news = || found.places().iter().any(|&span| all.iter().any(|it| it.inner.contains(span)));
    // With more joins in its halves, an earlier split is not as we wrote it.
    let seems_edited = |finding: &Skew| matches!(finding.remedy, Remedy::Declined(Precondition::NotEditedByHand));
    let hides_fix = found.findings.iter().any(seems_edited);
    if others.is_empty() || text.is_none() && !has_inner_news() && !hides_fix {
        return Ok((found, text));
    }
    let (mut kept, text) =
        with_joins(written, &fixed, evidence)?.map_or_else(|| pairs::fix(written, evidence, 0), Ok)?;
    // Of a subquery that stays one, the first reading knows more. Its own shuffles are told by the second.
    let is_other = |span: Span| others.iter().any(|it| it.span.contains(span) && !it.inner.contains(span));
    kept.retain(|span| !is_other(span));
    found.retain(is_other);
    if hides_fix && Undoing::finds_intact(written) {
        found.findings.iter_mut().filter(|it| seems_edited(it)).for_each(|it| it.decline(Precondition::OneSplit));
    }
    (found.joins, found.shuffles) = (others.len(), 0);
    kept.append(found);
    Ok((kept, text))
}

/// `None` if there are none, or the statement cannot have them as joins.
fn with_joins<'a>(
    written: &'a Statement<'a>,
    subqueries: &[&SubqueryJoin<'a>],
    evidence: &dyn Evidence,
) -> Result<Option<Fix>, Halt> {
    let Some(edits) = SubqueryJoin::edits(subqueries).filter(|_| !subqueries.is_empty()) else { return Ok(None) };
    let revision = match (Patch { edits, ..Patch::new(written, &[]) }).apply() {
        Ok(revision) => revision,
        Err(Stop::Failed(lost @ EngineError::Lost(_))) => return Err(Halt::Engine(written.span, lost)),
        Err(_) => return Ok(None),
    };
    let laid_out = revision.laid_out(written, tidy::layout);
    let place = |span: Span| {
        let span = laid_out.original(span);
        let join = |it: &SubqueryJoin<'_>| revision.find(&it.join).filter(|join| join.contains(span));
        let Some((subquery, join)) = subqueries.iter().find_map(|it| Some((it, join(it)?))) else {
            return revision.original(span);
        };
        let [before, own] =
            [join.start..span.start, span.range()].map(|it| &subquery.join[it.start - join.start..it.end - join.start]);
        let copied = written.text[subquery.inner].find(own).map(|at| subquery.inner.start + at);
        match copied {
            _ if before.trim().is_empty() => subquery.span,
            Some(start) => Span::new(start, start + own.len()),
            None => subquery.inner,
        }
    };
    let fixed = laid_out.read(written, |statement| pairs::fix(statement, evidence, 0)).transpose();
    let Some((mut found, text)) = fixed.map_err(|halt| halt.moved(place))? else { return Ok(None) };
    found.map_spans(place);
    found.joins += subqueries.len();
    for place in found.findings.iter_mut().flat_map(|finding| &mut finding.places) {
        if subqueries.iter().any(|it| it.span == place.span) && wish_behind(&place.label).is_some() {
            phrase("the subquery", "子查询").clone_into(&mut place.label);
        }
    }
    for finding in found.findings.iter_mut().filter(|finding| finding.is_rewritten()) {
        let is_joined = finding.places.iter().any(|place| subqueries.iter().any(|it| it.span == place.span));
        finding.explanation.notes.extend(is_joined.then(|| {
            note!(
                "subquery-as-join",
                "The subquery is written as the join that the engine makes of it.",
                "子查询已改写成引擎实际执行的关联。"
            )
        }));
    }
    Ok(Some((found, text)))
}
