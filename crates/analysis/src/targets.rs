//! The files that a run is asked about, and those that their findings depend on.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use osdc_graph::{File, Origin, Role, WORKFLOW_FOLDER, Workflow, path_under};
use osdc_syntax::FileId;

use crate::Context;

/// Files and folders of the local repository, from its root. The empty path is the root itself.
#[derive(Clone, Debug, Default)]
pub struct Targets(pub Vec<String>);

impl Targets {
    pub fn all() -> Self {
        Self(vec![String::new()])
    }

    pub fn of<'f>(files: impl IntoIterator<Item = &'f File<'f>>) -> Self {
        Self(files.into_iter().map(|file| file.path.clone()).collect())
    }

    pub fn includes(&self, file: &File<'_>) -> bool {
        file.is_local() && self.0.iter().any(|target| path_under(&file.path, target).is_some())
    }
}

impl<'a> Context<'a> {
    /// The files that must be checked to find all that is wrong in the targets.
    ///
    /// Any workflow may run in an image that the image workflow has dropped.
    pub fn focus_of(&self, targets: &Targets) -> Vec<&'a File<'a>> {
        let has_images = targets.0.contains(&self.contract.builds.image_workflow);
        if has_images { self.with_users(&Targets::all()) } else { self.with_users(targets) }
    }

    /// A workflow's findings come from itself and its callers. Any other file may be reached from anywhere.
    pub(crate) fn with_users(&self, targets: &Targets) -> Vec<&'a File<'a>> {
        let Some(mut files) = self.only_workflows(targets) else {
            self.project.read_local_files();
            return self.project.local_files().collect();
        };
        let (mut next, mut known) = (0, BTreeSet::new());
        files.retain(|file| known.insert(file.id));
        while let Some(&file) = files.get(next) {
            let calls = file.interface().into_iter().flat_map(|_| self.project.callers_of(file));
            for caller in calls.map(|(caller, _)| self.project.file(caller.file)) {
                files.extend(known.insert(caller.id).then_some(caller));
            }
            next += 1;
        }
        files.sort_by_key(|file| file.id);
        files
    }

    pub fn focused_on(self, focus: &'a [&'a File<'a>]) -> Self {
        Self { focus, ..self }
    }

    fn only_workflows(&self, targets: &Targets) -> Option<Vec<&'a File<'a>>> {
        let workflow = |path: &String| {
            let file = self.project.find(&Origin::Local, Some(path).filter(|it| it.starts_with(WORKFLOW_FOLDER))?)?;
            (file.role == Role::Workflow).then_some(file)
        };
        targets.0.iter().map(workflow).collect()
    }

    /// The local workflows that may read a secret, whose name is given in upper case.
    pub fn workflows_reading_secret(&self, name: &str) -> impl Iterator<Item = &'a Workflow<'a>> + use<'a> {
        let (project, readers) = (self.project, self.digests.secret_readers.get_or_init(|| self.secret_readers()));
        let ids = readers.get(name).into_iter().flatten();
        ids.filter_map(move |id| project.file(*id).workflow())
    }

    /// Goes by the word after each `secrets`, so that no workflow is parsed for nothing.
    fn secret_readers(&self) -> BTreeMap<String, BTreeSet<FileId>> {
        const CONTEXT: &str = "SECRETS";
        let is_in_name = |character: char| character.is_ascii_alphanumeric() || matches!(character, '_' | '-');
        let mut readers = BTreeMap::<_, BTreeSet<_>>::new();
        for (id, text) in self.project.local_workflow_texts() {
            let text = text.to_ascii_uppercase();
            for at in memchr::memmem::find_iter(text.as_bytes(), CONTEXT) {
                let name = text[at + CONTEXT.len()..].split(|it| !is_in_name(it)).find(|word| !word.is_empty());
                readers.entry(name.unwrap_or_default().to_owned()).or_default().insert(id);
            }
        }
        readers
    }

    /// The script files that a workflow's jobs run.
    pub(crate) fn scripts_of(&self, workflow: &'a Workflow<'a>) -> Vec<&'a File<'a>> {
        let find = || {
            self.with_intended_plan(workflow, |cx, plan| {
                let processes = crate::job::routes(cx, plan, |_| true).flat_map(|job| job.processes());
                Arc::new(processes.flat_map(|it| it.files(plan.world)).collect())
            })
        };
        self.digests.scripts.get(&workflow.file, find).iter().map(|id| self.project.file(*id)).collect()
    }

    /// The edited files, and those that use them at any depth.
    pub fn affected_by(&self, edited: &Targets) -> Targets {
        let files = self.with_users(edited);
        if self.only_workflows(edited).is_some() {
            return Targets::of(files);
        }
        // Any workflow may depend on data such as the mapping.
        let image_script = &self.contract.files.image_script;
        if edited.0.contains(image_script) || files.iter().any(|file| edited.includes(file) && file.role == Role::Data)
        {
            return Targets::all();
        }
        let is_script =
            |path: &String| self.project.find(&Origin::Local, path).is_none_or(|file| file.role == Role::Script);
        let runs_edited = |file: &'a File<'a>| {
            file.is_local()
                && file.workflow().is_some_and(|it| self.scripts_of(it).iter().any(|it| edited.includes(it)))
        };
        let has_scripts = edited.0.iter().any(is_script);
        let (mut affected, mut others): (Vec<_>, Vec<_>) =
            self.project.files().partition(|file| edited.includes(file) || has_scripts && runs_edited(file));
        let mut next = 0;
        while let Some(id) = affected.get(next).map(|file| file.id) {
            affected.extend(others.extract_if(.., |other| other.uses().any(|uses| uses.file() == Some(id))));
            next += 1;
        }
        Targets::of(affected.into_iter().filter(|file| file.is_local()))
    }
}
