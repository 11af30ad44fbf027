//! The lint step of `action.yml`, run as a runner would run it.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Output, Sandbox, WORKFLOW, project, text};

const ON_EC2: &str =
    "on: pull_request\njobs:\n  a:\n    runs-on: linux.2xlarge\n  b:\n    runs-on: x\n    needs: gone\n";

fn steps_and_inputs() -> (Vec<Value>, Value) {
    let action: Value =
        yaml_serde::from_slice(&fs::read(project().join("action.yml")).expect("the action")).expect("YAML");
    (action["runs"]["steps"].as_array().expect("steps").clone(), action["inputs"].clone())
}

/// A shallow checkout of GitHub's trial merge of a pull request, into a base that has moved on since the event.
fn pull_request() -> (Sandbox, String) {
    let (upstream, checkout) = (Sandbox::with_workflow(ON_EC2), Sandbox::new());
    upstream.commit();
    let base = upstream.git(&["rev-parse", "HEAD"]).trim().to_owned();
    upstream.git(&["switch", "--quiet", "--create", "change"]);
    upstream.replace(WORKFLOW, "linux.2xlarge", "l-x86iavx512-8-64\n    container: ubuntu");
    upstream.commit();
    upstream.git(&["switch", "--quiet", "main"]);
    upstream.write(".github/workflows/later.yml", ON_EC2);
    upstream.commit();
    upstream.git(&["switch", "--quiet", "--create", "trial"]);
    upstream.git(&["merge", "--quiet", "--no-edit", "change"]);
    fs::rename(upstream.root(), checkout.beside("upstream")).expect("a moved folder");
    checkout.git(&["clone", "--quiet", "--depth=1", &format!("file://{}", checkout.beside("upstream").display()), "."]);
    (checkout, base)
}

fn run_step(checkout: &Sandbox, base: &str, with: &[(&str, &str)]) -> Output {
    let payload = if base.is_empty() { json!({}) } else { json!({ "pull_request": { "base": { "sha": base } } }) };
    Output::of(&mut step_on(checkout, ("pull_request", &payload), with))
}

fn step_on(checkout: &Sandbox, (event, payload): (&str, &Value), with: &[(&str, &str)]) -> std::process::Command {
    let base = payload["pull_request"]["base"]["sha"].as_str().unwrap_or_default();
    fs::write(checkout.beside("event.json"), payload.to_string()).expect("the event's file");
    let (steps, inputs) = steps_and_inputs();
    let step = steps.iter().find(|step| step["id"] == "lint").expect("the lint step");
    let mut command = checkout.program("bash");
    command.args(["-eo", "pipefail", "-c", text(&step["run"])]);
    for (name, expression) in step["env"].as_object().expect("variables") {
        let value = match text(expression).strip_prefix("${{ inputs.").and_then(|it| it.strip_suffix(" }}")) {
            Some(input) => with.iter().find(|it| it.0 == input).map_or(text(&inputs[input]["default"]), |it| it.1),
            None => text(expression),
        };
        command.env(name, value.replace("${{ github.event.pull_request.base.sha }}", base));
    }
    command.env("GITHUB_EVENT_NAME", event).env("GITHUB_SHA", checkout.git(&["rev-parse", "HEAD"]).trim());
    command.env("GITHUB_STEP_SUMMARY", checkout.beside("summary")).env("GITHUB_OUTPUT", checkout.beside("output"));
    command.env("GITHUB_EVENT_PATH", checkout.beside("event.json")).env("GITHUB_WORKSPACE", checkout.root());
    command.env("RUNNER_TEMP", checkout.beside(""));
    command
}

#[test]
fn old_findings_fail_no_push_or_merge_queue_whoever_owns_the_checkout() {
    let checkout = Sandbox::with_workflow(ON_EC2);
    checkout.commit();
    let base = checkout.git(&["rev-parse", "HEAD"]).trim().to_owned();
    let events = [("push", json!({ "before": base })), ("merge_group", json!({ "merge_group": { "base_sha": base } }))];
    for (change, code) in [("notes.txt", 0), (".github/workflows/new.yml", 1)] {
        checkout.write(change, ON_EC2);
        checkout.commit();
        for (event, payload) in &events {
            let mut step = step_on(&checkout, (event, payload), &[("sync", "false")]);
            let output = Output::of(step.env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1"));
            assert_eq!(output.code, code, "{event}, {change}: {}{}", output.stdout, output.stderr);
            assert!(!output.stdout.contains(WORKFLOW), "{}", output.stdout);
        }
    }
}

#[test]
fn a_pull_request_gets_its_new_findings_its_plan_and_sarif() {
    let (checkout, base) = pull_request();
    checkout.offer_fleet_repositories();
    let output = run_step(&checkout, &base, &[("upload-sarif", "true")]);
    let annotations: Vec<&str> = output.stdout.lines().filter(|line| line.starts_with("::")).collect();
    assert!(matches!(annotations[..], [only] if only.contains("title=missing-runner-prefix")), "{}", output.stdout);
    assert!(output.code == 1 && output.stderr.contains("Synced 2 refs."), "{}", output.stderr);

    let summary = fs::read_to_string(checkout.beside("summary")).unwrap();
    let (changes, started) = summary.split_once("### What a push to this pull request starts").expect("both parts");
    assert!(changes.contains("`linux.2xlarge` → `l-x86iavx512-8-64`") && !changes.contains("later.yml"), "{summary}");
    assert!(started.contains("| Start | 4 | 4 |"), "{summary}");
    let outputs = fs::read_to_string(checkout.beside("output")).unwrap();
    let sarif = fs::read(outputs.trim().strip_prefix("sarif-file=").unwrap()).unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&sarif).unwrap()["runs"][0]["results"].as_array().unwrap().len(), 3);
}

#[test]
fn what_cannot_be_fetched_is_a_warning_and_all_is_still_linted() {
    let (checkout, _) = pull_request();
    let output = run_step(&checkout, "", &[("base", "--upload-pack=false"), ("fail-on", "never")]);
    assert_eq!((output.stdout.matches("::warning").count(), output.stdout.matches("::error").count()), (2, 3));
    assert_eq!(output.code, 0);
}

#[test]
fn inputs_stay_out_of_the_shell_and_a_wrong_one_is_named() {
    assert!(steps_and_inputs().0.iter().filter_map(|step| step["run"].as_str()).all(|script| !script.contains("${{")));
    let output = run_step(&pull_request().0, "", &[("sync", "$(yes)")]);
    assert!(output.code == 2 && output.stderr.contains("`sync` must be `true` or `false`, not `$(yes)`"));
}
