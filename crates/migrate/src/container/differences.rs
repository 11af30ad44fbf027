//! What the script workflow for OSDC does otherwise than the one for EC2, as far as it bears on one call.

use osdc_contract::Program;
use osdc_graph::Level;
use osdc_steps::Unwrapped;
use osdc_syntax::shell::{Script, Word, WordPart};

use super::permissions::ID_TOKEN;
use super::scene::Scene;
use super::{docker, needs};
use crate::work::{Progress, Work, hold};

pub(super) fn review<'a>(work: &mut Work<'a>, scene: &Scene<'_, 'a>) -> Progress {
    let (cx, job) = (work.cx, work.job);
    let call = &cx.contract.migration.script_call;
    let input = job.input(&cx.names().script).and_then(|it| it.value.scalar());
    let script = input.map(Script::parse).unwrap_or_default();
    let commands = work.written_commands(&script);
    for deed in needs::docker_commands(work, scene) {
        docker::refuse(work, &deed)?;
    }
    // Without the callee there is nothing to follow the script with.
    let mut unseen = commands.iter().filter(|_| scene.runs(job).is_empty());
    if let Some(command) = unseen.find(|it| it.phrase_with(|it| it.container_client).is_some()) {
        let phrase = format!("{} {}", command.program(), command.word(1));
        return hold(format!("its script runs `{}`, and a pod has no Docker daemon", phrase.trim_end()));
    }
    review_token(work, scene, &commands)?;
    let is_on = |input: &str| job.input(input).map(|it| it.value.bool() != Some(false));
    if job.input(&cx.names().script_in_image).is_some_and(|it| it.value.bool() != Some(true)) {
        work.remarks.push("its script ran on the machine itself, and now runs in the image".to_owned());
    }
    let text = input.map(|scalar| scalar.text).unwrap_or_default();
    if scene.is_open_to_forks(job, None) {
        let files = needs::script_files(work, scene);
        let has_docs = needs::mentions(work, &files, &call.docs_variable);
        let uploads = [("docs", has_docs), ("artifacts", is_on(&call.uploads_to_s3) == Some(true))];
        for (what, _) in uploads.into_iter().filter(|(_, is_made)| *is_made) {
            work.remarks.push(format!(
                "on a pull request from a fork, the upload of its {what} to S3 fails for want of a role"
            ));
        }
    }
    review_mounts(work, scene, (text, &script));
    Ok(())
}

fn review_token<'a>(work: &mut Work<'a>, scene: &Scene<'_, 'a>, written: &[Unwrapped<'_>]) -> Progress {
    const MAX_NAMED: usize = 4;
    let (contract, mut lowered) = (work.cx.contract, lowered_scopes(work));
    let osdc = &contract.script_workflows.osdc;
    // Without the callee, the script's own words are all that there is to go by.
    let phrase_with = |fact: &dyn Fn(&Program) -> bool| {
        let reached = needs::commands(work, scene, |it| it.usages(contract).find(|usage| fact(usage.record)));
        let written = written.iter().find_map(|it| it.phrase_with(fact));
        written.or(reached.first().map(|deed| deed.value.phrase)).map(String::from)
    };
    let is_lost = |scope: &String| lowered.contains(&format!("{scope}: write"));
    if is_lost(&contract.token.push) && phrase_with(&|it| it.pushes).is_some() {
        return hold(format!("its script pushes, and `{osdc}` lowers its token to `contents: read`"));
    }
    for scope in lowered.iter().filter_map(|it| it.strip_suffix(": write")) {
        if let Some(phrase) = phrase_with(&|it| it.scopes.iter().any(|own| own == scope)) {
            return hold(format!("its script runs `{phrase}`, and `{osdc}` takes `{scope}: write` from its token"));
        }
    }
    if lowered.len() > MAX_NAMED {
        work.remarks.push(format!("`{osdc}` leaves its token only `id-token: write` and `contents: read`"));
        lowered.clear();
    }
    work.remarks
        .extend((!lowered.is_empty()).then(|| format!("`{osdc}` takes `{}` from its token", lowered.join("` and `"))));
    Ok(())
}

/// A path that only extends a search path is found or not without harm, and is worth no more than a remark.
fn review_mounts<'a>(work: &mut Work<'a>, scene: &Scene<'_, 'a>, own: (&str, &Script)) {
    let cx = work.cx;
    let files =
        needs::script_files(work, scene).into_iter().map(|it| (format!("`{}`", it.path), it.text, &**it.script()));
    let scripts: Vec<_> = [("its script".to_owned(), own.0, own.1)].into_iter().chain(files).collect();
    let checkout = cx.project.name.as_ref().map(|name| (format!("/{name}"), format!("$GITHUB_WORKSPACE/{name}")));
    for (mount, place) in cx.contract.migration.script_call.mounts.clone().into_iter().chain(checkout) {
        for (name, _, script) in
            scripts.iter().filter(|(_, text, _)| text.to_lowercase().contains(&mount.to_lowercase()))
        {
            let is_start = |word: &&Word| needs::names_folder(word.prefix(), &mount);
            let is_listed = |word: &&Word| {
                word.parts.iter().filter_map(WordPart::literal).any(|it| it.contains(&format!(":{mount}/")))
            };
            let (words, line) =
                (script.words(), format!("{name} uses `{mount}`, which is no longer mounted; write `{place}`"));
            if words.iter().any(is_start) {
                work.gaps.push(line);
            } else if words.iter().any(is_listed) {
                work.remarks.push(line);
            }
        }
    }
}

/// The callee's own `permissions` replace the caller's.
fn lowered_scopes(work: &Work<'_>) -> Vec<String> {
    let mut callees = work.job.uses.iter().filter_map(|uses| {
        let origin = &work.cx.project.file(uses.file()?).origin;
        let path = format!("{}/{}", osdc_graph::WORKFLOW_FOLDER, work.cx.contract.script_workflows.osdc);
        work.cx.project.open(origin, &path, osdc_graph::Role::Workflow)?.workflow()
    });
    let declared = callees.next().map(|callee| callee.jobs.first().and_then(|job| callee.permissions_of(job)));
    let kept = |scope: &str| match declared {
        Some(block) => block.map_or(Level::Write, |block| block.level(scope)),
        None => [ID_TOKEN, ("contents", Level::Read)].iter().find(|it| it.0 == scope).map_or(Level::None, |it| it.1),
    };
    let granted = work.workflow.permissions_of(work.job).map(|block| block.requests()).unwrap_or_default();
    let lowered = granted.into_iter().filter(|(scope, level, _)| *level > kept(scope));
    lowered.map(|(scope, level, _)| format!("{scope}: {}", level.as_str())).collect()
}
