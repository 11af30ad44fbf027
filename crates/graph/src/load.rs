//! Reads and parses each file when it is first asked for, and only once.

use std::sync::{Mutex, OnceLock, PoisonError};

use osdc_syntax::yaml::{self, Document, ErrorKind, Node};
use osdc_syntax::{Arena, Arenas, Encoding, FileId, Span};
use rustc_hash::FxHashMap;

use crate::expressions::Collector;
use crate::remembered::Remembered;
use crate::resolve::UsesResolver;
use crate::{
    Action, Content, File, Origin, Presence, Problem, ProblemKind, Project, RepoName, Sources, Workflow, is_yaml,
};

pub const WORKFLOW_FOLDER: &str = ".github/workflows";
/// Comments that hold this are kept.
pub const IGNORE_MARKER: &str = "osdc-lint:";
/// GitHub allows 1,048,576 characters, which UTF-8 can spell in no more than this.
pub const MAX_FILE_BYTES: usize = 4 << 20;
pub(crate) const ACTION_FILES: [&str; 2] = ["action.yml", "action.yaml"];
/// Inputs, secrets or outputs of one workflow or action.
const MAX_DECLARED: usize = 1000;
const MAX_ACTION_FOLDER_DEPTH: usize = 8;

/// How a file is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Workflow,
    Action,
    /// YAML of any other shape.
    Data,
    /// Shell that a job runs. It is a part of that job, and not linted on its own.
    Script,
}

/// A file to read.
pub type FileRequest = (Origin, String, Role);

/// Owns the files of a [`Project`].
pub struct Loader<'a> {
    arenas: &'a Arenas,
    sources: Remembered<'a>,
    name: Option<RepoName>,
    /// By [`FileId`].
    slots: boxcar::Vec<FileSlot<'a>>,
    ids: Mutex<FxHashMap<(Origin, String), FileId>>,
    resolver: Mutex<UsesResolver>,
    /// Those not in use. A reader shares one parse among the scalars that repeat.
    readers: Mutex<Vec<(Arena<'a>, yaml::Reader<'a>)>>,
    has_found_actions: OnceLock<()>,
    /// By the name of a YAML file, the local workflows whose text has it.
    mentions: OnceLock<FxHashMap<&'a str, Vec<FileId>>>,
}

struct FileSlot<'a> {
    request: FileRequest,
    text: OnceLock<Result<(&'a str, Encoding), Problem>>,
    file: OnceLock<File<'a>>,
}

/// A [`Loader`] without its lifetime, so that a project can be lent to a plan that ends before it does.
pub(crate) trait Store: Sync {
    fn sources(&self) -> &Remembered<'_>;
    fn count(&self) -> usize;
    fn request(&self, id: FileId) -> &FileRequest;
    fn id_of(&self, origin: &Origin, path: &str) -> Option<FileId>;
    /// Gives the file an id, without reading it. The role that it is first given stays.
    fn register(&self, request: FileRequest) -> FileId;
    fn register_actions(&self);
    /// Empty if the file cannot be read.
    fn text(&self, id: FileId) -> &str;
    fn text_if_read(&self, id: FileId) -> Option<&str>;
    fn file(&self, id: FileId) -> &File<'_>;
    fn is_parsed(&self, id: FileId) -> bool;
    /// The local workflows whose text may have the name of a YAML file.
    fn workflows_naming(&self, name: &str) -> &[FileId];
}

impl<'a> Loader<'a> {
    /// Lists the local workflows, so that their ids follow their names.
    pub fn new(arenas: &'a Arenas, sources: &'a dyn Sources, name: Option<RepoName>) -> Self {
        let loader = Self {
            arenas,
            sources: Remembered::new(sources),
            resolver: Mutex::new(UsesResolver::new(name.clone())),
            name,
            slots: boxcar::Vec::new(),
            ids: Mutex::default(),
            readers: Mutex::default(),
            has_found_actions: OnceLock::new(),
            mentions: OnceLock::new(),
        };
        for (name, presence) in loader.sources.listing(&Origin::Local, WORKFLOW_FOLDER).iter() {
            if *presence != Presence::Folder && is_yaml(name) {
                loader.register((Origin::Local, format!("{WORKFLOW_FOLDER}/{name}"), Role::Workflow));
            }
        }
        loader
    }

    pub fn project(&self) -> Project<'_> {
        Project { name: self.name.clone(), store: self }
    }

    fn read(&self, id: FileId) -> &Result<(&'a str, Encoding), Problem> {
        let slot = &self.slots[id.index()];
        slot.text.get_or_init(|| read_text(id, &slot.request, &self.arenas.get(), &self.sources))
    }

    fn load(&self, id: FileId) -> File<'a> {
        let (origin, path, role) = self.request(id).clone();
        let (text, encoding) = self.read(id).as_ref().copied().unwrap_or_default();
        let is_exact = match &origin {
            Origin::Local => true,
            Origin::Remote(remote) => self.sources.is_exact(remote),
        };
        let (document, content) = (Document::default(), Content::Other);
        let mut file = File {
            id,
            origin,
            path,
            role,
            is_exact,
            text,
            encoding,
            document,
            content,
            problems: Vec::new(),
            script: OnceLock::new(),
        };
        let idle = lock(&self.readers).pop();
        let (arena, mut reader) = idle.unwrap_or_else(|| (self.arenas.get(), yaml::Reader::default()));
        if let Err(problem) = self.read(id).clone().and_then(|_| parse(&mut file, &arena, &mut reader)) {
            file.problems = vec![problem];
        }
        lock(&self.readers).push((arena, reader));
        lock(&self.resolver).resolve(self, &mut file);
        file
    }
}

fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Store for Loader<'_> {
    fn sources(&self) -> &Remembered<'_> {
        &self.sources
    }

    fn count(&self) -> usize {
        lock(&self.ids).len()
    }

    fn request(&self, id: FileId) -> &FileRequest {
        &self.slots[id.index()].request
    }

    fn id_of(&self, origin: &Origin, path: &str) -> Option<FileId> {
        lock(&self.ids).get(&(origin.clone(), path.to_owned())).copied()
    }

    fn register(&self, request: FileRequest) -> FileId {
        let key = (request.0.clone(), request.1.clone());
        let slot = || FileSlot { request, text: OnceLock::new(), file: OnceLock::new() };
        *lock(&self.ids).entry(key).or_insert_with(|| FileId(self.slots.push(slot()) as u32))
    }

    fn register_actions(&self) {
        self.has_found_actions.get_or_init(|| {
            for path in local_actions(&self.sources) {
                self.register((Origin::Local, path, Role::Action));
            }
        });
    }

    fn text(&self, id: FileId) -> &str {
        self.read(id).as_ref().map_or("", |(text, _)| text)
    }

    fn text_if_read(&self, id: FileId) -> Option<&str> {
        self.slots[id.index()].text.get().map(|_| self.text(id))
    }

    fn file(&self, id: FileId) -> &File<'_> {
        self.slots[id.index()].file.get_or_init(|| self.load(id))
    }

    fn is_parsed(&self, id: FileId) -> bool {
        self.slots[id.index()].file.get().is_some()
    }

    fn workflows_naming(&self, name: &str) -> &[FileId] {
        let mentions = self.mentions.get_or_init(|| {
            let mut mentions = FxHashMap::<_, Vec<FileId>>::default();
            let is_workflow = |id: &FileId| matches!(self.request(*id), (Origin::Local, _, Role::Workflow));
            for id in (0..self.count() as u32).map(FileId).filter(is_workflow) {
                for stem in yaml_stems(self.read(id).as_ref().map_or("", |(text, _)| text)) {
                    let ids = mentions.entry(stem).or_default();
                    ids.extend((ids.last() != Some(&id)).then_some(id));
                }
            }
            mentions
        });
        yaml_stems(name).last().and_then(|stem| mentions.get(stem)).map_or(&[], Vec::as_slice)
    }
}

/// The word in front of each `.yml` or `.yaml`.
fn yaml_stems(text: &str) -> impl Iterator<Item = &str> {
    let is_in_word = |character: char| character.is_ascii_alphanumeric() || matches!(character, '-' | '_');
    let starts = memchr::memmem::find_iter(text.as_bytes(), ".y");
    starts.map(move |at| &text[text[..at].trim_end_matches(is_in_word).len()..at])
}

fn local_actions(sources: &Remembered<'_>) -> Vec<String> {
    let mut actions: Vec<String> = ACTION_FILES.map(String::from).into();
    actions.retain(|path| sources.presence(&Origin::Local, path) == Presence::File);
    find_actions(sources, ".github/actions", 0, &mut actions);
    actions
}

fn find_actions(sources: &Remembered<'_>, folder: &str, depth: usize, found: &mut Vec<String>) {
    let goes_deeper = depth < MAX_ACTION_FOLDER_DEPTH;
    for (name, presence) in sources.listing(&Origin::Local, folder).iter() {
        if ACTION_FILES.contains(&name.as_str()) {
            found.push(format!("{folder}/{name}"));
        } else if *presence == Presence::Folder && goes_deeper && name != "node_modules" {
            find_actions(sources, &format!("{folder}/{name}"), depth + 1, found);
        }
    }
}

fn read_text<'a>(
    id: FileId,
    (origin, path, _): &FileRequest,
    arena: &Arena<'a>,
    sources: &dyn Sources,
) -> Result<(&'a str, Encoding), Problem> {
    let problem = |(kind, message)| Problem { kind, span: Span::start_of(id), message };
    let (text, encoding) = decoded(sources, origin, path).map_err(problem)?;
    Ok((arena.str(&text), encoding))
}

pub(crate) fn decoded(
    sources: &dyn Sources,
    origin: &Origin,
    path: &str,
) -> Result<(String, Encoding), (ProblemKind, String)> {
    let unreadable = |cause: String| (ProblemKind::Syntax, format!("the file cannot be read: {cause}"));
    let bytes = sources.read(origin, path, MAX_FILE_BYTES + 1).map_err(unreadable)?;
    if bytes.len() > MAX_FILE_BYTES {
        return Err((ProblemKind::Limit, format!("the file is larger than {} MiB", MAX_FILE_BYTES >> 20)));
    }
    osdc_syntax::decode(bytes).map_err(unreadable)
}

fn parse<'a>(file: &mut File<'a>, arena: &Arena<'a>, reader: &mut yaml::Reader<'a>) -> Result<(), Problem> {
    let start = Span::start_of(file.id);
    if file.role == Role::Script {
        return Ok(());
    }
    file.document = reader.parse(arena, file.id, file.text, IGNORE_MARKER).map_err(|error| Problem {
        kind: if error.kind == ErrorKind::Limit { ProblemKind::Limit } else { ProblemKind::Syntax },
        span: error.span,
        message: error.message,
    })?;
    let root = match file.document.root {
        Some(root @ Node::Mapping(_)) => root,
        None if file.role == Role::Data => return Ok(()),
        None => return Err(Problem::syntax(start, "the file is empty, or holds only comments")),
        Some(_) => return Err(Problem::syntax(start, "the file must be a YAML mapping")),
    };
    if let Some(merge) = file.document.merge_keys.first().filter(|_| file.role != Role::Data) {
        return Err(Problem::syntax(*merge, "GitHub does not support the merge key `<<`"));
    }
    let interfaces =
        root.get("on").map(Node::entries).unwrap_or_default().iter().map(|trigger| trigger.value).chain([root]);
    let mut sections = interfaces.flat_map(|it| ["inputs", "secrets", "outputs"].map(|name| it.entry(name))).flatten();
    if let Some(section) = sections.find(|it| it.value.entries().len() > MAX_DECLARED && file.role != Role::Data) {
        let message = format!("the file declares more than {MAX_DECLARED} {}", section.key.text);
        return Err(Problem { kind: ProblemKind::OwnLimit, span: section.key.span, message });
    }
    let mut collector = Collector::new(arena, &mut file.problems);
    file.content = match file.role {
        Role::Workflow => Content::Workflow(Box::new(Workflow::read(root, &mut collector))),
        Role::Action => Content::Action(Action::read(root, &mut collector)),
        Role::Data | Role::Script => Content::Other,
    };
    Ok(())
}
