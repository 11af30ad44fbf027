//! The shell's patterns. Unlike the globs of files, `*` here also matches `/`, and a match may be a part of a text.

use osdc_contract::UNKNOWN;
use osdc_syntax::shell::Matches;

/// Matching takes the product of the lengths of text and pattern, and replacing takes that for each place.
const MAX_STEPS: usize = 1 << 22;

#[derive(Clone, Debug, PartialEq)]
enum Token {
    Character(char),
    AnyCharacter,
    AnyText,
    /// Ranges of characters, and whether it is the others that match.
    Class(Vec<(char, char)>, bool),
}

#[derive(Clone, Debug)]
pub(super) struct Pattern(Vec<Token>);

/// Backslashes make these plain in a pattern and in a regular expression alike.
pub(crate) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        escaped.extend("\\*?[](){}|^$.+".contains(character).then_some('\\'));
        escaped.push(character);
    }
    escaped
}

/// Whether the text is these pieces, with anything between each and the next.
pub(super) fn is_made_of<'p>(text: &str, mut pieces: impl DoubleEndedIterator<Item = &'p str>) -> bool {
    let Some(rest) = text.strip_prefix(pieces.next().unwrap_or_default()) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    let Some(middle) = rest.strip_suffix(last) else { return false };
    pieces.try_fold(middle, |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
}

/// Gives nothing if the answer depends on what is not known.
pub(super) fn matches(pattern: &str, text: &str) -> Option<bool> {
    // Most patterns have only stars, and need no tokens.
    if !pattern.contains(['?', '[', '\\', '(', UNKNOWN]) {
        let is_sure = is_made_of(text, pattern.split('*'));
        if is_sure || !text.contains(UNKNOWN) {
            return Some(is_sure);
        }
        if pattern.starts_with('*') && pattern.ends_with('*') {
            return None;
        }
    }
    Pattern::new(pattern)?.matches(text)
}

impl Token {
    fn takes(&self, character: char) -> bool {
        match self {
            Token::Character(own) => *own == character,
            Token::AnyCharacter | Token::AnyText => true,
            Token::Class(ranges, is_negated) => {
                ranges.iter().any(|(first, last)| (*first..=*last).contains(&character)) != *is_negated
            }
        }
    }
}

/// What follows `[`, and the text after its `]`.
fn class(text: &str) -> Option<(Token, &str)> {
    let (is_negated, mut rest) = text.strip_prefix(['!', '^']).map_or((false, text), |rest| (true, rest));
    let mut ranges = Vec::new();
    loop {
        if let Some((name, after)) = rest.strip_prefix("[:").and_then(|it| it.split_once(":]")) {
            ranges.extend_from_slice(match name {
                "digit" => &[('0', '9')],
                "lower" => &[('a', 'z')],
                "upper" => &[('A', 'Z')],
                "alpha" => &[('a', 'z'), ('A', 'Z')],
                "alnum" => &[('a', 'z'), ('A', 'Z'), ('0', '9')],
                "space" => &[('\t', '\r'), (' ', ' ')],
                "blank" => &[('\t', '\t'), (' ', ' ')],
                "punct" => &[('!', '/'), (':', '@'), ('[', '`'), ('{', '~')],
                "xdigit" => &[('a', 'f'), ('A', 'F'), ('0', '9')],
                _ => &[(' ', char::MAX)],
            });
            rest = after;
            continue;
        }
        let mut characters = rest.chars();
        let first = match characters.next()? {
            ']' if !ranges.is_empty() => return Some((Token::Class(ranges, is_negated), characters.as_str())),
            '\\' => characters.next()?,
            first => first,
        };
        let is_range = characters.as_str().starts_with('-') && !characters.as_str().starts_with("-]");
        ranges.push((first, if is_range { characters.nth(1)? } else { first }));
        rest = characters.as_str();
    }
}

impl Pattern {
    /// Gives nothing for a pattern that is not known in full, or that is an extended one.
    pub fn new(text: &str) -> Option<Self> {
        let (mut tokens, mut characters) = (Vec::new(), text.chars());
        while let Some(character) = characters.next() {
            tokens.push(match character {
                UNKNOWN => return None,
                '@' | '!' | '+' | '*' | '?' if characters.as_str().starts_with('(') => return None,
                '*' => Token::AnyText,
                '?' => Token::AnyCharacter,
                '\\' => Token::Character(characters.next().unwrap_or('\\')),
                '[' if let Some((class, rest)) = class(characters.as_str()) => {
                    characters = rest.chars();
                    class
                }
                plain => Token::Character(plain),
            });
        }
        Some(Self(tokens))
    }

    /// Gives nothing if the answer depends on what the unknown parts of the text are.
    pub fn matches(&self, text: &str) -> Option<bool> {
        if text.len().saturating_mul(self.0.len()) > MAX_STEPS {
            return None;
        }
        if self.starts_otherwise(text) {
            return Some(false);
        }
        let is_whole = |is_hopeful| self.ends(text.chars(), is_hopeful).last() == Some(&text.len());
        let is_sure = is_whole(false);
        if is_sure || !text.contains(UNKNOWN) {
            return Some(is_sure);
        }
        (!is_whole(true)).then_some(false)
    }

    /// Most tests are of a word against the arms of a `case`, and fail within a few characters.
    fn starts_otherwise(&self, text: &str) -> bool {
        let tokens = self.0.iter().take_while(|token| **token != Token::AnyText);
        tokens.zip(text.chars().take_while(|it| *it != UNKNOWN)).any(|(token, character)| !token.takes(character))
    }

    /// The lengths of the starts of the text that match. An unknown part is taken for whatever helps if `is_hopeful`,
    /// and otherwise only a `*` passes it.
    fn ends(&self, text: impl Iterator<Item = char>, is_hopeful: bool) -> Vec<usize> {
        // `alive[n]` says that the first n tokens can match the text so far.
        let (tokens, mut alive) = (&self.0, vec![false; self.0.len() + 1]);
        let (mut ends, mut length, mut text) = (Vec::new(), 0, text);
        alive[0] = true;
        loop {
            (0..tokens.len()).for_each(|at| alive[at + 1] |= alive[at] && tokens[at] == Token::AnyText);
            ends.extend(alive[tokens.len()].then_some(length));
            let Some(character) = text.next().filter(|_| alive.contains(&true)) else { return ends };
            length += character.len_utf8();
            if character == UNKNOWN && is_hopeful {
                (0..tokens.len()).for_each(|at| alive[at + 1] |= alive[at]);
                continue;
            }
            alive[tokens.len()] = false;
            for (at, token) in tokens.iter().enumerate().rev().filter(|(_, token)| **token != Token::AnyText) {
                alive[at + 1] |= std::mem::take(&mut alive[at]) && character != UNKNOWN && token.takes(character);
            }
        }
    }

    pub fn replace(mut self, text: &str, matches: Matches, replacement: &str) -> Option<String> {
        let places = if matches!(matches, Matches::First | Matches::All) { text.len() } else { 1 };
        // In newer versions of bash, `&` stands for the match.
        if text.len().saturating_mul(self.0.len()).saturating_mul(places) > MAX_STEPS || replacement.contains('&') {
            return None;
        }
        let is_longest = matches!(matches, Matches::LongestAtStart | Matches::LongestAtEnd);
        let pick = |ends: Vec<usize>| if is_longest { ends.last().copied() } else { ends.first().copied() };
        let replaced = match matches {
            Matches::ShortestAtStart | Matches::LongestAtStart => {
                pick(self.ends(text.chars(), false)).map(|length| format!("{replacement}{}", &text[length..]))
            }
            Matches::ShortestAtEnd | Matches::LongestAtEnd => {
                self.0.reverse();
                let length = pick(self.ends(text.chars().rev(), false));
                length.map(|length| format!("{}{replacement}", &text[..text.len() - length]))
            }
            Matches::First | Matches::All => Some(self.replace_inside(text, matches == Matches::All, replacement)),
        };
        Some(replaced.unwrap_or_else(|| text.to_owned()))
    }

    fn replace_inside(&self, text: &str, is_repeated: bool, replacement: &str) -> String {
        if text.is_empty() && !self.0.is_empty() && self.matches("") == Some(true) {
            return replacement.to_owned();
        }
        let (mut result, mut rest) = (String::new(), text);
        while let Some(first) = rest.chars().next() {
            let Some(length) = self.ends(rest.chars(), false).pop().filter(|length| *length > 0) else {
                result.push(first);
                rest = &rest[first.len_utf8()..];
                continue;
            };
            result.push_str(replacement);
            rest = &rest[length..];
            if !is_repeated {
                break;
            }
        }
        result + rest
    }
}
