//! The other repositories of the organisation: those that folders stand for, and those under `repositories`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context as _, Result, anyhow};
use osdc_analysis::{Config, Setup, Targets};
use osdc_graph::{Origin, Presence, Remote, RepoName, Sources};

use super::{Repository, read_config};
use crate::sources::{Disk, Folder};

/// Those under `repositories` that no folder stands for, which `sync` fetches.
pub fn listed(config: &Config, disk: &Disk, own: Option<&RepoName>) -> Vec<Remote> {
    let names: BTreeSet<RepoName> = config.repositories.iter().filter_map(|name| name.parse().ok()).collect();
    names.into_iter().filter(|name| !disk.others.contains_key(name) && Some(name) != own).map(Remote::head_of).collect()
}

pub(super) fn at_hand(config: &Config, disk: &Disk, own: Option<&RepoName>) -> Vec<Remote> {
    let folders = disk.others.keys().filter(|other| Some(*other) != own).cloned().map(Remote::main_of);
    folders.chain(listed(config, disk, own).into_iter().filter(|remote| disk.cache.open(remote).is_some())).collect()
}

impl Repository {
    pub fn member_names(&self) -> BTreeSet<RepoName> {
        let listed = listed(&self.setup.config, &self.disk, self.setup.name.as_ref());
        self.setup.others.iter().cloned().chain(listed).map(|remote| remote.repo).collect()
    }

    /// It has its own config. What is at hand for it is what is at hand here, and this repository.
    pub fn open_member(&self, name: &RepoName) -> Result<Self> {
        let head = Origin::Remote(Remote::head_of(name.clone()));
        let root = self.disk.place(&head, "").context("it is not at hand; `osdc-lint sync` fetches it")?;
        let local = Folder::open(&root)?;
        let mut config = read_config(&local).map_err(|cause| anyhow!("in {}: {cause}", Config::PATH))?;
        config.prices.extend(self.setup.config.prices.clone());

        let fleet = self.setup.config.contract().repositories.fleet.parse().ok();
        let defines_fleet =
            self.disk.presence(&Origin::Local, osdc_fleet::definitions::CLUSTERS_PATH) == Presence::File;
        let own_name = fleet.filter(|_| defines_fleet).or(self.setup.name.clone());
        let mut folders = BTreeMap::new();
        for (other, folder) in self.disk.others.iter().chain(own_name.iter().map(|name| (name, &self.disk.local))) {
            folders.insert(other.clone(), Folder::open(folder.root())?);
        }
        folders.remove(name);
        let mut disk = Disk::new(local, folders);
        disk.is_copy = !self.disk.others.contains_key(name);
        let others = disk.others.keys().cloned().map(Remote::main_of).collect();
        let setup =
            Setup { name: Some(name.clone()), config, others, today: self.setup.today.clone(), ..Setup::default() };
        Ok(Self { disk, setup, targets: Targets::all() })
    }
}
