//! Asks the disk about each path once. Many jobs look for the same files.

use std::borrow::Cow;
use std::sync::Arc;

use osdc_syntax::Memo;

use crate::{Origin, Presence, Remote, Sources};

/// The names in a folder, in order, each with what it is.
pub type Listing = Arc<[(String, Presence)]>;

pub(crate) struct Remembered<'a> {
    inner: &'a dyn Sources,
    presences: Memo<Presence>,
    lists: Memo<Listing>,
    sparse: Memo<bool>,
}

impl<'a> Remembered<'a> {
    pub fn new(inner: &'a dyn Sources) -> Self {
        Self { inner, presences: Memo::default(), lists: Memo::default(), sparse: Memo::default() }
    }

    pub fn listing(&self, origin: &Origin, folder: &str) -> Listing {
        self.lists.get(&*key(origin, folder), || {
            let mut names = self.inner.list(origin, folder);
            names.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            names.into()
        })
    }
}

/// No path starts with `/`.
fn key<'p>(origin: &Origin, path: &'p str) -> Cow<'p, str> {
    match origin {
        Origin::Local => path.into(),
        Origin::Remote(remote) => ["/", remote.repo.as_str(), "@", &remote.git_ref, ":", path].concat().into(),
    }
}

impl Sources for Remembered<'_> {
    fn presence(&self, origin: &Origin, path: &str) -> Presence {
        self.presences.get(&*key(origin, path), || self.inner.presence(origin, path))
    }

    fn list(&self, origin: &Origin, folder: &str) -> Vec<(String, Presence)> {
        self.listing(origin, folder).to_vec()
    }

    fn read(&self, origin: &Origin, path: &str, limit: usize) -> Result<Vec<u8>, String> {
        self.inner.read(origin, path, limit)
    }

    fn is_exact(&self, remote: &Remote) -> bool {
        self.inner.is_exact(remote)
    }

    fn is_sparse(&self, origin: &Origin) -> bool {
        self.sparse.get(&*key(origin, ""), || self.inner.is_sparse(origin))
    }

    fn day_of(&self, remote: &Remote) -> Option<String> {
        self.inner.day_of(remote)
    }
}
