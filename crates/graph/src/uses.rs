//! `uses:` and what it leads to.

use std::sync::{Arc, OnceLock};

use osdc_syntax::yaml::Scalar;
use osdc_syntax::{FileId, same_name};

use crate::{Origin, Published, Remote};

#[derive(Clone, Debug)]
pub struct Uses<'a> {
    pub scalar: &'a Scalar<'a>,
    /// The text before `@`.
    pub name: &'a str,
    /// The last folder or file of `name`.
    short_name: &'a str,
    /// Shared by all that are written alike. Absent until it is resolved.
    pub(crate) target: Option<Arc<Target>>,
    pub(crate) published: OnceLock<Option<Published>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Target {
    File(FileId),
    /// The repository is at hand and lacks it. `near` is the path that was probably meant.
    Missing {
        origin: Origin,
        path: String,
        near: Option<String>,
    },
    /// It is in a repository that is not at hand.
    Unavailable {
        remote: Remote,
        path: String,
    },
    /// A published action, a Docker image, or a path that only a run could resolve.
    #[default]
    Opaque,
}

/// The forms of `uses:`.
pub(crate) enum Address<'a> {
    /// `./path`
    Relative(&'a str),
    /// `$/path`
    OwnRepository(&'a str),
    Remote(Remote, &'a str),
    /// A Docker image, or a repository whose name we would not look up.
    Opaque,
    Malformed,
}

impl<'a> Uses<'a> {
    pub(crate) fn new(scalar: &'a Scalar<'a>) -> Self {
        let text = scalar.text.trim();
        let name = text[..text.bytes().position(|byte| byte == b'@').unwrap_or(text.len())].trim_end_matches('/');
        let short_name = &name[name.bytes().rposition(|byte| byte == b'/').map_or(0, |slash| slash + 1)..];
        Self { scalar, name, short_name, target: None, published: OnceLock::new() }
    }

    pub fn target(&self) -> &Target {
        self.target.as_deref().unwrap_or(&Target::Opaque)
    }

    /// Compares with `owner/repository`, or with a bare name such as `setup-ssh` wherever that action lives.
    pub fn is(&self, action: &str) -> bool {
        same_name(self.short_name, action) || same_name(self.name, action)
    }

    pub fn short_name(&self) -> &'a str {
        self.short_name
    }

    pub fn is_relative(&self) -> bool {
        self.scalar.text.starts_with("./")
    }

    pub fn git_ref(&self) -> Option<&'a str> {
        self.scalar.text.trim().get(self.name.len()..)?.trim_start_matches('/').strip_prefix('@')
    }

    pub fn file(&self) -> Option<FileId> {
        match self.target() {
            Target::File(file) => Some(*file),
            _ => None,
        }
    }

    /// The usual `owner/repository@ref` is told without taking it apart.
    pub(crate) fn is_malformed(&self) -> bool {
        let is_usual = self.name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && self.short_name.len() < self.name.len()
            && self
                .scalar
                .text
                .trim_end()
                .get(self.name.len()..)
                .is_some_and(|rest| rest.len() > 1 && rest.starts_with('@'));
        !is_usual && matches!(self.address(), Address::Malformed)
    }

    pub(crate) fn address(&self) -> Address<'a> {
        let text = self.scalar.text.trim();
        if let Some(path) = text.strip_prefix("./").or_else(|| text.strip_prefix(".\\")) {
            return Address::Relative(path);
        }
        if let Some(path) = text.strip_prefix("$/") {
            return Address::OwnRepository(path);
        }
        if text.starts_with("docker://") {
            return Address::Opaque;
        }
        let end = self.name.match_indices('/').nth(1).map_or(self.name.len(), |(slash, _)| slash);
        match (self.name[..end].parse(), self.git_ref()) {
            (Ok(repo), Some(git_ref)) if !git_ref.is_empty() => {
                Address::Remote(Remote { repo, git_ref: git_ref.to_owned() }, &self.name[end..])
            }
            (Err(_), Some(_)) if self.name.contains('/') && !self.name.starts_with(['.', '/']) => Address::Opaque,
            _ => Address::Malformed,
        }
    }
}
