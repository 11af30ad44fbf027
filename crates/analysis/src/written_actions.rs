//! Actions that a job may write before it uses them.

use osdc_graph::{File, Origin, Step};

use crate::Context;

impl<'a> Context<'a> {
    /// Whether something before `step` may write the action in a folder of the checkout.
    pub fn may_write_action(&self, file: &'a File<'a>, step: &Step<'a>, folder: &str) -> bool {
        let mut makers = self.steps_beside(file, step.head());
        makers.retain(|it| it.run.is_some() && it.head() < step.head());
        if makers.is_empty() {
            return false;
        }
        let names_folder = |maker: &&Step<'a>| {
            let variables = maker.env.into_iter().flat_map(|env| env.entries()).map(|entry| entry.value);
            maker.mentions(folder)
                || variables.chain(maker.folder).filter_map(|it| it.text()).any(|it| it.contains(folder))
        };
        let writes_it = |script: &File<'a>| script.mentions(folder) && script.mentions("action.y");
        let scripts = || file.workflow().into_iter().flat_map(|workflow| self.scripts_of(workflow));
        makers.iter().any(names_folder)
            || scripts().any(|it| writes_it(it) || it.path.starts_with(folder))
            || self.tree(&Origin::Local).is_some_and(|tree| tree.may_ignore(&format!("{folder}/action.yml")))
    }
}
