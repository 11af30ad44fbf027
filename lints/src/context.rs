//! All that is known about a repository before any rule runs.

use osdc_flow::{Contract, EventFilter, Mode, Plan, World};
use osdc_graph::{File, Origin, Presence, Project, RepoName, Role, Sources, Workflow};
use osdc_report::{Files, SourceFile};
use osdc_syntax::edit::Editor;
use osdc_syntax::{Arenas, Span};
use rayon::prelude::*;

use crate::playbook::toolchain::BUILD_SCRIPT;
use crate::rules::triggers::dead_ciflow_tag as ciflow;
use crate::{Config, fleet_users, runners};
use std::cmp::Reverse;

use osdc_fleet::definitions::{CLUSTERS_PATH, Definitions};
use osdc_fleet::{Catalogue, Instances};

/// What is known of a repository from outside its workflows.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    pub name: Option<RepoName>,
    pub config: Config,
    /// Workflows and actions that are not in the usual folders.
    pub extra_files: Vec<(String, Role)>,
    /// The repositories that the user has given as folders.
    pub others: Vec<RepoName>,
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub project: &'a Project<'a>,
    pub contract: &'a Contract<'a>,
    pub config: &'a Config,
    pub catalogue: &'a Catalogue,
    /// Empty unless this repository is ci-infra, or that is at hand.
    pub definitions: &'a Definitions<'a>,
    pub(crate) others: &'a [RepoName],
}

impl<'a> Context<'a> {
    /// Loads a repository and lends it to `task`.
    pub fn with<T>(sources: &dyn Sources, setup: &Setup, task: impl FnOnce(&Context<'_>) -> T) -> T {
        let arenas = Arenas::default();
        let mut extra = Contract::files();
        extra.push((Origin::Local, BUILD_SCRIPT.to_owned(), Role::Text));
        extra.push((Origin::Local, ciflow::PROBOT_PATH.to_owned(), Role::Data));
        extra.extend(runners::files(sources, setup.name.as_ref()));
        if sources.presence(&Origin::Local, CLUSTERS_PATH) == Presence::File {
            extra.extend(fleet_users::files(sources, &setup.others));
        }
        extra.retain(|(origin, path, _)| sources.presence(origin, path) == Presence::File);
        extra.extend(setup.extra_files.iter().map(|(path, role)| (Origin::Local, path.clone(), *role)));
        let (project, built_in) = rayon::join(
            || Project::load(&arenas, sources, setup.name.clone(), extra),
            || Catalogue::built_in(Instances::new(&setup.config.instances), setup.config.runners.clone()),
        );
        let contract = Contract::read(&project);
        let definitions = runners::definitions(&project);
        let catalogue = runners::updated(built_in, &project, &definitions);
        task(&Context {
            project: &project,
            contract: &contract,
            config: &setup.config,
            catalogue: &catalogue,
            definitions: &definitions,
            others: &setup.others,
        })
    }

    /// Plans every local workflow in parallel, and gives what `each` makes of each plan, in the order of the files.
    pub fn map_plans<T: Send>(
        &self,
        mode: Mode,
        filter: EventFilter,
        each: impl for<'p> Fn(&Context<'p>, &Plan<'p>) -> T + Sync,
    ) -> Vec<T> {
        let world = self.world(mode, filter);
        self.map_workflows(|workflow| each(self, &Plan::new(&Arenas::default(), &world, workflow)))
    }

    /// Lends `task` the plans of all local workflows at once, as GitHub would run them.
    pub fn with_plans<T>(&self, task: impl for<'p> FnOnce(&Context<'p>, &[Plan<'p>]) -> T) -> T {
        let (arenas, world) = (Arenas::default(), self.world(Mode::Literal, EventFilter::default()));
        task(self, &self.map_workflows(|workflow| Plan::new(&arenas, &world, workflow)))
    }

    pub(crate) fn map_workflows<T: Send>(&self, each: impl Fn(&'a Workflow<'a>) -> T + Sync) -> Vec<T> {
        let mut workflows: Vec<&Workflow<'_>> = self.project.local_workflows().collect();
        // The largest go first, so that no thread is left with one at the end.
        workflows.sort_by_key(|workflow| Reverse(workflow.jobs.len()));
        let mut results: Vec<_> = workflows.into_iter().par_bridge().map(|it| (it.file, each(it))).collect();
        results.sort_by_key(|(file, _)| *file);
        results.into_iter().map(|(_, result)| result).collect()
    }

    pub(crate) fn world(&self, mode: Mode, filter: EventFilter) -> World<'a> {
        World { project: self.project, contract: self.contract, mode, filter }
    }

    /// The files, as reports want them.
    pub fn files(&self) -> Files<'a> {
        let source = |file: &'a File<'a>| {
            let remote = match &file.origin {
                Origin::Local => None,
                Origin::Remote(remote) => Some((remote.repo.as_str(), remote.git_ref.as_str())),
            };
            SourceFile::new(&file.path, remote, file.text)
        };
        Files(self.project.files().iter().map(source).collect())
    }

    /// The `edited` local files, and those that use them at any depth.
    pub fn affected_by(&self, edited: &dyn Fn(&File<'_>) -> bool) -> Vec<&'a File<'a>> {
        let files = self.project.files();
        // Any workflow may depend on data such as `arc.yaml`.
        let is_data_edited = files.iter().any(|file| edited(file) && matches!(file.role, Role::Data | Role::Text));
        let mut affected: Vec<bool> = files.iter().map(|file| is_data_edited || edited(file)).collect();
        let uses_any =
            |file: &File<'_>, affected: &[bool]| file.uses().filter_map(|it| it.file()).any(|it| affected[it.index()]);
        while let users @ [_, ..] =
            &files.iter().filter(|it| !affected[it.id.index()] && uses_any(it, &affected)).collect::<Vec<_>>()[..]
        {
            users.iter().for_each(|user| affected[user.id.index()] = true);
        }
        self.project.local_files().filter(|file| affected[file.id.index()]).collect()
    }

    /// Whether the fleet's definitions are this repository's own.
    pub(crate) fn defines_fleet(&self) -> bool {
        self.project.find(&Origin::Local, CLUSTERS_PATH).is_some()
    }

    pub fn file_at(&self, span: Span) -> &'a File<'a> {
        self.project.file(span.file)
    }

    pub fn is_local(&self, span: Span) -> bool {
        self.file_at(span).is_local()
    }

    pub fn editor_at(&self, span: Span) -> Editor<'a, 'a> {
        self.file_at(span).editor()
    }
}
