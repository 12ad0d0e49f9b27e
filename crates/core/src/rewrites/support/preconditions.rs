//! Preconditions that several rewrites have.

use std::collections::HashSet;

use unskew_sql::tree::{Body, Expr, ExprKind, SetOperator, Target};
use unskew_sql::{Span, Token, TokenKind, Type, find_variables, tokenize};

use crate::Precondition;
use crate::analysis::{Filling, Function, Select, Statement};

impl Statement<'_> {
    pub fn require(&self, holds: bool, precondition: Precondition) -> Result<(), Precondition> {
        if holds || self.options.waives(precondition) { Ok(()) } else { Err(precondition) }
    }
}

/// A variable that brings in an operator, a star or a clause would change the tree that a rewrite of `select` relies on.
/// Those of other SELECTs count too, since they decide its columns, its rows, and what is read of it.
pub(crate) fn has_simple_variables(select: Select<'_>) -> bool {
    let (statement, clauses) = (select.statement, select.scope.select);
    if find_variables(&statement.text[statement.span]).next().is_none() {
        return true;
    }
    let conditions = select.scope.joins().filter_map(|(_, join)| join.condition()).chain(&clauses.filter);
    let unnamed = clauses.items.iter().filter(|item| item.aliases.is_empty()).map(|item| &item.expr);
    // A number there is a position.
    let keys = clauses.group_by.iter().flat_map(|by| by.exprs());
    let mut whole =
        conditions.flat_map(Expr::conjuncts).chain(unnamed).chain(keys.filter(|key| !select.may_hide_columns(key)));
    // Where a list or an expression is read as the tree has it.
    let (mut lists, mut expressions) = (HashSet::new(), HashSet::new());
    for other in statement.selects() {
        let (own, is_other) = (other.scope.select, !std::ptr::eq(other.scope, select.scope));
        for node in other.scope.exprs().flat_map(Expr::descendants) {
            match &node.kind {
                ExprKind::InList(_, values) => lists.extend(values.iter().map(|value| value.span)),
                ExprKind::Nested(inner) => expressions.extend([inner.span]),
                _ => {}
            }
        }
        let unnamed = own.items.iter().filter(|item| item.aliases.is_empty()).map(|item| &item.expr);
        lists.extend(
            unnamed.chain(own.group_by.iter().flat_map(|by| by.exprs())).filter(|_| is_other).map(|expr| expr.span),
        );
        expressions.extend(own.filter.iter().filter(|_| is_other).map(|filter| filter.span));
    }
    let is_in_query = |span: Span| {
        statement.selects().any(|it| it.scope.select.from.as_ref().is_some_and(|from| from.span.contains(span)))
            || statement.blocks.iter().flat_map(|block| &block.scopes.queries).any(|query| query.span.contains(span))
    };
    let is_simple = |token: &Token| match statement.filling(token.span) {
        Filling::Constant | Filling::Name => true,
        Filling::List if lists.contains(&token.span) => true,
        Filling::Expression if expressions.contains(&token.span) => true,
        _ => !is_in_query(token.span),
    };
    let tokens = tokenize(statement.text, statement.span).unwrap_or_default();
    let code = tokens.iter().filter(|token| !matches!(token.kind, TokenKind::Comment | TokenKind::Hint));
    code.filter(|token| find_variables(&statement.text[token.span]).next().is_some()).all(is_simple)
        && !whole.any(|expr| matches!(expr.kind, ExprKind::Variable))
}

/// For a rewrite that adds a LATERAL VIEW.
pub(crate) fn check_lateral_view(select: Select<'_>) -> Result<(), Precondition> {
    let loses_cbo = select.statement.target().lateral_view_disables_cbo();
    select.statement.require(!loses_cbo || !needs_cbo(select), Precondition::NoNeedForCbo)
}

/// Without its cost-based optimizer, Hive takes only IN and EXISTS in WHERE, and of the set operations only UNION.
fn needs_cbo(select: Select<'_>) -> bool {
    fn has_other_set_operation(body: &Body) -> bool {
        let Body::Set { first, rest } = body else { return false };
        has_other_set_operation(first)
            || rest
                .iter()
                .any(|(operator, arm)| !matches!(operator, SetOperator::Union { .. }) || has_other_set_operation(arm))
    }
    let is_scalar = |node: &Expr| matches!(node.kind, ExprKind::Subquery(_));
    select.statement.blocks.iter().any(|block| {
        let scopes = &block.scopes;
        let mut listed =
            scopes.all.iter().flat_map(|scope| &scope.select.items).flat_map(|item| item.expr.descendants());
        scopes.queries.iter().any(|query| has_other_set_operation(&query.body))
            || scopes.all.iter().flat_map(|scope| scope.exprs()).flat_map(Expr::descendants).any(is_scalar)
            || listed.any(|node| node.subquery().is_some())
    })
}

/// For expressions that a rewrite moves below the select list, or computes twice.
pub(crate) fn check_movable<'a>(
    select: Select<'a>,
    exprs: impl IntoIterator<Item = &'a Expr>,
) -> Result<(), Precondition> {
    for expr in exprs {
        let calls = || expr.descendants().filter_map(Expr::call);
        select
            .statement
            .require(calls().all(|call| Function::of(call) != Function::Random), Precondition::NothingRandom)?;
        let is_plain = select.sources_of(expr).is_some() && calls().all(|call| call.over.is_none());
        select.statement.require(is_plain, Precondition::SubqueryFitsHere)?;
    }
    Ok(())
}

/// Whether -0.0 is 0.0 depends on Hive's plan, and a collation or a nested value may hide the like.
pub(crate) fn check_exact(select: Select<'_>, types: &[Type]) -> Result<(), Precondition> {
    let is_exact = |kind: &Type| !kind.is_floating() && !kind.is_nested() && !matches!(kind, Type::Other(_));
    select.statement.require(types.iter().all(is_exact), Precondition::ExactKey)
}

/// The `*` of `count(*)`.
pub(crate) fn is_any_row(argument: &Expr) -> bool {
    matches!(&argument.kind, ExprKind::Star(qualifier) if qualifier.is_empty())
}

/// CASE may widen the others.
pub(crate) fn keeps_type_in_case(kind: &Type) -> bool {
    !kind.is_nested() && !matches!(kind, Type::Char(_) | Type::Varchar(_) | Type::Void | Type::Other(_))
}

/// Hive too names a column after a window function that is all of it.
pub(crate) fn check_window_name(select: Select<'_>, call: &Expr) -> Result<(), Precondition> {
    let mut items = select.scope.select.items.iter();
    let item = items.find(|item| item.span.contains(call.span)).ok_or(Precondition::SubqueryFitsHere)?;
    check_item_name(select, call)?;
    let output = select.block.output;
    let is_inserted = matches!(output.target, Target::Insert { .. })
        && select.scope.query.is_some_and(|query| std::ptr::eq(query, &output.query));
    let keeps_name = item.expr.bare().span != call.span || is_inserted;
    select.statement.require(!item.aliases.is_empty() || keeps_name, Precondition::NamedColumns)
}

/// For a rewrite that replaces `node`. Spark names a column after its expression.
pub(crate) fn check_item_name(select: Select<'_>, node: &Expr) -> Result<(), Precondition> {
    let is_unnamed =
        select.scope.select.items.iter().any(|item| item.span.contains(node.span) && item.aliases.is_empty());
    select.statement.require(
        !(is_unnamed && select.statement.target().names_columns_after_expressions()),
        Precondition::NamedColumns,
    )
}

pub(crate) fn repeats_a_name<'n>(names: impl IntoIterator<Item = &'n String>) -> bool {
    let mut seen = HashSet::new();
    !names.into_iter().all(|name| seen.insert(name))
}
