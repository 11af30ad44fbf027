//! GitHub's own cases for reading workflows.

use osdc_graph::{MemorySources, RepoName};
use osdc_report::Severity;

use crate::support::files_under;
use crate::{lint, shared};

/// The rules that say that GitHub refuses a file.
const REFUSALS: [&str; 9] = [
    "invalid-syntax",
    "limit-exceeded",
    "duplicate-key",
    "unknown-job",
    "dependency-cycle",
    "unknown-input",
    "missing-input",
    "unavailable-context",
    "insufficient-permissions",
];
/// Accepted cases that we refuse, and why.
const EXCEPTIONS: [(&str, &str); 1] = [(
    "yaml-schema-sequence.yml",
    "`[one]#` starts a comment with no space before it, which YAML and our parser forbid",
)];

#[test]
fn no_accepted_workflow_is_refused() {
    let (mut accepted, mut refused) = (0, Vec::new());
    for (name, bytes) in files_under(&shared("conformance/languageservices/workflow-reader")) {
        let text = String::from_utf8(bytes).unwrap().replace("\r\n", "\n");
        let parts: Vec<&str> = text.split("\n---\n").collect();
        let [_, workflow, callees @ .., expected] = parts.as_slice() else { panic!("{name} has too few parts") };
        if expected.trim_start().trim_start_matches('{').trim_start().starts_with("\"errors\"") {
            continue;
        }
        accepted += 1;
        let mut sources = MemorySources::default();
        sources.insert(None, format!(".github/workflows/{name}"), format!("{workflow}\n"));
        for [reference, callee] in callees.as_chunks().0 {
            let segments: Vec<&str> = reference.trim().split('@').next().unwrap().split('/').collect();
            let repo = segments[..2].join("/").parse::<RepoName>().ok();
            let path = segments[if repo.is_some() { 2 } else { 1 }..].join("/");
            sources.insert(repo, path, format!("{callee}\n"));
        }
        let findings = lint(&sources);
        let refusal = findings.iter().find(|(_, it)| it.severity == Severity::Error && REFUSALS.contains(&it.rule));
        refused.extend(refusal.map(|(_, finding)| (name, finding.message.clone())));
    }
    assert_eq!(accepted, 108);
    assert!(refused.iter().map(|(name, _)| name).eq(EXCEPTIONS.iter().map(|(name, _)| name)), "{refused:#?}");
}
