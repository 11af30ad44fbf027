//! Reads words: quotes, substitutions and here-documents.

use std::ops::Range;

use compact_str::CompactString;

use super::cursor::{Parser, Pending, ends_word};
use super::{Bashism, Statement, Word, WordPart};

/// How far `((` is searched for its `))`. It keeps the parser linear on text that opens many and closes none.
const MAX_ARITHMETIC_BYTES: usize = 4096;

/// Where a run of parts stands, which decides what ends it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Within {
    Nothing,
    Quotes,
    /// `${ }`, up to the closing brace or to this byte.
    Braces(u8),
    /// A fallback in `"${ }"`, where a single quote is an ordinary character.
    QuotedBraces,
    /// What follows `=~`.
    Regex,
    /// A here-document or arithmetic, which ends with the parser's text.
    Text,
}

impl Within {
    fn is_quoted(self) -> bool {
        matches!(self, Within::Quotes | Within::QuotedBraces | Within::Text)
    }

    /// Whether the byte is plain text here.
    fn passes(self, byte: u8) -> bool {
        match (byte, self) {
            (b'$' | b'`' | b'\\', _) => false,
            (b'"', _) => self == Within::Text,
            (b'\'', _) => self.is_quoted(),
            (_, Within::Nothing) => !ends_word(byte),
            (_, Within::Braces(end)) => byte != b'}' && byte != end,
            (_, Within::QuotedBraces) => byte != b'}',
            (_, Within::Regex) => byte == b'|' || !ends_word(byte),
            (_, Within::Quotes | Within::Text) => true,
        }
    }
}

impl Parser<'_> {
    /// Gives nothing where no word starts.
    pub(super) fn word(&mut self) -> Option<Word> {
        let (start, mut word) = (self.at, Word::default());
        self.parts(Within::Nothing, &mut word)?;
        (self.at > start).then(|| word.finish((start..self.at).into()))
    }

    /// A word that may be empty.
    pub(super) fn word_within(&mut self, within: Within) -> Option<Word> {
        let (start, mut word) = (self.at, Word::default());
        self.parts(within, &mut word)?;
        Some(word.finish((start..self.at).into()))
    }

    /// All up to `end`, in which only `$`, backquotes and backslashes mean anything.
    pub(super) fn text_up_to(&mut self, end: usize) -> Option<Word> {
        self.within(end, |parser| parser.word_within(Within::Text))
    }

    /// Inside its parentheses, blanks and operators are a part of it.
    pub(super) fn regular_expression(&mut self) -> Option<Word> {
        let (start, mut word, mut open) = (self.at, Word::default(), 0);
        loop {
            self.parts(Within::Regex, &mut word)?;
            match self.peek() {
                Some(b'(') => open += 1,
                Some(b')') if open > 0 => open -= 1,
                Some(_) if open > 0 => {}
                _ => return (self.at > start).then(|| word.finish((start..self.at).into())),
            }
            self.at += 1;
            self.literal(self.at - 1..self.at, false, &mut word);
        }
    }

    fn parts(&mut self, within: Within, word: &mut Word) -> Option<()> {
        let is_quoted = within.is_quoted();
        loop {
            let start = self.at;
            self.skip_while(|byte| within.passes(byte));
            self.literal(start..self.at, is_quoted, word);
            match self.rest() {
                [b'$', ..] => self.dollar(is_quoted, word)?,
                [b'`', ..] => word.push(self.backquotes()?, is_quoted),
                [b'\\', ..] => self.escape(within, word),
                [b'\'', ..] => self.single_quotes(word)?,
                [b'"', ..] if within != Within::Quotes => {
                    self.at += 1;
                    self.nested(|parser| parser.parts(Within::Quotes, word))?;
                    self.expect("\"")?;
                    word.is_quoted = true;
                }
                [b'<' | b'>', b'(', ..] if within == Within::Nothing => {
                    self.at += 2;
                    self.note(self.at - 2, Bashism::ProcessSubstitution);
                    word.push(WordPart::Pipe(self.substitution()?), true);
                }
                [b'(', ..] if within == Within::Nothing && self.at > start => match self.text.as_bytes()[self.at - 1] {
                    b'=' => word.push(self.array()?, true),
                    b'@' | b'!' | b'?' | b'*' | b'+' => {
                        self.at += self.parenthesised_length(usize::MAX)?;
                        word.push(WordPart::Computed, false);
                    }
                    _ => return Some(()),
                },
                _ => return Some(()),
            }
        }
    }

    fn array(&mut self) -> Option<WordPart> {
        let (start, mut items) = (self.at, Vec::new());
        self.at += 1;
        self.skip_lines();
        while !self.eat(")") {
            items.push(self.nested(Self::word)?);
            self.skip_lines();
        }
        self.note(start, Bashism::Array);
        Some(WordPart::Array(items))
    }

    /// From an opening parenthesis to just past the one that closes it.
    fn parenthesised_length(&mut self, most: usize) -> Option<usize> {
        let mut open = 0;
        let last = self.rest().iter().take(most).position(|byte| {
            open += i32::from(*byte == b'(') - i32::from(*byte == b')');
            open == 0
        });
        if last.is_none() && most == usize::MAX {
            self.at = self.end;
        }
        Some(last? + 1)
    }

    /// Where `))` closes the `((` at hand. Two subshells start alike, but their parentheses close apart.
    pub(super) fn end_of_arithmetic(&mut self) -> Option<usize> {
        if !self.rest().starts_with(b"((") {
            return None;
        }
        self.at += 1;
        let inner = self.parenthesised_length(MAX_ARITHMETIC_BYTES);
        self.at -= 1;
        inner.filter(|length| self.rest().get(length + 1) == Some(&b')')).map(|length| self.at + length)
    }

    pub(super) fn arithmetic(&mut self, closing: usize) -> Option<Box<Word>> {
        self.at += 2;
        let text = self.text_up_to(closing)?;
        self.at += 2;
        Some(Box::new(text))
    }

    fn escape(&mut self, within: Within, word: &mut Word) {
        let start = self.at;
        if self.eat("\\\n") || self.eat("\\\r\n") {
            return;
        }
        self.at += 1;
        let is_escaped = match self.peek() {
            None => false,
            Some(b'$' | b'`' | b'\\') => true,
            Some(b'"') => within != Within::Text,
            Some(b'}') if within == Within::QuotedBraces => true,
            Some(_) => !within.is_quoted(),
        };
        if !is_escaped {
            self.literal(start..self.at, true, word);
        } else if !self.is_at_expression() {
            self.at = self.text.ceil_char_boundary(self.at + 1);
            self.literal(start + 1..self.at, true, word);
        }
    }

    fn single_quotes(&mut self, word: &mut Word) -> Option<()> {
        self.at += 1;
        let start = self.at;
        self.skip_while(|byte| byte != b'\'');
        self.literal(start..self.at, true, word);
        word.is_quoted = true;
        self.expect("'")
    }

    /// Moves to the next `closer` that no backslash hides.
    fn skip_to(&mut self, closer: u8) -> Option<()> {
        while self.peek()? != closer {
            self.at = (self.at + 1 + usize::from(self.peek() == Some(b'\\'))).min(self.end);
        }
        Some(())
    }

    fn backquotes(&mut self) -> Option<WordPart> {
        self.at += 1;
        let start = self.at;
        self.skip_to(b'`')?;
        // The one step back. What is read again holds no other backquotes, so it is read only twice.
        let end = std::mem::replace(&mut self.at, start);
        let body = self.within(end, |parser| parser.block(&[]));
        self.at += 1;
        Some(body.map_or(WordPart::Computed, WordPart::Substitution))
    }

    /// What follows `$(`.
    fn substitution(&mut self) -> Option<Vec<Statement>> {
        // A here-document that is waiting starts after the line on which the substitution ends.
        let waiting = std::mem::take(&mut self.pending);
        let body = self.nested(|parser| parser.block(&[]));
        self.pending.splice(..0, waiting);
        body.filter(|_| self.eat(")"))
    }

    fn dollar(&mut self, is_quoted: bool, word: &mut Word) -> Option<()> {
        self.at += 1;
        let part = match self.peek() {
            _ if self.is_at_expression() => WordPart::Computed,
            Some(b'(') if let Some(closing) = self.end_of_arithmetic() => {
                WordPart::Arithmetic(self.arithmetic(closing)?)
            }
            Some(b'(') => {
                self.at += 1;
                WordPart::Substitution(self.substitution()?)
            }
            Some(b'{') => self.nested(|parser| parser.braces(is_quoted))?,
            Some(b'"') if !is_quoted => return Some(()),
            Some(b'\'') if !is_quoted => {
                self.at += 1;
                let start = self.at;
                self.skip_to(b'\'')?;
                word.push(decoded(self.text.get(start..self.at)?).map_or(WordPart::Computed, WordPart::Decoded), true);
                word.is_quoted = true;
                return self.expect("'");
            }
            _ => match self.name(1) {
                name if !name.is_empty() => WordPart::Variable(name),
                _ => {
                    self.literal(self.at - 1..self.at, is_quoted, word);
                    return Some(());
                }
            },
        };
        word.push(part, is_quoted);
        Some(())
    }

    pub(super) fn is_at_expression(&self) -> bool {
        self.expressions.binary_search_by_key(&self.at, |expression| expression.start as usize).is_ok()
    }

    pub(super) fn here_document(&mut self, Pending { index, delimiter, strips_tabs }: Pending) {
        let (start, wanted) = (self.at, delimiter.range.of(self.text).replace(['"', '\'', '\\'], ""));
        let is_last = |line: &str| {
            let line = line.trim_end_matches(['\n', '\r']);
            // Bash also takes the delimiter before the `)` of a substitution.
            let rest = if strips_tabs { line.trim_start_matches('\t') } else { line }.strip_prefix(&wanted);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(')'))
        };
        let lines = self.text.get(start..self.end).unwrap_or_default().split_inclusive('\n');
        let end = start + lines.take_while(|line| !is_last(line)).map(str::len).sum::<usize>();
        let mut text = Word::default();
        if delimiter.is_quoted || delimiter.range.of(self.text).contains('\\') {
            self.literal(start..end, true, &mut text);
        } else if self.within(end, |parser| parser.parts(Within::Text, &mut text)).is_none() {
            text = Word::default();
            text.push(WordPart::Computed, true);
        }
        self.at = end;
        self.skip_while(|byte| byte == b'\t');
        self.at = (self.at + wanted.len()).min(self.end);
        self.eat("\r");
        self.eat("\n");
        text.is_quoted = true;
        self.script.here_documents[index] = text.finish((start..end).into());
    }

    /// Adds plain text, split around the expressions in it.
    fn literal(&self, range: Range<usize>, is_quoted: bool, word: &mut Word) {
        let push = |range: Range<usize>, word: &mut Word| {
            let Some(text) = self.text.get(range.clone()).filter(|text| !text.is_empty()) else { return };
            match (word.parts.last_mut(), word.quoting.last()) {
                (Some(WordPart::Literal(before, at)), Some(was_quoted))
                    if at.end as usize == range.start && *was_quoted == is_quoted =>
                {
                    before.push_str(text);
                    at.end = range.end as u32;
                }
                _ => word.push(WordPart::Literal(text.into(), range.into()), is_quoted),
            }
        };
        let mut offset = range.start;
        let first = self.expressions.partition_point(|expression| (expression.start as usize) < range.start);
        for expression in self.expressions[first..].iter().take_while(|it| it.end as usize <= range.end) {
            push(offset..expression.start as usize, word);
            word.push(WordPart::Expression(*expression), is_quoted);
            offset = expression.end as usize;
        }
        push(offset..range.end, word);
    }
}

/// The text of `$'…'`, if it has only the usual escapes.
fn decoded(text: &str) -> Option<CompactString> {
    if text.contains("${{") {
        return None;
    }
    let (mut result, mut characters) = (CompactString::default(), text.chars());
    while let Some(character) = characters.next() {
        result.push(match character {
            '\\' => match characters.next()? {
                'n' => '\n',
                't' => '\t',
                'r' => '\r',
                escaped @ ('\\' | '\'' | '"') => escaped,
                _ => return None,
            },
            plain => plain,
        });
    }
    Some(result)
}
