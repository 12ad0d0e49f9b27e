//! `unskew diagnose`: which shuffles are skewed, by which keys, and how badly.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use unskew_core::{Diagnosis, Fixed};
use unskew_words::{phrase, say};

use crate::Outcome;
use crate::input::args::{Format, ScriptArgs, SkewArgs};
use crate::input::files::{STDIN, ScriptFile};
use crate::input::source::SourceArgs;
use crate::output::report::html::Page;
use crate::output::{excerpt, layout, redact, report, terminal, usage};

#[derive(clap::Args)]
#[command(after_help = usage::demo_examples(&[
    "unskew diagnose job.sql --data warehouse --engine spark",
    "unskew diagnose job.sql --data warehouse --output-format html > report.html",
]))]
pub struct Args {
    #[arg(help = phrase("Scripts, folders of them, or - for standard input", "脚本或脚本所在的目录，- 表示标准输入"))]
    #[arg(required = true, value_name = "PATH")]
    pub(super) paths: Vec<PathBuf>,

    #[arg(help = phrase("How to print the report", "报告的格式"))]
    #[arg(long, value_enum, default_value_t, value_name = "FORMAT")]
    pub output_format: Format,

    #[arg(help = phrase(
        "Run nothing; print the queries to run by hand, and the command that takes their answer",
        "不执行查询，只输出可手工执行的探查 SQL，以及拿到结果后要运行的命令"
    ))]
    #[arg(long, conflicts_with_all = ["output_format", "url", "data", "sample"])]
    print_probes: bool,
    #[arg(help = phrase("Exit 1 also if a shuffle was not measured", "有 shuffle 未能测量时，退出码也为 1"))]
    #[arg(long)]
    strict: bool,

    #[command(flatten)]
    pub(super) source: SourceArgs,

    #[command(flatten)]
    pub(super) skew: SkewArgs,

    #[command(flatten)]
    pub(super) script: ScriptArgs,
}

pub fn run(args: Args) -> Result<Outcome> {
    let path = match &args.paths[..] {
        [only] if !only.is_dir() => only,
        _ if args.print_probes => bail!(phrase("--print-probes takes one script", "--print-probes 只能用于一个脚本")),
        _ => return super::survey::run(&args),
    };
    let file = ScriptFile::read_script(path, &args.script)?;
    file.check_has_sql()?;
    if args.print_probes {
        return print_probes(&args, &file);
    }
    let source = args.source.open(&args.script, &[&file])?;
    let fixed = unskew_core::fix(&file.text, &source.context_for(&[&file]), &args.skew.options());
    let Fixed { text, mut diagnosis, .. } = fixed.map_err(|problem| excerpt::problem_in(&file, &problem))?;
    redact::diagnosis(&mut diagnosis, &file);
    match args.output_format {
        Format::Text => {
            terminal::report(&(report::diagnosis::text(&diagnosis, &file) + &next_step(&args, &file, &diagnosis)))?
        }
        Format::Json => terminal::emit_json(&report::json::diagnosis(&diagnosis, &file))?,
        Format::Html => Page::of_diagnosis(&diagnosis, &file).with_diff(&file, &text).emit()?,
    }
    Ok(if args.is_clean(&diagnosis) { Outcome::Good } else { Outcome::Bad })
}

fn next_step(args: &Args, file: &ScriptFile, diagnosis: &Diagnosis) -> String {
    if terminal::is_quiet() || !report::wording::has_rewrite(diagnosis) {
        return String::new();
    }
    let next =
        phrase("Next, write the fixed script, checked against this one:", "下一步，生成修复后的脚本，并与原脚本比对：");
    format!("\n{next}\n{}\n", args.fix_command(file, vec!["--verify".to_owned()]))
}

impl Args {
    pub(super) fn is_clean(&self, diagnosis: &Diagnosis) -> bool {
        let gaps = if self.strict { diagnosis.not_measured() } else { diagnosis.unread.len() };
        diagnosis.findings.is_empty() && gaps == 0
    }

    pub(super) fn fix_command(&self, file: &ScriptFile, more: Vec<String>) -> String {
        let path = Path::new(if file.name == STDIN { "-" } else { &file.name });
        let extension = path.extension().map_or("sql".into(), |end| end.to_string_lossy());
        let end = match () {
            // A second file would be a second model.
            () if file.is_model() => vec!["--write".to_owned()],
            () if file.name == STDIN => vec!["-o".to_owned(), "fixed.sql".to_owned()],
            () => vec!["-o".to_owned(), path.with_extension(format!("fixed.{extension}")).display().to_string()],
        };
        let start = vec!["fix".to_owned(), path.display().to_string()];
        layout::command(&[start, self.source.words(), self.script.words(), self.skew.words(), more, end].concat())
    }
}

fn print_probes(args: &Args, file: &ScriptFile) -> Result<Outcome> {
    let source = args.source.open_schema(&args.script, &[file])?;
    let (probes, mut unread) = unskew_core::probes(&file.text, &source.context_for(&[file]));
    redact::problems(unread.iter_mut(), file);
    unread.iter().for_each(|problem| terminal::remark(&report::diagnosis::unread(problem, file)));
    ensure!(!probes.is_empty(), say!("{}: found no join with a key", "{}：没有找到带关联字段的关联", file.name));
    let mut hot = Vec::new();
    for probe in &probes {
        let key = probe.key.join(", ");
        let (line, plain) = (file.line(probe.span), key.replace(['\n', '\r', ';', '\'', '"', '`', '$'], " "));
        let heading = say!("-- Line {line}, key {plain}", "-- 第 {line} 行，关联字段 {plain}");
        terminal::emit(format!("{heading}\n{};\n{};\n\n", probe.count, probe.keys).as_bytes())?;
        let key = redact::sql(&key);
        let listed =
            if probe.key.len() == 1 { format!("{key} IN (NULL, ...)") } else { format!("({key}) IN ((...), ...)") };
        hot.extend(["--hot".to_owned(), listed]);
    }
    if args.source.schema.is_none() {
        hot.extend(["--schema".to_owned(), "tables.sql".to_owned()]);
    }
    let advice = phrase(
        "A key is hot if it has more rows than the count over the number of reducers. List each hot key as a SQL \
         literal, drop any --hot that has none, and give what SHOW CREATE TABLE prints for the tables as the schema:",
        "行数超过“总行数 / reducer 个数”的取值就是热点值。把每个热点值写成 SQL 字面量，删掉没有热点值的 --hot，\
         再把各表 SHOW CREATE TABLE 的结果作为 --schema 传入：",
    );
    terminal::summary(&format!("{}\n{}", layout::paragraph("", advice), args.fix_command(file, hot)));
    Ok(if unread.is_empty() { Outcome::Good } else { Outcome::Bad })
}
