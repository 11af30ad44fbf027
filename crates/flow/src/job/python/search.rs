//! Follows a Python program through its calls, its imports and its commands, in search of one need.

use std::collections::VecDeque;

use osdc_contract::{Need, PythonCall, UNKNOWN};
use osdc_steps::python::{Deed, DeedKind, OWN};
use osdc_steps::{Kind, Subject, Summary, Verb};
use osdc_syntax::FileId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::imports::{Importer, Loaded};
use super::{Certainty, EntryPoint, Found, ProgramForm, PythonStart, Searched, named};
use crate::World;

const MAX_IMPORT_DEPTH: usize = 3;
const MAX_COMMANDS: usize = 200;

#[derive(Clone, PartialEq, Eq, Hash)]
enum ModulePart {
    Main,
    Import,
    Function(String),
}

pub(super) struct Search<'s> {
    world: &'s World<'s>,
    start: &'s PythonStart,
    need: Need,
    wanted: Certainty,
    records: Vec<&'s PythonCall>,
    importer: Importer<'s>,
    /// Each with whether it surely runs.
    pending: VecDeque<(Loaded<'s>, ModulePart, bool)>,
    seen: FxHashSet<(Option<FileId>, ModulePart, bool)>,
    commands: FxHashSet<String>,
    reliefs: FxHashMap<Option<FileId>, bool>,
    found: Option<Found>,
    /// Some module that the program surely loads sees to the need itself.
    is_lifted: bool,
    is_cut_short: bool,
}

impl<'s> Search<'s> {
    pub fn run(world: &'s World<'s>, start: &'s PythonStart, need: Need, wanted: Certainty) -> Searched {
        let records = world.contract.tools.python_calls.iter().filter(|record| record.needs == need).collect();
        // What surely runs is followed to any depth.
        let importer =
            Importer::new(world, start, if wanted == Certainty::Any { MAX_IMPORT_DEPTH } else { usize::MAX });
        let (pending, seen, commands, reliefs) = Default::default();
        let mut search = Self {
            world,
            start,
            need,
            wanted,
            records,
            importer,
            pending,
            seen,
            commands,
            reliefs,
            found: None,
            is_lifted: false,
            is_cut_short: false,
        };
        let main = search.importer.main();
        if let Some(main) = main {
            search.enter(main, ModulePart::Main, true);
        }
        while let Some((loaded, part, is_sure)) = search.pending.pop_front() {
            search.go_through(&loaded, &part, is_sure);
        }
        search.is_lifted |= search.found.is_some() && main.is_some_and(|main| search.imports_relief(&main));
        match search.found {
            _ if search.is_lifted => Searched::Nothing,
            Some(found) => Searched::Found(found),
            None if search.is_cut_short || search.importer.is_cut_short => Searched::CutShort,
            None => Searched::Nothing,
        }
    }

    fn launch(&mut self, entry: &EntryPoint, is_sure: bool) {
        if let Some(loaded) = self.importer.launch(entry) {
            self.enter(loaded, ModulePart::Main, is_sure);
        }
    }

    fn enter(&mut self, loaded: Loaded<'s>, part: ModulePart, is_sure: bool) {
        if self.seen.insert((loaded.id(), part.clone(), is_sure)) {
            self.pending.push_back((loaded, part, is_sure));
        }
    }

    /// Otherwise only what the program is seen to call counts.
    fn looks_everywhere(&self) -> bool {
        self.wanted == Certainty::Any && self.records.iter().any(|record| record.indirect)
    }

    /// Whether the module, or one that it imports, sees to the need.
    fn imports_relief(&mut self, loaded: &Loaded<'s>) -> bool {
        let mut texts = self.records.iter().flat_map(|record| &record.unless_mentions);
        *self
            .reliefs
            .entry(loaded.id())
            .or_insert_with(|| texts.any(|text| self.importer.is_within_reach(loaded, text)))
    }

    fn note(&mut self, what: &str, is_sure: bool) {
        if self.found.as_ref().is_none_or(|found| is_sure && !found.is_sure) {
            self.found = Some(Found { what: what.to_owned(), is_sure });
        }
    }

    /// Every such package counts, so they are joined by spaces.
    fn note_import(&mut self, name: &str) {
        let package = name.split('.').next().unwrap_or_default();
        if !self.records.iter().any(|record| record.imports.iter().any(|it| it == package)) {
            return;
        }
        match &mut self.found {
            Some(found) => found.what = format!("{} {package}", found.what),
            None => self.note(package, false),
        }
    }

    fn go_through(&mut self, loaded: &Loaded<'s>, part: &ModulePart, is_sure: bool) {
        let module = loaded.module();
        self.is_cut_short |= module.is_too_long;
        let deeds = match part {
            ModulePart::Function(name) => module.functions.get(name).map_or(&[][..], Vec::as_slice),
            _ => &module.top,
        };
        let takes_doubts = self.wanted == Certainty::Any;
        for deed in deeds
            .iter()
            .filter(|deed| (deed.is_sure || takes_doubts) && (!deed.is_of_main || *part == ModulePart::Main))
        {
            self.follow(loaded, deed, is_sure && deed.is_sure);
        }
        if matches!(part, ModulePart::Function(_)) {
            return;
        }
        self.is_lifted |= is_sure && self.records.iter().any(|record| lifts(loaded, record));
        if self.looks_everywhere() {
            let mut names: Vec<&String> = module.functions.keys().collect();
            names.sort();
            names.into_iter().for_each(|name| self.enter(*loaded, ModulePart::Function(name.clone()), false));
        }
    }

    fn follow(&mut self, loaded: &Loaded<'s>, deed: &Deed, is_sure: bool) {
        match &deed.action {
            DeedKind::Imports(_) if !self.looks_everywhere() => {}
            DeedKind::Imports(name) => {
                self.note_import(name);
                if let Some((module, _)) = self.importer.resolve(loaded, name) {
                    self.enter(module, ModulePart::Import, is_sure);
                }
            }
            DeedKind::Calls(name, keywords) => {
                let applies = |record: &&PythonCall| {
                    record.is.contains(name)
                        && !lifts(loaded, record)
                        && !record.unless_keywords.iter().any(|it| keywords.contains(it))
                };
                if self.records.iter().any(applies) {
                    if !self.imports_relief(loaded) {
                        self.note(name, is_sure);
                    }
                    return;
                }
                let callee = match name.strip_prefix(OWN) {
                    Some(own) => Some((*loaded, own.to_owned())),
                    None => self.importer.resolve(loaded, name),
                };
                if let Some((module, function)) =
                    callee.filter(|(it, function)| it.module().functions.contains_key(function))
                {
                    self.enter(module, ModulePart::Function(function), is_sure);
                }
            }
            // A program that asks whether a command is there is ready for its absence.
            DeedKind::Runs(shell) if is_sure || !loaded.mentions("which(") => self.run_shell(loaded, shell, is_sure),
            DeedKind::Runs(_) | DeedKind::Reads(_) | DeedKind::Exports => {}
        }
    }

    fn run_shell(&mut self, loaded: &Loaded<'s>, shell: &str, is_sure: bool) {
        if self.commands.len() == MAX_COMMANDS {
            self.is_cut_short = true;
            return;
        }
        if !self.commands.insert(format!("{is_sure} {shell}")) {
            return;
        }
        let (contract, folder) = (self.world.contract, self.start.folder.clone().unwrap_or_default());
        let summary = Summary::of_text(contract, shell);
        for effect in summary.effects(Verb::Needs.of(Kind::Facility(self.need))) {
            let (Subject::Facility(_, Some(usage)), Some(id)) = (effect.subject, effect.invocation) else { continue };
            let (usage, invocation) = (contract.programs.usage(usage), summary.invocation(id));
            let words = summary.texts(invocation);
            let arguments = words.get(1..).unwrap_or_default();
            let is_sure = is_sure && effect.guard.constant() == Some(true);
            if invocation.is_tolerated
                || !is_sure && self.wanted == Certainty::Sure
                || summary.guards.is_probed(effect.guard)
            {
                continue;
            }
            if usage.record.code_needs.is_empty() {
                let keys =
                    contract.tools.aws_variables.iter().filter(|_| matches!(self.need, Need::Aws | Need::AnyAws));
                let may_set_it = usage.record.unless_set.iter().chain(keys).any(|name| loaded.mentions(name));
                if !may_set_it && usage.record.admits(arguments, arguments) {
                    self.note(usage.phrase, is_sure);
                }
                continue;
            }
            match named(&invocation.program, arguments) {
                ProgramForm::Module => self.launch(&EntryPoint::Module(invocation.program.to_string()), is_sure),
                ProgramForm::File(at) => self.launch(&EntryPoint::File(format!("{folder}/{}", arguments[at])), is_sure),
                ProgramForm::Text(_) | ProgramForm::Input => {}
            }
        }
        // What a script does depends on its arguments, which are not followed here.
        let children = if self.wanted == Certainty::Any { summary.children.as_slice() } else { &[] };
        for word in children.iter().map(|child| summary.terms.masked(child.word)) {
            let is_shell = word.ends_with(".sh") && !word.contains(UNKNOWN) && !word.starts_with('/');
            if let Some(script) = is_shell.then(|| self.importer.open(&format!("{folder}/{word}"))).flatten() {
                self.run_shell(loaded, script.text, false);
            }
        }
    }
}

fn lifts(loaded: &Loaded<'_>, record: &PythonCall) -> bool {
    record.unless_mentions.iter().any(|text| loaded.mentions(text))
}
