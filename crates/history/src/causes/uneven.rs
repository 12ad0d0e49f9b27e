//! Whether one task of a stage got far more data than the others, and of what kind.

use super::merged::{self, Oversize};
use super::runs::{Run, Runs, arm, is_peer, median};
use super::{NOISE, Thresholds};
use crate::model::{Stage, total};
use crate::{Cause, Load, Unit};

/// `min_rows` asks this many bytes for each row of a load in bytes.
const ROW_BYTES: u64 = 1 << 10;
/// How many times greater one figure must be to explain more than another.
const FAR: f64 = 4.0;
/// Adaptive execution leaves a partition of this size whole, by default.
const TOLERATED_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy)]
pub struct Uneven<'a> {
    pub cause: Cause,
    pub run: &'a Run<'a>,
    pub load: Load,
    /// Its load over that of the median task.
    pub times_typical: f64,
    /// Its share is that of a partition as planned, since it is larger than merging makes a task.
    pub is_oversize: bool,
}

impl<'a> Uneven<'a> {
    /// Where different tasks are heavy in different ways, the slowest counts.
    pub fn worst(stage: &Stage, runs: &'a Runs<'a>, thresholds: &Thresholds) -> Option<Self> {
        let heaviest = |cause, unit| Self::heaviest(stage, runs, cause, unit, thresholds);
        let hot = heaviest(Cause::HotKey, Unit::ShuffleRows).filter(|it| is_by_key(stage) || it.is_oversize);
        let wide = heaviest(Cause::WideRows, Unit::ShuffleBytes).filter(|wide| {
            let rows = Self::measured(stage, runs, wide.run, Cause::HotKey, Unit::ShuffleRows, thresholds).load;
            let factor = if rows.shares() < thresholds.min_ratio { thresholds.min_ratio } else { FAR };
            rows.heaviest > 0 && wide.load.shares() >= factor * rows.shares()
        });
        let multiplied = heaviest(Cause::FanOut, Unit::OutputRows).filter(|it| multiplies(runs, it.run));
        // A file that is cut in two often has its one row group in the first half.
        let files = [Unit::InputRows, Unit::InputBytes].into_iter().find_map(|unit| heaviest(Cause::UnevenInput, unit));
        let files = files.filter(|it| runs.all.len() > 2 || it.run.lost() >= NOISE);
        // Among equals the last one wins.
        [files, hot, wide, multiplied].into_iter().flatten().max_by_key(|it| it.run.time())
    }

    /// Whether the task with the most shuffled rows is heavy and lost time, whatever else happened in the stage.
    pub fn has_lost_time(stage: &Stage, runs: &'a Runs<'a>, thresholds: &Thresholds) -> bool {
        let Some(run) = runs.all.iter().max_by_key(|run| run.shuffle_rows()) else { return false };
        let load = Self::measured(stage, runs, run, Cause::HotKey, Unit::ShuffleRows, thresholds).load;
        let is_heavy = load.shares() >= thresholds.min_ratio && load.heaviest >= thresholds.min_rows;
        is_heavy && is_by_key(stage) && !stage.has_union && run.lost() >= thresholds.min_lost.max(NOISE)
    }

    pub fn is_heavy(&self, run: &Run<'_>) -> bool {
        measure(run, self.load.unit) >= self.load.heaviest / 2
    }

    /// Whether adaptive execution split the heavy partition into pieces of about the size that it aims at.
    pub fn is_dealt_with(&self, stage: &Stage) -> bool {
        let heavy_slot = self.run.task.heavy_slot();
        let is_split = stage.shuffles().any(|it| it.is_split && heavy_slot.is_none_or(|slot| slot == it.slot));
        // It can split only between the outputs of two map tasks.
        let is_too_large =
            self.run.task.shuffle_bytes > TOLERATED_BYTES.max(stage.sizing.advised_bytes.saturating_mul(2));
        is_split && matches!(self.cause, Cause::HotKey | Cause::WideRows) && !(is_too_large && self.run.lost() >= NOISE)
    }

    fn heaviest(stage: &Stage, runs: &'a Runs<'a>, cause: Cause, unit: Unit, thresholds: &Thresholds) -> Option<Self> {
        let most = runs.all.iter().map(|run| measure(run, unit)).max()?;
        let least = thresholds.min_rows.saturating_mul(if unit.is_bytes() { ROW_BYTES } else { 1 });
        if most < least.max(1) {
            return None;
        }
        let alike = || runs.all.iter().filter(|run| measure(run, unit) >= most - most / 4);
        // So many heavy tasks keep a cluster busy. They are one arm of a union, or there are few keys.
        if alike().count() >= 8 && alike().count() * 4 >= runs.all.len() {
            return None;
        }
        let is_uneven = |it: &Self| it.load.shares() >= thresholds.min_ratio && it.load.heaviest >= least;
        let of = |run| Self::measured(stage, runs, run, cause, unit, thresholds);
        let found = Some(of(alike().max_by_key(|run| measure(run, unit))?)).filter(is_uneven)?;
        // A lighter key may have cost more time.
        let slowest = runs.slowest();
        let is_costlier = slowest.lost() >= NOISE.max(found.run.lost().saturating_mul(2));
        Some(Some(slowest).filter(|_| is_costlier).map(of).filter(is_uneven).unwrap_or(found))
    }

    pub fn measured(
        stage: &Stage,
        runs: &'a Runs<'a>,
        run: &'a Run<'a>,
        cause: Cause,
        unit: Unit,
        thresholds: &Thresholds,
    ) -> Self {
        let heaviest = measure(run, unit);
        let peers = runs.all.iter().filter(|other| other.is_done() && !std::ptr::eq(*other, run));
        let peers: Vec<_> = peers.filter(|it| is_peer(stage, run, it)).collect();
        let loads: Vec<u64> = peers.iter().filter(|it| !it.is_no_measure).map(|it| measure(it, unit)).collect();
        let mut tasks = peers.len() + 1;
        // Tasks that got no rows belong to no arm, but a shuffle that was not regrouped has one for each partition.
        if let Some((_, side, shuffle)) = arm(stage, run).and_then(|_| stage.source_of(run.task))
            && shuffle.is_by_key
            && !shuffle.is_coalesced
            && runs.unfinished == 0
        {
            tasks = tasks.max(side.partitions.unwrap_or(0) as usize).min(runs.all.len());
        }
        let sum = total(peers.iter().map(|it| measure(it, unit)).chain([heaviest])) as f64;
        let mut fair_share = sum / tasks as f64;
        if unit == Unit::ShuffleRows && !runs.rows_left.is_empty() {
            tasks = stage.task_count.max(runs.all.len());
            fair_share = total(stage.rows_due.iter().copied()) as f64 / tasks as f64;
        }
        // Coalescing leaves few tasks, so that the heavy one makes up most of the mean.
        let filled = merged::filled(loads.iter().copied());
        let exceeds = |times: f64| filled.is_none_or(|it| heaviest as f64 >= times * thresholds.min_ratio * it as f64);
        if loads.len() > 1 && exceeds(1.5) && stage.shuffles().any(|it| it.is_coalesced) {
            fair_share = fair_share.min(filled.unwrap_or(0).max(1) as f64);
        }
        let is_hidden = unit == Unit::ShuffleRows && (heaviest as f64) < thresholds.min_ratio * fair_share;
        let oversize = (is_hidden && exceeds(1.0)).then(|| Oversize::of(stage, &runs.all, run)).flatten();
        let oversize = oversize.filter(|it| it.shares >= thresholds.min_ratio);
        if let Some(Oversize { partitions, .. }) = oversize {
            (tasks, fair_share) = (partitions, sum / partitions as f64);
        }
        let load = Load { unit, tasks, fair_share, heaviest };
        let times_typical = median(loads.into_iter()).map_or(load.shares(), |it| heaviest as f64 / it.max(1) as f64);
        Self { cause, run, load, times_typical, is_oversize: oversize.is_some() }
    }
}

fn is_by_key(stage: &Stage) -> bool {
    stage.shuffles().next().is_none() || stage.shuffles().any(|shuffle| shuffle.is_by_key)
}

pub fn measure(run: &Run<'_>, unit: Unit) -> u64 {
    match unit {
        Unit::ShuffleRows => run.shuffle_rows(),
        Unit::ShuffleBytes => run.task.shuffle_bytes,
        Unit::InputRows => run.task.input_rows,
        Unit::InputBytes => run.task.input_bytes,
        Unit::OutputRows => run.task.output_rows,
    }
}

/// Whether it made far more of each row than the other tasks did. If they all explode their rows alike, what is uneven
/// is their input.
fn multiplies(runs: &Runs<'_>, run: &Run<'_>) -> bool {
    let read = |run: &Run<'_>| total([run.task.shuffle_rows, run.task.input_rows]) as f64;
    let others = || runs.all.iter().filter(|other| other.is_done() && !std::ptr::eq(*other, run) && read(other) > 0.0);
    let usual = median(others().map(|other| (other.task.output_rows as f64 / read(other)) as u64)).unwrap_or(1);
    read(run) > 0.0 && run.task.output_rows as f64 >= FAR * usual.max(1) as f64 * read(run)
}
