//! The findings of an earlier commit, to tell what is new.

use std::collections::HashMap;

use osdc_report::{Finding, Severity};

use crate::Context;

/// All that makes a finding the same one, which leaves out its line.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Identity {
    rule: &'static str,
    is_note: bool,
    path: String,
    job: Option<String>,
    message: String,
}

pub struct Baseline(HashMap<Identity, usize>);

fn identity(cx: &Context<'_>, finding: &Finding) -> Identity {
    Identity {
        rule: finding.rule,
        is_note: finding.severity == Severity::Note,
        path: cx.file_at(finding.primary.span).path.clone(),
        job: finding.job.clone(),
        message: finding.message.clone(),
    }
}

impl Baseline {
    pub fn of(cx: &Context<'_>, findings: &[Finding]) -> Self {
        let mut counts = HashMap::new();
        findings.iter().for_each(|finding| *counts.entry(identity(cx, finding)).or_default() += 1);
        Self(counts)
    }

    /// Keeps the findings that were not there before. One more of the same kind is new.
    pub fn remove_from(&self, cx: &Context<'_>, findings: &mut Vec<Finding>) {
        let mut unmatched = self.0.clone();
        findings.retain(|finding| match unmatched.get_mut(&identity(cx, finding)) {
            Some(count @ 1..) => {
                *count -= 1;
                false
            }
            _ => true,
        });
    }
}
