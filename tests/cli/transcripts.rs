//! Runs the commands in the manual and in `tests/transcripts`. `docs/architecture.md` gives the format.

use std::fs;
use std::path::Path;

use crate::support::{Output, Sandbox, files_under, project};

/// Stands for any number of lines.
const ELLIPSIS: &str = "...";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Each section starts from the bundled example, and shows no exit status.
    Manual,
    Test,
}

struct Page {
    kind: Kind,
    sandbox: Sandbox,
    /// The page with the output that its commands really have.
    refreshed: String,
    failures: Vec<String>,
    commands: usize,
}

fn fresh_sandbox(kind: Kind) -> Sandbox {
    if kind == Kind::Test {
        return Sandbox::new();
    }
    let sandbox = Sandbox::example();
    sandbox.commit();
    sandbox.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    sandbox
}

fn matches(expected: &[&str], actual: &[&str]) -> bool {
    match (expected, actual) {
        ([first, rest @ ..], _) if first.trim() == ELLIPSIS => {
            (0..=actual.len()).any(|skip| matches(rest, &actual[skip..]))
        }
        ([first, rest @ ..], [line, after @ ..]) => first.trim_end() == line.trim_end() && matches(rest, after),
        _ => expected.is_empty() && actual.is_empty(),
    }
}

impl Page {
    fn read(kind: Kind, text: &str) -> Self {
        let mut page =
            Self { kind, sandbox: fresh_sandbox(kind), refreshed: String::new(), failures: Vec::new(), commands: 0 };
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            page.refreshed += &format!("{line}\n");
            if line.starts_with("## ") {
                page.sandbox = fresh_sandbox(kind);
            } else if let Some(fixture) = line.strip_prefix("<!-- base: ").and_then(|rest| rest.strip_suffix(" -->")) {
                files_under(&project().join(fixture))
                    .into_iter()
                    .for_each(|(path, bytes)| page.sandbox.write(&path, bytes));
            } else if let Some(info) = line.strip_prefix("```") {
                let body: Vec<&str> = lines.by_ref().take_while(|line| *line != "```").collect();
                page.block(info, &body);
                page.refreshed += "```\n";
            }
        }
        page
    }

    fn block(&mut self, info: &str, body: &[&str]) {
        if info == "console" {
            return body.chunk_by(|_, next| !next.starts_with("$ ")).for_each(|exchange| self.exchange(exchange));
        }
        let text: String = body.iter().map(|line| format!("{line}\n")).collect();
        if let Some((_, path)) = info.split_once(' ') {
            self.sandbox.write(path, &text);
        }
        for command in body.iter().filter(|line| info == "sh" && line.starts_with("osdc-lint")) {
            let output = self.run(command);
            self.failures.extend((output.code > 1).then(|| format!("$ {command}\n{}", output.stdout)));
        }
        self.refreshed += &text;
    }

    fn run(&mut self, command: &str) -> Output {
        self.commands += 1;
        if ["sync", "--with", "../ci-infra"].iter().any(|sign| command.contains(sign)) {
            self.sandbox.offer_fleet_repositories();
        }
        self.sandbox.shell(&format!("exec 2>&1; {command}"))
    }

    /// A command, and the lines after it.
    fn exchange(&mut self, lines: &[&str]) {
        let output = self.run(lines[0].strip_prefix("$ ").expect("a block that starts with `$ `"));
        let status = (self.kind == Kind::Test && output.code != 0).then(|| format!("[exit {}]", output.code));
        let actual: Vec<&str> = output.stdout.lines().map(str::trim_end).chain(status.as_deref()).collect();
        let is_right = matches(&lines[1..], &actual);
        let shown = if is_right { lines.join("\n") } else { [&lines[..1], &actual].concat().join("\n") };
        self.failures.extend((!is_right).then(|| shown.clone()));
        self.refreshed += &format!("{shown}\n");
    }
}

fn check(kind: Kind, folder: &str, extra: &[&str]) {
    let only = std::env::var("PAGE").unwrap_or_default();
    let listed = files_under(&project().join(folder)).into_iter().map(|(name, _)| format!("{folder}/{name}"));
    let pages = listed.chain(extra.iter().map(ToString::to_string));
    let (mut failures, mut commands) = (Vec::new(), 0);
    for name in pages.filter(|name| name.ends_with(".md") && name != "docs/rules.md" && name.contains(&only)) {
        let path = project().join(Path::new(&name));
        let page = Page::read(kind, &fs::read_to_string(&path).expect("a page"));
        if std::env::var_os("UPDATE").is_some() && !page.failures.is_empty() {
            fs::write(&path, &page.refreshed).expect("a written page");
        }
        commands += page.commands;
        failures.extend(page.failures.iter().map(|failure| format!("{name} gives:\n{failure}\n")));
    }
    assert!(commands > 0 || !only.is_empty());
    assert!(failures.is_empty(), "{}\nUPDATE=1 writes this output into the pages.", failures.join("\n"));
}

#[test]
fn the_manual_shows_what_its_commands_print() {
    check(Kind::Manual, "docs", &["README.md"]);
}

#[test]
fn every_transcript_holds() {
    check(Kind::Test, "tests/transcripts", &[]);
}
