//! Finishes a caller once the shared workflows have dropped `use-arc`.

use osdc_fleet::Fleet;
use osdc_flow::{Era, Experiments, Plan, Run, Source};
use osdc_graph::Job;
use osdc_lints::playbook::toolchain::Tool;
use osdc_lints::playbook::{ECR_ROLE, HASH, PREFIX, ROLE_INPUT, USE_ARC, determinator_output};
use osdc_lints::{Context, edits};
use osdc_syntax::edit::New;

use crate::Request;
use crate::labels::{Translation, usual_prefix};
use crate::sites::{Site, prefixes_in};
use crate::work::{Progress, Work};

pub(crate) fn works<'a>(cx: &Context<'a>, plans: &[Plan<'a>], request: &Request<'_>) -> Result<Vec<Work<'a>>, String> {
    if cx.contract.era != Some(Era::OsdcOnly) {
        return Err("the shared workflows here still have an EC2 lane, or there are none; use `--to dial-up`, `opt-in` or `container`".to_owned());
    }
    let mut works = Vec::new();
    for plan in plans.iter().filter(|plan| (request.wanted)(cx.project.file(plan.workflow.file))) {
        let is_asked = |job: &'a Job<'a>| {
            let with_builds = |job| cx.builds_of(plan.workflow, job).into_iter().chain([job]).map(|it| it.index);
            let mut named = plan.workflow.jobs.iter().filter(|named| request.includes(named));
            named.any(|named| with_builds(named).any(|index| with_builds(job).any(|own| own == index)))
        };
        for job in plan.workflow.jobs.iter().filter(|job| is_asked(job) || cx.calls_determinator(job)) {
            works.push(Work::on(cx, plan.workflow, job, |work| match cx.calls_determinator(job) {
                true => drop_experiment(work),
                false => finish(work, plan, request),
            }));
        }
    }
    Ok(works)
}

fn drop_experiment(work: &mut Work<'_>) -> Progress {
    let (job, editor, experiments) = (work.job, work.editor(), Experiments::of(work.job));
    let lists = [
        ("check_experiments", experiments.checked.as_deref().unwrap_or_default()),
        ("opt_out_experiments", &experiments.opted_out),
    ];
    for (input, names) in lists.into_iter().filter(|(_, names)| names.iter().any(|name| name == "arc")) {
        // With no list at all, `lf` would be considered.
        let is_last = input == "check_experiments" && names.len() == 1 && job.input("opt_out_experiments").is_none();
        match job.input(input).filter(|_| is_last && work.declares("opt_out_experiments")) {
            Some(entry) => work.change(
                "opt out of `lf` instead of considering `arc`",
                [
                    editor.replace_scalar(entry.key, "opt_out_experiments"),
                    edits::set_input(editor, job, input, New::text("lf")),
                ],
            )?,
            None => {
                work.change(format!("drop `arc` from `{input}`"), [edits::drop_experiment(editor, job, input, "arc")])?
            }
        }
    }
    Ok(())
}

fn finish<'a>(work: &mut Work<'a>, plan: &Plan<'a>, request: &Request<'_>) -> Progress {
    let (cx, job, runs) = (work.cx, work.job, plan.runs_of_job(work.job));
    let determinator = cx.determinator_for(work.workflow, job);
    let is_pod = runs.iter().any(Run::has_container);
    if cx.project.callee(job).is_some() && !work.declares(USE_ARC) {
        let has_ecr_role = is_pod && work.written(ROLE_INPUT).is_some_and(|role| role.ends_with(ECR_ROLE));
        let retired = [USE_ARC, "test-matrix-osdc"]
            .into_iter()
            .chain(Tool::ALL.map(Tool::input))
            .filter(|input| !work.declares(input));
        work.drop_inputs(&retired.chain(has_ecr_role.then_some(ROLE_INPUT)).collect::<Vec<_>>())?;
    }
    let follows =
        determinator.filter(|it| job.needs_directly(it)).map(|it| determinator_output(it.id.text, "label-type"));
    let is_guarded = |text: &str| determinator.is_some_and(|it| text.contains(&edits::ec2_prefix(it.id.text)));
    let lacks_prefix =
        |run: &Run<'a>| run.has_container() && cx.catalogue.split_prefix(&run.label().shown()).0.is_empty();
    let gets_prefix = job.input("docker-image-name").is_some()
        && work.declares(PREFIX)
        && (work.written(PREFIX).is_some_and(is_guarded) || runs.iter().any(lacks_prefix));
    if gets_prefix {
        work.pass(PREFIX, follows.unwrap_or(New::text(usual_prefix(&cx))))?;
    }
    if let Some(determinator) = determinator.filter(|_| is_pod && work.declares(HASH) && job.input(HASH).is_none()) {
        work.change(format!("need `{}`", determinator.id.text), cx.edge_to(job, determinator))?;
        work.pass(HASH, determinator_output(determinator.id.text, HASH))?;
    }
    for run in runs {
        match run.has_container() {
            true if !cx.contract.has_mapper => write_label(work, run, request, gets_prefix)?,
            true => {}
            false => drop_prefix(work, run)?,
        }
    }
    for read in job.references.iter().filter(|it| it.output_of("needs").is_some_and(|(_, output)| output.is(USE_ARC))) {
        match prefixes_in(read.scalar)
            .find(|range| range.contains(read.place().range) && is_guarded(range.of(read.scalar.text)))
        {
            _ if work.has_replaced(read.span()) => {}
            Some(_)
                if is_pod
                    || !runs.is_empty() && job.input("docker-image-name").is_some() && !cx.contract.has_mapper => {}
            Some(range) => work.change(
                "drop the prefix, which is never an EC2 one now",
                [work.editor().replace_part(read.scalar.at(range), "")],
            )?,
            None => work.gaps.push(format!("it still reads `{USE_ARC}`, which is empty now")),
        }
    }
    Ok(())
}

fn write_label<'a>(work: &mut Work<'a>, run: &Run<'a>, request: &Request<'_>, gets_prefix: bool) -> Progress {
    let Some(site) = Site::of(&work.cx, run.label())?.filter(|site| site.place.scalar.span.file == work.workflow.file)
    else {
        return Ok(());
    };
    let translation = request.labels.translate(&work.cx, site.name);
    let (prefix, name) = work.runner_for(site.name, &translation);
    let joins_prefix = run
        .leg
        .job
        .runs_on
        .and_then(|it| it.scalar())
        .is_some_and(|it| prefixes_in(it).next().is_some() && it.span != site.place.scalar.span);
    let written = site.with_prefix();
    let follows = written != site.place
        && !written.text().contains(USE_ARC)
        && matches!(translation, Translation::Runner { is_meta_only: false, .. });
    match joins_prefix
        || gets_prefix && work.job.input("runner").is_some_and(|it| it.span.contains(site.place.scalar.span))
        || follows
    {
        true => work.relabel(site.name, site.place, &name),
        false => work.relabel(site.name, written, &format!("{prefix}{name}")),
    }
}

/// The determinator's prefix is always an OSDC one now, under which Windows and partners' labels do not exist.
fn drop_prefix<'a>(work: &mut Work<'a>, run: &Run<'a>) -> Progress {
    let (label, shown) = (run.label(), run.label().shown());
    let (prefix, name) = work.cx.catalogue.split_prefix(&shown);
    let passed = label
        .pieces
        .first()
        .filter(|piece| piece.source == Source::Prefix)
        .map(|piece| piece.trail.hops())
        .unwrap_or_default();
    if prefix.is_empty() || passed.is_empty() || matches!(Fleet::of(name), Fleet::Osdc | Fleet::Other) {
        return Ok(());
    }
    let beside = label
        .pieces
        .last()
        .and_then(|piece| piece.at)
        .and_then(|at| Some(at.scalar.at(prefixes_in(at.scalar).find(|it| it.end == at.range.start)?)));
    let as_input = || work.job.input(PREFIX).and_then(|entry| entry.value.scalar()).map(|scalar| scalar.place());
    match beside.filter(|place| place.scalar.span.file == work.workflow.file).or_else(as_input) {
        Some(place) if !work.has_replaced(place.span()) => {
            work.change(format!("drop the OSDC prefix from `{name}`"), [work.editor().replace_part(place, "")])
        }
        _ => Ok(()),
    }
}
