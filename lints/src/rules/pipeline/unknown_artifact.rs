use osdc_analysis::Context;
use osdc_analysis::evidence::{Evidence, choices};
use osdc_analysis::pipeline::artifacts::{ArtifactName, Unavailable, Unknown, unknown};
use osdc_analysis::pipeline::{job_beside, names_of};
use osdc_flow::Plan;
use osdc_report::{Finding, Severity};
use osdc_syntax::nearest;

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    for Unknown { download, name, scenario, is_sure, cause, offered } in unknown(cx, plan) {
        let (written, shown, leg) = (download.span(cx, name), name.shown(), download.leg());
        // A callee cannot mend what its caller's `needs` lack.
        let caller =
            if let Unavailable::Unordered(upload) = cause { Some(job_beside(leg, upload.leg())) } else { None };
        let call = caller.filter(|job| !job.span().contains(written)).and_then(|job| job.uses.as_ref());
        let span = call.map(|uses| uses.scalar.span).filter(|span| cx.is_local(*span)).unwrap_or(written);
        let finding = match name {
            ArtifactName::Glob(_) => {
                Finding::warning(span, format!("no artifact that is uploaded earlier matches `{shown}`"))
                    .consequence("nothing is downloaded, and the later steps lack their files")
            }
            _ => Finding::error(span, format!("no artifact `{shown}` is uploaded before this download"))
                .consequence("the step fails, as the artifact is not found"),
        };
        let finding = match cause {
            Unavailable::NeverUploaded if let Some((input, token)) = download.ignored_input() => {
                finding.help(format!("pass `{token}`, without which `{input}` is ignored"))
            }
            Unavailable::Deleted(merge) => finding
                .related(merge.step.step.head(), "this merges it into another, and deletes it")
                .help("download the merged artifact"),
            Unavailable::NeverUploaded => {
                let names = || offered.iter().map(String::as_str);
                // A name that a matrix fills in is near those of all the other rows.
                let near = name.text().sole_place().and_then(|_| nearest(&shown, names()));
                finding.help(choices(near, "earlier uploads", names()))
            }
            Unavailable::Skipped(upload) => finding
                .related(upload.step.step.head(), "this upload is skipped")
                .help("give the download and the upload the same condition"),
            Unavailable::Elsewhere(upload) => finding
                .related(upload.step.step.head(), "this uploads it to another store")
                .help("download it from where it is uploaded to"),
            Unavailable::Unordered(upload) if upload.leg() == leg => {
                finding.related(upload.step.step.head(), "this uploads it later").help("move the download below it")
            }
            Unavailable::Unordered(upload) => {
                let (own, other) = names_of(leg, upload.leg());
                let help = match own == other {
                    true => "rows run side by side, so download it in a job that needs this one".to_owned(),
                    false => format!("if that upload is the one meant, add `{other}` to the `needs` of `{own}`"),
                };
                finding
                    .at_most(Severity::Warning)
                    .related(upload.step.step.head(), format!("`{other}` uploads it, but is not waited for"))
                    .consequence("the artifact is missing whenever this job gets here first")
                    .help(help)
            }
        };
        let most = match is_sure {
            _ if scenario.needs_blank_input() => Severity::Note,
            true => Severity::Error,
            false => Severity::Warning,
        };
        let head = download.step.step.head();
        let top = leg.top().job;
        let finding = finding
            .at_most(most)
            .scenario(scenario)
            .through_calls(leg)
            .related((!top.span().contains(span)).then_some(top.id.span), "in this call");
        findings
            .push(finding.related((!download.step.step.node.span().contains(span)).then_some(head), "the download"));
    }
}
