//! The findings of logs for programs. Fields may be added; those that are here keep their meaning.

use std::cmp::Reverse;

use serde_json::{Map, Value, json};
use unskew_core::KeyCount;
use unskew_history::{Outlook, Report};
use unskew_triage::{Change, Group, Run};

use super::{Case, Triage, names, wording};
use crate::output::layout::command;
use crate::output::redact::{self, secrets};

pub fn report(triage: &Triage<'_>) -> Value {
    let mut cases: Vec<&Case<'_>> = triage.cases.iter().collect();
    cases.sort_by_key(|case| Reverse(case.finding.lost));
    let remarks = |report: &Report| -> Vec<Value> {
        report
            .application
            .remarks
            .iter()
            .map(|it| json!({"file": secrets::masked(&report.log), "code": it.code(), "reason": it.to_string()}))
            .collect()
    };
    json!({
        "format": 1,
        "applications": triage.reports.len(),
        "stages": triage.reports.iter().map(|report| report.stages).sum::<usize>(),
        "unread": triage.unread.iter().map(|it| json!({"file": it.log, "reason": it.reason})).collect::<Vec<_>>(),
        "remarks": triage.reports.iter().flat_map(remarks).collect::<Vec<_>>(),
        "findings": cases.into_iter().map(finding).collect::<Vec<_>>(),
        "statements": triage.ranking().map(|(case, group)| statement(case, group)).collect::<Vec<_>>(),
        "baseline": triage.changes.as_ref().map(|changes| changes.iter().map(change).collect::<Vec<_>>()),
    })
}

fn finding(case: &Case<'_>) -> Value {
    let (finding, load) = (case.finding, &case.finding.load);
    let keys = case.measured.iter().filter_map(|skew| skew.measurement.as_ref()).flat_map(|it| &it.keys);
    let hot = |key: &KeyCount| json!({"value": key.value, "rows": key.rows, "kind": key.kind(), "spread": key.hot});
    let rivals = case.rivals().into_iter().map(|(file, span)| json!({"file": file.name, "line": file.line(span)}));
    let variable = |(name, value): (&String, &String)| {
        (name.clone(), json!(redact::assigned(name, value).unwrap_or_else(|| secrets::masked(value))))
    };
    let variables: Map<_, _> = case.origin().iter().flat_map(|origin| &origin.place.variables).map(variable).collect();
    let task =
        finding.straggler.map(|it| json!({"index": it.index, "host": finding.host, "seconds": seconds(it.time)}));
    json!({
        "cause": finding.cause.name(),
        "skew": finding.cause.is_skew(),
        "application": names::application_id(case.report),
        "name": names::given_name(&case.report.application),
        "engine": case.report.application.engine.name(),
        "log": secrets::masked(&case.report.log),
        "statement": case.rank,
        "stage": finding.stage,
        "attempt": finding.attempt,
        "lost_seconds": seconds(finding.lost),
        "typical_seconds": seconds(finding.typical),
        "task": task,
        "operator": finding.operator.as_ref().map(|it| json!({"kind": it.kind.name(), "name": it.name})),
        "side": wording::side_name(case),
        "key": case.key(),
        "tables": case.tables(),
        "sql": names::sql(case.statement),
        "file": case.origin().map(|origin| &origin.file.name),
        "line": case.place().map(|(file, span)| file.line(span)),
        "ambiguous": rivals.collect::<Vec<_>>(),
        "variables": variables,
        "load": {"tasks": load.tasks, "fair_share": load.fair_share.round() as u64, "heaviest": load.heaviest, "unit": load.unit.name()},
        "suggested": finding.suggested,
        "hot": keys.map(hot).collect::<Vec<_>>(),
        "running": finding.outlook.as_ref().map(|outlook| running(outlook, finding.cause.is_skew())),
        "fix": case.fix.as_deref().map(|words| command(words).trim_start().replace(" \\\n    ", " ")),
        "notes": wording::advice(case).iter().map(|remark| &remark.text).collect::<Vec<_>>(),
    })
}

fn running(outlook: &Outlook, is_skew: bool) -> Value {
    json!({
        "rows_read": outlook.rows_read,
        "rows_due": outlook.rows_due,
        "unfinished_tasks": outlook.unfinished_tasks,
        "seconds_left": outlook.time_left.map(seconds),
        "rerun_seconds": seconds(outlook.rerun_time),
        "advice": outlook.favours_restart().filter(|_| is_skew).map(|it| if it { "restart" } else { "wait" }),
    })
}

fn statement(worst: &Case<'_>, group: &Group<'_>) -> Value {
    json!({
        "name": names::statement_name(worst.report, worst.statement, worst.place()),
        "cause": worst.finding.cause.name(),
        "runs": group.runs.len(),
        "runs_with_findings": group.runs_with_findings(),
        "lost_seconds": seconds(group.lost()),
    })
}

fn change(change: &Change<'_>) -> Value {
    let run = |run: &Run<'_>| {
        json!({
            "application": names::application_id(run.report),
            "name": names::statement_name(run.report, run.statement, None),
            "seconds": seconds(run.time()),
            "lost_seconds": run.lost_to_skew().map(seconds),
        })
    };
    json!({"change": change.trend.name(), "before": change.before.as_ref().map(run), "after": change.after.as_ref().map(run)})
}

fn seconds(milliseconds: u64) -> f64 {
    milliseconds as f64 / 1000.0
}
