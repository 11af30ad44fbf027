//! All that the engine knows about PyTorch's scripts. They are modelled, never run.

mod changed_files;
pub(crate) mod determinator;
pub(crate) mod mapper;
mod paths_filter;
pub(crate) mod test_matrix;
mod wheels;

use osdc_contract::Contract;

use crate::eval::json;
use crate::site::Site;
use crate::{Data, Engine, Hole, Piece, StepPath, Text, Value};

impl<'a> Engine<'a> {
    /// The output `name` of a step, if a model covers it.
    pub(crate) fn modelled_output(
        &mut self,
        site: Site<'a>,
        path: &'a StepPath<'a>,
        name: &'a str,
    ) -> Option<Value<'a>> {
        let (step, contract @ Contract { names, steps, .. }) = (path.step, self.world.contract);
        match name {
            _ if name.eq_ignore_ascii_case(&names.matrix) && step.is(&steps.filter_matrix) => {
                Some(self.filtered_matrix(site, path))
            }
            _ if name.eq_ignore_ascii_case(&names.matrix) && mapper::is_mapper(step, contract) => {
                Some(self.mapped_matrix(site))
            }
            _ if name.eq_ignore_ascii_case(&names.image) && step.is(&steps.calculate_image) => {
                Some(self.calculated_image(site, path))
            }
            _ if contract.changed_files.filter_actions.iter().any(|action| step.is(action)) => {
                self.paths_filter_output(site, path, name)
            }
            _ => step.run.map(|_| self.script_output(site, path, name)),
        }
    }

    /// The script keeps some of the rows, and may keep all.
    fn filtered_matrix(&mut self, site: Site<'a>, path: &'a StepPath<'a>) -> Value<'a> {
        let written = self.action_input(site, path, &self.world.contract.names.matrix);
        match json::parse(&self.arena, written) {
            Some(matrix) if matrix.is_collection() => Data::Json(self.arena.alloc(matrix)).into(),
            _ => Value::some_text(&self.arena, written.hole().unwrap_or(Hole::Script)),
        }
    }

    /// A CI image's name becomes its address on ECR with the hash appended. Any other image is left as it is.
    fn calculated_image(&mut self, site: Site<'a>, path: &'a StepPath<'a>) -> Value<'a> {
        let Contract { names, ci_images, repositories, .. } = self.world.contract;
        let name = self.action_input(site, path, &names.image_name);
        let text: Text<'a> = name.text(&self.arena);
        let shown = text.shown();
        if !(shown.starts_with(&ci_images.short_prefix) || shown.starts_with(&ci_images.family_prefix)) {
            return name;
        }
        let repository = self.world.project.name.as_ref().map_or(&*repositories.main, |name| name.name());
        let registry = [&ci_images.registry, repository, "/"].map(Piece::computed);
        let tag = [Piece::computed(if shown.contains(':') { "-" } else { ":" }), Piece::hole(Hole::Hash)];
        Value::pieces(&self.arena, &[&registry, text.pieces, &tag].concat())
    }
}
