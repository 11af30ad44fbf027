//! The jobs whose runner is not known, and that a change may have moved all the same.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use osdc_analysis::Context;
use osdc_flow::Plan;
use serde::Serialize;

use super::{Show, file_name, single_spaced, some_of};
use crate::placement::SurveyedWorkflow;

/// By job.
pub(super) type Clues = BTreeMap<String, RunnerOrigin>;

/// What an unknown runner is made from.
#[derive(PartialEq, Eq)]
pub(super) struct RunnerOrigin {
    hash: u64,
    labels: BTreeSet<String>,
}

#[derive(Serialize)]
pub(super) struct Unjudged {
    workflow: String,
    job: String,
    /// The labels that are no longer named in what it reads, and those that now are.
    lost: Vec<String>,
    gained: Vec<String>,
}

pub(super) fn of<'a>(cx: &Context<'a>, plan: &Plan<'a>, surveyed: &SurveyedWorkflow) -> Clues {
    let unknown =
        surveyed.jobs.iter().filter(|job| !job.dormant && job.placements.iter().any(|it| it.unresolved.is_some()));
    let clue = |job| {
        let (sources, mut hasher) = (cx.sources_of_runner(plan.workflow, job), DefaultHasher::new());
        let own =
            ["runs-on", "strategy", "uses", "with"].into_iter().filter_map(|key| job.node.get(key)).map(|it| it.span());
        let sources: Vec<_> = own.chain(sources.into_iter().skip(1)).collect();
        sources.iter().for_each(|span| single_spaced(cx.text_at(*span)).hash(&mut hasher));
        let labels = sources.iter().flat_map(|span| cx.labels_in(*span)).map(|(label, _)| label);
        RunnerOrigin { hash: hasher.finish(), labels: labels.collect() }
    };
    unknown.filter_map(|job| Some((job.id.clone(), clue(plan.workflow.job(&job.id)?)))).collect()
}

pub(super) fn between<'c>(path: &'c str, before: &'c Clues, after: &'c Clues) -> impl Iterator<Item = Unjudged> + 'c {
    after.iter().filter_map(move |(job, new)| {
        let old = before.get(job).filter(|old| *old != new)?;
        let only = |a: &RunnerOrigin, b: &RunnerOrigin| a.labels.difference(&b.labels).cloned().collect();
        Some(Unjudged { workflow: path.to_owned(), job: job.clone(), lost: only(old, new), gained: only(new, old) })
    })
}

impl Unjudged {
    pub(super) fn cells(&self, show: Show) -> Vec<String> {
        let list = |labels: &[String]| some_of(labels.iter().map(|label| show.code(label)), show);
        let clue = match (list(&self.lost), list(&self.gained)) {
            (lost, gained) if lost.is_empty() && gained.is_empty() => "has changed".to_owned(),
            (lost, gained) if lost.is_empty() => format!("now names {gained}"),
            (lost, gained) if gained.is_empty() => format!("no longer names {lost}"),
            (lost, gained) => format!("names {gained} in place of {lost}"),
        };
        let runner = format!("not known; what it is made from {clue}");
        vec!["?".to_owned(), show.code(file_name(&self.workflow)), show.code(&self.job), runner, String::new()]
    }
}
