//! Scripts that a job changes before it runs them, so that their text in the repository tells nothing.

use osdc_contract::Writes;
use osdc_graph::File;
use osdc_steps::{Kind, Subject, Verb};

use super::{Act, Command, Location};
use crate::{Engine, Leg, Text, Truth};

impl<'a> Engine<'a> {
    /// Whether the job may have written to a script that leads to the act. Its step then counts as unchecked.
    pub fn follows_edited_script(&mut self, leg: Leg<'a>, act: Act<'a>) -> bool {
        let (world, processes) = (self.world, act.process().into_iter().flat_map(|it| it.upward()));
        let scripts: Vec<_> = processes.flat_map(|it| it.files(world)).map(|id| world.project.file(id)).collect();
        if scripts.is_empty() {
            return false;
        }
        let writers = [Verb::Provides, Verb::MayProvide].map(|verb| self.before(leg, act, verb.of(Kind::Path)));
        let is_edited = writers.into_iter().flatten().any(|writer| {
            self.unsplit(|engine| engine.may_change(leg, writer, &scripts, act))
                && self.reaches(leg, writer) != Truth::No
        });
        if is_edited {
            self.unchecked.insert((act.step.step.head(), "the job changes a script before this step runs it"));
        }
        is_edited
    }

    fn may_change(&mut self, leg: Leg<'a>, writer: Act<'a>, scripts: &[&File<'a>], act: Act<'a>) -> bool {
        let edits = writer.command.is_some_and(|it| it.has_fact(self.world.contract, |it| it.edits));
        let paths = match writer.subject() {
            Some(Subject::Path(..)) => Vec::from_iter(self.path_of(leg, writer)),
            Some(Subject::Paths(Some(Writes::LastOperand))) => Vec::from_iter(self.operands(leg, writer).pop()),
            Some(_) if edits => self.operands(leg, writer),
            _ => return false,
        };
        // Where the files are not named one by one, it is enough that the edit is about the program.
        let program = act.named_program().or(act.command.map(Command::program)).filter(|it| !it.is_empty());
        let names_program = paths.iter().any(|word| program.is_some_and(|it| word.shown().contains(it)));
        let is_vague = |path: &Text<'a>| path.known().is_none_or(|path| path == "{}" || path.contains("*."));
        if edits && names_program && paths.iter().any(is_vague) {
            return true;
        }
        let folder = self.folder(leg, writer);
        paths.into_iter().any(|path| match self.locate(leg, writer.step, self.path_in(folder, path)) {
            Location::Repository { origin, path, .. } => {
                scripts.iter().any(|it| it.origin == *origin && it.path == path)
            }
            _ => false,
        })
    }
}
