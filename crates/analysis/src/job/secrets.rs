//! Commands that are handed a secret which never arrives.

use osdc_flow::{Act, Command, Engine, Hole, Leg, Process, Source, Truth};
use osdc_steps::{Kind, Verb};
use osdc_syntax::yaml::Place;

use super::{Fault, JobRuns};

impl<'p, 'a> JobRuns<'p, 'a> {
    /// Secrets that this job's workflow does not declare, and that its caller does not let it inherit.
    pub fn uninherited_secrets(&self) -> Vec<Fault<'p, 'a, Place<'a>>> {
        let Leg { frame, job, .. } = self.leg();
        let is_cut_off = frame.caller.is_some_and(|call| !call.job.inherits_secrets())
            && job.environment.is_none()
            && frame.workflow.interface.as_ref().is_some_and(|it| it.secrets.iter().next().is_none())
            && job.references.iter().chain(frame.workflow.references).any(|it| it.secret().is_some());
        let commands = is_cut_off.then(|| self.commands_reading(|path| path[0].is("secrets"))).into_iter().flatten();
        self.attempts(commands, |engine, run, act, reach| {
            let pieces = self
                .must_pass(engine, run.leg, act, reach)
                .then(|| engine.arguments(run.leg, act))?
                .into_iter()
                .flat_map(|text| text.pieces);
            let mut names = pieces.filter(|it| it.source == Source::Hole(Hole::Secret)).filter_map(|it| it.at);
            names.find(|name| name.span().file == frame.workflow.file)
        })
    }

    /// Variables that have the name of one of this repository's secrets, and that nothing sets.
    pub fn secrets_taken_for_variables(&self) -> Vec<Fault<'p, 'a, &'a str>> {
        let (cx, contract) = (self.cx, self.cx.contract);
        let names = move |command: Command<'a>| {
            command.inherited_variables().filter(move |name| {
                contract.token.secret_endings.iter().any(|ending| name.ends_with(ending))
                    && !name.starts_with(&contract.script_workflows.secret_prefix)
            })
        };
        let names_one = |it: Command<'a>| names(it).next().is_some() && !it.has_fact(contract, |it| it.only_prints);
        let commands = self.own_passing_values(|_, command| names_one(command));
        let is_secret = |name: &str| {
            let mut files = cx.workflows_reading_secret(name).map(|workflow| cx.project.file(workflow.file));
            files.any(|file| file.references().any(|read| read.member_of("secrets").is_some_and(|it| it.is(name))))
        };
        self.attempts(commands, |engine, run, act, reach| {
            if !self.must_pass(engine, run.leg, act, reach) {
                return None;
            }
            let name = names(act.command?).find(|name| engine.variable(run.leg, act.step, name).is_set == Truth::No)?;
            let mut setters = engine.before(run.leg, act, Verb::MayProvide.of(Kind::Variable));
            let may_be_set =
                setters.any(|it| self.may_set_variables(it, act)) || engine.may_export_unseen(run.leg, act);
            (!may_be_set && is_secret(name)).then_some(name)
        })
    }

    fn must_pass(&self, engine: &mut Engine<'a>, leg: Leg<'a>, act: Act<'a>, reach: Truth) -> bool {
        let fails_job = reach == Truth::Yes && engine.tolerates(leg, act.step) == Truth::No;
        fails_job && !engine.is_followed(leg, act) && !self.cx.may_be_gated(engine, leg)
    }

    /// Shell that could not be read, or an action that may load secrets. A shared workflow knows none of its callers'.
    fn may_set_variables(&self, earlier: Act<'a>, act: Act<'a>) -> bool {
        let is_own = self.cx.is_local(self.leg().job.id.span) || earlier.process().is_some_and(Process::is_passed_in);
        is_own && (earlier.process().is_none() || earlier.step.position == act.step.position)
    }
}
