use osdc_analysis::Context;
use osdc_analysis::evidence::{Evidence, key_span};
use osdc_analysis::job::{Exposure, HostPathUse, JobRuns, jobs, pods};
use osdc_contract::RunnerFact;
use osdc_flow::{Command, Plan, Run};
use osdc_report::{Finding, Safety};
use osdc_steps::{Kind, Verb};

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    findings.extend(
        pods(cx, plan, RunnerFact::CopiedWorkspace)
            .filter(|pod| pod.leg().job.volumes().is_empty())
            .flat_map(|pod| event_file(&pod)),
    );
    for job in jobs(cx, plan, Run::has_container) {
        let faults = job.host_path_uses();
        for fault in &faults {
            let HostPathUse { root, place, origin, usage } = fault.value;
            let (name, variable) = (root.expression().join("."), root.variable());
            // What writes to a folder and what reads it must change together.
            let is_mended = |it: &HostPathUse<'a>| it.is_direct() && it.usage == Exposure::Script { expands: true };
            let edit = cx.editor_at(place.scalar.span).replace_part(place, &format!("${{{variable}}}"));
            let edit = edit.filter(|_| faults.iter().all(|it| it.value.root != root || is_mended(&it.value)));
            let help = match usage {
                Exposure::Value => {
                    format!("put the path at the start of a value of its own, or have a script output `${variable}`")
                }
                Exposure::Script { .. } if fault.value.is_direct() => {
                    format!("use `${variable}`, which the runner sets to the container's path")
                }
                Exposure::Script { .. } => {
                    "have the shell read it from a variable under `env`, where the runner rewrites it".to_owned()
                }
            };
            let finding =
                Finding::warning(place.span(), format!("`{name}` is a path on the host, but this runs in a container"))
                    .related((!fault.value.is_direct()).then(|| origin.span()), "the path comes from here")
                    .related(key_span(fault.run.leg.job, &["container"]), "a container job")
                    .in_run(fault.run, fault.scenario)
                    .consequence("the path does not exist in the container, or is not the one that other steps use")
                    .help(help);
            findings.push(finding.fix(Safety::Safe, format!("use `${variable}`"), [edit]));
        }
    }
}

/// The hooks copy the event's file into a pod only if its container lists a volume.
fn event_file(pod: &JobRuns<'_, '_>) -> Vec<Finding> {
    let opens = |it: Command<'_>| {
        it.inherited_variables().any(|name| name == "GITHUB_EVENT_PATH")
            && !it.has_fact(pod.cx.contract, |it| it.only_prints)
    };
    let faults = pod.reached(pod.effects(Verb::Needs, Kind::Value, |act| act.command.is_some_and(opens)));
    let report = |span| {
        Finding::warning(span, "a pod has no file at `GITHUB_EVENT_PATH`")
            .consequence("the command cannot open it")
            .help("pass `toJSON(github.event)`, or the one field that is needed, under `env`")
    };
    let faults = faults.iter().filter(|it| it.is_sure);
    faults.map(|fault| pod.on_pod(fault, report(fault.span()))).collect()
}
