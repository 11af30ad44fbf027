//! `lint`.

use std::path::PathBuf;

use anyhow::{Context as _, Error, Result, bail};
use osdc_lints::{Baseline, Context, Selection, rule_infos};
use osdc_report::{Format, Report, Severity, plural};

use crate::args::{Global, Lint};
use crate::repository::Repository;
use crate::{Exit, output, sources};

pub fn run(arguments: &Lint, global: &Global) -> Result<Exit> {
    let mut repository = Repository::open(&expand_lists(&arguments.paths)?, global)?;
    let config = &mut repository.setup.config;
    if !arguments.select.is_empty() {
        (config.select, config.extend_select, config.ignore) = (Some(arguments.select.clone()), Vec::new(), Vec::new());
    }
    config.ignore.extend(arguments.ignore.iter().cloned());
    let selection = Selection::new(config).map_err(Error::msg)?;
    let threshold = arguments.fail_on.map(Severity::from).or(config.fail_on).unwrap_or(Severity::Warning);
    let format = arguments.format.map_or(Format::Pretty, Format::from);
    let at_base = |revision: &String| {
        let sources = sources::at_revision(&repository.disk, revision)?;
        anyhow::Ok(Context::with(&sources, &repository.setup, |cx| {
            Baseline::of(cx, &cx.lint(&selection, &|_| true).findings)
        }))
    };
    let baseline = arguments.base.as_ref().map(at_base).transpose()?;
    Context::with(&repository.disk, &repository.setup, |cx| {
        let mut outcome = cx.lint(&selection, &|file| repository.wants(file));
        if let Some(baseline) = baseline {
            baseline.remove_from(cx, &mut outcome.findings);
        }
        if outcome.summary.files == 0 {
            bail!(
                "nothing to lint in `{}`; give a repository that has `.github/workflows`, or a workflow file",
                arguments.paths.first().map_or(repository.root(), PathBuf::as_path).display()
            );
        }
        let report =
            Report { files: &cx.files(), findings: &outcome.findings, summary: &outcome.summary, rules: rule_infos };
        let file = arguments.output.as_deref();
        output::results(&report.render(format, output::look(global.color, file)), file)?;
        output::status(&summary(&report));
        let fails = !arguments.exit_zero && outcome.findings.iter().any(|finding| finding.severity >= threshold);
        Ok(if fails { Exit::Findings } else { Exit::Clean })
    })
}

/// Replaces each `@FILE` with the paths that it lists, one a line.
fn expand_lists(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut expanded = Vec::new();
    for path in paths {
        let Some(list) = path.to_str().and_then(|path| path.strip_prefix('@')) else {
            expanded.push(path.clone());
            continue;
        };
        let bytes = std::fs::read(list).map_err(|error| error.to_string());
        let (text, _) =
            bytes.and_then(osdc_syntax::decode).map_err(Error::msg).with_context(|| format!("cannot read `{list}`"))?;
        expanded.extend(text.lines().filter(|line| !line.trim().is_empty()).map(PathBuf::from));
    }
    if expanded.is_empty() && !paths.is_empty() {
        bail!("nothing to lint: the list of paths is empty");
    }
    Ok(expanded)
}

fn summary(report: &Report<'_>) -> String {
    let summary = report.summary;
    let found =
        if report.findings.is_empty() { "No findings".to_owned() } else { format!("Found {}", report.totals()) };
    let mut text = format!("{found} in {} and {}.", plural(summary.files, "file"), plural(summary.jobs, "job"));
    if summary.unresolved_jobs > 0 {
        text += &format!(" The runner of {} could not be worked out.", plural(summary.unresolved_jobs, "job"));
    }
    text + &output::unresolved(&summary.unresolved_repositories).map(|line| format!("\n{line}")).unwrap_or_default()
}
