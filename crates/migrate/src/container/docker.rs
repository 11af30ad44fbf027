//! Unwraps `docker run` and `docker exec`, where nothing but the image and the workspace is involved.

use osdc_contract::Contract;
use osdc_graph::{ScriptText, Step};
use osdc_steps::Unwrapped;
use osdc_syntax::TextRange;
use osdc_syntax::shell::{Statement, Word, WordPart};
use osdc_syntax::yaml::Node;

use super::image::Named;
use super::image_build;
use super::needs::{self, Deed};
use super::packages::without_sudo;
use super::scene::Scene;
use crate::work::{Progress, Work, hold};

const UNWRAPPED: [&str; 5] = ["docker run", "docker exec", "docker pull", "docker stop", "docker rm"];

/// Options that mean nothing in a pod.
const IGNORED_FLAGS: [&str; 9] = ["--rm", "-t", "-i", "-it", "-ti", "--tty", "--interactive", "--init", "--quiet"];
const IGNORED_OPTIONS: [&str; 8] =
    ["--gpus", "--ipc", "--shm-size", "--name", "--security-opt", "--cap-add", "--ulimit", "--pull"];
const WORKSPACE: [&str; 3] = ["$GITHUB_WORKSPACE", "${GITHUB_WORKSPACE}", "${{github.workspace}}"];
const HERE: [&str; 3] = ["$PWD", "${PWD}", "$(pwd)"];

/// A command that starts with one of these is surely not arguments for the image's entry point.
const PROGRAMS: [&str; 8] = ["bash", "sh", "python", "python3", "pip", "pytest", "make", "cmake"];

#[derive(Default)]
struct Options<'c> {
    /// Each `NAME=value`, as written.
    variables: Vec<String>,
    /// Where the workspace is mounted.
    mount: Option<String>,
    /// It is the shell's own folder that is mounted, which may be one inside the workspace.
    mounts_here: bool,
    folder: Option<String>,
    is_detached: bool,
    is_interactive: bool,
    /// The image or the container, then the command.
    operands: &'c [Word],
}

fn tangled<T>(what: &str) -> Progress<T> {
    hold(format!("its Docker commands are too tangled to unwrap: {what}"))
}

fn read_options<'c>(command: Unwrapped<'c>, text: &str, contract: &Contract) -> Progress<Options<'c>> {
    let (mut found, mut rest) = (Options::default(), command.words.get(2..).unwrap_or_default());
    while let [word, after @ ..] = rest {
        let written = word.range.of(text);
        let is_gpu_flag = word.variables().any(|name| name.starts_with(&contract.migration.steps.gpu_flag));
        if !written.starts_with('-') && !is_gpu_flag {
            break;
        }
        rest = after;
        found.is_detached |= matches!(written, "-d" | "--detach");
        found.is_interactive |= matches!(written, "-i" | "-it" | "-ti" | "--interactive");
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
            ("-e" | "--env", _) if value.starts_with('"') && plain.starts_with(|c: char| c.is_ascii_alphabetic()) => {
                found.variables.push(value[1..].replacen('=', "=\"", 1))
            }
            ("-w" | "--workdir", _) => found.folder = Some(plain),
            ("-v" | "--volume", Some((source, target))) if WORKSPACE.contains(&source) || HERE.contains(&source) => {
                found.mounts_here = HERE.contains(&source);
                found.mount = target.split(':').next().map(String::from)
            }
            ("--shm-size", _) if gibibytes(&plain).is_none_or(|size| size > contract.pod.shared_memory_gib.into()) => {
                return hold(format!(
                    "it asks for `--shm-size {value}`, and a pod has {} GiB",
                    contract.pod.shared_memory_gib
                ));
            }
            _ if IGNORED_OPTIONS.contains(&option) => {}
            _ => return tangled(&format!("`{option} {value}`")),
        }
    }
    if found.folder.is_some() && found.folder != found.mount && command.is("docker run") {
        return tangled("it works in a folder other than the workspace");
    }
    Ok(Options { operands: rest, ..found })
}

/// Reads a size such as `512m` or `2gb`.
fn gibibytes(size: &str) -> Option<f64> {
    let size = size.to_ascii_lowercase();
    let digits = size.trim_end_matches(char::is_alphabetic);
    let steps_below =
        ["g", "m", "k", ""].iter().position(|unit| size[digits.len()..].trim_end_matches('b') == *unit)?;
    Some(digits.parse::<f64>().ok()? / 1024_f64.powi(steps_below as i32))
}

fn image_of<'a>(work: &Work<'a>, step: &Step<'a>, run: ScriptText<'a>, word: &Word) -> Named<'a> {
    let is_job_level = |range: &TextRange| {
        let reads = work
            .job
            .references
            .iter()
            .filter(|it| it.scalar.span == run.scalar.span && range.contains(it.place().range));
        reads.into_iter().all(|it| osdc_graph::Position::Job.contexts().iter().any(|context| it.path[0].is(context)))
    };
    let written = |part: &WordPart| match part {
        WordPart::Literal(text, _) => Some(text.to_string()),
        WordPart::Expression(range) if is_job_level(range) => Some(range.of(run.scalar.text).to_owned()),
        _ => None,
    };
    let word = run.tree.expand(word);
    let path = |range: &TextRange| run.scalar.template()?.expressions().find(|it| it.0 == *range)?.1.path();
    match (word.as_slice(), word.iter().copied().map(written).collect::<Option<String>>()) {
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

/// One Docker command of a job.
struct Found<'a> {
    step: &'a Step<'a>,
    run: ScriptText<'a>,
    command: Unwrapped<'a>,
    phrase: &'a str,
}

impl<'a> Found<'a> {
    /// Gives nothing unless the command can be unwrapped or dropped, and is written out in one of the job's own steps.
    fn of(work: &Work<'a>, deed: &Deed<'a, Option<&'a str>>) -> Option<Self> {
        let (step, phrase) = (deed.act.step.step, deed.value.filter(|it| UNWRAPPED.contains(it))?);
        let run = step.script().filter(|_| deed.act.step.parent.is_none())?;
        let place = deed.locus.place.filter(|place| place.scalar.span == run.scalar.span)?;
        let is_it = |it: &Unwrapped| it.range() == place.range && phrase.split(' ').nth(1) == Some(it.word(1));
        Some(Self { step, run, command: work.written_commands(run.tree).into_iter().find(is_it)?, phrase })
    }
}

/// Holds the job back for a Docker command, unless that is a chore which is allowed to fail.
pub(super) fn refuse(work: &Work<'_>, deed: &Deed<'_, Option<&str>>) -> Progress {
    let Some(command) = deed.act.command else { return Ok(()) };
    let contract = work.cx.contract;
    let written = format!("{} {}", command.program(), command.subcommand(contract).unwrap_or_default());
    let what = format!("`{}`{}", deed.value.unwrap_or(written.trim_end()), needs::whereabouts(work, deed));
    if command.has_fact(contract, |it| it.builds_image) {
        return image_build::hold_with_recipe(work, &what);
    }
    match deed.value {
        Some("docker run" | "docker exec") => {}
        _ if !command.must_succeed() => return Ok(()),
        _ => {}
    }
    hold(format!("it runs {what}, and a pod has no Docker daemon"))
}

/// Replaces the job's Docker commands by what they ran, and gives the image that they ran it in.
/// With `has_client`, its new image has the `docker` program.
pub(super) fn unwrap<'a>(work: &mut Work<'a>, scene: &Scene<'_, 'a>, has_client: bool) -> Progress<Option<Named<'a>>> {
    let (job, mut all) = (work.job, Vec::new());
    for deed in needs::docker_commands(work, scene).iter().filter(|it| it.value.is_some() || !has_client) {
        match Found::of(work, deed) {
            Some(found) => all.push(found),
            None => refuse(work, deed)?,
        }
    }
    let mut unwrapper =
        Unwrapper { all: &all, images: Vec::new(), mounts: Vec::new(), is_at_root: true, has_folder: false };
    for found in &all {
        let (description, (range, replacement)) = match found.phrase {
            "docker run" | "docker exec" => ("run directly what `{}` ran", unwrapper.replacement(work, found)?),
            _ => ("drop `{}`", (found.command.whole.range, "true".to_owned())),
        };
        let place = found.run.scalar.at(range);
        if !work.has_replaced(place.span()) {
            work.change(description.replace("{}", found.phrase), [work.editor().replace_part(place, &replacement)])?;
        }
    }
    if let Some(last) = all.iter().rfind(|it| matches!(it.phrase, "docker run" | "docker exec")) {
        review_surroundings(work, last.step, &unwrapper)?;
    }
    let speaks_of_docker = |line: &str| line.trim_start().starts_with('#') && line.to_lowercase().contains("docker");
    if !all.is_empty() && needs::job_text(work).lines().any(speaks_of_docker) {
        work.remarks.push("its comments still speak of Docker".to_owned());
    }
    let images = unwrapper.images;
    if images.iter().any(|image| image.text() != images[0].text()) || !images.is_empty() && job.container.is_some() {
        return tangled("it runs several images");
    }
    Ok(images.into_iter().next())
}

/// What the machine did around the container, up to its last use.
fn review_surroundings<'a>(work: &mut Work<'a>, last: &Step<'a>, unwrapper: &Unwrapper<'_, 'a>) -> Progress {
    let steps = &work.cx.contract.migration.steps;
    let earlier = || work.job.steps.iter().filter(|step| step.head() < last.head());
    let mut actions = earlier().filter_map(|step| step.uses.as_ref()).map(|uses| uses.name);
    if let Some(action) = actions.find(|name| work.cx.contract.actions.of(name).has(|it| it.toolchain)) {
        return hold(format!("`{action}` set up the machine, and would now take the place of the image's own tools"));
    }
    if earlier().any(|step| step.is(&steps.login)) {
        work.gaps.push(
            "a pod pulls its image before the login; if it is private, give `container` its `credentials`".to_owned(),
        );
    }
    let script = last.run.map(|run| run.text).unwrap_or_default();
    let kept_out = last.env.into_iter().flat_map(Node::entries).map(|it| it.key.text).filter(|it| !script.contains(it));
    if let Some(names) = Some(kept_out.collect::<Vec<_>>().join("`, `")).filter(|it| !it.is_empty()) {
        work.remarks.push(format!("the command that Docker ran now also gets `{names}`"));
    }
    let is_stock = unwrapper.images.iter().all(|it| it.text().is_some_and(|name| work.cx.image(name).family.is_some()));
    if !unwrapper.has_folder && !is_stock {
        work.gaps.push("its command ran in the image's own working folder; `cd` there if it needs that".to_owned());
    }
    Ok(())
}

/// What the commands so far have said of the container.
struct Unwrapper<'u, 'a> {
    all: &'u [Found<'a>],
    images: Vec<Named<'a>>,
    mounts: Vec<String>,
    /// What it has mounted is the root of the workspace.
    is_at_root: bool,
    /// Some command has named its working folder.
    has_folder: bool,
}

impl<'a> Unwrapper<'_, 'a> {
    fn replacement(&mut self, work: &Work<'a>, found: &Found<'a>) -> Progress<(TextRange, String)> {
        let (command, text, is_run) = (found.command, found.run.scalar.text, found.phrase == "docker run");
        let options = read_options(command, text, work.cx.contract)?;
        let [target, words @ ..] = options.operands else { return tangled("no image") };
        self.images.extend(is_run.then(|| image_of(work, found.step, found.run, target)));
        self.mounts.extend(options.mount.clone().filter(|it| !WORKSPACE.iter().chain(&HERE).any(|same| same == it)));
        self.has_folder |= options.folder.is_some();
        let is_inside = has_left_root(work, found);
        if is_run {
            self.is_at_root = !(options.mounts_here && is_inside);
        } else if !self.is_at_root {
            return tangled("it mounts a folder inside the workspace");
        }
        let Some(image) = self.images.last() else { return tangled("something else starts the container") };

        let inner = words.first().zip(words.last()).map(|(first, last)| first.range.to(last.range).of(text));
        let uses_mount = |text: &str| self.mounts.iter().any(|mount| text.contains(mount));
        let scripts = words.iter().filter_map(Word::literal).flat_map(str::split_whitespace);
        let mut scripts = scripts.filter_map(|path| Some((path, read(work, path)?)));
        if let Some((path, _)) = scripts.find(|(_, text)| self.mounts.iter().any(|it| needs::names_folder(text, it))) {
            return tangled(&format!("`{path}` names the folder where the workspace was mounted"));
        }
        let is_elsewhere = options.folder.as_ref().is_some_and(|folder| !is_run && !self.mounts.contains(folder));
        if is_elsewhere || inner.is_some_and(uses_mount) || options.variables.iter().any(|it| uses_mount(it)) {
            return tangled("it names the folder where the workspace was mounted");
        }
        let has_no_entry_point = !is_run || image.text().is_some_and(|it| work.cx.image(it).family.is_some());
        // A tool's image takes a path as what to work on. A repository's own CI image runs it.
        let is_own = matches!(image, Named::Calculated(..) | Named::Unknown);
        let is_program = |word: &Word| {
            word.prefix().rsplit('/').next().is_some_and(|name| PROGRAMS.contains(&name))
                || is_own && word.range.of(text).contains('/')
        };
        let is_command =
            words.first().is_some_and(|it| !it.prefix().starts_with('-') && (has_no_entry_point || is_program(it)));
        match (options.is_detached, inner) {
            (false, Some(inner)) if is_command => {
                let (range, mut text) = direct(found, &options.variables, inner)?;
                // Docker left the loop's input alone.
                if !options.is_interactive && is_in_while_loop(found) {
                    text.push_str(" </dev/null");
                }
                // The container worked in the mounted folder, wherever the shell stood.
                let goes_back = is_inside && self.is_at_root && (options.folder.is_some() || !is_run);
                Ok((range, if goes_back { format!("(cd \"$GITHUB_WORKSPACE\" && {text})") } else { text }))
            }
            (true, None | Some("bash" | "/bin/bash" | "sleep infinity" | "tail -f /dev/null")) if is_run => {
                self.idle(found, &options.variables)
            }
            _ => tangled("it runs the image's own entry point, or a service"),
        }
    }

    /// A container that only waits for `docker exec`.
    fn idle(&self, found: &Found<'a>, variables: &[String]) -> Progress<(TextRange, String)> {
        let mut execs = self.all.iter().filter(|other| other.phrase == "docker exec").peekable();
        if execs.peek().is_none() {
            return tangled("it starts a service");
        }
        if !variables.is_empty() && execs.any(|exec| !std::ptr::eq(exec.step, found.step)) {
            return tangled("a later step relies on the container's variables");
        }
        let assignment = found.run.tree.assignments().into_iter().find(|it| it.range.contains(found.command.range()));
        // The container's id stays set, since the script may print it.
        let settings: Vec<String> =
            variables.iter().cloned().chain(assignment.map(|it| format!("{}=", it.name))).collect();
        let text = if settings.is_empty() { "true".to_owned() } else { format!("export {}", settings.join(" ")) };
        Ok((assignment.map_or(found.command.whole.range, |it| it.range), text))
    }
}

/// The text of a file of the repository, if the word is the plain path of one.
fn read(work: &Work<'_>, word: &str) -> Option<String> {
    let path = Some(word.trim_start_matches("./")).filter(|it| !it.starts_with(['/', '-']) && !it.contains(".."))?;
    work.cx.local_text(path)
}

/// Whether the shell may stand elsewhere than at the root of the workspace.
fn has_left_root(work: &Work<'_>, found: &Found<'_>) -> bool {
    let defaults = [work.job.node, work.workflow.root].map(|owner| owner.get("defaults").and_then(|it| it.get("run")));
    let folder =
        [Some(found.step.node)].into_iter().chain(defaults).flatten().find_map(|it| it.get("working-directory"));
    let moves =
        |it: Unwrapped| matches!(it.program(), "cd" | "pushd" | "source" | ".") && it.range() < found.command.range();
    folder.is_some_and(|it| !matches!(it.text(), Some("." | "./")))
        || work.written_commands(found.run.tree).into_iter().any(moves)
}

fn is_in_while_loop(found: &Found<'_>) -> bool {
    let mut is_inside = false;
    found.run.tree.each_statement(&mut |statement| {
        if matches!(statement, Statement::While(..)) {
            statement.walk(&mut |it| {
                is_inside |= matches!(it, Statement::Command(it) if it.range == found.command.whole.range)
            });
        }
    });
    is_inside
}

/// The inner command, behind whatever stood in front of `docker`, such as `timeout`.
fn direct(found: &Found<'_>, variables: &[String], inner: &str) -> Progress<(TextRange, String)> {
    let Some(wrappers) = without_sudo(found.command, found.run.scalar.text) else {
        return tangled("it runs as another user");
    };
    // In front of a command, each variable would see those before it.
    let reads_another = |(index, own): (usize, &String)| {
        variables[..index]
            .iter()
            .filter_map(|it| it.split_once('='))
            .any(|(name, _)| own.contains(&format!("${name}")) || own.contains(&format!("${{{name}")))
    };
    let needs_env = !wrappers.is_empty() && !variables.is_empty() || variables.iter().enumerate().any(reads_another);
    let env = if needs_env { "env " } else { "" };
    let variables: String = variables.iter().map(|variable| format!("{variable} ")).collect();
    Ok((found.command.whole.range, format!("{wrappers}{env}{variables}{inner}")))
}
