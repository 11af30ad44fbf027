//! The page of `status --format html`, in headless Chromium.

use crate::support::{Output, Sandbox};

const WORKFLOW: &str = r#"
on: push
jobs:
  moved: {runs-on: mt-l-x86iavx512-8-64, container: "python:3.13", steps: [{run: make}]}
  stays: {runs-on: linux.2xlarge, steps: [{run: make}]}
  marked: {runs-on: "<img src=x onerror=document.write(1)></td><script>document.write(2)</script>", steps: [{run: make}]}
"#;

/// The document once its script has run.
fn rendered(fragment: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write(".github/workflows/<b>ci.yml", WORKFLOW);
    sandbox.write("status.html", sandbox.run(&["status", "--format", "html"]).stdout);
    let mut browser = sandbox.program(std::env::var("CHROMIUM").unwrap_or("chromium".to_owned()));
    browser.args(["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom"]);
    browser.arg(format!("--user-data-dir={}", sandbox.beside("profile").display()));
    Output::of(browser.arg(format!("file://{}/status.html{fragment}", sandbox.root().display()))).stdout
}

#[test]
fn the_filter_hides_the_jobs_that_lack_a_word() {
    let page = rendered("#filter=STAYS+ec2");
    let jobs = page.split_once(r#"<div id="jobs">"#).expect("the list of jobs").1;
    let shown: Vec<&str> = jobs.lines().filter(|line| line.starts_with("<tr>")).collect();
    assert!(matches!(shown[..], [only] if only.contains("stays")), "{jobs}");
    assert!(page.contains(">1 of 3</output>"), "{page}");
}

#[test]
fn names_stay_text() {
    let page = rendered("");
    assert!(
        page.contains(">3 of 3</output>") && page.contains("&lt;img src=x") && page.contains("&lt;b&gt;ci.yml"),
        "{page}"
    );
    assert!(!page.contains("<img") && !page.contains("<b>") && page.matches("<script").count() == 1, "{page}");
}
