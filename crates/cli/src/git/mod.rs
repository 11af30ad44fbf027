//! Runs the `git` program.

mod changes;
pub mod files;

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, bail};

/// Git sets these for a hook. They are meant for the folder that the hook starts in.
const PLACING_VARIABLES: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"];

static TRUSTED: OnceLock<PathBuf> = OnceLock::new();

/// Lets git work in the repositories under a folder, whoever owns them. Elsewhere its check protects the user.
pub fn trust(folder: &Path) {
    _ = folder.canonicalize().map(|folder| TRUSTED.set(folder));
}

pub struct Git<'g> {
    pub folder: &'g Path,
    pub deadline: Option<Instant>,
    /// It works on a repository of our own, which no variable may redirect.
    pub is_scratch: bool,
}

impl Git<'_> {
    /// Its standard output. The streams are files, so a helper that outlives git cannot keep us waiting.
    pub fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let (mut stdin, stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
        stdin.write_all(input).and_then(|()| stdin.rewind())?;
        let mut command = Command::new("git");
        if let Some(top) =
            TRUSTED.get().and_then(|trusted| folder_with_git(self.folder).filter(|top| top.starts_with(trusted)))
        {
            let mut setting = std::ffi::OsString::from("safe.directory=");
            setting.push(top);
            command.arg("-c").arg(setting);
        }
        command.current_dir(self.folder).args(arguments).env("GIT_TERMINAL_PROMPT", "0");
        for variable in PLACING_VARIABLES {
            command.env_remove(variable);
        }
        if let Some((git_dir, top)) = named_repository(self.folder).filter(|_| !self.is_scratch) {
            command.env("GIT_DIR", git_dir).env("GIT_WORK_TREE", top);
        }
        command.stdin(Stdio::from(stdin)).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let mut child = command.spawn().context("cannot start `git`; is it installed?")?;
        while let Some(deadline) = self.deadline
            && child.try_wait()?.is_none()
        {
            if Instant::now() > deadline {
                child.kill().and_then(|()| child.wait())?;
                bail!("timed out");
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        if !child.wait()?.success() {
            let complaint = String::from_utf8_lossy(&contents(stderr)?).into_owned();
            let fatal = complaint.lines().find_map(|line| line.strip_prefix("fatal: "));
            bail!("{}", fatal.or(complaint.lines().last()).unwrap_or("git failed"));
        }
        contents(stdout)
    }

    /// When `HEAD` was committed.
    pub fn commit_time(&self) -> Option<SystemTime> {
        let seconds = self.run(&["log", "-1", "--no-show-signature", "--format=%ct"], b"").ok()?;
        UNIX_EPOCH.checked_add(Duration::from_secs(str::from_utf8(&seconds).ok()?.trim().parse().ok()?))
    }
}

/// The top of the work tree that holds `folder`, found without starting git.
pub fn work_tree(folder: &Path) -> Option<PathBuf> {
    named_repository(folder).map(|(_, top)| top).or_else(|| folder_with_git(folder).map(Path::to_owned))
}

fn folder_with_git(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// `GIT_DIR` and its work tree, unless `folder` belongs to another repository or can find this one by itself.
fn named_repository(folder: &Path) -> Option<(PathBuf, PathBuf)> {
    let variable = |name| Path::new(&std::env::var_os(name)?).canonicalize().ok();
    let git_dir = variable("GIT_DIR")?;
    let top = match (variable("GIT_WORK_TREE"), folder_with_git(folder)) {
        (Some(top), found) => Some(top).filter(|top| found.is_none_or(|found| top.starts_with(found)))?,
        (None, Some(_)) => return None,
        (None, None) => {
            Path::new(".").canonicalize().ok().filter(|it| folder.starts_with(it)).unwrap_or(folder.to_owned())
        }
    };
    folder.starts_with(&top).then_some((git_dir, top))
}

fn contents(mut file: File) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes))?;
    Ok(bytes)
}
