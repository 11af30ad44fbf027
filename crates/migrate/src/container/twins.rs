//! An image that lacks what a pod needs gives way to the same system with more tools, where there is one.

use osdc_contract::Twin;
use osdc_fleet::Arch;
use osdc_flow::Text;
use osdc_syntax::yaml::Place;

use super::scene::Scene;
use crate::driver::MISSING_TOOL;
use crate::work::{Progress, Work};

const NEAREST: usize = 2;

/// `tools` are needed before the job's own commands could install them.
pub(super) fn equip<'a>(work: &mut Work<'a>, scene: &Scene<'_, 'a>, images: &[Text<'a>], tools: &[String]) -> Progress {
    let cx = work.cx;
    for image in images.iter().filter(|image| !image.is_empty()) {
        let shown = image.shown();
        let shares = |other: &&Text<'a>| other.pieces.first().map(|it| it.at) == image.pieces.first().map(|it| it.at);
        let Some(lack) = lack(work, scene, &shown, tools) else {
            let doubtful = tools.iter().any(|tool| cx.image(&shown).has(tool).is_none()) && image.known().is_some();
            let is_own = shown.starts_with(&cx.contract.ci_images.registry);
            work.remarks.extend(
                (doubtful && !is_own)
                    .then(|| format!("`{shown}` must have `{}`, which run before the script", tools.join("` and `"))),
            );
            continue;
        };
        let all_have_twins = images.iter().filter(shares).all(|it| twin_of(work, &it.shown(), tools).is_some());
        let found = twin_of(work, &shown, tools).filter(|_| all_have_twins);
        match found.and_then(|(twin, tag)| Some((twin, tag, stock_place(work, *image, tag)?))) {
            Some((twin, tag, place)) => {
                work.renames.push((place.text().to_owned(), twin.twin.clone()));
                work.remarks.extend(twin.caveat.clone());
                let edit = cx.editor_at(place.scalar.span).replace_part(place, &twin.twin);
                work.change(format!("run in `{}{tag}`, as {lack}", twin.twin), [edit])?;
            }
            None => work.gaps.push(format!("{lack}; {}", choices(work, scene, &shown, tools))),
        }
    }
    Ok(())
}

/// The same for an image that is yet to be written.
pub(super) fn equipped<'a>(work: &mut Work<'a>, scene: &Scene<'_, 'a>, image: String) -> String {
    let Some(lack) = lack(work, scene, &image, &[]) else { return image };
    let Some((twin, tag)) = twin_of(work, &image, &[]) else {
        work.gaps.push(format!("{lack}; {}", choices(work, scene, &image, &[])));
        return image;
    };
    work.remarks.extend(twin.caveat.clone());
    format!("{}{tag}", twin.twin)
}

fn lack(work: &Work<'_>, scene: &Scene<'_, '_>, image: &str, tools: &[String]) -> Option<String> {
    let (facts, all) = (work.cx.image(image), work.cx.contract.tools.pod.iter().chain(tools));
    let lacking: Vec<&str> = all.filter(|tool| facts.has(tool) == Some(false)).map(String::as_str).collect();
    let found = || scene.lessons.finding(work.key(), MISSING_TOOL).filter(|_| facts.tells_of_programs());
    (!lacking.is_empty())
        .then(|| format!("`{image}` lacks `{}`", listed(&lacking)))
        .or_else(|| found().map(String::from))
}

/// The image's twin and its tag, if that has `tools`.
fn twin_of<'a>(work: &Work<'a>, image: &str, tools: &[String]) -> Option<(&'a Twin, &'a str)> {
    let image = image.trim().trim_start_matches("docker.io/").trim_start_matches("library/");
    work.cx.contract.migration.images.twins.iter().find_map(|twin| {
        let tag = twin.tags.iter().find(|tag| twin.stock.iter().any(|it| image.strip_prefix(it) == Some(tag)))?;
        suits(work, &format!("{}{tag}", twin.twin), tools).then_some((twin, tag.as_str()))
    })
}

fn suits(work: &Work<'_>, image: &str, tools: &[String]) -> bool {
    let facts = work.cx.image(image);
    tools.iter().all(|tool| facts.has(tool) != Some(false))
}

/// Where the part of the address before the tag is written.
fn stock_place<'a>(work: &Work<'a>, image: Text<'a>, tag: &str) -> Option<Place<'a>> {
    let piece = image.pieces.iter().find(|piece| !piece.text.is_empty())?;
    let length = image.shown().trim_end().len().checked_sub(tag.len()).filter(|it| piece.text.is_char_boundary(*it))?;
    let stock = piece.slice(0..length);
    stock.at.filter(|at| at.text() == stock.text && work.cx.is_local(at.scalar.span))
}

fn choices<'a>(work: &Work<'a>, scene: &Scene<'_, 'a>, image: &str, tools: &[String]) -> String {
    let (cx, images) = (work.cx, &work.cx.contract.migration.images);
    if let Some((twin, tag)) = twin_of(work, image, tools) {
        return format!("`{}{tag}` is the same but for that", twin.twin);
    }
    let version = |tag: &str| {
        let mut numbers = tag.split(|c: char| !c.is_ascii_digit()).filter_map(|it| it.parse::<u32>().ok());
        numbers.next().map(|major| major.saturating_mul(100).saturating_add(numbers.next().unwrap_or_default()))
    };
    let wanted = image.split("cuda").last().and_then(version);
    let nearest = |tags: &[String]| {
        let mut tags = tags.to_vec();
        tags.sort_by_key(|tag| version(tag).zip(wanted).map(|(has, wanted)| has.abs_diff(wanted)));
        tags.into_iter().take(NEAREST)
    };
    let is_kin =
        |twin: &&Twin| twin.stock.iter().filter_map(|it| it.split(':').next()).any(|name| image.contains(name));
    let mut choices: Vec<String> = Vec::new();
    for twin in images.twins.iter().filter(is_kin) {
        choices
            .extend(nearest(&twin.tags).map(|tag| format!("{}{tag}", twin.twin)).filter(|it| suits(work, it, tools)));
    }
    let arch = scene.labels(work.job).iter().find_map(|label| cx.catalogue.arch(&label.shown())).unwrap_or(Arch::X86);
    match nearest(&images.cuda_releases).next().filter(|_| image.contains("cuda")) {
        Some(release) => choices.push(images.gpu.replace("{}", minor(&release))),
        None => choices.push(images.cpu.replace("{}", &arch.to_string())),
    }
    let verb = if choices.len() == 1 { "is" } else { "are" };
    format!("no image is the same but for that, and the nearest {verb} `{}`", choices.join("`, `"))
}

/// `12.8` of `12.8.1`.
pub(super) fn minor(release: &str) -> &str {
    release.rsplit_once('.').map_or(release, |(minor, _)| minor)
}

/// For the inside of a pair of backquotes.
fn listed(names: &[&str]) -> String {
    match names {
        [first @ .., last] if !first.is_empty() => format!("{}` and `{last}", first.join("`, `")),
        _ => names.concat(),
    }
}
