//! An act that fails in some run, and where that must be mended.

use osdc_flow::{Act, Case, Host, Locus, Plan, Run, Scenario, Truth};
use osdc_report::{Finding, Severity};
use osdc_syntax::Span;

use super::JobRuns;
use crate::evidence::{Evidence, main_piece};

pub struct Fault<'p, 'a, T> {
    pub run: &'p Run<'a>,
    pub scenario: Scenario<'a>,
    pub act: Act<'a>,
    pub locus: Locus<'a>,
    /// False on a branch of the script that only the run can decide.
    pub is_sure: bool,
    /// Its step may fail without failing the job.
    pub is_tolerated: bool,
    pub value: T,
}

impl<'p, 'a, T: Copy> Fault<'p, 'a, T> {
    pub(super) fn new(plan: &Plan<'a>, run: &'p Run<'a>, act: Act<'a>, case: Case<'a, (Truth, T)>) -> Option<Self> {
        let Case { scenario, value: (reach, value) } = case;
        let details = plan.ask(scenario, |engine| (engine.locus(run.leg, act), engine.tolerates(run.leg, act.step)));
        let (locus, tolerates) = details.into_iter().next()?.value;
        Some(Self {
            run,
            scenario,
            act,
            locus,
            is_sure: reach == Truth::Yes,
            is_tolerated: tolerates != Truth::No,
            value,
        })
    }

    pub fn span(&self) -> Span {
        self.locus.span
    }
}

impl<'a> JobRuns<'_, 'a> {
    /// Completes the finding of a fault that is due to the runner.
    pub fn on_pod<T>(&self, fault: &Fault<'_, 'a, T>, finding: Finding) -> Finding {
        let label = self.cx.blame(fault.run.leg, main_piece(fault.run.label()));
        let kind = match fault.run.host {
            Host::Osdc => "an OSDC label",
            Host::ScaleSet => "the label of a pod",
            Host::Other => "probably the label of a pod",
        };
        self.placed(fault, label, finding.at_most(surest(fault.run))).related(label, kind)
    }

    /// Where this repository chooses the run's image.
    pub fn image_span(&self, run: &Run<'a>) -> Span {
        self.cx.blame(run.leg, run.image.and_then(|image| main_piece(image.name)))
    }

    /// Completes the finding of a fault that is due to the image.
    pub fn in_image<T>(&self, fault: &Fault<'_, 'a, T>, finding: Finding) -> Finding {
        let image = self.image_span(fault.run);
        self.placed(fault, image, finding).related(image, "the image")
    }

    /// Completes a finding that stays at its act, whoever chose the runner.
    pub fn at_act<T>(&self, fault: &Fault<'_, 'a, T>, finding: Finding) -> Finding {
        with_trail(fault, finding).in_run(fault.run, fault.scenario)
    }

    /// Moves a finding to where this repository can mend it. That is `cause` if a caller chose the runner or the
    /// image for a job that was not written for it, and the job's own step if the fault is inside an action.
    pub fn placed<T>(&self, fault: &Fault<'_, 'a, T>, cause: Span, finding: Finding) -> Finding {
        let Fault { run, act, locus, .. } = fault;
        let (cx, at, job) = (self.cx, finding.primary.span, run.leg.job);
        let most = match (fault.is_sure, fault.is_tolerated) {
            (false, _) => Severity::Note,
            (true, true) => Severity::Warning,
            (true, false) => Severity::Error,
        };
        let mut finding = finding.at_most(most).in_run(run, fault.scenario);
        let is_callers_doing = !cx.is_local(job.id.span) || !run.has_container() && cause.file != job.id.span.file;
        let place = match act.step.upward().last().filter(|_| act.step.parent.is_some()) {
            _ if locus.is_apart && cx.is_local(at) => at,
            _ if is_callers_doing => cause,
            // The action may be right for its other users.
            Some(outermost) => outermost.step.head(),
            None => at,
        };
        if place == at && !locus.is_apart {
            return finding;
        }
        finding = with_trail(fault, finding);
        if place == at {
            return finding;
        }
        (finding.primary.span, finding.fix) = (place, None);
        finding
            .label(if is_callers_doing { "chosen here" } else { "inside this action" })
            .related(at, "the step that fails")
            .trail([(at, "the step that fails".to_owned())])
    }
}

/// The worst that a fault of a pod can be, which is a note where the pod is only probable.
pub fn surest(run: &Run<'_>) -> Severity {
    if run.host == Host::Other { Severity::Note } else { Severity::Error }
}

/// Shows the way from the top-level job, through calls, actions and scripts, to the act.
fn with_trail<T>(Fault { run, act, locus, .. }: &Fault<'_, '_, T>, finding: Finding) -> Finding {
    let users: Vec<_> = act.step.upward().skip(1).map(|it| (it.step.head(), "uses this action".to_owned())).collect();
    let callers = locus.callers.iter().map(|caller| (*caller, "runs this".to_owned()));
    let start = locus.callers.first().copied().filter(|caller| caller.file != locus.span.file);
    finding
        .through_calls(run.leg)
        .trail(users.into_iter().rev().chain(callers))
        .related(start, format!("`{}` gets there from here", run.leg.top().job.id.text))
}
