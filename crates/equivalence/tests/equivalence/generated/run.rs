//! Goes through the seeds, and compares each rewrite with its original.

use unskew_core::{Dialect, EngineError};

use super::case::{Case, Setting};
use super::query::Shape;
use super::tally::Tally;
use crate::engines::{Answer, Plan, Server};

/// Consecutive seeds share a set of tables.
const SEEDS_PER_TABLE_SET: u64 = 10;
/// Filling tables is slow on a server. These have every domain between them.
const TABLE_SETS_ON_A_SERVER: u64 = 4;

pub fn table_set(seed: u64) -> u64 {
    seed / SEEDS_PER_TABLE_SET
}

/// Compares on the server if there is one, else on the local engine, until enough cases were equal.
pub fn rewrites_change_no_row(
    dialect: Dialect,
    mut server: Option<&mut Server>,
    shape: Option<Shape>,
    default_cases: usize,
) -> Tally {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<usize>().expect(name));
    let first = number("UNSKEW_GENERATED_SEED").unwrap_or(0) as u64;
    let wanted = number("UNSKEW_GENERATED_CASES").unwrap_or(default_cases);
    let sets = if server.is_some() { TABLE_SETS_ON_A_SERVER } else { u64::MAX };
    let release = server.as_ref().map(|server| server.release);
    let setting_of = |seed| {
        let mut setting = Setting::new(table_set(seed) % sets, dialect);
        setting.version = release.map_or(setting.version, |release| release.0);
        // Most cases are fixed as for Spark 2, whose last minor version is right for them.
        setting.small.minor_version =
            release.filter(|_| dialect == Dialect::Hive || shape.is_some()).map(|release| release.1);
        setting
    };
    let mut setting = setting_of(first);
    let mut tally = Tally::wanting(wanted);
    // A seed gives about two, or with a shape mostly one, so a run that uses these up has stopped rewriting.
    for seed in first..first + if shape.is_some() { 4 } else { 2 } * wanted as u64 + 20 {
        if tally.equal() >= wanted {
            break;
        }
        if setting.set != table_set(seed) % sets {
            setting = setting_of(seed);
        }
        let before = tally.equal();
        compare(&Case::of_shape(seed, &setting, shape), shape, &setting, server.as_deref_mut(), &mut tally);
        if before / 50 < tally.equal() / 50 {
            println!("\n{dialect}, up to seed {seed}: {tally}");
        }
    }
    println!("\n{dialect}{}, in all: {tally}", shape.map(|shape| format!(", {shape:?}")).unwrap_or_default());
    tally
}

fn compare(case: &Case, shape: Option<Shape>, setting: &Setting, mut server: Option<&mut Server>, tally: &mut Tally) {
    tally.count("queries");
    let mut rewrites = case.rewrites(setting, tally);
    // Another of its shuffles may have been all that was fixed.
    let marks = |sql: &str| shape.map(|shape| sql.to_lowercase().matches(shape.mark()).count());
    rewrites.retain(|rewrite| shape.is_none() || marks(&rewrite.sql) > marks(&case.sql));
    if rewrites.is_empty() {
        return;
    }
    let local = setting.of(case).answer(&case.sql);
    if let Err(refusal @ EngineError::Unsupported(_)) = &local {
        tally.set_apart("the local engine refuses the original", &case.about(&refusal.to_string()));
    }
    let mut is_strict = false;
    let original = match (&mut server, &local) {
        (Some(server), _) => {
            server.use_tables(&setting.of(case).tables);
            server.plan_with(Plan { broadcast: case.seed.is_multiple_of(3), is_parallel: case.seed % 3 == 1 });
            // Hive's strict mode only refuses. ANSI changes what is computed, so half the cases do without it.
            is_strict = server.dialect == Dialect::Hive || case.seed.is_multiple_of(2);
            server.set_strict(is_strict);
            let mut answer = server.answer(&case.sql);
            if is_strict && answer.is_err() {
                is_strict = false;
                server.set_strict(false);
                answer = server.answer(&case.sql);
            }
            match answer {
                Ok(original) => original,
                Err(complaint) => return tally.set_apart("the server fails on the original", &case.about(&complaint)),
            }
        }
        (None, Ok(original)) => original.clone(),
        (None, Err(EngineError::Unsupported(_))) => return,
        (None, Err(error)) => {
            return tally.set_apart("the local engine fails on the original", &case.about(&error.to_string()));
        }
    };
    let is_old = server.as_ref().is_some_and(|server| server.is_old());
    let right_rows = local.clone().ok().filter(|local| is_old && original.difference_in_values(local).is_some());
    if server.is_some() {
        judge_local_engine(case, &original, local, is_old, tally);
    }
    for rewrite in rewrites {
        let answer = match &mut server {
            Some(server) => server.answer(&rewrite.sql),
            None => setting.of(case).answer(&rewrite.sql).map_err(|error| error.to_string()),
        };
        // A rewrite knows of strict mode only from a SET, and these scripts are fixed before the mode is chosen.
        if let Err(complaint) = &answer
            && is_strict
            && complaint.contains("Cartesian products are disabled")
            && ["mapjoin", "_salts"].iter().any(|mark| rewrite.sql.to_lowercase().contains(mark))
        {
            tally.set_apart("strict mode refuses a join of one hot value", &case.about(complaint));
            continue;
        }
        if let (Ok(answer), Some(right)) = (&answer, &right_rows)
            && answer.difference_in_values(right).is_none()
        {
            tally.set_apart("the server gets the original wrong, and the rewrite right", &case.about(&rewrite.sql));
            continue;
        }
        match answer
            .map_or_else(|error| Some(format!("the rewrite fails: {error}")), |answer| original.difference(&answer))
        {
            Some(fault) => {
                tally.fail(format!("{}\n-- became, by {}\n{}", case.about(&fault), rewrite.history, rewrite.sql))
            }
            None => {
                let constructs = case.constructs.iter().map(|construct| format!("{construct:?}"));
                let no_rows = original.is_empty().then(|| "no rows".to_owned());
                let traits = constructs.chain(no_rows).chain(is_strict.then(|| "strict mode".to_owned()));
                tally.count_equal(setting.set, rewrite.sql, rewrite.kinds.into_iter().chain(traits));
            }
        }
    }
}

fn judge_local_engine(
    case: &Case,
    servers: &Answer,
    local: Result<Answer, EngineError>,
    is_old: bool,
    tally: &mut Tally,
) {
    match local.map(|local| servers.difference_in_values(&local)) {
        Ok(None) => tally.count("queries for which the local engine gives the server's rows"),
        Ok(Some(difference)) if is_old => {
            tally.set_apart("the local engine follows a later version", &case.about(&difference));
        }
        Ok(Some(difference)) => {
            tally.fail(case.about(&format!("between the server and the local engine {difference}")))
        }
        Err(EngineError::Unsupported(_)) => {}
        Err(_) if is_old => {}
        Err(error) => tally.fail(case.about(&format!("the local engine fails: {error}"))),
    }
}
