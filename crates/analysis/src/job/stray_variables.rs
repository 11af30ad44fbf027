//! Reads of `env.NAME` where only another step of the job has that variable.

use osdc_flow::Act;
use osdc_graph::Reference;
use osdc_syntax::yaml::{Entry, Place};

use super::JobRuns;

impl<'a> JobRuns<'_, 'a> {
    /// Each such read, with the other step's variable. No run of the job may have it there.
    pub fn stray_variables(&self) -> Vec<(Place<'a>, &'a Entry<'a>)> {
        self.leg().job.references.iter().filter_map(|read| self.stray_variable(read)).collect()
    }

    fn stray_variable(&self, read: &Reference<'a>) -> Option<(Place<'a>, &'a Entry<'a>)> {
        let (name, job) = (read.member_of("env")?, self.leg().job);
        let setting = job.steps.iter().find_map(|step| step.env?.entry(name.text))?;
        let reader = *self.steps().iter().find(|path| path.step.node.span().contains(read.scalar.span))?;
        // An expression takes a name in any letter case, and a block that an expression makes may hold any name.
        let of_container = job.container.and_then(|it| it.get("env"));
        let blocks = [reader.step.env, job.env(), self.leg().frame.workflow.env(), of_container];
        let is_declared =
            blocks.into_iter().flatten().any(|env| env.scalar().is_some() || env.entry(name.text).is_some());
        if is_declared {
            return None;
        }
        let may_be_exported = self.runs.iter().any(|run| {
            let cases = self.plan.ask(run.scenario, |engine| {
                let act = Act::of(reader);
                engine.may_get_variable(run.leg, act, setting.key.text) || engine.follows_other_language(run, act)
            });
            cases.iter().any(|case| case.value)
        });
        (!may_be_exported).then(|| (read.scalar.at(name.range), setting))
    }
}
