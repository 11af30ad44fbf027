//! `sync`.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::{Result, bail};
use osdc_analysis::{Context, fleet_repositories};
use osdc_graph::{Origin, Remote, Target, WORKFLOW_FOLDER};
use osdc_report::{escape, plural};

use crate::args::{Global, SyncArgs};
use crate::repository::{Repository, members};
use crate::{Exit, output};

pub fn run(arguments: &SyncArgs, global: &Global) -> Result<Exit> {
    let repository = Repository::open(arguments.path.as_slice(), global)?;
    anyhow::ensure!(arguments.git_url.contains("{name}"), "--git-url must hold `{{name}}`, and usually `{{owner}}`");
    // git runs in the cache, where a relative path would mean something else.
    let url = match arguments.git_url.starts_with('.') {
        true => std::env::current_dir()?.join(&arguments.git_url).display().to_string(),
        false => arguments.git_url.clone(),
    };
    fetch_all(&repository, &url, Duration::from_secs(arguments.timeout.into())).map(|()| Exit::Clean)
}

/// How many refs are fetched at once. The time goes into waiting for the server.
const AT_ONCE: usize = 12;

/// How much of the check depends on a ref.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Importance {
    /// Only the inputs and outputs of a published action, which a mirror often lacks, or a callee of another repository.
    Optional,
    Required,
}

/// `url_pattern` holds `{owner}` and `{name}`.
pub fn fetch_all(repository: &Repository, url_pattern: &str, timeout: Duration) -> Result<()> {
    let cache = &repository.disk.cache;
    let fetch = |remote: &Remote| {
        let url = url_pattern.replace("{owner}", remote.repo.owner()).replace("{name}", remote.repo.name());
        cache.fetch(remote, &url, timeout)
    };
    let (mut tried, mut failed) = (BTreeSet::new(), Vec::new());
    // What is fetched may name further repositories, so this goes round until nothing is new.
    let refs = loop {
        let refs = wanted(repository);
        let wave: Vec<&Remote> = refs.keys().filter(|remote| !tried.contains(*remote)).collect();
        if wave.is_empty() {
            break refs;
        }
        let total = tried.len() + wave.len();
        for batch in wave.chunks(AT_ONCE) {
            std::thread::scope(|scope| {
                let running: Vec<_> = batch.iter().map(|remote| (*remote, scope.spawn(|| fetch(remote)))).collect();
                for (remote, thread) in running {
                    tried.insert(remote.clone());
                    output::status(&escape::line(&format!("[{}/{total}] fetching {remote}", tried.len())));
                    let outcome = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                    failed.extend(outcome.is_err().then(|| remote.clone()));
                    output::status(&escape::line(&match outcome {
                        Ok(commit) => format!("    at {}", &commit[..12]),
                        Err(error) => format!("    failed: {error:#}"),
                    }));
                }
            });
        }
    };
    if failed.iter().any(|remote| refs.get(remote) != Some(&Importance::Optional)) {
        bail!(
            "{} of {} could not be fetched, and any earlier copies are kept; mend the cause shown above, or pass --with OWNER/NAME=DIR",
            failed.len(),
            plural(tried.len(), "ref")
        );
    }
    let lacking = format!(" {} could not be fetched.", plural(failed.len(), "optional ref"));
    let lacking = if failed.is_empty() { "" } else { &lacking };
    output::status(&format!("Synced {}.{lacking}", plural(tried.len() - failed.len(), "ref")));
    Ok(())
}

/// What this repository uses, the others of its organisation, and what those cannot be planned without.
fn wanted(repository: &Repository) -> BTreeMap<Remote, Importance> {
    let mut refs = used(repository);
    for head in members::listed(&repository.setup.config, &repository.disk, repository.setup.name.as_ref()) {
        let member = repository.open_member(&head.repo).ok();
        for (remote, _) in member.iter().flat_map(used).filter(|(_, importance)| *importance == Importance::Required) {
            refs.entry(remote).or_insert(Importance::Optional);
        }
        refs.insert(head, Importance::Required);
    }
    refs
}

/// Every ref that linting would read from the cache.
fn used(repository: &Repository) -> BTreeMap<Remote, Importance> {
    let mut refs = Context::with(&repository.disk, &repository.setup, |cx| {
        let mut refs: BTreeMap<_, _> = fleet_repositories(cx.contract).map(|it| (it, Importance::Required)).collect();
        for file in cx.project.files() {
            let of_holder = match &file.origin {
                Origin::Remote(remote) => refs.get(remote).copied().unwrap_or(Importance::Required),
                Origin::Local => Importance::Required,
            };
            for uses in file.uses() {
                let remote = match uses.target() {
                    Target::Unavailable { remote, .. } | Target::Missing { origin: Origin::Remote(remote), .. } => {
                        Some(remote.clone())
                    }
                    Target::File(file) => match &cx.project.file(*file).origin {
                        Origin::Remote(remote) => Some(remote.clone()),
                        Origin::Local => None,
                    },
                    // What another repository passes to a published action is not ours to check.
                    Target::Opaque => uses.remote().filter(|_| file.is_local()),
                    Target::Missing { .. } => None,
                };
                let Some(remote) = remote else { continue };
                let is_optional = uses.is_published_action() && !uses.name.contains(WORKFLOW_FOLDER);
                let importance = refs.entry(remote).or_insert(Importance::Optional);
                *importance = if is_optional { *importance } else { of_holder.max(*importance) };
            }
        }
        refs
    });
    refs.retain(|remote, _| {
        !repository.disk.others.contains_key(&remote.repo) && repository.setup.name.as_ref() != Some(&remote.repo)
    });
    refs
}
