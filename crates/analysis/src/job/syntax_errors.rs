//! Scripts in a workflow that a shell cannot read to their end.

use osdc_flow::{Piece, Plan, Run, StepPath, StepShell};
use osdc_syntax::shell::Script;
use osdc_syntax::yaml::{Place, Scalar};

use super::jobs;
use crate::Context;

/// The line at which each goes wrong.
pub fn syntax_errors<'a>(cx: &Context<'a>, plan: &Plan<'a>) -> Vec<Place<'a>> {
    let mut places = Vec::new();
    for job in jobs(cx, plan, |_| true) {
        let error_of = |path: &StepPath<'a>| {
            let (script, options) = StepShell::script(job.leg().job, path).filter(|_| path.step.run.is_some())?;
            place(script, plan.world.parsed(script, options))
        };
        let steps = job.steps_where(|path| cx.is_local(path.step.head()) && error_of(path).is_some());
        let faults = job.attempts(steps, |engine, run, act, _| match engine.shell(run.leg, act.step) {
            StepShell::Bash | StepShell::Sh => error_of(act.step),
            // The label of a private Windows runner need not say so.
            StepShell::Default if names_image(run) || run.known_label.is_some_and(is_posix) => error_of(act.step),
            StepShell::Default if !run.is_on_windows() && has_posix_block(act.step) => error_of(act.step),
            _ => None,
        });
        places.extend(faults.iter().map(|fault| fault.value));
    }
    let takes_script = |uses: &osdc_graph::Uses<'a>| cx.contract.script_workflows.all().iter().any(|it| uses.is(it));
    let calls = plan.workflow.jobs.iter().filter(|job| job.uses.as_ref().is_some_and(takes_script));
    let scripts = calls.filter_map(|job| job.input(&cx.names().script)?.value.scalar());
    places.extend(scripts.filter_map(|scalar| place(scalar, plan.world.parsed(scalar, StepShell::STRICT))));
    places
}

/// An image that is all unknown may be empty, and the job then has no container.
fn names_image(run: &Run<'_>) -> bool {
    let is_written = |piece: &Piece<'_>| !piece.is_hole() && !piece.text.is_empty();
    run.has_container() && run.image.is_some_and(|image| image.name.pieces.iter().any(is_written))
}

fn is_posix(label: &str) -> bool {
    !label.contains("win") && ["ubuntu", "linux", "macos"].iter().any(|it| label.contains(it))
}

fn has_posix_block(path: &StepPath<'_>) -> bool {
    let code = path.step.script().into_iter().flat_map(|script| script.code());
    let words: Vec<&str> = code.flat_map(str::split_whitespace).filter(|word| *word != "\\").collect();
    words.array_windows().any(|[before, word]| before.ends_with(';') && matches!(*word, "then" | "do"))
}

/// An expression with a text of its own may bring the missing part.
fn place<'a>(scalar: &'a Scalar<'a>, script: &Script) -> Option<Place<'a>> {
    let range = script.error?;
    let mut expressions = scalar.template().into_iter().flat_map(|it| it.expressions());
    expressions.all(|(range, _)| !range.of(scalar.text).contains('\'')).then(|| scalar.at(range))
}
