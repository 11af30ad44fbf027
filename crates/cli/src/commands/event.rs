//! The event that the flags of `plan` and `why` describe.

use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};
use osdc_analysis::Context;
use osdc_flow::{ChangedFile, EventFilter, Occasion, Truth};
use osdc_graph::{GitRef, RefKind, Workflow};
use osdc_report::escape;

use crate::args::EventArgs;
use crate::git::Git;
use crate::repository::Repository;

pub const PULL_REQUEST: &str = "pull_request";
pub const TARGET: &str = "pull_request_target";

impl EventArgs {
    fn describes_pull_request(&self) -> bool {
        !self.label.is_empty() || self.fork || self.draft
    }

    fn names_changes(&self) -> bool {
        !self.changed.is_empty() || self.changed_since.is_some()
    }

    /// Without any detail, it stands for all the events of a name, or for all events.
    pub fn filter(&self, repository: &Repository) -> Result<EventFilter> {
        if self.describes_pull_request() || self.names_changes() {
            return self.one_event(repository);
        }
        let git_ref = self.git_ref.as_deref().map(GitRef::parse);
        Ok(EventFilter { name: self.name.clone(), git_ref, ..EventFilter::default() })
    }

    pub fn one_event(&self, repository: &Repository) -> Result<EventFilter> {
        let usual = if self.git_ref.is_some() && !self.describes_pull_request() { "push" } else { PULL_REQUEST };
        let filter = EventFilter {
            name: Some(self.name.clone().unwrap_or(usual.to_owned())),
            git_ref: self.git_ref.as_deref().map(GitRef::parse),
            cron: None,
            occasion: Some(Occasion {
                changes: self.names_changes().then(|| self.changes(repository)).transpose()?,
                labels: self.label.clone(),
                from_fork: self.fork,
                is_draft: self.draft,
            }),
        };
        ensure!(
            filter.is_for_pull_request() || !self.describes_pull_request(),
            "--label, --fork and --draft describe a pull request, so they go with `--event {PULL_REQUEST}`"
        );
        ensure!(
            !(filter.is_for_pull_request() && filter.is_for_tag()),
            "--ref: a pull request goes into a branch, and not into a tag"
        );
        Ok(filter)
    }

    fn changes(&self, repository: &Repository) -> Result<Vec<ChangedFile>> {
        let git = Git { folder: repository.root(), deadline: None, is_scratch: false };
        let since = self.changed_since.as_deref().map(|revision| git.changes_since(revision));
        let mut changes = since.transpose().context("--changed-since")?.unwrap_or_default();
        for given in &self.changed {
            changes.push(ChangedFile { path: path_from_root(repository.root(), given)?, status: None });
        }
        Ok(changes)
    }
}

/// A file that is not there, as one that is yet to be added, is named from the root.
fn path_from_root(root: &Path, given: &Path) -> Result<String> {
    let from_here = Path::new(".").canonicalize()?.join(given);
    let is_from_here = from_here.starts_with(root) && (given.is_absolute() || from_here.symlink_metadata().is_ok());
    let relative = if is_from_here { from_here.strip_prefix(root)? } else { given };
    let path = osdc_graph::normalize(&relative.to_string_lossy().replace('\\', "/")).filter(|_| relative.is_relative());
    let Some(path) = path else { bail!("--changed: `{}` is outside the repository", given.display()) };
    // A submodule changes as a whole.
    let is_folder = root.join(&path).is_dir() && (path.is_empty() || !root.join(&path).join(".git").exists());
    ensure!(!is_folder, "--changed: `{}` is a folder; name a file in it", given.display());
    Ok(path)
}

/// Fails if nothing listens for the event, and it is one slip from an event that something does listen for.
pub fn check_name(filter: &EventFilter, workflows: &[&Workflow<'_>]) -> Result<()> {
    let events = || workflows.iter().flat_map(|workflow| &workflow.triggers).map(|trigger| trigger.event.text);
    let Some(event) = filter.name.as_deref().filter(|event| !events().any(|known| known == *event)) else {
        return Ok(());
    };
    match osdc_syntax::nearest(event, events()) {
        Some(near) => bail!("no workflow listens for `{event}`; did you mean `{near}`?"),
        None => Ok(()),
    }
}

/// Other events that the user may have meant, or that follow from this one.
pub fn hints(cx: &Context<'_>, filter: &EventFilter, workflows: &[&Workflow<'_>]) -> Vec<String> {
    let starts_any = |filter: &EventFilter| workflows.iter().any(|workflow| filter.starts(workflow) != Truth::No);
    let as_tag = |name: String| EventFilter { git_ref: Some(GitRef::tag(name)), ..EventFilter::default() };
    let (ciflow, mut hints) = (&cx.contract.ciflow.prefix, Vec::new());
    if let Some(GitRef { kind: RefKind::Branch, name }) =
        filter.git_ref.as_ref().filter(|_| filter.event_name() == Some("push"))
    {
        // A workflow that starts on any branch would hide the slip.
        let is_tag_meant = !starts_any(filter) || name.starts_with(ciflow);
        let tag = as_tag(name.clone());
        let is_for_tag_only = |it: &&Workflow<'_>| {
            let as_branch = EventFilter { git_ref: filter.git_ref.clone(), ..EventFilter::default() };
            tag.starts(it) != Truth::No && as_branch.starts(it) == Truth::No
        };
        if is_tag_meant && workflows.iter().any(is_for_tag_only) {
            hints.push(format!("`{name}` is read as a branch. For the tag, write `--ref refs/tags/{name}`."));
        }
    }
    if filter.event_name() == Some(PULL_REQUEST)
        && starts_any(&EventFilter { name: Some(TARGET.to_owned()), ..filter.clone() })
    {
        hints.push(format!("A pull request also brings `{TARGET}`; `--event {TARGET}` shows what that starts."));
    }
    if filter.event_name() == Some("schedule") && filter.git_ref.is_some() {
        hints.push("A schedule runs only on the default branch, which `--ref` is taken to name.".to_owned());
    }
    for label in filter.occasion.iter().flat_map(|it| &it.labels).filter(|label| label.starts_with(ciflow)) {
        if starts_any(&as_tag(format!("{label}/1"))) {
            hints.push(format!(
                "The label `{label}` also brings a tag; `--ref refs/tags/{label}/1` shows what that starts."
            ));
        }
    }
    hints.iter().map(|hint| escape::line(hint).into_owned()).collect()
}
