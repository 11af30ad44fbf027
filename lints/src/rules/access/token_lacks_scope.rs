use osdc_analysis::Context;
use osdc_analysis::job::token::Write;
use osdc_analysis::job::{Fault, JobRuns, jobs};
use osdc_contract::Need;
use osdc_fleet::Fleet;
use osdc_flow::{Act, Command, Engine, Plan, Run, Truth};
use osdc_graph::{Level, Permissions};
use osdc_report::{Finding, Severity};
use osdc_syntax::Span;

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    let serves_forks = plan.workflow.trigger("pull_request").is_some();
    // A machine of one's own, or an image, may be logged in already.
    let is_fresh = |run: &Run<'a>| {
        run.image.is_none() && run.known_label.is_some_and(|label| cx.catalogue.fleet(label) == Fleet::GitHub)
    };
    findings.extend(jobs(cx, plan, is_fresh).flat_map(|job| without_token(&job)));
    for job in jobs(cx, plan, |_| true) {
        let block = job.leg().upward().find_map(|leg| leg.frame.workflow.permissions_of(leg.job));
        let writers = if block.is_some() || serves_forks { job.writers() } else { continue };
        let mut faults = block.map_or(Vec::new(), |block| {
            job.attempts(writers.iter().copied(), |engine, run, act, reach| {
                denied(&job, block, engine, run, act, reach)
            })
        });
        // One line of the block mends all that need a scope.
        faults.sort_by_key(|fault| {
            (&fault.value.scopes[..1], !fault.is_sure, fault.is_tolerated, fault.act.step.position)
        });
        faults.dedup_by_key(|fault| &fault.value.scopes[..1]);
        findings.extend(faults.iter().filter_map(|fault| Some(beyond_block(&job, fault, block?))));
        if serves_forks && faults.is_empty() {
            let faults = job.attempts(writers, |engine, run, act, reach| {
                if reach != Truth::Yes || !cx.must_pass_for_fork(engine, run, act) {
                    return None;
                }
                job.writes(engine, run.leg, act).into_iter().find(|write| write.is_sure)
            });
            findings.extend(faults.iter().find(|it| !it.scenario.is_guessed()).map(|fault| from_fork(&job, fault)));
        }
    }
}

fn without_token(job: &JobRuns<'_, '_>) -> Option<Finding> {
    let faults = job.unmet(Need::GhLogin);
    let fault =
        faults.iter().find(|it| it.is_sure && !it.is_tolerated && it.act.command.is_some_and(Command::must_succeed))?;
    let finding = Finding::warning(fault.span(), format!("`{}` has no token", fault.value))
        .consequence("the runner exports none, so `gh` fails and asks for one")
        .help("set `GH_TOKEN` to `github.token` in the step's `env`");
    Some(job.at_act(fault, finding))
}

fn denied<'a>(
    job: &JobRuns<'_, 'a>,
    block: Permissions<'a>,
    engine: &mut Engine<'a>,
    run: &Run<'a>,
    act: Act<'a>,
    reach: Truth,
) -> Option<Write<'a>> {
    // What is shared has branches for users that grant more.
    let is_own = act.step.parent.is_none() && block.0.span.file == run.leg.job.id.span.file
        || act.command.is_some_and(Command::is_passed_in);
    let lacks =
        |write: &Write<'a>| !write.scopes.is_empty() && write.scopes.iter().all(|it| block.level(it) < Level::Write);
    job.writes(engine, run.leg, act)
        .into_iter()
        .filter(lacks)
        .find(|write| is_own || write.is_sure && reach == Truth::Yes)
}

/// The act, or else the step or the call by which this repository leads to it.
fn own_span<'a>(job: &JobRuns<'_, 'a>, fault: &Fault<'_, 'a, Write<'a>>) -> Span {
    let outermost = fault.act.step.upward().last().map(|path| path.step.head());
    let is_direct = fault.act.step.parent.is_none() && !fault.act.command.is_some_and(Command::is_in_file);
    let act = if is_direct {
        Some(fault.span())
    } else {
        fault.locus.callers.iter().copied().rfind(|it| it.file == job.cx.local_leg(fault.run.leg).job.id.span.file)
    };
    act.into_iter()
        .chain(outermost)
        .find(|span| job.cx.is_local(*span))
        .unwrap_or_else(|| job.cx.blame(fault.run.leg, None))
}

fn beyond_block<'a>(job: &JobRuns<'_, 'a>, fault: &Fault<'_, 'a, Write<'a>>, block: Permissions<'a>) -> Finding {
    let (Write { what, scopes, is_sure }, key, own) = (fault.value, block.0.key.span, own_span(job, fault));
    let (scope, is_local) = (&scopes[0], job.cx.is_local(key));
    let span = if is_local && key.file != own.file { key } else { own };
    let help = match is_local {
        true => format!("add `{scope}: write` to the permissions, or use another token"),
        false => {
            "a callee's own `permissions` replace its caller's; do this in a job of your own, or use another token"
                .to_owned()
        }
    };
    let finding = Finding::error(span, format!("`{what}` needs `{scope}: write`, which the token lacks"))
        .related((span != key).then_some(key), "what this leaves out is denied")
        .related((span != fault.span()).then_some(fault.span()), "needed here")
        .at_most(if is_sure && fault.is_sure && !fault.is_tolerated { Severity::Error } else { Severity::Warning })
        .consequence("GitHub denies the request")
        .help(help);
    job.at_act(fault, finding)
}

fn from_fork<'a>(job: &JobRuns<'_, 'a>, fault: &Fault<'_, 'a, Write<'a>>) -> Finding {
    let (trigger, span) = (job.plan.workflow.trigger("pull_request"), own_span(job, fault));
    let tests_only_itself =
        trigger.and_then(|it| it.paths()).is_some_and(|mut paths| paths.all(|path| path.text.starts_with(".github/")));
    let finding = Finding::warning(
        span,
        format!("`{}` writes, and the token of a fork's pull request can only read", fault.value.what),
    )
    .related(trigger.map(|trigger| trigger.event.span), "forks start it here")
    .related((span != fault.span()).then_some(fault.span()), "needed here")
    .at_most(if tests_only_itself { Severity::Note } else { Severity::Warning })
    .consequence("the job fails for outside contributors, whatever `permissions` says")
    .help("skip it with `if: github.event.pull_request.head.repo.fork != true`, or do it on `workflow_run`");
    job.at_act(fault, finding)
}
