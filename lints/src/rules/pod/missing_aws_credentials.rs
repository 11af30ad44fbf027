use osdc_analysis::Context;
use osdc_analysis::job::pod_routes;
use osdc_contract::{Need, RunnerFact};
use osdc_flow::Plan;
use osdc_report::Finding;

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    let role = &cx.contract.aws.pod_role;
    for pod in pod_routes(cx, plan, RunnerFact::NoCredentials) {
        for fault in pod.unmet(Need::Aws) {
            let finding = Finding::error(fault.span(), format!("`{}` needs AWS credentials, and a pod has none of its own", fault.value))
                .consequence("the step fails with `Unable to locate credentials`")
                .help(format!("assume `role/{role}` with `aws-actions/configure-aws-credentials` before it, and grant `id-token: write`"));
            findings.push(pod.on_pod(&fault, finding));
        }
    }
}
