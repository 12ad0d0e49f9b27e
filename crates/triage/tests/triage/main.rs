mod fleet;
mod scripts;

use unskew_history::testing::Job;
use unskew_history::{Log, Report, Thresholds};

fn report(job: &Job) -> Report {
    let file = tempfile::NamedTempFile::with_prefix("log").unwrap();
    std::fs::write(&file, job.log()).unwrap();
    let log = Log::all_in(&[file.path().to_owned()]).remove(0).unwrap();
    log.triage(&Thresholds::default(), &|_| {}).remove(0).unwrap()
}

fn described(job: Job, description: &str) -> Job {
    Job { description: description.to_owned(), ..job }
}
