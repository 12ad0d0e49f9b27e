//! `unskew fix`: the script, rewritten so that the rows spread.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use serde_json::json;
use similar::TextDiff;
use unskew_core::verify::{Leeway, Side, Verification, verify_with};
use unskew_core::{Context, Fixed};
use unskew_words::{phrase, say};

use crate::Outcome;
use crate::input::args::{Format, ScriptArgs, SkewArgs};
use crate::input::files::{self, Changed, ScriptFile};
use crate::input::leeway::LeewayArgs;
use crate::input::sandbox::SelfCheckArgs;
use crate::input::source::SourceArgs;
use crate::output::report::html::Page;
use crate::output::report::unwritten;
use crate::output::report::wording::Remark;
use crate::output::{excerpt, redact, report, terminal, usage};

#[derive(clap::Args)]
#[command(after_help = usage::demo_examples(&[
    "unskew fix job.sql --data warehouse --verify -o job.fixed.sql",
    "unskew fix job.sql --data warehouse --verify --output-format html > report.html",
    "unskew fix job.sql --hot 'c.ad_id IN (NULL)' --diff",
]))]
#[command(group = clap::ArgGroup::new("leeway").args(["ignore_column", "tolerance"]).multiple(true).requires("verify"))]
pub struct Args {
    #[arg(help = phrase("The SQL script, or - for standard input", "SQL 脚本，- 表示标准输入"))]
    #[arg(value_name = "SCRIPT")]
    path: PathBuf,

    #[arg(help = phrase("Write the script to FILE, not to standard output", "把脚本写入 FILE，而不是标准输出"))]
    #[arg(long, short, value_name = "FILE", group = "destination")]
    output: Option<PathBuf>,

    #[arg(help = phrase("Replace the script", "直接覆盖原脚本"))]
    #[arg(long, group = "destination")]
    write: bool,

    #[arg(help = phrase("Print the changes as a unified diff", "以 unified diff 格式输出改动"))]
    #[arg(long, group = "destination")]
    diff: bool,

    #[arg(help = phrase(
        "Run both versions first, and write nothing if their rows differ",
        "先运行改写前后两个版本，结果不一致就不写入"
    ))]
    #[arg(long)]
    verify: bool,

    #[command(flatten)]
    leeway: LeewayArgs,

    #[arg(help = phrase(
        "Also replace rand() tricks, which changes the rows that they get wrong today; needs no data",
        "同时替换 rand() 写法，原先算错的行会因此改变；不需要数据"
    ))]
    #[arg(long)]
    unsafe_fixes: bool,

    #[arg(help = phrase(
        "Take these keys as hot and measure nothing, as in \"t.k IN (NULL, '', '0')\"; may be repeated",
        "直接指定热点值，不做测量，如 \"t.k IN (NULL, '', '0')\"；可多次使用"
    ))]
    #[arg(long, value_name = "CONDITION")]
    hot: Vec<String>,

    #[arg(help = phrase(
        "With json or html, a report takes the script's place on standard output",
        "取 json 或 html 时，标准输出为报告而不是脚本"
    ))]
    #[arg(long, value_enum, default_value_t, value_name = "FORMAT")]
    pub output_format: Format,

    #[command(flatten)]
    source: SourceArgs,

    #[command(flatten)]
    skew: SkewArgs,

    #[command(flatten)]
    self_check: SelfCheckArgs,

    #[command(flatten)]
    script: ScriptArgs,
}

/// What was done to the script.
struct Rewrite {
    fixed: Fixed,
    /// What `fixed` must be equal to. A repair changes the rows on purpose, so there it is the script without its tricks.
    meant: String,
    repairs: Vec<Remark>,
    /// The file with as much of `fixed` as can go into it.
    changed: Changed,
}

pub fn run(args: Args) -> Result<Outcome> {
    args.check_destination()?;
    let file = ScriptFile::read_script(&args.path, &args.script)?;
    file.check_has_sql()?;
    let needs_data = args.verify || args.hot.is_empty() && (args.source.has_data() || !args.unsafe_fixes);
    let open = if needs_data { SourceArgs::open } else { SourceArgs::open_schema };
    let source = open(&args.source, &args.script, &[&file])?;
    let context = source.context_for(&[&file]);
    let Rewrite { fixed, meant, mut repairs, changed } = rewrite(&args, &file, &context, needs_data)?;
    terminal::remark(&report::diagnosis::summary(&fixed.diagnosis, &repairs, &file, changed.sql != file.text));

    let without_tricks = phrase("the script without its tricks", "去掉 rand() 写法后的脚本");
    let names =
        [if meant == file.text { &file.name } else { without_tricks }, phrase("the fixed script", "修复后的脚本")];
    let verdict = (args.verify && fixed.text != meant)
        .then(|| verify(&file, &meant, &fixed.text, &context, &args.leeway.leeway()));
    let verdict = verdict.transpose()?;
    let is_good = verdict.as_ref().is_none_or(|found| found.verdict.is_equal());
    let told = verdict.as_ref().map(|verdict| report::verdict::text(verdict, names)).unwrap_or_default();
    if is_good {
        terminal::summary(&told);
        deliver(&args, &file, &changed)?;
        changed.declined.iter().for_each(|declined| terminal::remark(&unwritten::text(declined, &file)));
    } else {
        let ending = match verdict.as_ref().is_some_and(|found| found.verdict.is_undecided()) {
            true => phrase(
                "Nothing was written. Without --verify, the fix is written unverified.",
                "没有写出脚本。去掉 --verify 可写出未经验证的修复。",
            ),
            false => phrase("Nothing was written.", "没有写出脚本。"),
        };
        terminal::remark(&(told + ending));
    }

    match args.output_format {
        Format::Text => {}
        Format::Json => {
            let mut fields = report::json::diagnosis(&fixed.diagnosis, &file);
            fields["repairs"] = repairs.iter().map(|remark| remark.text.as_str()).collect();
            fields["diff"] = json!(shown_diff(&file, &changed.sql));
            if file.is_embedded() {
                fields["unwritten"] =
                    changed.declined.iter().map(|declined| unwritten::json(declined, &file)).collect();
            }
            fields["verification"] = json!(verdict.map(|it| report::verdict::json(&it.verdict, &it.allowances, names)));
            terminal::emit_json(&fields)?;
        }
        Format::Html => {
            repairs.extend(changed.declined.iter().map(|declined| unwritten::remark(declined, &file)));
            let page = Page::of_diagnosis(&fixed.diagnosis, &file).with_remarks(repairs).with_diff(&file, &fixed.text);
            verdict.iter().fold(page, |page, verdict| page.with_verdict(verdict, names)).emit()?;
        }
    }
    Ok(if is_good { Outcome::Good } else { Outcome::Bad })
}

impl Args {
    fn check_destination(&self) -> Result<()> {
        ensure!(
            !self.path.is_dir(),
            say!(
                "{} is a folder, and `fix` takes one script or model; `diagnose` tells which need it",
                "{} 是一个目录，而 `fix` 一次只处理一个脚本或模型；可先用 `diagnose` 找出需要修复的",
                self.path.display()
            )
        );
        ensure!(
            !self.write || self.path != Path::new("-"),
            phrase("--write needs a file, not standard input", "--write 只能用于文件，不能用于标准输入")
        );
        let is_for_report = |path: &PathBuf| {
            path == Path::new("-") || path.extension().is_some_and(|end| ["html", "json"].iter().any(|it| end == *it))
        };
        ensure!(
            self.output_format == Format::Text || !self.diff && !self.output.as_ref().is_some_and(is_for_report),
            phrase(
                "the report goes to standard output, so save it with `> FILE`; -o and --diff are for the script",
                "报告会写到标准输出，请用 `> FILE` 保存；-o 和 --diff 用于输出脚本"
            )
        );
        Ok(())
    }
}

fn rewrite(args: &Args, file: &ScriptFile, context: &Context<'_>, has_data: bool) -> Result<Rewrite> {
    let mut options = args.self_check.add_to(args.skew.options());
    options.hot.clone_from(&args.hot);
    let located = |problem| {
        // The error may quote one of them, and must find its values hidden.
        args.hot.iter().for_each(|condition| drop(redact::sql(condition)));
        excerpt::problem_in(file, &problem)
    };
    let mut rewrite = if args.unsafe_fixes {
        let mut repaired = unskew_core::repair(&file.text, context, &options, has_data).map_err(located)?;
        let changed = file.with_sql(&repaired.fixed.text)?;
        repaired.map_fields(&mut |field| redact::field(field, file));
        unwritten::withdraw_repairs(&mut repaired.repairs, &changed.declined);
        Rewrite {
            repairs: report::repair::remarks(&repaired, file),
            meant: repaired.plain,
            fixed: repaired.fixed,
            changed,
        }
    } else {
        let fixed = unskew_core::fix(&file.text, context, &options).map_err(located)?;
        Rewrite { changed: file.with_sql(&fixed.text)?, fixed, meant: file.text.clone(), repairs: Vec::new() }
    };
    redact::diagnosis(&mut rewrite.fixed.diagnosis, file);
    unwritten::withdraw_fixes(&mut rewrite.fixed.diagnosis, &rewrite.changed.declined);
    Ok(rewrite)
}

fn verify(file: &ScriptFile, meant: &str, fixed: &str, context: &Context<'_>, leeway: &Leeway) -> Result<Verification> {
    let rewritten = ScriptFile::inline(&file.name, fixed.to_owned());
    let mut found = verify_with(meant, fixed, context, leeway).map_err(|failure| {
        let reason = redact::message(&failure.to_string(), &rewritten);
        match failure.side {
            Side::A if meant == file.text => excerpt::problem_in(file, &failure.problem),
            Side::A => anyhow!(say!(
                "cannot run the script without its tricks: {reason}",
                "去掉 rand() 写法后的脚本无法运行：{reason}"
            )),
            Side::B => anyhow!(say!(
                "cannot run the fixed script, so nothing was written: {reason}",
                "修复后的脚本无法运行，因此没有写出：{reason}"
            )),
        }
    })?;
    report::verdict::lines::move_to_files(&mut found.verdict, [file, &rewritten]);
    redact::verdict(&mut found.verdict, [file, &rewritten]);
    Ok(found)
}

fn deliver(args: &Args, file: &ScriptFile, changed: &Changed) -> Result<()> {
    let (before, Changed { file: after, sql, .. }) = (file.with_sql(&file.text)?.file, changed);
    if args.diff {
        let diff = if redact::is_on() { shown_diff(file, sql) } else { diff(&file.name, &before, after) };
        return terminal::emit(&file.encode(&diff)?);
    }
    let bytes = file.encode(after)?;
    match args.output.as_deref().filter(|path| *path != Path::new("-")) {
        None if args.write && *after == before => Ok(()),
        None if args.write => files::replace(&args.path, &bytes),
        None if args.output_format == Format::Text => terminal::emit(&bytes),
        None => Ok(()),
        Some(path) => files::replace_like(path, &bytes, Some(&args.path)),
    }
}

/// To be read, not applied.
fn shown_diff(file: &ScriptFile, sql: &str) -> String {
    diff(&file.name, &file.shown().text, &redact::sql(sql))
}

fn diff(name: &str, before: &str, after: &str) -> String {
    TextDiff::from_lines(before, after).unified_diff().header(name, name).to_string()
}
