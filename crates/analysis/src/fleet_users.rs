//! The other repositories that run on the fleet which this one defines.

use osdc_fleet::Mapping;
use osdc_flow::{EventFilter, Mode, Plan};
use osdc_graph::{Origin, Role, WORKFLOW_FOLDER, is_yaml};
use osdc_syntax::{Arenas, Span};

use crate::Context;

impl<'a> Context<'a> {
    fn other_origins(&self) -> impl Iterator<Item = Origin> {
        self.others.iter().cloned().map(Origin::Remote)
    }

    pub fn each_plan_of_others(&self, mut visit: impl for<'p> FnMut(&Context<'p>, &Plan<'p>)) {
        let world = self.world(Mode::Literal, EventFilter::default());
        for origin in self.other_origins() {
            let listed = self.project.sources().list(&origin, WORKFLOW_FOLDER).into_iter().map(|(name, _)| name);
            let mut names: Vec<String> = listed.filter(|it| is_yaml(it)).collect();
            names.sort();
            let open = |name| self.project.open(&origin, &format!("{WORKFLOW_FOLDER}/{name}"), Role::Workflow);
            for workflow in names.iter().filter_map(|name| open(name)?.workflow()) {
                visit(self, &Plan::new(&Arenas::default(), &world, workflow));
            }
        }
    }

    /// The OSDC names that their mappings lead to.
    pub fn mapping_targets_of_others(&self) -> impl Iterator<Item = (&'a str, Span)> {
        let files =
            self.other_origins().filter_map(|it| self.project.open(&it, &self.contract.files.mapping, Role::Data));
        let mappings = files.filter_map(|file| Mapping::read(file.root()?, &self.contract.mapping));
        mappings.flat_map(|mapping| mapping.entries()).map(|(_, target)| (target.text, target.span))
    }
}
