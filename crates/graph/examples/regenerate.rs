//! Writes `data/actions.tsv` anew from clones of the actions' repositories. `docs/runners.md` shows how to run it.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::process::Command;
use std::{env, fs};

use osdc_syntax::yaml::{self, Node};
use osdc_syntax::{Arenas, FileId};

const TABLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/data/actions.tsv");
const HEADING: &str =
    "# Generated from each action's `action.yml`: name, major version, day, runtime, inputs and outputs.\n";
const MAX_VERSIONS: usize = 6;

fn git(clone: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").arg("-C").arg(clone).args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}

/// By major version, its refs from the oldest release to the one that floats.
fn versions(clone: &str) -> BTreeMap<u32, Vec<String>> {
    let listed = git(clone, &["for-each-ref", "--format=%(refname)", "refs/tags", "refs/heads", "refs/remotes"])
        .unwrap_or_default();
    let mut refs = BTreeSet::new();
    for name in listed.lines() {
        let version = name.rsplit('/').next().and_then(|last| last.strip_prefix('v'));
        let numbers: Option<Vec<u32>> = version.and_then(|it| it.split('.').map(|part| part.parse().ok()).collect());
        let numbers = numbers
            .filter(|numbers| !name.contains("/releases/") && (name.starts_with("refs/tags/") || numbers.len() == 1));
        refs.extend(numbers.map(|numbers| (numbers[0], numbers.len() == 1, numbers, name.to_owned())));
    }
    let mut by_major = BTreeMap::<u32, Vec<String>>::new();
    refs.into_iter().for_each(|(major, _, _, name)| by_major.entry(major).or_default().push(name));
    by_major
}

fn runtime(root: Node<'_>) -> &str {
    let setting = |key| root.get("runs")?.get(key)?.text();
    match (setting("using"), setting("image")) {
        (Some("docker"), Some(image)) if !image.starts_with("docker://") => "dockerfile",
        (Some("docker"), _) if setting("entrypoint").is_some() => "image-with-entry-point",
        (Some("docker"), _) => "image",
        (using, _) => using.unwrap_or("other"),
    }
}

/// The last ref says what is required. An input of the first counts too, since older pins still have it.
fn row(clone: &str, folder: &str, refs: &[String]) -> Option<String> {
    let text_at = |git_ref: &String| {
        ["action.yml", "action.yaml"]
            .iter()
            .find_map(|name| git(clone, &["show", &format!("{git_ref}:{folder}{name}")]))
    };
    let (last, first) = (text_at(refs.last()?)?, text_at(refs.first()?).unwrap_or_default());
    let arenas = Arenas::default();
    let parse = |text| yaml::parse(&arenas.get(), FileId(0), text, osdc_graph::IGNORE_MARKER).ok()?.root;
    let (last, first) = (parse(&last)?, parse(&first));
    let list = |key| {
        let entries =
            [Some(last), first].into_iter().flatten().filter_map(|root| root.get(key)).flat_map(Node::entries);
        let mut names = BTreeMap::new();
        for entry in entries {
            let is_current = last.get(key).is_some_and(|list| list.get(entry.key.text).is_some());
            let is_required =
                entry.value.get("required").and_then(Node::bool) == Some(true) && entry.value.get("default").is_none();
            names.entry(entry.key.text).or_insert(if key == "inputs" && is_current && is_required { "!" } else { "" });
        }
        let cell: Vec<String> = names.into_iter().map(|(name, mark)| format!("{name}{mark}")).collect();
        if cell.is_empty() { "-".to_owned() } else { cell.join(",") }
    };
    let day = git(clone, &["log", "-1", "--format=%cs", refs.last()?])?;
    Some(format!("{}\t{}\t{}\t{}", day.trim(), runtime(last), list("inputs"), list("outputs")))
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args().skip(1);
    let clones = arguments.next().ok_or("give a folder that holds OWNER/NAME in lower case, and any new actions")?;
    let old = fs::read_to_string(TABLE)?;
    let listed = old.lines().filter_map(|line| Some(line.split_once('\t')?.0.to_owned()));
    let mut table = HEADING.to_owned();
    for action in listed.chain(arguments.map(|name| name.to_ascii_lowercase())).collect::<BTreeSet<_>>() {
        let parts: Vec<&str> = action.splitn(3, '/').collect();
        let (clone, folder) =
            (format!("{clones}/{}", parts[..2].join("/")), parts.get(2).map(|it| format!("{it}/")).unwrap_or_default());
        git(&clone, &["rev-parse", "HEAD"]).ok_or(format!("there is no clone at `{clone}`"))?;
        // The actions that a repository keeps for its own CI are used from its default branch.
        let versions: Vec<(String, Vec<String>)> = match folder.starts_with(".github/") {
            true => vec![("main".to_owned(), vec!["HEAD".to_owned()])],
            false => versions(&clone).into_iter().map(|(major, refs)| (format!("v{major}"), refs)).collect(),
        };
        for (version, refs) in &versions[versions.len().saturating_sub(MAX_VERSIONS)..] {
            table.extend(row(&clone, &folder, refs).map(|row| format!("{action}\t{version}\t{row}\n")));
        }
    }
    Ok(fs::write(TABLE, table)?)
}
