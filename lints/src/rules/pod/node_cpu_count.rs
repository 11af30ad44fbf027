use osdc_analysis::Context;
use osdc_analysis::job::{Fault, pods};
use osdc_contract::{Need, RunnerFact};
use osdc_flow::{Plan, Truth};
use osdc_report::{Finding, Safety};
use osdc_syntax::comments::code_holds;
use osdc_syntax::yaml::Place;

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    for pod in pods(cx, plan, RunnerFact::SharedNode) {
        for fault in pod.unmet(Need::WholeNode) {
            let workers = fault.value.strip_prefix("pytest ");
            if workers.is_some() && has_own_count(cx) {
                continue;
            }
            let word = fault.locus.place.filter(|_| workers.is_some()).and_then(automatic_workers);
            let edit =
                word.and_then(|word| cx.editor_at(word.scalar.span).replace_part(word, &pod_count(cx, plan, &fault)));
            let finding = Finding::warning(
                fault.span(),
                format!("`{}` counts the node's CPUs, not the pod's", workers.unwrap_or(fault.value)),
            )
            .consequence("the job starts far too many workers, and crawls or runs out of memory")
            .help("use `nproc`, which sees the pod's share")
            .fix(Safety::Safe, "use `nproc`", [edit]);
            findings.push(pod.on_pod(&fault, finding));
        }
    }
}

/// Whether the project tells pytest-xdist what `auto` means.
fn has_own_count(cx: &Context<'_>) -> bool {
    let mut files =
        ["conftest.py", "test/conftest.py", "tests/conftest.py"].into_iter().filter_map(|path| cx.local_text(path));
    files.any(|source| code_holds(&source, "def pytest_xdist_auto_num_workers"))
}

/// Shell that prints the pod's number of CPUs where the fault is.
fn pod_count<'a>(cx: &Context<'a>, plan: &Plan<'a>, fault: &Fault<'_, 'a, &str>) -> String {
    let threads = &cx.contract.tools.thread_count;
    let settings = plan.ask(fault.run.scenario, |it| it.variable_of(fault.run.leg, fault.act, threads).is_set);
    match settings.iter().any(|case| case.value == Truth::Yes) {
        true => format!("\"$(env -u {threads} nproc)\""),
        false => "\"$(nproc)\"".to_owned(),
    }
}

/// The word `auto` in a command, if it stands there once and on its own.
fn automatic_workers(command: Place<'_>) -> Option<Place<'_>> {
    let (before, after) = command.text().split_once(" auto")?;
    let is_alone =
        !after.starts_with(|c: char| !c.is_whitespace()) && !after.contains(" auto") && !before.contains(['"', '\'']);
    let start = command.range.start as usize + before.len() + 1;
    is_alone.then(|| command.scalar.at((start..start + "auto".len()).into()))
}
