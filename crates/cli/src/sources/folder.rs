//! A folder that no path or link leads out of.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use osdc_graph::Presence;
use osdc_syntax::Memo;

pub struct Folder {
    root: PathBuf,
    /// By the path of a subfolder. Telling takes a system call for each level.
    ways: Memo<Way>,
}

/// How a subfolder is reached.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    Plain,
    ThroughLink,
    /// It is not there, and no link is on the way to it.
    Missing,
}

/// The folder that a path is in. That of the root is the root.
fn parent_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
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
        if folder.is_empty() {
            return Way::Plain;
        }
        self.ways.get(folder, || {
            let above = self.way_to(parent_of(folder));
            if above != Way::Plain {
                return above;
            }
            match fs::symlink_metadata(self.root.join(folder)) {
                Ok(metadata) if metadata.is_symlink() => Way::ThroughLink,
                Ok(metadata) if metadata.is_dir() => Way::Plain,
                _ => Way::Missing,
            }
        })
    }

    /// The last folder that there is on the way to a missing path. Gives nothing if a link is on the way.
    pub fn last_folder_before<'p>(&self, missing: &'p str) -> Option<&'p str> {
        let mut folders = std::iter::successors(Some(missing), |path| Some(parent_of(path)));
        folders.find(|folder| self.way_to(folder) != Way::Missing).filter(|folder| self.way_to(folder) == Way::Plain)
    }

    /// The real place of `path`, and what is there.
    pub fn locate(&self, path: &str) -> io::Result<(PathBuf, Metadata)> {
        let (full, way) = (self.root.join(path), self.way_to(parent_of(path)));
        if way == Way::Missing {
            return Err(io::ErrorKind::NotFound.into());
        }
        let metadata = fs::symlink_metadata(&full)?;
        if way == Way::ThroughLink {
            self.inside(&self.root.join(parent_of(path)))?;
        }
        if !metadata.is_symlink() {
            return Ok((full, metadata));
        }
        let real = self.inside(&full)?;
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
        let entries = self.locate(path).and_then(|(real, _)| fs::read_dir(real));
        let describe = |entry: fs::DirEntry| {
            let presence =
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) { Presence::Folder } else { Presence::File };
            (entry.file_name().to_string_lossy().into_owned(), presence)
        };
        entries.into_iter().flatten().flatten().map(describe).collect()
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
