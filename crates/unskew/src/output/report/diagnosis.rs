//! A diagnosis for people, in 80 columns.

use unskew_core::{Diagnosis, Load, Problem, Remedy, Skew};
use unskew_words::{phrase, say};

use super::keys;
use super::repeats::{Group, groups};
use super::wording::{self, Remark};
use crate::input::files::ScriptFile;
use crate::output::layout::{align_left, count, lead, paragraph};
use crate::output::{excerpt, terminal};

/// Further repeats of a finding are named only by their lines.
const MAX_MARKED_REPEATS: usize = 2;
const BAR_WIDTH: f64 = 24.0;

/// All of it.
pub fn text(diagnosis: &Diagnosis, file: &ScriptFile) -> String {
    let mut parts: Vec<String> = groups(&diagnosis.findings).iter().map(|group| finding(group, file)).collect();
    parts.extend(diagnosis.unread.iter().map(|problem| unread(problem, file)));
    let remarks: Vec<String> = wording::remarks(diagnosis, file).iter().map(Remark::paragraph).collect();
    parts.extend((!remarks.is_empty()).then(|| remarks.join("\n")));
    parts.push(paragraph("", &wording::conclusion(diagnosis)));
    parts.join("\n\n") + "\n"
}

/// What `fix` did and did not do. With `-q`, only the warnings among it.
pub fn summary(diagnosis: &Diagnosis, repairs: &[Remark], file: &ScriptFile, is_changed: bool) -> String {
    let mut lines = told(diagnosis, repairs, file, terminal::is_quiet());
    if !is_changed && !terminal::is_quiet() {
        lines.extend(lines.is_empty().then(|| paragraph("", &wording::conclusion(diagnosis))));
        lines.push(say!("The script is unchanged.", "脚本没有改动。"));
    }
    lines.join("\n")
}

pub fn warnings(diagnosis: &Diagnosis, file: &ScriptFile) -> String {
    told(diagnosis, &[], file, true).join("\n")
}

fn told(diagnosis: &Diagnosis, repairs: &[Remark], file: &ScriptFile, only_warnings: bool) -> Vec<String> {
    let mut findings: Vec<&Skew> = diagnosis.findings.iter().collect();
    findings.sort_by_key(|finding| finding.places[0].span);
    let steps = groups(findings)
        .into_iter()
        .flat_map(|group| [step(group.first, file, only_warnings), group.remarks(file)].concat());
    let remarks = repairs.iter().cloned().chain(steps).chain(wording::remarks(diagnosis, file));
    let remarks = remarks.filter(|remark| remark.is_warning || !only_warnings);
    let mut lines: Vec<String> = remarks.map(|remark| remark.paragraph()).collect();
    lines.extend(diagnosis.unread.iter().map(|problem| unread(problem, file)));
    lines
}

pub fn unread(problem: &Problem, file: &ScriptFile) -> String {
    excerpt::warning(None, file, &[(problem.span, None)], &wording::passed_over(problem))
}

fn step(finding: &Skew, file: &ScriptFile, only_warnings: bool) -> Vec<Remark> {
    let key = wording::key_name(finding);
    let step = match &finding.remedy {
        Remedy::Rewrite { name, why } => {
            let mut text = say!("{name} on {key}, because {why}.", "对 {key} 使用 {name}，因为{why}。");
            text.extend(wording::measured(finding).and_then(|(_, load)| {
                let [before, after] = [load.heaviest, load.heaviest_after_fix?].map(|rows| rows / load.fair_share);
                Some(say!(
                    " The heaviest reducer should go from {before:.1} to {after:.1} fair shares.",
                    "最重的 reducer 预计从平均负载的 {before:.1} 倍降到 {after:.1} 倍。"
                ))
            }));
            let label = if finding.is_partly_fixed() {
                phrase("partly fixed", "部分修复")
            } else {
                phrase("fixed", "已修复")
            };
            Remark { label, ..Remark::note(&text) }
        }
        Remedy::Declined(_) => {
            let text = say!("{key} is left as it is. {}", "{key} 保持原样。{}", finding.explanation.reason);
            Remark { label: phrase("declined", "未改写"), ..Remark::warning(&text) }
        }
        Remedy::Advice(advice) => Remark::warning(advice),
    };
    // Where the step is not shown, its warnings must say which place they are about.
    let (span, is_shown) = (finding.places[0].span, step.is_warning || !only_warnings);
    let notes = wording::notes(finding).map(|note| if is_shown { note } else { note.at(file, span) });
    [step.at(file, span)].into_iter().chain(notes).collect()
}

pub(super) fn finding(group: &Group<'_>, file: &ScriptFile) -> String {
    let finding = group.first;
    let repeats = group.repeats.iter().take(MAX_MARKED_REPEATS).flat_map(|repeat| &repeat.places);
    let marks: Vec<_> = finding.places.iter().chain(repeats).map(|place| (place.span, None)).collect();
    let mut parts = vec![excerpt::warning(Some(finding.rule.name()), file, &marks, &wording::title(finding))];
    if let Some((measured, load)) = wording::measured(finding) {
        if !measured.keys.is_empty() {
            parts.extend([paragraph("  ", &wording::keys_caption(finding, measured)), keys::table(finding, measured)]);
        }
        parts.push(reducers(load));
    }
    let advice =
        |remark: &Remark| paragraph(&format!("  {}", align_left(&lead(remark.label), "note: ".len())), &remark.text);
    parts.push(wording::advice(finding).iter().chain(&group.remarks(file)).map(advice).collect::<Vec<_>>().join("\n"));
    parts.join("\n\n")
}

fn reducers(load: &Load) -> String {
    let (reducers, source) = (count(load.reducers.count.into()), &load.reducers.source);
    let heading =
        say!("The heaviest of {reducers} reducers ({source}):", "{reducers} 个 reducer（{source}）中最重的一个：");
    let width = count(load.heaviest.round() as u64).len();
    let line = |(when, rows): (&str, Option<f64>)| {
        let bar = "#".repeat((BAR_WIDTH * (rows? / load.heaviest).min(1.0)).ceil() as usize);
        let (when, shares, rows) = (align_left(when, 10), rows? / load.fair_share, count(rows?.round() as u64));
        Some(say!(
            "    {when}  {rows:>width$} rows  {shares:>6.1} shares  {bar}",
            "    {when}  {rows:>width$} 行  {shares:>6.1} 倍  {bar}"
        ))
    };
    let loads = [Some(load.heaviest), load.heaviest_after_fix, Some(load.fair_share)];
    let lines = wording::load_names().into_iter().zip(loads).filter_map(line);
    [paragraph("  ", &heading)].into_iter().chain(lines).collect::<Vec<_>>().join("\n")
}
