use osdc_analysis::Context;
use osdc_analysis::job::{Fault, JobRuns, jobs};
use osdc_contract::{Need, RunnerFact};
use osdc_flow::{Act, Credentials, Engine, Hole, Plan, Run, Source};
use osdc_report::{Finding, Severity};

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    findings.extend(refused_checkouts(plan));
    if plan.workflow.trigger("pull_request").is_some() {
        findings.extend(
            jobs(cx, plan, |_| true).filter_map(|job| role(&job).or_else(|| upload(&job)).or_else(|| secret(&job))),
        );
    }
}

fn role<'a>(job: &JobRuns<'_, 'a>) -> Option<Finding> {
    let steps = job.steps_where(|path| path.gives(Need::Aws) && job.cx.is_local(path.step.head()));
    let faults = job.faults(steps, |engine, run, act| {
        (engine.assumes_role(run.leg, act.step) && job.cx.must_pass_for_fork(engine, run, act)).then_some(())
    });
    first(job, &faults).map(|fault| report(job, fault, "an OIDC token"))
}

/// A machine falls back on a role of its own, and a pod has none.
fn upload<'a>(job: &JobRuns<'_, 'a>) -> Option<Finding> {
    let job = job.only(|run| run.has(RunnerFact::NoCredentials))?;
    let faults = job.faults(job.needing(Need::Aws), |engine, run, act| {
        if !job.cx.must_pass_for_fork(engine, run, act) || engine.need_of(run.leg, act, Need::Aws).is_none() {
            return None;
        }
        if let Credentials::Optional(role) = engine.credentials(run.leg, act) { Some(role) } else { None }
    });
    let fault = first(&job, &faults)?;
    Some(
        report(&job, fault, "the AWS role")
            .related(fault.value.step.head(), "this step is allowed to fail, and for a fork it does"),
    )
}

fn secret<'a>(job: &JobRuns<'_, 'a>) -> Option<Finding> {
    let reads_any = |leg: osdc_flow::Leg<'a>| {
        leg.job.input(&job.cx.names().script_secrets).is_some()
            || leg.job.references.iter().chain(leg.frame.workflow.references).any(|it| it.secret().is_some())
    };
    if !job.leg().upward().any(reads_any) {
        return None;
    }
    let name_of = |engine: &mut Engine<'a>, run: &Run<'a>, act: Act<'a>| {
        // What is only handed to a container or a script shows no failure.
        let hands_on = act.command?.has_fact(job.cx.contract, |it| it.hands_on) || engine.is_followed(run.leg, act);
        if hands_on || !job.cx.must_pass_for_fork(engine, run, act) {
            return None;
        }
        let mut pieces = engine.arguments(run.leg, act).into_iter().flat_map(|text| text.pieces);
        pieces.find(|piece| piece.source == Source::Hole(Hole::Secret))?.at.map(|name| name.text())
    };
    let faults = job.faults(job.commands_reading(|path| path[0].is("secrets")), name_of);
    let fault = first(job, &faults)?;
    // A program may do without an address or a name, but hardly without a password.
    let name = fault.value.to_ascii_uppercase();
    let is_credential =
        name.split('_').any(|word| job.cx.contract.token.credential_words.iter().any(|it| word.ends_with(it)));
    let most = if is_credential { Severity::Warning } else { Severity::Note };
    Some(report(job, fault, &format!("the secret `{}`", fault.value)).at_most(most))
}

fn first<'f, 'p, 'a, T: Copy>(job: &JobRuns<'p, 'a>, faults: &'f [Fault<'p, 'a, T>]) -> Option<&'f Fault<'p, 'a, T>> {
    faults.iter().find(|fault| fault.is_sure && !fault.scenario.is_guessed() && job.cx.is_local(fault.span()))
}

fn report<'a, T: Copy>(job: &JobRuns<'_, 'a>, fault: &Fault<'_, 'a, T>, what: &str) -> Finding {
    let trigger = job.plan.workflow.trigger("pull_request");
    // Only an edit to the workflows starts it, which outside contributors seldom make.
    let tests_only_itself =
        trigger.and_then(|it| it.paths()).is_some_and(|mut paths| paths.all(|path| path.text.starts_with(".github/")));
    let finding =
        Finding::warning(fault.span(), format!("this needs {what}, which a pull request from a fork does not get"))
            .related(trigger.map(|trigger| trigger.event.span), "forks start it here")
            .at_most(if tests_only_itself { Severity::Note } else { Severity::Warning })
            .consequence("the job fails whenever an outside contributor's pull request starts it")
            .help("skip it with `if: github.event.pull_request.head.repo.fork != true`, or let it `continue-on-error`");
    job.at_act(fault, finding)
}

/// Under `pull_request_target`, the checkout's moving tags refuse a fork's commit. Any condition may keep forks out.
fn refused_checkouts<'a>(plan: &Plan<'a>) -> Vec<Finding> {
    let workflow = plan.workflow;
    if workflow.trigger("pull_request_target").is_none() {
        return Vec::new();
    }
    let refused = |job: &'a osdc_graph::Job<'a>, path: &&osdc_flow::StepPath<'a>| {
        let (step, git_ref) = (path.step, path.step.input("ref")?.value);
        let is_moving_tag =
            step.uses.as_ref()?.git_ref()?.strip_prefix('v')?.parse::<u32>().is_ok_and(|major| major >= 2);
        let read = job
            .references_in(git_ref)
            .next()?
            .path
            .iter()
            .map(|it| it.text)
            .collect::<Vec<_>>()
            .join(".")
            .to_lowercase();
        let is_refused = is_moving_tag
            && matches!(read.strip_prefix("github.event.pull_request.")?, "head.sha" | "merge_commit_sha")
            && step.condition.is_none()
            && step.input("allow-unsafe-pr-checkout").is_none();
        is_refused.then(|| {
            Finding::warning(git_ref.span(), "the checkout refuses a fork's commit under `pull_request_target`")
                .consequence("the job fails for outside contributors")
                .help("run it on `pull_request`; only if nothing runs that code, pass `allow-unsafe-pr-checkout: true`")
        })
    };
    let open = workflow.jobs.iter().filter(|job| job.condition.is_none() && job.needs.is_empty());
    let checkouts = |job| {
        plan.steps(job).iter().filter(|it| it.is_checkout && it.parent.is_none()).filter_map(move |it| refused(job, it))
    };
    open.flat_map(checkouts).collect()
}
