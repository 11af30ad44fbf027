//! Where a name is declared, a script is kept, or a label is defined.

use osdc_analysis::Context;
use osdc_graph::{File, Origin, Reference, Role, normalize};
use osdc_syntax::Span;
use osdc_syntax::yaml::{Entry, Node};

use crate::cursor::{Cursor, run_at, word_at};

pub fn definition<'a>(cx: &Context<'a>, file: &'a File<'a>, offset: u32) -> Option<Span> {
    let cursor = Cursor::new(file, offset)?;
    let name = cursor.scalar.text;
    if let Some(reference) = cursor.reference() {
        return of_reference(cx, &cursor, reference);
    }
    match (cursor.is_key, *cursor.keys.last()?) {
        (true, "with") => Some(cursor.callee(cx)?.input(name)?.name.span),
        (true, "secrets") => Some(cursor.callee(cx)?.secret(name)?.name.span),
        (false, "needs") => Some(file.workflow()?.job(name)?.id.span),
        (false, "uses") => file.uses().find(|uses| uses.scalar.span == cursor.scalar.span)?.file().map(Span::start_of),
        (false, _) => of_path(cx, &cursor).or_else(|| of_label(cx, &cursor)),
        _ => None,
    }
}

/// A path may start at the step's folder, at the root, or at the folder of the action.
fn of_path<'a>(cx: &Context<'a>, cursor: &Cursor<'a>) -> Option<Span> {
    let text = cursor.file.text;
    let word = &text[run_at(text, cursor.at.start as usize, "-_./")];
    let own = cursor.step.and_then(|step| step.node.get("working-directory"));
    let working = own.or(cursor.job.and_then(|job| job.default_folder)).and_then(Node::literal);
    let of_action = cursor.file.action().and_then(|_| cursor.file.path.strip_suffix(cursor.file.name()));
    // After a variable, as in `$GITHUB_WORKSPACE/ci/test.sh`, the path is what follows the first slash.
    let after_variable = word.split_once('/').map(|(_, rest)| rest);
    let paths = [Some(word), after_variable].into_iter().flatten().filter(|path| path.contains(['/', '.']));
    let folders = [working, Some("."), of_action];
    let mut places =
        paths.flat_map(|path| folders.iter().flatten().filter_map(move |it| normalize(&format!("./{it}/{path}"))));
    places.find_map(|path| cx.project.open(&Origin::Local, &path, Role::Script)).map(|file| Span::start_of(file.id))
}

/// The word itself, or else the label that a `runs-on` comes to.
fn of_label<'a>(cx: &Context<'a>, cursor: &Cursor<'a>) -> Option<Span> {
    let word = &cursor.file.text[word_at(cursor.file.text, cursor.at.start as usize)];
    cx.definition_of_label(word).or_else(|| {
        let job = cursor.job.filter(|job| job.runs_on.is_some_and(|node| node.span().contains(cursor.at)))?;
        cx.with_plan(cursor.file.workflow()?, |cx, plan| {
            let own = plan.runs.iter().filter(|run| run.leg.job.id.span == job.id.span);
            own.filter_map(|run| run.known_label).find_map(|label| cx.definition_of_label(label))
        })
    })
}

fn of_reference<'a>(cx: &Context<'a>, cursor: &Cursor<'a>, reference: &Reference<'a>) -> Option<Span> {
    let [context, name, rest @ ..] = reference.path else { return None };
    // On the owner's name, it is the owner that is meant rather than its output.
    let output = rest.get(1).filter(|_| cursor.at.start > reference.place_of(name).span().end);
    let among = |outputs: Option<&[Entry<'a>]>| {
        output.zip(outputs).and_then(|(output, all)| all.iter().find(|it| it.key.is(output.text))).map(|it| it.key.span)
    };
    match context.text.to_ascii_lowercase().as_str() {
        "inputs" => cursor.own_interfaces().find_map(|it| it.input(name.text)).map(|input| input.name.span),
        "secrets" => cursor.own_interfaces().find_map(|it| it.secret(name.text)).map(|secret| secret.name.span),
        "needs" | "jobs" => {
            let job = cursor.file.workflow()?.job(name.text)?;
            among(cx.project.job_outputs(job)).or(Some(job.id.span))
        }
        "steps" => {
            let step = cursor.steps().iter().find(|step| step.id.is_some_and(|id| id.is(name.text)))?;
            among(cx.project.action(step).map(|action| action.interface.outputs)).or(step.id.map(|id| id.span))
        }
        "matrix" => cursor.job?.matrix_keys().find(|key| key.is(name.text)).map(|key| key.span),
        "env" => {
            let owners = [cursor.step.map(|step| step.node), cursor.job.map(|job| job.node), cursor.file.root()];
            owners.into_iter().flatten().find_map(|it: Node<'a>| it.get("env")?.entry(name.text)).map(|it| it.key.span)
        }
        _ => None,
    }
}
