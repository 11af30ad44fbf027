use osdc_graph::{File, Job};
use osdc_report::{Finding, Safety};
use osdc_syntax::edit::New;

use crate::Context;

pub(crate) fn check<'a>(cx: &Context<'a>, file: &'a File<'a>, findings: &mut Vec<Finding>) {
    for job in file.jobs().iter().filter(|job| job.uses.is_some() && !job.inherits_secrets()) {
        let Some(finding) = required(cx, job).or_else(|| named_for_script(job)).or_else(|| undeclared(cx, job)) else {
            continue;
        };
        let inherit = job
            .node
            .get("secrets")
            .is_none()
            .then(|| file.editor().insert(job.node, &["uses"], "secrets", &New::text("inherit")));
        findings.push(finding.fix(Safety::Unsafe, "pass the secrets on", [inherit.flatten()]));
    }
}

fn is_passed(job: &Job<'_>, name: &str) -> bool {
    job.node.get("secrets").is_some_and(|secrets| secrets.get(name).is_some())
}

fn required<'a>(cx: &Context<'a>, job: &Job<'a>) -> Option<Finding> {
    let ((callee, interface), uses) = (cx.project.callee(job)?, job.uses.as_ref()?);
    let secret = interface
        .secrets
        .iter()
        .find(|it| it.required && !is_passed(job, it.name.text) && cx.project.file(callee.file).is_exact)?;
    let finding =
        Finding::error(uses.scalar.span, format!("`{}` requires the secret `{}`", uses.short_name(), secret.name.text))
            .related(secret.name.span, "required here")
            .consequence("GitHub refuses the whole workflow")
            .help("pass it under `secrets`, or write `secrets: inherit`");
    Some(finding)
}

fn named_for_script(job: &Job<'_>) -> Option<Finding> {
    let entry = job.input("secrets-env").filter(|_| job.node.get("secrets").is_none())?;
    let name = entry.value.literal()?.split_whitespace().find(|name| *name != "GITHUB_TOKEN")?;
    let finding = Finding::warning(entry.span, format!("`secrets-env` names `{name}`, but the call passes no secrets"))
        .consequence(format!("`$SECRET_{name}` is silently empty in the script"))
        .help("add `secrets: inherit`, or drop `secrets-env` if the script does not need it");
    Some(finding)
}

/// A secret that the callee does not declare can only be inherited, or come from an environment.
fn undeclared<'a>(cx: &Context<'a>, job: &Job<'a>) -> Option<Finding> {
    let ((callee, interface), uses) = (cx.project.callee(job)?, job.uses.as_ref()?);
    let is_unconditional = |inner: &&Job<'a>| {
        inner.condition.is_none() && inner.needs.is_empty() && inner.node.get("environment").is_none()
    };
    let steps =
        callee.jobs.iter().filter(is_unconditional).flat_map(|inner| inner.steps.iter().map(move |step| (inner, step)));
    let scripts = steps
        .filter(|(_, step)| step.condition.is_none() && !step.continues_on_error())
        .filter_map(|(inner, step)| Some((inner, step.node.get("run")?)));
    let reads = scripts.flat_map(|(inner, script)| inner.references_in(script));
    let (read, name) = reads
        .filter_map(|it| Some((it, it.member_of("secrets")?)))
        .find(|(_, name)| !name.is("GITHUB_TOKEN") && interface.secret(name.text).is_none())?;
    let finding = Finding::warning(
        uses.scalar.span,
        format!("`{}` uses the secret `{}`, which this call does not pass", uses.short_name(), name.text),
    )
    .related(read.span(), "used here")
    .consequence("the secret is silently empty")
    .help("write `secrets: inherit`, or declare the secret in the callee and pass it");
    Some(finding)
}
