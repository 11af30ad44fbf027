//! Random `docker` steps are run before and after `migrate`, with a stub for Docker, and must do the same.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::{Sandbox, WORKFLOW, files_under};

/// Runs the command as a container would: in `/` or in the mounted folder, with only the variables that it is given.
const DOCKER: &str = r#"#!/bin/bash
verb=$1; shift; variables=(); folder=/; input=/dev/null
[ "$verb" = exec ] && source "$STATE"
while [[ $1 == -* ]]; do
  case $1 in
    -e) [[ $2 == *=* ]] && variables+=("$2") || variables+=("$2=${!2}"); shift ;;
    -v) mounted=${2%%:*}; shift ;;
    -w) folder=$mounted; shift ;;
    -i) input=/dev/stdin ;;
    -d) is_detached=1 ;;
    --name | --gpus | --cap-add) shift ;;
  esac
  shift
done
case $verb in
  pull) [ "$1" = python:3.12 ]; exit ;;
  stop | rm) exit ;;
esac
if [ -n "$is_detached" ]; then declare -p variables folder mounted > "$STATE" 2> /dev/null; echo 4fe2; exit 0; fi
shift
cd "$folder" && exec env -i PATH="$PATH" LOG="$LOG" "${variables[@]}" "$@" < "$input"
"#;

/// Stands for any program: notes how it was run, prints something, and fails if it is asked to.
const MAKE: &str = r#"#!/bin/bash
echo "in ${PWD##*/work} with A=$A B=$B, given $(cat): $(printf '[%s]' "$@")" >> "$LOG"
echo "made $*"
[ "$1" != fail ]
"#;

fn pick(choices: &'static [&'static str]) -> impl Strategy<Value = &'static str> {
    select(choices)
}

fn script() -> impl Strategy<Value = String> {
    let mount = pick(&["", "-v \"$PWD:/src\" -w /src", "-v \"$GITHUB_WORKSPACE:/src\" -w /src", "-v \"$PWD:/src\""]);
    let options =
        pick(&["", "", "--rm", "-e A=1", "-e 'A=x y' -e B=\"$HOME\"", "-i", "--gpus all", "--cap-add SYS_ADMIN"]);
    let inner =
        pick(&["make", "make fail", "make 'a b' \"$GITHUB_SHA\"", "> out.txt make", "make > out.txt all", "make *"]);
    let lead = pick(&["", "", "cd docs\n", "docker pull python:3.12\n", "docker pull gone:1 || exit 3\n"]);
    let shape = pick(&[
        "RUN",
        "RUN > after.txt",
        "RUN || echo failed > status.txt",
        "said=$(RUN)\necho \"$said\" > said.txt",
        "if RUN; then touch yes; else touch no; fi",
        "echo piped | RUN",
        "RUN\nRUN",
        "id=$(START)\ntest -n \"$id\"\ndocker exec \"$id\" INNER\ndocker rm -f \"$id\"",
        "START > /dev/null\ndocker exec -e B=2 box INNER",
    ]);
    (mount, options, inner, lead, shape).prop_map(|(mount, options, inner, lead, shape)| {
        let run = format!("docker run {mount} {options} python:3.12 {inner}");
        let start = format!("docker run -d --name box {mount} {options} python:3.12");
        format!("{lead}{}\n", shape.replace("RUN", &run).replace("START", &start).replace("INNER", inner))
    })
}

/// The status, what `make` has noted, and the files that are left.
fn outcome(script: &str, has_docker: bool) -> (String, String, Vec<(String, Vec<u8>)>) {
    let sandbox = Sandbox::new();
    for (path, text) in [("bin/make", MAKE), ("work/docs/index.md", ""), ("step.sh", script), ("log", "")] {
        sandbox.write(path, text);
    }
    sandbox.write("bin/docker", if has_docker { DOCKER } else { "#!/bin/sh\nexit 127\n" });
    let output = sandbox.shell(
        r#"chmod +x bin/*; export PATH="$PWD/bin:$PATH" LOG="$PWD/log" STATE="$PWD/state" GITHUB_WORKSPACE="$PWD/work"
        cd work; HOME=/home/ci GITHUB_SHA=abc bash -e ../step.sh < /dev/null > /dev/null; echo $?"#,
    );
    (output.stdout, sandbox.read("log"), files_under(&sandbox.root().join("work")))
}

#[test]
fn a_job_that_moves_does_what_it_did() {
    let mut runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(5), ..Config::default() });
    let scripts: Vec<String> = (0..160).map(|_| script().new_tree(&mut runner).unwrap().current()).collect();
    let job = |(index, script): (usize, &String)| {
        let script = script.replace('\n', "\n          ");
        format!(
            "  j{index}:\n    runs-on: linux.2xlarge\n    steps:\n      - run: |\n          {}\n",
            script.trim_end()
        )
    };
    let sandbox = Sandbox::with_workflow(&format!(
        "on: push\njobs:\n{}",
        scripts.iter().enumerate().map(job).collect::<String>()
    ));
    let output = sandbox.run(&["migrate", "ci.yml", "--to", "container", "--no-comment"]);
    let (report, mut moved) = (output.stdout + &output.stderr, 0);
    let after: yaml_serde::Value = yaml_serde::from_str(&sandbox.read(WORKFLOW)).unwrap();
    for (index, before) in scripts.iter().enumerate().filter(|(index, _)| report.contains(&format!(" j{index}: moved")))
    {
        let new = after["jobs"][format!("j{index}").as_str()]["steps"][0]["run"].as_str().unwrap();
        assert_eq!(outcome(new, false), outcome(before, true), "before:\n{before}\nafter:\n{new}");
        moved += 1;
    }
    assert!(moved >= 60, "only {moved} have moved:\n{report}");
}
