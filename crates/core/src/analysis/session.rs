//! An engine as a script sees it part of the way through: with its variables, its settings and what it has made so far.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use unskew_sql::tree::{TableDefinition, TableName};
use unskew_sql::{Column, Span, Variables, find_variables, is_scheduled};
use unskew_words::say;

use super::ctes::with_database;
use super::history::{Entry, History, Layer, Moment, State, Version};
use super::inlining::{Reading, Shape};
use super::{Budget, Doubt, Settings};
use crate::target::Target;
use crate::{Context, Dialect, Engine, EngineError, Row, Table};

/// Takes SQL as the script spells it. Nothing is written: a table that the script makes is read through its query.
///
/// A clone stays at its moment while the original goes on.
#[derive(Clone)]
pub(crate) struct Session<'a> {
    pub(super) engine: &'a dyn Engine,
    pub variables: Rc<Variables>,
    pub(super) now: Moment,
    pub(super) shared: Rc<Shared>,
    /// Of this moment.
    pub(super) shapes: Rc<RefCell<HashMap<TableName, Result<Shape, EngineError>>>>,
}

/// What a session has in common with its clones.
pub(super) struct Shared {
    pub role: Role,
    dialect: Dialect,
    version: crate::target::Version,
    pub first_variables: Variables,
    pub history: RefCell<History>,
    /// The database in which the session began. Few scripts need it, so the engine is asked late.
    home: OnceCell<String>,
    pub stored: RefCell<HashMap<TableName, Result<Table, EngineError>>>,
    /// Joins on one key send the same probe.
    answers: RefCell<HashMap<String, Vec<Row>>>,
    budget: Budget,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// It stands in for the script, and hands SET and USE on to the engine.
    Rehearse,
    /// It only takes note, and leaves the engine as it is.
    Read,
    /// It holds views that the engine lacks, beneath another session.
    Supply,
}

impl<'a> Session<'a> {
    pub fn new(context: &Context<'a>, role: Role) -> Self {
        let (engine, dialect, version) = (context.engine, context.dialect, context.full_version());
        let first_variables = context.target().first_variables();
        let variables = Rc::new(first_variables.clone());
        let (history, home, stored, answers, budget) = Default::default();
        let shared =
            Rc::new(Shared { role, dialect, version, first_variables, history, home, stored, answers, budget });
        Self { engine, variables, now: Moment::default(), shared, shapes: Rc::default() }
    }

    /// The same moment on another handle to the engine.
    pub(super) fn through<'b>(&self, engine: &'b dyn Engine) -> Session<'b> {
        let Self { variables, now, shared, shapes, .. } = self.clone();
        Session { engine, variables, now, shared, shapes }
    }

    pub fn target(&self) -> Target<'_> {
        Target::new(self.shared.dialect, self.shared.version, &self.variables)
    }

    pub fn budget(&self) -> &Budget {
        &self.shared.budget
    }

    pub fn settings(&self) -> &Settings {
        &self.now.settings
    }

    /// `sql` as the engine must get it. Preparing it twice does no harm.
    pub fn prepare(&self, sql: &str) -> Result<String, EngineError> {
        let (sql, reading) = self.read(sql)?;
        reading.check_has_rows().map(|()| sql)
    }

    /// Also what was read on the way. A table of which no row is known has none.
    pub fn read(&self, sql: &str) -> Result<(String, Reading<'_>), EngineError> {
        let mut reading = Reading::new(self);
        Ok((reading.statement(&self.variables.expand(sql), self.shared.role == Role::Read)?, reading))
    }

    /// Like `read`, for a query that is run later: it keeps its meaning after another USE.
    pub fn read_for_later(&self, sql: &str) -> Result<(String, Reading<'_>), EngineError> {
        let mut reading = Reading::new(self);
        Ok((reading.statement(&self.variables.expand(sql), true)?, reading))
    }

    /// What is not known of the tables that `sql` reads.
    pub fn doubts(&self, sql: &str) -> Vec<Doubt> {
        if self.shared.history.borrow().is_empty() {
            return Vec::new();
        }
        self.read(sql).map(|(_, reading)| reading.doubts()).unwrap_or_default()
    }

    /// A table's columns in the order of `SELECT *`, unless an earlier statement leaves them in doubt.
    pub fn known_columns(&self, name: &TableName) -> Option<Vec<Column>> {
        self.shape(name).ok().filter(|shape| shape.is_closed()).map(|shape| shape.table.columns)
    }

    pub fn qualified(&self, name: &TableName) -> TableName {
        let name = self.filled(name);
        TableName { database: name.database.or_else(|| self.now.database.clone()), ..name }
    }

    /// The statement that made a temporary view or table, if that is what `name` means.
    pub fn temporary(&self, name: &TableName) -> Option<Span> {
        let entry = self.entry(self.find(&self.filled(name), &self.now)?);
        (entry.layer != Layer::Lasting).then(|| self.origin(entry).statement)
    }

    /// The statement whose query gives the rows of a table or view.
    pub fn maker(&self, name: &TableName) -> Option<Span> {
        let mut entry = self.entry(self.find(&self.filled(name), &self.now)?);
        while let State::Renamed(Version::Made(id)) = entry.state {
            entry = self.entry(id);
        }
        matches!(entry.state, State::Query(_)).then_some(entry.statement)
    }

    pub(super) fn filled(&self, name: &TableName) -> TableName {
        TableName::from_dotted(&self.variables.expand(&name.to_string()))
    }

    pub(super) fn entry(&self, id: usize) -> Rc<Entry> {
        self.shared.history.borrow().entry(id)
    }

    /// The first entry of a table's life, as far as the script has it.
    pub(super) fn origin(&self, mut entry: Rc<Entry>) -> Rc<Entry> {
        while let Some(&Version::Made(id)) = entry.state.before().filter(|_| !entry.is_creation) {
            entry = self.entry(id);
        }
        entry
    }

    pub(super) fn stored_definition(&self, name: &TableName) -> Result<Option<TableDefinition>, EngineError> {
        self.engine.definition(&self.absolute(name))
    }

    /// The last entry for what `name` means at a moment.
    pub(super) fn find(&self, name: &TableName, at: &Moment) -> Option<usize> {
        let view = name.database.is_none().then(|| self.find_in(Layer::TemporaryView, name, at.time)).flatten();
        let name = TableName { database: name.database.clone().or_else(|| at.database.clone()), ..name.clone() };
        view.or_else(|| self.find_table(&name, at.time))
    }

    /// Past any temporary view. A name without a database is of the one in which the session began.
    pub(super) fn find_table(&self, name: &TableName, time: usize) -> Option<usize> {
        self.find_in(Layer::TemporaryTable, name, time).or_else(|| self.find_in(Layer::Lasting, name, time))
    }

    pub(super) fn find_in(&self, layer: Layer, name: &TableName, time: usize) -> Option<usize> {
        let history = self.shared.history.borrow();
        let (id, entry) = history.of(&name.table, time).find(|(_, entry)| {
            entry.layer == layer && (layer == Layer::TemporaryView || self.share_database(&entry.name, name))
        })?;
        // Dropping a temporary one uncovers what it hid.
        (layer == Layer::Lasting || !matches!(entry.state, State::Dropped)).then_some(id)
    }

    pub(super) fn share_database<'n>(&'n self, a: &'n TableName, b: &'n TableName) -> bool {
        let database = |name: &'n TableName| {
            name.database.as_deref().unwrap_or_else(|| self.home()).trim_start_matches("spark_catalog.")
        };
        a.database == b.database || database(a) == database(b)
    }

    /// The URL may name it. It must be asked before the first USE.
    pub(super) fn home(&self) -> &str {
        self.shared.home.get_or_init(|| {
            let rows = self.engine.query("SELECT current_database()").unwrap_or_default();
            rows.into_iter().flatten().flatten().next().map_or("default".to_owned(), |name| name.to_lowercase())
        })
    }

    /// `name` as the engine must get it now.
    pub(super) fn absolute(&self, name: &TableName) -> TableName {
        let has_moved = self.now.database.is_some();
        TableName {
            database: name.database.clone().or_else(|| has_moved.then(|| self.home().to_owned())),
            ..name.clone()
        }
    }

    pub(super) fn stored(&self, name: &TableName) -> Result<Table, EngineError> {
        let mut stored = self.shared.stored.borrow_mut();
        stored
            .entry(self.absolute(name))
            .or_insert_with_key(|name| {
                let table = self.engine.table(name)?;
                // Spark gives a view's text as it was written, where the current database was most likely the view's own.
                let qualify = |text: String| {
                    name.database
                        .as_ref()
                        .filter(|it| *it != "global_temp")
                        .and_then(|database| with_database(&text, database))
                        .unwrap_or(text)
                };
                Ok(Table { view: table.view.map(qualify), ..table })
            })
            .clone()
    }

    pub(super) fn check_filled(&self, text: &str) -> Result<(), EngineError> {
        let Some(name) = self.variables.first_unset(text) else { return Ok(()) };
        if self.variables.setting(name).is_some() && text.contains(&format!("${{{name}}}")) {
            return Err(EngineError::Invalid(say!(
                "`{name}` is a setting, with which Hive fills only ${{hiveconf:{name}}}; write that, or give --hivevar \
                 {name}=VALUE, or --engine spark",
                "`{name}` 是参数，Hive 只会用它替换 ${{hiveconf:{name}}}；请改成这种写法，或指定 --hivevar {name}=VALUE，\
                 或 --engine spark"
            )));
        }
        if find_variables(text).any(|(span, other)| other == name && is_scheduled(&text[span])) {
            return Err(EngineError::Invalid(say!(
                "the variable `{name}` has no value; give the day of the run with --date, as in --date 2026-01-02",
                "变量 `{name}` 没有赋值；请用 --date 指定调度日期，如 --date 2026-01-02"
            )));
        }
        let (flag, name) = match name.strip_prefix("hiveconf:") {
            Some(name) => ("--hiveconf", name),
            None => ("--hivevar", name.trim_start_matches("hivevar:")),
        };
        let quote = if name.chars().all(|c| c.is_alphanumeric() || "_.:-".contains(c)) {
            ""
        } else if name.contains('"') {
            "'"
        } else {
            "\""
        };
        Err(EngineError::Invalid(say!(
            "the variable `{name}` has no value; give it one with {flag} {quote}{name}=VALUE{quote}",
            "变量 `{name}` 没有赋值；请用 {flag} {quote}{name}=VALUE{quote} 指定"
        )))
    }

    fn shape(&self, name: &TableName) -> Result<Shape, EngineError> {
        self.check_filled(&self.variables.expand(&name.to_string()))?;
        let name = self.filled(name);
        if let Some(known) = self.shapes.borrow().get(&name) {
            return known.clone();
        }
        let shape = Reading::new(self).shape(&self.version(&name, &self.now), self.now.time);
        self.shapes.borrow_mut().insert(name, shape.clone());
        shape
    }

    fn ask<T>(&self, sql: &str, question: impl FnOnce(&str) -> Result<T, EngineError>) -> Result<T, EngineError> {
        let (sql, reading) = self.read(sql)?;
        reading.check_has_rows()?;
        question(&sql).map_err(|error| reading.explain(error))
    }
}

impl Engine for Session<'_> {
    fn table(&self, name: &TableName) -> Result<Table, EngineError> {
        self.shape(name).map(|shape| shape.table)
    }

    fn definition(&self, name: &TableName) -> Result<Option<TableDefinition>, EngineError> {
        let mut version = self.version(&self.filled(name), &self.now);
        loop {
            version = match version {
                Version::Stored(name) => return self.stored_definition(&name),
                Version::Made(id) => match self.entry(id).state.before() {
                    Some(before) => before.clone(),
                    None => return Ok(None),
                },
            };
        }
    }

    fn is_bucketed(&self, name: &TableName) -> Result<bool, EngineError> {
        let mut version = self.version(&self.filled(name), &self.now);
        loop {
            let entry = match version {
                Version::Stored(name) => return self.engine.is_bucketed(&self.absolute(&name)),
                Version::Made(id) => self.entry(id),
            };
            version = match entry.state.before() {
                // What may have buckets is taken to have them.
                _ if entry.is_bucketed || matches!(entry.state, State::Unknown(_)) => return Ok(true),
                Some(before) => before.clone(),
                None => return Ok(false),
            };
        }
    }

    fn columns(&self, sql: &str) -> Result<Vec<Column>, EngineError> {
        let (sql, reading) = self.read(sql)?;
        self.engine.columns(&sql).map_err(|error| reading.explain(error))
    }

    fn query(&self, sql: &str) -> Result<Vec<Row>, EngineError> {
        self.ask(sql, |sql| self.engine.query(sql))
    }

    fn probe(&self, sql: &str) -> Result<Vec<Row>, EngineError> {
        self.ask(sql, |sql| {
            if let Some(rows) = self.shared.answers.borrow().get(sql) {
                return Ok(rows.clone());
            }
            let rows = self.shared.budget.probe(self.engine, sql)?;
            self.shared.answers.borrow_mut().insert(sql.to_owned(), rows.clone());
            Ok(rows)
        })
    }

    fn shares_passes(&self) -> bool {
        self.engine.shares_passes()
    }

    fn survey(&self, sql: &str) -> Result<Option<Vec<Row>>, EngineError> {
        self.ask(sql, |sql| self.engine.survey(sql))
    }

    fn configure(&self, sql: &str) -> Result<(), EngineError> {
        self.shared.answers.borrow_mut().clear();
        if matches!(self.shared.role, Role::Rehearse | Role::Supply) { self.engine.configure(sql) } else { Ok(()) }
    }

    fn plan(&self, sql: &str) -> Result<Option<String>, EngineError> {
        self.ask(sql, |sql| self.engine.plan(sql))
    }

    fn plan_with(&self, sql: &str, settings: &[(&str, &str)]) -> Result<Option<String>, EngineError> {
        self.ask(sql, |sql| self.engine.plan_with(sql, settings))
    }

    fn table_bytes(&self, name: &TableName) -> Result<Option<u64>, EngineError> {
        match self.version(&self.filled(name), &self.now) {
            Version::Stored(name) => self.engine.table_bytes(&self.absolute(&name)),
            Version::Made(_) => Ok(None),
        }
    }

    fn input_bytes(&self, sql: &str) -> Result<Option<u64>, EngineError> {
        self.ask(sql, |sql| self.engine.input_bytes(sql))
    }

    fn minor_version(&self) -> Option<u32> {
        self.shared.version.minor
    }

    fn row_hash(&self) -> Option<&'static str> {
        self.engine.row_hash()
    }

    fn applies_settings(&self) -> bool {
        self.engine.applies_settings()
    }
}
