//! The engine on its own: which `note` commands a script reaches, and with which words.

mod generate;
mod judged_by_bash;
mod retries;
mod states;

use osdc_analysis::{Context, Setup};
use osdc_flow::Truth;
use osdc_graph::MemorySources;

/// Where the script stands.
#[derive(Clone, Copy, Debug)]
enum Form {
    Step,
    File,
}

/// What the job's `env` holds.
const VARIABLES: [(&str, &str); 3] = [("MODE", "fast"), ("LIST", "a b c"), ("NONE", "")];

fn sources(script: &str, form: Form) -> MemorySources {
    let run = match form {
        Form::Step => script,
        Form::File => "bash -e ci/run.sh",
    };
    let env: String = VARIABLES.iter().map(|(name, value)| format!("      {name}: '{value}'\n")).collect();
    let workflow = format!(
        "on: push\njobs:\n  job:\n    runs-on: mt-l-x86iavx512-8-64\n    container: python:3.12\n    env:\n{env}    steps:
      - uses: actions/checkout@v4\n      - shell: bash -e {{0}}\n        run: |\n          {}\n",
        run.replace('\n', "\n          ")
    );
    let mut sources = MemorySources::default();
    sources.insert(None, ".github/workflows/ci.yml", workflow);
    sources.insert(None, "ci/run.sh", script);
    sources.insert(None, "ci/library.sh", "greet() { note hello \"$@\"; }\nFROM_LIBRARY=yes\n");
    sources
}

/// Each `note` that may be reached, as its words in brackets. `?` stands for an unknown word, and in front of a
/// command that is not sure to be reached.
fn notes(script: &str, form: Form) -> Vec<String> {
    let of_plan = |cx: &Context<'_>| {
        cx.with_intended_plan(cx.all_workflows()[0], |_, plan| {
            let run = &plan.runs[0];
            let acts = plan.commands(&[run.leg], |it| it.program() == "note").into_iter();
            let describe = |act| {
                let cases =
                    plan.ask(run.scenario, |engine| (engine.takes(run.leg, act), engine.arguments(run.leg, act)));
                let (truth, words) = &cases[0].value;
                let words = words.iter().map(|word| format!("[{}]", word.known().unwrap_or("?".into())));
                let doubt = if *truth == Truth::Yes { "" } else { "?" };
                (*truth != Truth::No).then(|| format!("{doubt}{}", words.collect::<String>()))
            };
            // What a limit has cut off is in doubt.
            let mut processes = plan.commands(&[run.leg], |_| true).into_iter().filter_map(|act| act.process());
            let is_cut =
                processes.any(|it| it.summary.omissions.iter().any(|it| it.reason == osdc_steps::Reason::TooLong));
            acts.filter_map(describe).chain(is_cut.then(|| "?".to_owned())).collect()
        })
    };
    Context::with(&sources(script, form), &Setup::default(), of_plan)
}
