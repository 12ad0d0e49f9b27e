use unskew_history::testing::Job;

use crate::framings::{gzip, zip, zstd};
use crate::{in_files, only, read};

/// The skewed job's log in so many parts.
fn parts(count: usize) -> Vec<String> {
    let log = Job::skewed().log();
    let lines: Vec<&str> = log.split_inclusive('\n').collect();
    lines.chunks(lines.len().div_ceil(count)).map(<[&str]>::concat).collect()
}

fn rolling(numbers: impl Iterator<Item = usize>, parts: Vec<String>) -> Vec<(String, Vec<u8>)> {
    let file =
        |(number, part): (usize, String)| (format!("eventlog_v2_app/events_{number}_app.zstd"), zstd(part.as_bytes()));
    let beside =
        ["appstatus_app", ".events_1_app.zstd.crc"].map(|name| (format!("eventlog_v2_app/{name}"), Vec::new()));
    numbers.zip(parts).map(file).chain(beside).collect()
}

fn borrowed(files: &[(String, Vec<u8>)]) -> Vec<(&str, &[u8])> {
    files.iter().map(|(name, bytes)| (name.as_str(), &bytes[..])).collect()
}

#[test]
fn rolled_parts_are_read_in_the_order_of_their_numbers_also_in_a_zip() {
    let files = rolling(1.., parts(12));
    for report in [only(in_files(&borrowed(&files))), read(zip(&borrowed(&files)))].map(Result::unwrap) {
        assert_eq!((only(report.findings).load.tasks, report.application.remarks), (50, vec![]));
    }
}

#[test]
fn a_missing_part_is_told() {
    let report = only(in_files(&borrowed(&rolling([1, 3].into_iter(), parts(2))))).unwrap();
    assert!(only(report.application.remarks).to_string().contains("is missing"));
}

#[test]
fn a_compacted_part_stands_for_those_before_it() {
    let mut files = rolling(1.., vec!["damaged\n".into(), "damaged\n".into(), parts(2).remove(1)]);
    files.push(("eventlog_v2_app/events_2_app.zstd.compact".into(), parts(2).remove(0).into()));
    let report = only(in_files(&borrowed(&files))).unwrap();
    assert!(
        only(report.findings).load.tasks == 50 && only(report.application.remarks).to_string().contains("compacted")
    );
}

#[test]
fn databricks_has_the_newest_part_under_the_plain_name() {
    let parts = parts(2);
    let files = [("eventlog", parts[1].as_bytes()), ("eventlog-2026-01-02--03-00.gz", &gzip(parts[0].as_bytes()))];
    assert_eq!(only(only(in_files(&files)).unwrap().findings).key(), ["coupon_id"]);
}

#[test]
fn a_bad_log_costs_only_itself() {
    let log = Job::skewed().log();
    let files = [("a", log.as_bytes()), ("b", b"<html>"), ("deep/c.inprogress", log.as_bytes())];
    for outcomes in [in_files(&files), in_files(&[("all.zip", &zip(&files))])] {
        assert_eq!(outcomes.iter().map(Result::is_ok).collect::<Vec<_>>(), [true, false, true]);
    }
    assert!(only(in_files(&[])).unwrap_err().contains("holds no log"));
}
