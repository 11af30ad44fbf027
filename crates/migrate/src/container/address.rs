//! On EC2 a step turned a short image name into an address. A pod needs that address before any step.

use osdc_analysis::Context;
use osdc_flow::{Hole, Text};
use osdc_graph::{Origin, Presence, Step};
use osdc_syntax::yaml::Node;

use super::hash_job::HashedFolder;
use super::scene::Scene;
use crate::work::{Progress, Work, hold};

/// What became of a name without a registry.
pub(super) enum NameExpansion {
    /// It was pulled as it is.
    None,
    /// It got the repository's registry, and the hash of this tree.
    By(HashedFolder),
    /// Why that cannot be told.
    Unknown(String),
}

impl NameExpansion {
    pub fn of_call<'a>(work: &Work<'a>, scene: &Scene<'_, 'a>) -> Self {
        Self::of(work, scene, work.job.with, work.job.with)
    }

    /// `step` is the one that works out the address.
    pub fn of_step<'a>(work: &Work<'a>, scene: &Scene<'_, 'a>, step: &Step<'a>) -> Self {
        let mut checkouts = work.job.steps.iter().filter(|it| it.is("checkout") && it.head() < step.head());
        let is_modelled = |key: &str| {
            let call = &work.cx.contract.migration.script_call;
            [&work.cx.names().image_name, &call.image_folder, &call.expands_image].iter().any(|it| *it == key)
        };
        let other = step.with.into_iter().flat_map(Node::entries).find(|entry| !is_modelled(entry.key.text));
        match (checkouts.next(), checkouts.next(), other) {
            (_, _, Some(entry)) => Self::Unknown(format!("its address depends on `{}`", entry.key.text)),
            (Some(checkout), None, _) => Self::of(work, scene, step.with, checkout.with),
            _ => Self::Unknown("its hash depends on which commit is checked out".to_owned()),
        }
    }

    fn of<'a>(work: &Work<'a>, scene: &Scene<'_, 'a>, inputs: Option<Node<'a>>, checkout: Option<Node<'a>>) -> Self {
        let (cx, call) = (work.cx, &work.cx.contract.migration.script_call);
        // The one value that an input has in every run.
        let constant = |with: Option<Node<'a>>, name: &str, default: &str| {
            let Some(node) = with.and_then(|with| with.get(name)) else { return Some(default.to_owned()) };
            let mut values = scene.values(work.job, node).into_iter().map(|value| value.known().map(String::from));
            let first = values.next()?;
            values.all(|value| value == first).then_some(first)?
        };
        let is_own = |name: String| {
            name.is_empty() || cx.project.name.as_ref().is_none_or(|own| own.as_str().eq_ignore_ascii_case(&name))
        };
        let is_on = constant(inputs, &call.expands_image, "true").map(|value| value.eq_ignore_ascii_case("true"));
        let folder = constant(inputs, &call.image_folder, &call.default_image_folder);
        let folder = folder.as_deref().map(|folder| folder.trim_start_matches("./").trim_end_matches('/'));
        let is_plain = |folder: &&str| {
            !folder.contains("..") && folder.bytes().all(|it| it.is_ascii_alphanumeric() || b"./_-".contains(&it))
        };
        let script = cx.contract.files.image_script.rsplit('/').next().unwrap_or_default();
        match (is_on, folder.filter(is_plain)) {
            (Some(false), _) => Self::None,
            (_, None) => Self::Unknown(format!("its address depends on `{}`", call.image_folder)),
            (_, Some(folder))
                if cx.project.sources().presence(&Origin::Local, &format!("{folder}/{script}")) != Presence::File =>
            {
                Self::None
            }
            (None, _) => Self::Unknown(format!("its address depends on `{}`", call.expands_image)),
            _ if !constant(checkout, "repository", "").is_some_and(is_own) => {
                Self::Unknown("its hash is that of another repository".to_owned())
            }
            (Some(true), Some(folder)) => {
                let git_ref = checkout.and_then(|with| with.get("ref")?.text()).unwrap_or_default();
                Self::By(HashedFolder {
                    folder: folder.to_owned(),
                    git_ref: git_ref.split_whitespace().collect::<Vec<_>>().join(" "),
                })
            }
        }
    }
}

/// A name that no public registry has.
pub(super) fn is_short_name(cx: &Context<'_>, image: &str) -> bool {
    let is_official = cx.image(image).family.is_some() && !image.contains('-');
    image.starts_with(&cx.contract.ci_images.short_prefix)
        || !image.is_empty() && !image.contains(['/', ':', '<']) && !is_official
}

/// What to write in place of `written`, whose values these are. Gives nothing if it is an address already.
pub(super) fn of<'a>(
    work: &mut Work<'a>,
    scene: &Scene<'_, 'a>,
    expansion: &NameExpansion,
    written: &str,
    values: &[Text<'a>],
) -> Progress<Option<String>> {
    let cx = work.cx;
    // A caller that we cannot see is taken to pass what the others do.
    let is_seen = |value: &&Text<'a>| {
        !value.is_empty() && value.pieces.iter().any(|it| it.source != osdc_flow::Source::Hole(Hole::Input))
    };
    let (addresses, names): (Vec<&Text<'a>>, Vec<_>) =
        values.iter().filter(is_seen).partition(|it| it.shown().contains('/'));
    let tree = match (expansion, names.first()) {
        (NameExpansion::None, _) => {
            return match names.iter().find(|name| is_short_name(&cx, &name.shown())) {
                Some(name) => hold(format!(
                    "`{name}` is no address, and nothing here builds an image of that name; pass its full address"
                )),
                None => Ok(None),
            };
        }
        (_, None) if !addresses.is_empty() => {
            let is_foreign = |it: &&&Text<'a>| !it.shown().starts_with(&cx.contract.ci_images.registry);
            if let Some((NameExpansion::By(tree), address)) =
                addresses.iter().find(is_foreign).map(|it| (expansion, it))
            {
                work.remarks.push(format!(
                    "`{address}` is now pulled as it is written; until now it was taken for an image that `{}` builds",
                    tree.folder
                ));
            }
            return Ok(None);
        }
        (_, None) => return hold("only its callers know whether its image is a short name"),
        (NameExpansion::Unknown(why), Some(name)) => {
            return hold(format!("a pod needs the full address of `{name}`, and {why}"));
        }
        (NameExpansion::By(tree), Some(_)) => tree,
    };
    if let Some(address) = addresses.first() {
        return hold(format!(
            "some of its rows name a CI image, and some the address `{address}`; split the job first"
        ));
    }
    let has_tag = |name: &&Text<'a>| name.shown().contains(':');
    let separator = match names.iter().filter(|name| has_tag(name)).count() {
        tagged if tagged == names.len() => '-',
        _ if names.iter().any(|name| name.known().is_none()) => return hold("its image is named at run time"),
        0 => ':',
        _ => return hold("some names of its image have a tag and some do not; write them alike"),
    };
    let Some(repository) = &cx.project.name else {
        return hold("the address of its image holds the repository's name; give that with --repo");
    };
    let hash = scene.hash_jobs.read(work, tree)?;
    work.remarks.push(format!(
        "nothing builds a missing image now, or waits for one: after a change to `{}`, the job fails until the image is pushed",
        tree.folder
    ));
    work.remarks.extend(super::image_user::remark(&cx, &tree.folder));
    Ok(Some(format!("{}{}/{written}{separator}{hash}", cx.contract.ci_images.registry, repository.name())))
}
