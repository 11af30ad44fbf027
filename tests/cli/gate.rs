//! `--base` in the trees that people really have: nothing old is new, and nothing new is lost.

use crate::support::{Output, Sandbox, WORKFLOW, text};

/// It has one finding, for the label.
const FAULTY: &str = "\
on: push
jobs:
  build:
    runs-on: l-x86iamx-8-16
    container: gcc:14
    steps:
      - run: make
      - run: make install
";
const CALLER: &str = "on: push\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: ./.github/actions/shared/greet\n        with: {name: x}\n";
const GREET: &str = "inputs: {name: {}}\nruns: {using: composite, steps: [{run: make, shell: bash}]}\n";

fn sh(sandbox: &Sandbox, script: &str) -> Output {
    let output = sandbox.shell(&format!("set -e; W=.github/workflows; {script}"));
    assert_eq!(output.code, 0, "{script}: {}{}", output.stdout, output.stderr);
    output
}

fn new_findings(sandbox: &Sandbox) -> Vec<String> {
    sandbox.rules_found(&["--base", "HEAD"])
}

#[test]
fn a_clean_tree_has_nothing_new() {
    for arrangement in [
        "mv $W/ci.yml real.yml; ln -s ../../real.yml $W/ci.yml",
        "mv $W/ci.yml real.txt; ln -s real.txt hop; ln -s \"$PWD/hop\" $W/ci.yml",
        "mv $W flows; ln -s ../flows $W",
        "mv .github meta; ln -s meta .github",
        "ln -s gone.yml $W/broken.yml; ln -s loop.yml $W/loop.yml; cp $W/ci.yml ..; ln -s ../../../ci.yml $W/outside.yml",
        "cp $W/ci.yml $W/mine.yml; echo mine.yml > .gitignore",
        "echo '*.yml text eol=crlf' > .gitattributes",
    ] {
        let sandbox = Sandbox::with_workflow(FAULTY);
        sh(&sandbox, arrangement);
        sandbox.commit();
        assert_ne!(sandbox.rules_found(&[]).len(), 0, "{arrangement}");
        assert_eq!(new_findings(&sandbox), [""; 0], "{arrangement}");
        sh(&sandbox, "echo '  next: {runs-on: l-x86iamx-8-32, container: gcc, steps: [{run: make}]}' >> $W/ci.yml");
        assert_eq!(new_findings(&sandbox), ["missing-runner-prefix"], "{arrangement}");
    }
}

#[test]
fn a_rename_has_nothing_new_and_a_copy_has() {
    for (change, count) in [
        ("git mv $W/ci.yml $W/build.yaml", 0),
        ("mv $W/ci.yml $W/build.yml; echo '# moved' >> $W/build.yml", 0),
        ("sed 's/build:/compile:/' $W/ci.yml > $W/new.yml; rm $W/ci.yml", 0),
        ("mv $W/ci.yml real.yml; ln -s ../../real.yml $W/ci.yml", 0),
        ("git mv $W/_test.yml $W/_check.yml; sed -i.old s/_test/_check/ $W/call.yml", 0),
        ("cp $W/ci.yml $W/copy.yml", 1),
        ("mv $W/ci.yml $W/a.yml; cp $W/a.yml $W/b.yml", 1),
        ("mv $W/ci.yml $W/a.yml; sed -i.old s/8-16/8-32/ $W/a.yml", 1),
    ] {
        let sandbox = Sandbox::with_workflow(FAULTY);
        sandbox.write(
            ".github/workflows/call.yml",
            "on: push\njobs:\n  a: {uses: ./.github/workflows/_test.yml, with: {x: 1}}\n",
        );
        sandbox.write(
            ".github/workflows/_test.yml",
            "on: workflow_call\njobs:\n  a: {runs-on: ubuntu-latest, steps: [{run: make}]}\n",
        );
        sandbox.commit();
        assert_eq!(sandbox.rules_found(&[]), ["unknown-input", "missing-runner-prefix"]);
        sh(&sandbox, change);
        assert_eq!(new_findings(&sandbox).len(), count, "{change}");
    }
}

#[test]
fn the_variables_of_a_hook_do_not_mislead_git() {
    let sandbox = Sandbox::new();
    sandbox.write(&format!("sub/{WORKFLOW}"), FAULTY);
    sandbox.commit();
    sandbox.write("sub/.github/workflows/new.yml", FAULTY);
    for start in [
        "GIT_DIR=.git GIT_INDEX_FILE=.git/index osdc-lint sub",
        "GIT_DIR=$PWD/.git osdc-lint sub",
        "cd sub; GIT_DIR=../.git GIT_WORK_TREE=.. osdc-lint",
        "git init -q ../other; cd ../other; GIT_DIR=.git osdc-lint ../repo/sub",
        "mv .git ../apart; GIT_DIR=../apart osdc-lint sub",
        "cd ..; GIT_DIR=apart GIT_WORK_TREE=repo osdc-lint repo/sub",
    ] {
        let output = sh(&sandbox, &format!("{start} --base HEAD --exit-zero --format github")).stdout;
        assert!(
            output.starts_with("::error file=sub/.github/workflows/new.yml,") && !output.contains("ci.yml"),
            "{start}: {output}"
        );
    }
}

#[test]
fn a_submodule_is_compared_too_and_is_unchecked_until_it_is_checked_out() {
    let sandbox = Sandbox::with_workflow(CALLER);
    sandbox.write("../shared/greet/action.yml", GREET);
    sandbox.write("../shared/faulty/action.yml", GREET.replace(", shell: bash", ""));
    sh(&sandbox, "git init -q -b main; cd ../shared; git init -q; git add .; git commit -qm one");
    sh(&sandbox, "git submodule -q add \"$PWD/../shared\" .github/actions/shared");
    sandbox.commit();
    assert_eq!((sandbox.rules_found(&[]).len(), new_findings(&sandbox).len()), (1, 0));
    sh(&sandbox, "cd .github/actions/shared; sed -i.old s/name/who/ greet/action.yml; git commit -qam two");
    assert_eq!(new_findings(&sandbox), ["unknown-input"]);

    sh(&sandbox, "git submodule -q deinit --force --all; ln -s shared/greet .github/actions/linked");
    sandbox.write(".github/workflows/linked.yml", CALLER.replace("shared/greet", "linked"));
    let output = sandbox.run(&[]);
    assert_eq!((output.code, output.stdout.as_str()), (0, ""));
    assert!(output.stderr.contains("Not checked out, so not checked: .github/actions/shared."), "{}", output.stderr);
    sh(&sandbox, "rm .gitmodules");
    assert_eq!(sandbox.rules_found(&[]), [""; 0]);
    sandbox.write(WORKFLOW, CALLER.replace("shared/", "sharred/"));
    assert_eq!(new_findings(&sandbox), ["unknown-callee"]);
}

#[test]
fn a_deleted_action_is_new_in_its_caller() {
    let sandbox = Sandbox::with_workflow(CALLER);
    sandbox.write(".github/actions/shared/greet/action.yml", GREET);
    sandbox.commit();
    sh(&sandbox, "rm -r .github/actions");
    assert_eq!(new_findings(&sandbox), ["unknown-callee"]);
}

#[test]
fn an_editors_files_are_not_workflows() {
    let sandbox = Sandbox::with_workflow(FAULTY);
    for name in ["#ci.yml#", "ci.yml~", ".ci.yml.swp", "._ci.yml", "~$ci.yml", "ci_BACKUP_4711.yml", ".hidden.yml"] {
        sandbox.write(&format!(".github/workflows/{name}"), FAULTY);
    }
    sh(&sandbox, "ln -s user@host.1 $W/.#ci.yml");
    let files: Vec<String> = sandbox.findings(&[]).iter().map(|it| text(&it["location"]["file"]).to_owned()).collect();
    assert_eq!(files, [".github/workflows/.hidden.yml", WORKFLOW]);
}
