//! Two scripts share one engine, and each query must run under the SET and USE statements of its own script alone.

use std::cell::RefCell;

use unskew_sql::Column;
use unskew_sql::tree::{TableDefinition, TableName};

use crate::{Engine, EngineError, Row, Table};

pub(super) struct Switch<'a> {
    engine: &'a dyn Engine,
    /// `None` until the first reset, since the caller may have configured the engine.
    applied: RefCell<Option<Vec<String>>>,
}

impl<'a> Switch<'a> {
    pub fn new(engine: &'a dyn Engine) -> Self {
        Self { engine, applied: RefCell::default() }
    }

    /// The engine, after just the statements of `setup`.
    pub fn enter(&self, setup: &[String]) -> Result<&'a dyn Engine, EngineError> {
        let mut applied = self.applied.borrow_mut();
        if applied.take_if(|applied| !setup.starts_with(applied)).is_some() || applied.is_none() {
            self.engine.reset()?;
        }
        let applied = applied.get_or_insert_default();
        for statement in &setup[applied.len()..] {
            self.engine.configure(statement)?;
            applied.push(statement.clone());
        }
        Ok(self.engine)
    }
}

/// Notes a script's setup, and applies it only when the engine is asked something.
pub(super) struct Recorder<'a> {
    pub switch: &'a Switch<'a>,
    pub setup: RefCell<Vec<String>>,
}

impl Engine for Recorder<'_> {
    fn table(&self, name: &TableName) -> Result<Table, EngineError> {
        self.switch.enter(&self.setup.borrow())?.table(name)
    }

    fn definition(&self, name: &TableName) -> Result<Option<TableDefinition>, EngineError> {
        self.switch.enter(&self.setup.borrow())?.definition(name)
    }

    fn columns(&self, sql: &str) -> Result<Vec<Column>, EngineError> {
        self.switch.enter(&self.setup.borrow())?.columns(sql)
    }

    fn query(&self, sql: &str) -> Result<Vec<Row>, EngineError> {
        self.switch.enter(&self.setup.borrow())?.query(sql)
    }

    fn configure(&self, sql: &str) -> Result<(), EngineError> {
        self.setup.borrow_mut().push(sql.to_owned());
        Ok(())
    }

    fn minor_version(&self) -> Option<u32> {
        self.switch.engine.minor_version()
    }

    fn applies_settings(&self) -> bool {
        self.switch.engine.applies_settings()
    }
}
