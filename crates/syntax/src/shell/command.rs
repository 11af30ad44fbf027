//! A simple command: its assignments, words and redirects.

use compact_str::CompactString;

use super::{Word, WordPart};
use crate::TextRange;

#[derive(Debug)]
pub struct SimpleCommand {
    /// The program and its arguments. Never empty.
    pub words: Vec<Word>,
    /// The variables that it alone gets.
    pub assignments: Vec<Assignment>,
    pub redirects: Vec<Redirect>,
    /// From the program to the last argument.
    pub range: TextRange,
    /// The same, with the assignments in front.
    pub full_range: TextRange,
}

#[derive(Debug)]
pub struct Assignment {
    pub name: CompactString,
    pub value: Word,
    pub update: Update,
    pub range: TextRange,
}

/// What an assignment does with the variable's old value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    Replace,
    /// `+=`.
    Append,
    /// A name alone after `export` or `local`.
    Keep,
    /// An item of an array is set, or `declare` gives the variable a type. The value is then not followed.
    Obscure,
    /// `declare -n`: the value is the name of another variable, for which this one then stands.
    Refer,
}

#[derive(Debug)]
pub enum Redirect {
    /// Standard output goes to this file.
    Output(Word),
    /// It goes to the end of this file.
    Append(Word),
    /// Standard output joins another stream, as with `>&2`.
    Diverted(Word),
    /// Standard input is the script's here-document of this index.
    HereDocument(usize),
    HereString(Word),
    /// Standard input is this file.
    Input(Word),
    Other(Word),
}

impl Redirect {
    pub fn word(&self) -> Option<&Word> {
        match self {
            Redirect::HereDocument(_) => None,
            Redirect::Output(word)
            | Redirect::Append(word)
            | Redirect::Diverted(word)
            | Redirect::HereString(word)
            | Redirect::Input(word)
            | Redirect::Other(word) => Some(word),
        }
    }
}

impl Assignment {
    /// Reads `NAME=value`, or gives the word back.
    pub(super) fn of(mut word: Word) -> Result<Self, Word> {
        let closes_subscript = word.parts.iter().filter_map(WordPart::literal).any(|text| text.contains("]="));
        let Some(WordPart::Literal(text, range)) = word.parts.first_mut() else { return Err(word) };
        let length = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
        if length == 0 || text.starts_with(|c: char| c.is_ascii_digit()) {
            return Err(word);
        }
        let (update, operator_length) = match &text.as_bytes()[length..] {
            [b'=', ..] => (Update::Replace, 1),
            [b'+', b'=', ..] => (Update::Append, 2),
            [b'[', ..] if closes_subscript => (Update::Obscure, 1),
            _ => return Err(word),
        };
        let name = text[..length].into();
        *text = text[length + operator_length..].into();
        range.start += (length + operator_length) as u32;
        let (whole, value_range) = (word.range, TextRange { start: range.start, end: word.range.end });
        if text.is_empty() {
            word.parts.remove(0);
            word.quoting.remove(0);
        }
        Ok(Self { name, range: whole, update, value: word.finish(value_range) })
    }
}

impl SimpleCommand {
    /// Gives nothing without words.
    pub(super) fn new(mut words: Vec<Word>, assignments: Vec<Assignment>, redirects: Vec<Redirect>) -> Option<Self> {
        let range = words.first()?.range.to(words.last()?.range);
        let full_range = assignments.first().map_or(range, |assignment| assignment.range.to(range));
        words.shrink_to_fit();
        Some(Self { words, assignments, redirects, range, full_range })
    }

    /// The name of its first word without the folder; empty if that is computed.
    pub fn program(&self) -> &str {
        self.word(0).rsplit('/').next().unwrap_or_default()
    }

    /// The nth word if it is plain text, else the empty string.
    pub fn word(&self, index: usize) -> &str {
        self.words.get(index).and_then(Word::literal).unwrap_or_default()
    }

    pub fn arguments(&self) -> &[Word] {
        self.words.get(1..).unwrap_or_default()
    }

    pub fn has_argument(&self, argument: &str) -> bool {
        self.arguments().iter().any(|word| word.literal() == Some(argument))
    }

    /// The file to which it sends standard output.
    pub fn output(&self) -> Option<&Word> {
        self.redirects
            .iter()
            .rev()
            .find_map(|it| if let Redirect::Output(file) | Redirect::Append(file) = it { Some(file) } else { None })
    }
}
