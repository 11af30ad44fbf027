//! What the plans of a repository work out once between them.

use std::sync::{Arc, OnceLock};

use osdc_contract::ImageFacts;
use osdc_graph::Origin;
use osdc_steps::ScriptId;
use osdc_syntax::{FileId, Memo};

use crate::job::KnownPython;
use crate::{Kept, SharedWorkflows};

#[derive(Default)]
pub struct Caches {
    pub(crate) kept: Kept,
    pub(crate) script_files: Memo<FileId, ScriptId>,
    pub(crate) python: KnownPython,
    pub(crate) images: Memo<Arc<ImageFacts>>,
    /// The workflows that may push an image.
    pub(crate) image_pushers: OnceLock<Vec<FileId>>,
    pub(crate) shared_workflows: OnceLock<SharedWorkflows>,
    origins: boxcar::Vec<Origin>,
}

impl Caches {
    pub fn starting_from(kept: Kept) -> Self {
        Self { kept, ..Self::default() }
    }

    pub fn into_kept(self) -> Kept {
        self.kept
    }

    /// A copy that lasts as long as the plans.
    pub(crate) fn origin(&self, origin: &Origin) -> &Origin {
        let known = self.origins.iter().map(|(_, known)| known).find(|known| *known == origin);
        known.unwrap_or_else(|| &self.origins[self.origins.push(origin.clone())])
    }
}
