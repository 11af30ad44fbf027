//! The command line.

use std::path::PathBuf;

use clap::{Args, ColorChoice, Parser, Subcommand, ValueEnum};
use osdc_graph::RepoName;
use osdc_report::{Format, Severity};

const EXAMPLES: &str = "\
Examples:
  osdc-lint                                  Lint the repository that you are in
  osdc-lint .github/workflows/pull.yml       Lint one file
  osdc-lint explain mixed-pattern            Read about a rule

Exit status: 0 if nothing is at or above --fail-on, 1 if something is, 2 if the job could not be done.";

/// Lints GitHub Actions workflows that run on OSDC, PyTorch's Kubernetes-hosted runners.
#[derive(Debug, Parser)]
#[command(name = "osdc-lint", version, after_help = EXAMPLES, max_term_width = 110)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub lint: Lint,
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
pub enum Command {
    /// Check workflows and actions (the default)
    Lint(Lint),
    /// List the rules
    Rules,
    /// Show a rule's page
    Explain { rule: String },
}

#[derive(Debug, Default, PartialEq, Args)]
pub struct Lint {
    /// A repository, folder or file, or @FILE listing them [default: the repository that you are in]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// How to print the findings [default: pretty]
    #[arg(long, value_enum)]
    pub format: Option<LintFormat>,
    /// Write the findings to a file
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Run only these rules or groups; `all` includes the advice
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum LintFormat {
    Pretty,
    Short,
    Github,
    Sarif,
    Json,
}

impl From<LintFormat> for Format {
    fn from(format: LintFormat) -> Self {
        match format {
            LintFormat::Pretty => Format::Pretty,
            LintFormat::Short => Format::Short,
            LintFormat::Github => Format::Github,
            LintFormat::Sarif => Format::Sarif,
            LintFormat::Json => Format::Json,
        }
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
