//! Runs the `git` program.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

pub struct Git<'g> {
    pub folder: &'g Path,
    pub deadline: Option<Instant>,
    /// It works on a repository of our own, so the variables that git sets for a hook must not redirect it.
    pub is_scratch: bool,
}

impl Git<'_> {
    /// Its standard output. The streams are files, so a helper that outlives git cannot keep us waiting.
    pub fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let (mut stdin, stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
        stdin.write_all(input).and_then(|()| stdin.rewind())?;
        let mut command = Command::new("git");
        command.current_dir(self.folder).args(arguments).env("GIT_TERMINAL_PROMPT", "0");
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"].into_iter().filter(|_| self.is_scratch) {
            command.env_remove(variable);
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
}

fn contents(mut file: File) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes))?;
    Ok(bytes)
}
