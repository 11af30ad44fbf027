//! Splits an expression into tokens.

use super::Comparison;
use crate::{TextRange, number};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token {
    Word,
    Number(f64),
    String,
    Compare(Comparison),
    And,
    Or,
    /// One of `( ) [ ] , . * !`.
    Punctuation(u8),
    UnclosedString,
    Invalid,
    End,
}

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    text: &'a str,
    offset: usize,
    after_operand: bool,
}

impl<'a> Lexer<'a> {
    /// Reads `text` from `offset` to its end.
    pub fn new(text: &'a str, offset: usize) -> Self {
        Self { text, offset, after_operand: false }
    }

    pub fn next(&mut self) -> (Token, TextRange) {
        let rest = self.text[self.offset..].trim_start();
        let start = self.text.len() - rest.len();
        let (token, length) = match rest.as_bytes() {
            [] => (Token::End, 0),
            [b'&', b'&', ..] => (Token::And, 2),
            [b'|', b'|', ..] => (Token::Or, 2),
            [b'=', b'=', ..] => (Token::Compare(Comparison::Equal), 2),
            [b'!', b'=', ..] => (Token::Compare(Comparison::NotEqual), 2),
            [b'<', b'=', ..] => (Token::Compare(Comparison::LessOrEqual), 2),
            [b'>', b'=', ..] => (Token::Compare(Comparison::GreaterOrEqual), 2),
            [b'<', ..] => (Token::Compare(Comparison::Less), 1),
            [b'>', ..] => (Token::Compare(Comparison::Greater), 1),
            [b'&' | b'|' | b'=', ..] => (Token::Invalid, 1),
            [b'.', ..] if self.after_operand => (Token::Punctuation(b'.'), 1),
            [mark @ (b'(' | b')' | b'[' | b']' | b',' | b'*' | b'!'), ..] => (Token::Punctuation(*mark), 1),
            [b'\'', ..] => string(rest),
            [b'0'..=b'9' | b'.' | b'+' | b'-', ..] => {
                let length = run_length(rest, |next| next != '.' && ends_word(next));
                (number::parse_in_expression(&rest[..length]).map_or(Token::Invalid, Token::Number), length)
            }
            _ => {
                let valid = rest.bytes().take_while(|b| b.is_ascii_alphanumeric() || matches!(b, b'_' | b'-')).count();
                let invalid = run_length(&rest[valid..], ends_word);
                (if invalid == 0 { Token::Word } else { Token::Invalid }, valid + invalid)
            }
        };
        self.offset = start + length;
        self.after_operand = matches!(token, Token::Word | Token::String | Token::Punctuation(b')' | b']' | b'*'));
        (token, (start..self.offset).into())
    }
}

fn ends_word(next: char) -> bool {
    next.is_whitespace() || matches!(next, '(' | ')' | '[' | ']' | ',' | '.' | '!' | '<' | '>' | '=' | '&' | '|')
}

fn run_length(text: &str, ends: impl Fn(char) -> bool) -> usize {
    text.find(ends).unwrap_or(text.len())
}

fn string(rest: &str) -> (Token, usize) {
    let mut offset = 1;
    while let Some(quote) = rest[offset..].find('\'') {
        offset += quote + 1;
        if !rest[offset..].starts_with('\'') {
            return (Token::String, offset);
        }
        offset += 1;
    }
    (Token::UnclosedString, rest.len())
}
