use osdc_graph::Cycle;
use osdc_report::Finding;

use crate::Context;

pub(crate) fn check<'a>(cx: &Context<'a>, findings: &mut Vec<Finding>) {
    let needs = cx.project.local_workflows().flat_map(|it| it.needs_cycles()).filter_map(|it| report(&it, "needs"));
    findings.extend(needs.chain(cx.project.call_cycles().iter().filter_map(|it| report(it, "calls"))));
}

fn report(cycle: &Cycle<'_>, verb: &str) -> Option<Finding> {
    const SHOWN: usize = 8;
    let (start, closing) = *cycle.last()?;
    let mut names: Vec<String> = cycle.iter().take(SHOWN).map(|(name, _)| format!("`{name}`")).collect();
    names.extend((cycle.len() > SHOWN).then(|| "…".to_owned()));
    let message = format!("a cycle: `{start}` {verb} {}", names.join(&format!(", which {verb} ")));
    let finding = Finding::error(closing, message)
        .label("this closes the cycle")
        .consequence("GitHub refuses the whole workflow")
        .help("remove one of the edges");
    Some(cycle.iter().take(SHOWN).fold(finding, |finding, (_, span)| finding.related(*span, "part of the cycle")))
}
