//! The filters that the engine moves below a join, so that the rows which fail them are not shuffled.

use unskew_sql::tree::{BinaryOperator, Expr, ExprKind};
use unskew_sql::{Edit, apply};

use super::outer_filters::OuterFilter;
use super::{EquiJoin, JoinSide, Operand};
use crate::analysis::Function;

impl<'a> EquiJoin<'a> {
    /// Whether keys that hold a NULL can reach the shuffle from this side.
    pub fn shuffles_nulls(&self, side: JoinSide) -> bool {
        let strict = || self.key.iter().filter(|part| !part.null_safe);
        // The column of a FULL JOIN with USING is a `coalesce`.
        let is_computed = |operand: &Operand<'a>| operand.column.is_none() || operand.sources.len() > 1;
        let makes_nulls = strict().any(|part| is_computed(part.on(side)) || part.comparison.casts(side));
        strict().next().is_some()
            && (!self.drops_unmatched(side)
                || !self.select.statement.target().filters_computed_null_keys() && makes_nulls)
    }

    /// Whether the engine knows that this side's rows are lost unless they match.
    pub fn drops_unmatched(&self, side: JoinSide) -> bool {
        let unfiltered = !self.select.statement.target().filters_null_keys_of_optional_side()
            && side.other().is_preserved_by(self.node.kind);
        !self.keeps_unmatched(side) && !unfiltered
    }

    /// A condition in WHERE that no NULL of the other side passes makes an outer join an inner one.
    fn keeps_unmatched(&self, side: JoinSide) -> bool {
        let rejects_nulls = |condition: &&'a Expr| self.rejects_nulls(condition, side.other());
        side.is_preserved_by(self.node.kind)
            && !self.where_conjuncts().iter().any(rejects_nulls)
            && !self.outer_filters().iter().any(|filter| self.has_any(side.other(), &filter.strict_sources))
    }

    fn rejects_nulls(&self, condition: &'a Expr, side: JoinSide) -> bool {
        strict_operands(condition)
            .into_iter()
            .any(|value| self.select.column(value).is_some() && self.reads_only(value, side))
    }

    pub fn null_filters(&self, side: JoinSide) -> Vec<String> {
        let target = self.select.statement.target();
        let tested = self.key.iter().filter(|part| !part.null_safe).filter_map(|part| {
            let operand = part.on(side);
            if target.filters_computed_null_keys() {
                Some(part.comparison.shuffled(&operand.sql, side, target))
            } else {
                self.null_source(operand)
            }
        });
        tested.map(|value| format!("{value} IS NOT NULL")).collect()
    }

    fn null_source(&self, operand: &Operand<'a>) -> Option<String> {
        const KEEP_NULL: &[&str] =
            &["trim", "ltrim", "rtrim", "lower", "upper", "substr", "substring", "concat", "md5"];
        let Some(mut expr) = operand.expr else { return Some(operand.sql.clone()) };
        loop {
            expr = match &expr.bare().kind {
                ExprKind::Name(_) => return Some(self.select.qualified(expr)),
                ExprKind::Cast { value, .. } => value,
                ExprKind::Call(call) if KEEP_NULL.contains(&call.name.value.as_str()) => call.arguments.first()?,
                _ => return None,
            };
        }
    }

    /// The conditions of WHERE and ON that the engine applies to a side before the join.
    pub fn pushed_conditions(&self, side: JoinSide) -> Vec<&'a Expr> {
        let made_null = self.may_be_padded(side);
        // An OR that reads this join's other side too may hold the key of an earlier join.
        let shared =
            self.step().shared_by_arms(|it| self.select.sources_of(it.left) < self.select.sources_of(it.right));
        let shared = shared.into_iter().filter(|it| it.is_in_where).map(|it| it.condition);
        let from_where = self.where_conjuncts().into_iter().chain(shared);
        let from_where = from_where.filter(|condition| !made_null || self.rejects_nulls(condition, side));
        let from_on = self.residual.iter().copied().filter(|_| !self.keeps_unmatched(side));
        let is_deterministic =
            |expr: &Expr| expr.descendants().filter_map(Expr::call).all(|call| Function::of(call) != Function::Random);
        from_where
            .chain(from_on)
            .filter(|condition| self.reads_only(condition, side) && is_deterministic(condition))
            .collect()
    }

    /// Those of the SELECTs that read this one, and those that follow from the other side's.
    pub fn implied_filters(&self, side: JoinSide) -> Vec<String> {
        let mut filters: Vec<String> = self.pushed_outer_filters(side).map(|filter| filter.sql.clone()).collect();
        if self.keeps_unmatched(side) {
            return filters;
        }
        // `a.dt = b.dt AND a.dt = '1'` also prunes the partitions of `b`.
        let equal_to = |column: &str| {
            let part =
                self.key.iter().find(|part| part.on(side.other()).sql == column && part.comparison.is_exact())?;
            Some(part.on(side))
        };
        filters.extend(self.pushed_conditions(side.other()).into_iter().filter_map(|condition| {
            let column = tested_column(condition)?;
            let (operand, text) = (equal_to(&self.select.qualified(column))?, self.select.statement.text);
            let value = if operand.column.is_some() { operand.sql.clone() } else { format!("({})", operand.sql) };
            apply(text, condition.span, &[Edit::replace(column.span, value)])
        }));
        let outer = self.pushed_outer_filters(side.other()).filter_map(|filter| filter.pinned.as_ref());
        filters.extend(outer.filter_map(|(column, value)| Some(format!("{} = {value}", equal_to(column)?.sql))));
        filters
    }

    pub fn pushed_outer_filters(&self, side: JoinSide) -> impl Iterator<Item = &OuterFilter> {
        self.outer_filters().iter().filter(move |filter| {
            filter.sources.iter().all(|source| self.sources(side).contains(source))
                && (self.has_any(side, &filter.strict_sources) || !self.may_be_padded(side))
        })
    }

    fn may_be_padded(&self, side: JoinSide) -> bool {
        self.has_later_outer_join() || self.keeps_unmatched(side.other())
    }

    fn has_any(&self, side: JoinSide, sources: &[usize]) -> bool {
        sources.iter().any(|source| self.sources(side).contains(source))
    }
}

/// The operands whose NULL fails a condition.
pub(super) fn strict_operands(condition: &Expr) -> Vec<&Expr> {
    match &condition.bare().kind {
        ExprKind::Binary(BinaryOperator::NullSafeEq, ..) => Vec::new(),
        ExprKind::Binary(_, left, right) => vec![left, right],
        ExprKind::InList(value, _) | ExprKind::Between { value, .. } => vec![value],
        ExprKind::Not(inner) => match &inner.bare().kind {
            ExprKind::IsNull(value) => vec![value],
            _ => strict_operands(inner),
        },
        _ => Vec::new(),
    }
}

/// The column of a condition that compares it with constants.
pub(super) fn tested_column(condition: &Expr) -> Option<&Expr> {
    let column =
        strict_operands(condition).into_iter().map(Expr::bare).find(|it| matches!(it.kind, ExprKind::Name(_)))?;
    let is_constant = |node: &Expr| {
        node.subquery().is_none() && node.call().is_none_or(|call| Function::of(call) != Function::Unknown)
    };
    (condition.names().len() == 1 && condition.descendants().all(is_constant)).then_some(column)
}

/// The two sides of `column = constant`.
pub(super) fn pinned(condition: &Expr) -> Option<(&Expr, &Expr)> {
    let ExprKind::Binary(BinaryOperator::Eq, column, value) = &condition.bare().kind else { return None };
    value.names().is_empty().then(|| (column.bare(), &**value))
}
