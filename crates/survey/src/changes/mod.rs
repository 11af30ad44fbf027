//! What a change does to the plan: when workflows start, what that asks for, and where jobs run.

mod conditions;
mod demand;
mod fleet;
mod jobs;
mod triggers;
mod unjudged;

use std::collections::{BTreeMap, BTreeSet};

use osdc_analysis::Context;
use osdc_analysis::renames::Outline;
use osdc_flow::Mode;
use osdc_report::{escape, plural};
use serde_json::json;

use crate::{Query, Survey, Users, columns, file_name, placement, single_spaced};

const UNCHANGED: &str = "No job is added, removed, or moved to another runner or image.";

/// More than the whole fleet has.
const MAX_RUNNER_ROWS: usize = 100;

/// One side of a comparison.
pub struct Snapshot {
    pub survey: Survey,
    /// By path.
    workflows: BTreeMap<String, WorkflowStarts>,
    outline: Outline,
    runners: fleet::Sheets,
}

/// When one workflow and its jobs start, and what that asks for.
struct WorkflowStarts {
    triggers: triggers::Triggers,
    demands: demand::Demands,
    conditions: conditions::Conditions,
    clues: unjudged::Clues,
}

pub struct Changes {
    runners: Vec<fleet::RunnerChange>,
    triggers: Vec<triggers::TriggerChange>,
    demand: Vec<demand::DemandChange>,
    conditions: Vec<conditions::ConditionChange>,
    jobs: Vec<jobs::JobChange>,
    unjudged: Vec<unjudged::Unjudged>,
    /// How many jobs have a runner that is not known.
    unknown: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Show {
    /// In full.
    Plain,
    /// Short enough for a job's summary.
    Markdown,
}

struct Section {
    heading: &'static [&'static str],
    rows: Vec<Vec<String>>,
}

impl Snapshot {
    pub fn new(cx: &Context<'_>, query: &Query<'_>) -> Self {
        let planned = cx.map_plans(Mode::Literal, query.filter.clone(), |cx, plan| {
            let surveyed = placement::workflow(cx, plan, query)?;
            let mut triggers = triggers::of(plan.workflow);
            triggers.retain(|name, _| !query.filter.is_set() || plan.events.iter().any(|event| event.name == name));
            let conditions = conditions::of(plan.workflow.jobs.iter().filter(|job| query.asks_for(job)));
            let clues = unjudged::of(cx, plan, &surveyed);
            let starts = WorkflowStarts {
                triggers,
                demands: demand::of(cx, plan, &|job| query.asks_for(job)),
                conditions,
                clues,
            };
            Some(((surveyed.path.clone(), starts), surveyed))
        });
        let (workflows, surveyed) = planned.into_iter().flatten().unzip();
        Self { survey: Survey::of(cx, query, surveyed), workflows, outline: Outline::of(cx), runners: fleet::of(cx) }
    }

    /// Gives renamed workflows the paths that they have in `cx`.
    pub fn follow_renames(&mut self, cx: &Context<'_>) {
        let renames = self.outline.renames(cx);
        let paths = self.survey.workflows.iter_mut().map(|it| &mut it.path).chain(&mut self.survey.broken);
        paths.for_each(|path| *path = renames.file(path).to_owned());
        let workflows = std::mem::take(&mut self.workflows).into_iter();
        self.workflows = workflows.map(|(path, starts)| (renames.file(&path).to_owned(), starts)).collect();
    }
}

impl Changes {
    pub fn between(mut before: Snapshot, mut after: Snapshot) -> Self {
        // The jobs of a file that cannot be read are not gone, only out of sight.
        let broken = [before.survey.broken.as_slice(), &after.survey.broken].concat();
        for side in [&mut before, &mut after] {
            side.survey.workflows.retain(|workflow| !broken.contains(&workflow.path));
            side.workflows.retain(|path, _| !broken.contains(path));
        }
        let (sides, none) = ([&before.workflows, &after.workflows], triggers::Triggers::new());
        let paths: BTreeSet<&String> = sides.iter().flat_map(|side| side.keys()).collect();
        let triggers = paths.into_iter().flat_map(|path| {
            let [before, after] = sides.map(|side| side.get(path).map_or(&none, |it| &it.triggers));
            triggers::between(path, before, after)
        });
        let [asked_before, asked_after] =
            demand::totals(sides.map(|side| side.iter().map(|(path, it)| (path, &it.demands)).collect()));
        let kept = before.workflows.iter().filter_map(|(path, old)| Some((path, old, after.workflows.get(path)?)));
        Self {
            runners: fleet::between(&before.runners, &after.runners),
            triggers: triggers.collect(),
            unjudged: kept
                .clone()
                .flat_map(|(path, old, new)| unjudged::between(path, &old.clues, &new.clues))
                .collect(),
            unknown: after.workflows.values().map(|it| it.clues.len()).sum(),
            conditions: kept
                .flat_map(|(path, old, new)| conditions::between(path, &old.conditions, &new.conditions))
                .collect(),
            demand: demand::between(&asked_before, &asked_after),
            jobs: jobs::between(&before.survey, &after.survey),
        }
    }

    /// Whether a runner has changed. Only then is it worth finding out who uses it.
    pub fn bears_on_runners(&self) -> bool {
        !self.runners.is_empty()
    }

    pub fn add_users(&mut self, own_before: &Users, own_after: &Users, others: &Users) {
        self.runners.iter_mut().for_each(|it| it.add_users(&[own_before, others], &[own_after, others]));
    }

    fn sections(&self, show: Show) -> [Section; 4] {
        [
            Section { heading: &["Each", "GPUs", "vCPUs", "Jobs"], rows: demand::rows(&self.demand, show) },
            Section {
                heading: &["", "Workflow", "Trigger", "Settings"],
                rows: self.triggers.iter().map(|it| it.cells(show)).collect(),
            },
            Section {
                heading: &["Workflow", "Job", "Condition"],
                rows: self.conditions.iter().map(|it| it.cells(show)).collect(),
            },
            Section {
                heading: &["", "Workflow", "Job", "Runner", "Image"],
                rows: jobs::rows(&self.jobs, show)
                    .into_iter()
                    .chain(self.unjudged.iter().map(|it| it.cells(show)))
                    .collect(),
            },
        ]
    }

    /// Absent if only what starts the jobs has changed.
    fn headline(&self) -> Option<String> {
        let doubt = match (self.unjudged.len(), self.unknown) {
            (0, 0) => String::new(),
            (0, count) => format!(" The runner of {} could not be worked out.", plural(count, "job")),
            (count, _) => format!(" {} whose runner could not be worked out may move.", plural(count, "job")),
        };
        if !self.jobs.is_empty() || !self.unjudged.is_empty() {
            return Some(jobs::headline(&self.jobs) + &doubt);
        }
        let is_unchanged =
            self.runners.is_empty() && self.triggers.is_empty() && self.demand.is_empty() && self.conditions.is_empty();
        is_unchanged.then(|| format!("{UNCHANGED}{doubt}"))
    }

    pub fn table(&self) -> String {
        let [mut demand, triggers, conditions, jobs] = self.sections(Show::Plain);
        if !demand.rows.is_empty() {
            demand.rows.insert(0, demand.heading.iter().map(ToString::to_string).collect());
        }
        let jobs = self.headline().map(|headline| format!("{}{headline}\n", columns::lines(0, &jobs.rows)));
        let starts = [demand, triggers, conditions]
            .into_iter()
            .filter(|it| !it.rows.is_empty())
            .map(|it| columns::lines(0, &it.rows));
        let runners = self.bears_on_runners().then(|| fleet::blocks(&self.runners));
        runners.into_iter().chain(starts).chain(jobs).collect::<Vec<_>>().join("\n")
    }

    pub fn markdown(&self) -> String {
        let [demand, triggers, conditions, jobs] =
            self.sections(Show::Markdown).map(|section| section.markdown(Show::Markdown.max_rows()));
        let runners = self.bears_on_runners().then(|| {
            let rows = self.runners.iter().map(|it| it.cells(Show::Markdown)).collect();
            let table = Section { heading: &fleet::HEADING, rows }.markdown(MAX_RUNNER_ROWS);
            format!("### What runners will be\n\n{}\n{table}", fleet::headline(&self.runners))
        });
        let parts = [
            runners,
            (!demand.is_empty()).then(|| format!("### What each trigger starts, at most\n{demand}")),
            (!triggers.is_empty()).then(|| format!("### When workflows will start\n{triggers}")),
            (!conditions.is_empty()).then(|| format!("### When jobs will run\n{conditions}")),
            self.headline().map(|headline| format!("### Where jobs will run\n\n{headline}\n{jobs}")),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }

    pub fn json(&self) -> String {
        let all = json!({ "version": 1, "changes": self.jobs, "triggers": self.triggers, "demand": self.demand, "conditions": self.conditions, "unjudged": self.unjudged, "runners": self.runners });
        escape::json(format!("{all:#}\n"))
    }
}

impl Section {
    /// Empty without rows.
    fn markdown(&self, max_rows: usize) -> String {
        if self.rows.is_empty() {
            return String::new();
        }
        let heading: String =
            self.heading.iter().map(|it| if it.is_empty() { "| ".to_owned() } else { format!("| {it} ") }).collect();
        let (shown, rest) = self.rows.split_at(self.rows.len().min(max_rows));
        let rows: String = shown.iter().map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
        let rest = match rest.len() {
            0 => String::new(),
            count => format!(
                "\nAnd {}, which `osdc-lint plan --base` shows with `--format table`.\n",
                plural(count, "more row")
            ),
        };
        format!("\n{heading}|\n{}|\n{rows}{rest}", "| --- ".repeat(self.heading.len()))
    }
}

impl Show {
    fn code(self, text: &str) -> String {
        if self == Show::Markdown { escape::markdown_code(text) } else { text.to_owned() }
    }

    fn prose(self, text: &str) -> String {
        if self == Show::Markdown { escape::markdown(text) } else { text.to_owned() }
    }

    fn max_rows(self) -> usize {
        if self == Show::Markdown { 15 } else { usize::MAX }
    }

    fn max_names(self) -> usize {
        if self == Show::Markdown { 4 } else { usize::MAX }
    }
}

/// A list for one cell.
fn some_of(names: impl Iterator<Item = String>, show: Show) -> String {
    let mut names: Vec<String> = names.collect();
    if names.len() > show.max_names() {
        let rest = names.split_off(show.max_names() - 1);
        names.push(format!("and {} more", rest.len()));
    }
    names.join(", ")
}

#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum ChangeKind {
    Added,
    Removed,
    Changed,
}

impl ChangeKind {
    fn of<T>(before: Option<&T>, after: Option<&T>) -> Self {
        match (before, after) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Removed,
            _ => ChangeKind::Changed,
        }
    }

    fn sign(self) -> &'static str {
        match self {
            ChangeKind::Added => "+",
            ChangeKind::Removed => "-",
            ChangeKind::Changed => "~",
        }
    }
}
