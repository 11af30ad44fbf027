//! The copies of other repositories that `sync` makes.
//!
//! `v1/<owner>/<name>/<ref>/` holds one folder a commit, and a file `current` that names one of them. A commit's
//! folder is complete before it gets its name, and `current` is replaced in one step. So a reader, an interrupted
//! `sync` and a second `sync` never see or leave half a copy. A file `absent` says that the remote has no such ref.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use osdc_graph::Remote;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Folder, links};
use crate::git::Git;

const FORMAT: &str = "v1";
/// The format, the owner, the name and the ref.
const SLOT_DEPTH: usize = 4;
const POINTER: &str = "current";
const ABSENT: &str = "absent";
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
dockerfile
";
/// What it takes besides to plan a repository's own workflows: what their jobs run and read, and its scale sets.
const NEEDED_TO_PLAN: &str = "\
/.github/
/.ci/
*.sh
*.bash
*values*.yaml
*values*.yml
helmrelease.yaml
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
            let slot = self.slot(remote).filter(|_| !self.is_absent(remote))?;
            let commit = fs::read_to_string(slot.join(POINTER)).ok().filter(|commit| is_commit(commit))?;
            Folder::open(&slot.join(commit)).ok().map(Arc::new)
        };
        self.opened.lock().ok()?.entry(remote.clone()).or_insert_with(open).clone()
    }

    /// Where the language server puts the pages of the rules.
    pub fn folder_of_pages(&self) -> Option<PathBuf> {
        Some(self.root.as_ref()?.join("rules"))
    }

    /// The file that names a copy bears the time of its commit.
    pub fn time_of(&self, remote: &Remote) -> Option<SystemTime> {
        self.slot(remote)?.join(POINTER).metadata().ok()?.modified().ok()
    }

    /// Whether the last answer of the remote was that it has no such branch or tag.
    pub fn is_absent(&self, remote: &Remote) -> bool {
        self.slot(remote).is_some_and(|slot| slot.join(ABSENT).is_file())
    }

    /// Fetches one ref, and gives its commit.
    pub fn fetch(&self, remote: &Remote, url: &str, timeout: Duration) -> Result<String> {
        let is_allowed = |c: char| !c.is_whitespace() && !c.is_control() && !":*?[\\^~".contains(c);
        ensure!(
            !remote.git_ref.starts_with(['-', '+']) && remote.git_ref.chars().all(is_allowed),
            "that is not a git ref"
        );
        let slot = self.slot(remote).context("there is no home folder for the cache; set OSDC_LINT_CACHE_DIR")?;
        // Only folders belong on the way to a slot.
        for obstacle in slot.ancestors().take(SLOT_DEPTH).filter(|it| !it.is_dir() && it.symlink_metadata().is_ok()) {
            let _ = fs::remove_file(obstacle);
        }
        fs::create_dir_all(&slot).with_context(|| format!("cannot create `{}`", slot.display()))?;
        let scratch = tempfile::tempdir_in(&slot)?;
        let git = Git { folder: scratch.path(), deadline: Some(Instant::now() + timeout), is_scratch: true };
        let outcome = check_out(&git, url, remote).and_then(|commit| install(&slot, &git, commit));
        if outcome.is_err() && is_seen_to_lack(&git, &remote.git_ref) {
            fs::write(slot.join(ABSENT), "")?;
        }
        let _ = self.opened.lock().map(|mut opened| opened.remove(remote));
        outcome
    }
}

/// A commit is not among the refs that a remote lists, so a failure to fetch one shows nothing.
fn is_seen_to_lack(git: &Git<'_>, git_ref: &str) -> bool {
    // The pattern matches the end of any ref.
    let is_it = |line: &str| {
        let name = line.split('\t').nth(1).unwrap_or_default();
        name.strip_suffix(git_ref).is_some_and(|start| matches!(start, "" | "refs/" | "refs/heads/" | "refs/tags/"))
    };
    let lacks = |listed: Vec<u8>| !String::from_utf8_lossy(&listed).lines().any(is_it);
    !git_ref.bytes().all(|byte| byte.is_ascii_hexdigit())
        && git.run(&["ls-remote", "--", "origin", git_ref], b"").is_ok_and(lacks)
}

/// Makes the checkout of `git` the slot's current copy, and gives its commit back.
fn install(slot: &Path, git: &Git<'_>, commit: String) -> Result<String> {
    let (fresh, committed) = (git.folder, git.commit_time());
    fs::remove_dir_all(fresh.join(".git"))?;
    let (copy, current, trash) = (slot.join(&commit), slot.join(POINTER), tempfile::tempdir_in(slot)?);
    // A sound copy stays, since a reader may be in it. Another run may be mending a damaged one too.
    if fs::rename(fresh, &copy).is_err() && !is_same(fresh, &copy) {
        let _ = fs::rename(&copy, trash.path().join("copy"));
        fs::rename(fresh, &copy).or_else(|error| if is_same(fresh, &copy) { Ok(()) } else { Err(error) })?;
    }
    if current.is_dir() {
        fs::rename(&current, trash.path().join(POINTER))?;
    }
    let previous = fs::read_to_string(&current).unwrap_or_default();
    let mut pointer = tempfile::NamedTempFile::new_in(slot)?;
    pointer.write_all(commit.as_bytes())?;
    committed.map_or(Ok(()), |time| pointer.as_file().set_modified(time))?;
    pointer.persist(current)?;
    let _ = fs::remove_file(slot.join(ABSENT));
    sweep(slot, [&commit, &previous]);
    Ok(commit)
}

/// Whether two files, links or folders hold the same. One that cannot be read does not.
fn is_same(a: &Path, b: &Path) -> bool {
    let names =
        |folder: &Path| fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<BTreeSet<_>>>();
    let compare = || -> io::Result<bool> {
        Ok(match fs::symlink_metadata(a)?.file_type() {
            kind if kind != fs::symlink_metadata(b)?.file_type() => false,
            kind if kind.is_symlink() => fs::read_link(a)? == fs::read_link(b)?,
            kind if kind.is_file() => fs::read(a)? == fs::read(b)?,
            _ => {
                let inside = names(a)?;
                inside == names(b)? && inside.iter().all(|name| is_same(&a.join(name), &b.join(name)))
            }
        })
    };
    compare().unwrap_or(false)
}

fn is_commit(text: &str) -> bool {
    text.len() >= 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn check_out(git: &Git<'_>, url: &str, remote: &Remote) -> Result<String> {
    let (git_ref, more) = (&remote.git_ref, if remote.is_head() { NEEDED_TO_PLAN } else { "" });
    git.run(&["init", "--quiet", "--template="], b"")?;
    git.run(&["remote", "add", "--", "origin", url], b"")?;
    git.run(&["sparse-checkout", "set", "--no-cone", "--stdin"], [NEEDED, more].concat().as_bytes())?;
    git.run(&["fetch", "--quiet", "--depth=1", "--no-tags", "--filter=blob:none", "--", "origin", git_ref], b"")?;
    git.run(&["-c", "core.hooksPath=no-hooks", "-c", "core.autocrlf=false", "checkout", "--quiet", "FETCH_HEAD"], b"")?;
    add_links(git)?;
    let commit = String::from_utf8_lossy(&git.run(&["rev-parse", "HEAD"], b"")?).trim().to_owned();
    ensure!(is_commit(&commit), "git named no commit");
    Ok(commit)
}

/// The runner unpacks a whole repository, so an action may be found through any link.
fn add_links(git: &Git<'_>) -> Result<()> {
    let listing = String::from_utf8_lossy(&git.run(&["ls-tree", "-r", "-z", "HEAD"], b"")?).into_owned();
    let entries = listing.split('\0').filter(|entry| entry.starts_with("120000 ") && !entry.contains('\n'));
    let links: Vec<&str> = entries.filter_map(|entry| Some(entry.split_once('\t')?.1)).collect();
    if links.is_empty() {
        return Ok(());
    }
    let exactly = |path: &str| {
        let escape = |it: char| if "\\*?[ ".contains(it) { format!("\\{it}") } else { it.to_string() };
        format!("/{}", path.chars().map(escape).collect::<String>())
    };
    let add = |patterns: String| {
        let settings = ["-c", "core.hooksPath=no-hooks", "-c", "core.autocrlf=false"];
        git.run(&[&settings[..], &["sparse-checkout", "add", "--stdin"]].concat(), patterns.as_bytes())
    };
    add(links.iter().map(|link| exactly(link) + "\n").collect())?;
    let needed_target = |link: &&str| {
        let target = exactly(&links::resolve(git.folder, link, |path| links::target_on_disk(git.folder, path))?);
        match *link {
            ".github" => Some(format!("{target}/workflows/*.y*ml\n")),
            osdc_graph::WORKFLOW_FOLDER => Some(format!("{target}/*.y*ml\n")),
            _ => (osdc_graph::is_yaml(link) || link.to_lowercase().ends_with("dockerfile")).then(|| target + "\n"),
        }
    };
    add(links.iter().filter_map(needed_target).collect()).map(drop)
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
