//! What a label stands for, and what holds for a job there.

use osdc_contract::{RunnerFact, RunnerFacts, RunnerKind};
use osdc_fleet::Fleet;
use osdc_fleet::scale_sets::ScaleSet;

use crate::{Run, World};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    Osdc,
    /// A pod of another fleet.
    ScaleSet,
    /// A machine, or not known.
    Other,
}

impl<'a> World<'a> {
    /// `label` is in lower case.
    pub fn scale_sets_with(&self, label: &str) -> Vec<&'a ScaleSet> {
        if !self.catalogue.may_be_scale_set(label) {
            return Vec::new();
        }
        let all = self.scale_sets;
        all.with_label(label, self.project.name.as_ref().map(|name| name.as_str()))
    }

    /// `label` is in lower case.
    pub fn host_of(&self, label: &str) -> (Host, RunnerFacts) {
        let runners = &self.contract.runners;
        if self.catalogue.fleet(label) == Fleet::Osdc {
            return (Host::Osdc, runners.facts(RunnerKind::Osdc));
        }
        let sets = self.scale_sets_with(label);
        let shared = sets.iter().map(|set| set.facts).reduce(RunnerFacts::shared_with);
        let facts = match self.catalogue.listed_pod(label) {
            Some(listed) => Some(listed.facts(runners, shared.filter(|_| sets.iter().any(|set| set.kind.is_some())))),
            None => shared,
        };
        facts.map_or((Host::Other, RunnerFacts::default()), |facts| (Host::ScaleSet, facts))
    }

    /// A label that only starts like an OSDC one counts, if the job has a container.
    pub(crate) fn place(&self, run: Run<'a>) -> Run<'a> {
        let starts_like_osdc = || !self.catalogue.split_prefix(&run.label().shown()).0.is_empty();
        let (host, facts) = match run.known_label {
            Some(label) => self.host_of(label),
            None if run.has_container() && starts_like_osdc() => {
                (Host::Osdc, self.contract.runners.facts(RunnerKind::Osdc))
            }
            None => return run,
        };
        // Without a container, the steps run where the runner has the workspace.
        let has_own_pod = run.has_container() || facts.has(RunnerFact::NeedsContainer);
        let facts = facts.with(RunnerFact::CopiedWorkspace, has_own_pod && facts.has(RunnerFact::CopiedWorkspace));
        Run { host, facts, ..run }
    }
}

impl Run<'_> {
    pub fn has(&self, fact: RunnerFact) -> bool {
        self.facts.has(fact)
    }

    /// It has this, or its label is not known and all signs point to a runner that has.
    pub fn may_have(&self, fact: RunnerFact) -> bool {
        self.has(fact) || self.probable_facts.has(fact)
    }
}
