use osdc_analysis::Context;
use osdc_analysis::job::pod_routes;
use osdc_contract::{Need, RunnerFact};
use osdc_flow::{Act, Engine, Plan, Run};
use osdc_report::Finding;
use osdc_steps::{Kind, Verb};

const WRITES: [(Need, &str); 2] = [
    (Need::HfCache, "point `HF_HOME` at a folder under `$RUNNER_TEMP` first"),
    (Need::HfTokenFile, "export `HF_TOKEN` instead of logging in"),
];

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    // The Linux Foundation's clusters do not mount the cache.
    let has_cache =
        |run: &Run<'a>| !run.known_label.is_some_and(|label| label.starts_with(&cx.contract.prefixes.foundation));
    let mount = cx.contract.pod.variables.get("HF_HOME").map(|folder| format!("{folder}/"));
    // The cache has these folders already, so to make them is no write.
    let is_there = |inside: &str| matches!(inside.trim_end_matches('/'), "" | "hub" | "datasets");
    let in_cache = |engine: &mut Engine<'a>, run: &Run<'a>, act: Act<'a>| {
        let path = engine.path_in_pod(run.leg, act)?.shown();
        let is_write = !is_there(path.strip_prefix(mount.as_ref()?)?)
            && !engine.may_be_given(run.leg, act, Need::HfCache)
            && !engine.may_set(run.leg, act, "HF_HOME");
        is_write.then_some(act.command?.program())
    };
    for pod in pod_routes(cx, plan, RunnerFact::ReadOnlyHfCache).filter_map(|pod| pod.only(has_cache)) {
        let by_path = pod.faults(pod.effects(Verb::Provides, Kind::Path, |act| act.command.is_some()), in_cache);
        let unmet = WRITES.iter().flat_map(|(need, help)| pod.unmet(*need).into_iter().map(|it| (it, *help)));
        for (fault, help) in unmet.chain(by_path.into_iter().map(|it| (it, WRITES[0].1))) {
            let program = fault.value.split(' ').next().unwrap_or_default();
            let finding = Finding::warning(
                fault.span(),
                format!("`{}` writes to `HF_HOME`, which is read-only in a pod", fault.value),
            )
            .consequence(format!("`{program}` fails with `Read-only file system`"))
            .help(help);
            findings.push(pod.on_pod(&fault, finding));
        }
    }
}
