//! What is said about a verdict, alike in the terminal and in HTML.

use unskew_core::verify::{
    Allowances, Cause, Comparison, Difference, Finding, Place, Side, Step, Surplus, Suspect, Verdict,
};
use unskew_sql::Column;
use unskew_words::{phrase, say};

use self::Part::{Item, Sentence, Table};
use super::allowances;
use crate::output::layout::{WIDTH, count, counted, cut, listed, one_line, rows};

const LETTERS: [&str; 2] = ["A", "B"];
const MAX_LISTED: usize = 8;

/// About one statement, or one of each script.
pub struct Section {
    pub title: String,
    pub parts: Vec<Part>,
}

pub enum Part {
    Sentence(String),
    /// A label and its text.
    Item(String, String),
    /// The first row is the heading, and the first column names the side.
    Table(Vec<Vec<String>>),
    /// Lines to be copied, which are never broken.
    Code(Vec<String>),
}

pub fn headline(verdict: &Verdict, allowed: &[Allowances]) -> String {
    let is_unstable = |it: &Comparison| matches!(it.finding, Finding::OtherRows(_));
    if verdict.is_undecided() && !verdict.comparisons().any(is_unstable) {
        if verdict.steps.iter().any(|step| step.unfollowed_setting().is_some()) {
            return say!(
                "Cannot tell: no difference showed, but local files are read without the job's settings.",
                "无法判断：没有发现差异，但读取本地文件时不会应用作业的设置。"
            );
        }
        return say!(
            "Cannot tell: no difference showed, but not all that earlier statements leave could be followed.",
            "无法判断：没有发现差异，但前面语句留下的影响未能全部跟踪。"
        );
    }
    if verdict.is_undecided() {
        return say!(
            "Cannot tell: A disagrees with itself, so no script can be shown to equal it.",
            "无法判断：A 自己两次运行的结果就不一样，因此无法证明任何脚本与它一致。"
        );
    }
    let found = || verdict.comparisons().map(|comparison| &comparison.finding);
    let same = match allowances::exceptions(allowed) {
        Some(kinds) => {
            say!("both scripts yield the same rows, apart from {kinds}", "除{kinds}外，两个脚本产出的行相同")
        }
        None => say!("both scripts yield the same rows", "两个脚本产出的行完全相同"),
    };
    let what = match verdict.is_equal() {
        true if found().all(|finding| *finding == Finding::SameRows(0)) => {
            phrase("but only in that neither yields a row", "但只是因为两者都没有产出任何行")
        }
        true => &same,
        false if found().all(|finding| matches!(finding, Finding::SameRows(_))) => {
            phrase("the scripts do not write the same things", "两个脚本写入的对象不同")
        }
        false => phrase("the scripts do not yield the same result", "两个脚本的结果不同"),
    };
    match (verdict.is_equal(), verdict.is_partial()) {
        (true, false) => say!("Equal: {what}.", "一致：{what}。"),
        (true, true) => {
            say!("Equal on a sample, so the check is partial: {what}.", "抽样一致（只验证了部分数据）：{what}。")
        }
        (false, false) => say!("Different: {what}.", "不一致：{what}。"),
        (false, true) => {
            say!("Different on a sample, so the counts are partial: {what}.", "抽样不一致（行数只含样本）：{what}。")
        }
    }
}

/// `allowed` has one entry for each comparison, or none at all.
pub fn sections(verdict: &Verdict, allowed: &[Allowances]) -> Vec<Section> {
    let mut allowed = allowed.iter();
    let section = |step: &Step| match step {
        Step::Compared(comparison) => {
            let mut parts = compared(comparison);
            parts.extend(allowed.next().into_iter().flat_map(|it| allowances::sentences(comparison, it)).map(Sentence));
            Section { title: title(&comparison.places), parts }
        }
        Step::SameText { places, is_read } => {
            let text = match is_read {
                true => say!("The same text in both; not run.", "两边的文本相同，没有运行。"),
                false => say!(
                    "Could not be read, and was not run. The text is the same in both.",
                    "无法解析，没有运行。两边的文本相同。"
                ),
            };
            Section { title: title(places), parts: vec![Sentence(text)] }
        }
        Step::Alone { side, place } => {
            let [here, there] = if *side == Side::A { ["A", "B"] } else { ["B", "A"] };
            if let Some(name) = step.unfollowed_setting() {
                return unfollowed(name);
            }
            let text = match step.is_setting() {
                true => say!(
                    "It may do to {here} what it does not do to {there}, which the comparison cannot show.",
                    "它对 {here} 和 {there} 的影响可能不同，而这一点无法通过比对看出。"
                ),
                false => say!("{there} has no such statement at this point.", "{there} 在这个位置没有对应的语句。"),
            };
            let title = say!("{here} line {}: {}", "{here} 第 {} 行：{}", place.line, brief(&place.action));
            Section { title, parts: vec![Sentence(text)] }
        }
    };
    verdict.steps.iter().map(section).collect()
}

fn unfollowed(name: &str) -> Section {
    let mut text = say!(
        "With it the server may give other rows than these. Verify there with -u, or look for a counterexample with \
         `verify --generated`.",
        "有了它，服务器给出的行可能与这里不同。请用 -u 在服务器上验证，或用 `verify --generated` 寻找反例。"
    );
    if name == "spark.sql.ansi.enabled" {
        text = say!("{text} From Spark 4 on it is true by default.", "{text}从 Spark 4 起，它默认为 true。");
    }
    Section { title: say!("Not followed: {name}", "未应用：{name}"), parts: vec![Sentence(text)] }
}

pub(super) fn title([a, b]: &[Place; 2]) -> String {
    let lines = say!("A line {}, B line {}", "A 第 {} 行，B 第 {} 行", a.line, b.line);
    if a.action == b.action { say!("{lines}: {}", "{lines}：{}", brief(&a.action)) } else { lines }
}

fn compared(comparison: &Comparison) -> Vec<Part> {
    let mut parts = Vec::new();
    if !comparison.has_one_target() {
        parts.push(Sentence(say!("The targets differ:", "写入目标不同：")));
        parts.extend([0, 1].map(|side| Item(LETTERS[side].to_owned(), comparison.places[side].action.clone())));
    }
    let columns = &comparison.columns;
    match &comparison.finding {
        Finding::SameRows(same) => {
            let width = counted(columns[0].len() as u64, phrase("column", "列"));
            parts.push(Sentence(say!("The rows are the same: {} of {width}.", "结果相同：{}，{width}。", rows(*same))));
        }
        Finding::OtherColumns(positions) => parts.extend(other_columns(positions, columns)),
        Finding::OtherRows(difference) => {
            parts.extend(other_rows(difference, &columns[0]));
            parts.extend((0..LETTERS.len()).filter_map(|side| doubt(difference, side)).map(Sentence));
        }
    }
    let sampled = comparison.sample.iter().map(|sample| {
        let (percent, table) = ((sample.fraction * 1e8).round() / 1e6, &sample.table);
        say!("Only about {percent}% of the rows of {table} were read.", "{table} 只读取了约 {percent}% 的行。")
    });
    let stale = comparison.stale.iter().map(|table| {
        say!(
            "{table} was read as it is stored now, not as the script would leave it.",
            "{table} 读的是现有的数据，而不是脚本写入之后的数据。"
        )
    });
    parts.extend(sampled.chain(stale).map(Sentence));
    parts
}

fn other_columns(positions: &[usize], columns: &[Vec<Column>; 2]) -> Vec<Part> {
    let mut parts = vec![Sentence(say!("The columns differ, so no rows were compared:", "列不同，因此没有比对数据："))];
    for &at in positions.iter().take(MAX_LISTED) {
        let [a, b] = columns.each_ref().map(|columns| match columns.get(at) {
            Some(column) => format!("{} {}", brief(&column.name), column.kind),
            None => say!("missing", "（缺失）"),
        });
        parts.push(Item(say!("column {}", "第 {} 列", at + 1), say!("{a} in A, {b} in B", "A 为 {a}，B 为 {b}")));
    }
    if let Some(more @ 1..) = positions.len().checked_sub(MAX_LISTED) {
        parts.push(Sentence(say!("  and {more} more", "  另有 {more} 列")));
    }
    parts
}

fn other_rows(difference: &Difference, columns: &[Column]) -> Vec<Part> {
    let [a, b] = difference.rows;
    let mut sizes = match a == b {
        true => say!("Each yields {}", "两边各有 {}", rows(a)),
        false => say!("A yields {} and B {}", "A 有 {}，B 有 {} 行", rows(a), count(b)),
    };
    if let Ok(Surplus { rows: [only_a, only_b], .. }) = difference.surplus
        && only_a + only_b > 0
    {
        sizes +=
            &say!(": {} only in A, {} only in B", "：{} 行只在 A 中，{} 行只在 B 中", count(only_a), count(only_b));
    }
    let changed = list(difference.columns.iter().map(|&at| brief(&columns[at].name)).collect());
    let changed = match difference.columns.len() {
        0 if a == b => Some(say!(
            "Every column holds the same values, but they are combined into other rows.",
            "每一列的取值都相同，但组合成了不同的行。"
        )),
        0 => None,
        1 => Some(say!("The values differ in one column: {changed}", "有 1 列的取值不同：{changed}")),
        many => Some(say!("The values differ in {many} columns: {changed}", "有 {many} 列的取值不同：{changed}")),
    };
    let examples = match &difference.surplus {
        Ok(surplus) => (!surplus.examples.is_empty()).then(|| examples(surplus, columns)),
        Err(reason) => {
            Some(Sentence(say!("The differing rows could not be looked up: {reason}", "无法查出有差异的行：{reason}")))
        }
    };
    [say!("{sizes}.", "{sizes}。")].into_iter().chain(changed).map(Sentence).chain(examples).collect()
}

/// Why a script may not even equal itself.
fn doubt(difference: &Difference, side: usize) -> Option<String> {
    let named = |cause: Option<Cause>| {
        let suspects = difference.suspects[side].iter().filter(|it| cause.is_none_or(|cause| it.cause == cause));
        list(
            suspects
                .map(|Suspect { name, line, .. }| say!("{name} on line {line}", "{name}（第 {line} 行）"))
                .collect(),
        )
    };
    if difference.unstable[side] {
        let cause = match named(None) {
            none if none.is_empty() => say!(
                "A table may have changed meanwhile, or a view or UDF is random",
                "可能是表在此期间有变动，或者某个视图或 UDF 带有随机性"
            ),
            suspects => say!("See {suspects}", "请检查 {suspects}"),
        };
        return Some(say!(
            "{} disagrees with itself: a second run gave other rows. {cause}.",
            "{} 的结果不稳定：再运行一次，得到了不同的行。{cause}。",
            LETTERS[side]
        ));
    }
    let suspects = Some(named(Some(Cause::RowOrder))).filter(|suspects| side == 0 && !suspects.is_empty())?;
    Some(say!(
        "A gave the same rows twice, but under another plan the order of rows may change what it gets from \
         {suspects}. Check whether ties, the order of a list or rounding explain the difference.",
        "A 两次运行的结果相同，但换一种执行计划，行的顺序就可能改变 {suspects}的结果。\
         请确认差异是否来自并列的排序值、列表的顺序或舍入误差。"
    ))
}

fn examples(surplus: &Surplus, columns: &[Column]) -> Part {
    let shown: Vec<&Column> = surplus.columns.iter().map(|&at| &columns[at]).collect();
    let heading = [say!("only in", "仅见于")].into_iter().chain(shown.iter().map(|column| one_line(&column.name)));
    let mut table = vec![heading.collect()];
    for (side, row) in &surplus.examples {
        let cell = |(value, column): (_, &&Column)| cell(value, column);
        table.push([LETTERS[*side as usize].to_owned()].into_iter().chain(row.iter().zip(&shown).map(cell)).collect());
    }
    Table(table)
}

pub(super) fn cell(value: &Option<String>, column: &Column) -> String {
    match value {
        None => "NULL".to_owned(),
        Some(value) if column.kind.is_text() => format!("'{}'", one_line(value)),
        Some(value) => one_line(value),
    }
}

pub(super) fn list(items: Vec<String>) -> String {
    match items.split_at_checked(MAX_LISTED) {
        Some((first, rest)) if !rest.is_empty() => {
            say!("{} and {} more", "{}，以及另外 {} 个", listed(first), rest.len())
        }
        _ => listed(&items),
    }
}

/// Spark names a column after its whole expression, and a statement may be any length.
pub(super) fn brief(text: &str) -> String {
    cut(text, WIDTH - 20)
}
