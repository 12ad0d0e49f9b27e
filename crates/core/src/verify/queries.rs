//! What `verify` would compare, for a caller that runs the queries in a way of its own.

use unskew_sql::tree::Call;

use super::effects::{self, Effect, Rows, Yield};
use super::setup::Switch;
use super::{Cause, Failure, Pair, Place, pair_up};
use crate::Context;
use crate::analysis::Function;

/// One output of a script, with its variables filled in and the tables that the script makes read through their queries.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Query {
    pub place: Place,
    pub sql: String,
    /// The statements for `Engine::configure` that come before it.
    pub setup: Vec<String>,
}

/// The outputs of `a` and `b` that stand for each other, in the order of the scripts.
pub fn queries(a: &str, b: &str, context: &Context) -> Result<Vec<[Query; 2]>, Failure> {
    let switch = Switch::new(context.engine);
    let [a, b] = effects::read_both(a, b, &switch, context)?;
    let query = |effect: &Effect, rows: &Rows| {
        let sql = rows.sql.clone().map_err(|error| effect.failure(error))?;
        Ok(Query { place: effect.place.clone(), sql, setup: rows.setup.clone() })
    };
    let mut queries = Vec::new();
    for pair in pair_up(&a, &b) {
        if let Pair::Both([a, b]) = pair
            && let (Yield::Rows(rows_a), Yield::Rows(rows_b)) = (&a.yields, &b.yields)
        {
            queries.push([query(a, rows_a)?, query(b, rows_b)?]);
        }
    }
    Ok(queries)
}

/// Why a built-in function may give another value on the same rows, if it may.
pub fn cause(call: &Call) -> Option<Cause> {
    match Function::of(call) {
        Function::Random => Some(Cause::Chance),
        Function::OrderDependent => Some(Cause::RowOrder),
        _ => None,
    }
}

pub fn is_built_in(call: &Call) -> bool {
    Function::of(call) != Function::Unknown
}

/// Whether its value comes from several rows, of a group or of a window.
pub fn is_aggregate(call: &Call) -> bool {
    Function::of(call).is_aggregate()
}
