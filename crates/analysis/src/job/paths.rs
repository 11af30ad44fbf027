//! The paths that a job needs, and that its checkouts do not bring.

use std::cell::RefCell;

use osdc_contract::Need;
use osdc_flow::{Act, Command, Engine, Ground, Location, Root, Run, StepPath, Text, Truth};
use osdc_graph::{Origin, Target, Test, normalize};
use osdc_steps::{Kind, PathRole, Subject, Verb};
use osdc_syntax::Span;
use osdc_syntax::expr::{Expr, ExprKind, Function};

pub use super::makers::Made;
use super::makers::WantedPath;
use super::{Fault, JobRuns};
use crate::tree::{Dead, Gap, Tree};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathKind {
    Script,
    Folder,
    File,
    Action,
}

#[derive(Clone)]
pub struct MissingPath<'a> {
    pub kind: PathKind,
    /// From the root of the checkout, or of the workspace if it is in none.
    pub path: String,
    pub checkout: Option<(&'a Origin, &'a StepPath<'a>)>,
    /// The path that was probably meant.
    pub near: Option<String>,
    pub made: Made,
    /// The step's `working-directory`, if that is what is missing.
    pub setting: Option<Span>,
}

impl<'p, 'a> JobRuns<'p, 'a> {
    /// `local` is this repository, if all of it is at hand. Without it, only the use of an action can be judged.
    pub fn missing_paths(&self, local: Option<&Tree<'a>>) -> Vec<(Fault<'p, 'a, usize>, MissingPath<'a>)> {
        let is_own = |path: &StepPath<'a>| self.cx.is_local(path.step.head());
        let steps = self.steps_where(|path| {
            is_own(path) && (action_of(path).is_some() || local.is_some() && self.folder_setting(path).is_some())
        });
        let is_ours = |act: Act<'a>| is_own(act.step) || act.command.is_some_and(Command::is_passed_in);
        let is_judged = local.is_some() || self.has_only_artifacts();
        let commands = is_judged.then(|| self.effects(Verb::Needs, Kind::Path, is_ours)).into_iter().flatten();
        let (all_steps, found) = (self.steps(), RefCell::new(Vec::new()));
        let faults = self.attempts(steps.chain(commands), |engine, run, act, reach| {
            if reach != Truth::Yes && engine.takes(run.leg, act) != Truth::Yes {
                return None;
            }
            let (kind, path) = self.needed(engine, run, act)?;
            let missing = Search { job: self, steps: all_steps, local, is_judged, run, act, reach }
                .missing(engine, kind, path)?;
            // An unseen caller's repository is the one that is checked out.
            engine.event().filter(|event| !event.is_call())?;
            found.borrow_mut().push(missing);
            Some(found.borrow().len() - 1)
        });
        let found = found.into_inner();
        faults.into_iter().map(|fault| (found[fault.value].clone(), fault)).map(|(path, fault)| (fault, path)).collect()
    }

    /// Whether its files come from downloads whose contents are known, so that the repository's own do not matter.
    fn has_only_artifacts(&self) -> bool {
        let steps = self.steps();
        !steps.iter().any(|path| path.is_checkout)
            && steps.iter().any(|path| self.cx.downloaded_files(self.leg(), path).is_some())
    }

    /// Where the `working-directory` of a step that runs a script is written.
    pub fn folder_setting(&self, path: &StepPath<'a>) -> Option<Span> {
        let default = self.leg().job.default_folder.filter(|_| path.parent.is_none());
        path.step.run.and(path.step.folder.or(default)).map(|node| node.span())
    }

    /// The absolute path without which the act fails.
    fn needed(&self, engine: &mut Engine<'a>, run: &Run<'a>, act: Act<'a>) -> Option<(PathKind, Text<'a>)> {
        let Some(Subject::Path(role, word)) = act.subject() else {
            return Some(match action_of(act.step) {
                Some(path) => (PathKind::Action, engine.plain_path_in(engine.workspace(), path)),
                None => (PathKind::Folder, engine.working_folder(run.leg, act.step)),
            });
        };
        let path = engine.text_of(run.leg, act, word);
        let name = path.shown();
        let has_ending =
            |usage| self.cx.contract.programs.usage(usage).record.reads_endings.iter().any(|it| name.ends_with(it));
        let kind = match role {
            _ if name.starts_with('-') => return None,
            // A bare name, as in `source activate`, is looked for in `PATH`.
            PathRole::SearchedScript
                if !name.contains('/') && (!name.contains('.') || engine.may_have_own_path(run.leg, act)) =>
            {
                return None;
            }
            PathRole::Interpreted if !name.contains('.') => return None,
            PathRole::Operand(usage) if !has_ending(usage) => return None,
            PathRole::Script | PathRole::SearchedScript | PathRole::Interpreted => PathKind::Script,
            PathRole::Folder => PathKind::Folder,
            PathRole::File | PathRole::Data | PathRole::Operand(_) => PathKind::File,
        };
        let folder = if path.is_relative_path() { engine.folder(run.leg, act) } else { path };
        Some((kind, engine.path_in(folder, path)))
    }
}

/// A hidden folder at the root holds what people wrote for CI, and builds leave it alone.
pub fn is_ci_file(path: &str) -> bool {
    path.starts_with('.') && path.contains('/')
}

/// The path of a step's `./` action. One that the repository is seen to lack is an unknown callee.
fn action_of<'a>(path: &StepPath<'a>) -> Option<&'a str> {
    let uses =
        path.step.uses.as_ref().filter(|it| it.is_relative() && !matches!(it.target(), Target::Missing { .. }))?;
    uses.scalar.literal().map(str::trim)
}

struct Search<'s, 'p, 'a> {
    job: &'s JobRuns<'p, 'a>,
    steps: &'a [&'a StepPath<'a>],
    local: Option<&'s Tree<'a>>,
    /// All the files that the job starts from are known.
    is_judged: bool,
    run: &'s Run<'a>,
    act: Act<'a>,
    reach: Truth,
}

impl<'a> Search<'_, '_, 'a> {
    fn missing(&self, engine: &mut Engine<'a>, kind: PathKind, path: Text<'a>) -> Option<MissingPath<'a>> {
        let (cx, leg) = (self.job.cx, self.run.leg);
        if let Some((Root::Action, _)) = path.rooted() {
            return self.missing_beside_action(engine, kind, path);
        }
        let is_data = matches!(self.act.subject(), Some(Subject::Path(PathRole::Data, _)));
        let whole = path.in_workspace().filter(|it| !it.is_empty())?;
        if is_data && whole.contains('*') {
            return self.unmatched(engine, &whole);
        }
        if whole.contains(['*', '?', '[', '{', '$', ' ', '\n']) {
            return None;
        }
        if let Location::Repository { origin, path, .. } = engine.locate(leg, self.act.step, path)
            && cx.project.sources().presence(origin, &path) != osdc_graph::Presence::Missing
        {
            return None;
        }
        let (path, checkout, gap) = match engine.ground(leg, self.act.step, &whole)? {
            Ground::Bare => {
                let near = self.in_a_checkout(engine, &whole);
                let start = if near.is_some() { &whole } else { whole.split('/').next()? };
                let gap = Gap { start: start.to_owned(), near, ..Gap::default() };
                if !self.is_judged {
                    return None;
                }
                (whole.clone(), None, gap)
            }
            Ground::Checkout { origin, path, step } => {
                let gap = match cx.tree(origin) {
                    Some(tree) => tree.gap(&path)?,
                    None => self.other_checkouts_action(kind, origin, &path)?,
                };
                let near = self.other_checkouts_action(kind, origin, &path).and_then(|it| it.near);
                let near = near.or(gap.near.as_ref().map(|near| format!("{near}{}", &path[gap.start.len()..])));
                (path, Some((origin, step)), Gap { near, ..gap })
            }
        };
        let is_lenient =
            self.run.is_on_windows() || self.run.known_label.is_none_or(|it| it.to_lowercase().contains("mac"));
        if gap.is_spelling && is_lenient {
            return None;
        }
        let start = &whole[..whole.len() - path.len() + gap.start.len()];
        // A missing working folder is one fault, and not one for each path in it.
        let folder = self.act.command.and_then(|_| engine.folder(leg, self.act).in_workspace());
        if folder.is_some_and(|folder| osdc_graph::path_under(&folder, start).is_some()) {
            return None;
        }
        let wanted = WantedPath { cx, leg, path: &whole, start, checkout: checkout.as_ref().map(|it| it.1) };
        let asks_earlier_step = |path: &StepPath<'a>| {
            let is_left = |expr: &Expr<'a>| matches!(expr.path(), Some([it, ..]) if it.is("steps") || it.is("env"));
            path.step.condition.is_some_and(|it| matches!(it.test, Test::Expr(expr) if expr.any(is_left)))
        };
        let is_unasked = self.reach == Truth::Yes && !self.act.step.upward().any(asks_earlier_step);
        if !is_unasked && self.may_be_tested(&wanted) {
            return None;
        }
        let looks_like_source = checkout.is_some()
            && gap.start == path
            && (kind != PathKind::Folder && path.contains('.') || gap.near.is_some());
        let is_misspelt_action = kind == PathKind::Action && gap.near.is_some();
        let most = |is_source| match is_source {
            _ if is_data => Made::No,
            _ if is_misspelt_action => Made::Perhaps,
            true if is_ci_file(&path) => Made::Perhaps,
            true => Made::Conceivably,
            false if checkout.is_none() && gap.near.is_some() => Made::Conceivably,
            false => Made::No,
        };
        let made = wanted.made_before(engine, self.act, most(looks_like_source));
        // Compiling the patterns of a `.gitignore` takes long, so that is left until nothing else decides.
        let is_ignored = || checkout.and_then(|(origin, _)| cx.tree(origin)).is_some_and(|tree| tree.may_ignore(&path));
        if made > most(looks_like_source) || made > most(false) && is_ignored() {
            return None;
        }
        let made = if is_misspelt_action { made.min(Made::Conceivably) } else { made };
        let setting = self.job.folder_setting(self.act.step).filter(|_| self.act.command.is_none());
        Some(MissingPath { kind, path, checkout, near: gap.near, made, setting })
    }

    /// A pattern that matches no file of the checkout, and that the shell then hands on as it is.
    fn unmatched(&self, engine: &mut Engine<'a>, whole: &str) -> Option<MissingPath<'a>> {
        let (cx, leg) = (self.job.cx, self.run.leg);
        let is_plain = |text: &str| !text.contains(['?', '[', '{', '+', '$', ' ', '\n', '\\']) && !text.contains("**");
        let start = whole.rsplit_once('/').map_or("", |(folder, _)| folder);
        if !is_plain(whole)
            || start.contains('*')
            || self.reach != Truth::Yes
            || engine.may_be_given(leg, self.act, Need::NullGlob)
        {
            return None;
        }
        let Ground::Checkout { origin, path, step } = engine.ground(leg, self.act.step, whole)? else { return None };
        cx.tree(origin)?.dead(&path).filter(|dead| !matches!(dead, Dead::Undecided))?;
        let wanted = WantedPath { cx, leg, path: whole, start: start.split('/').next()?, checkout: Some(step) };
        let made = Some(wanted.made_before(engine, self.act, Made::No)).filter(|made| *made == Made::No)?;
        Some(MissingPath {
            kind: PathKind::File,
            path,
            checkout: Some((origin, step)),
            near: None,
            made,
            setting: None,
        })
    }

    /// A file in the folder of the running action, which builds leave alone.
    fn missing_beside_action(
        &self,
        engine: &mut Engine<'a>,
        kind: PathKind,
        path: Text<'a>,
    ) -> Option<MissingPath<'a>> {
        let (cx, leg, user) = (self.job.cx, self.run.leg, self.act.step.parent?);
        let Location::Repository { origin: Origin::Local, path, .. } = engine.locate(leg, self.act.step, path) else {
            return None;
        };
        let gap = self.local?.gap(&path).filter(|gap| !gap.is_spelling && !path.contains(['*', '?', '[', '{', ' ']))?;
        let wanted = WantedPath { cx, leg, path: &path, start: &gap.start, checkout: None };
        let so_far = self.steps.iter().take(self.act.step.position + 1);
        let is_made = so_far.map(|it| wanted.mentions_in(it)).sum::<usize>() > 1 || self.local?.may_ignore(&path);
        let near = gap.near.map(|near| format!("{near}{}", &path[gap.start.len()..]));
        let made = if near.is_some() { Made::No } else { Made::Conceivably };
        (!is_made).then_some(MissingPath {
            kind,
            path,
            checkout: Some((&Origin::Local, user)),
            near,
            made,
            setting: None,
        })
    }

    /// The same path behind the folder of a checkout that has it.
    fn in_a_checkout(&self, engine: &mut Engine<'a>, path: &str) -> Option<String> {
        let has_it =
            |origin: &Origin| self.job.cx.project.sources().presence(origin, path) == osdc_graph::Presence::File;
        let mut checkouts = engine.checkouts(self.run.leg, self.act.step).into_iter();
        checkouts
            .find_map(|it| it.origin.filter(|origin| has_it(origin)).and(it.folder))
            .map(|folder| format!("{folder}/{path}"))
    }

    /// `./name/.github/actions/x` where `.github/actions/x` is meant, which the CI files alone can show.
    fn other_checkouts_action(&self, kind: PathKind, origin: &Origin, path: &str) -> Option<Gap> {
        let (start, rest) = path.split_once("/.github/").filter(|_| kind == PathKind::Action)?;
        let meant = normalize(&format!(".github/{rest}"))?;
        let is_there = self.job.cx.project.sources().presence(origin, &meant) == osdc_graph::Presence::Folder;
        is_there.then(|| Gap { start: start.to_owned(), near: Some(meant), is_spelling: false })
    }

    /// Whether the step's condition may ask if the path is there.
    fn may_be_tested(&self, wanted: &WantedPath<'_, 'a>) -> bool {
        let hashes = |path: &StepPath<'a>| match path.step.condition.map(|condition| condition.test) {
            Some(osdc_graph::Test::Expr(expr)) => {
                expr.any(|it| matches!(it.kind, ExprKind::Call(Function::HashFiles, _)))
            }
            _ => false,
        };
        let mut earlier = self.steps.iter().take(self.act.step.position);
        self.act.step.upward().any(hashes) || earlier.any(|path| wanted.mentions_in(path) > 0)
    }
}
