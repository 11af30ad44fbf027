use osdc_analysis::Context;
use osdc_analysis::job::pods;
use osdc_contract::{Need, RunnerFact};
use osdc_flow::{Command, Plan};
use osdc_report::Finding;

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    let (shared, action) = (cx.contract.repositories.shared_name(), &cx.contract.steps.remote_build);
    for pod in pods(cx, plan, RunnerFact::RemoteBuilder) {
        let faults = pod.unmet(Need::WarmBuilder);
        for fault in faults.iter().filter(|fault| !fault.act.command.is_some_and(Command::is_last_attempt)) {
            let what = fault.value.rsplit(' ').next().unwrap_or_default();
            let finding = Finding::warning(fault.span(), format!("`{what}` waits only briefly for the remote builder"))
                .consequence("the step times out whenever the BuildKit pool is cold")
                .help(format!("use {shared}'s `{action}`, which retries until a builder is up"));
            findings.push(pod.on_pod(fault, finding));
        }
    }
}
