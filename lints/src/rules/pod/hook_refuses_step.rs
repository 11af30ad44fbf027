use osdc_analysis::Context;
use osdc_analysis::job::{JobRuns, pods, surest};
use osdc_contract::RunnerFact;
use osdc_flow::{Plan, Run};
use osdc_report::Finding;

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    findings.extend(pods(cx, plan, RunnerFact::RefusesErrorPages).flat_map(|pod| error_pages(&pod)));
    findings.extend(
        pods(cx, plan, RunnerFact::Hooks)
            .filter_map(|pod| pod.only(Run::has_container))
            .flat_map(|pod| blanks_in_folders(&pod)),
    );
}

fn error_pages(pod: &JobRuns<'_, '_>) -> Vec<Finding> {
    let report = |fault: &osdc_analysis::job::Fault<'_, '_, osdc_analysis::job::ErrorPage<'_>>| {
        let page = fault.value;
        Finding::error(page.span, format!("`{}` holds `{}`, which OSDC takes for an error page", page.name, page.mark))
            .consequence("the step fails before it starts")
            .help("put the text in a file, or in the script of a plain `run`")
    };
    pod.error_pages().iter().map(|fault| pod.at_act(fault, report(fault).at_most(surest(fault.run)))).collect()
}

fn blanks_in_folders(pod: &JobRuns<'_, '_>) -> Vec<Finding> {
    let steps = pod.steps_where(|path| pod.folder_setting(path).is_some_and(|span| pod.cx.is_local(span)));
    let faults = pod.faults(steps, |engine, run, act| {
        let folder = engine.working_folder(run.leg, act.step);
        let has_blank = folder.stretches().join("x").trim().contains(' ');
        pod.folder_setting(act.step).filter(|_| has_blank)
    });
    let report = |span| {
        Finding::error(span, "a pod cannot enter a working folder with a blank in its name")
            .consequence("the hook writes `cd` and the name without quotes, so the step fails")
            .help("start the script with `cd` and the name in quotes, or rename the folder")
    };
    faults.iter().map(|fault| pod.at_act(fault, report(fault.value).at_most(surest(fault.run)))).collect()
}
