//! `action`: all that `action.yml` does, apart from installing the tool and uploading SARIF.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context as _, Error, Result, anyhow};
use clap::ValueEnum;
use osdc_analysis::Context;
use osdc_flow::EventFilter;
use osdc_report::{Format, Look, escape};
use osdc_survey::{Query, Snapshot, Survey};

use super::action_event::variable;
use super::lint::Linter;
use super::{action_base, action_event, plan, sync};
use crate::args::{DEFAULT_GIT_URL, DEFAULT_TIMEOUT_SECONDS, Global, Threshold};
use crate::repository::Repository;
use crate::{Exit, output};

const PLAIN: Look = Look { color: false, width: 100 };
const TIMEOUT: Duration = Duration::from_secs(DEFAULT_TIMEOUT_SECONDS as u64);
/// GitHub drops a step's summary past 1 MiB.
const MAX_SUMMARY_BYTES: usize = 900 << 10;

fn input(name: &str) -> Option<String> {
    variable(&format!("INPUT_{}", name.to_ascii_uppercase().replace('-', "_")))
}

fn switch(name: &str, default: bool) -> Result<bool> {
    let parse = |text: String| {
        text.to_ascii_lowercase()
            .parse()
            .map_err(|_| anyhow!("the input `{name}` must be `true` or `false`, not `{text}`"))
    };
    input(name).map_or(Ok(default), parse)
}

pub fn run(global: &Global) -> Result<Exit> {
    // In a container that runs as root, the runner's user owns the workspace.
    variable("GITHUB_WORKSPACE").inspect(|folder| crate::git::trust(folder.as_ref()));
    let mut repository = Repository::open(input("path").map(PathBuf::from).as_slice(), global)?;
    let (syncs, only_new, wants_sarif) =
        (switch("sync", true)?, switch("only-new", true)?, switch("upload-sarif", false)?);
    let fail_on = input("fail-on");
    if let Some(text) = fail_on.as_deref().filter(|text| *text != "never") {
        let threshold = Threshold::from_str(text, true)
            .map_err(|_| anyhow!("the input `fail-on` must be `error`, `warning`, `note` or `never`, not `{text}`"))?;
        repository.setup.config.fail_on = Some(threshold.into());
    }
    if syncs && let Err(error) = sync::fetch_all(&repository, DEFAULT_GIT_URL, TIMEOUT) {
        warn(&error)?;
    }
    let base = match action_base::find(repository.root(), input("base"), TIMEOUT) {
        Ok(base) => base,
        Err(error) => warn(&error.context("every finding is reported, new or not")).map(|()| None)?,
    };

    let linter = Linter::new(&repository, base.as_deref().filter(|_| only_new))?;
    let (exit, totals) = Context::with(&repository.disk, &repository.setup, |cx| {
        // Code scanning closes the alerts that an upload lacks, so it gets the old findings too.
        if wants_sarif {
            let everything = Linter::new(&repository, None)?.lint(cx, &repository.targets);
            write_sarif(&linter.render(cx, &everything, Format::Sarif, PLAIN))?;
        }
        let outcome = linter.lint(cx, &repository.targets);
        super::lint::check_not_empty(&outcome, repository.root())?;
        output::results(&linter.render(cx, &outcome, Format::Github, PLAIN), None)?;
        anyhow::Ok((linter.exit(&outcome), linter.summary(cx, &outcome)))
    })?;
    output::status(&totals);

    let mut text =
        format!("## osdc-lint\n\n{}\n\n", totals.lines().map(escape::markdown).collect::<Vec<_>>().join("\n\n"));
    text.extend(base.map(|base| plans(&repository, &base)).transpose()?);
    let kept = text[..text.floor_char_boundary(MAX_SUMMARY_BYTES)].rfind('\n').map_or(0, |end| end + 1);
    append("GITHUB_STEP_SUMMARY", &text[..kept])?;
    Ok(if fail_on.as_deref() == Some("never") { Exit::Clean } else { exit })
}

fn warn(error: &Error) -> Result<()> {
    output::results(&format!("::warning title=osdc-lint::{}\n", escape::annotation(&format!("{error:#}"))), None)
}

/// Adds to the file that a variable of the runner names, if it names one.
fn append(name: &str, text: &str) -> Result<()> {
    let Some(path) = variable(name) else { return Ok(()) };
    let file = std::fs::File::options().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(text.as_bytes())).with_context(|| format!("cannot write `{path}`"))
}

fn write_sarif(sarif: &str) -> Result<()> {
    let path = variable("RUNNER_TEMP").map_or_else(std::env::temp_dir, PathBuf::from).join("osdc-lint.sarif");
    output::results(sarif, Some(&path))?;
    append("GITHUB_OUTPUT", &format!("sarif-file={}\n", path.display()))
}

/// What the change does to the plan, and for a pull request, what its own files start.
fn plans(repository: &Repository, base: &str) -> Result<String> {
    let query = Query {
        wants: &|file| repository.wants(file),
        with_reusable: false,
        jobs: &[],
        filter: EventFilter::default(),
    };
    Context::with(&repository.disk, &repository.setup, |cx| {
        let changes = plan::changes_since(cx, repository, base, &query, Snapshot::new(cx, &query))?.markdown();
        let Some(filter) = action_event::pull_request(repository.root(), base)? else { return Ok(changes) };
        let starts = Survey::new(cx, &Query { filter, ..query }).summary();
        Ok(format!("{changes}\n### What a push to this pull request starts\n\n{starts}"))
    })
}
