//! `map_ec2_to_arc.py`, which rewrites the `runner` of each row of a test matrix.

use osdc_contract::Contract;
use osdc_fleet::Mapped;
use osdc_graph::Step;

use crate::eval::json;
use crate::site::Site;
use crate::{Data, Engine, Hole, Hop, HopKind, Leg, Member, Piece, Source, StepPath, Text, Trail, Value};

pub(crate) fn is_mapper(step: &Step<'_>, contract: &Contract) -> bool {
    let mapper = &contract.files.mapper;
    let script = step.run.filter(|run| run.text.contains(mapper)).and_then(|_| step.script());
    script.is_some_and(|script| script.tree.words().iter().any(|word| word.contains(mapper)))
}

impl<'a> Engine<'a> {
    /// The labels that the mapper at `path` looks up: each row's `runner` without the job's prefix.
    pub fn mapped_labels(&mut self, leg: Leg<'a>, path: &'a StepPath<'a>) -> Vec<Text<'a>> {
        let (matrix, prefix) = self.mapper_arguments(Site::leg(leg).at(path));
        let rows = self.kept_rows(matrix).unwrap_or_default();
        rows.iter().filter_map(|row| self.looked_up(*row, prefix)).collect()
    }

    pub(super) fn mapped_matrix(&mut self, site: Site<'a>) -> Value<'a> {
        let (matrix, prefix) = self.mapper_arguments(site);
        let (arena, names) = (&self.arena, &self.world.contract.names);
        let Some(rows) = self.kept_rows(matrix) else {
            return Value::some_text(arena, matrix.hole().unwrap_or(Hole::Script));
        };
        let map = |row: &Value<'a>| {
            let Some(label) = self.looked_up(*row, prefix) else { return *row };
            let others = row.members().iter().filter(|member| member.name != names.runner);
            let mut members: Vec<_> = others.map(|it| Member { value: it.value.inside(arena, *row), ..*it }).collect();
            members.push(Member { name: &names.runner, value: self.mapped_label(label, prefix) });
            Value::object(arena, &members)
        };
        let include = Value::array(arena, &rows.iter().map(map).collect::<Vec<_>>());
        Data::Json(arena.alloc(Value::object(arena, &[Member { name: "include", value: include }]))).into()
    }

    /// The matrix and the prefix, from the step's `env` or else from the workflow's inputs.
    fn mapper_arguments(&mut self, site: Site<'a>) -> (Value<'a>, Text<'a>) {
        let names = &self.world.contract.names;
        let mut argument = |mark: &str, input: &str| {
            let env = site.step.and_then(|path| path.step.env).map(|env| env.entries()).unwrap_or_default();
            match env.iter().find(|entry| entry.key.text.contains(mark)) {
                Some(entry) => self.evaluate(site, entry.value),
                None => self.workflow_input(site.frame, input),
            }
        };
        let (matrix, prefix) = (argument("MATRIX", &names.matrix), argument("PREFIX", &names.prefix));
        (json::parse(&self.arena, matrix).unwrap_or(Value::unknown(Hole::Script)), prefix.text(&self.arena))
    }

    fn kept_rows(&self, matrix: Value<'a>) -> Option<Vec<Value<'a>>> {
        let (arena, include) = (&self.arena, matrix.get(&self.arena, "include")?);
        let is_onnx = |row: &Value<'a>| row.get(arena, "config").is_some_and(|it| it.text(arena).shown() == "onnx");
        Some(include.items()?.iter().filter(|row| !is_onnx(row)).map(|row| row.inside(arena, include)).collect())
    }

    fn looked_up(&self, row: Value<'a>, prefix: Text<'a>) -> Option<Text<'a>> {
        let label = row.get(&self.arena, &self.world.contract.names.runner)?.text(&self.arena);
        let start = if label.shown().starts_with(&*prefix.shown()) { prefix.len() } else { 0 };
        Some(Text::new(&self.arena, &label.pieces_in(start..label.len()).collect::<Vec<_>>()))
    }

    fn mapped_label(&self, label: Text<'a>, prefix: Text<'a>) -> Value<'a> {
        let arena = &self.arena;
        let mapped = self.world.mapping().zip(label.known()).and_then(|(mapping, label)| mapping.get(&label));
        let (prefix, name) = match mapped {
            Some(Mapped::PassThrough) => return Data::Text(label).into(),
            Some(Mapped::Osdc { name, meta_only, barred }) => {
                let written = label.pieces.last().copied().unwrap_or(Piece::computed(""));
                let span = written.at.map_or(name.span, |at| at.span());
                let hop = Hop { kind: HopKind::Mapped, name: arena.str(&label.shown()), span };
                let trail = Trail::default().then(arena, hop).join(arena, written.trail);
                let meta = arena.slice(&[Piece::new(&self.world.contract.prefixes.usual, Source::Prefix, None)]);
                (
                    if meta_only || barred && prefix.shown() == self.world.contract.prefixes.foundation {
                        meta
                    } else {
                        prefix.pieces
                    },
                    Piece { trail, ..Piece::new(name.text, Source::Mapped, Some(name.place())) },
                )
            }
            None => (prefix.pieces, Piece::hole(Hole::Script)),
        };
        Value::pieces(arena, &[prefix, &[name]].concat())
    }
}
