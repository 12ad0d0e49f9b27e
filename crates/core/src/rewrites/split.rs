//! The split: the hot rows skip the shuffle, and meet a broadcast of the other side's rows that have their keys.
//!
//! ```sql
//! SELECT ... FROM f LEFT JOIN d ON f.k = d.k
//!
//! SELECT ... FROM f LEFT JOIN d ON f.k = d.k WHERE NOT coalesce(<hot>, false)
//! UNION ALL
//! SELECT /*+ BROADCAST(d) */ ... FROM f LEFT JOIN (SELECT * FROM d WHERE d.k IN H) d ON f.k = d.k WHERE <hot>
//! ```
//!
//! Why it is equal: every joined row carries its row of `f`, since no join from here on keeps unmatched rows of the
//! other side. `<hot>` is true for it or it is not, NULL included, so it lands in exactly one half, as often as before.
//! A hot row of `f` matches only hot rows of `d` (see `comparison`), so the filter on `d` takes nothing from the second
//! half. Both halves must read the same rows. Whatever looks at more than one row is put above the union (see `subquery`).

use std::rc::Rc;

use unskew_sql::tree::{Body, Expr, ExprKind, From, Join, Relation, RelationKind};
use unskew_sql::{Edit, Span};
use unskew_words::{note, phrase};

use super::support::constructs::places_rows;
use super::support::preconditions::repeats_a_name;
use super::support::undo::{EarlierJoinFix, arguments, tested_keys};
use super::support::{
    Construct, Edits, Footprint, JoinForm, Patch, PlannedJoin, Undoing, early_errors, notes, subquery,
};
use super::{Measured, Rewrite, Rival, Stop, adaptive_salt};
use crate::analysis::{Select, fingerprint, is_generator, sql};
use crate::cost::{Cost, LoadModel, Preference};
use crate::shuffles::{JoinGroup, JoinSide, Skewed};
use crate::{Explanation, Precondition, Strategy};

/// The most rows of the lookups that are broadcast.
const MAX_BROADCAST_ROWS: u64 = 100_000;

pub(super) struct Split;

impl Rewrite for Split {
    const NAME: &str = "split";
    const UNDERSTANDS: &[Construct] = &[Construct::Generator, Construct::UnknownItem, Construct::Lambda];
    type Match<'a> = JoinGroup<'a>;
    type Params = ();

    fn manual() -> &'static str {
        phrase(
            "Joins the hot rows apart, to a broadcast of the rows that they match.\n\n\
             Each row of the heavy side is in one half of the UNION ALL, and a hot row can match only the other \
             side's hot rows.\n\n\
             The heavy side is read twice. Whoever changes one half must change the other; `unskew check` finds \
             hot values that differ.",
            "把热点行单独拿出来，与广播的匹配行关联。\n\n\
             大表的每一行只属于 UNION ALL 的其中一半，而热点行只可能匹配另一侧的热点行。\n\n\
             大表会被读取两次。修改其中一半时必须同时修改另一半；`unskew check` 能发现两处的热点值不一致。",
        )
    }

    fn check<'a>(skewed: &Skewed<'a>, patch: &Patch<'a>) -> Result<JoinGroup<'a>, Stop> {
        match skewed {
            Skewed::Joins(group) if patch.statement.options.strategy != Strategy::Salt => {
                patch.admits(group, Rc::new(Self)).map(|()| group.clone())
            }
            _ => Err(Stop::Inapplicable),
        }
    }

    fn size(group: &JoinGroup<'_>, measured: &Measured<'_>) -> Result<((), Cost), Stop> {
        let (rows, copied) = group.weights(measured);
        group.joins[0].select.statement.require(copied <= MAX_BROADCAST_ROWS, Precondition::SmallHotLookup)?;
        let (skipping, first) = (rows.iter().sum::<u64>(), measured.statistics.first());
        let heaviest = first.map(|first| {
            let rest = LoadModel { rows: first.load.rows.saturating_sub(skipping), ..first.load };
            rest.heaviest(&first.groups_left(&|key| group.spreads(key)))
        });
        let shuffled = first.map_or(1.0, |first| 1.0 - skipping as f64 / first.load.rows as f64);
        let preference =
            if first.is_some() && is_cheap_to_read_twice(group) { Preference::None } else { Preference::Doubtful };
        Ok(((), Cost { reads: 2.0, shuffled, preference, ..Cost::of(heaviest) }))
    }

    fn emit<'a>(group: &Self::Match<'a>, (): &(), patch: &mut Patch<'a>) -> Result<(), Stop> {
        patch.plan_joins(group, Rc::new(Self))
    }

    fn explain(group: &JoinGroup<'_>, (): &(), salt: Rival) -> Explanation {
        let why = match salt {
            None if group.joins[0].select.statement.options.strategy == Strategy::Split => notes::asked_for(),
            None => note!(
                "most-rows-are-hot",
                "the hot rows are so many that skipping the shuffle pays for a second read",
                "热点行很多，让它们跳过 shuffle 的收益大于多读一遍的代价"
            ),
            Some(Err(Precondition::RowsDiffer | Precondition::ColumnsToHash)) => note!(
                "no-hash-spreads",
                "no hash of the row spreads the hot rows",
                "无论对哪些列取哈希，都打散不了热点行"
            ),
            Some(Err(_)) => note!("no-salt-possible", "a salt is not possible here", "这里无法加盐"),
            Some(Ok(())) => {
                note!("salt-spreads-less", "a salt would leave the hot rows uneven", "加盐后热点行仍会扎堆")
            }
        };
        let notes = adaptive_salt::suggestion(group).into_iter().collect();
        Explanation { warnings: group.warnings(), notes, ..Explanation::new(why) }
    }

    fn undo(select: Select<'_>, undoing: &mut Undoing) {
        undo(select, undoing);
    }
}

impl JoinForm for Split {
    fn footprint(&self) -> Footprint {
        Footprint::Union
    }

    fn write(&self, joins: &[PlannedJoin<'_, '_>], edits: &mut Edits) -> Result<(), Stop> {
        let (select, layout) = (joins[0].select(), joins[0].select().layout());
        let (statement, clauses) = (select.statement, select.scope.select);
        let from = clauses.from.as_ref().filter(|from| from.span.start > clauses.keyword.start);
        let from = from.ok_or(Precondition::UnionFitsHere)?;
        let is_hot = joins[0].plan.hot.heavy_test(joins[0].join, joins[0].plan.heavy, &layout)?;
        check(select, joins, &is_hot)?;
        // A hint that another fix adds here would not reach both halves.
        let gets_hint = edits.list.iter().any(|edit| edit.span == Span::at(clauses.keyword.end));
        statement.require(!gets_hint, Precondition::UnionFitsHere)?;
        let is_pushed_down = subquery::is_needed_for_union(select);
        let rows = from.span.to(clauses.filter.as_ref().map_or(from.span, |filter| filter.span));
        let read_twice = if is_pushed_down { rows } else { clauses.span };
        statement.require(select.is_deterministic(&[read_twice]), Precondition::RepeatableInput)?;

        edits.read_twice(select, &[read_twice], rows.end)?;

        let mut hot_edits = edits.list.clone();
        let mut lookups = Vec::new();
        for one in joins {
            let layout = one.layout();
            let has_hot_key = one.plan.hot.value_test(one.join, one.light(), &layout)?;
            let (alias, wrapper) = one.wrap(
                one.light(),
                sql!(layout, "(SELECT * FROM "),
                &sql!(layout, " WHERE {has_hot_key})", has_hot_key),
            )?;
            // Before whatever else is added at the relation's end.
            hot_edits.splice(0..0, wrapper);
            lookups.push(alias);
        }
        hot_edits.extend(add_filter(select, rows.end, &is_hot, true));
        edits.list.extend(add_filter(select, rows.end, &sql!(layout, "NOT coalesce({is_hot}, false)", is_hot), false));
        let union = sql!(
            layout,
            "\nUNION ALL\n-- unskew: the hot keys skip the shuffle\nSELECT /*+ {hint}({lookups}) */",
            hint = layout.fill(statement.target().broadcast_hint(), &[]),
            lookups = lookups.join(", "),
        );
        if !is_pushed_down {
            let copy = edits.copy(statement.text, Span::new(clauses.keyword.end, rows.end), &hot_edits)?;
            edits.list.push(Edit::insert(rows.end, union + &copy));
            return Ok(());
        }
        let (below, copy) = (subquery::columns(select, "rows")?, edits.copy(statement.text, rows, &hot_edits)?);
        let about_joins = clauses.hints.iter().filter(|hint| !places_rows(hint));
        let mut hints: Vec<&str> = about_joins.map(|hint| &statement.text[hint.span]).collect();
        hints.dedup();
        let list = hints.into_iter().chain([below.list.as_str()]).collect::<Vec<_>>().join(" ");
        let after = sql!(layout, "{union} {list}\nFROM {copy}\n) {alias}", union, list, copy, alias = below.alias);
        edits.list.push(Edit::insert(rows.end, after));
        // Outside whatever else is added at the start of FROM.
        edits.list.insert(0, Edit::insert(rows.start, sql!(layout, "(\nSELECT {list}\nFROM ", list)));
        edits.list.extend(below.renames);
        Ok(())
    }
}

fn check<'a>(select: Select<'a>, joins: &[PlannedJoin<'a, '_>], is_hot: &str) -> Result<(), Precondition> {
    let (statement, clauses, target) = (select.statement, select.scope.select, select.statement.target());
    for one in joins {
        let (join, heavy) = (one.join, one.plan.heavy);
        statement.require(!one.light().is_preserved_by(join.node.kind), Precondition::LookupNotPreserved)?;
        statement.require(!join.has_later_outer_join(), Precondition::NoLaterOuterJoin)?;
        let own_test = one.plan.hot.heavy_test(join, heavy, &one.layout())?;
        statement.require(fingerprint(&own_test) == fingerprint(is_hot), Precondition::OneSplit)?;
        early_errors::check_strict_product(join, &one.plan.hot)?;
        early_errors::check_early_test(join, heavy)?;
        early_errors::check_folding(join, &one.plan.hot)?;
        if !one.plan.hot.values.is_empty() {
            early_errors::check_early_test(join, one.light())?;
        }
    }
    statement
        .require(!(statement.writes() && target.may_write_union_to_subfolders()), Precondition::NoUnionInHiveWrite)?;
    let in_expression = select.scope.outer.is_some();
    // Hive counts the hint as a further item.
    let has_generator = clauses.items.iter().any(|item| item.expr.bare().call().is_some_and(is_generator));
    let hint_clashes = !target.takes_broadcast_hint_under_union(!clauses.hints.is_empty())
        || has_generator && !target.allows_generators_among_items();
    let names = select.scope.outputs.known.iter().flat_map(|field| &field.name);
    let repeats_names = !target.allows_repeated_names_in_subquery() && repeats_a_name(names);
    statement.require(!(in_expression || hint_clashes || repeats_names), Precondition::UnionFitsHere)
}

/// Whether the heavy side is a plain scan, the hint is sure to be followed, and nothing else needs a fix here.
fn is_cheap_to_read_twice(group: &JoinGroup<'_>) -> bool {
    let (join, select) = (group.joins[0], group.joins[0].select);
    let spans = join.spans(group.heavy);
    let ctes = select.block.scopes.ctes_behind(&spans);
    let behind = |span| spans.iter().chain(ctes.iter().map(|cte| &cte.span)).any(|outer| outer.contains(span));
    let mut inputs = select.block.scopes.all.iter().filter(|scope| behind(scope.select.span));
    select.statement.target().always_follows_broadcast_hints()
        && group.is_alone
        && !group.hot.values.is_empty()
        && join.relation(group.heavy).is_some()
        && select.is_per_row()
        && inputs.all(|scope| scope.joins().next().is_none() && select.at(scope.id).is_per_row())
}

/// Adds a condition to WHERE, which ends at `end` or would start there.
fn add_filter(select: Select<'_>, end: usize, condition: &str, may_hold_or: bool) -> Vec<Edit> {
    let layout = select.layout();
    let Some(filter) = &select.scope.select.filter else {
        return vec![Edit::insert(end, sql!(layout, "\nWHERE {condition}", condition))];
    };
    let condition = if may_hold_or { format!("({condition})") } else { condition.to_owned() };
    let added = Edit::insert(end, sql!(layout, "\n\tAND {condition}", condition));
    match filter {
        Expr { kind: ExprKind::Or(_), span } => vec![Edit::insert(span.start, "("), Edit::insert(end, ")"), added],
        _ => vec![added],
    }
}

fn undo(select: Select<'_>, undoing: &mut Undoing) -> Option<()> {
    let (clauses, arms) = (select.scope.select, select.scope.set?.arms());
    let position = arms.iter().position(|arm| matches!(arm, Body::Select(arm) if arm.span == clauses.span))?;
    let Body::Select(hot) = arms.get(position + 1)? else { return None };
    let filter = clauses.filter.as_ref()?;
    let ExprKind::Not(test) = &filter.conjuncts().last()?.kind else { return None };
    let is_marked = select.statement.text[clauses.span.end..hot.span.start].contains("-- unskew:");
    let test = arguments(test, "coalesce").filter(|_| is_marked)?.first()?;
    let (keys, test) = (tested_keys(test), fingerprint(&select.statement.text[test.span]));
    let (from, hot_from) = (clauses.from.as_ref()?, hot.from.as_ref()?);
    let end = match &filter.kind {
        ExprKind::And(operands) => operands[operands.len() - 2].span.end,
        _ => from.span.end,
    };
    undoing.removed.push(Span::new(end, hot.span.end));
    let (hot_first, hot_joins) = unnested(hot_from);
    let lookups = &hot.hints.first()?.arguments;
    let is_broadcast =
        |relation: &Relation| relation.alias.as_ref().is_some_and(|alias| lookups.contains(&alias.value));
    for (position, (join, hot_join)) in unnested(from).1.into_iter().zip(hot_joins).enumerate() {
        let heavy = match is_broadcast(&hot_join.right) {
            true => JoinSide::Left,
            false if position == 0 && is_broadcast(hot_first) => JoinSide::Right,
            false => continue,
        };
        let (at, join) = (hot.span.start, join.operator.start);
        undoing.found.push(EarlierJoinFix {
            at,
            join,
            heavy,
            test: test.clone(),
            keys: keys.clone(),
            form: Rc::new(Split),
        });
    }
    Some(())
}

/// The first relation and the joins after it, through any parentheses around the start.
fn unnested(from: &From) -> (&Relation, Vec<&Join>) {
    let (first, mut joins) = match &from.first.kind {
        RelationKind::Nested(inner) => unnested(inner),
        _ => (&from.first, Vec::new()),
    };
    joins.extend(from.joins());
    (first, joins)
}
