use osdc_graph::ProblemKind;
use osdc_report::Finding;
use osdc_syntax::Span;

use crate::Context;
use crate::digest::Digest;

pub(crate) fn check<'a>(cx: &Context<'a>, digests: &[Digest], findings: &mut Vec<Finding>) {
    let problems = cx.project.local_files().flat_map(|file| &file.problems).filter(|it| it.kind == ProblemKind::Limit);
    findings.extend(problems.map(|it| Finding::error(it.span, &it.message).consequence("the file is not checked")));
    for (file, limit) in digests.iter().filter_map(|digest| Some((digest.file, digest.limit.as_ref()?))) {
        let span = if cx.is_local(limit.span) { limit.span } else { Span::start_of(file) };
        findings.push(Finding::error(span, &limit.message).consequence("part of the workflow is not checked"));
    }
}
