//! Replaces `setup-python`, which has no builds for most images, by `setup-uv`.

use osdc_analysis::edits;
use osdc_fleet::Arch;
use osdc_flow::Command;
use osdc_graph::Step;
use osdc_syntax::edit::New;
use osdc_syntax::yaml::Node;

use super::needs;
use super::scene::Scene;
use crate::work::{Progress, Work};

pub(super) fn use_uv<'a>(work: &mut Work<'a>, scene: &Scene<'_, 'a>, step: &Step<'a>) -> Progress {
    let is_read = |id: &str| work.job.references.iter().any(|read| read.member_of("steps").is_some_and(|it| it.is(id)));
    let (Some(uses), Some(with), Some(version), false) =
        (&step.uses, step.with, step.input("python-version"), step.id.is_some_and(|id| is_read(id.text)))
    else {
        work.gaps.push("replace `setup-python`, which has no builds for most images".to_owned());
        return Ok(());
    };
    let Some(new_version) = account_for_inputs(work, scene, step, version.value) else { return Ok(()) };
    review_version(work, scene, version.value);
    review_users(work, scene);
    let (editor, facts) = (work.editor(), &work.cx.contract.migration.steps);
    let others: Vec<_> = with.entries().iter().filter(|entry| !entry.key.is("python-version")).collect();
    // uv's environments have no `pip` unless they are seeded.
    let seed = ("UV_VENV_SEED", New::text("1"));
    let seed = match step.env {
        Some(env) => editor.set(env, &[], seed.0, &seed.1),
        None => editor.insert(step.node, &["uses"], "env", &New::map([seed])),
    };
    let changes = [
        editor.replace_scalar(uses.scalar, &facts.set_up_uv),
        editor.remove_version_after(uses.scalar.span),
        seed,
        editor.insert(with, &["python-version"], "activate-environment", &New::Bool(true)),
        editor.insert(with, &["python-version"], "venv-path", &New::text(&facts.uv_environment)),
    ];
    work.change(
        "use `setup-uv` instead of `setup-python`",
        changes
            .into_iter()
            .chain(new_version.map(|it| editor.replace_value(with, version, &New::Text(it))))
            .chain(edits::remove_inputs(editor, step.node, &others)),
    )
}

/// Gives nothing if an input has no counterpart, and else the version to write, if that changes.
fn account_for_inputs<'a>(
    work: &mut Work<'a>,
    scene: &Scene<'_, 'a>,
    step: &Step<'a>,
    version: Node<'a>,
) -> Option<Option<String>> {
    let (cx, mut new_version) = (work.cx, None);
    let is_on = |arch| scene.labels(work.job).iter().all(|label| cx.catalogue.arch(&label.shown()) == Some(arch));
    let plain_version = version.literal().filter(|it| it.split('.').all(|part| part.parse::<u32>().is_ok()));
    for entry in step.inputs().entries() {
        match (entry.key.text, entry.value.literal()) {
            // These only say where the same Python comes from, and how fast.
            ("python-version" | "cache" | "cache-dependency-path" | "check-latest" | "token", _) => {}
            ("freethreaded" | "allow-prereleases", Some("false")) | ("update-environment", Some("true")) => {}
            ("architecture", Some("x64")) if is_on(Arch::X86) => {}
            ("architecture", Some("arm64")) if is_on(Arch::Arm) => {}
            ("freethreaded", Some("true")) if plain_version.is_some() => {
                new_version = plain_version.map(|it| format!("{it}t"))
            }
            (input, _) => {
                work.gaps.push(format!(
                    "replace `setup-python`, which has no builds for most images; `setup-uv` has no `{input}`"
                ));
                return None;
            }
        }
    }
    Some(new_version)
}

fn review_version<'a>(work: &mut Work<'a>, scene: &Scene<'_, 'a>, version: Node<'a>) {
    let values = scene.values(work.job, version);
    let known: Vec<_> = values.iter().filter_map(|it| it.known()).collect();
    let versions = || known.iter().map(|it| &**it).chain(version.text()).map(str::trim);
    for ending in [".x", "-dev"].into_iter().filter(|ending| versions().any(|it| it.ends_with(ending))) {
        work.gaps.push(format!("write `python-version` without `{ending}`, which uv does not take"));
    }
    if versions().any(|it| it.contains('\n') && !it.contains("${{")) {
        work.gaps.push("give `setup-uv` one `python-version`, and get the others with `uv python install`".to_owned());
    }
}

/// `setup-uv` keeps its Python in a virtual environment, and sets other variables.
fn review_users<'a>(work: &mut Work<'a>, scene: &Scene<'_, 'a>) {
    let clash = |it: Command<'a>| match it.has_argument("install") || it.has_argument("sync") {
        true if it.has_argument("--user") => Some("drop `--user` from `pip install`, which refuses it"),
        true if it.has_argument("--system") && it.has_argument("pip") => {
            Some("drop `--system` from `uv pip`, so that it installs")
        }
        _ => None,
    };
    let mut clashes: Vec<_> = needs::commands(work, scene, clash).iter().map(|it| it.value).collect();
    clashes.dedup();
    work.gaps.extend(clashes.into_iter().map(|it| format!("{it} in the virtual environment of `setup-uv`")));
    let own_environments = needs::commands(work, scene, |it| it.is(work.cx.contract, "uv venv").then_some(()));
    let is_activated = |step: &Step<'a>| step.mentions("activate") || step.mentions("VIRTUAL_ENV");
    if own_environments.iter().any(|it| !it.locus.is_apart && !is_activated(it.step())) {
        work.gaps.push(
            "activate its own `uv venv` before `uv pip`, which would now install in that of `setup-uv`".to_owned(),
        );
    }
    let files = needs::script_files(work, scene);
    for name in &work.cx.contract.migration.steps.python_variables {
        if needs::mentions(work, &files, name) {
            work.gaps.push(format!("it uses `{name}`, which does not lead to the Python of `setup-uv`"));
        }
    }
}
