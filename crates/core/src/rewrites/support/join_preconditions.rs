//! The preconditions of every join rewrite.

use unskew_sql::tree::{Expr, ExprKind, JoinKind};

use super::preconditions::{has_simple_variables, repeats_a_name};
use super::{Footprint, PlannedJoin, planner_loops};
use crate::Precondition;
use crate::analysis::{Determinism, Select};
use crate::shuffles::{EquiJoin, JoinSide};
use crate::target::KeyComparison;

/// For any rewrite that changes a SELECT's joins.
pub(crate) fn check_select(select: Select<'_>) -> Result<(), Precondition> {
    let statement = select.statement;
    statement.require(has_simple_variables(select), Precondition::SimpleVariables)?;
    let mut after_comma = select.scope.joins().map(|(_, join)| join.kind).skip_while(|&kind| kind != JoinKind::Comma);
    statement.require(
        !after_comma.any(|kind| JoinSide::Right.is_preserved_by(kind)),
        Precondition::NoCommaBeforeOuterJoin,
    )?;
    let names = select.scope.sources.iter().filter_map(|source| source.name.as_ref());
    statement.require(!repeats_a_name(names), Precondition::ResolvedNames)
}

pub(super) fn check<'a>(joins: &[EquiJoin<'a>], planned: &[PlannedJoin<'a, '_>]) -> Result<(), Precondition> {
    let select = joins[0].select;
    let (statement, target) = (select.statement, select.statement.target());
    check_select(select)?;

    // NATURAL would also equate the helper columns of two salts.
    statement.require(
        !select.has_natural_join() || planned.iter().all(|one| one.footprint() == Footprint::Union),
        Precondition::PlainUsing,
    )?;

    let circular = if target.planner_may_loop() { planner_loops::circular_operands(joins) } else { Vec::new() };
    for one in planned {
        statement.require(!one.join.key.iter().any(|part| part.is_in_arms), Precondition::KeyOutsideOr)?;
        let is_null_safe = one.join.key.iter().any(|part| part.null_safe);
        statement.require(!(is_null_safe && target.may_fail_on_null_safe_keys()), Precondition::NoNullSafeKey)?;
        let mut operands = JoinSide::BOTH.into_iter().flat_map(|side| one.join.operands(side));
        statement.require(
            operands.all(|operand| operand.determinism > Determinism::Random),
            Precondition::DeterministicKey,
        )?;
        statement.require(
            !target.merges_joins_on_one_key() || merges_harmlessly(one.join, joins, planned),
            Precondition::OneTypeAcrossJoins,
        )?;
        // A lambda's parameter could hide the table by which a copied column is qualified.
        let mut nodes = JoinSide::BOTH
            .into_iter()
            .flat_map(|side| one.join.operands(side))
            .filter_map(|operand| operand.expr)
            .chain(one.join.residual.iter().copied().filter(|_| one.light().is_preserved_by(one.join.node.kind)))
            .flat_map(Expr::descendants);
        statement.require(!nodes.any(|node| matches!(node.kind, ExprKind::Lambda(..))), Precondition::NoLambdaInKey)?;
        let is_circular = one.join.operands(JoinSide::Left).any(|operand| circular.contains(&&operand.words));
        statement.require(!is_circular, Precondition::NoCircularKey)?;
        if !only_adds_condition(one) {
            let is_lookup =
                one.plan.heavy == JoinSide::Right && matches!(one.join.node.kind, JoinKind::Semi | JoinKind::Anti);
            statement.require(!is_lookup, Precondition::NoSemiJoinLookup)?;
            let copying =
                planned.iter().filter(|other| other.plan.join == one.plan.join && !only_adds_condition(other));
            let mut opposite = copying.filter(|other| other.plan.heavy != one.plan.heavy);
            statement.require(opposite.all(|other| are_independent(one, other)), Precondition::OneHeavySide)?;
            statement.require(
                !target.planner_may_loop() || !planner_loops::filters_on_computed_key(one),
                Precondition::StoredKeyToFilter,
            )?;
        }
    }
    Ok(())
}

/// Whether two salts, one for each side of a join, never meet in a key. Each then leaves the other's rows with salt 0, and
/// with one copy.
fn are_independent(one: &PlannedJoin<'_, '_>, other: &PlannedJoin<'_, '_>) -> bool {
    let (own, others) = (&one.plan.hot, &other.plan.hot);
    [one, other].iter().all(|it| it.footprint() == Footprint::HelperColumns && it.plan.hot.untested.is_empty())
        && one.join.key.iter().all(|part| part.comparison.is_exact() && !part.null_safe)
        && own.values.iter().all(|key| !others.values.contains(key))
}

fn only_adds_condition(one: &PlannedJoin<'_, '_>) -> bool {
    one.footprint() == Footprint::Condition
}

/// Hive makes one join of those that share a key, and compares all their keys in one type. Whether a rewrite separates them
/// makes no difference if each would be compared in that type anyway. Guards on all of them do not separate them.
fn merges_harmlessly(join: &EquiJoin<'_>, joins: &[EquiJoin<'_>], planned: &[PlannedJoin<'_, '_>]) -> bool {
    let is_guarded = |join: &EquiJoin<'_>| {
        planned.iter().any(|one| std::ptr::eq(one.join.link, join.link) && only_adds_condition(one))
    };
    let mut others = joins.iter().filter(|other| !std::ptr::eq(other.link, join.link));
    others.all(|other| {
        let pairs = join.key.iter().flat_map(|own| other.key.iter().map(move |theirs| (own, theirs)));
        let mut sharing = pairs.filter(|(own, theirs)| {
            JoinSide::BOTH.iter().any(|&a| JoinSide::BOTH.iter().any(|&b| own.on(a).words == theirs.on(b).words))
        });
        sharing.all(|(own, theirs)| match (&own.comparison, &theirs.comparison) {
            (KeyComparison::Exact(_), KeyComparison::Exact(_)) => true,
            (KeyComparison::TextAsInteger { .. }, KeyComparison::TextAsInteger { .. }) => true,
            _ => {
                is_guarded(join) && is_guarded(other) && join.identity(JoinSide::Left) == other.identity(JoinSide::Left)
            }
        })
    })
}
