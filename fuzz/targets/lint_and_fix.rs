//! Any workflow, beside the example's shared ones, can be linted, reported, planned, fixed, migrated and edited.
//! A second YAML reader judges what the fixes and migrations write.

#![no_main]

use osdc_flow::EventFilter;
use osdc_graph::{File, MemorySources, Origin, Sources};
use osdc_analysis::{Config, Context, Setup};
use osdc_edit::{Draft, Fixer, JobKey};
use osdc_lints::{Selection, rule_infos};
use osdc_migrate::{LabelSource, JobOutcome, Playbook, Request};
use osdc_report::{Format, Look, Report, Safety, Severity};
use osdc_survey::{Query, Survey};
use yaml_serde::Value;

const PATH: &str = ".github/workflows/ci.yml";

macro_rules! example {
    ($($path:literal),*) => { [$(($path, include_str!(concat!("../../examples/dial-up/", $path)))),*] };
}

const SHARED: [(&str, &str); 4] = example![
    ".github/arc.yaml",
    ".github/workflows/_linux-build.yml",
    ".github/workflows/_linux-test.yml",
    ".github/workflows/_runner-determinator.yml"
];

fn assert_is_text(output: &str) {
    assert!(!output.contains(|c: char| c.is_control() && !"\n\t\r".contains(c)), "{output:?}");
    assert!(!output.contains("##[") && output.lines().all(|line| !line.trim_start().starts_with("::")), "{output}");
}

/// The rules that have an error or a warning.
fn loud_rules(sources: &dyn Sources, setup: &Setup) -> Vec<&'static str> {
    let selection = Selection::new(&Config::default()).unwrap();
    let targets = osdc_analysis::Targets(vec![PATH.to_owned()]);
    let findings = Context::with(sources, setup, |cx| osdc_lints::lint(cx, &selection, &targets).findings);
    findings.iter().filter(|it| it.severity > Severity::Note).map(|it| it.rule).collect()
}

/// A job must read as it did unless it was named, or exchanges outputs with one that was. The others keep their rows,
/// and gain no step but a role's.
fn judge(sources: &dyn Sources, draft: &Draft<'_>, setup: &Setup, changed: &[&JobKey], is_whole: bool) {
    let Some(rewrite) = draft.rewrites().into_iter().find(|it| it.path == PATH) else { return };
    if is_whole {
        let known = loud_rules(sources, setup);
        assert!(loud_rules(draft.sources(), setup).iter().all(|rule| known.contains(rule)), "a new finding");
    }
    let read = |text: &str| yaml_serde::from_str::<Value>(text.trim_start_matches('\u{feff}'));
    let Ok(before) = read(&rewrite.before) else { return };
    let after = read(&rewrite.after).expect("YAML that is as valid as it was");
    // A block at the end of a file gains a line break when something is added below it.
    let same = |a: &Value, b: &Value| a == b || format!("{a:?}").replace("\\n\"", "\"") == format!("{b:?}").replace("\\n\"", "\"");
    let is_named = |name: &str| changed.iter().any(|key| key.job.as_deref().is_none_or(|job| job.eq_ignore_ascii_case(name)));
    let needs = |name: &str| -> Vec<String> {
        let needs = &after["jobs"][name]["needs"];
        needs.as_sequence().into_iter().flatten().chain([needs]).filter_map(Value::as_str).map(str::to_lowercase).collect()
    };
    let is_needed = |name: &str| changed.iter().filter_map(|key| key.job.as_deref()).any(|job| needs(job).contains(&name.to_lowercase()));
    for (id, old) in before["jobs"].as_mapping().into_iter().flatten() {
        let (Some(name), new) = (id.as_str(), &after["jobs"][id]) else { continue };
        let reads = |job: &str| format!("{old:?}").contains(&format!("needs.{job}."));
        if !is_named(name) && !is_needed(name) && !changed.iter().filter_map(|key| key.job.as_deref()).any(reads) {
            assert!(same(old, new), "`{name}` was changed unasked:\n{}", rewrite.after);
        }
        let steps = |job: &Value| job["steps"].as_sequence().map_or(0, |all| all.iter().filter(|it| it["name"] != "Assume an AWS role").count());
        let axes = |job: &Value| -> Vec<_> {
            let matrix = job["strategy"]["matrix"].as_mapping().into_iter().flatten();
            matrix.map(|(_, values)| values.as_sequence().map(Vec::len)).collect()
        };
        // A fix may have mended the spelling of either key.
        let has_its_steps = old["steps"].is_null() || steps(new) <= steps(old);
        let has_its_rows = old["strategy"]["matrix"].is_null() || axes(new) == axes(old);
        assert!(has_its_steps && has_its_rows, "`{name}` has another shape:\n{}", rewrite.after);
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut sources = MemorySources::default();
    SHARED.into_iter().for_each(|(path, text)| sources.insert(None, path, text));
    sources.insert(None, PATH, data);
    sources.insert(None, ".ci/docker/build.sh", "");
    let setup = Setup { name: "pytorch/pytorch".parse().ok(), ..Setup::default() };
    let selection = Selection::new(&Config::selecting(&["all"])).unwrap();
    let wanted = |file: &File<'_>| file.path == PATH;

    let targets = &osdc_analysis::Targets(vec![PATH.to_owned()]);

    let is_readable = Context::with(&sources, &setup, |cx| {
        let outcome = osdc_lints::lint(cx, &selection, targets);
        let report = Report { files: &cx.files(), findings: &outcome.findings, summary: &outcome.summary, rules: rule_infos };
        for format in [Format::Pretty, Format::Short] {
            assert_is_text(&report.render(format, Look { color: false, width: 80 }));
        }
        report.render(Format::Json, Look { color: false, width: 80 });
        cx.project.find(&Origin::Local, PATH).is_some_and(|file| file.workflow().is_some())
    });

    // The length picks the task, so that each run stays short.
    let mut draft = Draft::new(&sources);
    match data.len() % 7 {
        _ if !is_readable => {}
        task @ (0 | 1) => {
            let up_to = if task == 0 { Safety::Unsafe } else { Safety::Safe };
            let fixer = Fixer { setup: &setup, selection: &selection, targets, baseline: None, up_to };
            let applied = fixer.fix(&mut draft).applied;
            judge(&sources, &draft, &setup, &applied.iter().map(|it| &it.place).collect::<Vec<_>>(), true);
            assert!(applied.is_empty() || fixer.fix(&mut draft).applied.is_empty(), "the fixes do not settle");
        }
        task @ (2..5) => {
            let playbook = if task == 2 { Playbook::DialUp } else { Playbook::Container };
            let request = Request { playbook, wanted: &wanted, jobs: &[], labels: LabelSource::Repository, comment: true };
            let Ok((draft, report)) = osdc_migrate::migrate(&sources, &setup, &request) else { return };
            assert_is_text(&report.to_string());
            let changed: Vec<_> = report.jobs().filter(|it| !it.changes.is_empty()).map(|it| &it.key).collect();
            judge(&sources, &draft, &setup, &changed, report.jobs().all(|it| it.outcome != JobOutcome::Unfinished));
        }
        5 => Context::with(&sources, &setup, |cx| {
            let survey = Survey::new(cx, &Query { wants: &wanted, with_reusable: true, jobs: &[], filter: EventFilter::default() });
            [survey.table(), survey.markdown(), survey.mermaid()].iter().for_each(|output| assert_is_text(output));
        }),
        _ => Context::with(&sources, &setup, |cx| {
            let file = cx.project.find(&Origin::Local, PATH).unwrap();
            let offset = file.text.floor_char_boundary(data.iter().map(|byte| usize::from(*byte)).sum::<usize>() % data.len());
            osdc_assist::hover(cx, file, offset as u32);
            osdc_assist::definition(cx, file, offset as u32);
            osdc_assist::completions(&sources, &setup, PATH, file.text, offset);
        }),
    }
});
