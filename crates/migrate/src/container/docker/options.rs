//! Reads the options of `docker run` and `docker exec`. Each is translated, known to be harmless, or holds the job back.

use osdc_contract::Contract;
use osdc_steps::Unwrapped;
use osdc_syntax::shell::Word;

use crate::work::{Progress, hold};

const WORKSPACE: [&str; 3] = ["$GITHUB_WORKSPACE", "${GITHUB_WORKSPACE}", "${{github.workspace}}"];
const HERE: [&str; 3] = ["$PWD", "${PWD}", "$(pwd)"];
/// What may follow the target of a mount, and changes nothing for a folder that is simply there.
const MOUNT_MODES: [&str; 5] = ["", "rw", "z", "Z", "cached"];

#[derive(Default)]
pub(super) struct DockerOptions<'c> {
    /// Each `NAME=value`, as written.
    pub variables: Vec<String>,
    /// Where the workspace is mounted.
    pub mount: Option<String>,
    /// It is the shell's own folder that is mounted, which may be one inside the workspace.
    pub mounts_here: bool,
    pub folder: Option<String>,
    pub is_detached: bool,
    pub is_interactive: bool,
    /// It had all of the machine's shared memory.
    pub shares_memory: bool,
    /// The image or the container, then the command.
    pub operands: &'c [Word],
}

pub(super) fn tangled<T>(what: &str) -> Progress<T> {
    hold(format!("its Docker commands are too tangled to unwrap: {what}"))
}

/// Whether a path means the same inside the container and outside it.
pub(super) fn is_same_place(mount: &str) -> bool {
    WORKSPACE.contains(&mount) || HERE.contains(&mount)
}

impl<'c> DockerOptions<'c> {
    pub fn read(command: Unwrapped<'c>, text: &str, contract: &Contract) -> Progress<Self> {
        let (mut options, mut rest) = (Self::default(), command.words.get(2..).unwrap_or_default());
        while let [word, after @ ..] = rest {
            let written = word.range.of(text);
            let is_gpu_flag = word.variables().any(|name| name.starts_with(&contract.migration.steps.gpu_flag));
            if !written.starts_with('-') && !is_gpu_flag {
                break;
            }
            rest = after;
            if is_gpu_flag || options.take_flag(written) {
                continue;
            }
            match (written.split_once('='), after) {
                (Some((option, value)), _) => options.take(option, value, contract)?,
                (None, [value, after @ ..]) => {
                    rest = after;
                    options.take(written, value.range.of(text), contract)?;
                }
                (None, []) => return tangled(&format!("`{written}`")),
            }
        }
        if options.folder.is_some() && options.folder != options.mount && command.is("docker run") {
            return tangled("it works in a folder other than the workspace");
        }
        Ok(Self { operands: rest, ..options })
    }

    /// Says whether it is an option that takes no value and that is known.
    fn take_flag(&mut self, written: &str) -> bool {
        let letters =
            written.strip_prefix('-').filter(|it| !it.is_empty() && it.chars().all(|flag| "ditq".contains(flag)));
        self.is_detached |= written == "--detach" || letters.is_some_and(|it| it.contains('d'));
        self.is_interactive |= written == "--interactive" || letters.is_some_and(|it| it.contains('i'));
        letters.is_some() || matches!(written, "--detach" | "--interactive" | "--rm" | "--tty" | "--init" | "--quiet")
    }

    fn take(&mut self, option: &str, value: &str, contract: &Contract) -> Progress {
        let plain = value.replace(['"', '\'', ' '], "");
        let starts_with_name = |text: &str| text.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_');
        match (option, plain.as_str()) {
            // The command now gets all of the step's variables.
            ("-e" | "--env", name) if !name.contains('=') && starts_with_name(name) => {}
            ("-e" | "--env", _) if starts_with_name(value) => self.variables.push(value.to_owned()),
            ("-e" | "--env", _) if value.starts_with(['"', '\'']) && starts_with_name(&plain) => {
                self.variables.push(value[1..].replacen('=', &format!("={}", &value[..1]), 1));
            }
            ("-w" | "--workdir", _) => self.folder = Some(plain),
            ("-v" | "--volume", mount) if self.take_mount(mount) => {}
            ("--shm-size", size) if contract.pod.has_shared_memory(size) == Some(true) => {}
            ("--shm-size", _) => {
                let most = contract.pod.shared_memory_gib;
                return hold(format!("it asks for `--shm-size {value}`, and a pod has {most} GiB"));
            }
            ("--ipc", "host") => self.shares_memory = true,
            // A pod has all the GPUs of its label, and no filter on system calls unless it asks for one.
            ("--name" | "--pull", _) | ("--gpus", "all") | ("--security-opt", "seccomp=unconfined") => {}
            _ => return hold(format!("its container has `{option} {value}`, for which a pod has no counterpart")),
        }
        Ok(())
    }

    /// Says whether it is the one mount of the workspace.
    fn take_mount(&mut self, mount: &str) -> bool {
        let mut parts = mount.splitn(3, ':');
        let (source, target, mode) = (parts.next().unwrap_or_default(), parts.next(), parts.next().unwrap_or_default());
        if !is_same_place(source) || !MOUNT_MODES.contains(&mode) || self.mount.is_some() {
            return false;
        }
        (self.mounts_here, self.mount) = (HERE.contains(&source), target.map(String::from));
        self.mount.is_some()
    }
}
