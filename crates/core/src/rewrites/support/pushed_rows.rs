//! Pushes a SELECT's FROM and WHERE into a subquery, with the hints about its joins.

use unskew_sql::{Edit, Span};

use super::Patch;
use super::constructs::places_rows;
use super::preconditions::has_simple_variables;
use super::subquery::{self, Subquery};
use crate::Precondition;
use crate::analysis::{Layout, Select, stars};

/// A SELECT whose FROM and WHERE are about to move into a subquery.
#[derive(Clone)]
pub(crate) struct PushedRows<'a> {
    select: Select<'a>,
    pub layout: Layout,
    /// From the first relation to the end of WHERE.
    pub rows: Span,
    /// The hints about its joins, which move along, and a blank after them.
    pub hints: String,
    pub edits: Vec<Edit>,
}

impl<'a> PushedRows<'a> {
    pub fn new(select: Select<'a>) -> Result<Self, Precondition> {
        let (statement, clauses) = (select.statement, select.scope.select);
        statement.require(has_simple_variables(select), Precondition::SimpleVariables)?;
        statement.require(clauses.transform.is_none(), Precondition::FreePlacement)?;
        let from = clauses.from.as_ref().filter(|from| from.span.start > clauses.keyword.start);
        let from = from.filter(|_| select.scope.outer.is_none()).ok_or(Precondition::SubqueryFitsHere)?;
        let names_relation =
            |name: &String| select.scope.sources.iter().any(|source| source.name.as_ref() == Some(name));
        let moved = clauses.hints.iter().filter(|hint| !places_rows(hint) && hint.arguments.iter().any(names_relation));
        let mut moved: Vec<Span> = moved.map(|hint| hint.span).collect();
        moved.dedup();
        Ok(Self {
            select,
            layout: select.layout(),
            rows: from.span.to(clauses.filter.as_ref().map_or(from.span, |filter| filter.span)),
            hints: moved.iter().map(|&span| format!("{} ", &statement.text[span])).collect(),
            edits: moved.into_iter().map(|span| Edit::replace(span, "")).collect(),
        })
    }

    /// The columns that the later clauses read, as the subquery lists them.
    pub fn columns(&self, name: &str) -> Result<Subquery, Precondition> {
        let select = self.select;
        // Engines differ in what a star holds after USING.
        let has_using = select.has_using();
        let has_star = select.scope.late_exprs().any(|expr| !stars(expr).is_empty());
        select.statement.require(!(has_using && has_star), Precondition::SubqueryFitsHere)?;
        subquery::columns(select, name).map_err(|_| Precondition::SubqueryFitsHere)
    }

    /// Puts `before` and `after` around FROM and WHERE.
    pub fn finish(mut self, before: String, after: String, patch: &mut Patch<'_>) {
        self.edits.extend([Edit::insert(self.rows.start, before), Edit::insert(self.rows.end, after)]);
        patch.edits.extend(self.edits);
    }
}
