//! The checkout as it was at a commit: the files on disk, with what has changed since then undone.
//!
//! So a clean tree equals its commit, whatever is ignored, filtered, linked or left out of a sparse checkout.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};
use osdc_graph::{Origin, Presence, Remote, Sources};

use super::{Disk, links};
use crate::git::Git;

pub struct Revision<'d> {
    disk: &'d Disk,
    /// What each path that has changed was.
    changed: BTreeMap<String, Former>,
}

enum Former {
    Absent,
    File(Blob),
    Link(Blob),
    /// One that has been removed.
    Submodule,
}

struct Blob {
    /// The submodule that has it, with a final `/`, or nothing.
    holder: String,
    id: String,
}

/// `REV...` means where `HEAD` branched from `REV`, as in `git diff`. Other repositories stay as they are now.
pub fn at_revision<'d>(disk: &'d Disk, revision: &str) -> Result<Revision<'d>> {
    let git = Git { folder: disk.local.root(), deadline: None, is_scratch: false };
    let commit = match revision.strip_suffix("...HEAD").or(revision.strip_suffix("...")) {
        Some(other) => git.run(&["merge-base", "--end-of-options", other, "HEAD"], b""),
        None => git.run(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")], b""),
    };
    let commit = commit.with_context(|| {
        format!("--base: cannot find the commit `{revision}`; a shallow clone may have to fetch it")
    })?;
    let mut sources = Revision { disk, changed: BTreeMap::new() };
    sources
        .undo_changes("", String::from_utf8_lossy(&commit).trim())
        .with_context(|| format!("--base: cannot compare the files with `{revision}`"))?;
    Ok(sources)
}

impl Revision<'_> {
    fn root(&self) -> &Path {
        self.disk.local.root()
    }

    fn git(&self, holder: &str, arguments: &[&str]) -> Result<Vec<u8>> {
        Git { folder: &self.root().join(holder), deadline: None, is_scratch: false }.run(arguments, b"")
    }

    fn undo_changes(&mut self, holder: &str, commit: &str) -> Result<()> {
        let untracked = self.git(holder, &["ls-files", "-z", "--others", "--exclude-standard"])?;
        // A final `/` marks another repository that was cloned here.
        for path in String::from_utf8_lossy(&untracked).split_terminator('\0').filter(|path| !path.ends_with('/')) {
            self.changed.insert(format!("{holder}{path}"), Former::Absent);
        }
        let diff = self.git(holder, &["diff-index", "-z", "--relative", "--ignore-submodules=none", commit, "--"])?;
        let diff = String::from_utf8_lossy(&diff);
        let mut fields = diff.split_terminator('\0');
        while let Some((record, path)) = fields.next().zip(fields.next()) {
            let [mode, _, id, ..] = record.split(' ').collect::<Vec<_>>()[..] else { continue };
            let (path, blob) = (format!("{holder}{path}"), Blob { holder: holder.to_owned(), id: id.to_owned() });
            let former = match mode {
                ":000000" => Former::Absent,
                ":120000" => Former::Link(blob),
                ":160000" if self.root().join(&path).join(".git").exists() => {
                    // A shallow submodule lacks its old commit, and then stays as it is.
                    let _ = self.undo_changes(&format!("{path}/"), id);
                    continue;
                }
                ":160000" => Former::Submodule,
                _ => Former::File(blob),
            };
            self.changed.insert(path, former);
        }
        Ok(())
    }

    fn contents(&self, blob: &Blob) -> Result<Vec<u8>, String> {
        self.git(&blob.holder, &["cat-file", "blob", &blob.id]).map_err(|error| format!("{error:#}"))
    }

    fn changed_under(&self, folder: &str) -> impl Iterator<Item = (&str, &Former)> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let after = self.changed.range(prefix.clone()..);
        after.map_while(move |(path, former)| Some((path.strip_prefix(&prefix)?, former)))
    }

    fn place(&self, path: &str) -> PastContent<'_> {
        let mut has_changed = false;
        let real = links::resolve(self.root(), path, |path| {
            let former = self.changed.get(path);
            has_changed |= former.is_some();
            match former {
                None => links::target_on_disk(self.root(), path),
                Some(Former::Link(blob)) => String::from_utf8(self.contents(blob).ok()?).ok(),
                Some(_) => None,
            }
        });
        let Some(real) = real else {
            return if has_changed { PastContent::Nowhere } else { PastContent::AsNow(path.to_owned()) };
        };
        let held_files = |folder: &str| self.changed_under(folder).any(|it| !matches!(it.1, Former::Absent));
        let upward = real.match_indices('/').map(|(end, _)| &real[..end]).chain([real.as_str()]);
        let first_changed = upward.filter(|path| !held_files(path)).find_map(|path| self.changed.get_key_value(path));
        match first_changed {
            Some((_, Former::Submodule)) => PastContent::Unavailable,
            Some((path, Former::File(blob))) if *path == real => PastContent::Blob(blob),
            Some(_) => PastContent::Nowhere,
            None if self.changed_under(&real).next().is_some() => PastContent::ChangedFolder(real),
            None => PastContent::AsNow(real),
        }
    }

    /// The names that the folder, which has no link in its path, had.
    fn entries<'r>(&'r self, folder: &'r str) -> impl Iterator<Item = (String, Presence)> + 'r {
        let mut names: BTreeMap<String, Presence> = self.disk.list(&Origin::Local, folder).into_iter().collect();
        let changed: BTreeSet<&str> = self.changed_under(folder).filter_map(|it| it.0.split('/').next()).collect();
        names.retain(|name, _| !changed.contains(name.as_str()));
        let former = changed.into_iter().filter(|name| !super::is_editors_file(name)).filter_map(move |name| {
            let path = if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") };
            let presence = match self.changed.get(&path) {
                Some(Former::File(_) | Former::Link(_)) => Presence::File,
                Some(Former::Submodule) => Presence::Folder,
                _ => Some(self.presence(&Origin::Local, &path)).filter(|it| *it == Presence::Folder)?,
            };
            Some((name.to_owned(), presence))
        });
        names.into_iter().chain(former)
    }
}

/// Where to learn what a path held.
enum PastContent<'r> {
    AsNow(String),
    Blob(&'r Blob),
    ChangedFolder(String),
    Nowhere,
    Unavailable,
}

impl Sources for Revision<'_> {
    fn presence(&self, origin: &Origin, path: &str) -> Presence {
        if *origin != Origin::Local {
            return self.disk.presence(origin, path);
        }
        match self.place(path) {
            PastContent::AsNow(real) => self.disk.presence(origin, &real),
            PastContent::Blob(_) => Presence::File,
            PastContent::ChangedFolder(real) if self.entries(&real).next().is_some() => Presence::Folder,
            PastContent::ChangedFolder(_) | PastContent::Nowhere => Presence::Missing,
            PastContent::Unavailable => Presence::Unavailable,
        }
    }

    fn list(&self, origin: &Origin, folder: &str) -> Vec<(String, Presence)> {
        if *origin != Origin::Local {
            return self.disk.list(origin, folder);
        }
        match self.place(folder) {
            PastContent::AsNow(real) => self.disk.list(origin, &real),
            PastContent::ChangedFolder(real) => self.entries(&real).collect(),
            PastContent::Blob(_) | PastContent::Nowhere | PastContent::Unavailable => Vec::new(),
        }
    }

    fn read(&self, origin: &Origin, path: &str, limit: usize) -> Result<Vec<u8>, String> {
        if *origin != Origin::Local {
            return self.disk.read(origin, path, limit);
        }
        match self.place(path) {
            PastContent::AsNow(real) => self.disk.read(origin, &real, limit),
            PastContent::Blob(blob) => self.contents(blob),
            PastContent::ChangedFolder(_) | PastContent::Nowhere | PastContent::Unavailable => {
                Err("it does not exist".to_owned())
            }
        }
    }

    fn is_exact(&self, remote: &Remote) -> bool {
        self.disk.is_exact(remote)
    }

    fn is_sparse(&self, origin: &Origin) -> bool {
        self.disk.is_sparse(origin)
    }

    fn day_of(&self, remote: &Remote) -> Option<String> {
        self.disk.day_of(remote)
    }
}
