//! Follows a Python program through its calls, its imports and its commands, in search of one need.

use std::collections::VecDeque;
use std::sync::Arc;

use osdc_contract::{Need, PythonCall, UNKNOWN};
use osdc_graph::{File, Presence, Role, normalize};
use osdc_steps::python::{Deed, DeedKind, Module, OWN};
use osdc_steps::{Kind, Subject, Summary, Verb};
use osdc_syntax::FileId;
use rustc_hash::FxHashSet;

use super::{Certainty, EntryPoint, Found, ProgramForm, PythonStart, Searched, named};
use crate::World;

/// Levels of imports, counted anew for each program that is started. What surely runs is followed to any depth.
const MAX_IMPORT_DEPTH: usize = 3;
const MAX_FILES: usize = 120;
const MAX_COMMANDS: usize = 200;

/// A module as it runs.
#[derive(Clone)]
struct Loaded<'s> {
    module: Arc<Module>,
    source: &'s str,
    /// Absent for a text that is no file.
    file: Option<&'s File<'s>>,
    depth: usize,
}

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
    /// The folders in which an import is looked for.
    roots: Vec<String>,
    /// Each with whether it surely runs.
    pending: VecDeque<(Loaded<'s>, ModulePart, bool)>,
    seen: FxHashSet<(Option<FileId>, ModulePart, bool)>,
    files: FxHashSet<FileId>,
    commands: FxHashSet<String>,
    /// The packages that are in none of the roots.
    foreign: FxHashSet<String>,
    found: Option<Found>,
    /// Some module that the program surely loads sees to the need itself.
    is_lifted: bool,
    is_cut_short: bool,
}

impl<'s> Search<'s> {
    pub fn run(world: &'s World<'s>, start: &'s PythonStart, need: Need, wanted: Certainty) -> Searched {
        let records = world.contract.tools.python_calls.iter().filter(|record| record.needs == need).collect();
        let roots = start.folder.iter().cloned().chain([String::new(), "src".to_owned()]).collect();
        let (pending, seen, files, commands, foreign) = Default::default();
        let mut search = Self {
            world,
            start,
            need,
            wanted,
            records,
            roots,
            pending,
            seen,
            files,
            commands,
            foreign,
            found: None,
            is_lifted: false,
            is_cut_short: false,
        };
        match &start.entry {
            EntryPoint::Text(source) => search.enter(
                Loaded { module: world.caches.kept.module(source), source, file: None, depth: 0 },
                ModulePart::Main,
                true,
            ),
            other => search.launch(other, true),
        }
        while let Some((loaded, part, is_sure)) = search.pending.pop_front() {
            search.go_through(&loaded, &part, is_sure);
        }
        match search.found {
            _ if search.is_lifted => Searched::Nothing,
            Some(found) => Searched::Found(found),
            None if search.is_cut_short => Searched::CutShort,
            None => Searched::Nothing,
        }
    }

    fn launch(&mut self, entry: &EntryPoint, is_sure: bool) {
        let file = match entry {
            EntryPoint::File(path) => {
                self.foreign.clear();
                self.roots.insert(0, path.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned());
                self.open(path).filter(|_| path.ends_with(".py"))
            }
            EntryPoint::Module(name) if self.start.folder.is_some() => {
                let path = name.replace('.', "/");
                self.find(&self.roots, &[format!("{path}.py"), format!("{path}/__main__.py")])
            }
            _ => None,
        };
        if let Some(loaded) = file.and_then(|file| self.load(file, 0)) {
            self.enter(loaded, ModulePart::Main, is_sure);
        }
    }

    fn open(&self, path: &str) -> Option<&'s File<'s>> {
        self.world.project.open(&self.start.origin, &normalize(path.trim_start_matches('/'))?, Role::Script)
    }

    fn find(&self, folders: &[String], names: &[String]) -> Option<&'s File<'s>> {
        folders.iter().find_map(|folder| names.iter().find_map(|name| self.open(&format!("{folder}/{name}"))))
    }

    fn load(&mut self, file: &'s File<'s>, depth: usize) -> Option<Loaded<'s>> {
        if self.files.len() == MAX_FILES && !self.files.contains(&file.id) {
            self.is_cut_short = true;
            return None;
        }
        self.files.insert(file.id);
        Some(Loaded { module: self.world.module(file), source: file.text, file: Some(file), depth })
    }

    fn enter(&mut self, loaded: Loaded<'s>, part: ModulePart, is_sure: bool) {
        if self.seen.insert((loaded.file.map(|file| file.id), part.clone(), is_sure)) {
            self.pending.push_back((loaded, part, is_sure));
        }
    }

    /// Otherwise only what the program is seen to call counts.
    fn looks_everywhere(&self) -> bool {
        self.wanted == Certainty::Any && self.records.iter().any(|record| record.indirect)
    }

    fn is_foreign(&mut self, package: &str) -> bool {
        let has = |root: &String| {
            let path = format!("{root}/{package}");
            [&path, &format!("{path}.py")].iter().any(|it| {
                self.world.project.sources().presence(&self.start.origin, it.trim_start_matches('/'))
                    != Presence::Missing
            })
        };
        self.foreign.contains(package) || !self.roots.iter().any(has) && self.foreign.insert(package.to_owned())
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
        let module = loaded.module.clone();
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
        self.is_lifted |= is_sure && self.records.iter().any(|record| lifts(loaded.source, record));
        if self.looks_everywhere() {
            let mut names: Vec<&String> = module.functions.keys().collect();
            names.sort();
            names.into_iter().for_each(|name| self.enter(loaded.clone(), ModulePart::Function(name.clone()), false));
        }
    }

    fn follow(&mut self, loaded: &Loaded<'s>, deed: &Deed, is_sure: bool) {
        match &deed.action {
            DeedKind::Imports(_) if !self.looks_everywhere() => {}
            DeedKind::Imports(name) => {
                self.note_import(name);
                if let Some((module, _)) = self.resolve(loaded, name) {
                    self.enter(module, ModulePart::Import, is_sure);
                }
            }
            DeedKind::Calls(name, keywords) => {
                let applies = |record: &&PythonCall| {
                    record.is.contains(name)
                        && !lifts(loaded.source, record)
                        && !record.unless_keywords.iter().any(|it| keywords.contains(it))
                };
                if self.records.iter().any(applies) {
                    return self.note(name, is_sure);
                }
                let callee = match name.strip_prefix(OWN) {
                    Some(own) => Some((loaded.clone(), own.to_owned())),
                    None => self.resolve(loaded, name),
                };
                if let Some((module, function)) =
                    callee.filter(|(it, function)| it.module.functions.contains_key(function))
                {
                    self.enter(module, ModulePart::Function(function), is_sure);
                }
            }
            // A program that asks whether a command is there is ready for its absence.
            DeedKind::Runs(shell) if is_sure || !loaded.source.contains("which(") => self.run_shell(shell, is_sure),
            DeedKind::Runs(_) | DeedKind::Reads(_) | DeedKind::Exports => {}
        }
    }

    /// The module of the checkout that a dotted name starts with, and the rest of the name.
    fn resolve(&mut self, from: &Loaded<'s>, name: &str) -> Option<(Loaded<'s>, String)> {
        let plain = name.trim_start_matches('.');
        let folders = match name.len() - plain.len() {
            _ if from.file.is_none() && self.start.folder.is_none() => return None,
            0 if self.is_foreign(plain.split('.').next()?) => return None,
            0 => self.roots.clone(),
            dots => vec![format!("{}{}", from.file?.path, "/..".repeat(dots))],
        };
        if self.wanted == Certainty::Any && from.depth == MAX_IMPORT_DEPTH {
            self.is_cut_short = true;
            return None;
        }
        let parts: Vec<&str> = plain.split('.').collect();
        let (file, length) = (1..=parts.len()).rev().find_map(|length| {
            let path = parts[..length].join("/");
            Some((self.find(&folders, &[format!("{path}.py"), format!("{path}/__init__.py")])?, length))
        })?;
        Some((self.load(file, from.depth + 1)?, parts[length..].join(".")))
    }

    fn run_shell(&mut self, shell: &str, is_sure: bool) {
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
                if usage.record.admits(arguments, arguments) {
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
            if let Some(script) = is_shell.then(|| self.open(&format!("{folder}/{word}"))).flatten() {
                self.run_shell(script.text, false);
            }
        }
    }
}

fn lifts(source: &str, record: &PythonCall) -> bool {
    record.unless_mentions.iter().any(|text| source.contains(text.as_str()))
}
