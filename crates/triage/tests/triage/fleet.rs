use unskew_history::Report;
use unskew_history::testing::{Job, SQL, join};
use unskew_triage::{Trend, compared, ranked};

use crate::{described, report};

fn losing(seconds: u64) -> Job {
    Job::skewed().with(42, |task| task.time = 10 + seconds)
}

fn trends(before: &[Job], after: &[Job]) -> Vec<Trend> {
    let [before, after] = [before, after].map(|jobs| jobs.iter().map(report).collect::<Vec<Report>>());
    compared(&ranked(&before), &ranked(&after)).iter().map(|change| change.trend).collect()
}

#[test]
fn runs_that_differ_in_constants_are_one_statement_and_rank_by_their_sum() {
    let nightly = |day: &str, list: &str| format!("insert into t_{day} {SQL} and o.id in ({list}) -- {day}");
    let reports = [
        described(losing(500), "select * from other"),
        described(losing(300), &nightly("20260102", "1")),
        described(losing(400), &nightly("20260103", "2, 3")),
        described(Job::even(50), &nightly("20260104", "4")),
        described(Job::even(50), "select * from quick"),
    ];
    let reports = reports.map(|job| report(&job));
    let groups: Vec<_> =
        ranked(&reports).iter().map(|it| (it.lost(), it.runs_with_findings(), it.runs.len())).collect();
    assert_eq!(groups, [(700_000, 2, 3), (500_000, 1, 1), (0, 0, 1)]);
}

#[test]
fn a_baseline_tells_what_changed() {
    let (even, other) = (|| Job::even(50), |job| described(job, "select * from other"));
    assert_eq!(trends(&[even()], &[even()]), []);
    assert_eq!(trends(&[even()], &[even(), losing(100)]), [Trend::BecameSkewed]);
    assert_eq!(trends(&[losing(100)], &[losing(150)]), [Trend::StillSkewed]);
    assert_eq!(trends(&[losing(100)], &[losing(200)]), [Trend::Worse]);
    assert_eq!(trends(&[losing(100)], &[other(losing(100))]), [Trend::New, Trend::Unproven]);
    assert_eq!(trends(&[even()], &[even().with(3, |task| task.time = 900)]), []);
}

#[test]
fn a_fix_is_recognised_under_its_new_text_but_only_in_a_run_that_finished() {
    let fixed = described(Job::even(50), &SQL.replace("c.coupon_id", "c.coupon_id and pmod(hash(o.id), 7) = c.salt"));
    assert_eq!(trends(&[losing(100)], std::slice::from_ref(&fixed)), [Trend::Fixed]);
    assert_eq!(trends(&[losing(100)], &[Job { has_ended: false, ..fixed }]), [Trend::Unproven]);
}

#[test]
fn a_run_that_is_as_slow_for_another_reason_proves_no_fix() {
    let slow = |seconds| Job::even(50).with(7, |task| task.time = seconds);
    assert_eq!(trends(&[losing(400)], &[slow(400)]), [Trend::Unproven]);
    assert_eq!(trends(&[losing(400)], &[slow(60)]), [Trend::Fixed]);
}

#[test]
fn a_run_whose_log_cannot_tell_proves_no_fix() {
    let merged = Job { plan: join(50, ["coalesced"; 2]), ..Job::even(1) };
    assert_eq!(trends(&[losing(100)], &[merged.clone().with(0, |task| task.time = 100)]), [Trend::Unproven]);
    assert_eq!(trends(&[losing(100)], &[merged]), [Trend::Fixed]);
}

#[test]
fn statements_without_text_are_told_apart_by_their_plans() {
    let with = |job: Job, from: &str, to: &str| {
        let plan = job.plan.to_string().replace(from, to).parse().unwrap();
        described(Job { plan, ..job }, "save at NativeMethodAccessorImpl.java:0")
    };
    let usual = || with(losing(100), "#2", "#52");
    let jobs = [
        usual(),
        with(losing(100), "SortMergeJoin", "ShuffledHashJoin"),
        with(losing(100), "LeftOuter", "LeftSemi"),
        with(losing(100), "coupon_id#2", "gift_id#2"),
    ];
    assert_eq!(ranked(&jobs.each_ref().map(report)).iter().map(|it| it.runs.len()).collect::<Vec<_>>(), [2, 1, 1]);
    assert_eq!(trends(&[usual()], &jobs[3..]), [Trend::New, Trend::Unproven]);
    let salted = with(Job::even(50), "[coupon_id#2]", "[coupon_id#2, salt#9]");
    assert_eq!(trends(&[usual()], &[salted]), [Trend::Fixed]);
}
