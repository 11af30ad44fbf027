use osdc_analysis::evidence::choices;
use osdc_analysis::{Context, flaws};
use osdc_graph::{File, FlawKind, MAX_FINDINGS, Position};
use osdc_report::Finding;
use osdc_syntax::expr::ExprKind;
use osdc_syntax::nearest;

pub(crate) fn check_file<'a>(_: &Context<'a>, file: &'a File<'a>, findings: &mut Vec<Finding>) {
    findings.extend(file.flaws(FlawKind::Expression).map(|flaw| flaws::finding(file, flaw)));
    let consequence = "GitHub refuses the whole file";
    for reference in file.references().filter(|reference| !reference.is_available()).take(MAX_FINDINGS + 1) {
        let (name, available) = (&reference.path[0], reference.position.contexts());
        let (message, near) = match Position::ALL_CONTEXTS.iter().any(|context| name.is(context)) {
            true => (format!("the `{}` context is not available here", name.text), None),
            false => (format!("there is no context `{}`", name.text), nearest(name.text, available.iter().copied())),
        };
        let help = choices(near, "contexts here", available.iter().copied());
        findings.push(Finding::error(reference.place_of(name).span(), message).consequence(consequence).help(help));
    }
    for expression in file.expressions() {
        expression.expr.walk(&mut |expr| {
            if let ExprKind::Call(function, arguments) = expr.kind
                && !expression.position.allows(function, arguments.len())
            {
                let (fault, help) = match expression.position.allows(function, 0) {
                    true => ("takes no arguments", "only a job's `if` can name jobs in it"),
                    false => {
                        ("is not available", "status functions work only in an `if`, and `hashFiles()` only in a step")
                    }
                };
                let message = format!("`{}()` {fault} here", function.name());
                findings.push(
                    Finding::error(expression.scalar.at(expr.range).span(), message)
                        .consequence(consequence)
                        .help(help),
                );
            }
        });
    }
}
