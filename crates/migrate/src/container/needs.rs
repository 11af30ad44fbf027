//! What a job does, as the lint sees it: in its steps, its composite actions and the scripts of its checkout.
//!
//! The lint reports what surely fails. A move must also answer for what may, so every act counts that some run can reach.

use osdc_analysis::job::JobRuns;
use osdc_contract::Need;
use osdc_flow::{Act, Command, Engine, Locus, Run, StepPath, Truth};
use osdc_graph::{File, Step, Uses};
use osdc_steps::{Kind, Verb};

use super::scene::Scene;
use crate::work::Work;

pub(super) struct LocatedAct<'a, T> {
    pub act: Act<'a>,
    pub locus: Locus<'a>,
    pub value: T,
}

impl<'a, T> LocatedAct<'a, T> {
    /// The job's own step that leads to it.
    pub fn step(&self) -> &'a Step<'a> {
        outermost(self.act.step)
    }
}

fn outermost<'a>(path: &'a StepPath<'a>) -> &'a Step<'a> {
    path.upward().last().map_or(path.step, |top| top.step)
}

/// The job's runs, by caller. For a call of the script workflow, those of its callee.
pub(super) fn runs<'s, 'a>(work: &'s Work<'a>, scene: &'s Scene<'_, 'a>) -> Vec<JobRuns<'s, 'a>> {
    let groups = scene.runs(work.job).chunk_by(|a, b| std::ptr::eq(a.0, b.0) && a.1.leg.is_same_job(b.1.leg));
    groups.map(|runs| JobRuns { cx: &work.cx, plan: runs[0].0, runs: runs.iter().map(|it| it.1).collect() }).collect()
}

/// Those of the `candidates` for which `test` gives something in a run that may reach them. Steps that the work has
/// removed are left out, and so is all of a script workflow but the script that it is given.
pub(super) fn deeds<'a, T: Copy>(
    work: &Work<'a>,
    scene: &Scene<'_, 'a>,
    candidates: impl Fn(&JobRuns<'_, 'a>) -> Vec<Act<'a>>,
    test: impl Fn(&mut Engine<'a>, &Run<'a>, Act<'a>) -> Option<T>,
) -> Vec<LocatedAct<'a, T>> {
    let mut deeds: Vec<LocatedAct<'a, T>> = Vec::new();
    for job in runs(work, scene) {
        deeds.extend(candidates(&job).into_iter().filter_map(|act| deed(work, &job, act, &test)));
    }
    deeds.sort_by_key(|deed| (deed.act.step.position, deed.locus.span));
    deeds.dedup_by_key(|deed| (deed.act.step.position, deed.locus.span));
    deeds
}

/// Whether there is any of those [`deeds`].
pub(super) fn has_deed<'a, T: Copy>(
    work: &Work<'a>,
    scene: &Scene<'_, 'a>,
    candidates: impl Fn(&JobRuns<'_, 'a>) -> Vec<Act<'a>>,
    test: impl Fn(&mut Engine<'a>, &Run<'a>, Act<'a>) -> Option<T>,
) -> bool {
    runs(work, scene).iter().any(|job| candidates(job).into_iter().any(|act| deed(work, job, act, &test).is_some()))
}

fn deed<'a, T: Copy>(
    work: &Work<'a>,
    job: &JobRuns<'_, 'a>,
    act: Act<'a>,
    test: &impl Fn(&mut Engine<'a>, &Run<'a>, Act<'a>) -> Option<T>,
) -> Option<LocatedAct<'a, T>> {
    let is_own = match work.job.uses {
        Some(_) => act.command.is_some_and(Command::is_passed_in),
        None => !act.step.is_inside_known && !work.has_replaced(outermost(act.step).node.span()),
    };
    if !is_own {
        return None;
    }
    job.runs.iter().filter(|run| act.is_of(run)).find_map(|run| {
        let case = job.plan.find(run.scenario, |engine| {
            // A script workflow runs its script in one step or another.
            let reach = if work.job.uses.is_some() { engine.takes(run.leg, act) } else { engine.reaches(run.leg, act) };
            if reach == Truth::No && !run.dormant {
                return None;
            }
            test(engine, run, act)
        })?;
        let locus = job.plan.ask(case.scenario, |engine| engine.locus(run.leg, act)).into_iter().next()?.value;
        Some(LocatedAct { act, locus, value: case.value })
    })
}

/// The actions and the commands that may have a need, even where they are allowed to fail.
pub(super) fn needing<'a>(job: &JobRuns<'_, 'a>, need: Need) -> Vec<Act<'a>> {
    job.steps_where(|path| path.may_need(need)).chain(job.any_effects(Verb::Needs.of(Kind::Facility(need)))).collect()
}

/// The same, less those that are allowed to fail.
pub(super) fn vital<'a>(job: &JobRuns<'_, 'a>, need: Need) -> Vec<Act<'a>> {
    needing(job, need).into_iter().filter(|act| act.command.is_none_or(Command::must_succeed)).collect()
}

/// The commands that the job may reach, and of which `test` has something to say.
pub(super) fn commands<'a, T: Copy>(
    work: &Work<'a>,
    scene: &Scene<'_, 'a>,
    test: impl Fn(Command<'a>) -> Option<T>,
) -> Vec<LocatedAct<'a, T>> {
    deeds(work, scene, |job| job.commands(|it| test(it).is_some()), |_, _, act| act.command.and_then(&test))
}

/// Whether the job may reach a command that passes `test`.
pub(super) fn reaches<'a>(work: &Work<'a>, scene: &Scene<'_, 'a>, test: impl Fn(Command<'a>) -> bool) -> bool {
    has_deed(work, scene, |job| job.commands(&test), |_, _, _| Some(()))
}

/// The commands that take a Docker daemon or its client. Each has its phrase, such as `docker run`, if it is the
/// machine's own daemon that it needs.
pub(super) fn docker_commands<'a>(work: &Work<'a>, scene: &Scene<'_, 'a>) -> Vec<LocatedAct<'a, Option<&'a str>>> {
    let contract = work.cx.contract;
    // Of two deeds at one place the first is kept, so those that need the daemon lead.
    let candidates = |job: &JobRuns<'_, 'a>| {
        [needing(job, Need::Daemon), job.commands(|it| it.has_fact(contract, |it| it.container_client))].concat()
    };
    deeds(work, scene, candidates, |engine, run, act| {
        // The script workflow gave its script no daemon either, unless that ran on the machine.
        if work.job.uses.is_some() && engine.is_in_image(run, act) {
            return None;
        }
        let phrase = engine.unmet(run.leg, act, Need::Daemon);
        let is_other_usage = phrase.is_none() && (act.subject().is_some() || act.command.is_none());
        (!is_other_usage && act.command.is_some()).then_some(phrase)
    })
}

/// The acts that need AWS credentials, and have none but the machine's. Each says whether a fork can reach it.
pub(super) fn aws_users<'a>(work: &Work<'a>, scene: &Scene<'_, 'a>) -> Vec<LocatedAct<'a, bool>> {
    let signs_in =
        |job: &JobRuns<'_, 'a>| job.ever_gives(Need::Aws) || job.steps().iter().any(|path| path.gives(Need::Aws));
    let (never_signs_in, keys) = (!runs(work, scene).iter().any(signs_in), &work.cx.contract.tools.aws_variables);
    // The lint lets an action that it cannot see stand for a role.
    let is_unmet = |engine: &mut Engine<'a>, run: &Run<'a>, act: Act<'a>| {
        engine.unmet(run.leg, act, Need::Aws).is_some()
            || never_signs_in
                && engine.need_of(run.leg, act, Need::Aws).is_some()
                && keys.iter().all(|key| engine.variable_of(run.leg, act, key).is_set != Truth::Yes)
    };
    let candidates = |job: &JobRuns<'_, 'a>| needing(job, Need::Aws);
    let mut users = deeds(work, scene, candidates, |engine, run, act| is_unmet(engine, run, act).then_some(false));
    let of_forks = deeds(work, scene, candidates, |engine, run, act| {
        let is_of_fork = engine.event().is_some_and(|it| it.is_pull_request() && it.from_fork);
        (is_of_fork && is_unmet(engine, run, act)).then_some(())
    });
    for user in &mut users {
        user.value = of_forks.iter().any(|it| it.step().head() == user.step().head());
    }
    users
}

/// The repository's own script files that the job runs.
pub(super) fn script_files<'a>(work: &Work<'a>, scene: &Scene<'_, 'a>) -> Vec<&'a File<'a>> {
    let processes = runs(work, scene).iter().flat_map(JobRuns::processes).collect::<Vec<_>>();
    let world = work.cx.literal_world();
    let mut ids: Vec<_> = processes.iter().flat_map(|process| process.files(&world)).collect();
    ids.sort_unstable();
    ids.dedup();
    ids.into_iter().map(|id| work.cx.project.file(id)).filter(|file| file.is_local()).collect()
}

/// Whether the job or one of its script `files` holds `text` outside a comment.
pub(super) fn mentions(work: &Work<'_>, files: &[&File<'_>], text: &str) -> bool {
    work.code().contains(text) || files.iter().any(|file| file.mentions(text))
}

/// Whether the job's workflow, or one that calls it, starts when this file or folder of its own repository changes.
pub(super) fn tries_changes_to<'a>(work: &Work<'a>, uses: &Uses<'a>) -> bool {
    let file = work.cx.file_at(work.job.id.span);
    let workflows = file.workflow().into_iter().chain(work.cx.project.callers_of(file).map(|(caller, _)| caller));
    let mut watched = workflows.flat_map(|it| &it.triggers).filter_map(|it| it.paths()).flatten();
    uses.is_relative() && watched.any(|pattern| pattern.text.starts_with(uses.name.trim_start_matches("./")))
}

/// Names the file of a deed that is not written in the job itself.
pub(super) fn whereabouts<T>(work: &Work<'_>, deed: &LocatedAct<'_, T>) -> String {
    match work.cx.file_at(deed.locus.span) {
        file if file.id == work.workflow.file => String::new(),
        file => format!(" in `{}`", file.path),
    }
}

/// Whether a path in the text starts with the folder.
pub(super) fn names_folder(text: &str, folder: &str) -> bool {
    let is_inside = |path: &str| {
        path.get(..folder.len()).is_some_and(|start| start.eq_ignore_ascii_case(folder))
            && (path.len() == folder.len() || path[folder.len()..].starts_with('/'))
    };
    text.split(|c: char| c.is_whitespace() || "=:;\"'<>()".contains(c)).any(is_inside)
}
