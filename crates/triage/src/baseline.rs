//! Compares the runs of each statement with earlier ones.

use std::collections::BTreeSet;

use unskew_core::{Dialect, outline};

use crate::fleet::without_serials;
use crate::{Group, Run};

/// A smaller growth, in milliseconds, may be a cluster's mood.
const LEAST_GROWTH: u64 = 10_000;

/// A statement that is skewed, or was.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Change<'a> {
    pub trend: Trend,
    /// The run that lost most to skew, on each side.
    pub before: Option<Run<'a>>,
    pub after: Option<Run<'a>>,
}

/// The worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Trend {
    BecameSkewed,
    /// It loses twice as much to skew.
    Worse,
    /// It is skewed, and the baseline does not have it.
    New,
    StillSkewed,
    /// It was skewed, and has not run to its end since, or its log cannot tell, or it is as slow for another reason.
    Unproven,
    Fixed,
}

pub fn compared<'a>(before: &[Group<'a>], after: &[Group<'a>]) -> Vec<Change<'a>> {
    let same = |group: &Group<'_>, among: &[Group<'_>]| among.iter().position(|it| it.identity == group.identity);
    // A fix changes the text, but not what is read and written.
    let footprints = |groups: &[Group<'_>], others: &[Group<'_>]| -> Vec<Option<String>> {
        groups.iter().map(|group| same(group, others).is_none().then(|| footprint(&group.runs[0])).flatten()).collect()
    };
    let (gone, arrived) = (footprints(before, after), footprints(after, before));
    let only = |all: &[Option<String>], wanted: &Option<String>| {
        let mut found = (0..all.len()).filter(|&at| wanted.is_some() && all[at] == *wanted);
        found.next().filter(|_| found.next().is_none())
    };
    let (mut changes, mut paired) = (Vec::new(), BTreeSet::new());
    for (group, footprint) in after.iter().zip(&arrived) {
        let unfixed = only(&arrived, footprint).and(only(&gone, footprint));
        let earlier = same(group, before).or(unfixed.filter(|&at| may_be_fixed(&before[at].runs[0], &group.runs[0])));
        paired.extend(earlier);
        changes.extend(Change::of(earlier.map(|at| &before[at]), Some(group)));
    }
    let unpaired = (0..before.len()).filter(|at| !paired.contains(at));
    changes.extend(unpaired.filter_map(|at| Change::of(Some(&before[at]), None)));
    changes.sort_by_key(|change| change.trend);
    changes
}

impl<'a> Change<'a> {
    fn of(before: Option<&Group<'a>>, after: Option<&Group<'a>>) -> Option<Self> {
        let telling = |group: &Group<'a>| {
            group
                .runs
                .iter()
                .max_by_key(|run| (run.lost_to_skew(), run.statement.may_hide_skew, run.statement.has_succeeded))
                .cloned()
        };
        let (before, after) = (before.and_then(telling), after.and_then(telling));
        let is_proof = |run: &Run<'_>, lost: u64| {
            let has_gained = before.as_ref().is_some_and(|then| run.time().saturating_add(lost / 2) <= then.time());
            run.statement.has_succeeded && !run.statement.may_hide_skew && (has_gained || run.findings.is_empty())
        };
        let trend = match [&before, &after].map(|run| run.as_ref().and_then(Run::lost_to_skew)) {
            [None, None] => return None,
            [None, Some(_)] if before.is_none() => Trend::New,
            [None, Some(_)] => Trend::BecameSkewed,
            [Some(then), Some(now)] if now.saturating_sub(then) >= then.max(LEAST_GROWTH) => Trend::Worse,
            [Some(_), Some(_)] => Trend::StillSkewed,
            [Some(lost), None] if after.as_ref().is_some_and(|run| is_proof(run, lost)) => Trend::Fixed,
            [Some(_), None] => Trend::Unproven,
        };
        Some(Self { trend, before, after })
    }
}

impl Trend {
    pub fn name(self) -> &'static str {
        match self {
            Self::BecameSkewed => "became-skewed",
            Self::Worse => "worse",
            Self::New => "new",
            Self::StillSkewed => "still-skewed",
            Self::Unproven => "unproven",
            Self::Fixed => "fixed",
        }
    }

    pub fn is_regression(self) -> bool {
        self <= Self::New
    }
}

impl Run<'_> {
    /// `None` if it has no such finding.
    pub fn lost_to_skew(&self) -> Option<u64> {
        self.findings.iter().any(|it| it.cause.is_skew()).then(|| self.lost_to(|it| it.cause.is_skew()))
    }
}

/// An application has many statements on the same tables, and no text to tell them by. A fix reads no fewer columns.
fn may_be_fixed(before: &Run<'_>, after: &Run<'_>) -> bool {
    let columns = |run: &Run<'_>| run.statement.columns.iter().map(|it| without_serials(it)).collect::<BTreeSet<_>>();
    before.statement.sql.is_some() || columns(before).is_subset(&columns(after))
}

fn footprint(run: &Run<'_>) -> Option<String> {
    let statement = run.statement;
    let outlined = statement.sql.as_deref().and_then(|sql| outline(sql, Dialect::Hive).pop());
    let (tables, target): (BTreeSet<String>, _) = match outlined {
        Some(outline) => (outline.input.tables.iter().map(|it| it.to_lowercase()).collect(), outline.target),
        None => (statement.tables.clone(), statement.target.clone()),
    };
    let application = statement.sql.is_none().then_some(&run.report.application.name);
    (!tables.is_empty()).then(|| without_serials(&format!("{:?}", (application, tables, target))))
}
