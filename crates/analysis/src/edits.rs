//! Edits to jobs, shared by fixes and migrations.

use osdc_graph::{Job, Origin, Permissions, Project, Step, Target, Uses, Workflow};
use osdc_syntax::edit::{Edit, Editor, New};
use osdc_syntax::yaml::{Entry, Node, Scalar};

use crate::Context;

impl<'a> Context<'a> {
    /// Where callers keep each input of the playbook: after the last of these. The rest go at the end.
    fn neighbours(&self, input: &str) -> Vec<&'a str> {
        let names = self.names();
        let toolchain = [&*names.lane, &names.python, &names.compiler, &names.cuda];
        match toolchain.iter().position(|name| *name == input) {
            Some(index) => toolchain[..index].to_vec(),
            None if input == names.hash => vec![&names.image_name],
            None if input == names.prefix => vec![&names.environment],
            None => Vec::new(),
        }
    }

    pub fn set_input(&self, job: &Job<'a>, name: &str, value: New) -> Option<Edit> {
        let editor = self.editor_at(job.id.span);
        match job.with.filter(|with| with.is_mapping()) {
            Some(with) => editor.set(with, &self.neighbours(name), name, &value),
            None => editor.set(job.node, &["uses", "needs"], "with", &New::map([(name, value)])),
        }
    }

    /// Gives nothing for a step that is not in the job's own list.
    pub fn remove_step(&self, job: &Job<'a>, step: &Step<'a>) -> Option<Edit> {
        let list = job.node.get("steps")?;
        let index = list.items().iter().position(|item| item.span() == step.node.span())?;
        self.editor_at(job.id.span).remove_item(list, index)
    }
}

/// A step of plain shell that works before the job's checkout, when the job's own folder and shell may not be there.
pub fn early_step(job: &Job<'_>, name: &str, script: &str) -> New {
    let folder = job.default_folder.map(|_| ("working-directory", New::text(".")));
    let shell = job.default_shell.map(|_| ("shell", New::text("sh")));
    New::map([("name", New::text(name)), ("run", New::text(script))].into_iter().chain(folder).chain(shell))
}

/// Removes an entry of the `with` of a job or a step, and `with` itself if that empties it.
pub fn remove_input<'a>(editor: Editor<'_, 'a>, owner: Node<'a>, entry: &Entry<'a>) -> Option<Edit> {
    remove_inputs(editor, owner, &[entry]).pop().flatten()
}

pub fn remove_inputs<'a>(editor: Editor<'_, 'a>, owner: Node<'a>, entries: &[&Entry<'a>]) -> Vec<Option<Edit>> {
    remove_under(editor, owner, "with", entries)
}

/// Removes entries of the mapping at `key`, and the key itself if that empties it.
pub fn remove_under<'a>(
    editor: Editor<'_, 'a>,
    owner: Node<'a>,
    key: &str,
    entries: &[&Entry<'a>],
) -> Vec<Option<Edit>> {
    match owner.entry(key).filter(|_| !entries.is_empty()) {
        Some(all) if all.value.entries().len() == entries.len() => vec![editor.remove(owner, all)],
        Some(all) => editor.remove_all(all.value, entries),
        None => Vec::new(),
    }
}

pub fn add_need<'a>(editor: Editor<'_, 'a>, job: &Job<'a>, need: &str) -> Option<Edit> {
    match job.node.entry("needs") {
        Some(needs) => editor.append_name(job.node, needs, need),
        None => editor.insert(job.node, &["name", "uses", "runs-on"], "needs", &New::text(need)),
    }
}

/// Grants scopes to one job, keeping all that the job has now.
pub fn grant<'a>(
    editor: Editor<'_, 'a>,
    workflow: &Workflow<'a>,
    job: &Job<'a>,
    scopes: &[(&str, &str)],
) -> Vec<Option<Edit>> {
    let level = |(scope, level): &(&str, &str)| ((*scope).to_owned(), New::text(*level));
    match (job.permissions(), workflow.permissions()) {
        (Some(Permissions(own)), _) if !own.value.entries().is_empty() => {
            scopes.iter().map(|(scope, level)| editor.set(own.value, &[], scope, &New::text(*level))).collect()
        }
        (own, inherited) => match own.or(inherited).map(|block| block.0.value) {
            // `read-all` cannot be written out scope by scope.
            Some(Node::Scalar(_)) => vec![None],
            block => {
                let written = block.map(|block| {
                    block.entries().iter().filter_map(|it| Some((it.key.text, it.value.text()?))).collect()
                });
                let mut kept: Vec<(&str, &str)> = written.unwrap_or(vec![("contents", "read")]);
                kept.retain(|(scope, _)| !scopes.iter().any(|granted| granted.0 == *scope));
                let block = New::Map(scopes.iter().chain(&kept).map(level).collect());
                vec![editor.set(job.node, &["name", "uses", "runs-on", "needs", "if"], "permissions", &block)]
            }
        },
    }
}

/// Whether the checkouts of other repositories before a step have one ref in all runs, as an action's full name must.
pub fn has_fixed_refs<'a>(cx: &Context<'a>, step: &Step<'a>) -> bool {
    let file = cx.file_at(step.head());
    let is_default_only = |name: &str| {
        let default = file.interface().and_then(|it| it.input(name)?.default?.literal());
        let mut passed = cx.project.callers_of(file).filter_map(|(_, call)| call.input(name));
        default.is_some() && passed.all(|entry| entry.value.literal() == default)
    };
    let is_fixed = |git_ref: &Scalar<'a>| match git_ref.template().map(|it| it.sole().and_then(|it| it.path())) {
        None => true,
        Some(Some([context, name])) if context.is("inputs") => is_default_only(name.text),
        Some(Some([context, _])) => context.is("env"),
        Some(_) => false,
    };
    let earlier = cx.steps_beside(file, step.head()).into_iter().filter(|it| it.head() < step.head());
    let is_its_checkout = |checkout: &&Step<'a>| {
        let folder =
            checkout.input("path").and_then(|it| it.value.literal()).unwrap_or_default().trim_start_matches("./");
        checkout.is("checkout")
            && checkout.input("repository").is_some()
            && step.uses.as_ref().is_some_and(|it| it.scalar.text.trim_start_matches("./").starts_with(folder))
    };
    earlier.filter(is_its_checkout).filter_map(|it| it.input("ref")?.value.scalar()).all(is_fixed)
}

/// How to name a relative action in full, on its repository's default branch.
pub fn absolute_action(project: &Project<'_>, uses: &Uses<'_>) -> Option<String> {
    let (origin, folder) = match uses.target() {
        Target::File(file) => {
            (&project.file(*file).origin, project.file(*file).path.rsplit_once('/').map_or("", |it| it.0))
        }
        Target::Unavailable { remote, path } => return Some(format!("{}/{path}@{}", remote.repo, remote.git_ref)),
        Target::Missing { .. } | Target::Opaque => return None,
    };
    let (repo, git_ref) = match origin {
        Origin::Local => (project.name.as_ref()?, "main"),
        Origin::Remote(remote) => (&remote.repo, remote.git_ref.as_str()),
    };
    Some(format!("{}@{git_ref}", format!("{repo}/{folder}").trim_end_matches('/')))
}
