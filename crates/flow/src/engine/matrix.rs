//! Expands a matrix in GitHub's order: the cross product, then `exclude`, then `include`.

use osdc_graph::Job;
use osdc_syntax::Arena;
use osdc_syntax::expr::Name;

use super::{Engine, FrameFact, MAX_MATRIX_ROWS, Reads};
use crate::eval::{equals, same_text};
use crate::site::Site;
use crate::{Case, Frame, Hole, Leg, Limit, Member, Scenario, Truth, Value};

/// The product may be larger than the limit while `exclude` has yet to thin it.
const MAX_COMBINATIONS: usize = 16 * MAX_MATRIX_ROWS;
/// A member of this name says that an unknown `include` may have added keys to the row.
pub(crate) const OPEN_ROW: &str = "";

type Row<'a> = Vec<Member<'a>>;

/// Dispatch choices can give one matrix so many forms that it is better left unknown.
const MAX_MATRIX_SHAPES: usize = 32;

impl<'a> Engine<'a> {
    /// Each row is an object, or unknown. A job without a matrix has one row, which is null.
    pub(crate) fn rows(&mut self, frame: &'a Frame<'a>, job: &'a Job<'a>) -> &'a [Value<'a>] {
        const NO_MATRIX: &[Value<'_>] = &[Value::NULL];
        let Some(matrix) = job.matrix else { return NO_MATRIX };
        let fact = FrameFact::Rows(job.index);
        let expanded = |engine: &mut Self| {
            let value = engine.evaluate(Site::job(frame, job), matrix);
            let is_strategy = job.node.get("strategy").is_some_and(|strategy| strategy.scalar().is_some());
            let value = if is_strategy { value.get(&engine.arena, "matrix").unwrap_or(value) } else { value };
            let mut effort = 0;
            let all = expand(&engine.arena, value, &mut effort);
            // Without `exclude`, a product that is too large to build is too large for GitHub as well.
            let is_githubs = all.is_some() || value.get(&engine.arena, "exclude").is_none();
            let rows = all.filter(|rows| rows.len() <= MAX_MATRIX_ROWS);
            engine.spend(effort);
            if rows.is_none() {
                let message = match is_githubs {
                    true => format!("the matrix has more than GitHub's {MAX_MATRIX_ROWS} rows"),
                    false => format!("the matrix has more than {MAX_COMBINATIONS} rows before `exclude`"),
                };
                engine.exceed(Limit { span: job.id.span, message, is_githubs });
            }
            rows.map_or(Value::unknown(Hole::Other), |rows| Value::array(&engine.arena, &rows))
        };
        let shapes = self.cases(frame, fact, expanded);
        let count = || shapes.iter().filter_map(|it| it.value.items()).map(<[_]>::len).sum::<usize>();
        if shapes.len() > MAX_MATRIX_SHAPES && count() > MAX_MATRIX_ROWS {
            self.unchecked.insert((job.id.span, "dispatch choices give the matrix too many forms to expand"));
            let unknown = Case { scenario: Scenario::default(), value: Value::unknown(Hole::Script) };
            self.frame_facts.entry((frame.id, fact)).or_default().0 = self.arena.slice(&[unknown]);
        }
        let rows = self.memo(frame, fact, expanded);
        rows.items().unwrap_or_else(|| self.arena.slice(&[rows]))
    }

    /// The row of a leg, as pairs of a key and its value.
    pub fn row(&mut self, leg: Leg<'a>) -> impl Iterator<Item = &'a Member<'a>> + use<'a> {
        self.reads.add(Reads::row_in(leg.frame));
        let row = self.rows(leg.frame, leg.job).get(leg.row as usize);
        row.map(|row| row.members()).unwrap_or_default().iter().filter(|member| member.name != OPEN_ROW)
    }

    pub(super) fn matrix_context(&mut self, site: Site<'a>, key: Option<&Name<'a>>) -> (Value<'a>, usize) {
        self.reads.add(Reads::row_in(site.frame));
        let row = site.job.zip(site.row).and_then(|(job, row)| self.rows(site.frame, job).get(row as usize).copied());
        let row = row.unwrap_or(Value::unknown(Hole::Other));
        match key.and_then(|key| row.get(&self.arena, key.text).or_else(|| row.get(&self.arena, OPEN_ROW))) {
            Some(value) => (value, 2),
            None => (row, 1),
        }
    }
}

/// Gives nothing if the product is too large to build.
fn expand<'a>(arena: &Arena<'a>, matrix: Value<'a>, effort: &mut usize) -> Option<Vec<Value<'a>>> {
    if matrix.members().is_empty() {
        return Some(vec![Value::unknown(matrix.hole().unwrap_or(Hole::Other))]);
    }
    let list = |value: Value<'a>| match value.items() {
        Some(items) => items.iter().map(|item| item.inside(arena, value)).collect(),
        None => vec![Value::unknown(value.hole().unwrap_or(Hole::Other))],
    };
    let section = |name| matrix.get(arena, name).filter(|it| it.truth() != Truth::No).map(list).unwrap_or_default();
    let is_axis = |member: &&Member<'a>| !same_text(member.name, "include") && !same_text(member.name, "exclude");
    let axes: Vec<&Member<'a>> = matrix.members().iter().filter(is_axis).collect();
    let mut rows: Vec<Row<'a>> = if axes.is_empty() { Vec::new() } else { vec![Vec::new()] };
    for axis in &axes {
        let values = list(axis.value.inside(arena, matrix));
        *effort += rows.len() * values.len() * axes.len();
        if rows.len() * values.len() > MAX_COMBINATIONS || *effort > super::MAX_EFFORT {
            return None;
        }
        let extend =
            |row: &Row<'a>, value: &Value<'a>| [row, &[Member { name: axis.name, value: *value }][..]].concat();
        rows = rows.iter().flat_map(|row| values.iter().map(move |value| extend(row, value))).collect();
    }
    let (excludes, includes) = (section("exclude"), section("include"));
    *effort += rows.len() * (excludes.len() + includes.len());
    if *effort > super::MAX_EFFORT {
        return None;
    }
    for exclude in excludes.iter().filter(|exclude| !exclude.members().is_empty()) {
        rows.retain(|row| agreement(arena, row, exclude.members().iter(), Truth::No) != Truth::Yes);
    }
    let mut added = Vec::new();
    for include in includes {
        let names_axis = |member: &&Member<'a>| axes.iter().any(|axis| same_text(axis.name, member.name));
        let open = include.hole().map(|hole| Member { name: OPEN_ROW, value: Value::unknown(hole) });
        let mut best = Truth::No;
        for row in &mut rows {
            let agrees = agreement(arena, row, include.members().iter().filter(names_axis), Truth::Yes);
            best = best.max(agrees);
            for extra in
                include.members().iter().filter(|it| !names_axis(it)).chain(&open).filter(|_| agrees != Truth::No)
            {
                let value =
                    if agrees == Truth::Yes { extra.value.inside(arena, include) } else { Value::unknown(Hole::Other) };
                row.retain(|member| !same_text(member.name, extra.name));
                row.push(Member { value, ..*extra });
            }
        }
        added.extend((best != Truth::Yes).then_some(include));
    }
    Some(rows.iter().map(|row| Value::object(arena, row)).chain(added).collect())
}

/// Lists and objects are compared leaf by leaf.
fn matches<'a>(arena: &Arena<'a>, found: Value<'a>, wanted: Value<'a>) -> Truth {
    match (found.items(), wanted.items()) {
        (Some(found), Some(wanted)) if found.len() < wanted.len() => Truth::No,
        (Some(found), Some(wanted)) => {
            found.iter().zip(wanted).map(|(a, b)| matches(arena, *a, *b)).min().unwrap_or(Truth::Yes)
        }
        _ if !found.members().is_empty() && !wanted.members().is_empty() => {
            agreement(arena, found.members(), wanted.members().iter(), Truth::No)
        }
        _ => equals(arena, found, wanted),
    }
}

/// Whether `row` has every wanted member. An object matches in part, and a key that the row lacks gives `if_absent`.
fn agreement<'a: 'm, 'm>(
    arena: &Arena<'a>,
    row: &[Member<'a>],
    wanted: impl Iterator<Item = &'m Member<'a>>,
    if_absent: Truth,
) -> Truth {
    let agrees = |wanted: &Member<'a>| match row.iter().find(|member| same_text(member.name, wanted.name)) {
        Some(found) => matches(arena, found.value, wanted.value),
        None => if_absent,
    };
    wanted.map(agrees).min().unwrap_or(Truth::Yes)
}
