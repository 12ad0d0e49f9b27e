//! A join as the engine shuffles it: by the equalities among the conditions that must all hold.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

use unskew_sql::scope::{Binding, Chain, Link};
use unskew_sql::tree::{Expr, Join, JoinKind, Relation, RelationKind};
use unskew_sql::{Span, Type};
use unskew_words::phrase;

use super::keys::qualified_operand;
use super::outer_filters::OuterFilter;
use super::{Equated, Input, JoinStep, Kind, Shuffle};
use crate::analysis::{Determinism, Select, Statement, fingerprint};
use crate::target::KeyComparison;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum JoinSide {
    /// Everything that is joined before.
    Left,
    Right,
}

pub(crate) struct EquiJoin<'a> {
    pub select: Select<'a>,
    pub chain: &'a Chain<'a>,
    /// The links of `chain`, in the order in which the engine takes them.
    pub order: Rc<[&'a Link<'a>]>,
    /// The place of `link` in `order`.
    pub position: usize,
    pub link: &'a Link<'a>,
    pub node: &'a Join,
    /// Empty only in those of `keyed_or_not`.
    pub key: Vec<KeyPart<'a>>,
    /// The other conditions of ON.
    pub residual: Vec<&'a Expr>,
    /// Where a further condition goes: the end of ON or USING, or for a comma join the end of its equality in WHERE.
    pub condition_end: usize,
    /// Of the left side and of the right.
    sources: [Vec<usize>; 2],
    /// Shared by the joins of a SELECT.
    outer_filters: Rc<OnceCell<Vec<OuterFilter>>>,
}

/// One equality.
pub(crate) struct KeyPart<'a> {
    left: Operand<'a>,
    right: Operand<'a>,
    pub null_safe: bool,
    pub comparison: KeyComparison,
    /// Whether it stands only within the arms of an OR, which stays among the other conditions.
    pub is_in_arms: bool,
}

pub(crate) struct Operand<'a> {
    /// Qualified, and in parentheses if it needs them before `IS NULL`.
    pub sql: String,
    /// The fingerprint of `sql`.
    pub words: Vec<String>,
    pub sources: Vec<usize>,
    /// `None` for a column of USING.
    pub expr: Option<&'a Expr>,
    /// If it is a bare column.
    pub column: Option<Binding<'a>>,
    pub kind: Option<Type>,
    pub determinism: Determinism,
}

impl JoinSide {
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    pub fn other(self) -> Self {
        if self == Self::Left { Self::Right } else { Self::Left }
    }

    /// Whether a join of this kind puts out this side's rows that match nothing.
    pub fn is_preserved_by(self, kind: JoinKind) -> bool {
        matches!(
            (self, kind),
            (_, JoinKind::Full) | (Self::Left, JoinKind::Left | JoinKind::Anti) | (Self::Right, JoinKind::Right)
        )
    }
}

impl<'a> KeyPart<'a> {
    pub fn on(&self, side: JoinSide) -> &Operand<'a> {
        if side == JoinSide::Left { &self.left } else { &self.right }
    }
}

impl<'a> EquiJoin<'a> {
    /// The joins that have a key: inner SELECTs first, and from left to right. Each branch of a multi-insert repeats them.
    pub fn all_in(statement: &'a Statement<'a>) -> Vec<Self> {
        statement.selects().flat_map(Self::of).collect()
    }

    /// Each once, also those without a key.
    pub fn keyed_or_not(statement: &'a Statement<'a>) -> Vec<Self> {
        let mut seen = HashSet::new();
        statement.selects().flat_map(Self::any_of).filter(|join| seen.insert(join.node.operator)).collect()
    }

    pub fn of(select: Select<'a>) -> Vec<Self> {
        Self::any_of(select).into_iter().filter(|join| !join.key.is_empty()).collect()
    }

    fn any_of(select: Select<'a>) -> Vec<Self> {
        let outer_filters = Rc::default();
        let keyed = |shuffle: Shuffle<'a>| match shuffle.kind {
            Kind::Join { chain, order, position } => {
                Self::at(select, chain, order, position, Rc::clone(&outer_filters))
            }
            _ => None,
        };
        Shuffle::of_joins(select).into_iter().filter_map(keyed).collect()
    }

    fn at(
        select: Select<'a>,
        chain: &'a Chain<'a>,
        order: Rc<[&'a Link<'a>]>,
        position: usize,
        outer_filters: Rc<OnceCell<Vec<OuterFilter>>>,
    ) -> Option<Self> {
        let (link, sources) = (order[position], JoinStep { select, chain, order: &order, position }.sources());
        let node = link.join()?;
        let condition_end = node.span.end;
        let (key, residual) = Default::default();
        let mut join =
            Self { select, chain, order, position, link, node, key, residual, condition_end, sources, outer_filters };
        for name in select.scope.shared_names(link) {
            let operand = |among: &Range<usize>, side| {
                join.column_operand(select.scope.column_of(&name, among.clone()).ok()?, side)
            };
            let part = join.part(operand(&link.left, JoinSide::Left)?, operand(&link.right, JoinSide::Right)?, false);
            join.key.push(part);
        }
        join.residual = node.condition().map(Expr::conjuncts).unwrap_or_default();
        let equalities = join.step().equalities(|it| join.fits(it));
        let is_keyed_by_where = join.key.is_empty() && equalities.iter().all(|it| it.is_in_where);
        for Equated { condition, left, right, null_safe, .. } in equalities {
            let part = join.part(join.operand(left, JoinSide::Left)?, join.operand(right, JoinSide::Right)?, null_safe);
            join.key.push(part);
            join.residual.retain(|other| other.span != condition.span);
            if is_keyed_by_where {
                join.condition_end = condition.span.end;
            }
        }
        for Equated { left, right, null_safe, .. } in join.step().shared_by_arms(|it| join.fits(it)) {
            let part = join.part(join.operand(left, JoinSide::Left)?, join.operand(right, JoinSide::Right)?, null_safe);
            if !join.key.iter().any(|own| own.left.words == part.left.words && own.right.words == part.right.words) {
                join.key.push(KeyPart { is_in_arms: true, ..part });
            }
        }
        Some(join)
    }

    fn fits(&self, equality: &Equated<'a>) -> bool {
        self.reads_only(equality.right, JoinSide::Right) && self.reads_only(equality.left, JoinSide::Left)
    }

    /// The left and the right operand of an equality between the sides, and whether it is null-safe.
    pub fn equated(&self, condition: &'a Expr) -> Option<(&'a Expr, &'a Expr, bool)> {
        Equated::of(condition, false, |it| self.fits(it)).map(|it| (it.left, it.right, it.null_safe))
    }

    pub fn sources(&self, side: JoinSide) -> &[usize] {
        &self.sources[usize::from(side == JoinSide::Right)]
    }

    pub(super) fn outer_filters(&self) -> &[OuterFilter] {
        self.outer_filters.get_or_init(|| self.select.outer_filters())
    }

    pub fn operands(&self, side: JoinSide) -> impl Iterator<Item = &Operand<'a>> {
        self.key.iter().map(move |part| part.on(side))
    }

    /// A side's key as the engine shuffles it.
    pub fn shuffled_key(&self, side: JoinSide) -> Vec<String> {
        let target = self.select.statement.target();
        self.key.iter().map(|part| part.comparison.shuffled(&part.on(side).sql, side, target)).collect()
    }

    /// A side's key, part by part, as the join compares it with the columns `prefix1`, `prefix2`, ...
    pub fn equalities_with(&self, side: JoinSide, prefix: &str) -> Vec<String> {
        let equality = |(part, number): (&KeyPart<'a>, usize)| {
            format!("{} {} {prefix}{number}", part.on(side).sql, if part.null_safe { "<=>" } else { "=" })
        };
        self.key.iter().zip(1..).map(equality).collect()
    }

    /// Whether the join would still be right with a copy of this side on every task.
    pub fn can_broadcast(&self, side: JoinSide) -> bool {
        !side.is_preserved_by(self.node.kind) && (side == JoinSide::Right || self.node.kind != JoinKind::Semi)
    }

    /// Equal for two joins that shuffle a side by the same key.
    pub fn identity(&self, side: JoinSide) -> Vec<(&[String], bool)> {
        self.key.iter().map(|part| (&part.on(side).words[..], part.null_safe)).collect()
    }

    /// Whether both shuffle one input, on `side`, by the same key.
    pub fn shares_shuffle(&self, other: &Self, side: JoinSide) -> bool {
        std::ptr::eq(self.link, other.link)
            || side == JoinSide::Left
                && std::ptr::eq(self.chain, other.chain)
                && self.identity(side) == other.identity(side)
    }

    /// The pieces of the FROM clause that make up a side.
    pub fn spans(&self, side: JoinSide) -> Vec<Span> {
        match side {
            JoinSide::Left => {
                [self.chain.first.span].into_iter().chain(self.earlier().iter().map(|link| link.step.span())).collect()
            }
            JoinSide::Right => vec![self.node.right.span],
        }
    }

    /// The table or subquery that is all of a side, if one is.
    pub fn relation(&self, side: JoinSide) -> Option<&'a Relation> {
        let relation = if side == JoinSide::Left { self.chain.first } else { &self.node.right };
        (self.sources(side).len() == 1 && !matches!(relation.kind, RelationKind::Nested(_))).then_some(relation)
    }

    /// The alias or table name of a side that is one relation.
    pub fn name(&self, side: JoinSide) -> Option<String> {
        self.relation(side).and_then(|_| self.select.scope.sources[self.sources(side)[0]].name.clone())
    }

    /// A side, as a report names it.
    pub fn label(&self, side: JoinSide) -> String {
        let unnamed = if side == JoinSide::Left { phrase("left", "左侧") } else { phrase("right", "右侧") };
        self.name(side).unwrap_or_else(|| unnamed.to_owned())
    }

    /// From the first word of the join to the end of its right side, or of that side's first line.
    pub fn heading(&self) -> Span {
        let heading = self.node.operator.to(self.node.right.span);
        if self.select.statement.text[self.node.right.span].contains('\n') { self.node.operator } else { heading }
    }

    pub fn earlier(&self) -> &[&'a Link<'a>] {
        &self.order[..self.position]
    }

    /// Whether a later join may put NULLs in the place of this one's rows.
    pub fn has_later_outer_join(&self) -> bool {
        self.step().has_later_outer_join()
    }

    /// The conditions of WHERE that hold for every row that anything reads from this join.
    pub fn where_conjuncts(&self) -> Vec<&'a Expr> {
        self.step().where_conjuncts()
    }

    /// Whether `expr` reads columns, and only those of one side.
    pub fn reads_only(&self, expr: &'a Expr, side: JoinSide) -> bool {
        let sources = self.select.sources_of(expr).unwrap_or_default();
        !sources.is_empty() && sources.iter().all(|source| self.sources(side).contains(source))
    }

    /// Whether `expr` reads both sides, and nothing else.
    pub fn reads_both(&self, expr: &'a Expr) -> bool {
        let read = self.select.sources_of(expr).unwrap_or_default();
        let counts =
            JoinSide::BOTH.map(|side| read.iter().filter(|source| self.sources(side).contains(source)).count());
        counts[0] > 0 && counts[1] > 0 && counts[0] + counts[1] == read.len()
    }

    pub(super) fn step(&self) -> JoinStep<'_, 'a> {
        JoinStep { select: self.select, chain: self.chain, order: &self.order, position: self.position }
    }

    fn part(&self, left: Operand<'a>, right: Operand<'a>, null_safe: bool) -> KeyPart<'a> {
        let comparison = KeyComparison::of(left.kind.as_ref(), right.kind.as_ref(), self.select.statement.target());
        KeyPart { left, right, null_safe, comparison, is_in_arms: false }
    }

    fn operand(&self, expr: &'a Expr, side: JoinSide) -> Option<Operand<'a>> {
        let sql = qualified_operand(self.select, expr.bare());
        let column = self.select.column(expr);
        let kind = self.type_of(&sql, column.as_ref(), side, || self.select.is_always_text(expr));
        Some(Operand {
            words: fingerprint(&sql),
            sql,
            sources: self.select.sources_of(expr)?,
            expr: Some(expr),
            column,
            kind,
            determinism: self.select.determinism(expr),
        })
    }

    fn column_operand(&self, column: Binding<'a>, side: JoinSide) -> Option<Operand<'a>> {
        let sql = self.select.spell(&column)?;
        let (kind, determinism) = (
            self.type_of(&sql, Some(&column), side, || self.select.is_always_text_column(&column.field.origin)),
            self.select.origin_determinism(&column.field.origin),
        );
        Some(Operand {
            words: fingerprint(&sql),
            sql,
            sources: column.sources.clone(),
            expr: None,
            column: Some(column),
            kind,
            determinism,
        })
    }

    fn type_of(
        &self,
        sql: &str,
        column: Option<&Binding<'a>>,
        side: JoinSide,
        is_always_text: impl Fn() -> bool,
    ) -> Option<Type> {
        let stored = column.and_then(|column| self.select.stored_type(&column.field.origin));
        stored.or_else(|| {
            let kind = Input::new(self.select, &self.spans(side), &[]).types(&[sql.to_owned()]).ok()?.pop()?;
            let is_in_doubt = kind.is_text() && self.select.statement.target().has_ansi_mode() && !is_always_text();
            Some(if is_in_doubt { Type::Other("mixed".to_owned()) } else { kind })
        })
    }
}
