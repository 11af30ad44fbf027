//! The image for a job that had none.

use std::collections::BTreeSet;

use osdc_analysis::playbook::UNKNOWN_IMAGE;
use osdc_fleet::Arch;
use osdc_graph::{Position, Step};
use osdc_syntax::yaml::{Node, Scalar};

use super::address::{self, NameExpansion, is_short_name};
use super::scene::Scene;
use super::twins::{self, minor};
use crate::driver::MISSING_TOOL;
use crate::work::{Progress, Work};

/// What a job's steps say of their image.
pub(super) enum NamedImage<'a> {
    /// Text that `container` can hold as well.
    Text(String),
    /// The same, as it stands in the file.
    Scalar(&'a Scalar<'a>),
    /// The name that this step turned into an address.
    Calculated(&'a Step<'a>, &'a Scalar<'a>),
    Unknown,
}

impl<'a> NamedImage<'a> {
    pub fn text(&self) -> Option<&str> {
        match self {
            NamedImage::Text(text) => Some(text),
            NamedImage::Scalar(scalar) | NamedImage::Calculated(_, scalar) => Some(scalar.text.trim()),
            NamedImage::Unknown => None,
        }
    }

    /// Follows `env` and the output of `calculate-docker-image` back to a value that a job's `container` can read.
    pub fn of(work: &Work<'a>, step: &Step<'a>, scalar: &'a Scalar<'a>, depth: usize) -> Self {
        let job = work.job;
        if job
            .references_in(Node::Scalar(scalar))
            .all(|read| Position::Job.contexts().iter().any(|it| read.path[0].is(it)))
        {
            return NamedImage::Scalar(scalar);
        }
        match scalar.template().and_then(|it| it.sole()?.path()).filter(|_| depth < 4) {
            Some([env, name]) if env.is("env") => Self::of_variable(work, step, name.text, depth + 1),
            Some([steps, id, _, output]) if steps.is("steps") && output.is(&work.cx.names().image) => {
                Self::of_calculation(work, id.text, depth + 1)
            }
            _ => NamedImage::Unknown,
        }
    }

    pub fn of_calculation(work: &Work<'a>, id: &str, depth: usize) -> Self {
        let step = work
            .job
            .steps
            .iter()
            .find(|it| it.is(&work.cx.contract.steps.calculate_image) && it.id.is_some_and(|own| own.is(id)));
        let name = step.and_then(|step| Some((step, step.input(&work.cx.names().image_name)?.value.scalar()?)));
        match name.map(|(step, name)| (step, Self::of(work, step, name, depth))) {
            Some((step, NamedImage::Scalar(scalar))) => NamedImage::Calculated(step, scalar),
            _ => NamedImage::Unknown,
        }
    }

    pub fn of_variable(work: &Work<'a>, step: &Step<'a>, name: &str, depth: usize) -> Self {
        let is_exported = work.job.steps.iter().any(|it| it.mentions(&format!("{name}=")));
        let blocks = [step.env, work.job.node.get("env"), work.workflow.root.get("env")];
        let value = blocks.into_iter().flatten().find_map(|env| env.get(name)?.scalar()).filter(|_| !is_exported);
        value.map_or(NamedImage::Unknown, |value| Self::of(work, step, value, depth))
    }
}

/// The image that the job's steps ran in, or else one for its hardware.
pub(super) fn choose<'a>(
    work: &mut Work<'a>,
    scene: &Scene<'_, 'a>,
    named: Option<NamedImage<'a>>,
    labels: &[String],
) -> Progress<String> {
    let unknown = || Err("the address of the image that it ran in is not known");
    let chosen = match named {
        Some(NamedImage::Calculated(step, scalar)) => {
            Ok(addressed(work, scene, &NameExpansion::of_step(work, scene, step), scalar)?)
        }
        Some(NamedImage::Scalar(scalar)) => Ok(addressed(work, scene, &NameExpansion::None, scalar)?),
        Some(NamedImage::Text(text)) if !is_short_name(&work.cx, &text) || text.contains("${{") => {
            Ok(twins::equipped(work, scene, text))
        }
        Some(NamedImage::Text(_) | NamedImage::Unknown) => unknown(),
        None => for_hardware(work, scene, labels),
    };
    Ok(chosen.unwrap_or_else(|reason| {
        work.gaps.push(format!("{reason}; choose an image for `{UNKNOWN_IMAGE}`"));
        UNKNOWN_IMAGE.to_owned()
    }))
}

fn addressed<'a>(
    work: &mut Work<'a>,
    scene: &Scene<'_, 'a>,
    expansion: &NameExpansion,
    scalar: &'a Scalar<'a>,
) -> Progress<String> {
    let (written, values) = (scalar.text.trim(), scene.values(work.job, Node::Scalar(scalar)));
    Ok(match address::of(work, scene, expansion, written, &values)? {
        Some(address) => address,
        None if scalar.literal().is_some() => twins::equipped(work, scene, written.to_owned()),
        None => twins::equip(work, scene, &values, &[]).map(|()| written.to_owned())?,
    })
}

fn for_hardware<'a>(work: &mut Work<'a>, scene: &Scene<'_, 'a>, labels: &[String]) -> Result<String, &'static str> {
    let (cx, images) = (work.cx, &work.cx.contract.migration.images);
    let kinds: BTreeSet<_> =
        labels.iter().map(|label| (cx.catalogue.arch(label), cx.catalogue.gpu(label).is_some())).collect();
    match kinds.into_iter().collect::<Vec<_>>()[..] {
        [(Some(arch), false)] => Ok(images.cpu.replace("{}", &arch.to_string())),
        [(Some(Arch::X86), _), (Some(Arch::X86), _)] | [(Some(Arch::X86), true)] => {
            let text = &cx.file_at(work.job.id.span).text[work.job.span().range()];
            let versions = cuda_versions(text);
            match images.cuda_releases.iter().find(|release| versions.contains(minor(release))) {
                _ if versions.len() > 1 => Err("it names several CUDA versions"),
                Some(release) if needs_little(work, scene) => Ok(images.bare_gpu.replace("{}", release)),
                Some(release) => Ok(images.gpu.replace("{}", minor(release))),
                None => {
                    let newest = minor(images.cuda_releases.last().ok_or("no image for a GPU is known")?);
                    work.remarks
                        .push(format!("it does not name one CUDA version that has an image, so it gets {newest}"));
                    Ok(images.gpu.replace("{}", newest))
                }
            }
        }
        _ => Err("its rows do not run on one known kind of machine"),
    }
}

/// Whether all that the job runs is known to be in the bare GPU image. Any action, a checkout too, may need more.
fn needs_little<'a>(work: &Work<'a>, scene: &Scene<'_, 'a>) -> bool {
    let programs = &work.cx.contract.migration.images.bare_programs;
    let is_bare = |step: &Step<'a>| {
        step.script().is_some_and(|run| {
            run.tree.commands().iter().all(|command| programs.iter().any(|it| it == command.word(0)))
        })
    };
    let mut steps = work.job.steps.iter().filter(|step| !work.has_replaced(step.head()));
    scene.lessons.finding(work.key(), MISSING_TOOL).is_none() && steps.all(is_bare)
}

/// As in `cuda-version: "12.8"`, a list under such a key, or `whl/cu128`. Comments do not count.
fn cuda_versions(text: &str) -> BTreeSet<String> {
    let (mut versions, mut is_about_cuda) = (BTreeSet::new(), false);
    for line in text.lines().filter_map(|line| line.split('#').next()).map(str::to_ascii_lowercase) {
        let is_item = line.trim_start().starts_with("- ") && !line.contains(':');
        is_about_cuda = is_about_cuda && is_item || ["cuda", "gpu"].iter().any(|it| line.contains(it));
        let dotted = line.split(|c: char| !c.is_ascii_digit() && c != '.').filter(|_| is_about_cuda).filter_map(|it| {
            let mut numbers = it.split('.');
            numbers.next().zip(numbers.next())
        });
        let joined = line
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter_map(|it| it.strip_prefix("cu")?.split_at_checked(2));
        let is_version = |(major, minor): &(&str, &str)| {
            major.parse().is_ok_and(|it: u8| (10..20).contains(&it)) && minor.len() == 1 && minor.parse::<u8>().is_ok()
        };
        versions.extend(dotted.chain(joined).filter(is_version).map(|(major, minor)| format!("{major}.{minor}")));
    }
    versions
}
