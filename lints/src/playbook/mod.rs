//! What the rules of the migration playbook, and `migrate`, need to know about a caller of the shared workflows.

pub mod lanes;
pub mod toolchain;

use osdc_fleet::{Fleet, OSDC_PREFIXES};
use osdc_flow::{Era, Run, is_determinator};
use osdc_graph::{Job, Workflow};
use osdc_syntax::edit::{Edit, New};

use crate::{Context, edits};

pub const USE_ARC: &str = "use-arc";
pub const PREFIX: &str = "runner_prefix";
pub const HASH: &str = "ci-docker-hash";
pub const CI_IMAGE: &str = "ci-image:";
/// What a migration writes where it cannot know the runner, or the image.
pub const UNKNOWN_LABEL: &str = "<TBD>";
pub const UNKNOWN_IMAGE: &str = "<PLACEHOLDER>";
pub const ROLE_INPUT: &str = "aws-role-to-assume";
pub const ECR_ROLE: &str = "gha_workflow_s3_and_ecr_read_only";

/// Reads an output of the determinator's job.
pub fn determinator_output(determinator: &str, output: &str) -> New {
    let test = if output == USE_ARC { " == 'true'" } else { "" };
    New::text(format!("${{{{ needs.{determinator}.outputs.{output}{test} }}}}"))
}

impl<'a> Context<'a> {
    pub fn calls_determinator(&self, job: &Job<'a>) -> bool {
        self.project.callee(job).is_some_and(|(_, interface)| is_determinator(interface))
    }

    /// The determinator that `job` needs, or else the workflow's first.
    pub fn determinator_for(&self, workflow: &'a Workflow<'a>, job: &Job<'a>) -> Option<&'a Job<'a>> {
        let all = workflow.jobs.iter().filter(|other| self.calls_determinator(other));
        all.min_by_key(|other| !job.needs_directly(other))
    }

    /// The edit that lets `job` read `determinator`, unless it can already.
    pub fn edge_to(&self, job: &Job<'a>, determinator: &Job<'a>) -> Option<Option<Edit>> {
        let editor = self.editor_at(job.id.span);
        (!job.needs_directly(determinator)).then(|| edits::add_need(editor, job, determinator.id.text))
    }

    /// The jobs whose outputs `job` passes on as its image or its matrix.
    pub fn builds_of(&self, workflow: &'a Workflow<'a>, job: &Job<'a>) -> Vec<&'a Job<'a>> {
        let read = job.with.into_iter().flat_map(|with| job.references_in(with)).filter_map(|it| it.output_of("needs"));
        let handed_on = read.filter(|(_, output)| output.is("docker-image") || output.text.starts_with("test-matrix"));
        let mut builds: Vec<&Job<'a>> = handed_on.filter_map(|(build, _)| workflow.job(build.text)).collect();
        builds.sort_by_key(|build| build.index);
        builds.dedup_by_key(|build| build.index);
        builds
    }

    /// Whether the run's label is an OSDC one, or at least starts like one.
    pub fn is_on_osdc(&self, run: &Run<'a>) -> bool {
        match run.known_label {
            Some(label) => self.catalogue.fleet(label) == Fleet::Osdc,
            None => run.has_container() && OSDC_PREFIXES.iter().any(|prefix| run.label().shown().starts_with(prefix)),
        }
    }

    /// What became of an input or output that this repository's era does not have.
    pub(crate) fn era_advice(&self, name: &str) -> Option<&'static str> {
        match (name, self.contract.era?) {
            (USE_ARC, Era::OsdcOnly) => Some(
                "`use-arc` was removed when the EC2 lane went: every job now runs on OSDC, and `runner_prefix` alone picks the fleet",
            ),
            (USE_ARC, Era::Ec2) => {
                Some("`use-arc` came with the OSDC dial-up, which this branch's shared workflows predate")
            }
            (HASH, Era::Ec2 | Era::DialUp) if !self.contract.has_hash => {
                Some("`ci-docker-hash` came late in the OSDC dial-up; on this branch images are not tagged with it")
            }
            (HASH, _) => {
                Some("only the build takes `ci-docker-hash`; a test gets the hash in the build's `docker-image` output")
            }
            ("test-matrix-osdc", _) => {
                Some("`test-matrix-osdc` existed only while both lanes ran at once; `test-matrix` replaces it")
            }
            _ => None,
        }
    }
}
