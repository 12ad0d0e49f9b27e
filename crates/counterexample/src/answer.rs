//! Whether two results are the same multiset, but for what the plan may change.

use unskew_engine::Row;
use unskew_sql::{Column, Type};

/// Both are sorted.
pub(crate) fn are_same([a, b]: &[Vec<Row>; 2], columns: &[Column]) -> bool {
    if a == b {
        return true;
    }
    if a.len() != b.len() || columns.iter().all(|column| !is_loose(&column.kind)) {
        return false;
    }
    let mut unmatched: Vec<&Row> = b.iter().rev().collect();
    a.iter().all(|row| {
        let is_like = |other: &&Row| {
            row.len() == other.len()
                && row.iter().zip(*other).zip(columns).all(|(values, column)| match values {
                    (Some(a), Some(b)) => are_alike(a, b, &column.kind),
                    (a, b) => a == b,
                })
        };
        unmatched.iter().rposition(is_like).map(|at| unmatched.remove(at)).is_some()
    })
}

/// Whether equal values of this type can be spelled in two ways.
fn is_loose(kind: &Type) -> bool {
    match kind {
        Type::Array(element) => is_loose(element),
        Type::Struct(fields) => fields.iter().any(|field| is_loose(&field.kind)),
        _ => kind.is_floating() || matches!(kind, Type::Map(..)),
    }
}

fn are_alike(a: &str, b: &str, kind: &Type) -> bool {
    if a == b || !is_loose(kind) {
        return a == b;
    }
    if kind.is_floating() {
        let tolerance = if *kind == Type::Float { 1e-5 } else { 1e-9 };
        let is_near = |(a, b): (f64, f64)| (a - b).abs() <= tolerance * a.abs().min(b.abs()).max(1.0);
        return a.parse().ok().zip(b.parse().ok()).is_some_and(is_near);
    }
    let (mut ours, mut theirs) = (parts(a), parts(b));
    if let Type::Map(..) = kind {
        ours.sort();
        theirs.sort();
    }
    let inner = |at: usize| match kind {
        Type::Array(value) | Type::Map(_, value) => Some(&**value),
        Type::Struct(fields) => fields.get(at).map(|field| &field.kind),
        _ => None,
    };
    let is_alike = |(at, ((label, a), (other, b))): (usize, (&Part<'_>, &Part<'_>))| {
        label == other && inner(at).map_or(a == b, |kind| are_alike(a, b, kind))
    };
    a.get(..1) == b.get(..1) && ours.len() == theirs.len() && ours.iter().zip(&theirs).enumerate().all(is_alike)
}

/// A map's key or a field's name, if there is one, and the value.
type Part<'t> = (&'t str, &'t str);

/// Of an array, a map or a struct. Hive spells them like JSON, and Spark as `{a -> 1, b -> 2}`.
fn parts(text: &str) -> Vec<Part<'_>> {
    let separator = if text.contains(" -> ") { " -> " } else { ":" };
    let (mut parts, mut depth, mut is_quoted, mut is_escaped) = (Vec::new(), 0, false, false);
    let (mut start, mut label) = (0, None);
    for (at, next) in text.char_indices() {
        match next {
            _ if is_escaped || at < start => is_escaped = false,
            '\\' => is_escaped = is_quoted,
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '[' | '{' if at == 0 => (depth, start) = (1, 1),
            '[' | '{' => depth += 1,
            ']' | '}' if depth > 1 => depth -= 1,
            ',' | ']' | '}' if depth == 1 => {
                parts.push((label.take().unwrap_or_default(), &text[start..at]));
                start = at + if text[at..].starts_with(", ") { 2 } else { 1 };
            }
            _ if depth == 1 && label.is_none() && text.starts_with('{') && text[at..].starts_with(separator) => {
                (label, start) = (Some(&text[start..at]), at + separator.len());
            }
            _ => {}
        }
    }
    // A quote or a bracket in Spark's bare text may have hidden the end.
    parts.extend((start < text.len()).then(|| (label.unwrap_or_default(), &text[start..])));
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn same(kind: Type, a: &[&str], b: &[&str]) -> bool {
        let rows = |values: &[&str]| values.iter().map(|value| vec![Some((*value).to_owned())]).collect();
        are_same(&[rows(a), rows(b)], &[Column { name: String::new(), kind }])
    }

    #[test]
    fn rounding_and_the_order_of_a_map_are_no_difference() {
        assert!(same(Type::Double, &["-0.0", "0.3"], &["0.0", "0.30000000000000004"]));
        assert!(same(Type::Array(Box::new(Type::Double)), &["[1.0, 0.3]"], &["[1.0, 0.30000000000000004]"]));
        let map = Type::Map(Box::new(Type::String), Box::new(Type::Int));
        assert!(same(map.clone(), &["{a -> 1, b -> 2}"], &["{b -> 2, a -> 1}"]));
        assert!(!same(map.clone(), &["{\" -> 1}"], &["{\" -> 2}"]));
        assert!(same(map.clone(), &[r#"{"a,":1,"b":2}"#], &[r#"{"b":2,"a,":1}"#]));
        assert!(!same(map, &[r#"{"a":1}"#], &[r#"{"b":1}"#]));
    }

    #[test]
    fn only_floats_are_rounded_and_only_a_maps_own_entries_move() {
        let map = |value| Type::Map(Box::new(Type::Int), Box::new(value));
        assert!(!same(map(Type::String), &[r#"{1:"007"}"#], &[r#"{1:"7"}"#]));
        assert!(!same(map(Type::Array(Box::new(Type::Int))), &["{1:[0,1],2:[2,3]}"], &["{1:[0,3],2:[2,1]}"]));
        assert!(!same(map(Type::Double), &["{}"], &["null"]));
        let fields = [("s", Type::String), ("d", Type::Double)].map(|(name, kind)| Column { name: name.into(), kind });
        let pair = || Type::Struct(fields.to_vec());
        assert!(!same(pair(), &[r#"{"s":"007","d":0.3}"#], &[r#"{"s":"7","d":0.3}"#]));
        assert!(same(pair(), &[r#"{"s":"7","d":0.3}"#], &[r#"{"s":"7","d":0.30000000000000004}"#]));
    }

    #[test]
    fn values_and_their_counts_are() {
        assert!(!same(Type::Double, &["0.3"], &["0.31"]));
        assert!(!same(Type::Double, &["1.0"], &["Infinity"]));
        assert!(!same(Type::Double, &["1.0", "1.0", "2.0"], &["1.0", "2.0", "2.0"]));
        assert!(!same(Type::String, &["0.3"], &["0.30000000000000004"]));
    }
}
