//! `why`.

use anyhow::{Error, Result, bail};
use osdc_analysis::Context;
use osdc_graph::File;

use super::event;
use super::gaps::Gaps;
use crate::args::{Global, WhyArgs};
use crate::repository::Repository;
use crate::{Exit, output};

pub fn run(arguments: &WhyArgs, global: &Global) -> Result<Exit> {
    let repository = Repository::open_workflows(std::slice::from_ref(&arguments.workflow), global)?;
    let mut filter = arguments.event.one_event(&repository)?;
    Context::with(&repository.disk, &repository.setup, |cx| {
        let asked: Vec<_> =
            cx.project.local_files().filter(|it| repository.wants(it)).filter_map(File::workflow).collect();
        let [workflow] = asked[..] else {
            let given = arguments.workflow.display();
            bail!("`{given}` is not one readable workflow; `osdc-lint` says what is wrong with a broken one");
        };
        let is_only_for_target =
            workflow.trigger(event::PULL_REQUEST).is_none() && workflow.trigger(event::TARGET).is_some();
        if arguments.event.name.is_none() && filter.is_for_pull_request() && is_only_for_target {
            filter.name = Some(event::TARGET.to_owned());
        }
        event::check_name(&filter, &cx.all_workflows())?;
        output::results(&osdc_survey::why(cx, workflow, arguments.job.as_deref(), &filter).map_err(Error::msg)?, None)?;
        event::hints(cx, &filter, &asked).iter().for_each(|hint| output::status(hint));
        Gaps::of(cx, &repository).tell();
        Ok(Exit::Clean)
    })
}
