use osdc_analysis::Context;
use osdc_analysis::job::pod_routes;
use osdc_contract::RunnerFact;
use osdc_flow::{Command, Plan};
use osdc_report::Finding;
use osdc_steps::{Kind, Verb};

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    for pod in pod_routes(cx, plan, RunnerFact::Hooks) {
        let elevated = pod.effects(Verb::Needs, Kind::Program, |act| act.command.is_some_and(Command::has_sudo));
        for fault in pod.reached(elevated).iter().filter(|fault| cx.is_local(fault.span())) {
            let finding = Finding::note(fault.locus.with_wrappers, "`sudo` is seldom needed in a pod")
                .consequence("most images run as root, and many have no `sudo`")
                .help("drop it, unless the image runs as another user");
            findings.push(pod.on_pod(fault, finding));
        }
    }
}
