//! The CI images that a repository builds, and those that its jobs run in.

use std::sync::Arc;

use osdc_flow::{Engine, Hole, Leg, Plan, Run, StepPath, Text, Truth};
use osdc_graph::{File, Origin, Role, Step};
use osdc_syntax::Span;

use super::NamePattern;
use crate::Context;
use crate::digest::Digest;

/// The length of a git hash.
const HASH_LENGTH: usize = 40;

/// What the image workflow builds.
#[derive(Clone, Debug)]
pub struct BuiltImages {
    /// Without a registry or a short prefix, each as it is shown and with all that it may be.
    names: Vec<(String, NamePattern)>,
    /// The key that lists them.
    pub span: Span,
}

/// A CI image that a job runs in, and that the image workflow does not build.
pub struct Unbuilt {
    pub name: String,
    pub built: BuiltImages,
}

impl BuiltImages {
    /// Absent for any other workflow, and where the list cannot be told.
    pub(crate) fn of<'a>(cx: &Context<'a>, plan: &Plan<'a>) -> Option<Self> {
        if !cx.is_image_workflow(cx.project.file(plan.workflow.file)) {
            return None;
        }
        let (key, prefix) = (&cx.names().image_name, &cx.contract.ci_images.short_prefix);
        let runs = plan.runs.iter().map(|run| (run.leg, run.scenario));
        let mut names = Vec::new();
        for (leg, scenario) in runs.chain(plan.calls.iter().map(|call| (call.leg, call.scenario))) {
            let steps: Vec<_> = plan.steps(leg.job).iter().filter(|path| path.step.input(key).is_some()).collect();
            let named = |engine: &mut Engine<'a>| {
                let row: Vec<_> = engine.row(leg).collect();
                // A script makes the matrix.
                if leg.job.matrix.is_some() && row.is_empty() {
                    return None;
                }
                let mut values: Vec<_> =
                    row.iter().filter(|it| it.name.eq_ignore_ascii_case(key)).map(|it| it.value).collect();
                values.extend(leg.job.input(key).map(|entry| engine.value(leg, None, entry.value)));
                values.extend(steps.iter().map(|path| engine.step_input(leg, path, key)));
                Some(values.into_iter().map(|value| engine.text(value)).collect::<Vec<_>>())
            };
            for case in plan.ask(scenario, named) {
                for text in case.value? {
                    let mut stretches: Vec<String> = text.stretches().iter().map(ToString::to_string).collect();
                    stretches[0] = stretches[0].trim_start_matches(prefix).to_owned();
                    names.push((text.shown().trim_start_matches(prefix).to_owned(), NamePattern::joining(&stretches)));
                }
            }
        }
        names.sort_by(|a, b| a.0.cmp(&b.0));
        names.dedup_by(|a, b| a.0 == b.0);
        let mut keys = plan.workflow.jobs.iter().flat_map(|job| job.matrix_keys());
        let span = keys.find(|it| it.is(key)).map_or(Span::start_of(plan.workflow.file), |it| it.span);
        (!names.is_empty() && plan.limits().is_empty()).then_some(Self { names, span })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.names.iter().map(|(name, _)| name.as_str())
    }

    fn has(&self, name: &NamePattern) -> bool {
        self.names.iter().any(|(_, built)| built.meets(name))
    }

    /// Whether a name starts with the same word as one that is built.
    fn has_kin(&self, name: &str) -> bool {
        name.split_once('-').is_some_and(|(first, _)| self.names().any(|it| it.split('-').next() == Some(first)))
    }
}

impl<'a> Context<'a> {
    pub fn is_image_workflow(&self, file: &File<'_>) -> bool {
        file.is_local() && file.path == self.contract.builds.image_workflow
    }

    /// The run's image, or else those that its own steps look up to run by hand.
    pub fn images_of(&self, plan: &Plan<'a>, run: &Run<'a>) -> Vec<Text<'a>> {
        if let Some(image) = run.image {
            return vec![image.name];
        }
        let looks_up = |step: &Step<'a>| step.is(&self.contract.steps.calculate_image);
        let paths = if run.leg.job.steps.iter().any(looks_up) { plan.steps(run.leg.job) } else { &[] };
        let names = |path: &&'a StepPath<'a>| {
            plan.ask(run.scenario, |engine| {
                let runs = engine.step_runs(run.leg, path) != Truth::No;
                runs.then(|| engine.step_text(run.leg, path, &self.names().image_name))
            })
        };
        paths.iter().filter(|path| looks_up(path.step)).flat_map(names).filter_map(|case| case.value).collect()
    }

    /// The image, if it is one of this repository's CI images and nothing builds it.
    pub fn unbuilt_image(&self, plan: &Plan<'a>, run: &Run<'a>, address: Text<'a>) -> Option<Unbuilt> {
        let (stretches, is_marked) = self.ci_name(address)?;
        let digest = self.digest_of_image_workflow(plan)?;
        let built = digest.built_images.as_ref().filter(|built| is_marked || built.has_kin(&stretches[0]))?;
        // What is not known at the end may be the hash, or a part of the name.
        let without_hash = match stretches.as_slice() {
            [start @ .., last, end] if end.is_empty() => [start, &[last.trim_end_matches('-').to_owned()]].concat(),
            _ => stretches.clone(),
        };
        let is_built = [&stretches, &without_hash].into_iter().any(|it| built.has(&NamePattern::joining(it)));
        let name = without_hash.join("*");
        (!is_built && !self.builds_itself(plan, run.leg) && !self.is_built_elsewhere(&name))
            .then(|| Unbuilt { name, built: built.clone() })
    }

    /// The name of a CI image that a container takes for a repository of its own, where it is a tag of the shared one.
    pub fn unprefixed_image(&self, plan: &Plan<'a>, run: &Run<'a>) -> Option<&'a str> {
        let (folder, name) = run.image.filter(|_| run.has_container())?.shown.rsplit_once('/')?;
        let name = name.trim_end_matches(Hole::Hash.placeholder()).trim_end_matches('-');
        if name.contains([':', '@', '<']) || folder.rsplit('/').next()? != self.project.name.as_ref()?.name() {
            return None;
        }
        let digest = self.digest_of_image_workflow(plan)?;
        digest.built_images.as_ref()?.names().any(|built| built == name).then_some(name)
    }

    /// Absent for that workflow's own plan, whose digest is still being made.
    fn digest_of_image_workflow(&self, plan: &Plan<'a>) -> Option<Arc<Digest>> {
        let file = self.project.open(&Origin::Local, &self.contract.builds.image_workflow, Role::Workflow)?;
        Some(self.digest(file.workflow().filter(|it| it.file != plan.workflow.file)?))
    }

    /// The known stretches of a CI image's name, and whether the short prefix marks it as one.
    fn ci_name(&self, address: Text<'a>) -> Option<(Vec<String>, bool)> {
        let (images, repositories) = (&self.contract.ci_images, &self.contract.repositories);
        let has_hash = address.pieces.last().is_some_and(|it| it.source == osdc_flow::Source::Hole(Hole::Hash));
        let mut stretches: Vec<String> = address.stretches().iter().map(ToString::to_string).collect();
        if has_hash {
            stretches.pop();
            let last = stretches.last_mut()?;
            last.truncate(last.trim_end_matches(['-', ':']).len());
        }
        let first = stretches[0].trim_start().to_owned();
        let (folder, name) = first.rsplit_once('/').unwrap_or(("", &first));
        let own = self.project.name.as_ref().filter(|_| !self.is_canary()).map_or(&*repositories.main, |it| it.name());
        if !folder.is_empty() && !folder.rsplit('/').next()?.eq_ignore_ascii_case(own) {
            return None;
        }
        let marked = name.strip_prefix(&images.short_prefix);
        stretches[0] = match (marked, name.split_once(':')) {
            (Some(name), _) => name.to_owned(),
            (None, _) if !folder.is_empty() && !folder.starts_with(&images.registry) => return None,
            // A tag that is spelled out is that of an image which was built once.
            (None, Some((name, ""))) => return Some((vec![name.to_owned()], false)),
            (None, Some(_)) => return None,
            (None, None) => name.to_owned(),
        };
        let tag = stretches.last()?.trim_end().rsplit('-').next()?;
        let is_pinned = tag.len() == HASH_LENGTH && tag.bytes().all(|byte| byte.is_ascii_hexdigit());
        (!is_pinned).then_some((stretches, marked.is_some()))
    }

    fn is_image_build(&self, step: &Step<'a>) -> bool {
        let is_on = |input: &String| step.input(input).is_some_and(|it| it.value.bool() != Some(false));
        step.is(&self.contract.steps.calculate_image) && self.contract.builds.rebuild_inputs.iter().any(is_on)
            || step.is(&self.contract.steps.remote_build)
    }

    /// Only a step of this repository counts: a shared workflow builds at its caller's wish.
    fn builds_itself(&self, plan: &Plan<'a>, leg: Leg<'a>) -> bool {
        plan.steps(leg.job).iter().any(|path| self.is_local(path.step.head()) && self.is_image_build(path.step))
    }

    /// Whether another workflow both names the image and builds some.
    fn is_built_elsewhere(&self, name: &str) -> bool {
        let files = self.project.local_workflows_with(|text| text.contains(name)).map(|it| self.project.file(it.file));
        files.filter(|file| !self.is_image_workflow(file)).any(|it| it.steps().any(|step| self.is_image_build(step)))
    }
}
