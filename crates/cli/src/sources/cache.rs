//! The copies of other repositories that `sync` makes.
//!
//! `v1/<owner>/<name>/<ref>/` holds one folder a commit, and a file `current` that names one of them. A commit's
//! folder is complete before it gets its name, and `current` is replaced in one step. So a reader, an interrupted
//! `sync` and a second `sync` never see or leave half a copy.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use osdc_graph::Remote;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::Folder;
use crate::git::Git;

const FORMAT: &str = "v1";
const POINTER: &str = "current";
const ESCAPED_IN_REFS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
/// All that linting can ask of another repository, as patterns for a sparse checkout.
const NEEDED: &str = "\
/.github/workflows/*.yml
/.github/workflows/*.yaml
/.github/*scale-config.yml
/osdc/clusters.yaml
/osdc/modules/*/defs/*.yaml
action.yml
action.yaml
Dockerfile
";
/// A run that started before the last `sync` may still be reading an older copy.
const KEPT_FOR: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Cache {
    root: Option<PathBuf>,
    opened: Mutex<BTreeMap<Remote, Option<Arc<Folder>>>>,
}

impl Cache {
    pub fn from_environment() -> Self {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let shared = || {
            variable("XDG_CACHE_HOME")
                .or_else(|| variable("LOCALAPPDATA"))
                .or_else(|| Some(std::env::home_dir()?.join(".cache")))
        };
        Self {
            root: variable("OSDC_LINT_CACHE_DIR").or_else(|| Some(shared()?.join("osdc-lint"))),
            opened: Mutex::default(),
        }
    }

    fn slot(&self, remote: &Remote) -> Option<PathBuf> {
        let git_ref = utf8_percent_encode(&remote.git_ref, ESCAPED_IN_REFS).to_string();
        Some(self.root.as_ref()?.join(FORMAT).join(remote.repo.owner()).join(remote.repo.name()).join(git_ref))
    }

    pub fn open(&self, remote: &Remote) -> Option<Arc<Folder>> {
        let open = || {
            let slot = self.slot(remote)?;
            let commit = fs::read_to_string(slot.join(POINTER)).ok().filter(|commit| is_commit(commit))?;
            Folder::open(&slot.join(commit)).ok().map(Arc::new)
        };
        self.opened.lock().ok()?.entry(remote.clone()).or_insert_with(open).clone()
    }

    /// Fetches one ref, and gives its commit.
    pub fn fetch(&self, remote: &Remote, url: &str, timeout: Duration) -> Result<String> {
        let is_allowed = |c: char| !c.is_whitespace() && !c.is_control() && !":*?[\\^~".contains(c);
        ensure!(
            !remote.git_ref.starts_with(['-', '+']) && remote.git_ref.chars().all(is_allowed),
            "that is not a git ref"
        );
        let slot = self.slot(remote).context("there is no home folder for the cache; set OSDC_LINT_CACHE_DIR")?;
        fs::create_dir_all(&slot).with_context(|| format!("cannot create `{}`", slot.display()))?;
        let scratch = tempfile::tempdir_in(&slot)?;
        let commit = check_out(scratch.path(), url, &remote.git_ref, timeout)?;
        fs::remove_dir_all(scratch.path().join(".git"))?;
        let copy = slot.join(&commit);
        // Another run may have got the same commit first.
        fs::rename(scratch.path(), &copy).or_else(|error| if copy.is_dir() { Ok(()) } else { Err(error) })?;
        let previous = fs::read_to_string(slot.join(POINTER)).unwrap_or_default();
        let mut pointer = tempfile::NamedTempFile::new_in(&slot)?;
        pointer.write_all(commit.as_bytes())?;
        pointer.persist(slot.join(POINTER))?;
        sweep(&slot, [&commit, &previous]);
        let _ = self.opened.lock().map(|mut opened| opened.remove(remote));
        Ok(commit)
    }
}

fn is_commit(text: &str) -> bool {
    text.len() >= 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn check_out(folder: &Path, url: &str, git_ref: &str, timeout: Duration) -> Result<String> {
    let git = Git { folder, deadline: Some(Instant::now() + timeout), is_scratch: true };
    git.run(&["init", "--quiet", "--template="], b"")?;
    git.run(&["remote", "add", "--", "origin", url], b"")?;
    git.run(&["sparse-checkout", "set", "--no-cone", "--stdin"], NEEDED.as_bytes())?;
    git.run(&["fetch", "--quiet", "--depth=1", "--no-tags", "--filter=blob:none", "--", "origin", git_ref], b"")?;
    git.run(&["-c", "core.hooksPath=no-hooks", "-c", "core.autocrlf=false", "checkout", "--quiet", "FETCH_HEAD"], b"")?;
    let commit = String::from_utf8_lossy(&git.run(&["rev-parse", "HEAD"], b"")?).trim().to_owned();
    ensure!(is_commit(&commit), "git named no commit");
    Ok(commit)
}

/// Removes old copies, and what an interrupted run left. What cannot be removed now will be next time.
fn sweep(slot: &Path, kept: [&str; 2]) {
    for entry in fs::read_dir(slot)
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| !kept.iter().any(|name| entry.file_name() == *name))
    {
        let age = entry.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > KEPT_FOR) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
