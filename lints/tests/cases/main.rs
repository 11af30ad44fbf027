//! Runs the examples on each rule's page, and the cases beside it. `docs/adding-a-rule.md` gives the format.

mod markdown;
mod reports;
mod respelling;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use osdc_analysis::base::BaseCallees;
use osdc_analysis::{Config, Context, Setup, Targets};
use osdc_lints::{Outcome, Rule, Selection, rules};
use osdc_report::Finding;
use osdc_syntax::edit;

use markdown::Case;

/// The day on which every case is linted.
const TODAY: &str = "2026-12-31";

/// A finding as a case states it: the file, the line and the severity.
type Mark = (String, u32, &'static str);

struct Linted {
    marks: BTreeSet<Mark>,
    /// Findings of other rules about files that cannot be read, which would make any case pass as silent.
    broken: Vec<String>,
    messages: Vec<String>,
    /// The case with its first fix applied.
    fixed: Option<Case>,
}

/// Lints with the default rules and this one.
fn with_outcome<T>(rule: &Rule, case: &Case, task: impl FnOnce(&Context<'_>, Outcome) -> T) -> T {
    let mut config =
        case.files.get(Config::PATH).map(|text| Config::parse(text).expect("a valid config")).unwrap_or_default();
    config.extend_select.push(rule.id.to_owned());
    let selection = Selection::new(&config).expect("known rules");
    let others: BTreeSet<_> = case.files.keys().filter_map(|path| path.split_once(':')?.0.parse().ok()).collect();
    let setup = Setup {
        name: case.repo.parse().ok(),
        config,
        others: others.into_iter().map(osdc_graph::Remote::main_of).collect(),
        today: Some(TODAY.to_owned()),
        ..Setup::default()
    };
    let base = case.before().map(|before| Context::with(&before.sources(), &setup, BaseCallees::of));
    Context::with(&case.sources(), &setup, |cx| {
        task(cx, osdc_lints::lint(&cx.against(base.as_ref()), &selection, &Targets::all()))
    })
}

fn lint(rule: &Rule, case: &Case) -> Linted {
    with_outcome(rule, case, |cx, outcome| {
        let files = cx.files();
        let mark = |finding: &Finding| {
            let span = finding.primary.span;
            (files.get(span.file).path.to_owned(), files.points(span).0.line, finding.severity.as_str())
        };
        let (own, others): (Vec<&Finding>, Vec<&Finding>) = outcome.findings.iter().partition(|it| it.rule == rule.id);
        let fixed = own.iter().find_map(|finding| {
            let (file, mut fixed) = (files.get(finding.primary.span.file), case.clone());
            let text = edit::apply(file.text, &finding.fix.as_ref()?.edits).expect("edits that do not overlap");
            fixed.files.insert(file.path.to_owned(), text);
            Some(fixed)
        });
        let describe = |finding: &&Finding| format!("{:?} {}", mark(finding), finding.message);
        Linted {
            marks: own.iter().map(|finding| mark(finding)).collect(),
            broken: others.iter().filter(|finding| finding.rule == "invalid-syntax").map(describe).collect(),
            messages: own.iter().map(describe).collect(),
            fixed,
        }
    })
}

/// Whether the rule fired, or else what went wrong.
fn run(rule: &Rule, case: &Case) -> Result<bool, String> {
    let (expected, mut linted) = (case.marks(), lint(rule, case));
    if linted.marks != expected || !linted.broken.is_empty() {
        return Err(format!("expected {expected:?}\n    found {:?} {:?}", linted.messages, linted.broken));
    }
    // Fixes must leave files that parse, and must settle.
    let mut last = case.clone();
    for _ in 0..=linted.messages.len() * 2 {
        let Some(fixed) = linted.fixed else {
            let unmet =
                case.fixed_lines.iter().find(|line| !last.files.values().any(|text| text.contains(line.as_str())));
            return unmet.map_or(Ok(!expected.is_empty()), |line| Err(format!("no fix writes {line:?}")));
        };
        (linted, last) = (lint(rule, &fixed), fixed);
        if !linted.broken.is_empty() {
            return Err(format!("a fix breaks the file: {:?}", linted.broken));
        }
    }
    Err("the fixes do not settle".to_owned())
}

/// All rules, or those that `RULE` names.
fn chosen_rules() -> Vec<&'static Rule> {
    let only = std::env::var("RULE").ok();
    let chosen: Vec<_> =
        rules().filter(|rule| only.as_ref().is_none_or(|only| only == rule.id || only == rule.group)).collect();
    assert!(!chosen.is_empty(), "RULE={only:?} is neither a rule nor a group");
    chosen
}

fn cases_of(rule: &Rule, extension: &str) -> Vec<Case> {
    let stem = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/rules").join(rule.group).join(rule.id.replace('-', "_"));
    markdown::cases(&fs::read_to_string(stem.with_extension(extension)).unwrap_or_default())
}

#[test]
fn every_rule_fires_and_stays_silent_where_its_page_and_cases_say() {
    let mut failures = Vec::new();
    for rule in chosen_rules() {
        for extension in ["md", "cases.md"] {
            let mut fired = BTreeSet::new();
            for case in cases_of(rule, extension) {
                match run(rule, &case) {
                    Ok(outcome) => drop(fired.insert(outcome)),
                    Err(cause) => failures.push(format!("{} ({extension}), {}: {cause}", rule.id, case.title)),
                }
            }
            if fired.len() < 2 {
                failures.push(format!("{} ({extension}) needs a case that fires and one that is silent", rule.id));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
