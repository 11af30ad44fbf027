//! Variables that a script sets, and that the Python which it runs never gets.

use osdc_contract::Need;
use osdc_flow::Truth;
use osdc_steps::{Kind, Verb};

use super::{Fault, JobRuns};

impl<'p, 'a> JobRuns<'p, 'a> {
    /// Each with the variable's name. One that the step gets from elsewhere is exported already.
    pub fn unexported_reads(&self) -> Vec<Fault<'p, 'a, &'a str>> {
        let steps = self.steps();
        let passed = self.leg().frame.caller.and_then(|call| call.job.input(&self.cx.names().script)?.value.scalar());
        if !steps.iter().filter_map(|path| path.step.run).chain(passed).any(|script| script.text.contains("python")) {
            return Vec::new();
        }
        self.faults(self.needing(Need::Exports), |engine, run, act| {
            let names: Vec<&str> = act.command?.unexported().collect();
            let name = engine.python_reads(run.leg, act, &names)?;
            let tools = &self.cx.contract.tools;
            let is_ambient =
                tools.ambient_variables.iter().chain(&tools.system_variables).any(|it| name.starts_with(it.as_str()));
            let may_be_exported = is_ambient
                || engine.variable_of(run.leg, act, name).is_set != Truth::No
                || steps.iter().take(act.step.position).any(|it| it.topics.has(Verb::MayProvide.of(Kind::Variable)))
                || engine.may_follow(run.leg, act, Verb::MayProvide.of(Kind::Variable))
                || engine.may_export_unseen(run.leg, act);
            (!may_be_exported).then_some(name)
        })
    }
}
