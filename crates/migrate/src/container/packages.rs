//! Makes a job's scripts suit its new image: no `sudo`, and the image's own package manager.

use osdc_graph::Run;
use osdc_lints::knowledge::Family;
use osdc_syntax::shell::{Command, Guard, Word};

use crate::work::{Progress, Work};

const APT_ONLY_OPTIONS: [&str; 2] = ["--no-install-recommends", "-qq"];

pub(super) fn adapt<'a>(work: &mut Work<'a>, image: &str) -> Progress {
    let Some(family) = work.cx.config.knowledge.family(image) else { return Ok(()) };
    for run in work.job.steps.iter().filter_map(|step| step.run.as_ref()) {
        let commands =
            run.script_mentioning(["sudo ", "apt", "yum ", "dnf "]).into_iter().flat_map(|script| &script.commands);
        for command in commands.filter(|it| it.guard != Guard::Probe) {
            if !work.has_replaced(run.scalar.at(command.range).span()) {
                drop_sudo(work, run, command)?;
                swap_manager(work, run, command, family)?;
            }
        }
    }
    Ok(())
}

fn drop_sudo<'a>(work: &mut Work<'a>, run: &Run<'a>, command: &Command) -> Progress {
    let wrappers = run.scalar.at((command.full_range.start as usize..command.range.start as usize).into());
    if wrappers.text().trim_end() != "sudo" {
        return Ok(());
    }
    // The program's first character is replaced too, so that the space before it goes.
    let Some(first) = command.range.of(run.scalar.text).get(..1) else { return Ok(()) };
    let is_swapped = Family::of_package_manager(command.program()).is_some();
    let place = run.scalar.at((wrappers.range.start as usize..command.range.start as usize + 1).into());
    work.change(
        "drop `sudo`, as the image runs as root",
        (!is_swapped).then(|| work.editor().replace_part(place, first)),
    )
}

fn swap_manager<'a>(work: &mut Work<'a>, run: &Run<'a>, command: &Command, family: Family) -> Progress {
    let Some(old) = Family::of_package_manager(command.program()) else { return Ok(()) };
    let (text, program) = (run.scalar.text, family.package_managers()[0]);
    let has_sudo = command.full_range.of(text).starts_with("sudo ") && !command.full_range.of(text).contains('=');
    let place = run.scalar.at(if has_sudo { command.full_range } else { command.range });
    if old == family {
        return work.change(
            "drop `sudo`, as the image runs as root",
            has_sudo.then(|| work.editor().replace_part(place, command.range.of(text))),
        );
    }
    let is_kept = |word: &&Word| !word.literal().is_some_and(|it| APT_ONLY_OPTIONS.contains(&it));
    let arguments: Vec<&str> = command.arguments().iter().filter(is_kept).map(|word| word.range.of(text)).collect();
    let replacement = match (family, arguments.iter().find(|word| !word.starts_with('-')).copied()) {
        (Family::Rpm, Some("update")) => format!("{program} makecache"),
        (Family::Rpm, Some("install")) => format!("{program} {}", arguments.join(" ")),
        (Family::Debian, Some("update" | "makecache")) => format!("{program} update"),
        (Family::Debian, Some("install")) => format!("{program} update && {program} {}", arguments.join(" ")),
        _ => {
            work.gaps.push(format!("the image has `{program}`, and not `{}`", command.program()));
            return Ok(());
        }
    };
    work.remarks.push(format!("check the names of the packages, which may differ under `{program}`"));
    work.change(
        format!("use `{program}` instead of `{}`", command.program()),
        [work.editor().replace_part(place, &replacement)],
    )
}
