//! Branch, tag and path filters.

/// Whether a list of patterns lets `name` through: the last pattern that matches decides, and `!` negates.
pub(crate) fn admits<'p>(patterns: impl Iterator<Item = &'p str>, name: &str) -> bool {
    patterns.fold(false, |admitted, pattern| match pattern.strip_prefix('!') {
        Some(negated) => admitted && !matches(negated, name),
        None => admitted || matches(pattern, name),
    })
}

/// Whether a `paths` pattern matches a file. Here `**/` may also stand for no folder at all.
pub fn path_matches(pattern: &str, path: &str) -> bool {
    /// Each doubles the spellings to try.
    const MAX_OPTIONAL: usize = 4;
    let parts: Vec<&str> = pattern.splitn(MAX_OPTIONAL + 1, "**/").collect();
    (0..1usize << (parts.len() - 1)).any(|kept| {
        let joints = (0..).map(|index| if kept >> index & 1 == 1 { "**/" } else { "" });
        matches(&parts.iter().zip(joints).flat_map(|(part, joint)| [*part, joint]).collect::<String>(), path)
    })
}

/// A name that the pattern matches.
pub(crate) fn example(pattern: &str) -> String {
    let (mut name, mut rest) = (String::new(), pattern.chars());
    while let Some(next) = rest.next() {
        match next {
            '*' => name.push('0'),
            '?' | '+' => {}
            '\\' => name.extend(rest.next()),
            '[' => name.extend(rest.by_ref().take_while(|it| *it != ']').reduce(|first, _| first)),
            plain => name.push(plain),
        }
    }
    name
}

/// Tracks the set of name prefixes that the pattern so far can match, so time stays quadratic.
pub(crate) fn matches(pattern: &str, name: &str) -> bool {
    // Most patterns are a plain start and then a star or nothing, and most names start otherwise.
    let (start, rest) =
        pattern.split_at(pattern.bytes().position(|it| b"*[\\?+".contains(&it)).unwrap_or(pattern.len()));
    match (name.strip_prefix(start), rest) {
        (Some(ending), "") => return ending.is_empty(),
        (Some(ending), "*") => return !ending.contains('/'),
        (None, rest) if !rest.starts_with('?') => return false,
        _ => {}
    }
    let name: Vec<char> = name.chars().collect();
    let mut reached = vec![false; name.len() + 1];
    reached[0] = true;
    let mut pattern = pattern.chars().peekable();
    while let Some(first) = pattern.next() {
        let mut class = vec![first];
        let mut crosses_slashes = false;
        match first {
            '*' => crosses_slashes = pattern.next_if_eq(&'*').is_some(),
            '[' => class = pattern.by_ref().take_while(|c| *c != ']').collect(),
            '\\' => class = pattern.next().into_iter().collect(),
            _ => {}
        }
        let accepts = |c: char| match first {
            '*' => crosses_slashes || c != '/',
            // With nothing before it to make optional, it stands for one character.
            '?' => c != '/',
            _ => class.contains(&c) || class.windows(3).any(|w| w[1] == '-' && (w[0]..=w[2]).contains(&c)),
        };
        let modifier = pattern.next_if(|c| matches!(c, '?' | '+'));
        let (optional, repeats) = (first == '*' || modifier == Some('?'), first == '*' || modifier == Some('+'));
        let mut next = if optional { reached.clone() } else { vec![false; reached.len()] };
        for (index, character) in name.iter().enumerate() {
            next[index + 1] |= (reached[index] || repeats && next[index]) && accepts(*character);
        }
        reached = next;
    }
    reached[name.len()]
}

#[cfg(test)]
mod tests {
    use super::{admits, matches, path_matches};

    #[test]
    fn a_double_star_may_be_no_folder() {
        assert!(path_matches("**/README.md", "README.md"));
        assert!(path_matches("docs/**/*.md", "docs/index.md"));
        assert!(path_matches("**/docs/**/*.md", "docs/api/index.md"));
        assert!(!path_matches("docs/*.md", "docs/api/index.md"));
    }

    #[test]
    fn patterns_follow_githubs_rules() {
        for (pattern, name, expected) in [
            ("ciflow/trunk/*", "ciflow/trunk/1", true),
            ("ciflow/*", "ciflow/trunk/1", false),
            ("ciflow/trunk/*", "ciflow/trunk", false),
            ("v*", "v", true),
            ("ciflow/**", "ciflow/trunk/1", true),
            ("v[0-9]+.[0-9]+-rc[0-9]+", "v2.13-rc1", true),
            ("v[0-9]+", "v", false),
            ("colou?r", "color", true),
            ("?.*.x", "2.17.x", true),
            ("main", "main-2", false),
            ("ab+", "a", false),
            ("a\\*", "ab", false),
        ] {
            assert_eq!(matches(pattern, name), expected, "{pattern} on {name}");
        }
    }

    #[test]
    fn the_last_match_wins() {
        assert!(!admits(["release/**", "!release/*-alpha"].into_iter(), "release/1-alpha"));
        assert!(admits(["!release/*-alpha", "release/**"].into_iter(), "release/1-alpha"));
    }
}
