use osdc_analysis::{Context, flaws};
use osdc_graph::{File, FlawKind, Role, Trigger, Workflow};
use osdc_report::{Finding, Severity};
use osdc_syntax::nearest;

pub(crate) fn check_file<'a>(cx: &Context<'a>, file: &'a File<'a>, findings: &mut Vec<Finding>) {
    findings.extend(file.flaws(FlawKind::Trigger).map(|flaw| flaws::finding(file, flaw)));
    findings.extend(file.workflow().and_then(|it| unknown_workflows(cx, it)).into_iter().flatten());
}

fn unknown_workflows<'a>(cx: &Context<'a>, workflow: &Workflow<'a>) -> Option<Vec<Finding>> {
    let awaited: Vec<_> = workflow.trigger("workflow_run")?.settings?.get("workflows")?.scalars().collect();
    let is_there =
        |name: &str| cx.project.local_workflows_with(|text| text.contains(name)).any(|it| it.name() == Some(name));
    // Most are spelt right, and then only the workflows that have their names need be parsed.
    if awaited.iter().all(|name| is_there(name.text)) {
        return None;
    }
    // A workflow that cannot be read may have any name.
    if cx.project.local_files().any(|file| file.role == Role::Workflow && file.workflow().is_none()) {
        return None;
    }
    let own =
        cx.project.local_workflows().flat_map(|it| it.name().into_iter().chain([&*cx.project.file(it.file).path]));
    let names: Vec<&str> = own.chain(cx.contract.names.built_in_workflows.iter().map(String::as_str)).collect();
    let matches =
        |pattern: &str, name: &str| pattern.eq_ignore_ascii_case(name) || Trigger::pattern_matches(pattern, name);
    let is_plain = |text: &str| !text.contains(['*', '!', '\\', '$']);
    let unknown = awaited.iter().filter(|it| is_plain(it.text) && !names.iter().any(|name| matches(it.text, name)));
    let unknown: Vec<_> = unknown.collect();
    let report = |name: &&&osdc_syntax::yaml::Scalar<'a>| {
        let near = nearest(name.text, names.iter().copied().filter(|it| awaited.iter().all(|own| own.text != *it)));
        // One of several may simply have been deleted.
        let severity =
            if near.is_some() || unknown.len() == awaited.len() { Severity::Warning } else { Severity::Note };
        Finding::new(severity, name.span, format!("no workflow is called `{}`", name.text))
            .consequence("`workflow_run` goes by a workflow's `name`, so this starts nothing")
            .help(near.map_or("write the `name` of the workflow, or remove this".to_owned(), |it| {
                format!("did you mean `{it}`?")
            }))
    };
    Some(unknown.iter().map(report).collect())
}
