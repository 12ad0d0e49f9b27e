//! Do two scripts yield the same rows? They are compared inside the engine: nothing big is fetched, nothing written.

mod clock;
mod compare;
mod conditions;
mod contender;
mod effects;
mod encoding;
mod ignored;
mod leeway;
#[doc(hidden)]
pub mod queries;
mod setup;
mod spelling;
mod suspects;
mod tolerance;
mod variation;
mod verdict;

pub use leeway::{Allowances, Deviation, Leeway, Verification};
pub use verdict::*;

use self::effects::{Effect, Rows, Yield};
use self::setup::Switch;
use crate::{Context, Problem};

/// Why the scripts could not be compared, and in which of them.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{problem}")]
pub struct Failure {
    pub side: Side,
    pub problem: Problem,
}

/// Compares what the scripts `a` and `b` would return and write. They get one clock, and must agree exactly.
pub fn verify(a: &str, b: &str, context: &Context) -> Result<Verdict, Failure> {
    verify_with(a, b, context, &Leeway::NONE).map(|verification| verification.verdict)
}

/// Like `verify`, but lets the results differ as far as `leeway` says, and tells where they do.
pub fn verify_with(a: &str, b: &str, context: &Context, leeway: &Leeway) -> Result<Verification, Failure> {
    let switch = Switch::new(context.engine);
    let [a, b] = effects::read_both(a, b, &switch, context)?;
    let pairs = pair_up(&a, &b);
    let unpaired = pairs.iter().filter_map(|pair| match pair {
        Pair::Alone(effect) => Some(effect),
        Pair::Both(_) => None,
    });
    if let Some(failure) = unpaired.filter_map(|effect| effect.unread()).next() {
        return Err(failure);
    }
    ignored::check_known(&leeway.ignored_columns, [&a, &b], &switch)?;
    // Whoever compares a script with itself wants to know whether it repeats its result.
    let runs_all = !pairs.iter().any(|pair| matches!(pair, Pair::Both([a, b]) if !a.repeats(b)));
    // What is ignored where it is written may reach other columns where it is read.
    let may_inherit =
        |a: &Rows, b: &Rows| !leeway.ignored_columns.is_empty() && (a.sql != b.sql || !a.doubts.is_empty());
    let mut allowances = Vec::new();
    let step = |pair: &Pair| match *pair {
        Pair::Alone(effect) => Ok(vec![Step::Alone { side: effect.side, place: effect.place.clone() }]),
        Pair::Both([a, b]) => {
            let places = [a.place.clone(), b.place.clone()];
            match (&a.yields, &b.yields) {
                (Yield::Rows(rows_a), Yield::Rows(rows_b))
                    if runs_all || !a.repeats(b) || may_inherit(rows_a, rows_b) =>
                {
                    let (comparison, allowed) = compare::outputs([(a, rows_a), (b, rows_b)], &switch, context, leeway)?;
                    allowances.push(allowed);
                    let mut doubts = Vec::new();
                    for (side, own, other) in [(a.side, rows_a, rows_b), (b.side, rows_b, rows_a)] {
                        let (own, other) = (&own.conditions, &other.conditions);
                        let mut places = own.beyond(other, &comparison.columns[0]);
                        if !matches!(comparison.finding, Finding::SameRows(_)) {
                            places.clear();
                        }
                        if places.is_empty() {
                            places = own.unfollowed(other);
                        }
                        doubts.extend(places.into_iter().map(|place| Step::Alone { side, place }));
                    }
                    doubts.push(Step::Compared(Box::new(comparison)));
                    Ok(doubts)
                }
                (Yield::Rows(_), _) => Ok(vec![Step::SameText { places, is_read: true }]),
                (Yield::Unread(_), _) => Ok(vec![Step::SameText { places, is_read: false }]),
                (Yield::Nothing, _) => Ok(Vec::new()),
            }
        }
    };
    let mut steps: Vec<Step> = Vec::new();
    for step in pairs.iter().map(step).collect::<Result<Vec<_>, Failure>>()?.into_iter().flatten() {
        let name = step.unfollowed_setting();
        let repeats = |told: &Step| *told == step || (name.is_some() && told.unfollowed_setting() == name);
        if !step.is_setting() || !steps.iter().any(repeats) {
            steps.push(step);
        }
    }
    Ok(Verification { verdict: Verdict { steps }, allowances })
}

enum Pair<'e> {
    Both([&'e Effect; 2]),
    Alone(&'e Effect),
}

/// Matches effects by what they act on. Order counts, since a later statement may read what an earlier one wrote.
fn pair_up<'e>(mut a: &'e [Effect], mut b: &'e [Effect]) -> Vec<Pair<'e>> {
    let mut pairs = Vec::new();
    while let ([first_a, rest_a @ ..], [first_b, rest_b @ ..]) = (a, b) {
        let is_among = |effect: &Effect, others: &[Effect]| others.iter().any(|other| other.acts_like(effect));
        let (a_comes_later, b_comes_later) = (is_among(first_a, rest_b), is_among(first_b, rest_a));
        // A trial version often writes to a table of its own. Its rows are still worth comparing.
        let both_stray = !a_comes_later && !b_comes_later && first_a.has_rows() && first_b.has_rows();
        if first_a.acts_like(first_b) || both_stray {
            pairs.push(Pair::Both([first_a, first_b]));
            (a, b) = (rest_a, rest_b);
        } else if a_comes_later || (first_a.has_rows() && !b_comes_later) {
            pairs.push(Pair::Alone(first_b));
            b = rest_b;
        } else {
            pairs.push(Pair::Alone(first_a));
            a = rest_a;
        }
    }
    pairs.extend(a.iter().chain(b).map(Pair::Alone));
    pairs
}
