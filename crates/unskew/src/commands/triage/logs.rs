//! Reads many logs at once. One that cannot be read costs only itself.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use unskew_cluster::is_own_query;
use unskew_history::{Log, Report, Thresholds, Unread, Web, is_application_id, is_url};
use unskew_words::phrase;

use crate::commands::parallel::in_parallel;
use crate::output::progress::{self, Line, State};
use crate::output::redact::secrets;
use crate::output::report::triage::Failure;
use crate::output::terminal;

pub fn read(given: &[PathBuf], web: &Web, thresholds: &Thresholds) -> Result<(Vec<Report>, Vec<Failure>)> {
    let _line = Line::show(phrase("reading logs", "正在读取日志"));
    let (mut logs, mut paths, mut unread) = (Vec::new(), Vec::new(), Vec::new());
    for path in given {
        match path.to_str().filter(|text| is_url(text) || is_application_id(text) && !path.exists()) {
            Some(address) => match Log::all_at(address, web) {
                Ok(found) => logs.extend(found),
                Err(error) => unread.push(error),
            },
            None => paths.push(path.clone()),
        }
    }
    for found in Log::all_in(&paths) {
        match found {
            Ok(log) => logs.push(log),
            Err(error) => unread.push(error),
        }
    }
    let (all, done) = (logs.iter().map(Log::bytes).sum::<u64>(), AtomicU64::new(0));
    let advance = |bytes| {
        let done = done.fetch_add(bytes, Ordering::Relaxed) + bytes;
        progress::report(State { fraction: (all > 0).then(|| (done as f64 / all as f64).min(1.0)), ..State::UNKNOWN });
    };
    let one = |log: &Log| -> Vec<_> {
        log.triage(thresholds, &advance).into_iter().map(|it| it.map(guarded).map(of_jobs)).collect()
    };
    let mut reports = Vec::new();
    for read in in_parallel(&logs, one)?.into_iter().flatten() {
        match read {
            Ok(report) => reports.push(report),
            Err(error) => unread.push(error),
        }
    }
    Ok((reports, unread.into_iter().map(failure).collect()))
}

/// A probe or a comparison is as skewed as its job, and none to be fixed.
fn of_jobs(mut report: Report) -> Report {
    let statements = &report.application.statements;
    report.findings.retain(|finding| !statements[finding.statement].sql.as_deref().is_some_and(is_own_query));
    report
}

/// No setting is ever shown, but a secret one may have been filled into a statement that is.
fn guarded(mut report: Report) -> Report {
    let application = &mut report.application;
    let texts = || application.statements.iter().flat_map(|it| [&it.sql, &it.description]).flatten();
    let shown = || texts().chain([&application.name]);
    for (name, value) in std::mem::take(&mut application.settings) {
        // Many switches and limits have a secret's word in their names.
        let is_switch = value.parse::<bool>().is_ok() || value.parse::<i8>().is_ok();
        if !is_switch && secrets::is_secret(&name) && shown().any(|text| text.contains(secrets::unquoted(&value))) {
            secrets::learn(&name, &value);
        }
    }
    report
}

fn failure(Unread { log, error, .. }: Unread) -> Failure {
    let is_elsewhere = log.contains("://") && !is_url(&log);
    let reason = match is_elsewhere {
        true => phrase(
            "only local files and http or https URLs are read; copy it here first, as with `hadoop fs -get`",
            "只能读取本地文件和 http、https 地址；请先把它复制到本地，如使用 `hadoop fs -get`",
        )
        .to_owned(),
        false => terminal::causes(&error.into()),
    };
    Failure { log: secrets::typed(&log), reason }
}
