//! Which files a repository has. It is asked path by path, and never walked as a whole.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use osdc_graph::{Listing, MAX_FILE_BYTES, Origin, Presence, Project, Sources, path_matches, path_under};
use osdc_syntax::{Memo, nearest};

use crate::Context;

/// The folders that one pattern may have listed.
const MAX_FOLDERS: usize = 256;

/// A repository of which all files are at hand.
pub struct Tree<'a> {
    project: &'a Project<'a>,
    known: Arc<KnownTree>,
}

/// What has been worked out of a tree. Every job that checks it out asks much the same.
pub(crate) struct KnownTree {
    origin: Origin,
    submodules: Vec<String>,
    gaps: Memo<Option<Gap>>,
    /// By folder.
    ignore_files: Memo<Option<Arc<Gitignore>>>,
    /// The folders nearest to the root.
    upper_folders: OnceLock<Vec<String>>,
}

/// Where a path leaves the files that there are.
#[derive(Clone, Debug, Default)]
pub struct Gap {
    /// The start of the path, up to the first name that is not there.
    pub start: String,
    /// The same with the name that was probably meant.
    pub near: Option<String>,
    /// It would be found where case does not count, or where a program's ending may be left out.
    pub is_spelling: bool,
}

/// Why a pattern matches no file.
pub enum Dead {
    Missing(Gap),
    /// It is the name of a folder, which is no file.
    Folder,
    NoMatch,
    /// There are too many folders to tell.
    Undecided,
}

impl<'a> Context<'a> {
    /// A file of this repository that is neither YAML nor shell.
    pub fn local_text(&self, path: &str) -> Option<String> {
        text_of(self.project.sources(), &Origin::Local, path)
    }

    /// Nothing for a sparse checkout, or for a folder that holds only CI files.
    pub fn tree(&self, origin: &Origin) -> Option<Tree<'a>> {
        let known = self
            .digests
            .trees
            .get(origin, || self.is_whole(origin).then(|| Arc::new(KnownTree::new(self.project, origin))));
        Some(Tree { project: self.project, known: known? })
    }

    fn is_whole(&self, origin: &Origin) -> bool {
        let facts = &self.contract.checkout;
        let is_content = |(name, _): &(String, Presence)| {
            let is_stray = facts.stray_endings.iter().any(|ending| name.ends_with(ending))
                && !facts.project_files.iter().any(|start| name.starts_with(start));
            !name.starts_with('.') && !is_stray && !facts.ci_entries.contains(name)
        };
        self.project.listing(origin, "").iter().any(is_content) && !self.project.sources().is_sparse(origin)
    }
}

impl KnownTree {
    fn new(project: &Project<'_>, origin: &Origin) -> Self {
        let text = text_of(project.sources(), origin, ".gitmodules").unwrap_or_default();
        let paths = text.lines().filter_map(|line| line.split_once('=')).filter(|(key, _)| key.trim() == "path");
        let submodules =
            paths.map(|(_, path)| path.trim().trim_matches('"').trim_end_matches('/').to_owned()).collect();
        let (gaps, ignore_files, upper_folders) = Default::default();
        Self { origin: origin.clone(), submodules, gaps, ignore_files, upper_folders }
    }
}

fn text_of(sources: &dyn Sources, origin: &Origin, path: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&sources.read(origin, path, MAX_FILE_BYTES).ok()?).into_owned())
}

fn joined(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { [folder, "/", name].concat() }
}

/// Each folder on the way to `path`, with the name in it that leads on.
fn descent(path: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut start = 0usize;
    path.split('/').map(move |name| {
        let folder = &path[..start.saturating_sub(1)];
        start += name.len() + 1;
        (folder, name)
    })
}

impl Tree<'_> {
    fn presence(&self, path: &str) -> Presence {
        self.project.sources().presence(&self.known.origin, path)
    }

    fn listing(&self, folder: &str) -> Listing {
        self.project.listing(&self.known.origin, folder)
    }

    /// Nothing if the path is there, or may be: in a submodule, in git's own folder, or behind a link.
    pub fn gap(&self, path: &str) -> Option<Gap> {
        self.known.gaps.get(path, || self.find_gap(path))
    }

    fn find_gap(&self, path: &str) -> Option<Gap> {
        if self.presence(path) != Presence::Missing || path_under(path, ".git").is_some() {
            return None;
        }
        let is_beside = |module: &String| path_under(path, module).or(path_under(module, path)).is_none();
        if !self.known.submodules.iter().all(is_beside) {
            return None;
        }
        let is_folder = |path: &str| self.presence(path) == Presence::Folder;
        let (folder, name) = descent(path).find(|(folder, name)| !is_folder(&joined(folder, name)))?;
        let entries = self.listing(folder);
        let names = || entries.iter().map(|entry| entry.0.as_str());
        // Git keeps no empty folder, but leaves one in place of a submodule.
        if entries.is_empty() || names().any(|other| other == name) {
            return None;
        }
        let is_respelt = |other: &str| {
            let stem = [".exe", ".bat", ".cmd", ".ps1"].iter().find_map(|ending| other.strip_suffix(ending));
            stem.unwrap_or(other).eq_ignore_ascii_case(name)
        };
        Some(Gap {
            start: joined(folder, name),
            near: nearest(name, names()).map(|near| joined(folder, near)),
            is_spelling: names().any(is_respelt),
        })
    }

    /// What a pattern that leaves the files at `gap` was meant to be: with a name of much the same spelling, or with the
    /// one other place that has its last plain name.
    pub fn successor(&self, pattern: &str, gap: &Gap) -> Option<String> {
        let end =
            pattern.find(['*', '?', '+', '[', '\\']).map_or(Some(pattern.len()), |wild| pattern[..wild].rfind('/'))?;
        let (plain, rest) = pattern.split_at(end);
        let is_there = |path: &String| self.presence(path) != Presence::Missing;
        let respelt = gap.near.as_ref().and_then(|near| Some(format!("{near}{}", plain.get(gap.start.len()..)?)));
        respelt.filter(is_there).or_else(|| self.only_namesake(plain.rsplit('/').next()?)).map(|path| path + rest)
    }

    /// Looks only at the folders nearest to the root.
    fn only_namesake(&self, wanted: &str) -> Option<String> {
        let has_it =
            |folder: &&String| self.listing(folder).binary_search_by(|(name, _)| name.as_str().cmp(wanted)).is_ok();
        let folders = self.known.upper_folders.get_or_init(|| self.upper_folders()).iter();
        let mut found: Vec<String> = folders.filter(has_it).map(|folder| joined(folder, wanted)).collect();
        found.pop().filter(|only| found.is_empty() && !self.may_ignore(only))
    }

    fn upper_folders(&self) -> Vec<String> {
        let (mut folders, mut next) = (vec![String::new()], 0);
        while let Some(folder) = folders.get(next).filter(|_| folders.len() < MAX_FOLDERS).cloned() {
            let entries = self.listing(&folder);
            let inner = entries.iter().filter(|(name, presence)| *presence == Presence::Folder && name != ".git");
            folders.extend(inner.map(|(name, _)| joined(&folder, name)));
            next += 1;
        }
        folders.truncate(MAX_FOLDERS);
        folders
    }

    fn ignore_file(&self, folder: &str) -> Option<Arc<Gitignore>> {
        self.known.ignore_files.get(folder, || {
            let text = text_of(self.project.sources(), &self.known.origin, &joined(folder, ".gitignore"))?;
            let mut patterns = GitignoreBuilder::new("");
            // Git passes over a line that is no pattern, too.
            text.lines().for_each(|line| _ = patterns.add_line(None, line));
            patterns.build().ok().map(Arc::new)
        })
    }

    /// Whether git would ignore the path, which is a sign that a build makes it.
    pub fn may_ignore(&self, path: &str) -> bool {
        let verdict = |(folder, _): (&str, &str)| {
            let (patterns, rest) = (self.ignore_file(folder)?, path_under(path, folder)?);
            // A path that is missing may have been meant as a folder.
            Some(patterns.matched_path_or_any_parents(rest, true)).filter(|it| !it.is_none()).map(|it| it.is_ignore())
        };
        descent(path).filter_map(verdict).last() == Some(true)
    }

    /// Nothing if a `paths` pattern matches a file.
    pub fn dead(&self, pattern: &str) -> Option<Dead> {
        let Some(wild) = pattern.find(['*', '?', '+', '[', '\\']) else {
            return match self.presence(pattern) {
                Presence::Folder => self.known.submodules.iter().all(|it| it != pattern).then_some(Dead::Folder),
                _ => self.gap(pattern).map(Dead::Missing),
            };
        };
        let top = pattern[..wild].rsplit_once('/').map_or("", |(folder, _)| folder);
        if self.presence(top) != Presence::Folder {
            return self.gap(top).map(Dead::Missing);
        }
        if path_under(pattern, top) == Some("**") { None } else { self.search(top, pattern) }
    }

    fn search(&self, top: &str, pattern: &str) -> Option<Dead> {
        // Up to its first `**`, a pattern says which folders are worth a look.
        let levels: Vec<&str> = pattern.split('/').collect();
        let leads_on = |folder: &str| {
            let depth = folder.split('/').count();
            let fixed = levels.iter().take_while(|level| !level.contains("**")).count();
            (fixed < levels.len() || depth < fixed)
                && levels[..fixed].iter().zip(folder.split('/')).all(|(level, name)| path_matches(level, name))
        };
        let (mut pending, mut count) = (VecDeque::from([top.to_owned()]), 1);
        while let Some(folder) = pending.pop_front() {
            let entries = self.listing(&folder);
            if entries.is_empty() {
                return None;
            }
            for (name, presence) in entries.iter().filter(|(name, _)| name != ".git") {
                match joined(&folder, name) {
                    path if *presence != Presence::Folder && path_matches(pattern, &path) => return None,
                    path if *presence == Presence::Folder && leads_on(&path) => pending.push_back(path),
                    _ => {}
                }
            }
            count += 1;
            if count > MAX_FOLDERS {
                return Some(Dead::Undecided);
            }
        }
        let may_be_in_module =
            self.known.submodules.iter().any(|module| leads_on(module) || path_matches(pattern, module));
        if may_be_in_module { None } else { Some(Dead::NoMatch) }
    }
}
