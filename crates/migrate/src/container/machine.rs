//! What a job's steps took for granted on a machine, and a pod does not give them.

use osdc_analysis::job::JobRuns;
use osdc_contract::{Family, Need};
use osdc_flow::StepShell;
use osdc_graph::Step;
use osdc_syntax::shell::Word;

use super::needs;
use super::scene::Scene;
use crate::work::{Progress, Work, hold};

/// Holds back a job that starts containers through an action, or that changes the machine itself.
pub(super) fn refuse<'a>(work: &Work<'a>, scene: &Scene<'_, 'a>) -> Progress {
    let contract = work.cx.contract;
    for uses in work.job.steps.iter().filter_map(|step| step.uses.as_ref()) {
        if uses.name.starts_with("docker://") || contract.actions.of(uses.name).has(|it| it.starts_container) {
            return hold(format!("it uses `{}`, and a pod has no Docker daemon", uses.name));
        }
    }
    let candidates = |job: &JobRuns<'_, 'a>| needs::vital(job, Need::OwnNode);
    match needs::deeds(work, scene, candidates, |engine, run, act| engine.unmet(run.leg, act, Need::OwnNode)).first() {
        Some(deed) => hold(format!(
            "it {} `{}`{}, and a pod cannot change its node",
            if deed.value.starts_with('/') { "writes to" } else { "runs" },
            deed.value,
            needs::whereabouts(work, deed)
        )),
        None => Ok(()),
    }
}

/// The steps that ran on the machine itself now have only what the image has.
pub(super) fn review<'a>(work: &mut Work<'a>, scene: &Scene<'_, 'a>, name: &str) {
    let (job, image) = (work.job, work.cx.image(name));
    let names_bash = |step: &Step<'a>| {
        step.run.is_some()
            && step.shell.or(job.default_shell).is_some_and(|it| StepShell::named(it.text) == StepShell::Bash)
    };
    if image.family == Some(Family::Alpine) && job.steps.iter().any(names_bash) {
        work.gaps.push(format!("its steps run under bash, which `{name}` lacks"));
    }
    let user = &work.cx.contract.migration.steps.host_user;
    let names_user = |word: &Word| word.prefix().split(':').any(|part| part == user);
    let mut commands = job.steps.iter().filter_map(Step::script).flat_map(|run| work.written_commands(run.tree));
    if commands.any(|it| it.program() == "chown" && it.arguments().iter().any(names_user)) {
        work.gaps.push(format!("it names the user `{user}`, whom `{name}` does not have"));
    }
    let files = needs::script_files(work, scene);
    for folder in &work.cx.contract.migration.steps.host_folders {
        let names_it = |word: &&Word| needs::names_folder(word.prefix(), folder);
        let file = files.iter().find(|file| file.script().words().iter().any(names_it));
        let own = needs::names_folder(work.code(), folder).then(|| "it".to_owned());
        let who = own.or_else(|| file.map(|file| format!("`{}`", file.path)));
        work.gaps.extend(who.map(|who| format!("{who} names `{folder}`, which a pod does not have")));
    }
}
