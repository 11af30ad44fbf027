//! Moves a job that has its own steps.

use osdc_analysis::edits;
use osdc_analysis::job::JobRuns;
use osdc_contract::{Family, Need};
use osdc_graph::Step;
use osdc_steps::Unwrapped;
use osdc_syntax::Span;
use osdc_syntax::edit::New;
use osdc_syntax::yaml::Entry;

use super::image::{self, NamedImage};
use super::scene::Scene;
use super::{docker, image_build, labels, machine, needs, packages, programs, python, role, settings, signs, twins};
use crate::work::{Progress, Stop, Work, hold};

/// What GitHub runs a step with on a machine. Plain `bash` would add `pipefail`.
const MACHINE_SHELL: &str = "bash -e {0}";

pub(super) fn migrate<'a>(work: &mut Work<'a>, scene: &Scene<'_, 'a>) -> Progress {
    let (cx, job) = (work.cx, work.job);
    let runs_on = job.node.entry("runs-on").ok_or(Stop::Skip(None))?;
    let labels = labels::relabel(work, scene, runs_on)?;
    if job.node.get("services").is_some() {
        return hold("it has `services`, which were started by the machine's Docker");
    }
    let builds_image = image_build::move_builds(work, scene)?;
    remove_ec2_steps(work, scene)?;
    machine::refuse(work, scene)?;
    let mut pulls = job.steps.iter().filter(|step| step.is(&cx.contract.steps.pull_image));
    let pulled =
        pulls.find_map(|step| Some(NamedImage::of(work, step, step.input(&cx.names().image)?.value.scalar()?, 0)));
    let named = docker::unwrap(work, scene, builds_image)?.or(pulled);
    if builds_image && named.is_some() {
        return image_build::hold_for_action(work, &cx.contract.migration.steps.local_build);
    }
    // That step builds a missing image, which is all that it is there for if the job does not run in it.
    let is_run_in = |step: &Step<'a>| match &named {
        Some(NamedImage::Calculated(own, _)) => own.head() == step.head(),
        other => matches!(other, Some(NamedImage::Unknown)),
    };
    if job.steps.iter().any(|step| step.is(&cx.contract.steps.calculate_image) && !is_run_in(step)) {
        return image_build::hold_for_action(work, &cx.contract.steps.calculate_image);
    }
    let image = match job.container {
        Some(container) => {
            let images: Vec<_> = scene.runs(job).iter().filter_map(|(_, run)| Some(run.image?.name)).collect();
            twins::equip(work, scene, &images, &[])?;
            container.get("image").unwrap_or(container).text().unwrap_or_default().to_owned()
        }
        None if builds_image => {
            let image = contain(work, cx.contract.migration.images.builder.clone(), &labels)?;
            programs::provide(work, scene, &image, false)?;
            machine::review(work, scene, &image);
            image
        }
        None => {
            let is_our_choice = named.is_none();
            let image = image::choose(work, scene, named, &labels)?;
            let image = contain(work, image, &labels)?;
            programs::provide(work, scene, &image, is_our_choice)?;
            packages::adapt(work, &image, is_our_choice)?;
            machine::review(work, scene, &image);
            image
        }
    };
    note_tested_actions(work);
    replace_lost_outputs(work, &image)?;
    for step in job.steps.iter().filter(|step| step.is("actions/setup-python") && job.container.is_none()) {
        python::use_uv(work, scene, step)?;
    }
    settings::apply(work, scene)?;
    signs::review(work, scene);
    role::assume(work, scene)
}

/// A pod takes an action from `main`, so a workflow that starts when the action changes would no longer try the change.
fn note_tested_actions(work: &mut Work<'_>) {
    for uses in work.job.steps.iter().filter_map(|step| step.uses.as_ref()) {
        if needs::tries_changes_to(work, uses) {
            work.gaps.push(format!("it tries changes to `{}`, which a pod would take from `main`", uses.short_name()));
        }
    }
}

fn contain(work: &mut Work<'_>, image: String, labels: &[String]) -> Progress<String> {
    let cx = work.cx;
    let gpus =
        labels.iter().any(|label| cx.catalogue.gpu(label).is_some()).then(|| ("options", New::text("--gpus all")));
    let container = New::map([("image", New::text(&image))].into_iter().chain(gpus));
    work.change(
        format!("run in `{image}`"),
        [work.editor().insert(work.job.node, &["runs-on"], "container", &container)],
    )?;
    if cx.image(&image).family != Some(Family::Alpine) {
        default_to_bash(work)?;
    }
    Ok(image)
}

fn remove_ec2_steps<'a>(work: &mut Work<'a>, scene: &Scene<'_, 'a>) -> Progress {
    let jobs = needs::runs(work, scene);
    let paths = jobs.first().map(JobRuns::steps).unwrap_or_default();
    let for_machines: Vec<Span> =
        paths.iter().filter(|it| it.may_need(Need::Machine)).map(|it| it.step.head()).collect();
    let (mut removals, mut has_work) = (Vec::new(), false);
    for step in &work.job.steps {
        let action = step.uses.as_ref().filter(|_| for_machines.contains(&step.head())).map(|uses| uses.short_name());
        match action {
            Some(what) => removals.push((step, what)),
            None => has_work |= !step.is("checkout"),
        }
    }
    let calculate = &work.cx.contract.steps.calculate_image;
    match !removals.is_empty() && !has_work {
        true if work.job.steps.iter().any(|step| step.is(calculate)) => image_build::hold_for_action(work, calculate),
        true => hold("all of its work is in steps that need a machine"),
        false => removals.into_iter().try_for_each(|(step, what)| work.remove_step(step, what)),
    }
}

/// Later steps may still name the image that a removed step worked out.
fn replace_lost_outputs(work: &mut Work<'_>, image: &str) -> Progress {
    let job = work.job;
    for (read, id) in job.references.iter().filter_map(|read| Some((read, read.member_of("steps")?))) {
        let is_removed =
            job.steps.iter().any(|step| step.id.is_some_and(|own| own.is(id.text) && work.has_replaced(own.span)));
        if !is_removed || work.has_replaced(read.span()) {
            continue;
        }
        if let Some((step, variable)) = idle_variable(work, read.span()) {
            let removal = edits::remove_under(work.editor(), step.node, "env", &[variable]);
            if removal.iter().all(Option::is_some) {
                work.change(format!("remove `{}`, which only Docker was given", variable.key.text), removal)?;
                continue;
            }
        }
        let mut expressions = read.scalar.template().into_iter().flat_map(|template| template.expressions());
        let whole = expressions.find(|(_, expr)| expr.path().is_some_and(|path| std::ptr::eq(path, read.path)));
        match whole.filter(|_| read.path.last().is_some_and(|name| name.is(&work.cx.names().image))) {
            Some((range, _)) => work.change(
                "name the job's image, not a step's",
                [work.editor().replace_part(read.scalar.at(range), image)],
            )?,
            None => return hold(format!("it reads `{}`, and that step works only on EC2", read.place().text())),
        }
    }
    Ok(())
}

/// The variable of a step that holds `read`, if that step did nothing but hand it to Docker.
fn idle_variable<'a>(work: &Work<'a>, read: Span) -> Option<(&'a Step<'a>, &'a Entry<'a>)> {
    let step = work.job.steps.iter().find(|step| step.node.span().contains(read))?;
    let variable = step.env?.entries().iter().find(|entry| entry.value.span().contains(read))?;
    let (run, name) = (step.script()?, variable.key.text);
    let is_idle = |it: &Unwrapped| it.program() == "set" || work.has_replaced(run.scalar.at(it.whole.range).span());
    let text = work.cx.file_at(read).text.get(step.node.span().range())?;
    // Once where it is set, and once as the image.
    (text.matches(name).count() == 2 && work.written_commands(run.tree).iter().all(is_idle))
        .then_some((step, variable))
        .filter(|_| !work.edits.iter().any(|edit| step.node.span().contains(edit.span) && edit.text.contains(name)))
}

/// Steps ran under bash on the machine, and would run under `sh` in a container.
fn default_to_bash(work: &mut Work<'_>) -> Progress {
    let (job, editor, bash) = (work.job, work.editor(), New::text(MACHINE_SHELL));
    let has_default = [job.node, work.workflow.root]
        .iter()
        .any(|owner| owner.get("defaults").and_then(|it| it.get("run")?.get("shell")).is_some());
    let needs_none =
        |step: &Step<'_>| step.run.is_none() || step.node.get("shell").is_some() || work.has_replaced(step.node.span());
    if has_default || job.steps.iter().all(needs_none) {
        return Ok(());
    }
    let edit = match job.node.get("defaults") {
        Some(defaults) => defaults.get("run").and_then(|run| editor.insert(run, &[], "shell", &bash)),
        None => editor.insert(job.node, &["runs-on"], "defaults", &New::map([("run", New::map([("shell", bash)]))])),
    };
    work.change(format!("default to `shell: {MACHINE_SHELL}`"), [edit])
}
