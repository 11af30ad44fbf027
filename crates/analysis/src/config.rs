//! `.github/osdc-lint.toml`.

use std::collections::BTreeMap;

use osdc_contract::{Contract, Knowledge};
use osdc_fleet::{InstanceConfig, Overheads, Price, RunnerConfig};
use osdc_report::Severity;
use osdc_syntax::nearest;
use serde::Deserialize;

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
    /// The other repositories of the organisation, as `owner/name`.
    pub repositories: Vec<String>,
    /// By instance type.
    pub prices: BTreeMap<String, Price>,
    pub runners: RunnerConfig,
    pub instances: BTreeMap<String, InstanceConfig>,
    pub overheads: Overheads,
    knowledge: Option<Knowledge>,
    #[serde(rename = "contract")]
    overrides: toml::Table,
    /// Absent while nothing is overridden.
    #[serde(skip)]
    contract: Option<Contract>,
    /// As it was read.
    #[serde(skip)]
    pub text: String,
}

impl Config {
    pub const PATH: &str = ".github/osdc-lint.toml";

    pub fn contract(&self) -> &Contract {
        self.contract.as_ref().unwrap_or_else(|| Contract::built_in())
    }

    /// The default config with only these rules on.
    pub fn selecting(rules: &[&str]) -> Self {
        Self { select: Some(rules.iter().map(|rule| (*rule).to_owned()).collect()), ..Self::default() }
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let upgraded = osdc_contract::upgrade(text);
        let text = upgraded.as_deref().unwrap_or(text);
        let mut config: Self = toml::from_str(text).map_err(|error: toml::de::Error| {
            let line =
                text[..text.floor_char_boundary(error.span().unwrap_or_default().start)].matches('\n').count() + 1;
            format!("line {line}: {}", with_suggestion(error.message()))
        })?;
        config.text = text.to_owned();
        if !config.overrides.is_empty() || config.knowledge.is_some() {
            let knowledge = config.knowledge.take().unwrap_or_default();
            knowledge.check()?;
            let contract = Contract::with(std::mem::take(&mut config.overrides), knowledge);
            config.contract = Some(contract.map_err(|error| format!("under `contract`: {}", with_suggestion(&error)))?);
        }
        for (key, share) in
            [("usable-memory", config.overheads.usable_memory), ("usable-disk", config.overheads.usable_disk)]
        {
            if !(share > 0.0 && share <= 1.0) {
                return Err(format!("`overheads.{key}` must be a share above 0 and at most 1, such as 0.9"));
            }
        }
        for name in &config.repositories {
            name.parse::<osdc_graph::RepoName>().map_err(|cause| format!("under `repositories`: {cause}"))?;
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
