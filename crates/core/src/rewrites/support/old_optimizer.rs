//! What Hive before version 4 does otherwise with and without its cost-based optimizer. A LATERAL VIEW, a `<=>` or a
//! map join's hint switches that off for the whole statement. A server would show most of this in the statement's columns, but
//! local files do not.

use unskew_sql::Type;
use unskew_sql::tree::{BinaryOperator, Expr, ExprKind, Ident, Target};

use super::preconditions::repeats_a_name;
use crate::Precondition;
use crate::analysis::{Block, Select, Statement};
use crate::shuffles::{EquiJoin, Input, source_spans};

pub(super) fn check<'a, 'b>(old: &'a Statement<'a>, new: &'b Statement<'b>) -> Result<(), Precondition> {
    let target = old.target();
    // An INSERT goes by position.
    let named = || old.blocks.iter().filter(|block| !matches!(block.output.target, Target::Insert { .. }));
    let makes_up_a_name = |block: &Block<'_>| block.scopes.outputs.known.iter().any(|field| field.name.is_none());
    old.require(!(target.names_columns_by_plan() && named().any(makes_up_a_name)), Precondition::NamedColumns)?;
    // The optimizer also gives up by itself on some statements, so any rewrite may change such a name or type.
    let repeats = |block: &Block<'_>| repeats_a_name(block.scopes.outputs.known.iter().flat_map(|field| &field.name));
    let renames = target.numbers_repeated_names_only_with_cbo() && named().any(repeats);
    old.require(!renames, Precondition::NamedColumns)?;
    let changes_averages = target.types_averages_by_plan() && averages(old).any(is_of_decimals);
    old.require(!changes_averages, Precondition::NoDecimalAverage)?;
    let has_inequality = |join: &EquiJoin<'b>| join.residual.iter().any(|condition| join.reads_both(condition));
    let needs_it = target.reads_some_joins_only_with_cbo()
        && (new.selects().any(|it| it.has_using() || sorts_by_a_column_left_out(it))
            || old.selects().any(is_limited_subquery))
        || target.joins_on_inequalities_only_with_cbo() && EquiJoin::keyed_or_not(new).iter().any(has_inequality);
    old.require(!(needs_it && has_cbo(old) && !has_cbo(new)), Precondition::NoNeedForCbo)
}

fn has_cbo<'a>(statement: &'a Statement<'a>) -> bool {
    let is_null_safe = |node: &Expr| matches!(node.kind, ExprKind::Binary(BinaryOperator::NullSafeEq, ..));
    statement.selects().all(|it| {
        it.scope.generators().next().is_none()
            && it.scope.select.hints.is_empty()
            && !it.scope.exprs().flat_map(Expr::descendants).any(is_null_safe)
    })
}

fn sorts_by_a_column_left_out<'a>(select: Select<'a>) -> bool {
    let is_selected = |name: &'a Expr| {
        let mut items = select.scope.select.items.iter().map(|item| &item.expr);
        items.any(|it| matches!(it.kind, ExprKind::Star(_)) || select.qualified(it) == select.qualified(name))
    };
    let ordered = select.scope.query.into_iter().flat_map(|query| &query.order_by);
    let is_alias = |parts: &[Ident]| parts.len() == 1 && select.scope.item_called(&parts[0].value).is_some();
    ordered.flat_map(|ordering| ordering.expr.names()).any(|(name, parts)| !is_alias(parts) && !is_selected(name))
}

/// Without the optimizer, Hive 2.3 may give other rows for a join of one under a filter.
fn is_limited_subquery(select: Select<'_>) -> bool {
    select.scope.query.is_some_and(|query| query.limit.is_some() && !std::ptr::eq(query, &select.block.output.query))
}

/// The argument of each.
fn averages<'a>(statement: &'a Statement<'a>) -> impl Iterator<Item = (Select<'a>, &'a Expr)> {
    statement.selects().flat_map(|select| {
        let calls = select.scope.late_exprs().flat_map(Expr::descendants).filter_map(Expr::call);
        calls.filter(|call| call.name.value == "avg").filter_map(move |call| Some((select, call.arguments.first()?)))
    })
}

/// Or may be.
fn is_of_decimals((select, argument): (Select<'_>, &Expr)) -> bool {
    let types =
        Input::new(select, &source_spans(select), &[]).types(&[select.statement.text[argument.span].to_owned()]);
    types.map_or(true, |types| matches!(types[..], [Type::Decimal(..)]))
}
