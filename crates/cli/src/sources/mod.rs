//! Where files come from: the checkout, folders that stand for other repositories, the cache, and git's history.

mod cache;
mod folder;
mod links;
mod revision;
mod sparse;
mod submodules;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use osdc_graph::{Origin, Presence, Remote, RepoName, Sources};
use osdc_syntax::Memo;

use crate::git::Git;
pub use cache::Cache;
pub use folder::Folder;
pub use revision::at_revision;
use submodules::Submodules;

/// A lock, a backup or a working copy that a tool keeps beside a file, under a name that ends like that file's.
pub fn is_editors_file(name: &str) -> bool {
    let is_marked =
        [".#", "#", "._", ".~", "~", "flycheck_", ".conform.", ".null-ls_"].iter().any(|it| name.starts_with(it));
    // `git mergetool` writes `ci_BACKUP_1234.yml`.
    let is_of_merge =
        name.rsplit_once('.').and_then(|(stem, _)| stem.rsplit_once('_')).is_some_and(|(stem, process)| {
            process.parse::<u32>().is_ok()
                && ["_BACKUP", "_BASE", "_LOCAL", "_REMOTE"].iter().any(|it| stem.ends_with(it))
        });
    is_marked || is_of_merge
}

pub struct Disk {
    pub local: Folder,
    /// These beat the cache, and serve every ref.
    pub others: BTreeMap<RepoName, Folder>,
    pub cache: Cache,
    pub submodules: Submodules,
    /// `local` is a copy in the cache, which holds only a part of the files.
    pub is_copy: bool,
    days: Memo<Option<String>>,
}

impl Disk {
    pub fn new(local: Folder, others: BTreeMap<RepoName, Folder>) -> Self {
        Self {
            local,
            others,
            cache: Cache::from_environment(),
            submodules: Submodules::default(),
            is_copy: false,
            days: Memo::default(),
        }
    }

    /// Where a file of any repository is on this machine.
    pub fn place(&self, origin: &Origin, path: &str) -> Option<std::path::PathBuf> {
        self.with_folder(origin, |folder| folder.root().join(path))
    }

    fn with_folder<T>(&self, origin: &Origin, task: impl FnOnce(&Folder) -> T) -> Option<T> {
        match origin {
            Origin::Local => Some(task(&self.local)),
            Origin::Remote(remote) => match self.others.get(&remote.repo) {
                Some(folder) => Some(task(folder)),
                None => self.cache.open(remote).map(|folder| task(&folder)),
            },
        }
    }
}

impl Sources for Disk {
    fn presence(&self, origin: &Origin, path: &str) -> Presence {
        match (self.with_folder(origin, |folder| folder.presence(path)), origin) {
            (Some(Presence::Missing), Origin::Local) if self.submodules.hide(&self.local, path) => {
                Presence::Unavailable
            }
            (Some(presence), _) => presence,
            (None, Origin::Remote(remote)) if self.cache.is_absent(remote) => Presence::Missing,
            (None, _) => Presence::Unavailable,
        }
    }

    fn list(&self, origin: &Origin, path: &str) -> Vec<(String, Presence)> {
        let mut names = self.with_folder(origin, |folder| folder.list(path)).unwrap_or_default();
        names.retain(|(name, _)| !is_editors_file(name));
        names
    }

    fn read(&self, origin: &Origin, path: &str, limit: usize) -> Result<Vec<u8>, String> {
        let bytes =
            self.with_folder(origin, |folder| folder.read(path, limit)).ok_or("its repository is not at hand")?;
        bytes.map_err(|error| error.to_string())
    }

    /// The cache holds only a repository's CI files.
    fn is_sparse(&self, origin: &Origin) -> bool {
        match origin {
            Origin::Local => self.is_copy || sparse::is_sparse(self.local.root()),
            Origin::Remote(remote) => self.others.get(&remote.repo).is_none_or(|it| sparse::is_sparse(it.root())),
        }
    }

    fn is_exact(&self, remote: &Remote) -> bool {
        !self.others.contains_key(&remote.repo) || remote.is_default_branch()
    }

    fn day_of(&self, remote: &Remote) -> Option<String> {
        self.days.get(&remote.to_string(), || {
            let time = match self.others.get(&remote.repo) {
                Some(folder) => time_of(folder.root()),
                None => self.cache.time_of(remote),
            };
            day_at(time?)
        })
    }
}

/// As `YYYY-MM-DD`, in UTC.
pub fn day_at(time: SystemTime) -> Option<String> {
    let mut day = String::new();
    write!(day, "{}", humantime::format_rfc3339_seconds(time.max(UNIX_EPOCH))).ok()?;
    Some(day.split_once('T')?.0.to_owned())
}

/// That of a checkout's commit, or the one at which a plain folder was filled.
fn time_of(folder: &Path) -> Option<SystemTime> {
    let git = Git { folder, deadline: None, is_scratch: true };
    let committed = folder.join(".git").exists().then(|| git.commit_time()).flatten();
    committed.or_else(|| folder.metadata().ok()?.modified().ok())
}
