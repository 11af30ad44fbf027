//! The files that the download of an artifact brings, where its upload lists them one by one.

use std::collections::BTreeMap;
use std::sync::Arc;

use osdc_contract::Transfer;
use osdc_flow::{Leg, StepPath};
use osdc_graph::{Step, Workflow};

use crate::Context;

/// A name with one of these endings is often a folder's.
const FOLDER_ENDINGS: [&str; 6] = ["d", "app", "git", "docc", "dsym", "zarr"];

fn is_plain_file(path: &str) -> bool {
    let Some((stem, ending)) = path.rsplit('/').next().and_then(|name| name.rsplit_once('.')) else { return false };
    let is_ending =
        ending.len() <= 4 && ending.bytes().all(|it| it.is_ascii_lowercase()) && !FOLDER_ENDINGS.contains(&ending);
    is_ending && !stem.is_empty() && !ending.is_empty() && !path.contains(['*', '?', '[', '!', '{'])
}

fn literal<'a>(step: &Step<'a>, input: &Option<String>) -> Option<&'a str> {
    step.input(input.as_ref()?)?.value.literal()
}

/// By the name of an artifact, the names of its files. They are absent unless all its uploads list plain files.
pub(crate) type ListedFiles = BTreeMap<String, Option<Vec<String>>>;

/// Without their folders.
fn files_of(step: &Step<'_>, upload: &Transfer) -> Option<Vec<String>> {
    let paths = literal(step, &upload.path)?.lines().map(str::trim).filter(|line| !line.is_empty());
    paths.map(|path| path.rsplit('/').next().filter(|_| is_plain_file(path)).map(String::from)).collect()
}

impl<'a> Context<'a> {
    /// Their names, without their folders. Gives nothing unless every upload that could have that name is in plain sight.
    pub(super) fn downloaded_files(&self, leg: Leg<'a>, path: &StepPath<'a>) -> Option<Vec<String>> {
        let (download, workflow) = (path.facts.get(|it| it.download.as_deref())?, leg.frame.workflow);
        let is_from_elsewhere =
            download.unless.iter().chain(&download.with_token).any(|input| path.step.input(input).is_some());
        if is_from_elsewhere {
            return None;
        }
        let listed = self.digests.listed_files.get(&workflow.file, || self.listed_files(workflow).map(Arc::new))?;
        listed.get(literal(path.step, &download.name)?)?.clone().filter(|files| !files.is_empty())
    }

    /// Gives nothing if another workflow may upload too, or if the name of an upload is computed.
    fn listed_files(&self, workflow: &Workflow<'a>) -> Option<ListedFiles> {
        if workflow.interface.is_some() || workflow.jobs.iter().any(|job| job.uses.is_some()) {
            return None;
        }
        let mut listed = ListedFiles::default();
        for step in workflow.jobs.iter().flat_map(|job| &job.steps) {
            let facts = step.uses.as_ref().map(|uses| self.contract.actions.of(uses.name));
            let Some(upload): Option<&Transfer> = facts.and_then(|facts| facts.get(|it| it.upload.as_deref())) else {
                continue;
            };
            let files = listed.entry(literal(step, &upload.name)?.to_owned()).or_insert(Some(Vec::new()));
            match (files.as_mut(), files_of(step, upload)) {
                (Some(files), Some(more)) => files.extend(more),
                _ => *files = None,
            }
        }
        Some(listed)
    }
}
