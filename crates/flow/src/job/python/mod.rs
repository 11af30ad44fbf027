//! The Python that a command runs. It is read only when a rule asks what that needs.

mod imports;
mod search;

use std::sync::Arc;

use osdc_contract::{Contract, Need, Program, UNKNOWN};
use osdc_graph::{File, Origin, Role, Step};
use osdc_steps::python::{DeedKind, Module};
use osdc_syntax::comments::code_holds;
use osdc_syntax::yaml::Node;
use osdc_syntax::{FileId, Memo};

use self::imports::Importer;
use self::search::Search;
use super::Act;
use crate::{Engine, Leg, Text, World};

/// What the plans of a repository share.
#[derive(Default)]
pub(crate) struct KnownPython {
    modules: Memo<Arc<Module>, FileId>,
    needs: Memo<Searched, (Need, Certainty, PythonStart)>,
    mentions: Memo<bool, (String, PythonStart)>,
}

impl World<'_> {
    /// A text that is no file is looked up by its contents.
    fn module(&self, source: &str, file: Option<&File<'_>>) -> Arc<Module> {
        let read = || self.caches.kept.module(source);
        file.map_or_else(read, |file| self.caches.python.modules.get(&file.id, read))
    }

    /// Whether a Python file, or one that it imports, holds `text` in its code.
    pub(super) fn python_file_mentions(&self, file: &File<'_>, text: &str) -> bool {
        let entry = EntryPoint::File(file.path.clone());
        self.program_mentions(PythonStart { entry, origin: file.origin.clone(), folder: None }, text)
    }

    /// Whether the `run` of a step that is not shell holds `text` in its code.
    pub(super) fn step_mentions(&self, step: &Step<'_>, text: &str) -> bool {
        let Some(run) = step.run.filter(|run| code_holds(run.text, text)) else { return false };
        python_records(self.contract, step).next().is_none() || self.module(run.text, None).mentions(run.text, text)
    }

    fn program_mentions(&self, start: PythonStart, text: &str) -> bool {
        let key = (text.to_owned(), start);
        self.caches.python.mentions.get(&key, || {
            let mut importer = Importer::new(self, &key.1, 1);
            importer.main().is_some_and(|main| importer.is_within_reach(&main, text))
        })
    }
}

/// The records of Python, if that is the step's `shell`.
pub(super) fn python_records<'c>(
    contract: &'c Contract,
    step: &Step<'_>,
) -> impl Iterator<Item = &'c Program> + use<'c> {
    let shell = step.shell.filter(|_| step.run.is_some()).and_then(|shell| shell.text.split_whitespace().next());
    let records = contract.programs.named(shell.filter(|name| name.starts_with("python")).unwrap_or_default());
    records.map(|usage| usage.record)
}

#[derive(Clone)]
pub(super) struct Found {
    /// A call or a command.
    pub what: String,
    pub is_sure: bool,
}

#[derive(Clone)]
enum Searched {
    Found(Found),
    Nothing,
    /// Nothing was found before a limit ended the search.
    CutShort,
}

/// Which deeds a search goes by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Certainty {
    Sure,
    Any,
}

/// How a command names its program.
enum ProgramForm {
    /// By the index of an argument.
    Text(usize),
    File(usize),
    Input,
    /// The command's first word is a module.
    Module,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum EntryPoint {
    Text(String),
    /// By its path in the repository.
    File(String),
    Module(String),
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct PythonStart {
    entry: EntryPoint,
    origin: Origin,
    /// The working folder, if that is in the same repository.
    folder: Option<String>,
}

/// `python -m name` has been unwrapped to `name` already.
fn named(program: &str, arguments: &[impl AsRef<str>]) -> ProgramForm {
    if !program.starts_with("python") {
        return ProgramForm::Module;
    }
    let mut words = arguments.iter().map(AsRef::as_ref).enumerate();
    while let Some((index, word)) = words.next() {
        match word {
            "-c" => return ProgramForm::Text(index + 1),
            "-" => break,
            "-W" | "-X" => drop(words.next()),
            _ if word.starts_with('-') => {}
            _ => return ProgramForm::File(index),
        }
    }
    ProgramForm::Input
}

/// What is not known mostly stands for a name, or inside a string.
fn source_of(text: Text<'_>) -> String {
    text.stretches().join("unknown")
}

impl<'a> Engine<'a> {
    pub(super) fn python_need(&mut self, leg: Leg<'a>, act: Act<'a>, need: Need, wanted: Certainty) -> Option<Found> {
        let (key, world) = ((need, wanted, self.python_start(leg, act)?), self.world);
        match world.caches.python.needs.get(&key, || Search::run(world, &key.2, need, wanted)) {
            Searched::Found(found) => return Some(found),
            Searched::CutShort => self.leave_python_unchecked(act),
            Searched::Nothing => {}
        }
        None
    }

    /// Whether the act runs a module or a text of Python, whose code or imports hold `text`.
    pub(super) fn python_mentions(&mut self, leg: Leg<'a>, act: Act<'a>, text: &str) -> bool {
        let start = self.python_start(leg, act).filter(|start| !matches!(start.entry, EntryPoint::File(_)));
        start.is_some_and(|start| self.world.program_mentions(start, text))
    }

    fn leave_python_unchecked(&mut self, act: Act<'a>) {
        self.unchecked
            .insert((act.step.step.head(), "the Python that this step runs is too large or deep to read in full"));
    }

    /// The first of `names` without which the program's own text surely fails.
    pub fn python_reads(&mut self, leg: Leg<'a>, act: Act<'a>, names: &[&'a str]) -> Option<&'a str> {
        let start = self.python_start(leg, act)?;
        let (source, file) = match &start.entry {
            EntryPoint::Text(text) => (text.as_str(), None),
            EntryPoint::File(path) => {
                let file = self.world.project.open(&start.origin, path, Role::Script)?;
                (file.text, Some(file))
            }
            EntryPoint::Module(_) => return None,
        };
        if !source.contains("environ") || !names.iter().any(|name| source.contains(name)) {
            return None;
        }
        let module = self.world.module(source, file);
        if module.is_too_long {
            self.leave_python_unchecked(act);
        }
        if module.deeds().any(|deed| deed.action == DeedKind::Exports) {
            return None;
        }
        let sure = || module.top.iter().filter(|deed| deed.is_sure);
        let called = sure().filter_map(|deed| match &deed.action {
            DeedKind::Calls(name, _) => module.functions.get(name.strip_prefix(osdc_steps::python::OWN)?),
            _ => None,
        });
        sure().chain(called.flatten().filter(|deed| deed.is_sure)).find_map(|deed| match &deed.action {
            DeedKind::Reads(read) => names.iter().copied().find(|name| name == read),
            _ => None,
        })
    }

    fn start_of_step(&mut self, leg: Leg<'a>, act: Act<'a>) -> Option<PythonStart> {
        let source = self.value(leg, Some(act.step), Node::Scalar(act.step.step.run?));
        // The runner starts it from a file elsewhere, so it imports nothing of the checkout.
        Some(PythonStart { entry: EntryPoint::Text(source_of(self.text(source))), origin: Origin::Local, folder: None })
    }

    fn python_start(&mut self, leg: Leg<'a>, act: Act<'a>) -> Option<PythonStart> {
        let Some(command) = act.command else { return self.start_of_step(leg, act) };
        // The parser of its options prints, and ends the program.
        if command.has_argument("--help") {
            return None;
        }
        let working_folder = self.folder(leg, act);
        let mut place = self.own_path(leg, act, working_folder);
        // An option that is not known may be anything, the program included.
        let entry = match named(command.program(), &command.written_arguments()) {
            ProgramForm::Module => {
                EntryPoint::Module(Some(command.program()).filter(|it| !it.contains([UNKNOWN, '*']))?.to_owned())
            }
            ProgramForm::Text(index) => EntryPoint::Text(source_of(self.argument(leg, act, index)?)),
            ProgramForm::Input => EntryPoint::Text(source_of(self.text_of(leg, act, command.invocation().input))),
            ProgramForm::File(index) => {
                let word = self.argument(leg, act, index)?;
                let (origin, path) = self.own_path(leg, act, self.path_in(working_folder, word))?;
                place = Some((
                    origin,
                    place.filter(|(own, _)| *own == origin).map(|(_, folder)| folder).unwrap_or_default(),
                ));
                EntryPoint::File(path)
            }
        };
        let (origin, folder) = place.unzip();
        Some(PythonStart { entry, origin: origin.cloned().unwrap_or(Origin::Local), folder })
    }
}
