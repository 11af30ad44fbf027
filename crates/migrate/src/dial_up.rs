//! The playbook for callers of the shared workflows, while those have an EC2 lane and an OSDC one.

use std::collections::BTreeMap;

use osdc_analysis::playbook::toolchain::{Tool, Toolchains};
use osdc_analysis::{Context, edits};
use osdc_flow::{Engine, Era, Plan, Scenario};
use osdc_graph::{Job, Workflow};
use osdc_syntax::edit::New;

use crate::machine_labels::prefixes_in;
use crate::work::{Progress, Stop, Work, hold};
use crate::{Playbook, Request};

/// A build and all that consumes it.
struct Unit<'u, 'a> {
    build: &'a Job<'a>,
    members: Vec<&'a Job<'a>>,
    toolchains: &'u Toolchains<'a>,
    plan: Option<&'u Plan<'a>>,
    is_opt_in: bool,
    /// The user has named one of its jobs.
    is_named: bool,
}

pub(crate) fn works<'a>(cx: &Context<'a>, plans: &[Plan<'a>], request: &Request<'_>) -> Result<Vec<Work<'a>>, String> {
    let lane = &cx.names().lane;
    match cx.shared().era {
        Some(Era::DialUp) => {}
        Some(Era::OsdcOnly) => {
            return Err(format!("the shared workflows have dropped `{lane}`; use `--to osdc-only`"));
        }
        _ => return Err(format!("no shared workflow here has an OSDC lane behind `{lane}`; use `--to container`")),
    }
    let (toolchains, mut works) = (Toolchains::new(cx), Vec::new());
    for workflow in request.workflows(cx) {
        for members in units(cx, workflow).into_iter().filter(|members| members.iter().any(|job| request.includes(job)))
        {
            let build = members.iter().find(|job| job.input(&cx.names().image_name).is_some()).unwrap_or(&members[0]);
            let is_named = members.iter().any(|job| request.names(job));
            let unit = Unit {
                build,
                is_named,
                members,
                toolchains: &toolchains,
                plan: plans.iter().find(|plan| plan.workflow.file == workflow.file),
                is_opt_in: request.playbook == Playbook::OptIn,
            };
            works.extend(unit.members.iter().map(|job| Work::on(cx, workflow, job, |work| unit.migrate(work))));
        }
    }
    Ok(works)
}

fn has_lanes<'a>(cx: &Context<'a>, job: &Job<'a>) -> bool {
    cx.project.callee(job).is_some_and(|(_, interface)| interface.has_input(&cx.names().lane))
}

/// Each job is in one unit, if only on its own.
fn units<'a>(cx: &Context<'a>, workflow: &'a Workflow<'a>) -> Vec<Vec<&'a Job<'a>>> {
    let mut heads: Vec<usize> = (0..workflow.jobs.len()).collect();
    for job in &workflow.jobs {
        let mut builds = cx.builds_of(workflow, job);
        // A test that spells its image out still downloads what its build made.
        if builds.is_empty() && has_lanes(cx, job) && job.input(&cx.names().image_name).is_none() {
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
    fn image(&self, cx: &Context<'a>) -> &'a str {
        let written = [&cx.names().image_name, &cx.names().image]
            .iter()
            .find_map(|input| self.build.input(input)?.value.text())
            .unwrap_or_default();
        written.rsplit(&cx.contract.ci_images.short_prefix).next().unwrap_or(written)
    }

    fn admit(&self, work: &Work<'a>) -> Progress {
        let (cx, leave) =
            (&work.cx, |reason: String| Err(if self.is_named { Stop::Hold(reason) } else { Stop::Skip(Some(reason)) }));
        if !has_lanes(cx, work.job) {
            return if self.is_named {
                hold(format!("it calls no workflow that takes `{}`", cx.names().lane))
            } else {
                Err(Stop::Skip(None))
            };
        }
        let stranded = self.members.iter().find(|job| !has_lanes(cx, job));
        match (
            &cx.image(self.image(cx)).other_gpu,
            stranded,
            self.build.input(&cx.names().lane).and_then(|it| it.value.bool()),
        ) {
            (_, _, Some(true)) if !self.is_opt_in && !self.is_named => Err(Stop::Skip(None)),
            (_, _, Some(false)) if !self.is_named => {
                leave("it is pinned to EC2; name it with --job to move it".to_owned())
            }
            (Some(platform), ..) if stranded.is_some() || !self.is_named => {
                leave(format!("{platform} jobs stay on their partner's runners"))
            }
            (_, Some(job), _) if self.build.input(&cx.names().lane).is_some() => {
                leave(format!("`{}` has no OSDC lane", job.id.text))
            }
            (_, Some(job), _) => hold(format!("`{}` takes its outputs, and has no OSDC lane", job.id.text)),
            _ => Ok(()),
        }
    }

    fn migrate(&self, work: &mut Work<'a>) -> Progress {
        self.admit(work)?;
        let (cx, job) = (work.cx, work.job);
        work.companions.push(self.members.iter().map(|member| member.id.span).collect());
        let existing = cx.determinator_for(work.workflow, self.build);
        let is_taken = |other: &Job<'a>| {
            other.id.is(&cx.contract.determinator.job)
                || other
                    .uses
                    .as_ref()
                    .is_some_and(|it| it.short_name().contains(&cx.contract.migration.determinator_mark))
        };
        if let Some(other) = work.workflow.jobs.iter().find(|other| existing.is_none() && is_taken(other)) {
            return hold(format!(
                "`{}` is not known to be the determinator; say which repository this is with --repo",
                other.id.text
            ));
        }
        let determinator = existing.map_or(&*cx.contract.determinator.job, |job| job.id.text);
        let takes_hash = cx.shared().has_hash && work.declares(&cx.names().hash);
        if (takes_hash || !self.is_opt_in) && existing.is_none_or(|existing| !job.needs_directly(existing)) {
            if existing.is_some_and(|existing| self.starts_without(job, existing)) {
                return hold(format!(
                    "`{determinator}` does not start in every run that this job does, and it would have to wait for that"
                ));
            }
            work.change(format!("need `{determinator}`"), [edits::add_need(work.editor(), job, determinator)])?;
        }
        // A test's labels come with their prefix from its build.
        if job.index == self.build.index
            || job.input(&cx.names().matrix).is_none()
            || job.input(&cx.names().prefix).is_some()
        {
            work.pass(
                &cx.names().prefix,
                if self.is_opt_in {
                    New::text(cx.usual_prefix())
                } else {
                    cx.determinator_output(determinator, &cx.names().picked_prefix)
                },
            )?;
        }
        if takes_hash {
            work.pass(&cx.names().hash, cx.determinator_output(determinator, &cx.names().hash))?;
        }
        work.pass(
            &cx.names().lane,
            if self.is_opt_in { New::Bool(true) } else { cx.determinator_output(determinator, &cx.names().lane) },
        )?;
        self.pass_toolchain(work)?;
        if work.written(&cx.names().role).is_some_and(|role| role.ends_with(&cx.contract.aws.ecr_role)) {
            work.drop_inputs(&[&cx.names().role])?;
        }
        // The mapper strips the job's own prefix only, which no longer is the determinator's.
        if let Some(matrix) = job.input(&cx.names().matrix).and_then(|it| it.value.scalar()).filter(|_| self.is_opt_in)
        {
            let own =
                prefixes_in(&work.cx, matrix).filter(|range| range.of(matrix.text).contains(&cx.names().picked_prefix));
            let removals: Vec<_> = own.map(|range| work.editor().replace_part(matrix.at(range), "")).collect();
            work.change(format!("drop the determinator's prefix from `{}`", cx.names().matrix), removals)?;
        }
        work.remarks.extend(twins(work));
        Ok(())
    }

    /// Whether some run starts `job` more surely than `other`.
    fn starts_without(&self, job: &'a Job<'a>, other: &'a Job<'a>) -> bool {
        self.plan.is_some_and(|plan| {
            let root = plan.root();
            let is_surer = |engine: &mut Engine<'a>| engine.starts(root, job) > engine.starts(root, other);
            plan.ask(Scenario::default(), is_surer).iter().any(|case| case.value)
        })
    }

    fn pass_toolchain(&self, work: &mut Work<'a>) -> Progress {
        let cx = &{ work.cx };
        let (image, of_build) =
            (self.image(cx), |input: &str| self.build.input(input)?.value.text().filter(|text| !text.is_empty()));
        for tool in Tool::ALL {
            let input = tool.input(cx.names());
            if !work.declares(input)
                || work.written(input).is_some_and(|text| !text.is_empty())
                || !self.toolchains.is_required(image, tool)
            {
                continue;
            }
            let environment = of_build(&cx.names().environment).unwrap_or_default();
            let version = of_build(input)
                .map(String::from)
                .or_else(|| self.toolchains.derive_alone(image, environment, tool))
                .or_else(|| self.toolchains.derive(image, environment, tool));
            let has_key = |key: &str| work.job.matrix.is_some_and(|matrix| work.cx.code_of(matrix).contains(key));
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
    let (cx, input) = (work.cx, &work.cx.names().twin_tag);
    let Some(tag) = work.written(input) else { return Vec::new() };
    let files = cx.project.local_files().filter(|file| file.id != work.workflow.file);
    let jobs = files.flat_map(|file| file.jobs().iter().map(move |job| (file, job)));
    let twins = jobs.filter(|(_, job)| job.input(input).and_then(|it| it.value.text()) == Some(tag));
    twins
        .map(|(file, job)| format!("its `{input}` twin, `{}` in {}, must be changed alike", job.id.text, file.name()))
        .collect()
}

/// What the `moving` jobs need of their determinators, and what that means for the jobs that stay.
pub(crate) fn side_effects<'a>(
    cx: &Context<'a>,
    moving: &[&Work<'a>],
    playbook: Playbook,
) -> Result<Vec<Work<'a>>, String> {
    let osdc = &cx.contract.determinator.osdc_experiment;
    let mut works: Vec<Work<'a>> = Vec::new();
    for in_file in moving.chunk_by(|a, b| a.workflow.file == b.workflow.file) {
        let workflow = in_file[0].workflow;
        if cx.determinator_for(workflow, in_file[0].job).is_none() {
            let user = in_file
                .iter()
                .find(|work| playbook == Playbook::DialUp || cx.shared().has_hash && work.declares(&cx.names().hash));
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
            .filter(|job| playbook == Playbook::DialUp && !cx.experiments(job).considers(osdc));
        for determinator in turned_on {
            works.push(Work::on(cx, workflow, determinator, |work| {
                work.change(format!("consider the `{osdc}` experiment"), cx.consider_osdc(determinator))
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
    let Some((file, interface)) = cx.shared().determinator.and_then(|id| Some((id, cx.project.file(id).interface()?)))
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
    let usual = &cx.contract.determinator;
    let both = format!("{},{}", usual.osdc_experiment, usual.default_experiment);
    let experiments = (playbook == Playbook::DialUp).then_some((&cx.names().checked_experiments, &both));
    let inputs = usual
        .inputs
        .iter()
        .map(|(name, value)| (name, value))
        .chain(experiments)
        .filter(|(name, _)| interface.has_input(name));
    let with = New::map(inputs.map(|(name, value)| (name.as_str(), New::text(value))));
    let job = New::map([("name", New::text(&cx.contract.determinator.job)), ("uses", New::Text(uses)), ("with", with)]);
    let edit = work
        .workflow
        .root
        .get("jobs")
        .and_then(|jobs| work.editor().prepend(jobs, &cx.contract.determinator.job, &job));
    work.change(format!("add the determinator, as `{}`", usual.job), [edit])
}

fn keep_off_osdc(work: &mut Work<'_>, determinator: &str) -> Progress {
    let osdc = &work.cx.contract.determinator.osdc_experiment;
    let edits = work.cx.keep_off_osdc(work.job, determinator);
    work.change(format!("keep its prefix an EC2 one when the determinator picks `{osdc}`"), edits)
}
