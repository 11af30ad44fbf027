//! What counts as a command, and what guards it.

use osdc_syntax::shell::{Guard, Script, case_arms};
use osdc_syntax::{Arenas, FileId, yaml};

fn parse(script: &str) -> Script {
    let text = format!("|\n  {}\n", script.replace('\n', "\n  "));
    let arenas = Arenas::default();
    let root = yaml::parse(&arenas.get(), FileId(0), &text, "").expect("valid YAML").root;
    Script::parse(root.and_then(|root| root.scalar()).expect("a scalar"))
}

fn guard_of_docker(script: &str) -> Option<Guard> {
    parse(script).commands.iter().find(|command| command.is("docker run")).map(|command| command.guard)
}

#[test]
fn text_is_not_a_command() {
    for script in ["# docker run x", "echo 'docker run x'", "cat <<EOF\ndocker run x\nEOF", "echo \"a; docker run\""] {
        assert_eq!(guard_of_docker(script), None, "in {script:?}");
    }
}

#[test]
fn commands_are_found_behind_wrappers_and_in_substitutions() {
    for script in [
        "sudo -E docker run x",
        "id=$(docker run ${{ a.b }})",
        "A=1 timeout 5m /usr/bin/docker run x | tee log",
        "cd x && docker \\\n  run y",
    ] {
        assert_eq!(guard_of_docker(script), Some(Guard::None), "in {script:?}");
    }
}

#[test]
fn branches_guard_their_commands() {
    for script in [
        "if command -v docker; then docker run x; fi",
        "which docker && docker run x",
        "if a; then b; elif command -v docker; then docker run x; fi",
        "command -v docker || exit 0\ndocker run x",
    ] {
        assert_eq!(guard_of_docker(script), Some(Guard::Probe), "in {script:?}");
    }
    assert_eq!(guard_of_docker("case $A in b) docker run x;; esac"), Some(Guard::Setting));
    assert_eq!(guard_of_docker("if [ -f Dockerfile ]; then docker run x; fi"), Some(Guard::Branch));
}

#[test]
fn redirections_reach_the_commands_of_a_group() {
    let script = parse("{ echo a=1; echo b=2; } >> \"$GITHUB_OUTPUT\"\necho c=3 | tee -a $GITHUB_OUTPUT\necho d");
    let echoes = script.commands.iter().filter(|command| command.is("echo") && command.writes_to("GITHUB_OUTPUT"));
    assert_eq!(echoes.map(|command| command.word(1)).collect::<Vec<_>>(), ["a=1", "b=2", "c=3"]);
}

#[test]
fn a_variable_assigned_once_is_expanded() {
    let script = parse("TAG=\"v/$SHA\"\ngit push origin \"$TAG\"");
    assert_eq!(script.expand(&script.commands[0].words[3]).prefix(), "v/");
}

#[test]
fn bashisms_are_syntax_not_text() {
    let found = |script| parse(script).bashisms.iter().map(|found| found.1).collect::<Vec<_>>();
    assert_eq!(found("set -euo pipefail\n[[ -f a ]]\nb=(1 2)\nsource c"), ["pipefail", "[[ ]]", "an array", "source"]);
    assert_eq!(found("grep '[[:space:]]' a\n[ -f a ]\necho pipefail"), [""; 0]);
}

#[test]
fn case_arms_give_their_assignments() {
    let arms = case_arms("case \"$tag\" in\n  a-1.2|b)\n    X=3.10\n    ;;\n  *) Y=1;;\nesac\n");
    assert_eq!(arms[0].patterns, ["a-1.2", "b"]);
    assert_eq!((arms[0].assignments[0].name.as_str(), arms[0].assignments[0].value.literal()), ("X", Some("3.10")));
}
