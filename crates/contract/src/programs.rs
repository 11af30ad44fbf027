//! The record of a program: the shape of `data/programs.toml`.

use serde::Deserialize;

use crate::Family;

/// Something that a command or an action cannot do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Need {
    /// A Docker daemon.
    Daemon,
    /// A remote image builder that is running already.
    WarmBuilder,
    /// AWS credentials, for what the pods' usual role allows.
    Aws,
    /// AWS credentials, for anything.
    AnyAws,
    /// An EC2 machine.
    Machine,
    /// The right to change the kernel or the services of the machine.
    OwnNode,
    /// A place to write a Hugging Face token.
    HfTokenFile,
    /// A Hugging Face cache that can be written.
    HfCache,
    /// All the CPUs that the node has.
    WholeNode,
    /// A checkout with its `.git`.
    Repository,
    /// A way to start workflows that the default token does not give.
    OwnToken,
    /// A git remote that the checkout has not set up.
    OwnRemote,
    /// An `sh` that is bash.
    BashAsSh,
    /// A token or a login for `gh`.
    GhLogin,
    /// Git's trust in a repository that another user owns.
    TrustedOwner,
    /// An image builder other than Docker's default one.
    OwnBuilder,
    /// The variables that its code reads, in its environment.
    Exports,
    /// The build of PyTorch that uses no GPU.
    CpuTorch,
    /// Any other build.
    OtherTorch,
    /// A shell that drops a pattern which matches no file.
    NullGlob,
    /// Modules of Python that a machine has, and an image lacks.
    MachineModules,
}

/// How a program starts the command that follows its own words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Runs {
    /// As a program on the `PATH`.
    Program,
    /// As the shell would, so that it may be a function.
    Function,
    /// In an environment of its own, which has the program.
    Launched,
    /// As a module, after `-m`.
    Module,
}

/// What a program's exit status means, where that is more than whether it worked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StatusMeaning {
    /// It answers a question, as that of `grep` does.
    Answer,
    /// It tells what the machine has.
    Probe,
    /// The same, but only where the script tests it.
    Service,
}

/// What a command or an action may add to the workspace. Without this fact, it may add anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Writes {
    Nothing,
    /// Nothing but what its arguments name.
    Named,
    Operands,
    /// It copies its other operands there.
    LastOperand,
    /// Anything in its working folder, or in the folder of an action's input `path`.
    Folder,
}

/// Which programs a command or an action may add.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Installs {
    Nothing,
    /// Those of the system packages that its operands name.
    Packages,
    /// A language and the programs of its packages.
    Language,
    Anything,
}

/// Where a program takes the name of a host. Without this fact, it does so after `-h` and `--host`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HostPlace {
    None,
    FirstOperand,
}

/// What is known of a program, or of some uses of it. `docs/records.md` explains each key.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Program {
    pub is: Vec<String>,
    pub with: Vec<String>,
    pub without: Vec<String>,
    pub mentions: Vec<String>,
    pub unless_mentions: Vec<String>,
    pub(crate) commands: Vec<Program>,

    pub options_with_values: Vec<String>,
    pub joins_flags: bool,
    pub hands_on: bool,
    pub host: Option<HostPlace>,
    pub status: Option<StatusMeaning>,

    pub runs: Option<Runs>,
    pub skips: usize,
    pub adds_arguments: bool,
    pub elevates: bool,
    pub unsets: Vec<String>,
    pub moves: Vec<String>,
    pub interpreter: Option<String>,

    pub needs: Option<Need>,
    pub code_needs: Vec<Need>,
    pub gives: Option<Need>,
    pub unless_set: Vec<String>,
    pub chore: bool,
    pub scopes: Vec<String>,
    pub pushes: bool,
    pub calls_api: bool,

    pub reads_script: bool,
    pub recipes: Vec<String>,
    pub reads: Vec<String>,
    pub reads_endings: Vec<String>,
    pub reads_operands: bool,
    pub writes: Option<Writes>,
    pub makes_folder: bool,
    pub removes: bool,
    pub edits: bool,
    pub only_prints: bool,
    pub silent: bool,
    pub opens_no_path: bool,
    pub leaves_no_file: bool,

    pub installs: Option<Installs>,
    pub family: Option<Family>,
    pub shell_hook: bool,
    pub usual: bool,
    pub system_only: bool,
    pub own_package: bool,

    pub container_client: bool,
    pub builds_image: bool,
    pub builds_project: bool,
}
