//! Variables that a script sets, and that the Python which it runs never gets.

use osdc_contract::Need;

use super::{Fault, JobRuns};

impl<'p, 'a> JobRuns<'p, 'a> {
    /// Each with the variable's name. One that the step gets from elsewhere is exported already.
    pub fn unexported_reads(&self) -> Vec<Fault<'p, 'a, &'a str>> {
        self.faults(self.needing(Need::Exports), |engine, run, act| {
            let names: Vec<&str> = act.command?.unexported().collect();
            let name = engine.python_reads(run.leg, act, &names)?;
            let tools = &self.cx.contract.tools;
            let is_ambient =
                tools.ambient_variables.iter().chain(&tools.system_variables).any(|it| name.starts_with(it.as_str()));
            let may_be_exported = is_ambient || engine.may_get_variable(run.leg, act, name);
            (!may_be_exported).then_some(name)
        })
    }
}
