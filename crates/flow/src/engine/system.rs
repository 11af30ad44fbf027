//! `runner.os`, where a job's container or its labels tell it.

use osdc_syntax::lower_case;

use super::{Engine, StepFact};
use crate::site::Site;
use crate::{Hole, Leg, Value};

/// A word of a label, with the system that it stands for.
const SYSTEMS: [(&str, &str); 4] =
    [("windows", "Windows"), ("macos", "macOS"), ("linux", "Linux"), ("ubuntu", "Linux")];

impl<'a> Engine<'a> {
    pub(crate) fn runners_system(&mut self, site: Site<'a>) -> Option<Value<'a>> {
        let (job, row) = site.job.zip(site.row)?;
        let leg = Leg { frame: site.frame, job, row };
        let system = self.step_memo(Site::leg(leg), StepFact::System, |engine| match engine.system_of(leg) {
            Some(system) => Value::computed(&engine.arena, system),
            None => Value::unknown(Hole::Other),
        });
        system.hole().is_none().then_some(system)
    }

    fn system_of(&mut self, leg: Leg<'a>) -> Option<&'static str> {
        let image = leg.job.container.and_then(|_| self.image(leg));
        if image.is_some_and(|it| it.name.is_surely_filled()) {
            return Some("Linux");
        }
        let labels: Vec<String> =
            self.labels(leg).iter().map(|label| lower_case(&label.stretches().join(" ")).into()).collect();
        let is_word = |word: &str| labels.iter().any(|label| label.split(['.', '-', ' ']).any(|own| own == word));
        // A label may also name the system that it builds for.
        let mut systems = SYSTEMS.iter().filter(|(word, _)| is_word(word)).map(|(_, system)| *system);
        let first = systems.next()?;
        systems.all(|other| other == first).then_some(first)
    }
}
