//! The shape of `data/pipeline.toml`, which says what each key means.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Builds {
    pub image_workflow: String,
    pub rebuild_inputs: Vec<String>,
    pub kernels: String,
    pub cuda_mark: String,
    pub config: String,
    pub shard: String,
    pub shards: String,
    pub capabilities: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Artifacts {
    pub inert_owners: Vec<String>,
    pub inert_words: Vec<String>,
}
