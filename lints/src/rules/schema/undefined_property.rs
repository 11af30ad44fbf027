use osdc_analysis::Context;
use osdc_analysis::evidence::choices;
use osdc_graph::{File, Owner, UndefinedRead};
use osdc_report::{Finding, Safety, Severity};
use osdc_syntax::{mistyped, same_but_for_digits};

pub(crate) fn check_file<'a>(cx: &Context<'a>, file: &'a File<'a>, findings: &mut Vec<Finding>) {
    for (place, setting) in cx.stray_variables(file) {
        let finding = Finding::warning(place.span(), format!("only another step has the variable `{}`", place.text()))
            .at_most(if cx.is_only_shown(file, place) { Severity::Note } else { Severity::Warning })
            .related(setting.key.span, "this ends with its step")
            .consequence("the value is silently empty")
            .help("set it under the job's `env`");
        findings.push(finding);
    }
    for mut read in file.undefined_reads() {
        // A switch is often left without a row, so it takes a closer name to suspect a slip.
        if read.owner == Owner::Matrix && read.may_be_absent {
            read.near = mistyped(read.place.text(), read.near);
        }
        // `unknown-input` has the near misses of a workflow's inputs.
        if read.owner == Owner::Inputs && read.near.is_some() && file.workflow().is_some() {
            continue;
        }
        let severity = match cx.supplies(file, read.owner, read.place.text()) {
            Some(true) => continue,
            _ if read.is_harmless || cx.is_only_shown(file, read.place) => Severity::Note,
            _ if read.near.is_none() && is_unused_switch(cx, file, &read) => Severity::Note,
            _ if read.near.is_none() && cx.is_in_unnamed_variable(file, read.place) => Severity::Note,
            _ if read.near.is_none() && is_input_of_unseen_callee(cx, &read) => Severity::Note,
            None if read.near.is_none() && read.owner == Owner::Secrets => Severity::Note,
            Some(false) if read.is_in_runs_on || read.near.is_some() => Severity::Error,
            _ => Severity::Warning,
        };
        let finding = report(file, &read, severity);
        // One declaration mends every read, where no other name was meant.
        let subject = format!("{severity:?} {}", finding.message.to_lowercase());
        findings.push(if read.near.is_none() { finding.one_a_file_for(subject) } else { finding });
    }
}

/// An option that nothing sets, and that what reads it can do without.
fn is_unused_switch<'a>(cx: &Context<'a>, file: &'a File<'a>, read: &UndefinedRead<'a>) -> bool {
    match read.owner {
        Owner::Matrix | Owner::Inputs | Owner::Dispatch => {
            read.may_be_absent
                || cx.is_optional_input(file, read.place)
                || cx.is_in_shell_test(file, read.place)
                || cx.is_part_of_word(file, read.place)
                || read.owner == Owner::Matrix && cx.is_in_variable(file, read.place)
        }
        _ => false,
    }
}

/// The callee may well take an empty input as none.
fn is_input_of_unseen_callee<'a>(cx: &Context<'a>, read: &UndefinedRead<'a>) -> bool {
    let scalar = read.place.scalar;
    let call = cx.job_at(scalar.span).filter(|job| job.with.is_some_and(|with| with.span().contains(scalar.span)));
    call.is_some_and(|call| cx.project.callee(call).is_none())
        && scalar.template().is_some_and(|it| it.sole().is_some())
}

fn report<'a>(file: &File<'a>, read: &UndefinedRead<'a>, severity: Severity) -> Finding {
    let (name, parent) = (read.place.text(), read.parent.iter().map(|it| it.text).collect::<Vec<_>>().join("."));
    let own = if file.action().is_some() { "action" } else { "workflow" };
    let (message, what) = match read.owner {
        Owner::GitHub => (format!("`{parent}` has no property `{name}`"), "properties"),
        Owner::Inputs | Owner::Dispatch => (format!("this {own} has no input `{name}`"), "inputs"),
        Owner::Matrix => (format!("no row of this job has `{parent}.{name}`"), "keys"),
        Owner::Secrets => (format!("this workflow declares no secret `{name}`"), "secrets"),
        Owner::Services => (format!("this job has no service `{name}`"), "services"),
        Owner::Steps => (format!("no step has the id `{name}`"), "ids"),
        Owner::LaterStep => (format!("the step `{name}` has not run yet"), ""),
    };
    let help = match read.owner {
        Owner::LaterStep => "read it in a step that comes after that one".to_owned(),
        _ => choices(read.near, what, read.names.iter().copied()),
    };
    let consequence = if read.is_in_runs_on {
        "the label is empty there, so no runner may have it"
    } else {
        "the value is silently empty"
    };
    // `KEY_2` is no slip for `KEY_1`, and a read that does no harm may be meant.
    let slip = read.near.filter(|near| !read.is_harmless && !same_but_for_digits(near, name));
    let rename = slip.and_then(|near| file.editor().replace_part(read.place, near));
    Finding::new(severity, read.place.span(), message).consequence(consequence).help(help).fix(
        Safety::Unsafe,
        format!("write `{}`", read.near.unwrap_or_default()),
        [rename],
    )
}
