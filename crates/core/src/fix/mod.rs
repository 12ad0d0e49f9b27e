//! Takes a script statement by statement: reads it, measures it, and rewrites it.

mod breakage;
mod choice;
mod merge;
mod mistyped;
mod pairs;
mod rebinding;
mod self_check;
mod settle;
mod statement;
mod subqueries;
mod tidy;
mod views;
mod writes;

use std::cmp::Reverse;
use std::collections::HashMap;

use unskew_sql::tree::{self, StatementKind, Target};
use unskew_sql::{Edit, Span, apply, parse};
use unskew_words::say;

use crate::analysis::{Session, Statement};
use crate::evidence::{Evidence, GivenKeys, Probes};
use crate::shuffles::{Kind, Shuffle, view_filters};
use crate::{Context, Diagnosis, Engine, EngineError, Options, Problem};
use rebinding::Rebinding;
pub use self_check::{Checkup, SelfCheck};
use statement::Halt;

/// In one statement. The probe of a join may have to run all joins before it.
const MAX_JOINS: usize = 256;

/// What a statement's shuffles show, and its new text if it changes.
type Fix = (Diagnosis, Option<String>);

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fixed {
    /// The script with every rewrite that the diagnosis names, and otherwise byte for byte as it was.
    pub text: String,
    pub diagnosis: Diagnosis,
}

/// Which shuffles of a script are skewed, and what `fix` would do about each.
pub fn diagnose(text: &str, context: &Context<'_>, options: &Options) -> Result<Diagnosis, Problem> {
    fix(text, context, options).map(|fixed| fixed.diagnosis)
}

/// The script with its skewed shuffles spread. It fails if no query can be read, or the script does not fit the data.
pub fn fix(text: &str, context: &Context<'_>, options: &Options) -> Result<Fixed, Problem> {
    if options.hot.is_empty() {
        return fix_by(None, text, context, options);
    }
    let nowhere = |reason| Problem::new(Span::default(), reason);
    let given = GivenKeys::parse(&options.hot).map_err(nowhere)?;
    let fixed = fix_by(Some(&given), text, context, options)?;
    given.check_all_used().map_err(nowhere)?;
    Ok(fixed)
}

/// Without `known` evidence, each statement is probed.
pub(crate) fn fix_by(
    known: Option<&dyn Evidence>,
    text: &str,
    context: &Context<'_>,
    options: &Options,
) -> Result<Fixed, Problem> {
    let mut session = context.session();
    session.budget().set(options.probe_budget);
    let mut diagnosis = Diagnosis { sample: context.sample.filter(|_| known.is_none()), ..Diagnosis::default() };
    let (mut edits, mut studied) = (Vec::new(), 0);
    let statements = parse(text);
    let mut filters = if known.is_none() { view_filters(text, &statements, context) } else { HashMap::new() };
    let mut rebinding = Rebinding::new(&statements);
    for parsed in &statements {
        let mut rewritten = None;
        match &parsed.kind {
            _ if !options.examines(parsed.span) => {}
            StatementKind::Unread(error) => diagnosis.unread.push(breakage::unread(text, parsed, error)),
            StatementKind::Query(outputs) => {
                let mut statement = Statement::new(text, parsed.span, outputs, &session, context, options);
                statement.replaced_later = rebinding.replaced_later(parsed, &statement);
                statement.result_filters.get_or_init(|| filters.remove(&parsed.span).unwrap_or_default());
                let shuffles = Shuffle::all_in(&statement);
                let joins = shuffles.iter().filter(|shuffle| matches!(shuffle.kind, Kind::Join { .. })).count();
                diagnosis.joins += joins;
                let is_change = matches!(outputs[0].target, Target::Changes(_));
                let checked = match &parsed.partial {
                    // A plain UPDATE or DELETE shuffles nothing.
                    Some(_) if joins == 0 && is_change => Ok(()),
                    Some(_) if is_change && known.is_none_or(Evidence::counts_rows) => {
                        breakage::check_values(&statement)
                    }
                    Some(partial) => Err((partial.span, EngineError::Unsupported(left_alone(partial)))),
                    None if joins > MAX_JOINS => Err((parsed.span, EngineError::Unsupported(too_many(joins)))),
                    None if known.is_none_or(Evidence::counts_rows) => {
                        breakage::check_values(&statement).and_then(|()| mistyped::check_names(&statement))
                    }
                    None => Ok(()),
                };
                match checked.map_err(Halt::from).and_then(|()| study(&statement, &shuffles, known)) {
                    Ok((mut found, text)) => {
                        rewritten = text.and_then(|text| self_check::accept(&statement, text, &mut found));
                        studied += usize::from(joins == 0 || found.unread.len() < joins || !found.findings.is_empty());
                        diagnosis.append(found);
                    }
                    // A table may be missing because the statement that makes it was not read.
                    Err(Halt::Engine(span, EngineError::Invalid(reason)))
                        if joins > 0 && diagnosis.unread.is_empty() =>
                    {
                        return Err(Problem::new(span, reason));
                    }
                    Err(Halt::Engine(span, error @ EngineError::Lost(_))) => return Err(Problem::new(span, error)),
                    Err(Halt::Engine(span, error)) => diagnosis.unread.push(Problem::new(span, error)),
                    Err(Halt::Fatal(problem)) => return Err(problem),
                }
            }
            _ => {}
        }
        pass(&mut session, text, parsed, rewritten.as_deref()).map_err(|error| Problem::new(parsed.span, error))?;
        edits.extend(rewritten.map(|rewritten| Edit::replace(parsed.span, rewritten)));
    }
    if studied == 0 {
        return Err(diagnosis.unread.into_iter().next().unwrap_or_else(Problem::no_query));
    }
    diagnosis
        .findings
        .sort_by_key(|finding| (Reverse(finding.heaviest()), finding.places.first().map(|place| place.span)));
    diagnosis.word();
    Ok(Fixed { text: apply(text, Span::whole(text), &edits).expect("each edit is of another statement"), diagnosis })
}

/// With the views that it reads.
fn study<'a>(
    statement: &'a Statement<'a>,
    shuffles: &'a [Shuffle<'a>],
    known: Option<&dyn Evidence>,
) -> Result<Fix, Halt> {
    let probes = Probes::new(statement);
    let evidence = known.unwrap_or(&probes);
    if let Some(found) = merge::diagnose(statement, evidence)? {
        return Ok((found, None));
    }
    let fixed = subqueries::fix(statement, evidence);
    // A probe that fails is ours to answer for only if the engine takes the statement itself.
    let failed_at = match &fixed {
        Ok((found, _)) if found.findings.is_empty() => found.unread.first().map(|problem| problem.span),
        Err(Halt::Engine(span, EngineError::Invalid(_))) if statement.session.applies_settings() => Some(*span),
        _ => None,
    };
    if let Some(span) = failed_at {
        mistyped::check_taken(statement).map_err(|error| Halt::Engine(span, error))?;
    }
    let (mut found, text) = fixed?;
    found.shuffles += shuffles.iter().filter(|shuffle| shuffle.has_own_key()).count();
    if evidence.counts_rows() && statement.is_examined_whole() {
        found.append(views::diagnose(statement, known)?);
    }
    Ok((found, text))
}

fn too_many(joins: usize) -> String {
    say!(
        "the statement has {joins} joins, and at most {MAX_JOINS} are measured or rewritten",
        "这条语句有 {joins} 个关联，而最多只测量或改写 {MAX_JOINS} 个"
    )
}

pub(crate) fn left_alone(partial: &unskew_sql::Error) -> String {
    say!("{partial}, so the statement is neither measured nor rewritten", "{partial}，因此这条语句既不测量也不改写")
}

/// Later probes read what this statement makes through its fixed form, which does not hang.
fn pass(
    session: &mut Session<'_>,
    text: &str,
    parsed: &tree::Statement,
    rewritten: Option<&str>,
) -> Result<(), EngineError> {
    match rewritten.and_then(|rewritten| Some((rewritten, parse(rewritten).pop()?))) {
        Some((text, parsed)) => session.pass(text, &parsed),
        None => session.pass(text, parsed),
    }
}
