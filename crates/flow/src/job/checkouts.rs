//! What is checked out where, and so where a path leads.

use std::borrow::Cow;

use osdc_graph::{Origin, Remote, normalize, path_under};
use osdc_syntax::Arena;

use crate::engine::StepFact;
use crate::site::Site;
use crate::text::Pieces;
use crate::{Engine, Hole, Leg, Piece, Root, Scenario, Source, StepPath, Text, Truth};

/// A step that puts a repository in the workspace.
#[derive(Clone, Copy, Debug)]
pub struct Checkout<'a> {
    pub step: &'a StepPath<'a>,
    /// From the workspace, if it is known.
    pub folder: Option<&'a str>,
    /// Absent if the repository is not known, or is this one at another branch or tag.
    pub origin: Option<&'a Origin>,
    pub runs: Truth,
}

/// What a checkout step does.
#[derive(Clone, Copy)]
pub(super) enum CheckoutOutcome<'a> {
    Steady(Option<Checkout<'a>>),
    /// The scenario makes a difference.
    Varying,
}

#[derive(Clone, Debug)]
pub enum Location<'a> {
    /// A path from the root of a repository, which a checkout has put there, or else is that of the running action.
    Repository { origin: &'a Origin, path: String, checkout: Option<&'a StepPath<'a>> },
    /// A path from the workspace that is in no known checkout.
    Workspace(String),
    /// Outside the workspace, or not known.
    Elsewhere,
}

/// What the checkouts before a step have surely left at a path.
#[derive(Clone, Debug)]
pub enum Ground<'a> {
    /// All of a repository, at the commit that is being linted. `path` is from its root.
    Checkout { origin: &'a Origin, path: String, step: &'a StepPath<'a> },
    /// Nothing.
    Bare,
}

/// What a checkout needs git for. Without git it downloads an archive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GitUse {
    Submodules,
    History,
    /// Later commands work on the repository.
    Commands,
}

impl<'a> Text<'a> {
    pub fn is_relative_path(self) -> bool {
        let first = self.pieces.iter().find(|piece| !piece.text.is_empty());
        first.is_none_or(|it| {
            it.source == Source::Hole(Hole::Repository) || !it.is_hole() && !it.text.starts_with(['/', '~'])
        })
    }

    pub(super) fn joined_path(self, arena: &Arena<'a>, path: Text<'a>) -> Self {
        let mut pieces = Pieces::from_slice(self.pieces);
        pieces.push(Piece::computed("/"));
        pieces.extend_from_slice(path.pieces);
        Text::new(arena, &pieces)
    }

    /// The folder that an absolute path starts in, and what follows that.
    pub fn rooted(self) -> Option<(Root, Text<'a>)> {
        let start = self.pieces.iter().position(|piece| !piece.text.is_empty())?;
        match self.pieces[start].source {
            Source::Hole(Hole::Path(root) | Hole::HostPath(root)) => {
                Some((root, Text { pieces: &self.pieces[start + 1..] }))
            }
            _ => None,
        }
    }

    /// An unknown name of this repository is the same wherever it is written, so it can stand in a path.
    fn known_path(self) -> Option<Cow<'a, str>> {
        self.holes().all(|hole| hole == Hole::Repository).then(|| self.shown())
    }

    /// The path from the workspace, without `.` and `..`.
    pub fn in_workspace(self) -> Option<String> {
        let (_, rest) = self.rooted().filter(|(root, _)| *root == Root::Workspace)?;
        normalize(&rest.known_path().filter(|rest| rest.is_empty() || rest.starts_with('/'))?)
    }
}

impl<'a> Engine<'a> {
    /// A path as it is meant in `folder`.
    pub fn path_in(&self, folder: Text<'a>, path: Text<'a>) -> Text<'a> {
        if path.is_relative_path() { folder.joined_path(&self.arena, path) } else { path }
    }

    pub fn workspace(&self) -> Text<'a> {
        Text { pieces: const { &[Piece::hole(Hole::Path(Root::Workspace))] } }
    }

    /// A plain path as it is meant in `folder`.
    pub fn plain_path_in(&self, folder: Text<'a>, path: &str) -> Text<'a> {
        self.path_in(folder, Text::new(&self.arena, &[Piece::computed(self.arena.str(path))]))
    }

    /// The folder in which a step's script starts.
    pub fn working_folder(&mut self, leg: Leg<'a>, path: &'a StepPath<'a>) -> Text<'a> {
        self.start_folder(Site::leg(leg).at(path))
    }

    pub(super) fn start_folder(&mut self, site: Site<'a>) -> Text<'a> {
        let takes_default = site.parent.is_none() && site.step.is_none_or(|path| path.step.uses.is_none());
        let default = site.job.and_then(|job| job.default_folder).filter(|_| takes_default);
        let Some(setting) = site.step.and_then(|path| path.step.folder).or(default) else { return self.workspace() };
        let folder = self.step_memo(site, StepFact::Folder, |engine| engine.evaluate(site, setting));
        self.path_in(self.workspace(), folder.text(&self.arena))
    }

    /// The checkouts that may have run before a step.
    pub fn checkouts(&mut self, leg: Leg<'a>, before: &'a StepPath<'a>) -> Vec<Checkout<'a>> {
        self.checkouts_at(Site::leg(leg).at(before))
    }

    fn checkouts_at(&mut self, site: Site<'a>) -> Vec<Checkout<'a>> {
        let earlier = site.job.map(|job| self.steps(job)).unwrap_or_default().iter().take(site.position);
        earlier.filter(|path| path.is_checkout).filter_map(|path| self.checkout(site.at(path), path)).collect()
    }

    /// Most are the same in every scenario, though their `ref` is not, and then no question about a path need split.
    fn checkout(&mut self, site: Site<'a>, step: &'a StepPath<'a>) -> Option<Checkout<'a>> {
        let in_all_runs = |engine: &mut Self| {
            let cases = engine.explore(Scenario::default(), |it| it.checkout_in_run(site, step)).unwrap_or_default();
            let facts = |it: &Option<Checkout<'a>>| it.map(|it| (it.folder, it.origin, it.runs));
            let first = cases.first().filter(|first| cases.iter().all(|it| facts(&it.value) == facts(&first.value)));
            first.map_or(CheckoutOutcome::Varying, |it| CheckoutOutcome::Steady(it.value))
        };
        match self.shared(site, |engine| &mut engine.folds.checkouts, site.position, in_all_runs) {
            CheckoutOutcome::Steady(checkout) => checkout,
            CheckoutOutcome::Varying => self.checkout_in_run(site, step),
        }
    }

    fn checkout_in_run(&mut self, site: Site<'a>, step: &'a StepPath<'a>) -> Option<Checkout<'a>> {
        let runs = Some(self.runs_at(site)).filter(|runs| *runs != Truth::No)?;
        let [repository, git_ref, folder] = ["repository", "ref", "path"].map(|name| match step.step.input(name) {
            Some(entry) => self.evaluate(site, entry.value).text(&self.arena),
            None => Text::default(),
        });
        let written_ref =
            git_ref.known().filter(|_| git_ref.pieces.iter().any(|piece| piece.source == Source::Written));
        let written_ref = written_ref.filter(|name| !matches!(&**name, "" | "main" | "master"));
        let origin = match repository.known_path() {
            Some(name) if name.is_empty() || repository.holes().next().is_some() => Some(Origin::Local),
            Some(name) => name.parse().ok().map(|repo| match self.world.project.name.as_ref() == Some(&repo) {
                true => Origin::Local,
                false => Origin::Remote(Remote { repo, git_ref: written_ref.as_deref().unwrap_or("main").to_owned() }),
            }),
            None => None,
        };
        let origin = origin.filter(|origin| *origin != Origin::Local || written_ref.is_none());
        let folder = self.path_in(self.workspace(), folder).in_workspace().map(|folder| self.arena.str(&folder));
        Some(Checkout { step, folder, origin: origin.map(|origin| self.world.caches.origin(&origin)), runs })
    }

    /// What a checkout asks for that an archive cannot give.
    pub fn git_use(&mut self, leg: Leg<'a>, checkout: &'a StepPath<'a>) -> Option<GitUse> {
        let [submodules, depth] =
            ["submodules", "fetch-depth"].map(|name| self.passed_text(leg, checkout, name).known());
        let has_submodules =
            submodules.is_some_and(|it| it.eq_ignore_ascii_case("true") || it.eq_ignore_ascii_case("recursive"));
        let has_history = depth.and_then(|depth| depth.parse::<u32>().ok()).is_some_and(|depth| depth != 1);
        has_submodules.then_some(GitUse::Submodules).or(has_history.then_some(GitUse::History))
    }

    /// Whether git is left to push to this repository with the token that every run gets.
    pub fn leaves_default_token(&mut self, leg: Leg<'a>, checkout: &'a StepPath<'a>) -> bool {
        let [token, key, repository, persists] =
            ["token", "ssh-key", "repository", "persist-credentials"].map(|name| self.passed_text(leg, checkout, name));
        token.pieces.iter().all(|piece| piece.source == Source::Hole(Hole::Token))
            && key.is_empty()
            && repository
                .pieces
                .iter()
                .all(|piece| matches!(piece.source, Source::Repository | Source::Hole(Hole::Repository)))
            && (persists.is_empty() || persists.shown().eq_ignore_ascii_case("true"))
    }

    /// Empty if the step leaves the input out.
    pub(super) fn passed_text(&mut self, leg: Leg<'a>, path: &'a StepPath<'a>, name: &str) -> Text<'a> {
        path.step.input(name).map(|_| self.step_text(leg, path, name)).unwrap_or_default()
    }

    /// Takes a path from the workspace. Gives nothing where [`Self::locate`] would presume.
    pub fn ground(&mut self, leg: Leg<'a>, step: &'a StepPath<'a>, path: &str) -> Option<Ground<'a>> {
        let mut deepest: Option<(&str, Checkout<'a>)> = None;
        for checkout in self.checkouts(leg, step) {
            let folder = checkout.folder?;
            match path_under(path, folder) {
                Some(rest) if deepest.as_ref().is_none_or(|it| rest.len() <= it.0.len()) => {
                    deepest = Some((rest, checkout));
                }
                None if path_under(folder, path).is_some() => return None,
                _ => {}
            }
        }
        let Some((rest, Checkout { step, origin, runs, .. })) = deepest else { return Some(Ground::Bare) };
        let git_ref = self.passed_text(leg, step, "ref");
        let is_runs_own = |piece: &Piece<'a>| matches!(piece.source, Source::Computed | Source::Hole(Hole::Filled));
        let is_as_linted = matches!(git_ref.known().as_deref(), Some("" | "main" | "master"))
            || origin == Some(&Origin::Local) && git_ref.pieces.iter().all(is_runs_own);
        let is_whole = self.passed_text(leg, step, "sparse-checkout").is_empty();
        let origin = origin.filter(|_| runs == Truth::Yes && is_as_linted && is_whole)?;
        Some(Ground::Checkout { origin, path: rest.to_owned(), step })
    }

    /// Where an absolute path leads, for a step.
    pub fn locate(&mut self, leg: Leg<'a>, step: &'a StepPath<'a>, path: Text<'a>) -> Location<'a> {
        self.locate_at(Site::leg(leg).at(step), path)
    }

    /// Nothing where the folder may be in a submodule or a clone of the job's own, as any that we cannot see may.
    pub(super) fn top_of(&mut self, site: Site<'a>, folder: Text<'a>) -> Option<Text<'a>> {
        let Location::Repository { origin, path, checkout: Some(_) } = self.locate_at(site, folder) else {
            return None;
        };
        let is_seen = path.is_empty() || !self.world.project.listing(origin, &path).is_empty();
        let up = "../".repeat(path.split('/').filter(|name| !name.is_empty()).count());
        is_seen.then(|| self.plain_path_in(folder, &format!("{up}.")))
    }

    pub(super) fn locate_at(&mut self, site: Site<'a>, path: Text<'a>) -> Location<'a> {
        if let Some((Root::Action, rest)) = path.rooted() {
            let action =
                site.parent.and_then(|user| user.step.uses.as_ref()?.file()).map(|id| self.world.project.file(id));
            let found =
                action.and_then(|it| Some((&it.origin, normalize(&format!("{}/..{}", it.path, rest.known()?))?)));
            return found.map_or(Location::Elsewhere, |(origin, path)| Location::Repository {
                origin,
                path,
                checkout: None,
            });
        }
        let Some(path) = path.in_workspace() else { return Location::Elsewhere };
        let inside = |checkout: &Checkout<'a>| path_under(&path, checkout.folder?);
        let checkouts = self.checkouts_at(site).into_iter().rev();
        match checkouts.filter_map(|it| Some((inside(&it)?, it))).min_by_key(|(rest, _)| rest.len()) {
            Some((rest, Checkout { origin: Some(origin), step, .. })) => {
                Location::Repository { origin, path: rest.to_owned(), checkout: Some(step) }
            }
            _ => Location::Workspace(path),
        }
    }
}
