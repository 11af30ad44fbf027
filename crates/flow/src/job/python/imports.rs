//! Finds the modules of the checkout that a Python program starts with and imports.

use std::sync::Arc;

use osdc_graph::{File, Presence, Role, normalize};
use osdc_steps::python::{Deed, DeedKind, Module};
use osdc_syntax::FileId;
use rustc_hash::FxHashSet;

use super::{EntryPoint, PythonStart};
use crate::World;

const MAX_FILES: usize = 120;

/// A module as it runs. It is parsed only when its deeds are asked for.
#[derive(Clone, Copy)]
pub(super) struct Loaded<'s> {
    world: &'s World<'s>,
    source: &'s str,
    /// Absent for a text that is no file.
    file: Option<&'s File<'s>>,
    depth: usize,
}

impl Loaded<'_> {
    pub fn id(&self) -> Option<FileId> {
        self.file.map(|file| file.id)
    }

    pub fn module(&self) -> Arc<Module> {
        self.world.module(self.source, self.file)
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.source.contains(text) && self.module().mentions(self.source, text)
    }
}

pub(super) struct Importer<'s> {
    world: &'s World<'s>,
    start: &'s PythonStart,
    /// Levels of imports, counted anew for each program that is started.
    max_depth: usize,
    /// The folders in which an import is looked for.
    roots: Vec<String>,
    files: FxHashSet<FileId>,
    /// The packages that are in none of the roots.
    foreign: FxHashSet<String>,
    /// A limit has kept some module from being read.
    pub is_cut_short: bool,
}

impl<'s> Importer<'s> {
    pub fn new(world: &'s World<'s>, start: &'s PythonStart, max_depth: usize) -> Self {
        let roots = start.folder.iter().cloned().chain([String::new(), "src".to_owned()]).collect();
        let (files, foreign) = Default::default();
        Self { world, start, max_depth, roots, files, foreign, is_cut_short: false }
    }

    /// The module that the job's own command runs.
    pub fn main(&mut self) -> Option<Loaded<'s>> {
        let EntryPoint::Text(source) = &self.start.entry else { return self.launch(&self.start.entry) };
        Some(Loaded { world: self.world, source, file: None, depth: 0 })
    }

    /// The module of the checkout that a command runs.
    pub fn launch(&mut self, entry: &EntryPoint) -> Option<Loaded<'s>> {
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
        self.load(file?, 0)
    }

    /// The module of the checkout that a dotted name starts with, and the rest of the name.
    pub fn resolve(&mut self, from: &Loaded<'s>, name: &str) -> Option<(Loaded<'s>, String)> {
        let plain = name.trim_start_matches('.');
        let folders = match name.len() - plain.len() {
            _ if from.file.is_none() && self.start.folder.is_none() => return None,
            0 if self.is_foreign(plain.split('.').next()?) => return None,
            0 => self.roots.clone(),
            dots => vec![format!("{}{}", from.file?.path, "/..".repeat(dots))],
        };
        if from.depth == self.max_depth {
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

    /// Whether a module has `text` in its code, or imports one that has. A helper that sets things up is imported
    /// directly, and the next level is many times larger.
    pub fn is_within_reach(&mut self, module: &Loaded<'s>, text: &str) -> bool {
        let imports_it = |deed: &Deed| match &deed.action {
            DeedKind::Imports(name) => self.resolve(module, name).is_some_and(|(other, _)| other.mentions(text)),
            _ => false,
        };
        module.mentions(text) || module.module().deeds().any(imports_it)
    }

    pub fn open(&self, path: &str) -> Option<&'s File<'s>> {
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
        Some(Loaded { world: self.world, source: file.text, file: Some(file), depth })
    }

    fn is_foreign(&mut self, package: &str) -> bool {
        let (sources, origin) = (self.world.project.sources(), &self.start.origin);
        let exists = |path: &str| sources.presence(origin, path.trim_start_matches('/')) != Presence::Missing;
        let has_it = |root: &String| exists(&format!("{root}/{package}")) || exists(&format!("{root}/{package}.py"));
        if !self.foreign.contains(package) && self.roots.iter().any(has_it) {
            return false;
        }
        self.foreign.insert(package.to_owned());
        true
    }
}
