//! What counts as a command, a comment and a bashism.

use osdc_syntax::shell::{Bashism, Script, Statement, Update};
use osdc_syntax::{Arenas, FileId, yaml};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn parse(script: &str) -> Script {
    let text = format!("|\n  {}\n", script.replace('\n', "\n  "));
    let arenas = Arenas::default();
    let root = yaml::parse(&arenas.get(), FileId(0), &text, "").expect("valid YAML").root;
    Script::parse(root.and_then(|root| root.scalar()).expect("a scalar"))
}

fn runs_docker(script: &str) -> bool {
    let parsed = parse(script);
    assert!(parsed.is_whole(), "{script:?} was not read whole");
    parsed.commands().iter().any(|command| (command.word(0), command.word(1)) == ("docker", "run"))
}

#[test]
fn text_is_not_a_command() {
    for script in [
        "# docker run x",
        "echo 'docker run x'",
        "cat <<EOF\ndocker run x\nEOF",
        "cat <<-'A' <<B\n$(docker run x)\n\tA\ndocker run x\nB",
        "echo \"a; docker run\"",
        "echo ${{ format('; docker run {0}', 1) }}",
        "a=(docker run)",
    ] {
        assert!(!runs_docker(script), "in {script:?}");
    }
}

#[test]
fn commands_are_found_in_every_kind_of_statement() {
    for script in [
        "id=$(docker run ${{ a.b }})",
        "id=`docker run x`",
        "A=1 docker run x 2>&1 | tee log",
        "cd x && docker \\\n  run y",
        "\"dock\"er 'run'",
        "if a; then b; elif ! c; then docker run; else d; fi > log",
        "case $a in (b|c) ;; *) docker run;; esac",
        "for a in b c\ndo docker run; done",
        "for ((i = 0; i < 3; i++)); do docker run; done",
        "while read -r a; do docker run; done < <(ls)",
        "f() { docker run; }",
        "function f {\n(docker run)\n}",
        "[[ $a =~ ^(b|c)$ && -n ${d:-\"}\"} ]] && docker run",
        "cat <<EOF | sh\nit's\nEOF\ndocker run",
        "export A=\"$(echo \")\"; docker run)\"",
    ] {
        assert!(runs_docker(script), "in {script:?}");
    }
}

#[test]
fn nothing_after_a_syntax_error_is_a_command() {
    let script = parse("ls\nif a; then b; done\ndocker run # why");
    assert!(!script.is_whole());
    assert_eq!(script.commands().iter().map(|command| command.program()).collect::<Vec<_>>(), ["ls"]);
    assert_eq!(script.comments.len(), 1);
}

#[test]
fn a_hash_starts_a_comment_only_at_the_start_of_a_word() {
    let text = "echo a#b \"c # d\" ${#e} '#' # one\r\n# two\ncat <<E\n# text\nE\n";
    let comments: Vec<_> = Script::parse_text(text).comments.iter().map(|range| range.of(text)).collect();
    assert_eq!(comments, ["# one", "# two"]);
}

#[test]
fn bashisms_are_syntax_not_text() {
    let found = |script| parse(script).bashisms.iter().map(|found| found.1).collect::<Vec<_>>();
    assert_eq!(
        found("set -euo pipefail\n[[ -f a ]]\nb=(1 2)\nsource c\npopd"),
        [
            Bashism::Pipefail,
            Bashism::DoubleBrackets,
            Bashism::Array,
            Bashism::CommonBuiltin("source"),
            Bashism::Builtin("popd")
        ]
    );
    assert_eq!(
        found("a=${b::7}${c//d/e}${f,,}${!g}\n[ a == b ]\nfor ((;;)); do :; done"),
        [
            Bashism::Slice,
            Bashism::Slice,
            Bashism::Expansion,
            Bashism::Expansion,
            Bashism::DoubleEquals,
            Bashism::Arithmetic
        ]
    );
    assert_eq!(found("echo ${a:-b} ${a:+/} ${a%/*} ${#a} ${!} '${a:1}' $((1))\n((a) || (b))"), []);
    assert_eq!(found("grep '[[:space:]]' a\n[ -f a ]\necho pipefail # pushd"), []);
}

#[test]
fn a_declaration_is_an_assignment() {
    let script = parse("export A=3.10 B");
    let [Statement::Assign(_, assignments)] = script.body.as_slice() else { panic!("{script:?}") };
    assert_eq!((assignments[0].name.as_str(), assignments[0].value.literal()), ("A", Some("3.10")));
    assert_eq!((assignments[1].name.as_str(), assignments[1].update), ("B", Update::Keep));
}

#[test]
fn deep_nesting_is_an_error_and_not_a_crash() {
    for opener in ["a=(", "$(", "(\n", "{ ", "\"${a:-", "if ", "f() ", "time ( "] {
        assert!(!Script::parse_text(&opener.repeat(20_000)).is_whole(), "{opener}");
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(3), cases: 2000, failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_range_lies_on_characters(text in "(if |then |fi|case |in |esac|<<E|E|\\[\\[ |\\]\\]|[a=é$(){}'\"`\\\\|&;<>#\n ]){0,24}") {
        let script = Script::parse_text(&text);
        let words = script.words().into_iter().map(|word| word.range);
        for range in words.chain(script.comments.iter().copied()).chain(script.bashisms.iter().map(|it| it.0)) {
            prop_assert!(text.get(range.range()).is_some(), "{range:?}");
        }
    }
}
