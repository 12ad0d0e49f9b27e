//! Tells why a stage lost time.
//!
//! The time lost is the straggler's less the typical task's. It is put down to uneven data only if the straggler is the
//! task that got the data.

mod explain;
mod manual;
mod merged;
mod runs;
mod straggler;
mod uneven;

use unskew_words::{Note, note};

use crate::model::{History, Stage, Statement};
use crate::{Cause, Finding, Report};
use runs::Runs;
use straggler::Hosts;
use uneven::Uneven;

/// A JVM that warms up costs its first task this long, so a smaller loss says nothing against uneven data.
const NOISE: u64 = 10_000;
/// A task that is this many times slower than its data explains may be slow for another reason.
const DISPROPORTION: f64 = 4.0;

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Thresholds {
    /// In milliseconds.
    pub min_lost: u64,
    /// In fair shares of data, or in times the typical task's time.
    pub min_ratio: f64,
    pub min_rows: u64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { min_lost: 30_000, min_ratio: 2.0, min_rows: 1_000 }
    }
}

pub(crate) fn report(history: History, log: &str, thresholds: &Thresholds) -> Report {
    let History { mut application, stages, stalled: mut findings } = history;
    let hosts = Hosts::of(&stages);
    for stage in &stages {
        let Some(runs) = Runs::of(stage) else { continue };
        let mut uneven = Uneven::worst(stage, &runs, thresholds);
        if let Some(split) = uneven.take_if(|uneven| uneven.is_dealt_with(stage)) {
            if split.run.lost() >= thresholds.min_lost {
                application.remarks.push(note!(
                    "already-split",
                    "Stage {stage} had a hot key, whose rows adaptive execution has already split.",
                    "Stage {stage} 有热点值，但自适应执行（AQE）已经把它拆分了。",
                    stage = &stage.name
                ));
            }
            // The pieces are still larger than the other tasks, and their time is no riddle.
            if std::ptr::eq(split.run, runs.slowest()) || !is_far_slower(&runs, &split) {
                continue;
            }
        }
        let finding = finding(stage, &application.statements[stage.statement], &runs, uneven, &hosts, thresholds);
        if !finding.as_ref().is_some_and(|it| it.cause.is_skew())
            && !stage.shuffles().any(|shuffle| shuffle.is_split)
            && let Some(doubt) = doubt(stage, &runs, thresholds)
        {
            application.statements[stage.statement].may_hide_skew = true;
            application.remarks.push(doubt);
        }
        let to_come = |finding: &Finding| finding.outlook.and_then(|outlook| outlook.time_left).unwrap_or(0);
        findings.extend(finding.filter(|it| it.lost.saturating_add(to_come(it)) >= thresholds.min_lost));
    }
    Report { log: log.to_owned(), application, stages: stages.len(), findings }
}

/// Why skew is not ruled out in a stage that has no finding of it.
fn doubt(stage: &Stage, runs: &Runs<'_>, thresholds: &Thresholds) -> Option<Note> {
    if merged::may_hide_skew(stage, runs, thresholds) {
        return Some(note!(
            "merged-partitions",
            "One task of stage {stage} read most of its rows. It holds several partitions, so the log does not tell \
             whether a key is hot. `unskew diagnose` asks the data.",
            "Stage {stage} 的大部分行由一个任务读取。这个任务包含多个分区，从日志中看不出是否有热点值。可以用 \
             `unskew diagnose` 查询数据。",
            stage = &stage.name
        ));
    }
    Uneven::has_lost_time(stage, runs, thresholds).then(|| {
        note!(
            "heavy-tasks",
            "In stage {stage}, some tasks read far more rows than their share and lost time too. The log does not tell \
             whether spreading them would help. `unskew diagnose` asks the data.",
            "Stage {stage} 中有些任务读取的行数远超平均，也浪费了时间。从日志中看不出打散它们是否有用。可以用 \
             `unskew diagnose` 查询数据。",
            stage = &stage.name
        )
    })
}

fn finding(
    stage: &Stage,
    statement: &Statement,
    runs: &Runs<'_>,
    uneven: Option<Uneven<'_>>,
    hosts: &Hosts<'_>,
    thresholds: &Thresholds,
) -> Option<Finding> {
    let slowest = runs.slowest();
    let is_late = slowest.is_late(thresholds.min_ratio);
    let other = straggler::cause(runs, slowest, hosts);
    let is_to_blame = |uneven: &Uneven<'_>| {
        if !std::ptr::eq(uneven.run, slowest) {
            let only_other_counts = uneven.run.is_done()
                && (uneven.run.lost().saturating_add(1)..=slowest.lost()).contains(&thresholds.min_lost);
            return !(is_late && (only_other_counts || is_far_slower(runs, uneven)));
        }
        // A heavy task spills, collects garbage and dies because it is heavy.
        let explained = slowest.typical.max(1) as f64 * uneven.times_typical * DISPROPORTION;
        let is_unexplained = slowest.lost() >= NOISE && slowest.time() as f64 > explained;
        !(is_unexplained && matches!(other, Cause::SlowHost | Cause::Gc) && uneven.load.shares() < DISPROPORTION * 2.0)
    };
    match uneven.filter(is_to_blame) {
        Some(uneven) => Some(explain::skew(stage, statement, runs, &uneven)),
        None => is_late.then(|| explain::other(stage, statement, runs, other, thresholds)),
    }
}

/// Whether some task lost far more time than the heavy one.
fn is_far_slower(runs: &Runs<'_>, uneven: &Uneven<'_>) -> bool {
    let is_heavy_too = uneven.is_heavy(runs.slowest());
    !is_heavy_too && runs.slowest().lost() >= NOISE.max(uneven.run.lost().saturating_mul(2))
}
