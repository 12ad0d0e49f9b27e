//! The loop: examines each shuffle of a statement, patches the skewed ones, and reads the text again.
//!
//! Joins come first, so that no later probe is as skewed as the job. Their fixes share one patch. Any other shuffle gets
//! a patch of its own.

use std::collections::{HashMap, HashSet};

use unskew_sql::{Span, TokenKind, tokenize};
use unskew_words::note;

use super::settle::Settler;
use super::tidy::tidied;
use super::{Fix, writes};
use crate::analysis::{Doubt, Statement, wish_behind};
use crate::evidence::Evidence;
use crate::rewrites::support::{Patch, Revision, Undoing};
use crate::shuffles::{EquiJoin, Shuffle, ShuffleId, Skewed, is_shuffled_write};
use crate::skew::{self, Examiner, JoinExaminer};
use crate::{Diagnosis, EngineError, Place, Problem, Remedy, Skew};

/// What ends the work on a statement.
pub(super) enum Halt {
    Engine(Span, EngineError),
    /// A fault of ours, after which no output can be trusted.
    Fatal(Problem),
}

/// A shuffle that is still to be examined.
#[derive(Clone, Copy)]
struct Pending<'a> {
    /// As the user wrote it. A split join may copy it, and a rewrite may put stages in its place.
    written: &'a Shuffle<'a>,
    is_new_stage: bool,
}

struct Fixer<'a> {
    written: &'a Statement<'a>,
    examiner: Examiner<'a>,
    doubts: &'a [Doubt],
    /// By their ids in the latest text.
    pending: HashMap<ShuffleId, Pending<'a>>,
    /// `None` until the statement changes.
    latest: Option<Revision>,
    /// For each byte of the latest text, whether a rewrite wrote it.
    is_added: Vec<bool>,
    /// What the stages that the latest patch added stand in for, if they are to be examined.
    new_stages: Option<Pending<'a>>,
    diagnosis: Diagnosis,
}

/// What the shuffles of a statement show, and its new text if it changes.
pub(super) fn fix<'a>(written: &'a Statement<'a>, evidence: &dyn Evidence) -> Result<Fix, Halt> {
    let shuffles = &Shuffle::all_in(written);
    let has_write = written.is_examined_whole() && written.blocks.iter().any(|it| is_shuffled_write(written, it));
    if shuffles.is_empty() && !has_write {
        return Ok(Default::default());
    }
    let examiner = Examiner { evidence, reducers: &skew::reducers(written) };
    let others = shuffles.iter().filter(|it| it.has_own_key() && evidence.counts_rows() && written.examines(it.span));
    let pending = others.map(|written| (written.id, Pending { written, is_new_stage: false })).collect();
    let doubts = &written.doubts();
    let (is_added, (latest, new_stages, diagnosis)) = (written.is_added.clone(), Default::default());
    let mut fixer = Fixer { written, examiner, doubts, pending, latest, is_added, new_stages, diagnosis };
    fixer.fix_joins()?;
    for note in doubts.iter().filter(|_| evidence.counts_rows()).filter_map(Doubt::of_measurement) {
        fixer.diagnosis.unmeasured(shuffles.first().map_or(written.span, |first| first.span), note);
    }
    while !fixer.pending.is_empty() {
        let latest = fixer.latest.take();
        let revised = match &latest {
            Some(latest) => {
                latest.read(written, |statement| fixer.fix_next(statement, Some(latest))).transpose()?.flatten()
            }
            None => fixer.fix_next(written, None)?,
        };
        let is_done = revised.is_none();
        fixer.latest = revised.or(latest);
        if is_done {
            break;
        }
    }
    let latest = fixer.latest.take();
    if has_write {
        fixer.diagnosis.append(writes::diagnose(fixer.settler(), latest.as_ref())?);
    }
    let text = latest.map(|latest| latest.statement_after(|text| tidied(text, &fixer.is_added)));
    let is_changed = |text: &String| tokens(text) != tokens(&written.text[written.span]);
    Ok((fixer.diagnosis, text.filter(is_changed)))
}

/// A fix that is written anew may differ from itself in its layout, its comments and its helpers' numbers alone.
fn tokens(sql: &str) -> Vec<&str> {
    let all = tokenize(sql, Span::whole(sql)).unwrap_or_default();
    let words = all.into_iter().filter(|token| token.kind != TokenKind::Comment).map(|token| &sql[token.span]);
    words.map(|word| wish_behind(word).unwrap_or(word)).collect()
}

impl<'a> Fixer<'a> {
    fn settler(&self) -> Settler<'a> {
        Settler { written: self.written, examiner: self.examiner, doubts: self.doubts }
    }

    /// Earlier fixes are taken out first, so that they are measured against today's data and updated in place.
    fn fix_joins(&mut self) -> Result<(), Halt> {
        let (written, undone) = (self.written, Undoing::of(self.written));
        if let Some((undoing, plain)) = &undone
            && let Some(Some(revised)) = plain.read(written, |statement| {
                let joins = EquiJoin::all_in(statement);
                let patch = undoing.redo(written, plain, statement, &joins);
                // An edited fix is measured as it stands, but given keys can only name the plain join.
                (!patch.is_edited_by_hand || !self.examiner.evidence.counts_rows()).then(|| self.patch_joins(patch))
            })
        {
            self.diagnosis.map_spans(|span| plain.original(span));
            self.latest = revised.map_err(|halt| halt.moved(|span| plain.original(span)))?;
            if self.latest.is_some() {
                self.follow(plain);
            }
        } else {
            let joins = EquiJoin::all_in(written);
            self.latest =
                self.patch_joins(Patch { is_edited_by_hand: undone.is_some(), ..Patch::new(written, &joins) })?;
        }
        if let Some(latest) = self.latest.take() {
            self.follow(&latest);
            self.latest = Some(latest);
        }
        Ok(())
    }

    /// Checking the whole statement for each key takes time that grows with the square of their number. So that is done
    /// only where the fixes do not pass together.
    fn patch_joins(&mut self, patch: Patch<'_>) -> Result<Option<Revision>, Halt> {
        let mut unchecked = Patch { is_checked_at_the_end: true, ..patch.clone() };
        self.settle_joins(&mut unchecked)?;
        if !self.diagnosis.findings.iter().any(Skew::is_rewritten) {
            return Ok(None);
        }
        if let Ok(revision) = unchecked.apply() {
            return Ok(Some(revision));
        }
        self.diagnosis = Diagnosis::default();
        self.settle_joins(&mut { patch })
    }

    fn settle_joins(&mut self, patch: &mut Patch<'_>) -> Result<Option<Revision>, Halt> {
        let examiner = JoinExaminer::new(self.examiner, patch, &mut self.diagnosis)?;
        let (mut revised, mut seen) = (None, HashSet::new());
        let selects = patch.joins.chunk_by(|a, b| std::ptr::eq(a.select.scope, b.select.scope));
        // The branches of a multi-insert repeat the joins of their FROM.
        for joins in selects.filter(|joins| seen.insert(joins[0].node.span)) {
            // The places of `Options::only` are those of the text as it is written.
            let is_asked = |join: &EquiJoin<'_>| {
                !std::ptr::eq(join.select.statement.text, self.written.text)
                    || self.written.examines(join.node.operator)
            };
            let Some((first, last)) = joins.iter().position(is_asked).zip(joins.iter().rposition(is_asked)) else {
                continue;
            };
            let joins = &joins[first..=last];
            for case in examiner.examine(joins, patch, &mut self.diagnosis)? {
                let Some(group) = case.skewed.as_ref().and_then(Skewed::joins) else { continue };
                let place =
                    |join: &&EquiJoin<'_>| Place { span: join.heading(), label: join.label(group.heavy.other()) };
                let places = group.joins.iter().map(place).collect();
                let key = group.joins[0].operands(group.heavy).map(|operand| operand.sql.clone()).collect();
                match self.settler().settle(case, places, key, patch) {
                    Ok((finding, revision)) => {
                        self.diagnosis.findings.push(finding);
                        revised = revision.or(revised);
                    }
                    Err(Halt::Engine(span, error)) => self.diagnosis.probe_failed(span, error)?,
                    Err(halt) => return Err(halt),
                }
            }
        }
        Ok(revised)
    }

    /// Examines the pending shuffles of `statement`, which is `revision` as it is read, until one is rewritten.
    fn fix_next<'b>(
        &mut self,
        statement: &'b Statement<'b>,
        revision: Option<&Revision>,
    ) -> Result<Option<Revision>, Halt> {
        let shuffles = Shuffle::all_in(statement);
        if let Some((stage, revision)) = self.new_stages.take().zip(revision) {
            self.pending.extend(shuffles.iter().filter(|new| revision.is_new(new.id.0)).map(|new| (new.id, stage)));
        }
        for shuffle in &shuffles {
            let Some(pending) = self.pending.remove(&shuffle.id) else { continue };
            let mut patch = Patch::new(statement, &[]);
            match self.fix_shuffle(shuffle, pending, &mut patch) {
                Ok(None) => {}
                Ok(Some(revision)) => {
                    self.new_stages = patch.stages_may_be_skewed.then_some(Pending { is_new_stage: true, ..pending });
                    self.pending.extend(self.new_stages.map(|stage| (shuffle.id, stage)));
                    self.follow(&revision);
                    return Ok(Some(revision));
                }
                Err(Halt::Engine(span, error)) => self.diagnosis.probe_failed(span, error)?,
                Err(halt) => return Err(halt),
            }
        }
        Ok(None)
    }

    fn fix_shuffle<'b>(
        &mut self,
        shuffle: &'b Shuffle<'b>,
        pending: Pending<'_>,
        patch: &mut Patch<'b>,
    ) -> Result<Option<Revision>, Halt> {
        let (written, span) = (pending.written, pending.written.span);
        let Some(case) = self.diagnosis.record(span, self.examiner.examine(shuffle))? else { return Ok(None) };
        let mut key = case.key.clone().unwrap_or_else(|| written.key());
        case.statistics.iter().for_each(|it| key.truncate(it.keys.first().map_or(0, |first| first.value.len())));
        let (finding, revision) =
            self.settler().settle(case, vec![Place { span, label: written.label().to_owned() }], key, patch)?;
        match self.diagnosis.findings.iter_mut().find(|told| told.places[0].span == span) {
            None => self.diagnosis.findings.push(finding),
            Some(told) if pending.is_new_stage && matches!(finding.remedy, Remedy::Declined(_)) => {
                let reason = finding.explanation.reason;
                told.explanation.notes.push(note!(
                    "new-stage-is-skewed",
                    "One of the new stages is still skewed. {reason}",
                    "改写后仍有一个阶段存在数据倾斜。{reason}",
                    reason
                ));
            }
            Some(_) => {}
        }
        Ok(revision)
    }

    /// Carries the pending shuffles and the added bytes over to the text of `revision`.
    fn follow(&mut self, revision: &Revision) {
        self.is_added = revision.added_since(&self.is_added);
        let mut before: Vec<_> = self.pending.drain().collect();
        // Copies of two shuffles may be alike, and it must not be left to chance which of them they count as.
        before.sort_by_key(|(id, _)| id.0);
        for (id, pending) in before {
            self.pending.extend(revision.follow(id.0).map(|offset| (ShuffleId(offset), pending)));
        }
    }
}

impl Halt {
    pub fn moved(self, moved: impl Fn(Span) -> Span) -> Self {
        match self {
            Self::Engine(span, error) => Self::Engine(moved(span), error),
            Self::Fatal(problem) => Self::Fatal(Problem { span: moved(problem.span), ..problem }),
        }
    }
}

impl From<(Span, EngineError)> for Halt {
    fn from((span, error): (Span, EngineError)) -> Self {
        Self::Engine(span, error)
    }
}
