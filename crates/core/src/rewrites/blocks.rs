//! Windows that walk through a key's rows in order: each key is cut into ordered blocks, and only their edges meet.
//!
//! ```sql
//! SELECT id, sum(v) OVER (PARTITION BY k ORDER BY t) FROM f
//!
//! SELECT id, coalesce(within + carried, within, carried) FROM (
//!   SELECT *, max(<edge, in the last row>) OVER (PARTITION BY k, block) carried FROM (
//!     SELECT *, sum(<within, in a last row>) OVER (<the last rows of k, up to the one before>) edge FROM (
//!       SELECT *, sum(v) OVER (PARTITION BY k, block ORDER BY t) within FROM (
//!         SELECT id, k, t, v, floor(t / 100) block FROM f))))
//! ```
//!
//! Why it is equal: the block never falls as `t` rises, and is NULL just where `t` is (see `block_cut`). So a key's rows in
//! order are its blocks in order, and rows that tie share a block. What a row's frame holds, with ROWS or RANGE, is then
//! all earlier blocks and the same frame within its own. A block's last row has the value of the whole block, and these
//! combine (see `carrying`). `lag` and `lead` by N read either the row's own block, or rows among the first and last N of
//! other blocks. Those rows meet in one partition, in their order, and no row between two that are N apart is missing.
//!
//! Every value that depends on how ties fall comes from one sort, so together they are what some run of the original
//! gives. No key is named, so any key may be hot.

use std::collections::BTreeSet;

use unskew_sql::tree::{Expr, Ordering};
use unskew_sql::{Edit, Span, TokenKind, tokenize};
use unskew_words::{note, phrase};

use super::support::block_cut::{Cut, Width};
use super::support::carrying::{self, Carrier, Walk};
use super::support::preconditions::{check_exact, check_movable, check_window_name};
use super::support::{Construct, Patch, PushedRows};
use super::{Earlier, Measured, Rewrite, Rival, Stop};
use crate::analysis::{Determinism, Function, has_comment, is_numbered, sql};
use crate::cost::Cost;
use crate::shuffles::{Aggregation, KeyedInput, Kind, Partitioning, Shuffle, Skewed, identity, is_constant};
use crate::{Explanation, Precondition};

pub(super) struct Blocks;

pub(super) struct Ordered<'a> {
    partitioning: &'a Partitioning<'a>,
    input: KeyedInput<'a>,
    pushed: PushedRows<'a>,
    order: &'a [Ordering],
    cut: Cut,
    /// One for each call.
    walks: Vec<Walk<'a>>,
}

impl Rewrite for Blocks {
    const NAME: &str = "blocks";
    const UNDERSTANDS: &[Construct] = &[];
    type Match<'a> = Ordered<'a>;
    type Params = Width;

    fn manual() -> &'static str {
        phrase(
            "Computes an ordered window in blocks, of which only the edges meet.\n\n\
             `unskew_block` cuts a key's rows by the first part of ORDER BY, so rows that tie share a block. \
             `unskew_within` is the window inside a block, `unskew_edge` what the blocks before it add, and \
             `unskew_carried` that value on each row. `unskew_place` and `unskew_size` tell which rows are at an \
             edge.\n\n\
             No key is named, and any size of block is right. It costs up to three shuffles in place of one.",
            "把有序窗口分块计算，只有各块的边界行需要汇合。\n\n\
             `unskew_block` 按 ORDER BY 的第一个字段切分同一取值的行，因此排序相同的行总在同一块中。\
             `unskew_within` 是块内的窗口结果，`unskew_edge` 是之前各块的累计，`unskew_carried` 把它传给每一行。\
             `unskew_place` 和 `unskew_size` 用来判断哪些行位于边界。\n\n\
             SQL 中不写死任何热点值，块的大小也不影响结果。代价是一次 shuffle 最多变成三次。",
        )
    }

    fn check<'a>(skewed: &Skewed<'a>, _: &Patch<'a>) -> Result<Ordered<'a>, Stop> {
        let Skewed::Window(partitioning, input) = skewed else { return Err(Stop::Inapplicable) };
        let (select, statement) = (partitioning.select, partitioning.select.statement);
        let walking = || partitioning.calls.iter().filter(|windowed| !windowed.is_total());
        let order = walking().next().map_or(&[][..], |first| first.order_by);
        if order.first().is_none_or(|first| is_constant(&first.expr)) || !partitioning.calls.iter().all(Walk::fits) {
            return Err(Stop::Inapplicable);
        }
        statement.require(Aggregation::of(select).is_none(), Precondition::WindowOverRows)?;
        statement.require(statement.target().has_sound_windows(), Precondition::SoundWindows)?;
        let sorts = |order: &'a [Ordering]| -> Vec<_> {
            order.iter().map(|it| (identity(select, &it.expr), it.descending, it.nulls_first)).collect()
        };
        statement.require(walking().all(|it| sorts(it.order_by) == sorts(order)), Precondition::OneOrder)?;
        let sorted = || partitioning.key.iter().copied().chain(order.iter().map(|ordering| &ordering.expr));
        let sort_keys: BTreeSet<_> = sorted().map(|part| identity(select, part)).collect();
        let is_merged = statement.target().merges_repeated_sort_keys() && sort_keys.len() < sorted().count();
        statement.require(!is_merged, Precondition::DistinctSortKeys)?;
        let mut pushed = PushedRows::new(select)?;
        if let Some(clause) = spent_window_clause(partitioning, pushed.rows.end) {
            statement.require(!has_comment(statement.text, clause), Precondition::NoCommentToLose)?;
            pushed.edits.push(Edit::replace(clause, ""));
        }
        let copied = || sorted().chain(partitioning.calls.iter().flat_map(carrying::arguments));
        check_movable(select, copied())?;
        let mut calls = copied().flat_map(Expr::descendants).filter_map(Expr::call);
        let is_deterministic = calls.all(|call| Function::of(call).is_per_row())
            && sorted().all(|part| select.determinism(part) > Determinism::Random);
        statement.require(is_deterministic, Precondition::NothingRandom)?;
        check_exact(select, &input.types()?)?;
        for windowed in &partitioning.calls {
            check_window_name(select, windowed.expr)?;
            statement.require(!has_comment(statement.text, windowed.expr.span), Precondition::NoCommentToLose)?;
        }
        let cut = Cut::of(&order[0].expr, input)?;
        let walks = partitioning.calls.iter().map(|windowed| Walk::of(windowed, input)).collect::<Result<_, _>>()?;
        statement.require(!statement.target().may_vectorize_windows(), Precondition::PlainWindows)?;
        Ok(Ordered { partitioning, input: input.clone(), pushed, order, cut, walks })
    }

    fn size(found: &Ordered<'_>, measured: &Measured<'_>) -> Result<(Width, Cost), Stop> {
        let edge_rows = carrying::reach(&found.walks).map_or(1, |rows| 2 * rows);
        let (width, heaviest) = found.cut.best_width(&found.input, edge_rows, measured)?;
        let shuffled = if found.walks.iter().all(|walk| walk.shift().is_some()) { 2.0 } else { 3.0 };
        Ok((width, Cost { shuffled, ..Cost::of(heaviest) }))
    }

    fn emit<'a>(found: &Self::Match<'a>, &width: &Width, patch: &mut Patch<'a>) -> Result<(), Stop> {
        let Ordered { partitioning, order, cut, walks, .. } = found;
        let (select, layout, mut pushed) = (partitioning.select, &found.pushed.layout, found.pushed.clone());
        let below = pushed.columns("rows")?;
        let mut carrier = Carrier::new(partitioning, order, walks, &below.renames);
        let calls = || partitioning.calls.iter().map(|windowed| windowed.expr.span);
        pushed.edits.extend(calls().zip(walks).map(|(span, walk)| Edit::replace(span, carrier.value(walk))));
        let is_gone = |span| pushed.edits.iter().any(|edit| edit.span.contains(span));
        let renames: Vec<Edit> = below.renames.iter().filter(|edit| !is_gone(edit.span)).cloned().collect();
        pushed.edits.extend(renames);

        let (mut before, mut after) = (String::new(), String::new());
        let stages = carrier.stages();
        for (depth, (comment, columns)) in stages.iter().enumerate() {
            let layout = layout.deeper(depth);
            let columns = layout.join(columns, ",\n\t\t");
            before += &sql!(layout, "(\n\t-- unskew: {comment}\n\tSELECT *,\n\t\t{columns}\n\tFROM ", comment, columns);
            after = sql!(layout, "\n) {alias}", alias = below.alias) + &after;
        }
        let layout = layout.deeper(stages.len());
        before += &sql!(
            layout,
            "(\n\t-- unskew: cuts each key into blocks, and is right with any size of block\
             \n\tSELECT {hints}{list}, {block} AS {name}\n\tFROM ",
            hints = pushed.hints,
            list = below.list,
            block = cut.sql(width, &layout),
            name = select.fresh(carrying::BLOCK),
        );
        pushed.finish(before, sql!(layout, "\n) {alias}", alias = below.alias) + &after, patch);
        Ok(())
    }

    fn explain(found: &Ordered<'_>, _: &Width, _: Rival) -> Explanation {
        let why = note!(
            "only-edges-must-meet",
            "a key's rows can be cut into ordered blocks, of which only the edges must meet in one task",
            "一组的行可以按顺序切成多块，只有各块的边界行需要汇集到同一个 task"
        );
        let ties = found.walks.iter().any(Walk::depends_on_ties).then(|| {
            note!(
                "tied-rows-may-swap",
                "Where ORDER BY leaves ties, the tied rows come in any order as before, but perhaps in another.",
                "ORDER BY 存在并列时，并列行的先后和原来一样是任意的，但可能与原来不同。"
            )
        });
        let floats = found.walks.iter().any(Walk::adds_floats).then(|| {
            note!(
                "running-float-order",
                "A running sum or average in floating point is now added up block by block, and may differ in its \
                 last digits. Cast its argument to DECIMAL if they matter.",
                "浮点数的累计求和或平均值改为分块累加，末几位可能不同。如果在意这一点，请把参数转成 DECIMAL。"
            )
        });
        Explanation {
            notes: ties.into_iter().collect(),
            warnings: floats.into_iter().collect(),
            ..Explanation::new(why)
        }
    }

    fn recognise(Shuffle { select, kind, .. }: &Shuffle<'_>) -> Option<Earlier> {
        let makes = |wish| {
            let mut aliases = select.scope.select.items.iter().flat_map(|item| &item.aliases);
            aliases.any(|alias| is_numbered(&alias.value, wish))
        };
        match kind {
            Kind::Window(_) if makes(carrying::PLACE) => Some(Earlier::SaltedStage),
            Kind::Window(_) if makes(carrying::EDGE) || makes(carrying::CARRIED) => Some(Earlier::Helper),
            _ => None,
        }
    }
}

/// The WINDOW clause, which follows `rows_end`, if only these calls use it. Hive refuses one that nothing uses.
fn spent_window_clause(partitioning: &Partitioning<'_>, rows_end: usize) -> Option<Span> {
    let (select, text) = (partitioning.select, partitioning.select.statement.text);
    let end = select.scope.select.windows.last()?.1.span.end;
    let is_replaced = |expr: &Expr| partitioning.calls.iter().any(|windowed| windowed.expr.span == expr.span);
    let names_window = |expr: &Expr| expr.call().and_then(|call| call.over.as_ref()?.name.as_ref()).is_some();
    let mut others = select.scope.late_exprs().flat_map(Expr::descendants).filter(|expr| !is_replaced(expr));
    let tokens = tokenize(text, Span::new(rows_end, end)).ok()?;
    let keyword = tokens.iter().position(|token| token.kind != TokenKind::Comment)?;
    let start = if keyword == 0 { rows_end } else { tokens[keyword].span.start };
    (!others.any(names_window)).then(|| Span::new(start, end))
}
