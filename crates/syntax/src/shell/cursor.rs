//! The parser's place in the text, which only ever moves forward.

use std::borrow::Cow;

use super::statements::CLOSERS;
use super::{Bashism, MAX_DEPTH, Script, Word};
use crate::TextRange;

pub(super) struct Parser<'s> {
    pub text: &'s str,
    /// The text with each `${{ }}` overwritten by letters, which keeps every offset.
    bytes: Cow<'s, [u8]>,
    pub expressions: &'s [TextRange],
    pub at: usize,
    /// Before the end of the text inside backquotes or a here-document.
    pub end: usize,
    depth: usize,
    /// Something could not be read that a shell may well take.
    pub has_given_up: bool,
    /// Here-documents whose text starts at the next line.
    pub pending: Vec<Pending>,
    pub script: Script,
}

pub(super) struct Pending {
    pub index: usize,
    pub delimiter: Word,
    /// `<<-` lets tabs stand before the delimiter.
    pub strips_tabs: bool,
}

impl<'s> Parser<'s> {
    pub fn new(text: &'s str, expressions: &'s [TextRange]) -> Self {
        let mut bytes = Cow::Borrowed(text.as_bytes());
        expressions.iter().for_each(|expression| bytes.to_mut()[expression.range()].fill(b'x'));
        let (script, end) = (Script::default(), text.len());
        Self { text, bytes, expressions, at: 0, end, depth: 0, has_given_up: false, pending: Vec::new(), script }
    }

    /// After an error, the rest is read for its comments alone: what guards a command there is not known.
    pub fn script(mut self) -> Script {
        let end = self.end;
        while self.skip_separators() {
            let start = self.at;
            match self.terminated() {
                Some(statement) if self.script.is_whole() => self.script.body.push(statement),
                Some(_) => {}
                None => {
                    self.script.error = self.script.error.or_else(|| self.sure_error(start));
                    self.script.unread.get_or_insert((start..start).into());
                    (self.end, self.depth) = (end, 0);
                    self.at = (self.at + 1).min(end);
                }
            }
        }
        self.script.bashisms.sort_by_key(|(range, _)| *range);
        self.script
    }

    /// The line where the statement at `start` went wrong, or its first if the text ran out.
    fn sure_error(&self, start: usize) -> Option<TextRange> {
        const UNREAD: [&str; 7] = ["$[", "!(", "@(", "*(", "+(", "?(", "(("];
        const UNREAD_WORDS: [&str; 2] = ["coproc ", "alias "];
        if !self.script.is_whole() || self.has_given_up {
            return None;
        }
        let statement = self.text.get(start..(self.at + 1).min(self.text.len()))?;
        let has_rare_syntax =
            UNREAD.iter().any(|it| statement.contains(it)) || UNREAD_WORDS.iter().any(|it| self.text.contains(it));
        if has_rare_syntax {
            return None;
        }
        let at = match self.peek() {
            None => start,
            Some(b'(' | b')') => self.at,
            Some(_) if CLOSERS.iter().any(|closer| self.is_at_keyword(closer)) => self.at,
            Some(_) => return None,
        };
        let from = self.text.get(..at)?.rfind('\n').map_or(0, |newline| newline + 1).max(start);
        let line = self.text.get(from..)?.lines().next()?.trim_end();
        Some((from + line.len() - line.trim_start().len()..from + line.len()).into())
    }

    pub fn rest(&self) -> &[u8] {
        self.bytes.get(self.at..self.end).unwrap_or_default()
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let is_there = self.rest().starts_with(token.as_bytes());
        self.at += if is_there { token.len() } else { 0 };
        is_there
    }

    /// Like [`Self::eat`], where anything else is a syntax error.
    pub fn expect(&mut self, token: &str) -> Option<()> {
        if self.eat(token) { Some(()) } else { None }
    }

    /// Moves past the bytes that pass `test`, and says how many there were.
    pub fn skip_while(&mut self, test: impl Fn(u8) -> bool) -> usize {
        let length = self.rest().iter().take_while(|byte| test(**byte)).count();
        self.at += length;
        length
    }

    pub fn is_at_keyword(&self, keyword: &str) -> bool {
        let Some(mut rest) = self.rest().strip_prefix(keyword.as_bytes()) else { return false };
        // The shell joins continued lines before it splits words.
        while let Some(joined) = rest.strip_prefix(b"\\\n").or_else(|| rest.strip_prefix(b"\\\r\n")) {
            rest = joined;
        }
        rest.first().is_none_or(|byte| ends_word(*byte))
    }

    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.is_at_keyword(keyword) && self.eat(keyword)
    }

    pub fn note(&mut self, start: usize, bashism: Bashism) {
        self.script.bashisms.push(((start..self.at).into(), bashism));
    }

    /// Reads something that can hold more of its kind.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        self.has_given_up |= self.depth > MAX_DEPTH;
        let result = if self.depth <= MAX_DEPTH { read(self) } else { None };
        self.depth -= 1;
        result
    }

    /// Reads the text up to `end` on its own, and moves there whatever comes of it.
    pub fn within<T>(&mut self, end: usize, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let outer = std::mem::replace(&mut self.end, end);
        let result = self.nested(read);
        self.has_given_up |= result.is_none();
        (self.at, self.end) = (end, outer);
        result
    }

    /// Spaces, continued lines and a comment.
    pub fn skip_blanks(&mut self) {
        while self.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\r')) > 0 || self.eat("\\\n") || self.eat("\\\r\n")
        {
        }
        if self.peek() == Some(b'#') {
            let start = self.at;
            self.skip_while(|byte| !matches!(byte, b'\n' | b'\r'));
            self.script.comments.push((start..self.at).into());
            self.eat("\r");
        }
    }

    /// Blanks and line breaks, with the here-documents that those start.
    pub fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            std::mem::take(&mut self.pending).into_iter().for_each(|pending| self.here_document(pending));
            self.skip_blanks();
        }
    }

    /// What stands between statements. Says whether any text is left.
    pub fn skip_separators(&mut self) -> bool {
        loop {
            self.skip_lines();
            match self.rest() {
                [b';', b';' | b'&', ..] | [b'&', b'&' | b'>', ..] => return true,
                [b';' | b'&', ..] => self.at += 1,
                rest => return !rest.is_empty(),
            }
        }
    }
}

pub(super) fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}
