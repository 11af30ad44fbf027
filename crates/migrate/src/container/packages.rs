//! Makes a job's scripts suit its new image: no `sudo`, and the image's own package manager.

use osdc_contract::{Family, StatusMeaning};
use osdc_graph::ScriptText;
use osdc_steps::Unwrapped;
use osdc_syntax::shell::Word;

use crate::work::{Progress, Work, hold};

const APT_ONLY_OPTIONS: [&str; 2] = ["--no-install-recommends", "-qq"];

const DROP_SUDO: &str = "drop `sudo`, as the image runs as root";

/// An image that the job named may run as another user than root, unless it is a stock one without `sudo`.
pub(super) fn adapt<'a>(work: &mut Work<'a>, image: &str, is_our_choice: bool) -> Progress {
    let (contract, facts) = (work.cx.contract, work.cx.image(image));
    let family = facts.family.filter(|_| is_our_choice || facts.has("sudo") == Some(false));
    let mut keeps_sudo = false;
    for run in work.job.steps.iter().filter_map(|step| step.script()) {
        let is_for_root = |it: &Unwrapped| it.is_elevated || contract.family_of(it.program()).is_some();
        for command in work.written_commands(run.tree).into_iter().filter(is_for_root) {
            match family {
                _ if work.has_replaced(run.scalar.at(command.range()).span()) => {}
                Some(family) => adapt_command(work, run, command, family)?,
                None => keeps_sudo |= command.is_elevated,
            }
        }
    }
    work.remarks.extend(keeps_sudo.then(|| format!("its steps use `sudo`, which `{image}` must have")));
    Ok(())
}

/// What stands in front of the program, less a leading `sudo`. Gives nothing if `sudo` does more than make it root's.
pub(super) fn without_sudo<'t>(command: Unwrapped<'_>, text: &'t str) -> Option<&'t str> {
    let mut rest = text.get(command.whole.range.start as usize..command.range().start as usize)?;
    while let Some(after) = ["sudo ", "-E ", "-H "].iter().find_map(|word| rest.strip_prefix(word)) {
        rest = after.trim_start();
    }
    (!rest.starts_with('-') && !rest.contains("sudo ")).then_some(rest)
}

fn adapt_command<'a>(work: &mut Work<'a>, run: ScriptText<'a>, command: Unwrapped<'_>, family: Family) -> Progress {
    let text = run.scalar.text;
    let Some(wrappers) = without_sudo(command, text) else {
        work.gaps.push("the image may have no `sudo`".to_owned());
        return Ok(());
    };
    let is_foreign = work.cx.contract.family_of(command.program()).is_some_and(|old| old != family);
    let probes = |it: &Unwrapped| {
        it.program() != "uname" && it.phrase_with(|it| it.status == Some(StatusMeaning::Probe)).is_some()
    };
    if is_foreign && !work.written_commands(run.tree).iter().any(probes) {
        return swap_manager(work, run, command, family, wrappers);
    }
    // The next character is replaced too, so that the space before it goes.
    let kept = command.range().start as usize - wrappers.len();
    let place = run.scalar.at((command.whole.range.start as usize..kept + 1).into());
    let next = text.get(kept..kept + 1).filter(|_| command.is_elevated);
    work.change(DROP_SUDO, next.map(|next| work.editor().replace_part(place, next)))
}

fn swap_manager<'a>(
    work: &mut Work<'a>,
    run: ScriptText<'a>,
    command: Unwrapped<'_>,
    family: Family,
    wrappers: &str,
) -> Progress {
    let (text, program) = (run.scalar.text, work.cx.contract.package_manager(family));
    let is_kept = |word: &&Word| !word.literal().is_some_and(|it| APT_ONLY_OPTIONS.contains(&it));
    let arguments: Vec<&str> = command.arguments().iter().filter(is_kept).map(|word| word.range.of(text)).collect();
    let same = format!("{wrappers}{program} {}", arguments.join(" "));
    let replacement = match (family, arguments.iter().find(|word| !word.starts_with('-')).copied()) {
        (Family::Rpm, Some("update")) => format!("{program} makecache"),
        (Family::Rpm, Some("install" | "remove")) | (Family::Debian, Some("remove")) => same,
        (Family::Debian, Some("update" | "makecache")) => format!("{program} update"),
        (Family::Debian, Some("install")) => format!("{program} update && {same}"),
        _ => return hold(format!("its new image has `{program}`, and not `{}`", command.program())),
    };
    work.remarks.push(format!("check the names of the packages, which may differ under `{program}`"));
    let edit = work.editor().replace_part(run.scalar.at(command.whole.range), &replacement);
    work.change(format!("use `{program}` instead of `{}`", command.program()), [edit])
}
