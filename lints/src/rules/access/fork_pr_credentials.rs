use osdc_analysis::Context;
use osdc_analysis::job::{Fault, JobRuns, jobs};
use osdc_contract::Need;
use osdc_flow::{Act, Credentials, Engine, Hole, Host, Plan, Run, Source};
use osdc_report::{Finding, Severity};

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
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
    let job = job.only(|run| run.host == Host::Osdc)?;
    let faults = job.faults(job.needing(Need::Aws), |engine, run, act| {
        job.cx.must_pass_for_fork(engine, run, act).then(|| engine.need_of(run.leg, act, Need::Aws))??;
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
