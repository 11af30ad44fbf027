//! Names of which parts are not known, and globs.

use osdc_flow::Text;

/// Beyond this many characters, a name is taken to be anything.
const MAX_LENGTH: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Token {
    Char(char),
    /// Any text, or none.
    Any,
}

/// A set of names. Letter case does not count.
#[derive(Clone, Debug)]
pub struct NamePattern(Vec<Token>);

impl NamePattern {
    pub fn anything() -> Self {
        Self(vec![Token::Any])
    }

    /// All that a text may be, without the blanks around it.
    pub fn of(text: Text<'_>) -> Self {
        Self::joining(&text.stretches())
    }

    /// These stretches, with anything between them.
    pub fn joining(stretches: &[impl AsRef<str>]) -> Self {
        let mut tokens = Vec::new();
        for (index, stretch) in stretches.iter().map(AsRef::as_ref).enumerate() {
            let stretch = if index == 0 { stretch.trim_start() } else { stretch };
            let stretch = if index + 1 == stretches.len() { stretch.trim_end() } else { stretch };
            tokens.extend((index > 0).then_some(Token::Any));
            tokens.extend(stretch.chars().map(|c| Token::Char(c.to_ascii_lowercase())));
        }
        if tokens.len() > MAX_LENGTH { Self::anything() } else { Self(tokens) }
    }

    /// At least all that a glob matches. From the first bracket of any kind to the last, anything does.
    pub fn of_glob(text: Text<'_>) -> Self {
        let Self(mut tokens) = Self::of(text);
        let is_in = |token: &Token, set: &str| matches!(token, Token::Char(c) if set.contains(*c));
        if tokens.iter().any(|token| is_in(token, "!\\\n")) {
            return Self::anything();
        }
        if let Some(first) = tokens.iter().position(|token| is_in(token, "[{(")) {
            let last = tokens.iter().rposition(|token| is_in(token, "]})")).filter(|last| *last > first);
            // `@(a|b)` and `+(a)` start one character earlier.
            let start = first.saturating_sub(usize::from(is_in(&tokens[first], "(")));
            tokens.splice(start..last.map_or(tokens.len(), |last| last + 1), [Token::Any]);
        }
        Self(tokens.into_iter().map(|token| if is_in(&token, "*?") { Token::Any } else { token }).collect())
    }

    /// Whether some name is in both.
    pub fn meets(&self, other: &Self) -> bool {
        let (a, b) = (&self.0, &other.0);
        if !a.contains(&Token::Any) && !b.contains(&Token::Any) {
            return a == b;
        }
        // Whether the first `i` tokens of one and the first `j` of the other can have made the same text.
        let mut reached = vec![false; b.len() + 1];
        for i in 0..=a.len() {
            let above = reached.clone();
            for j in 0..=b.len() {
                let (last_a, last_b) = (i.checked_sub(1).map(|i| a[i]), j.checked_sub(1).map(|j| b[j]));
                let is_any = |token: Option<&Token>| token == Some(&Token::Any);
                reached[j] = (i, j) == (0, 0)
                    || i > 0 && above[j] && (is_any(last_a.as_ref()) || is_any(b.get(j)))
                    || j > 0 && reached[j - 1] && (is_any(last_b.as_ref()) || is_any(a.get(i)))
                    || i > 0 && j > 0 && above[j - 1] && last_a == last_b;
            }
        }
        reached[b.len()]
    }
}

#[cfg(test)]
mod tests {
    use super::NamePattern;

    #[test]
    fn patterns_meet_where_one_name_fits_both() {
        let pattern = |text: &str| NamePattern::joining(&text.split('*').collect::<Vec<_>>());
        for (a, b, expected) in [
            ("wheel", " Wheel\n", true),
            ("wheel", "wheels", false),
            ("wheel-*", "wheel-", true),
            ("wheel-*", "wheel", false),
            ("wheel-*", "*-linux", true),
            ("wheel-*", "sdist-*", false),
            ("*-linux", "*-macos", false),
            ("a*b*c", "a-c-b-c", true),
            ("a*b*c", "a-c-c", false),
            ("*", "", true),
        ] {
            assert_eq!(pattern(a).meets(&pattern(b)), expected, "{a} and {b}");
            assert_eq!(pattern(b).meets(&pattern(a)), expected, "{b} and {a}");
        }
    }
}
