//! Asks the data for the hot values of the shuffles that a log blames.

use anyhow::Result;
use unskew_core::{Context, Diagnosis, Remedy, Skew};
use unskew_history::{Cause, Operator};
use unskew_sql::Span;
use unskew_words::{phrase, say};

use super::Args;
use super::flags::Flags;
use crate::input::args::ScriptArgs;
use crate::input::source::Source;
use crate::output::report::triage::{Case, Origin};
use crate::output::report::wording::Remark;
use crate::output::{redact, terminal};

/// A source, and the flags that it was opened with. Opening it again may ask for a password.
type Opened = Option<(Vec<String>, Result<Source>)>;

pub fn shuffles(cases: &mut [Case<'_>], args: &Args) {
    let mut opened = None;
    let is_keyed = |case: &&mut Case<'_>| {
        matches!(case.finding.cause, Cause::HotKey | Cause::FanOut)
            && !case.finding.operator.as_ref().is_some_and(Operator::is_global_window)
    };
    for case in cases.iter_mut().filter(|case| case.is_shown).filter(is_keyed) {
        let Some(origin) = case.origin().or(case.logged.as_ref()).filter(|_| args.source.has_data()).cloned() else {
            case.remarks.extend(missing_flags(case, args).map(Remark::help));
            continue;
        };
        let flags = Flags::of(case, &origin, args);
        match diagnosis(&origin, &flags, args, &mut opened) {
            Ok(diagnosis) => take(case, diagnosis, &origin),
            Err(reason) => case.remarks.push(Remark::warning(&say!(
                "The hot values could not be probed: {}",
                "无法探查热点值：{}",
                redact::message(&reason, &origin.file)
            ))),
        }
        if case.measured.as_ref().is_some_and(|skew| matches!(skew.remedy, Remedy::Rewrite { .. })) {
            case.fix = case.origin().map(|origin| flags.fix(&origin.file.name));
            case.remarks.extend(missing_flags(case, args).map(Remark::help));
        }
    }
}

fn missing_flags(case: &Case<'_>, args: &Args) -> Option<&'static str> {
    match (args.scripts.is_empty(), args.source.has_data()) {
        _ if case.statement.sql.is_none() && case.statement.tables.is_empty() => None,
        (true, false) => Some(phrase(
            "Add --scripts PATH for its line, and -u URL or --data DIR for the hot values and the fix.",
            "加上 --scripts PATH 可定位到行号，再加上 -u URL 或 --data DIR 可查出热点值并给出修复命令。",
        )),
        (true, true) => Some(phrase(
            "Add --scripts PATH for its line and the command that fixes it.",
            "加上 --scripts PATH 可定位到行号并给出修复命令。",
        )),
        (false, false) => Some(phrase(
            "Add -u URL or --data DIR for the hot values and the fix.",
            "加上 -u URL 或 --data DIR 可查出热点值并给出修复命令。",
        )),
        (false, true) => None,
    }
}

fn diagnosis(origin: &Origin, flags: &Flags, args: &Args, opened: &mut Opened) -> Result<Diagnosis, String> {
    let session = ScriptArgs { hivevar: args.script.hivevar.clone(), ..flags.script.clone() };
    let words = [flags.source.words(), session.words()].concat();
    // A login that was refused is not tried again.
    opened.take_if(|(known, source)| *known != words && source.is_ok());
    let (_, source) = opened.get_or_insert_with(|| (words, flags.source.open(&session, &[])));
    let mut context: Context<'_> = source.as_ref().map_err(terminal::causes)?.context();
    flags.script.learn_secrets(&[&origin.file]);
    flags.script.hivevar.iter().for_each(|(name, value)| context.variables.give(name, value));
    flags.texts.iter().for_each(|text| context.variables.give(&text.name, &text.spelling));
    if origin.is_logged {
        context.variables.leave_to_engine("");
    }
    context.engine.reset().map_err(|error| error.to_string())?;

    let mut options = flags.skew.options();
    options.only =
        if origin.place.shuffles.is_empty() { vec![origin.place.statement] } else { origin.place.shuffles.clone() };
    let mut diagnosis =
        unskew_core::diagnose(&origin.file.text, &context, &options).map_err(|problem| problem.reason)?;
    redact::diagnosis(&mut diagnosis, &origin.file);
    Ok(diagnosis)
}

fn take(case: &mut Case<'_>, mut diagnosis: Diagnosis, origin: &Origin) {
    let asked = |span: Span| origin.place.shuffles.iter().copied().find(|&shuffle| span.contains(shuffle));
    let shuffle = |skew: &Skew| skew.places.iter().find_map(|place| asked(place.span));
    // Where no shuffle fits, a stored view may hold it, and only its key can tell.
    let has_key = |skew: &Skew| {
        let columns = || skew.key.iter().map(|part| part.rsplit('.').next().unwrap_or(part).trim_matches('`'));
        !case.key().is_empty() && case.key().iter().all(|column| columns().any(|own| own.eq_ignore_ascii_case(column)))
    };
    let is_meant = |skew: &Skew| if origin.place.shuffles.is_empty() { has_key(skew) } else { shuffle(skew).is_some() };
    diagnosis.findings.retain(|skew| skew.measurement.is_some() && is_meant(skew));
    let mut skewed: Vec<Option<Span>> = diagnosis.findings.iter().map(shuffle).collect();
    skewed.sort();
    skewed.dedup();
    match skewed[..] {
        [] => {
            let why = diagnosis.unread.iter().chain(&diagnosis.remarks).find(|it| asked(it.span).is_some());
            let unplaced = diagnosis.remarks.first().filter(|_| origin.place.shuffles.is_empty());
            case.remarks.push(Remark::warning(&match why.or(diagnosis.unread.first()).or(unplaced) {
                Some(why) => say!("The probe names no value: {why}.", "探查没有找到热点值：{why}。"),
                None => say!(
                    "The probe finds no hot value. The data may have changed since this run.",
                    "探查没有找到热点值。这次运行之后数据可能已经变了。"
                ),
            }));
        }
        // Of several that fit, the one that is skewed is the one.
        [only] => {
            let own = if case.candidates.len() == 1 { case.candidates.first_mut() } else { case.logged.as_mut() };
            own.into_iter().for_each(|origin| origin.place.shuffles = only.into_iter().collect());
            case.measured = diagnosis.findings.into_iter().next();
        }
        _ => case.remarks.push(Remark::warning(phrase(
            "Several shuffles of the statement are skewed, and the log does not tell which this is. `unskew diagnose` \
             shows them all.",
            "这条语句有多处 shuffle 存在数据倾斜，日志无法区分是哪一处。`unskew diagnose` 可以列出全部。",
        ))),
    }
}
