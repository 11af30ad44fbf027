//! From a range of a scalar's value to its bytes in the file.
//!
//! Folding and indentation add or remove white space only. So the nth visible character of the value is the nth
//! visible character or escape of the source, whatever the style.

use std::ops::Range;

use super::{Scalar, Style};
use crate::{Span, TextRange};

pub(super) fn span_of(scalar: &Scalar<'_>, range: TextRange) -> Span {
    let quote = usize::from(matches!(scalar.style, Style::SingleQuoted | Style::DoubleQuoted));
    let body = scalar.raw().get(quote..scalar.raw().len().saturating_sub(quote)).unwrap_or_default();
    let base = scalar.span.start as usize + quote;
    let in_file = |range: Range<usize>| Span::new(scalar.span.file, base + range.start..base + range.end);
    if body == scalar.text && body.get(range.range()).is_some() {
        return if body.is_empty() { scalar.span } else { in_file(range.range()) };
    }
    let has_escapes = match scalar.style {
        Style::SingleQuoted => body.contains('\''),
        Style::DoubleQuoted => body.contains('\\'),
        _ => false,
    };
    if !has_escapes {
        return without_escapes(scalar.text, range, body).map_or(scalar.span, in_file);
    }
    let visible = |text: &str| text.chars().filter(|c| !is_blank(*c)).count();
    let before = visible(scalar.text.get(..range.start as usize).unwrap_or_default());
    let mut units = visible_units(body, scalar.style).skip(before);
    let Some(first) = units.next() else { return scalar.span };
    match visible(range.of(scalar.text)) {
        0 => in_file(first.start..first.start),
        count => in_file(first.start..units.take(count - 1).last().map_or(first.end, |last| last.end)),
    }
}

/// The usual case, in which bytes can be counted instead of characters.
fn without_escapes(text: &str, range: TextRange, body: &str) -> Option<Range<usize>> {
    let before = text.get(..range.start as usize).unwrap_or_default();
    let start = nth_visible_byte(body.as_bytes(), visible_bytes(before.as_bytes()))?;
    let Some(last) = visible_bytes(range.of(text).as_bytes()).checked_sub(1) else { return Some(start..start) };
    Some(start..nth_visible_byte(&body.as_bytes()[start..], last).map_or(body.len(), |last| start + last + 1))
}

fn visible_bytes(bytes: &[u8]) -> usize {
    // Counted in bytes, so that the compiler can take many at once.
    let count = |chunk: &[u8]| chunk.iter().fold(0_u8, |count, byte| count + u8::from(*byte > b' '));
    bytes.chunks(128).map(|chunk| usize::from(count(chunk))).sum()
}

fn nth_visible_byte(bytes: &[u8], mut index: usize) -> Option<usize> {
    let mut skipped = 0;
    // No stretch of `index` bytes can hold more than `index` visible ones, so it is safe to leap.
    while index > 16 {
        let stretch = bytes.get(skipped..skipped + index)?;
        (skipped, index) = (skipped + index, index - visible_bytes(stretch));
    }
    (skipped..bytes.len()).filter(|at| bytes[*at] > b' ').nth(index)
}

fn is_blank(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\n' | '\r')
}

fn visible_units(body: &str, style: Style) -> impl Iterator<Item = Range<usize>> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        loop {
            let rest = body.get(offset..)?;
            let first = rest.chars().next()?;
            let (length, character) = match (first, style) {
                ('\'', Style::SingleQuoted) => (2, first),
                ('\\', Style::DoubleQuoted) => escape(rest),
                _ => (first.len_utf8(), first),
            };
            offset += length;
            if !is_blank(character) {
                return Some(offset - length..offset.min(body.len()));
            }
        }
    })
}

/// The length of the escape that `rest` starts with, and a character that is blank if the escape's is.
fn escape(rest: &str) -> (usize, char) {
    let code = |digits: usize| rest.get(2..2 + digits).and_then(|hex| u32::from_str_radix(hex, 16).ok());
    let digits = match rest.chars().nth(1) {
        Some('x') => 2,
        // JSON writes one character as two surrogates.
        Some('u') if code(4).is_some_and(|unit| (0xd800..0xdc00).contains(&unit)) => return (12, '?'),
        Some('u') => 4,
        Some('U') => 8,
        Some('n' | 'r' | 't') | None => return (2, ' '),
        Some(other) => return (1 + other.len_utf8(), other),
    };
    (2 + digits, code(digits).and_then(char::from_u32).unwrap_or('?'))
}
