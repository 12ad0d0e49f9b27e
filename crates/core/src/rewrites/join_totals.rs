//! Aggregates over whole partitions: the hot keys' totals are taken apart and joined back.
//!
//! ```sql
//! SELECT id, sum(v) OVER (PARTITION BY k) FROM f
//!
//! SELECT id, CASE WHEN slot < 0 THEN sum(v) OVER (PARTITION BY k, CASE WHEN slot < 0 THEN -1 ELSE salt END) ELSE total END
//! FROM (SELECT id, k, v, CASE WHEN k IS NULL THEN 0 WHEN k = '' THEN 1 ELSE -1 END slot, <salt> salt FROM f) r
//! LEFT JOIN (SELECT slot, sum(v) total FROM (<slot and v of f>) h WHERE slot >= 0 GROUP BY slot) t ON r.slot = t.slot
//! ```
//!
//! Why it is equal: a slot from 0 up is exactly one partition, NULL keys included, and is never NULL itself. Its rows meet
//! one row of totals, which the same function made of the same values, so the type is the same too. Rows of slot -1 meet
//! none, and keep their whole partitions in the window. Both reads must give the same rows.
//!
//! The join is not skewed. Spark broadcasts the totals. Hive ignores hints, so there they are copied once for each salt,
//! and the salt joins the key.

use unskew_sql::tree::{Expr, Target};
use unskew_sql::{Edit, Span, Type};
use unskew_words::{note, phrase};

use super::support::hashed::{self, Hashed, salt_of};
use super::support::preconditions::{
    check_exact, check_lateral_view, check_movable, check_window_name, is_any_row, keeps_type_in_case,
};
use super::support::undo::reads_generated;
use super::support::{Construct, Patch, PushedRows, notes};
use super::{Earlier, Measured, Rewrite, Rival, Stop};
use crate::analysis::{Determinism, Function, Select, is_generated, sql};
use crate::cost::Cost;
use crate::shuffles::{Aggregation, KeyedInput, Kind, Partitioning, Shuffle, Skewed, Windowed, columns, spelled};
use crate::{Explanation, Precondition};

const HOT: &str = "hot";
const SLOT: &str = "slot";
/// The slot, and the salt in the window, of all other keys.
const NOT_HOT: &str = "-1";

pub(super) struct JoinTotals;

pub(super) struct Totals<'a> {
    partitioning: &'a Partitioning<'a>,
    input: KeyedInput<'a>,
    key_types: Vec<Type>,
    pushed: PushedRows<'a>,
    adds_floats: bool,
}

pub(super) struct Slots {
    /// One for each hot key, and none if the window has no key.
    tests: Vec<String>,
    /// With its number of values.
    salt: Option<(String, u32)>,
}

impl Rewrite for JoinTotals {
    const NAME: &str = "join-totals";
    const UNDERSTANDS: &[Construct] = &[Construct::Lambda];
    type Match<'a> = Totals<'a>;
    type Params = Slots;

    fn manual() -> &'static str {
        phrase(
            "Aggregates the hot partitions of a window apart, and joins them back.\n\n\
             `unskew_slot` numbers the hot keys. Their rows take `unskew_total` from `unskew_totals`, and an \
             `unskew_salt` spreads them. Any other row has slot -1, and keeps the window.\n\n\
             FROM and the list of hot keys each stand twice. Whoever changes one copy must change the other.",
            "把窗口中的热点分区单独聚合，再关联回来。\n\n\
             `unskew_slot` 是热点值的编号。这些行从 `unskew_totals` 取得 `unskew_total`，并由 `unskew_salt` 打\
             散。其余各行的编号为 -1，仍然使用原来的窗口。\n\n\
             FROM 和热点值列表各出现两次，修改时必须同时修改两处。",
        )
    }

    fn check<'a>(skewed: &Skewed<'a>, _: &Patch<'a>) -> Result<Totals<'a>, Stop> {
        let Skewed::Window(partitioning, input) = skewed else { return Err(Stop::Inapplicable) };
        if !partitioning.calls.iter().all(Windowed::is_total) {
            return Err(Stop::Inapplicable);
        }
        let (select, statement) = (partitioning.select, partitioning.select.statement);
        statement.require(!is_salted(partitioning), Precondition::CurrentFix)?;
        statement.require(Aggregation::of(select).is_none(), Precondition::WindowOverRows)?;
        statement.require(statement.target().has_sound_windows(), Precondition::SoundWindows)?;
        statement.require(statement.target().aggregates_partially(), Precondition::MapSideAggregation)?;
        let (key_types, pushed) = (input.types()?, PushedRows::new(select)?);
        let valued: Vec<&Windowed<'a>> =
            partitioning.calls.iter().filter(|one| !is_any_row(&one.call.arguments[0])).collect();
        let values: Vec<&'a Expr> = valued.iter().map(|one| &one.call.arguments[0]).collect();
        let copied = || partitioning.key.iter().chain(&values).copied();
        check_movable(select, copied())?;
        let mut calls = copied().flat_map(Expr::descendants).filter_map(Expr::call);
        let is_deterministic =
            calls.all(|call| Function::of(call).is_per_row()) && select.is_deterministic(&[pushed.rows]);
        statement.require(is_deterministic, Precondition::RepeatableInput)?;
        statement.require(totals_within(select, pushed.rows) < 2, Precondition::LinearSize)?;
        check_exact(select, &key_types)?;
        check_lateral_view(select)?;
        let may_raise = statement.target().has_ansi_mode() && !raises_nothing_new(partitioning, &values);
        statement.require(!may_raise, Precondition::PartitionKeyCannotRaise)?;
        partitioning.calls.iter().try_for_each(|windowed| check_window_name(select, windowed.expr))?;
        let mut adds_floats = false;
        for (windowed, kind) in valued.iter().zip(input.rows.types(&spelled(select, &values))?) {
            let name = windowed.call.name.value.as_str();
            statement.require(name == "count" || keeps_type_in_case(&kind), Precondition::CombinableAggregates)?;
            adds_floats |= matches!(name, "sum" | "avg") && (kind.is_floating() || kind.is_text())
                || name == "avg" && kind.is_integer();
        }
        Ok(Totals { partitioning, input: input.clone(), key_types, pushed, adds_floats })
    }

    fn size(
        Totals { input, key_types, pushed, .. }: &Totals<'_>,
        measured: &Measured<'_>,
    ) -> Result<(Slots, Cost), Stop> {
        let (statistics, load) = (&measured.statistics[0], measured.statistics[0].load);
        let is_broadcast = input.select().statement.target().always_follows_broadcast_hints();
        let tests = statistics.hot().filter(|key| !key.value.is_empty());
        let tests = tests.map(|key| input.group_test(&input.key, key_types, &key.value, &pushed.layout));
        let tests: Vec<String> = tests.collect::<Result<_, _>>()?;
        // No test stands for no key, and would give each partition the total of all.
        if tests.is_empty() && !input.key.is_empty() {
            return Err(Precondition::Gain.into());
        }
        // Without a key, neither a window nor a shuffle is left.
        if is_broadcast && tests.is_empty() {
            return Ok((
                Slots { tests, salt: None },
                Cost { reads: 2.0, shuffled: 0.0, ..Cost::of(load.fair_share()) },
            ));
        }
        // Otherwise the totals are copied for every salt, and the join may shuffle all rows by their salt.
        let hot = statistics.hot_rows();
        let (salted, copied) = if is_broadcast { (hot, 0) } else { (vec![load.rows], hot.len() as u64) };
        let salts = hashed::salt_count(input.select(), load.best_salts(&salted, copied));
        let mut hashed = Hashed::for_groups(input, columns::source_columns(input), salts, measured)?;
        hashed.columns.extend(input.key.iter().filter(|_| !is_broadcast).cloned());
        let heaviest = hashed.heaviest(load, load.fair_share() + load.salting_overhead(&salted, copied, salts));
        let shuffled = if is_broadcast || tests.is_empty() { 1.0 } else { 2.0 };
        let cost = Cost { reads: 2.0, shuffled, ..Cost::of(heaviest).hashing(&hashed.columns) };
        Ok((Slots { tests, salt: Some((salt_of(&hashed.columns, salts), salts)) }, cost))
    }

    fn emit<'a>(found: &Self::Match<'a>, Slots { tests, salt }: &Slots, patch: &mut Patch<'a>) -> Result<(), Stop> {
        let (select, layout, mut pushed) = (found.partitioning.select, &found.pushed.layout, found.pushed.clone());
        let below = pushed.columns("rows")?;
        let [slot, salted, totals, served, copy] =
            [SLOT, "salt", "totals", "served", "copy"].map(|wish| select.fresh(wish));
        pushed.edits.extend(found.read_totals(!tests.is_empty(), &slot, &salted, below.renames));

        let branch = |(number, test): (usize, &String)| sql!(layout, " WHEN {test} THEN {number}", test, number);
        let branches: String = tests.iter().enumerate().map(branch).collect();
        let slots =
            (!tests.is_empty()).then(|| sql!(layout, "CASE{branches} ELSE {other} END", branches, other = NOT_HOT));
        let helpers = [slots.as_ref().map(|sql| (sql, &slot)), salt.as_ref().map(|(sql, _)| (sql, &salted))];
        let helper = |(value, name): (&String, &String)| sql!(layout, ",\n\t\t{value} AS {name}", value, name);
        let helpers: String = helpers.into_iter().flatten().map(helper).collect();
        let explained = |(_, salts): &(String, u32)| {
            let salts = hashed::salts_in_words(select, *salts);
            sql!(layout, "\n\t-- unskew: numbers the hot keys, and spreads their rows over {salts}", salts)
        };
        let before = sql!(
            layout,
            "({comment}\n\tSELECT {hints}{list}{helpers}\n\tFROM ",
            comment = salt.as_ref().map(explained).unwrap_or_default(),
            hints = pushed.hints,
            list = below.list,
            helpers,
        );

        let mut query = found.query(slots.as_deref(), &served);
        let mut conditions: Vec<String> = slots.iter().map(|_| format!("{slot} = {served}")).collect();
        match salt.as_ref().filter(|_| !select.statement.target().always_follows_broadcast_hints()) {
            Some((_, salts)) => {
                query = found.copied(&query, *salts, &copy);
                conditions.push(format!("{salted} = {copy}"));
            }
            None => {
                let hint = sql!(layout, " /*+ BROADCAST({totals}) */", totals);
                pushed.edits.push(Edit::insert(select.scope.select.keyword.end, hint));
            }
        }
        let (kind, on) = match conditions.is_empty() {
            true => (sql!(layout, "CROSS"), String::new()),
            false => (sql!(layout, "LEFT"), sql!(layout, " ON {on}", on = layout.join(&conditions, " AND "))),
        };
        let after = sql!(
            layout,
            "\n) {alias}\n{kind} JOIN (\n\t-- unskew: {comment}\n\t{query}\n) {totals}{on}",
            alias = below.alias,
            kind,
            comment = "the totals of the hot keys, from a copy of the FROM above",
            query,
            totals,
            on,
        );
        pushed.finish(before, after, patch);
        Ok(())
    }

    fn explain(found: &Totals<'_>, slots: &Slots, _: Rival) -> Explanation {
        let why = note!(
            "total-is-one-value",
            "a hot key's total is one value, which can be aggregated apart and joined back",
            "热点值的汇总结果只是一个值，可以单独聚合后再关联回来"
        );
        let twice = note!("reads-twice", "The input is now read twice.", "改写后输入要读两遍。");
        let notes = [twice].into_iter().chain(found.adds_floats.then(notes::last_digits)).collect();
        let warnings =
            notes::lists_keys(found.input.select()).filter(|_| !slots.tests.is_empty()).into_iter().collect();
        Explanation { notes, warnings, ..Explanation::new(why) }
    }

    fn recognise(shuffle: &Shuffle<'_>) -> Option<Earlier> {
        match &shuffle.kind {
            Kind::Aggregate(_) if reads_generated(shuffle.select, HOT) => Some(Earlier::Helper),
            Kind::Window(partitioning) if is_salted(partitioning) => Some(Earlier::FixedSalt { unspread: NOT_HOT }),
            _ => None,
        }
    }
}

impl Totals<'_> {
    /// Makes each window function give the joined total for a hot key, and salts those keys' rows in its window.
    fn read_totals(&self, has_slots: bool, slot: &str, salt: &str, renames: Vec<Edit>) -> Vec<Edit> {
        let layout = &self.pushed.layout;
        let (mut edits, mut replaced, mut ends) = (Vec::new(), Vec::<Span>::new(), Vec::new());
        for (position, windowed) in self.partitioning.calls.iter().enumerate() {
            let (span, total) = (windowed.expr.span, self.total(position));
            if let Some(last) = windowed.partition_by.last().filter(|_| has_slots) {
                edits.push(Edit::insert(span.start, sql!(layout, "CASE WHEN {slot} < 0 THEN ", slot)));
                edits.push(Edit::insert(span.end, sql!(layout, " ELSE {total} END", total)));
                ends.push(last.span.end);
            } else {
                edits.push(Edit::replace(span, total));
                replaced.push(span);
            }
        }
        // Calls may share a named window.
        ends.sort_unstable();
        ends.dedup();
        let part = sql!(layout, ", CASE WHEN {slot} < 0 THEN {other} ELSE {salt} END", slot, other = NOT_HOT, salt);
        edits.extend(ends.into_iter().map(|end| Edit::insert(end, part.clone())));
        edits.extend(renames.into_iter().filter(|edit| !replaced.iter().any(|span| span.contains(edit.span))));
        edits
    }

    fn total(&self, position: usize) -> String {
        format!("{}{}", self.partitioning.select.fresh("total"), position + 1)
    }

    /// One row for each slot that has rows, with its number as `served`. Without slots, just one row.
    fn query(&self, slots: Option<&str>, served: &str) -> String {
        let (select, layout) = (self.partitioning.select, &self.pushed.layout);
        let (text, value) = (select.statement.text, select.fresh("value"));
        let mut inner: Vec<String> = slots.iter().map(|slots| layout.aliased(slots, served)).collect();
        let mut outer: Vec<String> = slots.iter().map(|_| served.to_owned()).collect();
        for (position, windowed) in self.partitioning.calls.iter().enumerate() {
            let (argument, name) = (&windowed.call.arguments[0], format!("{value}{}", position + 1));
            inner.push(layout.aliased(if is_any_row(argument) { "1" } else { &text[argument.span] }, &name));
            outer.push(layout.aliased(&format!("{}({name})", &text[windowed.call.name.span]), &self.total(position)));
        }
        sql!(
            layout,
            "SELECT {outer}\n\tFROM (\n\t\tSELECT {hints}{inner}\n\t\tFROM {rows}\n\t) {alias}{grouping}",
            outer = outer.join(", "),
            hints = self.pushed.hints,
            inner = inner.join(", "),
            rows = &text[self.pushed.rows],
            alias = select.fresh(HOT),
            grouping =
                slots.map(|_| sql!(layout, "\n\tWHERE {served} >= 0\n\tGROUP BY {served}", served)).unwrap_or_default(),
        )
    }

    /// Each row of `query` once for each salt. Hive 4.1 cannot put a LATERAL VIEW straight over an aggregate.
    fn copied(&self, query: &str, salts: u32, copy: &str) -> String {
        let [pieces, once, listed, view, pad] =
            ["pieces", "once", "listed", "view", "pad"].map(|wish| self.partitioning.select.fresh(wish));
        sql!(
            self.pushed.layout,
            "SELECT * FROM (SELECT *, split(space({salts} - 1), ' ') AS {pieces} FROM (\n\t{query}\n\t) {once}) {listed}\
             \n\tLATERAL VIEW posexplode({pieces}) {view} AS {copy}, {pad}",
            salts,
            pieces,
            query,
            once,
            listed,
            view,
            copy,
            pad,
        )
    }
}

/// How many second reads this rewrite has put into an input already. Another would double them.
fn totals_within(select: Select<'_>, rows: Span) -> usize {
    let scopes = &select.block.scopes;
    let spans: Vec<Span> = scopes.ctes_behind(&[rows]).iter().map(|cte| cte.span).chain([rows]).collect();
    let inner = scopes.all.iter().filter(|scope| spans.iter().any(|span| span.contains(scope.select.span)));
    inner.filter(|scope| reads_generated(select.at(scope.id), HOT)).count()
}

/// Whether PARTITION BY ends in what this rewrite adds to it.
fn is_salted(partitioning: &Partitioning<'_>) -> bool {
    let names = partitioning.key.last().map(|last| last.names()).unwrap_or_default();
    names.first().is_some_and(|(_, name)| is_generated(&name[0].value, SLOT))
}

/// Spark moves the test of the slot down to the scan, below the filters and joins that shield the key today. And a filter
/// above the window, which may shield the values too, does not reach the totals.
fn raises_nothing_new<'a>(partitioning: &Partitioning<'a>, values: &[&'a Expr]) -> bool {
    let (select, clauses) = (partitioning.select, partitioning.select.scope.select);
    let are_safe = |exprs: &[&'a Expr]| exprs.iter().all(|expr| select.determinism(expr) == Determinism::Safe);
    let is_bare = clauses.filter.is_none()
        && matches!(&select.scope.sources[..], [only] if only.table.is_some_and(|table| select.statement.is_stored(table)));
    let mut later = select.block.scopes.all.iter().filter(|scope| scope.select.span.end > clauses.span.end);
    let is_filtered_later = clauses.qualify.is_some()
        || matches!(select.block.output.target, Target::View { .. })
        || later.any(|it| it.select.filter.is_some() || it.select.having.is_some() || it.joins().next().is_some());
    if is_filtered_later {
        are_safe(&partitioning.key) && are_safe(values)
    } else {
        is_bare || are_safe(&partitioning.key)
    }
}
