//! Who calls what, and how far the file that was read for a call can be trusted.

use std::collections::BTreeSet;

use crate::uses::Address;
use crate::{
    File, Job, Origin, Presence, Project, Remote, Sources, Step, Target, Uses, WORKFLOW_FOLDER, Workflow, is_yaml,
    normalize,
};

/// The most workflows that one run may call, directly or not.
pub const MAX_CALLEES: usize = 50;

impl Uses<'_> {
    /// The other repository that it names.
    pub fn remote(&self) -> Option<Remote> {
        match self.address() {
            Address::Remote(remote, _) if self.scalar.template().is_none() => Some(remote),
            _ => None,
        }
    }

    /// For a step: whether it names one of GitHub's own actions, or one at the root of a repository.
    pub fn is_published_action(&self) -> bool {
        matches!(self.address(), Address::Remote(remote, path) if path.is_empty() || remote.is_githubs_own())
    }

    pub fn is_githubs_own(&self) -> bool {
        self.remote().is_some_and(|remote| remote.is_githubs_own())
    }

    /// Whether it names a file that GitHub would not load as a workflow, because of where it lies or how it ends.
    pub fn is_outside_workflows(&self) -> bool {
        let (Address::Relative(path) | Address::OwnRepository(path) | Address::Remote(_, path)) = self.address() else {
            return false;
        };
        let is_inside = |path: String| {
            let (folder, name) = path.rsplit_once('/').unwrap_or_default();
            folder == WORKFLOW_FOLDER && is_yaml(name)
        };
        self.scalar.template().is_none() && !normalize(path).is_some_and(is_inside)
    }
}

impl Remote {
    pub(crate) fn is_githubs_own(&self) -> bool {
        matches!(self.repo.owner(), "actions" | "github")
    }

    /// Whether the repository was seen to have no such ref.
    pub fn is_absent(&self, sources: &dyn Sources) -> bool {
        sources.presence(&Origin::Remote(self.clone()), "") == Presence::Missing
    }
}

impl<'a> Project<'a> {
    /// Whether the file behind `uses` may be of another ref than the one that it names.
    pub fn is_read_at_other_ref(&self, uses: &Uses<'_>) -> bool {
        let names_other_ref = || uses.remote().is_some_and(|remote| !remote.is_default_branch());
        uses.file().map(|id| self.file(id)).is_some_and(|file| !file.is_exact || file.is_local() && names_other_ref())
    }

    /// Whether `uses` leads nowhere in a folder that stands for its repository, though the ref that it names may.
    pub fn lacks_at_other_ref(&self, uses: &Uses<'_>) -> bool {
        let is_at_hand =
            |remote: &Remote| self.sources().presence(&Origin::Remote(remote.clone()), "") == Presence::Folder;
        matches!(uses.target(), Target::Unavailable { remote, .. } if is_at_hand(remote))
    }

    /// The local steps that use the action in `file`. This reads the whole repository.
    pub fn users_of(&self, file: &File<'a>) -> impl Iterator<Item = &'a Step<'a>> {
        let steps = self.local_files().flat_map(File::steps);
        steps.filter(|step| step.uses.as_ref().and_then(Uses::file) == Some(file.id))
    }

    /// The local jobs that call the workflow in `file`. This reads the whole repository.
    pub fn callers_of(&self, file: &File<'a>) -> impl Iterator<Item = (&'a Workflow<'a>, &'a Job<'a>)> {
        let store = self.store;
        let workflows = store.workflows_naming(file.name()).iter().filter_map(move |id| store.file(*id).workflow());
        let jobs = workflows.flat_map(|workflow| workflow.jobs.iter().map(move |job| (workflow, job)));
        jobs.filter(|(_, job)| job.uses.as_ref().and_then(Uses::file) == Some(file.id))
    }

    /// The job whose call takes a run of `workflow` past [`MAX_CALLEES`].
    pub fn call_past_limit(&self, workflow: &'a Workflow<'a>) -> Option<&'a Job<'a>> {
        let mut seen = BTreeSet::new();
        workflow.jobs.iter().filter(|job| job.uses.is_some()).find(|job| {
            let mut pending = vec![*job];
            while let Some(job) = pending.pop() {
                let name = |uses: &Uses<'a>| uses.file().ok_or(uses.scalar.text);
                if job.uses.as_ref().is_some_and(|uses| seen.insert(name(uses))) {
                    pending.extend(self.callee(job).into_iter().flat_map(|(callee, _)| &callee.jobs));
                }
            }
            seen.len() > MAX_CALLEES
        })
    }
}
