//! `action.yml`.

use osdc_syntax::yaml::Node;

use crate::expressions::Collector;
use crate::{Expression, Interface, Position, Reference, Step};

#[derive(Debug)]
pub struct Action<'a> {
    pub interface: Interface<'a>,
    /// Only a composite action's outputs are limited to those it declares.
    pub is_composite: bool,
    pub steps: Vec<Step<'a>>,
    pub expressions: &'a [Expression<'a>],
    pub references: &'a [Reference<'a>],
}

impl<'a> Action<'a> {
    pub(crate) fn read(root: Node<'a>, collector: &mut Collector<'a, '_>) -> Self {
        let interface = Interface::read(root);
        for default in interface.inputs.iter().filter_map(|input| input.default) {
            collector.scan(default, Position::ActionInputDefault);
        }
        for value in interface.outputs.iter().filter_map(|output| output.value.get("value")) {
            collector.scan(value, Position::ActionStep);
        }
        let runs = root.get("runs");
        if runs.is_none() {
            collector.problem(root.entries().first().map_or(root.span(), |it| it.key.span), "the action has no `runs`");
        }
        let is_composite = runs.and_then(|runs| runs.get("using")?.scalar()).is_some_and(|using| using.is("composite"));
        let list = runs.and_then(|runs| runs.get("steps")).filter(|_| is_composite);
        let steps = list.map(|list| Step::read_all(list, true, collector)).unwrap_or_default();
        for step in steps.iter().filter(|step| step.run.is_some() && step.node.get("shell").is_none()) {
            collector.problem(step.head(), "a `run` step of a composite action needs `shell`");
        }
        let (expressions, references) = collector.take();
        Self { interface, is_composite, steps, expressions, references }
    }
}
