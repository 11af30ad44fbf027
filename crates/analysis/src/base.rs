//! Calls that name this repository's default branch, and so get the callee as it is there.

use std::collections::BTreeMap;

use osdc_fleet::scale_sets::ScaleSet;
use osdc_graph::{File, InputType, Inputs, Level, Uses};

use crate::Context;

/// The reusable workflows and the actions of another commit, by path. An action's path is its folder.
#[derive(Default)]
pub struct BaseCallees {
    callees: BTreeMap<String, Callee>,
    /// Empty if none of its jobs runs on one.
    scale_sets: Vec<ScaleSet>,
}

pub struct Callee {
    pub inputs: Vec<Declared>,
    pub secrets: Vec<Declared>,
    pub outputs: Vec<String>,
    /// What its jobs ask of the token.
    pub requests: Vec<(String, Level)>,
}

pub struct Declared {
    pub name: String,
    pub kind: InputType,
    pub is_required: bool,
}

/// What a call finds on the base.
pub enum AtBase<'a> {
    Absent,
    Present(&'a Callee),
}

fn key<'f>(file: &'f File<'_>) -> &'f str {
    if file.action().is_some() { file.path.strip_suffix(file.name()).unwrap_or_default() } else { &file.path }
}

pub fn requests(file: &File<'_>) -> Vec<(String, Level)> {
    let blocks = file.jobs().iter().filter_map(|job| file.workflow()?.permissions_of(job));
    blocks.flat_map(|block| block.requests()).map(|(scope, level, _)| (scope.to_owned(), level)).collect()
}

impl BaseCallees {
    pub fn of(cx: &Context<'_>) -> Self {
        let declared = |all: &Inputs<'_>| {
            all.iter()
                .map(|it| Declared { name: it.name.text.to_owned(), kind: it.kind, is_required: it.required })
                .collect()
        };
        let callee = |file: &File<'_>| {
            let interface = file.interface()?;
            Some((
                key(file).to_owned(),
                Callee {
                    inputs: declared(&interface.inputs),
                    secrets: declared(&interface.secrets),
                    outputs: interface.outputs.iter().map(|it| it.key.text.to_owned()).collect(),
                    requests: requests(file),
                },
            ))
        };
        let has_sets = cx.all_digests().iter().any(|digest| digest.has_scale_set);
        let scale_sets = if has_sets { cx.scale_sets.all.clone() } else { Vec::new() };
        Self { callees: cx.project.local_files().filter_map(callee).collect(), scale_sets }
    }

    pub(crate) fn had_scale_set(&self, label: &str) -> bool {
        self.scale_sets.iter().any(|set| set.answers_to(label))
    }
}

impl<'a> Context<'a> {
    pub fn against(self, base: Option<&'a BaseCallees>) -> Self {
        Self { base, ..self }
    }

    /// The callee as it is here and on the base, for a call to this repository's default branch.
    pub fn at_base(&self, uses: &Uses<'a>) -> Option<(&'a File<'a>, AtBase<'a>)> {
        let base = self.base?;
        uses.remote()
            .filter(|remote| remote.is_default_branch() && self.project.name.as_ref() == Some(&remote.repo))?;
        let file =
            Some(self.project.file(uses.file()?)).filter(|file| file.is_local() && file.interface().is_some())?;
        match base.callees.get(key(file)) {
            Some(callee) => Some((file, AtBase::Present(callee))),
            // An action elsewhere is read only if something uses it.
            None => file.path.starts_with(".github/").then_some((file, AtBase::Absent)),
        }
    }
}
