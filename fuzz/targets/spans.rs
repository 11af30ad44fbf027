//! Any part of any scalar maps to characters of the file, and a word that is written as it reads maps to itself.

#![no_main]

use osdc_syntax::yaml::{self, Style};
use osdc_syntax::{Arenas, FileId};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Ok((text, _)) = osdc_syntax::decode(data.to_vec()) else { return };
    let arenas = Arenas::default();
    let document = match yaml::parse(&arenas.get(), FileId(0), &text, "#") {
        Ok(document) => document,
        Err(error) => return assert!(text.get(error.span.range()).is_some()),
    };
    assert!(document.comments.iter().all(|comment| text[comment.range()].starts_with('#')));
    let Some(root) = document.root else { return };
    root.each_scalar(&mut |scalar| {
        for (start, word) in scalar.text.match_indices(|c: char| !c.is_whitespace()).take(64) {
            let span = scalar.at((start..start + word.len()).into()).span();
            let written = &text[span.range()];
            let may_be_escaped = matches!(scalar.style, Style::DoubleQuoted | Style::SingleQuoted);
            assert!(scalar.span.contains(span) && (written == word || may_be_escaped), "{word:?} is at {written:?}");
        }
    });
});
