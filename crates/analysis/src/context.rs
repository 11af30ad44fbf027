//! A repository, and the way to all that can be asked of it.

use std::cmp::Reverse;
use std::ops::Deref;
use std::sync::{LazyLock, Mutex, PoisonError};

use osdc_contract::{Contract, Names};
use osdc_fleet::definitions::{CLUSTERS_PATH, Definitions};
use osdc_fleet::scale_sets::ScaleSets;
use osdc_fleet::{Catalogue, Instances, Mapping};
use osdc_flow::{Caches, EventFilter, Kept, Mode, Plan, SharedWorkflows, World};
use osdc_graph::{File, Job, Loader, Origin, Project, Remote, RepoName, Role, Sources, Step, Workflow};
use osdc_report::{Files, SourceFile};
use osdc_syntax::edit::Editor;
use osdc_syntax::{Arenas, Span};
use rayon::prelude::*;

use crate::checked::Checked;
use crate::digest::Digests;
use crate::{Config, runners, scale_set_search};

/// What is known of a repository from outside its workflows.
#[derive(Clone, Default)]
pub struct Setup {
    pub name: Option<RepoName>,
    pub config: Config,
    /// Workflows and actions that are not in the usual folders.
    pub extra_files: Vec<(String, Role)>,
    /// The other repositories that the user has named, and that are at hand.
    pub others: Vec<Remote>,
    /// As `YYYY-MM-DD`. Without it, every announced last day is taken to have passed.
    pub today: Option<String>,
    pub kept: KeptScripts,
}

/// What the last analysis with a setup has left for the next. A clone starts empty.
#[derive(Default)]
pub struct KeptScripts(Mutex<Kept>);

impl KeptScripts {
    /// An analysis has it to itself, since another one may see other files.
    fn replace(&self, kept: Kept) -> Kept {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), kept)
    }
}

impl Clone for KeptScripts {
    fn clone(&self) -> Self {
        Self::default()
    }
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub project: &'a Project<'a>,
    pub contract: &'a Contract,
    pub config: &'a Config,
    /// Another thread builds it while the first files are read.
    pub catalogue: &'a (dyn Deref<Target = Catalogue> + Sync),
    /// Empty unless this repository is ci-infra, or that is at hand.
    pub definitions: &'a Definitions<'a>,
    /// The local files that are being checked. Findings elsewhere would be dropped, so nothing need look for them.
    pub focus: &'a [&'a File<'a>],
    /// What the commit that `--base` names offers to its callers.
    pub(crate) base: Option<&'a crate::base::BaseCallees>,
    pub(crate) others: &'a [Remote],
    pub(crate) today: Option<&'a str>,
    pub(crate) digests: &'a Digests,
    pub(crate) checked: &'a Mutex<Checked>,
    pub(crate) caches: &'a Caches,
    /// They are looked for when first asked for.
    pub scale_sets: &'a (dyn Deref<Target = ScaleSets> + Sync),
}

impl<'a> Context<'a> {
    /// Loads a repository and lends it to `task`.
    pub fn with<T>(sources: &dyn Sources, setup: &Setup, task: impl FnOnce(&Context<'_>) -> T) -> T {
        let (arenas, config) = (Arenas::default(), &setup.config);
        let loader = Loader::new(&arenas, sources, setup.name.clone());
        let (project, contract) = (&loader.project(), config.contract());
        for (path, role) in &setup.extra_files {
            project.add((Origin::Local, path.clone(), *role));
        }
        // A file keeps the role that it is first given, and a job may name one of these as it names any script.
        project.add_present((Origin::Local, contract.files.mapping.clone(), Role::Data));
        let (definitions, ec2_lists) =
            (&runners::definitions(project, contract), runners::ec2_lists(project, contract));
        let catalogue = &LazyLock::new(|| {
            let instances = Instances::new(&config.instances);
            let built_in = Catalogue::built_in(instances, config.runners.clone(), contract.prefixes.clone());
            runners::catalogue(project, definitions, &ec2_lists, built_in)
        });
        let kept = Some(setup.kept.replace(Kept::default())).filter(|kept| kept.serves(project));
        let caches = Caches::starting_from(kept.unwrap_or_default());
        let result = rayon::in_place_scope(|scope| {
            scope.spawn(|_| _ = LazyLock::force(catalogue));
            task(&Context {
                project,
                contract,
                config,
                catalogue,
                definitions,
                focus: &[],
                base: None,
                others: &setup.others,
                today: setup.today.as_deref(),
                digests: &Digests::default(),
                checked: &Mutex::default(),
                caches: &caches,
                scale_sets: &LazyLock::new(|| scale_set_search::find(project, setup)),
            })
        });
        setup.kept.replace(caches.into_kept());
        result
    }

    pub fn shared(&self) -> &'a SharedWorkflows {
        self.literal_world().shared()
    }

    pub fn mapping(&self) -> Option<Mapping<'a>> {
        self.literal_world().mapping()
    }

    /// Whether something whose last day is `day` still works.
    pub fn is_to_come(&self, day: &str) -> bool {
        self.today.is_some_and(|today| today <= day)
    }

    pub fn names(&self) -> &'a Names {
        &self.contract.names
    }

    /// The prefix to write in front of an OSDC name in this repository.
    pub fn usual_prefix(&self) -> &'a str {
        let prefixes = &self.contract.prefixes;
        if self.is_canary() { &prefixes.canary } else { &prefixes.usual }
    }

    pub fn is_canary(&self) -> bool {
        self.literal_world().is_canary()
    }

    /// Whether this is the repository whose reusable workflows the others call.
    pub fn serves_other_repositories(&self) -> bool {
        self.project
            .name
            .as_ref()
            .is_some_and(|name| name.as_str().eq_ignore_ascii_case(&self.contract.repositories.shared))
    }

    /// Plans every local workflow in parallel, and gives what `each` makes of each plan, in the order of the files.
    pub fn map_plans<T: Send>(
        &self,
        mode: Mode,
        filter: EventFilter,
        each: impl for<'p> Fn(&Context<'p>, &Plan<'p>) -> T + Sync,
    ) -> Vec<T> {
        let world = self.world(mode, filter);
        Self::map_workflows(self.all_workflows(), |workflow| {
            each(self, &Plan::new(&Arenas::default(), &world, workflow))
        })
    }

    /// Lends `task` the plans of all local workflows at once, as GitHub would run them.
    pub fn with_plans<T>(&self, task: impl for<'p> FnOnce(&Context<'p>, &[Plan<'p>]) -> T) -> T {
        let (arenas, world) = (Arenas::default(), self.literal_world());
        task(self, &Self::map_workflows(self.all_workflows(), |workflow| Plan::new(&arenas, &world, workflow)))
    }

    /// The same for one workflow.
    pub fn with_plan<T>(
        &self,
        workflow: &'a Workflow<'a>,
        task: impl for<'p> FnOnce(&Context<'p>, &Plan<'p>) -> T,
    ) -> T {
        task(self, &Plan::new(&Arenas::default(), &self.literal_world(), workflow))
    }

    pub fn all_workflows(&self) -> Vec<&'a Workflow<'a>> {
        self.project.read_local_files();
        self.project.local_workflows().collect()
    }

    /// Works on the workflows in parallel, and gives the results in the order of the files.
    pub fn map_workflows<T: Send>(
        mut workflows: Vec<&'a Workflow<'a>>,
        each: impl Fn(&'a Workflow<'a>) -> T + Sync,
    ) -> Vec<T> {
        // The largest go first, so that no thread is left with one at the end.
        workflows.sort_by_key(|workflow| Reverse(workflow.jobs.len()));
        let mut results: Vec<_> = workflows.into_iter().par_bridge().map(|it| (it.file, each(it))).collect();
        results.sort_by_key(|(file, _)| *file);
        results.into_iter().map(|(_, result)| result).collect()
    }

    pub fn literal_world(&self) -> World<'a> {
        self.world(Mode::Literal, EventFilter::default())
    }

    pub fn world(&self, mode: Mode, filter: EventFilter) -> World<'a> {
        World {
            project: self.project,
            contract: self.contract,
            catalogue: self.catalogue,
            scale_sets: self.scale_sets,
            caches: self.caches,
            mode,
            filter,
        }
    }

    /// The files that have been read so far, as reports want them.
    pub fn files(&self) -> Files<'a> {
        let source = |(origin, path, text): (&'a Origin, _, _)| {
            let remote = match origin {
                Origin::Local => None,
                Origin::Remote(remote) => Some((remote.repo.as_str(), remote.git_ref.as_str())),
            };
            SourceFile::new(path, remote, text)
        };
        Files(self.project.texts().map(source).collect())
    }

    /// Whether the fleet's definitions are this repository's own.
    pub fn defines_fleet(&self) -> bool {
        self.project.sources().presence(&Origin::Local, CLUSTERS_PATH) == osdc_graph::Presence::File
    }

    pub fn file_at(&self, span: Span) -> &'a File<'a> {
        self.project.file(span.file)
    }

    pub fn job_at(&self, span: Span) -> Option<&'a Job<'a>> {
        self.file_at(span).workflow()?.job_at(span)
    }

    /// The steps of the job that holds a span of `file`, or else all those of that file.
    pub(crate) fn steps_beside(&self, file: &'a File<'a>, span: Span) -> Vec<&'a Step<'a>> {
        match self.job_at(span) {
            Some(job) => job.steps.iter().collect(),
            None => file.steps().collect(),
        }
    }

    pub fn is_local(&self, span: Span) -> bool {
        self.file_at(span).is_local()
    }

    pub fn editor_at(&self, span: Span) -> Editor<'a, 'a> {
        self.file_at(span).editor()
    }
}
