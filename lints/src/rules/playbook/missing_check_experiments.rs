use osdc_flow::Experiments;
use osdc_graph::File;
use osdc_report::{Finding, Safety};

use crate::playbook::USE_ARC;
use crate::{Context, edits};

pub(crate) fn check<'a>(cx: &Context<'a>, file: &'a File<'a>, findings: &mut Vec<Finding>) {
    for job in file.jobs().iter().filter(|job| cx.calls_determinator(job)) {
        let experiments = Experiments::of(job);
        if experiments.considers("arc") || cx.project.callee(job).is_none_or(|(_, it)| it.output(USE_ARC).is_none()) {
            continue;
        }
        let mut reads = file
            .references()
            .filter(|it| it.output_of("needs").is_some_and(|(of, output)| of.is(job.id.text) && output.is(USE_ARC)));
        let Some(read) = reads.next() else { continue };
        let (input, label) = match job.input("check_experiments") {
            _ if experiments.opted_out.iter().any(|name| name == "arc") => {
                ("opt_out_experiments", "this opts out of `arc`")
            }
            Some(_) => ("check_experiments", "`arc` is not in this list"),
            None => ("check_experiments", "no `check_experiments` here"),
        };
        let span = job.input(input).map_or(job.inputs_head(), |entry| entry.value.span());
        let guards = file.jobs().iter().flat_map(|other| edits::keep_off_osdc(file.editor(), other, job.id.text));
        let finding = Finding::error(span, "jobs follow `use-arc`, but the determinator never considers `arc`")
            .label(label)
            .related(read.span(), "so this is never `true`")
            .consequence("OSDC never turns on, and the jobs silently stay on EC2")
            .help("`check_experiments` replaces the default list, so write `arc,lf` to keep `lf`")
            .fix(Safety::Safe, "consider `arc`", edits::consider_arc(file.editor(), job).into_iter().chain(guards));
        findings.push(finding);
    }
}
