use unskew_sql::tree::{Body, Expr, ExprKind, RelationKind};
use unskew_words::{Note, note, phrase};

use super::facts::{Equality, Facts, HotList, ShuffleKey};
use super::{Finding, Manual, Rule, listed};
use crate::analysis::{Definition, Select, Value, branches, conditions};
use crate::shuffles::literal_value;

pub(super) const RULE: Rule = Rule { name: "hot-keys-differ", search: Some(search), manual };

fn manual() -> Manual {
    Manual {
        about: phrase(
            "\
Two parts of a fix that must list the same hot keys list different ones.

A salt lists its hot keys on both sides of the join. A split lists them in both
arms, and again for the rows that it broadcasts. A key that is added to one list
alone loses its match, or its rows are lost or repeated. Copies for a key that
is not salted cost only time, and are not reported.",
            "\
同一处优化中本应一致的热点值列表不一致。

加盐时，关联两侧各有一份热点值列表；拆分时，两个分支各有一份，被广播的一侧还有一
份。只往其中一份里添加取值，对应的行就会关联不上，或者丢失、重复。为没有加盐的取
值多扩容只是浪费时间，不会报告。",
        ),
        situation: None,
        wrong: &["\
SELECT o.id, u.name FROM orders o
JOIN (
  SELECT * FROM users
  LATERAL VIEW explode(if(id = '', array(0, 1, 2), array(0))) copies AS salt
) u ON o.user_id = u.id
  AND if(o.user_id IN ('', '0'), pmod(hash(o.id), 3), 0) = u.salt"],
        advice: Some(phrase(
            "Change every list alike. `unskew fix` brings its own fixes up to date.",
            "请同步修改每一份列表。`unskew fix` 能自动更新它生成的改写。",
        )),
        right: &["\
SELECT o.id, u.name FROM orders o
JOIN (
  SELECT * FROM users
  LATERAL VIEW explode(if(id IN ('', '0'), array(0, 1, 2), array(0))) c AS salt
) u ON o.user_id = u.id
  AND if(o.user_id IN ('', '0'), pmod(hash(o.id), 3), 0) = u.salt"],
    }
}

/// The equalities of one join, as each side has them.
struct JoinKey<'a> {
    sides: [Vec<Value<'a>>; 2],
    null_safe: Vec<bool>,
}

impl<'a> JoinKey<'a> {
    fn of<'e>(equalities: impl Iterator<Item = &'e Equality<'a>>) -> Self
    where
        'a: 'e,
    {
        let parts = equalities.filter_map(|it| Some(((it.left.value()?, it.right.value()?), it.null_safe)));
        let ((left, right), null_safe) = parts.unzip();
        Self { sides: [left, right], null_safe }
    }

    fn matching(&self, test: Value<'a>, side: usize) -> Option<HotList> {
        Some(HotList::of(test, &self.sides[side])?.matching(&self.null_safe))
    }
}

fn search<'a>(facts: &'a Facts<'a>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for select in facts.selects().filter(|_| facts.may_be_salted) {
        let equalities = select.equalities();
        for salt in &equalities {
            findings.extend(of_totals(salt));
            for (side, (own, other, _)) in salt.sides().into_iter().enumerate() {
                let Some(drawn) = own.value().and_then(Value::computed).filter(|it| it.is_hash_bucket()) else {
                    continue;
                };
                let key =
                    JoinKey::of(equalities.iter().filter(|it| it.join.span == salt.join.span && it.span != salt.span));
                findings.extend(of_salt(drawn, other, &key, side));
            }
        }
    }
    let hinted = facts.selects().filter(|select| select.scope.set.is_some() && !select.scope.select.hints.is_empty());
    findings.extend(hinted.filter_map(|hot_arm| of_split(facts, hot_arm)));
    findings
}

fn of_salt<'a>(drawn: Value<'a>, other: &ShuffleKey<'a>, key: &JoinKey<'a>, side: usize) -> Option<Finding> {
    let salted = key.matching(test_for(drawn, Value::is_hash_bucket)?, side)?;
    if let Some(again) = other.salt_in_use() {
        let redrawn = key.matching(test_for(again, Value::is_hash_bucket)?, side)?;
        let filter = again.at.scope.select.filter.as_ref()?.conjuncts().pop()?;
        let read = key.matching(again.with(filter), side);
        return lacking(&salted, &redrawn).or_else(|| lacking(&redrawn, &salted)).or_else(|| lacking(&salted, &read?));
    }
    let [Definition::Generated { at, call, .. }] = other.ends()[..] else { return None };
    let array = at.value(call.arguments.first()?).computed()?;
    let choice = if let Some(("split", [list, _])) = array.call() { array.with(list) } else { array };
    let is_several = |branch: Value<'a>| branch.call().is_some_and(|(name, items)| name != "array" || items.len() > 1);
    lacking(&salted, &key.matching(test_for(choice, is_several)?, 1 - side)?)
}

/// The one condition of a conditional, if `is_taken` holds for just the branch that it chooses.
fn test_for<'a>(choice: Value<'a>, is_taken: impl Fn(Value<'a>) -> bool) -> Option<Value<'a>> {
    let ([test], [then, otherwise]) = (&conditions(choice.expr)[..], &branches(choice.expr)[..]) else {
        return None;
    };
    (is_taken(choice.with(then)) && !is_taken(choice.with(otherwise))).then(|| choice.with(test))
}

/// `WHERE NOT coalesce(<hot>, false) UNION ALL SELECT /*+ BROADCAST(d) */ ... WHERE <hot>`.
fn of_split<'a>(facts: &'a Facts<'a>, hot_arm: Select<'a>) -> Option<Finding> {
    let last_test = |select: Select<'a>| Some(select.value(select.scope.select.filter.as_ref()?.conjuncts().pop()?));
    let arms = hot_arm.scope.set?.arms();
    let position =
        arms.iter().position(|arm| matches!(arm, Body::Select(it) if it.span == hot_arm.scope.select.span))?;
    let Body::Select(before) = arms[position.checked_sub(1)?] else { return None };
    let other_arm = hot_arm.siblings().find(|select| select.scope.select.span == before.span)?;
    let ExprKind::Not(left_out) = &last_test(other_arm)?.expr.kind else { return None };
    let ("coalesce", [left_out, _]) = other_arm.value(left_out).call()? else { return None };
    // A hot list of several terms stands in parentheses only after another condition.
    let taken = hot_arm.value(hot_arm.scope.select.filter.as_ref()?);
    let taken = if matches!(taken.expr.kind, ExprKind::And(_)) { last_test(hot_arm)? } else { taken };

    let equalities = hot_arm.equalities();
    hot_arm.scope.joins().find_map(|(link, join)| {
        let key = JoinKey::of(equalities.iter().filter(|it| it.join.span == join.span));
        let hinted = &hot_arm.scope.select.hints[0].arguments;
        let is_broadcast =
            |source: usize| hot_arm.scope.sources[source].name.as_ref().is_some_and(|it| hinted.contains(it));
        let (light, source) =
            [(1, link.right.start), (0, link.left.start)].into_iter().find(|(_, it)| is_broadcast(*it))?;
        let heavy = &key.sides[1 - light];
        let (hot, rest) = (HotList::of(taken, heavy)?, HotList::of(other_arm.value(left_out), heavy)?);
        // The rules about splits say more where they know this one.
        let is_told = || facts.splits().iter().any(|split| split.has_arm(hot_arm));
        if let Some(finding) = lacking(&hot, &rest).or_else(|| lacking(&rest, &hot)) {
            return Some(finding).filter(|_| !is_told());
        }
        let RelationKind::Derived(query) = &hot_arm.scope.sources[source].relation?.kind else { return None };
        let lookup = hot_arm.siblings().find(|select| select.scope.query.is_some_and(|it| it.span == query.span))?;
        let read = key.matching(lookup.value(lookup.scope.select.filter.as_ref()?), light)?;
        lacking(&hot.matching(&key.null_safe), &read)
    })
}

/// The totals of a window's hot keys are joined back by a number for each key, which two CASEs give.
fn of_totals(equality: &Equality<'_>) -> Option<Finding> {
    let numbering = |key: &ShuffleKey<'_>| {
        key.value()?.name()?.last().filter(|name| name.value.starts_with("unskew"))?;
        let case = key
            .value()?
            .computed()
            .filter(|it| matches!(it.expr.kind, ExprKind::Case { .. }) && !it.is_hash_bucket())?;
        let literal = |node: &Expr| literal_value(node).map(Option::unwrap_or_default);
        Some((case.span(), case.expr.descendants().filter_map(literal).collect::<Vec<_>>()))
    };
    let ((left, ours), (right, theirs)) = (numbering(&equality.left)?, numbering(&equality.right)?);
    let consequence = note!(
        "hot-keys-are-numbered-apart",
        "the two sides number the hot keys differently, so rows get no total or another key's",
        "两侧对热点值的编号不一致，有些行会取不到合计，或取到别的取值的合计"
    );
    let label = phrase("numbers the hot keys", "给热点值编号");
    (ours != theirs).then(|| RULE.finding(consequence, help(), [(left, label), (right, label)]))
}

fn lacking(list: &HotList, other: &HotList) -> Option<Finding> {
    let keys = Some(list.beyond(other)).filter(|keys| !keys.is_empty())?;
    let consequence = note!(
        "hot-in-one-list",
        "only one of two lists takes {keys} for hot, so those rows come out wrong",
        "两份列表中只有一份把 {keys} 当作热点值，这些行的结果会出错",
        keys = listed(keys)
    );
    let places =
        [(list.span, phrase("this list has it", "这里有")), (other.span, phrase("this list does not", "这里没有"))];
    Some(RULE.finding(consequence, help(), places))
}

fn help() -> Note {
    note!("list-same-keys", "List the same keys in both places.", "请在两处列出相同的取值。")
}
