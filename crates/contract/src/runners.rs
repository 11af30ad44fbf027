//! The record of a kind of runner: the shape of `data/runners.toml`.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RunnerKind {
    Osdc,
    Kubernetes,
    KubernetesNovolume,
    Dind,
    Plain,
}

/// Something that holds for every job on a runner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RunnerFact {
    /// It is a pod that no earlier job has used.
    StartsEmpty,
    NeedsContainer,
    /// Hooks make a pod of the job's container and its services.
    Hooks,
    /// That pod gets a copy of the workspace, and nothing is copied back.
    CopiedWorkspace,
    NoDocker,
    /// It is no EC2 machine.
    NoMachine,
    /// It has no AWS credentials of its own.
    NoCredentials,
    /// It has some of the CPUs of a larger node to itself.
    SharedNode,
    /// The workspace belongs to the runner's user, whoever the image runs as.
    ForeignWorkspace,
    ReadOnlyHfCache,
    RefusesErrorPages,
    SmallSharedMemory,
    /// Images are built on a pool of BuildKit, which may be cold.
    RemoteBuilder,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "Vec<RunnerFact>")]
pub struct RunnerFacts(u16);

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Runners {
    kinds: BTreeMap<RunnerKind, RunnerFacts>,
    pub scale_sets: ScaleSetSearch,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ScaleSetSearch {
    pub default_image: String,
    pub folder_hints: Vec<String>,
    pub vendors: Vec<String>,
}

impl RunnerKind {
    pub fn as_str(self) -> &'static str {
        match self {
            RunnerKind::Osdc => "osdc",
            RunnerKind::Kubernetes => "kubernetes",
            RunnerKind::KubernetesNovolume => "kubernetes-novolume",
            RunnerKind::Dind => "dind",
            RunnerKind::Plain => "plain",
        }
    }
}

impl From<Vec<RunnerFact>> for RunnerFacts {
    fn from(facts: Vec<RunnerFact>) -> Self {
        facts.into_iter().fold(Self::default(), |all, fact| all.with(fact, true))
    }
}

impl RunnerFacts {
    pub fn has(self, fact: RunnerFact) -> bool {
        self.0 >> fact as u16 & 1 == 1
    }

    pub fn with(self, fact: RunnerFact, holds: bool) -> Self {
        Self(self.0 & !(1 << fact as u16) | u16::from(holds) << fact as u16)
    }

    /// What holds on both.
    pub fn shared_with(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Runners {
    pub fn facts(&self, kind: RunnerKind) -> RunnerFacts {
        self.kinds.get(&kind).copied().unwrap_or_default()
    }

    /// What holds in both kubernetes modes, whether a container is required or not.
    pub fn of_any_pod(&self) -> RunnerFacts {
        let shared = self.facts(RunnerKind::Kubernetes).shared_with(self.facts(RunnerKind::KubernetesNovolume));
        shared.with(RunnerFact::NeedsContainer, false)
    }
}
