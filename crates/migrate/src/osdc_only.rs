//! Finishes a caller once the shared workflows have dropped `use-arc`.

use osdc_analysis::Context;
use osdc_analysis::playbook::toolchain::Tool;
use osdc_fleet::Fleet;
use osdc_flow::{Era, Plan, Run, Source};
use osdc_graph::Job;
use osdc_syntax::edit::New;

use crate::Request;
use crate::labels::Translation;
use crate::machine_labels::{MachineLabel, prefixes_in};
use crate::work::{Progress, Work};

pub(crate) fn works<'a>(cx: &Context<'a>, plans: &[Plan<'a>], request: &Request<'_>) -> Result<Vec<Work<'a>>, String> {
    if cx.shared().era != Some(Era::OsdcOnly) {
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
    let cx = work.cx;
    let (checked, skipped) = (&cx.names().checked_experiments, &cx.names().skipped_experiments);
    let (osdc, default) = (&cx.contract.determinator.osdc_experiment, &cx.contract.determinator.default_experiment);
    let (job, editor, experiments) = (work.job, work.editor(), cx.experiments(work.job));
    let lists = [(checked, experiments.checked.as_deref().unwrap_or_default()), (skipped, &experiments.opted_out)];
    for (input, names) in lists.into_iter().filter(|(_, names)| names.contains(osdc)) {
        // With no list at all, `lf` would be considered.
        let is_last = input == checked && names.len() == 1 && job.input(skipped).is_none();
        match job.input(input).filter(|_| is_last && work.declares(skipped)) {
            Some(entry) => work.change(
                format!("opt out of `{default}` instead of considering `{osdc}`"),
                [editor.replace_scalar(entry.key, skipped), cx.set_input(job, input, New::text(default))],
            )?,
            None => work.change(format!("drop `{osdc}` from `{input}`"), [cx.drop_experiment(job, input, osdc)])?,
        }
    }
    Ok(())
}

fn finish<'a>(work: &mut Work<'a>, plan: &Plan<'a>, request: &Request<'_>) -> Progress {
    let (cx, job, runs) = (work.cx, work.job, plan.runs_of_job(work.job));
    let determinator = cx.determinator_for(work.workflow, job);
    let is_pod = runs.iter().any(Run::has_container);
    if cx.project.callee(job).is_some() && !work.declares(&cx.names().lane) {
        let has_ecr_role =
            is_pod && work.written(&cx.names().role).is_some_and(|role| role.ends_with(&cx.contract.aws.ecr_role));
        let retired = [&*cx.names().lane, &cx.names().shadow_matrix]
            .into_iter()
            .chain(Tool::ALL.map(|tool| tool.input(cx.names())))
            .filter(|input| !work.declares(input));
        work.drop_inputs(&retired.chain(has_ecr_role.then_some(&*cx.names().role)).collect::<Vec<_>>())?;
    }
    let follows = determinator
        .filter(|it| job.needs_directly(it))
        .map(|it| cx.determinator_output(it.id.text, &cx.names().picked_prefix));
    let is_guarded = |text: &str| determinator.is_some_and(|it| text.contains(&cx.ec2_prefix(it.id.text)));
    let lacks_prefix =
        |run: &Run<'a>| run.has_container() && cx.catalogue.split_prefix(&run.label().shown()).0.is_empty();
    let gets_prefix = job.input(&cx.names().image_name).is_some()
        && work.declares(&cx.names().prefix)
        && (work.written(&cx.names().prefix).is_some_and(is_guarded) || runs.iter().any(lacks_prefix));
    if gets_prefix {
        work.pass(&cx.names().prefix, follows.unwrap_or(New::text(cx.usual_prefix())))?;
    }
    if let Some(determinator) =
        determinator.filter(|_| is_pod && work.declares(&cx.names().hash) && job.input(&cx.names().hash).is_none())
    {
        work.change(format!("need `{}`", determinator.id.text), cx.edge_to(job, determinator))?;
        work.pass(&cx.names().hash, cx.determinator_output(determinator.id.text, &cx.names().hash))?;
    }
    for run in runs {
        match run.has_container() {
            true if !cx.shared().has_mapper => write_label(work, run, request, gets_prefix)?,
            true => {}
            false => drop_prefix(work, run)?,
        }
    }
    for read in
        job.references.iter().filter(|it| it.output_of("needs").is_some_and(|(_, output)| output.is(&cx.names().lane)))
    {
        match prefixes_in(&work.cx, read.scalar)
            .find(|range| range.contains(read.place().range) && is_guarded(range.of(read.scalar.text)))
        {
            _ if work.has_replaced(read.span()) => {}
            Some(_)
                if is_pod
                    || !runs.is_empty() && job.input(&cx.names().image_name).is_some() && !cx.shared().has_mapper => {}
            Some(range) => work.change(
                "drop the prefix, which is never an EC2 one now",
                [work.editor().replace_part(read.scalar.at(range), "")],
            )?,
            None => work.gaps.push(format!("it still reads `{}`, which is empty now", cx.names().lane)),
        }
    }
    Ok(())
}

fn write_label<'a>(work: &mut Work<'a>, run: &Run<'a>, request: &Request<'_>, gets_prefix: bool) -> Progress {
    let cx = work.cx;
    let Some(machine) =
        MachineLabel::of(&work.cx, run.label())?.filter(|machine| machine.place.scalar.span.file == work.workflow.file)
    else {
        return Ok(());
    };
    let translation = request.labels.translate(&work.cx, machine.name);
    let (prefix, name) = work.runner_for(machine.name, &translation);
    let joins_prefix = run
        .leg
        .job
        .runs_on
        .and_then(|it| it.scalar())
        .is_some_and(|it| prefixes_in(&work.cx, it).next().is_some() && it.span != machine.place.scalar.span);
    let written = machine.with_prefix(&work.cx);
    let follows = written != machine.place
        && !written.text().contains(&cx.names().lane)
        && matches!(translation, Translation::Runner { is_meta_only: false, .. });
    match joins_prefix
        || gets_prefix
            && work.job.input(&cx.names().runner).is_some_and(|it| it.span.contains(machine.place.scalar.span))
        || follows
    {
        true => work.relabel(machine.name, machine.place, &name),
        false => work.relabel(machine.name, written, &format!("{prefix}{name}")),
    }
}

/// The determinator's prefix is always an OSDC one now, under which Windows and partners' labels do not exist.
fn drop_prefix<'a>(work: &mut Work<'a>, run: &Run<'a>) -> Progress {
    let (cx, label, shown) = (work.cx, run.label(), run.label().shown());
    let (prefix, name) = work.cx.catalogue.split_prefix(&shown);
    let passed = label
        .pieces
        .first()
        .filter(|piece| piece.source == Source::Prefix)
        .map(|piece| piece.trail.hops())
        .unwrap_or_default();
    if prefix.is_empty()
        || passed.is_empty()
        || matches!(Fleet::of(name, &cx.contract.prefixes), Fleet::Osdc | Fleet::Other)
    {
        return Ok(());
    }
    let beside = label
        .pieces
        .last()
        .and_then(|piece| piece.at)
        .and_then(|at| Some(at.scalar.at(prefixes_in(&work.cx, at.scalar).find(|it| it.end == at.range.start)?)));
    let as_input =
        || work.job.input(&cx.names().prefix).and_then(|entry| entry.value.scalar()).map(|scalar| scalar.place());
    match beside.filter(|place| place.scalar.span.file == work.workflow.file).or_else(as_input) {
        Some(place) if !work.has_replaced(place.span()) => {
            work.change(format!("drop the OSDC prefix from `{name}`"), [work.editor().replace_part(place, "")])
        }
        _ => Ok(()),
    }
}
