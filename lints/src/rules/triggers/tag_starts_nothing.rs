use osdc_analysis::Context;
use osdc_analysis::job::jobs;
use osdc_contract::Need;
use osdc_flow::{Act, Command, Engine, Plan, Run, Text};
use osdc_graph::{GitRef, RefKind};
use osdc_report::Finding;
use osdc_steps::{Kind, Verb};
use osdc_syntax::yaml::Scalar;

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    let is = |act: &Act<'a>, phrase| act.command.is_some_and(|it| it.is(cx.contract, phrase));
    let deletes = |command: Command<'a>| command.has_argument("--delete") || command.has_argument("-d");
    for job in jobs(cx, plan, |run| cx.is_local(run.leg.job.id.span)) {
        let mut checkouts = job.steps().iter().filter(|path| path.is_checkout);
        let Some(checkout) = checkouts.next().filter(|_| checkouts.next().is_none()) else { continue };
        let pushes =
            job.effects(Verb::Needs, Kind::Scope, |act| is(&act, "git push") && !act.command.is_some_and(deletes));
        if pushes.is_empty() || job.ever_gives(Need::OwnToken) {
            continue;
        }
        let tagging = job.effects(Verb::Needs, Kind::Program, |act| is(&act, "git tag"));
        let faults = job.faults(pushes, |engine, run, act| {
            if !engine.leaves_default_token(run.leg, checkout) {
                return None;
            }
            pushed(&tagging, engine, run, act).iter().find_map(|git_ref| Some((git_ref.kind, listener(cx, git_ref)?)))
        });
        for fault in faults.iter().filter(|fault| cx.is_local(fault.span())) {
            let (kind, pattern) = fault.value;
            let finding = Finding::warning(
                fault.span(),
                format!("this {} is pushed with the default token, so it starts no workflow", kind.as_str()),
            )
            .related(checkout.step.head(), "no `token` here")
            .related(pattern.span, "this workflow waits for it")
            .consequence("the push succeeds, and nothing runs")
            .help("check out with the `token` of an app or a bot, or start the workflow with `gh workflow run`");
            findings.push(job.at_act(fault, finding));
        }
    }
}

/// The refs that a push to `origin` may make.
fn pushed<'a>(tagging: &[Act<'a>], engine: &mut Engine<'a>, run: &Run<'a>, push: Act<'a>) -> Vec<GitRef> {
    let tags: Vec<String> = tagging.iter().filter_map(|act| example(*engine.operands(run.leg, *act).get(1)?)).collect();
    let operands = engine.operands(run.leg, push);
    if operands.get(1).is_some_and(|remote| remote.shown() != "origin") {
        return Vec::new();
    }
    let named = operands.iter().skip(2).filter_map(|text| example(*text));
    let named = named.map(|name| if tags.contains(&name) { GitRef::tag(name) } else { GitRef::parse(&name) });
    let takes_all = push.command.is_some_and(|it| it.has_argument("--tags") || it.has_argument("--follow-tags"));
    named.chain(tags.iter().filter(|_| takes_all).map(GitRef::tag)).collect()
}

/// A name that the text could be, with a digit for each part that is unknown.
fn example(text: Text<'_>) -> Option<String> {
    let name: String = text.pieces.iter().map(|piece| if piece.is_hole() { "0" } else { piece.text }).collect();
    let target = name.rsplit(':').next()?.trim_start_matches('+');
    (target.contains(|c: char| c.is_alphabetic()) && !name.starts_with(':')).then(|| target.to_owned())
}

/// A filter that names the ref. A bot's commit to the default branch is usually meant to start nothing.
fn listener<'a>(cx: &Context<'a>, git_ref: &GitRef) -> Option<&'a Scalar<'a>> {
    let is_default_branch =
        git_ref.kind == RefKind::Branch && matches!(git_ref.name.as_str(), "main" | "master" | "HEAD");
    let triggers = cx
        .project
        .local_workflows()
        .filter_map(|workflow| workflow.trigger("push"))
        .filter(|it| it.admits(git_ref) && !is_default_branch);
    triggers
        .flat_map(|it| it.patterns(git_ref.kind))
        .find(|it| !it.text.starts_with('*') && osdc_graph::Trigger::pattern_matches(it.text, &git_ref.name))
}
