//! Unwraps `docker run` and `docker exec`, where nothing but one image and the workspace is involved.

mod commands;
mod options;

use osdc_analysis::job::JobRuns;
use osdc_graph::Step;
use osdc_steps::Unwrapped;
use osdc_syntax::yaml::Node;

use self::commands::{Container, DockerCommand, WorkingFolder};
use self::options::tangled;
use super::image::NamedImage;
use super::needs::{self, LocatedAct};
use super::scene::Scene;
use super::{image_build, written};
use crate::work::{Progress, Work, hold};

const UNWRAPPED: [&str; 5] = ["docker run", "docker exec", "docker pull", "docker stop", "docker rm"];

/// Gives nothing unless the command can be unwrapped or dropped, and is written out in one of the job's own steps.
fn written_out<'a>(work: &Work<'a>, deed: &LocatedAct<'a, Option<&'a str>>) -> Option<DockerCommand<'a>> {
    let (step, phrase) = (deed.act.step.step, deed.value.filter(|it| UNWRAPPED.contains(it))?);
    let run = step.script().filter(|_| deed.act.step.parent.is_none())?;
    let place = deed.locus.place.filter(|place| place.scalar.span == run.scalar.span)?;
    let is_it = |it: &Unwrapped| it.range() == place.range && phrase.split(' ').nth(1) == Some(it.word(1));
    Some(DockerCommand { step, run, command: work.written_commands(run.tree).into_iter().find(is_it)?, phrase })
}

/// Holds the job back for a Docker command, unless that is a chore which is allowed to fail.
pub(super) fn refuse(work: &Work<'_>, deed: &LocatedAct<'_, Option<&str>>) -> Progress {
    let (contract, Some(command)) = (work.cx.contract, deed.act.command) else { return Ok(()) };
    let written = format!("{} {}", command.program(), command.subcommand(contract).unwrap_or_default());
    let what = format!("`{}`{}", deed.value.unwrap_or(written.trim_end()), needs::whereabouts(work, deed));
    if command.has_fact(contract, |it| it.builds_image) {
        return image_build::hold_with_recipe(work, &what);
    }
    // Any other command that is allowed to fail asks a question, to which a pod would give another answer.
    let is_idle = deed.value.is_none()
        || command.has_fact(contract, |it| it.chore)
        || command.is_probed() && !command.has_fact(contract, |it| it.hands_on);
    if is_idle && !command.must_succeed() {
        return Ok(());
    }
    hold(format!("it runs {what}, and a pod has no Docker daemon"))
}

/// Replaces the job's Docker commands by what they ran, and gives the image that they ran it in.
/// With `has_client`, its new image has the `docker` program.
pub(super) fn unwrap<'a>(
    work: &mut Work<'a>,
    scene: &Scene<'_, 'a>,
    has_client: bool,
) -> Progress<Option<NamedImage<'a>>> {
    let mut all = Vec::new();
    for deed in needs::docker_commands(work, scene).iter().filter(|it| it.value.is_some() || !has_client) {
        match written_out(work, deed) {
            Some(command) => all.push(command),
            None => refuse(work, deed)?,
        }
    }
    let container = match all.iter().filter(|it| it.phrase == "docker run").collect::<Vec<_>>()[..] {
        [] => None,
        [_] if work.job.container.is_some() => return tangled("it runs several images"),
        [start] => Some(Container::started_by(work, start)?),
        _ => return tangled("it starts several containers, which would come to share their files"),
    };
    for command in &all {
        replace(work, command, &all, container.as_ref())?;
    }
    let speaks_of_docker = |line: &str| line.trim_start().starts_with('#') && line.to_lowercase().contains("docker");
    if !all.is_empty() && work.cx.text_at(work.job.node.span()).lines().any(speaks_of_docker) {
        work.remarks.push("its comments still speak of Docker".to_owned());
    }
    let last = all.iter().rfind(|it| matches!(it.phrase, "docker run" | "docker exec"));
    let Some((container, last)) = container.zip(last) else { return Ok(None) };
    let has_own_folders = all
        .iter()
        .filter(|it| it.phrase == "docker exec")
        .map(|it| it.options(work).is_ok_and(|it| it.folder.is_some()));
    if container.folder == WorkingFolder::Unknown && has_own_folders.min() != Some(true) {
        work.gaps.push("its command ran in the image's own working folder; `cd` there if it needs that".to_owned());
    }
    if container.shares_memory {
        let size = work.cx.contract.pod.shared_memory_gib;
        work.remarks.push(format!("its container had all of the machine's shared memory, and a pod has {size} GiB"));
    }
    review_surroundings(work, last.step)?;
    Ok(Some(confirmed(work, scene, container.image)))
}

/// The image as it is written, unless the script may have changed its variable on the way to `docker run`.
fn confirmed<'a>(work: &Work<'a>, scene: &Scene<'_, 'a>, image: NamedImage<'a>) -> NamedImage<'a> {
    let name = match &image {
        NamedImage::Text(name) if !name.contains("${{") => name.as_str(),
        _ => return image,
    };
    let starts = |job: &JobRuns<'_, 'a>| job.commands(|it| it.is(work.cx.contract, "docker run"));
    let has_other = needs::has_deed(work, scene, starts, |engine, run, act| {
        engine.arguments(run.leg, act).iter().all(|word| word.shown() != name).then_some(())
    });
    if has_other { NamedImage::Unknown } else { image }
}

fn replace<'a>(
    work: &mut Work<'a>,
    own: &DockerCommand<'a>,
    all: &[DockerCommand<'a>],
    container: Option<&Container<'a>>,
) -> Progress {
    let (phrase, script, whole) = (own.phrase, own.run.tree, own.command.whole);
    let (description, (range, replacement)) = match (phrase, container) {
        ("docker run" | "docker exec", Some(container)) => {
            (format!("run directly what `{phrase}` ran"), container.replacement(work, own, all)?)
        }
        ("docker exec", None) => return tangled("something else starts the container"),
        _ if written::is_tested(script, whole) || written::is_output_used(script, whole) => {
            return tangled(&format!("the script goes by what `{phrase}` comes to"));
        }
        ("docker pull", _) if !pulls_own_image(work, own, all) => {
            return hold("it pulls an image that it does not run, which may be a test that the image is there");
        }
        _ => (format!("drop `{phrase}`"), own.nothing()),
    };
    let does_nothing_else = phrase == "docker pull"
        && script.assignments().is_empty()
        && work.written_commands(script).iter().all(|it| it.is(phrase) || it.program() == "set");
    let place = own.run.scalar.at(range);
    match work.has_replaced(place.span()) {
        true => Ok(()),
        false if does_nothing_else => work.remove_step(own.step, phrase),
        false => work.change(description, [work.editor().replace_part(place, &replacement)]),
    }
}

fn pulls_own_image<'a>(work: &Work<'a>, pull: &DockerCommand<'a>, all: &[DockerCommand<'a>]) -> bool {
    let image_of = |it: &DockerCommand<'a>| {
        let word = it.options(work).ok()?.operands.first()?;
        let written = || word.range.of(it.run.scalar.text).replace(['"', '\'', '{', '}'], "");
        Some(it.image(work, word).text().map_or_else(written, String::from))
    };
    let pulled = image_of(pull);
    pulled.is_some() && all.iter().any(|it| it.phrase == "docker run" && image_of(it) == pulled)
}

/// What the machine did around the container, up to its last use.
fn review_surroundings<'a>(work: &mut Work<'a>, last: &Step<'a>) -> Progress {
    let contract = work.cx.contract;
    let earlier = || work.job.steps.iter().filter(|step| step.head() < last.head());
    let mut actions = earlier().filter_map(|step| step.uses.as_ref()).map(|uses| uses.name);
    if let Some(action) = actions.find(|name| contract.actions.of(name).has(|it| it.toolchain)) {
        return hold(format!("`{action}` set up the machine, and would now take the place of the image's own tools"));
    }
    if earlier().any(|step| step.is(&contract.migration.steps.login)) {
        work.gaps.push(
            "a pod pulls its image before the login; if it is private, give `container` its `credentials`".to_owned(),
        );
    }
    let kept_out = last.env.into_iter().flat_map(Node::entries).map(|it| it.key.text).filter(|it| !last.mentions(it));
    if let Some(names) = Some(kept_out.collect::<Vec<_>>().join("`, `")).filter(|it| !it.is_empty()) {
        work.remarks.push(format!("the command that Docker ran now also gets `{names}`"));
    }
    Ok(())
}
