//! Makes a job's scripts suit its new image: no `sudo`, and the image's own package manager.

use osdc_contract::{Family, Installs, StatusMeaning};
use osdc_graph::ScriptText;
use osdc_steps::Unwrapped;
use osdc_syntax::shell::Word;

use super::written::{redirects_among, without_sudo};
use crate::work::{Progress, Work, hold};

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
    work.gaps.extend(
        (keeps_sudo && facts.has("sudo") != Some(true))
            .then(|| format!("its steps use `sudo`, which `{image}` may lack")),
    );
    Ok(())
}

fn adapt_command<'a>(work: &mut Work<'a>, run: ScriptText<'a>, command: Unwrapped<'_>, family: Family) -> Progress {
    let text = run.scalar.text;
    let Some(wrappers) = without_sudo(command, text) else {
        work.gaps.push("the image may have no `sudo`".to_owned());
        return Ok(());
    };
    let is_foreign = work.cx.contract.family_of(command.program()).is_some_and(|old| old != family);
    // A script that looks for a package manager is ready for either.
    let installs = |name: &str| {
        work.cx.contract.programs.has(name, |it| it.family.is_some() || it.installs == Some(Installs::Anything))
    };
    let may_be_manager = |word: &Word| word.literal().is_none_or(installs);
    let probes = |it: &Unwrapped| {
        it.phrase_with(|it| it.status == Some(StatusMeaning::Probe)).is_some()
            && it.arguments().iter().any(may_be_manager)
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
    let Some((action, rest)) = translate(work, command, text, family)? else {
        return hold(format!("its new image has `{program}`, and not `{}`", command.program()));
    };
    let same = format!("{wrappers}{program} {action} {rest}");
    let replacement = match (family, action) {
        (Family::Rpm, "update") => format!("{program} makecache"),
        (Family::Rpm, "install" | "remove") | (Family::Debian, "remove") => same,
        (Family::Debian, "update" | "makecache") => format!("{program} update"),
        (Family::Debian, "install") => format!("{program} update && {same}"),
        _ => return hold(format!("its new image has `{program}`, and not `{}`", command.program())),
    };
    let replacement = replacement + &redirects_among(command.words, text);
    let edit = work.editor().replace_part(run.scalar.at(command.whole.range), &replacement);
    work.change(format!("use `{program}` instead of `{}`", command.program()), [edit])
}

/// The subcommand, then the options and the packages as the other manager takes them.
fn translate<'t>(
    work: &mut Work<'_>,
    command: Unwrapped<'_>,
    text: &'t str,
    family: Family,
) -> Progress<Option<(&'t str, String)>> {
    let (table, program) = (&work.cx.contract.migration.packages, work.cx.contract.package_manager(family));
    let (options, operands): (Vec<&str>, Vec<&str>) =
        command.arguments().iter().map(|word| word.range.of(text)).partition(|word| word.starts_with('-'));
    let Some((action, packages)) = operands.split_first() else { return Ok(None) };
    let mut words: Vec<&str> = Vec::new();
    for option in options {
        let is_flags = option.len() > 1 && option[1..].chars().all(|flag| "yq".contains(flag));
        let (says_yes, is_quiet) = match option {
            // For apt, a second `q` also says yes.
            _ if is_flags => (option.contains('y') || option.matches('q').count() > 1, option.contains('q')),
            "--yes" | "--assume-yes" | "--assumeyes" => (true, false),
            "--quiet" => (false, true),
            "--no-install-recommends" | "--no-install-suggests" => (false, false),
            _ => return hold(format!("its new image has `{program}`, which does not take `{option}`")),
        };
        let meant =
            [("-y", says_yes), ("-q", is_quiet)].into_iter().filter(|(flag, is_on)| *is_on && !words.contains(flag));
        words.extend(meant.map(|(flag, _)| flag).collect::<Vec<_>>());
    }
    for package in packages {
        let known = table.counterpart(package, family);
        work.gaps.extend(known.is_none().then(|| format!("give the name that `{package}` has under `{program}`")));
        words.push(known.unwrap_or(package));
    }
    Ok(Some((action, words.join(" "))))
}
