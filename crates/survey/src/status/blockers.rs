//! The reasons that keep jobs on EC2, summed by kind.
//!
//! "it can only move together with `a`" and "it can only move together with `b`" are one kind, which is shown in its
//! commonest wording.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::JobStatus;

pub(super) struct Blocker<'s> {
    pub reason: String,
    pub jobs: Vec<&'s JobStatus>,
}

/// A reason without its details and its advice: as it is written, and with each name in it left out.
fn gist(reason: &str) -> (String, String) {
    let (mut written, mut kind) = (String::new(), String::new());
    for (index, part) in reason.split('`').enumerate() {
        if index % 2 == 1 {
            written += &format!("`{part}`");
            kind.push('…');
            continue;
        }
        let end = ["; ", ": "].iter().filter_map(|mark| part.find(mark)).min();
        let kept = &part[..end.unwrap_or(part.len())];
        written += kept;
        kind += kept;
        if end.is_some() {
            break;
        }
    }
    (written, kind.replace("…, ", "").replace("… and ", ""))
}

pub(super) fn largest_first(jobs: &[JobStatus]) -> Vec<Blocker<'_>> {
    let mut kinds: BTreeMap<String, (BTreeMap<String, usize>, BTreeSet<usize>)> = BTreeMap::new();
    for (index, job) in jobs.iter().enumerate() {
        for (written, kind) in job.outlook.blockers.iter().map(|reason| gist(reason)) {
            let (wordings, indices) = kinds.entry(kind).or_default();
            *wordings.entry(written).or_default() += 1;
            indices.insert(index);
        }
    }
    let mut blockers = Vec::new();
    for (wordings, indices) in kinds.into_values() {
        let ending = if wordings.len() > 1 { ", or the like" } else { "" };
        let commonest = wordings.into_iter().min_by_key(|(_, count)| Reverse(*count)).unwrap_or_default().0;
        let reason = commonest + ending;
        blockers.push(Blocker { reason, jobs: indices.into_iter().map(|index| &jobs[index]).collect() });
    }
    blockers.sort_by_key(|blocker| Reverse(blocker.jobs.len()));
    blockers
}

/// As people are shown them: the jobs that nothing keeps come last, as one more kind.
pub(super) fn with_ready(jobs: &[JobStatus]) -> Vec<Blocker<'_>> {
    let ready: Vec<_> = jobs.iter().filter(|job| job.is_ready()).collect();
    let mut blockers = largest_first(jobs);
    if !ready.is_empty() {
        blockers.push(Blocker { reason: "no known blocker".to_owned(), jobs: ready });
    }
    blockers
}

/// Such as `pytorch/ao 4, pytorch/rl 1`, the most first.
pub(super) fn by_repository(jobs: &[&JobStatus]) -> String {
    let mut groups: Vec<_> = jobs.chunk_by(|a, b| a.repository == b.repository).collect();
    groups.sort_by_key(|jobs| Reverse(jobs.len()));
    groups.iter().map(|jobs| format!("{} {}", jobs[0].repository_name(), jobs.len())).collect::<Vec<_>>().join(", ")
}
