//! What is worked out of scripts, and outlasts an analysis.
//!
//! The language server lints a repository at each keystroke, and `--fix` and `migrate` do so for each edit. The scripts
//! seldom change meanwhile. So their summaries are kept for the next analysis, as long as every file that went into them
//! is still as it was.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use osdc_graph::{File, Origin, Project, Role};
use osdc_steps::python::Module;
use osdc_steps::{Library, ScriptId};
use osdc_syntax::shell::Script;
use osdc_syntax::{FileId, Memo};

use crate::World;

/// Each keystroke in a `run` adds a summary. Past so many of them and of Python modules, all are dropped.
const MAX_KEPT: usize = 5000;

#[derive(Default)]
pub struct Kept {
    pub(super) library: Library,
    /// Absent for a path at which there is no file.
    ids: Memo<Option<ScriptId>, (Origin, String)>,
    /// By [`ScriptId`].
    scripts: boxcar::Vec<KeptScript>,
    /// By the fingerprint of their text.
    modules: Memo<Arc<Module>, Fingerprint>,
}

struct KeptScript {
    origin: Origin,
    path: String,
    fingerprint: Fingerprint,
    tree: OnceLock<Arc<Script>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Fingerprint(u64);

impl Fingerprint {
    fn of(text: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        Self(hasher.finish())
    }
}

impl Kept {
    /// Whether it holds for this project, and has not grown too large.
    pub fn serves(&self, project: &Project<'_>) -> bool {
        let is_unchanged = |(origin, path): &(Origin, String), id: &Option<ScriptId>| {
            let now = project.peek(origin, path).map(|text| Fingerprint::of(&text));
            now == id.map(|id| self.script(id).fingerprint)
        };
        self.library.count() + self.modules.count() <= MAX_KEPT && self.ids.all(is_unchanged)
    }

    fn script(&self, id: ScriptId) -> &KeptScript {
        &self.scripts[id.0 as usize]
    }

    pub(super) fn module(&self, source: &str) -> Arc<Module> {
        self.modules.get(&Fingerprint::of(source), || Arc::new(Module::read(source)))
    }
}

impl<'a> World<'a> {
    /// The file at a path as shell, if there is one.
    pub(super) fn script_at(&self, origin: &Origin, path: String) -> Option<ScriptId> {
        let (kept, key) = (&self.caches.kept, (origin.clone(), path));
        kept.ids.get(&key, || {
            let (origin, path) = key.clone();
            let fingerprint = Fingerprint::of(self.project.open(&origin, &path, Role::Script)?.text);
            Some(ScriptId(kept.scripts.push(KeptScript { origin, path, fingerprint, tree: OnceLock::new() }) as u32))
        })
    }

    pub(super) fn file_of(&self, id: ScriptId) -> FileId {
        self.caches.script_files.get(&id, || {
            let script = self.caches.kept.script(id);
            self.project.add((script.origin.clone(), script.path.clone(), Role::Script))
        })
    }

    pub(super) fn script_file(&self, id: ScriptId) -> &'a File<'a> {
        self.project.file(self.file_of(id))
    }

    pub(super) fn script_tree(&self, id: ScriptId) -> Arc<Script> {
        self.caches.kept.script(id).tree.get_or_init(|| self.script_file(id).script().clone()).clone()
    }
}
