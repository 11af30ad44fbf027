//! A wheel build runs wherever the generator of its matrix says, and that takes one input.

use osdc_flow::{Hole, Plan};
use osdc_graph::Job;
use osdc_syntax::edit::New;

use super::scene::Scene;
use crate::machine_labels::ec2_name;
use crate::work::{Progress, Work, hold};

pub(super) fn migrate<'a>(work: &mut Work<'a>, scene: &Scene<'_, 'a>, generator: &'a Job<'a>) -> Progress {
    let (cx, wheels) = (work.cx, &work.cx.contract.wheels);
    let (input, fleet) = (&wheels.fleet, &wheels.osdc_fleet);
    if !cx.project.callee(generator).is_some_and(|(_, interface)| interface.has_input(input)) {
        return hold(format!(
            "`{}` takes no `{input}` in the copy at hand; `osdc-lint sync` fetches today's",
            wheels.generator
        ));
    }
    if generator.input(input).is_some_and(|it| it.value.literal().is_none()) {
        return hold(format!("an expression chooses the `{input}` of its matrix"));
    }
    work.companions.push(scene.placed_by(generator));
    let machines = wheels.rows.iter().map(|row| row.runner.clone());
    work.renames.extend(machines.map(|label| (label, Hole::Script.placeholder().to_owned())));
    work.change(
        format!("have `{}` pass `{input}: {fleet}`", generator.id.text),
        [cx.set_input(generator, input, New::text(fleet))],
    )
}

/// Holds back a build whose rows come from the generator by way of a script, which may go by their runners.
pub(super) fn refuse_rewritten_matrix<'a>(work: &Work<'a>, plan: &Plan<'a>) -> Progress {
    let (cx, wheels) = (work.cx, &work.cx.contract.wheels);
    let is_for_ec2 = |job: &&Job<'a>| {
        let written = |input: &str| job.input(input).and_then(|it| it.value.literal());
        let os = written(&wheels.os).or_else(|| cx.project.callee(job)?.1.input(&wheels.os)?.default?.text());
        job.uses.as_ref().is_some_and(|uses| uses.is(&wheels.generator))
            && wheels.rows.iter().any(|row| Some(row.os.as_str()) == os && ec2_name(&cx, &row.runner).is_some())
            && written(&wheels.fleet) != Some(&wheels.osdc_fleet)
            && work.workflow.depends_on(work.job, job)
    };
    let is_open = plan.runs_of_job(work.job).iter().any(|run| run.known_label.is_none() && run.has_container());
    match work.workflow.jobs.iter().find(|job| is_open && is_for_ec2(job)) {
        Some(generator) => hold(format!(
            "a script rewrites its matrix; if that keeps the runners, have `{}` pass `{}: {}`",
            generator.id.text, wheels.fleet, wheels.osdc_fleet
        )),
        None => Ok(()),
    }
}
