use osdc_analysis::Context;
use osdc_analysis::job::pods;
use osdc_contract::RunnerFact;
use osdc_flow::{Act, Plan};
use osdc_report::Finding;
use osdc_syntax::expr::{Expr, ExprKind, Function};

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    let hashes = |expr: &Expr<'a>| matches!(expr.kind, ExprKind::Call(Function::HashFiles, _));
    for pod in pods(cx, plan, RunnerFact::CopiedWorkspace) {
        for (path, expression) in pod.expressions(hashes).into_iter().filter(|(_, it)| cx.is_local(it.scalar.span)) {
            // A step's own `if` is evaluated whether the step then runs or not.
            let is_condition = path.step.condition.is_some_and(|it| it.scalar.span == expression.scalar.span);
            let always = pod.steps().iter().find(|it| it.parent.is_none() && it.step.condition.is_none()).copied();
            for fault in pod.reached(if is_condition { path.parent.or(always) } else { Some(path) }.map(Act::of)) {
                let consequence = match is_condition {
                    true => "it is always empty, so the condition always comes out the same",
                    false => "it is always empty, so a cache key with it never changes, and the cache goes stale",
                };
                let finding = Finding::warning(
                    expression.scalar.at(expression.expr.range).span(),
                    "`hashFiles()` looks on the runner, which never sees the pod's files",
                )
                .consequence(consequence)
                .help("hash the files in a `run` step, as with `sha256sum`, and use that step's output");
                findings.push(pod.on_pod(&fault, finding));
            }
        }
    }
}
