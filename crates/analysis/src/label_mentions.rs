//! Where a job's runner is not known, the labels that stand as text in what it is made from.

use std::collections::BTreeSet;

use osdc_fleet::{Fleet, is_osdc_name};
use osdc_graph::{Job, Origin, Presence, Role, Workflow, normalize};
use osdc_syntax::{FileId, Span, comments};

use crate::Context;

/// Those of the files that a label may be kept in.
const ENDINGS: [&str; 13] = ["py", "rb", "pl", "sh", "bash", "js", "mjs", "ts", "json", "yml", "yaml", "toml", "txt"];

/// Each label has one of these.
const MARKS: [&str; 3] = ["l-", "linux.", "windows."];
const CI_FOLDERS: [&str; 2] = [".github", ".ci"];

/// A script may be in any language, but a bare word with a dot is more often a property than a file.
fn may_name_file(word: &str) -> bool {
    word.rsplit_once('.')
        .is_some_and(|(stem, ending)| ENDINGS.contains(&ending) || stem.contains('/') && !ending.contains('/'))
}

impl<'a> Context<'a> {
    /// The job, those that it waits for, its workflow's variables and triggers, and each file that any of these uses
    /// or names.
    pub fn sources_of_runner(&self, workflow: &'a Workflow<'a>, job: &'a Job<'a>) -> Vec<Span> {
        let (mut jobs, mut next) = (vec![job], 0);
        while let Some(job) = jobs.get(next) {
            let needs = job.needs.iter().filter_map(|need| workflow.jobs.get(need.job?));
            jobs.extend(needs.filter(|need| jobs.iter().all(|it| it.index != need.index)).collect::<Vec<_>>());
            next += 1;
        }
        let settings = ["env", "on"].into_iter().filter_map(|key| workflow.root.get(key));
        let mut spans: Vec<Span> = jobs.iter().map(|job| job.node.span()).chain(settings.map(|it| it.span())).collect();
        let origin = &self.project.file(workflow.file).origin;
        let (mut seen, mut next) = (BTreeSet::from([workflow.file]), 0);
        while let Some(&span) = spans.get(next) {
            let file = self.file_at(span);
            let used = file.uses().filter(|uses| span.contains(uses.scalar.span)).filter_map(|uses| uses.file());
            let used = used.map(|id| self.project.file(id));
            // The job's own steps run once it has a runner.
            let is_searched = next > 0 && file.role != Role::Script;
            let named = if is_searched { self.files_named(origin, span) } else { Vec::new() };
            let named = named.into_iter().map(|id| self.project.file(id));
            let new = used.chain(named).filter(|file| seen.insert(file.id));
            spans.extend(new.map(|file| Span::new(file.id, 0..file.text.len())).collect::<Vec<_>>());
            next += 1;
        }
        spans
    }

    fn files_named(&self, origin: &'a Origin, span: Span) -> Vec<FileId> {
        // Many jobs call one workflow.
        self.digests.named_files.get(&(span, origin.clone()), || self.find_files_named(origin, span).collect())
    }

    fn find_files_named(&self, origin: &'a Origin, span: Span) -> impl Iterator<Item = FileId> {
        let is_in_path = |character: char| character.is_alphanumeric() || "-_./".contains(character);
        let dotted = self.text_at(span).split_ascii_whitespace().filter(|word| word.as_bytes().contains(&b'.'));
        let words =
            dotted.flat_map(move |word| word.split(move |it| !is_in_path(it))).filter(|word| may_name_file(word));
        let paths = words.filter_map(|word| normalize(word.trim_start_matches('/')));
        // What is a workflow or an action must be opened as one, and is found through its `uses`.
        let paths = paths.filter(|path| !path.starts_with(osdc_graph::WORKFLOW_FOLDER) && !path.contains("action.y"));
        // As a script it is only text, and is neither parsed nor linted.
        paths.filter_map(|path| self.project.add_present((origin.clone(), path, Role::Script)))
    }

    /// Each label that the scripts and data files of the CI folders name, whether a job is known to read them or not.
    pub fn labels_in_ci_files(&self) -> Vec<(String, Span)> {
        let (mut pending, mut labels) = (CI_FOLDERS.map(String::from).to_vec(), Vec::new());
        while let Some(folder) = pending.pop() {
            for (name, presence) in self.project.sources().list(&Origin::Local, &folder) {
                let path = format!("{folder}/{name}");
                let may_hold_labels = name.rsplit_once('.').is_some_and(|(_, ending)| ENDINGS.contains(&ending));
                let is_definition = name.starts_with("action.y") || name.ends_with("scale-config.yml");
                if presence == Presence::Folder && path != osdc_graph::WORKFLOW_FOLDER && name != "node_modules" {
                    pending.push(path);
                } else if may_hold_labels && !is_definition {
                    let file = self.project.open(&Origin::Local, &path, Role::Script);
                    labels.extend(file.into_iter().flat_map(|it| self.labels_in(Span::new(it.id, 0..it.text.len()))));
                }
            }
        }
        labels
    }

    /// Counted from 1.
    pub fn line_of(&self, span: Span) -> usize {
        let before = self.file_at(span).text.as_bytes().get(..span.start as usize).unwrap_or_default();
        memchr::memchr_iter(b'\n', before).count() + 1
    }

    /// As `path:line`.
    pub fn place_of(&self, span: Span) -> String {
        format!("{}:{}", self.file_at(span).path, self.line_of(span))
    }

    pub fn text_at(&self, span: Span) -> &'a str {
        self.file_at(span).text.get(span.range()).unwrap_or_default()
    }

    /// The labels of PyTorch's fleets in a text, comments aside. An OSDC name gets the usual prefix.
    pub fn labels_in(&self, span: Span) -> Vec<(String, Span)> {
        self.digests.named_labels.get(&span, || self.find_labels_in(span))
    }

    fn find_labels_in(&self, span: Span) -> Vec<(String, Span)> {
        let (text, mut labels) = (self.text_at(span), Vec::new());
        let is_in_label = |character: char| character.is_ascii_alphanumeric() || "-_.".contains(character);
        let may_be_label = |word: &&str| word.len() > 8 && MARKS.iter().any(|mark| word.contains(mark));
        let has_mark = |line: &&str| MARKS.iter().any(|mark| line.contains(mark));
        let lines = text.lines().filter(has_mark).flat_map(comments::code);
        for word in lines.flat_map(|line| line.split(|it| !is_in_label(it))).filter(may_be_label) {
            let start = span.start as usize + (word.as_ptr().addr() - text.as_ptr().addr());
            let label = if is_osdc_name(word) { self.catalogue.usual_label(word) } else { word.to_lowercase() };
            if matches!(self.catalogue.fleet(&label), Fleet::Osdc | Fleet::Ec2) {
                labels.push((label, Span::new(span.file, start..start + word.len())));
            }
        }
        labels
    }
}
