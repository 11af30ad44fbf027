//! The shape of `data/tools.toml`.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Tools {
    pub pod: Vec<String>,
    pub aws_variables: Vec<String>,
    pub system_variables: Vec<String>,
    pub ambient_variables: Vec<String>,
    pub aws_folder: String,
    pub thread_count: String,
    pub role_without_token: Vec<String>,
    pub install_words: Vec<String>,
    pub install_marks: Vec<String>,
    pub output_options: Vec<String>,
    pub options_with_values: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Pod {
    pub shared_memory_gib: u32,
    pub variables: BTreeMap<String, String>,
    pub lost_options: Vec<String>,
}
