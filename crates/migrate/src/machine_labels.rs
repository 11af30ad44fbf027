//! Where an EC2 label is written, and the edit that puts another there.

use osdc_analysis::Context;
use osdc_analysis::playbook::UNKNOWN_LABEL;
use osdc_fleet::{Arch, is_replaceable};
use osdc_flow::Text;
use osdc_syntax::yaml::{Place, Scalar};
use osdc_syntax::{TextRange, lower_case};

use crate::labels::Translation;
use crate::work::{Progress, Work, hold};

/// A label of a Linux EC2 machine.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct MachineLabel<'a> {
    /// Without any prefix.
    pub name: &'a str,
    /// The name, with a prefix that is written right before it.
    pub place: Place<'a>,
}

/// The label without its prefix, if OSDC can replace it.
pub(crate) fn ec2_name<'l>(cx: &Context<'_>, label: &'l str) -> Option<&'l str> {
    Some(cx.contract.prefixes.strip_ec2(cx.catalogue.split_prefix(label).1))
        .filter(|name| is_replaceable(&lower_case(name)))
}

pub(crate) fn no_runner_like(label: &str) -> String {
    if label.contains("windows") {
        "OSDC has no Windows runners".to_owned()
    } else {
        format!("OSDC has no runner like `{label}`")
    }
}

impl<'a> MachineLabel<'a> {
    /// Gives nothing for a label of another kind.
    pub fn of(cx: &Context<'a>, label: Text<'a>) -> Progress<Option<Self>> {
        let shown = label.shown();
        let Some(name) = ec2_name(cx, &shown) else { return Ok(None) };
        let last = label.pieces.iter().rfind(|piece| !piece.text.is_empty()).filter(|piece| piece.text.ends_with(name));
        match last.and_then(|piece| piece.at.filter(|at| at.text() == piece.text)) {
            Some(place) if cx.is_local(place.scalar.span) => {
                Ok(Some(Self { name: &place.text()[place.text().len() - name.len()..], place }))
            }
            Some(_) => hold(format!("its label `{name}` is written in another repository")),
            None if last.is_some_and(|piece| piece.at.is_none()) => {
                hold(format!("its label `{name}` is chosen by a script"))
            }
            None => hold(format!("its label `{name}` is put together from parts")),
        }
    }

    /// The place, together with an expression right before it that gives a prefix.
    pub fn with_prefix(self, cx: &Context<'a>) -> Place<'a> {
        let before = prefixes_in(cx, self.place.scalar).find(|range| range.end == self.place.range.start);
        self.place.scalar.at(before.map_or(self.place.range, |range| range.to(self.place.range)))
    }
}

/// The expressions that read a runner's prefix.
pub(crate) fn prefixes_in<'a>(cx: &Context<'a>, scalar: &Scalar<'a>) -> impl Iterator<Item = TextRange> + use<'a> {
    let endings = &cx.contract.migration.prefix_endings;
    let is_prefix = move |name: &str| endings.iter().any(|ending| lower_case(name).ends_with(ending));
    let expressions = scalar.template().into_iter().flat_map(|template| template.expressions());
    expressions
        .filter(move |(_, expr)| {
            expr.any(|it| it.path().and_then(<[_]>::last).is_some_and(|name| is_prefix(name.text)))
        })
        .map(|(range, _)| range)
}

/// A runner's name tells the instruction set, and not who made the CPU.
fn vendor_change(cx: &Context<'_>, old: &str, new: &str) -> Option<String> {
    let is_plain_x86 =
        |label| cx.catalogue.hardware(label).is_some_and(|it| it.arch() == Arch::X86 && it.gpu.is_none());
    let family = cx
        .catalogue
        .ec2
        .get(old)
        .filter(|_| is_plain_x86(old) && is_plain_x86(new))?
        .instance_type
        .split('.')
        .next()?;
    let was_amd = family.split_once(|c: char| c.is_ascii_digit())?.1.starts_with('a');
    let is_amd = cx.contract.migration.amd_runners.iter().any(|mark| new.contains(mark));
    let vendor = |is_amd| if is_amd { "AMD" } else { "Intel" };
    (was_amd != is_amd && new.contains("x86"))
        .then(|| format!("its CPU changes from {} to {}", vendor(was_amd), vendor(is_amd)))
}

/// A pod is always a little smaller than its machine, which is worth no word.
fn memory_loss(cx: &Context<'_>, old: &str, new: &str) -> Option<String> {
    let (before, after) = (cx.catalogue.hardware(old)?.memory_gib, cx.catalogue.hardware(new)?.memory_gib);
    (after < before / 4 * 3).then(|| format!("its memory shrinks from {before} GiB to {after} GiB"))
}

impl<'a> Work<'a> {
    /// Notes what a translation leaves open, and gives its prefix and name.
    pub fn runner_for(&mut self, old: &str, translation: &Translation) -> (String, String) {
        let (prefix, name) = match translation {
            Translation::Runner { prefix, name, equals, .. } => {
                self.remarks.extend(vendor_change(&self.cx, old, name));
                self.remarks.extend(memory_loss(&self.cx, old, name));
                self.remarks.extend(
                    (!equals.is_empty())
                        .then(|| format!("`{}` would suit `{old}` as well as `{name}`", equals.join("` or `"))),
                );
                (prefix.clone(), name.clone())
            }
            Translation::PassThrough => (String::new(), old.to_owned()),
            Translation::Unknown => {
                self.gaps.push(format!("no OSDC runner matches `{old}`; choose one for `{UNKNOWN_LABEL}`"));
                (String::new(), UNKNOWN_LABEL.to_owned())
            }
        };
        self.renames.push((old.to_owned(), format!("{prefix}{name}")));
        (prefix, name)
    }

    pub fn relabel(&mut self, old: &str, place: Place<'a>, new: &str) -> Progress {
        if self.has_replaced(place.span()) || place.text() == new {
            return Ok(());
        }
        self.change(
            format!("run on `{new}` instead of `{old}`"),
            [self.cx.editor_at(place.scalar.span).replace_part(place, new)],
        )
    }
}
