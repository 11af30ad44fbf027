//! Finds the file behind each `uses:`.

use std::sync::Arc;

use osdc_syntax::nearest;
use rustc_hash::FxHashMap;

use crate::checkout::WrittenCheckout;
use crate::load::{ACTION_FILES, Store};
use crate::uses::Address;
use crate::{
    Content, File, Origin, Presence, Remote, RepoName, Role, Sources, Step, Target, Uses, normalize, path_under,
};

pub(crate) struct UsesResolver {
    /// By the text of a `uses:` in a local file, and whether it is a step's.
    written: [FxHashMap<String, Arc<Target>>; 2],
    name: Option<RepoName>,
    targets: FxHashMap<(Origin, String, bool), Target>,
}

/// A resolver at work on the files of one store.
struct Search<'r> {
    known: &'r mut UsesResolver,
    store: &'r dyn Store,
}

impl UsesResolver {
    pub fn new(name: Option<RepoName>) -> Self {
        Self { written: Default::default(), name, targets: FxHashMap::default() }
    }

    /// Gives each `uses:` of the file its target. The files that they lead to get an id, and are not read.
    pub fn resolve(&mut self, store: &dyn Store, file: &mut File<'_>) {
        Search { known: self, store }.resolve(file);
    }
}

impl Search<'_> {
    fn resolve<'a>(&mut self, file: &mut File<'a>) {
        match &mut file.content {
            Content::Workflow(workflow) => {
                let interface = workflow.interface.as_ref();
                let shared_env = workflow.env();
                for job in &mut workflow.jobs {
                    if let Some(uses) = &mut job.uses {
                        uses.target = Some(self.shared_target(&file.origin, uses, Role::Workflow));
                    }
                    let blocks = [job.env(), shared_env];
                    let written = |context: &str, name: &str| match context {
                        "inputs" => interface?.input(name)?.default?.literal(),
                        _ => blocks.iter().flatten().find_map(|env| env.get(name))?.literal(),
                    };
                    self.resolve_steps(&file.origin, &mut job.steps, &written);
                }
            }
            Content::Action(action) => self.resolve_steps(&file.origin, &mut action.steps, &|_, _| None),
            Content::Other => {}
        }
    }

    fn resolve_steps<'a>(
        &mut self,
        holder: &Origin,
        steps: &mut [Step<'a>],
        written: &impl Fn(&str, &str) -> Option<&'a str>,
    ) {
        let (mut checkouts, has_relative) =
            (Vec::new(), steps.iter().any(|step| step.uses.as_ref().is_some_and(Uses::is_relative)));
        for step in steps {
            let checkout = has_relative.then(|| WrittenCheckout::of(step, written)).flatten();
            if let Some(uses) = &mut step.uses {
                uses.target = match uses.is_relative() {
                    true => self.in_workspace(holder, &uses.scalar.text[2..], &checkouts).map(Arc::new),
                    false => Some(self.shared_target(holder, uses, Role::Action)),
                };
            }
            checkouts.extend(checkout);
        }
    }

    /// A step's `./path` means the workspace: whatever the steps before it checked out there.
    fn in_workspace(&mut self, holder: &Origin, path: &str, checkouts: &[WrittenCheckout]) -> Option<Target> {
        let path = normalize(path.trim())?;
        let inside = |checkout: &WrittenCheckout| path_under(&path, checkout.folder.as_deref()?);
        let deepest = checkouts.iter().rev().filter_map(|it| Some((it, inside(it)?))).min_by_key(|found| found.1.len());
        let (origin, path) = deepest.map_or(Some((&Origin::Local, path.as_str())), |(checkout, path)| {
            Some((checkout.origin.as_ref()?, path))
        })?;
        let target = match origin {
            // A checkout that names no ref takes the default branch, which need not be called `main`.
            Origin::Remote(remote) if remote.is_absent(self.store.sources()) => return None,
            Origin::Remote(remote) => self.in_remote(holder, remote, path, Role::Action),
            // In another repository's file this is whichever repository calls it.
            Origin::Local if *holder != Origin::Local => return None,
            Origin::Local => self.find(Origin::Local, path, Role::Action),
        };
        // A script or an earlier action may have put a folder there that is not in the repository.
        let is_sure = match (&target, path.strip_prefix(".github/").map(|rest| rest.split_once('/'))) {
            (Target::Missing { origin, .. }, Some(Some((folder, _)))) => {
                nearest(folder, ["actions"]).is_some()
                    || self.store.sources().presence(origin, &format!(".github/{folder}")) == Presence::Folder
            }
            (Target::Missing { .. }, None) => false,
            _ => true,
        };
        is_sure.then_some(target)
    }

    fn shared_target(&mut self, holder: &Origin, uses: &Uses<'_>, role: Role) -> Arc<Target> {
        let (text, kind, is_local) = (uses.scalar.text, usize::from(role == Role::Action), *holder == Origin::Local);
        if let Some(target) = self.known.written[kind].get(text).filter(|_| is_local) {
            return target.clone();
        }
        let target = Arc::new(self.target(holder, uses, role));
        self.known.written[kind].extend(is_local.then(|| (text.to_owned(), target.clone())));
        target
    }

    fn target(&mut self, holder: &Origin, uses: &Uses<'_>, role: Role) -> Target {
        if uses.scalar.template().is_some() {
            return Target::Opaque;
        }
        match uses.address() {
            Address::Relative(path) | Address::OwnRepository(path) => match normalize(path) {
                Some(path) => self.find(holder.clone(), &path, role),
                None => Target::Missing { origin: holder.clone(), path: path.to_owned(), near: None },
            },
            Address::Remote(remote, path) => {
                normalize(path).map(|path| self.in_remote(holder, &remote, &path, role)).unwrap_or_default()
            }
            Address::Opaque | Address::Malformed => Target::Opaque,
        }
    }

    fn in_remote(&mut self, holder: &Origin, remote: &Remote, path: &str, role: Role) -> Target {
        if self.known.name.as_ref() == Some(&remote.repo) {
            return match self.find(Origin::Local, path, role) {
                // Only the default branch is sure to lose what this checkout lacks.
                Target::Missing { .. } if remote.git_ref != "main" || *holder != Origin::Local => Target::Opaque,
                target => target,
            };
        }
        // A fork keeps its name, and its workflows go on naming the repository that it came from.
        if self.known.name.as_ref().is_some_and(|name| name.name() == remote.repo.name())
            && self.store.sources().presence(&Origin::Remote(remote.clone()), path) == Presence::Unavailable
            && let target @ Target::File(_) = self.find(Origin::Local, path, role)
        {
            return target;
        }
        let is_published = path.is_empty() || remote.is_githubs_own();
        match self.find(Origin::Remote(remote.clone()), path, role) {
            Target::Unavailable { .. } if role == Role::Action && is_published => Target::Opaque,
            Target::Missing { .. } if !self.store.sources().is_exact(remote) => {
                Target::Unavailable { remote: remote.clone(), path: path.to_owned() }
            }
            target => target,
        }
    }

    fn find(&mut self, origin: Origin, path: &str, role: Role) -> Target {
        let key = (origin, path.to_owned(), role == Role::Action);
        if let Some(target) = self.known.targets.get(&key) {
            return target.clone();
        }
        let target = self.probe(&key.0, path, role);
        self.known.targets.insert(key, target.clone());
        target
    }

    fn probe(&mut self, origin: &Origin, path: &str, role: Role) -> Target {
        let inside = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}/{name}") };
        let candidates = if role == Role::Action { ACTION_FILES.map(inside).into() } else { vec![path.to_owned()] };
        for candidate in candidates {
            if let Some(id) = self.store.id_of(origin, &candidate) {
                return Target::File(id);
            }
            match (self.store.sources().presence(origin, &candidate), origin) {
                (Presence::File, _) => return Target::File(self.store.register((origin.clone(), candidate, role))),
                (Presence::Unavailable, Origin::Remote(remote)) => {
                    return Target::Unavailable { remote: remote.clone(), path: path.to_owned() };
                }
                (Presence::Unavailable, Origin::Local) => return Target::Opaque,
                _ => {}
            }
        }
        let has_file = |name: &str| self.store.sources().presence(origin, &inside(name)) == Presence::File;
        if role == Role::Action && (has_file("Dockerfile") || has_file("dockerfile")) {
            return Target::Opaque;
        }
        let is_folder = role == Role::Action && self.store.sources().presence(origin, path) == Presence::Folder;
        let (folder, name) = if is_folder { (path, "action.yml") } else { path.rsplit_once('/').unwrap_or(("", path)) };
        let siblings = self.store.sources().list(origin, folder);
        let near = nearest(name, siblings.iter().map(|sibling| sibling.0.as_str()));
        Target::Missing { origin: origin.clone(), path: path.to_owned(), near: near.map(|it| format!("{folder}/{it}")) }
    }
}
