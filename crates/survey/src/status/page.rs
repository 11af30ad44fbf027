//! The status as one page that needs no network.

use std::collections::BTreeSet;

use osdc_fleet::Gpu;
use osdc_report::escape::html;
use osdc_report::plural;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{JobStatus, STAGES, Skipped, Stage, Status, blockers};
use crate::file_name;

const STYLE: &str = include_str!("../../page/style.css");
const SCRIPT: &str = include_str!("../../page/filter.js");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";
const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
/// Those that the migration is about, from the furthest along.
const MOVABLE: [Stage; 3] = [Stage::Osdc, Stage::DialUp, Stage::Ec2];

impl Status {
    pub fn html(&self) -> String {
        let count = |stage| self.jobs.iter().filter(|job| job.stage == stage).count();
        let movable: usize = MOVABLE.into_iter().map(count).sum();
        let lead = format!("On OSDC: {} of the {} that can be.", count(Stage::Osdc), plural(movable, "job"));
        let skipped = self.skipped.iter().map(Skipped::sentence);
        let paragraphs: String =
            [lead].into_iter().chain(skipped).map(|it| format!("<p>{}</p>\n", html(&it))).collect();
        let (progress, blockers, gpus, jobs) = (self.progress(), self.blockers(), self.gpus(), self.job_list());
        format!(
            r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>The move to OSDC</title>
<style>
{STYLE}</style>
</head>
<body>
<h1>The move to OSDC</h1>
{paragraphs}<h2>Progress</h2>
{progress}<h2>What keeps jobs on EC2</h2>
{blockers}<h2>GPUs, if each job ran once</h2>
{gpus}<h2>Jobs</h2>
<p><input id="filter" type="search" aria-label="Filter the jobs" placeholder="Filter by any words"> <output id="shown"></output></p>
<div id="jobs">
{jobs}</div>
<script type="module">
{SCRIPT}</script>
</body>
</html>
"#
        )
    }

    fn progress(&self) -> String {
        let row = |name: &str, jobs: &[JobStatus]| {
            let count = |stage| jobs.iter().filter(|job| job.stage == stage).count();
            let part = |stage| format!(r#"<i class="{}" style="flex: {}"></i>"#, names_of(stage).0, count(stage));
            let bar = format!(r#"<td><span class="bar">{}</span></td>"#, MOVABLE.map(part).concat());
            text_cell(name) + &bar + &self.counts(jobs).into_iter().map(|it| number_cell(it as u64)).collect::<String>()
        };
        let rows = self.repositories().map(|jobs| row(jobs[0].repository_name(), jobs));
        let total = (self.repositories().count() > 1).then(|| row("all", &self.jobs));
        table(&(headings(&["Repository", ""]) + &self.stage_headings()), rows.chain(total))
    }

    fn stage_headings(&self) -> String {
        self.stages().iter().map(|(stage, ..)| format!(r#"<th class="number">{}</th>"#, badge(*stage))).collect()
    }

    fn blockers(&self) -> String {
        let row = |reason: &str, jobs: &[&JobStatus]| {
            number_cell(jobs.len() as u64)
                + &format!("<td>{}</td>", with_code(reason))
                + &text_cell(&blockers::by_repository(jobs))
        };
        let kinds = blockers::with_ready(&self.jobs);
        table(&headings(&["Jobs", "Reason", "Where"]), kinds.iter().map(|it| row(&it.reason, &it.jobs)))
    }

    fn gpus(&self) -> String {
        let mut models = Vec::from_iter(self.jobs.iter().flat_map(|job| job.gpus.keys()).collect::<BTreeSet<_>>());
        models.sort_by_key(|model| std::cmp::Reverse(Gpu::scarcity(model)));
        let row = |model: &String| {
            let at = |stage| {
                self.jobs
                    .iter()
                    .filter(|job| job.stage_of_gpu(model) == stage)
                    .filter_map(|job| job.gpus.get(model))
                    .sum()
            };
            let counts: String = self.stages().iter().map(|(stage, ..)| number_cell(at(*stage))).collect();
            text_cell(&model.to_uppercase()) + &counts
        };
        table(&(headings(&["Model"]) + &self.stage_headings()), models.into_iter().map(row))
    }

    fn job_list(&self) -> String {
        let row = |job: &JobStatus| {
            let lines = |texts: &BTreeSet<String>| {
                format!(
                    "<td>{}</td>",
                    texts.iter().map(|it| format!("<div>{}</div> ", with_code(it))).collect::<String>()
                )
            };
            let presumed = if job.presumed { " presumed" } else { "" };
            let cells = [
                text_cell(job.repository_name()),
                format!("<td>{}</td>", place(job)),
                text_cell(&job.job),
                format!("<td>{}{presumed}</td>", badge(job.stage)),
                lines(&job.labels),
                lines(&job.outlook.blockers),
            ];
            cells.join(" ")
        };
        table(&headings(&["Repository", "File", "Job", "Stage", "Labels", "Blockers"]), self.jobs.iter().map(row))
    }
}

/// The file and the line, as a link if the repository is known.
fn place(job: &JobStatus) -> String {
    let text = format!("{}:{}", html(file_name(&job.workflow)), job.line);
    let Some(repository) = &job.repository else { return text };
    let path = format!("{repository}/blob/HEAD/{}", job.workflow);
    format!(r#"<a href="https://github.com/{}#L{}">{text}</a>"#, utf8_percent_encode(&path, ESCAPED_IN_PATHS), job.line)
}

/// Its key, which is its class too, and its heading.
fn names_of(stage: Stage) -> (&'static str, &'static str) {
    STAGES.iter().find(|it| it.0 == stage).map(|&(_, key, heading)| (key, heading)).unwrap_or_default()
}

fn badge(stage: Stage) -> String {
    let (class, heading) = names_of(stage);
    format!(r#"<span class="stage"><i class="{class}"></i>{heading}</span>"#)
}

fn headings(names: &[&str]) -> String {
    names.iter().map(|name| format!("<th>{name}</th>")).collect()
}

/// Sets what stands in backticks as code.
fn with_code(text: &str) -> String {
    let part = |(index, part): (usize, &str)| {
        if index % 2 == 1 { format!("<code>{}</code>", html(part)) } else { html(part) }
    };
    text.split('`').enumerate().map(part).collect()
}

fn text_cell(text: &str) -> String {
    format!("<td>{}</td>", html(text))
}

fn number_cell(count: u64) -> String {
    format!(r#"<td class="number">{}</td>"#, if count == 0 { "–".to_owned() } else { count.to_string() })
}

fn table(headings: &str, rows: impl Iterator<Item = String>) -> String {
    match rows.map(|cells| format!("<tr>{cells}</tr>\n")).collect::<String>() {
        rows if rows.is_empty() => "<p>None.</p>\n".to_owned(),
        rows => format!("<table>\n<thead><tr>{headings}</tr></thead>\n<tbody>\n{rows}</tbody>\n</table>\n"),
    }
}
