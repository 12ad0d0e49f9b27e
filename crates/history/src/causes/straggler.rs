//! Why a task with ordinary data was slow.

use std::collections::HashMap;

use super::runs::{Run, Runs};
use crate::Cause;
use crate::model::{Stage, State, Task, total};

/// For each host, how many of its tasks with ordinary data were slow, and how many it ran, in all stages.
#[derive(Default)]
pub struct Hosts<'a>(HashMap<&'a str, (u64, u64)>);

impl<'a> Hosts<'a> {
    pub fn of(stages: &'a [Stage]) -> Self {
        let mut hosts = Self::default();
        for runs in stages.iter().filter_map(Runs::of).filter(|runs| runs.all.len() > 1) {
            let rows = |task: &Task| total([task.shuffle_rows, task.input_rows]);
            let most = runs.median_of(rows).saturating_mul(2);
            // In a stage of short tasks, a slow host does not show.
            let is_telling = runs.slowest().is_late(2.0) || runs.slowest().typical >= 1_000;
            for run in runs.all.iter().filter(|run| is_telling && run.is_done() && rows(run.task) <= most) {
                let (slow, all) = hosts.0.entry(&run.task.host).or_default();
                *slow += u64::from(run.attempts.len() == 1 && run.is_late(2.0));
                *all += 1;
            }
        }
        hosts
    }

    /// Whether most of its tasks were slow, and few of the others'.
    fn is_slow(&self, host: &str) -> bool {
        let (slow, all) = self.0.get(host).copied().unwrap_or_default();
        let others = self.0.iter().filter(|(name, _)| **name != host).map(|(_, counts)| counts);
        let (others_slow, others_all) = others.fold((0, 0), |sum, counts| (sum.0 + counts.0, sum.1 + counts.1));
        slow >= 2 && slow * 2 >= all && others_slow * 4 < others_all
    }
}

pub fn cause(runs: &Runs<'_>, run: &Run<'_>, hosts: &Hosts<'_>) -> Cause {
    let (lost, longest) = (run.lost(), longest_attempt(run));
    let has_failed = run.attempts.iter().any(|task| task.state == State::Failed);
    let is_last_quick = run.is_done() && run.task.time().saturating_sub(run.typical) <= lost / 2;
    let extra_gc = longest.gc_time.saturating_sub(runs.median_of(|task| task.gc_time));
    if has_failed && (is_last_quick || !run.is_done()) {
        Cause::Retries
    } else if extra_gc >= longest.time() / 5 && extra_gc >= lost / 4 && extra_gc > 0 {
        Cause::Gc
    } else if hosts.is_slow(&longest.host) || is_last_quick && longest.host != run.task.host {
        Cause::SlowHost
    } else if runs.has_spilled(longest) {
        Cause::Spill
    } else {
        Cause::Unknown
    }
}

pub fn longest_attempt<'a>(run: &Run<'a>) -> &'a Task {
    run.attempts.iter().copied().max_by_key(|task| task.time()).unwrap_or(run.task)
}
