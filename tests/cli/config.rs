//! The config file and ignore comments.

use crate::support::{Sandbox, WORKFLOW, files_under};

const CONFIG: &str = ".github/osdc-lint.toml";
const FAULTY: &str = "\
on: push
jobs:
  a:
    runs-on: ubuntu-latest
    needs: gone
    env:
      PYTHON_VERSION: 3.10
    steps:
      - run: |
          echo ${{ foo.bar }}
";

fn rules_with(config: &str, arguments: &[&str]) -> Vec<String> {
    let sandbox = Sandbox::with_workflow(FAULTY);
    sandbox.write(CONFIG, config);
    sandbox.rules_found(arguments)
}

#[test]
fn the_config_and_the_flags_choose_rules() {
    assert_eq!(rules_with("", &[]), ["unknown-job", "unquoted-version", "unavailable-context"]);
    assert_eq!(rules_with("select = ['playbook']", &[]), ["unquoted-version"]);
    assert_eq!(rules_with("ignore = ['unknown-job']", &["--ignore", "unquoted-version"]), ["unavailable-context"]);
    assert_eq!(rules_with("ignore = ['unknown-job']", &["--select", "unknown-job"]), ["unknown-job"]);
    assert_eq!(rules_with("[per-path-ignores]\n'c*.yml' = ['graph']\n'other/**' = ['all']", &[]), ["unquoted-version"]);
}

#[test]
fn a_pattern_names_files_or_folders() {
    let is_ignored = |pattern| rules_with(&format!("[per-path-ignores]\n'{pattern}' = ['all']"), &[]).is_empty();
    for pattern in ["workflows", ".github/", "./.github/workflows/", "**/{ci,cd}.y?l", ".github/**", "*.yml"] {
        assert!(is_ignored(pattern), "{pattern}");
    }
    for pattern in ["workflow", "workflows/ci.yml", ".github/*.yml", "ci"] {
        assert!(!is_ignored(pattern), "{pattern}");
    }
}

#[test]
fn a_config_saved_on_windows_sets_severities() {
    let sandbox = Sandbox::with_workflow(FAULTY);
    sandbox.write(CONFIG, "\u{feff}select = ['unknown-job']\r\n[severity]\r\nunknown-job = 'note'\r\n");
    assert_eq!(sandbox.findings(&[])[0]["severity"], "note");
    assert_eq!(sandbox.run(&[]).code, 0);
}

#[test]
fn a_wrong_key_is_an_error_that_names_the_right_one() {
    for (config, cause) in [
        ("\nfail_on = 'note'", "line 2: unknown key `fail_on`; did you mean `fail-on`?"),
        ("fail-on = 'warnings'", "did you mean `warning`?"),
        ("[severity]\nunknown-jobs = 'note'", "did you mean `unknown-job`?"),
        ("rules = []", "`select`"),
        ("select = [", "line 1"),
        ("[per-path-ignores]\n'{a,b' = ['all']", "the pattern `{a,b` has an error: unclosed brace"),
        ("[per-path-ignores]\n'!ci.yml' = ['all']", "cannot be negated"),
    ] {
        let sandbox = Sandbox::with_workflow(FAULTY);
        sandbox.write(CONFIG, config);
        let output = sandbox.run(&[]);
        assert!(
            output.code == 2 && output.stderr.contains(CONFIG) && output.stderr.contains(cause),
            "{}",
            output.stderr
        );
    }
}

#[test]
fn a_comment_silences_its_line_or_the_next() {
    let sandbox = Sandbox::with_workflow(FAULTY);
    sandbox.replace(WORKFLOW, "needs: gone", "needs: gone # osdc-lint: ignore[unknown-job] added by a script");
    sandbox.replace(WORKFLOW, "    env:", "    # osdc-lint: ignore[unquoted-version] meant as a number\n    env:");
    assert_eq!(sandbox.rules_found(&[]), ["unavailable-context"]);
    sandbox.replace(WORKFLOW, "echo", "# osdc-lint: ignore[unavailable-context]\n          echo");
    assert_eq!(sandbox.rules_found(&[]), [""; 0]);
    sandbox.replace(WORKFLOW, "3.10", "'3.10'");
    assert_eq!(sandbox.rules_found(&[]), ["unused-ignore"]);
    assert_eq!(sandbox.rules_found(&["--ignore", "unquoted-version"]), [""; 0]);
}

#[test]
fn stacked_comments_all_cover_the_entry_below() {
    let sandbox = Sandbox::with_workflow(FAULTY);
    let comments =
        ["unknown-job", "unquoted-version", "unknown-job"].map(|id| format!("  # osdc-lint: ignore[{id}]\n"));
    sandbox.replace(WORKFLOW, "  a:\n", &format!("{}  a:\n", comments.concat()));
    assert_eq!(sandbox.rules_found(&[]), ["unavailable-context"]);
}

#[test]
fn a_comment_past_the_limit_on_findings_is_not_called_unused() {
    let job = |index| format!("  j{index}: {{runs-on: x, needs: gone}} # osdc-lint: ignore[unknown-job]\n");
    let jobs: String = (0..osdc_graph::MAX_FINDINGS + 10).map(job).collect();
    assert_eq!(Sandbox::with_workflow(&format!("on: push\njobs:\n{jobs}")).rules_found(&[]), [""; 0]);
}

#[test]
fn a_comment_in_a_workflow_too_large_to_plan_is_not_called_unused() {
    let values = "[1, 2, 3, 4]";
    let matrix = format!("strategy: {{matrix: {{a: {values}, b: {values}, c: {values}, d: {values}}}}}");
    let call = |index| format!("  j{index}: {{uses: ./.github/workflows/callee.yml, {matrix}}}\n");
    let pod = "  pod:
    runs-on: mt-l-x86iavx512-8-64
    container: debian:13
    steps:
      - run: docker ps # osdc-lint: ignore[docker-in-pod]
";
    let sandbox = Sandbox::with_workflow(&format!("on: push\njobs:\n{pod}{}", (0..8).map(call).collect::<String>()));
    sandbox.write(".github/workflows/callee.yml", format!("on: workflow_call\njobs:\n  a: {{runs-on: x, {matrix}}}\n"));
    assert_eq!(sandbox.rules_found(&[]), ["limit-exceeded"]);
    assert_eq!(sandbox.rules_found(&["--ignore", "limit-exceeded"]), [""; 0]);
}

#[test]
fn names_that_pytorch_changes_take_a_line_of_config() {
    let rename = |text: &str| text.replace("use-arc", "on-pods").replace("map_ec2_to_arc", "translate_labels");
    let report = |sandbox: &Sandbox| sandbox.run(&["--select", "all", "--format", "short"]).stdout;
    let plan = |sandbox: &Sandbox| sandbox.run(&["plan"]).stdout;
    let (original, renamed) = (Sandbox::example(), Sandbox::example());
    for (path, _) in files_under(&renamed.root()) {
        renamed.write(&path, rename(&renamed.read(&path)));
    }
    assert_ne!(report(&renamed), rename(&report(&original)));

    let names = "[contract]\nnames.lane = 'on-pods'\nfiles.mapper = 'translate_labels.py'\n";
    renamed.write(CONFIG, format!("{}\n{names}", renamed.read(CONFIG)));
    assert_eq!(report(&renamed), rename(&report(&original)));
    assert_eq!(plan(&renamed), rename(&plan(&original)));
}

#[test]
fn every_key_of_the_first_format_still_opens_and_is_upgraded() {
    let old = std::fs::read_to_string(crate::support::project().join("tests/released/contract.toml")).unwrap();
    let sandbox = Sandbox::example();
    let findings = sandbox.findings(&[]);
    sandbox.write(CONFIG, old.replace('\n', "\r\n"));
    assert_eq!(sandbox.findings(&[]), findings);
    assert!(sandbox.run(&["upgrade"]).stderr.starts_with("Upgraded"));
    assert_eq!(sandbox.findings(&[]), findings);
    assert!(sandbox.run(&["upgrade"]).stderr.contains("up to date"));
    assert!(!sandbox.read(CONFIG).replace("\r\n", "").contains('\n'));
}
