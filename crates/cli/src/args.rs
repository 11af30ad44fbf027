//! The command line.

use std::path::PathBuf;

use clap::{Args, ColorChoice, Parser, Subcommand, ValueEnum};
use osdc_fleet::{Arch, Gpu};
use osdc_graph::RepoName;
use osdc_report::{Format, Severity};

const EXAMPLES: &str = "\
Examples:
  osdc-lint                                  Lint the repository that you are in
  osdc-lint .github/workflows/pull.yml       Lint one file
  osdc-lint --base origin/main...            Report only what your branch adds
  osdc-lint --fix                            Mend what has one right answer
  osdc-lint migrate pull.yml --to dial-up    Move a workflow to OSDC
  osdc-lint plan pull.yml                    Show where each job will run
  osdc-lint explain mixed-pattern            Read about a rule

Exit status: 0 if nothing is at or above --fail-on, 1 if something is, 2 if the command fails.";

pub const DEFAULT_GIT_URL: &str = "https://github.com/{owner}/{name}";
pub const DEFAULT_TIMEOUT_SECONDS: u32 = 120;

/// Lints GitHub Actions workflows that run on OSDC, PyTorch's Kubernetes-hosted runners, or on any other ARC fleet.
#[derive(Debug, Parser)]
#[command(name = "osdc-lint", version, after_help = EXAMPLES, max_term_width = 110)]
pub struct CommandLine {
    #[command(subcommand)]
    pub command: Option<CommandArgs>,
    #[command(flatten)]
    pub lint: LintArgs,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Global {
    /// Which repository this is [default: the config, GITHUB_REPOSITORY, or the git remotes]
    #[arg(long, global = true, value_name = "OWNER/NAME")]
    pub repo: Option<RepoName>,
    /// Read another repository from a checkout or a plain folder; repeatable
    #[arg(long, global = true, value_name = "OWNER/NAME=DIR", value_parser = other_repository)]
    pub with: Vec<(RepoName, PathBuf)>,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
}

#[derive(Debug, Subcommand)]
pub enum CommandArgs {
    /// Check workflows and actions (the default)
    Lint(LintArgs),
    /// Show where each job runs: its label, hardware and image in each scenario
    Plan(PlanArgs),
    /// Say whether a workflow or a job starts for an event, and quote what decides that
    Why(WhyArgs),
    /// Show how far the migration has come, and what blocks the rest
    Status(StatusArgs),
    /// List the jobs that run on a label, a pool or a GPU, in all the repositories at hand
    Usage(UsageArgs),
    /// Move jobs to OSDC by one of the playbooks
    Migrate(MigrateArgs),
    /// Explain a runner label, or list the smallest that meet a need
    Label(LabelArgs),
    /// Fetch the other repositories that the workflows use; linting itself never uses the network
    Sync(SyncArgs),
    /// Rewrite a config that an earlier version has read, so that it uses the present keys
    Upgrade,
    /// List the rules
    Rules {
        /// Print them as the manual's page of rules
        #[arg(long)]
        markdown: bool,
    },
    /// Show a rule's page
    Explain {
        /// A rule's id, as `osdc-lint rules` lists it
        rule: String,
    },
    /// Serve an editor, over standard input and output
    Server,
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  osdc-lint completions bash > ~/.local/share/bash-completion/completions/osdc-lint"
    )]
    Completions { shell: clap_complete::Shell },
    /// The step of `action.yml`, which takes its inputs from the environment
    #[command(hide = true)]
    Action,
}

#[derive(Debug, Default, PartialEq, Args)]
pub struct LintArgs {
    /// A repository, folder or file, or @FILE listing them [default: the repository that you are in]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// How to print the findings [default: pretty]
    #[arg(long, value_enum)]
    pub format: Option<LintFormat>,
    /// Write the findings to a file
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Run only these rules or groups; `all` includes those that are off by default
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    pub select: Vec<String>,
    /// Leave out these rules or groups
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    pub ignore: Vec<String>,
    /// The least severity that makes the exit status 1 [default: warning]
    #[arg(long, value_enum, value_name = "SEVERITY")]
    pub fail_on: Option<Threshold>,
    /// Exit with 0 even if there are findings
    #[arg(long)]
    pub exit_zero: bool,
    /// Report only what is new since this commit; `REV...` means since your branch left it
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// Also report on the files that depend on the given ones
    #[arg(long)]
    pub with_callers: bool,
    /// Apply the safe fixes, and report what is left
    #[arg(long)]
    pub fix: bool,
    /// Include the fixes that can change which jobs run, or what they may access
    #[arg(long)]
    pub unsafe_fixes: bool,
    /// Write an ignore comment for each finding, so that the repository starts clean
    #[arg(long, conflicts_with_all = ["fix", "unsafe_fixes"])]
    pub add_ignores: bool,
    /// Print the fixes, or the comments of --add-ignores, as a patch, and change no file
    #[arg(long)]
    pub diff: bool,
}

#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  osdc-lint migrate pull.yml --to dial-up --diff\n  osdc-lint migrate .github/workflows --to container\n  osdc-lint migrate trunk.yml --to opt-in --job linux-build"
)]
pub struct MigrateArgs {
    /// Workflows by path or file name, or a folder of them
    #[arg(value_name = "WORKFLOW", required = true)]
    pub workflows: Vec<PathBuf>,
    /// The playbook
    #[arg(long, value_enum, value_name = "PLAYBOOK")]
    pub to: MigrateTo,
    /// Only this job, with the build and tests that belong to it; repeatable
    #[arg(long, value_name = "ID")]
    pub job: Vec<String>,
    /// Take labels from a file like arc.yaml, or write `first-generation` for the `a.` labels
    #[arg(long, value_name = "FILE")]
    pub mapping: Option<PathBuf>,
    /// Do not list the changes of `--to container` at the top of each file
    #[arg(long)]
    pub no_comment: bool,
    /// Print the changes as a patch, and change no file
    #[arg(long)]
    pub diff: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum MigrateTo {
    /// Let the determinator choose between EC2 and OSDC on each run
    DialUp,
    /// Always take the OSDC lane of the shared workflows
    OptIn,
    /// Finish a caller, once the shared workflows have dropped `use-arc`
    OsdcOnly,
    /// Run a standalone job, or a call of linux_job_v2.yml, in a pod
    Container,
}

#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  osdc-lint plan pull.yml\n  osdc-lint plan --event pull_request --ref main --changed README.md\n  osdc-lint plan --ref refs/tags/ciflow/trunk/1\n  osdc-lint plan --base origin/main"
)]
pub struct PlanArgs {
    /// A repository, or workflows by path or file name [default: all of the repository that you are in]
    #[arg(value_name = "WORKFLOW")]
    pub workflows: Vec<PathBuf>,
    /// Only this top-level job; repeatable
    #[arg(long, value_name = "ID")]
    pub job: Vec<String>,

    /// Show what has changed since this commit, and the jobs and hardware that this adds
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// How to print it [default: table, or markdown with --base]
    #[arg(long, value_enum)]
    pub format: Option<PlanFormat>,
    #[command(flatten)]
    pub event: EventArgs,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "The event")]
pub struct EventArgs {
    /// Such as `push` [default: `push` with --ref, and else `pull_request` where one event is needed]
    #[arg(long = "event", value_name = "NAME")]
    pub name: Option<String>,
    /// The branch, or `refs/tags/TAG`; for a pull request, its base branch
    #[arg(long = "ref", value_name = "REF")]
    pub git_ref: Option<String>,
    /// A file that it changes; repeatable
    #[arg(long, value_name = "FILE")]
    pub changed: Vec<PathBuf>,
    /// It changes all that differs since your branch left this commit, committed or not
    #[arg(long, value_name = "REV")]
    pub changed_since: Option<String>,
    /// A label of the pull request; repeatable
    #[arg(long, value_name = "NAME")]
    pub label: Vec<String>,
    /// The pull request comes from a fork
    #[arg(long)]
    pub fork: bool,
    /// The pull request is a draft
    #[arg(long)]
    pub draft: bool,
}

#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  osdc-lint why pull.yml test --event pull_request --ref main --changed README.md\n  osdc-lint why trunk.yml --ref refs/tags/ciflow/trunk/1"
)]
pub struct WhyArgs {
    /// A workflow, by path, file name or name
    pub workflow: PathBuf,
    /// A job, by its id or as GitHub shows it, such as `build (3.12) / test`
    pub job: Option<String>,
    #[command(flatten)]
    pub event: EventArgs,
}

#[derive(Debug, Args)]
pub struct StatusArgs {
    /// A repository [default: the one that you are in]
    pub path: Option<PathBuf>,
    /// One row a repository, also for those of `repositories` in the config and of --with
    #[arg(long)]
    pub all: bool,
    /// How to print it
    #[arg(long, value_enum, default_value = "table")]
    pub format: StatusFormat,
}

#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  osdc-lint usage mt-l-x86iamx-88-900-h100-4\n  osdc-lint usage g5\n  osdc-lint usage h100"
)]
pub struct UsageArgs {
    /// [default: list every runner, with its number of users]
    #[arg(value_name = "LABEL|POOL|GPU")]
    pub subject: Option<String>,
    /// How to print it
    #[arg(long, value_enum, default_value = "table")]
    pub format: UsageFormat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum UsageFormat {
    Table,
    Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum PlanFormat {
    Table,
    Json,
    Markdown,
    Mermaid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum StatusFormat {
    Table,
    Json,
    Html,
}

#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  osdc-lint label mt-l-x86iavx512-8-64\n  osdc-lint label linux.4xlarge\n  osdc-lint label --gpu h100:4"
)]
pub struct LabelArgs {
    /// A label of OSDC, EC2, GitHub or a scale set [default: list the OSDC runners and the scale sets]
    #[arg(conflicts_with_all = ["arch", "cpu", "memory", "gpu"])]
    pub label: Option<String>,
    /// `x86_64` or `aarch64`
    #[arg(long, value_parser = arch)]
    pub arch: Option<Arch>,
    /// At least this many vCPU
    #[arg(long, value_name = "N")]
    pub cpu: Option<u32>,
    /// At least this much memory
    #[arg(long, value_name = "GIB")]
    pub memory: Option<u32>,
    /// At least one, or N, of this GPU
    #[arg(long, value_name = "MODEL[:N]", value_parser = gpu)]
    pub gpu: Option<Gpu>,
}

#[derive(Debug, Args)]
pub struct SyncArgs {
    /// A repository [default: the one that you are in]
    pub path: Option<PathBuf>,
    /// Give up on one ref after this long
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TIMEOUT_SECONDS)]
    pub timeout: u32,
    /// Where repositories are, such as a mirror
    #[arg(long, value_name = "URL", default_value = DEFAULT_GIT_URL)]
    pub git_url: String,
}

fn arch(text: &str) -> Result<Arch, &'static str> {
    Arch::parse(text).ok_or("write `x86_64` or `aarch64`")
}

fn gpu(text: &str) -> Result<Gpu, &'static str> {
    let (model, count) = text.split_once(':').unwrap_or((text, "1"));
    Ok(Gpu {
        model: model.to_lowercase(),
        count: count.parse().map_err(|_| "write MODEL or MODEL:N, such as `h100:4`")?,
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum LintFormat {
    Pretty,
    Short,
    Github,
    Sarif,
    Json,
    Lintrunner,
}

impl LintFormat {
    /// Absent for lintrunner, which is a protocol rather than a report.
    pub fn report(self) -> Option<Format> {
        Some(match self {
            LintFormat::Pretty => Format::Pretty,
            LintFormat::Short => Format::Short,
            LintFormat::Github => Format::Github,
            LintFormat::Sarif => Format::Sarif,
            LintFormat::Json => Format::Json,
            LintFormat::Lintrunner => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Threshold {
    Error,
    Warning,
    Note,
}

impl From<Threshold> for Severity {
    fn from(threshold: Threshold) -> Self {
        match threshold {
            Threshold::Error => Severity::Error,
            Threshold::Warning => Severity::Warning,
            Threshold::Note => Severity::Note,
        }
    }
}

fn other_repository(text: &str) -> Result<(RepoName, PathBuf), String> {
    let (name, folder) = text.split_once('=').ok_or("write OWNER/NAME=DIR")?;
    Ok((name.parse()?, folder.into()))
}
