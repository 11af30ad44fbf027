//! A repository's files, and the files of other repositories that they use.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use osdc_syntax::edit::Editor;
use osdc_syntax::shell::Script;
use osdc_syntax::yaml::{Document, Entry, Node};
use osdc_syntax::{Encoding, FileId};
use rayon::prelude::*;

use crate::load::{Store, decoded};
use crate::remembered::Listing;
use crate::{
    Action, Expression, FileRequest, Interface, Job, Origin, Presence, Problem, Reference, Remote, RepoName, Role,
    Sources, Step, Target, Uses, Workflow, normalize,
};

/// Files are read when they are first asked for, so a question about all of them costs more than one about a few.
pub struct Project<'a> {
    /// Which repository this is, if that is known.
    pub name: Option<RepoName>,
    pub(crate) store: &'a dyn Store,
}

#[derive(Debug)]
pub struct File<'a> {
    pub id: FileId,
    pub origin: Origin,
    pub path: String,
    pub role: Role,
    /// False for a remote file that may have been read at another ref than the one asked for.
    pub is_exact: bool,
    pub text: &'a str,
    pub encoding: Encoding,
    pub document: Document<'a>,
    pub content: Content<'a>,
    pub problems: Vec<Problem>,
    pub(crate) script: OnceLock<Arc<Script>>,
}

#[derive(Debug)]
pub enum Content<'a> {
    Workflow(Box<Workflow<'a>>),
    Action(Action<'a>),
    /// Data, or a file that could not be read.
    Other,
}

impl<'a> File<'a> {
    pub fn is_local(&self) -> bool {
        self.origin == Origin::Local
    }

    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    pub fn workflow(&self) -> Option<&Workflow<'a>> {
        match &self.content {
            Content::Workflow(workflow) => Some(workflow),
            _ => None,
        }
    }

    pub fn action(&self) -> Option<&Action<'a>> {
        match &self.content {
            Content::Action(action) => Some(action),
            _ => None,
        }
    }

    /// Its text as shell, parsed when first asked for.
    pub fn script(&self) -> &Arc<Script> {
        self.script.get_or_init(|| Arc::new(Script::parse_text(self.text)))
    }

    /// Whether its text, read as shell, holds `text` outside a comment.
    pub fn mentions(&self, text: &str) -> bool {
        self.text.contains(text) && self.script().code(self.text).any(|code| code.contains(text))
    }

    pub fn root(&self) -> Option<Node<'a>> {
        self.document.root
    }

    pub fn interface(&self) -> Option<&Interface<'a>> {
        self.workflow().and_then(|workflow| workflow.interface.as_ref()).or(self.action().map(|it| &it.interface))
    }

    pub fn jobs(&self) -> &[Job<'a>] {
        self.workflow().map(|workflow| workflow.jobs.as_slice()).unwrap_or_default()
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step<'a>> {
        self.jobs().iter().flat_map(|job| &job.steps).chain(self.action().into_iter().flat_map(|it| &it.steps))
    }

    /// The `uses` of its jobs, then of its steps.
    pub fn uses(&self) -> impl Iterator<Item = &Uses<'a>> {
        self.jobs().iter().filter_map(|job| job.uses.as_ref()).chain(self.steps().filter_map(|step| step.uses.as_ref()))
    }

    pub fn expressions(&self) -> impl Iterator<Item = &'a Expression<'a>> {
        let own = self.workflow().map(|it| it.expressions).or(self.action().map(|it| it.expressions));
        own.unwrap_or_default().iter().chain(self.jobs().iter().flat_map(|job| job.expressions))
    }

    pub fn references(&self) -> impl Iterator<Item = &'a Reference<'a>> {
        let own = self.workflow().map(|it| it.references).or(self.action().map(|it| it.references));
        own.unwrap_or_default().iter().chain(self.jobs().iter().flat_map(|job| job.references))
    }

    /// Whether a comment at its top says that a program writes it.
    pub fn is_generated(&self) -> bool {
        self.header().any(|line| {
            let line = line.to_ascii_lowercase();
            line.contains("@generated") || line.contains("generated") && line.contains("do not edit")
        })
    }

    /// The template that the top comment of a generated file names.
    pub fn template(&self) -> Option<&str> {
        self.header().flat_map(str::split_whitespace).find(|word| word.ends_with(".j2") || word.ends_with(".jinja"))
    }

    fn header(&self) -> impl Iterator<Item = &str> {
        self.text.lines().take_while(|line| line.starts_with('#') || line.trim().is_empty())
    }

    pub fn editor(&self) -> Editor<'_, 'a> {
        Editor::new(self.id, self.text, &self.document)
    }
}

impl<'a> Project<'a> {
    pub fn sources(&self) -> &'a dyn Sources {
        self.store.sources()
    }

    /// The paths of what is in a folder, with the contents of each folder there in its place.
    pub fn entries_near(&self, origin: &Origin, folder: &str) -> Vec<(String, Presence)> {
        let list = |folder: &str| -> Vec<_> {
            let entries = self.sources().list(origin, folder).into_iter();
            entries.filter_map(|(name, presence)| Some((normalize(&format!("./{folder}/{name}"))?, presence))).collect()
        };
        let (folders, mut entries): (Vec<_>, Vec<_>) =
            list(folder).into_iter().partition(|it| it.1 == Presence::Folder);
        entries.extend(folders.iter().flat_map(|(inner, _)| list(inner)));
        entries
    }

    pub fn listing(&self, origin: &Origin, folder: &str) -> Listing {
        self.store.sources().listing(origin, folder)
    }

    /// The files whose origin, path and role pass `test`, with those that reading them brings to light.
    fn ids<T: Fn(&FileRequest) -> bool>(&self, test: T) -> impl Iterator<Item = FileId> + use<'a, T> {
        let store = self.store;
        let mut count = 0;
        let is_known = move |index: &u32| {
            if *index as usize == count {
                count = store.count();
            }
            (*index as usize) < count
        };
        let known = (0..).take_while(is_known).map(FileId);
        known.filter(move |id| test(store.request(*id)))
    }

    fn files_where<T: Fn(&FileRequest) -> bool>(&self, test: T) -> impl Iterator<Item = &'a File<'a>> + use<'a, T> {
        let store = self.store;
        store.register_actions();
        self.ids(move |request| request.2 != Role::Script && test(request)).map(move |id| store.file(id))
    }

    /// The local files and all that they use, scripts aside.
    pub fn files(&self) -> impl Iterator<Item = &'a File<'a>> + use<'a> {
        self.files_where(|_| true)
    }

    pub fn local_files(&self) -> impl Iterator<Item = &'a File<'a>> + use<'a> {
        self.files_where(|request| request.0 == Origin::Local)
    }

    /// Reads the local files in parallel, for a caller that will ask for all of them.
    pub fn read_local_files(&self) {
        self.store.register_actions();
        self.read_all(
            &self.ids(|(origin, _, role)| *origin == Origin::Local && *role != Role::Script).collect::<Vec<_>>(),
        );
    }

    /// Reads these files in parallel. The largest go first, so that no thread is left with one at the end.
    pub fn read_all(&self, ids: &[FileId]) {
        let mut sized: Vec<_> = ids.par_iter().map(|id| (Reverse(self.store.text(*id).len()), *id)).collect();
        sized.sort_unstable();
        sized.into_iter().par_bridge().for_each(|(_, id)| _ = self.store.file(id));
    }

    /// How many local workflows there are, whether they can be read or not.
    pub fn workflow_count(&self) -> usize {
        self.workflow_ids().count()
    }

    /// The local workflows whose text passes `test`. The others are not parsed.
    pub fn local_workflows_with<T: Fn(&str) -> bool>(
        &self,
        test: T,
    ) -> impl Iterator<Item = &'a Workflow<'a>> + use<'a, T> {
        let store = self.store;
        self.local_workflow_texts()
            .filter(move |(_, text)| test(text))
            .filter_map(move |(id, _)| store.file(id).workflow())
    }

    /// The same for a search that is made once. It runs in parallel, and keeps no text that fails the test.
    pub fn sift_workflows(&self, test: impl Fn(FileId, &str) -> bool + Sync) -> Vec<&'a File<'a>> {
        let passes = |id: &FileId| match self.store.text_if_read(*id) {
            Some(text) => test(*id, text),
            None => decoded(self.sources(), &Origin::Local, &self.store.request(*id).1)
                .is_ok_and(|(text, _)| test(*id, &text)),
        };
        self.workflow_ids().collect::<Vec<_>>().into_par_iter().filter(passes).map(|id| self.file(id)).collect()
    }

    fn workflow_ids(&self) -> impl Iterator<Item = FileId> + use<'a> {
        self.ids(|(origin, _, role)| *origin == Origin::Local && *role == Role::Workflow)
    }

    pub fn local_workflow_texts(&self) -> impl Iterator<Item = (FileId, &'a str)> + use<'a> {
        let store = self.store;
        self.workflow_ids().map(move |id| (id, store.text(id)))
    }

    /// The origin, path and text of each file, by id. The text of one that nothing has asked for is empty.
    pub fn texts(&self) -> impl Iterator<Item = (&'a Origin, &'a str, &'a str)> + use<'a> {
        let store = self.store;
        self.ids(|_| true).map(move |id| {
            let (origin, path, _) = store.request(id);
            (origin, path.as_str(), store.text_if_read(id).unwrap_or_default())
        })
    }

    /// The paths of the local files that have been parsed so far.
    pub fn parsed_paths(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let store = self.store;
        let ids = self.ids(|(origin, ..)| *origin == Origin::Local).filter(move |id| store.is_parsed(*id));
        ids.map(move |id| store.request(id).1.as_str())
    }

    /// Adds a file to the project without reading it, whether it exists or not.
    pub fn add(&self, request: FileRequest) -> FileId {
        self.store.register(request)
    }

    /// The same, if it exists.
    pub fn add_present(&self, request: FileRequest) -> Option<FileId> {
        let is_present = || self.sources().presence(&request.0, &request.1) == Presence::File;
        self.store.id_of(&request.0, &request.1).or_else(|| is_present().then(|| self.add(request.clone())))
    }

    /// A file of any repository, if it exists.
    pub fn open(&self, origin: &Origin, path: &str, role: Role) -> Option<&'a File<'a>> {
        self.add_present((origin.clone(), path.to_owned(), role)).map(|id| self.file(id))
    }

    /// The text that a file would have, which does not become a part of the project by this.
    pub fn peek(&self, origin: &Origin, path: &str) -> Option<String> {
        if self.sources().presence(origin, path) != Presence::File {
            return None;
        }
        Some(decoded(self.sources(), origin, path).map(|(text, _)| text).unwrap_or_default())
    }

    /// Reads all that these files use, at any depth. Whoever else reads them starts with the first, so this does not.
    pub fn read_used(&self, files: &[&'a File<'a>]) {
        let (mut pending, mut seen) = (files.iter().map(|file| file.id).collect::<Vec<_>>(), BTreeSet::new());
        while let Some(id) = pending.pop() {
            pending.extend(self.file(id).uses().filter_map(Uses::file).filter(|used| seen.insert(*used)));
        }
    }

    /// The local files of which nothing could be read.
    pub fn unreadable(&self) -> impl Iterator<Item = &'a File<'a>> + use<'a> {
        self.local_files().filter(|file| matches!(file.content, Content::Other) && !file.problems.is_empty())
    }

    pub fn local_workflows(&self) -> impl Iterator<Item = &'a Workflow<'a>> + use<'a> {
        self.local_workflows_with(|_| true)
    }

    pub fn file(&self, id: FileId) -> &'a File<'a> {
        self.store.file(id)
    }

    /// A file that is a part of the project already: a workflow, an action, or one that was added.
    pub fn find(&self, origin: &Origin, path: &str) -> Option<&'a File<'a>> {
        let known = || self.store.id_of(origin, path);
        let among_actions = || {
            self.store.register_actions();
            known()
        };
        known().or_else(among_actions).map(|id| self.file(id))
    }

    /// The repositories that these files use and that are not at hand.
    pub fn unavailable(files: impl IntoIterator<Item = &'a File<'a>>) -> BTreeSet<&'a Remote> {
        let targets = files.into_iter().flat_map(File::uses).map(|uses| uses.target());
        targets
            .filter_map(|target| if let Target::Unavailable { remote, .. } = target { Some(remote) } else { None })
            .collect()
    }

    /// The workflow that `job` calls, if it is at hand and can be called.
    pub fn callee(&self, job: &Job<'a>) -> Option<(&'a Workflow<'a>, &'a Interface<'a>)> {
        let workflow = self.file(job.uses.as_ref()?.file()?).workflow()?;
        Some((workflow, workflow.interface.as_ref()?))
    }

    /// The outputs that a job or its callee declares, if they can be told.
    pub fn job_outputs(&self, job: &Job<'a>) -> Option<&'a [Entry<'a>]> {
        match (&job.uses, job.node.get("outputs")) {
            (Some(uses), _) => self.file(uses.file()?).interface().map(|interface| interface.outputs),
            (None, Some(outputs)) => outputs.is_mapping().then(|| outputs.entries()),
            (None, None) => Some(&[]),
        }
    }

    pub fn action(&self, step: &Step<'a>) -> Option<&'a Action<'a>> {
        self.file(step.uses.as_ref()?.file()?).action()
    }
}
