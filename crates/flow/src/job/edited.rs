//! Scripts that a job changes before it runs them, so that their text in the repository tells nothing.

use osdc_contract::Writes;
use osdc_graph::File;
use osdc_steps::{Kind, Subject, Verb};

use super::{Act, Location};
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
            self.unsplit(|engine| engine.writes_one_of(leg, writer, &scripts)) && self.reaches(leg, writer) != Truth::No
        });
        if is_edited {
            self.unchecked.insert((act.step.step.head(), "the job changes a script before this step runs it"));
        }
        is_edited
    }

    fn writes_one_of(&mut self, leg: Leg<'a>, writer: Act<'a>, scripts: &[&File<'a>]) -> bool {
        let Some(path) = self.written_path(leg, writer) else { return false };
        let Location::Repository { origin, path, .. } = self.locate(leg, writer.step, path) else { return false };
        scripts.iter().any(|script| script.origin == *origin && script.path == path)
    }

    fn written_path(&mut self, leg: Leg<'a>, writer: Act<'a>) -> Option<Text<'a>> {
        let Subject::Paths(Some(Writes::LastOperand)) = writer.subject()? else { return self.path_of(leg, writer) };
        let (folder, target) = (self.folder(leg, writer), self.operands(leg, writer).pop()?);
        Some(self.path_in(folder, target))
    }
}
