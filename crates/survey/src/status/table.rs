//! The status for a terminal.

use std::collections::{BTreeMap, BTreeSet};

use osdc_graph::WORKFLOW_FOLDER;
use osdc_report::{escape, plural};

use super::{JobStatus, Move, Stage, Status, blockers};
use crate::{columns, file_name};

impl Status {
    pub fn table(&self) -> String {
        let (counts, details) = match self.is_overview {
            true => {
                let rows = self.repositories().map(|jobs| (jobs[0].repository_name(), jobs));
                (self.counted("repository", rows), self.summed_reasons())
            }
            false => {
                let workflows = self.jobs.chunk_by(|a, b| a.workflow == b.workflow);
                (self.counted("workflow", workflows.map(|jobs| (file_name(&jobs[0].workflow), jobs))), self.reasons())
            }
        };
        if details.is_empty() { counts } else { format!("{counts}\nStill on EC2:\n{details}") }
    }

    fn counted<'s>(&'s self, heading: &str, groups: impl Iterator<Item = (&'s str, &'s [JobStatus])>) -> String {
        let row = |name: &str, cells: Vec<String>| {
            [name.to_owned()].into_iter().chain(cells.iter().map(|cell| format!("{cell:>3}"))).collect()
        };
        let shown = |count: usize| if count == 0 { "-".to_owned() } else { count.to_string() };
        let mut rows = vec![row(heading, self.stages().iter().map(|(.., name)| (*name).to_owned()).collect())];
        for (name, jobs) in groups.chain([("all", self.jobs.as_slice())]) {
            rows.push(row(name, self.counts(jobs).into_iter().map(shown).collect()));
        }
        columns::lines(0, &rows)
    }

    fn reasons(&self) -> String {
        let mut by_reason: BTreeMap<Option<&str>, Vec<&JobStatus>> = BTreeMap::new();
        for job in self.jobs.iter().filter(|job| job.stage == Stage::Ec2) {
            let blockers = job.outlook.blockers.iter().map(|it| Some(it.as_str()));
            blockers.chain(job.is_ready().then_some(None)).for_each(|it| by_reason.entry(it).or_default().push(job));
        }
        let mut groups: Vec<_> = by_reason.into_iter().collect();
        groups.sort_by_key(|(reason, jobs)| (reason.is_some(), std::cmp::Reverse(jobs.len())));
        groups.iter().map(|(reason, jobs)| group(reason.unwrap_or("ready"), jobs)).collect()
    }

    fn summed_reasons(&self) -> String {
        let entry = |reason: &str, jobs: &[&JobStatus]| {
            let (count, places) = (plural(jobs.len(), "job"), blockers::by_repository(jobs));
            format!("\n  {count}: {}\n    {}\n", escape::line(reason), escape::line(&places))
        };
        blockers::with_ready(&self.jobs).iter().map(|it| entry(&it.reason, &it.jobs)).collect()
    }
}

/// The jobs that have one reason, and the commands that move them once that is dealt with.
fn group(reason: &str, jobs: &[&JobStatus]) -> String {
    let mut files: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    for Move { playbook, workflow } in jobs.iter().flat_map(|job| &job.outlook.moves) {
        let name = workflow.strip_prefix(WORKFLOW_FOLDER).map_or(&**workflow, |name| name.trim_start_matches('/'));
        files.entry(playbook).or_default().insert(shell_word(name));
    }
    let command = |(playbook, files): (&str, BTreeSet<String>)| {
        format!("    $ osdc-lint migrate {} --to {playbook}\n", escape::line(&Vec::from_iter(files).join(" ")))
    };
    let rows: Vec<_> = jobs.iter().map(|job| vec![file_name(&job.workflow).to_owned(), job.job.clone()]).collect();
    let (count, commands) = (plural(jobs.len(), "job"), files.into_iter().map(command).collect::<String>());
    format!("\n  {count}: {}\n{}{commands}", escape::line(reason), columns::lines(4, &rows))
}

fn shell_word(name: &str) -> String {
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || "._-/".contains(c));
    if is_plain { name.to_owned() } else { format!("'{}'", name.replace('\'', "'\\''")) }
}
