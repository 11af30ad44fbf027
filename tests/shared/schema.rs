//! Our schema against GitHub's: each is flattened into one fact a line, and the two lists are compared.

use std::collections::BTreeSet;

use osdc_graph::Position;
use osdc_graph::schema::{ACTION, Shape, WORKFLOW};
use osdc_syntax::expr::{Function, StatusCheck};
use serde_json::Value;

use crate::shared;

type Facts = BTreeSet<String>;

/// The shapes under `parallel` are those of steps again.
fn is_recursion(path: &str) -> bool {
    path.ends_with("parallel[].parallel")
}

fn ours(shape: &'static Shape, path: &str, position: Option<Position>, facts: &mut Facts) {
    let words = match shape {
        _ if is_recursion(path) => return,
        Shape::At(position, inner) => return ours(inner, path, Some(*position), facts),
        Shape::Under(_, inner) => return ours(inner, path, position, facts),
        Shape::Required(inner) => {
            facts.insert(format!("{path}: required"));
            return ours(inner, path, position, facts);
        }
        Shape::OneOf(forms) => return forms.iter().for_each(|form| ours(form, path, position, facts)),
        Shape::List(item) => {
            ours(item, &format!("{path}[]"), position, facts);
            vec!["list".to_owned()]
        }
        Shape::Named(_) | Shape::Keys(..) | Shape::Loose(..) => {
            let keys = shape.keys().iter().map(|(key, value)| (*key, value));
            for (key, value) in keys.chain(shape.others().map(|value| ("*", value))) {
                ours(value, &format!("{path}.{key}"), position, facts);
            }
            vec!["mapping".to_owned()]
        }
        Shape::Choice(_) | Shape::Growing(..) | Shape::Event => {
            shape.words().iter().map(|it| format!("`{it}`")).collect()
        }
        Shape::Condition => vec!["text".to_owned()],
        plain => vec![format!("{plain:?}").to_lowercase()],
    };
    let functions =
        [StatusCheck::Always, StatusCheck::Cancelled, StatusCheck::Failure, StatusCheck::Success].map(Function::Status);
    let usable = position.into_iter().flat_map(|position| {
        let allowed = functions.into_iter().chain([Function::HashFiles]).filter(move |it| position.allows(*it, 0));
        position.contexts().iter().copied().chain(allowed.map(Function::name))
    });
    facts.extend(
        words.into_iter().chain(usable.map(|name| format!("uses {name}"))).map(|fact| format!("{path}: {fact}")),
    );
}

fn theirs(definitions: &Value, name: &Value, path: &str, outer: &[&str], facts: &mut Facts) {
    if is_recursion(path) {
        return;
    }
    facts.extend((name["required"] == true).then(|| format!("{path}: required")));
    let name = name.as_str().or(name["type"].as_str()).expect("the name of a type");
    let definition = &definitions[name];
    let strings = |list: &'_ Value| -> Vec<String> {
        list.as_array()
            .into_iter()
            .flatten()
            .map(|it| it.as_str().expect("a context").split('(').next().unwrap_or_default().to_owned())
            .collect()
    };
    let own = strings(&definition["context"]);
    let usable: Vec<&str> = outer.iter().copied().chain(own.iter().map(String::as_str)).collect();
    let mut below = |name: &Value, step: &str| theirs(definitions, name, &format!("{path}{step}"), &usable, facts);
    let is = |kind: &str| name == kind || definition.get(kind).is_some();
    let words = if let Some(forms) = definition["one-of"].as_array() {
        // Any scalar is text to us.
        let has_text = forms.contains(&"string".into());
        return forms.iter().filter(|it| !has_text || *it != "boolean" && *it != "number").for_each(|it| below(it, ""));
    } else if is("mapping") {
        let mapping = &definition["mapping"];
        mapping["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| below(value, &format!(".{key}")));
        mapping.get("loose-value-type").inspect(|value| below(value, ".*"));
        vec!["mapping".to_owned()]
    } else if is("sequence") {
        below(definition["sequence"].get("item-type").unwrap_or(&"any".into()), "[]");
        vec!["list".to_owned()]
    } else if is("allowed-values") {
        strings(&definition["allowed-values"]).iter().map(|word| format!("`{word}`")).collect()
    } else if let Some(word) = definition["string"]["constant"].as_str() {
        vec![format!("`{word}`")]
    } else {
        let text = if definition["string"]["require-non-empty"] == true { "filled" } else { "text" };
        let kinds = [("string", text), ("boolean", "bool"), ("number", "number"), ("null", "null"), ("any", "any")];
        vec![kinds.into_iter().find(|(kind, _)| is(kind)).expect(name).1.to_owned()]
    };
    facts.extend(
        words.into_iter().chain(usable.iter().map(|name| format!("uses {name}"))).map(|fact| format!("{path}: {fact}")),
    );
}

/// Each allowance is the start of a difference, and its reason. `+` marks what only we have.
fn compare(schema: &'static Shape, file: &str, root: &str, allowances: &[(&str, &str)]) {
    let text = std::fs::read_to_string(shared(&format!("conformance/languageservices/{file}"))).expect("the schema");
    let json: Value = serde_json::from_str(&text).expect("JSON");
    let (mut own, mut github) = (Facts::new(), Facts::new());
    ours(schema, "", None, &mut own);
    theirs(&json["definitions"], &root.into(), "", &[], &mut github);
    let added = own.difference(&github).map(|fact| format!("+{fact}"));
    let differences: Vec<String> = added.chain(github.difference(&own).map(|fact| format!("-{fact}"))).collect();
    let is_excused = |it: &&String| allowances.iter().any(|(start, _)| it.starts_with(start));
    let unexplained: Vec<_> = differences.iter().filter(|it| !is_excused(it)).collect();
    let idle: Vec<_> =
        allowances.iter().filter(|(start, _)| !differences.iter().any(|it| it.starts_with(start))).collect();
    assert!(unexplained.is_empty() && idle.is_empty(), "{unexplained:#?} {idle:#?}");
}

#[test]
fn the_workflow_schema_is_githubs() {
    const MISTAKEN: &str = "GitHub's file gives this event the name of another";
    const NEWER: &str = "GitHub announced it after this copy of its file was made";
    const SEEN: &str = "workflows that run are written so";
    let allowances = [
        ("+.on: `repository_dispatch`", MISTAKEN),
        ("+.on[]: `repository_dispatch`", MISTAKEN),
        ("+.cache-mode", NEWER),
        ("+.jobs.*.cache-mode", NEWER),
        ("+.on.repository_dispatch.types: filled", SEEN),
        ("+.on.workflow_dispatch.inputs: null", SEEN),
        ("+.on.workflow_dispatch.inputs.*: null", SEEN),
    ];
    let bare =
        ["create", "delete", "deployment", "deployment_status", "fork", "gollum", "page_build", "public", "status"];
    let bare = bare.map(|event| format!("+.on.{event}: mapping"));
    let bare = bare.iter().map(|fact| (fact.as_str(), "an empty mapping sets nothing"));
    compare(&WORKFLOW, "workflow-v1.0.json", "workflow-root-strict", &bare.chain(allowances).collect::<Vec<_>>());
}

#[test]
fn the_action_schema_is_githubs() {
    const PASSED_OVER: &str = "the runner passes over it; only the Marketplace asks for more";
    let described = [
        ".name",
        ".description",
        ".author",
        ".branding",
        ".inputs.*.description",
        ".inputs.*.deprecationMessage",
        ".inputs.*.required",
    ];
    let starts: Vec<String> = described.iter().flat_map(|it| [format!("+{it}"), format!("-{it}")]).collect();
    let mut allowances: Vec<_> = starts.iter().map(|start| (start.as_str(), PASSED_OVER)).collect();
    allowances.push(("+.*: any", PASSED_OVER));
    compare(&ACTION, "action-v1.0.json", "action-root-strict", &allowances);
}
