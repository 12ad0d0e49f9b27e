//! What each kind of statement leaves behind. One that is not followed leaves the tables that it may touch in doubt.

use std::rc::Rc;

use unskew_sql::tree::{Action, Ident, Output, Statement, StatementKind, TableName, Target};
use unskew_sql::{Span, parse};

use super::Session;
use super::history::{Entry, Insertion, Layer, Moment, State, Version};
use super::settings::TIME_ZONE;
use crate::{Engine, EngineError};

/// A table that is changed more often than this counts as unknown.
const MAX_VERSIONS: usize = 100;
/// Commands of the client that touch neither files nor tables.
const IDLE_COMMANDS: &[&str] = &["!set", "!echo", "!date", "!ls", "!pwd", "!q", "!quit", "!exit", "quit", "exit"];
/// Those that may run any statement. Any other runs a program, which may change files.
const SCRIPT_COMMANDS: &[&str] = &["source", "!run", "!sql", "!connect", "!reconnect", "!hive", "!beeline"];

/// What a statement does. Of a query only the header is read.
pub(crate) fn action_of(text: &str, statement: &Statement) -> Action {
    let end = match &statement.kind {
        StatementKind::Query(outputs) if statement.partial.is_none() => match outputs.last() {
            Some(Output { target: Target::Client, .. }) | None => return Action::of("SELECT"),
            Some(last) => last.query.span.start,
        },
        _ => statement.span.end,
    };
    Action::of(&text[statement.span.start..end])
}

/// One statement, with its variables filled in.
pub(super) struct Passage<'s, 'a> {
    pub session: &'s mut Session<'a>,
    pub text: &'s str,
    pub statement: &'s Statement,
    /// Where the script has it.
    span: Span,
    /// Just before it.
    pub at: Moment,
}

impl Session<'_> {
    /// Takes on what `statement` leaves behind for those after it.
    pub fn pass(&mut self, text: &str, statement: &Statement) -> Result<(), EngineError> {
        let (span, sql) = (statement.span, self.variables.expand(&text[statement.span]));
        // A variable may hold a clause, or several statements. The value of a SET is taken as it is.
        let is_whole = sql == text[span] || matches!(statement.kind, StatementKind::Set { .. });
        let reread = if is_whole { Vec::new() } else { parse(&sql) };
        for (text, statement) in
            is_whole.then_some((text, statement)).into_iter().chain(reread.iter().map(|it| (&*sql, it)))
        {
            let at = self.now.clone();
            self.now.time += 1;
            let passed = Passage { session: self, text, statement, span, at }.follow();
            self.shapes = Rc::default();
            passed?;
        }
        Ok(())
    }

    /// The table that `name` means at a moment.
    pub(super) fn version(&self, name: &TableName, at: &Moment) -> Version {
        let qualified = TableName { database: name.database.clone().or_else(|| at.database.clone()), ..name.clone() };
        self.with_upheavals(self.find(name, at), &qualified, at.time)
    }

    /// The table after the statements since `found` that may touch any table.
    pub(super) fn with_upheavals(&self, found: Option<usize>, name: &TableName, time: usize) -> Version {
        let last = found.map(|id| self.entry(id));
        let (since, layer) = last.as_ref().map_or((0, Layer::Lasting), |entry| (entry.at.time + 1, entry.layer));
        let stored = || Version::Stored(name.clone());
        let is_dropped = last.as_ref().is_some_and(|entry| matches!(entry.state, State::Dropped));
        let severity = |entry: &Entry| match entry.state {
            State::Unknown(_) => Some(2),
            State::Dropped if layer == Layer::Lasting && self.share_database(&entry.name, name) => Some(1),
            State::Stale(_) if layer != Layer::TemporaryView && !is_dropped => Some(0),
            _ => None,
        };
        let history = self.shared.history.borrow();
        let upheavals = history.of("", time).take_while(|(_, entry)| entry.at.time >= since);
        let worst = upheavals.filter_map(|(id, entry)| Some((severity(entry)?, id))).max();
        drop(history);
        let Some(upheaval) = worst.map(|(_, id)| self.entry(id)) else {
            return found.map_or_else(stored, Version::Made);
        };
        let before = found.filter(|_| !is_dropped).map_or_else(stored, Version::Made);
        let state = match upheaval.state {
            State::Unknown(_) => State::Unknown(before),
            State::Stale(_) => State::Stale(before),
            _ => State::Dropped,
        };
        let entry = self.entry_for(name.clone(), layer, state, &upheaval.at, upheaval.statement, &upheaval.verb);
        Version::Made(self.shared.history.borrow_mut().keep(entry))
    }

    fn entry_for(
        &self,
        name: TableName,
        layer: Layer,
        state: State,
        at: &Moment,
        statement: Span,
        verb: &str,
    ) -> Entry {
        let (state, depth) = match state.before() {
            Some(&Version::Made(id)) => match self.entry(id).depth + 1 {
                MAX_VERSIONS.. => (State::Unknown(Version::Stored(name.clone())), 0),
                depth => (state, depth),
            },
            _ => (state, 0),
        };
        let (at, verb, shape) = (at.clone(), verb.to_owned(), Default::default());
        Entry {
            name,
            layer,
            state,
            at,
            statement,
            verb,
            is_creation: false,
            is_bucketed: false,
            partitions: Vec::new(),
            is_lossy: false,
            depth,
            shape,
        }
    }
}

impl Passage<'_, '_> {
    fn follow(&mut self) -> Result<(), EngineError> {
        let action = action_of(self.text, self.statement);
        let is_unread = matches!(self.statement.kind, StatementKind::Unread(_));
        match action {
            Action::Query { written, if_not_exists, .. } => match &self.statement.kind {
                StatementKind::Query(outputs) => outputs.iter().for_each(|output| self.write(output, if_not_exists)),
                _ => written.iter().for_each(|table| self.change(table, State::Stale)),
            },
            Action::Create(creation) => self.create(&creation)?,
            Action::Inspect | Action::Administer if !is_unread => {}
            Action::ChangeRows(tables) => tables.iter().for_each(|table| self.change(table, State::Stale)),
            Action::ChangeTables(tables) => tables.iter().for_each(|table| self.change(table, State::Unknown)),
            // It lacks its semicolon, and what follows is part of it.
            _ if is_unread => self.upheave(State::Unknown),
            Action::Drop(table) => self.change(&table, |_| State::Dropped),
            Action::DropDatabase(database) => {
                self.record(
                    TableName { database: Some(database), table: String::new() },
                    Layer::Lasting,
                    State::Dropped,
                );
            }
            Action::Rename(old, new) => self.rename(&old, &new),
            Action::Truncate(table) => self.change(&table, State::Emptied),
            Action::AddColumns(table, columns) => self.change(&table, |before| State::Widened(before, columns)),
            Action::ChangeFiles => self.upheave(State::Stale),
            Action::Client(words) if IDLE_COMMANDS.contains(&&*words[0]) => {}
            Action::Client(words) if !SCRIPT_COMMANDS.contains(&&*words[0]) => self.upheave(State::Stale),
            other => return self.configure(other),
        }
        Ok(())
    }

    fn configure(&mut self, action: Action) -> Result<(), EngineError> {
        let (session, span) = (&mut *self.session, self.span);
        let sql = session.variables.expand(&self.text[self.statement.span]);
        match action {
            Action::Set(key, value) => {
                let [key, value] =
                    [key, value].map(|it| session.target().unquoted_setting(&session.variables.expand(&it)));
                let key = session.target().setting_named(&key).to_owned();
                // The last of its names counts, so one that was set before takes the new value too.
                let is_counted = |key: &&str| session.variables.setting(key).is_some_and(|old| !old.starts_with('-'));
                let synonyms = session.target().synonyms(key.trim_start_matches("hiveconf:"));
                let synonyms: Vec<&str> = synonyms.filter(is_counted).collect();
                for key in synonyms.into_iter().chain([&*key]) {
                    Rc::make_mut(&mut session.variables).set(key, &value);
                    session.now.settings.set(key, &value, span);
                }
            }
            Action::SetTimeZone(zone) => session.now.settings.set(TIME_ZONE, &zone, span),
            Action::Reset(keys) => {
                let mut keys: Vec<String> = keys.iter().map(|key| session.target().unquoted_setting(key)).collect();
                let synonyms: Vec<_> = keys.iter().flat_map(|key| session.target().synonyms(key)).collect();
                keys.extend(synonyms.into_iter().map(str::to_owned));
                Rc::make_mut(&mut session.variables).reset(&keys, &session.shared.first_variables);
                session.now.settings.reset(&keys);
            }
            Action::Use(database) => {
                if session.now.database.is_none() && !session.shared.history.borrow().is_empty() {
                    session.home();
                }
                session.now.database = Some(database);
            }
            Action::SetCatalog => {
                // Names that were noted before would now mean other tables.
                if !session.shared.history.borrow().is_empty() {
                    self.upheave(State::Unknown);
                }
                self.session.now.database = None;
                self.session.shared.stored.borrow_mut().clear();
            }
            Action::DefineFunction(name) => session.now.settings.define_function(&name, &sql, span),
            Action::Configure => {}
            _ => {
                self.upheave(State::Unknown);
                return Ok(());
            }
        }
        self.session.configure(&sql)
    }

    fn write(&self, Output { target, query }: &Output, if_not_exists: bool) {
        match target {
            Target::Insert { table, overwrite, partition, columns }
                if self.statement.partial.is_none() && !if_not_exists =>
            {
                let partition = partition.iter().map(|(column, value)| {
                    (column.value.clone(), value.as_ref().map(|value| self.text[value.span].to_owned()))
                });
                let (sql, columns) = (query.sql(self.text), names(columns));
                let insertion = Insertion { sql, overwrite: *overwrite, partition: partition.collect(), columns };
                self.change(table, |before| State::Inserted(before, insertion));
            }
            // SELECT INTO makes a table.
            Target::NewTable(table) | Target::View { name: table, .. } => self.change(table, State::Unknown),
            Target::Insert { table, .. } | Target::Changes(table) => self.change(table, State::Stale),
            Target::Client | Target::Directory => {}
        }
    }

    fn rename(&self, old: &TableName, new: &TableName) {
        let session = &*self.session;
        let (old_name, layer, before) = self.current(old);
        let mut name = session.qualified(new);
        if new.database.is_none() && session.target().renames_within_database() {
            name.database.clone_from(&old_name.database);
        }
        self.record(old_name, layer, State::Dropped);
        self.record(name, layer, State::Renamed(before));
    }

    fn change(&self, table: &TableName, state: impl FnOnce(Version) -> State) {
        let (name, layer, before) = self.current(table);
        self.record(name, layer, state(before));
    }

    /// With what this very statement has done to it, as the branches of a multi-insert do.
    fn current(&self, table: &TableName) -> (TableName, Layer, Version) {
        let session = &*self.session;
        let (name, version) = (session.qualified(table), session.version(&session.filled(table), &session.now));
        match version {
            Version::Made(id) if !matches!(session.entry(id).state, State::Dropped) => {
                (name, session.entry(id).layer, version)
            }
            // Whatever changes a table that was dropped has made it again in a way that was not seen.
            Version::Made(_) => {
                let entry = self.entry(name.clone(), Layer::Lasting, State::Unknown(Version::Stored(name.clone())));
                (name, Layer::Lasting, Version::Made(session.shared.history.borrow_mut().keep(entry)))
            }
            Version::Stored(_) => (name, Layer::Lasting, version),
        }
    }

    /// For a statement that may touch any table.
    fn upheave(&self, state: fn(Version) -> State) {
        let any = TableName { database: None, table: String::new() };
        self.record(any.clone(), Layer::Lasting, state(Version::Stored(any)));
    }

    fn record(&self, name: TableName, layer: Layer, state: State) {
        let entry = self.entry(name, layer, state);
        self.session.shared.history.borrow_mut().add(entry);
    }

    pub fn entry(&self, name: TableName, layer: Layer, state: State) -> Entry {
        let verb = self.text[self.statement.span].split(|c: char| c.is_whitespace() || c == '(').next();
        self.session.entry_for(name, layer, state, &self.at, self.span, verb.unwrap_or_default())
    }
}

pub(super) fn names(idents: &[Ident]) -> Vec<String> {
    idents.iter().map(|ident| ident.value.clone()).collect()
}
