use osdc_analysis::Context;
use osdc_analysis::evidence::{Evidence, key_span, main_piece};
use osdc_analysis::labels::QUEUES;
use osdc_flow::{Plan, Run};
use osdc_report::Finding;

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    let definitions = cx.definitions;
    for run in plan.runs.iter().filter(|run| !definitions.runners.is_empty() && !run.scenario.is_speculative()) {
        let Some(label) = run.known_label else { continue };
        findings.extend(of_another_owner(cx, run, label));
        let obstacles = definitions.offers_of(label).map(|(cluster, runner)| {
            Some((
                cluster,
                runner,
                definitions.obstacle(cluster, runner, &cx.catalogue.instances, &cx.config.overheads)?,
            ))
        });
        let obstacles = obstacles.collect::<Option<Vec<_>>>().unwrap_or_default();
        let Some((_, runner, _)) = obstacles.first() else { continue };
        let reasons: Vec<String> =
            obstacles.iter().map(|(cluster, _, cause)| format!("in `{}` {cause}", cluster.id.text)).collect();
        let piece = main_piece(run.label());
        let finding = Finding::error(
            cx.blame(run.leg, piece),
            format!("`{label}` is defined, but no cluster can give it a node"),
        )
        .following(piece, key_span(run.leg.job, &["runs-on"]), format!("runs on `{label}`"))
        .related(runner.name.span, "its definition")
        .in_run(run, run.scenario)
        .consequence(QUEUES)
        .help(format!("choose another label, or mend the fleet: {}", reasons.join("; ")));
        findings.push(finding);
    }
}

/// It is a doubt, since an owner may be served by a setting that the definitions do not show.
fn of_another_owner<'a>(cx: &Context<'a>, run: &Run<'a>, label: &str) -> Option<Finding> {
    if cx.catalogue.is_declared(label) {
        return None;
    }
    let served = cx.served_instead(cx.definitions.offers_of(label).map(|(cluster, _)| cluster))?.join("` and `");
    let (cluster, _) = cx.definitions.offers_of(label).next()?;
    let message = format!("the clusters with `{label}` serve `{served}`, and not `{}`", cx.project.name.as_ref()?);
    let finding = Finding::note(cx.blame(run.leg, main_piece(run.label())), message)
        .related(cluster.setting("github_config_url").map(|address| address.span), "its runners register here")
        .consequence(format!("unless the fleet serves it in another way, {QUEUES}"))
        .help("if it does, list the labels under `runners.labels`; in a fork, name the upstream with `--repo`");
    Some(finding.one_a_file_for("owner"))
}
