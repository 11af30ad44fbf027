//! What `migrate` does to a job does not depend on the job's comments.

use crate::support::Sandbox;

/// As code, each of these words would bring a setting, a remark or a gap, or keep one away.
const COMMENT: &str = "# HF_HOME PYTEST_XDIST_AUTO_NUM_WORKERS from_pretrained -n auto CPU(s) /home/ec2-user \
    pythonLocation IMAGE=other TOKEN";

/// The report, and the lines of the moved workflow that are no comments.
fn migrated(steps: &str, script: &str, comment: &str) -> (String, Vec<String>) {
    let sandbox = Sandbox::with_workflow(&format!(
        "on: push\njobs:\n  test:\n    runs-on: linux.2xlarge\n    {comment}\n    env: {{IMAGE: 'python:3.12'}}
    steps:\n      - uses: actions/checkout@v4\n{}\n",
        steps.replace("COMMENT", comment)
    ));
    sandbox.write("ci/test.sh", format!("{comment}\n{script}\n"));
    let report = sandbox.shell("osdc-lint migrate ci.yml --to container --no-comment --repo pytorch/demo 2>&1").stdout;
    let workflow = sandbox.read(".github/workflows/ci.yml");
    let is_code = |line: &&str| !line.trim().is_empty() && !line.trim().starts_with('#');
    (report, workflow.lines().filter(is_code).map(String::from).collect())
}

#[test]
fn a_comment_changes_no_move() {
    let by_script = "      - run: bash ci/test.sh";
    let in_docker = "      - env: {TOKEN: a}\n        run: |\n          COMMENT\n          docker run \"$IMAGE\" make";
    let with_python =
        "      - uses: actions/setup-python@v5\n        with: {python-version: '3.12'}\n      - run: bash ci/test.sh";
    let jobs = [
        (by_script, "python -c 'import model; model.from_pretrained(1)'", "HF_HOME"),
        (by_script, "python train.py; lscpu", "container"),
        (in_docker, "", "python:3.12"),
        (with_python, "pytest", "container"),
    ];
    for (steps, script, written) in jobs {
        let (report, lines) = migrated(steps, script, "#");
        assert!(lines.iter().any(|line| line.contains(written)), "{report}");
        assert_eq!(migrated(steps, script, COMMENT), (report, lines), "{steps}");
    }
}
