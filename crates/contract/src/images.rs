//! The shape of `data/images.toml`, and the look-up of an image in it.

use serde::Deserialize;

use crate::Contract;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    /// Debian and Ubuntu.
    Debian,
    /// AlmaLinux, manylinux and their kin.
    Rpm,
    Alpine,
}

impl Family {
    pub fn describe(self) -> &'static str {
        match self {
            Family::Debian => "Debian or Ubuntu",
            Family::Rpm => "AlmaLinux or another RPM system",
            Family::Alpine => "Alpine",
        }
    }
}

/// What `sh` is in an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sh {
    Bash,
    Dash,
    /// BusyBox's.
    Ash,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ImageArch {
    #[serde(rename = "x86_64", alias = "amd64")]
    X86,
    #[serde(alias = "arm64")]
    Aarch64,
    /// Built for several.
    Any,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ImageEntry {
    name: Vec<String>,
    contains: String,
    also: String,
    /// A part of the address with no letter on either side.
    word: Option<String>,
    family: Option<Family>,
    arch: Option<ImageArch>,
    sh: Option<Sh>,
    pipefail: Option<bool>,
    gpu: Option<String>,
    minimal: bool,
    has: Vec<String>,
    lacks: Vec<String>,
    stock: bool,
    root: bool,
    old_libc: Option<bool>,
    /// Its name tells what it builds for, so the later records say nothing of it.
    names_target: bool,
    working_folder: Option<String>,
    /// What holds for some of its tags, and beats the rest.
    tags: Vec<ImageEntry>,
}

impl ImageEntry {
    pub fn has_pattern(&self) -> bool {
        !self.name.is_empty() || !self.contains.is_empty() || self.word.is_some()
    }

    /// Adds this record and those of its tags that match, the more special first.
    fn gather<'c>(&'c self, name: &str, address: &str, found: &mut Vec<&'c ImageEntry>) {
        let has_word = |word: &String| address.split(|c: char| !c.is_ascii_alphabetic()).any(|it| it == word);
        let has_name = self.name.is_empty() || self.name.iter().any(|it| it == name) && !address.contains('<');
        let has_parts = address.contains(&self.contains) && address.contains(&self.also);
        if has_name && has_parts && self.word.as_ref().is_none_or(has_word) {
            self.tags.iter().for_each(|tag| tag.gather(name, address, found));
            found.push(self);
        }
    }
}

/// What is known of one image.
#[derive(Clone, Debug, Default)]
pub struct ImageFacts {
    pub family: Option<Family>,
    pub arch: Option<ImageArch>,
    pub sh: Option<Sh>,
    /// Its `sh` takes `set -o pipefail`.
    pub has_pipefail: bool,
    /// The platform, if it is for the GPUs of another maker than NVIDIA.
    pub other_gpu: Option<String>,
    /// It sets no variables but those that any machine may have.
    pub is_stock: bool,
    pub runs_as_root: bool,
    /// Present if it is known to run as another user.
    pub user: Option<ImageUser>,
    /// Those that its Dockerfile sets.
    pub variables: Vec<String>,
    /// Its C library is too old for the Node.js of the runner.
    pub has_old_libc: bool,
    working_folder: Option<String>,
    /// Each program that is known to be there, or not to be.
    programs: Vec<(String, bool)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImageUser {
    pub name: String,
    pub uid: Option<u32>,
    /// The Dockerfile itself gives the uid. A script beside it may not be the one that runs.
    pub is_uid_sure: bool,
}

impl ImageFacts {
    /// A layer may have added the programs that pass `test`.
    pub fn may_gain(&mut self, test: impl Fn(&str) -> bool) {
        self.programs.retain(|(name, is_there)| *is_there || !test(name));
    }

    pub fn set_working_folder(&mut self, folder: &str) {
        self.working_folder = Some(folder.to_owned());
    }

    /// Fills in what the address of an image does not tell from what its Dockerfile does.
    pub fn or(self, built: Self) -> Self {
        // A Dockerfile may link `sh` to bash, whatever system the address names.
        let told = if self.sh.is_some() && built.sh != Some(Sh::Bash) { &self } else { &built };
        Self {
            sh: told.sh,
            has_pipefail: told.has_pipefail,
            family: self.family.or(built.family),
            arch: self.arch,
            has_old_libc: self.has_old_libc || built.has_old_libc,
            other_gpu: self.other_gpu,
            programs: [self.programs, built.programs].concat(),
            ..built
        }
    }

    pub fn has(&self, program: &str) -> Option<bool> {
        self.programs.iter().find(|(name, _)| name == program).map(|(_, is_there)| *is_there)
    }

    /// Whether `docker run` starts a command in `/`.
    pub fn starts_at_root(&self) -> bool {
        self.working_folder.as_deref().map_or(self.is_stock, |folder| folder == "/")
    }

    /// Whether anything may be amiss with what it has or lacks.
    pub fn tells_of_programs(&self) -> bool {
        self.family == Some(Family::Alpine) || self.has_old_libc || self.programs.iter().any(|(_, is_there)| !is_there)
    }
}

impl Contract {
    /// The system whose packages the program manages.
    pub fn family_of(&self, program: &str) -> Option<Family> {
        self.programs.named(program).find_map(|usage| usage.record.family)
    }

    /// Whether a system package, or one that it depends on, may hold the program.
    pub fn may_bring(&self, package: &str, program: &str) -> bool {
        let name = package.split('=').next().unwrap_or_default();
        let is_no_name = name.starts_with(['@', '.', '/']) || name.contains("group") || name.contains(crate::UNKNOWN);
        match self.packages.get(name) {
            Some(brought) => name == program || brought.iter().any(|it| it == program),
            None => is_no_name || name.starts_with(program) || !self.programs.has(program, |it| it.own_package),
        }
    }

    /// The usual package manager of a system.
    pub fn package_manager(&self, family: Family) -> &str {
        let record = self.programs.records().iter().find(|record| record.family == Some(family));
        record.and_then(|record| record.is.first()).map_or("", String::as_str)
    }

    /// A part of the address that is not known is written in angle brackets.
    pub fn image(&self, address: &str) -> ImageFacts {
        let name =
            address.trim().trim_start_matches("docker.io/").trim_start_matches("library/").split([':', '@']).next();
        let mut entries = Vec::new();
        self.images.iter().for_each(|entry| entry.gather(name.unwrap_or_default(), address, &mut entries));
        if let Some(index) = entries.iter().position(|entry| entry.names_target) {
            entries.truncate(index + 1);
        }
        let family = entries.iter().find_map(|entry| entry.family);
        let usual_sh = family.map(|family| match family {
            Family::Debian => Sh::Dash,
            Family::Rpm => Sh::Bash,
            Family::Alpine => Sh::Ash,
        });
        let sh = entries.iter().find_map(|entry| entry.sh).or(usual_sh);
        let stated = |entry: &ImageEntry| {
            let has = entry.has.iter().map(|name| (name.clone(), true));
            has.chain(entry.lacks.iter().map(|name| (name.clone(), false))).collect::<Vec<_>>()
        };
        let is_minimal = entries.iter().any(|entry| entry.minimal);
        let usual = self.programs.records().iter().filter(|record| record.usual && is_minimal).flat_map(|it| &it.is);
        ImageFacts {
            family,
            arch: entries.iter().find_map(|entry| entry.arch),
            sh,
            has_pipefail: sh != Some(Sh::Dash) || entries.iter().find_map(|entry| entry.pipefail) == Some(true),
            other_gpu: entries.iter().find_map(|entry| entry.gpu.clone()),
            is_stock: entries.iter().any(|entry| entry.stock),
            runs_as_root: entries.iter().any(|entry| entry.stock || entry.root),
            user: None,
            variables: Vec::new(),
            has_old_libc: entries.iter().find_map(|entry| entry.old_libc) == Some(true),
            working_folder: entries.iter().find_map(|entry| entry.working_folder.clone()),
            programs: entries.iter().flat_map(|it| stated(it)).chain(usual.map(|name| (name.clone(), false))).collect(),
        }
    }
}
