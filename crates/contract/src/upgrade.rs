//! Rewrites a config of format 1 as one of format 2, which differs in where the facts about programs and actions stand.
//!
//! In format 1, `[contract]` replaced a list of names, such as `tools.chores = ["docker kill"]`. The same is now said by
//! taking that fact out of the built-in records, and adding a record that has it:
//!
//! ```toml
//! [knowledge]
//! forget = ["programs.chore"]
//! programs = [{ is = ["docker kill"], chore = true }]
//! ```

use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, Value};

/// How the value of an old key becomes records.
#[derive(Clone, Copy)]
enum Conversion {
    /// A list of names, which all have these facts. The first of them is the one to forget.
    Names(&'static str),
    /// A table from a name to the value of this key.
    Values(&'static str),
    /// A list of records, and the facts that it replaces.
    Records(&'static [&'static str], fn(InlineTable) -> InlineTable),
}

const PROGRAMS: &str = "programs";
const ACTIONS: &str = "actions";

const OLD_KEYS: [(&str, &str, Conversion); 39] = [
    ("commands", PROGRAMS, Conversion::Records(&["needs", "gives"], |it| it)),
    ("actions", ACTIONS, Conversion::Records(&["needs", "gives", "whole"], judged_whole)),
    ("retired-actions", ACTIONS, Conversion::Values("retired")),
    ("tools.chores", PROGRAMS, Conversion::Names("chore = true")),
    ("tools.shell-hooks", PROGRAMS, Conversion::Names("shell-hook = true")),
    ("tools.own-package", PROGRAMS, Conversion::Names("own-package = true, system-only = true")),
    ("tools.language-installers", PROGRAMS, Conversion::Names("installs = \"language\"")),
    ("tools.folder-makers", PROGRAMS, Conversion::Names("makes-folder = true")),
    ("tools.hostless", PROGRAMS, Conversion::Names("host = \"none\"")),
    ("tools.host-first", PROGRAMS, Conversion::Names("host = \"first-operand\"")),
    ("tools.inert-actions", ACTIONS, Conversion::Names("installs = \"nothing\"")),
    ("tools.language-actions", ACTIONS, Conversion::Names("installs = \"language\"")),
    ("checkout.interpreters", PROGRAMS, Conversion::Names("reads-script = true")),
    ("checkout.launchers", PROGRAMS, Conversion::Names("runs = \"launched\"")),
    ("checkout.readers", PROGRAMS, Conversion::Records(&["reads", "reads-endings"], reader)),
    ("checkout.lookers", PROGRAMS, Conversion::Names("writes = \"nothing\"")),
    ("checkout.installers", PROGRAMS, Conversion::Names("writes = \"named\"")),
    ("checkout.creators", PROGRAMS, Conversion::Names("writes = \"operands\"")),
    ("checkout.copiers", PROGRAMS, Conversion::Names("writes = \"last-operand\"")),
    ("checkout.unpackers", PROGRAMS, Conversion::Names("writes = \"folder\"")),
    ("checkout.unpacking-actions", ACTIONS, Conversion::Names("writes = \"folder\"")),
    ("checkout.tidy-actions", ACTIONS, Conversion::Names("writes = \"nothing\"")),
    ("checkout.action-folders", ACTIONS, Conversion::Values("makes")),
    ("token.commands", PROGRAMS, Conversion::Records(&["scopes"], |it| it)),
    ("token.actions", ACTIONS, Conversion::Records(&["token"], |it| nested(it, "token"))),
    ("artifacts.uploads", ACTIONS, Conversion::Records(&["upload"], |it| nested(it, "upload"))),
    ("artifacts.downloads", ACTIONS, Conversion::Records(&["download"], |it| nested(it, "download"))),
    ("artifacts.deletes", ACTIONS, Conversion::Names("deletes-artifacts = true")),
    ("artifacts.scripted", ACTIONS, Conversion::Names("scripted = true")),
    ("artifacts.fileless", PROGRAMS, Conversion::Names("leaves-no-file = true")),
    ("migration.images.machine-programs", PROGRAMS, Conversion::Names("usual = true")),
    ("migration.script-call.pushers", PROGRAMS, Conversion::Names("pushes = true")),
    ("migration.steps.docker-programs", PROGRAMS, Conversion::Names("container-client = true")),
    ("migration.steps.host-commands", PROGRAMS, Conversion::Names("needs = \"own-node\"")),
    ("migration.steps.toolchains", ACTIONS, Conversion::Names("toolchain = true")),
    ("migration.steps.container-actions", ACTIONS, Conversion::Names("starts-container = true")),
    ("migration.steps.aws-actions", ACTIONS, Conversion::Names("uses-aws = true")),
    ("migration.steps.other-builds", ACTIONS, Conversion::Names("builds-image = true")),
    ("migration.steps.roles", ACTIONS, Conversion::Values("role")),
];

type ToRecords = fn(&str) -> Vec<InlineTable>;

/// Old keys whose values say nothing of the programs or actions that they are about, each with a function that does.
const PARTIAL_KEYS: [(&str, &str, &str, ToRecords); 3] = [
    ("migration.steps.build-commands", PROGRAMS, "builds-image", |word| {
        records_of(["docker", "podman", "buildah"].map(|it| format!("{it} {word}")), "builds-image = true")
    }),
    ("migration.steps.python-builds", PROGRAMS, "builds-project", |words| {
        let phrase = match words.strip_prefix("-m ") {
            Some(module) => module.to_owned(),
            None if words.contains(' ') => format!("pip {words}"),
            None => format!("python {words}"),
        };
        records_of([phrase], "builds-project = true")
    }),
    ("migration.steps.command-input", ACTIONS, "runs", |input| {
        records_of(["retry".to_owned()], &format!("runs = {}", Value::from(input)))
    }),
];

/// The config in the present format. Gives nothing if it needs no change, or is not TOML.
pub fn upgrade(text: &str) -> Option<String> {
    let mut config: DocumentMut = text.parse().ok()?;
    let mut is_changed = drop_launched(&mut config);
    for (key, list, shape) in OLD_KEYS {
        let Some(old) = take(&mut config, key) else { continue };
        let (facts, records) = convert(old, shape)?;
        add(&mut config, list, &facts, records)?;
        is_changed = true;
    }
    for (key, list, fact, make) in PARTIAL_KEYS {
        let Some(old) = take(&mut config, key) else { continue };
        add(&mut config, list, &[fact.to_owned()], texts_in(&old)?.iter().flat_map(|it| make(it)).collect())?;
        is_changed = true;
    }
    is_changed.then(|| config.to_string())
}

/// Every record now also holds behind a launcher, which `launched` used to ask for.
fn drop_launched(config: &mut DocumentMut) -> bool {
    let mut is_changed = false;
    for section in ["knowledge", "contract"] {
        let section = config.get_mut(section).and_then(Item::as_table_like_mut);
        match section.and_then(|section| section.get_mut("commands")) {
            Some(Item::ArrayOfTables(records)) => {
                records.iter_mut().for_each(|record| is_changed |= record.remove("launched").is_some());
            }
            Some(Item::Value(Value::Array(records))) => {
                let records = records.iter_mut().filter_map(Value::as_inline_table_mut);
                records.for_each(|record| is_changed |= record.remove("launched").is_some());
            }
            _ => {}
        }
    }
    is_changed
}

/// Removes a key under `contract`.
fn take(config: &mut DocumentMut, path: &str) -> Option<Value> {
    let (folders, key) = path.rsplit_once('.').unwrap_or(("", path));
    let mut table = config.get_mut("contract")?.as_table_like_mut()?;
    for name in folders.split('.').filter(|name| !name.is_empty()) {
        table = table.get_mut(name)?.as_table_like_mut()?;
    }
    table.remove(key)?.into_value().ok()
}

fn texts_in(value: &Value) -> Option<Vec<String>> {
    match value {
        Value::Array(items) => items.iter().map(|item| item.as_str().map(String::from)).collect(),
        single => Some(vec![single.as_str()?.to_owned()]),
    }
}

/// The facts to forget, and the records to add.
fn convert(old: Value, shape: Conversion) -> Option<(Vec<String>, Vec<InlineTable>)> {
    Some(match shape {
        Conversion::Names(facts) => {
            let first = facts.split(',').next()?.replace(" = true", "").replace([' ', '"'], "");
            (vec![first], records_of(texts_in(&old)?, facts))
        }
        Conversion::Values(key) => {
            let record = |(name, value): (&str, &Value)| {
                InlineTable::from_iter([("is", Value::from_iter([name])), (key, value.clone())])
            };
            (Vec::new(), old.as_inline_table()?.iter().map(record).collect())
        }
        Conversion::Records(facts, reshape) => {
            let records = old.as_array()?.iter().map(|it| it.as_inline_table().cloned().map(reshape));
            (facts.iter().map(|fact| (*fact).to_owned()).collect(), records.collect::<Option<_>>()?)
        }
    })
}

/// Records that give all the phrases these facts. An option in a phrase becomes a condition of its own record.
fn records_of(phrases: impl IntoIterator<Item = String>, facts: &str) -> Vec<InlineTable> {
    let facts = format!("{{ {facts} }}").parse::<Value>().ok();
    let record = |names: Vec<String>, option: Option<String>| {
        let mut record = InlineTable::from_iter([("is", Value::from_iter(names))]);
        record.extend(option.map(|option| ("with", Value::from_iter([option]))));
        record.extend(facts.iter().filter_map(Value::as_inline_table).flatten().map(|(key, it)| (key, it.clone())));
        record
    };
    // A module of Python is now a program of its own.
    let phrases = phrases.into_iter().map(|it| match it.strip_prefix("python ") {
        Some(module) if !module.ends_with(".py") => module.to_owned(),
        _ => it,
    });
    let (with_options, plain): (Vec<String>, Vec<String>) = phrases.partition(|phrase| phrase.contains(" -"));
    let split = with_options.iter().filter_map(|phrase| phrase.split_once(" -"));
    let special = split.map(|(name, option)| record(vec![name.to_owned()], Some(format!("-{option}"))));
    special.chain((!plain.is_empty()).then(|| record(plain, None))).collect()
}

fn judged_whole(mut record: InlineTable) -> InlineTable {
    record.insert("whole", true.into());
    record
}

fn reader(mut record: InlineTable) -> InlineTable {
    for (old, new) in [("options", "reads"), ("endings", "reads-endings")] {
        let value = record.remove(old);
        record.extend(value.map(|value| (new, value)));
    }
    record
}

/// Moves all but the names under `key`.
fn nested(mut record: InlineTable, key: &str) -> InlineTable {
    let names = record.remove("is").as_ref().and_then(texts_in).unwrap_or_default();
    record.fmt();
    let inner = if key == "token" { Value::from_iter([record]) } else { record.into() };
    InlineTable::from_iter([("is", Value::from_iter(names)), (key, inner)])
}

/// Adds after what `knowledge` has already, since that was meant to beat it.
fn add(config: &mut DocumentMut, list: &str, facts: &[String], records: Vec<InlineTable>) -> Option<()> {
    let knowledge = config.entry("knowledge").or_insert(Item::Table(Table::new())).as_table_like_mut()?;
    if !facts.is_empty() {
        let forgotten = knowledge.entry("forget").or_insert(Array::new().into()).as_array_mut()?;
        forgotten.extend(facts.iter().map(|fact| format!("{list}.{fact}")));
    }
    for mut record in records {
        record.fmt();
        match knowledge.entry(list).or_insert(Array::new().into()) {
            Item::ArrayOfTables(known) => known.push(record.into_table()),
            known => {
                let known = known.as_array_mut()?;
                known.push_formatted(Value::from(record).decorated("\n  ", ""));
                known.set_trailing("\n");
                known.set_trailing_comma(true);
            }
        }
    }
    Some(())
}
