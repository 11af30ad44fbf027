//! Unwraps `docker run` and `docker exec`, where nothing but the image and the workspace is involved.

use osdc_graph::{Run, Step};
use osdc_syntax::TextRange;
use osdc_syntax::shell::{Command, Word, WordPart};

use super::image::Named;
use crate::work::{Progress, Work, hold};

/// Options that mean nothing in a pod.
const IGNORED_FLAGS: [&str; 9] = ["--rm", "-t", "-i", "-it", "-ti", "--tty", "--interactive", "--init", "--quiet"];
const IGNORED_OPTIONS: [&str; 8] =
    ["--gpus", "--ipc", "--shm-size", "--name", "--security-opt", "--cap-add", "--ulimit", "--pull"];
const WORKSPACE: [&str; 6] =
    ["$GITHUB_WORKSPACE", "${GITHUB_WORKSPACE}", "${{github.workspace}}", "$PWD", "${PWD}", "$(pwd)"];

#[derive(Default)]
struct Invocation<'c> {
    /// Each `NAME=value`, as written.
    variables: Vec<String>,
    /// Where the workspace is mounted.
    mount: Option<String>,
    folder: Option<String>,
    is_detached: bool,
    /// The image or the container, then the command.
    operands: &'c [Word],
}

fn tangled<T>(what: &str) -> Progress<T> {
    hold(format!("its Docker commands are too tangled to unwrap: {what}"))
}

fn invocation<'c>(command: &'c Command, text: &str) -> Progress<Invocation<'c>> {
    let (mut found, mut rest) = (Invocation::default(), command.words.get(2..).unwrap_or_default());
    while let [word, after @ ..] = rest {
        let written = word.range.of(text);
        let is_gpu_flag = word.variables().any(|name| name.starts_with("GPU_FLAG"));
        if !written.starts_with('-') && !is_gpu_flag {
            break;
        }
        rest = after;
        found.is_detached |= matches!(written, "-d" | "--detach");
        if is_gpu_flag || IGNORED_FLAGS.contains(&written) || matches!(written, "-d" | "--detach") {
            continue;
        }
        let (option, value) = match (written.split_once('='), after) {
            (Some(pair), _) => pair,
            (None, [value, after @ ..]) => {
                rest = after;
                (written, value.range.of(text))
            }
            (None, []) => return tangled(&format!("`{written}`")),
        };
        let plain = value.replace(['"', '\'', ' '], "");
        match (option, plain.split_once(':')) {
            ("-e" | "--env", _) if !value.contains('=') => {}
            ("-e" | "--env", _) if value.starts_with(|c: char| c.is_ascii_alphabetic()) => {
                found.variables.push(value.to_owned())
            }
            ("-w" | "--workdir", _) => found.folder = Some(plain),
            ("-v" | "--volume", Some((source, target))) if WORKSPACE.contains(&source) => {
                found.mount = Some(target.to_owned())
            }
            _ if IGNORED_OPTIONS.contains(&option) => {}
            _ => return tangled(&format!("`{option} {value}`")),
        }
    }
    if found.folder.is_some() && found.folder != found.mount && command.is("docker run") {
        return tangled("it works in a folder other than the workspace");
    }
    Ok(Invocation { operands: rest, ..found })
}

fn image_of<'a>(work: &Work<'a>, step: &Step<'a>, run: &Run<'a>, word: &Word) -> Named<'a> {
    let is_job_level = |range: &TextRange| {
        let reads = work
            .job
            .references
            .iter()
            .filter(|it| it.scalar.span == run.scalar.span && range.contains(it.place().range));
        reads.into_iter().all(|it| osdc_graph::Position::Job.contexts().iter().any(|context| it.path[0].is(context)))
    };
    let written = |part: &WordPart| match part {
        WordPart::Literal(text, _) => Some(text.clone()),
        WordPart::Expression(range) if is_job_level(range) => Some(range.of(run.scalar.text).to_owned()),
        _ => None,
    };
    let word = run.script().expand(word);
    let path = |range: &TextRange| run.scalar.template?.expressions().find(|it| it.0 == *range)?.1.path();
    match (word.parts.as_slice(), word.parts.iter().map(written).collect::<Option<String>>()) {
        (_, Some(text)) => Named::Text(text),
        ([WordPart::Variable(name)], _) => Named::of_variable(work, step, name, 0),
        ([WordPart::Expression(range)], _) => match path(range) {
            Some([_, name]) => Named::of_variable(work, step, name.text, 0),
            Some([_, id, _, _]) => Named::of_calculation(work, id.text, 0),
            _ => Named::Unknown,
        },
        _ => Named::Unknown,
    }
}

/// Replaces the job's Docker commands by what they ran, and gives the image that they ran it in.
pub(super) fn unwrap<'a>(work: &mut Work<'a>) -> Progress<Option<Named<'a>>> {
    let (job, knowledge) = (work.job, &work.cx.config.knowledge);
    let (mut images, mut mounts): (Vec<Named<'a>>, Vec<String>) = Default::default();
    for (step, run) in job.steps.iter().filter_map(|step| Some((step, step.run.as_ref()?))) {
        let (Some(script), text) = (run.script_mentioning(knowledge.docker_programs()), run.scalar.text) else {
            continue;
        };
        for (command, phrase) in script.commands.iter().filter_map(|it| Some((it, knowledge.needs_daemon(it)?))) {
            let (range, replacement) = match phrase {
                "docker pull" | "docker stop" | "docker rm" => (command.full_range, "true".to_owned()),
                "docker run" | "docker exec" => {
                    let found = invocation(command, text)?;
                    let [target, inner @ ..] = found.operands else { return tangled("no image") };
                    images.extend((phrase == "docker run").then(|| image_of(work, step, run, target)));
                    mounts.extend(found.mount.clone().filter(|mount| !WORKSPACE.contains(&mount.as_str())));
                    let inner =
                        inner.first().zip(inner.last()).map(|(first, last)| first.range.to(last.range).of(text));
                    let uses_mount = |text: &str| mounts.iter().any(|mount| text.contains(mount));
                    if inner.is_some_and(uses_mount)
                        || found.variables.iter().any(|it| uses_mount(it))
                        || found.folder.is_some()
                            && phrase == "docker exec"
                            && !found.folder.as_ref().is_some_and(|it| mounts.contains(it))
                    {
                        return tangled("it names the folder where the workspace was mounted");
                    }
                    let variables: String = found.variables.iter().map(|variable| format!("{variable} ")).collect();
                    match (found.is_detached, inner) {
                        (false, Some(inner)) => (command.full_range, format!("{variables}{inner}")),
                        (true, None | Some("bash" | "/bin/bash" | "sleep infinity" | "tail -f /dev/null"))
                            if phrase == "docker run" =>
                        {
                            let assignment = script.assignments.iter().find(|it| it.range.contains(command.range));
                            let has_exec = script.commands.iter().any(|it| it.is("docker exec"));
                            match (variables.is_empty(), has_exec) {
                                (true, _) => (assignment.map_or(command.full_range, |it| it.range), "true".to_owned()),
                                (_, true) => (
                                    assignment.map_or(command.full_range, |it| it.range),
                                    format!("export {}", variables.trim_end()),
                                ),
                                _ => return tangled("a later step relies on the container's variables"),
                            }
                        }
                        _ => return tangled("it runs the image's own entry point, or a service"),
                    }
                }
                _ => return hold(format!("it runs `{phrase}`, and a pod has no Docker daemon")),
            };
            let place = run.scalar.at(range);
            if !work.has_replaced(place.span()) {
                let description = if replacement == "true" {
                    format!("drop `{phrase}`")
                } else {
                    format!("run directly what `{phrase}` ran")
                };
                work.change(description, [work.editor().replace_part(place, &replacement)])?;
            }
        }
    }
    if images.iter().any(|image| image.text() != images[0].text()) || !images.is_empty() && job.container.is_some() {
        return tangled("it runs several images");
    }
    Ok(images.into_iter().next())
}
