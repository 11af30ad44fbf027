//! A job that builds an image keeps building it: on remote BuildKit, or else where it is.

use osdc_analysis::edits;
use osdc_analysis::job::JobRuns;
use osdc_graph::Step;
use osdc_syntax::edit::New;
use osdc_syntax::yaml::{Entry, Node};

use super::needs;
use super::scene::Scene;
use crate::work::{Progress, Work, hold};

/// Holds the job back, and says how to move it by hand.
pub(super) fn hold_with_recipe<T>(work: &Work<'_>, builder: &str) -> Progress<T> {
    let migration = &work.cx.contract.migration;
    hold(format!(
        "it builds an image with {builder}, and a pod has no Docker daemon; run it in `{}`, log in to the registry, and give the build to `{}`, pushing the image instead of loading it",
        migration.images.builder, migration.steps.remote_build
    ))
}

pub(super) fn hold_for_action<T>(work: &Work<'_>, action: &str) -> Progress<T> {
    hold_with_recipe(work, &format!("`{action}`"))
}

/// Says whether the job builds an image.
pub(super) fn move_builds<'a>(work: &mut Work<'a>, scene: &Scene<'_, 'a>) -> Progress<bool> {
    let (contract, steps) = (work.cx.contract, &work.job.steps);
    let build = &contract.migration.steps.local_build;
    let is_set = |step: &Step<'_>, input: &str| {
        step.input(input).is_some_and(|it| {
            !it.value.text().is_some_and(|text| text.is_empty() || text.eq_ignore_ascii_case("false"))
        })
    };
    let rebuilds = |step: &Step<'_>| contract.migration.steps.rebuild_inputs.iter().any(|input| is_set(step, input));
    // One of the job's own steps can be swapped, and one inside an action cannot.
    let paths = needs::runs(work, scene).first().map(JobRuns::steps).unwrap_or_default();
    let inner = paths.iter().filter(|path| path.parent.is_some() && !path.is_inside_known).map(|path| path.step);
    if steps.iter().chain(inner.clone()).any(|step| step.is(&contract.steps.calculate_image) && rebuilds(step)) {
        return hold_for_action(work, &contract.steps.calculate_image);
    }
    let mut actions = steps.iter().chain(inner.clone()).filter_map(|step| step.uses.as_ref());
    if let Some(uses) = actions.find(|uses| contract.actions.of(uses.name).has(|it| it.builds_image)) {
        return hold_for_action(work, uses.name);
    }
    if inner.into_iter().any(|step| step.is(build)) {
        return hold_for_action(work, build);
    }
    if !steps.iter().any(|step| step.is(build)) {
        return Ok(false);
    }
    for step in steps {
        if step.is(build) {
            build_remotely(work, step)?;
        } else if step.is("docker/setup-buildx-action") && step.with.is_none() {
            work.remove_step(step, "setup-buildx-action")?;
        } else if let Some(uses) = step.uses.as_ref().filter(|uses| uses.name.starts_with("docker/setup-")) {
            return hold_for_action(work, uses.name);
        }
    }
    Ok(true)
}

fn build_remotely<'a>(work: &mut Work<'a>, step: &Step<'a>) -> Progress {
    let (new, editor) = (&work.cx.contract.migration.steps, work.editor());
    let is_idle = |entry: &&Entry<'a>| entry.key.is("load") && entry.value.bool() == Some(false);
    let (idle, inputs): (Vec<&Entry<'a>>, Vec<&Entry<'a>>) =
        step.with.into_iter().flat_map(Node::entries).partition(is_idle);
    // GitHub's cache and a local one are reached through the machine's own builder, and only the old action
    // fills in its placeholder.
    let has_counterparts = inputs.iter().all(|entry| {
        new.remote_build_inputs.iter().any(|input| entry.key.is(input))
            && !entry
                .value
                .text()
                .is_some_and(|text| ["type=gha", "type=local", "{{defaultContext}}"].iter().any(|it| text.contains(it)))
    });
    // With no `context`, the old action fetches the repository itself.
    let has_files = work.job.steps.iter().any(|it| it.is("checkout") && it.head() < step.head());
    let is_read = step.id.is_some_and(|id| {
        work.job.references.iter().any(|it| it.member_of("steps").is_some_and(|name| name.is(id.text)))
    });
    let (Some(uses), Some(with), Some(_), true) =
        (&step.uses, step.with, step.input("tags"), has_counterparts && has_files && !is_read)
    else {
        return hold_for_action(work, &new.local_build);
    };
    // The new action pushes unless it is told not to.
    let no_push = step.input("push").is_none().then(|| editor.insert(with, &["tags"], "push", &New::Bool(false)));
    let swap = [editor.replace_scalar(uses.scalar, &new.remote_build), editor.remove_version_after(uses.scalar.span)];
    work.change(
        "build on remote BuildKit",
        swap.into_iter().chain(no_push).chain(edits::remove_inputs(editor, step.node, &idle)),
    )
}
