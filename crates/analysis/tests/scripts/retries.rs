//! Bash runs each way to try a command, with a command that always fails. The engine must say when the step then fails.

use std::process::Command;

use osdc_analysis::{Context, Setup};
use osdc_flow::{Act, Truth};

use super::{Form, sources};

/// Each leaves `failed` empty if an attempt has succeeded.
const ATTEMPTS: [&str; 7] = [
    "note || failed=1",
    "note || note || failed=$?",
    "if ! note; then failed=1; fi",
    "failed=1; for n in 1 2 3; do if note; then failed=; break; fi; done",
    "again() { \"$@\" || { sleep 0; \"$@\"; }; }; again note || failed=1",
    "set +e; note; [ $? = 0 ] || failed=1; set -e",
    "(note) || failed=1",
];

const ENDINGS: [&str; 7] = [
    "exit ${failed:-0}",
    "[ -z \"$failed\" ]",
    "if [ \"$failed\" ]; then echo broken; exit 2; fi; make",
    "[ -z \"$failed\" ] || note",
    "[ -z \"$failed\" ] || make",
    "[ -z \"$failed\" ] || { make; exit 0; }",
    "( exit ${failed:-0} ) || make",
];

fn fails_in_bash(script: &str) -> bool {
    let stubs = "note() { return 1; }; make() { :; }\n";
    !Command::new("bash").args(["-ec", &format!("{stubs}{script}")]).output().expect("bash").status.success()
}

fn must_succeed(script: &str, form: Form) -> bool {
    Context::with(&sources(script, form), &Setup::default(), |cx| {
        cx.with_intended_plan(cx.all_workflows()[0], |_, plan| {
            let run = &plan.runs[0];
            let is_sure = |act: Act<'_>| act.command.is_some_and(|it| it.must_succeed());
            let mut attempts = plan.commands(&[run.leg], |it| it.program() == "note").into_iter();
            attempts.any(|act| is_sure(act) && plan.agreed(run.scenario, |it| it.takes(run.leg, act)) == Truth::Yes)
        })
    })
}

#[test]
fn a_command_must_succeed_just_where_bash_fails_without_it() {
    let scripts = ATTEMPTS.iter().flat_map(|attempt| ENDINGS.map(|ending| format!("failed=\n{attempt}\n{ending}\n")));
    let is_wrong = |script: &String| {
        [Form::Step, Form::File].into_iter().any(|form| must_succeed(script, form) != fails_in_bash(script))
    };
    let wrong: Vec<String> = scripts.filter(is_wrong).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
