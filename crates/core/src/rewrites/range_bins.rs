//! A join on a range: each range is copied for the bins that it touches, and the bin is a key.
//!
//! ```sql
//! f LEFT JOIN d ON f.t BETWEEN d.low AND d.high
//!
//! f LEFT JOIN (
//!   SELECT * FROM (SELECT *, floor(low / W) first, <least(floor(high / W) - floor(low / W) + 1, N) pieces> FROM d) r
//!   LATERAL VIEW posexplode(pieces) copy AS step, pad
//! ) d ON f.t BETWEEN d.low AND d.high AND pmod(floor(f.t / W), N) = pmod(d.first + d.step, N)
//! ```
//!
//! Why it is equal: the bin never falls as the value rises, so a point in a range has a bin from the range's first to
//! its last. The copies are of successive bins and at most N, so no two agree modulo N, and a range of N bins or more has
//! every remainder. Exactly one copy thus has the point's key, however long the range. The old condition is still there,
//! so nothing else matches, and a NULL matched nothing before. Copies that match nothing are dropped, since the join
//! does not keep the unmatched rows of `d`.

use unskew_sql::tree::JoinKind;
use unskew_sql::{Edit, Type};
use unskew_words::{note, phrase, thousands};

use super::support::early_errors::check_any_order;
use super::support::join_preconditions::check_select;
use super::support::preconditions::check_lateral_view;
use super::support::{Construct, Patch, null_maps, stars};
use super::{Measured, Rewrite, Rival, Stop};
use crate::analysis::{Determinism, Layout, sql};
use crate::cost::{Cost, round_down};
use crate::shuffles::{BIN_STEP, EquiJoin, JoinSide, KeyedInput, Range, Skewed, qualified_operand};
use crate::{Explanation, Precondition};

/// With less, the difference of two bins could overflow.
const LEAST_WIDTH: u64 = 5;
/// Likewise, since it is divided as a DOUBLE.
const MAX_WHOLE_DIGITS: u8 = 18;
/// The most that the long ranges allow is taken.
const KEYS: [u64; 3] = [10_000, 1_000, 100];
/// Of the rows of both sides.
const MAX_COPIES: f64 = 20.0;
const LEAST_GAIN: f64 = 4.0;

pub(super) struct RangeBins;

pub(super) struct Ranges<'a> {
    join: &'a EquiJoin<'a>,
    range: Range<'a>,
    /// The point, the lower bound and the upper one, as numbers.
    numbers: [String; 3],
    points: KeyedInput<'a>,
    ranges: KeyedInput<'a>,
    /// Those that are compared today.
    stars: Vec<Edit>,
}

pub(super) struct Bins {
    width: u64,
    keys: u64,
    /// About as many are still compared.
    pairs: Option<u64>,
}

impl Rewrite for RangeBins {
    const NAME: &str = "range-bins";
    const UNDERSTANDS: &[Construct] = &[Construct::Generator, Construct::UnknownItem, Construct::BoundHint];
    type Match<'a> = Ranges<'a>;
    type Params = Bins;

    fn manual() -> &'static str {
        phrase(
            "Cuts the ranges of a join into bins, and makes the bin a key.\n\n\
             `unskew_ranges` has a copy of a range for each bin that it touches: bin `unskew_first` plus \
             `unskew_step`. Just one copy has the bin of a point in the range, and the old condition still \
             decides what matches.\n\n\
             A range far longer than today's is slower, and still right.",
            "把关联中的区间分桶，并把桶号作为关联字段。\n\n\
             `unskew_ranges` 为区间覆盖的每个桶各保留一份，桶号是 `unskew_first` 加 `unskew_step`。对区间内的一个\
             点，恰好只有一份的桶号与它相同；是否匹配仍由原来的条件决定。\n\n\
             区间比现在长得多时只会变慢，结果仍然正确。",
        )
    }

    fn check<'a>(skewed: &Skewed<'a>, _: &Patch<'a>) -> Result<Ranges<'a>, Stop> {
        let Skewed::Pairs { pairing, inputs } = skewed else { return Err(Stop::Inapplicable) };
        let (join, range) = (pairing.join, pairing.range.ok_or(Stop::Inapplicable)?);
        let (select, statement) = (join.select, join.select.statement);
        check_select(select)?;
        let is_filtered = range.side == JoinSide::Left && join.node.kind == JoinKind::Semi;
        let is_copyable = !range.side.is_preserved_by(join.node.kind) && !is_filtered;
        statement.require(is_copyable, Precondition::RangesNotPreserved)?;
        join.relation(range.side).ok_or(Precondition::SingleRelationToCopy)?;
        statement.require(!select.shares_from(), Precondition::SubqueryFitsHere)?;
        statement.require(!select.has_natural_join(), Precondition::PlainUsing)?;
        let (operands, source) = ([range.point, range.low, range.high], join.sources(range.side)[0]);
        let is_deterministic = |operand: &&'a _| select.determinism(operand) > Determinism::Random;
        statement.require(operands.iter().all(is_deterministic), Precondition::DeterministicKey)?;
        operands.iter().try_for_each(|operand| check_any_order(select, operand))?;
        check_lateral_view(select)?;
        let changes_maps = statement.target().reads_null_maps_by_plan() && null_maps::are_used_whole(select, source);
        statement.require(!changes_maps, Precondition::NoWholeMap)?;
        select.qualifier(source).ok_or(Precondition::ResolvedNames)?;
        stars::check_wrappable(select, &[source])?;

        let of_side = |side: JoinSide| inputs[usize::from(side == JoinSide::Right)].clone();
        let (points, ranges) = (of_side(range.side.other()), of_side(range.side));
        let values = operands.map(|it| qualified_operand(select, it));
        let types = [points.rows.types(&values[..1])?, ranges.rows.types(&values[1..])?].concat();
        let layout = select.layout();
        let is_narrow =
            |kind: &Type| matches!(kind, Type::Decimal(digits, scale) if digits - scale <= MAX_WHOLE_DIGITS);
        let are_all = |kind: Type| types.iter().all(|own| *own == kind);
        let numbers = match () {
            () if types.iter().all(Type::is_integer) => values,
            () if types.iter().all(|kind| kind.is_integer() || is_narrow(kind)) => {
                values.map(|value| sql!(layout, "CAST({value} AS DOUBLE)", value))
            }
            () if are_all(Type::Timestamp) && statement.target().timestamps_are_instants() == Some(true) => {
                values.map(|value| format!("unix_timestamp({value})"))
            }
            () if are_all(Type::Date) || are_all(Type::Timestamp) => {
                values.map(|it| format!("datediff({it}, '1970-01-01')"))
            }
            () => return Err(Precondition::RangeOfNumbers.into()),
        };
        let stars = stars::expand_stars(select, &[source], false)?;
        Ok(Ranges { join, range, numbers, points, ranges, stars })
    }

    fn size(found: &Ranges<'_>, measured: &Measured<'_>) -> Result<(Bins, Cost), Stop> {
        let (Ranges { points, ranges, numbers: [point, low, high], .. }, evidence) = (found, measured.evidence);
        let count = evidence.count(&ranges.rows)?.max(1) as f64;
        // The geometric mean, which ranges that are left open hardly move.
        let length = format!("ln(greatest(CAST({high} AS DOUBLE) - CAST({low} AS DOUBLE), CAST(1 AS DOUBLE)))");
        let Some(lengths) = evidence.total(&ranges.rows, &length)? else {
            return Ok((Bins { width: LEAST_WIDTH, keys: KEYS[0], pairs: None }, Cost::of(None)));
        };
        let width = round_down((lengths / count).exp() as u64).max(LEAST_WIDTH);
        let rows = evidence.count(&points.rows)? as f64 + count;
        for keys in KEYS {
            let bins = Bins { width, keys, pairs: None };
            let copies =
                count + evidence.total(&ranges.rows, &found.more_bins(&bins, &Layout::plain()))?.unwrap_or(0.0);
            if copies > MAX_COPIES * rows {
                continue;
            }
            let binned = KeyedInput { rows: points.rows.clone(), key: vec![bins.key(&bins.of(point))] };
            let used = evidence.group_sizes(&binned)?.map_or(keys, |(used, _)| used.max(1));
            let before = measured.pairs.unwrap_or(0) as f64;
            let pairs = before * copies / count / used as f64;
            if pairs * LEAST_GAIN <= before {
                let cost = Cost { shuffled: 1.0 + (copies - count) / rows, ..Cost::of(None) };
                return Ok((Bins { pairs: Some(pairs as u64), ..bins }, cost));
            }
        }
        Err(Precondition::ShortRanges.into())
    }

    fn emit<'a>(found: &Self::Match<'a>, bins: &Bins, patch: &mut Patch<'a>) -> Result<(), Stop> {
        let Ranges { join, range, numbers: [point, low, _], .. } = found;
        let (select, relation) = (join.select, join.relation(range.side).ok_or(Precondition::SingleRelationToCopy)?);
        let (layout, alias) = (select.layout_at(relation.span.start), select.qualifier(join.sources(range.side)[0]));
        let alias = alias.ok_or(Precondition::ResolvedNames)?;
        let [first, pieces, inner, view, step, pad] =
            ["first", "pieces", "ranges", "copy", BIN_STEP, "pad"].map(|wish| select.fresh(wish));
        let before = sql!(
            layout,
            "(\n\t-- unskew: copies a range for each bin of {width} that it touches, and at most {keys} times\
             \n\tSELECT * FROM (\n\t\tSELECT *, {bin} AS {first},\
             \n\t\t\tsplit(concat('x', space(CAST({more} AS INT))), ' ') AS {pieces}\n\t\tFROM ",
            width = bins.width,
            keys = bins.keys,
            bin = bins.of(low),
            first,
            more = found.more_bins(bins, &layout),
            pieces,
        );
        let after = sql!(
            layout,
            "\n\t) {inner}\n\tLATERAL VIEW posexplode({pieces}) {view} AS {step}, {pad}\n) {alias}",
            inner,
            pieces,
            view,
            step,
            pad,
            alias
        );
        let (own, copied) = (bins.key(&bins.of(point)), bins.key(&format!("{alias}.{first} + {alias}.{step}")));
        let equality = sql!(select.layout_at(range.end), "\n\tAND {own} = {copied}", own, copied);
        patch.edits.extend(found.stars.iter().cloned());
        patch.edits.extend([Edit::insert(relation.span.start, before), Edit::insert(relation.span.end, after)]);
        patch.edits.push(Edit::insert(range.end, equality));
        Ok(())
    }

    fn explain(_: &Ranges<'_>, bins: &Bins, _: Rival) -> Explanation {
        let why = note!(
            "bin-is-a-key",
            "a value can lie only in the ranges that touch its bin, and the bin is a key",
            "一个值只可能落在与它所在的桶相交的区间里，因此可以按桶号关联"
        );
        let left = bins.pairs.map(|pairs| {
            note!(
                "pairs-left",
                "If the values are even over their bins, about {pairs} pairs are left to compare.",
                "如果各桶的数据大致均匀，改写后约需比较 {pairs} 对。",
                pairs = thousands(pairs)
            )
        });
        Explanation { notes: left.into_iter().collect(), ..Explanation::new(why) }
    }
}

impl Ranges<'_> {
    /// How many copies a range has beside its first.
    fn more_bins(&self, bins: &Bins, layout: &Layout) -> String {
        let [_, low, high] = self.numbers.each_ref().map(|number| bins.of(number));
        // Hive takes no `l` in lower case.
        let [zero, keys] = [0, bins.keys].map(|number| format!("{number}L"));
        sql!(layout, "least(greatest({high} - {low}, {zero}), {keys} - 1)", high, low, zero, keys)
    }
}

impl Bins {
    fn of(&self, number: &str) -> String {
        format!("floor({number} / {})", self.width)
    }

    fn key(&self, bin: &str) -> String {
        format!("pmod({bin}, {})", self.keys)
    }
}
