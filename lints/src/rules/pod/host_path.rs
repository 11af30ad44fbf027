use osdc_analysis::Context;
use osdc_analysis::evidence::{Evidence, key_span};
use osdc_analysis::job::{Exposure, HostPathUse, JobRuns, jobs, pods};
use osdc_contract::{RunnerFact, Writes};
use osdc_flow::{Command, Plan, Run, Truth};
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
    const VARIABLE: &str = "GITHUB_EVENT_PATH";
    let contract = pod.cx.contract;
    let names_it = |command: Command<'_>| command.inherited_variables().any(|name| name == VARIABLE);
    // A script file is mostly written to run outside CI too, and does without the event there.
    let opens =
        |it: Command<'_>| names_it(it) && !it.is_in_file() && !it.has_fact(contract, |it| it.only_prints || it.silent);
    let commands = pod.effects(Verb::Needs, Kind::Value, |act| act.command.is_some_and(opens));
    let is_written = || {
        let copies =
            |it: Command<'_>| names_it(it) && it.has_fact(contract, |it| it.writes == Some(Writes::LastOperand));
        pod.any_effects(Verb::Provides.of(Kind::Path)).iter().any(|act| act.has_path_from(VARIABLE))
            || !pod.commands(copies).is_empty()
    };
    if commands.is_empty() || is_written() {
        return Vec::new();
    }
    let faults = pod.faults(commands, |engine, run, act| {
        let is_replaced = engine.variable_of(run.leg, act, VARIABLE).is_set == Truth::Yes;
        (!is_replaced && !engine.is_followed(run.leg, act)).then_some(())
    });
    let report = |span| {
        Finding::warning(span, "a pod has no file at `GITHUB_EVENT_PATH`")
            .consequence("the command cannot open it")
            .help("pass `toJSON(github.event)`, or the one field that is needed, under `env`")
    };
    let faults = faults.iter().filter(|it| it.is_sure);
    faults.map(|fault| pod.on_pod(fault, report(fault.span()))).collect()
}
