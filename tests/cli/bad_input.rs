//! Files past a limit, files that are not files, and text that would act on whatever shows it.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::Value;

use crate::support::{Output, Sandbox, WORKFLOW, text};

fn job(settings: &str) -> String {
    format!("on: push\njobs:\n  a:\n    runs-on: x\n    {settings}\n")
}

fn repeat(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

/// The findings under a cap of 1 GiB on address space, apart from that of a small faulty file, which must be there.
fn findings_beside_a_fault(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.write(".github/workflows/zz.yml", job("needs: gone"));
    let output = sandbox.shell("ulimit -v 1048576; RAYON_NUM_THREADS=8 osdc-lint --format json");
    let mut findings = output.json()["findings"].as_array().expect("findings").clone();
    assert_eq!(findings.pop().expect("a finding")["rule"], "unknown-job");
    findings
}

#[test]
fn past_a_limit_there_is_one_finding_and_the_other_files_are_linted() {
    let aliases = repeat(30, |level| format!("a{}: &a{} [*a{level}, *a{level}]\n", level + 1, level + 1));
    let axes = repeat(12, |axis| format!("k{axis}: [1, 2, 3, 4], "));
    let switches = repeat(12, |index| format!("      s{index}: {{type: boolean}}\n"));
    let label = repeat(12, |index| format!("${{{{ inputs.s{index} }}}}"));
    for (workflow, cause) in [
        ("#".repeat(5 << 20), "larger than 4 MiB"),
        (format!("a: {}", "[".repeat(100_000)), "nests more than 64"),
        (format!("a: {}x", "\n  - ".to_owned() + &"- ".repeat(100_000)), "nests more than 64"),
        (format!("a0: &a0 x\n{aliases}"), "expands to more than"),
        (job(&format!("strategy: {{matrix: {{{axes}}}}}")), "256 rows"),
        (job(&format!("if: {}true", "a && !(".repeat(2000))), "nests deeper"),
        (
            format!("on:\n  workflow_dispatch:\n    inputs:\n{switches}jobs:\n  a:\n    runs-on: {label}\n"),
            "512 scenarios",
        ),
    ] {
        let findings = findings_beside_a_fault(&Sandbox::with_workflow(&workflow));
        assert!(matches!(&findings[..], [only] if text(&only["message"]).contains(cause)), "{cause}: {findings:?}");
    }
}

#[test]
fn calls_that_nest_too_deep_or_multiply_are_one_finding() {
    for (levels, width, cause) in [(11, 1, "nest deeper"), (5, 24, "too many jobs")] {
        let calls = |level: usize| repeat(width, |id| format!("  j{id}: {{uses: ./.github/workflows/w{level}.yml}}\n"));
        let sandbox = Sandbox::with_workflow(&format!("on: push\njobs:\n{}", calls(1)));
        for level in 1..levels {
            let jobs = if level + 1 < levels { calls(level + 1) } else { "  a: {runs-on: x}\n".to_owned() };
            sandbox.write(&format!(".github/workflows/w{level}.yml"), format!("on: workflow_call\njobs:\n{jobs}"));
        }
        let findings = findings_beside_a_fault(&sandbox);
        let on_top: Vec<_> = findings.iter().filter(|finding| finding["location"]["file"] == WORKFLOW).collect();
        assert!(matches!(&on_top[..], [only] if text(&only["message"]).contains(cause)), "{cause}: {findings:?}");
    }
}

#[test]
fn a_flood_of_findings_is_cut_short() {
    let needs = repeat(5000, |index| format!("n{index}, "));
    let findings = findings_beside_a_fault(&Sandbox::with_workflow(&job(&format!("needs: [{needs}]"))));
    assert_eq!((findings.len(), text(&findings[1000]["message"])), (1001, "the file has more than 1000 findings"));
}

#[test]
fn a_link_loop_a_link_outside_and_a_pipe_are_each_one_finding() {
    let sandbox = Sandbox::with_workflow(&job(""));
    let folder = sandbox.root().join(".github/workflows");
    fs::write(sandbox.beside("outside.yml"), "secret: [").unwrap();
    symlink("a.yml", folder.join("a.yml")).unwrap();
    symlink(sandbox.beside("outside.yml"), folder.join("b.yml")).unwrap();
    assert_eq!(
        sandbox.shell("mkfifo .github/workflows/c.yml; mkdir .github/actions; ln -s . .github/actions/loop").code,
        0
    );
    let findings = findings_beside_a_fault(&sandbox);
    assert_eq!(findings.len(), 3);
    for (finding, cause) in findings.iter().zip(["symbolic links", "outside the repository", "not a regular file"]) {
        assert!(text(&finding["message"]).contains(cause), "{finding}");
    }
}

#[test]
fn a_call_never_leads_outside_its_repository() {
    let sandbox = Sandbox::with_workflow(
        "on: push\njobs:\n  a: {uses: ./../b.yml, with: {x: 1}}\n  b: {uses: ./up/b.yml, with: {x: 1}}\n",
    );
    fs::write(sandbox.beside("b.yml"), "on: workflow_call\njobs: {a: {runs-on: x}}").unwrap();
    symlink("..", sandbox.root().join("up")).unwrap();
    assert_eq!(sandbox.rules_found(&[]), ["unknown-callee"; 2]);
}

#[test]
fn text_from_a_workflow_stays_text_in_every_output() {
    let odd = r#""x\e[2J\n::error::a\n##[error]b | `c` <b> \" --> \u202e""#;
    let sandbox = Sandbox::with_workflow(&format!(
        "on: push\njobs:\n  {odd}: # \u{85}\n    runs-on: {odd}\n  b: {{runs-on: x, needs: [{}]}}\n",
        odd.replace('x', "y")
    ));
    let formats = ["pretty", "short", "github", "json", "sarif", "lintrunner"].map(|format| vec!["--format", format]);
    let views = ["table", "markdown", "mermaid"].map(|format| vec!["plan", "--format", format]);
    for arguments in formats.into_iter().chain(views) {
        let (Output { stdout, .. }, format) = (sandbox.run(&arguments), arguments[arguments.len() - 1]);
        assert!(stdout.contains("2J") && !stdout.contains('\x1b'), "{format}: {stdout}");
        let commands = stdout.lines().filter(|line| line.trim_start().starts_with("::")).count();
        assert_eq!(commands, if format == "github" { 2 } else { 0 }, "{format}: {stdout}");
        assert!(!stdout.contains("##[") && !stdout.contains('\u{202e}'), "{format}: {stdout}");
        match format {
            "json" | "sarif" | "lintrunner" => {
                let mut values = serde_json::Deserializer::from_str(&stdout).into_iter::<Value>();
                assert!(values.all(|value| value.unwrap().to_string().contains("2J")))
            }
            "markdown" => assert!(
                stdout
                    .lines()
                    .filter(|it| it.starts_with('|'))
                    .all(|it| it.replace("\\|", "").matches('|').count() == 6)
            ),
            "mermaid" => assert!(!stdout.contains("-->") && stdout.lines().all(|line| line.matches('"').count() <= 2)),
            _ => {}
        }
    }
}

#[test]
fn output_is_the_same_whatever_the_threads_the_order_or_the_folder() {
    let example = Sandbox::example();
    (0..20).for_each(|copy| {
        example.write(&format!(".github/workflows/{copy}.yml"), example.read(".github/workflows/pull.yml"))
    });
    example.write(WORKFLOW, job("needs: gone"));
    let expected = example.shell("RAYON_NUM_THREADS=1 osdc-lint .github/workflows/*.yml").stdout;
    assert!(expected.contains("unknown-job"));
    for script in
        ["RAYON_NUM_THREADS=7 osdc-lint $(ls -r .github/workflows/*.yml)", "cd .github && osdc-lint workflows"]
    {
        assert_eq!(example.shell(script).stdout, expected, "{script}");
    }
}

#[test]
fn a_value_that_is_handed_on_too_often_is_listed_as_unchecked() {
    let reasons = |steps: usize| {
        let step = |index: usize| {
            format!(
                "      - id: s{}\n        run: echo v=${{{{ steps.s{index}.outputs.v }}}} >> $GITHUB_OUTPUT\n",
                index + 1
            )
        };
        let workflow = format!(
            "on: push\njobs:\n  job:\n    runs-on: mt-l-x86iavx512-8-64\n    container: python:3.13\n    steps:
      - id: s0\n        run: echo v=yes >> $GITHUB_OUTPUT\n{}      - if: steps.s{steps}.outputs.v == 'yes'\n        run: docker ps\n",
            (0..steps).map(step).collect::<String>()
        );
        let report = Sandbox::with_workflow(&workflow).run(&["--format", "json"]).json();
        (report["summary"]["errors"].clone(), report["unchecked"][0]["reason"].clone())
    };
    assert_eq!(reasons(150), (1.into(), serde_json::Value::Null));
    assert_eq!(reasons(300), (0.into(), "a value is handed on too many times to follow".into()));
}

#[test]
fn python_that_is_read_only_in_part_is_listed_as_unchecked() {
    let outcome = |padding: &str, count: usize| {
        let sandbox = Sandbox::with_workflow(
            "on: push\njobs:\n  job:\n    runs-on: mt-l-x86iavx512-8-64\n    container: python:3.13
    steps: [{uses: actions/checkout@v4}, {run: python ci/main.py}]\n",
        );
        let lines: String = (0..count).map(|index| padding.replace('N', &index.to_string()) + "\n").collect();
        (0..count.min(200)).for_each(|index| sandbox.write(&format!("ci/part{index}.py"), "def run(): pass\n"));
        sandbox.write("ci/last.py", "import subprocess\ndef run(): subprocess.run(['docker', 'ps'], check=True)\n");
        sandbox.write("ci/main.py", format!("{lines}import last\nlast.run()\n"));
        let report = sandbox.run(&["--format", "json"]).json();
        (report["summary"]["errors"].clone(), report["unchecked"][0]["reason"].clone())
    };
    let reason = "the Python that this step runs is too large or deep to read in full";
    for (padding, too_many) in [
        ("value = N", 30_000),
        ("import subprocess; subprocess.run(['ls', 'N'], check=True)", 250),
        ("import partN; partN.run()", 150),
    ] {
        assert_eq!(outcome(padding, 20), (1.into(), serde_json::Value::Null), "{padding}");
        assert_eq!(outcome(padding, too_many), (0.into(), reason.into()), "{padding}");
    }
}

#[test]
fn a_shell_value_that_is_too_large_is_listed_as_unchecked() {
    let outcome = |script: String| {
        let sandbox = Sandbox::with_workflow(
            "on: push\njobs:\n  job:\n    runs-on: mt-l-x86iavx512-8-64\n    container: python:3.13
    steps: [{uses: actions/checkout@v4}, {run: bash ci/run.sh}]\n",
        );
        sandbox.write("ci/run.sh", format!("{script}\nif [[ $text == x* ]]; then docker ps; fi\n"));
        let report = sandbox.run(&["--format", "json"]).json();
        (report["summary"]["errors"].clone(), report["unchecked"][0]["reason"].clone())
    };
    let doubled = |times: usize| format!("text=x\n{}", "text=$text$text\n".repeat(times));
    let read = |bytes: usize| format!("read -r text <<< {}", "x".repeat(bytes));
    for (small, large) in [(doubled(5), doubled(21)), (read(50), read(5000))] {
        assert_eq!(outcome(small), (1.into(), serde_json::Value::Null));
        assert_eq!(outcome(large), (0.into(), "a value here is too large to work out".into()));
    }
}
