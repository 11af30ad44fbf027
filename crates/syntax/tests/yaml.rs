//! The tree and its spans.

use osdc_syntax::yaml::{self, ErrorKind, Node, Typed};
use osdc_syntax::{Arenas, FileId};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// The source text under the span of `needle`, which is looked up in the value of the key `k`.
fn source_of(text: &str, needle: &str) -> String {
    let arenas = Arenas::default();
    let document = yaml::parse(&arenas.get(), FileId(0), text, "").expect("valid YAML");
    let scalar = document.root.and_then(|root| root.get("k")?.scalar()).expect("a scalar under `k`");
    let start = scalar.text.find(needle).expect("the needle");
    text[scalar.at((start..start + needle.len()).into()).span().range()].to_owned()
}

fn error_of(text: &str) -> yaml::Error {
    yaml::parse(&Arenas::default().get(), FileId(0), text, "").expect_err("an error")
}

#[test]
fn parts_of_scalars_map_to_the_file_in_every_style() {
    for text in [
        "k: a target b",
        "k: 'it''s target'",
        "é: 1\nk: \"\\u00e9\\n\\\" \\\n  \\ target\"",
        "k: | # target\n  one\n\n    é target\nnext: 1",
        "k: >-\r\n  one\r\n  target\r\n",
        "k: one\n  two\n  target\n",
        "{k: &a \"\\x20target\"}",
    ] {
        assert_eq!(source_of(text, "target"), "target", "in {text:?}");
    }
    assert_eq!(source_of("k: \"a \\\"b\\\" c\"", "\"b\""), "\\\"b\\\"");
}

#[test]
fn entries_end_where_their_text_ends() {
    let text = "a:\nb: |\n  x\n\n# c\nc: &n [1, 2] # d\nd: *n\ne:\n  - f: 1\n\ng: |\nh: 1";
    let arenas = Arenas::default();
    let root = yaml::parse(&arenas.get(), FileId(0), text, "").unwrap().root.unwrap();
    let written: Vec<&str> = root.entries().iter().map(|entry| &text[entry.span.range()]).collect();
    assert_eq!(written, ["a:", "b: |\n  x", "c: &n [1, 2]", "d: *n", "e:\n  - f: 1", "g: |", "h: 1"]);
}

#[test]
fn plain_scalars_follow_the_core_schema() {
    let arenas = Arenas::default();
    let text = "[on, yes, True, ~, 3.10, '3.10', 0x1f, 1.2.3, !!str 1]";
    let root = yaml::parse(&arenas.get(), FileId(0), text, "").unwrap().root.unwrap();
    let types: Vec<Typed> = root.scalars().map(|scalar| scalar.typed()).collect();
    use Typed::{Bool, Null, Number, String};
    assert_eq!(types, [String, String, Bool(true), Null, Number(3.1), String, Number(31.0), String, String]);
}

#[test]
fn a_closing_bracket_may_stand_under_its_key() {
    let arenas = Arenas::default();
    let root = yaml::parse(&arenas.get(), FileId(0), "a:\n  b: [\n    1,\n  ]\n", "").unwrap().root.unwrap();
    assert_eq!(root.get("a").and_then(|a| a.get("b")).map(|b| b.items().len()), Some(1));
}

#[test]
fn a_plain_scalar_does_not_run_past_a_comment() {
    let text = "a:\n  b: one\n\t  # note\n    two\n";
    assert_eq!(&text[error_of(text).span.range()], "#");
    assert_eq!(source_of("k: one#1\n  target\n\t# note\n", "target"), "target");
}

#[test]
fn limits_are_errors_of_their_own_kind() {
    assert_eq!(error_of(&"[".repeat(10_000)).kind, ErrorKind::Limit);
    let mut bomb = "a0: &a0 [x, x]\n".to_owned();
    for level in 1..40 {
        bomb += &format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1);
    }
    assert_eq!(error_of(&bomb).kind, ErrorKind::Limit);
    assert!(error_of("a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> x\n").message.contains("merge conflict"));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    /// Whatever style a second YAML library chooses for a string, we read the same text and find its parts.
    #[test]
    fn agrees_with_a_second_reader(before in "[a-c '\"\\\\\n\t:#é😀]{0,30}", after in "[a-c '\"\n:#é]{0,90}") {
        let value = format!("{before}TARGET{after}");
        let text = yaml_serde::to_string(&std::collections::BTreeMap::from([("k", &value)])).unwrap();
        let arenas = Arenas::default();
        let root = yaml::parse(&arenas.get(), FileId(0), &text, "").unwrap().root.unwrap();
        prop_assert_eq!(root.get("k").and_then(Node::text), Some(value.as_str()));
        prop_assert_eq!(source_of(&text, "TARGET"), "TARGET");
    }
}
