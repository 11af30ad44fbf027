use osdc_analysis::Context;
use osdc_analysis::job::pods;
use osdc_contract::{Installs, RunnerFact};
use osdc_flow::{Act, Plan};
use osdc_report::Finding;
use osdc_steps::{Kind, Subject, Verb};

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    let takes_packages = |act: Act<'a>| matches!(act.subject(), Some(Subject::Programs(Installs::Packages)));
    for pod in pods(cx, plan, RunnerFact::StartsEmpty) {
        let installs = pod.effects(Verb::MayProvide, Kind::Program, takes_packages);
        for fault in pod.reached(installs).iter().filter(|fault| cx.is_local(fault.span())) {
            let finding = Finding::note(fault.span(), "this installs system packages on every run")
                .consequence("each pod downloads them again, and fails when a mirror does")
                .help("put them in the job's image");
            findings.push(pod.on_pod(fault, finding));
        }
    }
}
