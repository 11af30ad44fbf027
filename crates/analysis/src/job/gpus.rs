//! Jobs that hold a GPU, and install what cannot use it.

use osdc_contract::Need;
use osdc_steps::{Kind, Verb};

use super::{Fault, JobRuns};

impl<'p, 'a> JobRuns<'p, 'a> {
    /// The installs of PyTorch's CPU build, in the runs that install no other.
    pub fn cpu_builds(&self) -> Vec<Fault<'p, 'a, ()>> {
        let others = self.any_effects(Verb::Provides.of(Kind::Facility(Need::OtherTorch)));
        let installs = self.effects(Verb::Provides, Kind::Facility(Need::CpuTorch), |_| true);
        let mut faults = self.faults(installs, |engine, run, _| {
            let has_other = others
                .iter()
                .any(|other| engine.has_act(run, *other) && engine.reaches(run.leg, *other) != osdc_flow::Truth::No);
            (!has_other).then_some(())
        });
        faults.retain(|fault| fault.is_sure);
        faults
    }
}
