//! Which contexts an act's text may come from, told without evaluating anything. It spares most acts a question.

use osdc_steps::{Kind, Term, TermId, Verb};
use osdc_syntax::expr::{Expr, Name};
use osdc_syntax::yaml::{Node, Scalar};

use super::lookups::{act_of, in_order};
use super::process::OwnText;
use super::resolve::Bound;
use super::variables::env_blocks;
use super::{Act, Process};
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
    /// The steps whose inputs or folder a wanted path may reach, by way of inputs and variables.
    pub fn steps_reading(&self, leg: Leg<'a>, is_wanted: &dyn Fn(&[Name<'a>]) -> bool) -> Vec<Act<'a>> {
        let mut search = Search { engine: &mut self.engine(), is_wanted, fuel: 0 };
        let steps = search.engine.steps(leg.job).iter().filter(|path| {
            let mut settings = path.step.inputs().entries().iter().map(|it| it.value).chain(path.step.folder);
            search.fuel = FUEL;
            settings.any(|it| search.node(Site::leg(leg).at(path), it))
        });
        steps.map(|path| Act::of(path)).collect()
    }

    /// The same for the words of the commands that pass `test`, in any of these legs of one job.
    pub fn commands_reading(
        &self,
        legs: &[Leg<'a>],
        is_wanted: &dyn Fn(&[Name<'a>]) -> bool,
        test: impl Fn(Act<'a>) -> bool,
    ) -> Vec<Act<'a>> {
        let mut search = Search { engine: &mut self.engine(), is_wanted, fuel: 0 };
        let (processes, Some(&leg)) = (search.engine.started(legs), legs.first()) else { return Vec::new() };
        let (mut acts, outside) = (Vec::new(), Site::leg(leg));
        let of_container = leg.job.container.and_then(|it| Some((it.get("env")?, outside)));
        let mut of_job = search.wanted_in(env_blocks(outside).chain(of_container));
        for &(process, legs) in processes {
            let site = outside.at(process.step);
            let own_blocks =
                process.step.upward().filter_map(|it| Some((it.step.env?, Site { step: None, ..outside.at(it) })));
            let of_step = search.wanted_in(own_blocks);
            let is_wanted = |name: &str| of_job.contains(&name) || of_step.contains(&name);
            if !process.upward().any(|it| search.may_take_in(site, it, is_wanted)) {
                continue;
            }
            of_job.extend(process.summary.exports.named.iter().map(|(name, _)| name.as_str()));
            let all = process.summary.effects(Verb::Needs.of(Kind::Value)).iter().map(|it| act_of((process, legs), it));
            acts.extend(all.filter(|act| test(*act)).filter(|act| {
                search.fuel = FUEL;
                act.command.is_some_and(|it| it.words().iter().any(|word| search.term(site, process.into(), *word)))
            }));
        }
        in_order(acts)
    }
}

impl<'a> Search<'_, 'a> {
    /// The names in some `env` blocks whose values a wanted path may reach.
    fn wanted_in(&mut self, blocks: impl Iterator<Item = (Node<'a>, Site<'a>)>) -> Vec<&'a str> {
        let entries = blocks.flat_map(|(block, there)| block.entries().iter().map(move |entry| (entry, there)));
        let wanted = entries.filter(|(entry, there)| {
            self.fuel = FUEL;
            self.node(*there, entry.value)
        });
        wanted.map(|(entry, _)| entry.key.text).collect()
    }

    /// Whether a process names one of the variables, or has a wanted path in its own text.
    fn may_take_in(&mut self, site: Site<'a>, process: &'a Process<'a>, is_wanted: impl Fn(&str) -> bool) -> bool {
        let secret_prefix = self.engine.world.contract.script_workflows.secret_prefix.as_str();
        self.fuel = FUEL;
        let is_in_text = match process.binding.text {
            OwnText::Step(scalar) => self.node(site, Node::Scalar(scalar)),
            OwnText::Passed(scalar) => {
                site.frame.caller.is_some_and(|call| self.node(Site::leg(call), Node::Scalar(scalar)))
            }
            OwnText::Input => true,
            OwnText::File(_) | OwnText::Unread(_) => false,
        };
        let mut names = process.summary.variables.iter();
        is_in_text || names.any(|name| is_wanted(name) || name.starts_with(secret_prefix))
    }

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
        expr.any(|inner| inner.path().is_some_and(|path| self.path(site, path)))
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
