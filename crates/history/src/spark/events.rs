//! Reads an event log as a stream. Of an execution only the latest plan is kept, and only while it runs.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io;

use unskew_words::note;

use super::fragment::{Fragment, ROWS_MADE, ROWS_READ, ROWS_WRITTEN};
use super::plan::Plan;
use super::records::{self, ExecutionEvent, StageInfo, TaskEvent, pairs};
use super::{PLANNING, sizing};
use crate::files::Lines;
use crate::format::unknown_format;
use crate::json::parsed;
use crate::model::{Census, History, Stage, State, Statement, Task, total};

/// The jobs that belong to no SQL execution.
const NO_EXECUTION: u64 = u64::MAX;
/// Properties that name a job, and set nothing.
const LABELS: &[&str] = &["spark.job", "spark.rdd.", "spark.sql.execution.", "callSite", "__", "resource."];

#[derive(Default)]
pub struct Events {
    history: History,
    census: Census,
    executions: BTreeMap<u64, Execution>,
    execution_of_stage: HashMap<u32, u64>,
    execution_of_job: HashMap<u64, u64>,
    /// One stays in `executions` until its tasks have reported, as those that are killed do later.
    ended: HashSet<u64>,
    /// By executor.
    cores: HashMap<String, u64>,
    /// The application's own values of the settings that bear on a plan.
    planning: BTreeMap<String, String>,
    /// The latest moment in the log.
    now: u64,
    has_events: bool,
    has_ended: bool,
    is_cut: bool,
}

#[derive(Default)]
struct Execution {
    statement: Statement,
    /// The event with a plan that is newer than `plan`. Most are replaced before anything needs them.
    plan_event: Option<String>,
    plan: Plan,
    stages: BTreeMap<(u32, u32), OpenStage>,
    /// Rows by the accumulator of the exchange that they were written to.
    written: HashMap<u64, u64>,
    end: Option<u64>,
    has_failed: bool,
    has_reruns: bool,
}

#[derive(Default)]
struct OpenStage {
    stage: Stage,
    parents: Vec<u32>,
    /// Of all executors, when it was submitted.
    cores: Option<u64>,
    /// By their ids.
    running: BTreeMap<u64, Task>,
    /// The indexes of the tasks that succeeded.
    done: HashSet<u32>,
    rows_written: u64,
    /// Every SQL metric that a task reported.
    accumulators: BTreeSet<u64>,
    /// For each task, its counts of rows by accumulator.
    counts: Vec<Box<[(u64, u64)]>>,
    /// For each shuffle that it reads, the slot and the accumulator of the rows written. `None` until it is linked.
    sources: Option<Vec<(usize, Option<u64>)>>,
}

impl Events {
    pub fn read(&mut self, lines: &mut Lines<'_>) -> io::Result<()> {
        let read = lines.each(|line| self.take(line));
        self.is_cut |= lines.is_cut;
        if self.has_events { read } else { Err(unknown_format()) }
    }

    pub fn finish(mut self) -> History {
        while let Some((id, mut execution)) = self.executions.pop_first() {
            execution.statement.has_succeeded |= id == NO_EXECUTION && self.has_ended && !execution.has_failed;
            execution.close(self.now, &mut self.history);
        }
        let remarks = &mut self.history.application.remarks;
        if !self.has_ended || self.is_cut {
            remarks.push(note!(
                "cut-off",
                "The log stops before the application does, so its last stages may be missing. If it still runs, give \
                 the URL of its Spark UI.",
                "日志在应用结束之前就中断了，最后的 stage 可能不在其中。如果应用还在运行，请改用它的 Spark UI 地址。"
            ));
        }
        if self.history.stages.is_empty() {
            remarks.push(note!("no-task", "The log holds no task.", "日志中没有任何任务。"));
        }
        self.history
    }

    fn take(&mut self, line: &str) -> io::Result<()> {
        // Spark writes the name first, so most lines need no parsing.
        let named;
        let name = match line.strip_prefix("{\"Event\":\"").and_then(|rest| rest.split_once('"')) {
            Some((name, _)) if line.ends_with('}') => name,
            _ => {
                named = parsed::<records::Named>(line)?;
                &named.event
            }
        };
        self.has_events = true;
        match name.rsplit_once("SparkListener").map_or("", |(_, kind)| kind) {
            "TaskStart" | "TaskEnd" => {
                let event: TaskEvent<'_> = parsed(line)?;
                let execution = self.execution_of_stage.get(&event.stage).copied();
                self.task(event)?;
                execution.into_iter().for_each(|id| self.close_if_over(id));
            }
            "ExecutorAdded" | "ExecutorRemoved" => {
                let records::ExecutorEvent { id, info } = parsed(line)?;
                match info {
                    Some(info) => self.cores.insert(id, info.cores.0),
                    None => self.cores.remove(&id),
                };
            }
            "StageSubmitted" => self.stage(parsed::<records::StageEvent>(line)?.info, false),
            "StageCompleted" => self.stage(parsed::<records::StageEvent>(line)?.info, true),
            "JobStart" => self.job_started(parsed(line)?),
            "JobEnd" => self.job_ended(&parsed(line)?),
            "SQLExecutionStart" => self.execution_started(parsed(line)?, line),
            "SQLAdaptiveExecutionUpdate" => {
                let id = parsed::<ExecutionEvent>(line)?.execution_id.0;
                if let Some(execution) = self.execution(id) {
                    execution.plan_event = Some(line.to_owned());
                }
            }
            "SQLExecutionEnd" => self.execution_ended(&parsed(line)?),
            "EnvironmentUpdate" => {
                let records::Environment { spark, hadoop, system } = parsed(line)?;
                let all: Vec<_> = [spark, hadoop, system].into_iter().flat_map(pairs).collect();
                self.planning.extend(all.iter().filter(|(name, _)| PLANNING.contains(&name.as_str())).cloned());
                self.history.application.settings.extend(all);
            }
            "LogStart" => self.history.application.version = parsed::<records::LogStart>(line)?.version,
            "ApplicationStart" => {
                let records::ApplicationStart { name, id } = parsed(line)?;
                let application = &mut self.history.application;
                (application.name, application.id) = (name.unwrap_or_default(), id.unwrap_or_default());
            }
            "ApplicationEnd" => {
                self.has_ended = true;
                self.now = self.now.max(parsed::<serde_json::Value>(line)?["Timestamp"].as_u64().unwrap_or(0));
            }
            _ => {}
        }
        Ok(())
    }

    fn execution(&mut self, id: u64) -> Option<&mut Execution> {
        let new = || {
            let statement = Statement { settings: self.planning.clone(), ..Statement::default() };
            Execution { statement, ..Execution::default() }
        };
        let is_open = self.executions.contains_key(&id) || !self.ended.contains(&id);
        is_open.then(|| self.executions.entry(id).or_insert_with(new))
    }

    fn execution_of(&mut self, stage: u32) -> Option<&mut Execution> {
        self.execution(self.execution_of_stage.get(&stage).copied().unwrap_or(NO_EXECUTION))
    }

    fn execution_started(&mut self, event: ExecutionEvent, line: &str) {
        let changed: Vec<_> = pairs(event.modified_configs).collect();
        self.history.application.settings.extend(changed.iter().cloned());
        self.ended.remove(&event.execution_id.0);
        let Some(execution) = self.execution(event.execution_id.0) else { return };
        execution.statement.describe(&event.description.unwrap_or_default());
        execution.statement.settings.extend(changed);
        execution.statement.start = event.time.0;
        execution.plan_event = Some(line.to_owned());
    }

    fn execution_ended(&mut self, event: &ExecutionEvent) {
        self.now = self.now.max(event.time.0);
        self.ended.insert(event.execution_id.0);
        if let Some(execution) = self.executions.get_mut(&event.execution_id.0) {
            // Adaptive execution cancels jobs that it no longer needs, so the execution's own word counts first.
            execution.statement.has_succeeded =
                event.error_message.as_ref().map_or(!execution.has_failed, String::is_empty);
            execution.end = Some(event.time.0);
        }
        self.close_if_over(event.execution_id.0);
    }

    fn close_if_over(&mut self, id: u64) {
        let is_over = |it: &Execution| it.end.is_some() && it.stages.values().all(|open| open.running.is_empty());
        if self.executions.get(&id).is_some_and(is_over)
            && let Some(execution) = self.executions.remove(&id)
        {
            execution.close(self.now, &mut self.history);
        }
    }

    fn job_started(&mut self, job: records::JobStart) {
        let mut properties: BTreeMap<_, _> = pairs(job.properties).collect();
        let id = properties.get("spark.sql.execution.id").and_then(|id| id.parse().ok());
        let id = id.filter(|id| !self.ended.contains(id)).unwrap_or(NO_EXECUTION);
        self.execution_of_job.insert(job.id.0, id);
        for stage in job.stages {
            let known = self.execution_of_stage.entry(stage).or_insert(id);
            *known = if self.ended.contains(known) { id } else { *known };
        }
        if let Some(Execution { statement, .. }) = self.execution(id).filter(|_| id != NO_EXECUTION) {
            properties.get("spark.job.description").inspect(|text| statement.describe(text));
            let planning = properties.iter().filter(|(name, _)| PLANNING.contains(&name.as_str()));
            statement.settings.extend(planning.map(|(name, value)| (name.clone(), value.clone())));
        }
        properties.retain(|name, _| !LABELS.iter().any(|label| name.starts_with(label)));
        self.history.application.settings.extend(properties);
    }

    fn job_ended(&mut self, job: &records::JobEnd) {
        self.now = self.now.max(job.time.0);
        if let Some(execution) = self.execution_of_job.remove(&job.id.0).and_then(|id| self.executions.get_mut(&id)) {
            execution.has_failed |= job.result["Result"] == "JobFailed";
        }
    }

    fn stage(&mut self, info: StageInfo, is_complete: bool) {
        let cores = total(self.cores.values().copied());
        let Some(execution) = self.execution_of(info.id) else { return };
        let key = (info.id, info.attempt.0 as u32);
        let open = execution.stages.entry(key).or_default();
        (open.stage.task_count, open.parents) = (info.tasks.0 as usize, info.parents);
        open.cores.get_or_insert(cores);
        // A later plan may have dropped the stage.
        if is_complete && open.stage.tasks.len() > 1 {
            execution.read_plan();
            execution.stages.entry(key).or_default().link(&execution.plan);
        }
    }

    fn task(&mut self, TaskEvent { stage, attempt, end, info, metrics }: TaskEvent<'_>) -> io::Result<()> {
        self.now = self.now.max(info.start.0).max(info.end.0);
        let key = (stage, attempt.0 as u32);
        let started = self.execution_of(stage).and_then(|it| it.stages.get_mut(&key)?.running.remove(&info.id.0));
        let mut task = started.map_or_else(|| self.census.task(info.index.0 as u32, &info.host, info.start.0), Ok)?;
        let Some(execution) = self.execution_of(stage) else { return Ok(()) };
        let open = execution.stages.entry(key).or_default();
        task.state = match end.as_ref().map(|end| &*end.reason) {
            None => {
                open.running.insert(info.id.0, task);
                return Ok(());
            }
            // It repeats a task that had succeeded, whose output is lost.
            Some("Resubmitted") => {
                open.done.remove(&task.index);
                execution.has_reruns = true;
                return Ok(());
            }
            Some("Success") => State::Succeeded,
            Some("TaskKilled" | "TaskCommitDenied") => State::Killed,
            Some(_) => State::Failed,
        };
        let metrics = metrics.unwrap_or_default();
        let read = metrics.shuffle_read;
        (task.start, task.end) = (info.start.0, info.end.0);
        (task.gc_time, task.fetch_time, task.spilled) = (metrics.gc_time.0, read.fetch_time.0, metrics.spilled.0);
        (task.shuffle_rows, task.shuffle_bytes) = (read.rows.0, total([read.bytes.0, read.remote_bytes.0]));
        (task.input_rows, task.input_bytes) = (metrics.input.rows.0, metrics.input.bytes.0);
        task.output_rows = metrics.shuffle_write.rows.0.max(metrics.output.rows.0);

        let is_first_success = task.state == State::Succeeded && open.done.insert(task.index);
        if is_first_success {
            open.rows_written = total([open.rows_written, metrics.shuffle_write.rows.0]);
        }
        let mut counts = Vec::new();
        for metric in info.accumulables.iter().filter(|metric| !metric.name.starts_with("internal.")) {
            let (id, rows) = (metric.id.0, metric.update.0);
            open.accumulators.insert(id);
            match &*metric.name {
                ROWS_READ | ROWS_MADE => counts.push((id, rows)),
                ROWS_WRITTEN if is_first_success => {
                    let sum = execution.written.entry(id).or_default();
                    *sum = total([*sum, rows]);
                }
                _ => {}
            }
        }
        open.counts.extend(open.sources.is_none().then(|| counts.into()));
        open.stage.tasks.push(task);
        Ok(())
    }
}

impl Execution {
    /// A plan that cannot be read costs the names, and not the findings.
    fn read_plan(&mut self) {
        if let Some(plan) = self.plan_event.take().and_then(|event| Plan::in_event(&event)) {
            plan.describe(&mut self.statement);
            self.plan = plan;
        }
    }

    fn close(mut self, now: u64, history: &mut History) {
        let now = self.end.unwrap_or(now);
        self.stages.retain(|_, open| !open.stage.tasks.is_empty() || !open.running.is_empty());
        if self.stages.is_empty() {
            return;
        }
        self.read_plan();
        // Rows that were written twice are read once.
        let is_counted_once = !self.has_reruns && self.stages.keys().all(|&(_, attempt)| attempt == 0);
        let written: HashMap<u32, u64> = self.stages.iter().map(|(key, open)| (key.0, open.rows_written)).collect();
        let first = history.stages.len();
        for ((id, attempt), mut open) in self.stages {
            open.link(&self.plan);
            let rows_due = if is_counted_once { open.rows_due(&self.written, &written) } else { Vec::new() };
            let mut stage = Stage { name: id.to_string(), attempt, rows_due, ..open.stage };
            stage.tasks.extend(open.running.into_values().map(|task| Task { end: now, ..task }));
            stage.tasks.shrink_to_fit();
            stage.statement = history.application.statements.len();
            stage.sizing = sizing(&self.statement.settings, open.cores.unwrap_or(0));
            history.stages.push(stage);
        }
        let tasks = || history.stages[first..].iter().flat_map(|stage| &stage.tasks);
        if self.statement.start == 0 {
            self.statement.start = tasks().map(|task| task.start).min().unwrap_or(now);
        }
        self.statement.end = tasks().map(|task| task.end).fold(now, u64::max);
        history.application.statements.push(self.statement);
    }
}

impl OpenStage {
    /// Finds the stage in the plan, and puts each task's counts where the model has them.
    fn link(&mut self, plan: &Plan) {
        let found = self.sources.is_none().then(|| Fragment::reporting(plan, &self.accumulators)).flatten();
        let Some(fragment) = found else { return };
        let meters = fragment.describe(&mut self.stage);
        let counts = std::mem::take(&mut self.counts);
        let rows = |counts: &[(u64, u64)], id: Option<u64>| {
            counts.iter().find(|&&(own, _)| Some(own) == id).map_or(0, |&(_, rows)| rows)
        };
        let mut most_made = vec![0; meters.made.len()];
        for (task, counts) in self.stage.tasks.iter_mut().zip(&counts) {
            if meters.read.iter().any(Option::is_some) {
                task.rows_by_shuffle = meters.read.iter().map(|&id| rows(counts, id)).collect();
            }
            for (most, &id) in most_made.iter_mut().zip(&meters.made) {
                *most = rows(counts, id).max(*most);
                task.output_rows = rows(counts, id).max(task.output_rows);
            }
        }
        // The joins above the one that multiplies pass its rows on.
        let most = most_made.iter().copied().max().filter(|&most| most > 0);
        self.stage.multiplier = most.and_then(|most| most_made.iter().position(|&rows| rows >= most / 2));
        self.sources = Some(meters.written);
    }

    fn rows_due(&self, by_accumulator: &HashMap<u64, u64>, by_stage: &HashMap<u32, u64>) -> Vec<u64> {
        let sources = self.sources.as_deref().unwrap_or_default();
        let mut due = vec![0; sources.iter().map(|&(slot, _)| slot + 1).max().unwrap_or(0)];
        for (slot, id) in sources {
            let Some(&rows) = id.and_then(|id| by_accumulator.get(&id)) else {
                due.clear();
                break;
            };
            due[*slot] = total([due[*slot], rows]);
        }
        if !due.is_empty() {
            return due;
        }
        let parents: Option<Vec<u64>> = self.parents.iter().map(|parent| by_stage.get(parent).copied()).collect();
        parents.filter(|rows| !rows.is_empty()).map(total).into_iter().collect()
    }
}
