//! Whether an earlier step may have added a program to the image.

use osdc_contract::Installs;
use osdc_steps::{Kind, Subject, Verb};

use super::Act;
use crate::site::Site;
use crate::{Engine, Leg, Truth};

impl<'a> Engine<'a> {
    /// False only if all that a run may reach before the act is known to leave the program out.
    pub fn may_have_installed(&mut self, leg: Leg<'a>, act: Act<'a>, program: &str) -> bool {
        let mut installs = self.before(leg, act, Verb::MayProvide.of(Kind::Program));
        self.may_have_own_path(leg, act)
            || self.startup_file_may_give(Site::leg(leg).at(act.step), program)
            || installs.any(|it| self.may_install(leg, it, program) && self.reaches(leg, it) != Truth::No)
            || self.may_be_installed_unseen(leg, act, program)
    }

    /// Whether code in another language installs something, and names the program, a package that has it, or a list of
    /// packages.
    fn may_be_installed_unseen(&mut self, leg: Leg<'a>, act: Act<'a>, program: &str) -> bool {
        if !self.other_language_names(leg, act, "install") {
            return false;
        }
        let contract = self.world.contract;
        let packages = contract.packages.iter().filter(|(_, brought)| brought.iter().any(|it| it == program));
        let list = (!contract.programs.has(program, |it| it.system_only)).then_some("requirements.txt");
        let mut names = packages.map(|(name, _)| name.as_str()).chain([self.arena.str(program)]).chain(list);
        names.any(|name| self.other_language_names(leg, act, name))
    }

    /// Whether the job may have added a folder to those in which programs and scripts are looked for.
    pub fn may_have_own_path(&mut self, leg: Leg<'a>, act: Act<'a>) -> bool {
        self.may_follow(leg, act, Verb::Provides.of(Kind::SearchPath))
            || self.variable(leg, act.step, "PATH").is_set == Truth::Yes
    }

    fn may_install(&mut self, leg: Leg<'a>, act: Act<'a>, program: &str) -> bool {
        let programs = &self.world.contract.programs;
        let installs = match act.subject() {
            Some(Subject::Programs(installs)) => installs,
            Some(Subject::Program(_)) => return act.named_program() == Some(program),
            _ if act.step.step.run.is_some() && self.shell(leg, act.step).may_be_posix() => Installs::Nothing,
            _ => act.step.facts.get(|it| it.installs).unwrap_or(Installs::Anything),
        };
        match installs {
            Installs::Nothing => false,
            Installs::Packages => {
                let packages = self.operands(leg, act);
                packages
                    .iter()
                    .skip(1)
                    .any(|name| name.known().is_none_or(|name| self.world.contract.may_bring(&name, program)))
            }
            Installs::Language => !programs.has(program, |it| it.system_only),
            Installs::Anything => true,
        }
    }
}
