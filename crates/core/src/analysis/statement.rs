//! One statement under study, with its names resolved against the engine's tables.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use unskew_sql::scope::{Catalog, Scopes};
use unskew_sql::tree::{self, Output, TableName};
use unskew_sql::{Edit, Span, apply};

use super::{Doubt, Random, Select};
use crate::analysis::{Determinism, Session};
use crate::target::Target;
use crate::{Context, Engine, Options};

type SourcesRead = Option<Vec<usize>>;

pub(crate) struct Statement<'a> {
    /// The whole script, which spans refer to.
    pub text: &'a str,
    pub span: Span,
    /// One for each output. Those of a multi-insert share their FROM and their CTEs.
    pub blocks: Vec<Block<'a>>,
    pub session: &'a Session<'a>,
    pub context: &'a Context<'a>,
    pub options: &'a Options,
    /// Conditions on its columns outside which later statements read none of its rows. They bear only on what is measured.
    pub result_filters: OnceCell<Vec<String>>,
    /// A view behind this one that a later statement replaces.
    pub replaced_later: Option<String>,
    /// How many views deep this statement lies.
    pub depth: usize,
    /// Whether `Options::only` leaves out none of it. Its places are those of the text as it was written.
    pub is_asked_whole: bool,
    /// For each byte of `text`, whether a step before the loop wrote it. Empty for the user's own text.
    pub is_added: Vec<bool>,
    /// By the expression's span. CTEs that each use the last one twice would otherwise take exponential time.
    pub determinisms: RefCell<HashMap<Span, Determinism>>,
    /// By the spans of a SELECT and an expression. Each join in a list of tables asks about every condition of WHERE.
    pub(super) sources_read: RefCell<HashMap<(Span, Span), SourcesRead>>,
    /// The words and columns that a helper's name could clash with.
    pub(super) helper_like: OnceCell<Vec<String>>,
    /// By the expression's span.
    pub(super) randoms: RefCell<HashMap<Span, Option<Random>>>,
    /// The earlier statements that made the tables it reads. Only those of a `Script` know them.
    pub(super) makers: HashMap<&'a TableName, &'a Statement<'a>>,
}

pub(crate) struct Block<'a> {
    pub output: &'a Output,
    pub scopes: Scopes<'a>,
}

impl<'a> Statement<'a> {
    pub fn new(
        text: &'a str,
        span: Span,
        outputs: &'a [Output],
        session: &'a Session<'a>,
        context: &'a Context<'a>,
        options: &'a Options,
    ) -> Self {
        Self::resolved(text, span, outputs, session, context, options, &|name| session.known_columns(name))
    }

    pub(super) fn resolved(
        text: &'a str,
        span: Span,
        outputs: &'a [Output],
        session: &'a Session<'a>,
        context: &'a Context<'a>,
        options: &'a Options,
        catalog: Catalog<'_>,
    ) -> Self {
        let blocks =
            outputs.iter().map(|output| Block { output, scopes: Scopes::of(&output.query, catalog) }).collect();
        let (determinisms, sources_read, helper_like, randoms, makers) = Default::default();
        Self {
            text,
            span,
            is_asked_whole: options.only.is_empty() || options.only.contains(&span),
            blocks,
            session,
            context,
            options,
            result_filters: OnceCell::new(),
            replaced_later: None,
            depth: 0,
            is_added: Vec::new(),
            determinisms,
            sources_read,
            helper_like,
            randoms,
            makers,
        }
    }

    /// Inner SELECTs come first.
    pub fn selects(&'a self) -> impl Iterator<Item = Select<'a>> {
        self.blocks
            .iter()
            .flat_map(move |block| block.scopes.all.iter().map(move |scope| Select { statement: self, block, scope }))
    }

    /// The one that a block's query starts with.
    pub fn first_select(&'a self, block: &'a Block<'a>) -> Option<Select<'a>> {
        let first = block.output.query.body.first_select()?;
        let scope = block.scopes.all.iter().find(|scope| std::ptr::eq(scope.select, first))?;
        Some(Select { statement: self, block, scope })
    }

    pub fn target(&self) -> Target<'a> {
        self.session.target()
    }

    /// What is not known of the tables that it reads, because an earlier statement could not be followed.
    pub fn doubts(&self) -> Vec<Doubt> {
        let mut doubts: Vec<Doubt> =
            self.blocks.iter().flat_map(|block| self.session.doubts(&block.output.query.sql(self.text))).collect();
        doubts.dedup();
        doubts
    }

    /// Whether `Options::only` takes in this part of it. A stored view is examined whole.
    pub fn examines(&self, span: Span) -> bool {
        self.is_examined_whole() || self.options.examines(span)
    }

    pub fn is_examined_whole(&self) -> bool {
        self.depth > 0 || self.is_asked_whole
    }

    pub fn writes(&self) -> bool {
        self.blocks.iter().any(|block| !matches!(block.output.target, tree::Target::Client))
    }

    /// Whether a table is known, and known not to be a view.
    pub fn is_stored(&self, table: &TableName) -> bool {
        self.session.table(table).is_ok_and(|table| table.view.is_none())
    }

    /// The text of `span` with `edits`. Edits that overlap are left out, so this is not for a patch.
    pub fn edited(&self, span: Span, edits: &[Edit]) -> String {
        apply(self.text, span, edits).unwrap_or_else(|| self.text[span].to_owned())
    }
}
