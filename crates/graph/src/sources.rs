//! The one way in for files.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

/// `owner/name`. It is checked, so it is safe in a path, a URL and a command line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RepoName(String);

impl RepoName {
    /// In lower case, as GitHub ignores case here.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn owner(&self) -> &str {
        self.0.split('/').next().unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }
}

impl FromStr for RepoName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_part = |part: &str| {
            !matches!(part, "" | "." | "..") && part.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_.".contains(&b))
        };
        match text.split_once('/') {
            Some((owner, name)) if is_part(owner) && is_part(name) && !owner.starts_with('-') => {
                Ok(Self(text.to_ascii_lowercase()))
            }
            _ => Err(format!("`{}` is not a repository name; write OWNER/NAME", text.escape_debug())),
        }
    }
}

impl fmt::Display for RepoName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Another repository at a branch, tag or commit.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Remote {
    pub repo: RepoName,
    pub git_ref: String,
}

impl Remote {
    pub fn main_of(repo: RepoName) -> Self {
        Self { repo, git_ref: "main".to_owned() }
    }

    /// The default branch, whatever its name is.
    pub fn head_of(repo: RepoName) -> Self {
        Self { repo, git_ref: "HEAD".to_owned() }
    }

    pub fn is_head(&self) -> bool {
        self.git_ref == "HEAD"
    }

    pub fn is_default_branch(&self) -> bool {
        self.is_head() || matches!(self.git_ref.as_str(), "main" | "master")
    }
}

impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.repo, self.git_ref)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    Local,
    Remote(Remote),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    File,
    Folder,
    Missing,
    /// The repository, or this part of it, is not at hand.
    Unavailable,
}

/// Paths are relative to a repository's root, use `/`, and hold no `..`.
pub trait Sources: Sync {
    fn presence(&self, origin: &Origin, path: &str) -> Presence;

    /// The names in a folder, each with what it is, in any order.
    fn list(&self, origin: &Origin, folder: &str) -> Vec<(String, Presence)>;

    /// The bytes of a file, or why they cannot be had. It may stop after `limit` bytes.
    fn read(&self, origin: &Origin, path: &str, limit: usize) -> Result<Vec<u8>, String>;

    /// Whether the files served for `remote` are known to be those of its ref.
    fn is_exact(&self, remote: &Remote) -> bool {
        remote.is_default_branch()
    }

    /// Whether some of the repository's files are known to be left out, as in a sparse checkout.
    fn is_sparse(&self, _origin: &Origin) -> bool {
        false
    }

    /// How old the files served for a repository are, as `YYYY-MM-DD`. It may be slow.
    fn day_of(&self, _: &Remote) -> Option<String> {
        None
    }
}

/// Files held in memory. A remote repository has the same files at every ref.
#[derive(Clone, Debug, Default)]
pub struct MemorySources {
    repositories: BTreeMap<Option<RepoName>, BTreeMap<String, Vec<u8>>>,
}

impl MemorySources {
    /// Adds or replaces a file of `repo`, or of the local repository.
    pub fn insert(&mut self, repo: Option<RepoName>, path: impl Into<String>, bytes: impl Into<Vec<u8>>) {
        self.repositories.entry(repo).or_default().insert(path.into(), bytes.into());
    }

    fn files(&self, origin: &Origin) -> Option<&BTreeMap<String, Vec<u8>>> {
        self.repositories.get(&match origin {
            Origin::Local => None,
            Origin::Remote(remote) => Some(remote.repo.clone()),
        })
    }
}

impl Sources for MemorySources {
    fn presence(&self, origin: &Origin, path: &str) -> Presence {
        match self.files(origin) {
            Some(files) if files.contains_key(path) => Presence::File,
            Some(_) if !self.list(origin, path).is_empty() => Presence::Folder,
            None if *origin != Origin::Local => Presence::Unavailable,
            _ => Presence::Missing,
        }
    }

    fn list(&self, origin: &Origin, folder: &str) -> Vec<(String, Presence)> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let paths = self.files(origin).into_iter().flat_map(|files| files.range(prefix.clone()..));
        let entry = |rest: &str| match rest.split_once('/') {
            Some((folder, _)) => (folder.to_owned(), Presence::Folder),
            None => (rest.to_owned(), Presence::File),
        };
        let mut names: Vec<_> = paths.map_while(|(path, _)| path.strip_prefix(&prefix)).map(entry).collect();
        names.dedup();
        names
    }

    fn read(&self, origin: &Origin, path: &str, _limit: usize) -> Result<Vec<u8>, String> {
        self.files(origin).and_then(|files| files.get(path)).cloned().ok_or_else(|| "it does not exist".to_owned())
    }
}

/// Other sources with some local files changed: unsaved buffers, or fixes not yet written.
pub struct Overlay<'s> {
    pub under: &'s dyn Sources,
    pub local: MemorySources,
}

impl<'s> Overlay<'s> {
    pub fn over(under: &'s dyn Sources) -> Self {
        Self { under, local: MemorySources::default() }
    }

    fn source_of(&self, origin: &Origin, path: &str) -> &dyn Sources {
        let is_own = *origin == Origin::Local && self.local.presence(origin, path) != Presence::Missing;
        if is_own { &self.local } else { self.under }
    }
}

impl Sources for Overlay<'_> {
    fn presence(&self, origin: &Origin, path: &str) -> Presence {
        self.source_of(origin, path).presence(origin, path)
    }

    fn list(&self, origin: &Origin, folder: &str) -> Vec<(String, Presence)> {
        let names: BTreeMap<_, _> =
            self.under.list(origin, folder).into_iter().chain(self.local.list(origin, folder)).collect();
        names.into_iter().collect()
    }

    fn read(&self, origin: &Origin, path: &str, limit: usize) -> Result<Vec<u8>, String> {
        self.source_of(origin, path).read(origin, path, limit)
    }

    fn is_exact(&self, remote: &Remote) -> bool {
        self.under.is_exact(remote)
    }

    fn is_sparse(&self, origin: &Origin) -> bool {
        self.under.is_sparse(origin)
    }

    fn day_of(&self, remote: &Remote) -> Option<String> {
        self.under.day_of(remote)
    }
}
