//! Each way to install the tool, and each program that drives it, for real. `.ci/run` installs those programs.

#[path = "../support/mod.rs"]
mod support;

mod page;

use std::fs;
use std::process::Command;

use support::{Output, Sandbox, project};

const PULL: &str = ".github/workflows/pull.yml";

/// The project's files in a git repository elsewhere.
fn published() -> Sandbox {
    let copy = Sandbox::new();
    for entry in fs::read_dir(project()).expect("the project").flatten() {
        if !["target", ".git", "fuzz", "editors"].iter().any(|name| entry.file_name() == *name) {
            succeed(copy.program("cp").arg("-R").arg(entry.path()).arg("."));
        }
    }
    copy.commit();
    copy
}

/// A command that finds no `osdc-lint` of this checkout, and builds quickly into a folder that the tests share.
fn outside(sandbox: &Sandbox, program: &str) -> Command {
    let mut command = sandbox.program(program);
    command.env("PATH", std::env::var_os("PATH").unwrap_or_default()).env("PRE_COMMIT_HOME", sandbox.beside("hooks"));
    command.env("CARGO_TARGET_DIR", env!("CARGO_TARGET_TMPDIR")).env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
    command.env("CARGO_PROFILE_RELEASE_LTO", "off").env("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "16");
    command
}

fn succeed(command: &mut Command) {
    let output = Output::of(command);
    assert_eq!(output.code, 0, "{command:?}: {}{}", output.stdout, output.stderr);
}

fn assert_lints_like_ours(example: &Sandbox, installed: &str) {
    let output = Output::of(&mut example.program(example.beside(installed)));
    assert_eq!((output.code, output.stdout), (1, example.run(&[]).stdout));
}

/// The example with its own faults mended, and committed.
fn clean_example() -> Sandbox {
    let example = Sandbox::example();
    fs::remove_file(example.root().join(".github/workflows/nightly.yml")).expect("a removed file");
    example.replace(
        ".github/arc.yaml",
        "runner_mapping:\n",
        "runner_mapping:\n  linux.12xlarge: l-x86iavx512-48-384\n",
    );
    assert_eq!(example.run(&["--fix", "--unsafe-fixes"]).code, 0);
    example
}

/// The first block of the manual that has `mark` in it.
fn snippet(mark: &str) -> String {
    let manual = fs::read_to_string(project().join("docs/integrations.md")).expect("the manual");
    let block = manual.split("```").skip(1).step_by(2).find(|block| block.contains(mark)).expect("the snippet");
    block.split_once('\n').expect("a first line").1.to_owned()
}

#[test]
fn the_wheel_serves_pip_and_pre_commit() {
    let (source, example) = (published(), Sandbox::example());
    succeed(outside(&source, "maturin").args(["build", "--release", "--out", "dist"]));
    succeed(outside(&example, "python3").args(["-m", "venv", "../venv"]));
    let install = ["install", "--no-index", "osdc-lint", "--find-links"];
    succeed(example.program(example.beside("venv/bin/pip")).args(install).arg(source.root().join("dist")));
    assert_lints_like_ours(&example, "venv/bin/osdc-lint");

    let wheel = fs::read_dir(source.root().join("dist")).unwrap().next().unwrap().unwrap().path();
    let address = regex::Regex::new(r"URL/\S+\.whl").unwrap();
    let hook = snippet("repo: local");
    example.write(".pre-commit-config.yaml", &*address.replace_all(&hook, format!("file://{}", wheel.display())));
    example.commit();
    let output = Output::of(outside(&example, "pre-commit").args(["run", "--all-files"]));
    assert!(output.code == 1 && output.stdout.contains("missing-ci-docker-hash"), "{}", output.stdout);
}

#[test]
fn cargo_installs_it_from_git() {
    let (source, example) = (published(), Sandbox::example());
    let url = format!("file://{}", source.root().display());
    // Cargo takes a crate from git to be unchanged, and would reuse what an earlier run has left in the shared folder.
    succeed(outside(&source, "cargo").args(["clean", "--release", "--workspace"]));
    succeed(outside(&example, "cargo").args(["install", "--locked", "--root", "../cargo", "--git", &url, "osdc-lint"]));
    assert_lints_like_ours(&example, "cargo/bin/osdc-lint");
}

#[test]
fn pre_commit_reports_the_callers_of_a_staged_file() {
    let (source, example) = (published(), clean_example());
    example.commit();
    example.replace(".github/workflows/_linux-build.yml", "build-environment:", "flavour:");
    example.git(&["add", "--all"]);
    let output = Output::of(outside(&example, "pre-commit").arg("try-repo").arg(source.root()));
    assert!(
        output.code == 1 && output.stdout.contains("unknown-input") && output.stdout.contains(PULL),
        "{}",
        output.stdout
    );
}

#[test]
fn lintrunner_applies_all_fixes_of_a_file_and_reports_callers() {
    let example = clean_example();
    example.write(".lintrunner.toml", snippet("[[linter]]"));
    example.commit();
    let lintrunner = |arguments: &[&str]| {
        Output::of(example.program("lintrunner").arg("--data-path").arg(example.beside("data")).args(arguments))
    };
    assert_eq!(lintrunner(&["--all-files"]).code, 0);

    let clean = example.read(PULL);
    example.write(PULL, clean.replace("\"3.10\"", "3.10"));
    let output = lintrunner(&[]);
    assert!(
        output.code == 1 && output.stdout.matches("unquoted-version").count() == 2,
        "{}{}",
        output.stdout,
        output.stderr
    );
    lintrunner(&["-a"]);
    assert_eq!(example.read(PULL), clean);

    example.replace(".github/arc.yaml", "linux.12xlarge:", "linux.24xlarge:");
    let output = lintrunner(&[".github/arc.yaml"]);
    assert!(output.stdout.contains("unmapped-runner-label") && output.stdout.contains("pull.yml"), "{}", output.stdout);
}
