//! Finds the file that a path names. A path that starts from a script's own place leads to the same file in every run.

use super::Lowering;
use super::state::SlotId;
use crate::{Answer, Question, ScriptId, Term, TermId};

/// Levels of `dirname`, `cd` and the like that are followed without a run.
const MAX_LEVELS: usize = 32;

impl Lowering<'_> {
    /// The absolute path that a word names in the present folder. One name in one folder gives one term.
    pub(super) fn absolute(&mut self, word: TermId) -> TermId {
        let (folder, terms) = (self.get(SlotId::FOLDER), &mut self.summary.terms);
        let Some(name) = terms.text(word).map(|name| name.as_ref().into()) else {
            return terms.add(Term::Path(folder, word));
        };
        *self.values.paths.entry((folder, name)).or_insert_with(|| terms.add(Term::Path(folder, word)))
    }

    /// The file at an absolute path, if that can be told without a run.
    pub(super) fn file_in_every_run(&self, path: TermId) -> Option<ScriptId> {
        let (start, way) = self.way_from_a_file(path, MAX_LEVELS)?;
        self.run.beside(start, &way)
    }

    /// The file at an absolute path, in this run.
    pub(super) fn file_at(&mut self, path: TermId) -> Option<ScriptId> {
        let file = self.file_in_every_run(path).or_else(|| match self.ask(Question::File(path)) {
            Answer::File(file) => Some(file),
            _ => None,
        })?;
        self.values.files.insert(path, file);
        Some(file)
    }

    /// A path as a known file and the way on from there, such as `/../utils.sh`.
    fn way_from_a_file(&self, path: TermId, levels: usize) -> Option<(ScriptId, String)> {
        if let Some(file) = self.values.files.get(&path) {
            return Some((*file, String::new()));
        }
        let (terms, levels) = (&self.summary.terms, levels.checked_sub(1)?);
        let (start, rest) = match terms.get(path) {
            Term::Split(inner) => (*inner, String::new()),
            Term::Parent(inner) => (*inner, "/..".to_owned()),
            Term::Join(parts) => {
                let rest = parts[1..].iter().map(|part| terms.constant(*part)).collect::<Option<String>>()?;
                (parts[0], Some(rest).filter(|rest| rest.is_empty() || rest.starts_with('/'))?)
            }
            Term::Path(folder, inner) => match terms.text(*inner) {
                Some(name) if name.starts_with(['/', '~']) => return None,
                Some(name) => (*folder, format!("/{name}")),
                None => (*inner, String::new()),
            },
            _ => return None,
        };
        self.way_from_a_file(start, levels).map(|(file, way)| (file, way + &rest))
    }
}
