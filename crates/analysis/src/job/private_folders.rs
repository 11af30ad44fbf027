//! A folder that a job makes by its host path, and then uses only by that path, works like any other.

use osdc_flow::{Hole, Root, Run};
use osdc_graph::{Origin, Presence};
use osdc_steps::{Kind, Subject, Verb};

use super::host_paths::first_host_path;
use super::{Exposure, Fault, HostPathUse, JobRuns};

/// The paths under one root that a job names, without that root.
#[derive(Default)]
struct Paths {
    made: Vec<String>,
    on_host: Vec<String>,
    in_container: Vec<String>,
}

fn is_inside(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder.trim_end_matches('/')).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl<'p, 'a> JobRuns<'p, 'a> {
    pub(super) fn drop_private_folders(&self, uses: &mut Vec<Fault<'p, 'a, HostPathUse<'a>>>) {
        for root in Root::ALL {
            let Some(run) = uses.iter().find(|it| it.value.root == root).map(|it| it.run) else { continue };
            let Paths { made, mut on_host, in_container } = self.paths_under(run, root);
            // A redirect, or a script in another language, is no argument of a command.
            let in_scripts = uses.iter().filter(|it| it.value.root == root && it.value.usage != Exposure::Value);
            on_host.extend(in_scripts.filter_map(|it| self.path_of(it)).filter(|path| !made.contains(path)));
            let is_private = |path: &String| {
                let has_any = |paths: &[String], folder| paths.iter().any(|other| is_inside(other, folder));
                // The folders above one that is made are made with it.
                let above = made.iter().flat_map(|it| it.match_indices('/').skip(1).map(|(at, _)| &it[..at]));
                let above = above.filter(|folder| {
                    self.cx.project.sources().presence(&Origin::Local, folder.trim_start_matches('/'))
                        == Presence::Missing
                });
                let mut folders = made.iter().map(String::as_str).chain(above).filter(|folder| is_inside(path, folder));
                folders.any(|it| has_any(&on_host, it) && !has_any(&in_container, it))
                    && !self.is_checked_out(root, path)
            };
            uses.retain(|fault| fault.value.root != root || !self.path_of(fault).iter().any(is_private));
        }
    }

    /// What follows the root, up to the end of the word.
    fn path_of(&self, fault: &Fault<'p, 'a, HostPathUse<'a>>) -> Option<String> {
        let HostPathUse { root, place, .. } = fault.value;
        let expr = place.scalar.template()?.expressions().find(|it| it.0 == place.range)?.1;
        let rest = place.scalar.text[place.range.end as usize..].split(['"', '\'', ' ', '\n']).next()?;
        let texts =
            self.plan.ask(fault.scenario, |it| it.expression(fault.run.leg, fault.act.step, place.scalar, expr));
        Some(format!("{}{rest}", texts.first()?.value).split_once(Hole::HostPath(root).placeholder())?.1.to_owned())
    }

    fn is_checked_out(&self, root: Root, path: &str) -> bool {
        let presence = || self.cx.project.sources().presence(&Origin::Local, path.trim_matches('/'));
        root == Root::Workspace && presence() == Presence::File
    }

    fn paths_under(&self, run: &Run<'a>, root: Root) -> Paths {
        let (mut paths, placeholder) = (Paths::default(), Hole::HostPath(root).placeholder());
        // A cache that finds nothing at its path only makes the job slower.
        for step in self.steps().iter().filter(|step| !step.facts.has(|it| it.caches)) {
            for input in step.step.inputs().entries() {
                let texts = self.plan.ask(run.scenario, |engine| engine.step_text(run.leg, step, input.key.text));
                for text in texts.iter().map(|case| case.value.shown()) {
                    paths
                        .in_container
                        .extend(text.lines().filter_map(|it| Some(it.split_once(placeholder)?.1.to_owned())));
                }
            }
        }
        let names_output = |option: &str| self.cx.contract.tools.output_options.iter().any(|it| option.starts_with(it));
        let is_run = |act: &osdc_flow::Act<'a>| matches!(act.subject(), Some(Subject::Path(role, _)) if role.is_run());
        for act in self.any_effects(Verb::Needs.of(Kind::Path)).into_iter().filter(is_run) {
            let programs = self.plan.ask(run.scenario, |engine| engine.path_of(run.leg, act));
            for program in programs.iter().filter_map(|case| case.value) {
                let list =
                    if first_host_path(program).is_some() { &mut paths.on_host } else { &mut paths.in_container };
                list.extend(program.shown().split_once(placeholder).map(|(_, path)| path.to_owned()));
            }
        }
        for act in self.any_effects(Verb::Needs.of(Kind::Value)) {
            let mut previous = String::new();
            for index in 0.. {
                let cases = self.plan.ask(run.scenario, |engine| engine.argument(run.leg, act, index));
                let Some(text) = cases.first().and_then(|case| case.value) else { break };
                let shown = text.shown();
                if let Some((option, path)) = shown.split_once(placeholder) {
                    let makes_it = act.command.is_some_and(|it| it.has_fact(self.cx.contract, |it| it.makes_folder));
                    match (first_host_path(text), makes_it || names_output(option) || names_output(&previous)) {
                        (Some(_), true) => paths.made.push(path.to_owned()),
                        (Some(_), false) => paths.on_host.push(path.to_owned()),
                        (None, _) => paths.in_container.push(path.to_owned()),
                    }
                }
                previous = if shown.contains('=') { String::new() } else { shown.into_owned() };
            }
        }
        paths
    }
}
