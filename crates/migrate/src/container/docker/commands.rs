//! What takes the place of each `docker run` and `docker exec`.

use osdc_graph::{ScriptText, Step};
use osdc_steps::Unwrapped;
use osdc_syntax::TextRange;
use osdc_syntax::shell::{Redirect, Word, WordPart};
use osdc_syntax::yaml::Node;

use super::options::{DockerOptions, is_same_place, tangled};
use crate::container::image::NamedImage;
use crate::container::{needs, written};
use crate::work::{Progress, Work};

/// A command that starts with one of these is surely not arguments for the image's entry point.
const PROGRAMS: [&str; 8] = ["bash", "sh", "python", "python3", "pip", "pytest", "make", "cmake"];
/// What a container runs when it only waits for `docker exec`.
const WAITING: [&str; 5] = ["", "bash", "/bin/bash", "sleep infinity", "tail -f /dev/null"];
/// Stands for the id of a container, which a script may print or test.
const CONTAINER_ID: &str = "job-container";

/// One Docker command of a job.
pub(super) struct DockerCommand<'a> {
    pub step: &'a Step<'a>,
    pub run: ScriptText<'a>,
    pub command: Unwrapped<'a>,
    pub phrase: &'a str,
}

/// Where a command ran in the container.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WorkingFolder {
    /// The one that was mounted.
    Mount,
    /// That of a stock image.
    Root,
    /// One that only the image knows.
    Unknown,
}

/// The one container of a job, as its `docker run` describes it.
pub(super) struct Container<'a> {
    pub image: NamedImage<'a>,
    pub folder: WorkingFolder,
    pub shares_memory: bool,
    /// Where the workspace is mounted.
    mount: Option<String>,
    /// What it has mounted is the root of the workspace.
    is_at_root: bool,
}

impl<'a> DockerCommand<'a> {
    fn text(&self) -> &'a str {
        self.run.scalar.text
    }

    pub fn options(&self, work: &Work<'a>) -> Progress<DockerOptions<'a>> {
        DockerOptions::read(self.command, self.text(), work.cx.contract)
    }

    /// The image that a word of the command names.
    pub fn image(&self, work: &Work<'a>, word: &Word) -> NamedImage<'a> {
        let run = self.run;
        let is_job_level = |range: &TextRange| {
            let is_inside =
                |it: &&osdc_graph::Reference<'a>| it.scalar.span == run.scalar.span && range.contains(it.place().range);
            let contexts = osdc_graph::Position::Job.contexts();
            work.job.references.iter().filter(is_inside).all(|it| contexts.iter().any(|context| it.path[0].is(context)))
        };
        let written = |part: &WordPart| match part {
            WordPart::Literal(text, _) => Some(text.to_string()),
            WordPart::Expression(range) if is_job_level(range) => Some(range.of(run.scalar.text).to_owned()),
            _ => None,
        };
        let word = run.tree.expand(word);
        let path = |range: &TextRange| run.scalar.template()?.expressions().find(|it| it.0 == *range)?.1.path();
        match (word.as_slice(), word.iter().copied().map(written).collect::<Option<String>>()) {
            (_, Some(text)) => NamedImage::Text(text),
            ([WordPart::Variable(name)], _) => NamedImage::of_variable(work, self.step, name, 0),
            ([WordPart::Expression(range)], _) => match path(range) {
                Some([_, name]) => NamedImage::of_variable(work, self.step, name.text, 0),
                Some([_, id, _, _]) => NamedImage::of_calculation(work, id.text, 0),
                _ => NamedImage::Unknown,
            },
            _ => NamedImage::Unknown,
        }
    }

    /// The texts that may reach the container otherwise than as its words: here-documents, and the variables that it
    /// names.
    fn values(&self, work: &Work<'a>) -> Vec<&'a str> {
        let (script, text) = (self.run.tree, self.text());
        let documents = self.command.whole.redirects.iter().filter_map(|redirect| match redirect {
            Redirect::HereDocument(index) => Some(script.here_documents.get(*index)?.range.of(text)),
            _ => None,
        });
        let mut values: Vec<&str> = documents.collect();
        let own_texts = [&values[..], &[self.command.whole.range.of(text)]].concat();
        let assigned = script.assignments().into_iter().filter(|it| !it.value.has_substitution());
        let blocks = [self.step.env, work.job.env(), work.workflow.env()].into_iter().flatten();
        let declared = blocks.flat_map(Node::entries).filter_map(|entry| Some((entry.key.text, entry.value.text()?)));
        let variables = assigned.map(|it| (it.name.as_str(), it.value.range.of(text))).chain(declared);
        values.extend(variables.filter(|(name, _)| own_texts.iter().any(|own| own.contains(name))).map(|it| it.1));
        values
    }

    /// Whether the shell may stand elsewhere than at the root of the workspace.
    fn has_left_root(&self, work: &Work<'a>) -> bool {
        let defaults =
            [work.job.node, work.workflow.root].map(|owner| owner.get("defaults").and_then(|it| it.get("run")));
        let folder =
            [Some(self.step.node)].into_iter().chain(defaults).flatten().find_map(|it| it.get("working-directory"));
        let moves = |it: Unwrapped| {
            matches!(it.program(), "cd" | "pushd" | "source" | ".") && it.range() < self.command.range()
        };
        folder.is_some_and(|it| !matches!(it.text(), Some("." | "./")))
            || work.written_commands(self.run.tree).into_iter().any(moves)
    }

    /// `true`, with the redirects that stood among the command's words.
    pub fn nothing(&self) -> (TextRange, String) {
        (self.command.whole.range, format!("true{}", written::redirects_among(&self.command.whole.words, self.text())))
    }
}

impl<'a> Container<'a> {
    pub fn started_by(work: &Work<'a>, start: &DockerCommand<'a>) -> Progress<Self> {
        let options = start.options(work)?;
        let Some(word) = options.operands.first() else { return tangled("no image") };
        if written::may_repeat(start.run.tree, start.command.whole) {
            return tangled("it may start a fresh container several times");
        }
        let image = start.image(work, word);
        let folder = match options.folder {
            Some(_) => WorkingFolder::Mount,
            None if image.text().is_some_and(|name| work.cx.image(name).starts_at_root()) => WorkingFolder::Root,
            None => WorkingFolder::Unknown,
        };
        let is_at_root = !(options.mounts_here && start.has_left_root(work));
        Ok(Self { image, folder, shares_memory: options.shares_memory, mount: options.mount, is_at_root })
    }

    /// What takes the place of a `docker run` or a `docker exec`.
    pub fn replacement(
        &self,
        work: &Work<'a>,
        own: &DockerCommand<'a>,
        all: &[DockerCommand<'a>],
    ) -> Progress<(TextRange, String)> {
        let (options, text, is_start) = (own.options(work)?, own.text(), own.phrase == "docker run");
        let words = options.operands.get(1..).unwrap_or_default();
        if !is_start && !self.is_at_root {
            return tangled("it mounts a folder inside the workspace");
        }
        self.check_paths(work, own, &options, words)?;
        match options.is_detached {
            false if self.is_command(work, own, words) => self.direct(work, own, &options, words),
            true if is_start && WAITING.contains(&written::only_words(words, text).as_str()) => {
                idle(own, &options, all)
            }
            _ => tangled("it runs the image's own entry point, or a service"),
        }
    }

    /// The workspace is no longer at the place where it was mounted.
    fn check_paths(
        &self,
        work: &Work<'a>,
        own: &DockerCommand<'a>,
        options: &DockerOptions<'a>,
        words: &[Word],
    ) -> Progress {
        if options.folder.is_some() && options.folder != self.mount {
            return tangled("it works in a folder other than the workspace");
        }
        let Some(mount) = self.mount.as_deref().filter(|mount| !is_same_place(mount)) else { return Ok(()) };
        let (text, redirects) = (own.text(), own.command.whole.redirects.iter().filter_map(Redirect::word));
        let paths = words.iter().chain(redirects).filter_map(Word::literal).flat_map(str::split_whitespace);
        if let Some(path) =
            paths.into_iter().find(|path| read(work, path).is_some_and(|it| needs::names_folder(&it, mount)))
        {
            return tangled(&format!("`{path}` names the folder where the workspace was mounted"));
        }
        let texts = words.iter().map(|word| word.range.of(text)).chain(options.variables.iter().map(String::as_str));
        match texts.into_iter().any(|text| text.contains(mount))
            || own.values(work).iter().any(|it| needs::names_folder(it, mount))
        {
            true => tangled("it names the folder where the workspace was mounted"),
            false => Ok(()),
        }
    }

    /// Whether the words are a command, and not arguments for the image's entry point.
    fn is_command(&self, work: &Work<'a>, own: &DockerCommand<'a>, words: &[Word]) -> bool {
        let is_system = self.image.text().is_some_and(|it| work.cx.image(it).family.is_some());
        // A tool's image takes a path as what to work on. A repository's own CI image runs it.
        let is_own = matches!(self.image, NamedImage::Calculated(..) | NamedImage::Unknown);
        let is_program = |word: &Word| {
            word.prefix().rsplit('/').next().is_some_and(|name| PROGRAMS.contains(&name))
                || is_own && word.range.of(own.text()).contains('/')
        };
        words.first().is_some_and(|it| {
            !it.prefix().starts_with('-') && (own.phrase == "docker exec" || is_system || is_program(it))
        })
    }

    /// The inner command, behind whatever stood in front of `docker`, in the folder where it ran.
    fn direct(
        &self,
        work: &Work<'a>,
        own: &DockerCommand<'a>,
        options: &DockerOptions<'a>,
        words: &[Word],
    ) -> Progress<(TextRange, String)> {
        let (text, whole, variables) = (own.text(), own.command.whole, &options.variables);
        let Some(wrappers) = written::without_sudo(own.command, text) else {
            return tangled("it runs as another user");
        };
        // In front of a command, each variable would see those before it.
        let reads_another = |(index, own): (usize, &String)| {
            let mut names = variables[..index].iter().filter_map(|it| Some(it.split_once('=')?.0));
            names.any(|name| own.contains(&format!("${name}")) || own.contains(&format!("${{{name}")))
        };
        let needs_env = !variables.is_empty() && (!wrappers.is_empty() || !whole.assignments.is_empty())
            || variables.iter().enumerate().any(reads_another);
        let settings: String = needs_env
            .then_some("env")
            .into_iter()
            .chain(variables.iter().map(String::as_str))
            .map(|it| format!("{it} "))
            .collect();
        let mut line = format!("{wrappers}{settings}{}", written::only_words(words, text));
        let folder = match if options.folder.is_some() { WorkingFolder::Mount } else { self.folder } {
            WorkingFolder::Mount => (self.is_at_root && own.has_left_root(work)).then_some("\"$GITHUB_WORKSPACE\""),
            WorkingFolder::Root => Some("/"),
            WorkingFolder::Unknown => None,
        };
        // Without `-i`, Docker gave the command no input.
        let is_cut_off = !options.is_interactive && written::has_input(own.run.tree, whole);
        if is_cut_off && folder.is_none() && !whole.redirects.is_empty() {
            return tangled("it is given an input that Docker did not pass on");
        }
        line.push_str(if is_cut_off { " </dev/null" } else { "" });
        if let Some(folder) = folder {
            let sets_from_folder = variables.iter().any(|it| ["$(", "`", "PWD"].iter().any(|mark| it.contains(mark)));
            if sets_from_folder || words.iter().any(written::depends_on_folder) || whole.full_range != whole.range {
                return tangled("its words are worked out in another folder than the one where it runs");
            }
            // A redirect in front of the command cannot stand in front of a bracket.
            if text[..whole.range.start as usize]
                .rsplit(['\n', ';', '&', '|', '('])
                .next()
                .is_some_and(|it| it.contains(['<', '>']))
            {
                return tangled("a redirect stands in front of it");
            }
            let blank = if text[..whole.range.start as usize].ends_with('(') { " " } else { "" };
            line = format!("{blank}(cd {folder} && {line})");
        }
        Ok((whole.range, line + &written::redirects_among(&whole.words, text)))
    }
}

/// A container that only waits for `docker exec`.
fn idle<'a>(
    start: &DockerCommand<'a>,
    options: &DockerOptions<'a>,
    all: &[DockerCommand<'a>],
) -> Progress<(TextRange, String)> {
    let (script, whole) = (start.run.tree, start.command.whole);
    let mut users = all.iter().filter(|other| other.phrase == "docker exec").peekable();
    if users.peek().is_none() {
        return tangled("it starts a service");
    }
    if !options.variables.is_empty() && users.any(|exec| !std::ptr::eq(exec.step, start.step)) {
        return tangled("a later step relies on the container's variables");
    }
    if written::is_tested(script, whole) {
        return tangled("the script asks whether the container has started");
    }
    // What is exported for the container's commands reaches the rest of the script too.
    let is_handed_on = |setting: &&String| {
        setting.split_once('=').is_some_and(|(name, value)| value.replace(['"', '$', '{', '}'], "") == name)
    };
    let names = options.variables.iter().filter(|it| !is_handed_on(it)).filter_map(|it| it.split('=').next());
    let mut read =
        script.words().into_iter().filter(|word| !whole.range.contains(word.range)).flat_map(Word::variables);
    if let Some(name) = read.find(|name| names.clone().any(|own| own == *name)) {
        return tangled(&format!("the script and its container each have their own `{name}`"));
    }
    let export = (!options.variables.is_empty()).then(|| format!("export {}", options.variables.join(" ")));
    let holder = script.assignments().into_iter().find(|it| it.range.contains(whole.range));
    let is_plain_holder = |it: &&osdc_syntax::shell::Assignment| {
        it.value.parts.len() == 1 && script.commands().iter().filter(|own| it.range.contains(own.range)).count() == 1
    };
    match (holder.filter(is_plain_holder), export) {
        (Some(holder), None) => Ok((holder.range, format!("{}={CONTAINER_ID}", holder.name))),
        (Some(holder), Some(export)) => Ok((holder.range, format!("{}={CONTAINER_ID} && {export}", holder.name))),
        _ if written::is_output_used(script, whole) => tangled("it hands on the id of the container"),
        (None, Some(export)) => Ok((whole.range, export)),
        (None, None) => Ok(start.nothing()),
    }
}

/// The text of a file of the repository, if the word is the plain path of one.
fn read(work: &Work<'_>, word: &str) -> Option<String> {
    let path = Some(word.trim_start_matches("./")).filter(|it| !it.starts_with(['/', '-']) && !it.contains(".."))?;
    work.cx.local_text(path)
}
