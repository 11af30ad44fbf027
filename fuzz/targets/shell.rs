//! Any text can be read as shell, and every range of its tree lies on characters of the text.

#![no_main]

use osdc_syntax::TextRange;
use osdc_syntax::shell::{Script, WordPart};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let script = Script::parse_text(text);
    let written = |range: TextRange| text.get(range.range()).expect("a range on characters");
    for comment in &script.comments {
        assert!(written(*comment).starts_with('#') && !written(*comment).contains('\n'));
    }
    script.bashisms.iter().for_each(|(range, _)| _ = written(*range));
    script.assignments().iter().for_each(|it| _ = (written(it.range), written(it.value.range)));
    for command in script.commands() {
        written(command.range);
        assert!(command.words.iter().all(|word| command.range.contains(word.range)));
    }
    // An edit replaces such a range, and must hit nothing else.
    for part in script.words().iter().flat_map(|word| &word.parts) {
        if let WordPart::Literal(literal, range) = part {
            assert_eq!(written(*range), literal);
        }
    }
});
