use osdc_analysis::Context;
use osdc_analysis::words::each_value;
use osdc_graph::{File, Origin, RefKind, Role, Trigger, Workflow};
use osdc_report::Finding;
use osdc_syntax::yaml::Scalar;

pub(crate) fn check_file<'a>(cx: &Context<'a>, file: &'a File<'a>, findings: &mut Vec<Finding>) {
    match file.workflow() {
        Some(workflow) => dead_patterns(cx, workflow, findings),
        None if file.path == cx.contract.files.bot_config => unheard_labels(cx, findings),
        None => {}
    }
}

/// The key of the bot's list, and each label in it with a tag that the bot would push for it.
fn bot_labels<'a>(cx: &Context<'a>) -> Option<(&'a Scalar<'a>, Vec<(&'a Scalar<'a>, String)>)> {
    let file = cx.project.open(&Origin::Local, &cx.contract.files.bot_config, Role::Data)?;
    let list = file.root()?.entry(&cx.contract.ciflow.list)?;
    Some((list.key, list.value.scalars().map(|label| (label, format!("{}/12345", label.text))).collect()))
}

/// The workflow's ciflow patterns that a pushed tag is held against, and those that stand elsewhere.
fn patterns<'a>(cx: &Context<'a>, workflow: &Workflow<'a>) -> (Vec<&'a Scalar<'a>>, Vec<&'a Scalar<'a>>) {
    let (mut listened, mut misplaced) = (Vec::new(), Vec::new());
    for (trigger, kind) in workflow.triggers.iter().flat_map(|it| [(it, RefKind::Tag), (it, RefKind::Branch)]) {
        let list = if trigger.event.is("push") && kind == RefKind::Tag { &mut listened } else { &mut misplaced };
        list.extend(trigger.patterns(kind).filter(|pattern| pattern.text.starts_with(&cx.contract.ciflow.prefix)));
    }
    (listened, misplaced)
}

fn dead_patterns<'a>(cx: &Context<'a>, workflow: &Workflow<'a>, findings: &mut Vec<Finding>) {
    let (listened, misplaced) = patterns(cx, workflow);
    findings.extend(misplaced.iter().map(|pattern| {
        let message = format!("`{}` is filtered where no {} tag arrives", pattern.text, cx.contract.ciflow.name());
        let finding = Finding::warning(pattern.span, message);
        match listened.iter().any(|it| it.text == pattern.text) {
            true => finding.consequence("this filter does nothing").help("remove it; `on.push.tags` has it already"),
            false => finding.consequence("the label starts nothing").help("move it to `on.push.tags`"),
        }
    }));
    let Some((list, labels)) = listened.first().and_then(|_| bot_labels(cx)) else { return };
    for pattern in
        listened.iter().filter(|pattern| !labels.iter().any(|(_, tag)| Trigger::pattern_matches(pattern.text, tag)))
    {
        let finding =
            Finding::warning(pattern.span, format!("the bot never pushes a tag that matches `{}`", pattern.text))
                .related(list.span, "not listed here")
                .consequence("the label starts nothing")
                .help(format!("list the label under `{}`, or remove the pattern", list.text));
        findings.push(finding);
    }
}

fn unheard_labels(cx: &Context<'_>, findings: &mut Vec<Finding>) {
    // A workflow that cannot be read may be the one that listens.
    let is_whole = cx.project.local_files().all(|file| file.role != Role::Workflow || file.root().is_some());
    let Some((_, labels)) = bot_labels(cx).filter(|_| is_whole) else { return };
    let misplaced: Vec<_> = cx.project.local_workflows().flat_map(|workflow| patterns(cx, workflow).1).collect();
    let pushes = cx.project.local_workflows().filter_map(|workflow| workflow.trigger("push"));
    let pushes: Vec<_> =
        pushes.filter(|push| push.listens_to(RefKind::Tag)).map(|push| push.filter(RefKind::Tag)).collect();
    let is_heard = |tag: &str| {
        pushes.iter().any(|admits| admits(tag))
            || misplaced.iter().any(|pattern| Trigger::pattern_matches(pattern.text, tag))
    };
    let unheard: Vec<_> = labels.iter().filter(|(_, tag)| !is_heard(tag)).map(|(label, _)| *label).collect();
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
    let ciflow = &cx.contract.ciflow;
    let is_called = |workflow| cx.project.local_files().flat_map(File::uses).any(|uses| uses.is(workflow));
    let mut found: Vec<&str> = ciflow.read_elsewhere.iter().filter(|it| is_called(it.1)).map(|it| &**it.0).collect();
    for job in cx.project.files().flat_map(File::jobs) {
        each_value(job.node, &job.steps, |text| found.extend(text.contains(&ciflow.prefix).then_some(text)));
    }
    found
}

fn names(text: &str, label: &str) -> bool {
    text.match_indices(label)
        .any(|(at, _)| !text[at + label.len()..].starts_with(|c: char| c.is_alphanumeric() || c == '-' || c == '_'))
}
