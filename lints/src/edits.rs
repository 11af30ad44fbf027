//! Edits to jobs, shared by fixes and migrations.

use crate::playbook::USE_ARC;
use osdc_flow::Experiments;
use osdc_graph::{Job, Origin, Permissions, Project, Reference, Target, Uses, Workflow};
use osdc_syntax::edit::{Edit, Editor, New};
use osdc_syntax::yaml::{Entry, Node};

/// Where PyTorch's callers keep each input of the playbook: after the last of these. The rest go at the end.
fn neighbours(input: &str) -> &'static [&'static str] {
    match input {
        "ci-docker-hash" => &["docker-image-name"],
        "runner_prefix" => &["build-environment"],
        "python-version" => &["use-arc"],
        "compiler" => &["use-arc", "python-version"],
        "cuda-version" => &["use-arc", "python-version", "compiler"],
        _ => &[],
    }
}

pub fn set_input<'a>(editor: Editor<'_, 'a>, job: &Job<'a>, name: &str, value: New) -> Option<Edit> {
    match job.with.filter(|with| with.is_mapping()) {
        Some(with) => editor.set(with, neighbours(name), name, &value),
        None => editor.set(job.node, &["uses", "needs"], "with", &New::map([(name, value)])),
    }
}

/// Removes an entry of the `with` of a job or a step, and `with` itself if that empties it.
pub fn remove_input<'a>(editor: Editor<'_, 'a>, owner: Node<'a>, entry: &Entry<'a>) -> Option<Edit> {
    remove_inputs(editor, owner, &[entry]).pop().flatten()
}

pub fn remove_inputs<'a>(editor: Editor<'_, 'a>, owner: Node<'a>, entries: &[&Entry<'a>]) -> Vec<Option<Edit>> {
    match owner.entry("with").filter(|_| !entries.is_empty()) {
        Some(with) if with.value.entries().len() == entries.len() => vec![editor.remove(owner, with)],
        Some(with) => editor.remove_all(with.value, entries),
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

/// Makes a determinator consider `arc`, and all that it considers now.
pub fn consider_arc<'a>(editor: Editor<'_, 'a>, determinator: &Job<'a>) -> Vec<Option<Edit>> {
    let experiments = Experiments::of(determinator);
    let mut edits = Vec::new();
    if experiments.opted_out.iter().any(|name| name == "arc") {
        edits.push(drop_experiment(editor, determinator, "opt_out_experiments", "arc"));
    }
    if let Some(checked) = experiments.checked.as_ref().filter(|checked| !checked.iter().any(|name| name == "arc")) {
        let default = (checked.is_empty() && experiments.considers("lf")).then_some("lf");
        let names: Vec<&str> = ["arc"].into_iter().chain(default).chain(checked.iter().map(String::as_str)).collect();
        edits.push(set_input(editor, determinator, "check_experiments", New::text(names.join(","))));
    }
    edits
}

/// The expression for a prefix that is never an OSDC one.
pub fn ec2_prefix(determinator: &str) -> String {
    format!("needs.{determinator}.outputs.{USE_ARC} != 'true' && needs.{determinator}.outputs.label-type || ''")
}

/// With `arc` on, `label-type` can be `mt-`, under which the label of a job that stays on EC2 does not exist.
pub fn keep_off_osdc<'a>(editor: Editor<'_, 'a>, job: &Job<'a>, determinator: &str) -> Vec<Option<Edit>> {
    let (guarded, stays) =
        (ec2_prefix(determinator), job.input(USE_ARC).is_none_or(|it| it.value.bool() == Some(false)));
    let reads = job
        .references
        .iter()
        .filter(|it| it.output_of("needs").is_some_and(|(of, output)| of.is(determinator) && output.is("label-type")));
    let guard = |read: &Reference<'a>| {
        let is_alone =
            job.expressions.iter().any(|it| it.expr.path().is_some_and(|path| std::ptr::eq(path, read.path)));
        editor.replace_part(read.place(), &if is_alone { guarded.clone() } else { format!("({guarded})") })
    };
    reads.filter(|read| stays && !read.scalar.text.contains(USE_ARC)).map(guard).collect()
}

/// Takes a name out of one of a determinator's lists, and removes the input if that empties it.
pub fn drop_experiment<'a>(editor: Editor<'_, 'a>, determinator: &Job<'a>, input: &str, name: &str) -> Option<Edit> {
    let entry = determinator.input(input)?;
    let others: Vec<&str> = entry.value.literal()?.split(',').map(str::trim).filter(|other| *other != name).collect();
    if others.is_empty() {
        return remove_input(editor, determinator.node, entry);
    }
    set_input(editor, determinator, input, New::text(others.join(",")))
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
