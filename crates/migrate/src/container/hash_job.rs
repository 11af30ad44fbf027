//! The job that yields the hash with which a repository's CI images are tagged.

use std::cell::RefCell;
use std::collections::BTreeMap;

use osdc_analysis::{Context, edits};
use osdc_graph::{Job, Origin, Presence, WORKFLOW_FOLDER, Workflow};
use osdc_syntax::FileId;
use osdc_syntax::edit::{Edit, New};
use osdc_syntax::shell::{Script, Statement, Word, WordPart};
use osdc_syntax::yaml::{Entry, Node};

use crate::work::{Progress, Work, hold};

const TEMPLATE: &str = include_str!("hash_job.yml");

/// A folder at a commit.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct HashedFolder {
    pub folder: String,
    /// As written. Empty for the commit that started the run.
    pub git_ref: String,
}

/// A job that yields a tree's hash, or is to be added for that.
#[derive(Clone)]
struct HashJob {
    job: String,
    output: String,
    addition: Option<Edit>,
    new_file: Option<(String, String)>,
}

/// A job's index, and the name of one of its outputs.
type JobOutput = (usize, String);

/// By workflow and tree, so that all who need one hash share one job.
#[derive(Default)]
pub(super) struct HashJobs {
    added: RefCell<BTreeMap<(FileId, HashedFolder), HashJob>>,
    found: RefCell<BTreeMap<(FileId, HashedFolder), Vec<JobOutput>>>,
}

impl HashJobs {
    /// Lets the job read the hash, and gives the expression that does.
    pub fn read(&self, work: &mut Work<'_>, tree: &HashedFolder) -> Progress<String> {
        let source = self.existing(work, tree).map_or_else(|| self.added(work, tree), Ok)?;
        if let Some((path, text)) = source.new_file {
            work.create(path, text, format!("add this workflow, which yields the hash of `{}`", tree.folder));
        }
        if let Some(edit) = source.addition {
            work.add_job(&source.job, edit, format!("add this job, which yields the hash of `{}`", tree.folder));
        }
        if !work.job.needs.iter().any(|need| need.name.is(&source.job)) {
            work.change(format!("need `{}`", source.job), [edits::add_need(work.editor(), work.job, &source.job)])?;
        }
        Ok(format!("${{{{ needs.{}.outputs.{} }}}}", source.job, source.output))
    }

    /// A job that may be skipped would take a new dependant along.
    fn existing(&self, work: &Work<'_>, tree: &HashedFolder) -> Option<HashJob> {
        let (workflow, mut found) = (work.workflow, self.found.borrow_mut());
        let candidates = found.entry((workflow.file, tree.clone())).or_insert_with(|| {
            let yielding = workflow.jobs.iter().filter_map(|job| Some((job, yielded(&work.cx, job, &tree.folder)?)));
            yielding
                .filter(|(_, it)| is_same_commit(it.git_ref, &tree.git_ref))
                .map(|(job, it)| (job.index, it.output.to_owned()))
                .collect()
        });
        let is_usable = |job: &Job<'_>| {
            job.condition.is_none() && job.needs.is_empty() || workflow.depends_on(work.job, &workflow.jobs[job.index])
        };
        let (index, output) =
            candidates.iter().find(|(index, _)| *index != work.job.index && is_usable(&workflow.jobs[*index]))?;
        Some(HashJob {
            job: workflow.jobs[*index].id.text.to_owned(),
            output: output.clone(),
            addition: None,
            new_file: None,
        })
    }

    fn added(&self, work: &Work<'_>, tree: &HashedFolder) -> Progress<HashJob> {
        let (cx, workflow, mut added) = (work.cx, work.workflow, self.added.borrow_mut());
        let words = tree.git_ref.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
        let mut contexts = words.map(|word| word.split('.').next().unwrap_or_default().to_ascii_lowercase());
        if tree.git_ref.contains("${{")
            && contexts.any(|it| ["matrix", "needs", "steps", "env", "strategy"].contains(&&*it))
        {
            return hold("its image's hash is that of a commit which only the job itself knows");
        }
        if let Some(source) = added.get(&(workflow.file, tree.clone())) {
            return Ok(source.clone());
        }
        let is_taken = |id: &str| {
            workflow.job(id).is_some() || added.iter().any(|((file, _), it)| *file == workflow.file && it.job == id)
        };
        let id = numbered(&cx.names().hash, is_taken);
        let HashWorkflow { path, output, ref_input, text } =
            HashWorkflow::existing(&cx, tree).unwrap_or_else(|| HashWorkflow::new(&cx, tree));
        let with = ref_input
            .filter(|_| !tree.git_ref.is_empty())
            .map(|input| ("with", New::map([(&*input, New::text(&tree.git_ref))])));
        let call =
            [("uses", New::Text(format!("./{path}"))), ("permissions", New::map([("contents", New::text("read"))]))];
        let addition = workflow
            .root
            .get("jobs")
            .and_then(|jobs| work.editor().prepend(jobs, &id, &New::map(call.into_iter().chain(with))));
        if addition.is_none() {
            return hold("a job cannot be added to the workflow as it is written");
        }
        let source = HashJob { job: id, output, addition, new_file: text.map(|text| (path, text)) };
        Ok(added.entry((workflow.file, tree.clone())).or_insert(source).clone())
    }
}

/// `name`, or else the first of `name-2`, `name-3` and so on that is free.
fn numbered(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let names = (1..).map(|number| if number == 1 { name.to_owned() } else { format!("{name}-{number}") });
    names.into_iter().find(|name| !is_taken(name)).unwrap_or_default()
}

/// A reusable workflow that yields the hash.
struct HashWorkflow {
    path: String,
    output: String,
    ref_input: Option<String>,
    /// Present if it is yet to be written.
    text: Option<String>,
}

impl HashWorkflow {
    /// One that does nothing else, and takes or has the right commit.
    fn existing(cx: &Context<'_>, tree: &HashedFolder) -> Option<Self> {
        cx.project.local_workflows_with(|text| text.contains("rev-parse")).find_map(|workflow| {
            let (interface, found) = (workflow.interface.as_ref()?, handed_on(cx, workflow, &tree.folder)?);
            let is_simple =
                interface.outputs.len() == 1 && workflow.jobs.len() == 1 && workflow.jobs[0].condition.is_none();
            let input = found.ref_input.and_then(|name| interface.input(name));
            let default = input.map_or(found.git_ref, |it| it.default.and_then(Node::text).unwrap_or_default());
            let suits = input.is_some() && !tree.git_ref.is_empty() || is_same_commit(default, &tree.git_ref);
            (is_simple && suits && interface.inputs.iter().all(|it| !it.required)).then(|| Self {
                path: cx.project.file(workflow.file).path.clone(),
                output: found.output.to_owned(),
                ref_input: found.ref_input.map(String::from),
                text: None,
            })
        })
    }

    fn new(cx: &Context<'_>, tree: &HashedFolder) -> Self {
        let (output, is_usual) =
            (&cx.names().hash, tree.folder == cx.contract.migration.script_call.default_image_folder);
        let stem = if is_usual {
            format!("_{output}")
        } else {
            format!("_{output}-{}", tree.folder.trim_start_matches('.').replace('/', "-"))
        };
        let path = |stem: &str| format!("{}/{stem}.yml", WORKFLOW_FOLDER.trim_end_matches('/'));
        let stem =
            numbered(&stem, |stem| cx.project.sources().presence(&Origin::Local, &path(stem)) != Presence::Missing);
        let text = TEMPLATE.replace("HASH", output).replace("FOLDER", &tree.folder);
        Self { path: path(&stem), output: output.clone(), ref_input: Some("ref".to_owned()), text: Some(text) }
    }
}

/// An output that holds a folder's hash.
struct Yield<'a> {
    output: &'a str,
    git_ref: &'a str,
    /// The input that `git_ref` is, if it is one.
    ref_input: Option<&'a str>,
}

fn yielded<'a>(cx: &Context<'a>, job: &'a Job<'a>, folder: &str) -> Option<Yield<'a>> {
    if let Some((callee, interface)) = cx.project.callee(job) {
        let found = handed_on(cx, callee, folder).filter(|_| job.matrix.is_none())?;
        let passed = |name| job.input(name).map(|it| it.value).or_else(|| interface.input(name)?.default);
        let git_ref =
            found.ref_input.map_or(found.git_ref, |name| passed(name).and_then(Node::text).unwrap_or_default());
        return Some(Yield { output: found.output, git_ref, ref_input: None });
    }
    let yields = |output: &&Entry<'a>| {
        let ["steps", id, _, name] = sole_path(output.value)[..] else { return false };
        let step = job.steps.iter().find(|step| step.id.is_some_and(|own| own.is(id)));
        step.and_then(|step| step.script()).is_some_and(|run| prints_hash(run.tree, name, folder))
    };
    let output = cx.project.job_outputs(job)?.iter().find(yields)?.key.text;
    let git_ref = job.steps.iter().find(|step| step.is("checkout"))?.input("ref").map(|it| it.value);
    let ref_input = git_ref.and_then(|node| if let ["inputs", name] = sole_path(node)[..] { Some(name) } else { None });
    Some(Yield { output, git_ref: git_ref.and_then(Node::text).unwrap_or_default(), ref_input })
}

/// Whether the script prints `name=` and then the folder's hash, whole and with nothing added.
fn prints_hash(script: &Script, name: &str, folder: &str) -> bool {
    let is_tree = |it: &str| {
        it.strip_prefix("HEAD:").is_some_and(|it| it.trim_start_matches("./").trim_end_matches('/') == folder)
    };
    let is_setting = |word: &Word| {
        let parts: Vec<&WordPart> = script.expand(word).into_iter().filter(|it| it.literal() != Some("")).collect();
        let [start @ .., WordPart::Substitution(body)] = &parts[..] else { return false };
        let [Statement::Command(command)] = &body[..] else { return false };
        start.iter().map(|it| it.literal()).collect::<Option<String>>() == Some(format!("{name}="))
            && (command.word(0), command.word(1)) == ("git", "rev-parse")
            && command.words.len() == 3
            && is_tree(command.word(2))
    };
    script.commands().iter().filter(|it| it.program() == "echo").any(|it| it.arguments().iter().any(is_setting))
}

/// The same for a reusable workflow.
fn handed_on<'a>(cx: &Context<'a>, workflow: &'a Workflow<'a>, folder: &str) -> Option<Yield<'a>> {
    workflow.interface.as_ref()?.outputs.iter().find_map(|output| {
        let ["jobs", id, _, name] = sole_path(output.value.get("value")?)[..] else { return None };
        let found = yielded(cx, workflow.job(id).filter(|job| job.uses.is_none())?, folder)?;
        (found.output == name).then_some(Yield { output: output.key.text, ..found })
    })
}

/// The names of the reference that is all of a value.
fn sole_path(node: Node<'_>) -> Vec<&str> {
    let path = node.scalar().and_then(|scalar| scalar.template()?.sole()?.path());
    path.unwrap_or_default().iter().map(|name| name.text).collect()
}

fn is_same_commit(a: &str, b: &str) -> bool {
    let plain = |text: &str| text.split_whitespace().collect::<String>().replace("${{github.sha}}", "");
    plain(a) == plain(b)
}
