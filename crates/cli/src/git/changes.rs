//! The files that a branch changes.

use anyhow::{Context, Result};
use osdc_flow::{ChangedFile, FileStatus};

use super::Git;

impl Git<'_> {
    /// What differs between two commits, or between one and the files that git tracks. A rename is two changes.
    pub fn changes(&self, commits: &[&str]) -> Result<Vec<ChangedFile>> {
        let options = ["diff", "--name-status", "--no-renames", "--relative", "-z", "--end-of-options"];
        let listing = self.run(&[&options, commits, &["--"]].concat(), b"")?;
        let listing = String::from_utf8_lossy(&listing);
        let fields: Vec<&str> = listing.split_terminator('\0').collect();
        let change = |[letter, path]: &[&str; 2]| {
            let status = match *letter {
                "A" => FileStatus::Added,
                "D" => FileStatus::Deleted,
                _ => FileStatus::Modified,
            };
            ChangedFile { path: (*path).to_owned(), status: Some(status) }
        };
        Ok(fields.as_chunks().0.iter().map(change).collect())
    }

    /// What a pull request into `revision` would change, if all files that git does not ignore were committed.
    pub fn changes_since(&self, revision: &str) -> Result<Vec<ChangedFile>> {
        let name = revision.strip_suffix("...HEAD").or(revision.strip_suffix("...")).unwrap_or(revision);
        let fork = self.run(&["merge-base", "--end-of-options", name, "HEAD"], b"").with_context(|| {
            format!("cannot find where `HEAD` left `{name}`; a shallow clone may have to fetch more")
        })?;
        let mut changes = self.changes(&[String::from_utf8_lossy(&fork).trim()])?;
        let untracked = self.run(&["ls-files", "-z", "--others", "--exclude-standard"], b"")?;
        let added = |path: &str| ChangedFile { path: path.to_owned(), status: Some(FileStatus::Added) };
        changes.extend(String::from_utf8_lossy(&untracked).split_terminator('\0').map(added));
        Ok(changes)
    }
}
