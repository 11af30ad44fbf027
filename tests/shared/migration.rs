//! `migrate` against what PyTorch's engineers wrote.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::samples::sample;
use crate::support::text;

const ADDED_INPUTS: [&str; 6] =
    ["check_experiments", "use-arc", "ci-docker-hash", "python-version", "compiler", "cuda-version"];

/// Each job's inputs and `needs`, whatever their order and spelling.
fn essence(workflow: &str) -> Value {
    let workflow: Value = yaml_serde::from_str(workflow).expect("YAML");
    let job = |(id, job): (&String, &Value)| {
        let mut with = job["with"].as_object().cloned().unwrap_or_default();
        with.retain(|name, value| name != "cuda-version" || value != "cpu");
        with.sort_keys();
        let listed = job["needs"].as_array().cloned().unwrap_or_default();
        let needs: BTreeSet<&str> = listed.iter().chain([&job["needs"]]).filter_map(Value::as_str).collect();
        (id.clone(), json!({ "with": with, "needs": needs }))
    };
    workflow["jobs"].as_object().expect("jobs").iter().map(job).collect()
}

/// The workflow as it was before its migration, when only builds needed the determinator.
fn stripped(workflow: &str) -> String {
    let is_added = |line: &&str| ADDED_INPUTS.iter().any(|input| line.starts_with(&format!("      {input}:")));
    let jobs: Value = yaml_serde::from_str(workflow).expect("YAML");
    let (mut kept, mut job) = (String::new(), &Value::Null);
    // The `do` experiment is for ROCm, and no part of the migration.
    let workflow = workflow.replace("check_experiments: arc,do", "'check_experiments': do");
    for line in workflow.lines().filter(|line| !is_added(line)) {
        if let Some(id) = line.strip_prefix("  ").and_then(|rest| rest.strip_suffix(':')) {
            job = jobs["jobs"].get(id).unwrap_or(job);
        }
        let is_migrated_test = job["with"]["docker-image"].is_string() && job["with"].get("use-arc").is_some();
        let reads_prefix = job["with"]["runner_prefix"].is_string();
        if !(is_migrated_test && !reads_prefix && line.starts_with("      - ") && line.ends_with("label-type")) {
            kept += &format!("{line}\n");
        }
    }
    kept
}

#[test]
fn migrating_a_stripped_workflow_gives_what_the_engineers_wrote() {
    for name in ["h100-distributed.yml", "dtensor.yml", "docs-build.yml", "inductor-periodic.yml"] {
        let (sandbox, path) = (sample("pytorch-dialup"), format!(".github/workflows/{name}"));
        let theirs = sandbox.read(&path);
        sandbox.write(&path, stripped(&theirs));
        assert!(!sandbox.read(&path).contains("use-arc"), "{name}");
        let output = sandbox.run(&["migrate", name, "--to", "dial-up"]);
        let (ours, theirs) = (essence(&sandbox.read(&path)), essence(&theirs));
        for (id, job) in theirs.as_object().unwrap() {
            assert_eq!(&ours[id], job, "{id} of {name}: {}", output.stderr);
        }
    }
}

#[test]
fn a_build_and_its_test_migrate_in_about_ten_lines() {
    let sandbox = sample("pytorch-dialup-early");
    let plan = sandbox.run(&["plan", "test-b200.yml", "--format", "json"]).json();
    let jobs = plan["jobs"].as_array().unwrap().iter().map(|job| text(&job["job"]));
    let pairs = jobs.filter(|id| id.ends_with("-test")).collect::<BTreeSet<_>>().len();
    let output = sandbox.run(&["migrate", "test-b200.yml", "--to", "dial-up", "--diff"]);
    let added = output.stdout.lines().filter(|line| line.starts_with("+ ")).count();
    assert!(
        output.code == 0 && (8 * pairs..=12 * pairs).contains(&added),
        "{pairs} pairs: {}{}",
        output.stdout,
        output.stderr
    );
}

#[test]
fn an_unmapped_label_holds_a_workflow_back() {
    let output = sample("pytorch-dialup").run(&["migrate", "b200-distributed.yml", "--to", "dial-up", "--diff"]);
    assert_eq!((output.code, output.stdout.as_str()), (1, ""));
    assert!(
        output.stderr.contains("held back") && output.stderr.contains("unmapped-runner-label"),
        "{}",
        output.stderr
    );
}
