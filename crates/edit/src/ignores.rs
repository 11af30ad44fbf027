//! Writes an ignore comment for each finding.

use std::collections::BTreeSet;

use osdc_analysis::Context;
use osdc_report::{Finding, Intent};
use osdc_syntax::edit::Edit;

use crate::{Checker, Draft, Fixer, JobKey, Proposal};

/// A finding that is silenced may have stood for others, which then come to light.
const MAX_ROUNDS: usize = 32;

#[derive(Default)]
pub struct Ignored {
    pub comments: usize,
    /// Why some could not be written.
    pub refusals: BTreeSet<String>,
}

/// A comment means to change nothing at all.
fn proposal(cx: &Context<'_>, edit: Edit) -> Proposal {
    let jobs = vec![JobKey::at(cx, edit.span)];
    Proposal { jobs, edits: vec![edit], new_files: Vec::new(), intent: Intent::Renames(Vec::new()) }
}

impl Checker<'_> {
    /// The comment that silences one finding, if it passes the check.
    pub fn ignore_comment(&self, cx: &Context<'_>, finding: &Finding) -> Option<Edit> {
        let edit = osdc_lints::ignore_comments(cx, [finding]).pop()?;
        self.admit(cx, &[proposal(cx, edit.clone())]).refused.is_empty().then_some(edit)
    }
}

impl Fixer<'_> {
    pub fn add_ignores(&self, draft: &mut Draft<'_>) -> Ignored {
        let mut ignored = Ignored::default();
        for _ in 0..MAX_ROUNDS {
            let rewrites = Context::with(draft.sources(), self.setup, |cx| {
                let edits = osdc_lints::ignore_comments(cx, &self.findings(cx));
                let proposals: Vec<Proposal> = edits.into_iter().map(|edit| proposal(cx, edit)).collect();
                let admission = Checker { setup: self.setup }.admit(cx, &proposals);
                ignored.comments += proposals.len() - admission.refused.len();
                ignored.refusals = admission.refused.into_values().collect();
                admission.rewrites
            });
            if rewrites.is_empty() {
                break;
            }
            draft.accept(rewrites);
        }
        ignored
    }
}
