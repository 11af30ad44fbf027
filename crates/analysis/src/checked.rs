//! How far the checks have got: what they have read, and what limits have kept from them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use osdc_flow::{Limit, Plan};
use osdc_graph::Workflow;
use osdc_report::{Unchecked, UncheckedKind};
use osdc_steps::Reason;
use osdc_syntax::{FileId, Span};

use crate::Context;

/// A plan once the rules are done with it. Unlike a digest, this depends on what they have asked.
pub struct CheckedPlan {
    pub file: FileId,
    /// The script files that were followed.
    pub scripts: BTreeSet<FileId>,
    /// The shell that could not be followed, each with its place and the reason.
    pub unread_scripts: BTreeSet<(Span, Reason)>,
    pub limits: Vec<Limit>,
    /// What lesser limits have left unchecked, each with the reason.
    pub unchecked: Vec<(Span, &'static str)>,
    /// Then the plan's findings are dropped.
    pub is_exhausted: bool,
}

#[derive(Default)]
pub(crate) struct Checked {
    plans: BTreeMap<FileId, Arc<CheckedPlan>>,
    /// What limits have left unchecked outside any plan.
    unchecked: BTreeSet<Unchecked>,
}

impl<'a> Context<'a> {
    /// Lends a workflow's plan to `rules`. They give nothing if the work on it runs out.
    pub fn check_plan<T>(
        &self,
        workflow: &'a Workflow<'a>,
        rules: impl for<'p> FnOnce(&Context<'p>, &Plan<'p>) -> T,
    ) -> Option<T> {
        let (result, checked) = self.with_intended_plan(workflow, |cx, plan| {
            cx.keep_digest(plan);
            (rules(cx, plan), CheckedPlan::of(plan))
        });
        let is_whole = !checked.is_exhausted;
        lock(self.checked).plans.insert(workflow.file, Arc::new(checked));
        is_whole.then_some(result)
    }

    /// The plans in focus that have been checked. All of them have been by the time of the project hooks.
    pub fn checked_plans(&self) -> Vec<Arc<CheckedPlan>> {
        let checked = lock(self.checked);
        self.focus.iter().filter_map(|file| checked.plans.get(&file.id).cloned()).collect()
    }

    /// Notes that a limit of ours has left something here unchecked.
    pub fn leave_unchecked(&self, span: Span, reason: &str) {
        self.add_unchecked(Unchecked { span, kind: UncheckedKind::Limit, reason: reason.to_owned() });
    }

    pub fn add_unchecked(&self, unchecked: Unchecked) {
        lock(self.checked).unchecked.insert(unchecked);
    }

    pub fn unchecked(&self) -> BTreeSet<Unchecked> {
        lock(self.checked).unchecked.clone()
    }
}

impl CheckedPlan {
    fn of(plan: &Plan<'_>) -> Self {
        let (scripts, mut unread_scripts) = plan.scripts_so_far();
        unread_scripts.extend(plan.unchecked_jobs().into_iter().map(|job| (job, Reason::TooLong)));
        Self {
            file: plan.workflow.file,
            scripts,
            unread_scripts,
            limits: plan.limits(),
            unchecked: plan.unchecked(),
            is_exhausted: plan.is_exhausted(),
        }
    }
}

fn lock(checked: &Mutex<Checked>) -> MutexGuard<'_, Checked> {
    checked.lock().unwrap_or_else(PoisonError::into_inner)
}
