//! Whether a query could give other rows on the tables in the sandbox, if rows arrived in another order.
//!
//! Each thing that depends on order is asked on its own whether it has a choice. If none has, the innermost have
//! deterministic inputs and so repeatable outputs, and so on outwards. Where the question fails, the answer is yes.

use unskew_core::verify::Cause;
use unskew_core::verify::queries::cause;
use unskew_engine::{Engine, EngineError};
use unskew_sql::scope::{Scope, Scopes};
use unskew_sql::tree::{Body, Call, Expr, Query, Window};
use unskew_sql::{Edit, Span};

use crate::stand_ins::has_chance;
use crate::syntax::{self, edited, is_one_of};

const SUMS: &[&str] = &["sum", "avg", "mean"];
const MOMENTS: &[&str] = &[
    "std",
    "stddev",
    "stddev_pop",
    "stddev_samp",
    "variance",
    "var_pop",
    "var_samp",
    "corr",
    "covar_pop",
    "covar_samp",
];
const BLIND_TO_ORDER: &[&str] = &["size", "cardinality", "sort_array", "array_sort", "array_contains"];

pub(crate) fn matter(sql: &str, engine: &dyn Engine) -> bool {
    let (Ok(query), Ok(is_random)) = (syntax::query(sql), has_chance(sql)) else { return true };
    let scopes = Scopes::of(&query, &|_| None);
    let probe = Probe { sql, scopes: &scopes, engine, is_random };
    scopes.all.iter().any(|scope| probe.in_calls(scope))
        || scopes.queries.iter().any(|query| probe.in_limit(query).unwrap_or(true))
}

struct Probe<'a> {
    sql: &'a str,
    scopes: &'a Scopes<'a>,
    engine: &'a dyn Engine,
    /// Then a sort key may be random, and so settles no tie.
    is_random: bool,
}

impl Probe<'_> {
    fn in_calls(&self, scope: &Scope) -> bool {
        let exprs: Vec<&Expr> = scope.late_exprs().flat_map(Expr::descendants).collect();
        let blind = exprs.iter().filter_map(|expr| expr.call()).filter(|call| is_one_of(call, BLIND_TO_ORDER));
        let hidden: Vec<Span> = blind.filter_map(|call| Some(call.arguments.first()?.bare().span)).collect();
        exprs.iter().filter_map(|expr| Some((expr.span, expr.call()?))).any(|(span, call)| {
            let is_hidden = hidden.contains(&span) && is_one_of(call, &["collect_list", "collect_set", "array_agg"]);
            let has_choice = || self.is_ever(scope, &self.choice(scope, call)?).ok();
            let may_round = is_one_of(call, SUMS) || is_one_of(call, MOMENTS);
            cause(call) == Some(Cause::RowOrder) && !(is_hidden && call.over.is_none()) && has_choice().unwrap_or(true)
                // A correlated subquery cannot be asked. Its sums are left to the tolerance of the comparison.
                || may_round && self.rounds(scope, span, call).unwrap_or(false)
        })
    }

    /// The condition under which a call has rows to choose from.
    fn choice(&self, scope: &Scope, call: &Call) -> Option<String> {
        let Some(window) = &call.over else {
            let value = &self.sql[call.arguments.first()?.span];
            return Some(format!("count(DISTINCT {value}) + max(IF(({value}) IS NULL, 1, 0)) > 1"));
        };
        let named = |window: &Window| {
            let name = window.name.as_ref()?;
            scope.select.windows.iter().find(|(defined, _)| defined.value == name.value).map(|(_, window)| window)
        };
        let windows = std::iter::successors(Some(window), |window| named(window)).take(scope.select.windows.len() + 1);
        let keys = windows.flat_map(Window::children).filter(|_| !self.is_random);
        let keys: Vec<&str> = keys.map(|key| &self.sql[key.span]).collect();
        let peers = if keys.is_empty() { String::new() } else { format!("PARTITION BY {}", keys.join(", ")) };
        Some(format!("count(*) OVER ({peers}) > 1"))
    }

    /// Two numbers add up alike in any order, and so do small ones with few binary places.
    fn rounds(&self, scope: &Scope, span: Span, call: &Call) -> Result<bool, EngineError> {
        let columns = self.engine.columns(&self.with_item(scope, &self.sql[span]))?;
        let (Some(value), true) = (call.arguments.first(), columns.last().is_some_and(|it| it.kind.is_floating()))
        else {
            return Ok(false);
        };
        let value = format!("CAST({} AS DOUBLE)", &self.sql[value.span]);
        let over = call.over.as_ref().map(|window| format!(" OVER {}", &self.sql[window.span])).unwrap_or_default();
        let is_exact = match is_one_of(call, SUMS) {
            true => format!("abs({value}) < 1E9 AND {value} * 1024 = floor({value} * 1024)"),
            false => "false".to_owned(),
        };
        self.is_ever(scope, &format!("count({value}){over} > 2 AND max(IF(NOT ({is_exact}), 1, 0)){over} = 1"))
    }

    fn is_ever(&self, scope: &Scope, condition: &str) -> Result<bool, EngineError> {
        let rows = self.engine.query(&self.with_item(scope, condition))?;
        Ok(rows.iter().any(|row| row.last().is_some_and(|value| value.as_deref() == Some("true"))))
    }

    /// The SELECT with one more column, and without the filters that could hide a row of it.
    fn with_item(&self, scope: &Scope, item: &str) -> String {
        let select = scope.select;
        let end = select.items.last().map_or(select.keyword.end, |last| last.span.end);
        let mut edits = vec![Edit::insert(end, format!(", {item} AS unskew_probe"))];
        // A window sees only the groups that HAVING keeps.
        let having = select.having.iter().filter(|_| !item.contains(" OVER "));
        edits.extend(
            select
                .qualify
                .iter()
                .chain(having)
                .map(|it| Edit::replace(it.span, format!("({}) OR true", &self.sql[it.span]))),
        );
        self.standing_alone(select.span, &edited(self.sql, select.span, &edits))
    }

    /// The rows at the cut are settled if breaking ties by all columns, upwards and downwards, keeps the same ones.
    fn in_limit(&self, query: &Query) -> Result<bool, EngineError> {
        if query.limit.is_none() && query.offset.is_none() {
            return Ok(false);
        }
        let Some(end) = self.end_of(&query.body) else { return Ok(true) };
        let all = self.standing_alone(query.span, &self.sql[query.span.start..end]);
        let rows = self.engine.query(&all)?;
        let number = |count: &Option<Expr>| count.as_ref().map(|it| syntax::literal(it)?.parse::<usize>().ok());
        let (Some(offset), Some(limit)) =
            (number(&query.offset).unwrap_or(Some(0)), number(&query.limit).unwrap_or(Some(0)))
        else {
            return Ok(rows.len() > 1);
        };
        let keys = query.order_by.iter().filter(|_| !self.is_random).map(|key| self.sql[key.span].to_owned());
        for cut in [offset, offset.saturating_add(limit)].into_iter().filter(|cut| (1..rows.len()).contains(cut)) {
            let [upwards, downwards] = ["ASC NULLS FIRST", "DESC NULLS LAST"].map(|direction| {
                let columns = (1..=rows[0].len()).map(|position| format!("{position} {direction}"));
                let order = keys.clone().chain(columns).collect::<Vec<_>>().join(", ");
                let mut kept = self.engine.query(&format!("{all} ORDER BY {order} LIMIT {cut}"))?;
                kept.sort();
                Ok(kept)
            });
            if upwards? != downwards? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn end_of(&self, body: &Body) -> Option<usize> {
        match body {
            Body::Select(select) => Some(select.span.end),
            Body::Set { rest, .. } => self.end_of(&rest.last()?.1),
            Body::Nested(query) => Some(query.span.end + self.sql[query.span.end..].find(')')? + 1),
            Body::Values(_) => None,
        }
    }

    /// `text`, which stands for the part `span` of the query, after the CTEs that it needs.
    fn standing_alone(&self, span: Span, text: &str) -> String {
        let ctes: Vec<&str> = self.scopes.ctes_behind(&[span]).iter().map(|cte| &self.sql[cte.span]).collect();
        if ctes.is_empty() { text.to_owned() } else { format!("WITH {} {text}", ctes.join(", ")) }
    }
}
