//! What the rules about steps share.

use osdc_flow::{Plan, Run};
use osdc_graph::Step;

use crate::knowledge::CREDENTIALS_ACTION;

/// The runs of each job that has steps, in all its rows and scenarios. No group is empty.
pub(crate) fn by_job<'p, 'a>(plan: &'p Plan<'a>) -> impl Iterator<Item = &'p [Run<'a>]> {
    plan.runs.chunk_by(|a, b| a.leg.is_same_job(b.leg))
}

/// Whether the step gets its AWS role by OIDC, rather than from keys or from a role that it has already.
pub(crate) fn assumes_role(step: &Step<'_>) -> bool {
    let other_ways = ["aws-access-key-id", "web-identity-token-file", "role-chaining", "force-skip-oidc"];
    step.is(CREDENTIALS_ACTION)
        && step.input("role-to-assume").is_some()
        && other_ways.iter().all(|it| step.input(it).is_none())
}
