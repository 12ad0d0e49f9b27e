//! `unskew triage`: which stages of which jobs lost time, and why.

mod flags;
mod logs;
mod probe;
mod trace;

use std::path::PathBuf;

use anyhow::{Result, bail};
use unskew_core::Options;
use unskew_history::{Thresholds, Web};
use unskew_words::phrase;

use crate::Outcome;
use crate::input::args::{Format, ScriptArgs};
use crate::input::source::SourceArgs;
use crate::output::report::html;
use crate::output::report::triage::{Triage, json, text};
use crate::output::{terminal, usage};

#[derive(clap::Args)]
#[command(after_help = usage::demo_examples(&[
    "unskew triage history.txt",
    "unskew triage history.txt --scripts job.sql --data warehouse",
    "unskew triage history.txt --output-format html > report.html",
]))]
pub struct Args {
    #[arg(help = phrase(
        "A Spark event log, a Tez or MapReduce history, beeline's output, or a folder of them; the URL of a History \
         Server or a Spark UI; or an application's id",
        "Spark 事件日志、Tez 或 MapReduce 历史文件、beeline 的输出，或存放它们的目录；History Server 或 Spark UI 的地址；\
         或应用的 ID"
    ))]
    #[arg(value_name = "LOG", required = true)]
    logs: Vec<PathBuf>,

    #[arg(help = phrase("Find each statement's file and line here", "在这里查找每条语句所在的文件和行号"))]
    #[arg(long, value_name = "PATH")]
    scripts: Vec<PathBuf>,

    #[arg(help = phrase(
        "Compare with earlier runs, and exit 1 only if a statement has become skewed, or much more so",
        "与之前的运行比较；只有语句新出现数据倾斜或明显恶化时，退出码才为 1"
    ))]
    #[arg(long, value_name = "LOG")]
    baseline: Vec<PathBuf>,

    #[arg(help = phrase("Leave out stages that lost less", "不报告浪费时间少于这么多秒的 stage"))]
    #[arg(long, value_name = "SECONDS", default_value_t = Thresholds::default().min_lost as f64 / 1000.0, value_parser = amount)]
    min_lost: f64,

    #[arg(help = phrase(
        "Blame the data where the heaviest task got this many fair shares...",
        "最重的任务达到平均负载的多少倍才算数据倾斜"
    ))]
    #[arg(long, value_name = "X", default_value_t = Options::default().min_ratio, value_parser = amount)]
    min_ratio: f64,

    #[arg(help = phrase("...and at least this many rows", "最重的任务至少有多少行才算数据倾斜"))]
    #[arg(long, value_name = "N", default_value_t = Options::default().min_rows)]
    min_rows: u64,

    #[arg(help = phrase("How to print the report", "报告的格式"))]
    #[arg(long, value_enum, default_value_t, value_name = "FORMAT")]
    pub output_format: Format,

    #[arg(help = phrase(
        "Of a History Server's applications, read those from this day on, such as 2026-01-02",
        "只读取 History Server 上从这一天起的应用，如 2026-01-02"
    ))]
    #[arg(long, value_name = "DATE", value_parser = day)]
    since: Option<String>,

    #[arg(help = phrase("Where to ask YARN for an application's id", "按应用 ID 查询时，YARN ResourceManager 的地址"))]
    #[arg(long, value_name = "URL")]
    resource_manager: Option<String>,

    #[arg(help = phrase(
        "The certificates to trust for https, in PEM or JKS form [default: the system's]",
        "访问 https 时信任的证书，PEM 或 JKS 格式（默认使用系统证书）"
    ))]
    #[arg(long, value_name = "FILE")]
    trust_store: Option<PathBuf>,

    #[command(flatten)]
    source: SourceArgs,

    #[command(flatten)]
    script: ScriptArgs,
}

pub fn run(args: Args) -> Result<Outcome> {
    args.script.learn_secrets(&[]);
    let repository = trace::Repository::read(&args.scripts, &args.script)?;
    let mut thresholds = Thresholds::default();
    thresholds.min_lost = (args.min_lost * 1000.0) as u64;
    (thresholds.min_ratio, thresholds.min_rows) = (args.min_ratio, args.min_rows);
    let mut web = Web::default();
    (web.resource_manager, web.trust_store) = (args.resource_manager.clone(), args.trust_store.clone());
    let (earlier, mut unread) = logs::read(&args.baseline, &web, &thresholds)?;
    web.since.clone_from(&args.since);
    let (reports, more) = logs::read(&args.logs, &web, &thresholds)?;
    unread.extend(more);

    let groups = unskew_triage::ranked(&reports);
    let changes = (!earlier.is_empty()).then(|| unskew_triage::compared(&unskew_triage::ranked(&earlier), &groups));
    let mut triage = Triage::new(&reports, groups, changes, unread, thresholds.min_lost);
    let lacks_baseline = earlier.is_empty() && !args.baseline.is_empty();
    if reports.is_empty() || lacks_baseline {
        match args.output_format {
            Format::Json => terminal::emit_json(&json::report(&triage))?,
            _ => terminal::remark(&text::unread(&triage)),
        }
        bail!(match reports.is_empty() {
            true => phrase("no log could be read", "没有可读取的日志"),
            false => phrase("no log of the baseline could be read", "没有可读取的基线日志"),
        });
    }
    triage.cases.iter_mut().for_each(|case| repository.trace(case));
    probe::shuffles(&mut triage.cases, &args);
    match args.output_format {
        Format::Text => terminal::report(&text::report(&triage))?,
        Format::Json => terminal::emit_json(&json::report(&triage))?,
        Format::Html => html::triage::emit(&triage)?,
    }
    Ok(if triage.is_good() { Outcome::Good } else { Outcome::Bad })
}

fn amount(text: &str) -> Result<f64, &'static str> {
    let amount = text.parse().ok().filter(|amount: &f64| amount.is_finite() && *amount >= 0.0);
    amount.ok_or(phrase("expected a number, 0 or more", "应为不小于 0 的数"))
}

fn day(text: &str) -> Result<String, &'static str> {
    let day = Some(text.to_owned()).filter(|text| unskew_history::is_day(text));
    day.ok_or(phrase("expected a date such as 2026-01-02", "应为 2026-01-02 这样的日期"))
}
