//! The runners and the hardware that some jobs ask for.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use osdc_analysis::Context;
use osdc_fleet::{Gpu, Price};
use osdc_flow::{Plan, Scenario};
use osdc_graph::Job;
use serde::Serialize;

/// How many of a workflow's scenarios are each tried as the start of its largest run.
const MAX_SEEDS: usize = 32;

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Demand {
    /// Each row of a matrix, and each job of a callee, counts as one.
    pub jobs: u64,
    pub vcpu: u64,
    /// By model.
    pub gpus: BTreeMap<String, u64>,
    /// The jobs that are not in `vcpu`, since no catalogue gives the size of their runner.
    pub unsized_jobs: u64,
    pub price: Price,
    /// The jobs that are not in `price`.
    pub unpriced_jobs: u64,
}

impl Demand {
    /// The most that these top-level jobs ask for in one run.
    pub fn at_most<'a>(cx: &Context<'_>, plan: &Plan<'a>, jobs: &[&Job<'a>]) -> Self {
        largest_run(&parts(cx, plan, jobs), Scenario::default())
    }

    pub fn add(&mut self, other: &Self) {
        self.price = self.price.plus(other.price);
        self.combine(other, u64::saturating_add);
    }

    /// Takes the larger of each figure.
    pub fn raise_to(&mut self, other: &Self) {
        self.price = self.price.max(other.price);
        self.combine(other, u64::max);
    }

    pub fn has_same_counts(&self, other: &Self) -> bool {
        let counts = |it: &Self| (it.jobs, it.vcpu, it.unsized_jobs);
        counts(self) == counts(other) && self.gpus == other.gpus
    }

    /// Such as `8 H100, 2 A10G`, the scarcest first.
    pub fn describe_gpus(&self) -> String {
        let mut gpus: Vec<_> = self.gpus.iter().collect();
        gpus.sort_by_key(|(model, _)| Reverse(Gpu::scarcity(model)));
        gpus.iter().map(|(model, count)| format!("{count} {}", model.to_uppercase())).collect::<Vec<_>>().join(", ")
    }

    fn combine(&mut self, other: &Self, by: fn(u64, u64) -> u64) {
        self.jobs = by(self.jobs, other.jobs);
        self.vcpu = by(self.vcpu, other.vcpu);
        self.unsized_jobs = by(self.unsized_jobs, other.unsized_jobs);
        self.unpriced_jobs = by(self.unpriced_jobs, other.unpriced_jobs);
        for (model, count) in &other.gpus {
            let own = self.gpus.entry(model.clone()).or_default();
            *own = by(*own, *count);
        }
    }

    fn of_job(cx: &Context<'_>, label: Option<&str>) -> Self {
        let vcpu = label.and_then(|label| cx.catalogue.hardware(label)).map(|hardware| u64::from(hardware.vcpu));
        let gpu = label.and_then(|label| cx.catalogue.gpu(label));
        let price = label.and_then(|label| cx.price_of(label));
        Self {
            jobs: 1,
            vcpu: vcpu.unwrap_or(0),
            gpus: gpu.map(|gpu| (gpu.model, gpu.count.into())).into_iter().collect(),
            unsized_jobs: vcpu.is_none().into(),
            price: price.unwrap_or_default(),
            unpriced_jobs: price.is_none().into(),
        }
    }

    fn weight(&self) -> (Option<(usize, u64)>, u64, u64) {
        (self.gpus.iter().map(|(model, count)| (Gpu::scarcity(model), *count)).max(), self.vcpu, self.jobs)
    }
}

/// What runs in each scenario, the heaviest first.
pub(crate) fn parts<'a>(cx: &Context<'_>, plan: &Plan<'a>, jobs: &[&Job<'a>]) -> Vec<(Scenario<'a>, Demand)> {
    let runs =
        jobs.iter().flat_map(|job| plan.runs_of_job(job)).map(|run| (run.dormant, run.scenario, run.known_label));
    let unfollowed = jobs.iter().flat_map(|job| plan.calls_of_job(job)).filter(|call| call.callee.is_none());
    let mut parts: Vec<(Scenario<'a>, Demand)> = Vec::new();
    for (is_dormant, scenario, label) in runs.chain(unfollowed.map(|it| (it.dormant, it.scenario, None))) {
        if is_dormant {
            continue;
        }
        match parts.iter_mut().find(|(other, _)| other.is_same(scenario)) {
            Some((_, demand)) => demand.add(&Demand::of_job(cx, label)),
            None => parts.push((scenario, Demand::of_job(cx, label))),
        }
    }
    parts.sort_by_key(|(_, demand)| Reverse(demand.weight()));
    parts
}

/// The most of each thing that one run asks for. Parts that exclude each other, like the lanes of a dial-up job, are
/// never added up.
pub(crate) fn largest_run<'a>(parts: &[(Scenario<'a>, Demand)], within: Scenario<'a>) -> Demand {
    let parts: Vec<_> = parts.iter().filter(|(scenario, _)| scenario.meets(within)).collect();
    let mut most = Demand::default();
    for (seed, _) in parts.iter().take(MAX_SEEDS) {
        let (mut chosen, mut total) = (vec![*seed], Demand::default());
        for (scenario, demand) in &parts {
            if chosen.iter().all(|other| other.meets(*scenario)) {
                chosen.push(*scenario);
                total.add(demand);
            }
        }
        most.raise_to(&total);
    }
    most
}
