use osdc_analysis::evidence::key_span;
use osdc_analysis::{Context, edits};
use osdc_graph::{File, Reference};
use osdc_report::{Finding, Safety, Severity};
use osdc_syntax::nearest;

pub(crate) fn check_file<'a>(_: &Context<'a>, file: &'a File<'a>, findings: &mut Vec<Finding>) {
    let Some(workflow) = file.workflow() else { return };
    for job in &workflow.jobs {
        let reads = job.references.iter().filter_map(|it| Some((it, workflow.job(it.member_of("needs")?.text)?)));
        let is_misspelt =
            |id| job.needs.iter().any(|need| need.job.is_none() && nearest(need.name.text, [id]).is_some());
        let mut missing: Vec<_> =
            reads.filter(|(_, other)| !job.needs_directly(other) && !is_misspelt(other.id.text)).collect();
        // An anchor may share the read with a job that does have the need, and a fallback then serves this one.
        let has_shared_fallback = |read: &Reference<'a>| {
            file.document.shared.iter().any(|shared| shared.contains(read.scalar.span))
                && read.scalar.text[read.place().range.end as usize..].trim_start().starts_with("||")
        };
        missing.retain(|(read, _)| !has_shared_fallback(read));
        let is_harmless = missing.iter().all(|(read, other)| workflow.is_seen_through(job, read, other));
        missing.sort_by_key(|(_, other)| other.index);
        missing.dedup_by_key(|(_, other)| other.index);
        let Some((_, first)) = missing.first() else { continue };
        let names = missing.iter().map(|(_, other)| format!("`{}`", other.id.text)).collect::<Vec<_>>().join(" and ");
        let would_cycle = first.index == job.index || workflow.depends_on(first, job);
        let edge = edits::add_need(file.editor(), job, first.id.text).filter(|_| !would_cycle);
        let (severity, consequence) = match is_harmless {
            true => (Severity::Note, "a job's `if` sees indirect dependencies too, but GitHub does not promise that"),
            false => (Severity::Error, "`needs` holds direct dependencies only, so the value is silently empty"),
        };
        let finding = Finding::new(
            severity,
            key_span(job, &["needs"]),
            format!("`{}` does not need {names}, whose results it reads", job.id.text),
        )
        .label(format!("no {names} here"))
        .consequence(consequence)
        .help(if would_cycle {
            "that job runs after this one, so its outputs cannot be read here".to_owned()
        } else {
            format!("add {names} to `needs`")
        })
        .fix(Safety::Unsafe, format!("need `{}`", first.id.text), [edge]);
        findings.push(missing.iter().fold(finding, |finding, (read, _)| finding.related(read.span(), "read here")));
    }
}
