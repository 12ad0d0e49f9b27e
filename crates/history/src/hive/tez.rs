//! Tez's history: a DAG for each statement, and a vertex for each stage.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use serde_json::Value;
use unskew_words::note;

use super::counters::Counters;
use super::{start_no_sooner, task_index};
use crate::files::Lines;
use crate::json::parsed;
use crate::model::{Census, Engine, History, Shuffle, Stage, State, Statement, Task, total};
use crate::{Operator, OperatorKind, Side};

const COUNTER_FIELDS: [&str; 5] = ["counterGroups", "counterGroupName", "counters", "counterName", "counterValue"];

/// As both the simple and the proto history have it.
pub struct Event<'a> {
    pub kind: &'a str,
    /// Of the DAG, the vertex or the attempt.
    pub id: &'a str,
    pub time: u64,
    pub node: Option<&'a str>,
    pub info: &'a Value,
}

#[derive(Default)]
pub struct Dags {
    /// By the numbers in their ids.
    dags: BTreeMap<String, Dag>,
    census: Census,
    now: u64,
}

#[derive(Default)]
struct Dag {
    statement: Statement,
    /// The tables that each vertex reads, by its name.
    aliases: BTreeMap<String, Vec<String>>,
    edges: Vec<Edge>,
    vertices: BTreeMap<String, Vertex>,
}

struct Edge {
    from: String,
    to: String,
    is_shuffle: bool,
}

#[derive(Default)]
struct Vertex {
    name: String,
    task_count: usize,
    /// By their ids.
    attempts: BTreeMap<String, Task>,
    operator: Option<(OperatorKind, &'static str)>,
    /// By the task's index.
    rows_written: BTreeMap<u32, u64>,
}

pub fn is_record(line: &str) -> bool {
    line.starts_with('{') && line.contains("\"TEZ_") && line.contains("\"entity")
}

pub fn read(lines: &mut Lines<'_>) -> io::Result<History> {
    let mut dags = Dags::default();
    lines.each(|line| dags.take_record(line))?;
    Ok(dags.finish(lines.is_cut))
}

impl Dags {
    /// A line of the simple history, whose fields have been renamed between versions.
    pub fn take_record(&mut self, line: &str) -> io::Result<()> {
        fn either<'a>(value: &'a Value, [old, new]: [&str; 2]) -> &'a Value {
            value.get(old).unwrap_or(&value[new])
        }
        let record: Value = parsed(line)?;
        let (event, id) = (&record["events"][0], ["entity", "entityId"]);
        let mut related = record["relatedEntities"].as_array().into_iter().flatten();
        let node = related.find(|it| either(it, ["entitytype", "entityType"]) == "nodeId");
        self.take(&Event {
            kind: either(event, ["eventtype", "eventType"]).as_str().unwrap_or_default(),
            id: either(&record, id).as_str().unwrap_or_default(),
            time: event["ts"].as_u64().unwrap_or(0),
            node: node.and_then(|node| either(node, id).as_str()),
            info: either(&record, ["otherinfo", "otherInfo"]),
        })
    }

    pub fn take(&mut self, event: &Event<'_>) -> io::Result<()> {
        self.now = self.now.max(event.time);
        let parts: Vec<&str> = event.id.splitn(7, '_').collect();
        let ["dag" | "vertex" | "attempt", started, application, number, rest @ ..] = &parts[..] else { return Ok(()) };
        let dag = self.dags.entry(format!("{started}_{application}_{number:0>9}")).or_default();
        match (event.kind, rest) {
            ("DAG_SUBMITTED", []) => dag.submitted(event),
            ("DAG_FINISHED", []) => {
                (dag.statement.end, dag.statement.has_succeeded) = (event.time, event.info["status"] == "SUCCEEDED");
            }
            (_, [vertex]) => {
                let vertex = dag.vertices.entry((*vertex).to_owned()).or_default();
                event.info["vertexName"].as_str().inspect(|name| vertex.name = (*name).to_owned());
                // The number falls where Tez merges small reducers.
                event.info["numTasks"].as_u64().inspect(|&count| vertex.task_count = count as usize);
            }
            ("TASK_ATTEMPT_STARTED" | "TASK_ATTEMPT_FINISHED", [vertex, _, _]) => {
                dag.attempt(vertex, event, &mut self.census)?;
            }
            _ => {}
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.dags.is_empty()
    }

    pub fn finish(self, is_cut: bool) -> History {
        let mut history = History::default();
        let id = self.dags.keys().next().and_then(|dag| dag.rsplit_once('_'));
        history.application.id = id.map(|(numbers, _)| format!("application_{numbers}")).unwrap_or_default();
        history.application.engine = Engine::Tez;
        if is_cut || self.dags.values().any(|dag| dag.statement.end == 0) {
            history.application.remarks.push(note!(
                "cut-off",
                "The history stops before its last statement does, so tasks may be missing.",
                "历史文件在最后一条语句结束之前就中断了，可能缺少部分任务。"
            ));
        }
        self.dags.into_values().for_each(|dag| dag.close(self.now, &mut history));
        history
    }
}

impl Dag {
    fn submitted(&mut self, event: &Event<'_>) {
        let plan = &event.info["dagPlan"];
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
        self.statement.start = event.time;
        self.statement.describe(&text(&plan["dagContext"]["description"]));
        // Before Hive 2, it is JSON in a string.
        if let Ok(info) = parsed::<Value>(&text(&plan["dagInfo"])) {
            self.statement.describe(&text(&info["description"]));
        }
        for vertex in list(&plan["vertices"]) {
            // That of a subquery may stand before a colon.
            let alias = |input: &Value| text(&input["name"]).rsplit(':').next().map(str::to_lowercase);
            let inputs = list(&vertex["additionalInputs"]).iter().filter_map(alias).collect();
            self.aliases.insert(text(&vertex["vertexName"]), inputs);
        }
        let edge = |edge: &Value| Edge {
            from: text(&edge["inputVertexName"]),
            to: text(&edge["outputVertexName"]),
            is_shuffle: edge["dataMovementType"] == "SCATTER_GATHER",
        };
        self.edges = list(&plan["edges"]).iter().map(edge).collect();
    }

    fn attempt(&mut self, vertex: &str, event: &Event<'_>, census: &mut Census) -> io::Result<()> {
        let vertex = self.vertices.entry(vertex.to_owned()).or_default();
        let Some(index) = task_index(event.id) else { return Ok(()) };
        let mut task = vertex.attempts.remove(event.id).map_or_else(|| census.task(index, "", event.time), Ok)?;
        if let Some(node) = event.node.or(event.info["nodeId"].as_str()) {
            task.host = census.host(node.rsplit_once(':').map_or(node, |(host, _)| host));
        }
        if event.kind == "TASK_ATTEMPT_FINISHED" {
            // One that was killed before it started has no start.
            task.start = event.info["startTime"].as_u64().filter(|&start| start > 0).unwrap_or(task.start);
            task.end = event.time;
            task.state = match event.info["status"].as_str() {
                Some("SUCCEEDED") => State::Succeeded,
                Some("FAILED") => State::Failed,
                _ => State::Killed,
            };
            let counters = Counters::of(&event.info["counters"], COUNTER_FIELDS);
            counters.fill(&mut task);
            let parents = self.edges.iter().filter(|edge| edge.is_shuffle && edge.to == vertex.name);
            let rows: Vec<_> = parents.map(|edge| counters.rows_from(&edge.from)).collect();
            if rows.iter().any(Option::is_some) {
                task.rows_by_shuffle = rows.into_iter().map(Option::unwrap_or_default).collect();
            }
            vertex.operator = vertex.operator.or(counters.operator());
            if task.state == State::Succeeded {
                vertex.rows_written.insert(index, counters.get("OUTPUT_RECORDS"));
            }
        }
        vertex.attempts.insert(event.id.to_owned(), task);
        Ok(())
    }

    fn close(mut self, now: u64, history: &mut History) {
        let end = if self.statement.end == 0 { now } else { self.statement.end };
        let before = history.stages.len();
        for (number, vertex) in self.vertices.iter().filter(|(_, vertex)| !vertex.attempts.is_empty()) {
            let running_on = |task: &Task| if task.state == State::Running { end } else { task.end };
            let mut tasks: Vec<Task> =
                vertex.attempts.values().map(|it| Task { end: running_on(it), ..it.clone() }).collect();
            let edges = || self.edges.iter().filter(|edge| edge.to == vertex.name);
            let parents = edges().filter_map(|edge| self.vertex(&edge.from)).flat_map(|it| it.attempts.values());
            start_no_sooner(&mut tasks, parents.map(running_on).max().unwrap_or(0));
            let shuffles = || edges().filter(|edge| edge.is_shuffle);
            let rows_due: Option<Vec<u64>> = shuffles().map(|edge| self.rows_sent(edge)).collect();
            let side = |(slot, edge): (usize, &Edge)| Side {
                aliases: self.aliases_behind(&edge.from),
                shuffle: Some(Shuffle { slot, is_by_key: true, rows: self.rows_sent(edge), ..Shuffle::default() }),
                ..Side::default()
            };
            let sides: Vec<Side> = shuffles().enumerate().map(side).collect();
            let (kind, name) = vertex.operator.unwrap_or_default();
            let operator = Operator { kind, name: name.to_owned(), sides };
            history.stages.push(Stage {
                name: if vertex.name.is_empty() { number } else { &vertex.name }.clone(),
                statement: history.application.statements.len(),
                task_count: vertex.task_count,
                tasks,
                operators: Some(operator).into_iter().filter(|operator| !operator.sides.is_empty()).collect(),
                tables: self.aliases.get(&vertex.name).cloned().unwrap_or_default(),
                rows_due: rows_due.filter(|rows| !rows.is_empty()).map(total).into_iter().collect(),
                ..Stage::default()
            });
        }
        if history.stages.len() > before {
            self.statement.end = end;
            history.application.statements.push(self.statement);
        }
    }

    fn vertex(&self, name: &str) -> Option<&Vertex> {
        self.vertices.values().find(|vertex| vertex.name == name)
    }

    /// A vertex counts the rows for all its edges together.
    fn rows_sent(&self, edge: &Edge) -> Option<u64> {
        let is_only = self.edges.iter().filter(|other| other.from == edge.from).count() == 1;
        let parent = self.vertex(&edge.from).filter(|it| is_only && it.rows_written.len() >= it.task_count)?;
        Some(total(parent.rows_written.values().copied()))
    }

    fn aliases_behind(&self, vertex: &str) -> Vec<String> {
        let (mut aliases, mut seen, mut pending) = (Vec::new(), BTreeSet::new(), vec![vertex]);
        while let Some(next) = pending.pop() {
            if seen.insert(next) {
                aliases.extend(self.aliases.get(next).into_iter().flatten().cloned());
                pending.extend(self.edges.iter().filter(|edge| edge.to == next).map(|edge| edge.from.as_str()));
            }
        }
        aliases
    }
}
