use crate::{only, read};

const START: &str = "\
INFO  : Executing command(queryId=hive_20260102030000_1): select *
from orders o left join coupons c on o.k = c.k
INFO  : Status: Running (Executing on YARN cluster with App id application_1767322800000_0007)
";

pub fn table(seconds: u64) -> String {
    format!(
        "\u{1b}[2K----------------------------------------------------------------------------------------------
        VERTICES      MODE        STATUS  TOTAL  COMPLETED  RUNNING  PENDING  FAILED  KILLED
\u{1b}[2KMap 1 .......... container     SUCCEEDED     40         40        0        0       0       0
\u{1b}[2KReducer 2 .....  container       RUNNING    200        199        1        0       0       0
Reducer 3        container       RUNNING     10          0       10        0       0       0
VERTICES: 01/03  [=========================>>-] 95%   ELAPSED TIME: {seconds}.00 s
"
    )
}

#[test]
fn the_stuck_vertex_and_the_file_to_fetch_are_named() {
    let line = |time| format!("INFO  : {time}\tMap 1: 40/40\tReducer 2: 199(+1,-2)/200\tReducer 3: 0(+10)/10\n");
    for (progress, lost) in [
        (table(100) + &table(3_700), 3_600_000),
        (line("2026-01-02 03:00:00,120") + &line("2026-01-02 03:10:00,120"), 600_000),
        (line(""), 0),
    ] {
        let report = read(format!("{START}{progress}")).unwrap();
        let finding = only(report.findings);
        assert_eq!((&*finding.stage, finding.lost, finding.cause.is_skew()), ("Reducer 2", lost, false));
        assert!(finding.notes[0].to_string().contains("199 of 200"));
        assert!(finding.notes[1].to_string().contains("yarn logs -applicationId application_1767322800000_0007"));
        assert!(only(report.application.statements).sql.unwrap().ends_with("c.k"));
    }
}

#[test]
fn mapreduce_tells_only_percents() {
    let output =
        "Starting Job = job_1767322800000_0009, Tracking URL = http://rm:8088/proxy/application_1767322800000_0009/
Hadoop job information for Stage-1: number of mappers: 40; number of reducers: 200
2026-01-02 03:00:00,000 Stage-1 map = 100%,  reduce = 99%, Cumulative CPU 9.0 sec
2026-01-02 03:01:00,000 Stage-1 map = 100%,  reduce = 99%, Cumulative CPU 69.0 sec";
    let finding = only(read(output).unwrap().findings);
    assert_eq!((&*finding.stage, finding.lost, finding.load.tasks), ("Stage-1 reduce", 60_000, 200));
    assert!(finding.notes[1].to_string().contains("job_1767322800000_0009-*.jhist"));
}

#[test]
fn a_job_that_has_finished_is_not_stuck() {
    let report = read(format!("{START}INFO  : Reducer 2: 199(+1)/200\nINFO  : Reducer 2: 200/200\n")).unwrap();
    assert!(report.findings.is_empty() && only(report.application.remarks).to_string().contains("Nothing is running"));
}
