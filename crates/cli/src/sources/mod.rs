//! Where files come from: the checkout, and the folders that stand for other repositories.

mod folder;

use std::collections::BTreeMap;

pub use folder::Folder;
use osdc_graph::{Origin, Presence, RepoName, Sources};

pub struct Disk {
    pub local: Folder,
    pub others: BTreeMap<RepoName, Folder>,
}

impl Disk {
    fn folder(&self, origin: &Origin) -> Option<&Folder> {
        match origin {
            Origin::Local => Some(&self.local),
            Origin::Remote(remote) => self.others.get(&remote.repo),
        }
    }
}

impl Sources for Disk {
    fn presence(&self, origin: &Origin, path: &str) -> Presence {
        self.folder(origin).map_or(Presence::Unavailable, |folder| folder.presence(path))
    }

    fn list(&self, origin: &Origin, path: &str) -> Vec<(String, Presence)> {
        self.folder(origin).map(|folder| folder.list(path)).unwrap_or_default()
    }

    fn read(&self, origin: &Origin, path: &str, limit: usize) -> Result<Vec<u8>, String> {
        self.folder(origin).ok_or("its repository is not at hand")?.read(path, limit).map_err(|error| error.to_string())
    }
}
