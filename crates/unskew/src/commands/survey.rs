//! `unskew diagnose` on many scripts: one after another, in one report.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use unskew_core::{Diagnosis, EngineError};
use unskew_sql::tree::StatementKind;
use unskew_words::{phrase, say};

use super::diagnose::Args;
use crate::Outcome;
use crate::input::args::Format;
use crate::input::dbt::{self, Stale};
use crate::input::files::ScriptFile;
use crate::input::source::Source;
use crate::input::walk;
use crate::output::progress::ScriptsDone;
use crate::output::redact::secrets;
use crate::output::report::html::Page;
use crate::output::report::survey::{self, Failure, Survey};
use crate::output::{excerpt, layout, redact, terminal};

pub fn run(args: &Args) -> Result<Outcome> {
    let mut survey = Survey::default();
    let files = read_all(args, &mut survey.failures)?;
    // A server is asked for once, and says itself which engine it is.
    let mut sources: HashMap<bool, Source> = HashMap::new();
    let kind = |file: &ScriptFile| file.is_for_spark() && !args.source.has_server();
    for file in &files {
        if let Entry::Vacant(vacant) = sources.entry(kind(file)) {
            let alike: Vec<&ScriptFile> = files.iter().filter(|other| kind(other) == kind(file)).collect();
            vacant.insert(args.source.open(&args.script, &alike)?.sharing_probes());
        }
    }
    let (progress, mut lost) = (ScriptsDone::show(files.len()), None);
    for (done, file) in files.into_iter().enumerate() {
        progress.start(done, &file.name);
        let source = &sources[&kind(&file)];
        match lost.as_ref().map_or_else(|| diagnose(args, source, &file), |lost: &EngineError| Err(lost.clone().into()))
        {
            Ok(diagnosis) => survey.diagnosed.push((file, diagnosis)),
            Err(error) => {
                let answer = || source.context().engine.columns("SELECT 1").err();
                lost = lost.or_else(answer).filter(|error| matches!(error, EngineError::Lost(_)));
                survey.failures.push(Failure::new(&file.name, &error));
            }
        }
    }
    drop(progress);
    match args.output_format {
        Format::Text => terminal::report(&(survey::text(&survey) + &next_step(args, &survey)))?,
        Format::Json => terminal::emit_json(&survey::json(&survey))?,
        Format::Html => Page::of_survey(&survey).emit()?,
    }
    lost.map_or(Ok(()), Err)?;
    ensure!(!survey.diagnosed.is_empty(), phrase("no script could be diagnosed", "没有一个脚本能完成诊断"));
    let is_clean = survey.failures.is_empty() && survey.diagnosed.iter().all(|(_, found)| args.is_clean(found));
    Ok(if is_clean { Outcome::Good } else { Outcome::Bad })
}

/// Those with a query. A stale manifest ends the run before any probe, since one `dbt compile` renews it.
fn read_all(args: &Args, failures: &mut Vec<Failure>) -> Result<Vec<ScriptFile>> {
    let (found, missing): (Vec<PathBuf>, Vec<PathBuf>) =
        args.paths.iter().cloned().partition(|path| path == Path::new("-") || path.exists());
    let mut files = Vec::new();
    for path in walk::scripts(&found)?.iter().chain(&missing) {
        let is_named = args.paths.contains(path);
        if !is_named && dbt::is_beside_models(path) {
            continue;
        }
        match ScriptFile::read_script(path, &args.script) {
            Ok(file) if has_query(&file.text) => files.push(file),
            Ok(file) if is_named => {
                let why = file.why_empty().unwrap_or(phrase("found no query", "没有找到查询"));
                terminal::summary(&layout::labelled(
                    phrase("note", "说明"),
                    &say!("{}: {why}.", "{}：{why}。", file.name),
                ));
            }
            Ok(_) => {}
            Err(error) if error.is::<Stale>() => return Err(error),
            Err(error) => failures.push(Failure::new(&secrets::typed(&path.display().to_string()), &error)),
        }
    }
    ensure!(
        !files.is_empty() || !failures.is_empty(),
        phrase("found no query that could be read", "没有找到能解析的查询")
    );
    Ok(files)
}

fn has_query(sql: &str) -> bool {
    unskew_sql::parse(sql).iter().any(|it| matches!(it.kind, StatementKind::Query(_) | StatementKind::Unread(_)))
}

fn diagnose(args: &Args, source: &Source, file: &ScriptFile) -> Result<Diagnosis> {
    let context = source.context_for(&[file]);
    context.engine.reset()?;
    let diagnosis = unskew_core::diagnose(&file.text, &context, &args.skew.options());
    let mut diagnosis = diagnosis.map_err(|problem| excerpt::problem_in(file, &problem))?;
    redact::diagnosis(&mut diagnosis, file);
    Ok(diagnosis)
}

fn next_step(args: &Args, survey: &Survey) -> String {
    let mut ranked = survey.ranked().into_iter();
    let worst = ranked.find(|(_, finding)| matches!(finding.remedy, unskew_core::Remedy::Rewrite { .. }));
    let Some((file, _)) = worst.filter(|_| !terminal::is_quiet()) else { return String::new() };
    let next = phrase("Next, fix the worst script that has a rewrite:", "下一步，修复可以改写的脚本中最严重的一个：");
    format!("\n{next}\n{}\n", args.fix_command(file, vec!["--verify".to_owned()]))
}
