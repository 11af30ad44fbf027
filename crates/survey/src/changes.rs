//! What a change does to the plan.

use std::collections::{BTreeMap, BTreeSet};

use osdc_report::escape;
use serde::Serialize;

use crate::{Survey, columns};

#[derive(Clone, Default, PartialEq, Eq, Serialize)]
struct Whereabouts {
    labels: BTreeSet<String>,
    images: BTreeSet<String>,
    /// Rows that trade labels leave the two sets above as they were.
    #[serde(skip)]
    pairs: BTreeSet<(String, Option<String>, usize)>,
}

#[derive(Serialize)]
struct Change {
    workflow: String,
    job: String,
    change: &'static str,
    before: Whereabouts,
    after: Whereabouts,
}

pub struct Changes(Vec<Change>);

/// A job that can never run counts as absent.
fn whereabouts(survey: &Survey) -> BTreeMap<(&str, &str), Whereabouts> {
    let jobs = survey.jobs().filter(|(_, job)| !job.dormant).map(|(path, job)| {
        let pairs = job.placements.iter().map(|it| (it.label.clone(), it.short_image(), it.rows.len().max(1)));
        let (labels, images) = (pairs.clone().map(|it| it.0).collect(), pairs.clone().filter_map(|it| it.1).collect());
        ((path, job.id.as_str()), Whereabouts { labels, images, pairs: pairs.collect() })
    });
    jobs.collect()
}

impl Change {
    fn sign(&self) -> &'static str {
        match self.change {
            "added" => "+",
            "removed" => "-",
            _ => "~",
        }
    }

    /// What was lost and gained, with `show` applied to each name.
    fn difference(&self, of: fn(&Whereabouts) -> &BTreeSet<String>, show: fn(&str) -> String) -> String {
        let only = |a, b| of(a).difference(of(b)).map(|name| show(name)).collect::<Vec<_>>().join(", ");
        match (only(&self.before, &self.after), only(&self.after, &self.before)) {
            (lost, gained) if self.change != "changed" || lost.is_empty() && gained.is_empty() => lost + &gained,
            (_, gained) if of(&self.before).is_empty() => format!("none → {gained}"),
            (lost, gained) if lost.is_empty() => format!("also {gained}"),
            (lost, gained) if gained.is_empty() => format!("no longer {lost}"),
            (lost, gained) => format!("{lost} → {gained}"),
        }
    }

    fn cells(&self, show: fn(&str) -> String) -> Vec<String> {
        let (labels, images) = (self.difference(|it| &it.labels, show), self.difference(|it| &it.images, show));
        let labels =
            if labels.is_empty() && images.is_empty() { "the same labels, for other rows".to_owned() } else { labels };
        vec![
            self.sign().to_owned(),
            show(self.workflow.rsplit('/').next().unwrap_or_default()),
            show(&self.job),
            labels,
            images,
        ]
    }
}

impl Changes {
    pub fn between(before: &Survey, after: &Survey) -> Self {
        // The jobs of a file that cannot be read are not gone, only out of sight.
        let is_readable = |key: &&(&str, &str)| !before.broken.iter().chain(&after.broken).any(|path| path == key.0);
        let (before, after) = (whereabouts(before), whereabouts(after));
        let keys: BTreeSet<_> = before.keys().chain(after.keys()).filter(is_readable).collect();
        let change = |key: &(&str, &str)| {
            let (before, after) = (before.get(key), after.get(key));
            (before != after).then(|| Change {
                workflow: key.0.to_owned(),
                job: key.1.to_owned(),
                change: if before.is_none() {
                    "added"
                } else if after.is_none() {
                    "removed"
                } else {
                    "changed"
                },
                before: before.cloned().unwrap_or_default(),
                after: after.cloned().unwrap_or_default(),
            })
        };
        Self(keys.into_iter().filter_map(change).collect())
    }

    fn headline(&self) -> String {
        let count = |kind| self.0.iter().filter(|change| change.change == kind).count();
        if self.0.is_empty() {
            return "No job is added, removed, or moved to another runner or image.".to_owned();
        }
        format!("Jobs: {} to add, {} to move, {} to remove.", count("added"), count("changed"), count("removed"))
    }

    pub fn table(&self) -> String {
        let rows: Vec<_> = self.0.iter().map(|change| change.cells(str::to_owned)).collect();
        format!("{}{}\n", columns::lines(0, &rows), self.headline())
    }

    pub fn markdown(&self) -> String {
        let rows: String =
            self.0.iter().map(|it| format!("| {} |\n", it.cells(escape::markdown_code).join(" | "))).collect();
        let heading = if rows.is_empty() {
            ""
        } else {
            "\n| | Workflow | Job | Runner | Image |\n| --- | --- | --- | --- | --- |\n"
        };
        format!("### Where jobs will run\n\n{}\n{heading}{rows}", self.headline())
    }

    pub fn json(&self) -> String {
        osdc_report::escape::json(format!("{:#}\n", serde_json::json!({ "version": 1, "changes": self.0 })))
    }
}
