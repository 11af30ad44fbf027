use osdc_analysis::{Context, flaws};
use osdc_graph::{File, Flaw, FlawKind, Harm};
use osdc_report::Finding;

pub(crate) fn check_file<'a>(cx: &Context<'a>, file: &'a File<'a>, findings: &mut Vec<Finding>) {
    findings.extend(file.flaws(FlawKind::Key).map(|flaw| match is_stray_input(cx, file, flaw) {
        true => {
            let help = Some("it is an input, and belongs under `with`".to_owned());
            flaws::finding(file, &Flaw { harm: Harm::Refused, help, ..flaw.clone() })
        }
        false => flaws::finding(file, flaw),
    }));
}

/// A key beside `uses` that resembles none of GitHub's, and that the callee declares.
fn is_stray_input<'a>(cx: &Context<'a>, file: &'a File<'a>, flaw: &Flaw<'a>) -> bool {
    let Some(job) = (flaw.harm == Harm::Unheard).then(|| cx.job_at(flaw.span)) else { return false };
    let step = file.steps().find(|step| step.node.span().contains(flaw.span));
    let owner = step.map(|it| (it.node, &it.uses)).or(job.map(|it| (it.node, &it.uses)));
    owner.is_some_and(|(node, uses)| {
        let callee = uses.as_ref().and_then(|it| cx.project.file(it.file()?).interface());
        let key = node.entries().iter().map(|entry| entry.key).find(|key| key.span == flaw.span);
        callee.zip(key).is_some_and(|(callee, key)| callee.has_input(key.text))
    })
}
