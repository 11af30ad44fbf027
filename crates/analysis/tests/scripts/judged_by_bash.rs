//! Bash runs random scripts, and the engine must come to the same commands with the same words.

use std::process::{Command, Stdio};

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::{Form, VARIABLES, generate, notes};

/// A list that doubles in each round would keep bash busy for minutes.
const LIMIT: &str = "ulimit -t 1\n";
const NOTE: &str = "note() { local w line=; for w; do line+=\"[$w]\"; done; echo \"$line\"; }\n";

/// Gives nothing if the script fails, since the job is then red whatever it does.
fn notes_of_bash(script: &str) -> Option<Vec<String>> {
    let mut bash = Command::new("bash");
    bash.args(["-ec", &format!("{LIMIT}{NOTE}{script}")]).envs(VARIABLES).stdin(Stdio::null());
    let output = bash.output().expect("bash");
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).lines().map(String::from).collect())
}

/// `SEED` and `COUNT` try others.
#[test]
fn the_engine_is_never_wrong_and_seldom_in_doubt() {
    let setting = |name: &str, usual: u64| std::env::var(name).map_or(usual, |it| it.parse().expect("a number"));
    let mut runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(setting("SEED", 1)), ..Config::default() });
    let (strategy, mut judged, mut in_doubt) = (generate::script(), 0, 0);
    for _ in 0..setting("COUNT", 300) {
        let script = strategy.new_tree(&mut runner).expect("a script").current();
        let Some(expected) = notes_of_bash(&script) else { continue };
        for form in [Form::Step, Form::File] {
            let found = notes(&script, form);
            let sure: Vec<&String> =
                found.iter().filter(|note| !note.starts_with('?') && !note.contains("[?]")).collect();
            let mut rest = expected.iter();
            let is_right = if sure.len() == found.len() {
                found == expected
            } else {
                sure.iter().all(|it| rest.any(|own| own == *it))
            };
            assert!(is_right, "as a {form:?}:\n{script}\nbash: {expected:?}\nours: {found:?}");
            judged += 1;
            in_doubt += usize::from(sure.len() < found.len());
        }
    }
    assert!(in_doubt * 20 <= judged && judged > 0, "{in_doubt} of {judged} are in doubt");
}
