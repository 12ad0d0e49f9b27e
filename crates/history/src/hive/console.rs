//! What beeline printed. It names the vertex that is stuck, but counts no task's rows.
//!
//! The output of `yarn logs` is read here too, for the Tez history inside it.

use std::io;

use chrono::NaiveDateTime;
use unskew_words::{Note, note};

use super::tez::{self, Dags};
use crate::files::Lines;
use crate::format::unknown_format;
use crate::model::{Engine, History, Statement};
use crate::{Finding, Load};

const MAX_SQL_BYTES: usize = 1 << 20;
const STATUSES: &[&str] = &["NEW", "INITIALIZING", "INITED", "RUNNING", "SUCCEEDED", "FAILED", "KILLED", "TERMINATING"];
const LEVELS: &[&str] = &["INFO", "WARN", "ERROR", "DEBUG"];

/// Of the last statement in it.
#[derive(Default)]
struct Console {
    id: String,
    engine: Option<Engine>,
    sql: String,
    is_in_sql: bool,
    vertices: Vec<Vertex>,
    reducers: u64,
    /// By the timestamps, or else by the time that the table says has elapsed.
    now: Option<u64>,
    has_timestamps: bool,
}

/// For MapReduce the tasks are percents.
struct Vertex {
    name: String,
    done: u64,
    running: u64,
    tasks: u64,
    /// When it was first seen so.
    since: Option<u64>,
}

pub fn read(lines: &mut Lines<'_>) -> io::Result<History> {
    let (mut console, mut dags) = (Console::default(), Dags::default());
    lines.each(|line| {
        if tez::is_record(line) {
            return dags.take_record(line);
        }
        // A terminal's table is drawn over itself.
        line.split('\r').for_each(|line| console.take(&without_escapes(line)));
        Ok(())
    })?;
    if dags.is_empty() { console.finish() } else { Ok(dags.finish(lines.is_cut)) }
}

impl Console {
    fn take(&mut self, line: &str) {
        let stamp = line.get(..19).and_then(|it| NaiveDateTime::parse_from_str(it, "%Y-%m-%d %H:%M:%S").ok());
        let (level, message) = line.split_once(':').unwrap_or_default();
        let is_message = LEVELS.contains(&level.trim());
        if is_message && message.trim_start().starts_with(|first: char| first.is_ascii_digit()) {
            return self.take(message.trim_start());
        }
        if let Some(stamp) = stamp {
            (self.now, self.has_timestamps) = (u64::try_from(stamp.and_utc().timestamp_millis()).ok(), true);
        }
        self.is_in_sql &=
            !is_message && stamp.is_none() && !line.starts_with("-----") && self.sql.len() < MAX_SQL_BYTES;
        if self.is_in_sql {
            self.sql += &format!("\n{line}");
        } else if let Some((_, sql)) = line.split_once("ing command(queryId=").and_then(|it| it.1.split_once("): ")) {
            // A Tez session keeps its application.
            *self = Self { id: std::mem::take(&mut self.id), sql: sql.to_owned(), is_in_sql: true, ..Self::default() };
        } else {
            self.progress(&line.split_whitespace().take(2_000).collect::<Vec<_>>());
        }
    }

    fn progress(&mut self, words: &[&str]) {
        let number = |word: &str| word.trim_matches([',', '%', ';']).parse::<u64>().ok();
        for at in 0..words.len() {
            match words[at..] {
                ["Map" | "Reducer", vertex, state, ..] if vertex.ends_with(':') => {
                    let Some((done, tasks)) = state.split_once('/') else { continue };
                    let (done, running) = done.split_once("(+").unwrap_or((done, "0"));
                    let running = running.split([',', ')']).next().and_then(number);
                    let name = format!("{} {}", words[at], vertex.trim_end_matches(':'));
                    self.saw(Engine::Tez, name, [number(done), running, number(tasks)]);
                }
                ["Map" | "Reducer", vertex, ref rest @ ..] if at == 0 && number(vertex).is_some() => {
                    let counts = rest.iter().position(|word| STATUSES.contains(word)).map(|status| &rest[status + 1..]);
                    if let Some(&[tasks, done, running, ..]) = counts {
                        self.saw(Engine::Tez, format!("{} {vertex}", words[0]), [done, running, tasks].map(number));
                    }
                }
                [stage, "map", "=", map, "reduce", "=", reduce, ..] if stage.starts_with("Stage-") => {
                    self.saw(Engine::MapReduce, format!("{stage} map"), [number(map), Some(1), Some(100)]);
                    self.saw(Engine::MapReduce, format!("{stage} reduce"), [number(reduce), Some(1), Some(100)]);
                }
                ["of", "reducers:", count, ..] => self.reducers = number(count).unwrap_or(0),
                ["ELAPSED", "TIME:", seconds, ..] if !self.has_timestamps => {
                    self.now = seconds.parse::<f64>().ok().map(|seconds| (seconds * 1000.0) as u64);
                    self.vertices.iter_mut().for_each(|vertex| vertex.since = vertex.since.or(self.now));
                }
                ["id" | "=", id, ..] if id.starts_with("application_") || id.starts_with("job_") => {
                    self.id = id.chars().take_while(|it| it.is_ascii_alphanumeric() || *it == '_').collect();
                }
                _ => {}
            }
        }
    }

    fn saw(&mut self, engine: Engine, name: String, counts: [Option<u64>; 3]) {
        let [Some(done), Some(running), Some(tasks)] = counts else { return };
        self.engine = Some(engine);
        // The table gives its time below its rows.
        let vertex = Vertex { name, done, running, tasks, since: self.now.filter(|_| self.has_timestamps) };
        let has_room = self.vertices.len() < 1_000;
        match self.vertices.iter_mut().find(|known| known.name == vertex.name) {
            Some(known) if known.done == done => *known = Vertex { since: known.since, ..vertex },
            Some(known) => *known = vertex,
            None => self.vertices.extend(has_room.then_some(vertex)),
        }
    }

    fn finish(self) -> io::Result<History> {
        let mut history = History::default();
        history.application.engine = self.engine.ok_or_else(unknown_format)?;
        let mut statement = Statement::default();
        statement.describe(&self.sql);
        history.application.statements.push(statement);
        history.application.id.clone_from(&self.id);
        // Those after it only wait for it.
        let unfinished = self.vertices.iter().rev().filter(|vertex| vertex.done < vertex.tasks && vertex.running > 0);
        let is_on_tez = self.engine == Some(Engine::Tez);
        match unfinished.max_by_key(|it| if is_on_tez { it.done.saturating_mul(1000) / it.tasks } else { 0 }) {
            Some(vertex) => history.stalled.push(Finding {
                stage: vertex.name.clone(),
                lost: self.now.zip(vertex.since).map_or(0, |(now, since)| now.saturating_sub(since)),
                load: Load { tasks: if is_on_tez { vertex.tasks } else { self.reducers } as usize, ..Load::default() },
                notes: self.notes(vertex, is_on_tez),
                ..Finding::default()
            }),
            None => history.application.remarks.push(note!(
                "nothing-running",
                "Nothing is running at the end of this output, which counts no task's rows. {fetch}",
                "这段输出的末尾没有正在运行的任务，而且其中没有各任务的行数。{fetch}",
                fetch = self.fetch(is_on_tez)
            )),
        }
        Ok(history)
    }

    fn notes(&self, &Vertex { done, running, tasks, .. }: &Vertex, is_on_tez: bool) -> Vec<Note> {
        let progress = match is_on_tez {
            true => note!(
                "tasks-done",
                "It stands at {done} of {tasks} tasks, with {running} running.",
                "{tasks} 个任务中完成了 {done} 个，还有 {running} 个在运行。",
                done,
                tasks,
                running
            ),
            false => note!("percent-done", "It stands at {done}%.", "进度停在 {done}%。", done),
        };
        vec![progress, self.fetch(is_on_tez)]
    }

    fn fetch(&self, is_on_tez: bool) -> Note {
        let id = |unknown| if self.id.is_empty() { unknown } else { self.id.as_str() };
        match is_on_tez {
            true => tez_history(id("APPLICATION")),
            false => note!(
                "fetch-mapreduce-history",
                "For each task's rows, triage {job}-*.jhist and {job}_conf.xml, from the folder that \
                 mapreduce.jobhistory.done-dir names. They are there once the job has ended or is killed. Until then, \
                 `unskew diagnose` on its script asks the data.",
                "要查看各任务的行数，请对 mapreduce.jobhistory.done-dir 目录下的 {job}-*.jhist 和 {job}_conf.xml 运行 \
                 triage。作业结束或被终止后才有这两个文件。在此之前，可以对脚本运行 `unskew diagnose` 查询数据。",
                job = id("JOB")
            ),
        }
    }
}

pub fn tez_history(application: &str) -> Note {
    note!(
        "fetch-tez-history",
        "For each task's rows, triage its history: the output of `yarn logs -applicationId {application}`, which holds \
         history.txt.appattempt_*, or the files dag_data/*/dag_{numbers}_* under tez.history.logging.proto-base-dir.",
        "要查看各任务的行数，请对它的历史文件运行 triage：`yarn logs -applicationId {application}` 的输出（其中含有 \
         history.txt.appattempt_*），或 tez.history.logging.proto-base-dir 下的 dag_data/*/dag_{numbers}_*。",
        application,
        numbers = application.trim_start_matches("application_")
    )
}

fn without_escapes(line: &str) -> String {
    let mut pieces = line.split('\u{1b}');
    let start = pieces.next().unwrap_or_default();
    let rest = pieces.map(|piece| piece.split_once(|it: char| it.is_ascii_alphabetic()).map_or("", |(_, rest)| rest));
    [start].into_iter().chain(rest).collect()
}
