//! Each program that a job took from its machine is in its new image, or is installed, or leaves the job unfinished.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use osdc_analysis::edits::early_step;
use osdc_analysis::job::JobRuns;
use osdc_analysis::playbook::UNKNOWN_IMAGE;
use osdc_contract::{Family, Installs, Need};
use osdc_flow::{Act, Engine, Run, Truth};
use osdc_steps::{Kind, Subject, Verb};

use super::needs;
use super::scene::Scene;
use crate::work::{Progress, Work};

/// An environment apart from the job's, whose own pins could break a program that is written in Python.
const TOOLS: &str = "/opt/machine-tools";

/// Only an image that `migrate` has chosen is known to let a step install packages.
pub(super) fn provide<'a>(work: &mut Work<'a>, scene: &Scene<'_, 'a>, name: &str, is_our_choice: bool) -> Progress {
    let (image, names) = (work.cx.image(name), &work.cx.contract.migration.packages);
    let can_install = is_our_choice && image.family == Some(Family::Rpm);
    let has_package = |program: &str| names.programs.contains_key(program) || names.from_pip.contains_key(program);
    let (installed, others): (Vec<&str>, Vec<&str>) =
        taken_from_machine(work, scene, name).into_iter().partition(|it| can_install && has_package(it));
    let (lacking, doubtful): (Vec<_>, Vec<_>) = others.into_iter().partition(|it| image.has(it) == Some(false));
    if !lacking.is_empty() {
        work.gaps.push(format!("it ran `{}` from the machine, which `{name}` lacks", lacking.join("`, `")));
    }
    if !doubtful.is_empty() && name != UNKNOWN_IMAGE {
        work.gaps
            .push(format!("it ran `{}` from the machine; install what `{name}` lacks of that", doubtful.join("`, `")));
    }
    let mut modules = modules_of_machine(work, scene);
    if !can_install && !modules.is_empty() {
        work.gaps.push(format!(
            "its Python took `{}` from the machine; install what `{name}` lacks of that",
            modules.join("`, `")
        ));
        modules.clear();
    }
    let packages_in = |table: &BTreeMap<String, String>, programs: &[&str]| {
        let packages: BTreeSet<&str> = programs.iter().filter_map(|it| table.get(*it)).map(String::as_str).collect();
        packages.into_iter().collect::<Vec<_>>().join(" ")
    };
    let (of_python, libraries) = (packages_in(&names.from_pip, &installed), packages_in(&names.modules, &modules));
    let pip = (!libraries.is_empty() && image.has("pip3") != Some(true)).then_some("pip3");
    let of_system = packages_in(&names.programs, &installed.iter().copied().chain(pip).collect::<Vec<_>>());
    let packages =
        [&*of_system, &libraries, &of_python].into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join(" ");
    let Some(first) = work.job.steps.iter().find(|it| !work.has_replaced(it.head())).filter(|_| !packages.is_empty())
    else {
        return Ok(());
    };
    let manager = format!("{} install -y", work.cx.contract.package_manager(Family::Rpm));
    let apart = format!("python3 -m venv {TOOLS} && {TOOLS}/bin/pip install");
    let installs = [(&*manager, of_system), ("python3 -m pip install", libraries), (&apart, of_python)].into_iter();
    let commands = installs.filter(|(_, packages)| !packages.is_empty()).map(|(how, what)| format!("{how} {what}"));
    let links = installed
        .iter()
        .filter(|it| names.from_pip.contains_key(**it))
        .map(|it| format!("ln -s {TOOLS}/bin/{it} /usr/local/bin/{it}"));
    let command = commands.chain(links).collect::<Vec<_>>().join(" && ");
    let step = early_step(work.job, "Install what the machine had", &command);
    let edit = work.position_of(first).and_then(|(list, index)| work.editor().insert_item(list, index, &step));
    work.change(format!("install `{packages}`, which `{name}` lacks"), [edit])
}

/// The programs that the job runs, and that neither the image nor an earlier step is known to provide.
fn taken_from_machine<'a>(work: &Work<'a>, scene: &Scene<'_, 'a>, image: &str) -> BTreeSet<&'a str> {
    let (contract, image) = (work.cx.contract, work.cx.image(image));
    let is_lacking = |program: &str| {
        image.has(program).map_or(contract.programs.has(program, |it| it.usual || it.elevates), |has| !has)
    };
    let is_doubtful = |act: &Act<'a>| {
        let (Some(program), Some(command)) = (act.named_program(), act.command) else { return false };
        // The job's own `sudo` is dropped with the move, where the image is known to have none.
        let is_dropped = program == "sudo" && !command.is_in_file();
        !is_dropped && !command.is_probed() && is_lacking(program)
    };
    let candidates = |job: &JobRuns<'_, 'a>| {
        job.any_effects(Verb::Needs.of(Kind::Program)).into_iter().filter(is_doubtful).collect()
    };
    let mut uses = needs::deeds(work, scene, candidates, |engine, run, act| {
        act.named_program().filter(|program| !is_brought(work, engine, run, act, program))
    });
    // Python that needs AWS may start its program.
    uses.extend(needs::deeds(
        work,
        scene,
        |job| needs::vital(job, Need::AnyAws),
        |engine, run, act| {
            let (what, _) = engine.need_of(run.leg, act, Need::AnyAws)?;
            let program = contract.programs.named(&what).next()?.phrase;
            (is_lacking(program) && !is_brought(work, engine, run, act, program)).then_some(program)
        },
    ));
    // A command that has been unwrapped ran in that image before.
    uses.iter().filter(|deed| !work.has_replaced(deed.locus.span)).map(|deed| deed.value).collect()
}

/// The modules that the machine's own Python imports for the job, and that no earlier step installs.
fn modules_of_machine<'a>(work: &Work<'a>, scene: &Scene<'_, 'a>) -> Vec<&'a str> {
    let modules = RefCell::new(BTreeSet::new());
    let candidates = |job: &JobRuns<'_, 'a>| needs::vital(job, Need::MachineModules);
    needs::deeds(work, scene, candidates, |engine, run, act| {
        if work.has_replaced(engine.locus(run.leg, act).span) || engine.reaches(run.leg, act) == Truth::No {
            return None;
        }
        let imported = engine.may_be_unmet(run.leg, act, Need::MachineModules)?;
        modules.borrow_mut().extend(imported.split(' ').filter(|module| !may_be_installed(engine, run, act, module)));
        Some(())
    });
    modules.into_inner().into_iter().collect()
}

/// Whether an earlier step may set up another Python, or installs the module, a project or a list of requirements.
fn may_be_installed<'a>(engine: &mut Engine<'a>, run: &Run<'a>, act: Act<'a>, module: &str) -> bool {
    let brings_it = |word: &str| {
        word.to_lowercase().contains(module) || word.starts_with(['.', '<']) || word.contains('/') || word == "-r"
    };
    engine.may_have_own_path(run.leg, act)
        || engine.before(run.leg, act, Verb::MayProvide.of(Kind::Program)).into_iter().any(|earlier| {
            match earlier.subject() {
                None => earlier.step.facts.has(|it| it.toolchain || it.installs == Some(Installs::Language)),
                Some(Subject::Programs(Installs::Language | Installs::Packages)) => {
                    engine.arguments(run.leg, earlier).iter().any(|word| brings_it(&word.shown()))
                }
                Some(_) => false,
            }
        })
}

/// The lint takes any step that it cannot see into for an install. A move needs one that says so.
fn is_brought<'a>(work: &Work<'a>, engine: &mut Engine<'a>, run: &Run<'a>, act: Act<'a>, program: &str) -> bool {
    let contract = work.cx.contract;
    let name = program.rsplit(' ').next().unwrap_or(program).trim_end_matches(|it: char| it.is_ascii_digit());
    let is_of_language = contract.migration.packages.of_languages.iter().any(|it| it == name);
    if is_of_language && engine.may_have_own_path(run.leg, act) {
        return true;
    }
    engine.before(run.leg, act, Verb::MayProvide.of(Kind::Program)).into_iter().any(|earlier| {
        let brings_it = match (earlier.subject(), &earlier.step.step.uses) {
            (None, Some(uses)) => {
                let sets_up_language =
                    earlier.step.facts.has(|it| it.toolchain || it.installs == Some(Installs::Language));
                uses.short_name().to_lowercase().contains(name) || is_of_language && sets_up_language
            }
            (None, None) => false,
            (Some(subject), _) => engine.arguments(run.leg, earlier).iter().map(|word| word.shown()).any(|word| {
                let is_package = matches!(subject, Subject::Programs(Installs::Packages));
                let comes_along =
                    || contract.packages.get(&*word).is_some_and(|it| it.iter().any(|own| own == program));
                word.to_lowercase().contains(name) || is_package && comes_along()
            }),
        };
        brings_it && engine.reaches(run.leg, earlier) != Truth::No
    })
}
