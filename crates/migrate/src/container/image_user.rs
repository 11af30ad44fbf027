//! The user that a repository's CI images run as, who must be able to write to the workspace of a pod.

use osdc_contract::ImageUser;
use osdc_graph::{Role, Step, WORKFLOW_FOLDER};
use osdc_steps::Unwrapped;

use crate::work::{Progress, Work, hold};

/// Says nothing if that is root, or is seen to have the runner's uid.
pub(super) fn review(work: &mut Work<'_>, folder: &str) -> Progress {
    let (wanted, world) = (work.cx.contract.migration.runner_uid, work.cx.literal_world());
    let user = world.dockerfiles_in(folder).iter().find_map(|path| world.built_from(path)?.user);
    let Some(ImageUser { name: user, uid }) = user.filter(|user| user.uid != Some(wanted)) else { return Ok(()) };
    let start =
        format!("`{folder}` builds images that run as `{user}`; the workspace of a pod belongs to uid {wanted}");
    let remark = match uid {
        Some(_) if callee_removes_workspace(work) => {
            let osdc = &work.cx.contract.script_workflows.osdc;
            return hold(format!(
                "`{osdc}` removes the workspace, which `{user}` may not; `osdc-lint sync` may bring a later one, or give that user uid {wanted}"
            ));
        }
        Some(uid) => format!("{start} and that user has {uid}, so change it unless such a job passes already"),
        None => format!("{start}, so check that `{user}` has that uid"),
    };
    work.remarks.push(remark);
    Ok(())
}

/// The check on the edit would find this too, but a forecast makes none.
fn callee_removes_workspace(work: &Work<'_>) -> bool {
    let (project, contract) = (work.cx.project, work.cx.contract);
    let Some(old) = work.job.uses.as_ref().and_then(|uses| uses.file()) else { return false };
    let path = format!("{WORKFLOW_FOLDER}/{}", contract.script_workflows.osdc);
    let Some(callee) = project.open(&project.file(old).origin, &path, Role::Workflow) else { return false };
    let removes_it = |command: &Unwrapped<'_>| {
        let is_workspace =
            |word: &osdc_syntax::shell::Word| word.variables().eq(["GITHUB_WORKSPACE"]) && word.parts.len() == 1;
        command.phrase_with(|it| it.removes).is_some() && command.arguments().iter().any(is_workspace)
    };
    callee.steps().filter_map(Step::script).any(|run| work.written_commands(run.tree).iter().any(removes_it))
}
