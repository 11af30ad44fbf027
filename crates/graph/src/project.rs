//! A repository's files, and the files of other repositories that they use.

use std::collections::BTreeSet;

use osdc_syntax::edit::Editor;
use osdc_syntax::yaml::{Document, Entry, Node};
use osdc_syntax::{Encoding, FileId};
use rustc_hash::FxHashMap;

use crate::{
    Action, Expression, Interface, Job, Origin, Problem, Reference, Remote, RepoName, Role, Step, Target, Uses,
    Workflow,
};

#[derive(Debug)]
pub struct Project<'a> {
    /// Which repository this is, if that is known.
    pub name: Option<RepoName>,
    pub(crate) files: Vec<File<'a>>,
    pub(crate) ids: FxHashMap<(Origin, String), FileId>,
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
    pub fn files(&self) -> &[File<'a>] {
        &self.files
    }

    /// PyTorch's staging repository, whose runners have prefixes of their own.
    pub fn is_canary(&self) -> bool {
        self.name.as_ref().is_some_and(|name| name.name() == "pytorch-canary")
    }

    pub fn local_files(&self) -> impl Iterator<Item = &File<'a>> {
        self.files.iter().filter(|file| file.is_local())
    }

    /// The local files of which nothing could be read.
    pub fn unreadable(&self) -> impl Iterator<Item = &File<'a>> {
        self.local_files().filter(|file| matches!(file.content, Content::Other) && !file.problems.is_empty())
    }

    pub fn local_workflows(&self) -> impl Iterator<Item = &Workflow<'a>> {
        self.local_files().filter_map(File::workflow)
    }

    pub fn file(&self, id: FileId) -> &File<'a> {
        &self.files[id.index()]
    }

    pub fn find(&self, origin: &Origin, path: &str) -> Option<&File<'a>> {
        self.ids.get(&(origin.clone(), path.to_owned())).map(|id| self.file(*id))
    }

    /// The repositories that the `wanted` files use and that are not at hand.
    pub fn unavailable(&self, wanted: &dyn Fn(&File<'_>) -> bool) -> BTreeSet<&Remote> {
        let targets = self.files.iter().filter(|file| wanted(file)).flat_map(File::uses).map(|uses| uses.target());
        targets
            .filter_map(|target| if let Target::Unavailable { remote, .. } = target { Some(remote) } else { None })
            .collect()
    }

    /// The workflow that `job` calls, if it is at hand and can be called.
    pub fn callee(&self, job: &Job<'a>) -> Option<(&Workflow<'a>, &Interface<'a>)> {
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

    pub fn action(&self, step: &Step<'a>) -> Option<&Action<'a>> {
        self.file(step.uses.as_ref()?.file()?).action()
    }
}
