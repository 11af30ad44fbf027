//! Reads a repository, then whatever it uses, in parallel waves. Each file is parsed once.

use std::cmp::Reverse;

use osdc_syntax::yaml::{self, Document, ErrorKind, Node};
use osdc_syntax::{Arena, Arenas, Encoding, FileId, Span};
use rayon::prelude::*;

use crate::expressions::Collector;
use crate::resolve::Resolver;
use crate::{Action, Content, File, Origin, Presence, Problem, ProblemKind, Project, RepoName, Sources, Workflow};

pub const WORKFLOW_FOLDER: &str = ".github/workflows";
/// Comments that hold this are kept.
pub const IGNORE_MARKER: &str = "osdc-lint:";
/// GitHub allows 1,048,576 characters, which UTF-8 can spell in no more than this.
pub const MAX_FILE_BYTES: usize = 4 << 20;
pub(crate) const ACTION_FILES: [&str; 2] = ["action.yml", "action.yaml"];
/// Inputs, secrets or outputs of one workflow or action.
const MAX_DECLARED: usize = 1000;
const MAX_ACTION_FOLDER_DEPTH: usize = 4;

/// How a file is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Workflow,
    Action,
    /// YAML of any other shape.
    Data,
    Text,
}

/// A file to read.
pub type Request = (Origin, String, Role);

impl<'a> Project<'a> {
    /// Loads the workflows and actions of the local repository, the files in `extra`, and all that they use.
    pub fn load(arenas: &'a Arenas, sources: &dyn Sources, name: Option<RepoName>, extra: Vec<Request>) -> Self {
        let mut resolver = Resolver::new(sources, name.clone());
        for (name, presence) in sorted_list(sources, WORKFLOW_FOLDER) {
            if presence != Presence::Folder && (name.ends_with(".yml") || name.ends_with(".yaml")) {
                resolver.request((Origin::Local, format!("{WORKFLOW_FOLDER}/{name}"), Role::Workflow));
            }
        }
        let workflows = resolver.take_pending();
        let load_others = || {
            for request in
                local_actions(sources).into_iter().map(|path| (Origin::Local, path, Role::Action)).chain(extra)
            {
                resolver.request(request);
            }
            load_wave(arenas, sources, workflows.len(), &resolver.take_pending())
        };
        let (mut files, others) = rayon::join(|| load_wave(arenas, sources, 0, &workflows), load_others);
        files.extend(others);
        let mut resolved = 0;
        loop {
            files[resolved..].iter_mut().for_each(|file| resolver.resolve(file));
            resolved = files.len();
            match resolver.take_pending().as_slice() {
                [] => return Self { name, files, ids: resolver.into_ids() },
                wave => files.extend(load_wave(arenas, sources, resolved, wave)),
            }
        }
    }
}

/// Reads and parses files, whose ids count up from `first`.
fn load_wave<'a>(arenas: &'a Arenas, sources: &dyn Sources, first: usize, wave: &[Request]) -> Vec<File<'a>> {
    let read =
        |arena: &mut Arena<'a>, (offset, request)| read(arena, sources, FileId((first + offset) as u32), request);
    let mut files: Vec<File<'a>> = wave.par_iter().enumerate().map_init(|| arenas.get(), read).collect();
    // The largest go first, so that no thread is left with one at the end.
    let mut unparsed: Vec<&mut File<'a>> = files.iter_mut().filter(|file| file.problems.is_empty()).collect();
    unparsed.sort_by_key(|file| Reverse(file.text.len()));
    unparsed.into_iter().par_bridge().for_each_init(
        || (arenas.get(), yaml::Reader::default()),
        |(arena, reader), file| {
            if let Err(problem) = parse(file, arena, reader) {
                file.problems = vec![problem];
            }
        },
    );
    files
}

fn local_actions(sources: &dyn Sources) -> Vec<String> {
    let mut actions: Vec<String> = ACTION_FILES.map(String::from).into();
    actions.retain(|path| sources.presence(&Origin::Local, path) == Presence::File);
    find_actions(sources, ".github/actions", 0, &mut actions);
    actions
}

fn sorted_list(sources: &dyn Sources, folder: &str) -> Vec<(String, Presence)> {
    let mut names = sources.list(&Origin::Local, folder);
    names.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    names
}

fn find_actions(sources: &dyn Sources, folder: &str, depth: usize, found: &mut Vec<String>) {
    let names = sorted_list(sources, folder);
    // The folders of a JavaScript action are many, and hold no actions.
    let goes_deeper =
        depth == 0 || depth < MAX_ACTION_FOLDER_DEPTH && names.iter().all(|(name, _)| name != "package.json");
    for (name, presence) in names {
        if ACTION_FILES.contains(&name.as_str()) {
            found.push(format!("{folder}/{name}"));
        } else if presence == Presence::Folder && goes_deeper && name != "node_modules" {
            find_actions(sources, &format!("{folder}/{name}"), depth + 1, found);
        }
    }
}

fn read<'a>(arena: &Arena<'a>, sources: &dyn Sources, id: FileId, (origin, path, role): &Request) -> File<'a> {
    let mut file = File {
        id,
        origin: origin.clone(),
        path: path.clone(),
        role: *role,
        is_exact: match origin {
            Origin::Local => true,
            Origin::Remote(remote) => sources.is_exact(remote),
        },
        text: "",
        encoding: Encoding::default(),
        document: Document::default(),
        content: Content::Other,
        problems: Vec::new(),
    };
    if let Err(problem) = read_text(&mut file, arena, sources) {
        file.problems = vec![problem];
    }
    file
}

fn read_text<'a>(file: &mut File<'a>, arena: &Arena<'a>, sources: &dyn Sources) -> Result<(), Problem> {
    let start = Span::start_of(file.id);
    let unreadable = |cause: String| Problem::syntax(start, format!("the file cannot be read: {cause}"));
    let bytes = sources.read(&file.origin, &file.path, MAX_FILE_BYTES + 1).map_err(unreadable)?;
    if bytes.len() > MAX_FILE_BYTES {
        let message = format!("the file is larger than {} MiB", MAX_FILE_BYTES >> 20);
        return Err(Problem { kind: ProblemKind::Limit, span: start, message });
    }
    let (text, encoding) = osdc_syntax::decode(bytes).map_err(unreadable)?;
    (file.text, file.encoding) = (arena.str(&text), encoding);
    Ok(())
}

fn parse<'a>(file: &mut File<'a>, arena: &Arena<'a>, reader: &mut yaml::Reader<'a>) -> Result<(), Problem> {
    let start = Span::start_of(file.id);
    if file.role == Role::Text {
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
        return Err(Problem { kind: ProblemKind::Limit, span: section.key.span, message });
    }
    let mut collector = Collector::new(arena, &mut file.problems);
    file.content = match file.role {
        Role::Workflow => Content::Workflow(Box::new(Workflow::read(root, &mut collector))),
        Role::Action => Content::Action(Action::read(root, &mut collector)),
        Role::Data | Role::Text => Content::Other,
    };
    Ok(())
}
