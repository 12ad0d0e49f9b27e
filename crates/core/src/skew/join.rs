//! Which joins of a statement are skewed, and by which keys.

use unskew_sql::Span;
use unskew_sql::scope::Link;
use unskew_words::note;

use super::earlier_join_fix::EarlierFix;
use super::fan_out::{self, CountedSide};
use super::{Case, Examiner, Outcome, join_notes, lossy_key};
use crate::analysis::is_numbered;
use crate::evidence::{JoinInputs, KeyStatistics};
use crate::rewrites::support::{JoinPlan, Patch};
use crate::rewrites::{COUNTS, Measured, stand_in};
use crate::shuffles::{EquiJoin, HotKeys, JoinGroup, JoinSide, KeyedInput, Kind, Shuffle, Skewed, columns};
use crate::target::Plan;
use crate::{Diagnosis, EngineError, Explanation, Place, Precondition, Remedy, Row, Skew, SkewRule};

/// A longer list makes the test slow and the SQL unreadable.
const MAX_HOT_VALUES: usize = 500;
/// Of the rows that go in. Past the first, a probe through the join would hang as the job does. Past the second, the
/// matches are hardly meant, and too many for any number of reducers.
const MULTIPLE_TO_PROBE: u64 = 5;
const MULTIPLE_TO_SPREAD: u64 = 1000;
/// The code of the note on a join whose pairs were not counted.
pub(crate) const WITHOUT_KEY: &str = "join-without-key";

/// An engine's error, and the part of the script that was being measured.
type Fault = (Span, EngineError);

pub(crate) struct JoinExaminer<'e> {
    examiner: Examiner<'e>,
    /// Of the whole statement.
    plan: Option<Plan>,
}

/// A side of a join that has hot keys.
struct HeavySide<'a> {
    join: &'a EquiJoin<'a>,
    side: JoinSide,
    keys: Vec<Row>,
    measured: Option<(KeyedInput<'a>, KeyStatistics)>,
}

impl<'e> JoinExaminer<'e> {
    /// Tells of the joins that have no key to measure, so that silence about them is not taken for health.
    pub fn new(examiner: Examiner<'e>, patch: &Patch<'_>, diagnosis: &mut Diagnosis) -> Result<Self, Fault> {
        let statement = patch.statement;
        let mut shuffles = Shuffle::all_in(statement);
        shuffles.sort_by_key(|shuffle| shuffle.span);
        for Shuffle { select, span, kind, .. } in shuffles {
            let has_one_row = |link: &Link<'_>| {
                let name = select.scope.sources[link.right.start].name.as_deref().unwrap_or_default();
                is_numbered(name, COUNTS)
            };
            let note = match kind {
                Kind::Join { order, position, .. } if has_one_row(order[position]) => continue,
                Kind::Unmodelled(kind) if !kind.may_be_skewed() => {
                    diagnosis.remark(span, kind.note());
                    continue;
                }
                Kind::Join { .. } if patch.joins.iter().all(|join| join.node.operator != span) => {
                    note!(
                        "join-without-key",
                        "no equality between the two sides of this join was found, so it has no key to measure",
                        "这个关联的两侧之间没有找到等值条件，没有可测量的关联字段"
                    )
                }
                Kind::Unmodelled(kind) => kind.note(),
                _ => continue,
            };
            diagnosis.unmeasured(span, note);
        }
        let is_asked = examiner.evidence.counts_rows() && !patch.joins.is_empty();
        let queries = statement.blocks.iter().filter(|_| is_asked).map(|block| block.output.query.sql(statement.text));
        Ok(Self { examiner, plan: Plan::of(statement.session, queries).map_err(|error| (statement.span, error))? })
    }

    /// The skewed keys among the `joins` of one SELECT. What needs no fix goes into `diagnosis`.
    pub fn examine<'a>(
        &self,
        joins: &'a [EquiJoin<'a>],
        patch: &Patch<'a>,
        diagnosis: &mut Diagnosis,
    ) -> Result<Vec<Case<'a>>, Fault> {
        let mut sides = match self.examiner.evidence.counts_rows() {
            true => self.measure(joins, patch, diagnosis)?,
            false => self.named(joins),
        };
        let mut groups = Vec::new();
        while let Some(&HeavySide { join, side, .. }) = sides.first() {
            let alike = sides.extract_if(.., |other| other.side == side && join.shares_shuffle(other.join, side));
            groups.push(grouped(&alike.collect::<Vec<_>>()));
        }
        let (is_alone, mut cases) = (groups.len() == 1, Vec::new());
        for (group, statistics) in groups {
            let span = group.joins[0].heading();
            cases.extend(diagnosis.record(span, self.judge(JoinGroup { is_alone, ..group }, statistics, patch))?);
        }
        Ok(cases)
    }

    fn judge<'a>(
        &self,
        mut group: JoinGroup<'a>,
        statistics: Vec<KeyStatistics>,
        patch: &Patch<'a>,
    ) -> Result<Outcome<'a>, EngineError> {
        let evidence = self.examiner.evidence;
        let earlier = EarlierFix::of(&group, &statistics, patch, evidence)?;
        match earlier {
            EarlierFix::Holds => {
                return Ok(Outcome::Handled(note!(
                    "earlier-join-fix",
                    "an earlier fix spreads this join's hot keys",
                    "这个关联的热点值已由之前的改写打散"
                )));
            }
            EarlierFix::Exhausted => {
                group.hot = HotKeys::default();
                if fan_out::told(&statistics).is_none() {
                    group.left_out.get_or_insert(Precondition::Gain);
                }
            }
            EarlierFix::Outdated | EarlierFix::Unwanted | EarlierFix::None => {}
        }
        if statistics.is_empty() && group.hot.is_empty() && group.left_out.is_none() && !patch.is_edited_by_hand {
            return Ok(Outcome::Handled(note!(
                "null-keys-dropped",
                "the engine drops this join's NULL keys before the shuffle",
                "引擎在 shuffle 之前就会过滤掉关联字段为空值的行"
            )));
        }
        let fan_out = fan_out::told(&statistics);
        let multiplies = fan_out.is_some();
        let outdated = matches!(earlier, EarlierFix::Outdated | EarlierFix::Exhausted).then(|| {
            note!(
                "earlier-fix-outdated",
                "An earlier fix misses some of today's hot keys. The figures are for the join without that fix.",
                "之前的改写没有覆盖现在的全部热点值。这里的数字是去掉该改写后测得的。"
            )
        });
        // The ways around a shuffle leave the output where it is.
        let others =
            if multiplies { Vec::new() } else { join_notes::all(&group, &statistics, self.plan.as_ref(), evidence)? };
        let notes = fan_out.into_iter().chain(others).chain(outdated).filter(|_| !statistics.is_empty()).collect();
        let cause = join_notes::nulls_from_cast(&group, &statistics, evidence)?;
        let (rule, skewed) = match multiplies {
            true => (SkewRule::JoinFanOut, Skewed::FanOut(group)),
            false => (SkewRule::HotJoinKey, Skewed::Joins(group)),
        };
        Ok(Case { statistics, skewed: Some(skewed), cause, notes, ..Case::uncounted(rule) }.into())
    }

    fn named<'a>(&self, joins: &'a [EquiJoin<'a>]) -> Vec<HeavySide<'a>> {
        let named =
            |join, side| HeavySide { join, side, keys: self.examiner.evidence.named_keys(join, side), measured: None };
        let sides = joins.iter().flat_map(|join| JoinSide::BOTH.map(|side| named(join, side)));
        sides.filter(|side| !side.keys.is_empty()).collect()
    }

    fn measure<'a>(
        &self,
        joins: &'a [EquiJoin<'a>],
        patch: &Patch<'a>,
        diagnosis: &mut Diagnosis,
    ) -> Result<Vec<HeavySide<'a>>, Fault> {
        let Examiner { evidence, reducers } = self.examiner;
        let mut heavy = Vec::new();
        // What the probes read: the statement with its other fixes, and a stand-in for each join here that is skewed.
        let mut probed = Patch { is_edited_by_hand: false, may_share_salts: false, ..patch.clone() };
        probed.plans.retain(|plan| joins.iter().all(|join| join.node.operator != plan.join));
        let mut edits = probed.all_edits().unwrap_or_default();
        let mut stand_ins: Vec<JoinPlan> = Vec::new();
        let mut multiplying: Option<&EquiJoin<'a>> = None;
        // Joins on one key are measured below the first of them.
        for run in joins.chunk_by(EquiJoin::is_in_run_with) {
            if multiplying.is_some_and(|it| std::ptr::eq(it.chain, run[0].chain)) {
                let note = note!(
                    "after-fan-out",
                    "an earlier join multiplies its rows, so measuring this one would take as long as the job",
                    "前面的关联会使数据膨胀，测量这个关联会和运行作业一样慢"
                );
                run.iter().for_each(|join| diagnosis.unmeasured(join.heading(), note.clone()));
                continue;
            }
            if !stand_ins.is_empty() {
                let mut more = probed.clone();
                more.plans.append(&mut stand_ins);
                if let Ok(more_edits) = more.all_edits() {
                    (probed, edits) = (more, more_edits);
                }
            }
            let (inputs, mut counted) = (JoinInputs { joins: patch.joins, edits: &edits.list, evidence }, Vec::new());
            for join in run {
                match self.counted_sides(join, inputs, diagnosis) {
                    Ok(sides) => counted.extend(sides),
                    Err(error) => diagnosis.probe_failed(join.heading(), error)?,
                }
            }
            fan_out::weigh_by_output(&mut counted, patch.statement.options);
            for CountedSide { join, side, input, statistics } in counted {
                if !statistics.is_skewed(patch.statement.options) {
                    self.weigh(join, side, diagnosis).or_else(|error| diagnosis.probe_failed(join.heading(), error))?;
                    continue;
                }
                let hangs = statistics.keys.iter().any(|key| statistics.multiplies(key, MULTIPLE_TO_PROBE));
                multiplying = multiplying.or(hangs.then_some(join));
                let hot = statistics.hot().filter(|key| !statistics.multiplies(key, MULTIPLE_TO_SPREAD));
                let keys = hot.take(MAX_HOT_VALUES).map(|key| key.value.clone()).collect();

                heavy.push(HeavySide { join, side, keys, measured: Some((input, statistics)) });
                let (group, statistics) = grouped(&heavy[heavy.len() - 1..]);
                let measured = Measured { statistics: &statistics, pairs: None, reducers: reducers.count, evidence };
                stand_ins.extend(group.plans(&stand_in(&group, &measured)));
            }
        }
        Ok(heavy)
    }

    /// Looks at the bytes of a side, if the options ask for it.
    fn weigh(&self, join: &EquiJoin<'_>, side: JoinSide, diagnosis: &mut Diagnosis) -> Result<(), EngineError> {
        if !join.select.statement.options.bytes {
            return Ok(());
        }
        // With every earlier join, since each may add wide columns.
        let input = JoinInputs { joins: &[], edits: &[], evidence: self.examiner.evidence }.of(join, side);
        let case = self.examiner.wide_rows(&input, &columns::read_from(join.select, join.sources(side)))?;
        let Some(Case { rule, advice: Some(advice), cause, .. }) = case else { return Ok(()) };
        let place = Place { span: join.heading(), label: join.label(side.other()) };
        let key = join.operands(side).map(|operand| operand.sql.clone()).collect();
        let explanation = Explanation { notes: cause.into_iter().collect(), ..Explanation::new(advice) };
        let (remedy, warnings, notes) = (Remedy::Advice(String::new()), Vec::new(), Vec::new());
        diagnosis.findings.push(Skew {
            rule,
            places: vec![place],
            key,
            measurement: None,
            remedy,
            warnings,
            notes,
            explanation,
        });
        Ok(())
    }

    fn counted_sides<'a>(
        &self,
        join: &'a EquiJoin<'a>,
        inputs: JoinInputs<'a, '_>,
        diagnosis: &mut Diagnosis,
    ) -> Result<Vec<CountedSide<'a>>, EngineError> {
        let reducers = self.examiner.reducers;
        diagnosis.findings.extend(lossy_key::find(join, inputs)?);
        if let Some(note) = join.why_not_shuffled(self.plan.as_ref())? {
            diagnosis.remark(join.heading(), note);
            return Ok(Vec::new());
        }
        if reducers.count == 1 {
            diagnosis.unmeasured(
                join.heading(),
                note!(
                    "one-reducer",
                    "this join has one reducer ({source}), so nothing can be spread",
                    "这个关联只有一个 reducer（{source}），无法打散",
                    source = &reducers.source
                ),
            );
            return Ok(Vec::new());
        }
        let inputs = JoinSide::BOTH.map(|side| inputs.of(join, side));
        let sides = self.examiner.evidence.join_keys(join, &inputs, reducers.count)?;
        if sides.iter().any(|(_, statistics)| statistics.rows == 0) {
            diagnosis.unmeasured(
                join.heading(),
                note!(
                    "empty-side",
                    "one side of this join has no rows; check the filters and the partitions that they name",
                    "这个关联有一侧没有数据，请检查过滤条件及其指定的分区"
                ),
            );
        }
        let input = |side| inputs[usize::from(side == JoinSide::Right)].clone();
        Ok(sides
            .into_iter()
            .map(|(side, statistics)| CountedSide { join, side, input: input(side), statistics })
            .collect())
    }
}

fn grouped<'a>(sides: &[HeavySide<'a>]) -> (JoinGroup<'a>, Vec<KeyStatistics>) {
    let measured = || sides.iter().filter_map(|side| side.measured.clone());
    let joins = sides.iter().map(|side| side.join).collect();
    let keys = sides.iter().flat_map(|side| side.keys.clone()).collect();
    let group = JoinGroup::new(joins, sides[0].side, keys, measured().next().map(|(input, _)| input));
    (group, measured().map(|(_, statistics)| statistics).collect())
}
