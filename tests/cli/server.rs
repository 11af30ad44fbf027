//! The language server, on the bundled example.

use serde_json::{Value, json};

use crate::support::editor::{Editor, apply, under};
use crate::support::{Sandbox, text};

const PULL: &str = ".github/workflows/pull.yml";
const BUILD: &str = ".github/workflows/_linux-build.yml";

fn start() -> (Sandbox, Editor) {
    let sandbox = Sandbox::example();
    let editor = Editor::start(sandbox.command(&["server"]));
    (sandbox, editor)
}

fn codes(diagnostics: &[Value]) -> Vec<&str> {
    diagnostics.iter().map(|diagnostic| text(&diagnostic["code"])).collect()
}

fn actions(editor: &mut Editor, path: &str, range: &Value, only: Option<&str>) -> Vec<Value> {
    let context = json!({ "diagnostics": [], "only": only.map(|kind| [kind]) });
    let params = json!({ "textDocument": { "uri": editor.uri(path) }, "range": range, "context": context });
    editor.request("textDocument/codeAction", params)["result"].as_array().expect("actions").clone()
}

fn fixes(editor: &mut Editor, path: &str, range: &Value) -> Vec<Value> {
    let offered = actions(editor, path, range, Some("quickfix"));
    offered.into_iter().filter(|action| !text(&action["title"]).contains("ignore `")).collect()
}

fn after_action(editor: &Editor, path: &str, before: &str, action: &Value) -> String {
    apply(before, action["edit"]["changes"][editor.uri(path)].as_array().expect("edits"))
}

/// `pull.yml` with the first `old` replaced.
fn pull_with(sandbox: &Sandbox, old: &str, new: &str) -> String {
    assert!(sandbox.read(PULL).contains(old), "{old}");
    sandbox.read(PULL).replacen(old, new, 1)
}

#[test]
fn an_edit_shows_a_finding_whose_fix_clears_it() {
    let (_sandbox, mut editor) = start();
    let path = ".github/workflows/not saved.yml";
    let clean = "on: push\r\njobs:\r\n  a: {name: é😀, runs-on: ubuntu-latest, env: {PYTHON: \"3.10\"}}\r\n";
    editor.open(path, clean);
    assert!(editor.diagnostics(path).is_empty());

    let faulty = clean.replace('"', "");
    editor.change(path, &faulty);
    let found = editor.diagnostics(path);
    assert_eq!((codes(&found), under(&faulty, &found[0]["range"])), (vec!["unquoted-version"], "3.10"));

    let offered = fixes(&mut editor, path, &found[0]["range"]);
    let fixed = after_action(&editor, path, &faulty, &offered[0]);
    assert_eq!((offered.len(), fixed.as_str()), (1, clean));
    editor.change(path, &fixed);
    assert!(editor.diagnostics(path).is_empty());
    assert_eq!(editor.quit(), Some(0));
}

#[test]
fn a_fix_that_fails_the_check_is_not_offered() {
    let (_sandbox, mut editor) = start();
    let path = ".github/workflows/new.yml";
    for (condition, count) in [("matrix.box != ''", 1), ("startsWith(matrix.box, 'l-')", 0)] {
        let head = "strategy: {matrix: {box: [l-x86iamx-8-64]}}\n    runs-on: ${{ matrix.box }}\n    container: x";
        editor.open(
            path,
            &format!("on: push\njobs:\n  a:\n    {head}\n    steps:\n    - if: {condition}\n      run: ls\n"),
        );
        let found = editor.diagnostics(path);
        assert_eq!(codes(&found), ["missing-runner-prefix"]);
        assert_eq!(fixes(&mut editor, path, &found[0]["range"]).len(), count);
    }
}

#[test]
fn an_unsaved_callee_breaks_its_open_caller_until_it_is_closed() {
    let (sandbox, mut editor) = start();
    editor.open(PULL, &sandbox.read(PULL));
    let before = editor.diagnostics(PULL);
    assert!(text(&before[0]["relatedInformation"][0]["location"]["uri"]).ends_with(BUILD));
    editor.open(BUILD, &sandbox.read(BUILD).replace("build-environment:", "flavour:"));
    assert!(codes(&editor.diagnostics(PULL)).contains(&"unknown-input"));
    editor.notify("textDocument/didClose", json!({ "textDocument": { "uri": editor.uri(BUILD) } }));
    assert_eq!(editor.diagnostics(PULL), before);
}

#[test]
fn fix_all_does_what_the_command_line_does() {
    let (sandbox, mut editor) = start();
    let before = sandbox.read(PULL);
    editor.open(PULL, &before);
    let range = editor.diagnostics(PULL)[0]["range"].clone();
    let offered = actions(&mut editor, PULL, &range, Some("source.fixAll"));
    sandbox.run(&["--fix"]);
    assert_eq!((offered.len(), after_action(&editor, PULL, &before, &offered[0])), (1, sandbox.read(PULL)));
}

#[test]
fn hover_shows_each_scenario() {
    let (sandbox, mut editor) = start();
    let mut shown = String::new();
    for marked in ["outputs.label‸-type", "outputs.use-arc =‸= 'true'", "linux.2‸xlarge", "  bu‸ild:", "use‸-arc:"]
    {
        let hover = editor.ask("hover", PULL, &pull_with(&sandbox, &marked.replace('‸', ""), marked));
        shown += &format!("{marked}\n{}\n", text(&hover["contents"]["value"]));
    }
    insta::assert_snapshot!(shown);
    assert!(editor.ask("hover", PULL, &pull_with(&sandbox, "name: pull", "name: pu‸ll")).is_null());
}

#[test]
fn definition_follows_uses_needs_inputs_and_outputs() {
    let (sandbox, mut editor) = start();
    for (marked, path, name) in [
        ("_linux-‸build.yml", BUILD, ""),
        ("      - bu‸ild", PULL, "build"),
        ("docker-‸image-name:", BUILD, "docker-image-name"),
        ("needs.build.outputs.test-‸matrix", BUILD, "test-matrix"),
        ("needs.bu‸ild.outputs", PULL, "build"),
    ] {
        let target = editor.ask("definition", PULL, &pull_with(&sandbox, &marked.replace('‸', ""), marked));
        assert!(text(&target["uri"]).ends_with(path), "{marked}: {target}");
        assert_eq!(under(&sandbox.read(path), &target["range"]), name, "{marked}");
    }
}

#[test]
fn completion_works_on_half_typed_lines() {
    let (sandbox, mut editor) = start();
    let standalone = "on: push\njobs:\n  a:\n    runs-on: \"mt-l-‸\n";
    for (marked, label, result, absent) in [
        (
            pull_with(&sandbox, "      use-arc", "      ci-‸\n      use-arc"),
            "ci-docker-hash",
            " ci-docker-hash: \n",
            "compiler",
        ),
        (
            pull_with(&sandbox, "outputs.docker-image }}", "outputs.do‸"),
            "docker-image",
            "outputs.docker-image\n",
            "use-arc",
        ),
        (pull_with(&sandbox, "      - build", "      - ‸"), "build", "- build\n", "get-label-type"),
        (
            pull_with(&sandbox, "linux.12xlarge", "linux.‸"),
            "linux.2xlarge",
            "\"slow\", runner: \"linux.2xlarge\"",
            "windows.4xlarge",
        ),
        (standalone.replace('"', "[self-hosted, "), "linux.2xlarge", "[self-hosted, linux.2xlarge\n", "self-hosted"),
        (
            "on: push\njobs:\n  a:\n    runs-on: x\n    time‸\n".to_owned(),
            "timeout-minutes",
            " timeout-minutes: \n",
            "with",
        ),
        ("on: push\njobs:\n  a:\n    steps:\n      - ‸\n".to_owned(), "uses", "- uses: \n", "runs-on"),
        ("on: push\nperm‸\n".to_owned(), "permissions", "\npermissions: \n", "on"),
        ("on: push\npermissions:\n  id-token: ‸\n".to_owned(), "write", "id-token: write\n", "read"),
        ("on:\n  release:\n    types: [pub‸\n".to_owned(), "published", "[published\n", "opened"),
        ("on: push\njobs:\n  a:\n    if: ne‸\n".to_owned(), "needs", "if: needs\n", "secrets"),
        ("on: push\njobs:\n  a:\n    if: github.ev‸\n".to_owned(), "event_name", "github.event_name\n", "os"),
        (standalone.to_owned(), "mt-l-x86iavx512-8-64", "\"mt-l-x86iavx512-8-64\n", "l-x86iavx512-8-64"),
    ] {
        let items = editor.ask("completion", PULL, &marked);
        let find = |label: &str| items.as_array().expect(&marked).iter().find(|item| item["label"] == label);
        let completed = apply(&marked.replace('‸', ""), &[find(label).expect(label)["textEdit"].clone()]);
        assert!(completed.contains(result) && find(absent).is_none(), "{label}: {completed}");
    }
}

#[test]
fn no_prefix_of_a_file_stops_it() {
    let (sandbox, mut editor) = start();
    let whole = pull_with(&sandbox, "name: pull", "name: püll 😀");
    for (end, _) in whole.char_indices().step_by(13) {
        for method in ["hover", "definition", "completion"] {
            editor.ask(method, PULL, &format!("{}‸", &whole[..end]));
        }
    }
    editor.notify("textDocument/didChange", json!("nonsense"));
    assert_eq!(editor.request("textDocument/hover", json!({}))["error"]["code"], -32602);
    editor.change(PULL, "jobs: [");
    assert_eq!(codes(&editor.diagnostics(PULL)), ["invalid-syntax"]);
}

#[test]
fn a_wrong_config_is_said_once() {
    let (sandbox, mut editor) = start();
    sandbox.write(".github/osdc-lint.toml", "ignor = []");
    for _ in 0..2 {
        editor.open(PULL, &sandbox.read(PULL));
        assert!(editor.diagnostics(PULL).is_empty());
    }
    assert!(matches!(&editor.messages[..], [only] if only.contains("did you mean `ignore`?")), "{:?}", editor.messages);
    sandbox.write(".github/osdc-lint.toml", "select = ['stale-ecr-role']");
    editor.notify("textDocument/didSave", json!({}));
    assert_eq!(codes(&editor.diagnostics(PULL)), ["stale-ecr-role"]);
}

const NEW: &str = ".github/workflows/new.yml";
const ON_EC2: &str = "on: push\njobs:\n  a:\n    runs-on: linux.2xlarge\n    steps:\n      - run: make\n";

fn line(number: usize) -> Value {
    json!({ "start": { "line": number, "character": 4 }, "end": { "line": number, "character": 4 } })
}

#[test]
fn a_hint_gives_a_jobs_hardware() {
    let (_sandbox, mut editor) = start();
    editor.open(NEW, ON_EC2);
    let range = json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 6, "character": 0 } });
    let params = json!({ "textDocument": { "uri": editor.uri(NEW) }, "range": range });
    let hints = editor.request("textDocument/inlayHint", params)["result"].clone();
    assert_eq!(hints.as_array().map(Vec::len), Some(1), "{hints}");
    assert!(text(&hints[0]["label"]).contains("8 vCPU, 16 GiB"), "{hints}");
}

#[test]
fn a_finding_links_to_its_page_and_can_be_ignored() {
    let (_sandbox, mut editor) = start();
    let faulty = ON_EC2.replace("linux.2xlarge", "mt-l-x86iavx512-8-64");
    editor.open(NEW, &faulty);
    let found = editor.diagnostics(NEW);
    let page = text(&found[0]["codeDescription"]["href"]).strip_prefix("file://").expect("a file");
    assert!(std::fs::read_to_string(page).expect("the page").contains("missing-container"));

    let offered = actions(&mut editor, NEW, &found[0]["range"], Some("quickfix"));
    let ignored = after_action(&editor, NEW, &faulty, offered.last().expect("an action"));
    assert!(ignored.contains("# osdc-lint: ignore[missing-container]"), "{ignored}");
    editor.change(NEW, &ignored);
    assert!(editor.diagnostics(NEW).is_empty());
}

#[test]
fn a_job_migrates_as_on_the_command_line() {
    let (sandbox, mut editor) = start();
    sandbox.write(NEW, ON_EC2);
    editor.open(NEW, ON_EC2);
    let offered = actions(&mut editor, NEW, &line(3), Some("refactor"));
    assert_eq!(sandbox.run(&["migrate", NEW, "--to", "container", "--no-comment"]).code, 0);
    assert_eq!(after_action(&editor, NEW, ON_EC2, &offered[0]), sandbox.read(NEW));

    editor.change(NEW, &ON_EC2.replace("make", "docker run debian"));
    assert!(actions(&mut editor, NEW, &line(3), Some("refactor")).is_empty());
}

#[test]
fn definition_leads_to_scripts_labels_and_other_repositories() {
    let sandbox = Sandbox::example();
    sandbox.offer_fleet_repositories();
    sandbox.write("ci/test.sh", "make\n");
    let others = ["--with", "pytorch/test-infra=../test-infra", "--with", "pytorch/ci-infra=../ci-infra"];
    let mut editor = Editor::start(sandbox.command(&[&["server"], &others[..]].concat()));
    for (job, file) in [
        (
            "{uses: pytorch/test-infra/.github/workflows/linux_‸job_v3.yml@main}",
            "test-infra/.github/workflows/linux_job_v3.yml",
        ),
        ("{runs-on: mt-l-x86‸iavx512-8-64}", "defs/l-x86iavx512-8-64.yaml"),
        ("{runs-on: ubuntu-latest, steps: [{uses: actions/checkout@v4}, {run: bash ci/te‸st.sh}]}", "ci/test.sh"),
    ] {
        let target = editor.ask("definition", NEW, &format!("on: push\njobs:\n  a: {job}\n"));
        assert!(target["uri"].as_str().is_some_and(|uri| uri.ends_with(file)), "{job}: {target}");
    }
}

#[test]
fn uses_completes_workflows_for_a_job_and_actions_for_a_step() {
    let (_sandbox, mut editor) = start();
    let mut offers = |job: &str| editor.ask("completion", NEW, &format!("on: push\njobs:\n  a:\n{job}\n")).to_string();
    let (of_job, of_step) = (offers("    uses: ./‸"), offers("    steps:\n      - uses: actions/ch‸"));
    assert!(of_job.contains("./.github/workflows/_linux-build.yml") && !of_job.contains("pull.yml"), "{of_job}");
    assert!(of_step.contains("actions/checkout@v") && !of_step.contains("_linux-build.yml"), "{of_step}");
}

#[test]
fn a_repository_that_is_not_at_hand_is_said_once() {
    let (_sandbox, mut editor) = start();
    let call = "on: push\njobs:\n  a: {uses: acme/shared/.github/workflows/test.yml@v1}\n";
    editor.open(NEW, call);
    editor.diagnostics(NEW);
    editor.change(NEW, &format!("{call}# An edit.\n"));
    editor.diagnostics(NEW);
    assert!(matches!(&editor.messages[..], [only] if only.contains("acme/shared") && only.contains("osdc-lint sync")));
}

#[test]
fn a_keystroke_sees_scripts_that_changed_on_the_disk() {
    let workflow = "on: push\njobs:\n  test:\n    runs-on: mt-l-x86iavx512-8-64\n    container: python:3.12\n    steps:
      - uses: actions/checkout@v4\n      - run: |\n          . ci/common.sh\n          prepare\n          docker ps\n";
    let sandbox = Sandbox::new();
    sandbox.write(PULL, workflow);
    sandbox.write("ci/common.sh", "prepare() { :; }\n. ci/local.sh\n");
    let mut editor = Editor::start(sandbox.command(&["server"]));
    editor.open(PULL, workflow);
    let mut keystrokes = String::new();
    let mut reaches_docker = |local: &str| {
        sandbox.write("ci/local.sh", local);
        keystrokes.push('#');
        editor.change(PULL, &format!("{workflow}{keystrokes}\n"));
        codes(&editor.diagnostics(PULL)).contains(&"docker-in-pod")
    };
    assert!(reaches_docker("true\n"));
    assert!(!reaches_docker("prepare() { exit 0; }\n"));
    assert!(reaches_docker("prepare() { return; }\n"));
}
