//! The playbook for jobs that name their own runner: a standalone job, a call of the script workflow, or a wheel build.

mod address;
mod differences;
mod docker;
mod hash_job;
mod image;
mod image_build;
mod image_user;
mod labels;
mod linux_job;
mod machine;
mod needs;
mod packages;
mod permissions;
mod programs;
mod python;
mod role;
mod scene;
mod settings;
mod signs;
mod steps;
mod twins;
mod wheels;
mod written;

use std::collections::BTreeSet;

use osdc_analysis::Context;
use osdc_flow::Plan;
use osdc_syntax::yaml::Node;

use self::scene::{Scene, is_script_call};
use crate::Request;
use crate::driver::Lessons;
use crate::machine_labels::ec2_name;
use crate::work::{Progress, Stop, Work, hold};

pub(crate) fn works<'a>(
    cx: &Context<'a>,
    plans: &[Plan<'a>],
    request: &Request<'_>,
    lessons: &Lessons,
) -> Vec<Work<'a>> {
    let (scene, mut works) = (Scene::new(cx, plans, request, lessons), Vec::new());
    for plan in plans.iter().filter(|plan| (request.wanted)(cx.project.file(plan.workflow.file))) {
        for job in plan.workflow.jobs.iter().filter(|job| request.includes(job)) {
            works.push(Work::on(cx, plan.workflow, job, |work| migrate(work, &scene, plan)));
        }
    }
    // A plan that has run out gives no answers, which would pass for a job with no needs.
    let unchecked: BTreeSet<_> = plans.iter().flat_map(Plan::unchecked_jobs).collect();
    let is_unseen = |work: &&mut Work<'a>| {
        scene
            .runs(work.job)
            .iter()
            .any(|(plan, run)| plan.is_exhausted() || unchecked.contains(&run.leg.top().job.id.span))
    };
    for work in works.iter_mut().filter(|work| work.stop.is_none()).filter(is_unseen) {
        work.stop = Some(Stop::Hold("the workflow is too large to check the edit".to_owned()));
    }
    works
}

fn migrate<'a>(work: &mut Work<'a>, scene: &Scene<'_, 'a>, plan: &Plan<'a>) -> Progress {
    let (cx, job) = (work.cx, work.job);
    if let Some(reason) = scene.lessons.held.get(&work.key()) {
        return hold(reason);
    }
    match &job.uses {
        _ if plan.workflow.interface.as_ref().is_some_and(|it| it.has_input(&cx.names().lane)) => {
            Err(Stop::Skip(Some("this workflow has an OSDC lane; move its callers with `--to dial-up`".to_owned())))
        }
        Some(uses) if is_script_call(&cx, job) => linux_job::migrate(work, uses, scene),
        _ if let Some(generator) = scene.generator_of(job) => wheels::migrate(work, scene, generator),
        Some(uses) if cx.project.callee(job).is_none() => {
            let mut inputs = job.with.into_iter().flat_map(Node::entries).filter_map(|it| it.value.literal());
            let label = inputs.find(|text| ec2_name(&cx, text).is_some());
            Err(Stop::Skip(label.map(|it| format!("it passes `{it}` to `{}`, which is not at hand", uses.name))))
        }
        Some(uses) => {
            wheels::refuse_rewritten_matrix(work, plan)?;
            let on_ec2 = plan.runs_of_job(job).iter().any(|run| ec2_name(&cx, &run.label().shown()).is_some());
            let is_covered = uses
                .file()
                .map(|file| cx.project.file(file))
                .is_some_and(|it| it.is_local() && (scene.request.wanted)(it));
            Err(Stop::Skip(
                (on_ec2 && !is_covered).then(|| format!("its steps are in `{}`; migrate that", uses.short_name())),
            ))
        }
        None => steps::migrate(work, scene),
    }
}
