//! Finds the values of scale sets, in this repository and in the checkouts that are at hand.

use std::collections::VecDeque;

use osdc_contract::{Contract, RunnerKind};
use osdc_fleet::scale_sets::{MARKS, ScaleSets};
use osdc_graph::{MAX_FILE_BYTES, Origin, Presence, Project, Remote, Role, is_yaml};
use osdc_syntax::{Arenas, Span, yaml};

use crate::Setup;
use crate::overlays::Overlays;

/// The folders and files of one repository that are looked at.
const MAX_ENTRIES: usize = 6000;
/// Down to this level, a folder is searched whatever its name.
const OPEN_LEVELS: usize = 2;
const CHART: &str = "gha-runner-scale-set";
const SCRIPT_FOLDERS: [&str; 2] = [".github/scripts", "scripts"];
const PASSED_OVER: [&str; 7] = [".git", "node_modules", "target", "testdata", "tests", "third_party", "vendor"];

/// The repository and the path of an entry of `runners.scale-sets`.
pub fn named_file(entry: &str) -> (Origin, &str) {
    let remote = entry
        .split_once(':')
        .and_then(|(repo, path)| Some((Origin::Remote(Remote::main_of(repo.parse().ok()?)), path)));
    remote.unwrap_or((Origin::Local, entry))
}

pub(crate) fn find(project: &Project<'_>, setup: &Setup) -> ScaleSets {
    let mut search = Search { project, contract: setup.config.contract(), found: ScaleSets::default() };
    let named: Vec<_> = setup.config.runners.scale_sets.iter().map(|entry| named_file(entry)).collect();
    for (origin, path) in &named {
        search.found.has_gaps |= project.sources().presence(origin, path) != Presence::File;
        search.read(origin, path);
    }
    let repositories = &setup.config.contract().repositories;
    let others = setup
        .others
        .iter()
        .filter(|other| ![&repositories.fleet, &repositories.shared].iter().any(|it| *it == other.repo.as_str()));
    for origin in [Origin::Local].into_iter().chain(others.cloned().map(Origin::Remote)) {
        for path in search.candidates(&origin) {
            if !named.contains(&(origin.clone(), &path)) {
                search.read(&origin, &path);
            }
        }
    }
    let mut overlays = Overlays::new(project);
    for set in &mut search.found.all {
        if set.kind == Some(RunnerKind::Plain) && overlays.is_near(project.file(set.span.file)) {
            (set.kind, set.facts) = (None, search.contract.runners.facts(RunnerKind::Dind));
        }
    }
    search.found.name_by_releases(|span| &project.file(span.file).path);
    search.found
}

/// Whether the repository's deployments or CI scripts have the label as a word. It may then be a runner that is set
/// up in some other way.
pub(crate) fn is_named(project: &Project<'_>, contract: &Contract, label: &str) -> bool {
    let mut paths = Search { project, contract, found: ScaleSets::default() }.candidates(&Origin::Local);
    for folder in SCRIPT_FOLDERS {
        paths.extend(project.sources().list(&Origin::Local, folder).iter().map(|(name, _)| format!("{folder}/{name}")));
    }
    let has_it = |path: &String| {
        let bytes = project.sources().read(&Origin::Local, path, MAX_FILE_BYTES).unwrap_or_default();
        let is_in_word = |it: char| it.is_ascii_alphanumeric() || "-_.".contains(it);
        String::from_utf8_lossy(&bytes).split(|it| !is_in_word(it)).any(|word| word.eq_ignore_ascii_case(label))
    };
    label != CHART && paths.iter().any(has_it)
}

struct Search<'s, 'a> {
    project: &'s Project<'a>,
    contract: &'s Contract,
    found: ScaleSets,
}

impl Search<'_, '_> {
    fn has_hint(&self, path: &str) -> bool {
        let (hints, path) = (&self.contract.runners.scale_sets.folder_hints, path.to_ascii_lowercase());
        let is_hint =
            |word: &str| hints.iter().any(|hint| if hint.len() > 3 { word.contains(hint) } else { word == hint });
        path.split(|it: char| !it.is_ascii_alphanumeric()).any(is_hint)
    }

    /// The YAML files whose name or folder suggests a deployment.
    fn candidates(&mut self, origin: &Origin) -> Vec<String> {
        let (mut pending, mut paths, mut count) = (VecDeque::from([String::new()]), Vec::new(), 0);
        while let Some(folder) = pending.pop_front() {
            count += 1;
            if count + paths.len() > MAX_ENTRIES {
                self.found.has_gaps = true;
                break;
            }
            let mut entries = self.project.sources().list(origin, &folder);
            entries.sort_by(|a, b| a.0.cmp(&b.0));
            // A copy of the chart itself has values for its own tests.
            let is_chart = folder.contains(CHART) && entries.iter().any(|(name, _)| name == "templates");
            for (name, presence) in
                entries.into_iter().filter(|(name, _)| !is_chart && !PASSED_OVER.contains(&name.as_str()))
            {
                let path = if folder.is_empty() { name.clone() } else { format!("{folder}/{name}") };
                let is_of_ci =
                    path == osdc_graph::WORKFLOW_FOLDER || path == ".github/actions" || name.starts_with("action.");
                match presence {
                    _ if is_of_ci => {}
                    Presence::Folder if path.matches('/').count() < OPEN_LEVELS || self.has_hint(&path) => {
                        pending.push_back(path)
                    }
                    Presence::File if is_yaml(&name) && (name.contains("values") || self.has_hint(&path)) => {
                        paths.push(path)
                    }
                    _ => {}
                }
            }
        }
        paths
    }

    fn read(&mut self, origin: &Origin, path: &str) {
        let bytes = self.project.sources().read(origin, path, MAX_FILE_BYTES).unwrap_or_default();
        let defines_runner = |text: &str| MARKS.iter().any(|mark| text.contains(mark));
        let has_mark = |text: &str| defines_runner(text) || text.contains(CHART) && text.contains("valueFiles");
        if !osdc_syntax::decode(bytes).is_ok_and(|(text, _)| has_mark(&text)) {
            return;
        }
        // As a script it is not linted. Such a file may hold several documents, or be a template.
        let Some(file) = self.project.open(origin, path, Role::Script) else { return };
        let arenas = Arenas::default();
        let arena = arenas.get();
        let parse = |text| yaml::parse(&arena, file.id, text, osdc_graph::IGNORE_MARKER).ok()?.root;
        let mut start = 0;
        for document in file.text.split_inclusive("\n---") {
            let (text, first) = (document.strip_suffix("---").unwrap_or(document), self.found.all.len());
            match has_mark(text).then(|| parse(text)) {
                Some(Some(root)) => self.found.read(root, &self.contract.runners, &parse),
                Some(None) => self.found.has_gaps |= defines_runner(text),
                None => {}
            }
            for set in &mut self.found.all[first..] {
                set.span = Span::new(file.id, start + set.span.start as usize..start + set.span.end as usize);
            }
            start += document.len();
        }
    }
}
