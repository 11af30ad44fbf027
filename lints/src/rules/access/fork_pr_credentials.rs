use osdc_flow::{Engine, Plan, Run, StepPath, Truth};
use osdc_graph::Reference;
use osdc_report::{Finding, Severity};
use osdc_syntax::Span;
use osdc_syntax::shell::{Guard, WordPart};
use osdc_syntax::yaml::Node;

use crate::Context;
use crate::evidence::Evidence;
use crate::steps::{Group, Shell, assumes_role, groups};

/// What a step cannot do without.
struct Need<'a> {
    span: Span,
    what: String,
    /// Absent for a `script` input, which always runs.
    path: Option<&'a StepPath<'a>>,
}

pub(crate) fn check<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    if plan.workflow.trigger("pull_request").is_none() {
        return;
    }
    let must_pass = |run: &Run<'a>| run.leg.job.node.get("continue-on-error").is_none_or(|it| it.bool() == Some(false));
    for group in groups(cx, plan, must_pass) {
        let roles = group.steps().iter().filter(|path| assumes_role(path.step) && cx.is_local(path.step.head()));
        let roles =
            roles.map(|path| Need { span: path.step.head(), what: "an OIDC token".to_owned(), path: Some(path) });
        let leg = group.leg();
        let reads_secrets =
            leg.job.references.iter().chain(leg.frame.workflow.references).any(|it| secret_name(it).is_some());
        let secrets = group
            .shells()
            .filter(|shell| (reads_secrets || shell.call.is_some()) && cx.is_local(shell.text.scalar.span))
            .filter_map(|shell| secret_argument(&group, shell));
        findings
            .extend(roles.chain(secrets).find_map(|need| group.runs.iter().find_map(|run| report(&group, run, &need))));
    }
}

/// Only an edit to the workflows starts it, which outside contributors seldom make.
fn tests_only_itself(plan: &Plan<'_>) -> bool {
    let paths = plan.workflow.trigger("pull_request").and_then(|trigger| trigger.settings?.get("paths"));
    paths.is_some_and(|paths| paths.scalars().all(|path| path.text.starts_with(".github/")))
}

fn secret_name<'a>(reference: &Reference<'a>) -> Option<&'a str> {
    reference.member_of("secrets").filter(|name| !name.is("GITHUB_TOKEN")).map(|name| name.text)
}

/// The secret that `node` is, with no fallback beside it.
fn sole_secret<'a>(node: Node<'a>) -> Option<&'a str> {
    let scalar = node.scalar()?;
    secret_name(&Reference { scalar, path: scalar.template()?.sole()?.path()?, position: osdc_graph::Position::Step })
}

/// The first command that is given a secret whatever happens.
fn secret_argument<'a>(group: &Group<'_, 'a>, shell: Shell<'a>) -> Option<Need<'a>> {
    let (leg, scalar) = (group.leg(), shell.text.scalar);
    let blocks = [shell.path.step.env, leg.job.node.get("env"), leg.frame.workflow.root.get("env")];
    let from_env = blocks
        .into_iter()
        .flatten()
        .flat_map(Node::entries)
        .filter_map(|it| Some((it.key.text.to_owned(), sole_secret(it.value)?)));
    let listed = shell
        .call
        .filter(|call| call.job.node.get("secrets").is_some())
        .and_then(|call| call.job.input("secrets-env")?.value.literal());
    let for_script = listed.into_iter().flat_map(str::split_whitespace).map(|name| (format!("SECRET_{name}"), name));
    let variables: Vec<(String, &str)> =
        from_env.chain(for_script).filter(|(_, name)| *name != "GITHUB_TOKEN").collect();
    let inline = scalar.template().into_iter().flat_map(|it| it.expressions()).filter_map(|(range, expr)| {
        Some((range, secret_name(&Reference { scalar, path: expr.path()?, position: osdc_graph::Position::Step })?))
    });
    let inline: Vec<_> = inline.collect();
    let script = shell
        .text
        .script_mentioning(variables.iter().map(|(name, _)| name.as_str()).chain((!inline.is_empty()).then_some("")))?;
    let secret_in = |part: &WordPart| match part {
        WordPart::Expression(range) => inline.iter().find(|found| found.0 == *range).map(|found| found.1),
        WordPart::Variable(name) if !script.tested_variables.contains(name) => {
            variables.iter().find(|it| it.0 == *name).map(|it| it.1)
        }
        _ => None,
    };
    let mut commands = script
        .commands
        .iter()
        .filter(|it| it.guard == Guard::None && !it.may_fail && !matches!(it.program(), "echo" | "printf"));
    commands.find_map(|command| {
        let name =
            command.arguments().iter().flat_map(|word| script.expand(word).parts).find_map(|part| secret_in(&part))?;
        Some(Need {
            span: shell.span_of(command),
            what: format!("the secret `{name}`"),
            path: shell.call.is_none().then_some(shell.path),
        })
    })
}

fn report<'a>(group: &Group<'_, 'a>, run: &Run<'a>, need: &Need<'a>) -> Option<Finding> {
    let is_tolerated = need.path.map_or(run.leg.top().job.input("continue-on-error").is_some(), |path| {
        path.upward().any(|it| it.step.continues_on_error())
    });
    if is_tolerated {
        return None;
    }
    let from_fork = |engine: &mut Engine<'a>| {
        engine.event().filter(|event| event.is_pull_request() && event.from_fork)?;
        let runs = need.path.is_none_or(|path| engine.step_runs(run.leg, path) == Truth::Yes);
        (runs && !group.cx.may_be_gated(engine, run.leg)).then_some(())
    };
    let scenario = group.plan.find(run.scenario, from_fork).filter(|case| !case.scenario.is_guessed())?.scenario;
    let finding =
        Finding::warning(need.span, format!("this needs {}, which a pull request from a fork does not get", need.what))
            .related(
                group.plan.workflow.trigger("pull_request").map(|trigger| trigger.event.span),
                "forks start it here",
            )
            .through_calls(run.leg)
            .in_run(run, scenario)
            .at_most(if tests_only_itself(group.plan) { Severity::Note } else { Severity::Warning })
            .consequence("the job fails whenever an outside contributor's pull request starts it")
            .help("skip it with `if: github.event.pull_request.head.repo.fork != true`, or let it `continue-on-error`");
    Some(finding)
}
