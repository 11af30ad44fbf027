use osdc_flow::{Piece, Plan, Run};
use osdc_graph::{Job, Workflow};
use osdc_report::{Finding, Safety};
use osdc_syntax::edit::New;

use crate::evidence::{Evidence, key_span};
use crate::playbook::{CI_IMAGE, HASH, determinator_output};
use crate::{Context, edits};

pub(crate) fn check<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    if cx.contract.has_hash {
        findings.extend(plan.runs.iter().filter_map(|run| report(cx, run)));
    }
}

fn report<'a>(cx: &Context<'a>, run: &Run<'a>) -> Option<Finding> {
    let image = run.image.filter(|_| run.has_container())?.name;
    let is_hex_hash = |tail: &str| tail.len() >= 40 && tail.bytes().all(|byte| byte.is_ascii_hexdigit());
    let tail = image.pieces.iter().rfind(|piece| !piece.text.is_empty())?;
    if tail.is_hole() || tail.text.rsplit('-').next().is_some_and(is_hex_hash) || !cx.is_on_osdc(run) {
        return None;
    }
    // With no registry at all, it is `unexpanded-image` that applies.
    let piece =
        *image.pieces.iter().find(|piece| piece.text.contains(CI_IMAGE) && !image.shown().starts_with(CI_IMAGE))?;
    let written = cx.blame(run.leg, Some(piece));
    let workflow = cx.file_at(written).workflow()?;
    let job = workflow.job_at(written)?;
    let callee = cx.project.callee(job).map(|(_, interface)| interface);
    let finding = match callee {
        Some(interface) if interface.has_input(HASH) => left_out(cx, workflow, job, piece),
        // It builds the address itself and has no way to take a hash.
        Some(interface) if interface.has_input("docker-image-name") => return None,
        _ => spelled_out(cx, workflow, job, tail),
    };
    let finding = finding
        .in_run(run, run.scenario)
        .following(Some(piece), key_span(run.leg.job, &["container"]), format!("pulls `{image}`"))
        .consequence("the pull fails with `manifest unknown`, or gets a stale image");
    Some(finding)
}

fn left_out<'a>(cx: &Context<'a>, workflow: &'a Workflow<'a>, job: &'a Job<'a>, image: Piece<'a>) -> Finding {
    let span = job.input(HASH).map(|entry| entry.span).or(image.at.map(|at| at.span())).unwrap_or(job.inputs_head());
    let finding = Finding::error(span, format!("`{}` runs on OSDC without `{HASH}`", job.id.text))
        .label("the image's tag needs the hash")
        .help(format!("pass the determinator's `{HASH}` output"));
    let Some(determinator) = cx.determinator_for(workflow, job) else { return finding };
    let input = edits::set_input(cx.editor_at(span), job, HASH, determinator_output(determinator.id.text, HASH));
    let edge = cx.edge_to(job, determinator);
    let safety = if edge.is_some() { Safety::Unsafe } else { Safety::Safe };
    finding.fix(safety, format!("pass `{HASH}`"), std::iter::once(input).chain(edge))
}

fn spelled_out<'a>(cx: &Context<'a>, workflow: &'a Workflow<'a>, job: &'a Job<'a>, tail: &Piece<'a>) -> Finding {
    let entry = job.input("docker-image");
    let span = entry.map(|entry| entry.value.span()).or(tail.at.map(|at| at.span())).unwrap_or(job.id.span);
    let finding = Finding::error(span, format!("`{}` spells out a CI image without its hash", job.id.text));
    let gives_image =
        |build: &&Job<'a>| cx.project.callee(build).is_some_and(|(_, it)| it.output("docker-image").is_some());
    let needs = job.needs.iter().filter_map(|need| workflow.jobs.get(need.job?));
    let build = needs.filter(gives_image).collect::<Vec<_>>();
    let editor = cx.editor_at(span);
    match (build.as_slice(), entry.and_then(|entry| entry.value.scalar()), cx.determinator_for(workflow, job)) {
        // A build with a matrix has one `docker-image` output for all its rows.
        ([build], Some(_), _) if build.matrix.is_none() => {
            let output = New::text(format!("${{{{ needs.{}.outputs.docker-image }}}}", build.id.text));
            let edit = edits::set_input(editor, job, "docker-image", output);
            finding.help("take the image from the build's `docker-image` output").fix(
                Safety::Safe,
                "use the build's image",
                [edit],
            )
        }
        (_, scalar, determinator) => {
            let container = job.container.and_then(|container| container.get("image").unwrap_or(container).scalar());
            let edit = scalar.or(container).zip(determinator.filter(|it| job.needs_directly(it))).and_then(
                |(scalar, determinator)| {
                    let end = scalar.text.len();
                    editor.replace_part(
                        scalar.at((end..end).into()),
                        &format!("-${{{{ needs.{}.outputs.{HASH} }}}}", determinator.id.text),
                    )
                },
            );
            // On the EC2 lane the hash is added for the job, so it must not be there twice.
            let safety = if job.input(crate::playbook::USE_ARC).is_some() { Safety::Unsafe } else { Safety::Safe };
            finding.help(format!("append `-` and the determinator's `{HASH}` output")).fix(
                safety,
                "append the hash",
                [edit],
            )
        }
    }
}
