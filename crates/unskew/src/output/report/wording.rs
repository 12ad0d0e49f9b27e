//! What is said about a diagnosis, alike in the terminal and in HTML.

use unskew_core::{Diagnosis, KeyCount, Load, Measurement, Problem, Remedy, Skew, SkewRule};
use unskew_sql::Span;
use unskew_words::{phrase, say};

use super::costs;
use crate::input::files::ScriptFile;
use crate::output::layout::{count, counted, labelled, listed};

/// A sentence, under a word such as `note`.
#[derive(Clone)]
pub struct Remark {
    pub label: &'static str,
    pub text: String,
    /// Whether even `-q` shows it.
    pub is_warning: bool,
}

impl Remark {
    pub fn note(text: &str) -> Self {
        Self { label: phrase("note", "说明"), text: text.to_owned(), is_warning: false }
    }

    pub fn warning(text: &str) -> Self {
        Self { label: phrase("warning", "警告"), text: text.to_owned(), is_warning: true }
    }

    pub fn help(text: &str) -> Self {
        Self { label: phrase("help", "建议"), ..Self::warning(text) }
    }

    pub fn at(self, file: &ScriptFile, span: Span) -> Self {
        Self { text: say!("{}: {}", "{}：{}", file.place(span), self.text), ..self }
    }

    pub fn paragraph(&self) -> String {
        labelled(self.label, &self.text)
    }
}

pub fn has_rewrite(diagnosis: &Diagnosis) -> bool {
    diagnosis.findings.iter().any(|finding| matches!(finding.remedy, Remedy::Rewrite { .. }))
}

pub fn conclusion(diagnosis: &Diagnosis) -> String {
    let mut shuffles = counted(diagnosis.joins as u64, phrase("join", "个关联"));
    if diagnosis.shuffles > 0 {
        let others = counted(diagnosis.shuffles as u64, phrase("other shuffle", "个其他 shuffle 操作"));
        shuffles = match diagnosis.joins {
            0 => counted(diagnosis.shuffles as u64, phrase("shuffle", "个 shuffle 操作")),
            _ => say!("{shuffles} and {others}", "{shuffles}和 {others}"),
        };
    }
    let unmeasured = diagnosis.not_measured();
    let gaps = match unmeasured {
        0 => String::new(),
        1 => say!(" 1 place was not measured, and may be skewed.", "有 1 处未能测量，可能存在数据倾斜。"),
        _ => say!(
            " {unmeasured} places were not measured, and may be skewed.",
            "有 {unmeasured} 处未能测量，可能存在数据倾斜。"
        ),
    };
    match (diagnosis.findings.len() as u64, unmeasured) {
        (0, 0) => say!("No skew found in {shuffles}.", "在 {shuffles}中没有发现数据倾斜。"),
        (0, _) => say!("Cannot tell for {shuffles}.{gaps}", "无法对 {shuffles}下结论。{gaps}"),
        (found, _) => {
            say!(
                "Found {} in {shuffles}.{gaps}",
                "在 {shuffles}中发现 {}。{gaps}",
                counted(found, phrase("problem", "个问题"))
            )
        }
    }
}

pub fn passed_over(problem: &Problem) -> String {
    say!("passed over: {problem}", "已跳过：{problem}")
}

/// What holds for no one finding.
pub fn remarks(diagnosis: &Diagnosis, file: &ScriptFile) -> Vec<Remark> {
    let remark = |remark: &Problem| Remark::note(&say!("{remark}.", "{remark}。")).at(file, remark.span);
    let estimated = |fraction| {
        Remark::note(&say!(
            "All figures are estimates, from a sample of the biggest table. Rows that are all alike are sampled \
             together or not at all (--sample {fraction}).",
            "所有数字都是对最大的表抽样得到的估算值。完全相同的行要么全被抽中，要么全不抽中（--sample {fraction}）。"
        ))
    };
    let of_file =
        file.remarks().map(|(line, text)| Remark::note(&say!("{}:{line}: {text}.", "{}:{line}：{text}。", file.name)));
    diagnosis.remarks.iter().map(remark).chain(of_file).chain(diagnosis.sample.map(estimated)).collect()
}

pub fn measured(finding: &Skew) -> Option<(&Measurement, &Load)> {
    let measured = finding.measurement.as_ref()?;
    Some((measured, measured.load.as_ref()?))
}

pub fn title(finding: &Skew) -> String {
    let key = key_name(finding);
    match (finding.rule, measured(finding)) {
        (SkewRule::LossyJoinKey, _) => {
            say!("{key} is compared with too few digits", "关联字段 {key} 在比较时会丢失精度")
        }
        (SkewRule::JoinFanOut, _) => {
            say!("{key} is hot on both sides of the join", "关联字段 {key} 在两侧都有热点值，数据会膨胀")
        }
        (SkewRule::AllPairs, _) => say!("this join compares far too many pairs of rows", "这个关联要比较的数据对过多"),
        (SkewRule::WideRows, _) => {
            say!("a few values of {key} have most of the bytes", "{key} 的少数取值占了大部分字节")
        }
        (SkewRule::ExplodingRows, _) => {
            say!("a few rows explode into most of the output", "少数几行展开后占了大部分输出")
        }
        _ if finding.key.is_empty() => {
            say!("{key} sends all rows to one reducer", "数据倾斜：{key} 把所有行都发给了同一个 reducer")
        }
        (_, Some((_, load))) => say!(
            "{key} gives one reducer {:.0} times its share",
            "{key} 数据倾斜，最重的 reducer 是平均负载的 {:.0} 倍",
            load.heaviest / load.fair_share
        ),
        (_, None) => say!("{key} has hot keys", "{key} 有热点值"),
    }
}

pub fn key_name(finding: &Skew) -> String {
    let key = finding.key.join(", ").split_whitespace().collect::<Vec<_>>().join(" ");
    match finding.key.len() {
        0 => say!("the {}", "这里的 {}", finding.places[0].label),
        1 => key,
        _ => format!("({key})"),
    }
}

/// The remedy, then the notes.
pub fn advice(finding: &Skew) -> Vec<Remark> {
    let remedy = match &finding.remedy {
        Remedy::Rewrite { name, why } => Remark {
            label: phrase("fix", "修复"),
            ..Remark::note(&say!("{name}, because {why}.", "{name}，因为{why}。"))
        },
        Remedy::Declined(_) => Remark {
            label: phrase("no fix", "无法修复"),
            ..Remark::warning(&finding.explanation.reason.to_string())
        },
        Remedy::Advice(advice) => Remark::help(advice),
    };
    [remedy].into_iter().chain(notes(finding)).collect()
}

/// The warnings first, then the cost.
pub fn notes(finding: &Skew) -> impl Iterator<Item = Remark> {
    let warnings = finding.warnings.iter().map(|warning| Remark::warning(warning));
    warnings.chain(costs::remarks(finding)).chain(finding.notes.iter().map(|note| Remark::note(note)))
}

pub fn is_join(measured: &Measurement) -> bool {
    measured.keys.iter().any(|key| !key.matches.is_empty())
}

pub fn keys_caption(finding: &Skew, measured: &Measurement) -> String {
    let (rows, key) = (count(measured.rows), key_name(finding));
    let key = if is_join(measured) { say!("{key}", "关联字段 {key}") } else { say!("{key}", "字段 {key}") };
    say!("{rows} rows are shuffled by {key}. The most frequent keys:", "共 {rows} 行按{key} 分发。最常见的取值：")
}

/// Below a table that leaves out keys, or a part of one.
pub fn keys_in_full() -> &'static str {
    phrase("--output-format json gives all these keys in full.", "用 --output-format json 可查看这些取值的完整内容。")
}

/// Above the cells of `key_cells`.
pub fn key_headings() -> [&'static str; 5] {
    let (key, rows, share) = (phrase("key", "取值"), phrase("rows", "行数"), phrase("share", "占比"));
    [key, rows, share, phrase("kind", "类别"), phrase("matches", "另一侧的匹配")]
}

/// The value is in quotes, so that blanks show.
pub fn key_cells(finding: &Skew, measured: &Measurement, key: &KeyCount) -> [String; 5] {
    let quoted = |text: &Option<String>| text.as_ref().map_or("NULL".to_owned(), |text| format!("'{text}'"));
    let value = key.value.iter().map(quoted).collect::<Vec<_>>().join(", ");
    let kind = match key.kind() {
        "null" => phrase("null", "空值"),
        "empty" => phrase("empty", "空字符串"),
        "blank" => phrase("blank", "空白"),
        "sentinel" => phrase("sentinel", "占位值"),
        other => phrase(other, "普通值"),
    };
    [value, count(key.rows), percent(key.rows, measured), kind.to_owned(), matches(finding, key)]
}

pub fn percent(rows: u64, measured: &Measurement) -> String {
    format!("{:.1}%", 100.0 * rows as f64 / measured.rows as f64)
}

/// Now, after the fix, and the fair share.
pub fn load_names() -> [&'static str; 3] {
    [phrase("now", "当前"), phrase("after fix", "修复后"), phrase("fair share", "平均负载")]
}

fn matches(finding: &Skew, key: &KeyCount) -> String {
    let found = finding.places.iter().zip(&key.matches).filter_map(|(place, rows)| match rows {
        Some(0) => None,
        Some(rows) => Some(say!("{0} in {1}", "{1} 中 {0} 行", count(*rows), place.label)),
        None => Some(say!("not known in {}", "{} 中未知", place.label)),
    });
    let found: Vec<String> = found.collect();
    if found.is_empty() { say!("nothing", "无") } else { listed(&found) }
}
