use osdc_analysis::conditions::{
    Passed, Settled, absent_crons, crons, false_switches, passed_conditions, settled_tests, tests_each_cron,
    unmatched_rows,
};
use osdc_analysis::evidence::{Evidence, choices};
use osdc_analysis::failure_tests::unreachable_failures;
use osdc_analysis::job::jobs;
use osdc_analysis::{Context, flaws};
use osdc_flow::{Engine, Plan, Scenario, Truth};
use osdc_graph::{Condition, File, Job, Test};
use osdc_report::{Finding, Safety, Severity};
use osdc_syntax::edit::New;
use osdc_syntax::expr::{Expr, ExprKind, Name, Part};
use osdc_syntax::yaml::{Node, Scalar};

pub(crate) fn check_file<'a>(cx: &Context<'a>, file: &'a File<'a>, findings: &mut Vec<Finding>) {
    for finding in file.constant_parts().iter().map(|flaw| flaws::finding(file, flaw)) {
        // A test is copied from job to job. One that has a fix must be shown at each place.
        let subject = finding.message.clone();
        findings.push(if finding.fix.is_none() { finding.one_a_file_for(subject) } else { finding });
    }
    findings.extend(absent_crons(file).into_iter().map(|place| {
        Finding::warning(place.span(), format!("`{}` comes out the same on every schedule", place.text()))
            .at_most(if tests_each_cron(file) { Severity::Note } else { Severity::Warning })
            .consequence("the expression does not test what it seems to")
            .help(choices(None, "schedules", file.workflow().into_iter().flat_map(crons)))
    }));
    findings.extend(unreachable_failures(file).into_iter().map(|place| {
        Finding::warning(place.span(), format!("`{}` never holds without a status function", place.text()))
            .consequence("GitHub adds `success()` to the condition, so what it guards is skipped after that failure")
            .help("put `failure() &&` in front of it")
    }));
    let of_jobs = file.jobs().iter().map(|job| (job.node, job.condition));
    for (owner, condition) in of_jobs.chain(file.steps().map(|step| (step.node, step.condition))) {
        match condition.map(|condition| (condition, condition.test)) {
            Some((condition, Test::Text)) => findings.extend(text_around(cx, owner, condition)),
            Some((condition, Test::Expr(expr))) => {
                each_operand(expr, &mut |operand| findings.extend(lone_string(condition, operand)));
            }
            _ => {}
        }
    }
}

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    findings.extend(plan.workflow.jobs.iter().filter_map(|job| idle_call(plan, job)));
    for job in &plan.workflow.jobs {
        let of_steps = job.steps.iter().enumerate().map(|(index, step)| (Some(index), step.condition));
        for (step, condition) in [(None, job.condition)].into_iter().chain(of_steps) {
            if let Some(condition @ Condition { test: Test::Expr(expr), .. }) = condition {
                each_lone_read(expr, &mut |operand| {
                    findings.extend(false_text(cx, plan, (job, step), condition, operand))
                });
                findings.extend(unmatched_rows(plan, job, condition).into_iter().map(|test| {
                    let place = condition.scalar.at(test.range);
                    Finding::warning(place.span(), format!("`{}` holds in no row of the matrix", place.text()))
                        .consequence("the row that it should pick does not exist")
                        .help("give the two keys a value in common")
                }));
                let (tests, whole) = settled_tests(plan, job, condition);
                findings.extend(
                    tests.iter().filter_map(|test| never_started(cx, plan, condition, test, whole, step.is_none())),
                );
            }
        }
    }
    for (scalar, switch, scenario) in jobs(cx, plan, |_| true).flat_map(|job| false_switches(&job)) {
        findings.push(counts_as_true(cx, scalar, switch, scenario));
    }
    for passed in passed_conditions(plan) {
        if let Test::Expr(expr) = passed.condition.test {
            each_lone_read(expr, &mut |operand| findings.extend(passed_false_text(cx, plan, &passed, operand)));
        }
    }
}

/// The reads whose truth is tested. One that is read again, as in `x && x != 'false'`, is only tested for being empty.
fn each_lone_read<'a>(whole: &'a Expr<'a>, visit: &mut impl FnMut(&'a Expr<'a>)) {
    each_operand(whole, &mut |operand| {
        let Some(path) = operand.path() else { return };
        let is_same =
            |other: &[Name<'a>]| other.len() == path.len() && other.iter().zip(path).all(|(a, b)| a.is(b.text));
        let is_read_inside = |expr: &'a Expr<'a>| {
            matches!(expr.kind, ExprKind::Compare(..) | ExprKind::Call(..))
                && expr.any(|inner| inner.path().is_some_and(is_same))
        };
        if !whole.any(is_read_inside) {
            visit(operand);
        }
    });
}

/// A test for an event or a schedule that the workflow does not have.
fn never_started<'a>(
    cx: &Context<'a>,
    plan: &Plan<'a>,
    condition: Condition<'a>,
    test: &Settled<'a>,
    whole: Truth,
    is_of_job: bool,
) -> Option<Finding> {
    let (workflow, place) = (plan.workflow, condition.scalar.at(test.test.range));
    let is_moved_cron = test.is_cron && workflow.trigger("schedule").is_some();
    let has_twin = test.literal == Some("pull_request")
        && workflow.trigger("pull_request").is_none()
        && workflow.trigger("pull_request_target").is_some()
        && !condition.scalar.text.to_lowercase().contains("'pull_request_target'");
    // Guards against events that never come are copied from workflow to workflow, and do no harm.
    if whole != Truth::No && !is_moved_cron && !has_twin {
        return None;
    }
    let is_known_slip = || cx.file_at(place.span()).constant_parts().iter().any(|flaw| flaw.span == place.span());
    if is_known_slip() {
        return None;
    }
    let help = match is_moved_cron {
        true => choices(None, "schedules", crons(workflow)),
        false => choices(None, "workflow's triggers", workflow.triggers.iter().map(|trigger| trigger.event.text)),
    };
    let consequence = match whole {
        Truth::No => "what it guards never runs",
        Truth::Yes => "what it guards always runs",
        Truth::Maybe => "the condition does not test what it seems to",
    };
    let finding = Finding::warning(
        place.span(),
        format!("`{}` {} holds in this workflow", place.text(), if test.holds { "always" } else { "never" }),
    );
    let may_be_reworded = is_moved_cron && !tests_each_cron(cx.file_at(place.span()));
    let is_harmful = is_of_job && whole == Truth::No || may_be_reworded || has_twin;
    let finding = finding.at_most(if is_harmful { Severity::Warning } else { Severity::Note });
    Some(finding.related(workflow.triggers_head(), "what starts it").consequence(consequence).help(help))
}

fn passed_false_text<'a>(
    cx: &Context<'a>,
    plan: &Plan<'a>,
    passed: &Passed<'a>,
    operand: &'a Expr<'a>,
) -> Option<Finding> {
    let scalar = passed.condition.scalar;
    if cx.is_local(scalar.span) {
        return Some(counts_as_true(cx, scalar, operand, passed.false_text(plan, operand)?).through_calls(passed.leg));
    }
    // Another repository's condition can only be given something else.
    let [context, name] = operand.path()? else { return None };
    let entry = match passed.step.and_then(|path| path.parent) {
        Some(user) => user.step.input(name.text),
        None => passed.leg.frame.caller?.job.input(name.text),
    };
    let entry = entry.filter(|entry| context.is("inputs") && cx.is_local(entry.span))?;
    let finding = Finding::warning(
        entry.key.span,
        format!("`{}` arrives as the string `'false'`, which counts as true", name.text),
    )
    .scenario(passed.false_text(plan, operand)?)
    .related(scalar.at(operand.range).span(), "tested here")
    .consequence("the callee acts as if it were `true`")
    .help("pass an empty string for false");
    Some(finding)
}

/// The parts of a condition whose truth is tested. `a && b || c` inside a comparison is a value, and is left alone.
fn each_operand<'a>(expr: &'a Expr<'a>, visit: &mut impl FnMut(&'a Expr<'a>)) {
    match expr.kind {
        // A string after `&&` is the result of a test, and does no harm.
        ExprKind::And(operands) => operands
            .iter()
            .filter(|it| !matches!(it.kind, ExprKind::String(_)))
            .for_each(|operand| each_operand(operand, visit)),
        ExprKind::Or(operands) => operands.iter().for_each(|operand| each_operand(operand, visit)),
        ExprKind::Not(inner) => each_operand(inner, visit),
        _ => visit(expr),
    }
}

fn text_around<'a>(cx: &Context<'a>, owner: Node<'a>, Condition { scalar, .. }: Condition<'a>) -> Option<Finding> {
    let parts = scalar.template()?.parts;
    let source = |part: &Part<'a>| match part {
        Part::Expr(_, expr)
            if parts
                .iter()
                .filter(|it| !matches!(it, Part::Text(range) if range.of(scalar.text).trim().is_empty()))
                .count()
                > 1
                && matches!(expr.kind, ExprKind::And(_) | ExprKind::Or(_) | ExprKind::Compare(..)) =>
        {
            format!("({})", expr.range.of(scalar.text))
        }
        Part::Expr(_, expr) => expr.range.of(scalar.text).to_owned(),
        Part::Text(range) | Part::Invalid(range, _) => range.of(scalar.text).to_owned(),
    };
    let whole = parts.iter().map(source).collect::<String>().lines().map(str::trim).collect::<Vec<_>>().join(" ");
    let arenas = osdc_syntax::Arenas::default();
    let is_quoted = parts
        .iter()
        .any(|part| matches!(part, Part::Text(range) if range.of(scalar.text).matches('\'').count() % 2 == 1));
    let is_valid = !is_quoted && osdc_syntax::expr::parse(&arenas.get(), &whole, (0..whole.len()).into()).is_ok();
    let edit = cx
        .editor_at(scalar.span)
        .set(owner, &[], "if", &New::text(format!("${{{{ {} }}}}", whole.trim())))
        .filter(|_| is_valid);
    let is_only_newline = matches!(parts, [Part::Expr(..), Part::Text(rest)] if rest.of(scalar.text).trim().is_empty());
    let label = if is_only_newline {
        "the block's final line break makes this a string"
    } else {
        "text around an expression makes this a string"
    };
    let finding = Finding::error(scalar.span, "this condition is always true")
        .label(label)
        .consequence("it runs whatever the expression says")
        .help("put the whole condition inside one pair of braces, or use none at all")
        .fix(Safety::Unsafe, "make it one expression", [edit]);
    Some(finding)
}

fn lone_string<'a>(condition: Condition<'a>, operand: &Expr<'a>) -> Option<Finding> {
    matches!(operand.kind, ExprKind::String(text) if !text.is_empty()).then(|| {
        let place = condition.scalar.at(operand.range);
        Finding::error(place.span(), format!("{} on its own is always true", place.text()))
            .consequence("the condition does not test what it seems to")
            .help("compare it with something")
    })
}

fn false_text<'a>(
    cx: &Context<'a>,
    plan: &Plan<'a>,
    (job, step): (&'a Job<'a>, Option<usize>),
    Condition { scalar, .. }: Condition<'a>,
    operand: &'a Expr<'a>,
) -> Option<Finding> {
    let is_false_text = |engine: &mut Engine<'a>| {
        let value = engine.operand(job, step, scalar, operand);
        (value.is_string() && engine.text(value).known()?.eq_ignore_ascii_case("false")).then_some(())
    };
    Some(counts_as_true(cx, scalar, operand, plan.find(Scenario::default(), is_false_text)?.scenario))
}

fn counts_as_true<'a>(cx: &Context<'a>, scalar: &'a Scalar<'a>, operand: &Expr<'a>, scenario: Scenario<'a>) -> Finding {
    let place = scalar.at(operand.range);
    let is_negated = scalar.text[..operand.range.start as usize].trim_end().ends_with('!');
    // A caller may pass some other word, which must go on counting as true.
    let (name, is_input) = (place.text(), operand.path().is_some_and(|path| path[0].is("inputs")));
    let comparison = if is_input { format!("{name} && {name} != 'false'") } else { format!("{name} == 'true'") };
    let comparison = if is_negated { format!("({comparison})") } else { comparison };
    Finding::error(place.span(), format!("`{}` can be the string `'false'`, which counts as true", place.text()))
        .scenario(scenario)
        .consequence("the condition comes out the same for `'true'` and `'false'`")
        .help("compare it with `== 'true'`")
        .fix(Safety::Unsafe, "compare it as a string", [cx.editor_at(scalar.span).replace_part(place, &comparison)])
}

/// A callee sees its caller's event, which its conditions may not have been written for.
fn idle_call<'a>(plan: &Plan<'a>, job: &'a osdc_graph::Job<'a>) -> Option<Finding> {
    let calls = plan.calls_of_job(job);
    let (callee, _) = calls.first()?.callee?;
    let goes_by_event = |job: &osdc_graph::Job<'a>| {
        let mut reads = job.references.iter().filter(|it| it.position == osdc_graph::Position::JobCondition).peekable();
        reads.peek().is_some()
            && reads.all(|read| read.member_of("github").is_some_and(|it| it.is("event_name") || it.is("event")))
    };
    let is_idle = plan.workflow.is_top_level()
        && !plan.is_dormant(job)
        && !plan.is_exhausted()
        && plan.runs_of_job(job).is_empty()
        && calls.iter().all(|call| call.leg.frame.caller.is_none())
        && callee.jobs.iter().filter(|it| it.needs.is_empty()).all(goes_by_event);
    let finding = Finding::warning(
        job.uses.as_ref()?.scalar.span,
        format!("no job of the workflow that `{}` calls ever runs", job.id.text),
    )
    .related(callee.jobs.iter().find_map(|it| it.condition).map(|it| it.scalar.span), "this sees the caller's event")
    .consequence("the run is green, and has done nothing")
    .help("let the callee's conditions take this event, or have them go by an input");
    is_idle.then_some(finding)
}
