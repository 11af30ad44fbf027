//! Tests for a failed job or step in conditions that have no status function, and so hold only if nothing has failed.

use osdc_graph::{Condition, File, Test};
use osdc_syntax::expr::{Comparison, Expr, ExprKind};
use osdc_syntax::yaml::{Node, Place};

pub fn unreachable_failures<'a>(file: &'a File<'a>) -> Vec<Place<'a>> {
    let is_fatal = |node: Node<'a>| node.get("continue-on-error").is_none();
    let mut places = Vec::new();
    for job in file.jobs() {
        let stops_job = |id: &str| file.workflow().and_then(|it| it.job(id)).is_some_and(|it| is_fatal(it.node));
        let stops_step = |id: &str| job.steps.iter().any(|it| it.id.is_some_and(|own| own.is(id)) && is_fatal(it.node));
        places.extend(job.condition.and_then(|it| failure_test(it, "needs", stops_job)));
        places.extend(job.steps.iter().filter_map(|step| failure_test(step.condition?, "steps", stops_step)));
    }
    places
}

/// Finds `context.ID.… == 'failure'` among the parts that must hold. `stops` says whether a failure of that id skips
/// what follows.
fn failure_test<'a>(condition: Condition<'a>, context: &str, stops: impl Fn(&str) -> bool) -> Option<Place<'a>> {
    let (Test::Expr(whole), false) = (condition.test, condition.checks_status) else { return None };
    let operands = if let ExprKind::And(operands) = whole.kind { operands } else { std::slice::from_ref(whole) };
    let is_test = |read: &Expr<'a>, word: &Expr<'a>| {
        matches!(word.kind, ExprKind::String(text) if text.eq_ignore_ascii_case("failure"))
            && matches!(read.path(), Some([own, id, _]) if own.is(context) && stops(id.text))
    };
    let test = operands
        .iter()
        .find(|it| matches!(it.kind, ExprKind::Compare(Comparison::Equal, a, b) if is_test(a, b) || is_test(b, a)))?;
    Some(condition.scalar.at(test.range))
}
