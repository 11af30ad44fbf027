//! The other repositories that run on the fleet which this one defines.

use osdc_fleet::Mapping;
use osdc_flow::{Contract, EventFilter, Mode, Plan};
use osdc_graph::{File, Origin, Remote, RepoName, Request, Role, Sources, WORKFLOW_FOLDER};
use osdc_syntax::{Arenas, Span};

use crate::Context;

/// The files of these repositories that may name a label.
pub(crate) fn files(sources: &dyn Sources, repositories: &[RepoName]) -> Vec<Request> {
    let mut requests = Vec::new();
    for repo in repositories {
        let origin = Origin::Remote(Remote { repo: repo.clone(), git_ref: "main".to_owned() });
        let mut names: Vec<String> = sources.list(&origin, WORKFLOW_FOLDER).into_iter().map(|(name, _)| name).collect();
        names.retain(|name| name.ends_with(".yml") || name.ends_with(".yaml"));
        names.sort();
        requests.extend(names.iter().map(|name| (origin.clone(), format!("{WORKFLOW_FOLDER}/{name}"), Role::Workflow)));
        requests.push((origin, Contract::MAPPING_PATH.to_owned(), Role::Data));
    }
    requests
}

impl<'a> Context<'a> {
    fn files_of_others(&self) -> impl Iterator<Item = &'a File<'a>> {
        self.project
            .files()
            .iter()
            .filter(|file| matches!(&file.origin, Origin::Remote(remote) if self.others.contains(&remote.repo)))
    }

    pub(crate) fn each_plan_of_others(&self, mut visit: impl FnMut(&Plan<'_>)) {
        let world = self.world(Mode::Literal, EventFilter::default());
        self.files_of_others()
            .filter_map(File::workflow)
            .for_each(|workflow| visit(&Plan::new(&Arenas::default(), &world, workflow)));
    }

    /// The OSDC names that their `arc.yaml` files map to.
    pub(crate) fn mapping_targets_of_others(&self) -> impl Iterator<Item = (&'a str, Span)> {
        let mappings = self
            .files_of_others()
            .filter(|file| file.path == Contract::MAPPING_PATH)
            .filter_map(|file| Mapping::read(file.root()?));
        mappings.flat_map(|mapping| mapping.entries()).map(|(_, target)| (target.text, target.span))
    }
}
