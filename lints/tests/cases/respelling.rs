//! Writes each case in other ways that mean the same to GitHub, and demands the same findings.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use osdc_lints::Rule;
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use regex::{Captures, Regex};
use yaml_serde::{Mapping, Value};

use crate::markdown::Case;
use crate::{cases_of, chosen_rules, with_outcome};

const SEEDS: [u8; 2] = [1, 2];
/// Stands in front of a boolean until the YAML is written.
const BOOLEAN: &str = "boolean-";

static EXPRESSION: LazyLock<Regex> = LazyLock::new(|| regex(r"\$\{\{((?:'[^']*'|[^'}])*)\}\}"));
static TOKEN: LazyLock<Regex> = LazyLock::new(|| regex(r"'[^']*'|\b\d[\w.]*|env\.\w+|(\.?)([A-Za-z_][\w-]*)"));
/// What the second reader would not write back as it was: ignore and version comments, anchors, tags, and numbers such as 3.10.
static LOST: LazyLock<Regex> = LazyLock::new(|| regex(r"osdc-lint:|[:-] [&*!]\w*|[ \[]\d+\.\d*0\b|# v\d|@generated"));

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

/// Words that would change a finding if a script ran them.
const LOADED_WORDS: &str = "sleep actions/artifacts /etc/os-release /__e ~/.aws/ $GITHUB_ENV $GITHUB_EVENT_PATH $GITHUB_WORKSPACE $RUNNER_TEMP";

struct Respeller(TestRng);

impl Respeller {
    fn heads(&mut self) -> bool {
        self.0.next_u32() & 1 == 1
    }

    fn any_case(&mut self, name: &str) -> String {
        if self.heads() { name.to_ascii_uppercase() } else { name.to_owned() }
    }

    fn file(&mut self, text: &str) -> Option<String> {
        let mut document: Value = yaml_serde::from_str(text).ok().filter(|_| !LOST.is_match(text))?;
        self.value("", &mut document);
        // The comment also repeats the whole file, and so names each of its variables, paths and programs.
        let comment =
            format!("# {LOADED_WORDS} {}\n", text.replace("${{", "").split_whitespace().collect::<Vec<_>>().join(" "));
        comment_scripts(&mut document, &comment);
        Some(yaml_serde::to_string(&document).ok()?.replace(BOOLEAN, "") + &comment)
    }

    fn value(&mut self, key: &str, value: &mut Value) {
        match value {
            Value::Bool(flag) => *value = format!("{BOOLEAN}{}", self.any_case(&flag.to_string())).into(),
            Value::String(text) => *text = self.string(key, text),
            Value::Sequence(items) => items.iter_mut().for_each(|item| self.value(key, item)),
            Value::Mapping(mapping) => self.mapping(key, mapping),
            _ => {}
        }
    }

    fn mapping(&mut self, key: &str, mapping: &mut Mapping) {
        if key == "steps" && self.heads() {
            move_input_into_env(mapping);
        }
        let mut entries: Vec<_> = std::mem::take(mapping).into_iter().collect();
        for (name, value) in &mut entries {
            let Value::String(name) = name else { continue };
            self.value(name, value);
            if key == "with" {
                *name = self.any_case(name);
            }
        }
        entries.sort_by_cached_key(|_| self.0.next_u32());
        *mapping = entries.into_iter().collect();
    }

    fn string(&mut self, key: &str, text: &str) -> String {
        let text = match key {
            "if" if !text.contains("${{") => return self.expression(text),
            "runs-on" if !text.contains("${{") => return self.any_case(text),
            "run" | "script" => self.script(text),
            _ => text.to_owned(),
        };
        let respell = |found: &Captures<'_>| {
            let space = if self.heads() { "  " } else { "" };
            format!("${{{{{space}{}{space}}}}}", self.expression(found[1].trim()))
        };
        EXPRESSION.replace_all(&text, respell).into_owned()
    }

    fn expression(&mut self, text: &str) -> String {
        let respell = |token: &Captures<'_>| match token.get(2).map(|name| name.as_str()) {
            None | Some("true" | "false" | "null") => token[0].to_owned(),
            Some(name) if !token[1].is_empty() && self.heads() => format!("['{}']", self.any_case(name)),
            Some(name) => format!("{}{}", &token[1], self.any_case(name)),
        };
        TOKEN.replace_all(text, respell).into_owned()
    }

    /// Only lines of plain words are touched, and no script in which a line may be text.
    fn script(&mut self, text: &str) -> String {
        let has_open_quote = |line: &str| ['"', '\''].iter().any(|quote| line.matches(*quote).count() % 2 == 1);
        if text.contains("<<") || text.contains('\\') || text.lines().any(has_open_quote) {
            return text.to_owned();
        }
        let mut respell = |line: &str| match line.contains(['"', '\'', '#', '{']) || line.trim().is_empty() {
            true => format!("{line}\n"),
            false => {
                let gap = if self.heads() { " \\\n  " } else { "  " };
                format!("{} # pushd; docker run; aws s3 cp\n", line.trim().replace(' ', gap))
            }
        };
        format!("# sudo apt-get install git\n{}", text.lines().map(&mut respell).collect::<String>())
    }
}

fn comment_scripts(value: &mut Value, comment: &str) {
    if let Some(Value::String(script)) = value.get_mut("run") {
        script.insert_str(0, comment);
    }
    match value {
        Value::Sequence(items) => items.iter_mut().for_each(|item| comment_scripts(item, comment)),
        Value::Mapping(mapping) => mapping.values_mut().for_each(|item| comment_scripts(item, comment)),
        _ => {}
    }
}

/// Ends a script with a comment of its own language.
fn comment_program(path: &str, text: &mut String) {
    let (start, end) = match path.rsplit('.').next() {
        Some("sh") => ("#", ""),
        Some("py") => ("# UNSIGNED\n\"\"\"", "\"\"\""),
        Some("js") => ("//", ""),
        _ => return,
    };
    text.push_str(&format!("\n{start} {LOADED_WORDS} HF_HOME which( cpu_count() {end}\n"));
}

fn move_input_into_env(step: &mut Mapping) {
    if step.contains_key("env") {
        return;
    }
    let mut inputs = step.get_mut("with").and_then(Value::as_mapping_mut).into_iter().flat_map(Mapping::values_mut);
    if let Some(input) = inputs.find(|value| value.as_str().is_some_and(|text| !text.contains("${{"))) {
        let value = std::mem::replace(input, "${{ env.MOVED }}".into());
        step.insert("env".into(), Mapping::from_iter([("MOVED".into(), value)]).into());
    }
}

/// Lines move, so findings are told apart by rule, severity, file and job.
fn findings(rule: &Rule, case: &Case) -> BTreeSet<String> {
    with_outcome(rule, case, |cx, outcome| {
        let describe = |it: &osdc_report::Finding| {
            format!("{} {:?} {} {:?}", it.rule, it.severity, cx.file_at(it.primary.span).path, it.job)
        };
        outcome.findings.iter().map(describe).collect()
    })
}

#[test]
fn another_spelling_gives_the_same_findings() {
    let is_read_by_github = |path: &str| path.contains(".github/workflows/") || path.contains("/action.y");
    // These are about the spelling itself, and a cycle is reported at whichever edge comes last.
    let exempt = ["invalid-syntax", "limit-exceeded", "duplicate-key", "dependency-cycle"];
    let rules = chosen_rules().into_iter().filter(|it| !exempt.contains(&it.id));
    let mut failures = Vec::new();
    for rule in rules {
        for case in ["md", "cases.md"].into_iter().flat_map(|extension| cases_of(rule, extension)) {
            let expected = findings(rule, &case);
            for seed in SEEDS {
                let mut seed = [seed; 32];
                seed.iter_mut().zip(rule.id.bytes().chain(case.title.bytes())).for_each(|(own, byte)| *own ^= byte);
                let (mut respeller, mut other) =
                    (Respeller(TestRng::from_seed(RngAlgorithm::ChaCha, &seed)), case.clone());
                for (_, text) in other.files.iter_mut().filter(|(path, _)| is_read_by_github(path)) {
                    *text = respeller.file(text).unwrap_or_else(|| text.clone());
                }
                other.files.iter_mut().for_each(|(path, text)| comment_program(path, text));
                let found = findings(rule, &other);
                if found != expected {
                    let (lost, new) = (&expected - &found, &found - &expected);
                    let shown =
                        other.files.iter().filter(|(path, _)| lost.iter().chain(&new).any(|it| it.contains(*path)));
                    let shown: String = shown.map(|(_, text)| text.as_str()).collect();
                    failures.push(format!("{}, {}: lost {lost:?}, new {new:?}\n{shown}", rule.id, case.title));
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
