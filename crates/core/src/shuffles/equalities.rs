//! The equalities that an engine takes for a join's key. It needs neither types nor the tables' columns.

use unskew_sql::scope::{Chain, Link};
use unskew_sql::tree::{BinaryOperator, Expr, ExprKind, JoinKind};

use super::JoinSide;
use crate::analysis::{Select, fingerprint};

/// The link at `position` in the `order` in which the engine takes those of `chain`.
#[derive(Clone, Copy)]
pub(crate) struct JoinStep<'o, 'a> {
    pub select: Select<'a>,
    pub chain: &'a Chain<'a>,
    pub order: &'o [&'a Link<'a>],
    pub position: usize,
}

/// A condition with an operand for each side.
pub(crate) struct Equated<'a> {
    pub condition: &'a Expr,
    pub left: &'a Expr,
    pub right: &'a Expr,
    pub null_safe: bool,
    pub is_in_where: bool,
}

impl<'a> JoinStep<'_, 'a> {
    /// Of the left side and of the right.
    pub fn sources(self) -> [Vec<usize>; 2] {
        let earlier = self.order[..self.position].iter().flat_map(|link| link.right.clone());
        [self.chain.links[0].left.clone().chain(earlier).collect(), self.order[self.position].right.clone().collect()]
    }

    /// Whether a later join may put NULLs in the place of this one's rows.
    pub fn has_later_outer_join(self) -> bool {
        let mut later = self.order[self.position + 1..].iter().filter_map(|link| link.join());
        !std::ptr::eq(self.chain, &self.select.scope.chains[0])
            || later.any(|join| JoinSide::Right.is_preserved_by(join.kind))
    }

    /// The conditions of WHERE that hold for every row that anything reads from this join.
    pub fn where_conjuncts(self) -> Vec<&'a Expr> {
        let filter = self.select.scope.select.filter.as_ref().filter(|_| !self.select.shares_from());
        filter.map(Expr::conjuncts).unwrap_or_default()
    }

    /// The conditions of WHERE that engines move into this join.
    pub fn moved_conjuncts(self) -> Vec<&'a Expr> {
        let kind = self.order[self.position].join().map(|join| join.kind);
        let is_inner = matches!(kind, Some(JoinKind::Comma | JoinKind::Cross | JoinKind::Inner));
        if is_inner && !self.has_later_outer_join() { self.where_conjuncts() } else { Vec::new() }
    }

    /// Those of ON, then those of WHERE. `fits` tells whether each operand is of the side that it is taken for.
    pub fn equalities(self, fits: impl Fn(&Equated<'a>) -> bool) -> Vec<Equated<'a>> {
        self.conditions().filter_map(|(condition, is_in_where)| Equated::of(condition, is_in_where, &fits)).collect()
    }

    /// Those that stand in every arm of an OR, as the first arm spells them. Engines take them out of the arms.
    pub fn shared_by_arms(self, fits: impl Fn(&Equated<'a>) -> bool) -> Vec<Equated<'a>> {
        let identity = |it: &Equated<'a>| {
            ([it.left, it.right].map(|operand| fingerprint(&self.select.qualified(operand.bare()))), it.null_safe)
        };
        let mut all = Vec::new();
        for (condition, is_in_where) in self.conditions() {
            let ExprKind::Or(arms) = &condition.bare().kind else { continue };
            let of_arm = |arm: &'a Expr| -> Vec<_> {
                arm.conjuncts().into_iter().filter_map(|part| Equated::of(part, is_in_where, &fits)).collect()
            };
            let is_shared = |own: &Equated<'a>| {
                arms[1..].iter().all(|arm| of_arm(arm).iter().any(|other| identity(other) == identity(own)))
            };
            all.extend(of_arm(&arms[0]).into_iter().filter(is_shared));
        }
        all
    }

    /// Each with whether it stands in WHERE.
    fn conditions(self) -> impl Iterator<Item = (&'a Expr, bool)> {
        let on = self.order[self.position].join().and_then(|join| join.condition()).map(Expr::conjuncts);
        let moved = self.moved_conjuncts().into_iter().map(|it| (it, true));
        on.into_iter().flatten().map(|it| (it, false)).chain(moved)
    }
}

impl<'a> Equated<'a> {
    pub(super) fn of(condition: &'a Expr, is_in_where: bool, fits: impl Fn(&Self) -> bool) -> Option<Self> {
        let (a, b, null_safe) = operands(condition)?;
        let ways = [(a, b), (b, a)].map(|(left, right)| Self { condition, left, right, null_safe, is_in_where });
        ways.into_iter().find(fits)
    }
}

/// Of `=` or `<=>`, and whether it is the latter.
pub(crate) fn operands(condition: &Expr) -> Option<(&Expr, &Expr, bool)> {
    match &condition.bare().kind {
        ExprKind::Binary(BinaryOperator::Eq, a, b) => Some((a, b, false)),
        ExprKind::Binary(BinaryOperator::NullSafeEq, a, b) => Some((a, b, true)),
        _ => None,
    }
}
