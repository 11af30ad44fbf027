//! Feeds the YAML parser. Unlike the parser's own input, it hands over a whole line of a plain scalar at once.

use granit_parser::input::{SkipTabs, WhitespaceResult};
use granit_parser::{BorrowedInput, Input};

pub(super) struct Characters<'a> {
    text: &'a str,
    offset: usize,
    /// Then a byte is a character, and none need be counted.
    is_ascii: bool,
}

/// Most block scalars fit in this, and then their text is never moved.
const USUAL_BLOCK_BYTES: usize = 1000;

/// The bytes at which a plain scalar may end: outside brackets, and inside them.
const STOPS: [[bool; 256]; 2] = [set_of(b"\0\n\r\t:#"), set_of(b"\0\n\r\t:#,[]{}")];

const fn set_of(mut bytes: &[u8]) -> [bool; 256] {
    let mut set = [false; 256];
    while let [first, rest @ ..] = bytes {
        (set[*first as usize], bytes) = (true, rest);
    }
    set
}

impl<'a> Characters<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, offset: 0, is_ascii: text.is_ascii() }
    }

    fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.offset..).unwrap_or_default()
    }

    /// Zero at the end, as the parser expects.
    fn byte(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.offset + ahead).copied().unwrap_or(0)
    }

    #[cold]
    fn decode(&self, ahead: usize) -> char {
        self.text.get(self.offset..).and_then(|rest| rest.chars().nth(ahead)).unwrap_or('\0')
    }

    /// Moves past some bytes, and gives them with the number of characters that they make.
    fn take(&mut self, length: usize) -> (&'a str, usize) {
        let taken = self.text.get(self.offset..self.offset + length).unwrap_or_default();
        self.offset += length;
        (taken, if self.is_ascii || taken.is_ascii() { length } else { taken.chars().count() })
    }

    fn take_while(&mut self, test: impl Fn(u8) -> bool) -> (&'a str, usize) {
        self.take(self.rest().iter().take_while(|byte| test(**byte)).count())
    }

    /// The bytes of a plain scalar up to the end of its line, a comment or a key's colon.
    fn plain_length(&self, in_flow: bool) -> usize {
        let (rest, stops) = (self.rest(), &STOPS[usize::from(in_flow)]);
        let mut length = 0;
        loop {
            length += first_in(stops, &rest[length..]);
            let goes_on = match self.byte(length) {
                b':' => !(is_gap(self.byte(length + 1)) || in_flow && b",[]{}".contains(&self.byte(length + 1))),
                b'#' => !rest[..length].ends_with(b" "),
                _ => false,
            };
            if !goes_on {
                return rest[..length].iter().rposition(|byte| *byte != b' ').map_or(0, |last| last + 1);
            }
            length += 1;
        }
    }
}

/// The position of the first byte that is in `set`, or else the length. Whole chunks need no checks of their bounds.
fn first_in(set: &[bool; 256], bytes: &[u8]) -> usize {
    let find = |bytes: &[u8]| bytes.iter().position(|byte| set[usize::from(*byte)]);
    let (chunks, tail) = bytes.as_chunks::<16>();
    let in_chunks = chunks.iter().enumerate().find_map(|(index, chunk)| Some(16 * index + find(chunk)?));
    in_chunks.unwrap_or_else(|| 16 * chunks.len() + find(tail).unwrap_or(tail.len()))
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, 0 | b'\n' | b'\r')
}

fn is_gap(byte: u8) -> bool {
    matches!(byte, 0 | b'\n' | b'\r' | b' ' | b'\t')
}

impl<'a> BorrowedInput<'a> for Characters<'a> {
    fn slice_borrowed(&self, start: usize, end: usize) -> Option<&'a str> {
        self.text.get(start..end)
    }
}

impl Input for Characters<'_> {
    fn lookahead(&mut self, _: usize) {}

    fn buflen(&self) -> usize {
        self.bufmaxlen()
    }

    /// All of the text is at hand, but the parser sizes its own buffers by this.
    fn bufmaxlen(&self) -> usize {
        128
    }

    fn raw_read_ch(&mut self) -> char {
        let character = self.peek();
        self.skip();
        character
    }

    fn raw_read_non_breakz_ch(&mut self) -> Option<char> {
        (!self.next_is_breakz()).then(|| self.raw_read_ch())
    }

    fn skip(&mut self) {
        if let Some(first) = self.text.as_bytes().get(self.offset) {
            self.offset += if first.is_ascii() { 1 } else { first.leading_ones() as usize };
        }
    }

    fn skip_n(&mut self, count: usize) {
        (0..count).for_each(|_| self.skip());
    }

    fn peek(&self) -> char {
        self.peek_nth(0)
    }

    fn peek_nth(&self, ahead: usize) -> char {
        if (0..=ahead).all(|at| self.byte(at).is_ascii()) { self.byte(ahead).into() } else { self.decode(ahead) }
    }

    fn byte_offset(&self) -> Option<usize> {
        Some(self.offset)
    }

    fn slice_bytes(&self, start: usize, end: usize) -> Option<&str> {
        self.text.get(start..end)
    }

    fn next_is_blank(&self) -> bool {
        matches!(self.byte(0), b' ' | b'\t')
    }

    fn next_is_blank_or_break(&self) -> bool {
        self.byte(0) != 0 && is_gap(self.byte(0))
    }

    fn next_is_blank_or_breakz(&self) -> bool {
        is_gap(self.byte(0))
    }

    fn next_is_break(&self) -> bool {
        matches!(self.byte(0), b'\n' | b'\r')
    }

    fn next_is_z(&self) -> bool {
        self.byte(0) == 0
    }

    fn next_is_breakz(&self) -> bool {
        is_line_end(self.byte(0))
    }

    /// Unlike YAML, GitHub takes a comment right after a closing bracket.
    fn skip_ws_to_eol_blanks(&mut self, tabs: SkipTabs) -> (usize, WhitespaceResult) {
        let is_after_bracket = self.byte(0) == b'#' && self.text.as_bytes()[..self.offset].ends_with(b"]");
        let (blanks, count) = self.take_while(|byte| byte == b' ' || byte == b'\t' && tabs != SkipTabs::No);
        (count, WhitespaceResult::new(blanks.contains('\t'), is_after_bracket || blanks.contains(' ')))
    }

    /// A comment. GitHub does not mind which characters it holds.
    fn skip_while_non_breakz(&mut self) -> usize {
        self.take(memchr::memchr3(0, b'\n', b'\r', self.rest()).unwrap_or(self.rest().len())).1
    }

    fn fetch_block_scalar_line(&mut self, out: &mut String) -> usize {
        let start = self.offset;
        let count = self.skip_while_non_breakz();
        if out.capacity() == 0 {
            out.reserve(USUAL_BLOCK_BYTES);
        }
        out.push_str(self.text.get(start..self.offset).unwrap_or_default());
        count
    }

    fn take_quoted_scalar_ascii_chunk(&mut self, single: bool) -> &str {
        let is_special = |byte: u8| if single { byte == b'\'' } else { matches!(byte, b'"' | b'\\') };
        self.take_while(|byte| byte.is_ascii_graphic() && !is_special(byte)).0
    }

    fn fetch_plain_scalar_chunk(&mut self, out: &mut String, _: usize, in_flow: bool) -> (bool, usize) {
        let (words, count) = self.take(self.plain_length(in_flow));
        out.push_str(words);
        (true, count)
    }

    fn skip_plain_scalar_chunk(&mut self, _: usize, in_flow: bool) -> (bool, usize) {
        let length = self.plain_length(in_flow);
        if self.is_ascii {
            self.offset += length;
            return (true, length);
        }
        (true, self.take(length).1)
    }
}

#[cfg(test)]
mod tests {
    use granit_parser::Parser;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::Characters;

    const PARTS: [&str; 26] = [
        "a", "bc", "é", "😀", " ", "  ", "\t", "\n", "\n  ", "\r\n", ":", ": ", "#", " #", "- ", "[", "]", "{", "}",
        ",", "'", "\"", "\\n", "|\n ", ">\n ", "---",
    ];

    proptest! {
        #![proptest_config(Config { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn it_gives_the_events_and_errors_of_the_parsers_own_input(parts in prop::collection::vec(prop::sample::select(&PARTS[..]), 0..12)) {
            let text = parts.concat().replace("]#", "] #");
            let (ours, theirs): (Vec<_>, Vec<_>) = (Parser::new(Characters::new(&text)).collect(), Parser::new_from_str(&text).collect());
            prop_assert_eq!(format!("{ours:?}"), format!("{theirs:?}"));
        }
    }
}
