//! `triage` as a user runs it. The crates `history` and `triage` test its judgement.

use serde_json::{Value, json};
use unskew_history::testing::{Job, SQL, exchange, node, orders};

use crate::command::{Folder, Ran};

/// A skewed log, its script, and tables in which most coupons of that day are `ann`'s.
fn shop() -> Folder {
    let order = |id: u32| match id % 10 {
        0 => format!("{id},c{id},2026-01-02\n"),
        1..4 => format!("{id},yesterday,2026-01-01\n"),
        _ => format!("{id},ann,2026-01-02\n"),
    };
    let script =
        format!("select * from nowhere a join nothing b on a.k = b.k;\n{};", SQL.replace("2026-01-02", "${day}"));
    let folder = Folder::new();
    folder
        .write("data/shop.db/orders/a.csv", &format!("id,coupon_id,dt\n{}", (0..5000).map(order).collect::<String>()));
    folder.write("data/shop.db/coupons/a.csv", "coupon_id,discount\nann,1\nc10,2\n");
    folder.write("logs/a", &Job::skewed().log()).write("jobs/job.sql", &script);
    folder
}

fn triage(folder: &Folder, line: &str) -> Ran {
    folder.unskew(&[&["triage"], &line.split(' ').collect::<Vec<_>>()[..]].concat())
}

fn finding(folder: &Folder, line: &str) -> Value {
    triage(folder, &format!("{line} --output-format json")).exits(1).json()["findings"][0].take()
}

fn described(description: &str) -> String {
    Job { description: description.to_owned(), ..Job::skewed() }.log()
}

#[test]
fn a_log_alone_names_the_key_and_the_side() {
    let folder = shop();
    let found = finding(&folder, "logs");
    let expected = json!({
        "cause": "hot-key", "skew": true, "application": "application_1767322800000_0001", "stage": "2",
        "lost_seconds": 390.0, "key": ["coupon_id"], "tables": ["shop.orders"], "side": "left", "sql": SQL, "file": null,
        "line": null, "hot": [], "suggested": [null], "fix": null,
        "load": {"tasks": 50, "fair_share": 3960, "heaviest": 80400, "unit": "shuffle-rows"},
    });
    expected.as_object().unwrap().iter().for_each(|(name, value)| assert_eq!(&found[name], value, "{name}"));
    let ran = triage(&folder, "logs").exits(1).says("coupon_id gives one task 20 times its share").says("perhaps NULL");
    assert!(ran.says("lost: 6 min 30 s").stdout.lines().all(|line| line.len() <= 80));
    triage(&folder, "logs --lang zh").exits(1).says("数据倾斜");
}

#[test]
fn the_exit_code_tells_findings_from_none_and_from_nothing_read() {
    let folder = shop();
    folder.write("logs/login", "<html>Sign in</html>");
    triage(&folder, "logs").exits(1).says("cannot read logs/login: this is a web page");
    triage(&folder, "logs --min-lost 391").exits(0).says("1 input could not be read");
    assert_eq!(finding(&folder, "logs --min-rows 90000")["cause"], "unknown");
    let report = triage(&folder, "logs/login nowhere --output-format json").exits(2).json();
    assert_eq!((&report["applications"], report["unread"].as_array().unwrap().len()), (&json!(0), 2));
    triage(&folder, "hdfs://name/logs").exits(2).says("hadoop fs -get");
}

#[test]
fn our_own_queries_are_no_jobs() {
    let folder = shop();
    triage(folder.write("logs/a", &described(&format!("{SQL}\n-- sent by unskew"))), "logs").exits(0);
}

#[test]
fn the_way_leads_from_the_log_to_a_verified_fix() {
    for description in [SQL, "save at NativeMethodAccessorImpl.java:0"] {
        let folder = shop();
        // The script's other statement reads tables that do not exist, so a probe of it would fail.
        let found = finding(folder.write("logs/a", &described(description)), "logs --scripts jobs --data data");
        assert_eq!(
            json!([found["file"], found["line"], found["variables"]]),
            json!(["jobs/job.sql", 4, {"day": "2026-01-02"}])
        );
        assert_eq!(json!([found["hot"][0]["value"], found["hot"][0]["rows"]]), json!([["ann"], 3000]));

        folder.write("jobs/job.sql", &SQL.replace("2026-01-02", "${day}"));
        let words = shlex::split(found["fix"].as_str().unwrap()).unwrap();
        folder.unskew(&words[1..].iter().map(String::as_str).collect::<Vec<_>>()).exits(0).says("Equal");
        assert!(std::fs::read_to_string(folder.path().join("jobs/job.fixed.sql")).unwrap().contains("${day}"));
    }
}

#[test]
fn the_fix_of_a_job_under_ansi_is_not_verified_on_local_files() {
    let ansi = |mode| vec![("spark.sql.ansi.enabled", mode)];
    for (version, settings, is_verified) in
        [("4.0.1", vec![], false), ("4.0.1", ansi("false"), true), ("3.5.1", ansi("true"), false)]
    {
        let folder = shop();
        folder.write("logs/a", &Job { settings, ..Job::skewed() }.log().replace("3.5.1", version));
        let found = finding(folder.write("jobs/job.sql", SQL), "logs --scripts jobs --data data");
        let words = shlex::split(found["fix"].as_str().unwrap()).unwrap();
        let ran = folder.unskew(&words[1..].iter().map(String::as_str).collect::<Vec<_>>()).exits(0).says("fixed:");
        assert_eq!(ran.stderr.contains("Equal"), is_verified, "{words:?}");
    }
}

#[test]
fn only_the_blamed_shuffle_is_probed() {
    let sql = "select row_number() over (partition by o.dt order by o.id) from shop.orders o \
        left join shop.coupons c on o.coupon_id = c.coupon_id";
    let window = node("Window", "Window", &[], vec![exchange(0, "hashpartitioning(dt#3, 50)", orders())]);
    for (plan, probed, spared) in [(Job::skewed().plan, "o.coupon_id", "o.dt"), (window, "o.dt", "o.coupon_id")] {
        let folder = shop();
        folder.write("logs/a", &Job { description: sql.to_owned(), plan, ..Job::skewed() }.log());
        let ran = triage(&folder, "logs --data data -v").exits(1).says(&format!("rows are shuffled by {probed}"));
        let key_count = |key| format!("count(*) AS n FROM (SELECT {key} AS c1 FROM");
        let sent = ran.stderr.replace('\n', " ");
        assert!(sent.contains(&key_count(probed)) && !sent.contains(&key_count(spared)), "{sent}");
    }
}

#[test]
fn nothing_but_one_query_is_taken_from_a_log() {
    let folder = shop();
    folder.write("logs/a", &described(&format!("{SQL}; add jar /tmp/a.jar")));
    assert_eq!(triage(&folder, "logs --data data -v").exits(1).stderr, "");
}

#[test]
fn two_scripts_that_fit_are_ambiguous() {
    let folder = shop();
    let found = finding(folder.write("jobs/copy.sql", SQL), "logs --scripts jobs --data data");
    assert_eq!(json!([found["file"], found["line"], found["fix"]]), json!([null, null, null]));
    triage(&folder, "logs --scripts jobs").says("ambiguous: jobs/copy.sql:3, jobs/job.sql:4");
}

#[test]
fn secrets_are_never_shown_and_values_not_with_redact() {
    let sql = format!("{SQL} and o.coupon_id not in ('hunter2', 'hunter3', 'bob')");
    let settings = vec![("spark.hadoop.fs.s3a.secret.key", "hunter2"), ("spark.jdbc.password", "hunter4")];
    let folder = shop();
    folder.write("logs/a", &Job { description: sql.clone(), settings, ..Job::skewed() }.log());
    folder.write(
        "jobs/job.sql",
        &sql.replace("hunter2", "${a}").replace("hunter3", "${api_token}").replace("bob", "${who}"),
    );
    for format in ["text", "json", "html"] {
        let line = format!("logs --scripts jobs --data data -v --output-format {format}");
        triage(&folder, &line).exits(1).says("ann").says("bob").omits("hunter");
        ["hunter", "bob", "ann'", "\"ann", "2026-01-02", "nightly"]
            .into_iter()
            .fold(triage(&folder, &format!("{line} --redact")).exits(1), Ran::omits);
    }
}

#[test]
fn a_logs_text_stays_text() {
    let folder = shop();
    let log =
        described(&format!("{SQL} -- \u{1b}[2J<b>")).replace("node3", "\\u001b]0;x<i>").replace("nightly", "<script>");
    folder.write("logs/a", &log);
    triage(&folder, "logs").says("<script>").says("\\u{1b}]0;x<i>").omits("\u{1b}");
    triage(&folder, "logs --output-format html").omits("<script").omits("<b>").omits("<i>").omits("\u{1b}");
}

#[test]
fn the_fleet_is_ranked_by_statement() {
    let folder = shop();
    let other = Job { description: "select * from other".into(), ..Job::even(50).with(1, |task| task.time = 510) };
    folder.write("logs/b", &described(&SQL.replace("01-02", "01-03"))).write("logs/c", &other.log());
    let ran =
        triage(&folder, "logs").says("13 min 0 s 2/2 hot-key select o.id").says("8 min 20 s 1/1 unknown select *");
    assert_eq!(ran.stdout.matches("warning[").count(), 2);
    let report = triage(&folder, "logs --output-format json").json();
    let ranks: Vec<&Value> = report["findings"].as_array().unwrap().iter().map(|it| &it["statement"]).collect();
    assert_eq!(json!([report["applications"], ranks]), json!([3, [1, 0, 0]]));
}

#[test]
fn with_a_baseline_only_a_change_for_the_worse_fails() {
    let folder = shop();
    folder.write("even", &Job::even(50).log());
    triage(&folder, "logs --baseline even").exits(1).says("became skewed:");
    triage(&folder, "even --baseline logs").exits(0).says("fixed:").says("lost 6 min 30 s");
    triage(&folder, "logs --baseline logs").exits(0).says("still skewed:");
    triage(&folder, "logs --baseline nowhere").exits(2);
}

#[test]
fn the_demo_starts_from_a_tez_history_whose_text_gives_the_key() {
    let folder = Folder::new();
    folder.unskew(&["demo", "."]).exits(0).says("unskew triage").says("ad_id gives one task 12 times its share");
    let found = finding(&folder, "history.txt --scripts job.sql --data warehouse");
    assert_eq!(
        json!([found["stage"], found["key"], found["line"], found["hot"][0]["value"]]),
        json!(["Reducer 2", ["ad_id"], 7, [""]])
    );
}

#[test]
fn a_dollar_in_a_value_is_text_and_the_fixed_copy_no_rival() {
    let folder = shop();
    let sql = format!("{SQL} and o.id is not null and o.dt <> 'a$USD'");
    folder.write("logs/a", &described(&sql)).write("jobs/job.sql", &sql.replace("a$USD", "${unit}"));
    assert_eq!(finding(&folder, "logs --data data")["hot"][0]["value"], json!(["ann"]));
    let words = shlex::split(finding(&folder, "logs --scripts jobs --data data")["fix"].as_str().unwrap()).unwrap();
    folder.unskew(&words[1..].iter().map(String::as_str).collect::<Vec<_>>()).exits(0).says("Equal");
    assert_eq!(finding(folder.write("jobs/job.fixed.sql", &sql), "logs --scripts jobs")["file"], "jobs/job.sql");

    folder.write("jobs/job.sql", &sql.replace("a$USD", "${password}"));
    triage(&folder, "logs --scripts jobs/job.sql --data data").says("ann").omits("USD");
}

#[test]
fn a_card_names_its_row_and_a_job_its_description() {
    let folder = shop();
    folder.write("logs/b", &described("load coupons"));
    triage(&folder, "logs").says("name: load coupons").says("nightly: load coupons");
    triage(&folder, "logs --redact").omits("load coupons");
    triage(&folder, "logs --output-format html").says("href=\"#row-2\"").says("id=\"row-2\"").says("(50 tasks)");
}
