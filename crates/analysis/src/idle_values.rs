//! Values whose being wrong changes nothing, and actions that a job may write before it uses them.

use osdc_graph::{File, Origin, Step};
use osdc_steps::Unwrapped;
use osdc_syntax::shell::SimpleCommand;
use osdc_syntax::yaml::{Entry, Node, Place};

use crate::Context;

impl<'a> Context<'a> {
    /// Whether the text at `place` only goes to the log or the job's summary, or to an output that nothing reads.
    pub fn is_only_shown(&self, file: &'a File<'a>, place: Place<'a>) -> bool {
        if let Some(command) = command_at(file, place) {
            return self.only_shows(place.scalar.text, command);
        }
        let outputs = file.jobs().iter().filter_map(|job| job.node.get("outputs"));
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
        let entry = entry_with(file.steps().filter_map(|step| step.with), place);
        let is_whole = place.scalar.template().is_some_and(|it| it.sole().is_some());
        is_whole
            && entry.is_some_and(|entry| self.contract.payloads.optional_inputs.iter().any(|name| entry.key.is(name)))
    }

    pub fn is_in_variable(&self, file: &'a File<'a>, place: Place<'a>) -> bool {
        self.variable_at(file, place).is_some()
    }

    /// Whether `place` is only a part of a word of a script. The command then keeps its shape.
    pub fn is_part_of_word(&self, file: &'a File<'a>, place: Place<'a>) -> bool {
        let word = command_at(file, place)
            .and_then(|command| command.words.iter().find(|word| word.range.contains(place.range)));
        let is_joined = |word: &osdc_syntax::shell::Word| {
            let text = word.range.of(place.scalar.text).trim_matches(['"', '\'']);
            !text.starts_with("${{") || !text.ends_with("}}") || text.matches("${{").count() > 1
        };
        word.is_some_and(is_joined)
    }

    pub fn is_in_shell_test(&self, file: &'a File<'a>, place: Place<'a>) -> bool {
        command_at(file, place).is_some_and(|command| matches!(command.word(0), "[" | "[[" | "test"))
    }

    /// Whether `place` is in a variable whose name stands nowhere else in its file, and that no program of the
    /// repository's own is there to read. Another program still may.
    pub fn is_in_unnamed_variable(&self, file: &'a File<'a>, place: Place<'a>) -> bool {
        let job = self.job_at(place.scalar.span);
        let runs_own_program = |run: osdc_graph::ScriptText<'a>| {
            let mut commands = run.tree.commands().into_iter();
            commands.any(|it| it.words.iter().take(2).any(|word| word.range.of(run.scalar.text).contains('/')))
        };
        let steps = file.steps().filter(|step| job.is_none_or(|job| job.span().contains(step.head())));
        self.variable_at(file, place).is_some_and(|(_, mentions)| mentions == 0)
            && !steps.filter_map(Step::script).any(runs_own_program)
    }

    /// The name of the variable, and how often the file has that besides.
    fn variable_at(&self, file: &'a File<'a>, place: Place<'a>) -> Option<(&'a str, usize)> {
        let of_steps = file.steps().filter(|step| step.run.is_some()).map(|step| step.env);
        let shared = file.jobs().iter().map(|job| job.env()).chain([file.workflow().and_then(|it| it.env())]);
        let name = entry_with(of_steps.chain(shared).flatten(), place)?.key.text;
        Some((name, count_word(file.text, name).saturating_sub(1)))
    }

    fn shown_mentions(&self, file: &'a File<'a>, name: &str) -> usize {
        let in_script = |run: osdc_graph::ScriptText<'a>| {
            let showing = run.tree.commands().into_iter().filter(|command| self.only_shows(run.scalar.text, command));
            showing.map(|command| count_word(command.range.of(run.scalar.text), name)).sum::<usize>()
        };
        file.steps().filter_map(Step::script).map(in_script).sum()
    }

    fn only_shows(&self, script: &str, command: &SimpleCommand) -> bool {
        let (before, after) = (&script[..command.range.start as usize], &script[command.range.end as usize..]);
        let rest_of_line = after.lines().next().unwrap_or_default();
        let is_captured = rest_of_line.trim_start().starts_with(['|', ')', '`']) || before.trim_end().ends_with('(');
        let is_summary = |word: &osdc_syntax::shell::Word| word.variables().any(|it| it == "GITHUB_STEP_SUMMARY");
        // The output of a group may be sent elsewhere as a whole.
        let may_be_in_group = ["} >", "done >", "fi >", "} |", "done |"].iter().any(|end| after.contains(end));
        Unwrapped::new(self.contract, command).phrase_with(|it| it.only_prints).is_some()
            && command.output().map_or(!may_be_in_group, is_summary)
            && !is_captured
    }

    /// Whether something before `step` may write the action in a folder of the checkout.
    pub fn may_write_action(&self, file: &'a File<'a>, step: &Step<'a>, folder: &str) -> bool {
        let job = self.job_at(step.head());
        let earlier =
            file.steps().filter(|it| it.head() < step.head() && job.is_none_or(|job| job.span().contains(it.head())));
        let makers: Vec<&str> = earlier.filter(|it| it.run.is_some()).map(|it| self.text_at(it.node.span())).collect();
        if makers.is_empty() {
            return false;
        }
        let scripts = file.workflow().map(|workflow| self.digest(workflow).scripts.clone()).unwrap_or_default();
        let writes_it = |text: &str| text.contains(folder) && text.contains("action.y");
        makers.iter().any(|text| text.contains(folder))
            || scripts
                .iter()
                .map(|id| self.project.file(*id))
                .any(|it| writes_it(it.text) || it.path.starts_with(folder))
            || self.tree(&Origin::Local).is_some_and(|tree| tree.may_ignore(&format!("{folder}/action.yml")))
    }
}

/// The innermost command of a step's script that holds `place`.
fn command_at<'a>(file: &'a File<'a>, place: Place<'a>) -> Option<&'a SimpleCommand> {
    let run = file.steps().filter_map(Step::script).find(|run| run.scalar.span == place.scalar.span)?;
    run.tree.commands().into_iter().rfind(|command| command.range.contains(place.range))
}

fn entry_with<'a>(blocks: impl Iterator<Item = Node<'a>>, place: Place<'a>) -> Option<&'a Entry<'a>> {
    blocks.flat_map(Node::entries).find(|entry| entry.value.span() == place.scalar.span)
}

fn count_word(text: &str, word: &str) -> usize {
    text.split(|it: char| !it.is_alphanumeric() && !matches!(it, '_')).filter(|it| *it == word).count()
}
