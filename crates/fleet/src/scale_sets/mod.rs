//! The runners of any fleet of actions-runner-controller, as the values of their Helm releases define them.

mod values;

use osdc_contract::{RunnerFact, RunnerFacts, RunnerKind, Runners};
use osdc_syntax::Span;
use serde::Deserialize;
pub use values::{MARKS, MODE};

use crate::Arch;

/// How `runs-on: {group: NAME}` is written as a label.
pub const GROUP_PREFIX: &str = "group:";

/// Whose jobs a scale set takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Audience {
    /// As `owner/name`, in lower case.
    Repository(String),
    Owner(String),
    /// An enterprise, or an address that is not known.
    Any,
}

#[derive(Clone, Debug)]
pub struct ScaleSet {
    /// In lower case. Absent if only the command that installs it can tell.
    pub name: Option<String>,
    /// Its values give it no name of its own.
    pub takes_release_name: bool,
    pub extra_labels: Vec<String>,
    pub group: Option<String>,
    pub scope: Audience,
    /// Absent if the values do not tell.
    pub kind: Option<RunnerKind>,
    pub facts: RunnerFacts,
    /// That of the runner's own container.
    pub image: Option<String>,
    /// That container runs as its image has it, so it holds no more than that.
    pub is_as_built: bool,
    /// What that container may use, such as `4 CPU`.
    pub resources: Vec<String>,
    pub arch: Option<Arch>,
    pub span: Span,
}

#[derive(Debug, Default)]
pub struct ScaleSets {
    pub all: Vec<ScaleSet>,
    /// There are signs of runners that could not be read, or the search was cut short.
    pub has_gaps: bool,
    releases: Vec<FileRelease>,
}

/// A release whose values stand in another file.
#[derive(Debug)]
struct FileRelease {
    path: String,
    name: String,
}

/// An entry of the config's `runners.pods`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "WrittenPod")]
pub struct ListedPod {
    /// A final `*` matches any ending.
    pub name: String,
    pub mode: Option<RunnerKind>,
    needs_container: Option<bool>,
}

#[derive(Deserialize)]
#[serde(transparent)]
struct WrittenPod(toml::Value);

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct PodTable {
    #[serde(alias = "label")]
    name: String,
    mode: Option<RunnerKind>,
    needs_container: Option<bool>,
}

impl TryFrom<WrittenPod> for ListedPod {
    type Error = String;

    fn try_from(WrittenPod(value): WrittenPod) -> Result<Self, String> {
        if let toml::Value::String(name) = value {
            return Ok(Self { name, mode: None, needs_container: None });
        }
        let PodTable { name, mode, needs_container } =
            value.try_into().map_err(|error: toml::de::Error| error.message().to_owned())?;
        Ok(Self { name, mode, needs_container })
    }
}

impl ListedPod {
    /// What the config says of its runners beats what their values do, where it says anything.
    pub fn facts(&self, runners: &Runners, from_values: Option<RunnerFacts>) -> RunnerFacts {
        let facts = self.mode.map(|mode| runners.facts(mode)).or(from_values).unwrap_or(runners.of_any_pod());
        self.needs_container.map_or(facts, |is_needed| facts.with(RunnerFact::NeedsContainer, is_needed))
    }
}

impl Audience {
    /// From `githubConfigUrl`.
    pub fn of(url: &str) -> Self {
        let url = url.to_ascii_lowercase();
        let path = url.trim_end_matches('/').trim_end_matches(".git").splitn(4, '/').nth(3).unwrap_or_default();
        match path.split_once('/') {
            None if !path.is_empty() => Audience::Owner(path.to_owned()),
            Some((owner, _)) if owner != "enterprises" => Audience::Repository(path.to_owned()),
            _ => Audience::Any,
        }
    }

    /// The owner or the repository, if it is one of those.
    pub fn name(&self) -> Option<&str> {
        match self {
            Audience::Repository(name) | Audience::Owner(name) => Some(name),
            Audience::Any => None,
        }
    }

    /// `repository` is `owner/name`.
    pub fn serves(&self, repository: &str) -> bool {
        match self {
            Audience::Repository(own) => own == repository,
            Audience::Owner(owner) => repository.split('/').next() == Some(owner),
            Audience::Any => true,
        }
    }
}

impl ScaleSet {
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.name.iter().chain(&self.extra_labels).map(String::as_str)
    }

    /// Any set may serve a repository whose name is not known.
    pub fn may_serve(&self, repository: Option<&str>) -> bool {
        repository.is_none_or(|name| self.scope.serves(name))
    }

    /// `label` is in lower case.
    pub fn answers_to(&self, label: &str) -> bool {
        match label.strip_prefix(GROUP_PREFIX) {
            Some(group) => self.group.as_deref() == Some(group),
            None => self.labels().any(|own| own == label),
        }
    }

    /// Such as `kubernetes, aarch64, 4 CPU`.
    pub fn describe(&self) -> String {
        let start =
            self.kind.map(|kind| kind.as_str().to_owned()).into_iter().chain(self.arch.map(|it| it.to_string()));
        start.chain(self.resources.iter().cloned()).collect::<Vec<_>>().join(", ")
    }
}

impl ScaleSets {
    /// Gives each set whose values have no name that of the one release which reads them.
    pub fn name_by_releases<'p>(&mut self, path_of: impl Fn(Span) -> &'p str) {
        for set in self.all.iter_mut().filter(|set| set.name.is_none() && set.takes_release_name) {
            let readers: Vec<_> = self.releases.iter().filter(|release| release.path == path_of(set.span)).collect();
            if let [only] = readers[..] {
                set.name = Some(only.name.clone());
            }
        }
    }

    /// Those that have the label. Where some of them serve the repository, only these.
    pub fn with_label(&self, label: &str, repository: Option<&str>) -> Vec<&ScaleSet> {
        let mut sets: Vec<&ScaleSet> = self.all.iter().filter(|set| set.answers_to(label)).collect();
        let serves = |set: &&ScaleSet| set.may_serve(repository);
        if sets.iter().any(serves) {
            sets.retain(serves);
        }
        sets
    }

    /// Whether every label that they offer to the repository is known.
    pub fn are_all_named(&self, repository: Option<&str>) -> bool {
        !self.has_gaps && self.all.iter().filter(|set| set.may_serve(repository)).all(|set| set.name.is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::Audience;

    #[test]
    fn an_address_tells_whose_jobs_are_taken() {
        let takes = |url: &str| ["acme/app", "acme/site", "other/app"].map(|name| Audience::of(url).serves(name));
        assert_eq!(takes("https://github.com/Acme/"), [true, true, false]);
        assert_eq!(takes("https://git.example.com/acme/app"), [true, false, false]);
        assert_eq!(takes("https://github.com/enterprises/acme"), [true, true, true]);
    }
}
