//! GitHub's own cases for reading workflows.

use osdc_graph::{MemorySources, Origin, Presence, Remote, RepoName, Sources};
use osdc_report::Severity;

use crate::support::files_under;
use crate::{lint, shared};

/// The rules that say that GitHub refuses a file.
const REFUSALS: [&str; 16] = [
    "invalid-syntax",
    "limit-exceeded",
    "duplicate-key",
    "unknown-job",
    "dependency-cycle",
    "unknown-callee",
    "unknown-input",
    "missing-input",
    "input-type-mismatch",
    "unavailable-context",
    "insufficient-permissions",
    "missing-secrets",
    "unknown-key",
    "invalid-value",
    "invalid-trigger",
    "invalid-matrix",
];

const LOWERED: &str = "the case lowers a limit that the file is well within";
const FUTURE: &str = "the name resembles none that we know, so it is a note";
const DEFAULT: &str = "the repository's default permissions are in no file";
/// Refused cases in which we see no error, and why.
const MISSES: [(&str, &str); 13] = [
    ("errors-anchor-tag.yml", "github.com has since come to take anchors"),
    ("errors-matrix-bad-key.yml", FUTURE),
    ("errors-max-depth.yml", LOWERED),
    ("errors-max-file-size.yml", LOWERED),
    ("errors-max-job-limit-with-reusable-workflow.yml", LOWERED),
    ("errors-max-result-size.yml", LOWERED),
    ("errors-reusable-workflow-job-nested-depth-exceeded.yml", LOWERED),
    ("errors-reusable-workflow-max-result-size.yml", LOWERED),
    ("errors-reusable-workflow-permissions-not-allowed-job-level-from-caller-default.yml", DEFAULT),
    ("errors-reusable-workflow-permissions-not-allowed-workflow-level-from-caller-default.yml", DEFAULT),
    (
        "events-single-invalid-config.yml",
        "only the editor's strict schema refuses a key of another trigger, so it is a note",
    ),
    ("events-single-invalid.yml", FUTURE),
    ("job-container-invalid-credentials.yml", FUTURE),
];

struct Case {
    name: String,
    is_refused: bool,
    /// The first of our errors that says so.
    refusal: Option<String>,
}

/// A callee is served as it is at the ref that the call names.
struct Exact(MemorySources);

impl Sources for Exact {
    fn presence(&self, origin: &Origin, path: &str) -> Presence {
        self.0.presence(origin, path)
    }

    fn list(&self, origin: &Origin, folder: &str) -> Vec<(String, Presence)> {
        self.0.list(origin, folder)
    }

    fn read(&self, origin: &Origin, path: &str, limit: usize) -> Result<Vec<u8>, String> {
        self.0.read(origin, path, limit)
    }

    fn is_exact(&self, _: &Remote) -> bool {
        true
    }
}

fn cases() -> Vec<Case> {
    let run = |(name, bytes): (String, Vec<u8>)| {
        let text = String::from_utf8(bytes).expect("UTF-8").replace("\r\n", "\n");
        let parts: Vec<&str> = text.split("\n---\n").collect();
        let [_, workflow, callees @ .., expected] = parts.as_slice() else { panic!("{name} has too few parts") };
        let mut sources = MemorySources::default();
        sources.insert(None, format!(".github/workflows/{name}"), format!("{workflow}\n"));
        for [reference, callee] in callees.as_chunks().0 {
            let segments: Vec<&str> = reference.trim().split('@').next().unwrap_or_default().split('/').collect();
            let repo = segments[..2].join("/").parse::<RepoName>().ok();
            let path = segments[if repo.is_some() { 2 } else { 1 }..].join("/");
            sources.insert(repo, path, format!("{callee}\n"));
        }
        let mut findings = lint(&Exact(sources)).into_iter().map(|(_, finding)| finding);
        let refusal = findings.find(|it| it.severity == Severity::Error && REFUSALS.contains(&it.rule));
        let is_refused = expected.trim_start().trim_start_matches('{').trim_start().starts_with("\"errors\"");
        Case { name, is_refused, refusal: refusal.map(|finding| finding.message) }
    };
    files_under(&shared("conformance/languageservices/workflow-reader")).into_iter().map(run).collect()
}

#[test]
fn no_accepted_workflow_is_refused() {
    let accepted: Vec<Case> = cases().into_iter().filter(|case| !case.is_refused).collect();
    let refused: Vec<_> = accepted.iter().filter_map(|case| Some((&case.name, case.refusal.as_ref()?))).collect();
    assert_eq!(accepted.len(), 108);
    assert!(refused.is_empty(), "{refused:#?}");
}

#[test]
fn refused_workflows_get_an_error() {
    let refused: Vec<Case> = cases().into_iter().filter(|case| case.is_refused).collect();
    let missed: Vec<&str> = refused.iter().filter(|case| case.refusal.is_none()).map(|case| &*case.name).collect();
    assert_eq!(refused.len(), 87);
    assert_eq!(missed, MISSES.map(|(name, _)| name));
}
