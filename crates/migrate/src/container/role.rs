//! A machine had an AWS role of its own. A pod must assume one, which a pull request from a fork cannot.

use osdc_analysis::job::JobRuns;
use osdc_contract::{ActionRecord, ArtifactStore, Need, Writes};
use osdc_flow::{Act, Credentials, Engine, Run, StepPath};
use osdc_graph::{Condition, Job, Reference, Step};
use osdc_steps::Unwrapped;
use osdc_syntax::edit::New;
use osdc_syntax::expr::{ExprKind, Function, StatusCheck};
use osdc_syntax::shell::Word;
use osdc_syntax::yaml::Node;

use super::needs::{self, LocatedAct};
use super::permissions::{ID_TOKEN, grant};
use super::scene::Scene;
use crate::work::{Progress, Work, hold};

const NOT_A_FORK: &str = "github.event.pull_request.head.repo.fork != true";
const ACCESS_KEY: &str = "AWS_ACCESS_KEY_ID";
const SESSION_TOKEN: &str = "AWS_SESSION_TOKEN";

/// One role step, and the conditions of the steps that it is for.
struct RoleSession<'a> {
    before: &'a Step<'a>,
    role: &'a str,
    conditions: Vec<Option<String>>,
    outlasts_failure: bool,
}

pub(super) fn assume<'a>(work: &mut Work<'a>, scene: &Scene<'_, 'a>) -> Progress {
    let mut sessions: Vec<RoleSession<'a>> = Vec::new();
    let (contract, mut users) = (work.cx.contract, needs::aws_users(work, scene));
    users.dedup_by_key(|user| user.step().head());
    for user in users {
        let (step, condition) = (user.step(), spare_forks(work, scene, &user)?);
        let role = user.act.step.facts.get(|it| it.role.as_deref()).unwrap_or(&contract.aws.pod_role);
        let serves = |it: &RoleSession<'a>| {
            it.role == role && (it.conditions.contains(&None) || step.condition.is_none_or(is_known_early))
        };
        if !sessions.last().is_some_and(serves) {
            sessions.push(RoleSession { before: step, role, conditions: Vec::new(), outlasts_failure: false });
        }
        if let Some(session) = sessions.last_mut() {
            session.conditions.extend((!session.conditions.contains(&condition)).then_some(condition));
            session.outlasts_failure |= step.condition.is_some_and(|it| it.checks_status);
        }
    }
    review_other_users(work, scene, &sessions);
    sessions.iter().try_for_each(|session| add_step(work, session))?;
    let Some(first) = sessions.first() else { return Ok(()) };
    keep_own_keys(work, first.before)?;
    grant(work, &[ID_TOKEN])
}

/// The role step exports a session token, and AWS refuses other keys that come with it.
fn keep_own_keys<'a>(work: &mut Work<'a>, first_user: &Step<'a>) -> Progress {
    let blocks = work.job.steps.iter().filter(|step| step.head() >= first_user.head()).filter_map(|step| step.env);
    // Keys that another role has given need its token.
    let is_secret = |key: Node<'a>| work.job.references_in(key).any(|read| read.secret().is_some());
    let with_keys = blocks.filter(|env| env.get(ACCESS_KEY).is_some_and(is_secret) && env.get(SESSION_TOKEN).is_none());
    let edits: Vec<_> = with_keys.map(|env| work.editor().set(env, &[], SESSION_TOKEN, &New::text(""))).collect();
    work.change(format!("clear `{SESSION_TOKEN}` for steps with keys of their own"), edits)
}

/// A later job that fetches artifacts from S3, if a fork can reach it.
fn downloader<'a>(work: &Work<'a>, scene: &Scene<'_, 'a>) -> Option<&'a str> {
    let fetches = |it: &ActionRecord| {
        it.uses_aws && it.writes == Some(Writes::Folder)
            || it.download.as_ref().is_some_and(|it| it.store != ArtifactStore::Github)
    };
    let downloads = |path: &&StepPath<'a>| path.facts.has(fetches);
    let waits = |job: &Job<'a>| job.id.span.file != work.workflow.file || work.workflow.depends_on(job, work.job);
    let mut others =
        scene.runs(work.job).iter().flat_map(|(plan, _)| plan.runs.iter().map(move |run| (plan, run.leg.job)));
    let other = others
        .find(|(plan, job)| waits(job) && plan.steps(job).iter().any(downloads) && scene.is_open_to_forks(job, None));
    other.map(|(_, job)| job.id.text)
}

/// The pods' usual role is for uploads, and may not do for the rest of AWS.
fn review_other_users<'a>(work: &mut Work<'a>, scene: &Scene<'_, 'a>, sessions: &[RoleSession<'a>]) {
    let contract = work.cx.contract;
    let needs_usual_role =
        |act: &Act<'a>| act.command.is_some_and(|it| it.has_fact(contract, |it| it.needs == Some(Need::Aws)));
    let others = |job: &JobRuns<'_, 'a>| {
        let commands = needs::vital(job, Need::AnyAws).into_iter().filter(|act| !needs_usual_role(act));
        commands.chain(job.steps_where(|path| path.facts.has(|it| it.uses_aws))).collect()
    };
    let has_none = |engine: &mut Engine<'a>, run: &Run<'a>, act: Act<'a>| {
        let uses_aws = act.command.is_none() && act.step.step.uses.is_some()
            || engine.need_of(run.leg, act, Need::AnyAws).is_some()
            || engine.may_be_unmet(run.leg, act, Need::AnyAws).is_some();
        (uses_aws && matches!(engine.credentials(run.leg, act), Credentials::None)).then_some(())
    };
    let users = needs::deeds(work, scene, others, has_none);
    let Some(user) = users.first().filter(|it| sessions.first().is_none_or(|own| own.before.head() > it.step().head()))
    else {
        return;
    };
    let program = user.act.command.map_or("aws", |command| command.program());
    let what = user.act.step.step.uses.as_ref().map_or(program, |uses| uses.short_name());
    work.gaps.push(format!("`{what}` used the machine's AWS role; assume one that allows it, in an earlier step"));
}

/// Gives the step's condition, with forks left out.
fn spare_forks<'a>(
    work: &mut Work<'a>,
    scene: &Scene<'_, 'a>,
    user: &LocatedAct<'a, bool>,
) -> Progress<Option<String>> {
    let (step, is_reached_by_forks) = (user.step(), user.value);
    let written = step.condition.map(|condition| {
        let text = condition.scalar.text.trim();
        text.strip_prefix("${{").and_then(|it| it.strip_suffix("}}")).unwrap_or(text).trim().replace('\n', " ")
    });
    let is_own_variable = |it: &Reference<'a>| {
        step.condition.is_some_and(|own| own.scalar.span == it.scalar.span)
            && it
                .member_of("env")
                .is_some_and(|name| step.env.is_some_and(|env| env.entries().iter().any(|it| it.key.is(name.text))))
    };
    if work.job.references_in(step.node).any(is_own_variable) {
        return hold("a step that needs AWS has an `if` that reads its own `env`, which a role step would not see");
    }
    if !scene.is_open_to_forks(work.job, Some(step)) {
        return Ok(written);
    }
    let guarded = written.map_or(NOT_A_FORK.to_owned(), |it| format!("{} && {NOT_A_FORK}", grouped(&it, "||")));
    if !is_reached_by_forks {
        return Ok(Some(guarded));
    }
    let is_action = user.act.command.is_none() && user.act.step.parent.is_none();
    if !step.script().map_or(is_action, |run| work.written_commands(run.tree).into_iter().all(is_upload)) {
        return hold(
            "a pull request from a fork gets no AWS role in a pod, and the step that needs one does more than upload",
        );
    }
    if is_action && let Some(other) = downloader(work, scene) {
        return hold(format!(
            "a pull request from a fork gets no AWS role in a pod, and `{other}` may download what it uploads"
        ));
    }
    let edit = work.editor().set(step.node, &["name", "id", "uses"], "if", &as_value(&guarded));
    work.remarks.push("a pull request from a fork gets no AWS role in a pod, so it no longer uploads".to_owned());
    work.change("skip the upload for forks", [edit]).map(|()| Some(guarded))
}

/// Nothing but an upload is lost if it is skipped.
fn is_upload(command: Unwrapped<'_>) -> bool {
    let is_remote = |word: &&Word| word.prefix().starts_with("s3://");
    let mut operands = command.arguments().iter().skip_while(|word| word.literal() != Some("s3")).skip(2);
    let source = operands.find(|word| !word.prefix().starts_with('-'));
    matches!(command.program(), "set" | "echo")
        || command.program() == "aws" && source.is_some_and(|it| !is_remote(&it)) && operands.any(|it| is_remote(&it))
}

/// Whether it has the same answer at an earlier step.
fn is_known_early(condition: Condition<'_>) -> bool {
    let osdc_graph::Test::Expr(expr) = condition.test else { return false };
    !expr.any(|it| match it.kind {
        ExprKind::Path(path) => ["steps", "env", "job"].iter().any(|context| path[0].is(context)),
        ExprKind::Call(function, _) => {
            matches!(function, Function::HashFiles | Function::Status(StatusCheck::Failure | StatusCheck::Cancelled))
        }
        _ => false,
    })
}

fn add_step<'a>(work: &mut Work<'a>, session: &RoleSession<'a>) -> Progress {
    let (aws, role) = (&work.cx.contract.aws, session.role);
    let condition = match session.conditions.iter().map(Option::as_deref).collect::<Option<Vec<&str>>>().as_deref() {
        Some([only]) => Some((*only).to_owned()),
        Some(all) => Some(all.iter().map(|it| grouped(it, "&&")).collect::<Vec<_>>().join(" || ")),
        None => session.outlasts_failure.then(|| "always()".to_owned()),
    };
    // The usual session of an hour may end before the job does.
    let duration = (role == aws.pod_role).then(|| ("role-duration-seconds", New::Number(aws.pod_role_seconds.into())));
    let with = [("role-to-assume", New::Text(format!("{}/{role}", aws.roles))), ("aws-region", New::text(&aws.region))];
    let head = [("name", New::text("Assume an AWS role"))].into_iter().chain(condition.map(|it| ("if", as_value(&it))));
    let uses = New::text(&work.cx.contract.migration.steps.assume_role);
    let step = New::map(head.chain([("uses", uses), ("with", New::map(with.into_iter().chain(duration)))]));
    let edit = work.position_of(session.before).and_then(|(list, index)| work.editor().insert_item(list, index, &step));
    work.change(format!("assume `role/{role}` before AWS is used"), [edit])
}

fn grouped(condition: &str, operator: &str) -> String {
    if condition.contains(operator) { format!("({condition})") } else { condition.to_owned() }
}

/// YAML would take a leading `!` for a tag.
fn as_value(condition: &str) -> New {
    New::Text(if condition.starts_with(char::is_alphabetic) {
        condition.to_owned()
    } else {
        format!("${{{{ {condition} }}}}")
    })
}
