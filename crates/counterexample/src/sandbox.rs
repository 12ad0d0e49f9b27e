//! The engine that runs the queries, and how the user's tables get there without their rows.

use std::cell::RefCell;

use unskew_engine::{Engine, EngineError, Row};
use unskew_sql::scope::Scopes;
use unskew_sql::tree::{StatementKind, TableDefinition, TableName};
use unskew_sql::{Column, Edit, Span, parse, quote_name};
use unskew_words::say;

use crate::database::{Database, Table};
use crate::stand_ins::{self, Draw};
use crate::syntax;

/// Views that each read the last one twice double the text at every step.
const MAX_QUERY_BYTES: usize = 1 << 20;
const MAX_VIEW_DEPTH: usize = 32;
const CURRENT_DATABASE: &str = "SELECT current_database()";

/// Where the queries run. It holds none of the user's rows.
pub trait Sandbox {
    /// An engine of the scripts' dialect that gives the same answer every time.
    fn engine(&self) -> &dyn Engine;

    /// Creates or replaces a table in memory. Arrays, maps and structs are written as JSON.
    fn fill(&self, name: &TableName, columns: &[Column], rows: &[Row]) -> Result<(), EngineError>;
}

/// An engine on which each of the user's tables is empty.
pub(crate) struct Empty<'a> {
    definitions: &'a dyn Engine,
    pub sandbox: &'a dyn Sandbox,
    /// The database in which the user's session began, unless that is `default`.
    home: Option<String>,
    /// That of the last USE, which the user's engine is not told.
    used: RefCell<Option<String>>,
}

impl<'a> Empty<'a> {
    pub fn new(definitions: &'a dyn Engine, sandbox: &'a dyn Sandbox) -> Self {
        Self { definitions, sandbox, home: None, used: RefCell::default() }
    }

    /// Asks for the user's database, since one script may name it where the other does not.
    pub fn at_home(self) -> Self {
        let named = self.definitions.query(CURRENT_DATABASE).unwrap_or_default().concat().pop().flatten();
        Self { home: named.map(|name| name.to_lowercase()).filter(|name| name != "default"), ..self }
    }

    /// `sql` with each view's query in its place, since a view's rows are not free. Adds its tables to `database`.
    pub fn without_views(&self, sql: &str, database: &mut Database) -> Result<String, EngineError> {
        self.inlined(sql, &[], database)
    }

    fn inlined(&self, sql: &str, views: &[&TableName], database: &mut Database) -> Result<String, EngineError> {
        let query = syntax::query(sql)?;
        let (mut edits, mut length) = (Vec::new(), sql.len());
        for source in Scopes::of(&query, &|_| None).sources() {
            let (Some(relation), Some(written)) = (source.relation, source.table) else { continue };
            let home = views
                .last()
                .and_then(|view| view.database.clone())
                .or(self.used.borrow().clone())
                .or(self.home.clone());
            let name = TableName { database: written.database.clone().or(home), table: written.table.clone() };
            let definition = self.definitions.table(&name)?;
            let Some(view) = definition.view else {
                edits.extend((name != *written).then(|| Edit::replace(relation.source, name.quoted())));
                if database.position(&name).is_none() {
                    database.tables.push(Table { name, columns: definition.columns, rows: Vec::new() });
                }
                continue;
            };
            if length > MAX_QUERY_BYTES || views.len() == MAX_VIEW_DEPTH {
                return Err(EngineError::Unsupported(say!(
                    "the views behind `{name}` are too long to write out",
                    "`{name}` 背后的视图展开后太长"
                )));
            }
            let view = self.inlined(&view, &[views, &[&name]].concat(), database)?;
            let names: Vec<String> = definition.columns.iter().map(|column| quote_name(&column.name)).collect();
            let alias = if relation.alias.is_some() { String::new() } else { quote_name(&name.table) };
            let text = format!("(SELECT * FROM ({view}\n) unskew_view({})) {alias}", names.join(", "));
            length += text.len();
            edits.push(Edit::replace(relation.source, text));
        }
        Ok(syntax::edited(sql, Span::whole(sql), &edits))
    }

    fn ready(&self, sql: &str) -> Result<String, EngineError> {
        let mut database = Database::default();
        let sql = self.without_views(sql, &mut database)?;
        database.load(self.sandbox)?;
        let (sql, _) = stand_ins::for_functions(&sql, self.sandbox)?;
        stand_ins::for_chance(&sql, Draw::FIRST)
    }
}

impl Engine for Empty<'_> {
    fn table(&self, name: &TableName) -> Result<unskew_engine::Table, EngineError> {
        self.definitions.table(name)
    }

    fn definition(&self, name: &TableName) -> Result<Option<TableDefinition>, EngineError> {
        self.definitions.definition(name)
    }

    fn columns(&self, sql: &str) -> Result<Vec<Column>, EngineError> {
        self.sandbox.engine().columns(&self.ready(sql)?)
    }

    fn query(&self, sql: &str) -> Result<Vec<Row>, EngineError> {
        if sql == CURRENT_DATABASE {
            return self.definitions.query(sql);
        }
        self.sandbox.engine().query(&self.ready(sql)?)
    }

    fn configure(&self, sql: &str) -> Result<(), EngineError> {
        if let Some(StatementKind::Use(database)) = parse(sql).pop().map(|statement| statement.kind) {
            self.used.replace(Some(database.value));
        }
        self.sandbox.engine().configure(sql)
    }

    fn reset(&self) -> Result<(), EngineError> {
        self.used.take();
        self.sandbox.engine().reset()
    }

    fn minor_version(&self) -> Option<u32> {
        self.definitions.minor_version()
    }

    fn row_hash(&self) -> Option<&'static str> {
        self.sandbox.engine().row_hash()
    }

    fn applies_settings(&self) -> bool {
        self.sandbox.engine().applies_settings()
    }
}
