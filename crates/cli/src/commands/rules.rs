//! `rules` and `explain`.

use anyhow::{Error, Result};
use osdc_lints::{find_rule, rules};

use crate::{Exit, output};

pub fn list() -> Result<Exit> {
    let width = rules().map(|rule| rule.id.len()).max().unwrap_or_default();
    let mut text = String::new();
    for group in rules().collect::<Vec<_>>().chunk_by(|a, b| a.group == b.group) {
        text += &format!("{}{}:\n", if text.is_empty() { "" } else { "\n" }, group[0].group);
        for rule in group {
            let off = if rule.is_on_by_default() { "" } else { " (off by default)" };
            text += &format!("  {:width$}  {:7}  {}{off}\n", rule.id, rule.severity.as_str(), rule.summary);
        }
    }
    output::results(&text, None).map(|()| Exit::Clean)
}

/// `docs/rules.md`, whose links lead to the pages beside the rules' code.
pub fn index() -> Result<Exit> {
    let mut text = "# Rules\n\n<!-- Written by `osdc-lint rules --markdown`. -->\n\n\
        Each rule links to its page, which `osdc-lint explain RULE` prints too. The severity is the worst that it reports.\n\
        Advice is off unless selected. A group's name selects all of its rules.\n"
        .to_owned();
    for group in rules().collect::<Vec<_>>().chunk_by(|a, b| a.group == b.group) {
        text += &format!("\n## {}\n\n| Rule | Severity | Finds |\n| --- | --- | --- |\n", group[0].group);
        for rule in group {
            let page = format!("../lints/src/rules/{}/{}.md", rule.group, rule.id.replace('-', "_"));
            let severity = if rule.is_on_by_default() { rule.severity.as_str() } else { "advice" };
            text += &format!("| [`{}`]({page}) | {severity} | {} |\n", rule.id, rule.summary);
        }
    }
    output::results(&text, None).map(|()| Exit::Clean)
}

pub fn explain(id: &str) -> Result<Exit> {
    output::results(&find_rule(id).map_err(Error::msg)?.page(), None).map(|()| Exit::Clean)
}
