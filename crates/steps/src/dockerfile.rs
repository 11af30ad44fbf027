//! What a Dockerfile tells of the image that it builds.
//!
//! `FROM ubuntu:24.04`, `RUN apt-get install -y curl` and `USER app` give an image that is Ubuntu, that runs as `app`,
//! and that is still known to lack `git`, though no longer `curl`.

use osdc_contract::{Contract, ImageFacts, ImageUser, Installs, UNKNOWN};
use parse_dockerfile::{Command, Instruction, Stage};

use crate::{Kind, Subject, Summary, Verb};

/// Gives nothing if it cannot be read. `scripts` are those beside it that may add its user.
pub fn read(contract: &Contract, text: &str, scripts: &[&str]) -> Option<ImageFacts> {
    let dockerfile = parse_dockerfile::parse(text).ok()?;
    let mut earlier: Vec<Stage<'_, '_>> = dockerfile.stages().collect();
    let mut chain = vec![earlier.pop()?];
    while let Some(at) = earlier.iter().rposition(|stage| is_named(stage, &chain[0].from.image.value)) {
        earlier.truncate(at + 1);
        chain.insert(0, earlier.pop()?);
    }
    let base = without_arguments(&chain[0].from.image.value);
    let mut facts = contract.image(&base);
    let instructions = || chain.iter().flat_map(|stage| stage.instructions);
    let mut commands: Vec<String> = instructions().filter_map(shell_of).collect();
    commands.iter().for_each(|shell| install(contract, &Summary::of_text(contract, shell), &mut facts));
    instructions().for_each(|instruction| apply(instruction, &commands, scripts, &mut facts));
    commands.extend(scripts.iter().map(|script| (*script).to_owned()));
    // Which `sh` there is can be changed by a link, or by asking the package manager.
    if commands.iter().any(|shell| shell.contains("/bin/sh") && shell.contains("ln ") || shell.contains("dash")) {
        facts.sh = Some(osdc_contract::Sh::Bash);
    }
    Some(facts)
}

fn is_named(stage: &Stage<'_, '_>, name: &str) -> bool {
    stage.from.as_.as_ref().is_some_and(|(_, own)| own.value.eq_ignore_ascii_case(name))
}

/// The build may pass any value for an argument, whatever its default is.
fn without_arguments(address: &str) -> String {
    address.split_once('$').map_or(address.to_owned(), |(start, _)| format!("{start}<argument>"))
}

fn shell_of(instruction: &Instruction<'_>) -> Option<String> {
    let Instruction::Run(run) = instruction else { return None };
    let line = match &run.arguments {
        Command::Shell(text) => text.value.to_owned(),
        Command::Exec(words) => words.value.iter().map(|word| format!("'{}' ", word.value.replace('\'', ""))).collect(),
        _ => "$unknown".to_owned(),
    };
    // Docker drops the comments between continued lines.
    let lines = line.lines().filter(|line| !line.trim_start().starts_with('#'));
    Some(lines.chain(run.here_docs.iter().map(|document| &*document.value)).collect::<Vec<_>>().join("\n"))
}

fn install(contract: &Contract, summary: &Summary, facts: &mut ImageFacts) {
    // Whatever writes files that it does not name may unpack or build a program.
    let mut writers = summary.effects(Verb::MayProvide.of(Kind::Path)).iter();
    let may_unpack =
        writers.any(|effect| !matches!(effect.subject, Subject::Paths(Some(osdc_contract::Writes::Named))));
    if may_unpack || !summary.children.is_empty() {
        return facts.may_gain(|_| true);
    }
    for effect in summary.effects(Verb::MayProvide.of(Kind::Program)) {
        match (effect.subject, effect.invocation.map(|id| summary.invocation(id))) {
            (Subject::Programs(Installs::Packages), Some(invocation)) => {
                let words = summary.texts(invocation);
                let arguments = words.get(1..).unwrap_or_default();
                let packages: Vec<&str> =
                    contract.operands(&invocation.program, arguments).skip(1).map(|at| &*arguments[at]).collect();
                let is_open = arguments.iter().any(|word| word.contains(UNKNOWN));
                facts
                    .may_gain(|program| is_open || packages.iter().any(|package| contract.may_bring(package, program)));
            }
            (Subject::Programs(Installs::Language), _) => {
                facts.may_gain(|program| !contract.programs.has(program, |it| it.system_only))
            }
            _ => facts.may_gain(|_| true),
        }
    }
}

fn apply(instruction: &Instruction<'_>, commands: &[String], scripts: &[&str], facts: &mut ImageFacts) {
    match instruction {
        Instruction::User(user) => {
            let name = user.arguments.value.trim().split(':').next().unwrap_or_default();
            facts.runs_as_root = matches!(name, "root" | "0");
            let written = name.parse().ok().or_else(|| commands.iter().find_map(|shell| uid_in(shell, name)));
            let uid = written.or_else(|| scripts.iter().find_map(|shell| uid_in(shell, name)));
            facts.user = (!facts.runs_as_root && !name.contains('$')).then(|| ImageUser {
                name: name.to_owned(),
                uid,
                is_uid_sure: written.is_some(),
            });
        }
        Instruction::Env(env) => {
            let words = || env.arguments.value.split_whitespace();
            let names = words()
                .filter_map(|word| Some(word.split_once('=')?.0))
                .chain(words().take(1).filter(|it| !it.contains('=')));
            facts.variables.extend(names.map(str::to_owned));
            if facts.variables.iter().any(|name| name == "PATH" || name == "BASH_ENV") {
                facts.may_gain(|_| true);
            }
        }
        Instruction::Copy(copy) if may_hold_programs(&copy.dest.value) => facts.may_gain(|_| true),
        Instruction::Add(add) if may_hold_programs(&add.dest.value) => facts.may_gain(|_| true),
        Instruction::Workdir(folder) => facts.set_working_folder(folder.arguments.value.trim()),
        _ => {}
    }
}

fn may_hold_programs(folder: &str) -> bool {
    folder == "/" || folder.contains('$') || folder.contains("bin") || folder.starts_with("/usr")
}

/// From an entry of `/etc/passwd`, or from `useradd`.
fn uid_in(shell: &str, user: &str) -> Option<u32> {
    let shell = shell.replace("\\\n", " ");
    shell.split(['\n', '&', ';']).find_map(|command| {
        if let Some((_, rest)) = command.split_once(&format!("{user}:x:")).filter(|_| command.contains("passwd")) {
            return rest.split(':').next()?.parse().ok();
        }
        let words: Vec<&str> = command.split([' ', '=']).filter(|word| !word.is_empty()).collect();
        let adds_user = words.iter().any(|it| matches!(*it, "useradd" | "adduser")) && words.contains(&user);
        words.windows(2).find(|pair| adds_user && matches!(pair[0], "-u" | "--uid"))?[1].parse().ok()
    })
}

#[cfg(test)]
mod tests {
    use osdc_contract::{Contract, Family, ImageFacts};

    fn read(text: &str) -> ImageFacts {
        super::read(Contract::built_in(), text, &[]).expect("a Dockerfile")
    }

    #[test]
    fn a_literal_install_list_leaves_the_rest_lacking() {
        let facts = read("FROM ubuntu:24.04\nRUN apt-get update && \\\n  apt-get install -y curl\nENV A=1 B=2\n");
        assert_eq!((facts.family, facts.has("curl"), facts.has("git")), (Some(Family::Debian), None, Some(false)));
        assert_eq!(facts.variables, ["A", "B"]);
    }

    #[test]
    fn a_script_or_a_copy_may_bring_anything() {
        for layer in ["RUN bash ./setup.sh", "COPY --from=tools /git /usr/bin/", "RUN apt-get install -y $EXTRA"] {
            assert_eq!(read(&format!("FROM ubuntu:24.04\n{layer}\n")).has("git"), None, "{layer}");
        }
    }

    #[test]
    fn only_the_stages_under_the_last_one_count() {
        let facts = read(
            "FROM alpine AS base\nRUN adduser -u 1200 app\nUSER app\nFROM debian AS other\nUSER root\nFROM base\n",
        );
        assert_eq!((facts.family, facts.user.and_then(|user| user.uid)), (Some(Family::Alpine), Some(1200)));
    }
}
