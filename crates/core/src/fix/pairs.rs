//! Gives a key to each join that compares far too many pairs, and hands the result to the loop, which may salt that key.

use unskew_sql::Span;

use super::Fix;
use super::settle::Settler;
use super::statement::{self, Halt};
use super::tidy::layout;
use crate::analysis::Statement;
use crate::evidence::Evidence;
use crate::rewrites::support::Patch;
use crate::shuffles::{EquiJoin, JoinSide, Pairing};
use crate::skew::{self, Examiner};
use crate::{Diagnosis, Place};

/// Each may double the statement.
const MAX_REWRITES: usize = 4;

/// `made` of its joins have been given a key already.
pub(super) fn fix<'a>(written: &'a Statement<'a>, evidence: &dyn Evidence, made: usize) -> Result<Fix, Halt> {
    let joins = if evidence.counts_rows() { EquiJoin::keyed_or_not(written) } else { Vec::new() };
    let is_asked = |pairing: &Pairing<'_>| made > 0 || written.examines(pairing.join.node.operator);
    let pairings: Vec<Pairing<'_>> = joins.iter().filter_map(Pairing::of).filter(is_asked).collect();
    if pairings.is_empty() {
        return statement::fix(written, evidence);
    }
    let examiner = Examiner { evidence, reducers: &skew::reducers(written) };
    let (settler, mut found) = (Settler { written, examiner, doubts: &written.doubts() }, Diagnosis::default());
    let mut multiplying: Vec<&EquiJoin<'_>> = Vec::new();
    for pairing in &pairings {
        let (join, span) = (pairing.join, pairing.join.heading());
        // Counting its rows would run the earlier join.
        if multiplying.iter().any(|earlier| std::ptr::eq(earlier.chain, join.chain)) {
            continue;
        }
        let Some(mut case) = found.record(span, examiner.pairs(pairing))? else { continue };
        case.skewed.take_if(|_| made == MAX_REWRITES);
        let place = Place { span, label: join.label(JoinSide::Right) };
        let (finding, revision) = settler.settle(case, vec![place], Vec::new(), &mut Patch::new(written, &[]))?;
        let Some(revision) = revision else {
            found.findings.push(finding);
            multiplying.push(join);
            continue;
        };
        let place = |new: Span| if revision.is_new(new.start) { span } else { revision.original(new) };
        let laid_out = revision.laid_out(written, layout);
        let place = |new: Span| place(laid_out.original(new));
        let fixed = laid_out.read(written, |statement| fix(statement, evidence, made + 1)).transpose();
        let (mut rest, text) = fixed.map_err(|halt| halt.moved(place))?.unwrap_or_default();
        rest.map_spans(place);
        rest.findings.insert(0, finding);
        return Ok((rest, text.or_else(|| Some(laid_out.statement().to_owned()))));
    }
    let (mut rest, text) = statement::fix(written, evidence)?;
    merge(&mut rest, found);
    Ok((rest, text))
}

/// Each join is told once: by the loop if that found a hot key in it, and else by what its pairs showed.
fn merge(rest: &mut Diagnosis, mut found: Diagnosis) {
    let skewed: Vec<Span> = rest.findings.iter().flat_map(|it| &it.places).map(|place| place.span).collect();
    found.findings.retain(|finding| !skewed.contains(&finding.places[0].span));
    let told = found.places();
    rest.notices
        .retain(|it| it.note.code() != skew::WITHOUT_KEY || told.iter().all(|span| span.start != it.span.start));
    rest.append(found);
}
