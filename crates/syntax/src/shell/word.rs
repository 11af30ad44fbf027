//! A word, as the parts that the shell expands.

use compact_str::CompactString;
use smallvec::SmallVec;

use super::Statement;
use crate::TextRange;

#[derive(Debug, Default)]
pub struct Word {
    /// With quotes and backslashes removed.
    pub parts: SmallVec<[WordPart; 1]>,
    /// For each part, whether quotes or a backslash keep it from being split and from acting as a pattern.
    pub(super) quoting: SmallVec<[bool; 16]>,
    pub range: TextRange,
    /// It has quotes, so it is a word even when it comes out empty.
    pub is_quoted: bool,
    /// The whole text, if several parts make it and all are plain.
    joined: Option<Box<str>>,
}

#[derive(Debug)]
pub enum WordPart {
    /// Text, and the range that spells exactly it.
    Literal(CompactString, TextRange),
    /// The text that `$'…'` stands for.
    Decoded(CompactString),
    Variable(CompactString),
    Expansion(Box<Expansion>),
    /// A `${{ }}`, braces included.
    Expression(TextRange),
    /// `$( )` or backquotes.
    Substitution(Vec<Statement>),
    /// `<( )` or `>( )`.
    Pipe(Vec<Statement>),
    Array(Vec<Word>),
    /// `$(( ))`, with the text between the parentheses.
    Arithmetic(Box<Word>),
    /// Anything else, such as an extended pattern.
    Computed,
}

/// `${NAME:-fallback}` and the other forms that do more than read the variable.
#[derive(Debug)]
pub struct Expansion {
    pub name: CompactString,
    pub subscript: Option<Subscript>,
    pub operation: Operation,
}

#[derive(Debug)]
pub enum Subscript {
    /// `[@]`.
    Each,
    /// `[*]`.
    Joined,
    Index(Word),
}

/// When a variable counts as absent: `${a-b}` or `${a:-b}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Absence {
    Unset,
    UnsetOrEmpty,
}

/// Which matches of a pattern an operation removes or replaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Matches {
    ShortestAtStart,
    LongestAtStart,
    ShortestAtEnd,
    LongestAtEnd,
    First,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Recase {
    Upper,
    Lower,
    UpperFirst,
    LowerFirst,
}

#[derive(Debug)]
pub enum Operation {
    /// Nothing but the subscript.
    Value,
    /// `:-` or `-`.
    Fallback(Absence, Word),
    /// `:=` or `=`.
    Assign(Absence, Word),
    /// `:+` or `+`.
    Alternative(Absence, Word),
    /// `:?` or `?`.
    Require(Absence),
    /// A pattern and its replacement, which is empty for `#` and `%`.
    Replace(Matches, Word, Word),
    /// An offset and a length.
    Slice(Word, Option<Word>),
    Length,
    Recase(Recase),
    /// `${!name}`.
    Indirect,
    Other,
}

impl Word {
    /// An unquoted word of plain text.
    pub(super) fn plain(text: &str, range: TextRange) -> Self {
        let mut word = Self::default();
        word.push(WordPart::Literal(text.into(), range), false);
        word.finish(range)
    }

    pub(super) fn push(&mut self, part: WordPart, is_quoted: bool) {
        self.parts.push(part);
        self.quoting.push(is_quoted);
    }

    pub(super) fn finish(self, range: TextRange) -> Self {
        let is_joined = self.parts.len() > 1 && self.parts.iter().all(|part| part.literal().is_some());
        let joined = is_joined.then(|| self.parts.iter().filter_map(WordPart::literal).collect::<String>().into());
        Self { range, joined, ..self }
    }

    /// Each part, with whether it is quoted.
    pub fn quoted_parts(&self) -> impl Iterator<Item = (&WordPart, bool)> {
        self.parts.iter().zip(self.quoting.iter().copied())
    }

    pub fn literal(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [] => Some(""),
            [only] => only.literal(),
            _ => self.joined.as_deref(),
        }
    }

    /// Its text, if it has no quotes, backslashes or expansions, as an operator of the shell must not.
    pub fn bare(&self) -> Option<&str> {
        match (self.parts.as_slice(), self.quoting.as_slice()) {
            ([WordPart::Literal(text, _)], [false]) => Some(text),
            _ => None,
        }
    }

    /// The plain text that it starts with.
    pub fn prefix(&self) -> &str {
        self.joined.as_deref().or_else(|| self.parts.first()?.literal()).unwrap_or_default()
    }

    pub fn contains(&self, needle: &str) -> bool {
        self.parts.iter().filter_map(WordPart::literal).any(|text| text.contains(needle))
    }

    pub fn has_substitution(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, WordPart::Substitution(_)))
    }

    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match part {
            WordPart::Variable(name) => Some(name.as_str()),
            WordPart::Expansion(expansion) => Some(expansion.name.as_str()),
            _ => None,
        })
    }

    /// Visits the statements of its substitutions, at any depth.
    pub(super) fn walk<'s>(&'s self, visit: &mut impl FnMut(&'s Statement)) {
        for part in &self.parts {
            match part {
                WordPart::Substitution(body) | WordPart::Pipe(body) => body.iter().for_each(|inner| inner.walk(visit)),
                WordPart::Array(items) => items.iter().for_each(|item| item.walk(visit)),
                WordPart::Arithmetic(text) => text.walk(visit),
                WordPart::Expansion(expansion) => expansion.operation.words().for_each(|word| word.walk(visit)),
                _ => {}
            }
        }
    }
}

impl WordPart {
    pub fn literal(&self) -> Option<&str> {
        match self {
            WordPart::Literal(text, _) | WordPart::Decoded(text) => Some(text),
            _ => None,
        }
    }
}

impl Operation {
    /// The words that stand inside the braces.
    pub fn words(&self) -> impl Iterator<Item = &Word> {
        let words = match self {
            Operation::Fallback(_, word) | Operation::Assign(_, word) | Operation::Alternative(_, word) => {
                [Some(word), None]
            }
            Operation::Replace(_, pattern, replacement) => [Some(pattern), Some(replacement)],
            Operation::Slice(offset, length) => [Some(offset), length.as_ref()],
            _ => [None, None],
        };
        words.into_iter().flatten()
    }
}
