//! Grants a job the scopes of the token that it needs in a pod.

use osdc_analysis::edits;
use osdc_graph::Level;
use osdc_syntax::edit::New;

use crate::work::{Progress, Work};

pub(super) const ID_TOKEN: (&str, Level) = ("id-token", Level::Write);

/// Grants those of the scopes that the job lacks.
pub(super) fn grant(work: &mut Work<'_>, scopes: &[(&str, Level)]) -> Progress {
    let block = work.workflow.permissions_of(work.job);
    let lacking = scopes.iter().filter(|(scope, level)| block.is_none_or(|block| block.level(scope) < *level));
    let lacking: Vec<(&str, &str)> = lacking.map(|(scope, level)| (*scope, level.as_str())).collect();
    if lacking.is_empty() {
        return Ok(());
    }
    work.remarks.extend(block.is_none().then(|| {
        "its new `permissions` replace the repository's default; add any other scope that it needs".to_owned()
    }));
    let list = lacking.iter().map(|(scope, level)| format!("`{scope}: {level}`")).collect::<Vec<_>>().join(" and ");
    let edits = match block.filter(|block| block.blanket().is_some()) {
        // A callee's own block decides what its token has, so a call loses nothing by naming only those scopes.
        Some(block) => {
            let held = block.requests().into_iter().filter(|_| work.job.uses.is_none());
            let held = held.map(|(scope, level, _)| (scope, level)).filter(|it| scopes.iter().all(|new| new.0 != it.0));
            let all = scopes.iter().copied().chain(held).map(|(scope, level)| (scope, New::text(level.as_str())));
            vec![work.editor().set(
                work.job.node,
                &["name", "uses", "runs-on", "needs", "if"],
                "permissions",
                &New::map(all),
            )]
        }
        None => edits::grant(work.editor(), work.workflow, work.job, &lacking),
    };
    work.change(format!("grant {list}"), edits)
}
