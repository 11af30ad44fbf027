//! One event in detail: what has changed, and how the pull request stands.

/// A pull request is taken to have had a push, which is how most of its runs start.
pub const ACTIVITY: &str = "synchronize";

#[derive(Clone, Debug, Default)]
pub struct Occasion {
    /// Absent if they have not been said.
    pub changes: Option<Vec<ChangedFile>>,
    pub labels: Vec<String>,
    pub from_fork: bool,
    pub is_draft: bool,
}

#[derive(Clone, Debug)]
pub struct ChangedFile {
    /// From the repository's root.
    pub path: String,
    /// Absent if only the path is known.
    pub status: Option<FileStatus>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileStatus {
    Added,
    Modified,
    Deleted,
}

impl FileStatus {
    pub fn as_str(self) -> &'static str {
        match self {
            FileStatus::Added => "added",
            FileStatus::Modified => "modified",
            FileStatus::Deleted => "deleted",
        }
    }
}
