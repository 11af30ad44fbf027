//! Where an act is written, and the way there from its step.

use osdc_steps::{Home, Subject};
use osdc_syntax::yaml::Place;
use osdc_syntax::{Span, TextRange};

use super::process::OwnText;
use super::{Act, Command, Process};
use crate::site::Site;
use crate::{Engine, Leg};

#[derive(Clone, Debug)]
pub struct Locus<'a> {
    pub span: Span,
    pub with_wrappers: Span,
    /// The span, if it is in YAML.
    pub place: Option<Place<'a>>,
    /// The commands that lead to it from the step's own script, outermost first.
    pub callers: Vec<Span>,
    /// It is not a part of the step's own text, but of a file or of a value that is passed in.
    pub is_apart: bool,
}

impl<'a> Engine<'a> {
    pub fn locus(&mut self, leg: Leg<'a>, act: Act<'a>) -> Locus<'a> {
        let (site, head) = (Site::leg(leg).at(act.step), act.step.step.head());
        let mut locus = Locus { span: head, with_wrappers: head, place: None, callers: Vec::new(), is_apart: false };
        let chain: Vec<Command<'a>> = act.command.into_iter().flat_map(Command::with_callers).collect();
        let commands = chain
            .iter()
            .rev()
            .map(|it| (it.process, it.invocation().home, it.invocation().range, it.invocation().full_range));
        let setting = match (act.process(), act.subject()) {
            (Some(process), Some(Subject::Variable(_, _, range))) => Some((process, Home::Own, range, range)),
            _ => None,
        };
        for (depth, (process, home, range, full_range)) in commands.chain(setting).enumerate() {
            // A command in computed text stands where that text is run.
            let Some((span, place)) = self.span_in(site, process, home, range) else { continue };
            locus.with_wrappers =
                Span { start: span.start.saturating_sub(range.start.saturating_sub(full_range.start)), ..span };
            if depth > 0 && !locus.span.contains(span) {
                locus.callers.push(locus.span);
            }
            (locus.span, locus.place, locus.is_apart) = (span, place, !act.step.step.node.span().contains(span));
        }
        locus
    }

    pub(super) fn span_in(
        &mut self,
        site: Site<'a>,
        process: &'a Process<'a>,
        home: Home,
        range: TextRange,
    ) -> Option<(Span, Option<Place<'a>>)> {
        let place = match (home, process.binding.text) {
            (Home::File(file), _) | (Home::Own, OwnText::File(file)) => {
                return Some((Span::new(self.world.file_of(file), range.range()), None));
            }
            (Home::Own, OwnText::Step(scalar) | OwnText::Passed(scalar)) => scalar.at(range),
            (Home::Own, OwnText::Input | OwnText::Unread(_)) => return None,
            (Home::Value(value), _) => self.resolver(site).value(process.into(), value).text.place_of(range)?,
        };
        Some((place.span(), Some(place)))
    }
}
