//! Matrices, as far as they are written out.

use osdc_syntax::yaml::{Entry, Node, Scalar, Style, Typed};
use osdc_syntax::{Span, nearest, number, same_but_for_digits};

use super::constraints::is_empty;
use crate::flaw::either;
use crate::{Flaw, Harm};

/// A longer list makes too many rows anyway, and comparing it pair by pair would be slow.
const LONGEST_COMPARED: usize = 256;

pub(super) fn check<'a>(matrix: Node<'a>, head: Span) -> Vec<Flaw<'a>> {
    let is_axis = |entry: &&Entry<'a>| !matches!(entry.key.text, "include" | "exclude");
    let axes: Vec<&Entry<'a>> = matrix.entries().iter().filter(is_axis).collect();
    let mut flaws = Vec::new();
    if axes.is_empty() && matrix.get("include").is_none_or(is_empty) {
        return vec![Flaw::refused(head, "the matrix has no axis and includes no row")];
    }
    for axis in &axes {
        if matches!(axis.value, Node::Sequence(list) if list.items.is_empty()) {
            flaws.push(Flaw::refused(axis.value.span(), format!("the axis `{}` has no values", axis.key.text)));
        }
        flaws.extend(axis.value.scalars().filter_map(stray_quote));
        let message = || format!("the axis `{}` has this value twice", axis.key.text);
        let harm = Harm::Likely("each of its jobs runs twice");
        flaws.extend(repeats(axis.value).map(|(first, again)| Flaw::new(harm, again, message()).against(first)));
    }
    for section in matrix.entries().iter().filter(|entry| !is_axis(entry)) {
        let name = section.key.text;
        let empty = section.value.items().iter().filter(|row| row.is_mapping() && is_empty(**row));
        flaws.extend(empty.map(|row| Flaw::refused(row.span(), format!("this row of `{name}` is empty"))));
        let harm = match name {
            "include" if axes.is_empty() => Harm::Likely("the job runs twice"),
            "include" => Harm::Slight("the second adds nothing, or runs the job again"),
            _ => Harm::Slight("the second removes nothing"),
        };
        let message = || format!("`{name}` has this row twice");
        flaws.extend(repeats(section.value).map(|(first, again)| Flaw::new(harm, again, message()).against(first)));
    }
    if axes.len() <= LONGEST_COMPARED && axes.iter().all(|axis| axis.key.template().is_none()) {
        let rows = matrix.get("exclude").map(Node::items).unwrap_or_default().iter().take(LONGEST_COMPARED);
        let entries: Vec<&Entry<'a>> = rows.flat_map(|row| row.entries()).collect();
        flaws.extend(entries.iter().filter_map(|entry| idle_exclusion(entry, &axes)));
    }
    flaws
}

/// YAML takes `3.10'` for a word that ends in a quote.
fn stray_quote<'a>(value: &'a Scalar<'a>) -> Option<Flaw<'a>> {
    let bare = value.literal().filter(|_| value.style == Style::Plain)?.strip_suffix(['\'', '"'])?;
    (!bare.contains(['\'', '"', ' '])).then(|| {
        Flaw::new(
            Harm::Likely("the quote becomes a part of the value"),
            value.span,
            "this value lacks its opening quote",
        )
        .help(format!("write `'{bare}'`"))
    })
}

fn idle_exclusion<'a>(entry: &Entry<'a>, axes: &[&Entry<'a>]) -> Option<Flaw<'a>> {
    let (key, names) = (entry.key.literal()?, || axes.iter().map(|axis| axis.key.text));
    let Some(axis) = axes.iter().find(|axis| axis.key.is(key)) else {
        let flaw = Flaw::refused(entry.key.span, format!("`exclude` names `{key}`, which is not an axis"));
        return Some(match nearest(key, names()) {
            Some(near) => flaw.meaning(entry.key.place(), near),
            None if axes.is_empty() => {
                flaw.help("`exclude` comes before `include`, so it cannot remove an included row")
            }
            None => flaw.help(format!("it can name {}", either(names()))),
        });
    };
    let values = Some(axis.value.items()).filter(|values| (1..=LONGEST_COMPARED).contains(&values.len()))?;
    (!values.iter().any(|value| may_match(entry.value, *value))).then(|| {
        // A value that resembles none, or only another version, has left the axis and is no slip of the pen.

        let is_slip = entry.value.text().is_some_and(|text| {
            nearest(text, values.iter().filter_map(|it| it.text())).is_some_and(|near| !same_but_for_digits(near, text))
        });
        let harm = if is_slip { Harm::Likely } else { Harm::Slight }("this row of `exclude` removes nothing");
        Flaw::new(harm, entry.value.span(), format!("the axis `{key}` has no such value")).against(axis.key.span)
    })
}

/// GitHub compares leaf by leaf, and passes over what `wanted` leaves out.
fn may_match(wanted: Node<'_>, value: Node<'_>) -> bool {
    let is_computed = |node: Node<'_>| node.scalar().is_some_and(|scalar| scalar.template().is_some());
    match (wanted, value) {
        _ if is_computed(wanted) || is_computed(value) => true,
        (Node::Scalar(wanted), Node::Scalar(value)) => are_equal((wanted.typed(), wanted.text), value),
        (Node::Mapping(wanted), Node::Mapping(_)) => wanted.items.iter().all(|entry| {
            let is_blank = || {
                entry.value.text().is_some_and(str::is_empty)
                    || entry.value.bool() == Some(false)
                    || entry.value.is_null()
            };
            value.get(entry.key.text).map_or_else(is_blank, |inner| may_match(entry.value, inner))
        }),
        (Node::Sequence(wanted), Node::Sequence(value)) => {
            wanted.items.len() <= value.items.len()
                && wanted.items.iter().zip(value.items).all(|(a, b)| may_match(*a, *b))
        }
        _ => false,
    }
}

/// GitHub's `==`, between a value given by its type and text, and a scalar.
pub(crate) fn are_equal(left: (Typed, &str), right: &Scalar<'_>) -> bool {
    let as_number = |(typed, text): (Typed, &str)| match typed {
        Typed::Null => 0.0,
        Typed::Bool(value) => f64::from(u8::from(value)),
        Typed::Number(value) => value,
        Typed::String if text.trim().is_empty() => 0.0,
        Typed::String => number::parse_in_expression(text.trim()).unwrap_or(f64::NAN),
    };
    match (left.0, right.typed()) {
        (Typed::String, Typed::String) => left.1.to_lowercase() == right.text.to_lowercase(),
        (_, typed) => as_number(left) == as_number((typed, right.text)),
    }
}

/// Each item that an earlier one equals: the span of that one, and its own.
fn repeats(list: Node<'_>) -> impl Iterator<Item = (Span, Span)> {
    let items = Some(list.items()).filter(|items| items.len() <= LONGEST_COMPARED).unwrap_or_default();
    items.iter().enumerate().filter_map(|(index, again)| {
        Some((items[..index].iter().find(|first| is_same(**first, *again))?.span(), again.span()))
    })
}

fn is_same(a: Node<'_>, b: Node<'_>) -> bool {
    match (a, b) {
        (Node::Scalar(a), Node::Scalar(b)) => a.text == b.text && a.typed() == b.typed(),
        (Node::Sequence(a), Node::Sequence(b)) => {
            a.items.len() == b.items.len() && a.items.iter().zip(b.items).all(|(a, b)| is_same(*a, *b))
        }
        (Node::Mapping(a), Node::Mapping(other)) => {
            a.items.len() == other.items.len()
                && a.items.iter().all(|entry| b.get(entry.key.text).is_some_and(|value| is_same(entry.value, value)))
        }
        _ => false,
    }
}
