use osdc_analysis::Context;
use osdc_analysis::job::{jobs, routes};
use osdc_flow::Plan;
use osdc_graph::{File, Job, Uses};
use osdc_report::{Finding, Safety};
use osdc_syntax::Span;
use osdc_syntax::edit::New;

pub(crate) fn check_file<'a>(cx: &Context<'a>, file: &'a File<'a>, findings: &mut Vec<Finding>) {
    for (job, uses) in
        file.jobs().iter().filter(|job| !job.inherits_secrets()).filter_map(|job| Some((job, job.uses.as_ref()?)))
    {
        let Some(finding) = required(cx, job).or_else(|| named_for_script(cx, job)).or_else(|| undeclared(cx, job))
        else {
            continue;
        };
        let inherit = (!job.passes_secrets())
            .then(|| file.editor().insert(job.node, &["uses"], "secrets", &New::text("inherit")));
        findings.push(cx.as_sure_as(uses, finding.fix(Safety::Unsafe, "pass the secrets on", [inherit.flatten()])));
    }
}

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    for job in jobs(cx, plan, |run| !run.dormant) {
        let call = job.leg().frame.caller.and_then(|call| call.job.uses.as_ref());
        if let Some((fault, uses)) = job.uninherited_secrets().first().zip(call) {
            let finding = not_passed(uses, fault.value.text(), fault.value.span());
            findings.push(cx.as_sure_as(uses, job.at_act(fault, finding)));
        }
    }
    for job in routes(cx, plan, |run| !run.dormant) {
        for fault in job.secrets_taken_for_variables() {
            let name = fault.value;
            let help = match cx.is_local(job.leg().job.id.span) {
                true => format!("add `{name}: ${{{{ secrets.{name} }}}}` to the step's `env`"),
                false => format!(
                    "name it in `{}`, and read `${}{name}`",
                    cx.names().script_secrets,
                    cx.contract.script_workflows.secret_prefix
                ),
            };
            let finding = Finding::warning(fault.span(), format!("nothing sets `${name}`; a secret is not a variable"));
            findings.push(job.at_act(&fault, finding.consequence("the command gets an empty value").help(help)));
        }
    }
}

fn required<'a>(cx: &Context<'a>, job: &Job<'a>) -> Option<Finding> {
    let ((_, interface), uses) = (cx.project.callee(job)?, job.uses.as_ref()?);
    let secret = interface.secrets.iter().find(|it| it.required && !job.passes_secret(it.name.text))?;
    let finding =
        Finding::error(uses.scalar.span, format!("`{}` requires the secret `{}`", uses.short_name(), secret.name.text))
            .related(secret.name.span, "required here")
            .consequence("GitHub refuses the whole workflow")
            .help("pass it under `secrets`, or write `secrets: inherit`");
    Some(finding)
}

fn named_for_script(cx: &Context<'_>, job: &Job<'_>) -> Option<Finding> {
    let (input, prefix) = (&cx.names().script_secrets, &cx.contract.script_workflows.secret_prefix);
    let entry = job.input(input).filter(|_| !job.passes_secrets())?;
    let name = entry.value.literal()?.split_whitespace().find(|name| *name != "GITHUB_TOKEN")?;
    let finding = Finding::warning(entry.span, format!("`{input}` names `{name}`, but the call passes no secrets"))
        .consequence(format!("`${prefix}{name}` is silently empty in the script"))
        .help(format!("add `secrets: inherit`, or drop `{input}` if the script does not need it"));
    Some(finding)
}

/// A secret that the callee does not declare can only be inherited, or come from an environment.
fn undeclared<'a>(cx: &Context<'a>, job: &Job<'a>) -> Option<Finding> {
    let ((callee, interface), uses) = (cx.project.callee(job)?, job.uses.as_ref()?);
    // Where the callee lists its secrets and no caller inherits, `undefined-property` asks it to list this one too.
    let is_callees_fault = |inner: &Job<'a>| {
        let file = cx.project.file(callee.file);
        file.is_local()
            && callee.listed_secrets(inner).is_some()
            && !cx.project.callers_of(file).any(|(_, it)| it.inherits_secrets())
    };
    let is_unconditional =
        |inner: &&Job<'a>| inner.condition.is_none() && inner.needs.is_empty() && inner.environment.is_none();
    let steps =
        callee.jobs.iter().filter(is_unconditional).flat_map(|inner| inner.steps.iter().map(move |step| (inner, step)));
    let scripts = steps
        .filter(|(_, step)| step.condition.is_none() && !step.continues_on_error())
        .filter_map(|(inner, step)| Some((inner, osdc_syntax::yaml::Node::Scalar(step.run?))));
    let reads = scripts.flat_map(|(inner, script)| inner.references_in(script).map(move |read| (inner, read)));
    let mut secrets = reads.filter_map(|(inner, read)| Some((inner, read, read.secret()?)));
    let (_, read, name) =
        secrets.find(|(inner, _, name)| interface.secret(name).is_none() && !is_callees_fault(inner))?;
    Some(not_passed(uses, name, read.span()))
}

fn not_passed(uses: &Uses<'_>, name: &str, read: Span) -> Finding {
    let message = format!("`{}` uses the secret `{name}`, which this call does not pass", uses.short_name());
    Finding::warning(uses.scalar.span, message)
        .related(read, "used here")
        .consequence("the secret is silently empty")
        .help("write `secrets: inherit`, or declare the secret in the callee and pass it")
}
