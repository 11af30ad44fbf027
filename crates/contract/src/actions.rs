//! The record of an action: the shape of `data/actions.toml`.

use compact_str::CompactString;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use smallvec::SmallVec;

use crate::{Installs, Need, TokenUse, Writes};

/// What is known of an action. `docs/records.md` explains each key.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ActionRecord {
    pub is: Vec<String>,
    pub needs: Option<Need>,
    pub gives: Option<Need>,
    #[serde(rename = "if")]
    pub if_input: Option<String>,
    #[serde(rename = "unless")]
    pub unless_input: Option<String>,
    /// For each of these inputs, the values that lift the need. The empty one stands for leaving it out.
    pub unless_values: std::collections::BTreeMap<String, Vec<String>>,
    /// The need is there only if one of these inputs holds one of its texts.
    pub if_holds: std::collections::BTreeMap<String, Vec<String>>,
    pub unless_passed: Vec<String>,
    pub on_by_default: Vec<String>,
    pub any_input: bool,
    pub unless_set: Vec<String>,
    pub instead: Option<String>,
    pub whole: bool,
    pub runs: Option<String>,
    pub installs: Option<Installs>,
    pub writes: Option<Writes>,
    pub makes: Option<String>,
    pub token: Vec<TokenUse>,
    pub upload: Option<Box<Transfer>>,
    pub download: Option<Box<Transfer>>,
    pub also_uploads: Option<String>,
    pub deletes_artifacts: bool,
    pub scripted: bool,
    pub caches: bool,
    pub retired: Option<Retirement>,
    pub toolchain: bool,
    pub starts_container: bool,
    pub builds_image: bool,
    pub uses_aws: bool,
    pub role: Option<String>,
}

/// How an action uploads or downloads an artifact. Most keys name one of its inputs.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Transfer {
    pub store: ArtifactStore,
    pub name: Option<String>,
    /// The name where that input is left out.
    pub default: Option<String>,
    /// With one of these, it deals with something else than this run's artifact of that name.
    #[serde(default)]
    pub unless: Vec<String>,
    /// These count as `unless` does, but only together with the input `token`.
    #[serde(default)]
    pub with_token: Vec<String>,
    pub token: Option<String>,
    /// When on, it deletes what it has downloaded.
    pub deletes: Option<String>,
    /// Picks artifacts by a glob, where no name is given.
    pub pattern: Option<String>,
    /// Lets it take a name that is in use.
    pub overwrite: Option<String>,
    /// When off, names the artifact after its file.
    pub archive: Option<String>,
    /// Lists the files.
    pub path: Option<String>,
    /// Says what to do when there is nothing to upload.
    pub if_empty: Option<String>,
    /// Without it, names that start with a dot are left out.
    pub hidden: Option<String>,
    /// Major versions that add to an artifact of the same name.
    #[serde(default)]
    pub merging_versions: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ArtifactStore {
    Github,
    S3,
    /// Only the run can tell.
    Either,
}

/// The first major version that still works, and the day on which the earlier ones stopped.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Retirement {
    pub below: u32,
    pub since: String,
    /// Later releases that stopped too, by their first two numbers.
    #[serde(default)]
    pub releases: Vec<String>,
    /// The version to offer, where the first that works is deprecated.
    pub offer: Option<u32>,
}

/// The records of all actions, by name.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Vec<ActionRecord>")]
pub struct Actions {
    records: Vec<ActionRecord>,
    /// By name in lower case.
    by_name: FxHashMap<CompactString, SmallVec<[usize; 2]>>,
}

/// The records that hold for one `uses`: those of its whole name and those of its last folder, the config's first.
#[derive(Clone, Copy, Debug, Default)]
pub struct ActionFacts<'c> {
    records: &'c [ActionRecord],
    indices: [&'c [usize]; 2],
}

impl From<Vec<ActionRecord>> for Actions {
    fn from(records: Vec<ActionRecord>) -> Self {
        let mut by_name = FxHashMap::<_, SmallVec<_>>::default();
        for (index, record) in records.iter().enumerate() {
            record.is.iter().for_each(|name| by_name.entry(lower_case(name)).or_default().push(index));
        }
        Self { records, by_name }
    }
}

fn lower_case(name: &str) -> CompactString {
    let mut name = CompactString::new(name);
    name.make_ascii_lowercase();
    name
}

impl Actions {
    /// `name` is the text of a `uses` before the `@`.
    pub fn of(&self, name: &str) -> ActionFacts<'_> {
        let name = lower_case(name);
        let find = |name: &str| self.by_name.get(name).map_or(&[][..], SmallVec::as_slice);
        let last_folder = name.rsplit_once('/').map_or(&[][..], |(_, last)| find(last));
        ActionFacts { records: &self.records, indices: [find(&name), last_folder] }
    }

    pub(crate) fn prepend(&mut self, mut records: Vec<ActionRecord>) {
        records.append(&mut self.records);
        *self = records.into();
    }
}

impl<'c> ActionFacts<'c> {
    /// The fact from the first record that states it.
    pub fn get<T>(self, fact: impl Fn(&'c ActionRecord) -> Option<T>) -> Option<T> {
        let indices = self.indices.into_iter().flatten();
        let stated = indices.filter_map(|index| Some((*index, fact(&self.records[*index])?)));
        stated.min_by_key(|(index, _)| *index).map(|(_, fact)| fact)
    }

    pub fn has(self, fact: impl Fn(&'c ActionRecord) -> bool) -> bool {
        self.iter().any(fact)
    }

    pub fn iter(self) -> impl Iterator<Item = &'c ActionRecord> {
        self.indices.into_iter().flatten().map(move |index| &self.records[*index])
    }

    /// The record by which the action is judged as a whole, and not by its steps.
    pub fn whole(self) -> Option<&'c ActionRecord> {
        self.get(|it| (it.whole || it.needs.is_some() || it.gives.is_some()).then_some(it))
    }

    /// Absent unless `git_ref` is a version that no longer works.
    pub fn retirement(self, git_ref: &str) -> Option<&'c Retirement> {
        let major: u32 = git_ref.strip_prefix('v')?.split('.').next()?.parse().ok()?;
        let is_release =
            |start: &String| git_ref[1..].strip_prefix(start.as_str()).is_some_and(|rest| rest.starts_with('.'));
        self.get(|it| it.retired.as_ref()).filter(|it| major < it.below || it.releases.iter().any(is_release))
    }
}

impl ArtifactStore {
    pub fn may_be(self, other: Self) -> bool {
        self == other || self == ArtifactStore::Either || other == ArtifactStore::Either
    }
}
