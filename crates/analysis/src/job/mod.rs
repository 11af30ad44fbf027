//! Asks what a job does in its runs, and what it lacks for that.

mod attempts;
pub mod blanks;
mod cleared;
mod error_pages;
mod faults;
mod gpus;
mod host_paths;
mod makers;
pub mod paths;
mod private_folders;
mod secrets;
mod services;
mod spellings;
mod syntax_errors;
pub mod token;
mod unexported;
mod unpacked;

pub use error_pages::ErrorPage;
pub use faults::{Fault, surest};
pub use host_paths::{Exposure, HostPathUse};
use osdc_contract::{Need, RunnerFact};
use osdc_flow::{Act, Command, Engine, Leg, Location, Plan, Process, Run, StepPath, Truth};
use osdc_graph::Expression;
use osdc_steps::{Kind, Topic, Verb};
use osdc_syntax::expr::{Expr, Name};
use smallvec::SmallVec;
pub use syntax_errors::syntax_errors;
pub(crate) use unpacked::ListedFiles;

use self::cleared::Cleared;
use crate::Context;
use crate::evidence::main_piece;

/// Some of the runs of one job: those that a question is about.
pub struct JobRuns<'p, 'a> {
    pub cx: &'p Context<'a>,
    pub plan: &'p Plan<'a>,
    /// Never empty.
    pub runs: Vec<&'p Run<'a>>,
}

/// Whether one of `commands`, which may need a repository, surely needs that of this checkout.
pub fn reads_checkout<'a>(
    engine: &mut Engine<'a>,
    run: &Run<'a>,
    checkout: &'a StepPath<'a>,
    commands: &[Act<'a>],
) -> bool {
    let mut later = commands.iter().copied().filter(|act| act.step.position > checkout.position);
    later.any(|act| {
        if !engine.has_act(run, act) {
            return false;
        }
        let folder = engine.folder(run.leg, act);
        let location = engine.locate(run.leg, act.step, folder);
        matches!(location, Location::Repository { checkout: Some(own), .. } if own.position == checkout.position)
            && engine.reaches(run.leg, act) == Truth::Yes
            && engine.unmet(run.leg, act, Need::Repository).is_some()
    })
}

/// The runs of each job that pass `test`, leaving out those that may not be real.
pub fn jobs<'p, 'a>(
    cx: &'p Context<'a>,
    plan: &'p Plan<'a>,
    test: impl Fn(&Run<'a>) -> bool,
) -> impl Iterator<Item = JobRuns<'p, 'a>> {
    let jobs = plan.runs.chunk_by(|a, b| a.leg.is_same_job(b.leg));
    jobs.filter_map(move |runs| JobRuns::of(cx, plan, runs.iter().filter(|run| test(run))))
}

/// The same, but a job is taken once for all the rows of its callers, which spares most questions.
///
/// It gives the same faults, yet its acts may belong to different calls. So it serves only rules that judge each fault on
/// its own.
pub fn routes<'p, 'a>(
    cx: &'p Context<'a>,
    plan: &'p Plan<'a>,
    test: impl Fn(&Run<'a>) -> bool,
) -> impl Iterator<Item = JobRuns<'p, 'a>> {
    plan.runs_by_route().filter_map(move |runs| JobRuns::of(cx, plan, runs.filter(|run| test(run))))
}

/// The jobs whose runner has this fact in some row or scenario, or probably has it.
pub fn pods<'p, 'a>(
    cx: &'p Context<'a>,
    plan: &'p Plan<'a>,
    fact: RunnerFact,
) -> impl Iterator<Item = JobRuns<'p, 'a>> {
    jobs(cx, plan, move |run| is_pod(cx, run, fact))
}

/// The same by [`routes`].
pub fn pod_routes<'p, 'a>(
    cx: &'p Context<'a>,
    plan: &'p Plan<'a>,
    fact: RunnerFact,
) -> impl Iterator<Item = JobRuns<'p, 'a>> {
    routes(cx, plan, move |run| is_pod(cx, run, fact))
}

/// The runs whose runner surely has this fact.
pub fn pod_runs<'p, 'a>(
    cx: &'p Context<'a>,
    plan: &'p Plan<'a>,
    fact: RunnerFact,
) -> impl Iterator<Item = &'p Run<'a>> {
    pods(cx, plan, fact).flat_map(|pod| pod.runs).filter(move |run| run.has(fact))
}

fn is_pod<'a>(cx: &Context<'a>, run: &Run<'a>, fact: RunnerFact) -> bool {
    run.may_have(fact) && !is_in_wrong_lane(cx, run)
}

/// An OSDC label that reaches the EC2 job of a shared workflow is one mistake, and not one for each of its steps.
fn is_in_wrong_lane<'a>(cx: &Context<'a>, run: &Run<'a>) -> bool {
    !run.has_container() && run.leg.frame.workflow.interface.as_ref().is_some_and(|it| it.has_input(&cx.names().lane))
}

impl<'p, 'a> JobRuns<'p, 'a> {
    fn of(cx: &'p Context<'a>, plan: &'p Plan<'a>, runs: impl Iterator<Item = &'p Run<'a>>) -> Option<Self> {
        let runs: Vec<_> = runs.filter(|run| !run.scenario.is_speculative()).collect();
        (!runs.is_empty()).then_some(Self { cx, plan, runs })
    }

    /// Those of its runs that pass `test`, if any do.
    pub fn only(&self, test: impl Fn(&Run<'a>) -> bool) -> Option<Self> {
        let runs: Vec<_> = self.runs.iter().copied().filter(|run| test(run)).collect();
        (!runs.is_empty()).then_some(Self { runs, ..*self })
    }

    pub fn leg(&self) -> Leg<'a> {
        self.runs[0].leg
    }

    pub fn steps(&self) -> &'a [&'a StepPath<'a>] {
        self.plan.steps(self.leg().job)
    }

    /// The legs in which its shell is read. There are none on Windows, unless the job names a shell: its default there is
    /// PowerShell.
    fn shell_legs(&self) -> SmallVec<[Leg<'a>; 4]> {
        let has_shell = self.leg().job.default_shell.is_some() || !self.runs.iter().any(|run| run.is_on_windows());
        let mut legs: SmallVec<_> = self.runs.iter().filter(|_| has_shell).map(|run| run.leg).collect();
        legs.sort_unstable();
        legs.dedup();
        legs
    }

    pub fn processes(&self) -> Vec<&'a Process<'a>> {
        self.plan.processes(&self.shell_legs())
    }

    /// The commands that pass `test`, reached or not, with those inside the scripts that the job runs.
    pub fn commands(&self, test: impl Fn(Command<'a>) -> bool) -> Vec<Act<'a>> {
        self.plan.commands(&self.shell_legs(), test)
    }

    /// All that its shell does on a topic, even where that is allowed to fail.
    pub fn any_effects(&self, topic: Topic) -> Vec<Act<'a>> {
        self.plan.effects(&self.shell_legs(), topic, |_| true)
    }

    /// Those that pass `test`, by the commands that must succeed and that are reached surely enough to be a fault.
    pub fn effects(&self, verb: Verb, kind: Kind, test: impl Fn(Act<'a>) -> bool) -> Vec<Act<'a>> {
        self.plan.effects(&self.shell_legs(), verb.of(kind), |act| test(act) && may_be_fault(act))
    }

    /// The commands outside script files that pass `test`, must succeed, and take in something which their script inherits.
    fn own_passing_values(&self, test: impl Fn(&StepPath<'a>, Command<'a>) -> bool) -> Vec<Act<'a>> {
        let is_wanted = |act: Act<'a>| act.command.is_some_and(|it| test(act.step, it) && it.must_succeed());
        self.plan.own_effects(&self.shell_legs(), Verb::Needs.of(Kind::Value), is_wanted)
    }

    /// The steps that pass `test`, with those inside composite actions.
    pub fn steps_where(&self, test: impl Fn(&StepPath<'a>) -> bool) -> impl Iterator<Item = Act<'a>> {
        self.steps().iter().filter(move |path| test(path)).map(|path| Act::of(path))
    }

    /// The commands that must succeed, and that may hand a program something from a path that passes `test`.
    pub fn commands_reading(&self, test: impl Fn(&[Name<'a>]) -> bool) -> Vec<Act<'a>> {
        let only_prints = |command: Command<'a>| command.has_fact(self.cx.contract, |it| it.only_prints);
        let counts = |act: Act<'a>| may_be_fault(act) && !act.command.is_some_and(only_prints);
        self.plan.commands_reading(&self.shell_legs(), &test, counts)
    }

    /// The actions and the commands that may have a need.
    pub fn needing(&self, need: Need) -> Vec<Act<'a>> {
        let commands = self.effects(Verb::Needs, Kind::Facility(need), |act| !act.step.is_inside_known);
        self.steps_where(|path| path.may_need(need)).chain(commands).collect()
    }

    /// What has a need that the job does not meet, with what it does, such as `docker run`.
    pub fn unmet(&self, need: Need) -> Vec<Fault<'p, 'a, &'a str>> {
        let acts = self.needing(need);
        let mut faults = self.faults(acts.iter().copied(), |engine, run, act| engine.unmet(run.leg, act, need));
        let contract = self.cx.contract;
        let runs_code = |act: &Act<'a>| {
            act.command.is_some() && act.usage(contract).is_some_and(|it| it.record.code_needs.contains(&need))
        };
        let doubts =
            self.faults(acts.into_iter().filter(runs_code), |engine, run, act| engine.may_be_unmet(run.leg, act, need));
        faults.extend(doubts.into_iter().map(|fault| Fault { is_sure: false, ..fault }));
        faults
    }

    /// The acts that some run reaches.
    pub fn reached(&self, acts: impl IntoIterator<Item = Act<'a>>) -> Vec<Fault<'p, 'a, ()>> {
        self.faults(acts, |_, _, _| Some(()))
    }

    /// Whether any command of the job, reached or not, provides this.
    pub fn ever_gives(&self, need: Need) -> bool {
        !self.any_effects(Verb::Provides.of(Kind::Facility(need))).is_empty()
    }

    /// Its runs in which some shell runs in the image: all in a container, or else the script that a caller passes.
    pub fn in_their_image(&self) -> Option<Self> {
        let is_given_script =
            self.leg().frame.caller.is_some_and(|call| call.job.input(&self.cx.names().script).is_some());
        self.only(|run| run.has_container() || is_given_script)
    }

    /// The expressions in steps that pass `test`, each with its step.
    pub fn expressions(&self, test: impl Fn(&'a Expr<'a>) -> bool) -> Vec<(&'a StepPath<'a>, &'a Expression<'a>)> {
        let (steps, mut found) = (self.steps(), Vec::new());
        let actions =
            steps.iter().filter_map(|path| Some((Some(path.position), self.cx.project.action(path.step)?.expressions)));
        for (parent, expressions) in [(None, self.leg().job.expressions)].into_iter().chain(actions) {
            for expression in expressions.iter().filter(|it| it.expr.any(&test)) {
                let holds = |path: &&&StepPath<'a>| {
                    path.parent.map(|it| it.position) == parent
                        && path.step.node.span().contains(expression.scalar.span)
                };
                found.extend(steps[parent.unwrap_or(0)..].iter().find(holds).map(|path| (*path, expression)));
            }
        }
        found
    }

    /// The acts that a run reaches, and for which `test` gives something there.
    ///
    /// `test` holds the engine, so it cannot ask this job or its plan. The step must surely run. Runs of one call that have
    /// their label from one place, and one image, count once.
    pub fn faults<T: Copy>(
        &self,
        acts: impl IntoIterator<Item = Act<'a>>,
        test: impl Fn(&mut Engine<'a>, &Run<'a>, Act<'a>) -> Option<T>,
    ) -> Vec<Fault<'p, 'a, T>> {
        let mut faults = Vec::new();
        for act in acts.into_iter().take_while(|_| !self.plan.is_exhausted()) {
            self.add_faults(act, &test, &mut faults);
        }
        faults
    }

    fn add_faults<T: Copy>(
        &self,
        act: Act<'a>,
        test: &impl Fn(&mut Engine<'a>, &Run<'a>, Act<'a>) -> Option<T>,
        faults: &mut Vec<Fault<'p, 'a, T>>,
    ) {
        let image = |run: &Run<'a>| run.image.map(|image| image.shown);
        let source = |run: &Run<'a>| (main_piece(run.label()).and_then(|piece| piece.at), image(run));
        let (first, mut cleared) = (faults.len(), Cleared::default());
        for run in self.runs.iter().filter(|run| act.is_of(run)) {
            let mut of_call = faults[first..].iter().rev().take_while(|it| it.run.leg.is_same_job(run.leg));
            let stands_for_it = |it: &Fault<'p, 'a, T>| it.is_sure && !it.is_tolerated && source(it.run) == source(run);
            if cleared.covers(run) || of_call.any(stands_for_it) {
                continue;
            }
            let found = self.plan.find_surest(run, act.scenario(), |engine| {
                if engine.step_runs(run.leg, act.step) != Truth::Yes {
                    return None;
                }
                let fault = (branches_taken(engine, run, act)?, test(engine, run, act)?);
                (!engine.follows_edited_script(run.leg, act)).then_some(fault)
            });
            match found.case {
                Some(case) => faults.extend(Fault::new(self.plan, run, act, case)),
                None => cleared.add(run, found.reads),
            }
        }
    }
}

/// Tells without a run what [`branches_taken`] would pass over, and what is allowed to fail.
fn may_be_fault(act: Act<'_>) -> bool {
    act.command.is_none_or(|command| (act.may_be_sure() || !command.is_in_file()) && command.must_succeed())
}

/// How surely the scripts lead to the act, unless that is too doubtful to report.
fn branches_taken<'a>(engine: &mut Engine<'a>, run: &Run<'a>, act: Act<'a>) -> Option<Truth> {
    // A file has branches for many jobs, so one that cannot be decided says nothing about this job.
    let least = if act.command.is_some_and(Command::is_in_file) { Truth::Yes } else { Truth::Maybe };
    Some(engine.takes(run.leg, act)).filter(|truth| *truth >= least)
}
