//! The commit that the action compares with.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};

use super::action_event::{payload, variable};
use crate::git::Git;

/// What the event may be compared with, the best first. An event that brings no change has nothing.
fn bases_of_event() -> Vec<String> {
    let payload = payload();
    let text = |pointer: &str| payload.pointer(pointer)?.as_str().map(String::from);
    if variable("GITHUB_EVENT_NAME").as_deref() != Some("push") {
        return text("/pull_request/base/sha").or(text("/merge_group/base_sha")).into_iter().collect();
    }
    // A new branch or tag has only zeros before it, and what a forced push replaced may be gone.
    let before = text("/before").filter(|commit| commit.contains(|digit| digit != '0'));
    let trunk = text("/repository/default_branch").map(|name| format!("refs/heads/{name}"));
    before.into_iter().chain(trunk.filter(|trunk| Some(trunk) != text("/ref").as_ref())).collect()
}

/// The commit that was asked for or else the event's, fetched if the clone is too shallow to have it.
pub(super) fn find(root: &Path, asked: Option<String>, timeout: Duration) -> Result<Option<String>> {
    let git = Git { folder: root, deadline: Some(Instant::now() + timeout), is_scratch: false };
    let mut outcome = Ok(None);
    for base in asked.map_or_else(bases_of_event, |base| vec![base]) {
        let base = parent_of_trial_merge(&git, &base).unwrap_or(base);
        outcome = fetched(&git, &base).map(Some).with_context(|| format!("cannot fetch the base `{base}`"));
        if outcome.is_ok() {
            break;
        }
    }
    outcome
}

fn ask(git: &Git<'_>, arguments: &[&str]) -> Result<String> {
    git.run(arguments, b"").map(|bytes| String::from_utf8_lossy(&bytes).trim().to_owned())
}

/// A pull request's base can be older than the commit that GitHub made its trial merge on.
fn parent_of_trial_merge(git: &Git<'_>, base: &str) -> Option<String> {
    let is_trial_merge = variable("GITHUB_EVENT_NAME")? == "pull_request"
        && variable("PULL_REQUEST_BASE")? == base
        && ask(git, &["rev-parse", "HEAD"]).ok()? == variable("GITHUB_SHA")?;
    let commit = ask(git, &["cat-file", "commit", "HEAD"]).ok().filter(|_| is_trial_merge)?;
    match commit.lines().filter_map(|line| line.strip_prefix("parent ")).collect::<Vec<_>>()[..] {
        [first, _] => Some(first.to_owned()),
        _ => None,
    }
}

fn fetched(git: &Git<'_>, base: &str) -> Result<String> {
    let commit = |name: &str| ask(git, &["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")]);
    commit(base).or_else(|_| {
        let depth = (ask(git, &["rev-parse", "--is-shallow-repository"])? == "true").then_some("--depth=1");
        let arguments = ["fetch", "--quiet", "--no-tags"].into_iter().chain(depth).chain(["--", "origin", base]);
        ask(git, &arguments.collect::<Vec<_>>())?;
        commit("FETCH_HEAD")
    })
}
