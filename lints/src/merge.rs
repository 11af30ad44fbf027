//! Thins out findings that say the same, or are too many to read.

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeMap;

use osdc_analysis::Context;
use osdc_graph::MAX_FINDINGS;
use osdc_report::{Finding, plural};

use crate::find_rule;
use crate::registry::{Findings, RuleKind};

const MAX_OTHER_PLACES: usize = 5;

/// Many rows, scenarios and callers reach one mistake. The worst of their findings stands for all.
pub(crate) fn one_per_cause(cx: &Context<'_>, mut findings: Findings) -> Findings {
    let place =
        |finding: &Finding| (cx.file_at(finding.primary.span).path.as_str(), finding.primary.span, finding.rule);
    findings.sort_by_cached_key(|finding| (place(finding), Reverse(finding.severity), finding.scenario.is_some()));
    findings.dedup_by(|later, first| {
        let may_share = || find_rule(first.rule).is_ok_and(|rule| rule.kind == RuleKind::Absence);
        let is_same = place(later) == place(first) && !may_share();
        // Rows that want different text in one place have no single fix.
        if is_same && later.fix.as_ref().zip(first.fix.as_ref()).is_some_and(|(a, b)| a.edits != b.edits) {
            first.fix = None;
        }
        is_same
    });
    findings
}

pub(crate) fn drop_superseded(findings: &mut Findings) {
    let mut covered = BTreeMap::new();
    for finding in findings.iter() {
        for lesser in find_rule(finding.rule).map(|rule| rule.supersedes).unwrap_or_default() {
            covered.insert((finding.primary.span, *lesser), finding.severity);
        }
    }
    findings.retain(|it| covered.get(&(it.primary.span, it.rule)).is_none_or(|severity| *severity < it.severity));
}

/// The first of the worst findings about a subject in a file shows where the others are.
pub(crate) fn one_per_subject(findings: Findings) -> Findings {
    let key = |it: &Finding| Some((it.primary.span.file, it.rule, it.subject.clone()?));
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for finding in &findings {
        key(finding)
            .into_iter()
            .for_each(|key| groups.entry(key).or_default().push((Reverse(finding.severity), finding.primary.span)));
    }
    groups.values_mut().for_each(|group| group.sort());
    let fold = |finding: Finding| {
        let Some([(_, first), others @ ..]) = key(&finding).map(|key| groups[&key].as_slice()) else {
            return Some(finding);
        };
        let shown =
            others.iter().take(MAX_OTHER_PLACES).enumerate().map(|(index, (_, span))| match others.len() - index - 1 {
                more @ 1.. if index + 1 == MAX_OTHER_PLACES => {
                    (*span, format!("also here, and in {}", plural(more, "more place")))
                }
                _ => (*span, "also here".to_owned()),
            });
        (*first == finding.primary.span)
            .then(|| shown.fold(finding, |finding, (span, text)| finding.related(span, text)))
    };
    findings.into_iter().filter_map(fold).collect()
}

/// Replaces what a file has past the limit with one finding that says so.
pub(crate) fn capped(findings: Findings) -> Findings {
    let (mut file, mut count, mut worst) = (None, 0, std::collections::BTreeMap::new());
    for finding in &findings {
        let severity = worst.entry(finding.primary.span.file).or_insert(finding.severity);
        *severity = finding.severity.max(*severity);
    }
    let cap = |finding: Finding| {
        let span = finding.primary.span;
        count = if file.replace(span.file) == Some(span.file) { count + 1 } else { 0 };
        match count.cmp(&MAX_FINDINGS) {
            Ordering::Less => Some(finding),
            Ordering::Equal => {
                let limit = Finding::error(span, format!("the file has more than {MAX_FINDINGS} findings"));
                let limit = limit.at_most(worst[&span.file]).consequence("those from here on are not shown");
                Some(Finding { rule: "limit-exceeded", ..limit })
            }
            Ordering::Greater => None,
        }
    };
    findings.into_iter().filter_map(cap).collect()
}
