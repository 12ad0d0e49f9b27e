//! The first rows of each key: ranks within salted parts, and then among the survivors.
//!
//! ```sql
//! SELECT * FROM (SELECT id, rank() OVER (PARTITION BY k ORDER BY t) r FROM f) x WHERE r <= 3
//!
//! SELECT * FROM (SELECT id, rank() OVER (PARTITION BY k ORDER BY t) r
//!   FROM (SELECT id, k, t, rank() OVER (PARTITION BY <salt>, k ORDER BY t) early FROM f) y WHERE early - 3 <= 0) x WHERE r <= 3
//! ```
//!
//! Why it is equal: a row has no more rows, and no more distinct values, before it in its part than in its key. So every
//! row of rank 3 or less survives, and with it all rows before it, which gives it its old rank. Any other survivor still
//! has those rows before it, so it ranks above 3 and is dropped as before (see `rank_bound`). This holds for `rank` and
//! `dense_rank` with ties and NULLs, since both stages sort alike. `row_number` breaks ties in some way, before and after.
//!
//! The first filter is a difference, so that Hive makes no Top N Key operator of it, which would misread the salt.

use unskew_sql::tree::Expr;
use unskew_words::{Note, note, phrase};

use super::support::hashed::{self, Hashed, salt_of};
use super::support::preconditions::{check_exact, check_movable};
use super::support::undo::reads_generated;
use super::support::{Construct, Patch, PushedRows};
use super::{Earlier, Measured, Rewrite, Rival, Stop};
use crate::analysis::{Function, is_generated, sql};
use crate::cost::{Cost, relieves};
use crate::shuffles::{Aggregation, KeyedInput, Kind, Shuffle, Skewed, Windowed, columns, numbered, spelled};
use crate::{Explanation, Precondition};

const RANKED: &str = "ranked";
const RANK: &str = "rank";

pub(super) struct RankTwice;

/// A ranking of which only the ranks up to `bound` are read.
pub(super) struct TopN<'a> {
    ranking: &'a Windowed<'a>,
    bound: u32,
    input: KeyedInput<'a>,
}

impl Rewrite for RankTwice {
    const NAME: &str = "rank-twice";
    const UNDERSTANDS: &[Construct] = &[Construct::Lambda];
    type Match<'a> = TopN<'a>;
    /// The salt, and how many values it has.
    type Params = (String, u32);

    fn manual() -> &'static str {
        phrase(
            "Takes the first rows of each salted part, and then ranks those.\n\n\
             `unskew_rank` is a row's rank within its part, which is never above its rank within its key. So \
             `unskew_ranked` holds every row that the filter wants, with all rows before it.\n\n\
             The limit stands twice. Whoever raises the outer one must raise the inner one, and keep it a \
             difference: Hive 4 loses rows under a plain comparison.",
            "先在加盐后的每一份中取前几行，再对这些行排名。\n\n\
             `unskew_rank` 是一行在所在那一份中的排名，不会大于它在整个分组中的排名。所以 `unskew_ranked` 包含过\
             滤条件需要的每一行，以及排在它之前的所有行。\n\n\
             名次上限出现两次。调大外层时必须同时调大内层，并保持减法的写法：直接比较时 Hive 4 会丢数据。",
        )
    }

    fn check<'a>(skewed: &Skewed<'a>, _: &Patch<'a>) -> Result<TopN<'a>, Stop> {
        let Skewed::Window(partitioning, input) = skewed else { return Err(Stop::Inapplicable) };
        let (ranking, bound) = partitioning.top_n().ok_or(Stop::Inapplicable)?;
        let (select, statement) = (partitioning.select, partitioning.select.statement);
        statement.require(Aggregation::of(select).is_none(), Precondition::WindowOverRows)?;
        let calls = select.scope.late_exprs().flat_map(Expr::descendants).filter_map(Expr::call);
        statement.require(calls.filter(|call| call.over.is_some()).count() == 1, Precondition::OnlyWindow)?;
        // Hive ranks by the arguments where there are any.
        statement.require(ranking.call.arguments.is_empty(), Precondition::SubqueryFitsHere)?;
        let copied = || partitioning.key.iter().copied().chain(ranking.order_by.iter().map(|ordering| &ordering.expr));
        check_movable(select, copied())?;
        let mut calls = copied().flat_map(Expr::descendants).filter_map(Expr::call);
        statement.require(calls.all(|call| Function::of(call).is_per_row()), Precondition::NothingRandom)?;
        check_exact(select, &input.types()?)?;
        if partitioning.trips_top_n_operator() {
            let reason = note!(
                "top-n-on-computed-key",
                "Hive 4 can lose rows of a top-N whose PARTITION BY is computed, with or without a rewrite. Store the key in a \
                 column, or write the filter as `rn - 3 <= 0`, then fix again.",
                "PARTITION BY 是计算出来的值时，无论是否改写，Hive 4 的分组取前 N 行都可能丢数据。请先把它存成一列，或把过滤\
                 条件写成 `rn - 3 <= 0`，再重新运行 fix。"
            );
            let reason = statement.target().qualified(reason, |it| it.top_n_misreads_computed_keys());
            return Err(Stop::Declined(Precondition::Other, reason));
        }
        Ok(TopN { ranking, bound, input: input.clone() })
    }

    fn size(top: &TopN<'_>, measured: &Measured<'_>) -> Result<(Self::Params, Cost), Stop> {
        let (TopN { bound, input, .. }, statistics) = (top, &measured.statistics[0]);
        let (load, hot, kept) = (statistics.load, statistics.hot_rows(), u64::from(*bound));
        let salts = hashed::salt_count(input.select(), load.best_salts_for_two_stages(&hot, kept));
        let hashed = Hashed::for_groups(input, columns::source_columns(input), salts, measured)?;
        let salt = salt_of(&hashed.columns, salts);
        let survivors = match top.numbers_rows() {
            true => u64::from(salts) * kept,
            // Tied rows share a rank, so any number of them may pass the first stage.
            false => measured.evidence.largest_group(&top.survivors(&salt))?,
        };
        input.select().statement.require(relieves(survivors, statistics.keys[0].rows), Precondition::FewSurvivors)?;
        let heaviest = hashed.heaviest(load, load.heaviest_of_two_stages(&hot, kept, salts)).max(survivors as f64);
        Ok(((salt, salts), Cost::of(heaviest).hashing(&hashed.columns)))
    }

    fn emit<'a>(top: &Self::Match<'a>, (salt, salts): &Self::Params, patch: &mut Patch<'a>) -> Result<(), Stop> {
        let (select, bound) = (top.input.select(), top.bound);
        let mut pushed = PushedRows::new(select)?;
        let (below, rank) = (pushed.columns(RANKED)?, select.fresh(RANK));
        let before = sql!(
            pushed.layout,
            "(\n\t-- unskew: keeps the first {bound} for each of {salts}\n\t-- Raise the {bound} together with the filter on the rank\
             \n\tSELECT {hints}{list},\n\t\t{within_parts} AS {rank}\n\tFROM ",
            bound,
            salts = hashed::salts_in_words(select, *salts),
            hints = pushed.hints,
            list = below.list,
            within_parts = top.within_parts(salt),
            rank,
        );
        let after = sql!(pushed.layout, "\n) {alias}\nWHERE {rank} - {bound} <= 0", alias = below.alias, rank, bound);
        pushed.edits.extend(below.renames);
        pushed.finish(before, after, patch);
        Ok(())
    }

    fn explain(top: &TopN<'_>, _: &Self::Params, _: Rival) -> Explanation {
        let why = note!(
            "only-first-rows-are-read",
            "only the first rows of each key are read, and those are among the first rows of its salted parts",
            "每组只用到前几行，而它们一定在加盐后各小组的前几行之中"
        );
        let ties = top.numbers_rows().then(|| {
            note!(
                "ties-may-differ",
                "Where ORDER BY leaves ties, row_number picks among them as freely as before, but perhaps other rows.",
                "ORDER BY 存在并列时，row_number 和原来一样会任意取舍，但选中的行可能与原来不同。"
            )
        });
        Explanation { notes: ties.into_iter().collect(), ..Explanation::new(why) }
    }

    fn recognise(Shuffle { select, kind, .. }: &Shuffle<'_>) -> Option<Earlier> {
        let Kind::Window(partitioning) = kind else { return None };
        if partitioning.ranking().is_some() && reads_generated(*select, RANKED) {
            return Some(Earlier::Spread);
        }
        let mut aliases = select.scope.select.items.iter().flat_map(|item| &item.aliases);
        let stage = if partitioning.trips_top_n_operator() {
            Earlier::Faulty(plain_filter_loses_rows)
        } else {
            Earlier::SaltedStage
        };
        aliases.any(|alias| is_generated(&alias.value, RANK)).then_some(stage)
    }
}

/// Of the first filter as an earlier version wrote it.
pub(crate) fn plain_filter_loses_rows() -> Note {
    note!(
        "first-rank-filter-loses-rows",
        "Hive 4 loses rows under this filter on a salted rank; write `unskew_rank <= N` as `unskew_rank - N <= 0`",
        "在 Hive 4 上，对加盐排名的这种过滤写法会丢数据；请把 `unskew_rank <= N` 改成 `unskew_rank - N <= 0`"
    )
}

impl<'a> TopN<'a> {
    fn numbers_rows(&self) -> bool {
        self.ranking.call.name.value == "row_number"
    }

    /// The salt comes first, so that Hive cannot take the two shuffles for one.
    fn within_parts(&self, salt: &str) -> String {
        let (select, ranking) = (self.input.select(), self.ranking);
        let (text, layout) = (select.statement.text, select.layout());
        let key = [vec![salt.to_owned()], spelled(select, &ranking.partition_by)].concat().join(", ");
        let order: Vec<&str> = ranking.order_by.iter().map(|ordering| &text[ordering.span]).collect();
        let order =
            if order.is_empty() { String::new() } else { sql!(layout, " ORDER BY {order}", order = order.join(", ")) };
        sql!(
            layout,
            "{function}() OVER (PARTITION BY {key}{order})",
            function = &text[ranking.call.name.span],
            key,
            order
        )
    }

    /// The rows that pass the first stage.
    fn survivors(&self, salt: &str) -> KeyedInput<'a> {
        let columns = [&self.input.key[..], &[self.within_parts(salt)]].concat();
        let is_kept = format!("c{} <= {}", columns.len(), self.bound);
        KeyedInput {
            rows: self.input.rows.projected(&columns).filtered([is_kept]),
            key: numbered(self.input.key.len()),
        }
    }
}
