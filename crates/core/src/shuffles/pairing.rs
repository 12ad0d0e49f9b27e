//! The conditions of a join that the engine tries on every pair of rows, or on every pair that shares a key.

use unskew_sql::tree::{BinaryOperator, Expr, ExprKind};

use super::{EquiJoin, JoinSide, qualified_operand};
use crate::analysis::{fingerprint, is_generated};

/// The column by which a rewrite numbers the bins of a range.
pub(crate) const BIN_STEP: &str = "step";

pub(crate) struct Pairing<'a> {
    pub join: &'a EquiJoin<'a>,
    /// An OR whose every arm has an equality between the sides that the key lacks.
    pub either: Option<&'a Expr>,
    pub range: Option<Range<'a>>,
}

/// A value of one side that must lie between two of the other.
#[derive(Clone, Copy)]
pub(crate) struct Range<'a> {
    pub point: &'a Expr,
    pub low: &'a Expr,
    pub high: &'a Expr,
    /// That of `low` and `high`.
    pub side: JoinSide,
    /// Where the last of its conditions ends.
    pub end: usize,
}

impl<'a> Pairing<'a> {
    /// `None` for a product that is meant, and for a join with a key whose other conditions no key can stand for.
    pub fn of(join: &'a EquiJoin<'a>) -> Option<Self> {
        let mut conditions = [join.residual.clone(), join.step().moved_conjuncts()].concat();
        conditions.retain(|condition| join.reads_both(condition));
        let is_new = |left: &'a Expr, right: &'a Expr| {
            let own = [left, right].map(|operand| fingerprint(&qualified_operand(join.select, operand.bare())));
            !join.key.iter().any(|part| JoinSide::BOTH.map(|side| &part.on(side).words) == own.each_ref())
        };
        let keys_arm = |arm: &'a Expr| {
            arm.conjuncts()
                .into_iter()
                .filter_map(|part| join.equated(part))
                .any(|(left, right, _)| is_new(left, right))
        };
        let is_either = |it: &&'a Expr| matches!(&it.bare().kind, ExprKind::Or(arms) if arms.iter().all(keys_arm));
        let words = || JoinSide::BOTH.into_iter().flat_map(|side| join.operands(side)).flat_map(|it| &it.words);
        let has_bins = words().any(|word| is_generated(word, BIN_STEP));
        let (either, range) = (conditions.iter().copied().find(is_either), Range::among(join, &conditions));
        let is_of_note = if join.key.is_empty() { !conditions.is_empty() } else { either.is_some() || range.is_some() };
        (is_of_note && !has_bins).then_some(Self { join, either, range })
    }
}

impl<'a> Range<'a> {
    fn among(join: &EquiJoin<'a>, conditions: &[&'a Expr]) -> Option<Self> {
        // Each as the lesser, the greater, and its end.
        let inequalities = |condition: &&'a Expr| -> Vec<(&'a Expr, &'a Expr, usize)> {
            let end = condition.span.end;
            match &condition.bare().kind {
                ExprKind::Binary(BinaryOperator::Lt | BinaryOperator::LtEq, a, b) => vec![(a, b, end)],
                ExprKind::Binary(BinaryOperator::Gt | BinaryOperator::GtEq, a, b) => vec![(b, a, end)],
                ExprKind::Between { value, low, high } => vec![(low, value, end), (value, high, end)],
                _ => Vec::new(),
            }
        };
        let all: Vec<_> = conditions.iter().flat_map(inequalities).collect();
        let identity = |expr| super::identity(join.select, expr);
        let pairs = all.iter().flat_map(|lower| all.iter().map(move |upper| (lower, upper)));
        let ranges = pairs.filter_map(|(&(low, point, first), &(same, high, second))| {
            let fits = |&side: &JoinSide| {
                join.reads_only(point, side.other()) && join.reads_only(low, side) && join.reads_only(high, side)
            };
            let side = JoinSide::BOTH.into_iter().find(fits).filter(|_| identity(point) == identity(same))?;
            Some(Self { point, low, high, side, end: first.max(second) })
        });
        ranges.min_by_key(|range| range.side.is_preserved_by(join.node.kind))
    }
}
