//! What is said about all logs together, alike in the terminal and in HTML.

use unskew_triage::{Change, Group, Run, Trend};
use unskew_words::{phrase, say};

use super::names::{application_id, statement_name};
use super::{Case, Triage, WORST};
use crate::output::layout::{counted, cut, duration, listed};
use crate::output::report::wording::Remark;

/// Of the logs that share a remark.
const NAMED_LOGS: usize = 3;

pub fn ranking_headings() -> [&'static str; 4] {
    [phrase("lost", "浪费"), phrase("runs", "次数"), phrase("cause", "原因"), phrase("statement", "语句")]
}

pub fn ranking_cells(case: &Case<'_>, group: &Group<'_>) -> [String; 4] {
    [
        duration(group.lost()),
        format!("{}/{}", group.runs_with_findings(), group.runs.len()),
        case.finding.cause.name().to_owned(),
        statement_name(case.report, case.statement, case.place()),
    ]
}

pub fn change(change: &Change<'_>) -> Remark {
    let state = |run: &Option<Run<'_>>| match run.as_ref().map(|run| (duration(run.time()), run.lost_to_skew(), run)) {
        None => say!("no run", "没有运行记录"),
        Some((time, Some(lost), _)) => {
            say!("lost {} of {time} to skew", "耗时 {time}，因数据倾斜浪费 {}", duration(lost))
        }
        Some((time, None, run)) if run.statement.has_succeeded && run.statement.may_hide_skew => {
            say!("took {time}, and its log does not tell whether it is skewed", "耗时 {time}，从日志中看不出是否倾斜")
        }
        Some((time, None, run)) if run.statement.has_succeeded => {
            say!("took {time}, with no finding of skew", "耗时 {time}，没有发现数据倾斜")
        }
        Some(_) => say!("did not finish", "没有运行完"),
    };
    let name = change.after.as_ref().or(change.before.as_ref());
    let name = name.map(|run| cut(&statement_name(run.report, run.statement, None), 60)).unwrap_or_default();
    let label = match change.trend {
        Trend::BecameSkewed => phrase("became skewed", "新出现倾斜"),
        Trend::Worse => phrase("worse", "恶化"),
        Trend::New => phrase("new", "新语句"),
        Trend::StillSkewed => phrase("still skewed", "仍然倾斜"),
        Trend::Fixed => phrase("fixed", "已修复"),
        _ => phrase("unproven", "无法确认"),
    };
    let (before, now) = (state(&change.before), state(&change.after));
    let text = say!("{name}. Before: {before}. Now: {now}.", "{name}。之前：{before}。现在：{now}。");
    Remark { label, text, is_warning: change.trend.is_regression() }
}

/// What limits the findings, once for all the logs that it is said of.
pub fn remarks(triage: &Triage<'_>) -> Vec<Remark> {
    let mut logs: std::collections::BTreeMap<String, Vec<String>> = Default::default();
    for report in triage.reports {
        report
            .application
            .remarks
            .iter()
            .for_each(|it| logs.entry(it.to_string()).or_default().push(application_id(report)));
    }
    let remark = |(text, mut names): (String, Vec<String>)| {
        let more = names.len().saturating_sub(NAMED_LOGS);
        names.truncate(NAMED_LOGS);
        names.extend((more > 0).then(|| say!("{more} more", "另外 {more} 个")));
        Remark::note(&say!("{}: {text}", "{}：{text}", listed(&names)))
    };
    let left_out = (triage.groups.len() > WORST).then(|| {
        Remark::note(&say!(
            "Only the worst {WORST} statements are shown in full. --output-format json has every finding.",
            "只详细列出了最严重的 {WORST} 条语句。用 --output-format json 可查看全部结果。"
        ))
    });
    logs.into_iter().map(remark).chain(left_out).collect()
}

pub fn unread(triage: &Triage<'_>) -> Vec<Remark> {
    let said = triage.unread.iter().map(|it| say!("cannot read {}: {}", "无法读取 {}：{}", it.log, it.reason));
    said.map(|text| Remark::warning(&text)).collect()
}

pub fn conclusion(triage: &Triage<'_>) -> String {
    let stages = counted(triage.reports.iter().map(|it| it.stages as u64).sum(), phrase("stage", "个 stage"));
    let applications = counted(triage.reports.len() as u64, phrase("application", "个应用"));
    let (found, skewed) = (triage.cases.len(), triage.cases.iter().filter(|it| it.finding.cause.is_skew()).count());
    let least = duration(triage.min_lost);
    let mut text = match found {
        _ if triage.reports.iter().all(|report| report.stages == 0) => {
            say!(
                "Read {applications}, with no figures for any task.",
                "读取了 {applications}，其中没有任何任务的数据。"
            )
        }
        0 => say!(
            "Read {stages} of {applications}. None lost {least} or more to one task.",
            "读取了 {applications}的 {stages}，没有一个被单个任务拖慢 {least} 以上。"
        ),
        _ => say!(
            "Read {stages} of {applications}. {found} lost time, {skewed} of them to uneven data.",
            "读取了 {applications}的 {stages}，其中 {found} 个浪费了时间，{skewed} 个是因为数据倾斜。"
        ),
    };
    let mut statements = triage.reports.iter().flat_map(|report| &report.application.statements);
    if statements.any(|statement| statement.may_hide_skew) {
        text += phrase(" Skew is not ruled out: see the notes.", "不能排除数据倾斜，请看上面的说明。");
    }
    if !triage.unread.is_empty() {
        let logs = counted(triage.unread.len() as u64, phrase("input", "个输入"));
        text += &say!(" {logs} could not be read.", "有 {logs}无法读取。");
    }
    if let Some(changes) = &triage.changes {
        let worse = changes.iter().filter(|change| change.trend.is_regression()).count();
        let fixed = changes.iter().filter(|change| change.trend == Trend::Fixed).count();
        text += &say!(
            " Since the baseline: {worse} worse or new, {fixed} fixed.",
            "与基线相比：{worse} 条恶化或新增，{fixed} 条已修复。"
        );
    }
    text
}
