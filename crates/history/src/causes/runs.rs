//! A stage's tasks, each with all its attempts.

use std::collections::BTreeMap;

use super::merged::{self, Oversize};
use crate::model::{Stage, State, Task, total};

/// Less than this is lost by any task that starts a JVM.
const LEAST_DELAY: u64 = 1_000;

pub struct Runs<'a> {
    /// At least two, unless one holds many partitions.
    pub all: Vec<Run<'a>>,
    /// The tasks that have not succeeded, started or not.
    pub unfinished: usize,
    /// For each entry of `Stage::rows_due`, the rows that those must read, over their number.
    pub rows_left: Vec<u64>,
}

pub struct Run<'a> {
    pub attempts: Vec<&'a Task>,
    /// The first to succeed; failing that, the one that came furthest.
    pub task: &'a Task,
    pub start: u64,
    pub end: u64,
    /// The median time of the tasks that succeeded, in a union of those of its arm. Where most are oversize, that of
    /// the others, or else of one of the size that Spark aimed at.
    pub typical: u64,
    /// The rows that it must read, if it is the longest of the unfinished.
    pub rows_due: Option<u64>,
    /// Whether it is one of so many oversize tasks that they would pass for typical.
    pub is_no_measure: bool,
}

impl<'a> Runs<'a> {
    pub fn of(stage: &'a Stage) -> Option<Self> {
        let mut attempts: BTreeMap<u32, Vec<&Task>> = BTreeMap::new();
        stage.tasks.iter().for_each(|task| attempts.entry(task.index).or_default().push(task));
        let mut all: Vec<Run<'_>> = attempts.into_values().filter_map(Run::of).collect();
        let done = || all.iter().filter(|run| run.is_done());
        let typical = median(done().map(Run::time)).or_else(|| median(all.iter().map(Run::time)))?;
        let unfinished = stage.task_count.max(all.len()) - done().count();
        let left = |(slot, &due): (usize, &u64)| {
            let read = |run: &Run<'_>| match stage.rows_due.len() {
                1 => run.task.shuffle_rows,
                _ => run.task.rows_by_shuffle.get(slot).copied().unwrap_or(0),
            };
            due.checked_sub(total(done().map(read)))?.checked_div(unfinished as u64)
        };
        let rows_left = stage.rows_due.iter().enumerate().map(left).collect::<Option<Vec<_>>>();
        let rows_left = rows_left.filter(|_| reads_everything(stage)).unwrap_or_default();
        let mut by_arm = BTreeMap::new();
        for slot in all.iter().filter_map(|run| arm(stage, run)) {
            by_arm.entry(slot).or_insert_with(|| {
                let times = || done().filter(|run| run.task.reads(slot)).map(Run::time);
                median(times()).filter(|_| times().count() > 1)
            });
        }
        for run in &mut all {
            run.typical = arm(stage, run).and_then(|slot| by_arm[&slot]).unwrap_or(typical);
        }
        if let [only] = &all[..] {
            merged::partitions(stage, only).filter(|_| stage.task_count <= 1)?;
        }
        if let Some((middle, oversize)) = Oversize::of_most(stage, &all) {
            let (most_bytes, aimed) = (oversize.most_merged_bytes, (middle.time() as f64 / oversize.times_aim) as u64);
            all.iter_mut().for_each(|run| run.is_no_measure = run.task.shuffle_bytes > most_bytes);
            let typical = median(all.iter().filter(|run| run.is_done() && !run.is_no_measure).map(Run::time));
            all.iter_mut().for_each(|run| run.typical = typical.unwrap_or(aimed));
        }
        if let Some(longest) = all.iter_mut().filter(|run| !run.is_done()).max_by_key(|run| run.time()) {
            let due = total(rows_left.iter().copied()).max(longest.task.shuffle_rows);
            longest.rows_due = (!rows_left.is_empty()).then_some(due);
        }
        Some(Self { all, unfinished, rows_left })
    }

    /// The one that lost most.
    pub fn slowest(&self) -> &Run<'a> {
        self.all.iter().max_by_key(|run| (run.lost(), run.time())).expect("there is at least one")
    }

    pub fn has_spilled(&self, task: &Task) -> bool {
        task.spilled > self.median_of(|task| task.spilled).saturating_mul(4)
    }

    pub fn median_of(&self, measure: impl Fn(&Task) -> u64) -> u64 {
        median(self.all.iter().filter(|run| run.is_done()).map(|run| measure(run.task))).unwrap_or(0)
    }
}

impl<'a> Run<'a> {
    fn of(attempts: Vec<&'a Task>) -> Option<Self> {
        let success = attempts.iter().filter(|task| task.state == State::Succeeded).min_by_key(|task| task.end);
        let task = *success.or_else(|| attempts.iter().max_by_key(|task| (task.shuffle_rows, task.time())))?;
        let start = attempts.iter().map(|task| task.start).min()?;
        let end = success.map(|task| task.end).or_else(|| attempts.iter().map(|task| task.end).max())?;
        Some(Self { attempts, task, start, end, typical: 0, rows_due: None, is_no_measure: false })
    }

    pub fn time(&self) -> u64 {
        self.end.saturating_sub(self.start)
    }

    pub fn lost(&self) -> u64 {
        self.time().saturating_sub(self.typical)
    }

    pub fn is_late(&self, ratio: f64) -> bool {
        self.lost() >= LEAST_DELAY && self.time() as f64 >= ratio * self.typical as f64
    }

    pub fn is_done(&self) -> bool {
        self.task.state == State::Succeeded
    }

    pub fn shuffle_rows(&self) -> u64 {
        self.rows_due.unwrap_or(self.task.shuffle_rows)
    }
}

/// The arms of a union share a stage, but not their rows.
pub fn is_peer(stage: &Stage, run: &Run<'_>, other: &Run<'_>) -> bool {
    let reads_files = |run: &Run<'_>| run.shuffle_rows() == 0 && run.task.input_rows > 0;
    match (arm(stage, run), run.shuffle_rows() > 0) {
        _ if std::ptr::eq(run.task, other.task) => true,
        (Some(slot), _) => other.task.reads(slot),
        (None, true) => !reads_files(other),
        (None, false) if stage.has_union && !run.task.rows_by_shuffle.is_empty() => reads_files(other),
        (None, false) => other.shuffle_rows() == 0,
    }
}

/// An arm of a union goes by the slot of its largest shuffle, since others may reuse a smaller one.
pub fn arm(stage: &Stage, run: &Run<'_>) -> Option<usize> {
    stage.has_union.then(|| run.task.heavy_slot()).flatten()
}

/// Otherwise some of the rows that are left belong to no task, as where LIMIT runs only the first partitions.
fn reads_everything(stage: &Stage) -> bool {
    let sides = stage.operators.iter().flat_map(|operator| &operator.sides);
    let runs_all = sides.filter_map(|side| side.partitions).all(|planned| planned as usize <= stage.task_count);
    (runs_all || stage.shuffles().any(|shuffle| shuffle.is_coalesced)) && !stage.has_union
}

/// The lower one, so that of two tasks the quicker is typical.
pub fn median<T: Copy + Ord>(numbers: impl Iterator<Item = T>) -> Option<T> {
    let mut numbers: Vec<T> = numbers.collect();
    let middle = numbers.len().checked_sub(1)? / 2;
    Some(*numbers.select_nth_unstable(middle).1)
}
