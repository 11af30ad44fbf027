//! The generator of the matrix for wheel builds. One row stands for all the Python and CUDA versions of its kind.

use osdc_contract::WheelRow;

use crate::engine::OPEN_ROW;
use crate::{Data, Engine, Hole, Hop, HopKind, Leg, Member, Piece, Source, Value};

impl<'a> Engine<'a> {
    /// The output `name` of a call, if it is the generator's matrix and the inputs that decide it are known.
    pub(crate) fn wheel_matrix(&mut self, call: Leg<'a>, name: &'a str) -> Option<Value<'a>> {
        let contract = self.world.contract;
        let wheels = &contract.wheels;
        call.job.uses.as_ref().filter(|uses| name == wheels.output && uses.is(&wheels.generator))?;
        let mut input = |name: &str| self.input(call, name).text(&self.arena).known();
        if input(&wheels.package.0)? != wheels.package.1 {
            return None;
        }
        let (os, is_on_osdc) = (input(&wheels.os)?, input(&wheels.fleet)? == wheels.osdc_fleet);
        let mut rows: Vec<&'a WheelRow> = Vec::new();
        for row in wheels.rows.iter().filter(|row| row.os == os) {
            rows.extend((input(&row.switch)? == wheels.enabled).then_some(row));
        }
        let arena = &self.arena;
        let row = |row: &&'a WheelRow| {
            // Which pod takes the place of a machine is the script's to say.
            let runner = match is_on_osdc && osdc_fleet::is_replaceable(&row.runner) {
                true => Value::pieces(
                    arena,
                    &[Piece::new(&contract.prefixes.usual, Source::Prefix, None), Piece::hole(Hole::Script)],
                ),
                false => Value::computed(arena, &row.runner),
            };
            let image_start = if osdc_fleet::is_replaceable(&row.runner) { &*wheels.image_start } else { "" };
            let members = [
                (&*wheels.runner_key, runner),
                (&wheels.gpu_key, Value::computed(arena, &row.gpu)),
                (&wheels.image_key, Value::pieces(arena, &[Piece::computed(image_start), Piece::hole(Hole::Script)])),
                (OPEN_ROW, Value::some_text(arena, Hole::Script)),
            ];
            Value::object(arena, &members.map(|(name, value)| Member { name, value }))
        };
        let include = Member { name: "include", value: Value::array(arena, &rows.iter().map(row).collect::<Vec<_>>()) };
        let matrix: Value<'a> = Data::Json(arena.alloc(Value::object(arena, &[include]))).into();
        (!rows.is_empty()).then(|| matrix.via(arena, Hop { kind: HopKind::Output, name, span: call.job.id.span }))
    }
}
