use osdc_analysis::Context;
use osdc_analysis::job::{Fault, jobs};
use osdc_contract::{Need, Sh};
use osdc_flow::{Act, Engine, Hole, Plan, Run, StepPath, StepShell};
use osdc_graph::Job;
use osdc_report::{Finding, Safety, Severity};
use osdc_syntax::TextRange;
use osdc_syntax::edit::New;
use osdc_syntax::shell::{Bashism, Script};

/// What `sh -e` becomes. `shell: bash` alone would turn `pipefail` on as well.
const SAME_FLAGS: &str = "bash -e {0}";
const DEFAULT: &str = "container jobs default to `sh`";

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    let may_lack_bash = |run: &Run<'a>| {
        (run.has_container() || hosted_system(run).is_some())
            && plan.steps(run.leg.job).iter().any(|path| suspect(plan, run.leg.job, path).is_some())
            && system_of(cx, run)
                .and_then(|image| image.sh)
                .map_or_else(|| is_anyones_choice(cx, plan, run), |sh| sh != Sh::Bash)
    };
    let first_fault = |engine: &mut Engine<'a>, run: &Run<'a>, act: Act<'a>| {
        // Outside a container the default is bash.
        let shell = engine.shell(run.leg, act.step);
        if !(matches!(shell, StepShell::Sh) || matches!(shell, StepShell::Default) && run.has_container()) {
            return None;
        }
        let (image, script) = (system_of(cx, run)?, suspect(plan, run.leg.job, act.step)?);
        let breaks = |bashism: Bashism| match image.sh {
            _ if bashism == Bashism::Pipefail && script.tries_pipefail() => false,
            Some(Sh::Ash) => !bashism.is_in_ash(),
            Some(_) if bashism == Bashism::Pipefail => !image.has_pipefail,
            _ => true,
        };
        let mut all = script.bashisms.iter().copied().filter(|(_, bashism)| breaks(*bashism));
        let first = all.find(|(range, bashism)| bashism.is_syntax() || !engine.avoids(run.leg, act.step, *range))?;
        (!engine.may_be_given(run.leg, act, Need::BashAsSh)).then_some(first)
    };
    for job in jobs(cx, plan, may_lack_bash) {
        let steps = job.steps_where(|path| suspect(plan, job.leg().job, path).is_some());
        let faults = job.faults(steps, first_fault);
        // The fix holds for every row, and Alpine comes without bash.
        let has_ash = |run: &Run<'a>| system_of(cx, run).is_some_and(|image| image.sh == Some(Sh::Ash));
        let can_name_bash =
            !faults.is_empty() && !plan.runs.iter().any(|run| std::ptr::eq(run.leg.job, job.leg().job) && has_ash(run));
        findings.extend(faults.iter().filter_map(|it| Some(job.in_image(it, report(cx, it, can_name_bash)?))));
    }
}

/// The stock image that has the same `sh` as the run's hosted Ubuntu. What `latest` means changes.
fn hosted_system(run: &Run<'_>) -> Option<String> {
    let version = run.known_label.filter(|_| run.image.is_none())?.strip_prefix("ubuntu-")?.trim_end_matches("-arm");
    version.ends_with(".04").then(|| format!("ubuntu:{version}"))
}

fn system_of<'a>(cx: &Context<'a>, run: &Run<'a>) -> Option<std::sync::Arc<osdc_contract::ImageFacts>> {
    hosted_system(run).map_or_else(|| cx.image_of(run), |name| Some(cx.image(&name)))
}

/// The step's script, if that has bash's syntax and may run under `sh`.
fn suspect<'a>(plan: &Plan<'a>, job: &Job<'a>, path: &StepPath<'a>) -> Option<&'a Script> {
    let may_be_sh = path.step.run.is_some() && StepShell::as_written(job, path).may_be_sh();
    let (script, options) = StepShell::script(job, path).filter(|_| may_be_sh)?;
    Some(plan.world.parsed(script, options)).filter(|script| !script.bashisms.is_empty())
}

fn report<'a>(cx: &Context<'a>, fault: &Fault<'_, 'a, (TextRange, Bashism)>, can_name_bash: bool) -> Option<Finding> {
    let ((range, bashism), step, sh) = (fault.value, fault.act.step.step, system_of(cx, fault.run)?.sh);
    let (severity, reason) = match sh {
        Some(_) if !fault.run.has_container() => (Severity::Error, format!("on `{}`, `sh` is dash", fault.run.label())),
        Some(_) => (Severity::Error, format!("{DEFAULT}; in `{}`, `sh` is not bash", fault.run.image?.name)),
        None => (Severity::Warning, format!("{DEFAULT}; a caller may pass an image whose `sh` is not bash")),
    };
    let span = step.run?.at(range).span();
    // A shell that is named with flags of its own must keep them.
    let has_usual_flags = step.shell.or(fault.run.leg.job.default_shell).is_none_or(|shell| shell.text == "sh");
    let edit = cx.editor_at(span).set(step.node, &["name", "id", "if"], "shell", &New::text(SAME_FLAGS));
    let finding =
        Finding::new(severity, span, format!("{} needs bash, but this step runs under `sh`", bashism.describe()))
            .consequence(format!("{reason}, and the step fails or misbehaves"))
            .help("add `shell: bash` to the step, or under `defaults.run`; that also turns `pipefail` on")
            .fix(
                Safety::Safe,
                format!("add `shell: {SAME_FLAGS}`"),
                [edit.filter(|_| has_usual_flags && can_name_bash)],
            );
    Some(finding)
}

/// A reusable workflow takes its image as an input, and its callers are not at hand to be judged by.
/// An image out of a matrix that the caller passes is usually a generator's.
fn is_anyones_choice<'a>(cx: &Context<'a>, plan: &Plan<'a>, run: &Run<'a>) -> bool {
    let job = run.leg.job;
    !plan.workflow.is_top_level()
        && run.image.is_some_and(|image| image.name.holes().any(|hole| hole == Hole::Input))
        && job.image().is_some_and(|image| job.references_in(image).any(|read| read.path[0].is("inputs")))
        && (cx.serves_other_repositories()
            || cx.project.callers_of(cx.project.file(plan.workflow.file)).next().is_none())
}
