//! A MapReduce job's `.jhist` file, and the `_conf.xml` beside it, which has Hive's statement.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Read};

use percent_encoding::percent_decode_str;
use serde_json::Value;
use unskew_words::note;

use super::avro::Schema;
use super::counters::Counters;
use super::{start_no_sooner, task_index};
use crate::files::{Allowance, Lines};
use crate::json::parsed;
use crate::model::{Census, Engine, History, Shuffle, Stage, State, Statement, Task, total};
use crate::{Operator, OperatorKind, Side};

pub const MAX_CONFIGURATION_BYTES: u64 = 32 << 20;
const MAX_SCHEMA_BYTES: u64 = 1 << 20;
const COUNTER_FIELDS: [&str; 5] = ["groups", "name", "counts", "name", "value"];
const QUERY: &str = "hive.query.string";

#[derive(Default)]
struct Job {
    history: History,
    statement: Statement,
    /// Such as `Stage-1`.
    hive_stage: Option<String>,
    /// The maps, then the reducers.
    phases: [Phase; 2],
    census: Census,
    now: u64,
}

#[derive(Default)]
struct Phase {
    task_count: usize,
    /// By their ids.
    attempts: BTreeMap<String, Task>,
    /// By the task's index.
    rows_written: BTreeMap<u32, u64>,
    operator: Option<(OperatorKind, &'static str)>,
}

pub fn read(input: &mut dyn BufRead, configuration: &[u8], allowance: &Allowance) -> io::Result<History> {
    let (mut encoding, mut schema, mut job) = (String::new(), String::new(), Job::default());
    input.take(64).read_line(&mut encoding)?;
    input.take(MAX_SCHEMA_BYTES).read_line(&mut schema)?;
    let schema: Value = parsed(&schema)?;
    if encoding.trim() == "Avro-Json" {
        Lines::new(input, allowance).after(2).each(|line| job.take(&parsed(line)?))?;
    } else {
        let schema = Schema::new(&schema);
        while !input.fill_buf()?.is_empty() {
            let (event, values) = match schema.read(input) {
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => break,
                read => read?,
            };
            allowance.spend(64 * values)?;
            job.take(&event)?;
        }
    }
    job.configure(&String::from_utf8_lossy(configuration));
    Ok(job.finish())
}

impl Job {
    fn take(&mut self, record: &Value) -> io::Result<()> {
        let (kind, event) = (record["type"].as_str().unwrap_or_default(), branch(&record["event"]));
        let (text, number) =
            (|name| event[name].as_str().unwrap_or_default(), |name| event[name].as_u64().unwrap_or(0));
        self.now = self.now.max(number("startTime")).max(number("finishTime"));
        match (kind, kind.split_once("_ATTEMPT_")) {
            ("JOB_SUBMITTED", _) => {
                self.history.application.id = text("jobid").to_owned();
                self.statement.start = number("submitTime");
                // The rest of Hive's name for a job is the start of its SQL.
                let stage = text("jobName").rsplit_once("(Stage-").and_then(|(_, it)| it.strip_suffix(')'));
                self.hive_stage = stage.and_then(|it| it.parse::<u32>().ok()).map(|it| format!("Stage-{it}"));
            }
            ("JOB_INITED", _) => {
                self.phases[0].task_count = number("totalMaps") as usize;
                self.phases[1].task_count = number("totalReduces") as usize;
            }
            ("JOB_FINISHED" | "JOB_FAILED" | "JOB_KILLED" | "JOB_ERROR", _) => {
                (self.statement.end, self.statement.has_succeeded) = (self.now, kind == "JOB_FINISHED");
            }
            (_, Some((phase @ ("MAP" | "REDUCE"), outcome))) => {
                let (phase, id) = (&mut self.phases[usize::from(phase == "REDUCE")], text("attemptId"));
                let Some(index) = task_index(id) else { return Ok(()) };
                let started =
                    || self.census.task(index, text("trackerName"), number("startTime").max(number("finishTime")));
                let mut task = phase.attempts.remove(id).map_or_else(started, Ok)?;
                if outcome != "STARTED" {
                    // Only those of an attempt that did not succeed are optional.
                    let counters = if outcome == "FINISHED" { &event["counters"] } else { branch(&event["counters"]) };
                    phase.ended(&mut task, outcome, &Counters::of(counters, COUNTER_FIELDS));
                    task.end = number("finishTime");
                }
                phase.attempts.insert(id.to_owned(), task);
            }
            _ => {}
        }
        Ok(())
    }

    fn configure(&mut self, xml: &str) {
        let element = |property: &str, name: &str| {
            let (text, _) = property.split_once(&format!("<{name}>"))?.1.split_once('<')?;
            let entities =
                [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&#13;", "\r"), ("&amp;", "&")];
            Some(entities.iter().fold(text.to_owned(), |text, (entity, plain)| text.replace(entity, plain)))
        };
        for (name, value) in xml.split("<property").filter_map(|it| element(it, "name").zip(element(it, "value"))) {
            match &*name {
                // Later versions encode it as a form's field.
                QUERY if !value.contains(char::is_whitespace) => {
                    self.statement.describe(&percent_decode_str(&value.replace('+', " ")).decode_utf8_lossy());
                }
                QUERY => self.statement.describe(&value),
                _ => drop(self.history.application.settings.insert((name, value))),
            }
        }
    }

    fn finish(mut self) -> History {
        let application = &mut self.history.application;
        application.engine = Engine::MapReduce;
        if self.statement.end == 0 {
            self.statement.end = self.now;
            application.remarks.push(note!(
                "cut-off",
                "The history stops before the job does, so tasks may be missing.",
                "历史文件在作业结束之前就中断了，可能缺少部分任务。"
            ));
        }
        if self.statement.sql.is_none() && self.hive_stage.is_some() {
            application.remarks.push(note!(
                "statement-in-conf",
                "The statement is in {job}_conf.xml, which is read if it lies beside the history.",
                "SQL 语句在 {job}_conf.xml 中；把它放在历史文件旁边即可读取。",
                job = &application.id
            ));
        }
        application.statements.push(self.statement);
        let [maps, reducers] = self.phases;
        let rows_due = (maps.rows_written.len() >= maps.task_count).then(|| total(maps.rows_written.values().copied()));
        let (kind, name) = reducers.operator.unwrap_or_default();
        let side = Side { shuffle: Some(Shuffle { is_by_key: true, ..Shuffle::default() }), ..Side::default() };
        let stage = |phase: Phase, name: &str| Stage {
            name: self.hive_stage.iter().map(String::as_str).chain([name]).collect::<Vec<_>>().join(" "),
            task_count: phase.task_count,
            tasks: (phase.attempts.into_values())
                .map(|task| Task { end: if task.state == State::Running { self.now } else { task.end }, ..task })
                .collect(),
            ..Stage::default()
        };
        let (maps, mut reducers) = (stage(maps, "map"), stage(reducers, "reduce"));
        start_no_sooner(&mut reducers.tasks, maps.tasks.iter().map(|task| task.end).max().unwrap_or(0));
        reducers.rows_due.extend(rows_due);
        reducers.operators.push(Operator { kind, name: name.to_owned(), sides: vec![side] });
        self.history.stages.extend([maps, reducers].into_iter().filter(|stage| !stage.tasks.is_empty()));
        self.history
    }
}

impl Phase {
    fn ended(&mut self, task: &mut Task, outcome: &str, counters: &Counters<'_>) {
        counters.fill(task);
        self.operator = self.operator.or(counters.operator());
        task.state = match outcome {
            "FINISHED" => State::Succeeded,
            "FAILED" => State::Failed,
            _ => State::Killed,
        };
        // A combiner lets fewer rows through than the map puts out.
        if task.state == State::Succeeded && counters.get("COMBINE_INPUT_RECORDS") == 0 {
            self.rows_written.insert(task.index, counters.get("MAP_OUTPUT_RECORDS"));
        }
    }
}

/// The value of a union, which is wrapped in an object with the name of its type.
fn branch(union: &Value) -> &Value {
    union.as_object().and_then(|wrapper| wrapper.values().next()).unwrap_or(union)
}
