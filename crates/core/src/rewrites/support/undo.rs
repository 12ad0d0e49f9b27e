//! Takes earlier rewrites of joins out of a statement.
//!
//! The search for them is loose. It counts only if making the fixes that it read gives the statement back, token for
//! token: then the two are equal by the rewrites' own arguments.

use std::collections::HashMap;
use std::rc::Rc;

use unskew_sql::scope::Link;
use unskew_sql::tree::{BinaryOperator, Expr, ExprKind, Join};
use unskew_sql::{Edit, Span};

use super::{JoinForm, JoinPlan, JoinSalt, Patch, Revision, shared_salt};
use crate::analysis::{Select, Statement, Value, fingerprint, is_generated, wish_behind};
use crate::rewrites::{REWRITES, Stop};
use crate::shuffles::{EquiJoin, HotKeys, JoinSide, join_order, literal_value};
use crate::{Precondition, Row};

#[derive(Default)]
pub(crate) struct Undoing {
    pub removed: Vec<Span>,
    pub found: Vec<EarlierJoinFix>,
}

/// A rewrite as it was read.
pub(crate) struct EarlierJoinFix {
    /// Where its text starts.
    pub at: usize,
    /// Where its join's operator starts.
    pub join: usize,
    pub heavy: JoinSide,
    /// The words of its test for a hot key, and the keys in it.
    pub test: Vec<String>,
    pub keys: Vec<Row>,
    pub form: Rc<dyn JoinForm>,
}

/// `AND CASE WHEN <hot> THEN pmod(hash(...), N) ... END = <other>` in a join's condition.
pub(crate) struct AddedEquality<'a> {
    /// With the AND and the comment before it.
    span: Span,
    /// What stands around the heavy side, where that has the salt as a column.
    around_heavy: Vec<Span>,
    join: &'a Join,
    pub heavy: JoinSide,
    pub test: Value<'a>,
    pub salt: JoinSalt,
    pub other: &'a Expr,
}

impl Undoing {
    /// With the statement without its rewrites, if it seems to have any.
    pub fn of<'a>(statement: &'a Statement<'a>) -> Option<(Self, Revision)> {
        let mut undoing = Self::default();
        for select in statement.selects() {
            REWRITES.iter().for_each(|rewrite| (rewrite.undo)(select, &mut undoing));
        }
        let Self { removed, found } = &mut undoing;
        // A rewrite may hold copies of others.
        removed.sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
        removed.dedup_by(|later, earlier| later.start < earlier.end);
        found.retain(|one| !removed.iter().any(|span| span.range().contains(&one.join)));
        // The branches of a multi-insert repeat them.
        found.sort_by_key(|one| (one.at, one.join));
        found.dedup_by_key(|one| (one.at, one.join));
        found.first()?;
        let edits: Vec<Edit> = removed.iter().map(|span| Edit::replace(*span, "")).collect();
        Some((undoing, Revision::new(statement, edits.into()).ok()?))
    }

    /// Whether the statement has earlier rewrites, all as they were written.
    pub fn finds_intact<'a>(written: &'a Statement<'a>) -> bool {
        Self::of(written).is_some_and(|(undoing, revision)| {
            let is_edited = revision.read(written, |plain| {
                undoing.redo(written, &revision, plain, &EquiJoin::all_in(plain)).is_edited_by_hand
            });
            is_edited == Some(false)
        })
    }

    /// The patch that makes `written` of `plain` again, which is `revision` as it is read and has `joins`.
    pub fn redo<'a>(
        &self,
        written: &Statement<'_>,
        revision: &Revision,
        plain: &'a Statement<'a>,
        joins: &'a [EquiJoin<'a>],
    ) -> Patch<'a> {
        let plan = |one: &EarlierJoinFix| {
            let join = joins.iter().find(|join| revision.follow(one.join).any(|at| at == join.node.operator.start))?;
            let untested = (0..join.key.len()).filter(|&at| !join.key[at].on(one.heavy).stands_in(&one.test)).collect();
            let mut hot = HotKeys { untested, ..HotKeys::default() };
            one.keys.iter().for_each(|key| hot.add(join, key.clone()));
            Some(JoinPlan { join: join.node.operator, heavy: one.heavy, hot, form: one.form.clone() })
        };
        let mut patch = Patch { plans: self.found.iter().filter_map(plan).collect(), ..Patch::new(plain, joins) };
        // A released version had no limit. Each level doubles the text, so the text says how deep it can be.
        let is_too_deep =
            |patch: &Patch<'a>| matches!(patch.all_edits(), Err(Stop::Declined(Precondition::LinearSize, _)));
        while patch.max_nesting < (written.span.range().len() / 100 + 1).ilog2() && is_too_deep(&patch) {
            patch.max_nesting += 1;
        }
        let remakes_it = |patch: &Patch<'a>| {
            let remade = patch.all_edits().and_then(|edits| Revision::new(plain, edits));
            remade.is_ok_and(|remade| says_the_same(remade.statement(), &written.text[written.span]))
        };
        let spelled_out = Patch { may_share_salts: false, ..patch.clone() };
        let same = [patch, spelled_out].into_iter().find(remakes_it);
        same.unwrap_or_else(|| Patch { is_edited_by_hand: true, ..Patch::new(plain, joins) })
    }

    pub fn take_out(&mut self, equality: &AddedEquality<'_>, form: Rc<dyn JoinForm>) {
        let AddedEquality { span, join, heavy, test, .. } = *equality;
        self.removed.extend(equality.around_heavy.iter().chain([&span]));
        self.found.push(EarlierJoinFix {
            at: span.start,
            join: join.operator.start,
            heavy,
            test: fingerprint(test.text()),
            keys: tested_keys(test.expr),
            form,
        });
    }
}

impl<'a> AddedEquality<'a> {
    pub fn all_in(select: Select<'a>) -> Vec<Self> {
        let in_on = select.scope.joins().filter_map(|(_, join)| Some((join.condition()?, Some(join))));
        let mut all = Vec::new();
        for (clause, join) in in_on.chain(select.scope.select.filter.iter().map(|filter| (filter, None))) {
            all.extend(clause.conjuncts().windows(2).filter_map(|pair| Self::read(select, pair[0], pair[1], join)));
        }
        all
    }

    fn read(select: Select<'a>, previous: &Expr, condition: &'a Expr, join: Option<&Join>) -> Option<Self> {
        let (text, scope) = (select.statement.text, select.scope);
        let ExprKind::Binary(BinaryOperator::Eq, left, right) = &condition.kind else { return None };
        let (heavy, salt, other, around_heavy) = match shared_salt::read(select, left) {
            Some((salt, around)) => (JoinSide::Left, salt, right, around.into()),
            None if matches!(left.kind, ExprKind::Case { .. }) => (JoinSide::Left, &**left, right, Vec::new()),
            None => (JoinSide::Right, &**right, left, Vec::new()),
        };
        let ExprKind::Case { branches, .. } = &salt.kind else { return None };
        let [hash, salts] = arguments(&branches[0].1, "pmod")? else { return None };
        let hashed = arguments(hash, "hash")?.iter().map(|column| text[column.span].to_owned()).collect();
        let salts: u32 = literal_value(salts)??.parse().ok().filter(|&salts| salts > 1)?;
        // In WHERE, the condition belongs to the join that brings in the last table that it names.
        let join = match join {
            Some(join) => scope.joins().find(|(_, node)| join.span == node.span)?.1,
            None => {
                let named = select.sources_of(condition)?;
                let brings_one_in = |link: &&Link<'a>| named.iter().any(|source| link.right.contains(source));
                join_order(select, scope.chains.first()?).into_iter().rfind(brings_one_in)?.join()?
            }
        };
        // The condition before it may end in the `)` of a group.
        let gap = &text[previous.span.end..condition.span.start];
        let closers = gap.len() - gap.trim_start_matches([')', ' ']).len();
        let span =
            Span::new(previous.span.end + gap[..closers].rfind(')').map_or(0, |last| last + 1), condition.span.end);
        let (test, salt) = (select.value(&branches[0].0), JoinSalt { hashed, salts });
        Some(Self { span, around_heavy, join, heavy, test, salt, other })
    }
}

/// Token for token, but for the numbers in helpers' names, which depend on what other rewrites have added since.
fn says_the_same(remade: &str, written: &str) -> bool {
    let numbered_in_order = |sql: &str| {
        let mut helpers: HashMap<String, usize> = HashMap::new();
        let word = |word: String| match wish_behind(&word).map(str::to_owned) {
            Some(wish) => {
                let next = helpers.len();
                (wish, Some(*helpers.entry(word).or_insert(next)))
            }
            None => (word, None),
        };
        with_blanks_counted(fingerprint(sql)).into_iter().map(word).collect::<Vec<_>>()
    };
    numbered_in_order(remade) == numbered_in_order(written)
}

/// `space(9)` for `space(10 - 1)`, as a released version wrote it.
fn with_blanks_counted(words: Vec<String>) -> Vec<String> {
    let mut counted: Vec<String> = Vec::new();
    for word in words {
        if let [.., space, open, salts, minus, one] = &counted[..]
            && [space, open, minus, one, &word] == ["space", "(", "-", "1", ")"]
            && let Ok(salts) = salts.parse::<i64>()
        {
            counted.splice(counted.len() - 3.., [(salts - 1).to_string()]);
        }
        counted.push(word);
    }
    counted
}

/// Whether the SELECT reads a subquery that a rewrite made.
pub(crate) fn reads_generated(select: Select<'_>, wish: &str) -> bool {
    select.scope.sources.first().and_then(|source| source.name.as_deref()).is_some_and(|name| is_generated(name, wish))
}

pub(crate) fn arguments<'a>(expr: &'a Expr, function: &str) -> Option<&'a [Expr]> {
    expr.call().filter(|call| call.name.value == function).map(|call| &call.arguments[..])
}

/// The keys that `HotKeys::heavy_test` tests for.
pub(crate) fn tested_keys(test: &Expr) -> Vec<Row> {
    let value = |condition: &Expr| match &condition.bare().kind {
        ExprKind::Binary(_, _, literal) => literal_value(literal).flatten(),
        _ => None,
    };
    match &test.kind {
        ExprKind::Or(terms) => terms.iter().flat_map(tested_keys).collect(),
        ExprKind::InList(_, literals) => {
            literals.iter().map(|literal| vec![literal_value(literal).flatten()]).collect()
        }
        _ => vec![test.conjuncts().into_iter().map(value).collect()],
    }
}
