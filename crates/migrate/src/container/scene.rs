//! What the plans say of each job under all its callers, gathered once.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use osdc_analysis::Context;
use osdc_flow::{Engine, HopKind, Leg, Plan, Run, Scenario, Text, Truth};
use osdc_graph::{Job, Step};
use osdc_syntax::yaml::{Node, Place};
use osdc_syntax::{Span, TextRange};

use super::hash_job::HashJobs;
use crate::Request;
use crate::driver::Lessons;
use crate::machine_labels::ec2_name;

/// Jobs are known by the spans of their ids.
pub(super) struct Scene<'s, 'a> {
    pub request: &'s Request<'s>,
    pub lessons: &'s Lessons,
    pub hash_jobs: HashJobs,
    legs: BTreeMap<Span, Vec<(&'s Plan<'a>, Leg<'a>, Scenario<'a>)>>,
    runs: BTreeMap<Span, Vec<(&'s Plan<'a>, &'s Run<'a>)>>,
    /// Of each job that names a runner.
    labels: BTreeMap<Span, Vec<Text<'a>>>,
    /// By a place that labels come from, the jobs that they go to.
    users: BTreeMap<(Span, TextRange), Rc<[Span]>>,
    /// For each wheel build on EC2, the call that makes its matrix.
    generators: BTreeMap<Span, &'a Job<'a>>,
    /// For each such call, the jobs that run where it says.
    generated: BTreeMap<Span, BTreeSet<Span>>,
}

impl<'s, 'a> Scene<'s, 'a> {
    pub fn new(cx: &Context<'a>, plans: &'s [Plan<'a>], request: &'s Request<'s>, lessons: &'s Lessons) -> Self {
        let (hash_jobs, legs, runs, labels, users, generators, generated) = Default::default();
        let mut scene = Self { request, lessons, hash_jobs, legs, runs, labels, users, generators, generated };
        for plan in plans {
            plan.runs.iter().for_each(|run| scene.add_run(cx, plan, run));
            for call in &plan.calls {
                let job = call.leg.job;
                scene.legs.entry(job.id.span).or_default().push((plan, call.leg, call.scenario));
                if let Some(runner) = job.input(&cx.names().runner).filter(|_| is_script_call(cx, job)) {
                    let cases = plan.text_of(call.leg, call.scenario, runner.value);
                    scene.labels.entry(job.id.span).or_default().extend(cases.into_iter().map(|case| case.value));
                }
            }
        }
        let mut users: BTreeMap<_, BTreeSet<Span>> = BTreeMap::new();
        for (job, labels) in &scene.labels {
            let places = labels.iter().flat_map(|label| label.pieces).filter_map(|piece| piece.at);
            places.for_each(|at| _ = users.entry((at.scalar.span, at.range)).or_default().insert(*job));
        }
        scene.users = users.into_iter().map(|(place, jobs)| (place, jobs.into_iter().collect())).collect();
        scene
    }

    fn add_run(&mut self, cx: &Context<'a>, plan: &'s Plan<'a>, run: &'s Run<'a>) {
        let (id, label) = (run.leg.job.id.span, run.label());
        self.legs.entry(id).or_default().push((plan, run.leg, run.scenario));
        let script_call = run.leg.frame.caller.filter(|call| is_script_call(cx, call.job));
        self.runs.entry(script_call.map_or(id, |call| call.job.id.span)).or_default().push((plan, run));
        let generator = generator_behind(cx, label);
        let user = generator.and_then(|it| run.leg.upward().find(|leg| leg.job.id.span.file == it.id.span.file));
        if let Some((generator, user)) = generator.zip(user) {
            self.generated.entry(generator.id.span).or_default().insert(user.job.id.span);
            // Only a callee that runs in a container is ready for a pod.
            if user != run.leg && run.has_container() {
                self.generators.insert(user.job.id.span, generator);
                return;
            }
        }
        self.labels.entry(id).or_default().extend(script_call.is_none().then_some(label));
    }

    /// Every value of a part of `job`, in each row, scenario and caller.
    pub fn values(&self, job: &Job<'a>, node: Node<'a>) -> Vec<Text<'a>> {
        let legs = self.legs.get(&job.id.span).into_iter().flatten();
        legs.flat_map(|(plan, leg, scenario)| plan.text_of(*leg, *scenario, node)).map(|case| case.value).collect()
    }

    /// The job's own runs. For a call of the script workflow, those of its callee.
    pub fn runs(&self, job: &Job<'a>) -> &[(&'s Plan<'a>, &'s Run<'a>)] {
        self.runs.get(&job.id.span).map(Vec::as_slice).unwrap_or_default()
    }

    pub fn labels(&self, job: &Job<'a>) -> &[Text<'a>] {
        self.labels.get(&job.id.span).map(Vec::as_slice).unwrap_or_default()
    }

    pub fn users(&self, place: Place<'a>) -> Option<Rc<[Span]>> {
        self.users.get(&(place.scalar.span, place.range)).cloned()
    }

    pub fn placed_by(&self, generator: &Job<'a>) -> Rc<[Span]> {
        self.generated.get(&generator.id.span).into_iter().flatten().copied().collect()
    }

    pub fn generator_of(&self, job: &Job<'a>) -> Option<&'a Job<'a>> {
        self.generators.get(&job.id.span).copied()
    }

    /// Whether a pull request from a fork can start the job, and then reach `step`.
    pub fn is_open_to_forks(&self, job: &'a Job<'a>, step: Option<&Step<'a>>) -> bool {
        self.legs.get(&job.id.span).into_iter().flatten().any(|(plan, leg, scenario)| {
            let path = step.and_then(|step| plan.steps(job).iter().find(|path| std::ptr::eq(path.step, step)));
            let is_reached = |engine: &mut Engine<'a>| {
                engine.event().filter(|event| event.is_pull_request() && event.from_fork)?;
                path.is_none_or(|path| engine.step_runs(*leg, path) != Truth::No).then_some(())
            };
            plan.find(*scenario, is_reached).is_some()
        })
    }
}

/// The call of the wheel matrix's generator that has chosen an EC2 label.
fn generator_behind<'a>(cx: &Context<'a>, label: Text<'a>) -> Option<&'a Job<'a>> {
    ec2_name(cx, &label.shown())?;
    let hops = label.pieces.iter().filter(|piece| piece.at.is_none()).flat_map(|piece| piece.trail.hops());
    let mut jobs =
        hops.filter(|hop| hop.kind == HopKind::Output && cx.is_local(hop.span)).filter_map(|hop| cx.job_at(hop.span));
    jobs.find(|job| job.uses.as_ref().is_some_and(|uses| uses.is(&cx.contract.wheels.generator)))
}

/// Whether the job calls a workflow that runs a script for it.
pub(super) fn is_script_call(cx: &Context<'_>, job: &Job<'_>) -> bool {
    job.uses.as_ref().is_some_and(|uses| cx.contract.script_workflows.all().iter().any(|name| uses.is(name)))
}
