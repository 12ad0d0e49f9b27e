//! How well a shuffle of a script fits the operator of a finding.

use std::collections::BTreeSet;

use unskew_core::{InputOutline, Outline, ShuffleKind, ShuffleOutline};
use unskew_history::{Finding, Operator, OperatorKind, Side, Statement, Step};

use crate::template::table_values;

/// Of a shuffle that nothing rules out. The greater is the better.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fit {
    /// Its key is known to be the operator's, and it reads the tables that lead each of the operator's sides.
    pub is_shown: bool,
    has_same_tables: bool,
    has_same_spelling: bool,
}

impl Fit {
    pub fn of(shuffle: &ShuffleOutline, finding: &Finding) -> Option<Self> {
        let Some(operator) = &finding.operator else { return Some(Self::default()) };
        if !is_kind(shuffle.kind, operator) {
            return None;
        }
        // An optimiser may swap the sides.
        let orders: &[[usize; 2]] = if shuffle.inputs.len() == 2 { &[[0, 1], [1, 0]] } else { &[[0, 0]] };
        let fit = |order: &[usize; 2]| {
            let pairs: Vec<_> = operator.sides.iter().zip(order.map(|at| &shuffle.inputs[at])).collect();
            let all =
                |holds: &dyn Fn(&Side, &InputOutline) -> bool| pairs.iter().all(|(side, input)| holds(side, input));
            let knows_key = |side: &Side| !side.key.is_empty() || operator.is_global_window();
            all(&|side, input| !knows_key(side) || has_key(shuffle.kind, side, input)).then(|| Self {
                is_shown: all(&|side, input| {
                    knows_key(side) && side.tables.first().is_some_and(|table| reads(input, table))
                }),
                has_same_tables: has_aliases(operator, shuffle) || all(&|side, input| reads_just(input, &side.tables)),
                has_same_spelling: all(&|side, input| {
                    side.key.iter().all(|it| input.key.iter().any(|own| own[0] == it.to_lowercase()))
                }),
            })
        };
        orders.iter().filter_map(fit).max()
    }
}

/// The input of the shuffle that the finding's heavy side is, where a log names only aliases. Otherwise the first.
pub fn heavy_input<'a>(shuffle: &'a ShuffleOutline, finding: &Finding) -> (&'a InputOutline, bool) {
    let heavy = finding.operator.as_ref().zip(finding.heavy_side).map(|(operator, at)| &operator.sides[at]);
    let has_aliases = |input: &&InputOutline| {
        heavy.is_some_and(|side| !side.aliases.is_empty() && side.aliases.iter().all(|it| input.aliases.contains(it)))
    };
    shuffle.inputs.iter().find(has_aliases).map_or((&shuffle.inputs[0], false), |input| (input, true))
}

/// Whether each join of the plan has the key of one in the script.
pub fn has_joins(outline: &Outline, statement: &Statement) -> bool {
    let has_key = |step: &Step, input: &InputOutline| {
        input.key.iter().all(|names| step.names.iter().any(|name| names.contains(&name.to_lowercase())))
    };
    let joins = || outline.shuffles.iter().filter(|shuffle| shuffle.kind == ShuffleKind::Join);
    let mut planned = statement.steps.iter().filter(|step| step.kind == OperatorKind::Join);
    planned.all(|step| joins().any(|join| join.inputs.iter().all(|input| has_key(step, input))))
}

pub fn reads_just<'a>(input: &InputOutline, logged: impl IntoIterator<Item = &'a String> + Copy) -> bool {
    let is_logged = |spelled: &String| logged.into_iter().any(|table| table_values(spelled, table).is_some());
    logged.into_iter().all(|table| reads(input, table)) && input.tables.iter().all(is_logged)
}

fn reads(input: &InputOutline, logged: &str) -> bool {
    input.tables.iter().any(|spelled| table_values(spelled, logged).is_some())
}

fn is_kind(kind: ShuffleKind, operator: &Operator) -> bool {
    match operator.kind {
        OperatorKind::Join => kind == ShuffleKind::Join,
        OperatorKind::Window => kind == ShuffleKind::Window,
        OperatorKind::Aggregate => kind == ShuffleKind::Aggregate,
        OperatorKind::Distribution => kind == ShuffleKind::Distribution,
        OperatorKind::Sort => kind == ShuffleKind::Sort,
        OperatorKind::Generator => false,
        _ if operator.sides.len() > 1 => kind == ShuffleKind::Join,
        // Tez has an edge for each side of a join, and MapReduce none.
        _ => kind != ShuffleKind::Join || operator.sides.iter().all(|side| side.aliases.is_empty()),
    }
}

fn has_key(kind: ShuffleKind, side: &Side, input: &InputOutline) -> bool {
    let logged: Vec<String> = side.key.iter().map(|column| column.to_lowercase()).collect();
    // An aggregate of distinct values is shuffled by those too.
    let has_no_more = logged.iter().all(|column| input.key.iter().any(|names| names.contains(column)));
    input.key.iter().all(|names| names.iter().any(|name| logged.contains(name)))
        && (has_no_more || kind == ShuffleKind::Aggregate)
}

/// Hive joins several tables on one key in one vertex, of which a join of the script then has some sides.
fn has_aliases(operator: &Operator, shuffle: &ShuffleOutline) -> bool {
    let sides: Vec<BTreeSet<&String>> = operator.sides.iter().map(|side| side.aliases.iter().collect()).collect();
    let is_a_side = |input: &InputOutline| sides.iter().any(|side| side.iter().copied().eq(&input.aliases));
    shuffle.inputs.iter().all(|input| !input.aliases.is_empty() && is_a_side(input))
}
