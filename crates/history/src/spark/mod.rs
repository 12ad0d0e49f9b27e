//! Spark: its event log, its REST API, and the plans in both.

mod events;
mod expression;
mod fragment;
mod plan;
mod plan_json;
mod plan_text;
mod records;
pub mod rest;
mod usual_values;

pub use events::Events;

use std::collections::BTreeMap;

use crate::model::Sizing;

const ADVISED_SIZE: &str = "spark.sql.adaptive.advisoryPartitionSizeInBytes";
const LEAST_SIZE: &str = "spark.sql.adaptive.coalescePartitions.minPartitionSize";
const LEAST_TASKS: &str = "spark.sql.adaptive.coalescePartitions.minPartitionNum";
const PARALLELISM_FIRST: &str = "spark.sql.adaptive.coalescePartitions.parallelismFirst";
const PARALLELISM: &str = "spark.default.parallelism";
const PARTITIONS: &str = "spark.sql.shuffle.partitions";

/// The settings that decide how a join compares its keys, whether it is shuffled, and what becomes of its partitions.
const PLANNING: &[&str] = &[
    "spark.sql.ansi.enabled",
    "spark.sql.autoBroadcastJoinThreshold",
    "spark.sql.adaptive.enabled",
    "spark.sql.adaptive.skewJoin.enabled",
    ADVISED_SIZE,
    LEAST_SIZE,
    LEAST_TASKS,
    PARALLELISM_FIRST,
    PARALLELISM,
    PARTITIONS,
];

/// `cores` are those of all executors, or 0 if they are not known.
fn sizing(settings: &BTreeMap<String, String>, cores: u64) -> Sizing {
    let get = |name: &str| settings.get(name).map(|value| value.trim().to_lowercase());
    let number = |name: &str| get(name)?.parse::<u32>().ok();
    let bytes = |name: &str| {
        let size = get(name)?;
        let digits = size.trim_end_matches(char::is_alphabetic);
        let power = size[digits.len()..].chars().next().map_or(Some(0), |unit| "bkmgt".find(unit))?;
        Some(digits.parse::<u64>().ok()?.saturating_mul(1 << (10 * power)))
    };
    let is_parallel = get(PARALLELISM_FIRST).is_none_or(|value| value != "false");
    let parallelism = if is_parallel { number(PARALLELISM).map_or(cores, u64::from) } else { 1 };
    Sizing {
        advised_bytes: bytes(ADVISED_SIZE).unwrap_or(64 << 20),
        least_tasks: number(LEAST_TASKS).map_or(parallelism, u64::from),
        least_bytes: bytes(LEAST_SIZE).unwrap_or(1 << 20),
        partitions: number(PARTITIONS).unwrap_or(200),
    }
}
