use osdc_analysis::Context;
use osdc_analysis::evidence::{Evidence, key_span};
use osdc_flow::{Piece, Plan, Run};
use osdc_graph::{Job, Origin, Presence, Workflow};
use osdc_report::{Finding, Safety};
use osdc_syntax::edit::New;

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    findings.extend(plan.runs.iter().filter_map(|run| report(cx, run)));
}

/// Whether the address is that of an image which the repository builds itself, and tags with nothing but the hash.
fn is_own_image(cx: &Context<'_>, address: &str) -> bool {
    let images = &cx.contract.ci_images;
    let path = address.strip_prefix(&images.registry).and_then(|path| path.split_once('/'));
    path.is_some_and(|(repository, name)| {
        cx.project.name.as_ref().is_some_and(|own| own.name() == repository)
            && (name.starts_with(&images.short_prefix) || !name.contains(':'))
            && cx.project.sources().presence(&Origin::Local, &cx.contract.files.image_script) == Presence::File
    })
}

fn report<'a>(cx: &Context<'a>, run: &Run<'a>) -> Option<Finding> {
    let image = run.image.filter(|_| run.has_container())?;
    let (is_own, image) = (is_own_image(cx, image.shown), image.name);

    let is_hex_hash = |tail: &str| tail.len() >= 40 && tail.bytes().all(|byte| byte.is_ascii_hexdigit());
    let tail = image.pieces.iter().rfind(|piece| !piece.text.is_empty())?;
    if tail.is_hole() || tail.text.rsplit(['-', ':']).next().is_some_and(is_hex_hash) || !cx.is_on_osdc(run) {
        return None;
    }
    // With no registry at all, it is `unexpanded-image` that applies.
    let mark = &cx.contract.ci_images.short_prefix;
    let named = image.pieces.iter().find(|piece| piece.text.contains(mark) && !image.shown().starts_with(mark));
    let piece = *named.or(is_own.then_some(tail)).filter(|_| is_own || cx.shared().has_hash)?;
    let written = cx.blame(run.leg, Some(piece));
    let workflow = cx.file_at(written).workflow()?;
    let job = workflow.job_at(written)?;
    let callee = cx.project.callee(job).map(|(_, interface)| interface);
    let finding = match callee {
        Some(interface) if interface.has_input(&cx.names().hash) => left_out(cx, workflow, job, piece),
        // It builds the address itself and has no way to take a hash.
        Some(interface) if interface.has_input(&cx.names().image_name) => return None,
        _ => spelled_out(cx, workflow, job, tail),
    };
    let finding = finding
        .in_run(run, run.scenario)
        .following(Some(piece), key_span(run.leg.job, &["container"]), format!("pulls `{image}`"))
        .consequence("the pull fails with `manifest unknown`, or gets a stale image");
    Some(finding)
}

fn left_out<'a>(cx: &Context<'a>, workflow: &'a Workflow<'a>, job: &'a Job<'a>, image: Piece<'a>) -> Finding {
    let hash = &cx.names().hash;
    let span = job.input(hash).map(|entry| entry.span).or(image.at.map(|at| at.span())).unwrap_or(job.inputs_head());
    let finding = Finding::error(span, format!("`{}` runs on OSDC without `{hash}`", job.id.text))
        .label("the image's tag needs the hash")
        .help(format!("pass the determinator's `{hash}` output"));
    let Some(determinator) = cx.determinator_for(workflow, job) else { return finding };
    let input = cx.set_input(job, &cx.names().hash, cx.determinator_output(determinator.id.text, &cx.names().hash));
    let edge = cx.edge_to(job, determinator);
    let safety = if edge.is_some() { Safety::Unsafe } else { Safety::Safe };
    finding.fix(safety, format!("pass `{hash}`"), std::iter::once(input).chain(edge))
}

fn spelled_out<'a>(cx: &Context<'a>, workflow: &'a Workflow<'a>, job: &'a Job<'a>, tail: &Piece<'a>) -> Finding {
    let (hash, image) = (&cx.names().hash, &cx.names().image);
    let entry = job.input(image);
    let span = entry.map(|entry| entry.value.span()).or(tail.at.map(|at| at.span())).unwrap_or(job.id.span);
    let finding = Finding::error(span, format!("`{}` spells out a CI image without its hash", job.id.text));
    let gives_image =
        |build: &&Job<'a>| cx.project.callee(build).is_some_and(|(_, it)| it.output(&cx.names().image).is_some());
    let needs = job.needs.iter().filter_map(|need| workflow.jobs.get(need.job?));
    let build = needs.filter(gives_image).collect::<Vec<_>>();
    let editor = cx.editor_at(span);
    match (build.as_slice(), entry.and_then(|entry| entry.value.scalar()), cx.determinator_for(workflow, job)) {
        // A build with a matrix has one image for all its rows.
        ([build], Some(_), _) if build.matrix.is_none() => {
            let output = New::text(format!("${{{{ needs.{}.outputs.{image} }}}}", build.id.text));
            let edit = cx.set_input(job, &cx.names().image, output);
            finding.help(format!("take the image from the build's `{image}` output")).fix(
                Safety::Safe,
                "use the build's image",
                [edit],
            )
        }
        (_, scalar, determinator) => {
            let container = job.image().and_then(|image| image.scalar());
            let edit = scalar
                .or(container)
                .zip(determinator.filter(|it| job.needs_directly(it) && cx.shared().has_hash))
                .and_then(|(scalar, determinator)| {
                    let end = scalar.text.len();
                    editor.replace_part(
                        scalar.at((end..end).into()),
                        &format!("-${{{{ needs.{}.outputs.{hash} }}}}", determinator.id.text),
                    )
                });
            if determinator.is_none() {
                let folder = &cx.contract.migration.script_call.default_image_folder;
                return finding
                    .help(format!("end the tag with `git rev-parse HEAD:{folder}`, as an earlier job outputs it"));
            }
            // On the EC2 lane the hash is added for the job, so it must not be there twice.
            let safety = if job.input(&cx.names().lane).is_some() { Safety::Unsafe } else { Safety::Safe };
            finding.help(format!("append `-` and the determinator's `{hash}` output")).fix(
                safety,
                "append the hash",
                [edit],
            )
        }
    }
}
