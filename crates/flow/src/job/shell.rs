//! Which shell runs a step.

use osdc_graph::Job;
use osdc_steps::Options;
use osdc_syntax::yaml::{Node, Scalar};

use crate::{Engine, Leg, StepPath};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepShell {
    /// None is named, which means `bash -e` on a machine and `sh -e` in a container.
    Default,
    Sh,
    Bash,
    /// Python, PowerShell and the like.
    Other,
    Unknown,
}

/// A composite action's steps do not get the job's defaults.
fn setting<'a>(job: &Job<'a>, path: &StepPath<'a>) -> Option<&'a Scalar<'a>> {
    path.step.shell.or(job.default_shell.filter(|_| path.parent.is_none()))
}

/// Whether a step that always runs has a shell that only Windows has, where a job cannot have a container.
pub(crate) fn needs_windows(job: &Job<'_>) -> bool {
    let mut shells =
        job.steps.iter().filter(|step| step.condition.is_none()).filter_map(|it| it.shell.or(job.default_shell));
    shells.any(|shell| shell.is("cmd") || shell.is("powershell"))
}

impl StepShell {
    /// What `shell: bash` stands for.
    pub const STRICT: Options = Options { errexit: true, pipefail: true, nounset: false };

    /// The shell that a step runs, with its options: its `run`, or the input that its action runs.
    pub fn script<'a>(job: &Job<'a>, path: &StepPath<'a>) -> Option<(&'a Scalar<'a>, Options)> {
        let Some(script) = path.step.run else {
            let script = path.step.input(path.facts.get(|it| it.runs.as_ref())?)?.value.scalar()?;
            let shell =
                path.step.input("shell").map_or(Self::Bash, |it| Self::named(it.value.text().unwrap_or_default()));
            return shell.may_be_posix().then_some((script, Options::default()));
        };
        let options = match setting(job, path).and_then(Scalar::literal).map(str::trim) {
            Some(line) if !Self::named(line).may_be_posix() => return None,
            Some("bash") => Self::STRICT,
            Some(line) if line != "sh" => Options::of_line(line),
            _ => Options { errexit: true, ..Options::default() },
        };
        Some((script, options))
    }

    pub fn named(command: &str) -> Self {
        match command.split_whitespace().find(|word| !word.ends_with("env")).and_then(|it| it.rsplit('/').next()) {
            Some("bash") => Self::Bash,
            Some("sh") => Self::Sh,
            _ => Self::Other,
        }
    }

    /// Before its expressions are evaluated.
    pub fn as_written<'a>(job: &Job<'a>, path: &StepPath<'a>) -> Self {
        setting(job, path).map_or(Self::Default, |scalar| scalar.literal().map_or(Self::Unknown, Self::named))
    }

    pub fn may_be_sh(self) -> bool {
        matches!(self, Self::Default | Self::Sh | Self::Unknown)
    }

    pub fn may_be_posix(self) -> bool {
        self != Self::Other
    }
}

impl<'a> Engine<'a> {
    pub fn shell(&mut self, leg: Leg<'a>, path: &'a StepPath<'a>) -> StepShell {
        let Some(scalar) = setting(leg.job, path) else { return StepShell::Default };
        let value = self.value(leg, Some(path), Node::Scalar(scalar));
        self.text(value).known().map_or(StepShell::Unknown, |command| StepShell::named(&command))
    }
}
