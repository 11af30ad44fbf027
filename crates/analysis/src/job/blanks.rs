//! Where a value that the event or the caller leaves empty is used.

use osdc_flow::{Act, Blank, Engine, Leg, StepPath, Truth};
use osdc_graph::{Expression, File, Reference, Workflow};
use osdc_syntax::expr::{Expr, ExprKind, Function, Name};

use super::{Fault, JobRuns};
use crate::Context;

#[derive(Clone, Copy)]
pub enum Destination<'a> {
    /// Of this program.
    Argument(&'a str),
    Input(&'a str),
    Folder,
}

/// Whether any event could leave what the path reads empty.
fn may_be_blank(cx: &Context<'_>, workflow: &Workflow<'_>, path: &[Name<'_>]) -> bool {
    match path {
        [context, event, member, ..] if context.is("github") && event.is("event") => {
            member.is("inputs") || cx.contract.payloads.index_of(member.text).is_some()
        }
        [context, name] if context.is("github") => name.is("head_ref") || name.is("base_ref"),
        [context, name] if context.is("inputs") => workflow.dispatch.as_ref().is_some_and(|it| it.has_input(name.text)),
        _ => false,
    }
}

/// Whether an expression has no fallback for the reads that pass `test`, or for inputs and variables.
fn passes_blank(expr: &Expr<'_>, test: &dyn Fn(&[Name<'_>]) -> bool) -> bool {
    match expr.kind {
        ExprKind::Path(path) => test(path) || path[0].is("env") || path[0].is("inputs"),
        ExprKind::Or(operands) => operands.iter().all(|it| passes_blank(it, test)),
        ExprKind::Call(Function::Format, values) => values.iter().any(|it| passes_blank(it, test)),
        _ => false,
    }
}

fn has_blank(cx: &Context<'_>, workflow: &Workflow<'_>, expressions: &[Expression<'_>]) -> bool {
    let test = |path: &[Name<'_>]| may_be_blank(cx, workflow, path);
    let mut values = expressions.iter().filter(|it| !it.position.is_condition()).map(|it| it.expr);
    values.any(|expr| passes_blank(expr, &test) && expr.any(|it| it.path().is_some_and(test)))
}

/// Reads of the event that are all of a variable, and that none of the workflow's own triggers can fill.
pub fn always_blank<'a>(cx: &Context<'a>, file: &'a File<'a>) -> impl Iterator<Item = &'a Reference<'a>> + use<'a> {
    let (payloads, workflow) = (&cx.contract.payloads, file.workflow().filter(|it| it.interface.is_none()));
    file.references().filter(move |read| {
        let (Some(workflow), [context, event, member, ..]) = (workflow, read.path) else { return false };
        let is_variable = || {
            let steps = file.steps().map(|step| step.env);
            let mut blocks = steps.chain(workflow.jobs.iter().map(|job| job.env())).chain([workflow.env()]).flatten();
            blocks.any(|env| env.span().contains(read.scalar.span))
        };
        context.is("github")
            && event.is("event")
            && payloads.index_of(member.text).is_some_and(|member| {
                !workflow.triggers.is_empty()
                    && workflow.triggers.iter().all(|it| payloads.lacks(it.event.text, member))
            })
            && read.scalar.template().and_then(|it| it.sole()?.path()).is_some()
            && is_variable()
    })
}

fn is_shared(leg: Leg<'_>, step: &StepPath<'_>) -> bool {
    leg.frame.caller.is_some() || step.parent.is_some()
}

fn is_told_the_event<'a>(leg: Leg<'a>, path: &StepPath<'a>) -> bool {
    let is_event_name =
        |read: &Reference<'a>| matches!(read.path, [context, name] if context.is("github") && name.is("event_name"));
    path.step.env.is_some_and(|env| leg.job.references_in(env).any(is_event_name))
}

impl<'p, 'a> JobRuns<'p, 'a> {
    /// The uses that some run surely reaches, of blanks that are read in this repository.
    pub fn blank_uses(&self) -> Vec<Fault<'p, 'a, (Blank<'a>, Destination<'a>)>> {
        let cx = self.cx;
        let reads_any = |leg: Leg<'a>| {
            let workflow = leg.frame.workflow;
            cx.is_local(leg.job.id.span)
                && [leg.job.expressions, workflow.expressions].iter().any(|it| has_blank(cx, workflow, it))
        };
        let mut actions = self.steps().iter().filter_map(|path| {
            cx.project.action(path.step).filter(|_| {
                path.step.uses.as_ref().and_then(|it| it.file()).is_some_and(|id| cx.project.file(id).is_local())
            })
        });
        if !self.leg().upward().any(reads_any) && !actions.any(|it| has_blank(cx, self.plan.workflow, it.expressions)) {
            return Vec::new();
        }
        let is_blank = |path: &[Name<'a>]| self.leg().upward().any(|leg| may_be_blank(cx, leg.frame.workflow, path));
        let commands = self.commands_reading(is_blank).into_iter();
        let commands = commands.filter(|act| act.command.is_some_and(|it| !it.program().is_empty()));
        self.attempts(
            self.plan.steps_reading(self.leg(), &is_blank).into_iter().chain(commands),
            |engine, run, act, reach| {
                if reach != Truth::Yes {
                    return None;
                }
                let found = match act.command {
                    Some(command) => {
                        self.in_words(engine, run.leg, act).map(|it| (it, Destination::Argument(command.program())))
                    }
                    None => self.in_settings(engine, run.leg, act.step),
                };
                found.filter(|_| !cx.may_be_gated(engine, run.leg))
            },
        )
    }

    fn is_own(&self, blank: &Blank<'a>) -> bool {
        self.cx.is_local(blank.read.span())
    }

    /// What serves many events hands an option an empty value to say that there is none.
    fn in_words(&self, engine: &mut Engine<'a>, leg: Leg<'a>, act: Act<'a>) -> Option<Blank<'a>> {
        let mut blanks = engine.blank_words(leg, act).into_iter().filter(|(_, blank)| self.is_own(blank));
        let is_used = |(index, blank): &(usize, Blank<'a>)| {
            // A script's own commands show what it does with an argument, unless that vanishes and the next moves up.
            if engine.is_followed(leg, act) {
                let own = index.checked_sub(1).and_then(|it| engine.argument(leg, act, it));
                return own.is_some_and(|it| it.is_empty())
                    && engine.argument(leg, act, *index).is_some()
                    && engine.locus(leg, act).place.is_some_and(|it| !it.text().contains(['"', '\'']));
            }
            let mut word = |back: usize| engine.argument(leg, act, index.checked_sub(back)?).map(|word| word.shown());
            let is_empty = word(1).is_some_and(|it| {
                it.is_empty() || it.starts_with('-') && it.ends_with('=') && !is_shared(leg, act.step)
            });
            let serves_many = is_shared(leg, act.step) || is_told_the_event(leg, act.step);
            blank.is_in_path || is_empty && !(serves_many && word(2).is_some_and(|before| before.starts_with('-')))
        };
        blanks.find(is_used).map(|(_, blank)| blank)
    }

    fn in_settings(
        &self,
        engine: &mut Engine<'a>,
        leg: Leg<'a>,
        path: &'a StepPath<'a>,
    ) -> Option<(Blank<'a>, Destination<'a>)> {
        if let Some(blank) = path.step.folder.and_then(|node| engine.blank_in(leg, Some(path), node)) {
            return self.is_own(&blank).then_some((blank, Destination::Folder));
        }
        // A composite action's own steps show what it does with an input.
        let action = self.cx.project.action(path.step);
        if action.is_some_and(|action| action.is_composite) {
            return None;
        }
        path.step.inputs().entries().iter().find_map(|entry| {
            let (name, optional) = (entry.key.text, &self.cx.contract.payloads.optional_inputs);
            let blank = engine.blank_in(leg, Some(path), entry.value).filter(|blank| self.is_own(blank))?;
            let is_needed = match action.and_then(|action| action.interface.input(name)) {
                Some(input) => input.required,
                None => !is_shared(leg, path) && !optional.iter().any(|it| entry.key.is(it)),
            };
            let text = engine.step_text(leg, path, name);
            // Prose and programs are more than one word, and may well expect it.
            let is_path = blank.is_in_path && !text.shown().trim().contains(char::is_whitespace);
            (is_path || is_needed && text.is_empty()).then_some((blank, Destination::Input(name)))
        })
    }
}
