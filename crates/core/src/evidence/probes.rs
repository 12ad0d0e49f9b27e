//! Evidence from queries that count on the engine.

use std::cell::{OnceCell, RefCell};

use unskew_sql::{Span, parse_expr};
use unskew_words::{phrase, say};

use super::histogram::Histogram;
use super::unique::UniqueColumns;
use super::{Answer, Evidence, KeyStatistics, Sample};
use crate::analysis::{Budget, Layout, Statement};
use crate::cost::LoadModel;
use crate::rewrites::support::Undoing;
use crate::shuffles::{EquiJoin, HotKeys, Input, JoinSide, KeyedInput, literal_value, numbered};
use crate::{Engine, EngineError, Row};

/// Enough to tell a column that is nearly unique from one that is not.
const DISTINCT_SAMPLE_ROWS: u64 = 5_000;
const HEAVIEST_KEYS: usize = 5;

/// For one statement, and the statements that it is rewritten to.
pub(crate) struct Probes<'a> {
    pub(super) statement: &'a Statement<'a>,
    /// The operators of the joins that were measured on a first sample.
    pub(super) estimated: RefCell<Vec<Span>>,
    has_earlier_fix: OnceCell<bool>,
    /// Of its biggest table. It is chosen when the first probe runs, if the context asks for one.
    sample: OnceCell<Answer<Option<Sample>>>,
}

impl Evidence for Probes<'_> {
    /// The keys of a join that is too small to be skewed are not counted.
    fn join_keys(
        &self,
        join: &EquiJoin<'_>,
        inputs: &[KeyedInput<'_>; 2],
        reducers: u32,
    ) -> Answer<Vec<(JoinSide, KeyStatistics)>> {
        let may_sample = || self.statement.context.sample.is_none() && !self.has_earlier_fix();
        if let Some(sides) =
            self.in_shared_pass(|| self.join_keys_in_shared_passes(join, inputs, reducers, may_sample()))?
        {
            return Ok(sides);
        }
        let left = (JoinSide::Left, self.count(&inputs[0].rows)?, &inputs[0]);
        let right = (JoinSide::Right, self.count(&inputs[1].rows)?, &inputs[1]);
        let load = LoadModel { rows: left.1 + right.1, reducers };
        let ((big, big_rows, big_input), (small, small_rows, small_input)) =
            if left.1 >= right.1 { (left, right) } else { (right, left) };
        let (mut big_keys, mut small_keys) = (Vec::new(), Vec::new());
        if load.rows >= self.statement.options.min_rows {
            let above_floor = |keys: &[(Row, u64)]| -> Vec<Row> {
                keys.iter().filter(|(_, rows)| *rows > load.floor()).map(|(key, _)| key.clone()).collect()
            };
            // The big side's floor leaves the other side out, so that joins on one key ask the same question.
            big_keys = self.side_keys(join, big_input, LoadModel { rows: big_rows, reducers }.floor(), Vec::new())?;
            small_keys = self.side_keys(join, small_input, load.floor(), above_floor(&big_keys))?;
            let mut unasked = above_floor(&small_keys);
            unasked.retain(|key| !join.never_matches(key) && big_keys.iter().all(|(known, _)| known != key));
            if !unasked.is_empty() {
                big_keys.extend(self.side_keys(join, big_input, big_rows, unasked)?);
            }
        }
        Ok(KeyStatistics::of_join(join, [(big, big_rows, &big_keys), (small, small_rows, &small_keys)], reducers))
    }

    fn is_estimated(&self, join: &EquiJoin<'_>) -> bool {
        self.estimated.borrow().contains(&join.node.operator)
    }

    /// It mostly takes one probe to learn that a shuffle is not skewed.
    fn keys(&self, input: &KeyedInput<'_>, values: &[String], reducers: u32) -> Answer<Option<KeyStatistics>> {
        let (KeyedInput { rows, key }, target) = (input, self.statement.target());
        let names = numbered(key.len()).join(", ");
        let groups = || rows.count_by(&[key, values].concat());
        let counted = match (&key[..], values) {
            ([], []) => rows.select("count(*) AS n"),
            ([], _) => format!("SELECT count(*) AS n FROM ({}) v", groups()),
            (_, []) => groups(),
            _ => format!("SELECT {names}, count(*) AS n FROM ({}) v\nGROUP BY {names}", groups()),
        };
        let at_once = || Histogram::read(self.rows(rows, &Histogram::query(&counted, key.len(), None))?);
        let histogram = if key.is_empty() { None } else { self.in_shared_pass(at_once)? };
        let totals = match &histogram {
            Some(histogram) => vec![histogram.rows, histogram.keys, histogram.most()],
            None => self.counts(rows, &format!("SELECT sum(n), count(*), max(n) FROM ({counted}) q"))?,
        };
        let load = LoadModel { rows: self.estimate(rows, totals[0])?, reducers };
        let mut counts = vec![(Row::new(), self.estimate(rows, totals[2])?)];
        // Further frequent keys only lower the estimate, unless they share a reducer, as two values of each part may.
        let sharing = if target.hashes_empty_keys_alike() { 2_u64.saturating_pow(key.len() as u32) } else { 1 };
        let worst = load.heaviest(&[counts[0].1.saturating_mul(sharing).min(load.rows)]);
        if !(load.needs_spreading(counts[0].1) && self.statement.options.finds_skewed(worst, load.fair_share())) {
            return Ok((load.rows == 0).then(|| KeyStatistics::new(0, load, &[], &[], target)));
        }
        if !key.is_empty() {
            let floor = LoadModel { rows: totals[0], reducers }.floor();
            counts = match histogram.filter(|histogram| histogram.most_unnamed <= floor) {
                Some(histogram) => self.scaled(rows, histogram.named)?,
                None => self.key_counts(rows, &format!("{counted}\nHAVING count(*) > {floor}"))?,
            };
        }
        let has_zero = counts.iter().flat_map(|(key, _)| key).flatten().any(|part| part == "0");
        let types = if has_zero && target.hashes_empty_keys_alike() { input.types()? } else { Vec::new() };
        let types: Vec<_> = types.into_iter().map(Some).collect();
        Ok(Some(KeyStatistics {
            groups: Some(totals[1]),
            ..KeyStatistics::new(load.rows, load, &counts, &types, target)
        }))
    }

    fn count(&self, rows: &Input<'_>) -> Answer<u64> {
        self.estimate(rows, self.counts(rows, &rows.select("count(*)"))?.into_iter().sum())
    }

    fn total(&self, rows: &Input<'_>, number: &str) -> Answer<Option<f64>> {
        let sum = self
            .rows(rows, &rows.select(&format!("sum(CAST({number} AS DOUBLE))")))?
            .pop()
            .and_then(|mut row| row.pop());
        Ok(Some(sum.flatten().and_then(|sum| sum.parse::<f64>().ok()).unwrap_or(0.0) * self.scale(rows)?))
    }

    fn heaviest_keys(&self, KeyedInput { rows, key }: &KeyedInput<'_>, number: &str) -> Answer<Vec<(Row, u64)>> {
        let (names, last) = (numbered(key.len()).join(", "), key.len() + 1);
        let weighed = rows.project(&[&key[..], &[number.to_owned()]].concat());
        let sum = format!("CAST(least(sum(c{last}), CAST({} AS DOUBLE)) AS BIGINT)", 1_u64 << 62);
        let query = format!(
            "SELECT {names}, {sum} AS n FROM ({weighed}) p\nGROUP BY {names} ORDER BY n DESC, {names} LIMIT {HEAVIEST_KEYS}"
        );
        self.key_counts(rows, &query)
    }

    fn repeats_key(&self, KeyedInput { rows, key }: &KeyedInput<'_>) -> bool {
        let repeated = format!("{} HAVING count(*) > 1 LIMIT 1", rows.count_by(key));
        self.rows(rows, &repeated).map_or_else(|error| Budget::stopped(&error), |keys| !keys.is_empty())
    }

    fn distinct_values(&self, rows: &Input<'_>, columns: &[String]) -> Answer<(u64, Vec<u64>)> {
        let Some(unique) = self.unique_columns(rows).filter(|unique| unique.are_among(columns)) else {
            return self.count_distinct(rows, columns);
        };
        // The other columns would only make the costly input wide.
        let telling: Vec<String> = columns.iter().filter(|column| unique.has(column)).cloned().collect();
        let (seen, counts) = match telling.len() {
            1 => (DISTINCT_SAMPLE_ROWS, vec![DISTINCT_SAMPLE_ROWS]),
            _ => self.count_distinct(rows, &telling)?,
        };
        let count = |column| telling.iter().position(|own| own == column).map_or(1, |at| counts[at]);
        Ok((seen, columns.iter().map(count).collect()))
    }

    fn largest_group(&self, input: &KeyedInput<'_>) -> Answer<u64> {
        if input.key.is_empty() {
            return self.count(&input.rows);
        }
        self.estimate(&input.rows, self.counts(&input.rows, &largest_and_all(input))?[0])
    }

    fn group_sizes(&self, KeyedInput { rows, key }: &KeyedInput<'_>) -> Answer<Option<(u64, u64)>> {
        let counts = self.counts(rows, &format!("SELECT count(*), max(n) FROM ({}) q", rows.count_by(key)))?;
        Ok(Some((counts[0], self.estimate(rows, counts[1])?)))
    }

    /// The engine's sample takes neighbouring rows together, which overstates groups. So it is believed only where it
    /// shows no big one.
    fn roughly_largest_group(&self, input: &KeyedInput<'_>, rows: u64, load: LoadModel) -> Answer<u64> {
        if let Some(salts) = self.salts_of_unique_rows(input) {
            return Ok(rows.div_ceil(salts));
        }
        let surveyed = self.survey(&input.rows, &largest_and_all(input))?;
        match surveyed.and_then(|counts| rows.saturating_mul(counts[0]).checked_div(counts[1])) {
            Some(largest) if !load.needs_spreading(largest) => Ok(largest),
            _ => self.largest_group(input),
        }
    }
}

impl<'a> Probes<'a> {
    pub fn new(statement: &'a Statement<'a>) -> Self {
        Self { statement, estimated: RefCell::default(), has_earlier_fix: OnceCell::new(), sample: OnceCell::new() }
    }

    /// `None` where the plain probes are to be sent: the engine prefers them, or cannot run this one.
    fn in_shared_pass<T>(&self, measure: impl FnOnce() -> Answer<T>) -> Answer<Option<T>> {
        match self.statement.session.shares_passes().then(measure).transpose() {
            Err(error) if !matches!(error, EngineError::Lost(_)) && !Budget::stopped(&error) => Ok(None),
            answer => answer,
        }
    }

    /// That such a fix still holds means "no skew", which must rest on counts of all rows.
    fn has_earlier_fix(&self) -> bool {
        *self.has_earlier_fix.get_or_init(|| Undoing::of(self.statement).is_some())
    }

    /// Where they save a job.
    fn unique_columns(&self, rows: &Input<'_>) -> Option<UniqueColumns> {
        self.statement.session.shares_passes().then(|| UniqueColumns::of(rows))?
    }

    /// The N of a key that ends in `pmod(hash(...), N)`, if no two rows agree in what is hashed and in the rest of the key.
    fn salts_of_unique_rows(&self, input: &KeyedInput<'_>) -> Option<u64> {
        let (salt, key) = input.key.split_last().filter(|_| !self.has_earlier_fix())?;
        let expr = parse_expr(salt).ok()?;
        let [hash, salts] = &expr.call().filter(|call| call.name.value == "pmod")?.arguments[..] else { return None };
        let hashed = hash.names().into_iter().map(|(name, _)| salt[name.span.range()].to_owned());
        let columns: Vec<String> = hashed.chain(key.iter().cloned()).collect();
        self.unique_columns(&input.rows).filter(|unique| unique.are_among(&columns))?;
        literal_value(salts)??.parse().ok().filter(|&salts| salts > 0)
    }

    fn count_distinct(&self, rows: &Input<'_>, columns: &[String]) -> Answer<(u64, Vec<u64>)> {
        if let Some(most) = rows.select.statement.target().most_distinct_counts().filter(|&most| columns.len() > most) {
            let (seen, first) = self.count_distinct(rows, &columns[..most])?;
            return Ok((seen, [first, self.count_distinct(rows, &columns[most..])?.1].concat()));
        }
        let distinct: Vec<_> = numbered(columns.len()).iter().map(|name| format!("count(DISTINCT {name})")).collect();
        let (distinct, projected) = (distinct.join(", "), rows.project(columns));
        let query = format!("SELECT count(*), {distinct} FROM ({projected}\nLIMIT {DISTINCT_SAMPLE_ROWS}) p");
        let surveyed = self.survey(rows, &query)?.filter(|counts| counts[0] == DISTINCT_SAMPLE_ROWS);
        let mut counts = surveyed.map_or_else(|| self.counts(rows, &query), Ok)?;
        Ok((counts.remove(0), counts))
    }

    /// The keys of a join's side that have more rows than `floor` or are `wanted`, with their counts.
    pub(super) fn side_keys(
        &self,
        join: &EquiJoin<'_>,
        input: &KeyedInput<'_>,
        floor: u64,
        wanted: Vec<Row>,
    ) -> Answer<Vec<(Row, u64)>> {
        let also = wanted_test(join, wanted).map(|test| format!(" OR {test}")).unwrap_or_default();
        let floor = (floor as f64 / self.scale(&input.rows)?) as u64;
        let query = format!("{}\nHAVING count(*) > {floor}{also}", input.rows.count_by(&input.key));
        Ok(self.key_counts(&input.rows, &query)?.into_iter().map(|(key, rows)| (join.canonical(key), rows)).collect())
    }

    /// The rows of a query whose last column is a count.
    fn key_counts(&self, input: &Input<'_>, query: &str) -> Answer<Vec<(Row, u64)>> {
        let counted = |mut row: Row| number(&row.pop().flatten()).map(|rows| (row, rows));
        self.scaled(input, self.rows(input, query)?.into_iter().map(counted).collect::<Answer<_>>()?)
    }

    fn scaled(&self, input: &Input<'_>, counts: Vec<(Row, u64)>) -> Answer<Vec<(Row, u64)>> {
        let scale = self.scale(input)?;
        Ok(counts.into_iter().map(|(key, rows)| (key, (rows as f64 * scale).round() as u64)).collect())
    }

    /// The one row of an aggregate query.
    fn counts(&self, input: &Input<'_>, query: &str) -> Answer<Vec<u64>> {
        let no_row = || EngineError::Invalid(phrase("a count gave no row", "计数查询没有返回任何行").to_owned());
        self.rows(input, query)?.pop().ok_or_else(no_row)?.iter().map(number).collect()
    }

    /// The same on the engine's own sample, if it has one.
    fn survey(&self, input: &Input<'_>, query: &str) -> Answer<Option<Vec<u64>>> {
        let rows = input.ask(query, |sql| self.statement.session.survey(sql))?;
        rows.and_then(|mut rows| rows.pop()).map(|row| row.iter().map(number).collect()).transpose()
    }

    pub(super) fn rows(&self, input: &Input<'_>, query: &str) -> Answer<Vec<Row>> {
        let (session, sample) = (self.statement.session, self.sample()?);
        input.ask(query, |sql| match sample {
            Some(sample) => session.probe(&sample.apply(&session.prepare(sql)?)),
            None => session.probe(sql),
        })
    }

    /// The rows of the job that `counted` rows of a probe stand for.
    fn estimate(&self, input: &Input<'_>, counted: u64) -> Answer<u64> {
        Ok((counted as f64 * self.scale(input)?).round() as u64)
    }

    /// More than one if the input is read from a sample.
    pub(super) fn scale(&self, input: &Input<'_>) -> Answer<f64> {
        let Some(sample) = self.sample()? else { return Ok(1.0) };
        let sql = self.statement.session.prepare(&input.whole(&input.select("1")))?;
        Ok(if sample.apply(&sql) == sql { 1.0 } else { sample.fraction.recip() })
    }

    fn sample(&self) -> Answer<Option<&Sample>> {
        let statement = self.statement;
        let choose = |fraction| {
            let query = statement.session.prepare(&statement.blocks[0].output.query.sql(statement.text))?;
            Sample::of(statement.session, &[&query], fraction)
        };
        let sample = self.sample.get_or_init(|| statement.context.sample.map_or(Ok(None), choose));
        sample.as_ref().map(Option::as_ref).map_err(Clone::clone)
    }
}

/// True for those of `keys` that can match and be tested for, over the columns of `Input::count_by`.
pub(super) fn wanted_test(join: &EquiJoin<'_>, keys: Vec<Row>) -> Option<String> {
    let wanted = HotKeys::of(join, keys.into_iter().filter(|key| join.literals(key).is_ok()));
    let test = wanted.value_test_on(join, &numbered(join.key.len()), &Layout::plain());
    test.ok().filter(|_| !wanted.values.is_empty())
}

fn largest_and_all(input: &KeyedInput<'_>) -> String {
    format!("SELECT max(n), sum(n) FROM ({}) q", input.rows.count_by(&input.key))
}

/// A count; that of no rows may be NULL.
pub(super) fn number(value: &Option<String>) -> Answer<u64> {
    let text = value.as_deref().unwrap_or("0");
    text.parse().map_err(|_| {
        EngineError::Invalid(say!("the engine gave `{text}` for a count", "引擎返回的计数是 `{text}`，不是有效的数字"))
    })
}
