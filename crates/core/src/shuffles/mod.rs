//! Finds a statement's joins, aggregates, windows, distributions and sorts, and the rows that reach them. It counts nothing.

mod aggregate;
pub(crate) mod columns;
mod equalities;
mod explodes;
mod hot_keys;
mod input;
mod join;
mod join_order;
mod key_type;
mod keys;
mod outer_filters;
mod outline;
mod pairing;
mod pinned;
mod pushdown;
mod rank_bound;
mod repartition;
mod select_rows;
mod skewed;
mod unmodelled;
mod view_filters;
mod window;
mod write;

use std::collections::HashSet;
use std::rc::Rc;

use unskew_sql::Span;
use unskew_sql::scope::{Chain, Link};
use unskew_sql::tree::{self, Query};
use unskew_words::phrase;

pub(crate) use aggregate::{Aggregation, holds_aggregate};
pub(crate) use equalities::{Equated, JoinStep, operands as equality_operands};
pub(crate) use explodes::stacked_explodes;
pub(crate) use hot_keys::{HotKeys, literal_value};
pub(crate) use input::{Input, KeyedInput, numbered, own_edits};
pub(crate) use join::{EquiJoin, JoinSide, KeyPart, Operand};
pub(crate) use join_order::join_order;
pub(crate) use keys::{distribution_key, identity, is_constant, listed, operand_text, qualified_operand, spelled};
pub use outline::{InputOutline, Outline, ShuffleKind, ShuffleOutline, outline};
pub(crate) use pairing::{BIN_STEP, Pairing, Range};
pub(crate) use repartition::Repartition;
pub(crate) use select_rows::{filtered_rows, groups_of, result_of, source_spans};
pub(crate) use skewed::{Distribution, JoinGroup, Skewed};
pub(crate) use unmodelled::Unmodelled;
pub(crate) use view_filters::view_filters;
pub(crate) use window::{Partitioning, Windowed};
pub(crate) use write::{TableDistribution, is_shuffled_write};

use crate::analysis::{Block, Select, Statement};
use keys::extent;

pub(crate) struct Shuffle<'a> {
    /// For a clause after a set operation, its first arm.
    pub select: Select<'a>,
    /// What a finding points at.
    pub span: Span,
    pub kind: Kind<'a>,
    pub id: ShuffleId,
    /// Where the SELECT or query that it belongs to ends.
    end: usize,
}

/// A byte of the shuffle's text that no rewrite replaces, so that a source map carries it through any patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ShuffleId(pub usize);

pub(crate) enum Kind<'a> {
    /// The link at `position` in the `order` in which the engine takes those of `chain`. It may have no key.
    Join {
        chain: &'a Chain<'a>,
        order: Rc<[&'a Link<'a>]>,
        position: usize,
    },
    /// One whose key the model does not know.
    Unmodelled(Unmodelled),
    Aggregate(Aggregation<'a>),
    Window(Partitioning<'a>),
    /// DISTRIBUTE BY or CLUSTER BY.
    Distribute(&'a Query),
    Repartition(Repartition),
    /// No shuffle, but as hard on one task: generators that multiply each other's rows.
    Explodes,
    /// An INSERT whose last columns, this many, choose the partition.
    DynamicPartitions(usize),
    /// An ORDER BY of a whole result.
    Order(&'a Query),
}

impl<'a> Shuffle<'a> {
    /// Each comes after those whose rows it reads.
    pub fn all_in(statement: &'a Statement<'a>) -> Vec<Self> {
        let mut all: Vec<Self> = statement.selects().flat_map(Self::of).collect();
        all.sort_by_key(|shuffle| shuffle.end);
        // The branches of a multi-insert repeat what lies in their FROM.
        let mut seen = HashSet::new();
        all.retain(|shuffle| seen.insert(shuffle.id));
        all
    }

    /// Those of one SELECT, in the order in which they happen.
    pub fn of(select: Select<'a>) -> Vec<Self> {
        let (scope, mut all) = (select.scope, Self::of_joins(select));
        let mut add =
            |span, id, kind| all.push(Self { select, span, kind, id: ShuffleId(id), end: scope.select.span.end });
        if let [first, .., last] = stacked_explodes(select)[..] {
            add(first.span.to(last.span), first.span.start, Kind::Explodes);
        }
        for (span, id, kind) in Unmodelled::all_in(select) {
            add(span, id, Kind::Unmodelled(kind));
        }
        if let Some(aggregation) = Aggregation::of(select) {
            add(aggregation.span(), scope.select.keyword.start, Kind::Aggregate(aggregation));
        }
        for partitioning in Partitioning::all_in(select) {
            add(partitioning.span(), partitioning.span().start, Kind::Window(partitioning));
        }
        let hints = scope.select.hints.iter().filter(|_| select.statement.target().follows_repartition_hints());
        for hint in hints.filter_map(|hint| Repartition::of(select, hint)) {
            add(hint.span, hint.span.start, Kind::Repartition(hint));
        }
        let starts_here =
            |query: &&&'a Query| query.body.first_select().is_some_and(|first| std::ptr::eq(first, scope.select));
        all.extend(
            select.block.scopes.queries.iter().filter(starts_here).filter_map(|query| Self::last(select, query)),
        );
        all
    }

    pub fn of_joins(select: Select<'a>) -> Vec<Self> {
        let (mut all, end) = (Vec::new(), select.scope.select.span.end);
        for chain in select.scope.chains.iter().rev() {
            let order: Rc<[_]> = join_order(select, chain).into();
            for (position, join) in order.iter().enumerate().filter_map(|(at, link)| Some((at, link.join()?))) {
                let (span, kind) = (join.operator, Kind::Join { chain, order: order.clone(), position });
                all.push(Self { select, span, kind, id: ShuffleId(span.start), end });
            }
        }
        all
    }

    /// The shuffle that places a query's result.
    fn last(select: Select<'a>, query: &'a Query) -> Option<Self> {
        // A rewrite may spell the key otherwise, so the id is the byte before it.
        let made =
            |span: Span, kind| Some(Self { select, span, kind, id: ShuffleId(span.start - 1), end: query.span.end });
        if let Some(span) = extent(distribution_key(query).into_iter()) {
            return made(span, Kind::Distribute(query));
        }
        let output = select.block.output;
        if !std::ptr::eq(query, &output.query) || query.limit.is_some() {
            return None;
        }
        match (&output.target, extent(query.order_by.iter().map(|ordering| &ordering.expr))) {
            // Engines drop the ORDER BY of a view.
            (target, _) if matches!(target, tree::Target::View { .. }) || select.statement.depth > 0 => None,
            (_, Some(span)) => made(span, Kind::Order(query)),
            (tree::Target::Insert { partition, .. }, None)
                if select.statement.target().may_shuffle_by_dynamic_partitions() =>
            {
                let dynamic: Vec<Span> =
                    partition.iter().filter(|(_, value)| value.is_none()).map(|(name, _)| name.span).collect();
                made(dynamic.first()?.to(*dynamic.last()?), Kind::DynamicPartitions(dynamic.len()))
            }
            _ => None,
        }
    }

    /// Whether it has one input, and a key that is known.
    pub fn has_own_key(&self) -> bool {
        !matches!(self.kind, Kind::Join { .. } | Kind::Unmodelled(_))
    }

    /// The key as the script spells it.
    pub fn key(&self) -> Vec<String> {
        let exprs = match &self.kind {
            Kind::Join { .. } | Kind::Unmodelled(_) | Kind::Explodes => Vec::new(),
            Kind::Repartition(hint) => return hint.columns.clone(),
            Kind::Aggregate(aggregation) => aggregation.keys.clone(),
            Kind::Window(partitioning) => partitioning.key.clone(),
            Kind::Distribute(query) => distribution_key(query),
            Kind::Order(query) => query.order_by.iter().map(|ordering| &ordering.expr).collect(),
            Kind::DynamicPartitions(_) => {
                return self.select.statement.text[self.span].split(',').map(|name| name.trim().to_owned()).collect();
            }
        };
        spelled(self.select, &exprs)
    }

    pub fn label(&self) -> &'static str {
        match self.kind {
            Kind::Join { .. } | Kind::Unmodelled(_) => "JOIN",
            Kind::Aggregate(_) => phrase("aggregate", "聚合"),
            Kind::Window(_) => phrase("window", "开窗"),
            Kind::Distribute(_) => "DISTRIBUTE BY",
            Kind::DynamicPartitions(_) => phrase("dynamic partitions", "动态分区"),
            Kind::Repartition(_) => "REPARTITION",
            Kind::Explodes => "LATERAL VIEW",
            Kind::Order(_) => "ORDER BY",
        }
    }
}

impl Statement<'_> {
    /// Whatever its DISTRIBUTE BY says.
    pub fn is_shuffled_by_dynamic_partitions(&self) -> bool {
        let is_dynamic = |block: &Block<'_>| match &block.output.target {
            tree::Target::Insert { partition, .. } => partition.iter().any(|(_, value)| value.is_none()),
            _ => false,
        };
        self.target().shuffles_by_dynamic_partitions() && self.blocks.iter().any(is_dynamic)
    }
}
