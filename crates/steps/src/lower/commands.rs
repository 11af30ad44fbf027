//! Works out what a command runs: a function, a builtin, or a program behind any number of wrappers.

use std::borrow::Cow;

use compact_str::{CompactString, format_compact};
use osdc_contract::{Reading, Runs, UNKNOWN, UsageId, Wrapped};
use osdc_syntax::TextRange;
use osdc_syntax::shell::{SimpleCommand, Update, Word, WordPart};
use smallvec::SmallVec;

use super::assignments::Saved;
use super::conditions::Operand;
use super::jumps::Jump;
use super::state::{ExitStatus, Slot, SlotId};
use super::streams::Sink;
use super::words::Globs;
use super::{Circumstances, Lowering};
use crate::terms::TermIds;
use crate::{GuardId, Invocation, InvocationId, Subject, Term, TermId, Verb};

/// What is left of a command as its wrappers are taken off.
#[derive(Clone)]
pub(super) struct Line {
    pub words: TermIds,
    /// Where each word starts in the text.
    starts: SmallVec<[u32; 8]>,
    range: TextRange,
    full_range: TextRange,
    may_be_function: bool,
    /// A launcher runs it, so its program need not be on the `PATH`, and the launcher is a part of its range.
    is_launched: bool,
    is_elevated: bool,
    /// The programs on the `PATH` that it needs.
    programs: SmallVec<[CompactString; 2]>,
    /// The records of a wrapper that runs it as Python.
    code: SmallVec<[UsageId; 4]>,
}

pub(super) type Texts = SmallVec<[CompactString; 8]>;

impl Line {
    fn replace(&mut self, index: usize, words: &[TermId]) {
        self.words.remove(index);
        self.words.insert_from_slice(index, words);
        let start = self.starts.remove(index);
        self.starts.insert_many(index, words.iter().map(|_| start));
    }

    fn skip(&mut self, count: usize) {
        self.words.drain(..count);
        self.starts.drain(..count);
        if let Some(start) = self.starts.first().filter(|_| !self.is_launched) {
            self.range.start = *start;
        }
    }
}

impl Lowering<'_> {
    pub(super) fn command(&mut self, command: &SimpleCommand, outer: Circumstances) {
        self.at = command.range;
        if self.body.home == crate::Home::Own && self.keeps_places && !self.body.tree.bashisms.is_empty() {
            self.summary.branches.push((command.full_range, self.state.reach));
        }
        if let [first, inner @ .., _] = command.words.as_slice()
            && first.bare() == Some("[[")
        {
            let words: Vec<Operand<'_>> = inner.iter().map(Operand::Written).collect();
            return self.state.status = ExitStatus::of(self.brackets(&words, outer));
        }
        if self.only_logs(command, outer) {
            return self.state.status = ExitStatus::SUCCESS;
        }
        let line = self
            .line(command, Circumstances { is_in_banner: outer.is_in_banner || is_banner(command, outer), ..outer });
        let context = self.redirected(&command.redirects, outer);
        let mut saved = Saved::new();
        for assignment in &command.assignments {
            let value = self.word(&assignment.value, outer);
            let value = if assignment.update == Update::Replace { value } else { TermId::UNKNOWN };
            self.lend_variable(&assignment.name, Some(value), &mut saved);
            self.note_setting(&assignment.name, value, assignment.range);
        }
        (self.at, self.last_word) = (command.range, command.words[command.words.len() - 1].range);
        match (command.words.as_slice(), line.words.as_slice()) {
            _ if !self.state.is_live() => {}
            // GitHub puts the text of an expression into the script before the shell reads it.
            ([word], [text]) if matches!(word.parts.as_slice(), [WordPart::Expression(_)]) && !word.is_quoted => {
                let (text, id) =
                    (self.summary.terms.parts(text)[0], self.record(&line, "", Reading::default(), context));
                self.follow_value(text, id, context);
            }
            _ => self.dispatch(line, context),
        }
        self.close_input(context, outer);
        self.restore(saved);
    }

    /// Whether it is an `echo` of fixed text to the log, which leaves no trace.
    fn only_logs(&self, command: &SimpleCommand, context: Circumstances) -> bool {
        let is_fixed = |word: &Word| word.literal().is_some_and(|text| !text.contains(UNKNOWN));
        command.word(0) == "echo"
            && context.sink == Sink::Terminal
            && command.redirects.is_empty()
            && command.assignments.is_empty()
            && command.words.iter().all(is_fixed)
            && self.slots.find(&Slot::Function("echo".into())).is_none()
    }

    fn line(&mut self, command: &SimpleCommand, context: Circumstances) -> Line {
        let (mut words, mut starts) = (TermIds::with_capacity(command.words.len()), SmallVec::new());
        let globs = if command.word(0) == "set" { Globs::Unknown } else { Globs::Kept };
        for word in &command.words {
            self.push_word(word, globs, context, &mut words);
            starts.resize(words.len(), word.range.start);
        }
        let (range, full_range, programs) = (command.range, command.full_range, SmallVec::new());
        Line {
            words,
            starts,
            range,
            full_range,
            may_be_function: true,
            is_launched: false,
            is_elevated: false,
            programs,
            code: SmallVec::new(),
        }
    }

    /// Finds the name of the program, on each path where it differs.
    pub(super) fn dispatch(&mut self, mut line: Line, context: Circumstances) {
        let Some(first) = line.words.first().copied() else { return self.state.status = ExitStatus::SUCCESS };
        if !self.spend(1) {
            return;
        }
        let terms = &self.summary.terms;
        let (value, is_one_word) = (terms.get(first).operands().first().copied(), terms.is_one_word(first));
        let value = value.filter(|_| !is_one_word).unwrap_or(first);
        if self.as_choice(value).is_some() {
            let is_list = matches!(terms.get(first), Term::Spread(_));
            return self.fork(value, &mut |this, value| {
                let (mut line, terms) = (line.clone(), &mut this.summary.terms);
                let words = match is_list {
                    true => this.items_of(value),
                    false => TermIds::from_slice(&[if is_one_word { value } else { terms.add(Term::Split(value)) }]),
                };
                line.replace(0, &words);
                crate::with_stack(|| this.dispatch(line, context));
            });
        }
        if let Some(words) = (!is_one_word).then(|| self.words_in_run(first)).flatten() {
            line.replace(0, &words);
            return crate::with_stack(|| self.dispatch(line, context));
        }
        let mut path: CompactString = self.summary.terms.masked(first).into();
        // No record is about a module of a package, whatever the rest of its name is.
        if line.is_launched && path.contains('.') && !path.contains('/') && !path.ends_with(".sh") {
            path = path.replace(UNKNOWN, "*").into();
        }
        if is_one_word && program_of(&path).is_empty() {
            path = self.text_in_run(first);
        }
        match self.slots.find(&Slot::Function(path.clone())).filter(|_| line.may_be_function) {
            Some(slot) => self.fork(self.get(slot), &mut |this, function| match function {
                TermId::UNSET => this.execute(&path, line.clone(), context),
                function => {
                    let id = this.record(&line, &path, Reading::default(), context);
                    this.call(function, id, &line.words[1..], context);
                }
            }),
            None => self.execute(&path, line, context),
        }
    }

    /// Runs what is no function.
    fn execute(&mut self, path: &str, mut line: Line, context: Circumstances) {
        let arguments = TermIds::from_slice(&line.words[1..]);
        // `exec` can send all that follows to a file.
        if path == "exec" {
            self.forget_files();
        }
        // `sudo true` asks whether there is a `sudo`.
        let is_program = line.is_launched || line.is_elevated && path == "true";
        if !is_program && self.steer(path, &arguments, context) {
            return;
        }
        let has_option = arguments.first().is_some_and(|it| self.summary.terms.masked(*it).starts_with('-'));
        match path {
            "command" | "builtin" | "exec" if !has_option => {
                line.skip(1);
                line.may_be_function = false;
                crate::with_stack(|| self.dispatch(line, context));
                if path == "exec" && !arguments.is_empty() {
                    self.drop_trap();
                    self.jump(Jump::Exit, context);
                }
            }
            // A wrapper's `eval "$@"` runs its arguments, and need not be read anew for each value that they may have.
            "eval" if self.is_handed_words(&arguments) => {
                line.words =
                    TermIds::from_iter([line.words[0]].into_iter().chain(self.items_of(self.get(SlotId::ARGUMENTS))));
                line.starts.resize(line.words.len(), line.starts[line.starts.len() - 1]);
                line.starts[1] = line.starts[0];
                line.skip(1);
                crate::with_stack(|| self.dispatch(line, context));
            }
            _ => self.run_program(path, line, context),
        }
    }

    /// Whether the words are the arguments of the function at hand, of which some are not constant.
    fn is_handed_words(&mut self, words: &[TermId]) -> bool {
        let own = self.items_of(self.get(SlotId::ARGUMENTS));
        if own.len() < 2 || own.iter().all(|word| self.summary.terms.text(*word).is_some()) {
            return false;
        }
        let (terms, joined) = (&mut self.summary.terms, own.clone());
        let joined = terms.spaced(&joined);
        words == own.as_slice() || matches!(words, [only] if terms.masked(*only) == terms.masked(joined))
    }

    fn texts(&self, words: &[TermId]) -> Texts {
        let text = |word: &TermId| match self.summary.terms.masked(*word) {
            Cow::Borrowed(text) => CompactString::new(text),
            Cow::Owned(text) => text.into(),
        };
        words.iter().map(text).collect()
    }

    fn run_program(&mut self, path: &str, mut line: Line, context: Circumstances) {
        let (contract, program) = (self.contract, program_of(path));
        let mut texts = self.texts(&line.words[1..]);
        let mut reading = contract.read(program, &texts);
        // Each subcommand that only the run can tell is asked for.
        while let Some(index) = reading.undecided {
            let Some(words) = self.constants_in_run(line.words[1 + index]) else { break };
            line.replace(1 + index, &words);
            texts = self.texts(&line.words[1..]);
            reading = contract.read(program, &texts);
        }
        if !line.is_launched && !path.contains('/') && !program.is_empty() && !is_builtin(program) {
            line.programs.push(program.into());
        }
        if let Some(wrapped) = contract.wrapped(program, &texts, &reading) {
            // What stands in the place of the program may turn out to be more options.
            let first = line.words[1 + wrapped.start];
            let is_split = matches!(self.summary.terms.get(first), Term::Split(_));
            if let Some(words) = is_split.then(|| self.words_in_run(first)).flatten() {
                line.replace(1 + wrapped.start, &words);
                line.programs.retain(|own| own != program);
                return crate::with_stack(|| self.run_program(path, line, context));
            }
            line.code = reading
                .usages
                .iter()
                .copied()
                .filter(|id| !contract.programs.usage(*id).record.code_needs.is_empty())
                .collect();
            return self.unwrap(program, wrapped, line, &texts, context);
        }
        // A module that no record is about is Python of the job's own.
        if reading.usages.is_empty() {
            reading.usages.extend_from_slice(&line.code);
        }
        let is_printing = matches!(path, "echo" | "printf");
        let is_notable = !is_printing || line.is_elevated || texts.iter().any(|text| text.contains(UNKNOWN));
        let id = is_notable.then(|| self.record(&line, program, reading, context));
        let arguments = &line.words[1..];
        match path {
            "echo" => self.echo(arguments, context),
            "printf" => self.printf(arguments, context),
            _ => {}
        }
        self.state.status = ExitStatus::SUCCESS;
        let Some(id) = id else { return };
        for name in &line.programs {
            let name = self.plain_word(name);
            self.effect(Verb::Needs, Subject::Program(name), Some(id));
        }
        if !is_printing {
            self.change_files(id, program, arguments);
        }
        if !is_printing && !self.follow(id, path, &line, &texts, context) {
            self.apply_records(id, arguments, &texts, context);
        }
    }

    /// The words that an argument comes to in this run, if all are known.
    fn constants_in_run(&mut self, word: TermId) -> Option<TermIds> {
        let words = self.words_in_run(word)?;
        words.into_iter().map(|word| self.known_in_run(word).map(|text| self.summary.terms.add_text(text))).collect()
    }

    fn unwrap(
        &mut self,
        program: &str,
        Wrapped { by, how, start }: Wrapped<'_>,
        mut line: Line,
        texts: &Texts,
        context: Circumstances,
    ) {
        let mut saved = Saved::new();
        for (index, text) in texts[..start].iter().enumerate() {
            let (name, value) = text.split_once('=').map_or((text.as_str(), None), |(name, value)| (name, Some(value)));
            if by.unsets.iter().any(|option| option == name) {
                self.lend_variable(value.unwrap_or(&texts[index + 1]), None, &mut saved);
            } else if by.moves.iter().chain(&self.contract.checkout.folder_options).any(|option| option == name) {
                saved.push((SlotId::FOLDER, self.get(SlotId::FOLDER)));
                self.change_folder(None, false);
            } else if value.is_some() && !name.starts_with('-') && !name.contains(UNKNOWN) {
                let value = self.summary.terms.after(line.words[1 + index], name.len() + 1);
                self.lend_variable(name, Some(value), &mut saved);
            }
        }
        let inner = texts[start].strip_prefix("-m").filter(|_| how == Runs::Module).unwrap_or(&texts[start]);
        if how == Runs::Module && line.programs.last().is_some_and(|own| own == program) {
            line.programs.push(format_compact!("{program} -m {inner}"));
        }
        line.is_launched |= matches!(how, Runs::Launched | Runs::Module);
        line.is_elevated |= by.elevates;
        line.may_be_function &= how == Runs::Function;
        line.skip(1 + start);
        let terms = &mut self.summary.terms;
        if inner.len() < texts[start].len() {
            line.words[0] = terms.add_text(inner);
        }
        if let Some(interpreter) = by.interpreter.as_ref().filter(|_| inner.ends_with(".py")) {
            line.replace(0, &[terms.add_text(interpreter), line.words[0]]);
        }
        if by.adds_arguments {
            line.words.push(terms.add(Term::Spread(TermId::UNKNOWN)));
            line.starts.push(line.range.end);
        }
        crate::with_stack(|| self.dispatch(line, context));
        self.restore(saved);
    }

    pub(super) fn next_invocation(&self) -> InvocationId {
        InvocationId(self.summary.invocations.len() as u32)
    }

    fn record(&mut self, line: &Line, program: &str, reading: Reading, context: Circumstances) -> InvocationId {
        let (id, start) = (self.next_invocation(), self.summary.words.len() as u32);
        self.summary.words.extend_from_slice(&line.words);
        let invocation = Invocation {
            input: context.input,
            input_file: context.input_file,
            home: self.body.home,
            range: line.range,
            full_range: line.full_range,
            caller: self.caller,
            program: program.into(),
            words: start..self.summary.words.len() as u32,
            usages: reading.usages,
            folder: self.get(SlotId::FOLDER),
            reach: self.state.reach,
            is_fatal: match context {
                Circumstances { is_in_banner: true, .. } => GuardId::NEVER,
                Circumstances { is_fatal: true, .. } => GuardId::ALWAYS,
                _ => self.is_on(self.get(SlotId::ERREXIT)),
            },
            is_in_banner: context.is_in_banner,
            is_tolerated: context.is_tolerated || self.is_pardoned(context),
            is_last_attempt: false,
            is_elevated: line.is_elevated,
            is_shown: context.is_shown,
            is_followed: false,
            settings: Box::default(),
            unexported: Box::default(),
        };
        self.summary.invocations.push(invocation);
        if line.words.iter().chain([&context.input_file]).any(|word| self.summary.terms.is_open(*word)) {
            self.effect(Verb::Needs, Subject::Value, Some(id));
        }
        id
    }
}

/// Whether it is an `echo` for people, so that nothing depends on the commands inside its words.
fn is_banner(command: &SimpleCommand, context: Circumstances) -> bool {
    let is_for_runner = || command.arguments().iter().any(|word| word.prefix().starts_with("::"));
    command.word(0) == "echo" && context.is_shown && command.redirects.is_empty() && !is_for_runner()
}

/// The name without its folder. Empty if it is not known.
fn program_of(path: &str) -> &str {
    Some(path.rsplit('/').next().unwrap_or_default()).filter(|name| !name.contains(UNKNOWN)).unwrap_or_default()
}

/// The shell's own commands that are invocations all the same.
fn is_builtin(name: &str) -> bool {
    matches!(
        name,
        "echo"
            | "printf"
            | "cd"
            | "pushd"
            | "pwd"
            | "source"
            | "."
            | "eval"
            | "export"
            | "command"
            | "type"
            | "time"
            | "trap"
    )
}
