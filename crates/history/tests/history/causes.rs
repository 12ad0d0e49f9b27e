use unskew_history::testing::{Job, Task, exchange, join, node, orders};
use unskew_history::{Cause, Unit};

use crate::{codes, findings, only, read};

fn causes(job: &Job) -> Vec<Cause> {
    findings(job).iter().map(|finding| finding.cause).collect()
}

fn slow() -> Job {
    Job::even(50).with(7, |task| task.time = 400)
}

/// Adds another attempt of a task.
fn again(mut job: Job, index: usize, change: impl FnOnce(&mut Task)) -> Job {
    job.tasks.push(job.tasks[index].clone());
    let last = job.tasks.len() - 1;
    job.with(last, change)
}

#[test]
fn a_hot_key_is_named_with_its_side_load_and_likely_value() {
    let finding = only(findings(&Job::skewed()));
    assert_eq!((finding.cause, &*finding.stage, finding.lost, finding.typical), (Cause::HotKey, "2", 390_000, 10_000));
    assert_eq!((finding.key(), finding.heavy_side), (&["coupon_id".to_owned()][..], Some(0)));
    assert_eq!(finding.tables, ["shop.orders"]);
    assert_eq!((finding.load.tasks, finding.load.fair_share, finding.load.heaviest), (50, 3_960.0, 80_400));
    assert_eq!(finding.suggested, [None]);

    let finding = only(findings(&Job::even(50).with(1, |task| (task.rows[1], task.time) = (80_000, 400))));
    assert_eq!((finding.heavy_side, finding.tables, finding.suggested), (Some(1), vec!["shop.coupons".into()], vec![]));
}

#[test]
fn even_tasks_and_small_losses_are_no_finding() {
    assert_eq!(causes(&Job::even(50)), []);
    assert_eq!(causes(&Job::skewed().with(42, |task| task.time = 39)), []);
    assert_eq!(causes(&Job::skewed().with(42, |task| task.time = 40)), [Cause::HotKey]);
}

#[test]
fn too_few_rows_are_no_hot_key() {
    let mut job = slow();
    job.tasks.iter_mut().for_each(|task| task.rows = [if task.index == 7 { 999 } else { 1 }, 0]);
    assert_eq!(causes(&job), [Cause::Unknown]);
}

#[test]
fn rows_that_multiply_in_one_task_are_a_fan_out() {
    let finding = only(findings(&slow().with(7, |task| task.rows_made = Some(1_000_000))));
    assert_eq!(
        (finding.cause, finding.load.unit, finding.key()),
        (Cause::FanOut, Unit::OutputRows, &["coupon_id".into()][..])
    );
    assert_eq!(causes(&Job::skewed().with(42, |task| task.rows_made = Some(9_000_000))), [Cause::FanOut]);

    let mut alike = Job::skewed();
    alike.tasks.iter_mut().for_each(|task| task.rows_made = Some(task.rows[0] * 100));
    assert_eq!(causes(&alike), [Cause::HotKey]);
}

#[test]
fn bytes_without_rows_are_wide_rows() {
    assert_eq!(causes(&slow().with(7, |task| task.row_bytes = 50_000)), [Cause::WideRows]);
}

#[test]
fn a_large_file_is_uneven_input() {
    let mut job = slow();
    for task in &mut job.tasks {
        (task.rows, task.input_rows) = ([0; 2], if task.index == 7 { 900_000 } else { 5_000 });
    }
    let finding = only(findings(&job));
    assert_eq!((finding.cause, finding.key()), (Cause::UnevenInput, &[][..]));
}

#[test]
fn a_straggler_with_ordinary_rows_is_never_skew() {
    assert_eq!(causes(&slow()), [Cause::Unknown]);
    assert_eq!(causes(&slow().with(7, |task| task.gc_time = 300)), [Cause::Gc]);
    assert_eq!(causes(&slow().with(7, |task| task.spilled = 1 << 30)), [Cause::Spill]);

    let failed = slow().with(7, |task| task.end = Some("ExecutorLostFailure"));
    assert_eq!(
        causes(&again(failed, 7, |it| (it.start, it.time, it.end) = (400, 10, Some("Success")))),
        [Cause::Retries]
    );

    let overtaken = slow().with(7, |task| task.end = Some("TaskKilled"));
    let job = again(overtaken, 7, |it| (it.host, it.start, it.time, it.end) = ("node1", 390, 10, Some("Success")));
    let finding = only(findings(&job));
    assert_eq!((finding.cause, &*finding.host), (Cause::SlowHost, "node4"));
}

#[test]
fn a_slow_host_or_gc_is_not_called_skew_for_a_few_more_rows() {
    let mut job = slow();
    job.tasks.iter_mut().filter(|task| task.host == "node4").for_each(|task| task.time = task.time.max(100));
    assert_eq!(causes(&job), [Cause::SlowHost]);
    assert_eq!(causes(&job.clone().with(7, |task| task.rows[0] = 6_000)), [Cause::SlowHost]);
    assert_eq!(causes(&job.with(8, |task| (task.rows[0], task.time) = (12_000, 50))), [Cause::SlowHost]);
    assert_eq!(causes(&slow().with(7, |task| (task.rows[0], task.gc_time) = (6_000, 350))), [Cause::Gc]);
}

#[test]
fn a_heavy_tasks_spill_and_gc_are_symptoms() {
    let finding = only(findings(&Job::skewed().with(42, |task| (task.gc_time, task.spilled) = (200, 1 << 30))));
    assert_eq!((finding.cause, codes(&finding)), (Cause::HotKey, vec!["spilled"]));
}

#[test]
fn a_task_that_never_finished_gets_the_rows_that_are_left() {
    for end in [None, Some("ExecutorLostFailure")] {
        let finding = only(findings(&Job::skewed().with(42, |task| task.end = end)));
        assert_eq!((finding.cause, finding.load.heaviest, finding.heavy_side), (Cause::HotKey, 80_400, Some(0)));
    }
    assert_eq!(causes(&slow().with(7, |task| task.end = None)), [Cause::Unknown]);

    // Only the first 50 of 200 partitions were run.
    let limited = Job { plan: join(200, [""; 2]), ..Job::skewed().with(42, |task| task.end = None) };
    assert_eq!(codes(&only(findings(&limited))), ["rows-unknown"]);
}

#[test]
fn what_adaptive_execution_has_split_is_not_blamed() {
    let split = Job { plan: join(50, ["skewed", ""]), ..Job::skewed() };
    let report = read(split.log()).unwrap();
    assert!(report.findings.is_empty() && only(report.application.remarks).to_string().contains("already split"));

    let finding =
        only(findings(&split.clone().with(42, |task| task.row_bytes = 1 << 20).with(42, |it| it.rows[0] = 9_000_000)));
    assert!(finding.cause.is_skew());
    assert_eq!(causes(&split.with(42, |task| task.rows = [2_000, 80_000])), [Cause::HotKey]);
}

#[test]
fn coalesced_tasks_are_measured_against_the_full_ones() {
    let job = |rows: &[u64]| {
        let mut job = Job { plan: join(200, ["coalesced"; 2]), ..Job::even(rows.len()) };
        job.tasks.iter_mut().zip(rows).for_each(|(task, &rows)| (task.rows, task.time) = ([rows, 0], rows / 100));
        findings(&job).into_iter().filter(|finding| finding.cause.is_skew()).collect::<Vec<_>>()
    };
    assert!(job(&[50_000, 49_000, 900]).is_empty() && job(&[50_000, 900]).is_empty());
    let finding = only(job(&[10_000, 35_000, 10_000]));
    assert_eq!((finding.cause, finding.suggested), (Cause::HotKey, vec![]));
}

/// Tasks with so many MiB, merged from 200 partitions. Each MiB has 8,192 rows and takes 20 s.
fn merged(sizes: &[u64], settings: &[(&'static str, &'static str)]) -> Job {
    let mut job = Job { plan: join(200, ["coalesced"; 2]), settings: settings.into(), ..Job::even(sizes.len()) };
    for (task, size) in job.tasks.iter_mut().zip(sizes) {
        (task.rows, task.row_bytes, task.time) = ([size * 8_192, 0], 128, size * 20);
    }
    job
}

/// Whether it is a hot key, and whether the log is said not to tell.
fn verdict(job: &Job) -> (bool, bool) {
    let report = read(job.log()).unwrap();
    let is_open = report.application.statements[0].may_hide_skew;
    assert_eq!(is_open, report.application.remarks.iter().any(|it| it.to_string().contains("does not tell")));
    (report.findings.iter().any(|it| it.cause == Cause::HotKey), is_open)
}

#[test]
fn a_task_that_is_larger_than_merging_makes_it_has_a_hot_key() {
    let finding = only(findings(&merged(&[640], &[])));
    assert_eq!((finding.cause, finding.load.tasks, codes(&finding)), (Cause::HotKey, 200, vec!["oversize"]));
    assert_eq!(finding.lost * 10 / finding.straggler.unwrap().time, 9);
    assert_eq!(verdict(&merged(&[100, 30], &[])), (true, false));
    assert_eq!(verdict(&merged(&[64, 63], &[])), (false, false));
    assert_eq!(verdict(&merged(&[60, 5], &[])), (false, true));
    assert_eq!(verdict(&merged(&[1], &[])), (false, false));
}

#[test]
fn several_hot_keys_do_not_hide_each_other_where_the_rest_was_merged() {
    for sizes in [&[640, 640, 30][..], &[640, 640], &[640, 600, 620, 64, 10], &[640, 300, 30]] {
        assert_eq!(verdict(&merged(sizes, &[])), (true, false), "{sizes:?}");
    }
    // Every partition is larger than merging aims at.
    let large: Vec<u64> = (0..198).map(|at| 600 + at % 50).collect();
    assert_eq!(verdict(&merged(&large, &[])), (false, false));
    assert_eq!(verdict(&merged(&[64, 64, 64, 40], &[])), (false, false));
}

#[test]
fn heavy_tasks_that_are_not_the_cause_leave_skew_open() {
    let heavy = |task: &mut Task| (task.rows[0], task.time) = (80_000, 400);
    assert_eq!(verdict(&(0..7).fold(Job::even(32), |job, at| job.with(at, heavy))), (true, false));
    assert_eq!(verdict(&(0..8).fold(Job::even(32), |job, at| job.with(at, heavy))), (false, true));
    assert_eq!(verdict(&Job::skewed().with(7, |task| task.time = 1_300)), (false, true));
    assert_eq!(verdict(&slow()), (false, false));
}

#[test]
fn a_heavy_task_that_lost_little_does_not_hide_a_slower_one() {
    assert_eq!(causes(&Job::skewed().with(42, |task| task.time = 30).with(7, |task| task.time = 45)), [Cause::Unknown]);
}

#[test]
fn the_size_that_merging_aims_at_follows_the_cores_and_the_settings() {
    let with_cores = |settings: &[_]| {
        let added = r#"{"Event":"SparkListenerExecutorAdded","Executor ID":"1","Executor Info":{"Total Cores":8}}"#;
        let report = read(format!("{added}\n{}", merged(&[40], settings).log())).unwrap();
        (report.findings.len(), report.application.statements[0].may_hide_skew)
    };
    assert_eq!(with_cores(&[]), (1, false));
    assert_eq!(with_cores(&[("spark.sql.adaptive.coalescePartitions.parallelismFirst", "false")]), (0, true));
    assert_eq!(with_cores(&[("spark.sql.adaptive.coalescePartitions.minPartitionSize", "32m")]), (0, true));
    assert_eq!(verdict(&merged(&[640], &[("spark.sql.adaptive.advisoryPartitionSizeInBytes", "1g")])), (false, true));
}

#[test]
fn a_large_window_without_a_key_is_skew() {
    let plan = node("Window", "Window", &[], vec![exchange(0, "SinglePartition, ENSURE_REQUIREMENTS", orders())]);
    let finding = only(findings(&Job { plan: plan.clone(), ..merged(&[640], &[]) }));
    assert_eq!((finding.cause, codes(&finding)), (Cause::HotKey, vec!["global-window"]));
    assert_eq!(verdict(&Job { plan, ..merged(&[1], &[]) }), (false, false));
}

#[test]
fn arms_that_share_a_shuffle_are_still_told_apart() {
    let arm = |id: u64| {
        let mut large = exchange(0, "hashpartitioning(id#1L, 4), ENSURE_REQUIREMENTS", orders());
        large["metrics"][0]["accumulatorId"] = id.into();
        let reused = exchange(1, "hashpartitioning(id#1L, 4), ENSURE_REQUIREMENTS", orders());
        node("SortMergeJoin", "SortMergeJoin [id#1L], [id#1L], Inner", &[], vec![large, reused])
    };
    let mut job = Job { plan: node("Union", "Union", &[], [10, 97, 98, 99].map(arm).into()), ..Job::even(16) };
    for task in &mut job.tasks {
        (task.rows, task.time) = if task.index < 4 { ([90_000, 500], 400) } else { ([0, 500], 1) };
    }
    assert_eq!(causes(&job), []);
    let finding = only(findings(&job.with(0, |task| (task.rows[0], task.time) = (900_000, 4_000))));
    assert_eq!((finding.cause, finding.load.tasks, finding.tasks.len()), (Cause::HotKey, 4, 4));
}

#[test]
fn a_killed_task_counts_though_it_reports_after_its_statement_has_ended() {
    let log = Job::skewed().with(1, |task| task.end = None).log();
    let is_late = |line: &&str| line.contains("TaskEnd") && line.contains("\"Index\":42");
    let (late, rest): (Vec<&str>, Vec<&str>) = log.lines().partition(is_late);
    let log = format!("{}\n{}\n", rest.join("\n"), late[0].replace("Success", "TaskKilled"));
    let finding = read(log.replace("\"time\":1767323205000", "\"time\":1767323000000")).unwrap().findings.remove(0);
    assert_eq!((finding.cause, finding.load.heaviest), (Cause::HotKey, 80_400));
}

#[test]
fn the_larger_arm_of_a_union_is_no_hot_key() {
    let arm = |side| {
        let input = exchange(side, "hashpartitioning(id#1L, 4), ENSURE_REQUIREMENTS", orders());
        node("HashAggregate", "HashAggregate(keys=[id#1L])", &[], vec![input])
    };
    let mut job = Job { plan: node("Union", "Union", &[], vec![arm(0), arm(1)]), ..Job::even(50) };
    for task in &mut job.tasks {
        (task.rows, task.time) = if task.index < 4 { ([90_000, 0], 400) } else { ([0, 100], 1) };
    }
    assert!(!causes(&job).iter().any(|cause| cause.is_skew()));
    assert_eq!(causes(&job.with(0, |task| (task.rows[0], task.time) = (900_000, 4_000))), [Cause::HotKey]);
}

#[test]
fn rows_that_were_not_placed_by_a_key_are_no_hot_key() {
    assert_eq!(causes(&Job { plan: join(50, ["local"; 2]), ..Job::skewed() }), [Cause::Unknown]);
    let broadcast = node("PhotonBroadcastHashJoin", "", &[], vec![exchange(0, "SinglePartition", orders())]);
    assert_eq!(causes(&Job { plan: broadcast, ..Job::skewed() }), [Cause::Unknown]);
}

#[test]
fn a_chart_gets_a_sample_with_the_straggler() {
    let finding = only(findings(&Job::even(1_000).with(777, |task| (task.rows[0], task.time) = (80_000, 400))));
    assert!((200..=240).contains(&finding.tasks.len()) && finding.tasks.contains(&finding.straggler.unwrap()));
}
