//! Where a command's output goes, and what `GITHUB_ENV` and `GITHUB_OUTPUT` make of it.

use osdc_contract::UNKNOWN;
use osdc_syntax::shell::{Redirect, Statement};

use super::state::{ExitStatus, Slot, SlotId};
use super::{Circumstances, Lowering};
use crate::terms::TermIds;
use crate::{GuardId, Subject, Term, TermId, Verb};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sink {
    /// The log, a pipe that is not followed, or any other file.
    Terminal,
    Captured,
    /// A file whose contents are followed.
    File(SlotId),
    Exports,
    Outputs,
}

impl Lowering<'_> {
    /// Whether the word names a variable of the runner, as in `"$GITHUB_ENV"` and `"${GITHUB_ENV:-/dev/null}"`.
    fn names(&self, word: TermId, variable: &str) -> bool {
        let terms = &self.summary.terms;
        terms.parts(&word).iter().any(|part| match terms.get(*part) {
            Term::Inherited(name) => name == variable,
            Term::Choice(_, first, second) if self.as_choice(*part).is_some() => {
                self.names(*first, variable) || self.names(*second, variable)
            }
            _ => false,
        })
    }

    /// Which of GitHub's files a word names.
    pub(super) fn sink_of(&mut self, file: TermId) -> Sink {
        if !self.summary.terms.is_open(file) {
            return Sink::Terminal;
        }
        if self.names(file, "GITHUB_PATH") {
            self.effect(Verb::Provides, Subject::SearchPath, None);
        }
        let sinks = [("GITHUB_ENV", Sink::Exports), ("GITHUB_OUTPUT", Sink::Outputs)];
        sinks.into_iter().find(|(name, _)| self.names(file, name)).map_or(Sink::Terminal, |(_, sink)| sink)
    }

    pub(super) fn redirected(&mut self, redirects: &[Redirect], outer: Circumstances) -> Circumstances {
        let mut context = outer;
        for redirect in redirects {
            let text = redirect.word().map_or(TermId::UNKNOWN, |word| self.word(word, outer));
            match redirect {
                Redirect::Output(_) | Redirect::Append(_) => {
                    context.sink = self.sink_of(text);
                    context.is_shown = self.names(text, "GITHUB_STEP_SUMMARY");
                    let is_runners = context.is_shown || self.names(text, "GITHUB_PATH");
                    if context.sink == Sink::Terminal && !is_runners {
                        self.writes_file(text);
                        context.sink = self.open_file(text, matches!(redirect, Redirect::Append(_)));
                    }
                }
                Redirect::Diverted(_) => {
                    context.sink = Sink::Terminal;
                    context.is_shown = self.summary.terms.constant(text) == Some("2");
                }
                Redirect::HereDocument(index) => {
                    let tree = self.body.tree.clone();
                    context.input = tree.here_documents.get(*index).map_or(text, |document| self.word(document, outer));
                }
                Redirect::HereString(_) => context.input = self.summary.terms.join(&[text, TermId::NEWLINE]),
                Redirect::Input(_) => (context.input, context.input_file) = (self.contents(text), text),
                Redirect::Other(_) => self.forget_file(text),
            }
        }
        context
    }

    pub(super) fn pipeline(&mut self, stages: &[Statement], context: Circumstances) {
        let is_pipefail = self.is_on(self.get(SlotId::PIPEFAIL));
        let (mut input, mut statuses) = (context.input, Vec::with_capacity(stages.len()));
        for (index, stage) in stages.iter().enumerate() {
            let run = |this: &mut Self, context| this.statement(stage, context);

            let own = Circumstances { input, ..context };
            match stages.get(index + 1) {
                None => self.subshell(own, run),
                Some(next) => {
                    let is_fatal = self.is_fatal(own) && is_pipefail == GuardId::ALWAYS;
                    let own =
                        Circumstances { is_fatal, is_exit_fatal: false, sink: Sink::Terminal, is_shown: false, ..own };
                    input = match self.is_input_followed(stage, next, context) {
                        true => self.capture(own, run),
                        false => {
                            self.subshell(own, run);
                            TermId::UNKNOWN
                        }
                    };
                }
            }
            statuses.push(self.state.status);
        }
        let Some(last) = statuses.pop() else { return };
        let mut strict = last;
        for earlier in statuses.iter().rev() {
            let is_presumed = self.summary.guards.either(earlier.is_presumed, strict.is_presumed);
            strict = self.status_by(strict.is_success, *earlier, strict);
            strict.is_presumed = self.summary.guards.both(is_presumed, strict.is_success);
        }
        self.state.status = self.status_by(is_pipefail, strict, last);
        // A question about what a probe has printed is a probe too.
        if statuses.iter().any(|it| it.is_probe || self.summary.guards.is_probed(it.is_success)) {
            self.state.status = ExitStatus { is_probe: true, ..ExitStatus::PRESUMED };
            self.doubt_status();
        }
    }

    /// Whether what a stage of a pipeline reads from `source` can make a difference.
    fn is_input_followed(&self, source: &Statement, stage: &Statement, context: Circumstances) -> bool {
        let Statement::Command(command) = stage else { return false };
        let names_githubs_file =
            || command.arguments().iter().flat_map(|it| it.variables()).any(|it| it.starts_with("GITHUB_"));
        match command.program() {
            "tee" => context.sink != Sink::Terminal || names_githubs_file(),
            "jq" | "cat" => self.follows_contents,
            "grep" => matches!(source, Statement::Command(source) if source.program() == "echo"),
            "bash" | "sh" => command.arguments().iter().all(|word| word.prefix().starts_with('-')),
            _ => false,
        }
    }

    pub(super) fn print(&mut self, text: TermId, context: Circumstances) {
        match context.sink {
            Sink::Terminal => {}
            Sink::Captured => self.add_to(SlotId::CAPTURED, text),
            Sink::File(slot) => self.add_to(slot, text),
            sink => {
                self.fork(text, &mut |this, text| this.lines(text).into_iter().for_each(|line| this.write(line, sink)))
            }
        }
    }

    fn add_to(&mut self, slot: SlotId, text: TermId) {
        let all = self.map_choices(self.get(slot), &mut |this, before| match before {
            TermId::EMPTY => text,
            before => this.summary.terms.join(&[before, text]),
        });
        self.state.set(slot, all);
    }

    fn lines(&mut self, text: TermId) -> TermIds {
        let (terms, mut lines, mut line) = (&mut self.summary.terms, TermIds::new(), TermIds::new());
        for part in TermIds::from_slice(terms.parts(&text)) {
            let Some(own) = terms.constant(part) else {
                line.push(part);
                continue;
            };
            let (breaks, length, mut start) =
                (own.match_indices('\n').map(|it| it.0).collect::<Vec<_>>(), own.len(), 0);
            for end in breaks {
                line.push(terms.slice(part, start..end));
                lines.push(terms.join(&std::mem::take(&mut line)));
                start = end + 1;
            }
            line.extend((start < length).then(|| terms.slice(part, start..length)));
        }
        lines.extend((!line.is_empty()).then(|| terms.join(&line)));
        lines
    }

    fn write(&mut self, line: TermId, sink: Sink) {
        if self.get(SlotId::BLOCK_END) != TermId::UNSET {
            return self.write_in_block(line, sink);
        }
        let text = self.summary.terms.masked(line).into_owned();
        let start = text.split(UNKNOWN).next().unwrap_or_default();
        match start.find(['=', '<']).map(|at| start.split_at(at)) {
            Some((name, rest)) if rest.starts_with('=') => {
                let value = self.summary.terms.after(line, name.len() + 1);
                self.set_line(name, value, sink);
            }
            Some((name, _)) => {
                let (end, term) = (self.summary.terms.after(line, name.len() + 2), self.summary.terms.add_text(name));
                self.state.set(SlotId::BLOCK_END, end);
                self.state.set(SlotId::BLOCK_NAME, term);
                self.set_line(name, TermId::UNKNOWN, sink);
            }
            None if start.len() == text.len() => {}
            None => self.write_hidden(start, sink),
        }
    }

    /// A line between `name<<END` and `END`.
    fn write_in_block(&mut self, line: TermId, sink: Sink) {
        let [name, end, so_far] =
            [SlotId::BLOCK_NAME, SlotId::BLOCK_END, SlotId::BLOCK_TEXT].map(|slot| self.get(slot));
        let terms = &mut self.summary.terms;
        let is_end =
            terms.parts(&end) == terms.parts(&line) || terms.text(end).is_some_and(|it| Some(it) == terms.text(line));
        if !is_end {
            let text = if so_far == TermId::UNSET { line } else { terms.join(&[so_far, TermId::NEWLINE, line]) };
            return self.state.set(SlotId::BLOCK_TEXT, text);
        }
        if let Some(name) = terms.constant(name).map(String::from) {
            self.set_line(&name, so_far, sink);
        }
        [SlotId::BLOCK_NAME, SlotId::BLOCK_END, SlotId::BLOCK_TEXT]
            .into_iter()
            .for_each(|it| self.state.set(it, TermId::INITIAL));
    }

    fn set_line(&mut self, name: &str, value: TermId, sink: Sink) {
        let is_export = sink == Sink::Exports;
        let slot = self.slot(if is_export {
            Slot::Export(name.into())
        } else {
            Slot::Output(name.to_ascii_lowercase().into())
        });
        let value = self.as_value(value);
        self.state.set(slot, value);
        if is_export {
            self.note_setting(name, value, self.last_word);
        }
        if is_export && name == "PATH" {
            self.effect(Verb::Provides, Subject::SearchPath, None);
        }
    }

    /// A line is written of whose name only the start is known.
    pub(super) fn write_hidden(&mut self, start: &str, sink: Sink) {
        let line = (start.into(), self.state.reach);
        match sink {
            Sink::Exports => self.summary.exports.hidden.push(line),
            Sink::Outputs => self.summary.outputs.hidden.push(line),
            Sink::Terminal | Sink::Captured | Sink::File(_) => {}
        }
    }
}
