use osdc_graph::{File, Origin, RefKind, Role, Trigger};
use osdc_report::Finding;
use osdc_syntax::yaml::{Node, Scalar};

use crate::Context;
use crate::knowledge::LABELS_READ_ELSEWHERE;

pub(crate) const PROBOT_PATH: &str = ".github/pytorch-probot.yml";

pub(crate) fn check<'a>(cx: &Context<'a>, findings: &mut Vec<Finding>) {
    let mut listened: Vec<&Scalar<'a>> = Vec::new();
    let mut misplaced: Vec<&Scalar<'a>> = Vec::new();
    for (trigger, kind) in cx
        .project
        .local_workflows()
        .flat_map(|it| &it.triggers)
        .flat_map(|it| [(it, RefKind::Tag), (it, RefKind::Branch)])
    {
        let patterns = trigger.patterns(kind).filter(|pattern| pattern.text.starts_with("ciflow/"));
        if trigger.event.is("push") && kind == RefKind::Tag {
            listened.extend(patterns)
        } else {
            misplaced.extend(patterns)
        }
    }
    findings.extend(misplaced.iter().map(|pattern| {
        let finding =
            Finding::warning(pattern.span, format!("`{}` is filtered where no ciflow tag arrives", pattern.text));
        match listened.iter().any(|it| it.span.file == pattern.span.file && it.text == pattern.text) {
            true => finding.consequence("this filter does nothing").help("remove it; `on.push.tags` has it already"),
            false => finding.consequence("the label starts nothing").help("move it to `on.push.tags`"),
        }
    }));
    let Some(list) = cx
        .project
        .find(&Origin::Local, PROBOT_PATH)
        .and_then(File::root)
        .and_then(|root| root.entry("ciflow_push_tags"))
    else {
        return;
    };
    let labels: Vec<(&Scalar<'a>, String)> =
        list.value.scalars().map(|label| (label, format!("{}/12345", label.text))).collect();
    for pattern in
        listened.iter().filter(|pattern| !labels.iter().any(|(_, tag)| Trigger::pattern_matches(pattern.text, tag)))
    {
        let finding =
            Finding::warning(pattern.span, format!("the bot never pushes a tag that matches `{}`", pattern.text))
                .related(list.key.span, "not listed here")
                .consequence("the label starts nothing")
                .help("list the label under `ciflow_push_tags`, or remove the pattern");
        findings.push(finding);
    }
    // A workflow that cannot be read may be the one that listens.
    let is_whole = cx.project.local_files().all(|file| file.role != Role::Workflow || file.root().is_some());
    let pushes = cx.project.local_workflows().filter_map(|workflow| workflow.trigger("push"));
    let pushes: Vec<_> =
        pushes.filter(|push| push.listens_to(RefKind::Tag)).map(|push| push.filter(RefKind::Tag)).collect();
    let is_heard = |tag: &str| {
        pushes.iter().any(|admits| admits(tag))
            || misplaced.iter().any(|pattern| Trigger::pattern_matches(pattern.text, tag))
    };
    let unheard: Vec<_> =
        labels.iter().filter(|(_, tag)| is_whole && !is_heard(tag)).map(|(label, _)| *label).collect();
    let mentions = if unheard.is_empty() { Vec::new() } else { mentions(cx) };
    for label in unheard.into_iter().filter(|label| !mentions.iter().any(|text| names(text, label.text))) {
        let finding = Finding::warning(label.span, format!("no workflow listens for `{}`", label.text))
            .consequence("the bot pushes a tag for the label, and nothing runs")
            .help(format!("add `{}/*` to a workflow's `on.push.tags`, or remove the label", label.text));
        findings.push(finding);
    }
}

/// The values in jobs that speak of ciflow, as a condition on a pull request's labels does.
fn mentions<'a>(cx: &Context<'a>) -> Vec<&'a str> {
    let is_called = |workflow| cx.project.local_files().flat_map(File::uses).any(|uses| uses.is(workflow));
    let mut found: Vec<&str> = LABELS_READ_ELSEWHERE.iter().filter(|it| is_called(it.1)).map(|it| it.0).collect();
    let jobs = cx.project.files().iter().filter_map(|file| file.workflow()?.root.get("jobs"));
    jobs.for_each(|jobs: Node<'a>| {
        jobs.each_scalar(&mut |scalar| found.extend(scalar.text.contains("ciflow/").then_some(scalar.text)))
    });
    found
}

fn names(text: &str, label: &str) -> bool {
    text.match_indices(label)
        .any(|(at, _)| !text[at + label.len()..].starts_with(|c: char| c.is_alphanumeric() || c == '-' || c == '_'))
}
