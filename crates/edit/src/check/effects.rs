//! What a job's own steps did before an edit, they must still do.
//!
//! An edit states that it replaces the commands which it touches. It states nothing of the others, nor of the files,
//! variables and outputs that a replaced command wrote, unless it takes their whole step away.

use std::collections::BTreeSet;

use osdc_flow::{Act, Leg, Plan, StepPath};
use osdc_graph::Job;
use osdc_steps::{Kind, Subject, Verb};
use osdc_syntax::Span;

/// Each as the end of a sentence that starts with "it would no longer".
fn effects<'a>(plan: &Plan<'a>, leg: Leg<'a>, edited: &[Span]) -> BTreeSet<String> {
    let is_kept =
        |path: &StepPath<'a>| path.parent.is_none() && !edited.iter().any(|span| span.contains(path.step.head()));
    let is_own = |act: Act<'a>| is_kept(act.step) && act.process().is_some_and(|it| it.starter().is_none());
    let mut all = BTreeSet::new();
    for process in plan.processes(&[leg]).into_iter().filter(|it| is_kept(it.step) && it.starter().is_none()) {
        all.extend(process.summary.exports.named.iter().map(|(name, _)| format!("export `{name}`")));
        all.extend(process.summary.outputs.named.iter().map(|(name, _)| format!("set the output `{name}`")));
    }
    for act in plan.own_effects(&[leg], Verb::Provides.of(Kind::Path), is_own) {
        let (Some(process), Some(Subject::Path(_, path))) = (act.process(), act.subject()) else { continue };
        let terms = &process.summary.terms;
        let name = terms.get(path).operands().last().and_then(|name| terms.text(*name)).or(terms.text(path));
        all.extend(name.map(|name| format!("write `{name}`")));
    }
    for act in plan.own_effects(&[leg], Verb::Needs.of(Kind::Program), is_own) {
        let touches =
            |span: Span| edited.iter().any(|it| it.file == span.file && it.start <= span.end && span.start <= it.end);
        let is_replaced = || {
            plan.ask(act.scenario(), |engine| engine.locus(leg, act)).iter().any(|it| touches(it.value.with_wrappers))
        };
        all.extend(act.named_program().filter(|_| edited.is_empty() || !is_replaced()).map(|it| format!("run `{it}`")));
    }
    all
}

/// The first thing that `job` would no longer do once it is `twin`.
pub(super) fn first_loss<'a, 'b>(
    (old, job): (&Plan<'a>, &Job<'a>),
    (new, twin): (&Plan<'b>, &Job<'b>),
    inside: &[Span],
) -> Option<String> {
    if job.uses.is_some() || inside.is_empty() {
        return None;
    }
    let before = effects(old, old.runs_of_job(job).first()?.leg, inside);
    let after = effects(new, new.runs_of_job(twin).first()?.leg, &[]);
    before.difference(&after).next().map(|effect| format!("`{}` would no longer {effect}", job.id.text))
}
