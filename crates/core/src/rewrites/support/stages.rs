//! An aggregate in two stages. The first groups by the key and by something more, and the second combines its rows.
//!
//! The first stage has a row for a key just if the input has, NULL keys too. Every row adds to exactly one partial result,
//! and those combine (see `partial_aggregates`).
//!
//! Hive merges two shuffles into one, by the second's key, when that is a part of the first's. So the second stage also
//! groups by `count(*) > 0` of the first. That is true in every row and parts no group, but Hive cannot know it.

use unskew_sql::Edit;
use unskew_sql::tree::Expr;
use unskew_words::{Note, note};

use super::grouping_sets::{GroupingSets, SET};
use super::partial_aggregates::Combiner;
use super::preconditions::{check_exact, check_lateral_view, check_movable};
use super::regroup::{self, GroupKey};
use super::{Patch, PushedRows, notes};
use crate::analysis::sql;
use crate::rewrites::Stop;
use crate::shuffles::{Aggregation, KeyedInput, listed, spelled};
use crate::{Explanation, Precondition};

/// An aggregate that is the same in two stages.
pub(crate) struct Stages<'a> {
    pub input: KeyedInput<'a>,
    pushed: PushedRows<'a>,
    keys: Vec<GroupKey<'a>>,
    combiner: Combiner<'a>,
    /// The aliases of what the first stage reads, and of what the second does.
    aliases: [String; 2],
    sets: Option<GroupingSets<'a>>,
}

impl<'a> Stages<'a> {
    pub fn check(aggregation: &Aggregation<'a>, input: &KeyedInput<'a>, aliases: [&str; 2]) -> Result<Self, Stop> {
        aggregation.select.statement.require(!aggregation.has_grouping_sets(), Precondition::PlainGrouping)?;
        Self::of_any(aggregation, input, aliases)
    }

    pub fn of_sets(
        aggregation: &Aggregation<'a>,
        input: &KeyedInput<'a>,
        aliases: [&str; 2],
        sets: GroupingSets<'a>,
    ) -> Result<Self, Stop> {
        check_lateral_view(aggregation.select)?;
        let mut stages = Self::of_any(aggregation, input, aliases)?;
        stages.pushed.edits.retain(|edit| !sets.clause.contains(edit.span));
        Ok(Self { sets: Some(sets), ..stages })
    }

    fn of_any(aggregation: &Aggregation<'a>, input: &KeyedInput<'a>, aliases: [&str; 2]) -> Result<Self, Stop> {
        let select = aggregation.select;
        let mut pushed = PushedRows::new(select)?;
        check_movable(select, aggregation.keys.iter().copied())?;
        let combiner = Combiner::of(aggregation, &input.rows)?;
        let compared: Vec<&Expr> = aggregation.keys.iter().copied().chain(combiner.counted()).collect();
        check_exact(select, &input.rows.types(&spelled(select, &compared))?)?;
        if combiner.copies() > 1 {
            check_lateral_view(select)?;
        }
        let (keys, aliases) = (GroupKey::all_of(aggregation), aliases.map(|wish| select.fresh(wish)));
        pushed.edits.extend(regroup::edits(aggregation, &keys, &aliases[1], &combiner)?);
        Ok(Self { input: input.clone(), pushed, keys, combiner, aliases, sets: None })
    }

    /// `carried` are columns for the first stage to see, beside those that it needs.
    pub fn emit(&self, comment: &str, salt: Option<&str>, carried: &[String], patch: &mut Patch<'_>) {
        let Self { keys, combiner, aliases: [below, above], .. } = self;
        let (select, layout, mut pushed) = (self.input.select(), &self.pushed.layout, self.pushed.clone());
        let (mut read, mut grouped, mut made) = (Vec::new(), Vec::new(), Vec::new());
        if let Some(salt) = salt {
            grouped.push(select.fresh("salt"));
            read.push(layout.aliased(salt, &grouped[0]));
        }
        read.extend(combiner.values().map(|(sql, name)| layout.aliased(sql, &name)));
        for (sql, name) in combiner.distinct_columns() {
            made.push(layout.aliased(&sql, &name));
            grouped.push(sql);
        }
        let last_key = select.scope.select.group_by.as_ref().and_then(|by| listed(&by.keys).pop());
        for (position, key) in keys.iter().enumerate() {
            let sql = &select.statement.text[key.expr.span];
            read.push(if key.keeps_name { sql.to_owned() } else { layout.aliased(sql, &key.name) });
            if let Some(in_set) = self.sets.as_ref().map(|sets| sets.key(position, &key.name)) {
                made.push(if in_set == key.name { in_set.clone() } else { layout.aliased(&in_set, &key.name) });
                grouped.push(in_set);
                continue;
            }
            // SELECT DISTINCT has no list of keys to add to, so there the key itself comes from an aggregate.
            made.push(if last_key.is_some() {
                key.name.clone()
            } else {
                layout.aliased(&format!("max({})", key.name), &key.name)
            });
            grouped.push(key.name.clone());
        }
        made.extend(combiner.partials().map(|(sql, name)| layout.aliased(sql, &name)));
        let apart = select.fresh("apart");
        if let Some(sets) = &self.sets {
            made.extend(sets.columns().into_iter().chain([layout.aliased("count(*) > 0", &apart)]));
            grouped.push(select.fresh(SET));
            let columns = keys.iter().map(|key| key.name.clone()).chain([select.fresh(SET), apart]);
            pushed.edits.extend(sets.regrouped(&columns.collect::<Vec<_>>()));
        } else if let Some(last_key) = last_key {
            made.push(layout.aliased("count(*) > 0", &apart));
            pushed.edits.push(Edit::insert(last_key.span.end, format!(", {apart}")));
        }
        let base = select.fresh("carried");
        read.extend(carried.iter().zip(1..).map(|(sql, number)| layout.aliased(sql, &format!("{base}{number}"))));
        let expansions: Vec<_> = self.sets.iter().map(GroupingSets::expansion).chain(combiner.expansion()).collect();
        read.extend(expansions.iter().map(|expansion| expansion.column.clone()));
        let before = sql!(
            layout,
            "(\n\t-- unskew: {comment}\n\tSELECT {made}\n\tFROM (\n\t\tSELECT {hints}{read}\n\t\tFROM ",
            comment,
            made = layout.join(&made, ",\n\t\t"),
            hints = pushed.hints,
            read = read.join(", "),
        );
        let (copies, grouped) = (expansions.into_iter().map(|it| it.view).collect::<String>(), grouped.join(", "));
        let after =
            sql!(layout, "\n\t) {below}{copies}\n\tGROUP BY {grouped}\n) {above}", below, copies, grouped, above);
        pushed.finish(before, after, patch);
    }

    pub fn explained(&self, why: Note) -> Explanation {
        let target = self.input.select().statement.target();
        let loses_cbo = (self.combiner.copies() > 1 || self.sets.is_some()) && target.lateral_view_disables_cbo();
        let loses_cbo = loses_cbo.then(|| {
            note!(
                "copies-disable-cbo",
                "Before Hive 4, the LATERAL VIEW turns the cost-based optimizer off for this statement.",
                "在 Hive 4 之前的版本中，LATERAL VIEW 会使这条语句不走 CBO（基于代价的优化器）。"
            )
        });
        let is_random = target.spreads_groups_at_random().then(|| {
            note!(
                "take-skewindata-out",
                "Take hive.groupby.skewindata out for this statement. These stages do its work, and with it on they \
                 would be shuffled at random, so that a retried task can lose rows.",
                "请对这条语句去掉 hive.groupby.skewindata。改写后的各阶段已经起到它的作用；继续开启的话，这些阶段会被随机\
                 分发，task 重试时可能丢数据。"
            )
        });
        let notes = self.combiner.adds_floats.then(notes::last_digits).into_iter().chain(loses_cbo).collect();
        Explanation { notes, warnings: is_random.into_iter().collect(), ..Explanation::new(why) }
    }
}
