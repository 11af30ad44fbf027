//! Finds the repository, its name and its config, and which of its files were asked for.

pub mod members;
mod name;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, bail};
use osdc_analysis::{Config, Context, Setup, Targets};
use osdc_graph::{File, MAX_FILE_BYTES, Presence, Role, WORKFLOW_FOLDER};

use crate::args::Global;
use crate::sources::{Disk, Folder};
use crate::{git, output};

pub struct Repository {
    pub disk: Disk,
    pub setup: Setup,
    pub targets: Targets,
}

impl Repository {
    /// With no paths, opens the whole repository that holds the working directory.
    pub fn open(paths: &[PathBuf], global: &Global) -> Result<Self> {
        let paths: Vec<PathBuf> = paths.iter().map(|path| absolute(path)).collect::<Result<_>>()?;
        let root = root_of(paths.first().unwrap_or(&absolute(Path::new("."))?));
        let local = Folder::open(&root).with_context(|| format!("cannot open `{}`", root.display()))?;
        let config = read_config(&local).map_err(|cause| anyhow!("in {}: {cause}", Config::PATH))?;
        let name = match (&global.repo, &config.repo) {
            (Some(name), _) => Some(name.clone()),
            (None, Some(name)) => Some(name.parse().map_err(|cause| anyhow!("in {}: {cause}", Config::PATH))?),
            (None, None) => name::detect(&root),
        };
        let disk = Disk::new(local, other_repositories(&root, &config, global)?);
        let others = members::at_hand(&config, &disk, name.as_ref());
        let today = crate::sources::day_at(std::time::SystemTime::now());
        let mut repository = Self {
            disk,
            setup: Setup { name, config, others, today, ..Setup::default() },
            targets: Targets::default(),
        };
        for path in &paths {
            repository.add_target(path)?;
        }
        repository.targets.0.extend(paths.is_empty().then(String::new));
        Ok(repository)
    }

    /// Like [`Self::open`], but a workflow may also be given by its file name alone, or by its `name`.
    pub fn open_workflows(workflows: &[PathBuf], global: &Global) -> Result<Self> {
        let folder = root_of(&absolute(Path::new("."))?).join(WORKFLOW_FOLDER);
        let locate = |given: &PathBuf| {
            let with_ending = |ending| folder.join(format!("{}.{ending}", given.display()));
            let places = [given.clone(), folder.join(given), with_ending("yml"), with_ending("yaml")];
            let same_stem = ["yml", "yaml"].map(|ending| folder.join(given).with_extension(ending));
            let same_stem = same_stem.into_iter().filter(|_| osdc_graph::is_yaml(&given.to_string_lossy()));
            let found = places.into_iter().chain(same_stem).find(|place| place.symlink_metadata().is_ok());
            found.map_or_else(|| Self::open(&[], global)?.workflow_named(&given.to_string_lossy()), Ok)
        };
        Self::open(&workflows.iter().map(locate).collect::<Result<Vec<_>>>()?, global)
    }

    fn workflow_named(&self, name: &str) -> Result<PathBuf> {
        Context::with(&self.disk, &self.setup, |cx| {
            let workflows = cx.all_workflows();
            let named = workflows.iter().filter(|it| it.name().is_some_and(|own| own.eq_ignore_ascii_case(name)));
            let files: Vec<&File<'_>> = named.map(|it| cx.project.file(it.file)).collect();
            match files[..] {
                [only] => Ok(self.root().join(&only.path)),
                [] => {
                    let known = workflows.iter().map(|it| cx.project.file(it.file).name());
                    let last = name.rsplit('/').next().unwrap_or_default();
                    bail!("there is no workflow `{name}`{}", output::hint(last, known))
                }
                _ => {
                    let names: Vec<&str> = files.iter().map(|file| file.name()).collect();
                    bail!("several workflows are named `{name}`; choose one of `{}`", names.join("`, `"))
                }
            }
        })
    }

    pub fn root(&self) -> &Path {
        self.disk.local.root()
    }

    /// Gives for a file's path the one that GitHub knows it by: from the top of the work tree, and past any link.
    pub fn paths_in_git(&self) -> impl Fn(&str) -> Option<String> {
        // Without git, `actions/checkout` unpacks an archive.
        let workspace = || Path::new(&std::env::var_os("GITHUB_WORKSPACE")?).canonicalize().ok();
        let top = git::work_tree(self.root()).or_else(workspace).filter(|top| self.root().starts_with(top));
        move |path| {
            let real = self.disk.local.locate(path).ok().and_then(|(real, _)| real.canonicalize().ok());
            relative(top.as_deref().unwrap_or(self.root()), &real.unwrap_or_else(|| self.root().join(path)))
        }
    }

    fn add_target(&mut self, path: &Path) -> Result<()> {
        let Some(relative) = relative(self.root(), path).filter(|_| root_of(path) == self.root()) else {
            bail!(
                "`{}` is not part of the repository `{}`; lint one repository at a time",
                path.display(),
                self.root().display()
            );
        };

        let has_jobs = || {
            let bytes = self.disk.local.read(&relative, MAX_FILE_BYTES).unwrap_or_default();
            bytes.split(|byte| *byte == b'\n').any(|line| line.starts_with(b"jobs:"))
        };
        if is_action_file(path) {
            self.setup.extra_files.push((relative.clone(), Role::Action));
        } else if is_yaml(path) && !relative.starts_with(WORKFLOW_FOLDER) && (!is_root(self.root()) || has_jobs()) {
            self.setup.extra_files.push((relative.clone(), Role::Workflow));
        }
        self.targets.0.push(relative);
        Ok(())
    }

    pub fn wants(&self, file: &File<'_>) -> bool {
        self.targets.includes(file)
    }
}

fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "yml" || extension == "yaml")
}

pub fn is_action_file(path: &Path) -> bool {
    is_yaml(path)
        && path.file_stem().is_some_and(|stem| stem == "action")
        && !path.parent().is_some_and(|folder| folder.ends_with(WORKFLOW_FOLDER))
}

/// `path` from `root`, with `/`.
fn relative(root: &Path, path: &Path) -> Option<String> {
    Some(path.strip_prefix(root).ok()?.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"))
}

/// The root of the repository that holds a file, and the path from there. The file need not have been saved yet.
pub fn place_of_buffer(path: &Path) -> Option<(PathBuf, String)> {
    let folder = path.ancestors().skip(1).find(|folder| folder.is_dir())?;
    let path = folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?);
    let root = Some(root_of(&path)).filter(|root| is_root(root))?;
    relative(&root, &path).map(|relative| (root, relative))
}

/// Resolves links in the folders above a file, but not the file itself: a broken link is a finding.
fn absolute(path: &Path) -> Result<PathBuf> {
    let resolved = match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) if !path.is_dir() => {
            let parent = if parent.as_os_str().is_empty() { Path::new(".") } else { parent };
            path.symlink_metadata().and_then(|_| parent.canonicalize()).map(|parent| parent.join(name))
        }
        _ => path.canonicalize(),
    };
    resolved.with_context(|| format!("cannot open `{}`", path.display()))
}

fn is_root(folder: &Path) -> bool {
    [".github", ".git", "osdc/clusters.yaml"].iter().any(|mark| folder.join(mark).exists())
}

/// A file in no repository is linted as if its folder were one.
fn root_of(path: &Path) -> PathBuf {
    let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
    folder.ancestors().find(|folder| is_root(folder)).unwrap_or(folder).to_owned()
}

fn read_config(root: &Folder) -> Result<Config, String> {
    if root.presence(Config::PATH) == Presence::Missing {
        return Ok(Config::default());
    }
    let bytes = root.read(Config::PATH, MAX_FILE_BYTES).map_err(|error| error.to_string())?;
    let config = Config::parse(&osdc_syntax::decode(bytes)?.0)?;
    for (origin, path) in config.runners.scale_sets.iter().map(|entry| osdc_analysis::named_file(entry)) {
        if origin == osdc_graph::Origin::Local && root.presence(path) != Presence::File {
            return Err(format!("`runners.scale-sets` names `{path}`, which is no file of this repository"));
        }
    }
    osdc_lints::Selection::new(&config).map(|_| config)
}

fn other_repositories(root: &Path, config: &Config, global: &Global) -> Result<BTreeMap<osdc_graph::RepoName, Folder>> {
    let mut folders = BTreeMap::new();
    for (name, folder) in &config.with {
        let name = name.parse().map_err(|cause| anyhow!("in {}: {cause}", Config::PATH))?;
        // The config is shared, and not everyone has every checkout. What is absent is counted as unresolved.
        folders.extend(Folder::open(&root.join(folder)).ok().map(|folder| (name, folder)));
    }
    for (name, folder) in &global.with {
        let opened =
            Folder::open(folder).with_context(|| format!("--with {name}: cannot open `{}`", folder.display()))?;
        folders.insert(name.clone(), opened);
    }
    Ok(folders)
}
