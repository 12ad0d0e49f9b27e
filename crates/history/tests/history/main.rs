//! Logs that the tests write, read through the public API.

mod causes;
mod console;
mod framings;
mod fuzz;
mod layouts;
mod mapreduce;
mod mock;
mod plans;
mod tez;
mod web;

use std::fs;
use std::path::Path;

use tempfile::TempDir;
use unskew_history::testing::Job;
use unskew_history::{Finding, Log, Report, Thresholds, Unread};

/// Each application's report, or why it was not read.
type Outcome = Result<Report, String>;

fn triage(logs: impl IntoIterator<Item = Result<Log, Unread>>) -> Vec<Outcome> {
    let read = |log: Result<Log, Unread>| match log {
        Ok(log) => log.triage(&Thresholds::default(), &|_| {}),
        Err(unread) => vec![Err(unread)],
    };
    logs.into_iter().flat_map(read).map(|it| it.map_err(|unread| unread.to_string())).collect()
}

fn in_files(files: &[(&str, &[u8])]) -> Vec<Outcome> {
    let folder = TempDir::new().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap_or(Path::new(""))).unwrap();
        fs::write(path, bytes).unwrap();
    }
    triage(Log::all_in(&[folder.path().to_owned()]))
}

#[track_caller]
fn only<T: std::fmt::Debug>(mut all: Vec<T>) -> T {
    assert_eq!(all.len(), 1, "{all:#?}");
    all.remove(0)
}

fn read(bytes: impl AsRef<[u8]>) -> Outcome {
    only(in_files(&[("log", bytes.as_ref())]))
}

fn findings(job: &Job) -> Vec<Finding> {
    read(job.log()).unwrap().findings
}

fn codes(finding: &Finding) -> Vec<&'static str> {
    finding.notes.iter().map(|note| note.code()).collect()
}
