//! The files that the download of an artifact brings, where its upload lists them one by one.

use osdc_contract::Transfer;
use osdc_flow::{Leg, StepPath};
use osdc_graph::Step;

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

impl<'a> Context<'a> {
    /// Their names, without their folders. Gives nothing unless every upload that could have that name is in plain sight.
    pub(super) fn downloaded_files(&self, leg: Leg<'a>, path: &StepPath<'a>) -> Option<Vec<&'a str>> {
        let (download, workflow) = (path.facts.get(|it| it.download.as_deref())?, leg.frame.workflow);
        let is_from_elsewhere =
            download.unless.iter().chain(&download.with_token).any(|input| path.step.input(input).is_some());
        if is_from_elsewhere || workflow.interface.is_some() || workflow.jobs.iter().any(|job| job.uses.is_some()) {
            return None;
        }
        let (name, mut files) = (literal(path.step, &download.name)?, Vec::new());
        for step in workflow.jobs.iter().flat_map(|job| &job.steps) {
            let facts = step.uses.as_ref().map(|uses| self.contract.actions.of(uses.name));
            let Some(upload): Option<&Transfer> = facts.and_then(|facts| facts.get(|it| it.upload.as_deref())) else {
                continue;
            };
            if literal(step, &upload.name)? != name {
                continue;
            }
            for listed in literal(step, &upload.path)?.lines().map(str::trim).filter(|line| !line.is_empty()) {
                files.push(Some(listed).filter(|it| is_plain_file(it))?.rsplit('/').next()?);
            }
        }
        Some(files).filter(|files| !files.is_empty())
    }
}
