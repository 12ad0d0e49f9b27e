//! What a comparison found. In every pair, the first is about script A and the second about B.

use unskew_sql::Column;
use unskew_sql::tree::TableName;

use crate::{Row, Sample};

/// Begins the action of a setting that the job has, and that local files are read without.
pub(super) const SET_UNFOLLOWED: &str = "set unfollowed ";

#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    /// In the order of the scripts.
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    A,
    B,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Compared(Box<Comparison>),
    /// Both scripts hold this statement word for word, so it was not run.
    SameText {
        places: [Place; 2],
        is_read: bool,
    },
    /// A statement that yields or changes something, with no counterpart. See also `is_setting`.
    Alone {
        side: Side,
        place: Place,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub line: usize,
    /// The statement without its query, in one spelling: `insert overwrite dw.t partition (dt = '1')`, or `select`.
    pub action: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    pub places: [Place; 2],
    pub columns: [Vec<Column>; 2],
    pub sample: Option<Sample>,
    /// Tables that an earlier statement changes in a way that is not followed. The same rows then prove nothing.
    pub stale: Vec<TableName>,
    pub finding: Finding,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Finding {
    SameRows(u64),
    /// The positions at which the columns differ in name or type, or only one side has one. No row was read.
    OtherColumns(Vec<usize>),
    OtherRows(Difference),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    pub rows: [u64; 2],
    /// Whether the script gave other rows when it was run again.
    pub unstable: [bool; 2],
    /// The positions of the columns in which values changed, as opposed to rows that were only added or only lost.
    pub columns: Vec<usize>,
    /// What each script holds that may give other rows on another run or under another plan.
    pub suspects: [Vec<Suspect>; 2],
    /// The rows that one side has and the other lacks, or why they could not be looked up.
    pub surplus: Result<Surplus, String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Surplus {
    pub rows: [u64; 2],
    /// The positions of the columns that the examples hold.
    pub columns: Vec<usize>,
    /// A few rows, with long values cut short. Rows that agree in the unchanged columns are neighbours.
    pub examples: Vec<(Side, Row)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Suspect {
    pub line: usize,
    /// Such as `rand()` or `LIMIT`.
    pub name: String,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It gives a new value on every run.
    Chance,
    /// It depends on the order in which rows arrive: ties, lists, sums of floating-point numbers.
    RowOrder,
}

impl Verdict {
    pub fn is_equal(&self) -> bool {
        self.steps.iter().all(Step::is_equal)
    }

    /// Whether some rows were compared on a sample only.
    pub fn is_partial(&self) -> bool {
        self.comparisons().any(|comparison| comparison.sample.is_some())
    }

    /// Whether no difference was shown, and yet no equality: script A disagrees with itself, or what an earlier
    /// statement leaves could not be followed.
    pub fn is_undecided(&self) -> bool {
        let is_open = |step: &Step| match step {
            Step::Compared(comparison) => {
                let unstable = matches!(&comparison.finding, Finding::OtherRows(difference) if difference.unstable[0]);
                (unstable || matches!(comparison.finding, Finding::SameRows(_))) && comparison.has_one_target()
            }
            _ => step.is_setting(),
        };
        !self.is_equal() && self.steps.iter().all(|step| step.is_equal() || is_open(step))
    }

    pub fn comparisons(&self) -> impl Iterator<Item = &Comparison> {
        self.steps.iter().filter_map(|step| match step {
            Step::Compared(comparison) => Some(&**comparison),
            _ => None,
        })
    }
}

impl Step {
    /// Whether it is a setting of one script that may change the result, in a way that the comparison cannot show.
    pub fn is_setting(&self) -> bool {
        matches!(self, Self::Alone { place, .. } if place.action.starts_with("set ") && !place.action.starts_with("set catalog "))
    }

    /// The name of such a setting, if the doubt is that local files are read without it.
    #[doc(hidden)]
    pub fn unfollowed_setting(&self) -> Option<&str> {
        let Self::Alone { place, .. } = self else { return None };
        place.action.strip_prefix(SET_UNFOLLOWED)
    }

    pub fn is_equal(&self) -> bool {
        match self {
            Self::Compared(it) => {
                it.has_one_target() && it.stale.is_empty() && matches!(it.finding, Finding::SameRows(_))
            }
            Self::SameText { .. } => true,
            Self::Alone { .. } => false,
        }
    }
}

impl Comparison {
    /// Whether both send their rows to the same place, in the same way.
    pub fn has_one_target(&self) -> bool {
        self.places[0].action == self.places[1].action
    }
}
