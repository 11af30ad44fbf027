//! A folder that no path or link leads out of.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use osdc_graph::Presence;
use osdc_syntax::Memo;

pub struct Folder {
    root: PathBuf,
    /// By the path of a subfolder. Telling takes a system call for each level.
    ways: Memo<Way>,
}

/// Where the path of a subfolder leads.
#[derive(Clone)]
enum Way {
    /// To this real folder.
    Open(Arc<Path>),
    Missing,
    /// Through a link that leads nowhere, or out of the root.
    Astray,
}

/// The folder that a path is in, and its name there.
fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

impl Folder {
    pub fn open(root: &Path) -> io::Result<Self> {
        let root = root.canonicalize()?;
        if !root.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        Ok(Self { root, ways: Memo::default() })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    fn inside(&self, path: &Path) -> io::Result<PathBuf> {
        let real = path.canonicalize()?;
        if real.starts_with(&self.root) {
            Ok(real)
        } else {
            Err(io::Error::other("it links to a place outside the repository"))
        }
    }

    fn way_to(&self, folder: &str) -> Way {
        self.ways.get(folder, || {
            if folder.is_empty() {
                return Way::Open(self.root.as_path().into());
            }
            let (parent, name) = split(folder);
            let place = match self.way_to(parent) {
                Way::Open(real) => real.join(name),
                closed => return closed,
            };
            match fs::symlink_metadata(&place) {
                Ok(metadata) if metadata.is_symlink() => {
                    self.inside(&place).map_or(Way::Astray, |real| Way::Open(real.into()))
                }
                Ok(metadata) if metadata.is_dir() => Way::Open(place.into()),
                _ => Way::Missing,
            }
        })
    }

    /// The last real folder on the way to a missing path, and the rest of the way. Gives nothing past a broken link.
    pub fn last_folder_before<'p>(&self, missing: &'p str) -> Option<(Arc<Path>, &'p str)> {
        let mut folder = missing;
        loop {
            match self.way_to(folder) {
                Way::Open(real) => return Some((real, missing[folder.len()..].trim_start_matches('/'))),
                Way::Missing => folder = split(folder).0,
                Way::Astray => return None,
            }
        }
    }

    /// The real place of `path`, and what is there.
    pub fn locate(&self, path: &str) -> io::Result<(PathBuf, Metadata)> {
        let (parent, name) = split(path);
        let place = match self.way_to(parent) {
            Way::Open(real) => real.join(name),
            Way::Missing => return Err(io::ErrorKind::NotFound.into()),
            Way::Astray => self.inside(&self.root.join(parent))?.join(name),
        };
        let metadata = fs::symlink_metadata(&place)?;
        if !metadata.is_symlink() {
            return Ok((place, metadata));
        }
        let real = self.inside(&place)?;
        fs::metadata(&real).map(|metadata| (real, metadata))
    }

    pub fn presence(&self, path: &str) -> Presence {
        match self.locate(path) {
            Ok((_, metadata)) if metadata.is_dir() => Presence::Folder,
            Ok(_) => Presence::File,
            Err(_) => Presence::Missing,
        }
    }

    /// A link counts as a file, so a walk cannot loop and reading it says what is wrong.
    pub fn list(&self, path: &str) -> Vec<(String, Presence)> {
        let Way::Open(real) = self.way_to(path) else { return Vec::new() };
        let describe = |entry: fs::DirEntry| {
            let presence =
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) { Presence::Folder } else { Presence::File };
            (entry.file_name().to_string_lossy().into_owned(), presence)
        };
        fs::read_dir(real).into_iter().flatten().flatten().map(describe).collect()
    }

    pub fn read(&self, path: &str, limit: usize) -> io::Result<Vec<u8>> {
        let (real, metadata) = self.locate(path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        // Stopping at the known length spares the call that finds the end.
        let length = metadata.len().min(limit as u64);
        let mut bytes = Vec::with_capacity(length as usize);
        File::open(real)?.take(length).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}
