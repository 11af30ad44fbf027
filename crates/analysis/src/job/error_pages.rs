//! Variables and inputs that OSDC's hook takes for the error page of a failed request.

use osdc_flow::{Act, Engine, Run};
use osdc_syntax::yaml::{Entry, Node};
use osdc_syntax::{Span, TextRange};

use super::{Fault, JobRuns};

#[derive(Clone, Copy)]
pub struct ErrorPage<'a> {
    pub name: &'a str,
    pub mark: &'a str,
    /// Where the mark is written.
    pub span: Span,
}

impl<'p, 'a> JobRuns<'p, 'a> {
    pub fn error_pages(&self) -> Vec<Fault<'p, 'a, ErrorPage<'a>>> {
        let (leg, check) = (self.leg(), &self.cx.contract.pod.error_pages);
        // Hardly any job has a mark anywhere, which is quick to see.
        let mut owners = leg.upward().flat_map(|it| [Some(it.job.node), it.frame.workflow.env()]).flatten();
        if !owners.any(|node| self.cx.is_local(node.span()) && check.may_be_in(self.cx.text_at(node.span()))) {
            return Vec::new();
        }
        let shared = [leg.job.env(), leg.frame.workflow.env(), leg.job.container.and_then(|it| it.get("env"))];
        let test = |engine: &mut Engine<'a>, run: &Run<'a>, act: Act<'a>| {
            let step = act.step.step;
            // A composite action gets its inputs from the runner, and not as variables.
            let inputs = step.with.filter(|_| !self.cx.project.action(step).is_some_and(|it| it.is_composite));
            let blocks = [step.env, inputs].into_iter().chain(shared.into_iter().filter(|_| act.step.position == 0));
            let mut judge = |entry: &'a Entry<'a>| {
                let value = engine.value(run.leg, Some(act.step), entry.value);
                let text = engine.text(value);
                let (start, mark) = check.find(entry.key.text, &text.shown())?;
                let place = text.place_of(TextRange::from(start..start + 1));
                let span = place.map(|it| it.span()).filter(|it| self.cx.is_local(*it))?;
                Some(ErrorPage { name: entry.key.text, mark, span })
            };
            blocks.flatten().flat_map(Node::entries).find_map(&mut judge)
        };
        self.faults(self.steps_where(|_| true), test)
    }
}
