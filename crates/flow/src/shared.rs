//! What this repository's shared workflows offer their callers.

use osdc_contract::{Contract, Names};
use osdc_fleet::Mapping;
use osdc_graph::{Interface, Origin, Role, Workflow};
use osdc_syntax::FileId;

use crate::World;
use crate::models::determinator::is_determinator;
use crate::models::mapper::is_mapper;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Era {
    Ec2,
    /// Each shared workflow has an EC2 job and an OSDC job, and an input picks the lane.
    DialUp,
    OsdcOnly,
}

impl Era {
    /// Told by a determinator's outputs.
    pub fn of(determinator: &Interface<'_>, names: &Names) -> Self {
        match (determinator.output(&names.lane), determinator.output(&names.hash)) {
            (Some(_), _) => Era::DialUp,
            (None, Some(_)) => Era::OsdcOnly,
            (None, None) => Era::Ec2,
        }
    }
}

#[derive(Debug)]
pub struct SharedWorkflows {
    pub determinator: Option<FileId>,
    /// Absent without a determinator.
    pub era: Option<Era>,
    /// CI images are tagged with the determinator's hash.
    pub has_hash: bool,
    /// Some step translates EC2 labels with the mapping.
    pub has_mapper: bool,
}

impl<'a> World<'a> {
    /// Telling this takes a look into every workflow, so it is best asked last.
    pub fn shared(&self) -> &'a SharedWorkflows {
        self.caches.shared_workflows.get_or_init(|| self.find_shared())
    }

    /// Absent without a readable file, which makes the mapping unknown rather than empty.
    pub fn mapping(&self) -> Option<Mapping<'a>> {
        let file = self.project.open(&Origin::Local, &self.contract.files.mapping, Role::Data)?;
        Mapping::read(file.root()?, &self.contract.mapping)
    }

    fn find_shared(&self) -> SharedWorkflows {
        let World { project, contract, .. } = *self;
        let Contract { names, files, .. } = contract;
        let reusable = |word| {
            project.local_workflows_with(move |text| text.contains::<&str>(word) && text.contains("workflow_call"))
        };
        let callees = || {
            let readers = project.local_workflows_with(|text| text.contains(&names.picked_prefix));
            readers.flat_map(|it| &it.jobs).filter_map(|job| project.callee(job)).map(|(callee, _)| callee)
        };
        let as_determinator =
            |it: &'a Workflow<'a>| Some((it, it.interface.as_ref().filter(|it| is_determinator(it, names))?));
        let found = reusable(&names.checked_experiments)
            .find_map(as_determinator)
            .or_else(|| callees().find_map(as_determinator));
        let maps = |it: &Workflow<'a>| it.jobs.iter().flat_map(|job| &job.steps).any(|step| is_mapper(step, contract));
        let is_borrowed = found.is_some_and(|(workflow, _)| !project.file(workflow.file).is_local());
        SharedWorkflows {
            determinator: found.map(|found| found.0.file),
            era: found.map(|found| Era::of(found.1, names)),
            has_hash: found.is_some_and(|found| found.1.output(&names.hash).is_some()),
            has_mapper: (found.is_some() || self.mapping().is_some())
                && (reusable(&files.mapper).any(maps) || is_borrowed && callees().any(maps)),
        }
    }
}
