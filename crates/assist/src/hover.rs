//! What an expression or a label comes to in each scenario.

use osdc_analysis::Context;
use osdc_flow::{Case, HopKind, Leg, Piece, Plan, Run, Scenario};
use osdc_graph::{Expression, File, Position};
use osdc_report::escape;
use osdc_syntax::Span;

use crate::cursor::{Cursor, word_at};

const RUNS_ON: &str = "Runs on";
const MAX_ROWS: usize = 12;
/// Scenarios shown for one value.
const MAX_WHENS: usize = 4;
const MAX_VALUE_BYTES: usize = 200;

pub struct Hover {
    pub span: Span,
    pub markdown: String,
}

pub fn hover(cx: &Context<'_>, file: &File<'_>, offset: u32) -> Option<Hover> {
    let id = file.id;
    cx.with_plans(|cx, plans| {
        let cursor = Cursor::new(cx.project.file(id), offset)?;
        of_runner(cx, plans, &cursor)
            .or_else(|| of_expression(cx, plans, &cursor))
            .or_else(|| of_label(cx, plans, &cursor))
            .or_else(|| of_input(cx, &cursor))
    })
}

/// On a job's id or its `runs-on`.
fn of_runner<'a>(cx: &Context<'a>, plans: &[Plan<'a>], cursor: &Cursor<'a>) -> Option<Hover> {
    let job = cursor.job?;
    let is_on_job = job.id.span == cursor.scalar.span || job.node.entry("runs-on")?.span.contains(cursor.at);
    let is_its = |run: &Run<'a>| is_on_job && run.leg.upward().any(|leg| leg.job.id.span == job.id.span);
    labels(cx, plans, cursor, is_its).map(|markdown| Hover { span: cursor.scalar.span, markdown })
}

fn of_label<'a>(cx: &Context<'a>, plans: &[Plan<'a>], cursor: &Cursor<'a>) -> Option<Hover> {
    let span = Span::new(cursor.file.id, word_at(cursor.file.text, cursor.at.start as usize));
    let word = &cursor.file.text[span.range()];
    let is_here = |piece: &Piece<'a>| {
        piece.at.is_some_and(|at| at.scalar.span == cursor.scalar.span && at.span().contains(cursor.at))
            || piece.trail.hops().iter().any(|hop| hop.kind == HopKind::Mapped && hop.span.contains(cursor.at))
    };
    let reached = labels(cx, plans, cursor, |run| run.label().pieces.iter().any(is_here));
    let listed = || machine(cx, word).map(|it| format!("{}: {it}", escape::markdown_code(word)));
    reached.or_else(listed).map(|markdown| Hover { span, markdown })
}

fn labels<'a>(
    cx: &Context<'a>,
    plans: &[Plan<'a>],
    cursor: &Cursor<'a>,
    test: impl Fn(&Run<'a>) -> bool,
) -> Option<String> {
    table(cx, plans, cursor, RUNS_ON, |plan| {
        let runs = plan.runs.iter().filter(|run| test(run));
        runs.map(|run| Case { scenario: run.scenario, value: run.label().to_string() }).collect()
    })
}

/// The reference under the cursor, or else the whole expression.
fn of_expression<'a>(cx: &Context<'a>, plans: &[Plan<'a>], cursor: &Cursor<'a>) -> Option<Hover> {
    let is_here = |it: &&Expression<'a>| {
        let braced =
            it.scalar.template().and_then(|all| all.expressions().find(|found| std::ptr::eq(found.1, it.expr)));
        it.scalar.span == cursor.scalar.span
            && it.scalar.at(braced.map_or(it.expr.range, |found| found.0)).span().contains(cursor.at)
    };
    let &Expression { scalar, mut expr, position, .. } = cursor.file.expressions().find(is_here)?;
    if let Some(reference) = cursor.reference() {
        expr.walk(&mut |inner| {
            if inner.path().is_some_and(|path| std::ptr::eq(path, reference.path)) {
                expr = inner;
            }
        });
    }
    let values = |plan: &Plan<'a>| {
        let legs =
            plan.calls.iter().map(|it| (it.leg, it.scenario)).chain(plan.runs.iter().map(|it| (it.leg, it.scenario)));
        let is_own = |leg: &Leg<'a>| cursor.job.is_some_and(|job| job.id.span == leg.job.id.span);
        // A condition is shown where it fails too.
        let widened = |scenario| if position == Position::JobCondition { Scenario::default() } else { scenario };
        let sites = legs.filter(|(leg, _)| is_own(leg)).map(|(leg, scenario)| (Some(leg), widened(scenario)));
        let outside_jobs = cursor.job.is_none() && plan.workflow.file == cursor.file.id;
        let sites = sites.chain(outside_jobs.then_some((None, Scenario::default())));
        sites
            .flat_map(|(leg, within)| plan.ask(within, |engine| engine.printed(leg, scalar, expr).to_string()))
            .collect()
    };
    table(cx, plans, cursor, "Value", values).map(|markdown| Hover { span: scalar.at(expr.range).span(), markdown })
}

fn of_input<'a>(cx: &Context<'a>, cursor: &Cursor<'a>) -> Option<Hover> {
    let input = cursor.callee(cx).filter(|_| cursor.is_key && cursor.is_under("with"))?.input(cursor.scalar.text)?;
    let description = input.description().map(|text| format!("\n\n{}", escape::markdown(&text))).unwrap_or_default();
    let markdown =
        format!("{}: {}{description}", escape::markdown_code(input.name.text), escape::markdown(&input.signature()));
    Some(Hover { span: cursor.scalar.span, markdown })
}

/// Each distinct value with its hardware, and the callers and scenarios in which it holds.
fn table<'a>(
    cx: &Context<'a>,
    plans: &[Plan<'a>],
    cursor: &Cursor<'a>,
    heading: &str,
    cases_in: impl Fn(&Plan<'a>) -> Vec<Case<'a, String>>,
) -> Option<String> {
    let mut rows: Vec<(String, Vec<String>)> = Vec::new();
    let mut found: Vec<_> = plans.iter().map(|plan| (plan, cases_in(plan))).filter(|it| !it.1.is_empty()).collect();
    // Real callers tell more than an unknown one.
    if found.len() > 1 {
        found.retain(|(plan, _)| plan.workflow.is_top_level());
    }
    for (plan, mut cases) in found {
        let caller = (plan.workflow.file != cursor.file.id)
            .then(|| format!("from {}", cx.project.file(plan.workflow.file).name()));
        let is_one_of_several = cases.iter().any(|case| case.value != cases[0].value);
        while let Some(value) = cases.first().map(|case| case.value.clone()) {
            let scenarios = plan.join(cases.extract_if(.., |case| case.value == value).map(|case| case.scenario));
            let whens = scenarios.iter().map(|scenario| match (&caller, scenario.is_every_run()) {
                (None, true) if is_one_of_several => "in some rows of the matrix".to_owned(),
                (None, true) => "always".to_owned(),
                (None, false) => scenario.to_string(),
                (Some(caller), true) => caller.clone(),
                (Some(caller), false) => format!("{caller}, {scenario}"),
            });
            match rows.iter_mut().find(|row| row.0 == value) {
                Some(row) => row.1.extend(whens),
                None => rows.push((value, whens.collect())),
            }
        }
    }
    let lines = rows.iter().take(MAX_ROWS).map(|(value, whens)| line(cx, heading, value, whens));
    let more = (rows.len() > MAX_ROWS).then(|| format!("\nand {} more\n", rows.len() - MAX_ROWS));
    (!rows.is_empty())
        .then(|| format!("| {heading} | When |\n| --- | --- |\n{}", lines.chain(more).collect::<String>()))
}

/// Where it is not a job's whole label, an OSDC name may yet get its prefix.
fn machine(cx: &Context<'_>, text: &str) -> Option<String> {
    let label = if cx.catalogue.osdc.contains_key(text) { cx.catalogue.usual_label(text) } else { text.to_owned() };
    cx.machine_of(&label).map(|machine| plain(&machine))
}

fn line(cx: &Context<'_>, heading: &str, value: &str, whens: &[String]) -> String {
    let value = value.split_whitespace().collect::<Vec<_>>().join(" ");
    let shown = match value.floor_char_boundary(MAX_VALUE_BYTES) {
        0 => "empty".to_owned(),
        end if end < value.len() => escape::markdown_code(&value[..end]) + "…",
        _ => escape::markdown_code(&value),
    };
    let hardware = if heading == RUNS_ON { cx.machine_of(&value).map(|it| plain(&it)) } else { machine(cx, &value) };
    let hardware = hardware.map(|it| format!(" ({it})")).unwrap_or_default();
    let more = (whens.len() > MAX_WHENS).then(|| format!("{} more", whens.len() - MAX_WHENS));
    let whens: Vec<String> = whens.iter().take(MAX_WHENS).cloned().chain(more).collect();
    format!("| {shown}{hardware} | {} |\n", escape::markdown(&whens.join("; or ").replace('`', "")))
}

/// A scale set's values are the user's text. A `_` inside a word, as in `x86_64`, is no markup.
fn plain(machine: &str) -> String {
    escape::markdown(machine).replace("x86\\_64", "x86_64")
}
