//! Tests on the data in `../shared`, which is not part of this repository.

#[path = "../support/mod.rs"]
mod support;

mod expressions;
mod migration;
mod planted;
mod samples;
mod schema;
mod shell;
mod workflow_reader;

use std::path::PathBuf;

use osdc_analysis::{Config, Context, Setup};
use osdc_graph::Sources;
use osdc_lints::Selection;
use osdc_report::Finding;

fn shared(path: &str) -> PathBuf {
    let full = support::project().join("../shared").join(path);
    assert!(full.exists(), "these tests need {}", full.display());
    full
}

fn setup() -> Setup {
    Setup { name: "pytorch/pytorch".parse().ok(), ..Setup::default() }
}

/// The findings of the default rules, each with its file.
fn lint(sources: &dyn Sources) -> Vec<(String, Finding)> {
    let selection = Selection::new(&Config::default()).expect("the default rules");
    Context::with(sources, &setup(), |cx| {
        let findings = osdc_lints::lint(cx, &selection, &osdc_analysis::Targets::all()).findings;
        findings.into_iter().map(|finding| (cx.file_at(finding.primary.span).path.clone(), finding)).collect()
    })
}
