//! Finds the fleet's definitions and the EC2 catalogue: in this repository, or in the two that hold them.

use osdc_fleet::Catalogue;
use osdc_fleet::definitions::{CLUSTERS_PATH, Definitions, MODULES_FOLDER, ModuleKind};
use osdc_graph::{File, Origin, Presence, Project, Remote, RepoName, Request, Role, Sources};

pub const CI_INFRA: &str = "pytorch/ci-infra";
pub const TEST_INFRA: &str = "pytorch/test-infra";

fn main_of(repo: &str) -> Option<Remote> {
    Some(Remote { repo: repo.parse().ok()?, git_ref: "main".to_owned() })
}

pub fn fleet_repositories() -> impl Iterator<Item = Remote> {
    [CI_INFRA, TEST_INFRA].into_iter().filter_map(main_of)
}

/// The files that may describe runners. Some may not exist.
pub(crate) fn files(sources: &dyn Sources, name: Option<&RepoName>) -> Vec<Request> {
    let elsewhere = |repo| main_of(repo).map_or(Origin::Local, Origin::Remote);
    let fleet = if sources.presence(&Origin::Local, CLUSTERS_PATH) == Presence::File {
        Origin::Local
    } else {
        elsewhere(CI_INFRA)
    };
    let mut paths = vec![CLUSTERS_PATH.to_owned()];
    for (module, _) in
        sources.list(&fleet, MODULES_FOLDER).into_iter().filter(|(module, _)| ModuleKind::of(module).is_some())
    {
        let folder = format!("{MODULES_FOLDER}/{module}/defs");
        let names = sources.list(&fleet, &folder).into_iter().filter(|(name, _)| name.ends_with(".yaml"));
        paths.extend(names.map(|(name, _)| format!("{folder}/{name}")));
    }
    paths.sort();
    // PyTorch's own repository once had a copy of the list, which is not the one that counts.
    let ec2 = if name.is_some_and(|name| name.name() == "test-infra") { Origin::Local } else { elsewhere(TEST_INFRA) };
    let scale_configs = Catalogue::SCALE_CONFIGS.map(|path| (ec2.clone(), path.to_owned(), Role::Data));
    paths.into_iter().map(|path| (fleet.clone(), path, Role::Data)).chain(scale_configs).collect()
}

fn data_files<'a>(project: &'a Project<'a>) -> impl Iterator<Item = &'a File<'a>> {
    project.files().iter().filter(|file| file.role == Role::Data)
}

pub(crate) fn definitions<'a>(project: &'a Project<'a>) -> Definitions<'a> {
    Definitions::read(
        data_files(project).filter(|file| file.path.starts_with("osdc/")).map(|file| (file.path.as_str(), file.root())),
    )
}

/// The built-in catalogue, with whatever the files at hand say in its place.
pub(crate) fn updated<'a>(
    mut catalogue: Catalogue,
    project: &'a Project<'a>,
    definitions: &Definitions<'a>,
) -> Catalogue {
    // A definition that could not be read may be that of any label.
    if definitions.incomplete_modules.iter().all(|module| ModuleKind::of(module) == Some(ModuleKind::Pools)) {
        catalogue.use_definitions(definitions);
    }
    let scale_configs = data_files(project).filter(|file| Catalogue::SCALE_CONFIGS.contains(&file.path.as_str()));
    catalogue.use_scale_configs(scale_configs.filter_map(File::root));
    catalogue
}
