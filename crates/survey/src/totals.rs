//! What one event starts, added up.

use osdc_analysis::Context;
use osdc_fleet::Prices;
use osdc_flow::{Plan, Truth};
use osdc_graph::{GateState, Job};
use osdc_report::{escape, plural};
use serde::Serialize;
use serde_json::{Value, json};

use crate::demand::Demand;
use crate::{Survey, columns, file_name};

const HEADING: [&str; 6] = ["", "Jobs", "Runners", "GPUs", "vCPUs", "An hour"];
/// For a job's summary.
const MAX_WORKFLOWS: usize = 15;

/// What the event does to one workflow.
pub(crate) struct Starts {
    sure: Group,
    undecided: Group,
    /// The ids of the top-level jobs.
    pub skipped: Vec<String>,
    /// It has a filter on something that has not been said.
    is_assumed: bool,
}

/// Some top-level jobs, and the most that they ask for.
#[derive(Default, Serialize)]
struct Group {
    jobs: usize,
    demand: Demand,
}

pub(crate) struct Totals<'s> {
    workflows: Vec<(&'s str, &'s Starts)>,
    sure: Group,
    undecided: Group,
}

impl Starts {
    pub fn of<'a>(cx: &Context<'a>, plan: &Plan<'a>, verdicts: &[(&Job<'a>, Truth)]) -> Self {
        let with = |wanted| verdicts.iter().filter(move |(_, verdict)| *verdict == wanted).map(|(job, _)| job);
        let group = |wanted| {
            let jobs: Vec<_> = with(wanted).copied().collect();
            Group { jobs: jobs.len(), demand: Demand::at_most(cx, plan, &jobs) }
        };
        let filter = &plan.world.filter;
        let trigger = filter.event_name().and_then(|name| plan.workflow.trigger(name));
        Self {
            sure: group(Truth::Yes),
            undecided: group(Truth::Maybe),
            skipped: with(Truth::No).map(|job| job.id.text.to_owned()).collect(),
            is_assumed: trigger.iter().flat_map(|it| filter.gates(it)).any(|gate| gate.state == GateState::Unasked),
        }
    }
}

impl Group {
    fn add(&mut self, other: &Self) {
        self.jobs += other.jobs;
        self.demand.add(&other.demand);
    }

    fn cells(&self, name: String) -> Vec<String> {
        let demand = &self.demand;
        let known = |unknown: u64, text: String| if unknown == demand.jobs { "-".to_owned() } else { text };
        let gpus = if demand.gpus.is_empty() { "-".to_owned() } else { demand.describe_gpus() };
        let vcpu = known(demand.unsized_jobs, demand.vcpu.to_string());
        let price = known(demand.unpriced_jobs, demand.price.to_string());
        vec![name, self.jobs.to_string(), demand.jobs.to_string(), gpus, vcpu, price]
    }
}

impl<'s> Totals<'s> {
    /// Nothing unless the plan is for one event, and that starts a workflow.
    pub fn of(survey: &'s Survey) -> Option<Self> {
        let started = survey.workflows.iter().filter_map(|it| Some((it.path.as_str(), it.starts.as_ref()?)));
        let mut totals = Self { workflows: started.collect(), sure: Group::default(), undecided: Group::default() };
        for (_, starts) in &totals.workflows {
            totals.sure.add(&starts.sure);
            totals.undecided.add(&starts.undecided);
        }
        Some(totals).filter(|totals| !totals.workflows.is_empty())
    }

    fn rows(&self) -> Vec<Vec<String>> {
        let mut rows = vec![self.sure.cells("Start".to_owned())];
        if self.undecided.jobs > 0 {
            rows.push(self.undecided.cells("Only a run can decide".to_owned()));
        }
        match self.workflows.iter().map(|(_, starts)| starts.skipped.len()).sum::<usize>() {
            0 => {}
            count => rows.push(vec!["Skipped".to_owned(), count.to_string()]),
        }
        rows
    }

    /// What the figures leave out, a sentence each.
    fn caveats(&self) -> Vec<String> {
        let mut all = self.sure.demand.clone();
        all.add(&self.undecided.demand);
        let mut caveats = Vec::new();
        if all.unpriced_jobs < all.jobs {
            caveats.push(format!("Prices are on-demand rates of {}, or the config's.", Prices::date()));
        }
        if all.unpriced_jobs + all.unsized_jobs > 0 {
            let (count, no_size, no_price) = (plural(all.jobs as usize, "runner"), all.unsized_jobs, all.unpriced_jobs);
            caveats.push(format!("Of {count}, the size of {no_size} and the price of {no_price} are not known."));
        }
        match self.workflows.iter().filter(|(_, starts)| starts.is_assumed).count() {
            0 => {}
            count => caveats.push(format!(
                "The filters of {} are taken to match; `--ref` and `--changed` apply them.",
                plural(count, "workflow")
            )),
        }
        caveats
    }

    pub fn table(&self) -> String {
        let rows: Vec<_> = [HEADING.map(String::from).to_vec()].into_iter().chain(self.rows()).collect();
        columns::lines(0, &rows) + &self.caveats().iter().map(|line| format!("{line}\n")).collect::<String>()
    }

    pub fn markdown(&self) -> String {
        format!("{}\n{}\n", markdown_table(self.rows()), self.caveats().join(" "))
    }

    pub fn json(&self) -> Value {
        let with_skipped = self.workflows.iter().filter(|(_, starts)| !starts.skipped.is_empty());
        let skipped: Value =
            with_skipped.map(|(path, starts)| json!({ "workflow": path, "jobs": starts.skipped })).collect();
        json!({ "workflows": self.workflows.len(), "start": self.sure, "undecided": self.undecided, "skipped": skipped })
    }
}

/// The first cell of each row is Markdown already.
fn markdown_table(rows: Vec<Vec<String>>) -> String {
    let mut text = format!("|{} |\n{}|\n", HEADING.join(" | "), "| --- ".repeat(HEADING.len()));
    for mut cells in rows {
        cells.resize(HEADING.len(), String::new());
        cells[1..].iter_mut().for_each(|cell| *cell = escape::markdown(cell));
        text += &format!("| {} |\n", cells.join(" | "));
    }
    text
}

impl Survey {
    /// The totals and the largest workflows, short enough for a job's summary.
    pub fn summary(&self) -> String {
        let Some(totals) = Totals::of(self) else { return "No workflow starts.\n".to_owned() };
        let mut largest: Vec<_> = totals.workflows.iter().filter(|(_, starts)| starts.sure.jobs > 0).collect();
        largest.sort_by_key(|(_, starts)| std::cmp::Reverse((starts.sure.demand.price, starts.sure.demand.jobs)));
        let rest = match largest.len().saturating_sub(MAX_WORKFLOWS) {
            0 => String::new(),
            count => format!(" The table leaves out {}.", plural(count, "smaller workflow")),
        };
        let named = |(path, starts): &(&str, &Starts)| starts.sure.cells(escape::markdown_code(file_name(path)));
        let rows = totals.rows().into_iter().chain(largest.into_iter().take(MAX_WORKFLOWS).map(named));
        format!("{}\n{}{rest}\n", markdown_table(rows.collect()), totals.caveats().join(" "))
    }
}
