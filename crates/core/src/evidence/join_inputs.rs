//! The rows of one side as they reach a join's shuffle, by a query that is cheaper than the job.

use std::collections::HashMap;

use unskew_sql::scope::Link;
use unskew_sql::tree::{Expr, JoinKind};
use unskew_sql::{Edit, Span};

use super::Evidence;
use crate::shuffles::{EquiJoin, Input, JoinSide, KeyedInput};

#[derive(Clone, Copy)]
pub(crate) struct JoinInputs<'a, 'r> {
    /// All of the statement's.
    pub joins: &'r [EquiJoin<'a>],
    /// Its fixes so far, so that a probe is not as skewed as the job.
    pub edits: &'r [Edit],
    pub evidence: &'r dyn Evidence,
}

impl<'a> JoinInputs<'a, '_> {
    pub fn of(self, join: &EquiJoin<'a>, side: JoinSide) -> KeyedInput<'a> {
        let run = if side == JoinSide::Left { join.run_on_one_key(self.joins) } else { Vec::new() };
        let first = run.first().copied().unwrap_or(join);
        let edits = &first.without_own_fix(side, self.edits);
        let conditions = first.pushed_conditions(side);
        let spans = match side {
            JoinSide::Left => first.needed_spans(&conditions, JoinInputs { edits, ..self }),
            JoinSide::Right => join.spans(side),
        };
        let filters = conditions.iter().map(|condition| join.select.statement.edited(condition.span, edits));
        let dropping = run.iter().copied().chain([join]).find(|join| join.drops_unmatched(side));
        let not_null = dropping.map(|join| join.null_filters(side)).unwrap_or_default();
        let rows = Input::new(join.select, &spans, edits).filtered(filters).filtered(first.implied_filters(side));
        KeyedInput { rows: rows.filtered(not_null), key: join.shuffled_key(side) }
    }

    fn repeats_right_key(self, join: &EquiJoin<'a>) -> bool {
        let strict = join.key.iter().filter(|part| !part.null_safe);
        let not_null = strict.map(|part| format!("{} IS NOT NULL", part.on(JoinSide::Right).sql));
        self.evidence.repeats_key(&self.of(join, JoinSide::Right).filtered(not_null))
    }
}

impl<'a> EquiJoin<'a> {
    /// Whether both are inner or left joins on one left key, so that neither changes how the other's rows are spread.
    pub fn is_in_run_with(&self, other: &Self) -> bool {
        self.shares_shuffle(other, JoinSide::Left)
            && [self, other].iter().all(|join| !JoinSide::Right.is_preserved_by(join.node.kind))
    }

    /// The joins next to this one that have its left key, with itself. They share one shuffle of the left side.
    fn run_on_one_key<'s>(&self, all: &'s [EquiJoin<'a>]) -> Vec<&'s EquiJoin<'a>> {
        let in_chain: HashMap<usize, &EquiJoin<'a>> =
            all.iter().filter(|join| std::ptr::eq(join.chain, self.chain)).map(|join| (join.position, join)).collect();
        let at = |position: usize| {
            let join = *in_chain.get(&position)?;
            self.is_in_run_with(join).then_some(join)
        };
        if at(self.position).is_none() {
            return Vec::new();
        }
        let mut run: Vec<_> = (0..self.position).rev().map_while(at).collect();
        run.reverse();
        run.extend((self.position..self.order.len()).map_while(at));
        run
    }

    /// The left side without the LEFT JOINs that neither change its row count nor give a column that is read.
    fn needed_spans(&self, conditions: &[&'a Expr], inputs: JoinInputs<'a, '_>) -> Vec<Span> {
        let mut read: Vec<usize> = self.operands(JoinSide::Left).flat_map(|operand| operand.sources.clone()).collect();
        read.extend(conditions.iter().flat_map(|condition| self.select.sources_of(condition)).flatten());
        read.extend(self.pushed_outer_filters(JoinSide::Left).flat_map(|filter| filter.sources.clone()));
        let mut spans = Vec::new();
        let mut keep_all = false;
        for &link in self.earlier().iter().rev() {
            let join = inputs.joins.iter().find(|join| std::ptr::eq(join.link, link));
            let unread = !keep_all && !read.iter().any(|source| link.right.contains(source));
            if let Some(join) = join.filter(|join| unread && join.node.kind == JoinKind::Left)
                && !inputs.repeats_right_key(join)
            {
                continue;
            }
            // The salt of a kept join may hash a column of any source before it.
            keep_all |= inputs.edits.iter().any(|edit| link.step.span().contains(edit.span));
            match self.sources_read_by(link) {
                Some(sources) => read.extend(sources),
                None => keep_all = true,
            }
            spans.push(link.step.span());
        }
        spans.push(self.chain.first.span);
        spans.reverse();
        spans
    }

    fn sources_read_by(&self, link: &'a Link<'a>) -> Option<Vec<usize>> {
        self.select.sources_of(link.join()?.condition()?)
    }

    /// `edits` less what this join's own fix puts around a side, and after its last condition.
    fn without_own_fix(&self, side: JoinSide, edits: &[Edit]) -> Vec<Edit> {
        let edges = self.relation(side).map(|relation| [Span::at(relation.span.start), Span::at(relation.span.end)]);
        let is_own = |span| edges.is_some_and(|edges| edges.contains(&span)) || span == Span::at(self.condition_end);
        edits.iter().filter(|edit| !is_own(edit.span)).cloned().collect()
    }
}
