use osdc_analysis::Context;
use osdc_analysis::evidence::{Evidence, key_span};
use osdc_analysis::pipeline::test_matrix::{Defective, MatrixDefect, defects, row_without_runner};
use osdc_flow::Plan;
use osdc_report::Finding;

const NO_TESTS: &str = "the job that loads it fails, and no test runs";

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    findings.extend(defects(cx, plan).into_iter().map(|defective| report(cx, defective)));
    let runner = &cx.names().runner;
    for run in plan.runs.iter().filter(|run| !run.scenario.is_speculative()) {
        let Some(piece) = row_without_runner(cx, plan, run) else { continue };
        let finding =
            Finding::error(cx.blame(run.leg, Some(piece)), format!("this row of the test matrix has no `{runner}`"))
                .related(key_span(run.leg.job, &["runs-on"]), "the test takes its label from the row")
                .in_run(run, run.scenario)
                .consequence("the row's job has no label, and cannot start")
                .help(format!("add `{runner}` to the row"));
        findings.push(finding);
    }
}

fn report<'a>(cx: &Context<'a>, Defective { leg, defect, piece, original }: Defective<'a>) -> Finding {
    let (span, keys) = (cx.blame(leg, piece), &cx.contract.builds);
    let of = |config: &str| if config.is_empty() { "the test matrix".to_owned() } else { format!("`{config}`") };
    let every_shard = format!("give each `{}` from 1 to `{}` a row", keys.shard, keys.shards);
    match defect {
        MatrixDefect::Syntax(cause) => Finding::error(span, "the test matrix does not parse")
            .label(cause)
            .consequence(NO_TESTS)
            .help("look for a missing comma, quote or bracket before this"),
        MatrixDefect::GluedKey(key) => Finding::error(span, format!("`{key}` is read as one key, with no value"))
            .consequence("the matrix is loaded as YAML, so it lacks the key that was meant")
            .help("put a space after the colon"),
        MatrixDefect::NoInclude => Finding::error(span, "the test matrix has no `include`")
            .consequence("only the rows under `include` are kept, so no test runs")
            .help("write `{ include: [ … ] }`"),
        MatrixDefect::MissingShards { config, missing, count } => {
            let list = missing.iter().take(8).map(u32::to_string).collect::<Vec<_>>().join(", ");
            let list = if missing.len() > 8 { format!("{list} and more") } else { list };
            let noun = if missing.len() == 1 { "shard" } else { "shards" };
            Finding::error(span, format!("{} lacks {noun} {list} of {count}", of(&config)))
                .consequence("the tests that fall to a missing shard never run, and the workflow still passes")
                .help(every_shard)
        }
        MatrixDefect::ShardOutOfRange { config, shard, count } => {
            Finding::error(span, format!("{} has no shard {shard}, as `{}` is {count}", of(&config), keys.shards))
                .consequence("the row has no share of the tests")
                .help(every_shard)
        }
        MatrixDefect::RepeatedRow => Finding::warning(span, "this row of the test matrix is written twice")
            .related(original, "first here")
            .consequence("the same tests run twice on the same kind of runner")
            .help("remove it"),
    }
}
