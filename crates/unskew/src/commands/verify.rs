//! `unskew verify`: do two scripts yield the same rows?

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use unskew_core::verify::{Side, verify_with};
use unskew_words::{phrase, say};

use crate::Outcome;
use crate::input::args::{Format, ScriptArgs};
use crate::input::files::ScriptFile;
use crate::input::leeway::LeewayArgs;
use crate::input::source::SourceArgs;
use crate::output::report::html::Page;
use crate::output::report::verdict;
use crate::output::report::wording::Remark;
use crate::output::{excerpt, redact, terminal, usage};

#[derive(clap::Args)]
#[command(after_help = usage::demo_examples(&["unskew verify job.sql job.fixed.sql --data warehouse"]))]
pub struct Args {
    #[arg(help = phrase("The original script, or - for standard input", "原脚本，- 表示标准输入"))]
    a: PathBuf,

    #[arg(help = phrase("The script that should yield the same", "结果应与之一致的脚本"))]
    b: PathBuf,

    #[arg(help = phrase(
        "Read no rows, but look for a small database on which they differ; --schema is enough",
        "不读取数据，而是寻找能让两者结果不同的小数据库；只需要 --schema"
    ))]
    #[arg(long, conflicts_with_all = ["sample", "ignore_column", "tolerance"])]
    generated: bool,

    #[command(flatten)]
    leeway: LeewayArgs,

    #[arg(help = phrase("How to print the verdict", "报告的格式"))]
    #[arg(long, value_enum, default_value_t, value_name = "FORMAT")]
    pub output_format: Format,

    #[command(flatten)]
    source: SourceArgs,

    #[command(flatten)]
    script: ScriptArgs,
}

pub fn run(args: Args) -> Result<Outcome> {
    ensure!(
        args.a != Path::new("-") || args.b != args.a,
        phrase("only one of the scripts can come from standard input", "两个脚本中只能有一个来自标准输入")
    );
    let (a, b) = (ScriptFile::read_script(&args.a, &args.script)?, ScriptFile::read_script(&args.b, &args.script)?);
    a.check_has_sql().and(b.check_has_sql())?;
    if let Some((line, name)) = a.first_filled_otherwise(&b) {
        bail!(say!(
            "{}:{line}: cannot tell: the two programs fill `{name}` in different ways, and only their SQL is compared",
            "{}:{line}：无法判断：两个程序给 `{name}` 填值的方式不同，而这里只比较 SQL",
            a.name
        ));
    }
    let difference_around = a.first_difference_around(&b);
    if let Some(line) = difference_around {
        let warning = say!(
            "{}:{line}: the files also differ outside their SQL, and only the SQL is compared.",
            "{}:{line}：两个文件在 SQL 之外也有差异，而这里只比较 SQL。",
            a.name
        );
        terminal::remark(&Remark::warning(&warning).paragraph());
    }
    if args.generated {
        return super::generated::run([&a, &b], &args.source, &args.script, args.output_format);
    }
    let source = args.source.open(&args.script, &[&a, &b])?;
    let mut found =
        verify_with(&a.text, &b.text, &source.context_for(&[&a, &b]), &args.leeway.leeway()).map_err(|failure| {
            let file = if failure.side == Side::A { &a } else { &b };
            excerpt::problem_in(file, &failure.problem)
        })?;
    // Python can change the rows that its SQL gives. A shell script only passes them on.
    if let Some(line) = difference_around.filter(|_| found.verdict.is_equal() && a.is_python()) {
        bail!(say!(
            "{}:{line}: cannot tell: the SQL gives the same rows, but what the programs do around it may not",
            "{}:{line}：无法判断：SQL 的结果一致，但两个程序在 SQL 之外的处理可能使结果不同",
            a.name
        ));
    }
    verdict::lines::move_to_files(&mut found.verdict, [&a, &b]);
    redact::verdict(&mut found.verdict, [&a, &b]);
    let names = [a.name.as_str(), b.name.as_str()];
    match args.output_format {
        Format::Text => terminal::report(&verdict::text(&found, names))?,
        Format::Json => terminal::emit_json(&verdict::json(&found.verdict, &found.allowances, names))?,
        Format::Html => Page::of_comparison(names).with_verdict(&found, names).with_diff(&a, &b.text).emit()?,
    }
    Ok(if found.verdict.is_equal() { Outcome::Good } else { Outcome::Bad })
}
