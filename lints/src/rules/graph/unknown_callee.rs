use osdc_analysis::Context;
use osdc_analysis::other_ref::at_other_ref;
use osdc_contract::Retirement;
use osdc_graph::{File, Origin, Target, Uses, WORKFLOW_FOLDER};
use osdc_report::{Finding, Severity};

pub(crate) fn check_file<'a>(cx: &Context<'a>, file: &'a File<'a>, findings: &mut Vec<Finding>) {
    for uses in file.jobs().iter().filter_map(|job| job.uses.as_ref()) {
        let finding = missing(cx, uses, "workflow").or_else(|| misplaced(uses)).or_else(|| not_reusable(cx, uses));
        findings.extend(finding.map(|finding| finding.consequence("GitHub refuses the whole workflow")));
    }
    for (step, uses) in file.steps().filter_map(|step| Some((step, step.uses.as_ref()?))) {
        let may_be_written = || match uses.target() {
            Target::Missing { origin: Origin::Local, path, .. } => {
                uses.is_relative() && cx.may_write_action(file, step, path)
            }
            _ => false,
        };
        let finding = retired(cx, uses).or_else(|| missing(cx, uses, "action").filter(|_| !may_be_written()));
        findings.extend(finding.map(|finding| match finding.severity {
            Severity::Note if finding.consequence.is_some() => finding,
            _ => finding.consequence("the job fails when it reaches the action"),
        }));
    }
}

fn misplaced(uses: &Uses<'_>) -> Option<Finding> {
    uses.is_outside_workflows().then(|| {
        Finding::error(uses.scalar.span, format!("GitHub does not look for a workflow at `{}`", uses.name))
            .help(format!("a called workflow is a `.yml` or `.yaml` file directly in `{WORKFLOW_FOLDER}`"))
    })
}

fn retired(cx: &Context<'_>, uses: &Uses<'_>) -> Option<Finding> {
    let Retirement { below, since, offer, .. } = cx.contract.actions.of(uses.name).retirement(uses.git_ref()?)?;
    let (span, name) = (uses.scalar.span, uses.name);
    let finding = match cx.is_to_come(since) {
        true => Finding::note(span, format!("this version of `{name}` will be retired on {since}"))
            .consequence("from then on, the job fails when it reaches the action"),
        false => Finding::error(span, format!("this version of `{name}` was retired on {since}")),
    };
    Some(finding.help(format!("use `v{}` or later", offer.unwrap_or(*below))))
}

fn missing(cx: &Context<'_>, uses: &Uses<'_>, what: &str) -> Option<Finding> {
    let (origin, path, near) = match uses.target() {
        Target::Missing { origin: Origin::Remote(remote), .. } if remote.is_absent(cx.project.sources()) => {
            let message = format!("{} has no branch or tag `{}`", remote.repo, remote.git_ref);
            return Some(
                Finding::error(uses.scalar.span, message).help("correct the ref, or run `osdc-lint sync` if it is new"),
            );
        }
        Target::Missing { origin, path, near } => (origin, path, near),
        Target::Unavailable { remote, path } if cx.project.lacks_at_other_ref(uses) => {
            let message = format!("there is no {what} `{path}` in {}", remote.repo);
            return Some(at_other_ref(uses, Finding::error(uses.scalar.span, message)));
        }
        _ => return None,
    };
    let place = match origin {
        Origin::Local => "this repository".to_owned(),
        Origin::Remote(remote) => remote.to_string(),
    };
    let help = match near {
        Some(near) if near.starts_with(&format!("{path}/")) => format!("rename `{near}` to `action.yml`"),
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("add the {what}, or correct the path"),
    };
    // The default branch may still have what this checkout lacks.
    let severity =
        if *origin == Origin::Local && uses.git_ref().is_some() { Severity::Warning } else { Severity::Error };
    Some(Finding::new(severity, uses.scalar.span, format!("there is no {what} `{path}` in {place}")).help(help))
}

fn not_reusable(cx: &Context<'_>, uses: &Uses<'_>) -> Option<Finding> {
    let file = cx.project.file(uses.file()?);
    let workflow = file.workflow().filter(|workflow| workflow.interface.is_none())?;
    let finding = Finding::error(uses.scalar.span, format!("`{}` is not a reusable workflow", file.name()))
        .related(workflow.triggers_head(), "no `workflow_call` here")
        .help("add `workflow_call` to its triggers");
    Some(cx.as_sure_as(uses, finding))
}
