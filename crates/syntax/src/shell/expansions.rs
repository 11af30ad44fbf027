//! Reads `${ }`.

use compact_str::CompactString;

use super::cursor::Parser;
use super::words::Within;
use super::{Absence, Bashism, Expansion, Matches, Operation, Recase, Subscript, Word, WordPart};

const TRIMS: [(&str, Matches); 4] = [
    ("##", Matches::LongestAtStart),
    ("#", Matches::ShortestAtStart),
    ("%%", Matches::LongestAtEnd),
    ("%", Matches::ShortestAtEnd),
];
const REPLACEMENTS: [(&str, Matches); 4] =
    [("//", Matches::All), ("/#", Matches::LongestAtStart), ("/%", Matches::LongestAtEnd), ("/", Matches::First)];
const RECASINGS: [(&str, Recase); 4] =
    [("^^", Recase::Upper), (",,", Recase::Lower), ("^", Recase::UpperFirst), (",", Recase::LowerFirst)];

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl Parser<'_> {
    /// A variable's name, a number of up to `digits`, or a special parameter such as `@`.
    pub(super) fn name(&mut self, digits: usize) -> CompactString {
        let next = self.expressions.partition_point(|expression| (expression.start as usize) < self.at);
        let limit = self.expressions.get(next).map_or(usize::MAX, |expression| expression.start as usize - self.at);
        let rest = self.rest().iter().take(limit);
        let length = match self.peek() {
            Some(b'0'..=b'9') => rest.take(digits).take_while(|byte| byte.is_ascii_digit()).count(),
            Some(b'@' | b'*' | b'#' | b'?' | b'$' | b'!' | b'-') => 1,
            _ => rest.take_while(|byte| is_in_name(**byte)).count(),
        };
        self.at += length;
        self.text.get(self.at - length..self.at).unwrap_or_default().into()
    }

    /// From the opening brace to past the closing one.
    pub(super) fn braces(&mut self, is_quoted: bool) -> Option<WordPart> {
        let start = self.at - 1;
        self.at += 1;
        let leading = match self.rest() {
            [b'#', next, ..] if is_in_name(*next) || matches!(next, b'@' | b'*') => Some(Operation::Length),
            [b'!', next, ..] if is_in_name(*next) => Some(Operation::Indirect),
            _ => None,
        };
        self.at += usize::from(leading.is_some());
        let name = self.name(usize::MAX);
        let subscript = self.subscript()?;
        let is_replacement = self.peek() == Some(b'/');
        let trailing = self.operation(is_quoted)?;
        self.expect("}")?;
        let is_indirect = matches!(leading, Some(Operation::Indirect));
        if is_indirect || subscript.is_some() || matches!(trailing, Operation::Recase(_)) {
            self.note(start, Bashism::Expansion);
        } else if is_replacement || matches!(trailing, Operation::Slice(..)) {
            self.note(start, Bashism::Slice);
        }
        let operation = match (leading, trailing) {
            (None, operation) | (Some(operation), Operation::Value) => operation,
            (Some(_), _) => Operation::Other,
        };
        Some(match (subscript, operation) {
            (None, Operation::Value) => WordPart::Variable(name),
            (subscript, operation) => WordPart::Expansion(Box::new(Expansion { name, subscript, operation })),
        })
    }

    fn subscript(&mut self) -> Option<Option<Subscript>> {
        let subscript = match () {
            () if self.eat("[@]") => Subscript::Each,
            () if self.eat("[*]") => Subscript::Joined,
            () if self.eat("[") => {
                Subscript::Index(self.word_within(Within::Braces(b']')).inspect(|_| _ = self.eat("]"))?)
            }
            () => return Some(None),
        };
        Some(Some(subscript))
    }

    fn eat_any<T: Copy>(&mut self, operators: &[(&str, T)]) -> Option<T> {
        operators.iter().find(|(operator, _)| self.eat(operator)).map(|(_, meaning)| *meaning)
    }

    /// What follows the name, up to the closing brace.
    fn operation(&mut self, is_quoted: bool) -> Option<Operation> {
        const REST: Within = Within::Braces(b'}');
        match self.rest() {
            [b'}', ..] => return Some(Operation::Value),
            [b':', b'-' | b'=' | b'+' | b'?', ..] | [b'-' | b'=' | b'+' | b'?', ..] => return self.test(is_quoted),
            _ => {}
        }
        if let Some(matches) = self.eat_any(&TRIMS) {
            return Some(Operation::Replace(matches, self.word_within(REST)?, Word::default()));
        }
        if let Some(matches) = self.eat_any(&REPLACEMENTS) {
            let pattern = self.word_within(Within::Braces(b'/'))?;
            self.eat("/");
            return Some(Operation::Replace(matches, pattern, self.word_within(REST)?));
        }
        if self.eat(":") {
            let offset = self.word_within(Within::Braces(b':'))?;
            let length = if self.eat(":") { Some(self.word_within(REST)?) } else { None };
            return Some(Operation::Slice(offset, length));
        }
        let (recase, rest) = (self.eat_any(&RECASINGS), self.word_within(REST)?);
        Some(recase.filter(|_| rest.parts.is_empty()).map_or(Operation::Other, Operation::Recase))
    }

    /// An operation that depends on whether the variable is there.
    fn test(&mut self, is_quoted: bool) -> Option<Operation> {
        let absence = if self.eat(":") { Absence::UnsetOrEmpty } else { Absence::Unset };
        let operator = self.peek()?;
        self.at += 1;
        let word = self.word_within(if is_quoted { Within::QuotedBraces } else { Within::Braces(b'}') })?;
        Some(match operator {
            b'-' => Operation::Fallback(absence, word),
            b'=' => Operation::Assign(absence, word),
            b'+' => Operation::Alternative(absence, word),
            _ => Operation::Require(absence),
        })
    }
}
