//! What the rules of the migration playbook, and `migrate`, need to know about a caller of the shared workflows.

mod determinator;
pub mod lanes;
pub mod toolchain;

use osdc_contract::Names;
use osdc_flow::{Era, Host, Run};
use osdc_graph::{Job, Workflow};

use crate::Context;

/// What a migration writes where it cannot know the runner, or the image.
pub const UNKNOWN_LABEL: &str = "<TBD>";
pub const UNKNOWN_IMAGE: &str = "<PLACEHOLDER>";

impl<'a> Context<'a> {
    /// The jobs whose outputs `job` passes on as its image or its matrix.
    pub fn builds_of(&self, workflow: &'a Workflow<'a>, job: &Job<'a>) -> Vec<&'a Job<'a>> {
        let names = self.names();
        let read = job.with.into_iter().flat_map(|with| job.references_in(with)).filter_map(|it| it.output_of("needs"));
        let handed_on =
            read.filter(|(_, it)| [&names.image, &names.matrix, &names.shadow_matrix].iter().any(|name| it.is(name)));
        let mut builds: Vec<&Job<'a>> = handed_on.filter_map(|(build, _)| workflow.job(build.text)).collect();
        builds.sort_by_key(|build| build.index);
        builds.dedup_by_key(|build| build.index);
        builds
    }

    /// Whether the run's label is an OSDC one, or at least starts like one.
    pub fn is_on_osdc(&self, run: &Run<'a>) -> bool {
        run.host == Host::Osdc
    }

    /// What became of an input or output that this repository's era does not have.
    pub fn era_advice(&self, name: &str) -> Option<String> {
        let Names { lane, prefix, hash, image, matrix, shadow_matrix, .. } = self.names();
        Some(match self.shared().era? {
            Era::OsdcOnly if name == lane => format!(
                "`{lane}` was removed when the EC2 lane went: every job now runs on OSDC, and `{prefix}` alone picks the fleet"
            ),
            Era::Ec2 if name == lane => {
                format!("`{lane}` came with the OSDC dial-up, which this branch's shared workflows predate")
            }
            _ if name == hash && !self.shared().has_hash => {
                format!("`{hash}` came late in the OSDC dial-up; on this branch images are not tagged with it")
            }
            _ if name == hash => {
                format!("only the build takes `{hash}`; a test gets the hash in the build's `{image}` output")
            }
            _ if name == shadow_matrix => {
                format!("`{shadow_matrix}` existed only while both lanes ran at once; `{matrix}` replaces it")
            }
            _ => return None,
        })
    }
}
