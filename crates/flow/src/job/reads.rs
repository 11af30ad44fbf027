//! Which contexts an act's text may come from, told without evaluating anything. It spares most acts a question.

use osdc_steps::{Term, TermId};
use osdc_syntax::expr::{Expr, Name};
use osdc_syntax::yaml::{Node, Scalar};

use super::Act;
use super::resolve::Bound;
use super::variables::env_blocks;
use crate::site::Site;
use crate::{Engine, Leg, Plan};

/// Terms, inputs and variables that are looked at for one act. Past them, the answer is yes.
const FUEL: usize = 400;

struct Search<'s, 'a> {
    engine: &'s mut Engine<'a>,
    is_wanted: &'s dyn Fn(&[Name<'a>]) -> bool,
    fuel: usize,
}

impl<'a> Plan<'a> {
    /// Whether a wanted path may reach a command's words, or a step's inputs or folder, by inputs and variables.
    pub fn may_read(&self, leg: Leg<'a>, act: Act<'a>, is_wanted: &dyn Fn(&[Name<'a>]) -> bool) -> bool {
        let (site, step) = (Site::leg(leg).at(act.step), act.step.step);
        let mut search = Search { engine: &mut self.engine(), is_wanted, fuel: FUEL };
        match act.command {
            Some(command) => command.words().iter().any(|word| search.term(site, command.process.into(), *word)),
            None => {
                step.inputs().entries().iter().map(|it| it.value).chain(step.folder).any(|it| search.node(site, it))
            }
        }
    }
}

impl<'a> Search<'_, 'a> {
    fn is_spent(&mut self) -> bool {
        self.fuel = self.fuel.saturating_sub(1);
        self.fuel == 0
    }

    fn term(&mut self, site: Site<'a>, bound: Bound<'a, 'a>, id: TermId) -> bool {
        let terms = &bound.summary.terms;
        match terms.get(id) {
            _ if !terms.is_open(id) => false,
            _ if self.is_spent() => true,
            Term::ScriptInput => true,
            Term::Inherited(name) => match bound.giver(name) {
                Some((giver, term)) => self.term(site, giver, term),
                None => self.variable(site, name),
            },
            Term::Arguments => {
                bound.binding.parent.is_some_and(|(parent, child)| self.term(site, parent.into(), child.arguments))
            }
            Term::Item(list, index) if let Some((giver, item)) = bound.written_item(*list, *index) => {
                self.term(site, giver, item)
            }
            Term::Expression(range) => {
                bound.expression(site, *range).is_some_and(|(site, _, expr)| self.expr(site, expr))
            }
            other => other.operands().into_iter().any(|operand| self.term(site, bound, operand)),
        }
    }

    fn node(&mut self, site: Site<'a>, node: Node<'a>) -> bool {
        let template = node.scalar().and_then(Scalar::template);
        template.into_iter().flat_map(|it| it.expressions()).any(|(_, expr)| self.expr(site, expr))
    }

    fn expr(&mut self, site: Site<'a>, expr: &'a Expr<'a>) -> bool {
        let mut found = false;
        expr.walk(&mut |inner| found = found || inner.path().is_some_and(|path| self.path(site, path)));
        found
    }

    fn path(&mut self, site: Site<'a>, path: &[Name<'a>]) -> bool {
        match (path, site.parent, site.frame.caller) {
            _ if self.is_spent() => true,
            ([context, name], ..) if context.is("env") => self.variable(site, name.text),
            ([context, name], Some(user), _) if context.is("inputs") => {
                user.step.input(name.text).is_some_and(|entry| self.node(site.at(user), entry.value))
            }
            ([context, name], None, Some(call))
                if let Some(entry) = call.job.input(name.text).filter(|_| context.is("inputs")) =>
            {
                self.node(Site::leg(call), entry.value)
            }
            _ => (self.is_wanted)(path),
        }
    }

    fn variable(&mut self, site: Site<'a>, name: &str) -> bool {
        let outside = Site { step: None, parent: None, position: 0, ..site };
        let of_container = site.job.and_then(|job| Some((job.container?.get("env")?, outside)));
        let declared = env_blocks(site).chain(of_container).find_map(|(env, there)| Some((there, env.get(name)?)));
        declared.is_some_and(|(there, value)| self.node(there, value))
            || name.starts_with(&self.engine.world.contract.script_workflows.secret_prefix)
            || self.exported(site, name)
    }

    fn exported(&mut self, site: Site<'a>, name: &str) -> bool {
        let steps = site.job.map(|job| self.engine.shell_steps(site.frame.workflow, job)).unwrap_or_default();
        steps.iter().map(|step| step.blind).take_while(|it| it.step.position < site.position).any(|process| {
            process.summary.exports.get(name).is_some_and(|term| self.term(site.at(process.step), process.into(), term))
        })
    }
}
