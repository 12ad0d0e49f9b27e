//! What every engine's log is read into. Times are in milliseconds, and moments count from 1970.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;
use std::sync::Arc;

use unskew_words::{Note, say};

use crate::{Finding, invalid};

/// Of one application. Each takes some 150 bytes.
const MAX_TASKS: usize = 20_000_000;
const QUERY_STARTS: &[&str] =
    &["select", "with", "insert", "create", "from", "merge", "update", "delete", "cache", "replace"];

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Application {
    pub id: String,
    pub name: String,
    pub engine: Engine,
    pub version: Option<String>,
    /// Those that ran a stage.
    pub statements: Vec<Statement>,
    /// Every value that a setting had, secrets among them.
    pub settings: BTreeSet<(String, String)>,
    /// What limits the findings, such as a log that is cut off.
    pub remarks: Vec<Note>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    #[default]
    Spark,
    Tez,
    MapReduce,
}

/// One run of a statement. The jobs of a Spark application that are not SQL count as one.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Statement {
    /// With its variables filled in.
    pub sql: Option<String>,
    /// The name of the file that started it, where there is no SQL.
    pub called_from: Option<String>,
    /// What its author called it, where there is no SQL.
    pub description: Option<String>,
    /// By the plan.
    pub tables: BTreeSet<String>,
    /// Those that it reads, each after its table.
    pub columns: BTreeSet<String>,
    pub steps: BTreeSet<Step>,
    pub target: Option<String>,
    pub conditions: BTreeSet<Condition>,
    /// Those that the session changed, and those that decide whether a join is shuffled.
    pub settings: BTreeMap<String, String>,
    pub start: u64,
    pub end: u64,
    pub has_succeeded: bool,
    /// Of one of its stages, the log does not tell whether it is skewed.
    pub may_hide_skew: bool,
}

/// A join, a window or the like, in a statement's plan.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Step {
    pub kind: OperatorKind,
    pub(crate) join_type: Option<&'static str>,
    /// Of its columns and functions.
    pub names: BTreeSet<String>,
}

/// A filter of the plan that compares a column with a constant.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Condition {
    pub column: String,
    /// As SQL spells it, such as `>=`.
    pub operator: String,
    pub value: String,
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Operator {
    pub kind: OperatorKind,
    /// As the engine calls it.
    pub name: String,
    /// A join on Spark has the left one first.
    pub sides: Vec<Side>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum OperatorKind {
    Join,
    Window,
    Aggregate,
    Distribution,
    Sort,
    Generator,
    #[default]
    Unknown,
}

/// One input of an operator.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Side {
    /// The columns that its key reads.
    pub key: Vec<String>,
    /// That of the key comes first.
    pub tables: Vec<String>,
    /// Tez names no tables, but their aliases.
    pub aliases: Vec<String>,
    /// How many the shuffle was planned with.
    pub partitions: Option<u32>,
    pub(crate) shuffle: Option<Shuffle>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Shuffle {
    /// Its place in `Task::rows_by_shuffle`.
    pub slot: usize,
    /// Otherwise tasks get their rows in turn, or by the task that wrote them.
    pub is_by_key: bool,
    /// Adaptive execution merged small partitions.
    pub is_coalesced: bool,
    /// Adaptive execution split large ones.
    pub is_split: bool,
    /// All that were written to it, where tasks do not count each shuffle.
    pub rows: Option<u64>,
    /// Values that are often hot, each with the task that would get it.
    pub usual_values: Vec<(Option<&'static str>, u32)>,
}

/// An application with all its tasks.
#[derive(Default)]
pub(crate) struct History {
    pub application: Application,
    pub stages: Vec<Stage>,
    /// Stages of which only the progress is known.
    pub stalled: Vec<Finding>,
}

/// One attempt of a Spark stage, a Tez vertex, or the maps or the reducers of a MapReduce job.
#[derive(Default)]
pub(crate) struct Stage {
    pub name: String,
    pub attempt: u32,
    /// Its place in `Application::statements`.
    pub statement: usize,
    /// As planned, or 0.
    pub task_count: usize,
    /// Every attempt of each.
    pub tasks: Vec<Task>,
    /// In the order in which rows pass them.
    pub operators: Vec<Operator>,
    /// The one that makes the most rows in a single task.
    pub multiplier: Option<usize>,
    /// The tables that it reads itself.
    pub tables: Vec<String>,
    /// Its tasks then belong to different arms.
    pub has_union: bool,
    /// The rows that were written for it, by shuffle. One entry stands for all where they cannot be told apart.
    pub rows_due: Vec<u64>,
    pub sizing: Sizing,
    /// It was seen running, and not in a log.
    pub is_live: bool,
}

/// What Spark's settings ask of a stage's tasks.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sizing {
    /// Adaptive execution merges partitions up to this size,
    pub advised_bytes: u64,
    /// or to less if that gives fewer tasks than this,
    pub least_tasks: u64,
    /// but adds what is smaller than this to a neighbour.
    pub least_bytes: u64,
    /// Of a shuffle by key.
    pub partitions: u32,
}

#[derive(Clone, Default)]
pub(crate) struct Task {
    pub index: u32,
    pub host: Arc<str>,
    pub start: u64,
    /// For one that runs, the last moment that is known.
    pub end: u64,
    pub state: State,
    pub gc_time: u64,
    pub fetch_time: u64,
    /// In the engine's unit.
    pub spilled: u64,
    pub shuffle_rows: u64,
    pub shuffle_bytes: u64,
    /// Distinct keys, which only Hive's engines count.
    pub shuffle_keys: u64,
    pub input_rows: u64,
    pub input_bytes: u64,
    /// The most that it wrote, or that one of its joins made.
    pub output_rows: u64,
    pub rows_by_shuffle: Box<[u64]>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum State {
    #[default]
    Running,
    Succeeded,
    Failed,
    Killed,
}

/// Counts an application's tasks, and keeps each host's name once.
#[derive(Default)]
pub(crate) struct Census {
    hosts: HashSet<Arc<str>>,
    tasks: usize,
}

impl Census {
    pub fn task(&mut self, index: u32, host: &str, start: u64) -> io::Result<Task> {
        self.tasks += 1;
        if self.tasks > MAX_TASKS {
            return Err(invalid(say!("it has more than {MAX_TASKS} tasks", "任务数超过了 {MAX_TASKS}")));
        }
        Ok(Task { index, host: self.host(host), start, end: start, ..Task::default() })
    }

    pub fn host(&mut self, name: &str) -> Arc<str> {
        self.hosts.get(name).cloned().unwrap_or_else(|| {
            let name: Arc<str> = name.into();
            self.hosts.insert(name.clone());
            name
        })
    }
}

impl Engine {
    pub fn name(self) -> &'static str {
        match self {
            Self::Spark => "spark",
            Self::Tez => "tez",
            Self::MapReduce => "mapreduce",
        }
    }
}

impl Statement {
    /// Takes what the engine shows for a job: SQL, a call site such as `collect at job.py:7`, or anything else.
    pub(crate) fn describe(&mut self, text: &str) {
        if let [_, "at", place] = text.splitn(4, ' ').collect::<Vec<_>>()[..]
            && let Some((path, _)) = place.rsplit_once(':').filter(|(_, line)| line.parse::<u32>().is_ok())
        {
            self.called_from = path.rsplit(['/', '\\']).next().map(str::to_owned);
            return;
        }
        let first = unskew_sql::split(text).first().map_or("", |&span| text[span].trim_start_matches(['(', ' ']));
        let word = first.split(|next: char| !next.is_alphabetic()).next().unwrap_or_default();
        // One of the two places that hold it may be cut short.
        let is_fuller = self.sql.as_ref().is_none_or(|known| known.len() < text.len());
        let is_query = QUERY_STARTS.iter().any(|start| word.eq_ignore_ascii_case(start));
        if is_query && is_fuller {
            (self.sql, self.description) = (Some(text.to_owned()), None);
        }
        // Later ones are Spark's own, as for a broadcast.
        if self.sql.is_none() && self.called_from.is_none() && self.description.is_none() && !text.trim().is_empty() {
            self.description = Some(text.to_owned());
        }
    }
}

impl Operator {
    /// One without PARTITION BY, all of whose rows go to one task.
    pub fn is_global_window(&self) -> bool {
        let is_single = |side: &Side| side.shuffle.as_ref().is_some_and(|shuffle| !shuffle.is_by_key);
        self.kind == OperatorKind::Window && self.sides.iter().any(|side| side.key.is_empty() && is_single(side))
    }
}

impl OperatorKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Join => "join",
            Self::Window => "window",
            Self::Aggregate => "aggregate",
            Self::Distribution => "distribution",
            Self::Sort => "sort",
            Self::Generator => "generator",
            Self::Unknown => "unknown",
        }
    }
}

impl Stage {
    pub fn shuffles(&self) -> impl Iterator<Item = &Shuffle> {
        self.operators.iter().flat_map(|operator| &operator.sides).filter_map(|side| side.shuffle.as_ref())
    }

    /// The side that a task read most of, with its operator; failing counts, the first that is shuffled.
    pub fn source_of(&self, task: &Task) -> Option<(&Operator, &Side, &Shuffle)> {
        let slot = task.heavy_slot();
        self.operators.iter().find_map(|operator| {
            let mut shuffled = operator.sides.iter().filter_map(|side| Some((operator, side, side.shuffle.as_ref()?)));
            shuffled.find(|(_, _, shuffle)| slot.is_none_or(|slot| slot == shuffle.slot))
        })
    }
}

impl Task {
    pub fn time(&self) -> u64 {
        self.end.saturating_sub(self.start)
    }

    /// That of the shuffle that it read most of.
    pub fn heavy_slot(&self) -> Option<usize> {
        (0..self.rows_by_shuffle.len()).filter(|&slot| self.reads(slot)).max_by_key(|&slot| self.rows_by_shuffle[slot])
    }

    pub fn reads(&self, slot: usize) -> bool {
        self.rows_by_shuffle.get(slot).is_some_and(|&rows| rows > 0)
    }
}

/// A log may hold any number.
pub(crate) fn total(numbers: impl IntoIterator<Item = u64>) -> u64 {
    numbers.into_iter().fold(0, u64::saturating_add)
}
