use osdc_analysis::Context;
use osdc_analysis::job::jobs;
use osdc_contract::Need;
use osdc_flow::Plan;
use osdc_report::{Finding, Safety};
use osdc_syntax::edit::New;
use osdc_syntax::number;

const DURATION: &str = "role-duration-seconds";

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    let (role, longest) = (format!("role/{}", cx.contract.aws.pod_role), f64::from(cx.contract.aws.pod_role_seconds));
    for job in jobs(cx, plan, |_| true) {
        let steps = job.steps().iter().filter(|path| path.gives(Need::Aws));
        for (path, duration) in steps.filter_map(|path| Some((*path, path.step.input(DURATION)?))) {
            let is_too_long = job.runs.iter().any(|run| {
                let found = plan.find(run.scenario, |engine| {
                    let [assumed, seconds] =
                        ["role-to-assume", DURATION].map(|name| engine.step_text(run.leg, path, name));
                    (assumed.shown().rsplit(':').next() == Some(&role) && number::parse(&seconds.known()?)? > longest)
                        .then_some(())
                });
                found.is_some()
            });
            let with = path.step.with.filter(|_| duration.value.literal().is_some());
            let edit =
                with.and_then(|with| cx.editor_at(duration.span).replace_value(with, duration, &New::Number(longest)));
            let finding =
                Finding::note(duration.value.span(), format!("`{role}` allows a session of at most {longest} seconds"))
                    .consequence("AWS refuses the request, and the step fails")
                    .fix(Safety::Safe, format!("ask for {longest}"), [edit]);
            findings.extend(is_too_long.then_some(finding));
        }
    }
}
