use osdc_analysis::Context;
use osdc_analysis::evidence::{Evidence, choices, key_span, main_piece};
use osdc_analysis::labels::{BadLabel, QUEUES, bad_labels, suggestion};
use osdc_analysis::possible_labels::PossibleLabel;
use osdc_analysis::scale_sets::Stray;
use osdc_fleet::{Fleet, LabelFlaw, Verdict};
use osdc_flow::{Plan, Run};
use osdc_graph::Job;
use osdc_report::{Finding, Safety};

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    for label in &bad_labels(cx, plan) {
        let Verdict::Unknown { flaw, nearest } = &label.verdict else { continue };
        let (text, at_name, at_prefix) = (label.text, label.name_span(cx), label.prefix_span(cx));
        let finding = match flaw {
            LabelFlaw::Malformed(_) | LabelFlaw::Absent if label.is_mapped() => continue,
            LabelFlaw::Malformed(cause) => Finding::error(at_name, format!("`{text}` is malformed: {cause}")),
            LabelFlaw::UnknownPrefix(prefix) => {
                let finding = Finding::warning(at_prefix, format!("no cluster has the prefix `{prefix}` of `{text}`"));
                let (usual, foundation) = (&cx.contract.prefixes.usual, &cx.contract.prefixes.foundation);
                let help = format!(
                    "write `{usual}` or `{foundation}`, or list your own fleet's prefix under `runners.prefixes`"
                );
                findings.push(label.complete(finding).help(help));
                continue;
            }
            LabelFlaw::MisspeltHosted => Finding::warning(at_name, format!("GitHub has no runner `{text}`")),
            LabelFlaw::DoubledPrefix => Finding::error(at_name, format!("`{text}` has two prefixes")),
            LabelFlaw::ForeignLabel(fleet) => {
                let kind = match fleet {
                    _ if text.shown().contains("windows") => "a Windows label, and OSDC has no Windows runners",
                    Fleet::Ec2 => "an EC2 label that nothing translates",
                    Fleet::GitHub => "the label of a GitHub-hosted runner",
                    _ => "the label of a partner's runner",
                };
                Finding::error(at_prefix, format!("`{text}` has an OSDC prefix in front of {kind}"))
            }
            LabelFlaw::ForeignPrefix => {
                Finding::error(at_prefix, format!("`{text}` has the prefix of a variant that this runner lacks"))
            }
            LabelFlaw::NotUnderPrefix(prefixes) => Finding::error(
                at_prefix,
                format!("`{text}` does not exist: this runner is offered only {}", offers(prefixes)),
            ),
            LabelFlaw::Absent => {
                let finding = cx.absent_label(at_name, &text.shown(), &text.shown(), nearest.as_deref());
                findings.push(Finding { consequence: finding.consequence.clone(), ..label.complete(finding) });
                continue;
            }
        };
        findings.push(label.complete(finding).help(suggestion(nearest.as_deref())));
    }
    let real = plan.runs.iter().filter(|run| !run.scenario.is_assumed() && !run.scenario.is_speculative());
    findings.extend(real.filter_map(|run| stray(cx, run).or_else(|| beside_scale_set(cx, run))));
    findings.extend(plan.runs.iter().filter_map(|run| combined(cx, run)));
    let possible =
        plan.workflow.jobs.iter().flat_map(|job| cx.possible_labels(plan, job).into_iter().map(move |it| (job, it)));
    findings.extend(possible.filter_map(|(job, label)| impossible(cx, job, &label)));
}

fn stray<'a>(cx: &Context<'a>, run: &Run<'a>) -> Option<Finding> {
    let label = BadLabel { run, text: run.label(), verdict: Verdict::Unchecked };
    let (stray, span, text) = (cx.stray_label(run)?, label.name_span(cx), label.text);
    let finding = match stray {
        Stray::Slip(meant, place) => {
            let finding = Finding::warning(span, format!("no scale set has the label `{text}`"));
            label.rewrite(
                cx,
                finding.related(place, "this one is defined").help(suggestion(Some(meant))),
                Safety::Unsafe,
                meant,
            )
        }
        Stray::Removed => Finding::error(span, format!("this change removes the scale set `{text}`"))
            .help("move the job to one that stays, or keep the old name until it has moved"),
        Stray::NotOwn(names) => {
            let known = choices(None, "labels", names.into_iter());
            Finding::warning(span, format!("none of this repository's scale sets has the label `{text}`"))
                .help(format!("{known}; a runner of another kind goes under `runners.labels`"))
                .one_a_file_for(text.to_string())
        }
    };
    Some(label.complete(finding))
}

/// Unlike a runner that is set up by hand, a scale set has no `self-hosted`.
fn beside_scale_set<'a>(cx: &Context<'a>, run: &Run<'a>) -> Option<Finding> {
    let sets = cx.scale_sets_with(run.known_label.filter(|_| run.labels.len() > 1)?);
    let is_lacking = |label: &str| sets.iter().all(|set| !set.answers_to(&label.to_ascii_lowercase()));
    let (set, other) =
        (sets.first()?, run.labels.iter().find(|label| label.known().is_some_and(|it| is_lacking(&it)))?);
    let finding = Finding::warning(
        cx.blame(run.leg, main_piece(*other)),
        format!("the scale set `{}` has no label `{other}`", run.label()),
    );
    Some(
        finding
            .related(set.span, "defined here")
            .in_run(run, run.scenario)
            .consequence(QUEUES)
            .help("write the scale set's name alone"),
    )
}

/// A label that a job may get, and that no runner has.
fn impossible<'a>(
    cx: &Context<'a>,
    job: &Job<'a>,
    PossibleLabel { label, span, is_declared }: &PossibleLabel,
) -> Option<Finding> {
    let meant = match cx.catalogue.judge(label) {
        Verdict::Unknown { flaw: LabelFlaw::Malformed(_), .. } if !is_declared => return None,
        Verdict::Unknown { nearest, .. } if cx.scale_sets_with(label).is_empty() => nearest,
        Verdict::Retired { since, replacement } if !since.as_ref().is_some_and(|day| cx.is_to_come(day)) => replacement,
        _ => return None,
    };
    let finding = Finding::note(
        if *is_declared { *span } else { key_span(job, &["runs-on", "uses"]) },
        format!("`{}` may get the label `{label}`, which no listed runner has", job.id.text),
    )
    .related((!is_declared).then_some(*span), "named here")
    .consequence(format!("if it does, {QUEUES}"));
    Some(finding.help(suggestion(meant.as_deref())))
}

/// A scale set has exactly one label, and so has a runner of GitHub's.
fn combined<'a>(cx: &Context<'a>, run: &Run<'a>) -> Option<Finding> {
    let label = Some(run.label()).filter(|_| run.labels.len() > 1)?.known()?;
    let other = run.labels.iter().find(|other| other.known().is_some_and(|other| other != label))?;
    let is_osdc = cx.catalogue.fleet(&label) == Fleet::Osdc && cx.catalogue.judge(&label) == Verdict::Exists;
    let is_image =
        |label: &str| label.to_ascii_lowercase().ends_with("-latest") && cx.catalogue.fleet(label) == Fleet::GitHub;
    let are_images = run.labels.iter().all(|label| label.known().is_some_and(|label| is_image(&label)));
    let help = match is_osdc {
        true => "an OSDC runner has one label, so write that alone",
        false => "a list asks for one runner with every label; use a matrix to run on each",
    };
    (is_osdc || are_images).then(|| {
        Finding::error(cx.blame(run.leg, main_piece(*other)), format!("no runner has both `{other}` and `{label}`"))
            .in_run(run, run.scenario)
            .consequence(QUEUES)
            .help(help)
    })
}

fn offers(prefixes: &[String]) -> String {
    let describe =
        |prefix: &String| if prefix.is_empty() { "with no prefix".to_owned() } else { format!("under `{prefix}`") };
    prefixes.iter().map(describe).collect::<Vec<_>>().join(" and ")
}
