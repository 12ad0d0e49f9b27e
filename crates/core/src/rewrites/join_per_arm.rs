//! OR in a join's condition: one join for each arm, each with a key.
//!
//! ```sql
//! SELECT f.id, d.v FROM f JOIN d ON f.a = d.a OR f.b = d.b
//!
//! SELECT id, v FROM (
//!   SELECT f.id, d.v FROM f JOIN d ON f.a = d.a
//!   UNION ALL
//!   SELECT f.id, d.v FROM f JOIN d ON f.b = d.b AND NOT coalesce(f.a = d.a, false)
//! ) r
//! ```
//!
//! Why it is equal: a pair matched if some arm was true for it, and it now stands under the first such arm and no other.
//! An arm that is NULL is not true, and `coalesce` says so. Whatever follows in FROM and WHERE takes each row alone, since
//! no later join keeps unmatched rows of its own. Every read must give the same rows.
//!
//! For a LEFT JOIN the later arms are inner joins, and the first keeps an unmatched row only if no later arm has a key
//! for it. Those keys are distinct and compared exactly, so looking them up repeats no row.

use unskew_sql::tree::{Expr, ExprKind, JoinKind};
use unskew_sql::{Edit, Span, apply};
use unskew_words::{note, phrase};

use super::support::early_errors::check_any_order;
use super::support::join_preconditions::check_select;
use super::support::{Construct, Patch, PushedRows};
use super::{Measured, Rewrite, Rival, Stop};
use crate::analysis::{has_comment, sql};
use crate::cost::Cost;
use crate::shuffles::{EquiJoin, Input, JoinSide, Skewed, source_spans};
use crate::target::KeyComparison;
use crate::{Explanation, Precondition};

/// Each is one more read of the input.
const MAX_ARMS: usize = 6;

pub(super) struct JoinPerArm;

pub(super) struct Arms<'a> {
    join: &'a EquiJoin<'a>,
    either: &'a Expr,
    arms: &'a [Expr],
    pushed: PushedRows<'a>,
    /// For a LEFT JOIN: what follows it in the first arm, and the condition for the rows that stay.
    unmatched: Option<(String, String)>,
}

impl Rewrite for JoinPerArm {
    const NAME: &str = "join-per-arm";
    const UNDERSTANDS: &[Construct] = &[];
    type Match<'a> = Arms<'a>;
    type Params = ();

    fn manual() -> &'static str {
        phrase(
            "Writes one join for each arm of an OR, so that each has a key.\n\n\
             A pair stands under the first arm that is true for it, and so comes out once. For a LEFT JOIN, \
             `unskew_arm` looks up whether a later arm matches a row.\n\n\
             Each arm reads the input again, and must get the same rows.",
            "把 OR 的每个分支写成一个关联，使每个关联都有等值条件。\n\n\
             每一对数据只归入第一个为真的分支，因此只输出一次。对于 LEFT JOIN，`unskew_arm` 用来判断后面的分支能\
             否匹配某一行。\n\n\
             每个分支都会重新读取输入，而且必须读到相同的数据。",
        )
    }

    fn check<'a>(skewed: &Skewed<'a>, _: &Patch<'a>) -> Result<Arms<'a>, Stop> {
        let Skewed::Pairs { pairing, .. } = skewed else { return Err(Stop::Inapplicable) };
        let (join, either) = (pairing.join, pairing.either.ok_or(Stop::Inapplicable)?);
        let ExprKind::Or(arms) = &either.bare().kind else { return Err(Stop::Inapplicable) };
        let (select, statement) = (join.select, join.select.statement);
        check_select(select)?;
        let is_plain = matches!(join.node.kind, JoinKind::Inner | JoinKind::Comma | JoinKind::Cross | JoinKind::Left);
        statement.require(is_plain && !join.has_later_outer_join(), Precondition::InnerOrLeftJoin)?;
        statement.require(arms.len() <= MAX_ARMS, Precondition::FewArms)?;
        let ends_in_union = statement.writes() && statement.target().may_write_union_to_subfolders();
        statement.require(!ends_in_union, Precondition::NoUnionInHiveWrite)?;
        let pushed = PushedRows::new(select)?;
        statement.require(select.is_deterministic(&[pushed.rows]), Precondition::RepeatableInput)?;
        statement.require(!has_comment(statement.text, either.span), Precondition::NoCommentToLose)?;
        let is_left = join.node.kind == JoinKind::Left;
        check_any_order(select, join.node.condition().filter(|_| is_left).unwrap_or(either))?;
        let unmatched = is_left.then(|| unmatched_rows(join, either, arms)).transpose()?;
        Ok(Arms { join, either, arms, pushed, unmatched })
    }

    fn size(found: &Arms<'_>, _: &Measured<'_>) -> Result<((), Cost), Stop> {
        let passes = found.arms.len() as f64;
        Ok(((), Cost { reads: passes, shuffled: passes, ..Cost::of(None) }))
    }

    fn emit<'a>(found: &Self::Match<'a>, (): &(), patch: &mut Patch<'a>) -> Result<(), Stop> {
        let Arms { join, either, arms, unmatched, .. } = found;
        let (select, layout, mut pushed) = (join.select, &found.pushed.layout, found.pushed.clone());
        let (text, below) = (select.statement.text, pushed.columns("rows")?);
        let head = sql!(layout, "\n\tSELECT {hints}{list}\n\tFROM ", hints = pushed.hints, list = below.list);
        let mut after = String::new();
        for (at, arm) in arms.iter().enumerate().skip(1) {
            let not = |arm: &Expr| sql!(layout, " AND NOT coalesce({arm}, false)", arm = &text[arm.bare().span]);
            let condition = text[arm.span].to_owned() + &arms[..at].iter().map(not).collect::<String>();
            let inner = unmatched.as_ref().map(|_| Edit::replace(join.node.operator, sql!(layout, "JOIN")));
            let edits: Vec<Edit> = inner.into_iter().chain([Edit::replace(either.span, condition)]).collect();
            let rows = apply(text, pushed.rows, &edits).ok_or(Stop::Overlap)?;
            after += &sql!(layout, "\n\tUNION ALL{head}{rows}", head, rows);
        }
        pushed.edits.push(Edit::replace(either.span, &text[arms[0].span]));
        if let Some((lookups, stays)) = unmatched {
            pushed.edits.push(Edit::insert(join.node.span.end, lookups));
            pushed.edits.extend(match &select.scope.select.filter {
                Some(filter) => vec![
                    Edit::insert(filter.span.start, sql!(layout, "({stays}) AND (", stays)),
                    Edit::insert(filter.span.end, ")"),
                ],
                None => vec![Edit::insert(pushed.rows.end, sql!(layout, "\n\tWHERE {stays}", stays))],
            });
        }
        pushed.edits.extend(below.renames);
        let before =
            sql!(layout, "(\n\t-- unskew: one join for each arm of an OR, and each pair in one of them{head}", head);
        pushed.finish(before, after + &sql!(layout, "\n) {alias}", alias = below.alias), patch);
        Ok(())
    }

    fn explain(found: &Arms<'_>, (): &(), _: Rival) -> Explanation {
        let why = note!(
            "each-arm-has-a-key",
            "each arm of the OR has an equality, by which a join of its own finds its pairs",
            "OR 的每个分支都有等值条件，可以各用一个关联按它来匹配"
        );
        let reads = note!(
            "reads-for-each-arm",
            "The input is now read {times} times.",
            "改写后输入要读 {times} 遍。",
            times = found.arms.len()
        );
        Explanation { notes: vec![reads], ..Explanation::new(why) }
    }
}

/// The lookups of the later arms' keys, and a test that a row either matched or has no key among them.
fn unmatched_rows<'a>(join: &EquiJoin<'a>, either: &'a Expr, arms: &'a [Expr]) -> Result<(String, String), Stop> {
    let (select, unfit) = (join.select, Precondition::PlainArms);
    let (layout, right) = (select.layout_at(join.node.operator.start), join.relation(JoinSide::Right).ok_or(unfit)?);
    let mut common = join.node.condition().map(Expr::conjuncts).unwrap_or_default();
    common.retain(|condition| condition.span != either.span);
    let conditions = |arm: &'a Expr| arm.conjuncts().into_iter().chain(common.iter().copied());
    let is_strict = |(_, right, null_safe): &(&'a Expr, &'a Expr, bool)| !null_safe && select.column(right).is_some();
    let (_, matched, _) = conditions(&arms[0]).filter_map(|it| join.equated(it)).find(is_strict).ok_or(unfit)?;
    let (mut lookups, mut lacking) = (String::new(), Vec::new());
    for (arm, number) in arms[1..].iter().zip(2..) {
        let (table, key) = (format!("{}{number}", select.fresh("arm")), select.fresh("key"));
        let (mut items, mut on, mut filters) = (Vec::new(), Vec::new(), Vec::new());
        for condition in conditions(arm) {
            match join.equated(condition) {
                Some((left, right, false)) if is_exact(join, [left, right])? => {
                    let name = format!("{key}{}", items.len() + 1);
                    items.push(layout.aliased(&select.qualified(right), &name));
                    on.push(format!("{} = {table}.{name}", select.qualified(left)));
                }
                None if join.reads_only(condition, JoinSide::Left) => {
                    on.push(format!("({})", select.qualified(condition)))
                }
                None if join.reads_only(condition, JoinSide::Right) => {
                    filters.push(format!("({})", select.qualified(condition)))
                }
                _ => return Err(unfit.into()),
            }
        }
        let filter = (!filters.is_empty()).then(|| sql!(layout, " WHERE {all}", all = layout.join(&filters, " AND ")));
        lookups += &sql!(
            layout,
            "\nLEFT JOIN (SELECT DISTINCT {items} FROM {right}{filter}) {table} ON {on}",
            items = items.join(", "),
            right = &select.statement.text[right.span],
            filter = filter.unwrap_or_default(),
            table,
            on = layout.join(&on, " AND "),
        );
        lacking.push(sql!(layout, "{table}.{key}1 IS NULL", table, key));
    }
    let (matched, lacking) = (select.qualified(matched), layout.join(&lacking, " AND "));
    Ok((lookups, sql!(layout, "{matched} IS NOT NULL OR {lacking}", matched, lacking)))
}

fn is_exact<'a>(join: &EquiJoin<'a>, operands: [&'a Expr; 2]) -> Result<bool, Stop> {
    let (select, spans): (_, Vec<Span>) = (join.select, source_spans(join.select));
    let types = Input::new(select, &spans, &[]).types(&operands.map(|operand| select.qualified(operand)))?;
    Ok(KeyComparison::of(types.first(), types.last(), select.statement.target()).is_exact())
}
