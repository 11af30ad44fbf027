//! `.github/osdc-lint.toml`, and the choice of rules that it and the flags make.

use std::collections::BTreeMap;

use osdc_report::Severity;
use osdc_syntax::nearest;
use serde::Deserialize;

use crate::knowledge::Knowledge;
use crate::{Rule, find_rule, rules};
use osdc_fleet::{InstanceConfig, Overheads, RunnerConfig};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    pub repo: Option<String>,
    /// Replaces the default rules.
    pub select: Option<Vec<String>>,
    pub extend_select: Vec<String>,
    pub ignore: Vec<String>,
    pub fail_on: Option<Severity>,
    pub severity: BTreeMap<String, Severity>,
    /// From a glob to the rules that are off there.
    pub per_path_ignores: BTreeMap<String, Vec<String>>,
    /// From `owner/name` to a folder, relative to the repository's root.
    pub with: BTreeMap<String, String>,
    pub runners: RunnerConfig,
    pub instances: BTreeMap<String, InstanceConfig>,
    pub overheads: Overheads,
    pub knowledge: Knowledge,
}

impl Config {
    pub const PATH: &str = ".github/osdc-lint.toml";

    pub fn parse(text: &str) -> Result<Self, String> {
        let config: Self = toml::from_str(text).map_err(|error: toml::de::Error| {
            let line =
                text[..text.floor_char_boundary(error.span().unwrap_or_default().start)].matches('\n').count() + 1;
            format!("line {line}: {}", with_suggestion(error.message()))
        })?;
        Selection::new(&config)?;
        for (key, share) in
            [("usable-memory", config.overheads.usable_memory), ("usable-disk", config.overheads.usable_disk)]
        {
            if !(share > 0.0 && share <= 1.0) {
                return Err(format!("`overheads.{key}` must be a share above 0 and at most 1, such as 0.9"));
            }
        }
        if config.runners.prefixes.iter().any(String::is_empty) {
            return Err("`runners.prefixes` holds an empty prefix".to_owned());
        }
        Ok(config)
    }
}

/// Turns serde's "unknown field `a`, expected one of `b`, `c`" into a message with the nearest key first.
fn with_suggestion(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let near = quoted
        .next()
        .filter(|_| message.starts_with("unknown "))
        .and_then(|wrong| Some((wrong, nearest(wrong, quoted)?)));
    match near {
        Some((wrong, right)) if message.starts_with("unknown field") => {
            format!("unknown key `{wrong}`; did you mean `{right}`?")
        }
        Some((wrong, right)) => format!("unknown value `{wrong}`; did you mean `{right}`?"),
        None => message.replace("unknown field", "unknown key").replace("unknown variant", "unknown value"),
    }
}

/// Which rules are on, where, and how loud.
pub struct Selection {
    enabled: Vec<&'static Rule>,
    severities: BTreeMap<String, Severity>,
    ignored_by_path: Vec<(PathPattern, Vec<&'static Rule>)>,
}

impl Selection {
    pub fn new(config: &Config) -> Result<Self, String> {
        let selected = match &config.select {
            Some(names) => expand(names)?,
            None => rules().filter(|rule| rule.is_on_by_default()).collect(),
        };
        let (extra, ignored) = (expand(&config.extend_select)?, expand(&config.ignore)?);
        let is_on = |rule: &&Rule| (has(&selected, rule.id) || has(&extra, rule.id)) && !has(&ignored, rule.id);
        config.severity.keys().try_for_each(|id| find_rule(id).map(drop))?;
        let by_path = config.per_path_ignores.iter().map(|(path, names)| Ok((PathPattern::new(path)?, expand(names)?)));
        Ok(Self {
            enabled: rules().filter(is_on).collect(),
            severities: config.severity.clone(),
            ignored_by_path: by_path.collect::<Result<_, String>>()?,
        })
    }

    pub fn enabled(&self) -> &[&'static Rule] {
        &self.enabled
    }

    pub fn is_on(&self, rule: &str, path: &str) -> bool {
        let is_ignored = self.ignored_by_path.iter().any(|(pattern, rules)| has(rules, rule) && pattern.matches(path));
        has(&self.enabled, rule) && !is_ignored
    }

    pub fn severity(&self, rule: &str) -> Option<Severity> {
        self.severities.get(rule).copied()
    }
}

fn has(rules: &[&Rule], id: &str) -> bool {
    rules.iter().any(|rule| rule.id == id)
}

/// A glob of files or folders.
struct PathPattern(String);

impl PathPattern {
    /// A pattern without a slash matches that name in any folder.
    fn new(pattern: &str) -> Result<Self, String> {
        fast_glob::validate(pattern).map_err(|error| format!("the pattern `{pattern}` has an error: {error}"))?;
        let anchored = pattern.trim_start_matches("./").trim_end_matches('/');
        if anchored.starts_with('!') {
            return Err(format!("the pattern `{pattern}` starts with `!`, but a pattern cannot be negated"));
        }
        Ok(Self(if pattern.contains('/') { anchored.to_owned() } else { format!("**/{anchored}") }))
    }

    fn matches(&self, path: &str) -> bool {
        let folders = path.match_indices('/').map(|(slash, _)| &path[..slash]);
        folders.chain([path]).any(|place| fast_glob::glob_match(&self.0, place))
    }
}

/// Each name is a rule, a group, or `all`.
fn expand(names: &[String]) -> Result<Vec<&'static Rule>, String> {
    let mut found = Vec::new();
    for name in names.iter().map(|name| name.trim()) {
        let before = found.len();
        found.extend(rules().filter(|rule| name == "all" || rule.group == name));
        if found.len() == before {
            found.push(find_rule(name)?);
        }
    }
    Ok(found)
}
