//! Every range of a parsed expression, or of its error, lies on characters of the text.

#![no_main]

use osdc_syntax::expr::{Part, Template};
use osdc_syntax::{Arenas, TextRange};

libfuzzer_sys::fuzz_target!(|source: &str| {
    let (arenas, text) = (Arenas::default(), format!("${{{{{source}}}}}"));
    let check = |range: TextRange| assert!(text.get(range.range()).is_some());
    for part in Template::parse(&arenas.get(), &text).expect("an opening `${{`").parts {
        match *part {
            Part::Text(range) => check(range),
            Part::Invalid(range, error) => [range, error.range].into_iter().for_each(check),
            Part::Expr(whole, expr) => expr.walk(&mut |inner| {
                assert!(whole.contains(inner.range));
                check(inner.range);
                inner.path().into_iter().flatten().for_each(|name| check(name.range));
            }),
        }
    }
});
