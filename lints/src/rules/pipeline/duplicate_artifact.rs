use osdc_analysis::Context;
use osdc_analysis::evidence::Evidence;
use osdc_analysis::pipeline::artifacts::{Duplicate, FindsFiles, duplicates};
use osdc_analysis::pipeline::{are_rows, names_of};
use osdc_flow::Plan;
use osdc_report::{Finding, Severity};

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    for duplicate in duplicates(cx, plan) {
        let Duplicate { first: (first, first_name), second: (second, name), scenario, .. } = duplicate;
        let (a, b, shown) = (first.leg(), second.leg(), name.shown());
        let (one, other) = names_of(a, b);
        let (who, help) = match a == b {
            true => (format!("two steps of `{one}`"), "give each upload its own name"),
            false if are_rows(a, b) => (format!("several rows of `{one}`"), "put the row's matrix values in the name"),
            false => (format!("both `{one}` and `{other}`"), "give each upload its own name"),
        };
        let severity = match duplicate {
            Duplicate { files: FindsFiles::Doubtful, .. } | Duplicate { are_alike: true, .. } => Severity::Note,
            Duplicate { is_sure: true, is_refused: true, is_tolerated: false, files: FindsFiles::Demanded, .. } => {
                Severity::Error
            }
            _ => Severity::Warning,
        };
        let consequence = match duplicate.is_refused {
            true => "the later upload may fail with a conflict, or a download get either one",
            false => "the later build replaces the earlier one, and a test gets whichever is there",
        };
        let finding = Finding::new(severity, second.span(cx, name), format!("{who} upload the artifact `{shown}`"))
            .related(first.span(cx, first_name), "the other upload")
            .through_calls(b)
            .scenario(scenario)
            .consequence(consequence)
            .help(help);
        findings.push(finding);
    }
}
