use std::collections::BTreeMap;

use osdc_graph::{Job, Reference};
use osdc_report::{Finding, Safety, Severity};
use osdc_syntax::edit::New;
use osdc_syntax::yaml::Node;

use crate::Context;

pub(crate) fn check<'a>(cx: &Context<'a>, findings: &mut Vec<Finding>) {
    let mut uses: BTreeMap<String, Vec<(&Job<'a>, &Reference<'a>)>> = BTreeMap::new();
    for (workflow, job) in cx.project.local_workflows().flat_map(|it| it.jobs.iter().map(move |job| (it, job))) {
        for (reference, name) in job.references.iter().filter_map(|it| Some((it, it.member_of("secrets")?))) {
            // A declared secret is a parameter, and its name says nothing about where the value is kept.
            let is_parameter =
                workflow.interface.as_ref().is_some_and(|interface| interface.secret(name.text).is_some());
            let jobs = uses.entry(name.text.to_ascii_uppercase()).or_default();
            if !is_parameter && jobs.last().is_none_or(|(last, _)| last.id.span != job.id.span) {
                jobs.push((job, reference));
            }
        }
    }
    uses.remove("GITHUB_TOKEN");
    findings.extend(uses.iter().filter_map(|(name, jobs)| report(cx, name, jobs)));
}

fn environment<'a>(job: &Job<'a>) -> Option<Node<'a>> {
    job.node.get("environment").map(|environment| environment.get("name").unwrap_or(environment))
}

/// A secret that two jobs use without an environment is taken to be the repository's.
fn report<'a>(cx: &Context<'a>, name: &str, jobs: &[(&Job<'a>, &Reference<'a>)]) -> Option<Finding> {
    let (inside, outside): (Vec<&(&Job<'a>, &Reference<'a>)>, Vec<_>) =
        jobs.iter().partition(|(job, _)| environment(job).is_some());
    let ([(job, reference)], [(witness, _), ..]) = (&outside[..], &inside[..]) else { return None };
    let kept_in = environment(witness)?;
    let one_name = kept_in
        .literal()
        .filter(|name| inside.iter().all(|(job, _)| environment(job).and_then(Node::text) == Some(name)));
    let one_name = one_name.filter(|_| job.uses.is_none())?;
    let edit = cx.editor_at(job.id.span).insert(job.node, &["runs-on"], "environment", &New::text(one_name));
    let finding = Finding::new(
        if inside.len() > 1 { Severity::Warning } else { Severity::Note },
        reference.span(),
        format!("every other job reads `{name}` in the environment `{one_name}`"),
    )
    .label("this job has no `environment`")
    .related(kept_in.span(), "as here")
    .consequence("if the secret is kept in that environment, it is silently empty here")
    .help(format!("add `environment: {one_name}`"))
    .fix(Safety::Unsafe, "set the environment", [edit]);
    Some(finding)
}
