//! Whether the steps before an act could have made a path.

use osdc_contract::Writes;
use osdc_flow::{Act, Command, Engine, Leg, Process, Root, StepPath, Text, Truth};
use osdc_graph::path_under;
use osdc_steps::{Kind, Subject, Verb};

use crate::Context;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Made {
    No,
    /// Something ran that can write anything, with no sign that it writes this.
    Conceivably,
    /// Something filled a folder that it is in.
    Perhaps,
    /// Something named it.
    Likely,
}

/// A path from the workspace that no checkout has brought.
pub(super) struct WantedPath<'w, 'a> {
    pub cx: &'w Context<'a>,
    pub leg: Leg<'a>,
    pub path: &'w str,
    /// Its start, up to the first name that is not there.
    pub start: &'w str,
    /// The checkout that it should be in, which wipes out what was there before.
    pub checkout: Option<&'a StepPath<'a>>,
}

impl<'a> WantedPath<'_, 'a> {
    /// Stops at the first answer that is past `most`.
    pub fn made_before(&self, engine: &mut Engine<'a>, act: Act<'a>, most: Made) -> Made {
        let [sure, possible] =
            [Verb::Provides, Verb::MayProvide].map(|verb| engine.before(self.leg, act, verb.of(Kind::Path)));
        let counts = |earlier: &Act<'a>| {
            let is_wiped = self.checkout.is_some_and(|checkout| earlier.step.position <= checkout.position);
            let is_shared_shell = earlier.process().is_some() && self.is_shared_setup(*earlier);
            !is_wiped && !is_shared_shell
        };
        let (mut made, mut named) = (Made::No, (None, false));
        for earlier in sure.chain(possible).rev().filter(counts) {
            let own = match earlier.subject() {
                Some(Subject::Paths(writes)) => self.by_command(engine, earlier, writes),
                Some(_) => engine.path_of(self.leg, earlier).map_or(Made::No, |path| self.by_writing(path, false)),
                None => self.by_step(engine, earlier.step),
            };
            // A here-document or a program's own text may name it.
            let position = earlier.step.position;
            if own != Made::No && named.0 != Some(position) {
                named = (Some(position), self.mentions_in(earlier.step) > usize::from(position == act.step.position));
            }
            let own = match own {
                Made::Conceivably | Made::Perhaps if named.1 => Made::Likely,
                Made::Conceivably if self.is_shared_setup(earlier) => Made::No,
                own => own,
            };
            if own > made && engine.reaches(self.leg, earlier) != Truth::No {
                made = own;
            }
            if made > most {
                break;
            }
        }
        made
    }

    /// A workflow that serves many repositories adds nothing to their sources.
    fn is_shared_setup(&self, act: Act<'a>) -> bool {
        self.checkout.is_some()
            && !self.cx.is_local(self.leg.job.id.span)
            && !act.process().is_some_and(Process::is_passed_in)
    }

    /// How often the text has one of the missing names as a word, or as the stem of one.
    pub fn mentions(&self, text: &str) -> usize {
        let is_in_word = |c: char| c.is_alphanumeric() || matches!(c, '.' | '_' | '-');
        let count = |path: &str| {
            let name = path.rsplit('/').next().unwrap_or_default();
            let stands_alone = |(at, _): &(usize, &str)| {
                !text[..*at].ends_with(is_in_word)
                    && !text[at + name.len()..].starts_with(|c| c != '.' && is_in_word(c))
            };
            if text.contains(name) { text.match_indices(name).filter(stands_alone).count() } else { 0 }
        };
        if self.start == self.path { count(self.path) } else { count(self.start).max(count(self.path)) }
    }

    /// The same for the script of a step.
    pub fn mentions_in(&self, path: &StepPath<'a>) -> usize {
        path.step.count_in_code(|code| self.mentions(code))
    }

    fn by_step(&self, engine: &mut Engine<'a>, path: &'a StepPath<'a>) -> Made {
        let step = path.step;
        if step.run.is_some() {
            return if engine.shell(self.leg, path).may_be_posix() { Made::No } else { Made::Conceivably };
        }
        let writes = path.facts.get(|it| it.writes);
        if let Some(files) = self.cx.downloaded_files(self.leg, path) {
            // A folder that they are unpacked into is made too.
            let name = self.path.rsplit('/').next().unwrap_or_default();
            let is_other_file = name.contains('.') && !name.contains('*') && files.iter().all(|it| it != name);
            if is_other_file && self.mentions(&engine.step_text(self.leg, path, "path").shown()) == 0 {
                return Made::No;
            }
        }
        if writes == Some(Writes::Folder) {
            let folders = engine.step_text(self.leg, path, "path");
            return match folders.known().filter(|text| !text.is_empty()) {
                Some(lines) => {
                    let folders = lines.lines().map(|line| line.split('*').next().unwrap_or(line).trim());
                    let by_folder = |it| self.by_writing(engine.plain_path_in(engine.workspace(), it), true);
                    folders.map(by_folder).fold(Made::No, Made::max)
                }
                None => self.by_writing(engine.path_in(engine.workspace(), folders), true),
            };
        }
        let names = |entry: &osdc_syntax::yaml::Entry<'a>| {
            self.mentions(&engine.step_text(self.leg, path, entry.key.text).shown()) > 0
        };
        let makes_it =
            path.facts.has(|it| it.makes.as_ref().is_some_and(|folder| self.path.split('/').any(|it| it == folder)));
        match makes_it || step.inputs().entries().iter().any(names) {
            true => Made::Likely,
            false if writes == Some(Writes::Nothing) => Made::No,
            false => Made::Conceivably,
        }
    }

    /// The same for a command that names no one path as what it writes.
    fn by_command(&self, engine: &mut Engine<'a>, act: Act<'a>, writes: Option<Writes>) -> Made {
        let (folder, arguments) = (engine.folder(self.leg, act), engine.arguments(self.leg, act));
        // `pip install .` runs the project's own build.
        let is_own_build =
            |word: &Text<'a>| word.known().is_none_or(|it| matches!(it.split('[').next(), Some("." | "./")));
        match (writes, act.command) {
            (Some(Writes::LastOperand), Some(command)) => {
                let operands: Vec<_> = arguments.into_iter().filter(|word| !word.shown().starts_with('-')).collect();
                self.by_copying(engine, command, folder, &operands)
            }
            _ if arguments.iter().any(|word| self.mentions(&word.shown()) > 0) => Made::Likely,
            (Some(Writes::Named), _) if !arguments.iter().any(is_own_build) => Made::No,
            (Some(Writes::Folder), _) => self.by_writing(folder, true).max(Made::Conceivably),
            _ => Made::Conceivably,
        }
    }

    fn by_copying(&self, engine: &Engine<'a>, command: Command<'a>, folder: Text<'a>, operands: &[Text<'a>]) -> Made {
        let (target, sources) = match operands {
            [target, sources @ ..] if command.has_argument("-t") => (engine.path_in(folder, *target), sources),
            [sources @ .., target] if !sources.is_empty() => (engine.path_in(folder, *target), sources),
            _ => (folder, operands),
        };
        // Sources with plain names keep them in the folder that they go to.
        let is_unrelated = |source: &Text<'a>| {
            let (shown, known) = (source.shown(), source.stretches().last().map(|it| it.len()));
            let name = shown.rsplit('/').next().unwrap_or_default();
            let is_plain =
                Some(name.len()) <= known && !name.contains(['*', '?', '{']) && !matches!(name, "" | "." | "..");
            is_plain && self.path.split('/').all(|own| own != name)
        };
        self.by_writing(target, command.has_argument("-T") || !sources.iter().all(is_unrelated))
    }

    /// What a write to an absolute path does. With `is_filling`, that may be a folder, which gets any files.
    fn by_writing(&self, target: Text<'a>, is_filling: bool) -> Made {
        if let Some(target) = target.in_workspace() {
            return match path_under(&target, self.start) {
                Some(_) => Made::Likely,
                None if is_filling && path_under(self.path, &target).is_some() => Made::Perhaps,
                None => Made::No,
            };
        }
        let shown = target.shown();
        match target.rooted() {
            _ if self.mentions(&shown) > 0 => Made::Likely,
            Some((Root::Temp | Root::Action, _)) => Made::No,
            Some((Root::Workspace, _)) if is_filling => Made::Perhaps,
            None if shown.starts_with('~') || shown.starts_with('/') && !is_filling => Made::No,
            _ => Made::Conceivably,
        }
    }
}
