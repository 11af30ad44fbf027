//! The open buffers, and the findings in them.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Error, Result};
use gen_lsp_types::{Diagnostic, Location, PublishDiagnosticsParams, Range, Uri};
use lsp_server::{Message, Notification};
use osdc_analysis::{Context, KeptScripts, Setup, Targets};
use osdc_graph::{Origin, Overlay, Project, Role};
use osdc_lints::Selection;
use osdc_report::{Files, Finding, SourceFile};
use osdc_syntax::Span;

use super::abilities::Abilities;
use super::convert;
use super::diagnostic::{diagnostic, page_of};
use super::notices::{NoticeLevel, Offers, notice};
use crate::args::Global;
use crate::repository::{self, Repository};

pub struct Buffer {
    pub uri: Uri,
    root: PathBuf,
    /// From the root.
    pub path: String,
    version: i32,
    pub text: String,
    pub findings: Vec<Diagnostic>,
    /// The files that its findings were worked out from, by their paths.
    sources: BTreeSet<String>,
    state: Freshness,
}

/// In the order in which buffers are linted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Freshness {
    Edited,
    /// A file that its findings may depend on has changed.
    Stale,
    Current,
}

/// What linting one buffer gives.
#[derive(Default)]
struct Linted {
    findings: Vec<Diagnostic>,
    sources: BTreeSet<String>,
    /// The repositories that are not at hand, if the user has yet to hear of them.
    absent: Vec<String>,
}

pub struct Session<'g> {
    pub global: &'g Global,
    pub abilities: Abilities,
    pub offers: Offers,
    buffers: Vec<Buffer>,
    /// Why a repository cannot be linted, which is said once rather than at each keystroke.
    failures: BTreeMap<PathBuf, String>,
    outbox: Vec<Message>,
    /// By root: what the last analysis has left, with the text of the config that it had.
    kept: RefCell<BTreeMap<PathBuf, (String, KeptScripts)>>,
}

impl Buffer {
    pub fn source(&self) -> SourceFile<'_> {
        SourceFile::new(&self.path, None, &self.text)
    }

    /// One file has several addresses.
    fn is_at(&self, uri: &Uri) -> bool {
        convert::path(&self.uri) == convert::path(uri)
    }

    fn publication(&self) -> Message {
        let diagnostics = self.findings.clone();
        let params = PublishDiagnosticsParams { uri: self.uri.clone(), version: Some(self.version), diagnostics };
        Notification::new("textDocument/publishDiagnostics".to_owned(), params).into()
    }
}

impl<'g> Session<'g> {
    pub fn new(global: &'g Global) -> Self {
        let (abilities, offers, buffers, failures, outbox, kept) = Default::default();
        Self { global, abilities, offers, buffers, failures, outbox, kept }
    }

    pub fn buffer(&self, uri: &Uri) -> Option<&Buffer> {
        self.buffers.iter().find(|buffer| buffer.is_at(uri))
    }

    pub fn open(&mut self, uri: Uri, version: i32, text: String) {
        self.buffers.retain(|buffer| !buffer.is_at(&uri));
        let Some((root, path)) = convert::path(&uri).and_then(|path| repository::place_of_buffer(&path)) else {
            return;
        };
        let (findings, sources) = Default::default();
        self.buffers.push(Buffer { uri, root, path, version, text, findings, sources, state: Freshness::Edited });
    }

    /// Without a range, `text` is the whole buffer.
    pub fn change(&mut self, uri: &Uri, version: i32, range: Option<Range>, text: &str) {
        let Some(buffer) = self.buffers.iter_mut().find(|buffer| buffer.is_at(uri)) else { return };
        let offset = |position| convert::offset(&buffer.source(), position) as usize;
        let (start, end) = range.map_or((0, buffer.text.len()), |range| (offset(range.start), offset(range.end)));
        buffer.text.replace_range(start..end.max(start), text);
        buffer.version = version;
        buffer.state = Freshness::Edited;
    }

    pub fn close(&mut self, uri: &Uri) {
        let Some(index) = self.buffers.iter().position(|buffer| buffer.is_at(uri)) else { return };
        self.outdate_neighbours(index, &BTreeSet::new());
        self.outbox.push(Buffer { findings: Vec::new(), ..self.buffers.remove(index) }.publication());
        self.kept.get_mut().retain(|root, _| self.buffers.iter().any(|buffer| buffer.root == *root));
    }

    /// Any file may have changed on disk.
    pub fn mark_stale(&mut self) {
        self.buffers.iter_mut().for_each(|buffer| buffer.state = buffer.state.min(Freshness::Stale));
    }

    /// A buffer's text has changed. That bears on those that have read it, and on those that it read before or reads now.
    fn outdate_neighbours(&mut self, index: usize, new_sources: &BTreeSet<String>) {
        let (before, rest) = self.buffers.split_at_mut(index);
        let Some((changed, after)) = rest.split_first_mut() else { return };
        for other in before.iter_mut().chain(after).filter(|other| other.root == changed.root) {
            let is_read = changed.sources.contains(&other.path) || new_sources.contains(&other.path);
            if is_read || other.sources.contains(&changed.path) {
                other.state = other.state.min(Freshness::Stale);
            }
        }
    }

    pub fn has_work(&self) -> bool {
        !self.outbox.is_empty() || self.buffers.iter().any(|buffer| buffer.state != Freshness::Current)
    }

    /// Lints the buffer that needs it most, and gives what the editor must be told.
    pub fn refresh_one(&mut self) -> Vec<Message> {
        let first = self.buffers.iter().enumerate().min_by_key(|(_, buffer)| buffer.state);
        if let Some((index, _)) = first.filter(|(_, buffer)| buffer.state != Freshness::Current) {
            self.refresh(index);
        }
        std::mem::take(&mut self.outbox)
    }

    fn refresh(&mut self, index: usize) {
        let state = std::mem::replace(&mut self.buffers[index].state, Freshness::Current);
        let (root, outcome) = (self.buffers[index].root.clone(), self.lint(&self.buffers[index]));
        let failure = outcome.as_ref().err().map(|error| format!("{error:#}"));
        if let Some(message) = failure.as_ref().filter(|message| self.failures.get(&root) != Some(message)) {
            self.outbox.push(notice(NoticeLevel::Error, message));
        }
        self.failures.insert(root.clone(), failure.unwrap_or_default());
        let Linted { findings, sources, absent } = outcome.unwrap_or_default();
        if state == Freshness::Edited {
            self.outdate_neighbours(index, &sources);
        }
        let buffer = &mut self.buffers[index];
        (buffer.findings, buffer.sources) = (findings, sources);
        self.outbox.push(buffer.publication());
        if !absent.is_empty() {
            self.outbox.push(self.offers.make(root, &absent, self.abilities.has_buttons));
        }
    }

    /// Lends `task` the repository of a buffer, with the unsaved text in place of the files.
    pub fn with_repository<T>(
        &self,
        buffer: &Buffer,
        task: impl FnOnce(&Repository, &Overlay<'_>) -> Option<T>,
    ) -> Option<T> {
        self.with_root(&buffer.root, |repository, sources| Ok(task(repository, sources))).ok()?
    }

    fn with_root<T>(&self, root: &Path, task: impl FnOnce(&Repository, &Overlay<'_>) -> Result<T>) -> Result<T> {
        let mut repository = Repository::open(&[root.to_owned()], self.global)?;
        let buffers = || self.buffers.iter().filter(|buffer| buffer.root == root);
        let actions = buffers().filter(|buffer| repository::is_action_file(Path::new(&buffer.path)));
        repository.setup.extra_files.extend(actions.map(|buffer| (buffer.path.clone(), Role::Action)));
        let earlier = self.kept.borrow_mut().remove(root).filter(|(config, _)| *config == repository.setup.config.text);
        repository.setup.kept = earlier.unwrap_or_default().1;
        let mut sources = Overlay::over(&repository.disk);
        buffers().for_each(|buffer| sources.local.insert(None, &buffer.path, buffer.text.as_str()));
        let result = task(&repository, &sources);
        let Setup { config, kept, .. } = repository.setup;
        self.kept.borrow_mut().insert(root.to_owned(), (config.text, kept));
        result
    }

    fn lint(&self, buffer: &Buffer) -> Result<Linted> {
        self.with_root(&buffer.root, |repository, sources| {
            let selection = Selection::new(&repository.setup.config).map_err(Error::msg)?;
            Ok(Context::with(sources, &repository.setup, |cx| {
                let outcome = osdc_lints::lint(cx, &selection, &Targets(vec![buffer.path.clone()]));
                let files = cx.files();
                let mut pages = BTreeMap::new();
                let describe = |finding: &Finding| {
                    let locate = |span| self.location(repository, cx, &files, span);
                    let page =
                        pages.entry(finding.rule).or_insert_with(|| page_of(finding.rule, &repository.disk.cache));
                    diagnostic(&files, finding, page.clone(), locate)
                };
                let own =
                    outcome.findings.iter().filter(|finding| cx.file_at(finding.primary.span).path == buffer.path);
                let (findings, sources) =
                    (own.map(describe).collect(), cx.project.parsed_paths().map(String::from).collect());
                let is_news = !outcome.summary.unresolved_repositories.is_empty() && !self.offers.has(&buffer.root);
                let absent = if is_news { Project::unavailable(cx.project.local_files()) } else { Default::default() };
                Linted { findings, sources, absent: absent.iter().map(ToString::to_string).collect() }
            }))
        })
    }

    fn buffer_at(&self, root: &Path, path: &str) -> Option<&Buffer> {
        self.buffers.iter().find(|buffer| buffer.root == root && buffer.path == path)
    }

    /// An open file keeps the URI that the editor knows it by.
    pub fn uri_of(&self, repository: &Repository, origin: &Origin, path: &str) -> Option<Uri> {
        match self.buffer_at(repository.root(), path).filter(|_| *origin == Origin::Local) {
            Some(buffer) => Some(buffer.uri.clone()),
            None => Some(convert::uri(&repository.disk.place(origin, path)?)),
        }
    }

    pub fn location(
        &self,
        repository: &Repository,
        cx: &Context<'_>,
        files: &Files<'_>,
        span: Span,
    ) -> Option<Location> {
        let file = cx.file_at(span);
        Some(Location {
            uri: self.uri_of(repository, &file.origin, &file.path)?,
            range: convert::range_of(files, span),
        })
    }
}
