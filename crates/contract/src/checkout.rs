//! The shape of `data/checkout.toml`.

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct CheckoutFacts {
    pub ci_entries: Vec<String>,
    pub stray_endings: Vec<String>,
    pub project_files: Vec<String>,
    pub interpreter_flags: Vec<String>,
    pub folder_options: Vec<String>,
}
