//! All that the engine knows about PyTorch's scripts. They are modelled, never run.

pub(crate) mod determinator;
mod echo;
pub(crate) mod mapper;

use crate::eval::json;
use crate::site::Site;
use crate::{Data, Engine, Hole, Piece, StepPath, Text, Value};

/// The action whose `docker-image` input is the image that an EC2 job then runs in.
pub(crate) const PULL_IMAGE_ACTION: &str = "pull-docker-image";
const ECR_REGISTRY: &str = "308535385114.dkr.ecr.us-east-1.amazonaws.com/";

impl<'a> Engine<'a> {
    /// The output `name` of a step, if a model covers it.
    pub(crate) fn modelled_output(&mut self, site: Site<'a>, path: StepPath<'a>, name: &'a str) -> Option<Value<'a>> {
        let step = path.step;
        match name {
            "test-matrix" if step.is("filter-test-configs") => Some(self.filtered_matrix(site, path)),
            "test-matrix" if mapper::is_mapper(step) => Some(self.mapped_matrix(site)),
            "docker-image" if step.is("calculate-docker-image") => Some(self.calculated_image(site, path)),
            _ => step.run.as_ref().map(|run| self.echoed_output(site, run, name)),
        }
    }

    /// The script keeps some of the rows, and may keep all.
    fn filtered_matrix(&mut self, site: Site<'a>, path: StepPath<'a>) -> Value<'a> {
        let written = self.action_input(site, path, "test-matrix");
        match json::parse(&self.arena, written) {
            Some(matrix) if matrix.is_collection() => Data::Json(self.arena.alloc(matrix)).into(),
            _ => Value::some_text(&self.arena, written.hole().unwrap_or(Hole::Script)),
        }
    }

    /// A CI image's name becomes its address on ECR with the hash appended. Any other image is left as it is.
    fn calculated_image(&mut self, site: Site<'a>, path: StepPath<'a>) -> Value<'a> {
        let name = self.action_input(site, path, "docker-image-name");
        let text: Text<'a> = name.text(&self.arena);
        let shown = text.shown();
        if !(shown.starts_with("ci-image:") || shown.starts_with("pytorch-linux-")) {
            return name;
        }
        let repository = self.world.project.name.as_ref().map_or("pytorch", |name| name.name());
        let registry = [ECR_REGISTRY, repository, "/"].map(Piece::computed);
        let tag = [Piece::computed(if shown.contains(':') { "-" } else { ":" }), Piece::hole(Hole::Hash)];
        Value::pieces(&self.arena, &[&registry, text.pieces, &tag].concat())
    }
}
