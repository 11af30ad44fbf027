//! A folder that no path or link leads out of.

use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::RwLock;

use osdc_graph::Presence;

pub struct Folder {
    root: PathBuf,
    /// Subfolders already known to be inside the root, since checking takes a system call for each level.
    checked: RwLock<HashSet<PathBuf>>,
}

impl Folder {
    pub fn open(root: &Path) -> io::Result<Self> {
        let root = root.canonicalize()?;
        if !root.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        Ok(Self { checked: RwLock::new(HashSet::from([root.clone()])), root })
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

    fn note_checked(&self, folder: PathBuf) {
        let _ = self.checked.write().map(|mut checked| checked.insert(folder));
    }

    /// The real place of `path`, and what is there.
    pub fn locate(&self, path: &str) -> io::Result<(PathBuf, Metadata)> {
        let full = self.root.join(path);
        let metadata = fs::symlink_metadata(&full)?;
        let parent = full.parent().filter(|_| !path.is_empty()).unwrap_or(&self.root);
        if !self.checked.read().is_ok_and(|checked| checked.contains(parent)) {
            self.inside(parent)?;
            self.note_checked(parent.to_owned());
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
        let entries = self.locate(path).and_then(|(real, _)| {
            self.note_checked(self.root.join(path));
            fs::read_dir(real)
        });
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
