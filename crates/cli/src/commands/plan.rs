//! `plan`.

use anyhow::{Result, bail, ensure};
use osdc_analysis::Context;
use osdc_graph::File;
use osdc_report::plural;
use osdc_survey::{Changes, Query, Snapshot, Survey, Users};

use super::gaps::Gaps;
use super::{event, usage};
use crate::args::{Global, PlanArgs, PlanFormat};
use crate::repository::Repository;
use crate::{Exit, output, sources};

pub fn run(arguments: &PlanArgs, global: &Global) -> Result<Exit> {
    let repository = Repository::open_workflows(&arguments.workflows, global)?;
    let wants = |file: &File<'_>| repository.wants(file);
    let query = Query {
        wants: &wants,
        with_reusable: repository.targets.0.iter().all(|target| repository.root().join(target).is_file()),
        jobs: &arguments.job,
        filter: arguments.event.filter(&repository)?,
    };
    Context::with(&repository.disk, &repository.setup, |cx| {
        let workflows: Vec<_> =
            cx.project.local_files().filter(|file| wants(file)).filter_map(File::workflow).collect();
        let compares_runners = || arguments.base.is_some() && (cx.defines_fleet() || !cx.scale_sets.all.is_empty());
        ensure!(
            !workflows.is_empty() || compares_runners(),
            "there is no readable workflow to plan in `{}`; `osdc-lint` says what is wrong with a broken one",
            repository.root().display()
        );
        super::check_jobs(&arguments.job, || workflows.iter().flat_map(|workflow| workflow.job_ids()))?;
        event::check_name(&query.filter, &workflows)?;

        let (text, (files, jobs, unresolved)) = match &arguments.base {
            None => of_now(&Survey::new(cx, &query), arguments.format),
            Some(revision) => {
                let render = match arguments.format {
                    None | Some(PlanFormat::Markdown) => Changes::markdown,
                    Some(PlanFormat::Table) => Changes::table,
                    Some(PlanFormat::Json) => Changes::json,
                    Some(PlanFormat::Mermaid) => bail!("--base has no Mermaid form; use markdown, table or json"),
                };
                let now = Snapshot::new(cx, &query);
                let counts = now.survey.counts();
                (render(&changes_since(cx, &repository, revision, &query, now)?), counts)
            }
        };
        output::results(&text, None)?;
        let unknown = if unresolved == 0 {
            String::new()
        } else {
            format!("; the runner of {unresolved} could not be worked out")
        };
        output::status(&format!("{} in {}{unknown}.", plural(jobs, "job"), plural(files, "workflow")));
        if arguments.event.name.is_none() && query.filter.occasion.is_some() {
            let event = osdc_survey::describe_event(&query.filter);
            output::status(&osdc_report::escape::line(&format!("This is for {event}; `--event` names another.")));
        }
        event::hints(cx, &query.filter, &workflows).iter().for_each(|hint| output::status(hint));
        Gaps::of(cx, &repository).tell();
        Ok(Exit::Clean)
    })
}

fn of_now(survey: &Survey, format: Option<PlanFormat>) -> (String, (usize, usize, usize)) {
    let text = match format {
        None | Some(PlanFormat::Table) => survey.table(),
        Some(PlanFormat::Json) => survey.json(),
        Some(PlanFormat::Markdown) => survey.markdown(),
        Some(PlanFormat::Mermaid) => survey.mermaid(),
    };
    (text, survey.counts())
}

/// `now` is the snapshot of `cx`.
pub fn changes_since(
    cx: &Context<'_>,
    repository: &Repository,
    revision: &str,
    query: &Query<'_>,
    now: Snapshot,
) -> Result<Changes> {
    let sources = sources::at_revision(&repository.disk, revision)?;
    Context::with(&sources, &repository.setup, |then| {
        let mut before = Snapshot::new(then, query);
        before.follow_renames(cx);
        let mut changes = Changes::between(before, now);
        if changes.bears_on_runners() {
            let (others, gaps) = usage::users_elsewhere(repository);
            gaps.tell();
            others.doubt().inspect(|doubt| output::status(doubt));
            changes.add_users(&Users::of(then), &Users::of(cx), &others);
        }
        Ok(changes)
    })
}
