//! Finds the summaries that a step's scripts have in its runs.

use std::sync::Arc;

use osdc_contract::UNKNOWN;
use osdc_graph::{File, Job, Origin, Role, Workflow, normalize};
use osdc_steps::{Answer, Child, Options, Question, Reason, ScriptId, Shell, ShellFile, Summary, Surroundings, TermId};
use osdc_syntax::Span;
use osdc_syntax::shell::{Script, WordPart};
use osdc_syntax::yaml::Scalar;

use super::process::{Binding, OwnText};
use super::resolve::{Bound, masked};
use super::{Location, Process, StepShell};
use crate::site::Site;
use crate::{Engine, Piece, Scenario, StepPath, Truth, World};

/// The shells that one step may start, and how many of them may be running at once.
const MAX_PROCESSES: usize = 2048;
const MAX_PROCESS_DEPTH: usize = 64;

/// A step that runs shell.
#[derive(Clone, Copy)]
pub(crate) struct ShellStep<'a> {
    /// Its script with no answers, which serves every run if it has no questions.
    pub blind: &'a Process<'a>,
    script: &'a Scalar<'a>,
    options: Options,
    /// It goes on to run the script that the workflow's caller passes.
    runs_input: bool,
}

/// Answers the questions of lowering for one run, or for none.
struct Answerer<'e, 'a> {
    world: &'e World<'a>,
    run: Option<(&'e mut Engine<'a>, Site<'a>, Binding<'a>)>,
}

impl ShellStep<'_> {
    /// Its one process is the same in all runs, rows and calls.
    pub fn is_fixed(&self) -> bool {
        self.blind.summary.is_fixed() && self.blind.summary.children.is_empty() && !self.runs_input
    }
}

impl Surroundings for Answerer<'_, '_> {
    fn answer(&mut self, summary: &Summary, question: Question) -> Answer {
        let Some((engine, site, binding)) = &mut self.run else { return Answer::Unknown };
        let (site, bound) = (*site, Bound { summary, binding: *binding, process: None });
        engine.unsplit(|engine| match question {
            Question::Text(term) => match engine.resolver(site).value(bound, term).text {
                text if !text.is_empty() && text.pieces.iter().all(Piece::is_hole) => Answer::Unknown,
                text => Answer::Text(masked(text).into()),
            },
            Question::OptionName(word) => {
                let text = masked(engine.resolver(site).value(bound, word).text);
                let name =
                    text.split_inclusive('=').next().filter(|name| name.starts_with('-') && !name.contains(UNKNOWN));
                name.map_or(Answer::Unknown, |name| Answer::Text(name.into()))
            }
            Question::Holds(guard) => match engine.resolver(site).holds(bound, guard) {
                Truth::Maybe => Answer::Unknown,
                holds => Answer::Holds(holds == Truth::Yes),
            },
            Question::File(path) => engine.script_file(site, bound, path).map_or(Answer::Unknown, Answer::File),
            Question::Contents(path) => {
                engine.contents(site, bound, path).map_or(Answer::Unknown, |it| Answer::Text(it.into()))
            }
        })
    }

    fn file(&self, id: ScriptId) -> ShellFile<'_> {
        shell_file(self.world.script_file(id))
    }

    fn beside(&self, start: ScriptId, way: &str) -> Option<ScriptId> {
        let start = self.world.script_file(start);
        self.world.script_at(&start.origin, normalize(&[&start.path, way].concat())?)
    }

    fn tree(&self, id: ScriptId) -> Arc<Script> {
        self.world.script_tree(id)
    }
}

fn shell_file<'a>(file: &'a File<'a>) -> ShellFile<'a> {
    ShellFile { path: &file.path, text: file.text }
}

impl<'a> World<'a> {
    /// A script's summary with no answers.
    pub fn blind(&self, shell: Shell<'_>, options: Options) -> &'a Summary {
        self.caches.kept.library.summary(self.contract, shell, options, &mut Answerer { world: self, run: None })
    }

    /// A scalar as shell. Scalars with one text share one parse.
    pub fn parsed(&self, script: &Scalar<'_>, options: Options) -> &'a Script {
        &self.blind(Shell::Written(script), options).tree
    }
}

impl<'a> Engine<'a> {
    pub(crate) fn shell_steps(&mut self, workflow: &'a Workflow<'a>, job: &'a Job<'a>) -> &'a [ShellStep<'a>] {
        if let Some(steps) = self.folds.shell_steps.get(&job.id.span) {
            return steps;
        }
        let mut steps: Vec<_> = self.steps(job).iter().filter_map(|path| self.shell_step(job, path)).collect();
        self.mark_input_runners(workflow, job, &mut steps);
        let steps = self.arena.slice(&steps);
        self.folds.shell_steps.insert(job.id.span, steps);
        steps
    }

    fn shell_step(&mut self, job: &Job<'a>, path: &'a StepPath<'a>) -> Option<ShellStep<'a>> {
        let (script, options) = StepShell::script(job, path)?;
        let (summary, binding) =
            (self.world.blind(Shell::Written(script), options), Binding::top(OwnText::Step(script)));
        let blind = self.process(path, summary, binding, Scenario::default());
        Some(ShellStep { blind, script, options, runs_input: false })
    }

    /// The last step that reads the caller's script is taken to run it, and so are its alternatives under an `if`.
    fn mark_input_runners(&self, workflow: &Workflow<'a>, job: &'a Job<'a>, steps: &mut [ShellStep<'a>]) {
        let name = &self.world.contract.names.script;
        if !workflow.interface.as_ref().is_some_and(|it| it.has_input(name)) {
            return;
        }
        let reads: Vec<_> =
            job.references.iter().filter(|read| read.member_of("inputs").is_some_and(|it| it.is(name))).collect();
        let reads_input = |own: &&mut ShellStep<'a>| {
            let blocks = [own.blind.step.step.env, job.env()].into_iter().flatten().flat_map(|env| env.entries());
            let holders: Vec<_> =
                blocks.filter(|it| reads.iter().any(|read| it.span.contains(read.scalar.span))).collect();
            let is_input = |part: &WordPart| match part {
                WordPart::Variable(variable) => holders.iter().any(|entry| entry.key.text == variable),
                WordPart::Expression(range) => {
                    reads.iter().any(|it| it.scalar.span == own.script.span && range.contains(it.place().range))
                }
                _ => false,
            };
            own.blind.summary.tree.words().into_iter().any(|word| word.parts.iter().any(is_input))
        };
        let mut is_first = true;
        for reader in steps.iter_mut().rev().filter(|own| own.blind.step.parent.is_none()).filter(reads_input) {
            let has_condition = reader.blind.step.step.condition.is_some();
            reader.runs_input = std::mem::take(&mut is_first) || has_condition;
            if !has_condition {
                return;
            }
        }
    }

    /// All the processes that the step may start in its row, for any scenario, each before those that it starts.
    pub(super) fn start_processes(&mut self, site: Site<'a>, step: ShellStep<'a>) -> Vec<&'a Process<'a>> {
        let (mut all, path) = (Vec::new(), step.blind.step);
        let own =
            ScriptStart { shell: Shell::Written(step.script), options: step.options, binding: step.blind.binding };
        match step.blind.summary.is_fixed() {
            true => self.add_process(site, step.blind, &mut all),
            false => self.add_variants(site, path, own, Scenario::default(), &mut all),
        }
        if step.runs_input {
            let (shell, text) = match self.passed_script(site) {
                Some(script) => (Shell::Written(script), OwnText::Passed(script)),
                None => (Shell::Input, OwnText::Input),
            };
            let passed = ScriptStart { shell, options: StepShell::STRICT, binding: Binding::top(text) };
            self.add_variants(site, path, passed, Scenario::default(), &mut all);
        }
        all
    }

    /// The script that the call which has led to `site` has written.
    fn passed_script(&self, site: Site<'a>) -> Option<&'a Scalar<'a>> {
        site.frame.caller?.job.input(&self.world.contract.names.script)?.value.scalar()
    }

    /// Adds a process for each summary that a script has within a scenario.
    fn add_variants(
        &mut self,
        site: Site<'a>,
        step: &'a StepPath<'a>,
        ScriptStart { shell, options, binding }: ScriptStart<'a>,
        within: Scenario<'a>,
        all: &mut Vec<&'a Process<'a>>,
    ) {
        let world = self.world;
        if let Some(summary) = world.caches.kept.library.fixed(shell, options) {
            let process = self.process(step, summary, binding, within);
            return self.add_process(site, process, all);
        }
        let summary = |engine: &mut Self| {
            let mut answerer = Answerer { world, run: Some((engine, site, binding)) };
            world.caches.kept.library.summary(world.contract, shell, options, &mut answerer)
        };
        let Some(cases) = self.split(within, summary, |a, b| std::ptr::eq(*a, *b)) else {
            return self.add_unread(step, binding, Some(Reason::TooLong), within, all);
        };
        for case in cases {
            let process = self.process(step, case.value, binding, case.scenario);
            self.add_process(site, process, all);
        }
    }

    fn add_unread(
        &mut self,
        step: &'a StepPath<'a>,
        binding: Binding<'a>,
        reason: Option<Reason>,
        scenario: Scenario<'a>,
        all: &mut Vec<&'a Process<'a>>,
    ) {
        let (summary, binding) =
            (self.world.blind(Shell::Unread, Options::default()), Binding { text: OwnText::Unread(reason), ..binding });
        all.push(self.process(step, summary, binding, scenario));
    }

    fn add_process(&mut self, site: Site<'a>, process: &'a Process<'a>, all: &mut Vec<&'a Process<'a>>) {
        all.push(process);
        for child in &process.summary.children {
            if all.len() > MAX_PROCESSES || process.upward().count() > MAX_PROCESS_DEPTH || !self.spend(4) {
                let unread = Binding {
                    text: OwnText::Unread(None),
                    parent: Some((process, child)),
                    reach: process.binding.reach,
                };
                return self.add_unread(process.step, unread, Some(Reason::TooDeep), process.scenario, all);
            }
            let first = all.len();
            let find = |engine: &mut Self| {
                engine.add_child(site, process, child, all);
                engine.arena.slice(&all[first..])
            };
            let started =
                self.shared(site, |engine| &mut engine.folds.descendants, (process.id, child.invocation), find);
            all.truncate(first);
            all.extend_from_slice(started);
        }
    }

    fn add_child(&mut self, site: Site<'a>, parent: &'a Process<'a>, child: &'a Child, all: &mut Vec<&'a Process<'a>>) {
        let reach = self.surest_start(site, parent, child);
        if reach == Truth::No {
            return;
        }
        let unread = Binding { text: OwnText::Unread(None), parent: Some((parent, child)), reach };
        let file = |engine: &mut Self| child.file.or_else(|| engine.script_file(site, parent.into(), child.path));
        let Some(cases) = self.split(parent.scenario, file, |a, b| a == b) else {
            return self.add_unread(parent.step, unread, Some(Reason::NoFile), parent.scenario, all);
        };
        for case in cases {
            match self.start_of(parent, child, reach, case.value) {
                Ok(start) => self.add_variants(site, parent.step, start, case.scenario, all),
                Err(reason) => self.add_unread(parent.step, unread, reason, case.scenario, all),
            }
        }
    }

    /// How surely a child is started in the scenario where that is surest, given that its step runs.
    fn surest_start(&mut self, site: Site<'a>, parent: &'a Process<'a>, child: &'a Child) -> Truth {
        let guard = parent.summary.invocation(child.invocation).reach;
        let cases = self.explore(parent.scenario, |engine| engine.resolver(site).holds(parent.into(), guard));
        let own = cases.and_then(|cases| cases.iter().map(|case| case.value).max()).unwrap_or(Truth::Yes);
        own.min(parent.binding.reach)
    }

    /// How a file is started, or why it is not read.
    fn start_of(
        &self,
        parent: &'a Process<'a>,
        child: &'a Child,
        reach: Truth,
        file: Option<ScriptId>,
    ) -> Result<ScriptStart<'a>, Option<Reason>> {
        // A path that leads nowhere may as well be a program that the job has built.
        let is_surely_shell = child.options.is_some() || parent.summary.terms.masked(child.word).ends_with(".sh");
        let file = file.ok_or(is_surely_shell.then_some(Reason::NoFile))?;
        if !self.world.script_file(file).problems.is_empty() {
            return Err(is_surely_shell.then_some(Reason::Syntax));
        }
        // A script may run itself once, with other arguments.
        if parent.upward().filter(|it| matches!(it.binding.text, OwnText::File(own) if own == file)).count() > 1 {
            return Err(None);
        }
        let options = child.options.or_else(|| shell_file(self.world.script_file(file)).own_options()).ok_or(None)?;
        Ok(ScriptStart {
            shell: Shell::File(file),
            options,
            binding: Binding { text: OwnText::File(file), parent: Some((parent, child)), reach },
        })
    }

    fn script_file(&mut self, site: Site<'a>, bound: Bound<'_, 'a>, path: TermId) -> Option<ScriptId> {
        let path = self.resolver(site).value(bound, path).text;
        let Location::Repository { origin, path, checkout } = self.locate_at(site, path) else { return None };
        // Another repository's scripts are followed only as a part of its actions.
        if checkout.is_some() && *origin != Origin::Local {
            return None;
        }
        self.world.script_at(origin, path)
    }

    fn contents(&mut self, site: Site<'a>, bound: Bound<'_, 'a>, path: osdc_steps::TermId) -> Option<&'a str> {
        let writes_nothing = |path: &&StepPath<'a>| {
            path.is_checkout || path.facts.has(|it| it.writes == Some(osdc_contract::Writes::Nothing))
        };
        if !self.steps(site.job?).iter().take(site.position).all(writes_nothing) {
            return None;
        }
        let path = self.resolver(site).value(bound, path).text;
        let Location::Repository { origin: Origin::Local, path, .. } = self.locate_at(site, path) else { return None };
        // A workflow or an action must be opened as one.
        let is_data = !osdc_graph::is_yaml(&path);
        let file = is_data.then(|| self.world.project.add_present((Origin::Local, path, Role::Script))).flatten()?;
        Some(self.world.project.file(file).text).filter(|text| !text.is_empty())
    }

    /// The shell of a process that was not lowered, each with its place.
    pub(super) fn omissions_of(&mut self, site: Site<'a>, process: &'a Process<'a>) -> Vec<(Span, Reason)> {
        let mut found = Vec::new();
        let head = process.step.step.head();
        for omission in &process.summary.omissions {
            let span = self.span_in(site, process, omission.home, omission.range);
            found.push((span.map_or(head, |(span, _)| span), omission.reason));
        }
        if let OwnText::Unread(Some(reason)) = process.binding.text {
            let span = process
                .starter()
                .and_then(|it| self.span_in(site, it.process, it.invocation().home, it.invocation().range));
            found.push((span.map_or(head, |(span, _)| span), reason));
        }
        found
    }
}

/// A script that is about to be summarised.
#[derive(Clone, Copy)]
struct ScriptStart<'a> {
    shell: Shell<'a>,
    options: Options,
    binding: Binding<'a>,
}
