use std::collections::BTreeMap;

use osdc_analysis::Context;
use osdc_analysis::evidence::main_piece;
use osdc_fleet::definitions::ModuleKind;
use osdc_fleet::{Fleet, LabelFlaw, Provenance, Verdict};
use osdc_report::{Finding, Severity, Unchecked, UncheckedKind, plural};
use osdc_syntax::Span;

#[derive(Clone, Copy)]
enum UseKind {
    Sure,
    /// It stands in what the runner of a job is made from, and that runner is not known.
    Named,
}

pub(crate) fn check_project(cx: &Context<'_>, findings: &mut Vec<Finding>) {
    if cx.catalogue.osdc_source != Provenance::Definitions {
        return;
    }
    let mut askers: BTreeMap<String, Vec<Span>> = BTreeMap::new();
    let mut mentions: BTreeMap<String, Vec<Span>> = BTreeMap::new();
    cx.each_plan_of_others(|cx, plan| {
        let is_live = |job: &&_| plan.workflow.is_top_level() && !plan.is_dormant(job);
        for job in plan.workflow.jobs.iter().filter(is_live).filter(|job| plan.has_unknown_runner(job)) {
            let reason = "only the text that its runner is made from was searched for labels".to_owned();
            cx.add_unchecked(Unchecked { span: job.id.span, kind: UncheckedKind::Runner, reason });
            for (label, place) in cx.sources_of_runner(plan.workflow, job).into_iter().flat_map(|it| cx.labels_in(it)) {
                mentions.entry(label).or_default().push(place);
            }
        }
        for run in plan.runs.iter().filter(|run| !run.dormant && !run.scenario.is_speculative()) {
            let place = main_piece(run.label()).and_then(|piece| piece.at).map(|at| at.span());
            if let Some((label, place)) = run.known_label.zip(place) {
                askers.entry(label.to_lowercase()).or_default().push(place);
            }
        }
    });
    for (name, place) in cx.mapping_targets_of_others() {
        askers.entry(cx.catalogue.usual_label(name)).or_default().push(place);
    }
    mentions.retain(|label, _| !askers.contains_key(label));
    findings.extend(askers.into_iter().filter_map(|(label, places)| report(cx, &label, places, UseKind::Sure)));
    findings.extend(mentions.into_iter().filter_map(|(label, places)| report(cx, &label, places, UseKind::Named)));
}

fn report(cx: &Context<'_>, label: &str, mut places: Vec<Span>, how: UseKind) -> Option<Finding> {
    let nearest = match cx.catalogue.judge(label) {
        _ if cx.catalogue.fleet(label) != Fleet::Osdc => return None,
        Verdict::Retired { replacement, .. } => replacement,
        Verdict::Unknown { flaw: LabelFlaw::Absent | LabelFlaw::NotUnderPrefix(_), nearest } => nearest,
        _ => return None,
    };
    // The definition is gone, so the finding stands at a module that would deploy it.
    let clusters =
        cx.definitions.clusters.iter().filter(|cluster| cluster.prefix == cx.catalogue.split_prefix(label).0);
    let modules = clusters.chain(&cx.definitions.clusters).flat_map(|cluster| cluster.modules_of(ModuleKind::Runners));
    let module = modules.min_by_key(|module| module.text != ModuleKind::Runners.base())?;
    places.sort();
    places.dedup();
    let files = cx.files();
    let mut names: Vec<String> = places.iter().map(|place| files.get(place.file).name()).collect();
    names.dedup();
    let nearest = nearest.map(|label| format!("; the nearest label is `{label}`")).unwrap_or_default();
    let (severity, verb, fate) = match how {
        UseKind::Sure => (Severity::Error, "asked for", "queue"),
        UseKind::Named => (Severity::Warning, "named", "may get that label, and then queue"),
    };
    let message = format!("no cluster offers `{label}`, which is still {verb} by {}", names.join(", "));
    let finding = Finding::new(severity, module.span, message)
        .label("no such runner here")
        .consequence(format!("the jobs in {} {fate} until GitHub gives up", plural(places.len(), "place")))
        .help(format!("keep or restore the runner until they have moved{nearest}"));
    Some(places.into_iter().fold(finding, |finding, place| finding.related(place, format!("{verb} here"))))
}
