//! The event that the action runs for, as the runner tells it.

use std::path::Path;

use anyhow::Result;
use osdc_flow::{EventFilter, Occasion};
use osdc_graph::GitRef;
use serde_json::Value;

use crate::git::Git;

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub(super) fn payload() -> Value {
    let bytes = variable("GITHUB_EVENT_PATH").and_then(|path| std::fs::read(path).ok());
    bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

/// Nothing for any other event. The checkout is the trial merge onto `base`, so the two differ in what it changes.
pub(super) fn pull_request(root: &Path, base: &str) -> Result<Option<EventFilter>> {
    let Some(name) = variable("GITHUB_EVENT_NAME").filter(|name| name == "pull_request") else { return Ok(None) };
    let request = &payload()["pull_request"];
    let labels = request["labels"].as_array().into_iter().flatten().filter_map(|label| label["name"].as_str());
    let occasion = Occasion {
        changes: Some(Git { folder: root, deadline: None, is_scratch: false }.changes(&[base, "HEAD"])?),
        labels: labels.map(String::from).collect(),
        from_fork: request["head"]["repo"]["full_name"] != request["base"]["repo"]["full_name"],
        is_draft: request["draft"] == true,
    };
    let git_ref = request["base"]["ref"].as_str().map(GitRef::parse);
    Ok(Some(EventFilter { name: Some(name), git_ref, cron: None, occasion: Some(occasion) }))
}
