//! Comparing names.

use std::borrow::Cow;

pub fn lower_case(name: &str) -> Cow<'_, str> {
    if name.bytes().any(|byte| byte.is_ascii_uppercase()) { name.to_ascii_lowercase().into() } else { name.into() }
}

/// Compares without case. Nearly all names are spelled alike or start differently, and those take the short way.
#[inline]
pub fn same_name(a: &str, b: &str) -> bool {
    let start = |name: &str| name.bytes().next().map(|first| first | 0x20);
    a.len() == b.len() && start(a) == start(b) && (a == b || a.eq_ignore_ascii_case(b))
}

/// Names that differ in their digits alone are two sizes or two versions, and neither is a slip for the other.
pub fn same_but_for_digits(a: &str, b: &str) -> bool {
    let is_kept = |it: &char| !it.is_ascii_digit();
    a.chars().filter(is_kept).eq(b.chars().filter(is_kept))
}

/// The candidate that `name` is most likely a slip for, if any is close.
pub fn nearest<'c>(name: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    const LONGEST_NAME: usize = 200;
    const MOST_CANDIDATES: usize = 300;
    if name.len() > LONGEST_NAME {
        return None;
    }
    let plain = |text: &str| text.to_lowercase().replace('_', "-");
    let name = plain(name);
    let allowed = (name.len() / 3).max(1);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= allowed)
        .take(MOST_CANDIDATES)
        .filter(|candidate| letters_lacking(&name, candidate) <= allowed)
        .map(|candidate| (strsim::osa_distance(&name, &plain(candidate)), candidate))
        .filter(|(distance, candidate)| *distance <= allowed && !has_other_word(&name, &plain(candidate)))
        .min()
        .map(|(_, candidate)| candidate)
}

/// How many letters and digits of `name` the candidate lacks. Each takes an edit, and counting is quicker than comparing.
fn letters_lacking(name: &str, candidate: &str) -> usize {
    let letters =
        |text: &str| text.bytes().filter(u8::is_ascii_alphanumeric).fold(0_u128, |set, it| set | 1 << (it | 0x20));
    if candidate.is_ascii() { (letters(name) & !letters(candidate)).count_ones() as usize } else { 0 }
}

/// However long the rest is, `build-args` is no slip for `build-extras`.
fn has_other_word(name: &str, candidate: &str) -> bool {
    let (own, other) = (name.split(['-', '.']), candidate.split(['-', '.']));
    let is_other = |(a, b): (&str, &str)| {
        strsim::osa_distance(a, b) > (a.len() / 3).max(2) && !a.starts_with(b) && !b.starts_with(a)
    };
    own.clone().count() == other.clone().count() && own.zip(other).any(is_other)
}

/// The candidate that differs by one keystroke at most, with `-` taken for `_`. It is for lists that may be out of date,
/// where a name that is merely near may be a new one.
pub fn mistyped<'c>(name: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    let plain = |name: &str| name.to_ascii_lowercase().replace('_', "-");
    candidates.into_iter().find(|other| name.len() > 3 && strsim::osa_distance(&plain(name), &plain(other)) <= 1)
}

/// The few candidates that are most like `name`, however unlike they are. Those that hold it come first.
pub fn closest<'c>(name: &str, candidates: impl IntoIterator<Item = &'c str>, count: usize) -> Vec<&'c str> {
    let name = name.to_lowercase();
    let rank = |candidate: &'c str| {
        let lower = candidate.to_lowercase();
        (!lower.contains(&name), strsim::osa_distance(&name, &lower), candidate)
    };
    let ranked: std::collections::BTreeSet<_> = candidates.into_iter().map(rank).collect();
    ranked.into_iter().take(count).map(|(.., candidate)| candidate).collect()
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn offers_only_close_names() {
        assert_eq!(nearest("with_rocm", ["with-cuda", "with-rocm"]), Some("with-rocm"));
        assert_eq!(nearest("biuld", ["build", "test"]), Some("build"));
        assert_eq!(nearest("deploy", ["build", "test"]), None);
    }
}
