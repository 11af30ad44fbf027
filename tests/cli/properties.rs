//! Fixes and migrations of workflows in random styles, judged by a second YAML reader.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::styles::{Style, any_styles, styles};
use crate::support::{Sandbox, WORKFLOW};

const USE_ARC: &str = "${{ needs.pick.outputs.use-arc == 'true' }}";

/// Each fault, as the path of an entry and what it becomes. Null leaves it out.
fn faults() -> [(&'static str, Value); 9] {
    [
        ("/jobs/pick/with/check_experiments", json!("lf")),
        ("/jobs/build/with/ci-docker-hash", Value::Null),
        ("/jobs/build/with/compiler", Value::Null),
        ("/jobs/build/with/python-version", json!(3.1)),
        ("/jobs/build/with/use-arc", json!("${{ needs.pick.outputs.use-arc }}")),
        ("/jobs/test/needs", json!(["build"])),
        ("/jobs/test/with/compiler", json!("gcc7")),
        ("/jobs/test/with/use-arc", Value::Null),
        ("/jobs/test/with/aws-role-to-assume", json!("arn:aws:iam::1:role/gha_workflow_s3_and_ecr_read_only")),
    ]
}

fn migrated() -> Value {
    json!({ "name": "é 😀: #1", "on": ["push"], "jobs": {
        "pick": { "uses": "./.github/workflows/_runner-determinator.yml", "with": { "check_experiments": "arc,lf" } },
        "build": { "needs": "pick", "uses": "./.github/workflows/_linux-build.yml", "with": {
            "runner_prefix": "${{ needs.pick.outputs.label-type }}",
            "build-environment": "linux-jammy-py3.10-gcc11",
            "docker-image-name": "ci-image:pytorch-linux-jammy-py3.10-gcc11",
            "ci-docker-hash": "${{ needs.pick.outputs.ci-docker-hash }}",
            "test-matrix": "{ include: [{ config: 'a', runner: 'linux.2xlarge' }] }",
            "use-arc": USE_ARC, "python-version": "3.10", "compiler": "gcc11",
        }},
        "test": { "uses": "./.github/workflows/_linux-test.yml", "with": {
            "use-arc": USE_ARC, "python-version": "3.10", "compiler": "gcc11",
            "docker-image": "${{ needs.build.outputs.docker-image }}",
            "test-matrix": "${{ needs.build.outputs.test-matrix }}",
        }, "needs": ["build", "pick"] },
    }})
}

fn set(workflow: &mut Value, path: &str, value: Value) {
    let (parent, key) = path.rsplit_once('/').expect("a path");
    let parent = workflow.pointer_mut(parent).and_then(Value::as_object_mut).expect("a mapping");
    if value.is_null() {
        parent.shift_remove(key)
    } else {
        parent.insert(key.to_owned(), value)
    };
}

/// Runs a command twice on `faulty`, and checks that it gives the migrated workflow, and keeps all else.
fn check(faulty: &Value, style: &Style, arguments: &[&str]) -> Result<(), TestCaseError> {
    let (sandbox, before) = (Sandbox::example(), style.clone().write(faulty));
    sandbox.write(WORKFLOW, &before);
    let output = sandbox.run(arguments);
    let after = sandbox.read(WORKFLOW);
    prop_assert_eq!(output.code, 0, "{}{}{}", after, output.stdout, output.stderr);
    let read: Value = yaml_serde::from_str(after.trim_start_matches('\u{feff}')).expect("YAML");
    prop_assert_eq!(read, migrated(), "{}", after);

    let traits = |text: &str| (text.matches("# above").count(), text.starts_with('\u{feff}'), text.contains('\r'));
    prop_assert_eq!(traits(&after), traits(&before));
    prop_assert!(!style.crlf || !after.replace("\r\n", "").contains(['\r', '\n']));
    let mut lines = after.lines();
    let is_near_fault = |line: &&str| {
        ["with", "needs", "3.10", "use-arc", "compiler", "role", "lf", "jobs", "test:", "pick:", "build:"]
            .iter()
            .any(|it| line.contains(it))
    };
    prop_assert!(
        before.lines().filter(|line| !is_near_fault(line)).all(|line| lines.any(|it| it == line)),
        "{}",
        after
    );

    sandbox.run(arguments);
    prop_assert_eq!(sandbox.read(WORKFLOW), after);
    Ok(())
}

/// Each job as it is written, and as the command is meant to leave it.
type Jobs = Vec<(Value, Value)>;

fn jobs_to_fix() -> Jobs {
    let rows = |label: &str| {
        json!({
            "strategy": { "matrix": { "box": [label, "mt-l-x86iamx-8-64"], "py": ["a", "b"], "exclude": [{ "box": label, "py": "a" }] } },
            "runs-on": "${{ matrix.box }}", "container": "python:3.12",
            "steps": [{ "run": "make" }, { "if": format!("matrix.box == '{label}'"), "run": "make check" }],
        })
    };
    let pod = |steps: Value| json!({ "runs-on": "mt-l-x86iamx-8-64", "container": "python:3.12", "steps": steps });
    let (ssh, text) = (json!({ "uses": "acme/setup-ssh@v1" }), json!({ "run": "echo 'a # b'\nmake" }));
    vec![
        (rows("l-x86iavx512-8-64"), rows("mt-l-x86iavx512-8-64")),
        (pod(json!([ssh, text, ssh, ssh])), pod(json!([text]))),
        (pod(json!([{ "run": "source x" }, text])), pod(json!([{ "run": "source x", "shell": "bash -e {0}" }, text]))),
        (
            pod(json!([{ "run": "cd ${{ github.workspace }}\nls" }])),
            pod(json!([{ "run": "cd ${GITHUB_WORKSPACE}\nls" }])),
        ),
    ]
}

fn jobs_to_move() -> Jobs {
    let (label, shell) = ("mt-l-x86iavx512-8-64", json!({ "run": { "shell": "bash -e {0}" } }));
    let (upload, on_main) = ("aws s3 cp out s3://reports/", "github.ref == 'refs/heads/main'");
    let role = json!({ "name": "Assume an AWS role", "if": on_main, "uses": "aws-actions/configure-aws-credentials@v4", "with": {
        "role-to-assume": "arn:aws:iam::308535385114:role/arc", "aws-region": "us-east-1", "role-duration-seconds": 18000,
    }});
    vec![
        (
            json!({ "runs-on": ["self-hosted", "linux.2xlarge"], "steps": [
                { "uses": "acme/setup-ssh@v1" }, { "run": "docker run --rm -v $PWD:/w -w /w python:3.12 pytest\necho done" },
            ]}),
            json!({ "runs-on": label, "container": { "image": "python:3.12" }, "defaults": shell, "steps": [{ "run": "pytest\necho done" }] }),
        ),
        (
            json!({ "runs-on": "linux.2xlarge", "container": "python:3.12", "steps": [{ "run": "make" }, { "if": on_main, "run": upload }] }),
            json!({ "runs-on": label, "container": "python:3.12", "permissions": { "id-token": "write", "contents": "read" },
                "steps": [{ "run": "make" }, role, { "if": on_main, "run": upload }] }),
        ),
    ]
}

/// However a job is written, it ends up exactly as meant or exactly as it was. Gives the number of the former.
fn check_all_or_nothing(jobs: &Jobs, style: &Style, arguments: &[&str]) -> usize {
    let named = jobs.iter().enumerate().map(|(index, (job, _))| (format!("j{index}"), job.clone()));
    let workflow = json!({ "on": "push", "jobs": named.collect::<Value>() });
    let read = |text: &str| yaml_serde::from_str::<Value>(text.trim_start_matches('\u{feff}')).expect("YAML");
    let before = style.clone().write(&workflow);
    assert_eq!(read(&before), workflow, "{before}");
    let sandbox = Sandbox::with_workflow(&before);
    let output = sandbox.run(arguments);
    let after = sandbox.read(WORKFLOW);
    let (mut found, story) = (read(&after), format!("{before}\n{after}\n{}{}", output.stdout, output.stderr));
    assert!(output.code < 2 && found["jobs"].as_object().map(|it| it.len()) == Some(jobs.len()), "{story}");
    let mut changed = 0;
    for (index, (old, new)) in jobs.iter().enumerate() {
        let job = &mut found["jobs"][format!("j{index}")];
        if let Some([only]) = job["runs-on"].as_array().cloned().as_deref() {
            job["runs-on"] = only.clone();
        }
        // Each of several like steps has a fix of its own.
        let is_between = |job: &Value| {
            job["steps"]
                .as_array()
                .is_some_and(|steps| old["steps"][0] == old["steps"][2] && steps.contains(&new["steps"][0]))
        };
        assert!(job == new || job == old || is_between(job), "j{index}: {story}");
        changed += usize::from(job == new);
    }
    assert_eq!(after.matches("# keep").count(), before.matches("# keep").count(), "{story}");
    sandbox.run(arguments);
    assert_eq!(sandbox.read(WORKFLOW), after, "{story}");
    changed
}

fn check_many_styles(jobs: &Jobs, arguments: &[&str]) {
    const CASES: usize = 96;
    let mut runner = TestRunner::deterministic();
    let mut style = || any_styles().new_tree(&mut runner).expect("a style").current();
    let changed: usize = (0..CASES).map(|_| check_all_or_nothing(jobs, &style(), arguments)).sum();
    assert!(3 * changed >= 2 * CASES * jobs.len(), "only {changed} of {} jobs were changed", CASES * jobs.len());
}

#[test]
fn a_fix_does_what_it_says_or_nothing_however_the_job_is_written() {
    check_many_styles(&jobs_to_fix(), &["--fix", "--unsafe-fixes"]);
}

#[test]
fn a_migration_does_what_it_says_or_nothing_however_the_job_is_written() {
    check_many_styles(&jobs_to_move(), &["migrate", WORKFLOW, "--to", "container"]);
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn fixes_mend_their_faults_and_nothing_else(chosen in any::<[bool; 9]>(), style in styles()) {
        let mut workflow = migrated();
        for ((path, value), _) in faults().into_iter().zip(chosen).filter(|(_, is_chosen)| *is_chosen) {
            set(&mut workflow, path, value);
        }
        check(&workflow, &style, &["--fix", "--unsafe-fixes", WORKFLOW])?;
    }

    #[test]
    fn a_migration_adds_the_playbook_and_nothing_else(style in styles()) {
        let mut workflow = migrated();
        for (job, input) in ["build", "test"].into_iter().flat_map(|job| ["use-arc", "python-version", "compiler", "ci-docker-hash"].map(|it| (job, it))) {
            set(&mut workflow, &format!("/jobs/{job}/with/{input}"), Value::Null);
        }
        set(&mut workflow, "/jobs/pick/with", Value::Null);
        set(&mut workflow, "/jobs/test/needs", json!("build"));
        check(&workflow, &style, &["migrate", WORKFLOW, "--to", "dial-up"])?;
    }
}
