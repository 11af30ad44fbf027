//! The containers of a job, and actions that run in one of their own.

use osdc_syntax::yaml::{Node, Scalar};

use crate::{Job, Project, Runtime, Step};

#[derive(Clone, Copy, Debug)]
pub struct Service<'a> {
    pub name: &'a Scalar<'a>,
    pub image: Option<Node<'a>>,
    pub ports: &'a [Node<'a>],
    /// It has variables, options or a command, any of which may move its port.
    pub is_configured: bool,
}

/// How a step's own container is got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepContainer {
    Built,
    Pulled { has_entry_point: bool },
}

impl<'a> Job<'a> {
    /// The `image` of its container, or the whole container if that is one value.
    pub fn image(&self) -> Option<Node<'a>> {
        self.container.map(|container| container.get("image").unwrap_or(container))
    }

    pub fn volumes(&self) -> &'a [Node<'a>] {
        self.container.and_then(|container| container.get("volumes")).map(Node::items).unwrap_or_default()
    }

    pub fn services(&self) -> impl Iterator<Item = Service<'a>> + use<'a> {
        self.node.get("services").map(Node::entries).unwrap_or_default().iter().map(|entry| Service {
            name: entry.key,
            image: entry.value.get("image").or(entry.value.scalar().map(Node::Scalar)),
            ports: entry.value.get("ports").map(Node::items).unwrap_or_default(),
            is_configured: ["env", "options", "command"].iter().any(|key| entry.value.get(key).is_some()),
        })
    }
}

impl<'a> Project<'a> {
    /// Absent for a step that is not known to run a Docker action.
    pub fn step_container(&self, step: &Step<'a>) -> Option<StepContainer> {
        let (uses, is_passed) = (step.uses.as_ref()?, step.input("entrypoint").is_some());
        if uses.name.starts_with("docker://") {
            return Some(StepContainer::Pulled { has_entry_point: is_passed });
        }
        match self.published(uses).map(|action| action.runtime) {
            Some(Runtime::Dockerfile) => return Some(StepContainer::Built),
            Some(Runtime::Image { has_entry_point }) => {
                return Some(StepContainer::Pulled { has_entry_point: has_entry_point || is_passed });
            }
            _ => {}
        }
        let runs = self.file(uses.file()?).root()?.get("runs")?;
        runs.get("using")?.scalar().filter(|using| using.is("docker"))?;
        Some(match runs.get("image")?.text()?.starts_with("docker://") {
            true => StepContainer::Pulled { has_entry_point: is_passed || runs.get("entrypoint").is_some() },
            false => StepContainer::Built,
        })
    }
}
