//! From the script workflow for EC2 to the one for OSDC.

use osdc_contract::ScriptWorkflows;
use osdc_fleet::{Arch, Fleet};
use osdc_graph::{Level, Uses};
use osdc_syntax::edit::New;

use super::address::{self, NameExpansion};
use super::permissions::{ID_TOKEN, grant};
use super::scene::Scene;
use super::{differences, labels, needs, settings, signs, twins};
use crate::LabelSource;
use crate::work::{Progress, Stop, Work, hold};

pub(super) fn migrate<'a>(work: &mut Work<'a>, uses: &Uses<'a>, scene: &Scene<'_, 'a>) -> Progress {
    let (cx, job) = (work.cx, work.job);
    let (ScriptWorkflows { first, osdc, .. }, call) =
        (&cx.contract.script_workflows, &cx.contract.migration.script_call);
    match choose_runner(work, uses, scene) {
        // It has moved already, wherever its label comes from.
        Err(_) if uses.is(osdc) && !labels::has_ec2_label(&cx, scene, job) => return Err(Stop::Skip(None)),
        chosen => chosen?,
    }
    if !uses.is(osdc) && needs::tries_changes_to(work, uses) {
        return hold(format!("it tries changes to `{}`, which it would no longer call", uses.short_name()));
    }
    differences::review(work, scene)?;
    let image = job.input(&cx.names().image).and_then(|entry| entry.value.scalar());
    if uses.is(first) && image.is_none() {
        work.gaps.push(format!(
            "the default image of `{first}` is too old for a pod, so check that the script works in that of `{osdc}`"
        ));
    }
    if let Some(git_ref) = uses.git_ref().filter(|git_ref| *git_ref != call.git_ref && !uses.is(osdc)) {
        return hold(format!("`{}` may have no `{osdc}` at `{git_ref}`", cx.contract.repositories.shared));
    }
    if let Some(input) = call.host_only.iter().find(|input| job.input(input).is_some()) {
        return hold(format!("it sets `{input}`, and a pod gets the driver of its node"));
    }
    let gpus = job.input(&cx.names().gpu_type).map(|entry| scene.values(job, entry.value)).unwrap_or_default();
    if let Some(gpu) = gpus
        .iter()
        .find(|gpu| cx.contract.migration.partner_gpus.iter().any(|it| it.eq_ignore_ascii_case(&gpu.shown())))
    {
        return hold(format!("it is for `{gpu}`, which `{osdc}` does not set up"));
    }
    if !uses.is(osdc) {
        let start = uses.scalar.text.find(uses.name).unwrap_or_default() + uses.name.len() - uses.short_name().len();
        let name = uses.scalar.at((start..start + uses.short_name().len()).into());
        work.change(format!("call `{osdc}`"), [work.editor().replace_part(name, osdc)])?;
    }
    if let Some(image) = image {
        let values = scene.values(job, osdc_syntax::yaml::Node::Scalar(image));
        match address::of(work, scene, &NameExpansion::of_call(work, scene), image.text.trim(), &values)? {
            Some(address) => work.change(
                format!("run in `{address}`"),
                [cx.set_input(job, &cx.names().image, New::Text(address.clone()))],
            )?,
            None => twins::equip(work, scene, &values, &call.tools)?,
        }
    }
    if image.is_none() && scene.labels(job).iter().any(|it| cx.catalogue.arch(&it.shown()) == Some(Arch::Arm)) {
        work.gaps.push(format!("the default image of `{osdc}` is for x86; pass a `{}` for Arm", cx.names().image));
    }
    settings::apply(work, scene)?;
    signs::review(work, scene);
    work.drop_inputs(&call.dropped.iter().map(String::as_str).collect::<Vec<_>>())?;
    grant(work, &[ID_TOKEN, ("contents", Level::Read)])
}

fn choose_runner<'a>(work: &mut Work<'a>, uses: &Uses<'a>, scene: &Scene<'_, 'a>) -> Progress {
    let (cx, job, osdc) = (work.cx, work.job, &work.cx.contract.script_workflows.osdc);
    let (input, asked, source) = (&cx.names().runner, scene.labels(job), &scene.request.labels);
    let is_on_osdc = !asked.is_empty() && asked.iter().all(|label| cx.catalogue.fleet(&label.shown()) == Fleet::Osdc);
    match job.input(input) {
        Some(_) if is_on_osdc && !uses.is(osdc) => Ok(()),
        Some(runner) => labels::relabel(work, scene, runner).map(drop),
        None if uses.is(osdc) => Err(Stop::Skip(None)),
        None => {
            let (default, migration) = (&cx.contract.migration.script_call.default_runner, &cx.contract.migration);
            let (prefix, name) = work.runner_for(default, &source.translate(&cx, default));
            // The callee's own default is what the built-in mapping gives.
            if matches!(source, LabelSource::Repository)
                && prefix == cx.contract.prefixes.usual
                && migration.labels.get(default) == Some(&name)
            {
                return Ok(());
            }
            work.change(
                format!("run on `{prefix}{name}`"),
                [cx.set_input(job, input, New::Text(prefix.clone() + &name))],
            )
        }
    }
}
