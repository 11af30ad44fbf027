//! Comments in a language that nothing here parses, such as JavaScript, PowerShell or a `Makefile`.
//!
//! Of `set(name) // writes GITHUB_ENV`, the code is `set(name) `. Each line is judged alone, and what is in doubt is
//! code.

/// What a line starts with if it is all comment, apart from the marks that may also follow code.
const LINE_MARKS: [&str; 5] = ["* ", ":: ", "REM ", "rem ", "@rem "];

/// Each line of `source` up to its comment.
pub fn code(source: &str) -> impl Iterator<Item = &str> {
    source.lines().map(|line| &line[..comment_start(line)])
}

/// Where `text` stands in `source`, and is not a part of a longer word.
pub fn whole_matches(source: &str, text: &str) -> impl Iterator<Item = usize> {
    let is_letter = char::is_alphanumeric;
    source.match_indices(text).map(|(at, _)| at).filter(move |at| {
        let joins_before = text.starts_with(is_letter) && source[..*at].ends_with(is_letter);
        let joins_after = text.ends_with(is_letter) && source[at + text.len()..].starts_with(is_letter);
        !joins_before && !joins_after
    })
}

/// Whether `source` holds `text` as a whole, outside its comments.
pub fn code_holds(source: &str, text: &str) -> bool {
    source.contains(text) && code(source).any(|line| whole_matches(line, text).next().is_some())
}

fn comment_start(line: &str) -> usize {
    let words = line.trim_start();
    let is_block = words.starts_with("/*") && words.find("*/").is_none_or(|end| words[end + 2..].trim().is_empty());
    if is_block || LINE_MARKS.iter().any(|mark| words.starts_with(mark)) {
        return 0;
    }
    let (mut quote, mut previous) = (None, ' ');
    for (at, character) in line.char_indices() {
        match quote {
            Some(open) if character == open && previous != '\\' => quote = None,
            Some(_) => {}
            None if matches!(character, '"' | '\'' | '`') => quote = Some(character),
            None if previous.is_whitespace() && (character == '#' || line[at..].starts_with("//")) => return at,
            None => {}
        }
        previous = character;
    }
    line.len()
}

#[cfg(test)]
mod tests {
    use super::code_holds;

    #[test]
    fn neither_a_comment_nor_a_part_of_a_word_counts() {
        for line in [
            "# KEY",
            "a = 1  # KEY",
            "f('x'); // KEY",
            "/* KEY */",
            "/** KEY",
            " * KEY",
            "REM KEY",
            "#> KEY",
            "MONKEYS",
        ] {
            assert!(!code_holds(line, "KEY"), "{line}");
        }
    }

    #[test]
    fn a_mark_in_a_string_or_a_word_starts_no_comment() {
        let lines =
            [r#"f("a # b", KEY)"#, r"f('it\'s # b', KEY)", "get(http://a, KEY)", "this.#own = KEY", "/* a */ KEY"];
        for line in lines {
            assert!(code_holds(line, "KEY"), "{line}");
        }
    }
}
