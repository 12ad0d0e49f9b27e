//! Finds, fixes and verifies skewed shuffles.

mod analysis;
mod api;
mod cost;
mod evidence;
mod fix;
mod lints;
mod rewrites;
mod shuffles;
mod skew;
mod target;
#[cfg(feature = "testing")]
#[doc(hidden)]
pub mod testing;
pub mod verify;

#[doc(hidden)]
pub use analysis::{Execution, WithViews};
pub use api::{
    Context, Diagnosis, Explanation, KeyCount, Load, Measurement, Notice, Options, Place, Precondition, Problem,
    Reducers, Remedy, RewriteCost, Skew, SkewRule, Strategy, is_ordinary,
};
pub use cost::{Band, Spread};
pub use evidence::{Probe, Sample, probes};
pub use fix::{Checkup, Fixed, SelfCheck, diagnose, fix};
pub use lints::{Checked, Finding, RULES, Repaired, Rule, check, repair};
#[doc(hidden)]
pub use rewrites::RewriteManual;
pub use shuffles::{InputOutline, Outline, ShuffleKind, ShuffleOutline, outline};
pub use unskew_engine::{Dialect, Engine, EngineError, Row, Table};
pub use verify::{Verdict, verify};
