use osdc_analysis::Context;
use osdc_analysis::job::blanks::{Destination, always_blank};
use osdc_analysis::job::routes;
use osdc_flow::{Cause, Command, Plan};
use osdc_graph::File;
use osdc_report::Finding;

pub(crate) fn check_file<'a>(cx: &Context<'a>, file: &'a File<'a>, findings: &mut Vec<Finding>) {
    findings.extend(always_blank(cx, file).map(|read| {
        Finding::note(read.span(), format!("`{}` is always empty", read.place().text()))
            .label("no event that starts this has it")
            .consequence("the variable is empty")
            .help("read it from what starts this workflow, or remove it")
    }));
}

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    for (read, passed) in
        plan.calls.iter().filter(|call| !call.dormant).flat_map(|call| cx.inputs_lost_to_dispatch(plan, call))
    {
        let finding =
            Finding::note(read.span(), format!("`{}` is empty when a dispatch of the caller starts this", read.text()))
                .label("the event is the caller's")
                .related(passed.key.span, "this is then passed over")
                .consequence("the value that the caller has passed is not used")
                .help(format!("go by whether `inputs.{}` is set, and not by the event", passed.key.text));
        findings.push(finding);
    }
    for job in routes(cx, plan, |run| !run.dormant) {
        for fault in job.unexported_reads() {
            let finding = Finding::warning(
                fault.span(),
                format!("this Python reads `{}`, which the script has not exported", fault.value),
            )
            .consequence("it stops with a `KeyError`")
            .help(format!("write `export {}=…`", fault.value));
            findings.push(job.placed(&fault, fault.span(), finding));
        }
        for fault in job.blank_uses().iter().filter(|fault| !fault.scenario.is_guessed()) {
            let (blank, sink) = fault.value;
            let place = match sink {
                Destination::Argument(program) if blank.is_in_path => format!("a path that `{program}` gets"),
                Destination::Argument(program) => format!("an argument of `{program}`"),
                Destination::Input(name) => format!("the input `{name}`"),
                Destination::Folder => "the working folder".to_owned(),
            };
            let cause = match blank.cause {
                Cause::Event => "not every event that starts this has it",
                Cause::NoDispatch => "only a dispatch of this workflow sets it, or gives it its default",
            };
            let (read, used) = (blank.read.span(), fault.span());
            // A shared workflow offers the variable to all scripts, and it is this one that relies on it.
            let is_offered =
                fault.act.command.is_some_and(Command::is_passed_in) && used.file != read.file && cx.is_local(used);
            let (span, other) = if is_offered { (used, read) } else { (read, used) };
            let finding = Finding::note(span, format!("`{}` can be empty, and reaches {place}", blank.read.text()))
                .label(cause)
                .related((!used.contains(read)).then_some(other), if is_offered { "read here" } else { "used here" })
                .consequence(if blank.is_in_path {
                    "a part of the path is left out"
                } else {
                    "the step runs without the value"
                })
                .help("add a fallback with `||`, or skip the step in such a run");
            findings.push(job.at_act(fault, finding));
        }
        for fault in job.miscased_variables() {
            let (name, key) = fault.value;
            let finding = Finding::note(key.span, format!("`{}` is set, and the script reads `{name}`", key.text))
                .related(fault.span(), "read here")
                .consequence("the script gets an empty value, since letter case counts in a shell")
                .help(format!("write `{name}`"));
            findings.push(job.at_act(&fault, finding));
        }
    }
}
