//! `action.yml`.

use osdc_syntax::yaml::Node;

use crate::expressions::Collector;
use crate::schema::ACTION;
use crate::validate::{Validated, validate};
use crate::{Expression, Flaw, FlawKind, Harm, Interface, Reference, Step};

#[derive(Debug)]
pub struct Action<'a> {
    pub interface: Interface<'a>,
    /// Only a composite action's outputs are limited to those it declares.
    pub is_composite: bool,
    pub steps: Vec<Step<'a>>,
    pub expressions: &'a [Expression<'a>],
    pub references: &'a [Reference<'a>],
    pub(crate) flaws: Vec<(FlawKind, Flaw<'a>)>,
}

impl<'a> Action<'a> {
    pub(crate) fn read(root: Node<'a>, collector: &mut Collector<'a, '_>) -> Self {
        let Validated { root, mut flaws } = validate(root, &ACTION, collector);
        let (interface, runs) = (Interface::read(root), root.get("runs"));
        // Without `runs` the file is something else, such as a workflow, and that is the one cause.
        flaws.retain(|(kind, _)| runs.is_some() || *kind != FlawKind::Expression);
        let is_composite = runs.and_then(|runs| runs.get("using")?.scalar()).is_some_and(|using| using.is("composite"));
        let list = runs.and_then(|runs| runs.get("steps")).filter(|_| is_composite);
        let steps = list.map(|list| Step::read_all(list, collector)).unwrap_or_default();
        let outputs = root.get("outputs").filter(|_| is_composite).map(Node::entries).unwrap_or_default();
        flaws.extend(outputs.iter().filter(|it| it.value.is_mapping() && it.value.get("value").is_none()).map(|it| {
            let flaw = Flaw::new(
                Harm::Likely("it is always empty"),
                it.key.span,
                format!("the output `{}` has no `value`", it.key.text),
            );
            (
                FlawKind::Value,
                flaw.help("a composite action passes on a step's output with `value: ${{ steps.ID.outputs.NAME }}`"),
            )
        }));
        let (expressions, references) = collector.take();
        Self { interface, is_composite, steps, expressions, references, flaws }
    }
}
