//! The branch, tag and path filters of a trigger.

use osdc_syntax::yaml::{Node, Scalar};

use super::Standing;
use crate::schema::Constraint;
use crate::{Flaw, Harm, RefKind};

pub(super) fn exclusive_filters(event: Node<'_>) -> Vec<Flaw<'_>> {
    let pairs =
        event.entries().iter().filter_map(|it| Some((event.entry(it.key.text.strip_suffix("-ignore")?)?.key, it.key)));
    let flaw = |(only, except): (&Scalar<'_>, &Scalar<'_>)| {
        Flaw::new(
            Harm::Likely("GitHub allows only one of the two on an event"),
            except.span,
            format!("`{}` and `{}` exclude each other", only.text, except.text),
        )
        .against(only.span)
        .help(format!("list these under `{}`, each with `!` in front", only.text))
    };
    pairs.map(flaw).collect()
}

pub(super) fn check<'a>(list: Node<'a>, kind: Constraint, spot: Standing<'a>) -> Vec<Flaw<'a>> {
    let mut flaws: Vec<_> = list
        .scalars()
        .filter(|_| !list.is_null())
        .filter_map(|it| malformed(it).or_else(|| unmatchable(it, kind)))
        .collect();
    // `!**` is a way to say that none should pass.
    let is_all_negative =
        list.scalars().all(|it| it.text.starts_with('!')) && list.scalars().any(|it| !matches!(it.text, "!*" | "!**"));
    if is_all_negative && !spot.name().ends_with("-ignore") {
        let message = format!("`{}` has only patterns that exclude", spot.name());
        let help = format!("put `'**'` first, or use `{}-ignore`", spot.name());
        flaws.push(Flaw::new(Harm::Likely("nothing passes this filter"), spot.head(list), message).help(help));
    }
    if list.is_null() || super::constraints::is_empty(list) {
        let harm = Harm::Slight("GitHub does not document what an empty filter lets through");
        flaws.push(Flaw::new(harm, spot.head(list), format!("`{}` lists no pattern", spot.name())));
    }
    flaws
}

fn malformed<'a>(pattern: &'a Scalar<'a>) -> Option<Flaw<'a>> {
    let text = pattern.literal()?;
    let (mut rest, mut can_repeat) = (text.strip_prefix('!').unwrap_or(text).chars(), false);
    let mut cause = (text == "!").then_some("`!` needs a pattern after it");
    while let Some(next) = rest.next().filter(|_| cause.is_none()) {
        match next {
            '\\' => drop(rest.next()),
            '+' if !can_repeat => cause = Some("`+` repeats the character before it, and there is none"),
            '[' => match rest.as_str().split_once(']') {
                Some(("", _)) => cause = Some("`[]` holds no character"),
                Some((class, after)) => {
                    let is_reversed = class
                        .as_bytes()
                        .windows(3)
                        .any(|it| it[1] == b'-' && it[0] > it[2] && it[2].is_ascii_alphanumeric());
                    (cause, rest) = (is_reversed.then_some("a range in `[]` runs backwards"), after.chars());
                }
                None => cause = Some("a `[` is never closed"),
            },
            _ => {}
        }
        can_repeat = !matches!(next, '*' | '?' | '+');
    }
    Some(Flaw::refused(pattern.span, format!("`{text}` is not a valid pattern")).help(cause?))
}

fn unmatchable<'a>(pattern: &'a Scalar<'a>, kind: Constraint) -> Option<Flaw<'a>> {
    let whole = pattern.literal()?;
    let text = whole.strip_prefix('!').unwrap_or(whole);
    let flaw = || {
        Flaw::new(
            Harm::Likely("the filter acts as if the pattern were not there"),
            pattern.span,
            format!("`{whole}` can never match"),
        )
    };
    let instead =
        |meant: &str| flaw().meaning(pattern.place(), &format!("{}{meant}", &whole[..whole.len() - text.len()]));
    if kind == Constraint::PathPatterns {
        let inside = text.trim_start_matches("./").trim_start_matches('/');
        return match inside {
            _ if text == "." || text == ".." || text.starts_with("../") => {
                Some(flaw().help("paths start at the repository's root"))
            }
            _ if !text.trim().is_empty() && text.trim_matches(' ') != text => Some(instead(text.trim())),
            _ if inside.is_empty() && !text.is_empty() || inside.ends_with('/') && !inside.ends_with("**/") => {
                Some(instead(&format!("{inside}**")))
            }
            _ => (inside != text).then(|| instead(inside)),
        };
    }
    if let Some(name) = [RefKind::Branch, RefKind::Tag].iter().find_map(|it| text.strip_prefix(it.namespace())) {
        return Some(instead(name));
    }
    if let Some(odd) = text.split('[').next()?.chars().find(|c| matches!(c, ' ' | '~' | '^' | ':')) {
        return Some(flaw().help(format!("no ref holds `{odd}`; this is a glob, not a regular expression or a list")));
    }
    (text.starts_with('/') || text.ends_with('/')).then(|| flaw().help("no ref starts or ends with `/`"))
}
