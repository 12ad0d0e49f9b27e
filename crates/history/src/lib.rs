//! Reads the logs of Spark, Tez and MapReduce jobs as one model of stages and tasks, and tells why a stage lost time.
//!
//! [`Log::all_in`] and [`Log::all_at`] list logs, and [`Log::triage`] reads one as a stream.

mod causes;
mod files;
mod finding;
mod format;
mod hive;
mod json;
mod log;
mod model;
mod spark;
#[cfg(feature = "testing")]
#[doc(hidden)]
pub mod testing;
mod web;

pub use causes::Thresholds;
pub use finding::{Cause, Finding, Load, Outlook, Report, TaskRun, Unit};
pub use log::{Log, Unread};
pub use model::{Application, Condition, Engine, Operator, OperatorKind, Side, Statement, Step};
pub use web::Web;
#[doc(hidden)]
pub use web::{is_application_id, is_day, is_url};

/// The error for input that is not what it should be.
fn invalid(reason: impl Into<String>) -> std::io::Error {
    std::io::Error::new(std::io::ErrorKind::InvalidData, reason.into())
}
