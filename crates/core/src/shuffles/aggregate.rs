//! The keys and the aggregate functions of one SELECT.

use unskew_sql::Span;
use unskew_sql::tree::{Call, Expr, ExprKind, Grouping, Ident};

use super::keys::{extent, identity, is_constant, listed};
use crate::analysis::{Function, Select};

/// Aggregates whose partial result holds every row, or every distinct value.
const KEEP_ROWS: &[&str] = &["collect_list", "array_agg", "listagg", "string_agg"];
const KEEP_VALUES: &[&str] = &["collect_set", "percentile", "median", "mode"];
const MAX_SETS: usize = 64;

pub(crate) struct Aggregation<'a> {
    pub select: Select<'a>,
    /// Each once, with positions and aliases looked up, and without constants.
    pub keys: Vec<&'a Expr>,
    pub calls: Vec<(&'a Expr, &'a Call)>,
}

impl<'a> Aggregation<'a> {
    /// SELECT DISTINCT counts as a GROUP BY of its columns.
    pub fn of(select: Select<'a>) -> Option<Self> {
        let clauses = select.scope.select;
        clauses.from.as_ref()?;
        let nodes = || select.scope.late_exprs().flat_map(Expr::descendants);
        let calls: Vec<_> = nodes().filter_map(|node| Some((node, aggregate_call(node)?))).collect();
        let is_row_wise =
            |node: &Expr| !matches!(node.kind, ExprKind::Star(_)) && node.call().is_none_or(|call| call.over.is_none());
        let written: Vec<&'a Expr> = match &clauses.group_by {
            Some(_) if select.keyword_all().is_some() => {
                clauses.items.iter().map(|item| &item.expr).filter(|item| !holds_aggregate(item)).collect()
            }
            Some(group_by) => {
                let in_sets = group_by.exprs().skip(group_by.keys.len());
                listed(&group_by.keys).into_iter().chain(in_sets).filter_map(|key| meaning(select, key)).collect()
            }
            None if !calls.is_empty() => Vec::new(),
            None if clauses.distinct && nodes().all(is_row_wise) => {
                clauses.items.iter().map(|item| &item.expr).collect()
            }
            None => return None,
        };
        let mut keys: Vec<&'a Expr> = Vec::new();
        for key in written.into_iter().filter(|key| !is_constant(key)) {
            if keys.iter().all(|known| identity(select, known) != identity(select, key)) {
                keys.push(key.bare());
            }
        }
        Some(Self { select, keys, calls })
    }

    pub fn span(&self) -> Span {
        let clauses = self.select.scope.select;
        let call = self.calls.iter().find(|(_, call)| call.distinct).or(self.calls.first());
        let keys = clauses.group_by.as_ref().and_then(|group_by| extent(group_by.exprs()));
        keys.or(call.map(|(expr, _)| expr.span)).unwrap_or(clauses.keyword)
    }

    /// A function that is not known, and must be an aggregate since it reads a column that is no key.
    pub fn unknown_aggregate(&self) -> Option<&'a str> {
        let keys: Vec<_> = self.keys.iter().map(|key| identity(self.select, key)).collect();
        let mut pending: Vec<(&'a Expr, Option<&'a str>)> =
            self.select.scope.select.items.iter().map(|item| (&item.expr, None)).collect();
        while let Some((node, function)) = pending.pop() {
            if aggregate_call(node).is_some() || keys.contains(&identity(self.select, node)) {
                continue;
            }
            if function.is_some() && matches!(node.kind, ExprKind::Name(_)) {
                return function;
            }
            let own = node.call().filter(|call| Function::of(call) == Function::Unknown).map(|call| &*call.name.value);
            pending.extend(node.children().into_iter().map(|child| (child, own.or(function))));
        }
        None
    }

    pub fn has_grouping_sets(&self) -> bool {
        self.select.scope.select.group_by.as_ref().is_some_and(|by| !matches!(by.grouping, Grouping::Plain))
    }

    /// Each with the places of its keys, in rising order. `None` if they are very many, or one names a key in a way that
    /// versions read differently.
    pub fn grouping_sets(&self) -> Option<Vec<Vec<usize>>> {
        let by = self.select.scope.select.group_by.as_ref()?;
        let places = |exprs: Vec<&'a Expr>| {
            let place =
                |expr| self.keys.iter().position(|key| identity(self.select, key) == identity(self.select, expr));
            let is_list = |expr: &Expr| matches!(expr.kind, ExprKind::Tuple(_));
            exprs.into_iter().map(|expr| place(expr).filter(|_| !is_list(expr))).collect::<Option<Vec<usize>>>()
        };
        let keys = places(by.keys.iter().collect())?;
        let chosen =
            |mask: usize| keys.iter().enumerate().filter(|(at, _)| mask >> at & 1 == 0).map(|(_, key)| *key).collect();
        let mut sets: Vec<Vec<usize>> = match &by.grouping {
            Grouping::Plain => vec![keys],
            Grouping::Rollup => (0..=keys.len()).rev().map(|count| keys[..count].to_vec()).collect(),
            Grouping::Cube if keys.len() <= MAX_SETS.ilog2() as usize => (0..1 << keys.len()).map(chosen).collect(),
            Grouping::Cube => return None,
            Grouping::Sets(sets) => sets.iter().map(|set| places(set.iter().collect())).collect::<Option<_>>()?,
        };
        for set in &mut sets {
            set.sort_unstable();
            set.dedup();
        }
        Some(sets).filter(|sets| sets.len() <= MAX_SETS)
    }

    /// The calls that keep all of a key's values, or all that differ.
    pub fn gathering(&self) -> impl Iterator<Item = &(&'a Expr, &'a Call)> {
        self.calls.iter().filter(|(_, call)| [KEEP_ROWS, KEEP_VALUES].concat().contains(&call.name.value.as_str()))
    }

    pub fn gathers_every_row(&self) -> bool {
        self.calls.iter().any(|(_, call)| KEEP_ROWS.contains(&call.name.value.as_str()) && !call.distinct)
    }

    /// Whether one of the groups holds all rows.
    pub fn has_grand_total(&self) -> bool {
        match self.select.scope.select.group_by.as_ref().map(|by| &by.grouping) {
            Some(Grouping::Rollup | Grouping::Cube) => true,
            Some(Grouping::Sets(sets)) => sets.iter().any(Vec::is_empty),
            Some(Grouping::Plain) | None => self.keys.is_empty(),
        }
    }
}

impl Select<'_> {
    /// That of GROUP BY ALL, which is read as a name.
    pub fn keyword_all(self) -> Option<Span> {
        let [key] = &self.scope.select.group_by.as_ref()?.keys[..] else { return None };
        let is_free = |parts| self.column(key).is_none() && self.scope.alias(parts).is_none();
        let is_it = |parts: &[Ident]| matches!(parts, [only] if only.value == "all");
        matches!(&key.kind, ExprKind::Name(parts) if is_it(parts) && is_free(parts)).then_some(key.span)
    }
}

fn aggregate_call(expr: &Expr) -> Option<&Call> {
    let is_aggregate = |call: &&Call| Function::of(call).is_aggregate();
    expr.call().filter(|call| call.over.is_none()).filter(is_aggregate)
}

pub(crate) fn holds_aggregate(expr: &Expr) -> bool {
    expr.descendants().any(|node| aggregate_call(node).is_some())
}

/// Where Hive takes a position for a constant, the item must be a function of the other keys, and so adds no group.
fn meaning<'a>(select: Select<'a>, key: &'a Expr) -> Option<&'a Expr> {
    let item =
        if let ExprKind::Name(parts) = &key.kind { select.scope.alias(parts) } else { select.scope.item_at(key) };
    Some(item.map_or(key, |item| &item.expr)).filter(|key| !holds_aggregate(key))
}
