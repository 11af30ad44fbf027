//! One thing that a job does: a command, an effect of its shell, or the use of an action.

use std::borrow::Cow;

use osdc_contract::{Contract, Program, UNKNOWN, Usage};
use osdc_steps::{Effect, GuardId, Home, Invocation, InvocationId, ScriptId, Subject, Term, TermId};
use osdc_syntax::{FileId, TextRange};

use super::Process;
use super::process::OwnText;
use crate::site::Site;
use crate::{Engine, Leg, Run, Scenario, StepPath, Text, Truth, World};

#[derive(Clone, Copy, Debug)]
pub struct Act<'a> {
    pub step: &'a StepPath<'a>,
    /// Absent for the step as a whole, and for an assignment or a redirect in its own script.
    pub command: Option<Command<'a>>,
    /// Present if the act was looked up by an effect of shell.
    pub(super) effect: Option<(&'a Process<'a>, &'a Effect)>,
    /// The legs that have it, in order. Absent if all that were asked about do.
    pub(super) legs: Option<&'a [Leg<'a>]>,
}

/// A command that a step may reach, in its own script or in one that it runs.
#[derive(Clone, Copy, Debug)]
pub struct Command<'a> {
    pub process: &'a Process<'a>,
    pub(super) id: InvocationId,
}

impl<'a> Command<'a> {
    pub(super) fn invocation(self) -> &'a Invocation {
        self.process.summary.invocation(self.id)
    }

    /// The program, then its arguments.
    pub(super) fn words(self) -> &'a [TermId] {
        self.process.summary.words(self.invocation())
    }

    /// Without its folder. Empty if it is not known.
    pub fn program(self) -> &'a str {
        &self.invocation().program
    }

    /// The records that hold for it.
    pub fn usages(self, contract: &'a Contract) -> impl Iterator<Item = Usage<'a>> {
        self.invocation().usages.iter().map(|id| contract.programs.usage(*id))
    }

    pub fn has_fact(self, contract: &'a Contract, fact: impl Fn(&Program) -> bool) -> bool {
        self.invocation().records(contract).any(fact)
    }

    /// Its arguments as far as they are the same in every run, with [`UNKNOWN`] for the rest.
    pub(super) fn written_arguments(self) -> Vec<Cow<'a, str>> {
        self.words().iter().skip(1).map(|word| self.process.summary.terms.masked(*word)).collect()
    }

    /// Whether its program and first operands are `phrase`, such as `git tag`.
    pub fn is(self, contract: &Contract, phrase: &str) -> bool {
        phrase.as_bytes().first() == self.program().as_bytes().first()
            && contract.is_phrase(self.program(), &self.written_arguments(), phrase)
    }

    pub fn has_argument(self, argument: &str) -> bool {
        self.words().iter().skip(1).any(|word| self.process.summary.terms.masked(*word) == argument)
    }

    /// Its first argument that is no option, if that is known.
    pub fn subcommand(self, contract: &Contract) -> Option<Cow<'a, str>> {
        let mut arguments = self.written_arguments();
        let first = contract.operands(self.program(), &arguments).next()?;
        Some(arguments.swap_remove(first)).filter(|word| !word.contains(UNKNOWN))
    }

    /// The variables in its words, or in the name of its input file, that the script has not set itself, and that have
    /// no fallback.
    pub fn inherited_variables(self) -> impl Iterator<Item = &'a str> {
        let words = self.words().iter().chain([&self.invocation().input_file]);
        words.flat_map(move |word| self.process.summary.terms.inherited_in(word))
    }

    /// The variables that its script has set, and has not exported.
    pub fn unexported(self) -> impl Iterator<Item = &'a str> {
        self.invocation().unexported.iter().map(|name| name.as_str())
    }

    pub fn has_sudo(self) -> bool {
        self.invocation().is_elevated
    }

    /// It is neither tried only where the machine has something, nor allowed to fail.
    pub fn must_succeed(self) -> bool {
        !self.is_tolerated() && !self.is_probed()
    }

    /// A script allows it to fail, as with `|| true`.
    pub fn is_tolerated(self) -> bool {
        self.with_starters().any(|it| it.invocation().is_tolerated)
    }

    /// A script handles its failure, and gives up only in the end.
    pub fn is_last_attempt(self) -> bool {
        self.with_starters().any(|it| it.invocation().is_last_attempt)
    }

    /// Its script may go on, whether it fails or not.
    pub fn is_passed_over(self) -> bool {
        self.invocation().is_fatal != GuardId::ALWAYS
    }

    /// It only supplies a word of an `echo` for people.
    pub fn is_in_banner(self) -> bool {
        self.invocation().is_in_banner
    }

    /// It is tried only where the machine has something.
    pub fn is_probed(self) -> bool {
        self.with_starters().any(|it| it.process.summary.guards.is_probed(it.invocation().reach))
    }

    /// The script file in which it, or else the nearest command that leads to it, is written.
    pub fn file(self, world: &World<'_>) -> Option<FileId> {
        self.script().map(|id| world.file_of(id))
    }

    fn script(self) -> Option<ScriptId> {
        self.with_callers().find_map(|it| match (it.invocation().home, it.process.binding.text) {
            (Home::File(file), _) | (Home::Own, OwnText::File(file)) => Some(file),
            _ => None,
        })
    }

    pub fn is_in_file(self) -> bool {
        self.script().is_some()
    }

    /// It is a part of the script that the workflow's caller passes.
    pub fn is_passed_in(self) -> bool {
        self.process.is_passed_in()
    }

    /// Itself, the command that starts its process, and so on.
    fn with_starters(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |it| it.process.starter())
    }

    /// The same, with the calls of functions in between.
    pub(super) fn with_callers(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |it| {
            it.invocation().caller.map(|id| Self { id, ..*it }).or(it.process.starter())
        })
    }
}

impl<'a> Act<'a> {
    pub fn of(step: &'a StepPath<'a>) -> Self {
        Self { step, command: None, effect: None, legs: None }
    }

    /// Absent for the step as a whole.
    pub fn process(self) -> Option<&'a Process<'a>> {
        self.effect.map(|(process, _)| process).or(self.command.map(|command| command.process))
    }

    pub fn subject(self) -> Option<Subject> {
        self.effect.map(|(_, effect)| effect.subject)
    }

    /// The record that gives it its effect.
    pub fn usage(self, contract: &'a Contract) -> Option<Usage<'a>> {
        match self.subject()? {
            Subject::Facility(_, usage) => usage.map(|id| contract.programs.usage(id)),
            _ => None,
        }
    }

    /// Whether the path of its effect is made of this variable, as the script inherits it.
    pub fn has_path_from(self, variable: &str) -> bool {
        let Some((process, Effect { subject: Subject::Path(_, path), .. })) = self.effect else { return false };
        let terms = &process.summary.terms;
        let written = if let Term::Path(_folder, written) = terms.get(*path) { written } else { path };
        terms.inherited_in(written).any(|name| name == variable)
    }

    /// Whether its effect is that it needs a file, which it runs.
    pub(super) fn runs_file(self) -> bool {
        matches!(self.subject(), Some(Subject::Path(role, _)) if role.is_run())
    }

    /// The program that its effect is about.
    pub fn named_program(self) -> Option<&'a str> {
        match self.effect? {
            (process, Effect { subject: Subject::Program(name), .. }) => process.summary.terms.constant(*name),
            _ => None,
        }
    }

    /// The runs in which the job has this act at all.
    pub fn scenario(self) -> Scenario<'a> {
        self.process().map(|process| process.scenario).unwrap_or_default()
    }

    /// False if no run can be sure that the scripts take the branches that lead to it.
    pub fn may_be_sure(self) -> bool {
        let (Some(process), Some((guard, _))) = (self.process(), self.way()) else { return true };
        process.binding.reach == Truth::Yes && (guard == GuardId::ALWAYS || process.summary.guards.is_open(guard))
    }

    /// Its guard and its position in its process.
    fn way(self) -> Option<(GuardId, InvocationId)> {
        match (self.effect, self.command) {
            (Some((_, effect)), _) => Some((effect.guard, effect.position)),
            (None, command) => command.map(|it| (it.invocation().reach, it.id)),
        }
    }

    /// Whether a run of the job may have this act.
    pub fn is_of(self, run: &Run<'a>) -> bool {
        self.legs.is_none_or(|legs| legs.binary_search(&run.leg).is_ok()) && run.scenario.meets(self.scenario())
    }
}

impl<'a> Engine<'a> {
    /// [`Act::is_of`], for use inside a question, whose answer then depends on the rows and the scenario.
    pub fn has_act(&mut self, run: &Run<'a>, act: Act<'a>) -> bool {
        if act.legs.is_some() {
            self.reads.add_rows_of(run.leg);
        }
        self.reads.scenario |= !act.scenario().is_every_run();
        act.is_of(run)
    }

    /// Whether the scripts take the branches that lead to the act, given that its step runs.
    pub fn takes(&mut self, leg: Leg<'a>, act: Act<'a>) -> Truth {
        let (Some(process), Some((guard, position))) = (act.process(), act.way()) else { return Truth::Yes };
        if !self.is_in(process.scenario) {
            return Truth::No;
        }
        self.resolver(Site::leg(leg).at(act.step)).gets_to(process, guard, position)
    }

    pub fn reaches(&mut self, leg: Leg<'a>, act: Act<'a>) -> Truth {
        match self.step_runs(leg, act.step) {
            Truth::No => Truth::No,
            runs => runs.min(self.takes(leg, act)),
        }
    }

    /// Whether a construct of bash in the step's own script is in a command that the run passes by, or that is tried
    /// only where the machine has something.
    pub fn avoids(&mut self, leg: Leg<'a>, path: &'a StepPath<'a>, range: TextRange) -> bool {
        let site = Site::leg(leg).at(path);
        let Some(process) = self.own_process(site) else { return false };
        let (summary, mut resolver) = (process.summary, self.resolver(site));
        let mut ways = summary.branches.iter().filter(|(command, _)| command.contains(range)).peekable();
        ways.peek().is_some()
            && ways.all(|(_, reach)| {
                summary.guards.is_probed(*reach) || resolver.holds(process.into(), *reach) == Truth::No
            })
    }

    /// A term of the act's own script, such as one in its effect.
    pub fn text_of(&mut self, leg: Leg<'a>, act: Act<'a>, term: TermId) -> Text<'a> {
        let site = Site::leg(leg).at(act.step);
        act.process().map(|process| self.resolver(site).value(process.into(), term).text).unwrap_or_default()
    }

    /// A command's arguments, with each value split into its words as far as they are known.
    pub fn arguments(&mut self, leg: Leg<'a>, act: Act<'a>) -> Vec<Text<'a>> {
        let Some(command) = act.command else { return Vec::new() };
        let arguments = command.words().get(1..).unwrap_or_default();
        self.resolver(Site::leg(leg).at(act.step)).words(command.process.into(), arguments)
    }

    /// An argument as it is written, by its index. It may be several words, or none.
    pub fn argument(&mut self, leg: Leg<'a>, act: Act<'a>, index: usize) -> Option<Text<'a>> {
        let word = *act.command?.words().get(index + 1)?;
        Some(self.text_of(leg, act, word))
    }

    /// The arguments that are neither options nor their values.
    pub fn operands(&mut self, leg: Leg<'a>, act: Act<'a>) -> Vec<Text<'a>> {
        let (program, arguments) = (act.command.map_or("", Command::program), self.arguments(leg, act));
        let shown: Vec<_> = arguments.iter().map(|argument| argument.shown()).collect();
        self.world.contract.operands(program, &shown).map(|index| arguments[index]).collect()
    }

    /// On a machine, only the script that a caller passes runs in the image, and the caller can turn that off.
    pub fn is_in_image(&mut self, run: &Run<'a>, act: Act<'a>) -> bool {
        if run.has_container() {
            return true;
        }
        let switch = &self.world.contract.names.script_in_image;
        let call = run.leg.frame.caller.filter(|call| call.job.input(switch).is_some());
        act.command.is_some_and(Command::is_passed_in)
            && call.is_none_or(|call| self.input(call, switch).truth() == Truth::Yes)
    }

    /// The folder in which the act runs.
    pub fn folder(&mut self, leg: Leg<'a>, act: Act<'a>) -> Text<'a> {
        let Some(command) = act.command else { return self.workspace() };
        self.resolver(Site::leg(leg).at(act.step)).value(command.process.into(), command.invocation().folder).text
    }

    /// The absolute path that the act's effect is about.
    pub fn path_of(&mut self, leg: Leg<'a>, act: Act<'a>) -> Option<Text<'a>> {
        let Some(Subject::Path(_, path)) = act.subject() else { return None };
        let path = self.text_of(leg, act, path);
        if !path.is_relative_path() {
            return Some(path);
        }
        let folder = self.folder(leg, act);
        Some(self.path_in(folder, path))
    }
}
