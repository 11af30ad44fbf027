//! Jobs find each other's artifacts by name, and a name may hold a label.

use std::collections::{BTreeMap, BTreeSet};

use super::facts::UNKNOWN;
use super::{JobKey, Objection};

/// The artifacts of one workflow, by their names before and after.
#[derive(Default)]
pub(super) struct ArtifactNames {
    pub uploads: Vec<Artifact>,
    pub downloads: Vec<Artifact>,
    /// Concurrency groups are shared by name too.
    pub groups: Vec<Artifact>,
}

pub(super) struct Artifact {
    pub old: BTreeSet<String>,
    pub new: BTreeSet<String>,
    pub jobs: Vec<JobKey>,
}

impl ArtifactNames {
    /// Each download must find as many uploads as it did, and no two uploads may come to share a name.
    /// A download of several makes a folder of each name, which `text`, the workflow after the edit, may spell out.
    pub fn faults(&self, text: &str) -> Vec<Objection> {
        let mut faults = merged(&self.uploads, "two of its artifacts would have one name");
        faults.extend(merged(&self.groups, "two of its rows would share a concurrency group"));
        for upload in &self.uploads {
            let mut lost = upload.old.difference(&upload.new).filter(|name| text.contains(&format!("{name}/")));
            let reason =
                lost.next().map(|name| format!("the folder of the artifact `{name}` would no longer be found"));
            faults.extend(reason.map(|reason| Objection::new(upload.jobs.clone(), reason)));
        }
        let finds = |wanted: &BTreeSet<String>, names: &BTreeSet<String>| {
            wanted.iter().any(|wanted| names.iter().any(|name| wanted == name || fast_glob::glob_match(wanted, name)))
        };
        let by_name: BTreeMap<&String, &Artifact> =
            self.uploads.iter().flat_map(|it| it.old.iter().map(move |name| (name, it))).collect();
        for download in &self.downloads {
            let names: Vec<&String> = match download.old.iter().any(|name| name.contains(['*', '?', '{'])) {
                true => by_name.keys().copied().collect(),
                false => download.old.iter().collect(),
            };
            let sources = names.into_iter().filter_map(|name| Some((name, by_name.get(name)?)));
            for (name, upload) in
                sources.filter(|(_, it)| finds(&download.old, &it.old) && !finds(&download.new, &it.new))
            {
                let culprit = if upload.old == upload.new { download } else { upload };
                let reason = format!("the artifact `{}` would no longer be found", name.replace(UNKNOWN, "…"));
                faults.push(Objection::new(culprit.jobs.clone(), reason));
            }
        }
        faults
    }
}

fn merged(all: &[Artifact], reason: &str) -> Vec<Objection> {
    let mut origins: BTreeMap<&BTreeSet<String>, &BTreeSet<String>> = BTreeMap::new();
    let clashing = all.iter().filter(|it| *origins.entry(&it.new).or_insert(&it.old) != &it.old);
    clashing.map(|it| Objection::new(it.jobs.clone(), reason)).collect()
}
