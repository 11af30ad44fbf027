//! Follows a command into the function, the file or the text that it runs.

use std::sync::Arc;

use osdc_contract::Need;
use osdc_syntax::shell::{Script, Statement};

use super::commands::{Line, Texts};
use super::state::{ExitStatus, Slot, SlotId};
use super::streams::Sink;
use super::{Body, Circumstances, Lowering, WORK_PER_BYTE, read_options};
use crate::{Child, Home, InvocationId, Options, PathRole, Reason, Subject, Term, TermId, Verb};

/// A program in one of these belongs to the system, and is no script of the job's.
const SYSTEM_FOLDERS: [&str; 5] = ["/usr/", "/bin/", "/sbin/", "/opt/", "/etc/"];

impl Lowering<'_> {
    pub(super) fn define(&mut self, name: &str, body: &Arc<Statement>) {
        let function = self.summary.terms.add(Term::Function(self.functions.len() as u32));
        self.functions.push((self.body.clone(), body.clone()));
        let slot = self.slot(Slot::Function(name.into()));
        self.state.set(slot, function);
        self.state.status = ExitStatus::SUCCESS;
    }

    pub(super) fn call(&mut self, function: TermId, id: InvocationId, arguments: &[TermId], context: Circumstances) {
        self.state.status = ExitStatus::PRESUMED;
        let Term::Function(index) = *self.summary.terms.get(function) else { return self.may_do_anything(Some(id)) };
        // A function that calls itself on a condition that is not known would do nothing new.
        if self.calls.iter().any(|(running, reach)| *running == index && *reach != self.state.reach) {
            return;
        }
        let ((body, statement), before) = (self.functions[index as usize].clone(), self.state.clone());
        self.calls.push((index, self.state.reach));
        let arguments = self.list(arguments);
        self.with_arguments(Some(arguments), |this| {
            this.in_body(body, Some(id), |this| {
                this.until_return(context, |this, context| this.statement(&statement, context))
            });
        });
        self.drop_locals(&before);
        self.calls.pop();
    }

    fn with_arguments(&mut self, arguments: Option<TermId>, task: impl FnOnce(&mut Self)) {
        let Some(arguments) = arguments else { return task(self) };
        let saved = [(SlotId::ARGUMENTS, self.get(SlotId::ARGUMENTS))];
        self.state.set(SlotId::ARGUMENTS, arguments);
        task(self);
        self.restore(saved.into_iter().collect());
    }

    fn in_body(&mut self, body: Body, caller: Option<InvocationId>, task: impl FnOnce(&mut Self)) {
        if let Some(caller) = caller {
            self.summary.invocations[caller.0 as usize].is_followed = true;
        }
        let outer = (std::mem::replace(&mut self.body, body), std::mem::replace(&mut self.caller, caller), self.at);
        task(self);
        (self.body, self.caller, self.at) = outer;
    }

    /// Says whether the invocation runs shell, or a program that is not known. All that it does is then accounted for.
    pub(super) fn follow(
        &mut self,
        id: InvocationId,
        path: &str,
        line: &Line,
        texts: &Texts,
        context: Circumstances,
    ) -> bool {
        let (program, arguments) = (self.summary.invocation(id).program.clone(), &line.words[1..]);
        let is_own_file = path.contains('/') && !SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder));
        match path {
            "eval" => {
                let list = self.list(arguments);
                let text = if let [only] = arguments { *only } else { self.joined_words(list) };
                self.follow_value(text, id, context);
            }
            "trap" => self.set_trap(id, arguments, texts),
            "source" | "." => {
                return arguments.first().is_some_and(|file| self.source(id, *file, &arguments[1..], context));
            }
            _ if matches!(program.as_str(), "bash" | "sh") => return self.start_shell(id, arguments, texts, context),
            _ if is_own_file => {
                self.needs_script(PathRole::Script, line.words[0], id);
                // A record also holds for a program that is run by its path, such as the `pip` of an environment.
                if !self.summary.invocation(id).usages.is_empty() && !path.starts_with('.') || path.contains("bin/") {
                    return false;
                }
                self.start_file(id, line.words[0], None, arguments, context);
            }
            _ if program.is_empty() => self.run_unread(id, context),
            _ => return false,
        }
        true
    }

    /// A shell file that is there in every run need not be looked for again.
    fn needs_script(&mut self, role: PathRole, word: TermId, id: InvocationId) {
        let path = self.absolute(word);
        if self.file_in_every_run(path).is_none_or(|file| self.run.file(file).own_options().is_none()) {
            self.effect(Verb::Needs, Subject::Path(role, word), Some(id));
        }
    }

    fn run_unread(&mut self, id: InvocationId, context: Circumstances) {
        self.may_do_anything(Some(id));
        let output = self.summary.terms.unknown();
        self.print(output, context);
        self.state.status = ExitStatus::PRESUMED;
    }

    /// The file as shell, if it is at hand.
    fn open(&mut self, word: TermId) -> Option<(Body, Option<Options>)> {
        let path = self.absolute(word);
        let id = self.file_at(path)?;
        let (bytes, options) = Some(self.run.file(id)).map(|file| (file.text.len(), file.own_options()))?;
        if !self.summary.files.contains(&id) && self.work_left > 0 {
            self.summary.files.push(id);
            self.work_left += WORK_PER_BYTE * bytes;
        }
        Some((Body { home: Home::File(id), tree: self.run.tree(id), path }, options))
    }

    /// Gives false if the file is not at hand, so that its records still apply.
    fn source(&mut self, id: InvocationId, file: TermId, arguments: &[TermId], context: Circumstances) -> bool {
        let Some((body, _)) = self.open(file) else {
            self.effect(Verb::Needs, Subject::Path(PathRole::SearchedScript, file), Some(id));
            match self.has_fact(id, |it| it.shell_hook) {
                true => self.may_do_anything(None),
                false => self.source_unread(file),
            }
            return false;
        };
        let arguments = (!arguments.is_empty()).then(|| self.list(arguments));
        self.with_arguments(arguments, |this| {
            this.in_body(body, Some(id), |this| this.until_return(context, Self::whole_body));
        });
        true
    }

    /// A file of the system or of its user knows nothing of the script's variables, and any other may set them.
    fn source_unread(&mut self, file: TermId) {
        self.omit(Reason::NoFile, self.at);
        let path = self.summary.terms.masked(file);
        let is_users = path.starts_with("~/") || path.ends_with("/.bashrc");
        if !is_users && !SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder)) {
            self.forget_settings();
        }
    }

    /// `bash` or `sh`, with a file, a text or standard input to run.
    fn start_shell(&mut self, id: InvocationId, arguments: &[TermId], texts: &Texts, context: Circumstances) -> bool {
        let (mut options, mut flags) = (Options::default(), String::new());
        let first_operand = read_options(texts, |name, is_on| {
            options.switch(name, is_on);
            flags.extend((name.len() == 1).then_some(name));
        });
        let (text, rest) = match &arguments[first_operand.min(arguments.len())..] {
            _ if flags.contains('n') || texts.iter().any(|it| it == "--version") => return false,
            // The word after the text is `$0`.
            [text, rest @ ..] if flags.contains('c') => (*text, rest.get(1..).unwrap_or_default()),
            [file, rest @ ..] if !flags.contains('s') => {
                self.needs_script(PathRole::SearchedScript, *file, id);
                self.start_file(id, *file, Some(options), rest, context);
                return true;
            }
            rest => (context.input, rest),
        };
        let context = if flags.contains('c') { context } else { Circumstances { input: TermId::UNKNOWN, ..context } };
        self.in_process(options, rest, context, |this, context| this.follow_value(text, id, context));
        true
    }

    /// `options` is absent if the file's first line chooses the program.
    fn start_file(
        &mut self,
        id: InvocationId,
        file: TermId,
        options: Option<Options>,
        arguments: &[TermId],
        context: Circumstances,
    ) {
        self.hand_over(arguments);
        if context.sink == Sink::Terminal {
            let path = self.absolute(file);
            let child = Child {
                invocation: id,
                word: file,
                path,
                file: self.file_in_every_run(path),
                options,
                arguments: self.list(arguments),
                environment: self.environment(),
            };
            self.summary.children.push(child);
            return self.state.status = ExitStatus::PRESUMED;
        }
        // Its output is a part of this script's values, so it is lowered here.
        let Some((body, options)) = self.open(file).and_then(|(body, own)| Some((body, options.or(own)?))) else {
            return self.run_unread(id, context);
        };
        let outer = std::mem::replace(&mut self.script_path, body.path);
        self.in_process(options, arguments, context, |this, context| {
            this.in_body(body, Some(id), |this| this.whole_body(context));
        });
        self.script_path = outer;
    }

    /// Runs `task` in a new shell, which has only the variables that are exported.
    fn in_process(
        &mut self,
        options: Options,
        arguments: &[TermId],
        context: Circumstances,
        task: impl FnOnce(&mut Self, Circumstances),
    ) {
        let (arguments, calls) = (self.list(arguments), std::mem::take(&mut self.calls));
        self.subshell(context, |this, context| {
            let environment = this.environment();
            for id in this.slots.ids().filter(|id| matches!(this.slots.slot(*id), Slot::Hidden(..) | Slot::Function(_)))
            {
                this.state.set(id, TermId::INITIAL);
            }
            for (name, value) in environment {
                let slot = this.slot(Slot::Variable(name));
                this.state.set(slot, value);
            }
            this.state.set(SlotId::ARGUMENTS, arguments);
            this.start_with(options);
            task(this, Circumstances { obeys_errexit: true, ..context });
        });
        self.calls = calls;
    }

    /// Lowers a value as shell. One that is not known may do anything.
    pub(super) fn follow_value(&mut self, value: TermId, id: InvocationId, context: Circumstances) {
        if self.run_value(value, Some(id), context) {
            return;
        }
        // What a program prints for `eval` is variables, which may be credentials.
        let printer = id.0.checked_sub(1).map(InvocationId).filter(|_| self.summary.invocation(id).program == "eval");
        if printer.is_some_and(|printer| !self.has_fact(printer, |it| it.shell_hook)) {
            self.effect(Verb::MayProvide, Subject::Facility(Need::Aws, None), Some(id));
            self.forget_settings();
        }
    }

    /// Says whether the value was known well enough.
    pub(super) fn run_value(&mut self, value: TermId, caller: Option<InvocationId>, context: Circumstances) -> bool {
        let text = self.text_in_run(value);
        let is_unknown = !text.is_empty() && text.trim_matches([osdc_contract::UNKNOWN, '\n']).is_empty();
        if is_unknown || !self.spend(text.len() / 64) {
            match caller {
                Some(caller) => self.run_unread(caller, context),
                None => self.may_do_anything(None),
            }
            return false;
        }
        let body = Body { home: Home::Value(value), tree: Arc::new(Script::parse_text(&text)), path: self.body.path };
        self.in_body(body, caller, |this| this.whole_body(context));
        true
    }
}
