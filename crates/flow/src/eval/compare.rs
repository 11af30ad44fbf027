//! Coercion and comparison. Text is compared without case.

use std::cmp::Ordering;

use osdc_syntax::expr::Comparison;
use osdc_syntax::{Arena, number};

use crate::{Data, Hole, Piece, Source, Text, Truth, Value};

/// Upper case by simple mapping. GitHub keeps the dotless `ı` apart from `I`.
pub(super) fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_uppercase();
    }
    let upper = |c: char| match c.to_uppercase() {
        mut upper if upper.len() == 1 && c != 'ı' => upper.next().unwrap_or(c),
        _ => c,
    };
    text.chars().map(upper).collect()
}

pub(crate) fn same_text(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b) || !a.is_ascii() && !b.is_ascii() && fold(a) == fold(b)
}

pub(super) fn text_as_number(text: &str) -> f64 {
    match text.trim() {
        "" => 0.0,
        text => number::parse_in_expression(text).unwrap_or(f64::NAN),
    }
}

/// Gives nothing where the value is not known.
pub(super) fn number<'a>(arena: &Arena<'a>, value: Value<'a>) -> Option<f64> {
    match value.data {
        Data::Null => Some(0.0),
        Data::Bool(value) => Some(f64::from(u8::from(value))),
        Data::Number(value) => Some(value),
        Data::Text(_) | Data::Json(_) => value.bare_text(arena).known().map(|text| text_as_number(&text)),
        Data::Array(_) | Data::Filtered(_) | Data::Object(_) => Some(f64::NAN),
        Data::Unknown(_) => None,
    }
}

pub(super) fn compare<'a>(arena: &Arena<'a>, operator: Comparison, left: Value<'a>, right: Value<'a>) -> Truth {
    let ordered = |wanted: Ordering| {
        let order = if left.is_string() && right.is_string() {
            let (left, right) = (left.bare_text(arena).known()?, right.bare_text(arena).known()?);
            Some(fold(&left).encode_utf16().cmp(fold(&right).encode_utf16()))
        } else {
            number(arena, left)?.partial_cmp(&number(arena, right)?)
        };
        Some(Truth::from(order == Some(wanted)))
    };
    let ordered = |wanted| ordered(wanted).unwrap_or(Truth::Maybe);
    match operator {
        Comparison::Equal => equals(arena, left, right),
        Comparison::NotEqual => !equals(arena, left, right),
        Comparison::Less => ordered(Ordering::Less),
        Comparison::Greater => ordered(Ordering::Greater),
        Comparison::LessOrEqual => ordered(Ordering::Less).max(equals(arena, left, right)),
        Comparison::GreaterOrEqual => ordered(Ordering::Greater).max(equals(arena, left, right)),
    }
}

pub(crate) fn equals<'a>(arena: &Arena<'a>, left: Value<'a>, right: Value<'a>) -> Truth {
    match (left.data, right.data) {
        (Data::Text(a), Data::Text(b)) => texts_equal(a, b),
        (Data::Array(a), Data::Array(b)) => std::ptr::eq(a, b).into(),
        (Data::Object(a), Data::Object(b)) => std::ptr::eq(a, b).into(),
        // A filled collection prints on several lines, which settles `toJSON(x) != '[]'` without printing it.
        (Data::Json(json), Data::Text(text)) | (Data::Text(text), Data::Json(json))
            if (json.items().is_some_and(|items| !items.is_empty()) || !json.members().is_empty())
                && text.known().is_some_and(|text| !text.contains('\n')) =>
        {
            Truth::No
        }
        _ if left.is_string() && right.is_string() => texts_equal(left.bare_text(arena), right.bare_text(arena)),
        _ => number(arena, left).zip(number(arena, right)).map_or(Truth::Maybe, |(a, b)| (a == b).into()),
    }
}

fn texts_equal(a: Text<'_>, b: Text<'_>) -> Truth {
    if let Some(truth) = repository_guard(a, b).or_else(|| repository_guard(b, a)) {
        return truth;
    }
    match (a.known(), b.known()) {
        (Some(a), Some(b)) => same_text(&a, &b).into(),
        (Some(known), None) => could_be(b, &known),
        (None, Some(known)) => could_be(a, &known),
        (None, None) => Truth::Maybe,
    }
}

/// A comparison of the repository or its owner with a literal passes, so that a fork lints like upstream.
fn repository_guard(ours: Text<'_>, other: Text<'_>) -> Option<Truth> {
    let is_ours = |piece: &Piece<'_>| matches!(piece.source, Source::Repository | Source::Hole(Hole::Repository));
    let [piece] = ours.pieces else { return None };
    if piece.source == Source::Hole(Hole::Fork) {
        return Some(Truth::No);
    }
    if !is_ours(piece) || other.is_empty() {
        return None;
    }
    if matches!(other.pieces, [other] if is_ours(other)) {
        return Some(Truth::Yes);
    }
    // Forks keep the name. Another name, such as a canary's, is another repository, which may or may not run this.
    let other = other.known()?;
    let names = piece.text.split_once('/').zip(other.split_once('/'));
    Some(if names.is_some_and(|(ours, other)| !same_text(ours.1, other.1)) { Truth::Maybe } else { Truth::Yes })
}

/// Whether some filling of the holes of `partial` gives `known`.
fn could_be(partial: Text<'_>, known: &str) -> Truth {
    let (stretches, known) = (partial.stretches(), fold(known));
    let fits = stretches.first().is_none_or(|first| known.starts_with(&fold(first)))
        && stretches.last().is_none_or(|last| known.ends_with(&fold(last)))
        && !(known.is_empty() && partial.is_surely_filled());
    if fits { Truth::Maybe } else { Truth::No }
}

/// `startsWith`, or `endsWith` if `from_end`.
pub(super) fn has_affix(text: Text<'_>, affix: Text<'_>, from_end: bool) -> Truth {
    let Some(affix) = affix.known().map(|affix| fold(&affix)) else { return Truth::Maybe };
    let stretches = text.stretches();
    let edge = if from_end { stretches.last() } else { stretches.first() }.map(|edge| fold(edge)).unwrap_or_default();
    let has = |text: &str, affix: &str| if from_end { text.ends_with(affix) } else { text.starts_with(affix) };
    match has(&edge, &affix) {
        false if stretches.len() > 1 && has(&affix, &edge) => Truth::Maybe,
        found => found.into(),
    }
}

pub(super) fn contains<'a>(arena: &Arena<'a>, haystack: Value<'a>, needle: Value<'a>) -> Truth {
    if let Some(items) = haystack.items() {
        return items.iter().map(|item| equals(arena, *item, needle)).max().unwrap_or(Truth::No);
    }
    if haystack.is_collection() || needle.is_collection() {
        return Truth::No;
    }
    let Some(needle) = needle.bare_text(arena).known().map(|needle| fold(&needle)) else { return Truth::Maybe };
    let haystack = haystack.bare_text(arena);
    match haystack.stretches().iter().any(|stretch| fold(stretch).contains(&needle)) {
        false if haystack.holes().any(|hole| hole != Hole::Hash) => Truth::Maybe,
        found => found.into(),
    }
}
