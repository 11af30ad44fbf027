//! The user that a repository's CI images run as, who must be able to write to the workspace of a pod.

use osdc_analysis::Context;
use osdc_contract::ImageUser;

/// Nothing if that is root, or is seen to have the runner's uid.
pub(super) fn remark(cx: &Context<'_>, folder: &str) -> Option<String> {
    let (wanted, world) = (cx.contract.migration.runner_uid, cx.literal_world());
    let ImageUser { name: user, uid, .. } =
        world.dockerfiles_in(folder).iter().find_map(|path| world.built_from(path)?.user)?;
    let start =
        format!("`{folder}` builds images that run as `{user}`; the workspace of a pod belongs to uid {wanted}");
    match uid {
        Some(uid) if uid == wanted => None,
        Some(uid) => Some(format!(
            "{start} and that user has {uid}, so the job fails if its callee removes the workspace, as v3 once did"
        )),
        None => Some(format!("{start}, so check that `{user}` has that uid")),
    }
}
