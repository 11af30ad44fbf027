//! The shape of `data/token.toml`.

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct TokenUses {
    pub variables: Vec<String>,
    pub push: String,
    pub secret_endings: Vec<String>,
    pub credential_words: Vec<String>,
    pub endpoints: Vec<TokenUse>,
    pub script_action: String,
    pub methods: Vec<TokenUse>,
    pub inputs: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct TokenUse {
    pub is: Vec<String>,
    /// It needs to write to one of these.
    pub scopes: Vec<String>,
    pub unless: Vec<String>,
    /// Without this input it pushes with git, and so with the key of a checkout that has one.
    pub by_git_unless: Option<String>,
}
