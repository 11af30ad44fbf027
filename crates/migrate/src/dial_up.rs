//! The playbook for callers of the shared workflows, while those have an EC2 lane and an OSDC one.

use std::collections::BTreeMap;

use osdc_flow::{Era, Experiments, Plan};
use osdc_graph::{Job, Workflow};
use osdc_lints::playbook::toolchain::{Tool, Toolchains};
use osdc_lints::playbook::{CI_IMAGE, ECR_ROLE, HASH, PREFIX, ROLE_INPUT, USE_ARC, determinator_output};
use osdc_lints::{Context, edits};
use osdc_syntax::edit::New;

use crate::labels::usual_prefix;
use crate::sites::prefixes_in;
use crate::work::{Progress, Stop, Work, hold};
use crate::{Playbook, Request};

const NEW_DETERMINATOR: &str = "get-label-type";
const DETERMINATOR_INPUTS: [(&str, &str); 4] = [
    ("triggering_actor", "${{ github.triggering_actor }}"),
    ("issue_owner", "${{ github.event.pull_request.user.login || github.event.issue.user.login }}"),
    ("curr_branch", "${{ github.head_ref || github.ref_name }}"),
    ("curr_ref_type", "${{ github.ref_type }}"),
];

/// A build and all that consumes it.
struct Unit<'u, 'a> {
    build: &'a Job<'a>,
    members: Vec<&'a Job<'a>>,
    toolchains: &'u Toolchains<'a>,
    is_opt_in: bool,
    /// The user has named one of its jobs.
    is_named: bool,
}

pub(crate) fn works<'a>(cx: &Context<'a>, plans: &[Plan<'a>], request: &Request<'_>) -> Result<Vec<Work<'a>>, String> {
    match cx.contract.era {
        Some(Era::DialUp) => {}
        Some(Era::OsdcOnly) => {
            return Err("the shared workflows have dropped `use-arc`; use `--to osdc-only`".to_owned());
        }
        _ => return Err("no shared workflow here has an OSDC lane behind `use-arc`; use `--to container`".to_owned()),
    }
    let (toolchains, mut works) = (Toolchains::collect(cx, plans), Vec::new());
    for workflow in request.workflows(cx) {
        for members in units(cx, workflow).into_iter().filter(|members| members.iter().any(|job| request.includes(job)))
        {
            let build = members.iter().find(|job| job.input("docker-image-name").is_some()).unwrap_or(&members[0]);
            let is_named = members.iter().any(|job| request.names(job));
            let unit = Unit {
                build,
                is_named,
                members,
                toolchains: &toolchains,
                is_opt_in: request.playbook == Playbook::OptIn,
            };
            works.extend(unit.members.iter().map(|job| Work::on(cx, workflow, job, |work| unit.migrate(work))));
        }
    }
    Ok(works)
}

fn has_lanes<'a>(cx: &Context<'a>, job: &Job<'a>) -> bool {
    cx.project.callee(job).is_some_and(|(_, interface)| interface.has_input(USE_ARC))
}

/// Each job is in one unit, if only on its own.
fn units<'a>(cx: &Context<'a>, workflow: &'a Workflow<'a>) -> Vec<Vec<&'a Job<'a>>> {
    let mut heads: Vec<usize> = (0..workflow.jobs.len()).collect();
    for job in &workflow.jobs {
        let mut builds = cx.builds_of(workflow, job);
        // A test that spells its image out still downloads what its build made.
        if builds.is_empty() && has_lanes(cx, job) && job.input("docker-image-name").is_none() {
            builds.extend(job.needs.iter().filter_map(|need| workflow.jobs.get(need.job?)));
        }
        for build in builds.into_iter().filter(|build| has_lanes(cx, build)) {
            let (old, new) = (heads[job.index], heads[build.index]);
            heads.iter_mut().filter(|head| **head == old).for_each(|head| *head = new);
        }
    }
    let mut units: BTreeMap<usize, Vec<&Job<'a>>> = BTreeMap::new();
    workflow.jobs.iter().for_each(|job| units.entry(heads[job.index]).or_default().push(job));
    units.into_values().collect()
}

impl<'a> Unit<'_, 'a> {
    fn image(&self) -> &'a str {
        let written = ["docker-image-name", "docker-image"]
            .iter()
            .find_map(|input| self.build.input(input)?.value.text())
            .unwrap_or_default();
        written.rsplit(CI_IMAGE).next().unwrap_or(written)
    }

    fn admit(&self, work: &Work<'a>) -> Progress {
        let (cx, leave) =
            (&work.cx, |reason: String| Err(if self.is_named { Stop::Hold(reason) } else { Stop::Skip(Some(reason)) }));
        if !has_lanes(cx, work.job) {
            return if self.is_named {
                hold("it calls no workflow that takes `use-arc`")
            } else {
                Err(Stop::Skip(None))
            };
        }
        let stranded = self.members.iter().find(|job| !has_lanes(cx, job));
        match (
            cx.config.knowledge.other_gpu_platform(self.image()),
            stranded,
            self.build.input(USE_ARC).and_then(|it| it.value.bool()),
        ) {
            (_, _, Some(true)) if !self.is_opt_in && !self.is_named => Err(Stop::Skip(None)),
            (_, _, Some(false)) if !self.is_named => {
                leave("it is pinned to EC2; name it with --job to move it".to_owned())
            }
            (Some(platform), ..) if stranded.is_some() || !self.is_named => {
                leave(format!("{platform} jobs stay on their partner's runners"))
            }
            (_, Some(job), _) if self.build.input(USE_ARC).is_some() => {
                leave(format!("`{}` has no OSDC lane", job.id.text))
            }
            (_, Some(job), _) => hold(format!("`{}` takes its outputs, and has no OSDC lane", job.id.text)),
            _ => Ok(()),
        }
    }

    fn migrate(&self, work: &mut Work<'a>) -> Progress {
        self.admit(work)?;
        let (cx, job) = (work.cx, work.job);
        work.companions = self.members.iter().map(|member| member.id.span).collect();
        let existing = cx.determinator_for(work.workflow, self.build);
        let is_taken = |other: &Job<'a>| {
            other.id.is(NEW_DETERMINATOR)
                || other.uses.as_ref().is_some_and(|it| it.short_name().contains("determinator"))
        };
        if let Some(other) = work.workflow.jobs.iter().find(|other| existing.is_none() && is_taken(other)) {
            return hold(format!(
                "`{}` is not known to be the determinator; say which repository this is with --repo",
                other.id.text
            ));
        }
        let determinator = existing.map_or(NEW_DETERMINATOR, |job| job.id.text);
        let takes_hash = cx.contract.has_hash && work.declares(HASH);
        if (takes_hash || !self.is_opt_in) && existing.is_none_or(|existing| !job.needs_directly(existing)) {
            work.change(format!("need `{determinator}`"), [edits::add_need(work.editor(), job, determinator)])?;
        }
        // A test's labels come with their prefix from its build.
        if job.index == self.build.index || job.input("test-matrix").is_none() || job.input(PREFIX).is_some() {
            work.pass(
                PREFIX,
                if self.is_opt_in {
                    New::text(usual_prefix(&cx))
                } else {
                    determinator_output(determinator, "label-type")
                },
            )?;
        }
        if takes_hash {
            work.pass(HASH, determinator_output(determinator, HASH))?;
        }
        work.pass(USE_ARC, if self.is_opt_in { New::Bool(true) } else { determinator_output(determinator, USE_ARC) })?;
        self.pass_toolchain(work)?;
        if work.written(ROLE_INPUT).is_some_and(|role| role.ends_with(ECR_ROLE)) {
            work.drop_inputs(&[ROLE_INPUT])?;
        }
        // The mapper strips the job's own prefix only, which no longer is the determinator's.
        if let Some(matrix) = job.input("test-matrix").and_then(|it| it.value.scalar()).filter(|_| self.is_opt_in) {
            let own = prefixes_in(matrix).filter(|range| range.of(matrix.text).contains(".label-type"));
            let removals: Vec<_> = own.map(|range| work.editor().replace_part(matrix.at(range), "")).collect();
            work.change("drop the determinator's prefix from `test-matrix`", removals)?;
        }
        work.remarks.extend(twins(work));
        Ok(())
    }

    fn pass_toolchain(&self, work: &mut Work<'a>) -> Progress {
        let (image, of_build) =
            (self.image(), |input: &str| self.build.input(input)?.value.text().filter(|text| !text.is_empty()));
        for tool in Tool::ALL {
            let input = tool.input();
            if !work.declares(input)
                || work.written(input).is_some_and(|text| !text.is_empty())
                || !Toolchains::is_required(image, tool)
            {
                continue;
            }
            let environment = of_build("build-environment").unwrap_or_default();
            let version = of_build(input)
                .map(String::from)
                .or_else(|| self.toolchains.derive_alone(image, environment, tool))
                .or_else(|| self.toolchains.derive(image, environment, tool));
            let has_key = |key: &str| {
                work.job
                    .matrix
                    .is_some_and(|matrix| work.cx.file_at(matrix.span()).text[matrix.span().range()].contains(key))
            };
            let is_readable = |version: &String| {
                version.split("matrix.").skip(1).all(|rest| has_key(rest.split([' ', '}']).next().unwrap_or(rest)))
            };
            match version.filter(is_readable) {
                Some(version) => work.pass(input, New::Text(version))?,
                None => {
                    return hold(format!(
                        "nothing tells the `{input}` of the image `{image}`; pass it, and migrate again"
                    ));
                }
            }
        }
        Ok(())
    }
}

/// Jobs with one `sync-tag` must be written alike.
fn twins(work: &Work<'_>) -> Vec<String> {
    let Some(tag) = work.written("sync-tag") else { return Vec::new() };
    let files = work.cx.project.local_files().filter(|file| file.id != work.workflow.file);
    let jobs = files.flat_map(|file| file.jobs().iter().map(move |job| (file, job)));
    let twins = jobs.filter(|(_, job)| job.input("sync-tag").and_then(|it| it.value.text()) == Some(tag));
    twins
        .map(|(file, job)| format!("its `sync-tag` twin, `{}` in {}, must be changed alike", job.id.text, file.name()))
        .collect()
}

/// What the `moving` jobs need of their determinators, and what that means for the jobs that stay.
pub(crate) fn side_effects<'a>(
    cx: &Context<'a>,
    moving: &[Work<'a>],
    playbook: Playbook,
) -> Result<Vec<Work<'a>>, String> {
    let mut works: Vec<Work<'a>> = Vec::new();
    for in_file in moving.chunk_by(|a, b| a.workflow.file == b.workflow.file) {
        let workflow = in_file[0].workflow;
        if cx.determinator_for(workflow, in_file[0].job).is_none() {
            let user =
                in_file.iter().find(|work| playbook == Playbook::DialUp || cx.contract.has_hash && work.declares(HASH));
            works.extend(user.map(|user| Work::on(cx, workflow, user.job, |work| add_determinator(work, playbook))));
            continue;
        }
        let is_followed = |job: &&Job<'a>| {
            in_file.iter().any(|work| cx.determinator_for(workflow, work.job).is_some_and(|it| it.index == job.index))
        };
        let turned_on = workflow
            .jobs
            .iter()
            .filter(is_followed)
            .filter(|job| playbook == Playbook::DialUp && !Experiments::of(job).considers("arc"));
        for determinator in turned_on {
            works.push(Work::on(cx, workflow, determinator, |work| {
                work.change("consider the `arc` experiment", edits::consider_arc(work.editor(), determinator))
            }));
            let staying = workflow.jobs.iter().filter(|job| in_file.iter().all(|work| work.job.index != job.index));
            works.extend(
                staying.map(|job| Work::on(cx, workflow, job, |work| keep_off_osdc(work, determinator.id.text))),
            );
        }
    }
    match works.iter().find_map(|work| Some((work.job.id.text, work.stop.as_ref()?))) {
        Some((job, Stop::Hold(reason))) => Err(format!("in `{job}`, {reason}")),
        _ => Ok(works),
    }
}

fn add_determinator(work: &mut Work<'_>, playbook: Playbook) -> Progress {
    let cx = work.cx;
    let Some((file, interface)) = cx.contract.determinator.and_then(|it| Some((it.file, it.interface.as_ref()?)))
    else {
        return Ok(());
    };
    let mut spellings: BTreeMap<&str, usize> = BTreeMap::new();
    let calls = cx.project.local_files().flat_map(|it| it.uses()).filter(|uses| uses.file() == Some(file));
    calls.for_each(|uses| *spellings.entry(uses.scalar.text).or_default() += 1);
    let uses = spellings
        .into_iter()
        .max_by_key(|(_, count)| *count)
        .map_or(format!("./{}", cx.project.file(file).path), |(text, _)| text.to_owned());
    let experiments = (playbook == Playbook::DialUp).then_some(("check_experiments", "arc,lf"));
    let inputs = DETERMINATOR_INPUTS.into_iter().chain(experiments).filter(|(name, _)| interface.has_input(name));
    let with = New::map(inputs.map(|(name, value)| (name, New::text(value))));
    let job = New::map([("name", New::text(NEW_DETERMINATOR)), ("uses", New::Text(uses)), ("with", with)]);
    let edit = work.workflow.root.get("jobs").and_then(|jobs| work.editor().prepend(jobs, NEW_DETERMINATOR, &job));
    work.change(format!("add the determinator, as `{NEW_DETERMINATOR}`"), [edit])
}

fn keep_off_osdc(work: &mut Work<'_>, determinator: &str) -> Progress {
    let edits = edits::keep_off_osdc(work.editor(), work.job, determinator);
    work.change("keep its prefix an EC2 one when the determinator picks `arc`", edits)
}
