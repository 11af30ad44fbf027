use osdc_analysis::Context;
use osdc_analysis::evidence::{Evidence, key_span, main_piece};
use osdc_analysis::job::pod_runs;
use osdc_contract::RunnerFact;
use osdc_flow::{Host, Plan};
use osdc_report::Finding;

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    // The hooks start services only beside a job's container.
    let with_services = pod_runs(cx, plan, RunnerFact::Hooks)
        .filter(|run| !run.has(RunnerFact::NeedsContainer) && run.leg.job.services().next().is_some());
    for run in pod_runs(cx, plan, RunnerFact::NeedsContainer).chain(with_services).filter(|run| !run.has_container()) {
        let (job, piece) = (run.leg.job, main_piece(run.label()));
        let (label, runs_on) = (cx.blame(run.leg, piece), key_span(job, &["runs-on"]));
        let is_callers_doing = label.file != runs_on.file;
        let (scripts, is_osdc) = (&cx.contract.script_workflows, run.host == Host::Osdc);
        let help = match run.leg.frame.caller.and_then(|call| call.job.uses.as_ref()) {
            Some(uses) if scripts.all().iter().any(|name| uses.is(name)) => {
                &format!("call `{}`, which runs the script in a pod", scripts.osdc)
            }
            Some(_) if is_callers_doing => "keep an EC2 label here until the callee has a `container`",
            _ => "add a `container` with the image that the steps need",
        };
        let finding = Finding::error(
            if is_callers_doing { label } else { runs_on },
            format!("`{}` runs {} without a `container`", job.id.text, if is_osdc { "on OSDC" } else { "in a pod" }),
        );
        let finding = if is_callers_doing {
            finding.following(piece, runs_on, "this job has no `container`")
        } else {
            finding.related(label, if is_osdc { "an OSDC label" } else { "the label of a pod" })
        };
        findings.push(
            finding
                .in_run(run, run.scenario)
                .consequence(match run.has(RunnerFact::NeedsContainer) {
                    true => "a pod has no host to run steps on, so the job fails as it starts",
                    false => "the hooks start its services only beside one, so the job fails as it starts",
                })
                .help(help),
        );
    }
}
