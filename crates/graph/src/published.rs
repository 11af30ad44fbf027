//! The dated table of popular actions that is built into the binary. `examples/regenerate.rs` writes it.
//!
//! It stays text, and a row is found by search, so it costs nothing until a step asks for one.

use crate::{Project, Uses};

const TABLE: &str = include_str!("../data/actions.tsv");
/// Follows the name of an input that is required and has no default.
const REQUIRED: char = '!';

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runtime {
    Node,
    Composite,
    /// Its image is built from a Dockerfile when the job starts.
    Dockerfile,
    Image {
        has_entry_point: bool,
    },
    Other,
}

/// One major version of an action, as it was on `day`.
#[derive(Clone, Copy, Debug)]
pub struct Published {
    pub version: &'static str,
    pub day: &'static str,
    pub runtime: Runtime,
    inputs: &'static str,
    outputs: &'static str,
}

fn names(list: &'static str) -> impl Iterator<Item = &'static str> + Clone {
    list.split(',').filter(|name| *name != "-")
}

/// The rows of an action, whose name is in lower case. They are sorted by name.
fn rows_of(name: &str) -> impl Iterator<Item = Published> + use<> {
    let (start, mut low, mut high) = (format!("{name}\t"), 0, TABLE.len());
    while low < high {
        let line = TABLE[..TABLE.floor_char_boundary((low + high) / 2)].rfind('\n').map_or(0, |end| end + 1).max(low);
        match TABLE[line..] < *start {
            true => low = TABLE[line..].find('\n').map_or(TABLE.len(), |length| line + length + 1),
            false => high = line,
        }
    }
    TABLE[low..].lines().map_while(move |line| {
        let mut cells = line.strip_prefix(&start)?.split('\t');
        let (version, day) = (cells.next()?, cells.next()?);
        let runtime = match cells.next()? {
            "composite" => Runtime::Composite,
            "dockerfile" => Runtime::Dockerfile,
            "image" => Runtime::Image { has_entry_point: false },
            "image-with-entry-point" => Runtime::Image { has_entry_point: true },
            other if other.starts_with("node") => Runtime::Node,
            _ => Runtime::Other,
        };
        Some(Published { version, day, runtime, inputs: cells.next()?, outputs: cells.next()? })
    })
}

/// `v4` of `v4.2.1` and of `release/v4`. A version with no `v` may be that of the tool which the action installs.
fn major_of(git_ref: &str) -> Option<&str> {
    let major = git_ref.rsplit('/').next()?.split('.').next()?;
    major.strip_prefix('v')?.parse::<u32>().ok().map(|_| major)
}

impl Published {
    pub fn inputs(&self) -> impl Iterator<Item = &'static str> + Clone + use<> {
        names(self.inputs).map(|name| name.trim_end_matches(REQUIRED))
    }

    pub fn required_inputs(&self) -> impl Iterator<Item = &'static str> + use<> {
        names(self.inputs).filter_map(|name| name.strip_suffix(REQUIRED))
    }

    pub fn outputs(&self) -> impl Iterator<Item = &'static str> + Clone + use<> {
        names(self.outputs)
    }

    /// Every version of the action that the table has, the oldest first.
    pub fn versions_of(uses: &Uses<'_>) -> impl Iterator<Item = Self> + use<> {
        rows_of(&uses.name.to_ascii_lowercase())
    }

    /// Each action with its newest version, as a `uses` has them.
    pub fn newest() -> Vec<(&'static str, &'static str)> {
        let rows = TABLE.lines().filter_map(|line| Some((line.split_once('\t')?.0, line.split('\t').nth(1)?)));
        rows.collect::<std::collections::BTreeMap<_, _>>().into_iter().collect()
    }
}

impl Project<'_> {
    /// What the table has of an action whose own file is not at hand. A commit is told by a comment such as `# v4.2.2`.
    pub fn published(&self, uses: &Uses<'_>) -> Option<Published> {
        *uses.published.get_or_init(|| self.find_published(uses))
    }

    fn find_published(&self, uses: &Uses<'_>) -> Option<Published> {
        let git_ref = uses.git_ref().filter(|_| uses.file().is_none() && uses.scalar.template().is_none())?;
        let commented = || {
            let span = Some(uses.scalar.span).filter(|_| git_ref.len() == 40)?;
            let rest_of_line = self.file(span.file).text.get(span.end as usize..)?.lines().next()?;
            rest_of_line.split_once('#')?.1.split([' ', '=', '@']).find_map(major_of)
        };
        let version = major_of(git_ref).or_else(commented).unwrap_or(git_ref);
        Published::versions_of(uses).find(|row| row.version == version)
    }
}

#[cfg(test)]
mod tests {
    use super::{Published, TABLE, rows_of};

    #[test]
    fn every_row_is_found() {
        let found: usize = Published::newest().iter().map(|(name, _)| rows_of(name).count()).sum();
        assert_eq!(found, TABLE.lines().filter(|line| !line.starts_with('#')).count());
        assert!(found > 100 && rows_of("actions/check").next().is_none());
    }
}
