//! `migrate`.

use anyhow::{Context as _, Error, Result, ensure};
use osdc_analysis::Context;
use osdc_graph::File;
use osdc_migrate::{LabelSource, Playbook, Request};
use osdc_report::Format;

use super::lint::{Linter, summary, with_report};
use crate::args::{Global, MigrateArgs, MigrateTo};
use crate::repository::Repository;
use crate::{Exit, output, save};

const FIRST_GENERATION: &str = "first-generation";

/// Where the labels come from unless `--mapping` says.
pub fn usual_labels(repository: &Repository) -> LabelSource {
    if repository.setup.config.runners.first_generation {
        LabelSource::FirstGeneration
    } else {
        LabelSource::Repository
    }
}

pub fn run(arguments: &MigrateArgs, global: &Global) -> Result<Exit> {
    let mut repository = Repository::open_workflows(&arguments.workflows, global)?;
    let labels = match &arguments.mapping {
        Some(name) if name.as_os_str() == FIRST_GENERATION => LabelSource::FirstGeneration,
        Some(file) => {
            let text = std::fs::read(file).map_err(|error| error.to_string()).and_then(osdc_syntax::decode);
            let table = text.and_then(|(text, _)| LabelSource::from_yaml(&text, repository.setup.config.contract()));
            table.map_err(Error::msg).with_context(|| format!("--mapping: cannot read `{}`", file.display()))?
        }
        None => usual_labels(&repository),
    };
    let has_own_labels = matches!(arguments.to, MigrateTo::DialUp | MigrateTo::OptIn);
    ensure!(
        !has_own_labels || arguments.mapping.is_none(),
        "--mapping: this playbook keeps the EC2 labels, which the build translates"
    );
    let runners = &mut repository.setup.config.runners;
    if matches!(labels, LabelSource::FirstGeneration) && !std::mem::replace(&mut runners.first_generation, true) {
        output::status(
            "Set `runners.first-generation = true` in the config, or the next lint calls these labels retired.",
        );
    }
    let wanted = |file: &File<'_>| repository.wants(file);
    Context::with(&repository.disk, &repository.setup, |cx| {
        let workflows = || cx.project.local_files().filter(|file| wanted(file)).filter_map(File::workflow);
        ensure!(
            workflows().next().is_some(),
            "there is no readable workflow to migrate; `osdc-lint` says what is wrong with a broken one"
        );
        super::check_jobs(&arguments.job, || workflows().flat_map(|workflow| workflow.job_ids()))
    })?;
    let playbook = match arguments.to {
        MigrateTo::DialUp => Playbook::DialUp,
        MigrateTo::OptIn => Playbook::OptIn,
        MigrateTo::OsdcOnly => Playbook::OsdcOnly,
        MigrateTo::Container => Playbook::Container,
    };
    let request = Request { playbook, wanted: &wanted, jobs: &arguments.job, labels, comment: !arguments.no_comment };
    let (draft, report) = osdc_migrate::migrate(&repository.disk, &repository.setup, &request).map_err(Error::msg)?;
    let (rewrites, look) = (draft.rewrites(), output::look(global.color, None));
    // With --diff, standard output is a patch and nothing else.
    let show = |text: &str| {
        if !arguments.diff {
            return output::results(text, None);
        }
        text.lines().for_each(output::status);
        Ok(())
    };
    if arguments.diff {
        output::results(&rewrites.iter().map(|it| it.diff(look.color)).collect::<String>(), None)?;
    } else {
        save::save(&repository.disk.local, &rewrites)?;
    }
    show(&report.to_string())?;
    let linter = Linter::new(&repository, None)?;
    Context::with(draft.sources(), &repository.setup, |cx| {
        let rewritten = rewrites.iter().map(|rewrite| &rewrite.path);
        let outcome =
            linter.lint(cx, &osdc_analysis::Targets(repository.targets.0.iter().chain(rewritten).cloned().collect()));
        if !outcome.findings.is_empty() {
            show(&format!("\n{}", with_report(cx, &outcome, |report| report.render(Format::Pretty, look))))?;
        }
        output::status(&with_report(cx, &outcome, summary));
        Ok(if report.is_complete() { linter.exit(&outcome) } else { Exit::Findings })
    })
}
