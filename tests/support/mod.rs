//! Runs the binary on repositories in temporary folders.

// Each test binary uses its own part of this.
#![allow(dead_code)]

pub mod editor;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const WORKFLOW: &str = ".github/workflows/ci.yml";

pub fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Every file under `root`, by its path from there.
pub fn files_under(root: &Path) -> Vec<(String, Vec<u8>)> {
    let (mut files, mut pending) = (Vec::new(), vec![root.to_owned()]);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).expect("a folder").flatten().map(|entry| entry.path()));
        } else if !path.is_symlink() || path.is_file() {
            let relative = path.strip_prefix(root).expect("inside").to_string_lossy().replace('\\', "/");
            files.push((relative, fs::read(&path).expect("a file")));
        }
    }
    files.sort();
    files
}

fn path_with_binary() -> std::ffi::OsString {
    let folder = Path::new(env!("CARGO_BIN_EXE_osdc-lint")).parent().expect("a folder").to_owned();
    let others = std::env::var_os("PATH").unwrap_or_default();
    std::env::join_paths([folder].into_iter().chain(std::env::split_paths(&others))).expect("a search path")
}

pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().expect("the program starts");
        let text = |bytes| String::from_utf8(bytes).expect("UTF-8");
        Self {
            code: output.status.code().expect("no signal"),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }
}

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(TempDir::new().expect("a temporary folder"));
        fs::create_dir(sandbox.root()).expect("a new folder");
        sandbox
    }

    pub fn with_workflow(text: &str) -> Self {
        let sandbox = Self::new();
        sandbox.write(WORKFLOW, text);
        sandbox
    }

    pub fn copy_of(source: &Path) -> Self {
        let sandbox = Self::new();
        files_under(source).into_iter().for_each(|(path, bytes)| sandbox.write(&path, bytes));
        sandbox
    }

    pub fn example() -> Self {
        Self::copy_of(&project().join("examples/dial-up"))
    }

    pub fn root(&self) -> PathBuf {
        self.0.path().join("repo")
    }

    /// A place next to the repository.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.root().join(path);
        fs::create_dir_all(path.parent().expect("a parent")).expect("a folder");
        fs::write(path, contents).expect("a written file");
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root().join(path)).expect("a file")
    }

    /// Replaces the first `old`, which must be there.
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} lacks {old:?}");
        self.write(path, text.replacen(old, new, 1));
    }

    /// A command that runs in the repository and sees nothing of this machine's settings.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.root()).env("OSDC_LINT_CACHE_DIR", self.beside("cache"));
        command.env("GIT_CONFIG_GLOBAL", self.beside("gitconfig")).env("GIT_CONFIG_NOSYSTEM", "1");
        // Tests never reach the network, and their commits have the same ids on every run.
        command.env("GIT_ALLOW_PROTOCOL", "file").env("PATH", path_with_binary());
        for role in ["AUTHOR", "COMMITTER"] {
            for (key, value) in [("NAME", "test"), ("EMAIL", "test@example.com"), ("DATE", "2026-01-01T00:00:00Z")] {
                command.env(format!("GIT_{role}_{key}"), value);
            }
        }
        for name in [
            "GITHUB_REPOSITORY",
            "GITHUB_STEP_SUMMARY",
            "NO_COLOR",
            "CLICOLOR",
            "CLICOLOR_FORCE",
            "GIT_DIR",
            "GITHUB_WORKSPACE",
        ] {
            command.env_remove(name);
        }
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_osdc-lint"));
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        Output::of(&mut self.command(arguments))
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        let output = Output::of(self.program("git").args(arguments));
        assert_eq!(output.code, 0, "git {arguments:?}: {}", output.stderr);
        output.stdout
    }

    pub fn commit(&self) {
        self.git(&["init", "--quiet", "--initial-branch=main"]);
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message=change"]);
    }

    pub fn shell(&self, script: &str) -> Output {
        Output::of(self.program("sh").args(["-c", script]))
    }

    /// Makes git repositories of the test-infra and ci-infra fixtures beside this one, and sends github.com there.
    pub fn offer_fleet_repositories(&self) {
        for name in ["test-infra", "ci-infra"].into_iter().filter(|name| !self.beside(name).exists()) {
            let copy = Self::copy_of(&project().join("lints/fixtures").join(name));
            copy.commit();
            fs::rename(copy.root(), self.beside(name)).expect("a moved folder");
        }
        let config =
            format!("[url \"file://{}/\"]\ninsteadOf = https://github.com/pytorch/\n", self.0.path().display());
        fs::write(self.beside("gitconfig"), config).expect("a written file");
    }

    pub fn findings(&self, arguments: &[&str]) -> Vec<Value> {
        self.run(&[&["--format", "json"], arguments].concat()).json()["findings"].as_array().expect("findings").clone()
    }

    pub fn rules_found(&self, arguments: &[&str]) -> Vec<String> {
        self.findings(arguments).iter().map(|finding| text(&finding["rule"]).to_owned()).collect()
    }

    /// The source text under a location of the JSON format that is on one line.
    pub fn text_at(&self, location: &Value) -> String {
        let number = |key: &str| location[key].as_u64().expect("a number") as usize - 1;
        let source = self.read(text(&location["file"]));
        let line = source.trim_start_matches('\u{feff}').lines().nth(number("line")).expect("the line");
        line.chars().take(number("end_column")).skip(number("column")).collect()
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string"))
}
