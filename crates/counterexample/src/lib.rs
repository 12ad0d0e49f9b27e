//! Looks for a small database on which two scripts differ. It needs only the tables' definitions.
//!
//! Finding none proves nothing. What it does find is a real difference: ties and rounding are ruled out first.

mod answer;
mod database;
mod rows;
mod salts;
mod sandbox;
mod shrink;
mod stand_ins;
mod syntax;
mod ties;
mod trial;

use unskew_core::verify::{Failure, Finding, Place, Step, queries};
use unskew_core::{Checkup, Context, Verdict};
use unskew_engine::{Engine, EngineError, Row};
use unskew_sql::{Column, Span, tokenize};

pub use crate::database::Table;
use crate::sandbox::Empty;
pub use crate::sandbox::Sandbox;

/// How many names and keywords a quick search runs in all. A long list of hot values costs little.
const QUICK_WORDS: usize = 3000;

/// How much to try. The same budget always tries the same databases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Budget {
    /// For each pair of queries.
    pub databases: usize,
    pub seed: u64,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The steps that no rows could show to be equal: other columns, a statement with no counterpart, or what an earlier
    /// statement leaves and cannot be followed.
    pub mismatches: Verdict,
    /// One for each output that both scripts have and do not spell alike, in their order.
    pub outputs: Vec<Output>,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Output {
    pub places: [Place; 2],
    /// Or why the sandbox cannot run it.
    pub trial: Result<Trial, EngineError>,
}

/// How two queries fared.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Trial {
    pub databases: usize,
    /// Those on which both gave the same, and something else than on empty tables.
    pub with_rows: usize,
    /// Those on which ties, chance or an error left the answer open.
    pub set_aside: usize,
    /// The user's functions, each of which was replaced by a fixed function of its arguments.
    pub stood_in: Vec<String>,
    pub counterexample: Option<Counterexample>,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Counterexample {
    /// Every table that is read. No single row can be left out.
    pub tables: Vec<Table>,
    pub columns: Vec<Column>,
    /// The rows of each query, sorted.
    pub results: [Vec<Row>; 2],
    /// Whether a query calls a random function, so that the difference may show only on some runs.
    pub is_by_chance: bool,
}

impl Default for Budget {
    fn default() -> Self {
        Self { databases: 200, seed: 0 }
    }
}

impl Budget {
    /// What is spent on every rewrite. The time of one database grows with the queries, so longer ones get fewer.
    pub fn quick(queries: [&str; 2]) -> Self {
        let words = |sql: &str| {
            let tokens = tokenize(sql, Span::whole(sql)).unwrap_or_default();
            tokens.iter().filter(|token| sql[token.span].starts_with(char::is_alphabetic)).count()
        };
        Self { databases: (QUICK_WORDS / queries.map(words).iter().sum::<usize>().max(1)).clamp(4, 16), seed: 0 }
    }
}

impl Trial {
    /// The databases on which the two could be compared.
    pub fn decided(&self) -> usize {
        self.databases.saturating_sub(self.set_aside)
    }
}

impl Report {
    pub fn differs(&self) -> bool {
        let is_refuted = |output: &Output| output.trial.as_ref().is_ok_and(|trial| trial.counterexample.is_some());
        !(self.mismatches.is_equal() || self.mismatches.is_undecided()) || self.outputs.iter().any(is_refuted)
    }

    /// Whether rows got through every output, and both scripts gave the same.
    pub fn agrees(&self) -> bool {
        self.mismatches.is_equal()
            && !self.differs()
            && self.outputs.iter().all(|output| output.trial.as_ref().is_ok_and(|it| it.with_rows > 0))
    }
}

/// Compares what the scripts `a` and `b` would return and write. The context's engine is asked for no table's rows.
pub fn search(a: &str, b: &str, context: &Context, sandbox: &dyn Sandbox, budget: Budget) -> Result<Report, Failure> {
    let empty = Empty::new(context.engine, sandbox).at_home();
    let context = Context { engine: &empty, sample: None, ..context.clone() };
    let mut mismatches = unskew_core::verify(a, b, &context)?;
    let mut compared: Vec<[Place; 2]> = Vec::new();
    mismatches.steps.retain(|step| match step {
        Step::Compared(it)
            if it.has_one_target() && it.stale.is_empty() && !matches!(it.finding, Finding::OtherColumns(_)) =>
        {
            compared.push(it.places.clone());
            false
        }
        // A search claims no equality, so it goes on under settings that it cannot follow.
        _ => !step.is_equal() && step.unfollowed_setting().is_none(),
    });
    let mut outputs = Vec::new();
    for [a, b] in queries::queries(a, b, &context)? {
        let places = [a.place, b.place];
        if compared.contains(&places) {
            let trial = trial::run([&a.sql, &b.sql], [&a.setup, &b.setup], &empty, budget);
            outputs.push(Output { places, trial });
        }
    }
    Ok(Report { mismatches, outputs })
}

/// Compares two queries without variables. `definitions` is asked only for the columns of tables and the text of views.
pub fn search_queries(
    queries: [&str; 2],
    definitions: &dyn Engine,
    sandbox: &dyn Sandbox,
    budget: Budget,
) -> Result<Trial, EngineError> {
    trial::run(queries, [&[], &[]], &Empty::new(definitions, sandbox), budget)
}

/// A quick search, as `Options::self_check` wants it.
pub fn check_rewrite(queries: [&str; 2], definitions: &dyn Engine, sandbox: &dyn Sandbox) -> Checkup {
    match search_queries(queries, definitions, sandbox, Budget::quick(queries)) {
        Ok(Trial { counterexample: Some(found), .. }) => {
            Checkup::Failed { inserts: found.tables.iter().filter_map(Table::insert).collect() }
        }
        Ok(Trial { with_rows: 0, .. }) => Checkup::NoRows,
        Ok(trial) => Checkup::Passed { databases: trial.decided(), stood_in: trial.stood_in },
        Err(error) => Checkup::NotTried(error.to_string()),
    }
}
