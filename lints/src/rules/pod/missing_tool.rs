use std::collections::BTreeSet;

use osdc_analysis::Context;
use osdc_analysis::evidence::{Evidence, key_span};
use osdc_analysis::job::{Fault, JobRuns, jobs, reads_checkout};
use osdc_analysis::words::each_value;
use osdc_contract::{Family, Need, RunnerFact};
use osdc_fleet::Arch;
use osdc_flow::{Act, Engine, GitUse, Leg, Plan, Run};
use osdc_graph::Runtime;
use osdc_report::{Finding, Severity};
use osdc_steps::{Kind, Verb};

const HELP: &str = "choose an image that has it, or install it in an earlier step";

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    let has_known_docker = |run: &Run<'a>| {
        run.known_label.is_some_and(|label| cx.contract.tools.plain_builders.iter().any(|it| it == label))
    };
    findings.extend(jobs(cx, plan, has_known_docker).flat_map(|job| builders(&job)));
    for job in jobs(cx, plan, |run| cx.image_of_steps(run).is_some_and(|(_, image)| image.tells_of_programs())) {
        // A job that cannot start gets no further.
        let unfit: Vec<Finding> = job.runs.iter().filter_map(|run| before_any_step(&job, run)).collect();
        if unfit.is_empty() {
            findings.extend(checkouts(&job).chain(commands(&job)));
        }
        findings.extend(unfit);
    }
}

/// The runner goes by `/etc/os-release`, which a job may rewrite once it has brought a Node.js of its own.
fn runs_node(job: &JobRuns<'_, '_>) -> bool {
    let mut steps = job.steps().iter().take_while(|path| !path.step.mentions("os-release"));
    steps.any(|path| {
        path.is_checkout
            || path.step.condition.is_none()
                && path.step.uses.as_ref().is_some_and(|it| {
                    job.cx.project.published(it).map_or(it.is_githubs_own(), |action| action.runtime == Runtime::Node)
                })
    })
}

/// A Node.js that is mounted or linked over the runner's may do with any C library.
fn brings_own_node(job: &JobRuns<'_, '_>) -> bool {
    let Leg { frame, job, .. } = job.leg();
    let mut is_named = false;
    for node in [Some(job.node), frame.workflow.env()].into_iter().flatten() {
        each_value(node, &job.steps, |text| is_named |= text.contains("/__e"));
    }
    is_named
}

fn before_any_step<'a>(job: &JobRuns<'_, 'a>, run: &Run<'a>) -> Option<Finding> {
    let (cx, name, image) = (job.cx, run.image?.name, job.cx.image_of(run)?);
    let lacking: Vec<&str> =
        cx.contract.tools.pod.iter().filter(|tool| image.has(tool) == Some(false)).map(String::as_str).collect();
    let callee = run.leg.frame.caller.and_then(|call| call.job.uses.as_ref());
    let is_arm = || run.known_label.and_then(|label| cx.catalogue.arch(label)) == Some(Arch::Arm);
    let (message, consequence) = if run.has(RunnerFact::CopiedWorkspace) && !lacking.is_empty() {
        (
            format!("`{name}` lacks `{}`, with which the workspace is copied into a pod", lacking.join("` and `")),
            "the job dies while it is prepared, before any step could install them",
        )
    } else if let Some(callee) =
        callee.filter(|it| it.is(&cx.contract.script_workflows.osdc) && image.has("docker") == Some(true))
    {
        (
            format!("`{name}` has a `docker` program, with which `{}` would start the script", callee.short_name()),
            "there is no Docker daemon, so the script never starts",
        )
    } else if image.family == Some(Family::Alpine) && is_arm() && runs_node(job) {
        (
            format!("JavaScript actions do not run in `{name}` on arm64"),
            "the runner has no Node.js for Alpine there, and refuses the step",
        )
    } else if image.has_old_libc && !brings_own_node(job) && runs_node(job) {
        (
            format!("JavaScript actions do not run in `{name}`, whose glibc is older than 2.28"),
            "the runner's Node.js does not start, and the first such action fails",
        )
    } else {
        return None;
    };
    let finding = Finding::error(job.image_span(run), message)
        .related(key_span(run.leg.job, &["container"]), "the job's image")
        .through_calls(run.leg)
        .in_run(run, run.scenario);
    Some(finding.consequence(consequence).help("choose another image"))
}

fn lacks<'a>(cx: &Context<'a>, engine: &mut Engine<'a>, run: &Run<'a>, act: Act<'a>, program: &str) -> bool {
    cx.image_of_steps(run).is_some_and(|(_, image)| image.has(program) == Some(false))
        && !engine.may_have_installed(run.leg, act, program)
}

fn checkouts<'a>(job: &JobRuns<'_, 'a>) -> impl Iterator<Item = Finding> {
    let (cx, git_commands) = (job.cx, job.needing(Need::Repository));
    let faults = job.faults(job.steps_where(|path| path.is_checkout), move |engine, run, act| {
        if !lacks(cx, engine, run, act, "git") {
            return None;
        }
        engine
            .git_use(run.leg, act.step)
            .or_else(|| reads_checkout(engine, run, act.step, &git_commands).then_some(GitUse::Commands))
    });
    faults.into_iter().filter_map(|fault| {
        let (severity, purpose, consequence) = match fault.value {
            GitUse::Submodules => (
                Severity::Error,
                "its submodules",
                "without git the action downloads an archive, and refuses `submodules`",
            ),
            GitUse::History => (
                Severity::Warning,
                "its history",
                "without git the action downloads an archive, which has no history or tags",
            ),
            GitUse::Commands => (
                Severity::Error,
                "the `git` commands after it",
                "without git the action downloads an archive, and they fail with `not a git repository`",
            ),
        };
        let message = format!("`{}` has no `git`, which the checkout needs for {purpose}", fault.run.image?.name);
        Some(job.in_image(&fault, Finding::new(severity, fault.span(), message).consequence(consequence).help(HELP)))
    })
}

/// Of the uses of each program that do the most harm, the first stands for the rest.
fn commands<'a>(job: &JobRuns<'_, 'a>) -> Vec<Finding> {
    let cx = job.cx;
    let mut images: Vec<_> = job.runs.iter().filter_map(|run| Some(cx.image_of_steps(run)?.1)).collect();
    images.dedup_by(|a, b| std::sync::Arc::ptr_eq(a, b));
    let may_lack = |program: &str| images.iter().any(|image| image.has(program) == Some(false));
    let uses = job.effects(Verb::Needs, Kind::Program, |act| act.named_program().is_some_and(may_lack));
    let faults = job.faults(uses, |engine, run, act| act.named_program().filter(|it| lacks(cx, engine, run, act, it)));
    let (mut seen, mut findings) = (BTreeSet::new(), Vec::new());
    let mut sure: Vec<_> = faults.iter().filter(|fault| fault.is_sure).collect();
    sure.sort_by_key(|fault| fault.act.command.map(|it| (it.is_in_banner(), it.is_passed_over())));
    for fault in sure {
        let (program, image) = (fault.value, cx.image_of_steps(fault.run).map_or("", |(name, _)| name));
        if seen.insert((program, image)) {
            let is_wrapper = fault.act.command.is_some_and(|it| it.program() != program);
            let span = if is_wrapper { fault.locus.with_wrappers } else { fault.span() };
            let (severity, consequence) = match fault.act.command {
                Some(command) if command.is_in_banner() => (Severity::Note, "the line is printed without its output"),
                Some(command) if command.is_passed_over() => {
                    (Severity::Warning, "the script prints `command not found`, and goes on without it")
                }
                _ => (Severity::Error, "the step fails with `command not found`"),
            };
            let finding =
                Finding::new(severity, span, format!("`{image}` has no `{program}`, and nothing has installed it"));
            let is_root = cx.image(image).user.is_none();
            let is_elevating = is_root && cx.contract.programs.has(program, |it| it.elevates);
            let help = if is_elevating { "drop it, since the image runs as root" } else { HELP };
            findings.push(job.in_image(fault, finding.consequence(consequence).help(help)));
        }
    }
    findings
}

/// Docker's own builder can do less than one that `buildx` has set up. Whatever may install programs may set one up.
fn builders(job: &JobRuns<'_, '_>) -> Vec<Finding> {
    let faults = job.faults(job.needing(Need::OwnBuilder), |engine, run, act| {
        engine.unmet(run.leg, act, Need::OwnBuilder).filter(|_| !engine.may_have_installed(run.leg, act, "buildx"))
    });
    let report = |fault: &Fault<'_, '_, &str>| {
        Finding::error(
            fault.span(),
            format!("`{}` needs a builder of its own, and nothing has set one up", fault.value),
        )
        .consequence(format!("on `{}`, Docker's default builder refuses that, and the step fails", fault.run.label()))
        .help("add `docker/setup-buildx-action` before it")
    };
    faults.iter().map(|fault| job.placed(fault, fault.span(), report(fault))).collect()
}
