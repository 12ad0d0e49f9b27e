//! What `triage` does with the findings of logs: traces each back to its script, and groups and compares their runs.
//!
//! It serves the command alone, and has no API of its own.

#![doc(hidden)]

mod baseline;
mod fit;
mod fleet;
mod scripts;
mod template;
mod variables;

pub use baseline::{Change, Trend, compared};
pub use fleet::{Group, Run, ranked};
pub use scripts::{Place, Scripts};
