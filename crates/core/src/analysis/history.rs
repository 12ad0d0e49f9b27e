//! What a script has done to each table, statement by statement. Entries are only added, so any moment can be asked.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;

use unskew_sql::tree::TableName;
use unskew_sql::{Column, Span};

use super::Settings;
use super::inlining::Shape;
use crate::EngineError;

/// A point between two statements.
#[derive(Clone, Default)]
pub(super) struct Moment {
    /// How many statements lie before it.
    pub time: usize,
    /// `None` until the first USE, for the database in which the session began.
    pub database: Option<String>,
    pub settings: Settings,
}

/// In the order in which they hide one another.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layer {
    /// It is in no database, and answers only to a name without one.
    TemporaryView,
    TemporaryTable,
    Lasting,
}

/// A table at some moment.
#[derive(Clone)]
pub(super) enum Version {
    /// As the engine has it.
    Stored(TableName),
    /// By its place in the history.
    Made(usize),
}

/// What one statement left under one name.
pub(super) struct Entry {
    pub name: TableName,
    pub layer: Layer,
    pub state: State,
    /// Just before the statement.
    pub at: Moment,
    pub statement: Span,
    /// The statement's first word.
    pub verb: String,
    pub is_creation: bool,
    pub is_bucketed: bool,
    /// The names in the PARTITIONED BY of a creation.
    pub partitions: Vec<String>,
    /// Whether its format may give back other values than were written, as CSV trims them.
    pub is_lossy: bool,
    /// How many versions lie behind this one.
    pub depth: usize,
    /// Of the statement's query, when it ran.
    pub shape: OnceCell<Result<Shape, EngineError>>,
}

#[derive(Clone)]
pub(super) enum State {
    Query(Source),
    /// No rows, and these columns.
    Declared(Vec<Column>),
    Renamed(Version),
    /// No rows, and the columns of that table.
    Emptied(Version),
    Inserted(Version, Insertion),
    Widened(Version, Vec<Column>),
    /// Its columns, with rows that are not known.
    Stale(Version),
    /// Not even its columns are known any more.
    Unknown(Version),
    Dropped,
}

/// The query of a view, or of a CREATE TABLE AS.
#[derive(Clone)]
pub(super) struct Source {
    /// With its variables filled in, as far as they have values.
    pub sql: String,
    pub is_view: bool,
    /// Whether it follows a temporary view that is replaced.
    pub binds_late: bool,
    /// A view's column list.
    pub names: Vec<String>,
    /// The columns that go last.
    pub partitions: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Insertion {
    pub sql: String,
    pub overwrite: bool,
    /// Each with its value as SQL, unless it is dynamic.
    pub partition: Vec<(String, Option<String>)>,
    pub columns: Vec<String>,
}

#[derive(Default)]
pub(super) struct History {
    entries: Vec<Rc<Entry>>,
    /// By the last part of the name. Under the empty name are statements that may touch any table.
    by_table: HashMap<String, Vec<usize>>,
}

impl State {
    /// The version that this one is made from.
    pub fn before(&self) -> Option<&Version> {
        match self {
            Self::Renamed(before) | Self::Emptied(before) | Self::Stale(before) | Self::Unknown(before) => Some(before),
            Self::Inserted(before, _) | Self::Widened(before, _) => Some(before),
            Self::Query(_) | Self::Declared(_) | Self::Dropped => None,
        }
    }
}

impl History {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn entry(&self, id: usize) -> Rc<Entry> {
        self.entries[id].clone()
    }

    /// An entry that only its number leads to.
    pub fn keep(&mut self, entry: Entry) -> usize {
        self.entries.push(Rc::new(entry));
        self.entries.len() - 1
    }

    pub fn add(&mut self, entry: Entry) {
        self.by_table.entry(entry.name.table.clone()).or_default().push(self.entries.len());
        self.keep(entry);
    }

    /// The entries for tables of this name in any database, before `time`, the latest first.
    pub fn of(&self, table: &str, time: usize) -> impl Iterator<Item = (usize, &Entry)> {
        let ids = self.by_table.get(table).map_or(&[][..], Vec::as_slice);
        let earlier = &ids[..ids.partition_point(|&id| self.entries[id].at.time < time)];
        earlier.iter().rev().map(|&id| (id, &*self.entries[id]))
    }

    pub fn tables(&self) -> impl Iterator<Item = &String> {
        self.by_table.keys()
    }
}
