//! Whether a shuffle is skewed, given the evidence and what the engine does by itself.

mod adaptive;
mod aggregate;
mod earlier_join_fix;
mod explodes;
mod fan_out;
mod join;
mod join_notes;
mod lossy_key;
mod pairs;
mod placement;
mod switches;
mod unshuffled;
mod weighed;
mod wide_rows;
mod window;
mod write;

use unskew_sql::{Span, quote_name};
use unskew_words::{Note, note};

pub(crate) use join::{JoinExaminer, WITHOUT_KEY};

use crate::analysis::Statement;
use crate::evidence::{Evidence, KeyStatistics};
use crate::rewrites::{Earlier, REWRITES};
use crate::shuffles::{KeyedInput, Kind, Shuffle, Skewed, columns};
use crate::{Diagnosis, EngineError, Reducers, SkewRule};

#[derive(Clone, Copy)]
pub(crate) struct Examiner<'e> {
    pub evidence: &'e dyn Evidence,
    pub reducers: &'e Reducers,
}

pub(crate) enum Outcome<'a> {
    Healthy,
    /// It needs no fix, for a reason worth telling.
    Handled(Note),
    Unmeasured(Note),
    Skewed(Box<Case<'a>>),
}

/// A finding before its remedy is chosen.
pub(crate) struct Case<'a> {
    pub rule: SkewRule,
    /// As `Measured` has them.
    pub statistics: Vec<KeyStatistics>,
    /// `None` where no equal rewrite can help.
    pub skewed: Option<Skewed<'a>>,
    /// For where no rewrite applies.
    pub advice: Option<Note>,
    /// How the skew comes about, which is told first.
    pub cause: Option<Note>,
    pub notes: Vec<Note>,
    /// Where it is only a part of the shuffle's.
    pub key: Option<Vec<String>>,
    /// Where they are not the statement's.
    pub reducers: Option<Reducers>,
    /// As `Measured` has them.
    pub pairs: Option<u64>,
}

fn earlier_fix() -> Note {
    note!("earlier-fix", "an earlier fix spreads this shuffle", "这次 shuffle 已由之前的改写打散")
}

pub(crate) fn reducers(statement: &Statement<'_>) -> Reducers {
    let sql = statement.blocks[0].output.query.sql(statement.text);
    statement.target().reducers(statement.options.reducers, &statement.context.variables, statement.session, &sql)
}

impl Examiner<'_> {
    /// For a shuffle of one input.
    pub fn examine<'a>(self, shuffle: &'a Shuffle<'a>) -> Result<Outcome<'a>, EngineError> {
        let earlier = REWRITES.iter().find_map(|rewrite| (rewrite.recognise)(shuffle));
        // A correlated subquery is part of a join that is reported as not measured.
        if matches!(earlier, Some(Earlier::Helper)) || shuffle.select.is_correlated() {
            return Ok(Outcome::Healthy);
        }
        if let Some(Earlier::Faulty(why)) = earlier {
            return Ok(Outcome::Unmeasured(why()));
        }
        if matches!(earlier, Some(Earlier::Spread)) {
            return Ok(Outcome::Handled(earlier_fix()));
        }
        let outcome = match &shuffle.kind {
            Kind::Aggregate(aggregation) => self.aggregate(aggregation),
            Kind::Window(partitioning) => self.window(partitioning, earlier),
            Kind::Distribute(query) => self.distribution(shuffle.select, query, earlier),
            Kind::DynamicPartitions(count) => self.dynamic_partitions(shuffle.select, *count),
            Kind::Repartition(hint) => self.repartition(shuffle.select, hint),
            Kind::Explodes => self.explodes(shuffle.select),
            Kind::Order(query) => self.order(shuffle.select, query),
            Kind::Join { .. } | Kind::Unmodelled(_) => Ok(Outcome::Healthy),
        };
        Ok(match outcome? {
            Outcome::Skewed(case) if matches!(earlier, Some(Earlier::SaltedStage)) => {
                let advice = note!(
                    "earlier-stage-is-skewed",
                    "An earlier fix added this stage, and no longer spreads its rows. Restore the plain statement, then fix again.",
                    "这个阶段是之前的改写添加的，现在已经打散不了数据。请先还原成原来的语句，再重新运行 fix。"
                );
                Case { skewed: None, advice: Some(advice), ..*case }.into()
            }
            Outcome::Handled(_) if matches!(earlier, Some(Earlier::SaltedStage)) => Outcome::Healthy,
            outcome => outcome,
        })
    }

    /// Measures `input`, and asks `if_skewed` what that means. Rows of a key that agree in `values` count as one.
    fn measure<'a>(
        self,
        input: &KeyedInput<'_>,
        values: &[String],
        if_skewed: impl FnOnce(KeyStatistics) -> Outcome<'a>,
    ) -> Result<Outcome<'a>, EngineError> {
        if self.reducers.count == 1 {
            let note = note!(
                "one-reducer",
                "this shuffle has one reducer ({source}), so nothing can be spread",
                "这次 shuffle 只有一个 reducer（{source}），无法打散",
                source = &self.reducers.source
            );
            return Ok(Outcome::Unmeasured(note));
        }
        Ok(match self.evidence.keys(input, values, self.reducers.count)? {
            Some(statistics) if statistics.rows == 0 => Outcome::Unmeasured(note!(
                "no-rows",
                "no rows reach this shuffle; check the filters and the partitions that they name",
                "没有数据到达这次 shuffle，请检查过滤条件及其指定的分区"
            )),
            Some(statistics) if statistics.is_skewed(input.select().statement.options) => if_skewed(statistics),
            _ => Outcome::Healthy,
        })
    }

    /// Where the rows of `input` are even and the options ask for it, looks at their bytes.
    fn or_weighed<'a>(self, outcome: Outcome<'a>, input: &KeyedInput<'_>) -> Result<Outcome<'a>, EngineError> {
        let select = input.select();
        if !(matches!(outcome, Outcome::Healthy) && select.statement.options.bytes) {
            return Ok(outcome);
        }
        // The input is either what the SELECT reads or its result.
        let named = select.scope.outputs.known.iter().filter_map(|field| field.name.as_deref().map(quote_name));
        let read = Some(columns::read_anyway(select)).filter(|columns| input.rows.types(columns).is_ok());
        Ok(self.wide_rows(input, &read.unwrap_or_else(|| named.collect()))?.map_or(outcome, Outcome::from))
    }

    /// For a shuffle that no rewrite can spread.
    fn advised<'a>(self, rule: SkewRule, input: &KeyedInput<'_>, advice: Note) -> Result<Outcome<'a>, EngineError> {
        self.measure(input, &[], |statistics| Case { advice: Some(advice), ..Case::new(rule, statistics, None) }.into())
    }
}

impl<'a> Case<'a> {
    fn new(rule: SkewRule, statistics: KeyStatistics, skewed: Option<Skewed<'a>>) -> Self {
        Self { statistics: vec![statistics], skewed, ..Self::uncounted(rule) }
    }

    /// For a load that is not rows by key.
    fn uncounted(rule: SkewRule) -> Self {
        let (statistics, notes) = Default::default();
        Self {
            rule,
            statistics,
            skewed: None,
            advice: None,
            cause: None,
            notes,
            key: None,
            reducers: None,
            pairs: None,
        }
    }
}

impl Diagnosis {
    /// The case, if the outcome is one. It keeps anything else that is worth telling, and a probe's failure.
    pub(crate) fn record<'a>(
        &mut self,
        span: Span,
        outcome: Result<Outcome<'a>, EngineError>,
    ) -> Result<Option<Case<'a>>, (Span, EngineError)> {
        match outcome {
            Ok(Outcome::Healthy) => {}
            Ok(Outcome::Handled(note)) => self.remark(span, note),
            Ok(Outcome::Unmeasured(note)) => self.unmeasured(span, note),
            Ok(Outcome::Skewed(case)) => return Ok(Some(*case)),
            Err(error) => self.probe_failed(span, error)?,
        }
        Ok(None)
    }
}

impl Outcome<'_> {
    /// For a shuffle with `reducers` of its own.
    fn on(self, reducers: Reducers) -> Self {
        match self {
            Self::Skewed(case) => Case { reducers: Some(reducers), ..*case }.into(),
            other => other,
        }
    }
}

impl<'a> From<Case<'a>> for Outcome<'a> {
    fn from(case: Case<'a>) -> Self {
        Self::Skewed(Box::new(case))
    }
}
