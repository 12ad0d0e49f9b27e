//! The verdict of `verify --generated`. It never says "equal", since a search proves nothing.

use serde_json::{Value, json};
use unskew_core::Row;
use unskew_counterexample::{Counterexample, Output, Report, Table, Trial};
use unskew_sql::Column;
use unskew_words::{phrase, say};

use super::wording::{self, Part, Section, cell, title};
use crate::output::layout::{count, counted, listed, one_line, rows};

const SHOWN_ROWS: usize = 10;
const SHOWN_COLUMNS: usize = 6;

pub fn headline(report: &Report) -> String {
    let trials = || report.outputs.iter().filter_map(|output| output.trial.as_ref().ok());
    if !report.mismatches.is_equal() && report.mismatches.is_undecided() != report.differs() {
        return wording::headline(&report.mismatches, &[]);
    }
    if report.differs() {
        return say!(
            "Different: there are tables on which the results differ.",
            "不一致：存在让两个脚本结果不同的数据。"
        );
    }
    if !report.agrees() {
        return say!(
            "Cannot tell: there is a statement that no generated rows got through.",
            "无法判断：有的语句没有任何生成的数据能通过。"
        );
    }
    let tried = databases(trials().map(Trial::decided).sum());
    say!("No counterexample in {tried}. That is no proof.", "在 {tried}中没有找到反例，但这不是证明。")
}

pub fn sections(report: &Report) -> Vec<Section> {
    let section = |output: &Output| {
        let parts = match &output.trial {
            Ok(trial) => parts(trial),
            Err(error) => vec![Part::Sentence(say!("Not tried: {error}", "没有尝试：{error}"))],
        };
        Section { title: title(&output.places), parts }
    };
    wording::sections(&report.mismatches, &[]).into_iter().chain(report.outputs.iter().map(section)).collect()
}

fn parts(trial: &Trial) -> Vec<Part> {
    let (tried, with_rows) = (databases(trial.databases), count(trial.with_rows as u64));
    let mut parts = match &trial.counterexample {
        Some(found) => counterexample(found),
        None => {
            vec![Part::Sentence(say!("Of {tried}, {with_rows} gave rows.", "{tried}中，有 {with_rows} 个产出了行。"))]
        }
    };
    if trial.counterexample.is_none() && trial.set_aside > 0 {
        parts.push(Part::Sentence(say!(
            "On {}, ties, random values or an error left the answer open.",
            "有 {}因并列的排序值、随机值或运行错误而无法判断。",
            databases(trial.set_aside)
        )));
    }
    if !trial.stood_in.is_empty() {
        parts.push(Part::Sentence(say!(
            "A fixed function of the arguments stood in for {}.",
            "{} 由一个只取决于参数的固定函数代替。",
            listed(&trial.stood_in)
        )));
    }
    parts
}

fn counterexample(found: &Counterexample) -> Vec<Part> {
    let filled: Vec<&Table> = found.tables.iter().filter(|table| !table.rows.is_empty()).collect();
    let size = rows(filled.iter().map(|table| table.rows.len() as u64).sum());
    let mut parts = vec![Part::Sentence(match filled.is_empty() {
        true => say!("With every table empty:", "所有表都为空时："),
        false => say!("With just {size} in all tables:", "所有表中总共只有 {size}时："),
    })];
    for table in &filled {
        let is_set = |at: &usize| table.rows.iter().any(|row| row[*at].is_some());
        let labelled = table.rows.iter().map(|row| (String::new(), row)).collect();
        parts.push(grid(&table.name.to_string(), &table.columns, labelled, is_set));
    }

    let [a, b] = &found.results;
    parts.push(Part::Sentence(say!("A yields {} and B {}:", "A 有 {}，B 有 {} 行：", rows(a.len() as u64), b.len())));
    let differs = |at: &usize| a.iter().map(|row| row.get(*at)).ne(b.iter().map(|row| row.get(*at)));
    let labelled = [("A", a, b), ("B", b, a)].into_iter().flat_map(|(letter, own, other)| {
        let mut shown: Vec<&Row> = own.iter().collect();
        shown.sort_by_key(|row| own.len() > SHOWN_ROWS && other.binary_search(row).is_ok());
        shown.into_iter().take(SHOWN_ROWS).map(move |row| (letter.to_owned(), row))
    });
    parts.push(grid("", &found.columns, labelled.collect(), differs));

    if found.is_by_chance {
        parts.push(Part::Sentence(say!(
            "A script calls a random function, so this may show only on some runs.",
            "脚本调用了随机函数，因此这个差异不一定每次运行都出现。"
        )));
    }
    if !filled.is_empty() {
        parts.push(Part::Sentence(say!(
            "To see it on a real engine (Spark with ANSI off), run this on empty copies of the tables:",
            "要在真实引擎上重现（Spark 需关闭 ANSI），请在这些表的空副本上执行："
        )));
        parts.push(Part::Code(filled.iter().filter_map(|table| Some(one_line(&table.insert()?) + ";")).collect()));
    }
    parts
}

/// Where there are too many columns, those that `matters` picks come before the others.
fn grid(corner: &str, columns: &[Column], rows: Vec<(String, &Row)>, matters: impl Fn(&usize) -> bool) -> Part {
    let mut shown: Vec<usize> = (0..columns.len()).collect();
    shown.sort_by_key(|at| !matters(at));
    shown.truncate(SHOWN_COLUMNS);
    shown.sort();
    let more = (shown.len() < columns.len()).then(|| "...".to_owned());
    let line = |label: String, cells: Vec<String>| [label].into_iter().chain(cells).chain(more.clone()).collect();
    let heading = line(one_line(corner), shown.iter().map(|&at| one_line(&columns[at].name)).collect());
    let cells = |row: &Row| shown.iter().map(|&at| cell(&row[at], &columns[at])).collect();
    Part::Table([heading].into_iter().chain(rows.into_iter().map(|(label, row)| line(label, cells(row)))).collect())
}

fn databases(number: usize) -> String {
    counted(number as u64, phrase("database", "个数据库"))
}

/// Fields may be added; those that are here keep their meaning.
pub fn json(report: &Report, names: [&str; 2]) -> Value {
    let statement = |output: &Output| {
        let mut fields = match &output.trial {
            Ok(trial) => json!({
                "result": match (&trial.counterexample, trial.with_rows) {
                    (Some(_), _) => "counterexample",
                    (None, 0) => "no-rows",
                    (None, _) => "no-counterexample",
                },
                "databases": trial.databases,
                "with_rows": trial.with_rows,
                "set_aside": trial.set_aside,
                "stood_in": trial.stood_in,
                "counterexample": trial.counterexample.as_ref().map(counterexample_json),
            }),
            Err(error) => json!({"result": "not-tried", "reason": error.to_string()}),
        };
        fields["places"] = output.places.iter().map(|it| json!({"line": it.line, "action": it.action})).collect();
        fields
    };
    let mut fields = super::json(&report.mismatches, &[], names);
    let mismatches = fields["statements"].as_array().into_iter().flatten().cloned();
    fields["statements"] = mismatches.chain(report.outputs.iter().map(statement)).collect();
    fields["generated"] = json!(true);
    fields["verdict"] = json!(match (report.differs(), report.agrees()) {
        (true, _) => "different",
        (false, true) => "no-counterexample",
        (false, false) => "undecided",
    });
    fields
}

fn counterexample_json(found: &Counterexample) -> Value {
    let columns = |columns: &[Column]| -> Value {
        columns.iter().map(|column| json!({"name": column.name, "type": column.kind.to_string()})).collect()
    };
    let table = |it: &Table| json!({"name": it.name.to_string(), "columns": columns(&it.columns), "rows": it.rows, "insert": it.insert()});
    json!({
        "tables": found.tables.iter().map(table).collect::<Vec<_>>(),
        "columns": columns(&found.columns),
        "rows": found.results,
        "by_chance": found.is_by_chance,
    })
}
