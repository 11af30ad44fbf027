//! The shape of `data/pytorch.toml`, which says what each name stands for.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Repositories {
    pub fleet: String,
    pub shared: String,
    pub canary: String,
    pub main: String,
    pub restricted_owners: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct FileNames {
    pub mapping: String,
    pub mapper: String,
    pub image_script: String,
    pub bot_config: String,
    pub ec2_catalogues: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Names {
    pub built_in_workflows: Vec<String>,
    pub lane: String,
    pub prefix: String,
    pub picked_prefix: String,
    pub hash: String,
    pub image: String,
    pub image_name: String,
    pub environment: String,
    pub matrix: String,
    pub shadow_matrix: String,
    pub runner: String,
    pub role: String,
    pub python: String,
    pub compiler: String,
    pub cuda: String,
    pub gpu_type: String,
    pub gpu_version: String,
    pub script: String,
    pub script_secrets: String,
    pub script_in_image: String,
    pub checked_experiments: String,
    pub skipped_experiments: String,
    pub twin_tag: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Prefixes {
    pub osdc: Vec<String>,
    pub ec2: Vec<String>,
    pub usual: String,
    pub canary: String,
    pub foundation: String,
    pub foundation_ec2: String,
    pub foundation_ec2_canary: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Determinator {
    pub job: String,
    pub osdc_experiment: String,
    pub default_experiment: String,
    pub inputs: Vec<(String, String)>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct MappingKeys {
    pub table: String,
    pub usual_only: String,
    pub foundation_list: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ScriptWorkflows {
    pub first: String,
    pub ec2: String,
    pub osdc: String,
    pub secret_prefix: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ChangedFiles {
    pub workflow: String,
    pub output: String,
    pub everything: String,
    pub on_push: String,
    pub never: String,
    pub filter_actions: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ModelledSteps {
    pub filter_matrix: String,
    pub calculate_image: String,
    pub pull_image: String,
    pub set_up_gpu: String,
    pub remote_build: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct CiImages {
    pub registry: String,
    pub short_prefix: String,
    pub family_prefix: String,
    pub own_compiler: Vec<String>,
    pub python_variables: Vec<String>,
    pub clang_variable: String,
    pub gcc_variable: String,
    pub cuda_variable: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Aws {
    pub roles: String,
    pub region: String,
    pub pod_role: String,
    pub pod_role_seconds: u32,
    pub ecr_role: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Ciflow {
    pub prefix: String,
    pub list: String,
    pub read_elsewhere: BTreeMap<String, String>,
}

impl Repositories {
    pub fn fleet_name(&self) -> &str {
        without_owner(&self.fleet)
    }

    pub fn shared_name(&self) -> &str {
        without_owner(&self.shared)
    }
}

fn without_owner(repository: &str) -> &str {
    repository.split_once('/').map_or(repository, |(_, name)| name)
}

impl Ciflow {
    /// What its tags are called in a message.
    pub fn name(&self) -> &str {
        self.prefix.trim_end_matches('/')
    }
}

impl Prefixes {
    pub fn strip_ec2<'l>(&self, label: &'l str) -> &'l str {
        self.ec2.iter().find_map(|prefix| label.strip_prefix(prefix)).unwrap_or(label)
    }
}

impl ScriptWorkflows {
    pub fn all(&self) -> [&str; 3] {
        [&self.first, &self.ec2, &self.osdc]
    }
}
