//! What the shell computes of text. Lowering uses it on constants, and a run on the values that it fills in.
//!
//! A text may hold [`UNKNOWN`] for a part that is not known, and an answer is then given only if that part cannot change it.

pub(crate) mod arithmetic;
pub(crate) mod jq;
mod pattern;

use std::cmp::Ordering;
use std::ops::Range;

use osdc_contract::UNKNOWN;
use osdc_syntax::shell::{Absence, Matches, Recase};
use pattern::Pattern;
pub(crate) use pattern::escape;

pub(crate) const DEFAULT_SEPARATORS: &str = " \t\n";

/// What a test says of one value, or of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    IsFilled,
    IsSet,
    /// The variable has a value that makes a fallback needless.
    IsPresent(Absence),
    /// The variable was in the script's environment, so a new value is exported too.
    IsGiven,
    Equals,
    /// The second is a pattern.
    Matches,
    /// The second is a regular expression.
    Finds,
    /// As numbers, the first is in this order to the second, or in any other if the flag is off.
    Compares(Ordering, bool),
}

/// What an expansion makes of a value, and of up to two more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// With a pattern and its replacement.
    Replace(Matches),
    /// With an offset, and a length that may be empty.
    Slice,
    Length,
    Recase(Recase),
    /// Makes a pattern, or a regular expression, that matches just this text.
    Escape,
}

impl Relation {
    /// Gives nothing where the texts do not tell.
    pub fn decide(self, left: &str, right: &str) -> Option<bool> {
        let is_known = !left.contains(UNKNOWN) && !right.contains(UNKNOWN);
        match self {
            Relation::IsFilled | Relation::IsPresent(Absence::UnsetOrEmpty) if is_known => Some(!left.is_empty()),
            Relation::IsFilled | Relation::IsSet | Relation::IsPresent(_) | Relation::IsGiven => {
                left.contains(|c| c != UNKNOWN).then_some(true)
            }
            Relation::Equals if is_known => Some(left == right),
            Relation::Equals if right.contains(UNKNOWN) => have_other_ends(left, right).then_some(false),
            Relation::Equals => (!pattern::is_made_of(right, left.split(UNKNOWN))).then_some(false),
            Relation::Matches => pattern::matches(right, left),
            Relation::Finds => finds(left, right),
            Relation::Compares(order, is_wanted) => {
                let [left, right] = [left, right].map(|text| text.trim().parse::<i64>().ok());
                Some((left?.cmp(&right?) == order) == is_wanted)
            }
        }
    }
}

fn have_other_ends(left: &str, right: &str) -> bool {
    let is_known = |(a, b): &(char, char)| *a != UNKNOWN && *b != UNKNOWN;
    left.chars().zip(right.chars()).take_while(is_known).any(|(a, b)| a != b)
        || left.chars().rev().zip(right.chars().rev()).take_while(is_known).any(|(a, b)| a != b)
}

fn finds(text: &str, expression: &str) -> Option<bool> {
    // POSIX has no escapes of letters, and none inside brackets.
    let has_letter_escape = expression.split('\\').skip(1).any(|rest| rest.starts_with(char::is_alphanumeric));
    if expression.contains(UNKNOWN) || has_letter_escape || expression.contains("(?") {
        return None;
    }
    let regex =
        regex_lite::RegexBuilder::new(expression).dot_matches_new_line(true).size_limit(1 << 16).build().ok()?;
    if !text.contains(UNKNOWN) {
        return Some(regex.is_match(text));
    }
    let is_anchored = expression.contains(['^', '$']);
    (!is_anchored && text.split(UNKNOWN).any(|stretch| regex.is_match(stretch))).then_some(true)
}

impl Operator {
    /// All operands must be known.
    pub fn apply(self, [text, first, second]: [&str; 3]) -> Option<String> {
        Some(match self {
            Operator::Replace(matches) => Pattern::new(first)?.replace(text, matches, second)?,
            Operator::Slice => {
                let characters: Vec<char> = text.chars().collect();
                characters.get(slice_range(characters.len(), first, second)?)?.iter().collect()
            }
            Operator::Length => text.chars().count().to_string(),
            Operator::Recase(Recase::Upper) => text.to_uppercase(),
            Operator::Recase(Recase::Lower) => text.to_lowercase(),
            Operator::Recase(recase) => {
                let (start, rest) = text.split_at(text.ceil_char_boundary(1));
                (if recase == Recase::UpperFirst { start.to_uppercase() } else { start.to_lowercase() }) + rest
            }
            Operator::Escape => escape(text),
        })
    }
}

/// The items that `:offset:length` takes of so many.
pub(crate) fn slice_range(count: usize, offset: &str, length: &str) -> Option<Range<usize>> {
    let (count, offset) = (i64::try_from(count).ok()?, offset.parse::<i64>().ok()?);
    let start = if offset < 0 { count.checked_add(offset)? } else { offset };
    if !(0..=count).contains(&start) {
        return Some(0..0);
    }
    let end = match length {
        "" => count,
        _ => length
            .parse::<i64>()
            .ok()
            .map(|it| if it < 0 { count + it } else { start.saturating_add(it).min(count) })?,
    };
    (start <= end).then_some(start as usize..end as usize)
}

/// The words into which the shell splits an unquoted value.
pub fn fields(text: &str, separators: &str) -> Vec<Range<usize>> {
    let (mut fields, mut start, mut awaits_field) = (Vec::new(), None, true);
    for (at, character) in text.char_indices() {
        if !separators.contains(character) {
            start.get_or_insert(at);
            continue;
        }
        if let Some(start) = start.take() {
            fields.push(start..at);
            awaits_field = false;
        }
        // Blanks run together, but two other separators have an empty word between them.
        if !character.is_ascii_whitespace() && std::mem::replace(&mut awaits_field, true) {
            fields.push(at..at);
        }
    }
    fields.extend(start.map(|start| start..text.len()));
    fields
}

/// The same with the usual separators.
pub fn words(text: &str) -> Vec<Range<usize>> {
    fields(text, DEFAULT_SEPARATORS)
}

/// The words that `a{b,c}` and `{1..3}` stand for. Gives nothing past `most`.
pub(crate) fn expand_braces(text: &str, most: usize) -> Option<Vec<String>> {
    let (mut done, mut pending) = (Vec::new(), vec![text.to_owned()]);
    while let Some(text) = pending.pop() {
        match first_alternatives(&text, most) {
            Some((range, all)) => {
                pending
                    .extend(all?.iter().rev().map(|it| format!("{}{it}{}", &text[..range.start], &text[range.end..])));
            }
            None => done.push(text),
        }
        if done.len() + pending.len() > most {
            return None;
        }
    }
    Some(done)
}

/// The first pair of braces that has no other inside, and what it stands for unless that is too much.
fn first_alternatives(text: &str, most: usize) -> Option<(Range<usize>, Option<Vec<String>>)> {
    text.match_indices('}').find_map(|(end, _)| {
        let start = text[..end].rfind(['{', '}']).filter(|start| text[*start..].starts_with('{'))?;
        let inner = &text[start + 1..end];
        if inner.contains(',') {
            return Some((start..end + 1, Some(inner.split(',').map(String::from).collect())));
        }
        let (first, last) = inner.split_once("..")?;
        let plain = |number: &str| number.parse::<i32>().ok().filter(|it| it.to_string() == number);
        let numbers = plain(first).zip(plain(last)).filter(|(first, last)| first.abs_diff(*last) as usize <= most);
        let counted = numbers.map(|(first, last)| match first <= last {
            true => (first..=last).map(|it| it.to_string()).collect(),
            false => (last..=first).rev().map(|it| it.to_string()).collect(),
        });
        Some((start..end + 1, counted))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_part_leaves_open_only_what_it_could_change() {
        assert_eq!(Relation::Matches.decide("cuda\u{1}", "cuda*"), Some(true));
        assert_eq!(Relation::Matches.decide("cuda\u{1}", "rocm*"), Some(false));
        assert_eq!(Relation::Matches.decide("cuda\u{1}", "*12"), None);
        assert_eq!(Relation::Equals.decide("\u{1}/a.sh", "\u{1}/b.sh"), Some(false));
        assert_eq!(Relation::Finds.decide("\u{1}-rocm", "rocm|xpu"), Some(true));
        assert_eq!(Relation::Finds.decide("\u{1}-rocm", "^cuda"), None);
    }

    #[test]
    fn only_separators_that_are_no_blanks_make_empty_words() {
        let split = |text: &'static str, by| fields(text, by).into_iter().map(|it| &text[it]).collect::<Vec<_>>();
        assert_eq!(split(" a  b ", " "), ["a", "b"]);
        assert_eq!(split(",a,,b,", ","), ["", "a", "", "b"]);
        assert_eq!(split("a , b", ", "), ["a", "b"]);
    }

    #[test]
    fn braces_expand_from_left_to_right() {
        assert_eq!(expand_braces("{a,b}{2..1}{}", 9).unwrap(), ["a2{}", "a1{}", "b2{}", "b1{}"]);
        assert_eq!(expand_braces("{1..99}", 9), None);
    }
}
