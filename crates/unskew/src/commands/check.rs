//! `unskew check`: finds broken skew fixes, with no data and no cluster.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use unskew_core::Rule;
use unskew_words::{phrase, say};

use super::explain::rule;
use super::parallel::in_parallel;
use crate::Outcome;
use crate::input::args::ScriptArgs;
use crate::input::baseline::BaselineArgs;
use crate::input::dbt::Stale;
use crate::input::files::ScriptFile;
use crate::input::walk;
use crate::output::report::findings::{self, Entry, UNREAD};
use crate::output::report::html::Page;
use crate::output::report::wording::Remark;
use crate::output::{terminal, usage};

#[derive(clap::Args)]
#[command(after_help = usage::demo_examples(&["unskew check .", "unskew check job.rand.sql --output-format sarif"]))]
pub struct Args {
    #[arg(help = phrase("Scripts, folders of them, or - for standard input", "脚本或脚本所在的目录，- 表示标准输入"))]
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    #[arg(help = phrase(
        "Report only these rules; `unskew explain` lists them",
        "只报告这些规则；`unskew explain` 可列出所有规则"
    ))]
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = rule_without_data)]
    select: Vec<&'static Rule>,

    #[arg(help = phrase("Do not report these rules", "不报告这些规则"))]
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = rule_without_data)]
    ignore: Vec<&'static Rule>,

    #[arg(help = phrase(
        "Finding no query at all is no error, as when a hook passes on a file of DDL",
        "没有找到任何查询时不算错误，例如钩子传入的只有 DDL 文件"
    ))]
    #[arg(long)]
    allow_no_query: bool,

    #[arg(help = phrase("How to print the report", "报告的格式"))]
    #[arg(long, value_enum, default_value_t, value_name = "FORMAT")]
    pub output_format: Format,

    #[command(flatten)]
    baseline: BaselineArgs,

    #[command(flatten)]
    script: ScriptArgs,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Html,
    #[value(help = phrase("Annotations for GitHub Actions", "GitHub Actions 的注解"))]
    Github,
    #[value(help = phrase("SARIF 2.1.0, for code scanning", "SARIF 2.1.0，用于代码扫描"))]
    Sarif,
}

#[derive(Default)]
struct FileReport {
    queries: usize,
    joins: usize,
    entries: Vec<Entry>,
    /// Why it is a dbt model that was read as a template.
    stale: Option<Stale>,
    why_empty: Option<String>,
}

pub fn run(args: Args) -> Result<Outcome> {
    args.script.learn_secrets(&[]);
    let paths = walk::scripts(&args.paths)?;
    let reports = in_parallel(&paths, |path| check_file(path, &args))?;
    let queries: usize = reports.iter().map(|report| report.queries).sum();
    let joins: usize = reports.iter().map(|report| report.joins).sum();
    if let Some(stale) = reports.iter().find_map(|report| report.stale.as_ref()) {
        let note =
            say!("Some models are read with their tags, since {stale}.", "部分模型按带标签的原文读取，因为{stale}。");
        terminal::remark(&Remark::warning(&note).paragraph());
    }
    let why_empty = reports.iter().find_map(|report| report.why_empty.clone()).filter(|_| reports.len() == 1);
    let entries = reports.into_iter().flat_map(|report| report.entries).collect();
    let entries = args.baseline.sift(entries, &paths, |rule| rule == UNREAD || args.wants(rule))?;
    let unread = entries.iter().filter(|entry| entry.is_unread()).count();
    let (files, found) = (paths.len(), entries.len() - unread);
    let totals = say!(
        "files: {files}, queries: {queries}, joins: {joins}, unread: {unread}, findings: {found}",
        "文件：{files}，查询：{queries}，关联：{joins}，未能解析：{unread}，问题：{found}"
    );
    match args.output_format {
        Format::Text => terminal::report(&findings::text(&entries))?,
        Format::Json => terminal::emit_json(&findings::json(&entries, joins))?,
        Format::Html => Page::of_check(&entries, &totals).emit()?,
        Format::Github => terminal::emit(findings::github(&entries).as_bytes())?,
        Format::Sarif => terminal::emit_json(&findings::sarif(&entries))?,
    }
    let nothing = || phrase("found no query that could be read", "没有找到能解析的查询").to_owned();
    ensure!(queries > 0 || args.allow_no_query, why_empty.unwrap_or_else(nothing));
    terminal::summary(&totals);
    Ok(if entries.is_empty() { Outcome::Good } else { Outcome::Bad })
}

/// A file that cannot be read costs no other.
fn check_file(path: &Path, args: &Args) -> FileReport {
    let mut stale = None;
    // It runs where dbt cannot, as in a hook.
    let as_template = |error: anyhow::Error| {
        stale = Some(error.downcast::<Stale>()?);
        ScriptFile::read(path, args.script.encoding)
    };
    let file = match ScriptFile::read_script(path, &args.script).or_else(as_template) {
        Ok(file) => file,
        Err(error) => {
            let entries = vec![Entry::unreadable(path.display().to_string(), terminal::causes(&error))];
            return FileReport { entries, ..FileReport::default() };
        }
    };
    let checked = unskew_core::check(&file.text, args.script.dialect_of(&[&file]), &args.script.variables());
    let found = checked.findings.into_iter().filter(|finding| args.wants(finding.rule));
    let unread = checked.unread.into_iter().map(|problem| Entry::unread(problem, &file));
    let entries = found.map(|finding| Entry::finding(finding, &file)).chain(unread).collect();
    let why_empty = file.check_has_sql().err().map(|error| error.to_string());
    FileReport { queries: checked.queries, joins: checked.joins, entries, stale, why_empty }
}

impl Args {
    fn wants(&self, name: &str) -> bool {
        let has = |rules: &[&Rule]| rules.iter().any(|rule| rule.name == name);
        (self.select.is_empty() || has(&self.select)) && !has(&self.ignore)
    }
}

/// Selecting a rule that `check` never reports would pass every script.
fn rule_without_data(name: &str) -> Result<&'static Rule, String> {
    let needs_data =
        || say!("this rule needs data; run `unskew diagnose`", "这条规则需要数据；请运行 `unskew diagnose`");
    Some(rule(name)?).filter(|rule| !rule.needs_data()).ok_or_else(needs_data)
}
