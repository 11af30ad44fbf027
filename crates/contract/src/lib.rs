//! All that is known of PyTorch's CI and of images, actions and commands, as data that a repository's config can override.

mod actions;
mod checkout;
mod events;
mod images;
mod knowledge;
mod matcher;
mod migration;
mod pipeline;
mod programs;
mod pytorch;
mod runners;
mod token;
mod tools;
mod upgrade;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use toml::{Table, Value};

pub use actions::{ActionFacts, ActionRecord, Actions, ArtifactStore, Retirement, Transfer};
pub use checkout::CheckoutFacts;
pub use events::Payloads;
pub use images::{Family, ImageArch, ImageEntry, ImageFacts, ImageUser, Sh};
pub use knowledge::Knowledge;
pub use matcher::{Programs, Reading, UNKNOWN, Usage, UsageId, Wrapped};
pub use migration::*;
pub use pipeline::{Artifacts, Builds};
pub use programs::{HostPlace, Installs, Need, Program, Runs, StatusMeaning, Writes};
pub use pytorch::*;
pub use runners::{RunnerFact, RunnerFacts, RunnerKind, Runners};
pub use token::{TokenUse, TokenUses};
pub use tools::{Pod, PythonCall, Tools};
pub use upgrade::upgrade;

/// The files of `data`, as `build.rs` has joined them.
const BUILT_IN: &str = include_str!(concat!(env!("OUT_DIR"), "/contract.json"));

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Contract {
    pub repositories: Repositories,
    pub files: FileNames,
    pub names: Names,
    pub prefixes: Prefixes,
    pub determinator: Determinator,
    pub mapping: MappingKeys,
    pub script_workflows: ScriptWorkflows,
    pub changed_files: ChangedFiles,
    pub steps: ModelledSteps,
    pub ci_images: CiImages,
    pub builds: Builds,
    pub artifacts: Artifacts,
    pub aws: Aws,
    pub ciflow: Ciflow,
    pub migration: Migration,
    pub wheels: Wheels,
    pub images: Vec<ImageEntry>,
    pub programs: Programs,
    pub actions: Actions,
    pub packages: BTreeMap<String, Vec<String>>,
    pub checkout: CheckoutFacts,
    pub payloads: Payloads,
    pub token: TokenUses,
    pub tools: Tools,
    pub pod: Pod,
    pub runners: Runners,
}

impl Contract {
    pub fn built_in() -> &'static Self {
        // A test shows that the data can be read.
        static CONTRACT: LazyLock<Contract> = LazyLock::new(|| serde_json::from_str(BUILT_IN).unwrap_or_default());
        &CONTRACT
    }

    /// The built-in contract with each key of `overrides` in place of its own, and with what `knowledge` adds.
    pub fn with(overrides: Table, knowledge: Knowledge) -> Result<Self, String> {
        let complaint = |error: toml::de::Error| error.message().to_owned();
        let mut table: Table = serde_json::from_str(BUILT_IN).map_err(|error| error.to_string())?;
        knowledge.forget_in(&mut table);
        merge(&mut table, overrides);
        let mut contract: Self = table.try_into().map_err(complaint)?;
        contract.learn(knowledge);
        Ok(contract)
    }
}

fn merge(table: &mut Table, overrides: Table) {
    for (key, value) in overrides {
        match (table.get_mut(&key), value) {
            (Some(Value::Table(inner)), Value::Table(overrides)) => merge(inner, overrides),
            (_, value) => drop(table.insert(key, value)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_data_can_be_read() {
        assert_eq!(
            Contract::with(Table::new(), Knowledge::default()).unwrap().names.lane,
            Contract::built_in().names.lane
        );
    }

    #[test]
    fn an_override_leaves_its_neighbours() {
        let contract = Contract::with(toml::from_str("names.lane = 'pods'").unwrap(), Knowledge::default()).unwrap();
        assert_eq!(contract.names.lane, "pods");
        assert_eq!(contract.names.prefix, Contract::built_in().names.prefix);
    }

    #[test]
    fn an_unknown_key_is_refused() {
        let error = Contract::with(toml::from_str("names.lain = 'pods'").unwrap(), Knowledge::default()).unwrap_err();
        assert!(error.contains("`lain`"), "{error}");
    }

    #[test]
    fn each_program_and_action_has_one_record() {
        let table: Table = serde_json::from_str(BUILT_IN).unwrap();
        for list in ["programs", "actions"] {
            let names_of = |record: &Value| {
                let phrases = record["is"].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
                // An action has no `commands`, so a second need takes a second record.
                let is_further_need = record.get("if-holds").is_some();
                phrases
                    .filter(|_| !is_further_need)
                    .map(|phrase| phrase.split(' ').next().unwrap().to_owned())
                    .collect::<Vec<_>>()
            };
            let mut names: Vec<String> = table[list].as_array().unwrap().iter().flat_map(names_of).collect();
            names.sort();
            assert_eq!(names.windows(2).find(|pair| pair[0] == pair[1]), None);
        }
    }
}
