//! Whether a Python program names something, in its own code or in a module that it imports.

use std::collections::VecDeque;

use osdc_steps::python::DeedKind;
use rustc_hash::FxHashSet;

use super::PythonStart;
use super::imports::{Importer, MAX_IMPORT_DEPTH};
use crate::World;

pub(super) fn search<'s>(world: &'s World<'s>, start: &'s PythonStart, text: &str) -> bool {
    let mut importer = Importer::new(world, start, MAX_IMPORT_DEPTH);
    let (mut pending, mut seen) = (VecDeque::from_iter(importer.main()), FxHashSet::default());
    while let Some(loaded) = pending.pop_front() {
        if loaded.mentions(text) {
            return true;
        }
        for deed in loaded.module.deeds() {
            let DeedKind::Imports(name) = &deed.action else { continue };
            let imported = importer.resolve(&loaded, name).map(|(module, _)| module);
            pending.extend(imported.filter(|module| seen.insert(module.id())));
        }
    }
    false
}
