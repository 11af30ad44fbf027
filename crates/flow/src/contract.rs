//! Which contract between callers and the shared workflows this repository is on.

use osdc_fleet::Mapping;
use osdc_graph::{Interface, Origin, Project, Request, Role, Workflow};

use crate::models::{determinator, mapper};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Era {
    Ec2,
    /// Each shared workflow has an EC2 job and an OSDC job, and `use-arc` picks one.
    DialUp,
    OsdcOnly,
}

impl Era {
    /// Told by a determinator's outputs.
    pub fn of(determinator: &Interface<'_>) -> Self {
        match (determinator.output("use-arc"), determinator.output("ci-docker-hash")) {
            (Some(_), _) => Era::DialUp,
            (None, Some(_)) => Era::OsdcOnly,
            (None, None) => Era::Ec2,
        }
    }
}

#[derive(Debug, Default)]
pub struct Contract<'a> {
    pub determinator: Option<&'a Workflow<'a>>,
    /// Absent without a determinator.
    pub era: Option<Era>,
    /// CI images are tagged with the determinator's `ci-docker-hash`.
    pub has_hash: bool,
    /// Some step translates EC2 labels with `arc.yaml`.
    pub has_mapper: bool,
    /// Absent without a readable `arc.yaml`, which makes the mapping unknown rather than empty.
    pub mapping: Option<Mapping<'a>>,
}

impl<'a> Contract<'a> {
    pub const MAPPING_PATH: &'static str = ".github/arc.yaml";

    /// The files that [`Self::read`] looks at, besides workflows.
    pub fn files() -> Vec<Request> {
        vec![(Origin::Local, Self::MAPPING_PATH.to_owned(), Role::Data)]
    }

    pub fn read(project: &'a Project<'a>) -> Self {
        let workflows = || project.files().iter().filter_map(|file| file.workflow());
        let interfaces = workflows().filter_map(|workflow| Some((workflow, workflow.interface.as_ref()?)));
        let found = interfaces.into_iter().find(|(_, interface)| determinator::is_determinator(interface));
        let mapping = project.find(&Origin::Local, Self::MAPPING_PATH).and_then(|file| Mapping::read(file.root()?));
        let called = workflows().filter(|workflow| workflow.interface.is_some());
        Self {
            determinator: found.map(|found| found.0),
            era: found.map(|found| Era::of(found.1)),
            has_hash: found.is_some_and(|found| found.1.output("ci-docker-hash").is_some()),
            has_mapper: (found.is_some() || mapping.is_some())
                && called.flat_map(|workflow| &workflow.jobs).flat_map(|job| &job.steps).any(mapper::is_mapper),
            mapping,
        }
    }
}
