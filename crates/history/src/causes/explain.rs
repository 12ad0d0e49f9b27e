//! Fills in a finding: the operator and its heavy side, what else the log shows, and what is still to come.

use unskew_words::{Note, note};

use super::Thresholds;
use super::runs::{Run, Runs, arm, is_peer};
use super::straggler::longest_attempt;
use super::uneven::{Uneven, measure};
use crate::model::{Stage, State, Statement, total};
use crate::{Cause, Finding, Operator, OperatorKind, Outlook, Side, TaskRun, Unit};

/// A chart has no room for more.
const MAX_TASKS: usize = 240;
const SLOWEST_TASKS: usize = 40;

pub fn skew(stage: &Stage, statement: &Statement, runs: &Runs<'_>, uneven: &Uneven<'_>) -> Finding {
    let (run, mut finding) = (uneven.run, plain(stage, statement, runs, uneven));
    let rows = if run.is_done() || runs.rows_left.len() < 2 { &run.task.rows_by_shuffle[..] } else { &runs.rows_left };
    let rows_of = |side: &Side| side.shuffle.as_ref().map(|shuffle| rows.get(shuffle.slot).copied());
    let operator = match uneven.cause {
        Cause::UnevenInput => None,
        Cause::FanOut if stage.multiplier.is_some() => stage.multiplier.map(|at| &stage.operators[at]),
        // The arms of a union cannot be told apart without their rows.
        _ if rows.is_empty() && stage.has_union => None,
        _ => {
            let weight = |operator: &&Operator| operator.sides.iter().filter_map(rows_of).max();
            stage.operators.iter().rev().filter(|it| weight(it).is_some()).max_by_key(weight)
        }
    };
    if let Some(Operator { sides, .. }) = operator {
        finding.heavy_side = match uneven.cause {
            _ if sides.len() == 1 => Some(0),
            Cause::HotKey => heavy_side(sides, rows, uneven.load.heaviest),
            _ => None,
        };
        let named = finding.heavy_side.map_or(&sides[..], |at| &sides[at..=at]);
        finding.tables = named.iter().flat_map(|side| side.tables.clone()).collect();
        finding.tables.dedup();
        if uneven.cause == Cause::HotKey && stage.attempt == 0 && !stage.has_union {
            let complete = named.iter().filter(|side| side.partitions == u32::try_from(stage.task_count).ok());
            let usual = complete.filter_map(|side| side.shuffle.as_ref()).flat_map(|shuffle| &shuffle.usual_values);
            finding.suggested = usual.filter(|it| it.1 == run.task.index).map(|it| it.0.map(str::to_owned)).collect();
            finding.suggested.sort();
            finding.suggested.dedup();
        }
    }
    finding.operator = operator.cloned();
    finding.notes.extend(symptoms(stage, runs, uneven, operator));
    finding
}

pub fn other(stage: &Stage, statement: &Statement, runs: &Runs<'_>, cause: Cause, thresholds: &Thresholds) -> Finding {
    let run = runs.slowest();
    let unit = if runs.all.iter().any(|run| run.shuffle_rows() > 0) { Unit::ShuffleRows } else { Unit::InputRows };
    let mut finding = plain(stage, statement, runs, &Uneven::measured(stage, runs, run, cause, unit, thresholds));
    let task = longest_attempt(run);
    let percent = |time: u64| (100.0 * time as f64 / task.time().max(1) as f64).min(100.0) as u64;
    finding.notes.extend(match cause {
        Cause::Gc => Some(note!(
            "gc-share",
            "Its JVM collected garbage for {share}% of that time.",
            "其中 {share}% 的时间 JVM 在做垃圾回收。",
            share = percent(task.gc_time)
        )),
        Cause::Unknown if percent(task.fetch_time) >= 50 => Some(note!(
            "fetch-wait",
            "It waited for shuffled rows for {share}% of that time, so look at the network and the shuffle service.",
            "其中 {share}% 的时间在等待 shuffle 数据，请检查网络和 shuffle 服务。",
            share = percent(task.fetch_time)
        )),
        _ => None,
    });
    if !run.is_done() && run.rows_due.is_none() {
        finding.notes.push(note!(
            "rows-unknown",
            "It has not finished, and how many rows it must read is not known, so skew is not ruled out.",
            "它还没有完成，也无法得知它要读多少行，因此不能排除数据倾斜。"
        ));
    }
    finding
}

/// `rows` are the task's by shuffle, where they were counted, and `all_rows` their sum.
fn heavy_side(sides: &[Side], rows: &[u64], all_rows: u64) -> Option<usize> {
    let most = |side: &Side| match &side.shuffle {
        None => 0,
        Some(shuffle) => rows.get(shuffle.slot).copied().or(shuffle.rows).unwrap_or(u64::MAX),
    };
    // Both sides of a join with itself may read one shuffle, and then neither is the heavy one.
    let others = |at: usize| total((0..sides.len()).filter(|&other| other != at).map(|other| most(&sides[other])));
    let heaviest = (0..sides.len()).max_by_key(|&at| most(&sides[at]))?;
    let bound = if rows.is_empty() { all_rows / 2 } else { most(&sides[heaviest]) };
    (others(heaviest) < bound).then_some(heaviest)
}

fn plain(stage: &Stage, statement: &Statement, runs: &Runs<'_>, uneven: &Uneven<'_>) -> Finding {
    let Uneven { cause, run, load, .. } = *uneven;
    let start = runs.all.iter().map(|run| run.start).min().unwrap_or(0);
    let mark = |run: &Run<'_>| TaskRun {
        index: run.task.index,
        start: run.start - start,
        time: run.time(),
        load: measure(run, load.unit),
    };
    let failures = run.attempts.iter().filter(|task| task.state == State::Failed).count();
    let failed =
        note!("failed-attempts", "Attempts of it that failed: {failures}.", "它失败了 {failures} 次。", failures);
    let is_in_arm = |other: &&Run<'_>| arm(stage, run).is_none() || is_peer(stage, run, other);
    let tasks: Vec<TaskRun> = runs.all.iter().filter(is_in_arm).map(mark).collect();
    let in_union = note!(
        "union-arm",
        "The stage has {tasks} tasks for the arms of a union. This one is compared with those of its own arm.",
        "这个 stage 的 {tasks} 个任务分属 UNION 的各个分支，这里只与同一分支的任务比较。",
        tasks = runs.all.len()
    );
    let notes = [(failures > 0).then_some(failed), (tasks.len() < runs.all.len()).then_some(in_union)];
    Finding {
        cause,
        stage: stage.name.clone(),
        attempt: stage.attempt,
        statement: stage.statement,
        lost: run.lost(),
        typical: run.typical,
        straggler: Some(mark(run)),
        host: longest_attempt(run).host.to_string(),
        load,
        tables: stage.tables.clone(),
        outlook: (stage.is_live && !run.is_done()).then(|| outlook(statement, runs, run)),
        notes: notes.into_iter().flatten().collect(),
        task_count: tasks.len(),
        tasks: sample(tasks, mark(run)),
        ..Finding::default()
    }
}

fn symptoms(stage: &Stage, runs: &Runs<'_>, uneven: &Uneven<'_>, operator: Option<&Operator>) -> Vec<Note> {
    let (task, mut notes) = (uneven.run.task, Vec::new());
    if operator.is_some_and(Operator::is_global_window) {
        notes.push(note!(
            "global-window",
            "The window has no PARTITION BY, so one task gets every row.",
            "这个窗口没有 PARTITION BY，所有行都进入同一个任务。"
        ));
    } else if uneven.is_oversize {
        notes.push(note!(
            "oversize",
            "Adaptive execution merged partitions, but this task is larger than merging makes one. Its share is that \
             of the {partitions} tasks that were planned.",
            "自适应执行（AQE）合并了分区，但合并不会产生这么大的任务。平均负载按原计划的 {partitions} 个任务计算。",
            partitions = uneven.load.tasks
        ));
    }
    if uneven.run.rows_due.is_some_and(|due| due > task.shuffle_rows) && !stage.is_live {
        notes.push(note!(
            "rows-inferred",
            "It never finished. Its rows are those that were written for the stage, less those that other tasks read.",
            "它没有完成。它的行数是用写给这个 stage 的总行数减去其他任务已读的行数得到的。"
        ));
    }
    if uneven.cause == Cause::HotKey && task.shuffle_keys > 0 {
        let (keys, rows) = (task.shuffle_keys, task.shuffle_rows.saturating_sub(task.shuffle_keys - 1));
        notes.push(note!(
            "distinct-keys",
            "Distinct keys among its rows: {keys}. So the hot one has up to {rows} rows.",
            "它读到的行中有 {keys} 个不同的取值，因此热点值最多有 {rows} 行。",
            keys,
            rows
        ));
    }
    if runs.has_spilled(task) {
        notes.push(note!("spilled", "It also spilled to disk, as heavy tasks do.", "数据过多，它还溢写到了磁盘。"));
    }
    let is_join = operator.is_some_and(|operator| operator.kind == OperatorKind::Join);
    if uneven.cause == Cause::HotKey && is_join && stage.shuffles().any(|shuffle| shuffle.is_split) {
        notes.push(note!(
            "split-too-little",
            "Adaptive execution split a partition of this join, but not enough: it splits only a preserved side, and \
             only between the outputs of map tasks.",
            "自适应执行（AQE）拆分了这个关联的分区，但还不够：它只拆分保留侧，而且只能按 map 任务的输出来拆。"
        ));
    }
    notes
}

fn outlook(statement: &Statement, runs: &Runs<'_>, run: &Run<'_>) -> Outlook {
    let (read, elapsed) = (run.task.shuffle_rows, run.time() as f64);
    // The largest tasks have the least overhead for each row.
    let least = runs.median_of(|task| task.shuffle_rows).max(1);
    let done = || runs.all.iter().filter(|other| other.is_done());
    let large = || done().filter(|other| other.task.shuffle_rows >= least);
    let pace = total(large().map(|other| other.task.time())) as f64 / total(large().map(Run::shuffle_rows)) as f64;
    let whole_time = run.rows_due.map(|due| match read {
        // Its own pace counts once it has read more than others did in all.
        read if read >= least && read < due => elapsed * due as f64 / read as f64,
        _ => pace * due as f64,
    });
    let others_end = done().map(|other| other.end).max().unwrap_or(run.start);
    Outlook {
        rows_read: read,
        rows_due: run.rows_due,
        unfinished_tasks: runs.unfinished,
        time_left: whole_time.filter(|&time| time.is_finite() && time > elapsed).map(|time| (time - elapsed) as u64),
        rerun_time: others_end.saturating_sub(statement.start),
    }
}

fn sample(mut tasks: Vec<TaskRun>, straggler: TaskRun) -> Vec<TaskRun> {
    if tasks.len() > MAX_TASKS {
        tasks.sort_by_key(|task| (*task != straggler, std::cmp::Reverse(task.time)));
        let rest = tasks.split_off(SLOWEST_TASKS);
        tasks.extend(rest.iter().step_by(rest.len().div_ceil(MAX_TASKS - SLOWEST_TASKS)));
        tasks.shrink_to_fit();
    }
    tasks.sort_by_key(|task| (task.start, task.index));
    tasks
}
