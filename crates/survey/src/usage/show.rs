//! The users of runners, for a terminal and as JSON.

use std::collections::{BTreeMap, BTreeSet};

use osdc_report::{escape, plural};
use serde::Serialize;
use serde_json::{Value, json};

use super::inventory::Sought;
use super::{Inventory, Mention, UsedRunner, User, Users};
use crate::{Skipped, columns, file_name};

/// One job, on all the labels that were asked for.
#[derive(Serialize)]
struct JobRow<'u> {
    #[serde(flatten)]
    user: &'u User,
    labels: BTreeSet<&'u str>,
    triggers: BTreeSet<&'u str>,
    rows: usize,
    matrix: BTreeSet<&'u BTreeMap<String, String>>,
}

#[derive(Serialize)]
struct RunnerRow<'u> {
    label: &'u str,
    fleet: &'static str,
    pool: Option<&'u str>,
    machine: Option<&'u str>,
    jobs: usize,
    repositories: usize,
    mentions: usize,
}

/// The part of the users that was asked for.
struct AskedUsers<'u> {
    subject: Option<Sought<'u>>,
    runners: Vec<RunnerRow<'u>>,
    jobs: Vec<JobRow<'u>>,
    mentions: Vec<&'u Mention>,
}

impl<'u> AskedUsers<'u> {
    fn new(users: &'u Users, inventory: &'u Inventory) -> Result<Self, String> {
        let subject = inventory.subject(users)?;
        let is_asked = |runner: &UsedRunner| subject.as_ref().is_none_or(|subject| inventory.covers(subject, runner));
        let mut jobs: BTreeMap<&User, JobRow<'u>> = BTreeMap::new();
        for it in users.uses.iter().filter(|it| is_asked(&it.runner)) {
            let (labels, triggers, matrix) = Default::default();
            let row = jobs.entry(&it.user).or_insert(JobRow { user: &it.user, labels, triggers, rows: 1, matrix });
            row.labels.insert(&it.runner.label);
            row.triggers.extend(it.triggers.iter().map(String::as_str));
            row.matrix.extend(&it.matrix);
            row.rows = row.matrix.len().max(1);
        }
        let mut mentions: Vec<&Mention> = users.mentions.iter().filter(|it| is_asked(&it.runner)).collect();
        mentions.sort_by_key(|it| (&it.repository, &it.file, it.line));

        // The catalogue's spelling of a label takes the place of a job's.
        let all = users.uses.iter().map(|it| &it.runner).chain(inventory.runners.values().map(|it| &it.runner));
        let by_name: BTreeMap<&str, &UsedRunner> =
            all.filter(|it| is_asked(it)).map(|it| (it.name.as_str(), it)).collect();
        let mut runners: Vec<&UsedRunner> = by_name.into_values().collect();
        runners.sort_by_key(|runner| runner.fleet);
        let row = |runner: &'u UsedRunner| {
            let (listed, mut own) = (inventory.runners.get(&runner.name), users.of_name(&runner.name));
            own.retain(|user| jobs.contains_key(user));
            RunnerRow {
                label: &runner.label,
                fleet: runner.fleet.as_str(),
                pool: listed.and_then(|it| it.pool.as_deref()),
                machine: listed.and_then(|it| it.machine.as_deref()),
                jobs: own.len(),
                repositories: own.iter().map(|user| &user.repository).collect::<BTreeSet<_>>().len(),
                mentions: mentions.iter().filter(|it| it.runner.name == runner.name).count(),
            }
        };
        let runners = runners.into_iter().map(row).collect();
        Ok(Self { subject, runners, jobs: jobs.into_values().collect(), mentions })
    }

    fn list_of_runners(&self) -> String {
        let heading = ["runner", "fleet", "pool", "jobs", "repositories", "named in", "machine"].map(String::from);
        let row = |it: &RunnerRow<'_>| {
            let named = if it.mentions == 0 { "-".to_owned() } else { plural(it.mentions, "file") };
            let (jobs, repositories) = (it.jobs.to_string(), it.repositories.to_string());
            let cells =
                [it.label, it.fleet, it.pool.unwrap_or("-"), &jobs, &repositories, &named, it.machine.unwrap_or("")];
            cells.map(String::from).to_vec()
        };
        let rows: Vec<_> = [heading.to_vec()].into_iter().chain(self.runners.iter().map(row)).collect();
        let unused = self.runners.iter().filter(|it| it.jobs == 0).count();
        format!(
            "{}\n{}, of which {unused} have no job.\n",
            columns::lines(0, &rows),
            plural(self.runners.len(), "runner")
        )
    }

    fn list_of_jobs(&self, subject: &Sought<'_>) -> String {
        let mut text = match self.jobs.len() {
            0 => format!("No job is known to run on {}.\n", subject.describe()),
            count => format!("{} on {}:\n", plural(count, "job"), subject.describe()),
        };
        let job = |it: &JobRow<'_>| {
            let joined = |names: &BTreeSet<&str>| names.iter().copied().collect::<Vec<_>>().join(", ");
            let labels = if matches!(subject, Sought::Label(_)) { String::new() } else { joined(&it.labels) };
            let User { repository, workflow, line, job } = it.user.clone();
            let place = format!("{}:{line}", file_name(&workflow));
            vec![repository.unwrap_or_default(), place, job, labels, plural(it.rows, "row"), joined(&it.triggers)]
        };
        text = escape::line(text.trim_end()).into_owned() + "\n";
        text += &columns::lines(2, &self.jobs.iter().map(job).collect::<Vec<_>>());
        if self.mentions.is_empty() {
            return text;
        }
        let mention = |it: &&Mention| {
            let label = if matches!(subject, Sought::Label(_)) { String::new() } else { it.runner.label.clone() };
            vec![it.repository.clone().unwrap_or_default(), format!("{}:{}", it.file, it.line), label, readers(it)]
        };
        text + "\nOnly named in:\n" + &columns::lines(2, &self.mentions.iter().map(mention).collect::<Vec<_>>())
    }
}

fn readers(mention: &Mention) -> String {
    const MAX_NAMED: usize = 3;
    let name = |user: &User| format!("{} › {}", file_name(&user.workflow), user.job);
    match mention.may_serve.len() {
        0 => String::new(),
        1..=MAX_NAMED => format!("may be for {}", mention.may_serve.iter().map(name).collect::<Vec<_>>().join(", ")),
        count => format!("may be for {count} jobs"),
    }
}

impl Users {
    /// The error says that nothing has the name which was asked for.
    pub fn table(&self, inventory: &Inventory) -> Result<String, String> {
        let selection = AskedUsers::new(self, inventory)?;
        Ok(selection.subject.as_ref().map_or_else(|| selection.list_of_runners(), |it| selection.list_of_jobs(it)))
    }

    pub fn json(&self, inventory: &Inventory, skipped: &[Skipped]) -> Result<String, String> {
        let AskedUsers { runners, jobs, mentions, .. } = AskedUsers::new(self, inventory)?;
        let mention = |Mention { repository, file, line, runner, may_serve }: &Mention| json!({ "repository": repository, "file": file, "line": line, "label": runner.label, "jobs": may_serve });
        let all = json!({
            "version": 1,
            "runners": runners,
            "jobs": jobs,
            "mentions": mentions.into_iter().map(mention).collect::<Value>(),
            "unresolved_jobs": self.unknown,
            "skipped": skipped,
        });
        Ok(escape::json(format!("{all:#}\n")))
    }

    /// What the answer cannot vouch for.
    pub fn doubt(&self) -> Option<String> {
        let jobs = plural(self.unknown, "job");
        (self.unknown > 0)
            .then(|| format!("The runner of {jobs} could not be worked out in full, so there may be more users."))
    }
}
