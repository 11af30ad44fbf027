//! Files that set a scale set's mode and define no runner, and so are laid over the values of one.

use std::collections::HashMap;

use osdc_fleet::scale_sets::{MARKS, MODE};
use osdc_graph::{File, MAX_FILE_BYTES, Origin, Presence, Project, is_yaml, normalize};
use osdc_syntax::comments::code_holds;

pub(crate) struct Overlays<'p, 'a> {
    project: &'p Project<'a>,
    /// Whether a folder, or one right below it, has any.
    known: HashMap<(Origin, String), bool>,
}

impl<'p, 'a> Overlays<'p, 'a> {
    pub fn new(project: &'p Project<'a>) -> Self {
        Self { project, known: HashMap::default() }
    }

    /// Whether one stands beside the values, or in a folder below or beside theirs.
    pub fn is_near(&mut self, values: &File<'_>) -> bool {
        let mut folders = ["..", "../.."].into_iter().filter_map(|way| normalize(&format!("{}/{way}", values.path)));
        folders.any(|folder| {
            let key = (values.origin.clone(), folder);
            *self.known.entry(key).or_insert_with_key(|(origin, folder)| is_in(self.project, origin, folder))
        })
    }
}

fn is_in(project: &Project<'_>, origin: &Origin, top: &str) -> bool {
    let sets_mode = |path: String| {
        let bytes = project.sources().read(origin, &path, MAX_FILE_BYTES).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        code_holds(&text, MODE) && !MARKS.iter().any(|mark| text.contains(mark))
    };
    let files = project.entries_near(origin, top).into_iter().filter(|(_, presence)| *presence == Presence::File);
    let paths = files.map(|(path, _)| path);
    paths.filter(|path| is_yaml(path) || path.ends_with(".sh") || path.ends_with("Makefile")).any(sets_mode)
}
