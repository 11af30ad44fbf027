//! Values whose being wrong changes nothing.

use std::sync::Arc;

use osdc_flow::StepShell;
use osdc_graph::{File, Step};
use osdc_steps::{Home, Kind, Shell, Summary, Verb};
use osdc_syntax::shell::SimpleCommand;
use osdc_syntax::yaml::{Entry, Node, Place, Scalar};

use crate::Context;
use crate::words::WordCounts;

impl<'a> Context<'a> {
    /// Whether the text at `place` only goes to the log or the job's summary, or to an output that nothing reads.
    pub fn is_only_shown(&self, file: &'a File<'a>, place: Place<'a>) -> bool {
        if let Some(command) = self.command_at(file, place) {
            return self.only_shows(place.scalar, command);
        }
        let outputs = self.job_at(place.scalar.span).and_then(|job| job.node.get("outputs")).into_iter();
        if let Some(output) = entry_with(outputs, place) {
            let is_read = |read: &osdc_graph::Reference<'a>| match read.path {
                [context, .., name] if context.is("needs") || context.is("jobs") => {
                    read.path.len() < 4 || name.is(output.key.text)
                }
                [context] => context.is("needs"),
                _ => false,
            };
            return !file.references().any(is_read);
        }
        self.variable_at(file, place)
            .is_some_and(|(name, mentions)| mentions > 0 && self.shown_mentions(file, name) == mentions)
    }

    /// Whether `place` is all of an input such as a checkout's `ref`, where empty asks for the default.
    pub fn is_optional_input(&self, file: &'a File<'a>, place: Place<'a>) -> bool {
        let entry =
            entry_with(self.steps_beside(file, place.scalar.span).into_iter().filter_map(|step| step.with), place);
        let is_whole = place.scalar.template().is_some_and(|it| it.sole().is_some());
        is_whole
            && entry.is_some_and(|entry| self.contract.payloads.optional_inputs.iter().any(|name| entry.key.is(name)))
    }

    pub fn is_in_variable(&self, file: &'a File<'a>, place: Place<'a>) -> bool {
        self.variable_at(file, place).is_some()
    }

    /// Whether `place` is only a part of a word of a script. The command then keeps its shape.
    pub fn is_part_of_word(&self, file: &'a File<'a>, place: Place<'a>) -> bool {
        let word = self
            .command_at(file, place)
            .and_then(|command| command.words.iter().find(|word| word.range.contains(place.range)));
        let is_joined = |word: &osdc_syntax::shell::Word| {
            let text = word.range.of(place.scalar.text).trim_matches(['"', '\'']);
            !text.starts_with("${{") || !text.ends_with("}}") || text.matches("${{").count() > 1
        };
        word.is_some_and(is_joined)
    }

    pub fn is_in_shell_test(&self, file: &'a File<'a>, place: Place<'a>) -> bool {
        self.command_at(file, place).is_some_and(|command| matches!(command.word(0), "[" | "[[" | "test"))
    }

    /// Whether `place` is in a variable whose name stands nowhere else in its file, and that no program of the
    /// repository's own is there to read. Another program still may.
    pub fn is_in_unnamed_variable(&self, file: &'a File<'a>, place: Place<'a>) -> bool {
        let reads_checkout = |run: &Scalar<'_>| self.summary_of(run).topics.has(Verb::Needs.of(Kind::Path));
        let steps = self.steps_beside(file, place.scalar.span).into_iter();
        self.variable_at(file, place).is_some_and(|(_, mentions)| mentions == 0)
            && !steps.filter_map(|step| step.run).any(reads_checkout)
    }

    /// The name of the variable, and how often the file has that besides.
    fn variable_at(&self, file: &'a File<'a>, place: Place<'a>) -> Option<(&'a str, usize)> {
        let of_steps = self
            .steps_beside(file, place.scalar.span)
            .into_iter()
            .filter(|step| step.run.is_some())
            .map(|step| step.env);
        let shared =
            [self.job_at(place.scalar.span).and_then(|job| job.env()), file.workflow().and_then(|it| it.env())];
        let name = entry_with(of_steps.chain(shared).flatten(), place)?.key.text;
        Some((name, self.count_in_file(file, name)))
    }

    fn shown_mentions(&self, file: &'a File<'a>, name: &str) -> usize {
        let count = || {
            let mut words = WordCounts::default();
            for run in file.steps().filter_map(Step::script) {
                let showing = run.tree.commands().into_iter().filter(|command| self.only_shows(run.scalar, command));
                showing.for_each(|command| words.add(command.range.of(run.scalar.text)));
            }
            Arc::new(words)
        };
        self.digests.shown_words.get(&file.id, count).of(name)
    }

    /// The innermost command of a step's script that holds `place`.
    fn command_at(&self, file: &'a File<'a>, place: Place<'a>) -> Option<&'a SimpleCommand> {
        let holds_it = |step: &&Step<'a>| step.run.is_some_and(|run| run.span == place.scalar.span);
        let run = self.steps_beside(file, place.scalar.span).into_iter().find(holds_it)?.script()?;
        run.tree.commands().into_iter().rfind(|command| command.range.contains(place.range))
    }

    fn summary_of(&self, script: &Scalar<'_>) -> &'a Summary {
        self.literal_world().blind(Shell::Written(script), StepShell::STRICT)
    }

    /// Whether the command only prints for people, each time that the script gets to it.
    fn only_shows(&self, script: &Scalar<'_>, command: &SimpleCommand) -> bool {
        let summary = self.summary_of(script);
        let invocations = summary.invocations().map(|id| summary.invocation(id));
        let mut own = invocations.filter(|it| it.home == Home::Own && it.full_range == command.full_range).peekable();
        if own.peek().is_none() {
            // The engine does not get to it, as in a function that only a trap calls.
            return self.contract.programs.has(command.program(), |it| it.only_prints) && command.output().is_none();
        }
        own.all(|it| it.is_shown && it.records(self.contract).any(|record| record.only_prints))
    }
}

fn entry_with<'a>(blocks: impl Iterator<Item = Node<'a>>, place: Place<'a>) -> Option<&'a Entry<'a>> {
    blocks.flat_map(Node::entries).find(|entry| entry.value.span() == place.scalar.span)
}
