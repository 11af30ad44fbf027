//! What a job probably does inside a program, where its commands alone cannot show it.

use std::cell::RefCell;
use std::collections::BTreeSet;

use osdc_analysis::job::JobRuns;
use osdc_contract::{Need, Sign};
use osdc_flow::{Command, Location, Truth};
use osdc_graph::Origin;
use osdc_steps::python::Module;

use super::needs;
use super::scene::Scene;
use crate::work::Work;

/// Whether the job may reach a command that passes `counts` and bears the sign.
pub(super) fn is_seen<'a>(
    work: &Work<'a>,
    scene: &Scene<'_, 'a>,
    sign: &Sign,
    counts: impl Fn(Command<'a>) -> bool,
) -> bool {
    let is_near = |mentions: &dyn Fn(&str) -> bool| sign.near.is_empty() || sign.near.iter().any(|it| mentions(it));
    let files = needs::script_files(work, scene).into_iter().filter(|file| is_near(&|text| file.mentions(text)));
    let files: Vec<_> = files.map(|it| it.id).collect();
    let is_in_job = is_near(&|text| work.code().contains(text));
    // A launcher such as `conda run` may stand in front.
    let is_named = |it: Command<'a>| sign.is.iter().any(|name| it.is(work.cx.contract, name) || it.has_argument(name));
    let world = work.cx.literal_world();
    let bears_it =
        |it: Command<'a>| it.file(&world).map_or(is_in_job, |file| files.contains(&file)) && counts(it) && is_named(it);
    (is_in_job || !files.is_empty()) && needs::reaches(work, scene, bears_it)
}

/// Remarks on what may go wrong in a pod without failing a step.
pub(super) fn review<'a>(work: &mut Work<'a>, scene: &Scene<'_, 'a>) {
    let cx = work.cx;
    let has_gpu = scene.labels(work.job).iter().any(|label| cx.catalogue.gpu(&label.shown()).is_some());
    for caution in cx.contract.migration.cautions.iter().filter(|it| has_gpu || !it.with_gpu) {
        if is_seen(work, scene, &caution.sign, |_| true) {
            work.remarks.push(caution.says.clone());
        }
    }
    for path in counting_builds(work, scene) {
        work.remarks
            .push(format!("`{path}` calls `cpu_count()`, which sees the whole node; check what its build does"));
    }
    let asks_machine = |job: &JobRuns<'_, 'a>| {
        needs::needing(job, Need::Machine).into_iter().filter(|it| it.command.is_some()).collect()
    };
    if let Some(deed) =
        needs::deeds(work, scene, asks_machine, |engine, run, act| engine.unmet(run.leg, act, Need::Machine)).first()
    {
        let place = needs::whereabouts(work, deed);
        work.remarks.push(format!("it asks for EC2's instance metadata{place}, which a pod cannot reach"));
    }
}

/// The `setup.py` files that the job builds with, and that count CPUs.
fn counting_builds<'a>(work: &Work<'a>, scene: &Scene<'_, 'a>) -> BTreeSet<String> {
    let builds = |it: Command<'a>| it.has_fact(work.cx.contract, |it| it.builds_project);
    let paths = RefCell::new(BTreeSet::new());
    needs::deeds(
        work,
        scene,
        |job| job.commands(builds),
        |engine, run, act| {
            let folder = engine.folder(run.leg, act);
            let file = engine.plain_path_in(folder, "setup.py");
            let Location::Repository { origin: Origin::Local, path, .. } = engine.locate(run.leg, act.step, file)
            else {
                return None;
            };
            (engine.takes(run.leg, act) != Truth::No).then(|| paths.borrow_mut().insert(path))
        },
    );
    let mut paths = paths.into_inner();
    let counts =
        |source: String| source.contains("cpu_count()") && Module::read(&source).mentions(&source, "cpu_count()");
    paths.retain(|path| work.cx.local_text(path).is_some_and(counts));
    paths
}
