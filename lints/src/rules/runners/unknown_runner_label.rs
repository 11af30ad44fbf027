use osdc_analysis::Context;
use osdc_analysis::evidence::{Evidence, main_piece};
use osdc_analysis::labels::{QUEUES, bad_labels, suggestion};
use osdc_fleet::{Fleet, LabelFlaw, Verdict};
use osdc_flow::{Plan, Run};
use osdc_report::Finding;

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
    findings.extend(plan.runs.iter().filter_map(|run| combined(cx, run)));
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
