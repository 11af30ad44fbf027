//! Repositories that grow in one direction, to show how time and memory follow.

pub struct Shape {
    pub name: &'static str,
    /// What it is linted with.
    pub arguments: &'static [&'static str],
    /// The body of the job with this index.
    pub job: fn(usize) -> String,
}

const POD: &str = "runs-on: mt-l-x86iavx512-8-64\n    container: python:3.12";

pub const SHAPES: [Shape; 4] = [
    Shape { name: "Jobs that run one script", arguments: &[], job: runs_script },
    Shape { name: "Callers of one workflow", arguments: &[], job: calls_workflow },
    Shape { name: "Jobs that hand on an artifact", arguments: &[], job: hands_on_artifact },
    Shape { name: "Jobs that get a fix", arguments: &["--diff"], job: has_host_path },
];

impl Shape {
    /// Each path with its text.
    pub fn files(&self, size: usize) -> [(&'static str, String); 3] {
        let callee = format!(
            "on: {{workflow_call: {{inputs: {{part: {{type: string}}}}}}}}\njobs:\n  test:\n    {POD}\n    steps:
      - uses: actions/checkout@v4\n      - run: bash ci/test.sh ${{{{ inputs.part }}}}\n"
        );
        let stage = |index| format!("if [ \"$1\" = part-{index} ]; then\n  pytest \"tests/$1\"\nfi\n");
        let jobs: String = (0..size).map(|index| format!("  job-{index}:\n    {}\n", (self.job)(index))).collect();
        [
            (".github/workflows/ci.yml", format!("on: push\njobs:\n{jobs}")),
            (".github/workflows/test.yml", callee),
            ("ci/test.sh", (0..100).map(stage).collect()),
        ]
    }
}

fn runs_script(index: usize) -> String {
    format!("{POD}\n    steps:\n      - uses: actions/checkout@v4\n      - run: bash ci/test.sh part-{index}")
}

fn calls_workflow(index: usize) -> String {
    format!("uses: ./.github/workflows/test.yml\n    with: {{part: part-{index}}}")
}

fn hands_on_artifact(index: usize) -> String {
    let upload = format!("      - uses: actions/upload-artifact@v4\n        with: {{name: part-{index}, path: out}}");
    let Some(last) = index.checked_sub(1) else { return format!("{POD}\n    steps:\n{upload}") };
    let download = format!("      - uses: actions/download-artifact@v4\n        with: {{name: part-{last}}}");
    format!("needs: job-{last}\n    {POD}\n    steps:\n{download}\n{upload}")
}

fn has_host_path(index: usize) -> String {
    format!("{POD}\n    steps:\n      - run: make -C ${{{{ github.workspace }}}} part-{index}")
}
