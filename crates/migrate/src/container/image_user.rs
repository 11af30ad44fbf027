//! The user that a repository's CI images run as, who must be able to write to the workspace of a pod.

use osdc_analysis::Context;
use osdc_graph::{Origin, Presence};

/// Nothing if that is root, or is seen to have the runner's uid.
pub(super) fn remark(cx: &Context<'_>, folder: &str) -> Option<String> {
    let (wanted, texts) = (cx.contract.migration.runner_uid, recipes(cx, folder));
    let mut users = texts.iter().filter_map(|text| text.lines().filter_map(|it| it.strip_prefix("USER ")).next_back());
    let user = users.find_map(|it| it.trim().split(':').next().filter(|name| !["root", "0"].contains(name)))?;
    let uid = user.parse().ok().or_else(|| texts.iter().flat_map(|it| it.lines()).find_map(|line| uid_in(line, user)));
    let start =
        format!("`{folder}` builds images that run as `{user}`; the workspace of a pod belongs to uid {wanted}");
    match uid {
        Some(uid) if uid == wanted => None,
        Some(uid) => Some(format!("{start} and that user has {uid}, so change it unless such a job passes already")),
        None => Some(format!("{start}, so check that `{user}` has that uid")),
    }
}

/// The Dockerfiles, and the scripts that are named for a user, in the folder and right below it.
fn recipes(cx: &Context<'_>, folder: &str) -> Vec<String> {
    let list = |folder: &str| {
        let entries = cx.project.sources().list(&Origin::Local, folder).into_iter();
        entries.map(|(name, kind)| (format!("{folder}/{name}"), name, kind)).collect::<Vec<_>>()
    };
    let mut entries = list(folder);
    entries.extend(entries.iter().filter(|it| it.2 == Presence::Folder).flat_map(|it| list(&it.0)).collect::<Vec<_>>());
    entries.retain(|(_, name, _)| name == "Dockerfile" || name.contains("user"));
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    entries.iter().filter_map(|it| cx.local_text(&it.0)).collect()
}

/// From an entry of `/etc/passwd`, or from `useradd`.
fn uid_in(line: &str, user: &str) -> Option<u32> {
    if let Some((_, rest)) = line.split_once(&format!("{user}:x:")).filter(|_| line.contains("passwd")) {
        return rest.split(':').next()?.parse().ok();
    }
    let words: Vec<&str> = line.split([' ', '=']).collect();
    let adds_user = words.iter().any(|it| matches!(*it, "useradd" | "adduser")) && words.contains(&user);
    if !adds_user {
        return None;
    }
    words.windows(2).find(|pair| matches!(pair[0], "-u" | "--uid"))?[1].parse().ok()
}
