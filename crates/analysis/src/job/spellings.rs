//! Variables that a script reads in another letter case than the one in which they are set.

use osdc_flow::{Command, StepPath, Truth};
use osdc_syntax::yaml::{Node, Scalar};

use super::{Fault, JobRuns};

impl<'p, 'a> JobRuns<'p, 'a> {
    /// Each with the name that is read, and the key of `env` that was meant. Nothing else in its file names that key.
    pub fn miscased_variables(&self) -> Vec<Fault<'p, 'a, (&'a str, &'a Scalar<'a>)>> {
        let (cx, leg) = (self.cx, self.leg());
        let meant = move |path: &StepPath<'a>, command: Command<'a>| {
            command.inherited_variables().find_map(|name| {
                let blocks = [path.step.env, leg.job.env(), leg.frame.workflow.env()].into_iter().flatten();
                let mut keys = blocks.flat_map(Node::entries).map(|entry| entry.key);
                let key = keys.find(|key| key.is(name) && key.text != name && cx.is_local(key.span))?;
                let is_meant = !cx.contract.tools.system_variables.iter().any(|it| it == name)
                    && cx.count_in_file(cx.file_at(key.span), key.text) == 0;
                is_meant.then_some((name, key))
            })
        };
        let blocks = self.steps().iter().map(|path| path.step.env).chain([leg.job.env(), leg.frame.workflow.env()]);
        if !blocks.flatten().any(|block| cx.is_local(block.span())) {
            return Vec::new();
        }
        let commands = self.own_passing_values(|path, command| meant(path, command).is_some());
        self.attempts(commands, |engine, run, act, _| {
            let found = meant(act.step, act.command?).filter(|_| !run.is_on_windows())?;
            (engine.variable(run.leg, act.step, found.0).is_set == Truth::No).then_some(found)
        })
    }
}
