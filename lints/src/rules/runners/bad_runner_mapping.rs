use osdc_analysis::Context;
use osdc_fleet::{Arch, LabelFlaw, Verdict, is_osdc_name};
use osdc_report::{Finding, Safety, Severity};
use osdc_syntax::Span;
use osdc_syntax::yaml::Scalar;

pub(crate) fn check_project<'a>(cx: &Context<'a>, findings: &mut Vec<Finding>) {
    let Some(file) = cx.focus.iter().find(|file| file.path == cx.contract.files.mapping) else { return };
    if file.problems.is_empty() && cx.shared().has_mapper && cx.mapping().is_none() {
        let finding =
            Finding::error(Span::start_of(file.id), format!("the file has no `{}`", cx.contract.mapping.table));
        findings.push(finding.consequence("every build that maps its labels fails"));
    }
    let entries =
        cx.mapping().into_iter().flat_map(|mapping| mapping.entries()).filter(|(key, target)| key.text != target.text);
    let faults = entries.filter_map(|(key, target)| Some((key, fault(cx, key.text, target)?)));
    let digests = cx.all_digests();
    findings.extend(faults.map(|(key, finding)| {
        match digests.iter().find_map(|digest| digest.mapped_labels.get(key.text)) {
            Some(row) => finding
                .related(*row, "this row is mapped by it")
                .consequence("the rows that use it queue for a day, or run on the wrong machine"),
            None => finding.at_most(Severity::Note).consequence("nothing yet: no row uses this entry"),
        }
    }));
}

fn fault<'a>(cx: &Context<'a>, key: &str, target: &Scalar<'a>) -> Option<Finding> {
    let (name, catalogue) = (target.text, cx.catalogue);
    let error = |message: String| Finding::error(target.span, message);
    let rewrite =
        |finding: Finding, safety, label: Option<String>| match label.as_deref().map(|it| catalogue.split_prefix(it).1)
        {
            Some(name) => finding.help(format!("write `{name}`")).fix(
                safety,
                format!("use `{name}`"),
                [cx.editor_at(target.span).replace_scalar(target, name)],
            ),
            None => finding,
        };
    if !catalogue.split_prefix(name).0.is_empty() {
        return Some(rewrite(
            error(format!("`{name}` has a prefix, and the mapper adds another")),
            Safety::Safe,
            Some(name.to_owned()),
        ));
    }
    match catalogue.judge(&catalogue.usual_label(name)) {
        Verdict::Retired { replacement, .. } => {
            return Some(rewrite(error(format!("`{name}` is retired")), Safety::Unsafe, replacement));
        }
        Verdict::Unknown { flaw: LabelFlaw::Absent, nearest } => {
            let absent = cx.absent_label(target.span, &catalogue.usual_label(name), name, nearest.as_deref());
            return other_hardware(cx, key, target).filter(|_| absent.severity < Severity::Error).or(Some(absent));
        }
        Verdict::Unknown { nearest, .. } => {
            let help = nearest.map(|it| format!("did you mean `{}`?", catalogue.split_prefix(&it).1));
            return Some(Finding { help, ..error(format!("no OSDC runner is named `{name}`")) });
        }
        Verdict::Unchecked if !is_osdc_name(name) => {
            return Some(error(format!("`{name}` is neither an OSDC name nor its own key")));
        }
        _ => {}
    }
    other_hardware(cx, key, target)
}

fn other_hardware<'a>(cx: &Context<'a>, key: &str, target: &Scalar<'a>) -> Option<Finding> {
    let (catalogue, theirs) = (cx.catalogue, cx.catalogue.hardware(target.text)?);
    let (arch, cpu, gpus) =
        (catalogue.arch(key)?, catalogue.hardware(key).map(|it| it.cpu), catalogue.gpu(key).map_or(0, |it| it.count));
    let (has, gets) = match cpu {
        _ if arch != theirs.arch() => (arch.to_string(), theirs.arch().to_string()),
        Some(cpu) if arch == Arch::Arm && cpu != theirs.cpu => (cpu.to_string(), theirs.cpu.to_string()),
        _ if gpus != theirs.gpu_count() => (format!("{gpus} GPU(s)"), theirs.gpu_count().to_string()),
        _ => return None,
    };
    let help = catalogue.equivalents(key).first().map(|name| format!("`{name}` has the same kind of machine"));
    Some(Finding {
        help,
        ..Finding::error(target.span, format!("`{key}` has {has}, but `{}` has {gets}", target.text))
    })
}
