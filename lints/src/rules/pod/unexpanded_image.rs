use osdc_analysis::Context;
use osdc_analysis::evidence::{Evidence, key_span, main_piece};
use osdc_analysis::playbook::lanes;
use osdc_fleet::Fleet;
use osdc_flow::{Plan, Run};
use osdc_report::Finding;

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    findings.extend(plan.runs.iter().filter_map(|run| out_of_reach(cx, run)));
    for run in plan.runs.iter().filter(|run| run.has_container() && !run.scenario.is_speculative()) {
        findings.extend(unprefixed(cx, plan, run));
        let first = run.image.and_then(|image| image.name.pieces.iter().find(|piece| !piece.text.is_empty()).copied());
        if first.is_some_and(|piece| piece.text.starts_with(&cx.contract.ci_images.short_prefix))
            && !lanes::is_mixed(cx, plan, run.leg.top().job)
        {
            let finding = Finding::error(
                cx.blame(run.leg, first),
                format!("nothing expands this `{}` short name", cx.contract.ci_images.short_prefix),
            )
            .following(first, key_span(run.leg.job, &["container"]), "pulled as it is")
            .in_run(run, run.scenario)
            .consequence("the pod looks for it on Docker Hub, and the job fails as it starts")
            .help("write the image's full address, with its registry and hash");
            findings.push(finding);
        }
    }
}

fn unprefixed<'a>(cx: &Context<'a>, plan: &Plan<'a>, run: &Run<'a>) -> Option<Finding> {
    let (name, prefix) = (cx.unprefixed_image(plan, run)?, &cx.contract.ci_images.short_prefix);
    let piece = run.image?.name.pieces.iter().copied().rfind(|piece| !piece.is_hole() && piece.text.contains(name));
    let finding = Finding::error(cx.blame(run.leg, piece), format!("the CI image `{name}` lacks `{prefix}` in front"))
        .following(piece, key_span(run.leg.job, &["container"]), "pulled as it is")
        .in_run(run, run.scenario)
        .consequence("the address names a repository that does not exist, and the job fails as it starts");
    Some(finding.help(format!("write `{prefix}{name}`")))
}

/// A container is pulled before any step can log in, and only PyTorch's own machines and nodes have its registry's keys.
fn out_of_reach<'a>(cx: &Context<'a>, run: &Run<'a>) -> Option<Finding> {
    let (image, label) = (run.image.filter(|_| run.has_container())?, run.known_label?);
    let is_outside = match cx.catalogue.fleet(label) {
        _ if run.scenario.is_speculative() => false,
        Fleet::Partner => cx.contract.migration.partner_gpus.iter().any(|it| label.contains(it)),
        fleet => fleet == Fleet::GitHub,
    };
    let has_login = run.leg.job.container?.get("credentials").is_some();
    let is_refused = is_outside && !has_login && image.shown.starts_with(&cx.contract.ci_images.registry);
    is_refused.then(|| {
        Finding::warning(
            cx.blame(run.leg, main_piece(run.label())),
            format!("`{label}` cannot pull a container from PyTorch's private registry"),
        )
        .in_run(run, run.scenario)
        .consequence("the job fails as it starts, with `no basic auth credentials`")
        .help("log in and pull in a step, as `linux_job_v2.yml` does, or use a public image")
    })
}
