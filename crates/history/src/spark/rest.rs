//! Reads the stages that are running from the REST API of a live application.
//!
//! It lists every task, since `taskSummary` leaves out those that run.

use std::collections::BTreeSet;
use std::io;

use chrono::NaiveDateTime;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use unskew_words::note;

use super::fragment::Fragment;
use super::plan::Plan;
use super::records::Count;
use super::{PLANNING, sizing};
use crate::json::parsed;
use crate::model::{Application, Census, History, Stage, State, Statement, Task, total};

const PAGE: usize = 5_000;

/// Gives the answer for a path below the application's.
pub type Get<'a> = &'a dyn Fn(&str) -> io::Result<String>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct StageData {
    stage_id: u32,
    attempt_id: u32,
    status: String,
    num_tasks: usize,
    description: Option<String>,
    rdd_ids: BTreeSet<u64>,
    shuffle_read_records: Count,
    shuffle_write_records: Count,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct JobData {
    job_id: u64,
    stage_ids: Vec<u32>,
    submission_time: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ExecutionData {
    id: u64,
    description: String,
    plan_description: String,
    submission_time: String,
    running_job_ids: Vec<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TaskData {
    index: u32,
    launch_time: String,
    duration: Count,
    host: String,
    status: String,
    task_metrics: Option<Metrics>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metrics {
    jvm_gc_time: Count,
    disk_bytes_spilled: Count,
    input_metrics: Traffic,
    output_metrics: Traffic,
    shuffle_read_metrics: Traffic,
    shuffle_write_metrics: Traffic,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Traffic {
    records_read: Count,
    records_written: Count,
    #[serde(alias = "localBytesRead")]
    bytes_read: Count,
    remote_bytes_read: Count,
    fetch_wait_time: Count,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Environment {
    spark_properties: Vec<(String, String)>,
    hadoop_properties: Vec<(String, String)>,
}

pub fn running(mut application: Application, get: Get<'_>) -> io::Result<History> {
    let all: Vec<StageData> = parsed(&get("stages")?)?;
    let jobs: Vec<JobData> = parsed(&get("jobs?status=running")?)?;
    let environment: Environment = parsed(&get("environment")?)?;
    application.settings.extend(environment.spark_properties.into_iter().chain(environment.hadoop_properties));
    // Spark 2 has no such page.
    let executions: Vec<ExecutionData> = pages(get, "sql?details=false&planDescription=false&").unwrap_or_default();
    let (mut stages, mut census) = (Vec::new(), Census::default());
    for data in all.iter().filter(|data| data.status == "ACTIVE") {
        let job = jobs.iter().find(|job| job.stage_ids.contains(&data.stage_id));
        let execution = executions.iter().find(|it| job.is_some_and(|job| it.running_job_ids.contains(&job.job_id)));
        let started = execution.map(|it| &it.submission_time).or(job.map(|job| &job.submission_time));
        let mut statement = Statement { start: started.map_or(0, |time| moment(time)), ..Statement::default() };
        let descriptions = data.description.iter().chain(execution.map(|it| &it.description));
        descriptions.for_each(|text| statement.describe(text));
        statement.settings.extend(application.settings.iter().filter(|it| PLANNING.contains(&&*it.0)).cloned());

        let tasks: Vec<TaskData> = pages(get, &format!("stages/{}/{}/taskList?", data.stage_id, data.attempt_id))?;
        let ancestry = Ancestry::of(data, job.map_or(&[], |job| &job.stage_ids), &all);
        let mut stage = Stage {
            name: data.stage_id.to_string(),
            attempt: data.attempt_id,
            statement: application.statements.len(),
            task_count: data.num_tasks,
            tasks: tasks.into_iter().map(|task| task.read(&mut census)).collect::<io::Result<_>>()?,
            rows_due: ancestry.rows_due.into_iter().collect(),
            sizing: sizing(&statement.settings, 0),
            is_live: true,
            ..Stage::default()
        };
        let details = execution.and_then(|it| get(&format!("sql/{}?details=false&planDescription=true", it.id)).ok());
        let details = details.and_then(|text| parsed::<ExecutionData>(&text).ok());
        if let Some(plan) = details.and_then(|details| Plan::in_text(&details.plan_description)) {
            plan.describe(&mut statement);
            link(&mut stage, &plan, ancestry.count);
        }
        statement.end = stage.tasks.iter().map(|task| task.end).fold(statement.start, u64::max);
        application.statements.push(statement);
        stages.push(stage);
    }
    application.remarks.push(match stages.len() {
        0 => note!(
            "nothing-running",
            "The application is alive, but no stage is running. Its finished stages are in its event log.",
            "应用还在运行，但当前没有正在执行的 stage。已结束的 stage 请查看它的事件日志。"
        ),
        _ => note!("only-running", "Only the stages that are running were read.", "只读取了正在执行的 stage。"),
    });
    Ok(History { application, stages, ..History::default() })
}

/// The API links no stage to its part of the plan. So that is named only if just one part can be running.
fn link(stage: &mut Stage, plan: &Plan, ancestors: usize) {
    let mut fitting = Fragment::all_in(plan);
    let is_adaptive = plan.nodes.iter().any(|node| node.text.contains("Statistics("));
    fitting.retain(|it| (it.shuffles() > 0) == (ancestors > 0) && (!is_adaptive || it.is_ready()));
    if fitting.len() > 1 {
        fitting.retain(|fragment| fragment.shuffles() == ancestors);
    }
    if let [only] = &fitting[..] {
        only.describe(stage);
    }
}

/// The stages of a job that come before one of them.
struct Ancestry {
    count: usize,
    rows_due: Option<u64>,
}

impl Ancestry {
    /// The API names no parents. The last stage of a job has all others for ancestors. Elsewhere they are told by
    /// their RDDs, since the one that reads a shuffle is made right after the one that writes it.
    fn of(stage: &StageData, job: &[u32], all: &[StageData]) -> Self {
        let mut earlier: Vec<&StageData> =
            all.iter().filter(|other| job.contains(&other.stage_id) && other.stage_id < stage.stage_id).collect();
        if job.iter().any(|&id| id > stage.stage_id) {
            earlier.sort_by_key(|other| std::cmp::Reverse(other.stage_id));
            let mut readers = stage.rdd_ids.clone();
            earlier.retain(|other| {
                let is_read = other.rdd_ids.last().is_some_and(|last| readers.contains(&last.saturating_add(1)));
                readers.extend(other.rdd_ids.iter().filter(|_| is_read));
                is_read
            });
        }
        // A stage that this job skips has run in another, under another number.
        let run = |stage: &&StageData| {
            let mut runs = all.iter().filter(|it| it.rdd_ids == stage.rdd_ids && it.status == "COMPLETE");
            runs.next().filter(|run| run.attempt_id == 0 && runs.next().is_none())
        };
        let runs: Option<Vec<&StageData>> = earlier.iter().map(run).collect();
        // What the ancestors wrote, and did not read themselves.
        let rows_due = runs.filter(|runs| !runs.is_empty() && stage.attempt_id == 0).and_then(|runs| {
            let written = total(runs.iter().map(|run| run.shuffle_write_records.0));
            written.checked_sub(total(runs.iter().map(|run| run.shuffle_read_records.0)))
        });
        Self { count: earlier.len(), rows_due }
    }
}

impl TaskData {
    fn read(self, census: &mut Census) -> io::Result<Task> {
        let task = census.task(self.index, &self.host, moment(&self.launch_time))?;
        let metrics = self.task_metrics.unwrap_or_default();
        let read = metrics.shuffle_read_metrics;
        Ok(Task {
            end: total([task.start, self.duration.0]),
            state: match &*self.status {
                "SUCCESS" => State::Succeeded,
                "FAILED" => State::Failed,
                "KILLED" => State::Killed,
                _ => State::Running,
            },
            gc_time: metrics.jvm_gc_time.0,
            fetch_time: read.fetch_wait_time.0,
            spilled: metrics.disk_bytes_spilled.0,
            shuffle_rows: read.records_read.0,
            shuffle_bytes: total([read.bytes_read.0, read.remote_bytes_read.0]),
            input_rows: metrics.input_metrics.records_read.0,
            input_bytes: metrics.input_metrics.bytes_read.0,
            output_rows: metrics.shuffle_write_metrics.records_written.0.max(metrics.output_metrics.records_written.0),
            ..task
        })
    }
}

/// `path` ends where a parameter may follow.
fn pages<T: DeserializeOwned>(get: Get<'_>, path: &str) -> io::Result<Vec<T>> {
    const MAX_PAGES: usize = 200;
    let mut all = Vec::new();
    for page in 0..MAX_PAGES {
        all.extend(parsed::<Vec<T>>(&get(&format!("{path}offset={}&length={PAGE}", page * PAGE))?)?);
        if all.len() != (page + 1) * PAGE {
            break;
        }
    }
    Ok(all)
}

fn moment(text: &str) -> u64 {
    let time = NaiveDateTime::parse_from_str(text, "%Y-%m-%dT%H:%M:%S%.fGMT");
    time.map_or(0, |time| time.and_utc().timestamp_millis().max(0) as u64)
}
