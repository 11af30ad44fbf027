//! The submodules that are not checked out. What lies in one is unknown, not missing.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use super::{Folder, links};
use crate::git::{self, Git};

#[derive(Default)]
pub struct Submodules {
    /// For each folder in which a file has been looked for, whether it is one of them.
    asked_for: Mutex<BTreeMap<OsString, bool>>,
    /// The top of the work tree, and the folders that `.gitmodules` lists there.
    declared: OnceLock<(PathBuf, Vec<PathBuf>)>,
}

impl Submodules {
    /// Whether `path`, which is not in the folder `local`, would be in one of them.
    pub fn hide(&self, local: &Folder, path: &str) -> bool {
        let (top, declared) = self.declared.get_or_init(|| declared(local.root()));
        let holder = || {
            let (real, nearest) = match local.last_folder_before(path) {
                Some((folder, rest)) => (folder.join(rest), folder.to_path_buf()),
                None => past_links(top, &local.root().join(path))?,
            };
            let may_be_in = |folder: &&PathBuf| {
                real.as_os_str().as_encoded_bytes().starts_with(folder.as_os_str().as_encoded_bytes())
            };
            Some(declared.iter().filter(may_be_in).find(|it| real.starts_with(it)).cloned().unwrap_or(nearest))
        };
        let Some((folder, mut asked_for)) = holder().zip(self.asked_for.lock().ok()) else { return false };
        *asked_for.entry(folder.into()).or_insert_with_key(|folder| {
            let folder = Path::new(folder);
            let is_empty = fs::read_dir(folder).map_or(!folder.exists(), |mut entries| entries.next().is_none());
            is_empty && (declared.iter().any(|it| it == folder) || is_in_index(top, folder))
        })
    }

    /// Those in which a file has been looked for, from the top of the work tree.
    pub fn missed(&self) -> Vec<String> {
        let Some(((top, _), asked_for)) = self.declared.get().zip(self.asked_for.lock().ok()) else {
            return Vec::new();
        };
        let folders = asked_for.iter().filter(|(_, is_submodule)| **is_submodule);
        folders
            .filter_map(|(folder, _)| Some(Path::new(folder).strip_prefix(top).ok()?.display().to_string()))
            .collect()
    }
}

/// Where a missing path would be, and the last folder that there is on the way.
fn past_links(top: &Path, path: &Path) -> Option<(PathBuf, PathBuf)> {
    let from_top = path.strip_prefix(top).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
    let real = top.join(links::resolve(top, &from_top, |path| links::target_on_disk(top, path))?);
    let nearest = real.ancestors().find(|folder| folder.exists())?.to_owned();
    Some((real, nearest))
}

fn declared(root: &Path) -> (PathBuf, Vec<PathBuf>) {
    let top = git::work_tree(root).unwrap_or_else(|| root.to_owned());
    let config = Some(top.join(".gitmodules")).filter(|it| it.is_file()).and_then(|it| fs::read_to_string(it).ok());
    let settings = config.iter().flat_map(|config| config.lines()).filter_map(|line| line.split_once('='));
    let paths = settings.filter(|(key, _)| key.trim().eq_ignore_ascii_case("path"));
    let folders = paths.map(|(_, path)| top.join(path.trim().trim_matches('"'))).filter(|it| *it != top).collect();
    (top, folders)
}

/// A sparse checkout can lack `.gitmodules`.
fn is_in_index(top: &Path, folder: &Path) -> bool {
    let git = Git { folder: top, deadline: None, is_scratch: false };
    let Some(path) = folder.strip_prefix(top).ok().and_then(Path::to_str) else { return false };
    let listed = git.run(&["--literal-pathspecs", "ls-files", "--stage", "-z", "--", path], b"").unwrap_or_default();
    listed.starts_with(b"160000") && listed.ends_with(format!("\t{path}\0").as_bytes())
}
