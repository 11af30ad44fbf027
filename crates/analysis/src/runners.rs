//! Finds the fleet's definitions and the EC2 catalogue: in this repository, or in the two that hold them.

use crate::Context;
use osdc_contract::Contract;
use osdc_fleet::definitions::{CLUSTERS_PATH, Definitions, MODULES_FOLDER, ModuleKind};
use osdc_fleet::{Catalogue, Fleet};
use osdc_graph::{Origin, Presence, Project, Remote, Role};
use osdc_syntax::{FileId, Span};

fn main_of(repo: &str) -> Option<Remote> {
    repo.parse().ok().map(Remote::main_of)
}

/// The repositories that define the OSDC runners and list the EC2 ones.
pub fn fleet_repositories(contract: &Contract) -> impl Iterator<Item = Remote> {
    [&contract.repositories.fleet, &contract.repositories.shared].into_iter().filter_map(|repo| main_of(repo))
}

/// Where the OSDC runners are defined, or else where the EC2 ones are listed.
pub(crate) fn origin(project: &Project<'_>, contract: &Contract, fleet: Fleet) -> Origin {
    let (repo, is_own) = if fleet == Fleet::Osdc {
        (&contract.repositories.fleet, project.sources().presence(&Origin::Local, CLUSTERS_PATH) == Presence::File)
    } else {
        // PyTorch's own repository once had a copy of the list, which is not the one that counts.
        let shared = &contract.repositories.shared;
        (shared, project.name.as_ref().is_some_and(|name| shared.rsplit('/').next() == Some(name.name())))
    };
    main_of(repo).filter(|_| !is_own).map_or(Origin::Local, Origin::Remote)
}

pub(crate) fn definitions<'a>(project: &Project<'a>, contract: &Contract) -> Definitions<'a> {
    let sources = project.sources();
    let fleet = origin(project, contract, Fleet::Osdc);
    let mut paths = vec![CLUSTERS_PATH.to_owned()];
    for (module, _) in
        sources.list(&fleet, MODULES_FOLDER).into_iter().filter(|(module, _)| ModuleKind::of(module).is_some())
    {
        let folder = format!("{MODULES_FOLDER}/{module}/defs");
        let names = sources.list(&fleet, &folder).into_iter().filter(|(name, _)| name.ends_with(".yaml"));
        paths.extend(names.map(|(name, _)| format!("{folder}/{name}")));
    }
    paths.sort();
    let ids: Vec<_> =
        paths.into_iter().filter_map(|path| project.add_present((fleet.clone(), path, Role::Data))).collect();
    project.read_all(&ids);
    Definitions::read(ids.iter().map(|id| project.file(*id)).map(|file| (file.path.as_str(), file.root())))
}

pub(crate) fn ec2_lists(project: &Project<'_>, contract: &Contract) -> Vec<FileId> {
    let (origin, paths) = (origin(project, contract, Fleet::Ec2), contract.files.ec2_catalogues.iter());
    paths.filter_map(|path| project.add_present((origin.clone(), path.clone(), Role::Data))).collect()
}

/// The built-in catalogue, with whatever the files at hand say in its place.
pub(crate) fn catalogue(
    project: &Project<'_>,
    definitions: &Definitions<'_>,
    ec2_lists: &[FileId],
    mut catalogue: Catalogue,
) -> Catalogue {
    // A definition that could not be read may be that of any label.
    if definitions.incomplete_modules.iter().all(|module| ModuleKind::of(module) == Some(ModuleKind::Pools)) {
        catalogue.use_definitions(definitions);
    }
    catalogue.use_scale_configs(ec2_lists.iter().filter_map(|id| project.file(*id).root()));
    catalogue
}

impl Context<'_> {
    /// Where a label, or an OSDC name, is defined, if that file is at hand.
    pub fn definition_of_label(&self, label: &str) -> Option<Span> {
        let label = &label.to_ascii_lowercase();
        let name = self.catalogue.split_prefix(label).1;
        if let Some(runner) = self.definitions.runners.iter().find(|runner| runner.name.text == name) {
            return Some(runner.name.span);
        }
        let lists = ec2_lists(self.project, self.contract).into_iter().map(|id| self.project.file(id));
        let mut entries = lists.filter_map(|file| file.root()?.get("runner_types")).flat_map(|types| types.entries());
        let strip = |label| self.contract.prefixes.strip_ec2(label);
        let listed = entries.find(|entry| strip(entry.key.text) == strip(label)).map(|entry| entry.key.span);
        listed.or_else(|| Some(self.scale_sets_with(label).first()?.span))
    }
}
