//! Reads of `env.NAME` where only another step of the job has that variable.

use osdc_graph::{File, Job, Step};
use osdc_syntax::yaml::{Entry, Place};

use crate::Context;

impl<'a> Context<'a> {
    /// Each such read, with the other step's variable.
    pub fn stray_variables(&self, file: &'a File<'a>) -> Vec<(Place<'a>, &'a Entry<'a>)> {
        let stray = |job: &'a Job<'a>, read: &osdc_graph::Reference<'a>| {
            let name = read.member_of("env")?;
            let sets_it = |step: &'a Step<'a>| step.env?.entry(name.text);
            let setting = job.steps.iter().find_map(sets_it)?;
            let index = job.steps.iter().position(|step| step.node.span().contains(read.scalar.span))?;
            let shared =
                [job.steps[index].env, job.env(), file.workflow()?.env(), job.container.and_then(|it| it.get("env"))];
            let is_set = shared
                .into_iter()
                .flatten()
                .any(|env| env.scalar().is_some() || env.entries().iter().any(|it| name.is(it.key.text)));
            (!is_set && !job.steps[..index].iter().any(may_export)).then(|| (read.scalar.at(name.range), setting))
        };
        file.jobs().iter().flat_map(|job| job.references.iter().filter_map(move |read| stray(job, read))).collect()
    }
}

/// Any action but a checkout may export a variable, and so may a file that the step names. This asks less than the engine
/// could tell, since a `Makefile` or a trap may export too, and the author did expect the variable.
fn may_export(step: &Step<'_>) -> bool {
    let Some(run) = step.script() else { return !step.is("actions/checkout") };
    let names_file = |word: &osdc_syntax::shell::Word| word.range.of(run.scalar.text).contains(['/', '.']);
    step.mentions("GITHUB_ENV") || run.tree.commands().iter().any(|it| it.words.iter().take(2).any(names_file))
}
