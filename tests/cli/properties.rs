//! Fixes and migrations of workflows in random styles, judged by a second YAML reader.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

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

#[derive(Clone, Debug)]
struct Style {
    indent: usize,
    crlf: bool,
    bom: bool,
    final_newline: bool,
    /// Each node takes the next of these to decide how it is written.
    dice: Vec<u8>,
}

fn styles() -> impl Strategy<Value = Style> {
    (1..5_usize, any::<[bool; 3]>(), prop::collection::vec(0..12_u8, 64))
        .prop_map(|(indent, [crlf, bom, final_newline], dice)| Style { indent, crlf, bom, final_newline, dice })
}

impl Style {
    fn write(mut self, workflow: &Value) -> String {
        let text = format!("# top{}", self.block(workflow, 0));
        let text =
            format!("{}{text}{}", if self.bom { "\u{feff}" } else { "" }, if self.final_newline { "\n" } else { "" });
        // JSON has no way to say 3.10.
        let text = text.replace(" 3.1", " 3.10");
        if self.crlf { text.replace('\n', "\r\n") } else { text }
    }

    fn roll(&mut self) -> u8 {
        self.dice.rotate_left(1);
        self.dice[0]
    }

    fn block(&mut self, value: &Value, column: usize) -> String {
        let lines: Vec<(String, &Value)> = match value {
            Value::Object(entries) => entries.iter().map(|(key, value)| (format!("{key}:"), value)).collect(),
            list => list.as_array().into_iter().flatten().map(|item| ("-".to_owned(), item)).collect(),
        };
        let line = |(lead, value): (String, &Value)| {
            let start = format!("\n{}", " ".repeat(column));
            let above =
                [format!("{start}# above"), "\n".to_owned()].into_iter().nth(self.roll().into()).unwrap_or_default();
            let is_block = (value.is_object() || value.is_array()) && self.roll() > 2;
            let body = if is_block {
                self.block(value, column + self.indent)
            } else {
                format!(" {}", self.inline(value, false))
            };
            format!("{above}{start}{lead}{body}")
        };
        lines.into_iter().map(line).collect()
    }

    fn inline(&mut self, value: &Value, in_flow: bool) -> String {
        match (value, self.roll() % 3) {
            (Value::Object(entries), dice) => {
                let entries: Vec<_> =
                    entries.iter().map(|(key, it)| format!("{key}: {}", self.inline(it, true))).collect();
                format!("{{ {}{} }}", entries.join(", "), if dice == 0 { "," } else { "" })
            }
            (Value::Array(items), _) => {
                format!("[{}]", items.iter().map(|it| self.inline(it, true)).collect::<Vec<_>>().join(", "))
            }
            (Value::String(text), 0) => format!("'{}'", text.replace('\'', "''")),
            (Value::String(text), 1) if !in_flow && !text.contains(": ") && !text.starts_with('3') => text.clone(),
            _ => value.to_string(),
        }
    }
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
