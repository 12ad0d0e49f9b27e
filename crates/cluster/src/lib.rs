//! The user's own Hive, Spark or Inceptor as an `Engine`.
//!
//! ```no_run
//! use unskew_cluster::Cluster;
//! use unskew_engine::Engine;
//!
//! let cluster = Cluster::open("jdbc:hive2://localhost:10000/sales".parse()?)?;
//! println!("{} has {:?}", cluster.server().dialect, cluster.query("SELECT count(*) FROM shops")?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod describe;
mod message;
mod observer;
mod server;
mod size;
mod views;

use std::cell::{Cell, RefCell};
use std::time::Duration;

use unskew_engine::{Dialect, Engine, EngineError, Row, Table};
use unskew_hs2::{Error, Rows, Session, Url};
use unskew_sql::Column;
use unskew_sql::tree::{Action, TableDefinition, TableName};
use unskew_words::{phrase, say};

pub use self::observer::Observer;
pub use self::server::Server;
use self::views::TemporaryViews;

const MARK: &str = "-- sent by unskew";

const COUNTS_FROM_STATISTICS: &str = "hive.compute.query.using.stats";

/// One session on a server.
pub struct Cluster {
    server: Server,
    observer: Box<dyn Observer>,
    url: Url,
    session: RefCell<Session>,
    is_configured: Cell<bool>,
    is_lost: Cell<bool>,
    temporary_views: RefCell<TemporaryViews>,
}

impl Cluster {
    pub fn open(url: Url) -> Result<Self, Error> {
        Self::open_with(url, observer::Nobody)
    }

    /// Like `open`, for a caller that shows progress or cancels statements.
    pub fn open_with(url: Url, observer: impl Observer + 'static) -> Result<Self, Error> {
        let observer = Box::new(observer);
        let mut session = connect(&url, &*observer)?;
        let server = Server::ask(&mut session, url.scheme())?;
        let (is_configured, is_lost, temporary_views) = Default::default();
        Ok(Self { server, observer, url, session: RefCell::new(session), is_configured, is_lost, temporary_views })
    }

    pub fn server(&self) -> &Server {
        &self.server
    }

    /// Runs any statement, once, and hands its result to `read`. `activity` tells the observer what it is for.
    pub fn execute<T>(
        &self,
        sql: &str,
        activity: &str,
        read: impl FnOnce(Rows<'_>) -> Result<T, Error>,
    ) -> Result<T, EngineError> {
        let done = self.attempt(sql, activity, |rows| {
            self.temporary_views.borrow_mut().follow(sql);
            read(rows)
        });
        done.map_err(|error| self.with_hint(self.failure_told(&error, message::whole), sql))
    }

    /// Whether the connection broke or the session was cancelled, so that nothing more can run.
    pub fn is_lost(&self) -> bool {
        self.is_lost.get()
    }

    fn send<T>(
        &self,
        sql: &str,
        activity: &str,
        read: impl FnOnce(Rows<'_>) -> Result<T, Error>,
    ) -> Result<T, EngineError> {
        self.attempt(sql, activity, read).map_err(|error| self.with_hint(self.failure(&error), sql))
    }

    fn attempt<T>(
        &self,
        sql: &str,
        activity: &str,
        read: impl FnOnce(Rows<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let session = &mut *self.session.borrow_mut();
        self.observer.started(activity);
        let rows = session.execute(sql, |progress| self.observer.progressed(progress));
        self.observer.ended();
        rows.and_then(read)
    }

    /// Hive would start each of the job's reducers for a few counts. Spark merges small partitions by itself.
    /// Hive would also take a count from its statistics, which stay at 0 where the files came after the partition.
    fn as_probe<T>(&self, work: impl FnOnce() -> Result<T, EngineError>) -> Result<T, EngineError> {
        let counted = |work| self.with_setting(COUNTS_FROM_STATISTICS, "false", work);
        match self.server.dialect {
            Dialect::Hive => self.with_setting("mapreduce.job.reduces", "-1", || counted(work)),
            Dialect::Inceptor => counted(work),
            Dialect::Spark => work(),
        }
    }

    fn rows(&self, sql: &str) -> Result<Vec<Row>, EngineError> {
        self.send(sql, asking(), |rows| rows.collect())
    }

    fn explain(&self, statement: &str) -> Result<String, EngineError> {
        Ok(self.rows(statement)?.into_iter().flatten().flatten().collect::<Vec<_>>().join("\n"))
    }

    /// The setting is put back, since `run` shares its session with the user. A server may refuse to change it.
    fn with_setting<T>(
        &self,
        key: &str,
        value: &str,
        work: impl FnOnce() -> Result<T, EngineError>,
    ) -> Result<T, EngineError> {
        let before = server::setting(&self.rows(&format!("SET {key}"))?);
        let changed = before.filter(|before| before != value && self.rows(&format!("SET {key}={value}")).is_ok());
        let result = work();
        if let Some(before) = changed.filter(|_| !self.is_lost()) {
            self.rows(&format!("SET {key}={before}"))?;
        }
        result
    }

    /// Hive keeps the cause to its log when its optimizer crashes, so it is asked whether it does better without.
    fn with_hint(&self, error: EngineError, sql: &str) -> EngineError {
        let statement = sql.strip_prefix("EXPLAIN ").unwrap_or(sql);
        let plans_without_optimizer = || {
            let explain = || Ok(self.attempt(&format!("EXPLAIN {statement}"), asking(), |_| Ok(())).is_ok());
            self.server.dialect == Dialect::Hive
                && matches!(Action::of(statement), Action::Query { .. } | Action::Create(_))
                && explain() == Ok(false)
                && self.with_setting("hive.cbo.enable", "false", explain) == Ok(true)
        };
        match error {
            EngineError::Invalid(text) if message::gives_no_cause(&text) && plans_without_optimizer() => {
                EngineError::Invalid(say!(
                    "{text}\nHive's optimizer fails on it. Hive does plan it after SET hive.cbo.enable=false",
                    "{text}\nHive 的优化器无法处理这条语句。执行 SET hive.cbo.enable=false 之后可以生成执行计划"
                ))
            }
            other => other,
        }
    }

    fn failure(&self, error: &Error) -> EngineError {
        self.failure_told(error, message::of_probe)
    }

    fn failure_told(&self, error: &Error, tell: fn(&str, &str) -> String) -> EngineError {
        match error {
            Error::Server(error) if !error.message.contains("Invalid SessionHandle") => {
                EngineError::Invalid(tell(&error.message, &error.stack))
            }
            _ => {
                self.is_lost.set(true);
                EngineError::Lost(error.to_string())
            }
        }
    }
}

impl Engine for Cluster {
    fn table(&self, name: &TableName) -> Result<Table, EngineError> {
        describe::table(self, name)
    }

    fn definition(&self, name: &TableName) -> Result<Option<TableDefinition>, EngineError> {
        describe::definition(self, name)
    }

    fn is_bucketed(&self, name: &TableName) -> Result<bool, EngineError> {
        describe::is_bucketed(self, name)
    }

    fn columns(&self, sql: &str) -> Result<Vec<Column>, EngineError> {
        describe::query(self, sql)
    }

    fn query(&self, sql: &str) -> Result<Vec<Row>, EngineError> {
        self.send(&marked(sql), counting(), |rows| rows.collect())
    }

    fn probe(&self, sql: &str) -> Result<Vec<Row>, EngineError> {
        self.as_probe(|| self.query(sql))
    }

    fn probe_within(&self, sql: &str, limit: Duration) -> Result<Option<Vec<Row>>, EngineError> {
        self.as_probe(|| {
            let session = &mut *self.session.borrow_mut();
            self.observer.started(counting());
            let rows = session.execute_within(&marked(sql), limit, |progress| self.observer.progressed(progress));
            self.observer.ended();
            let rows = rows.and_then(|rows| rows.map(Iterator::collect).transpose());
            if matches!(rows, Ok(None)) && session.has_unconfirmed_cancel() {
                self.observer.left_running();
            }
            rows.map_err(|error| self.failure(&error))
        })
    }

    fn shares_passes(&self) -> bool {
        !self.server.cuts_results
    }

    fn configure(&self, sql: &str) -> Result<(), EngineError> {
        self.is_configured.set(true);
        self.rows(sql).map(drop)
    }

    /// No statement undoes USE, ADD JAR and the URL's settings alike, so it takes a new session.
    fn reset(&self) -> Result<(), EngineError> {
        if self.is_configured.take() && !self.is_lost() {
            self.temporary_views.take();
            self.session.replace(connect(&self.url, &*self.observer).map_err(|error| self.failure(&error))?);
        }
        Ok(())
    }

    fn plan(&self, sql: &str) -> Result<Option<String>, EngineError> {
        if self.server.dialect != Dialect::Spark {
            // Hive's short plans hold no sizes.
            return self
                .with_setting("hive.explain.user", "false", || self.explain(&format!("EXPLAIN {sql}")).map(Some));
        }
        // Spark explains a bad query without failing.
        let plan = self.explain(&format!("EXPLAIN {sql}"))?;
        let complaint = plan.strip_prefix("Error occurred during query planning:").or_else(|| {
            let first = plan.trim_start_matches("== Physical Plan ==").trim_start();
            first.split_whitespace().next()?.ends_with("Exception:").then_some(first)
        });
        match complaint {
            Some(complaint) => Err(EngineError::Invalid(message::of_probe(complaint, ""))),
            None => Ok(Some(plan)),
        }
    }

    fn plan_with(&self, sql: &str, settings: &[(&str, &str)]) -> Result<Option<String>, EngineError> {
        match settings {
            [] => self.plan(sql),
            [(key, value), rest @ ..] => self.with_setting(key, value, || self.plan_with(sql, rest)),
        }
    }

    fn table_bytes(&self, name: &TableName) -> Result<Option<u64>, EngineError> {
        size::table_bytes(self, name)
    }

    fn input_bytes(&self, sql: &str) -> Result<Option<u64>, EngineError> {
        size::input_bytes(self, sql)
    }

    fn minor_version(&self) -> Option<u32> {
        self.server.minor_version
    }
}

/// Whether a statement in a server's log is one of our own probes or comparisons.
pub fn is_own_query(logged: &str) -> bool {
    logged.trim_end().ends_with(MARK)
}

/// The mark goes last, so that the lines in a server's message stay right. A SET would take it for its value.
fn marked(sql: &str) -> String {
    match Action::of(sql) {
        Action::Query { .. } => format!("{sql}\n{MARK}"),
        _ => sql.to_owned(),
    }
}

fn asking() -> &'static str {
    phrase("asking the server", "正在查询服务端")
}

fn counting() -> &'static str {
    phrase("counting on the server", "正在服务端统计")
}

fn connect(url: &Url, observer: &dyn Observer) -> Result<Session, Error> {
    Session::open(url).inspect(|session| observer.connected(session.cancel_handle()))
}
