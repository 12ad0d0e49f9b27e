//! Tasks that hold many partitions: adaptive execution merged them, or a window has no key to tell them apart.
//!
//! The log does not have the partitions' sizes. But merging stops at a size that follows from the settings, so a task
//! that is larger has got most of its bytes from one partition.

use std::cmp::Reverse;

use super::runs::{Run, Runs, is_peer, median};
use super::{NOISE, Thresholds};
use crate::model::{Sizing, Stage, total};

/// Spark goes by sizes that it has rounded up by as much.
const ROUNDING: f64 = 1.1;

/// A task that merging alone does not explain.
pub struct Oversize {
    /// As planned.
    pub partitions: usize,
    /// Its size over the one that Spark aimed at.
    pub times_aim: f64,
    /// The least that its largest partition holds, in mean partitions.
    pub shares: f64,
    /// Of a task that merging explains.
    pub most_merged_bytes: u64,
}

impl Oversize {
    pub fn of(stage: &Stage, all: &[Run<'_>], run: &Run<'_>) -> Option<Self> {
        let partitions = partitions(stage, run)?;
        let Sizing { advised_bytes, least_tasks, least_bytes, .. } = stage.sizing;
        let arm = || all.iter().filter(|other| is_peer(stage, run, other));
        let bytes_of = |run: &Run<'_>| run.task.shuffle_bytes;
        let [bytes, arm_bytes, all_bytes, least] =
            [bytes_of(run), total(arm().map(bytes_of)), total(all.iter().map(bytes_of)), least_bytes]
                .map(|it| it as f64);
        // The arms of a union share the least number of tasks by their sizes.
        let tasks = (least_tasks as f64 * arm_bytes / all_bytes.max(1.0)).round().max(1.0);
        let is_whole = all.len() >= stage.task_count && all.iter().all(Run::is_done);
        let aim = if is_whole { arm_bytes / tasks } else { f64::MAX }.min(advised_bytes as f64).max(least).max(1.0);
        // A small rest is added to the last task, and a small run of partitions to the one after it.
        let rest = if arm().all(|other| other.task.index <= run.task.index) { least } else { 0.0 };
        let shares = (bytes - 2.0 * least) * partitions as f64 / arm_bytes;
        let most_merged_bytes = (aim * ROUNDING + rest) as u64;
        let oversize = Self { partitions, times_aim: bytes / aim, shares, most_merged_bytes };
        (bytes_of(run) > most_merged_bytes && shares > 1.0).then_some(oversize)
    }

    /// The middle task, if even that is oversize: merging has left fewer ordinary tasks than there are hot keys.
    pub fn of_most<'r, 'a>(stage: &Stage, all: &'r [Run<'a>]) -> Option<(&'r Run<'a>, Self)> {
        let bytes =
            filled(all.iter().map(|run| run.task.shuffle_bytes)).filter(|_| !stage.has_union || all.len() == 1)?;
        let middle = all.iter().find(|run| run.task.shuffle_bytes == bytes)?;
        Some((middle, Self::of(stage, all, middle).filter(|it| it.shares >= 2.0)?))
    }
}

/// How many the task's shuffle was planned with, or would be with a key. `None` unless its tasks may hold several.
pub fn partitions(stage: &Stage, run: &Run<'_>) -> Option<usize> {
    let (operator, side, shuffle) = stage.source_of(run.task)?;
    let is_merged = shuffle.is_by_key && shuffle.is_coalesced;
    (is_merged || operator.is_global_window()).then(|| side.partitions.unwrap_or(stage.sizing.partitions) as usize)
}

/// Whether the heaviest task lost time that may be due to a hot key as well as to merging.
pub fn may_hide_skew(stage: &Stage, runs: &Runs<'_>, thresholds: &Thresholds) -> bool {
    let Some(run) = runs.all.iter().max_by_key(|run| run.shuffle_rows()) else { return false };
    let others = || runs.all.iter().filter(|other| !std::ptr::eq(*other, run) && !other.is_no_measure);
    let peers = others().filter(|other| is_peer(stage, run, other));
    let is_suspect = match filled(peers.map(Run::shuffle_rows)).or_else(|| filled(others().map(Run::shuffle_rows))) {
        Some(rows) => {
            run.shuffle_rows() as f64 >= thresholds.min_ratio * rows as f64 && run.lost() >= thresholds.min_lost
        }
        None => run.time() >= thresholds.min_lost.max(NOISE),
    };
    is_suspect && run.shuffle_rows() >= thresholds.min_rows && partitions(stage, run).is_some()
}

/// The load of a full task. Merging fills all to one size, but for the last.
pub fn filled(loads: impl Iterator<Item = u64>) -> Option<u64> {
    // The upper median.
    median(loads.map(Reverse)).map(|Reverse(load)| load)
}
