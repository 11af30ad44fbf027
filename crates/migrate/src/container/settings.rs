//! Variables that give a job in a pod what it had on a machine, such as a cache that can be written.

use osdc_analysis::job::JobRuns;
use osdc_contract::{Need, Setting};
use osdc_flow::Command;
use osdc_syntax::edit::New;
use osdc_syntax::yaml::Style;

use super::scene::Scene;
use super::{needs, signs};
use crate::driver::FOLLOW_UPS;
use crate::work::{Progress, Work};

pub(super) fn apply<'a>(work: &mut Work<'a>, scene: &Scene<'_, 'a>) -> Progress {
    let (job, editor) = (work.job, work.editor());
    let script = job.input(&work.cx.names().script).and_then(|it| it.value.scalar());
    let all = work.cx.contract.migration.settings.iter().filter(|it| script.is_some() || it.in_env.is_some());
    let wanted: Vec<&Setting> = all.filter(|setting| is_wanted(work, scene, setting)).collect();
    if wanted.is_empty() {
        return Ok(());
    }
    let files = needs::script_files(work, scene);
    for (variable, place) in wanted.iter().filter_map(|it| Some((&it.variable, it.old_place.as_ref()?))) {
        if needs::mentions(work, &files, place) {
            work.gaps.push(format!("it names `{place}`, and those files are now under `{variable}`"));
        }
    }
    let entries = || wanted.iter().filter_map(|it| Some((it.variable.as_str(), New::text(it.in_env.as_ref()?))));
    let edits = match (script, job.env()) {
        (Some(script), _) => {
            let start = script.text.len() - script.text.trim_start().len();
            let end = if script.style == Style::Literal { "\n" } else { "; " };
            let lines: String =
                wanted.iter().map(|it| format!("export {}={}{end}", it.variable, it.in_script)).collect();
            vec![editor.replace_part(script.at((start..start).into()), &lines)]
        }
        (None, Some(env)) => entries().map(|(name, value)| editor.set(env, &[], name, &value)).collect(),
        (None, None) => vec![editor.insert(job.node, &["runs-on"], "env", &New::map(entries()))],
    };
    let list: Vec<String> = wanted.iter().map(|it| format!("`{}` to {}", it.variable, it.purpose)).collect();
    work.change(format!("set {}", list.join(", and ")), edits)
}

/// A setting does no harm where it is not needed, so what the job may do is enough.
fn is_wanted<'a>(work: &Work<'a>, scene: &Scene<'_, 'a>, setting: &Setting) -> bool {
    // A rule's own fix mends what is written in the workflow.
    let counts = |it: Command<'a>| it.is_in_file() || !FOLLOW_UPS.contains(&setting.rule.as_str());
    let is_met_by_it = |need: &Need| {
        let candidates = |job: &JobRuns<'_, 'a>| {
            needs::needing(job, *need).into_iter().filter(|act| act.command.is_some_and(counts)).collect()
        };
        needs::has_deed(work, scene, candidates, |engine, run, act| {
            engine.need_of(run.leg, act, *need).filter(|(_, variables)| variables.contains(&setting.variable))?;
            engine.unmet(run.leg, act, *need)
        })
    };
    let is_own_choice = work.workflow.env().is_some_and(|env| env.get(&setting.variable).is_some())
        || work.code().contains(&setting.variable);
    scene.lessons.finding(work.key(), &setting.rule).is_some()
        || setting.needs.iter().any(is_met_by_it)
        || !is_own_choice && setting.signs.iter().any(|sign| signs::is_seen(work, scene, sign, counts))
}
