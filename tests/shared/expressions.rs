//! GitHub's own cases for the expression language.

use osdc_flow::eval::{Evaluator, Scope};
use osdc_flow::{Data, Member, Truth, Value};
use osdc_syntax::expr::{self, Expr, Name, StatusCheck};
use osdc_syntax::yaml::{self, Scalar};
use osdc_syntax::{Arena, Arenas, FileId};
use serde_json::{Value as Json, json};

use crate::shared;
use crate::support::{files_under, text};

/// The start of each expression that we treat otherwise, and why.
const EXCEPTIONS: [(&str, &str); 1] =
    [("startswith(format('{0}{0}{0}", "it runs out of a memory allowance that the case sets far below GitHub's own")];

struct Contexts<'a> {
    arena: Arena<'a>,
    values: Value<'a>,
}

impl<'a> Scope<'a> for Contexts<'a> {
    fn arena(&self) -> &Arena<'a> {
        &self.arena
    }

    fn lookup(&mut self, _: &'a [Name<'a>]) -> (Value<'a>, usize) {
        (self.values, 0)
    }

    fn guess(&mut self, scalar: &'a Scalar<'a>, _: &'a Expr<'a>) -> bool {
        panic!("nothing is unknown in {}", scalar.text)
    }

    fn status(&mut self, _: StatusCheck) -> Truth {
        Truth::Maybe
    }

    fn spend(&mut self, _: usize) -> bool {
        true
    }
}

fn from_json<'a>(arena: &Arena<'a>, json: &'a Json) -> Value<'a> {
    match json {
        Json::Null => Value::NULL,
        Json::Bool(value) => Data::Bool(*value).into(),
        Json::Number(value) => Data::Number(value.as_f64().expect("a float")).into(),
        Json::String(value) => Value::computed(arena, value),
        Json::Array(items) => Value::array(arena, &items.iter().map(|it| from_json(arena, it)).collect::<Vec<_>>()),
        Json::Object(members) => {
            let members = members.iter().map(|(name, value)| Member { name, value: from_json(arena, value) });
            Value::object(arena, &members.collect::<Vec<_>>())
        }
    }
}

fn to_json<'a>(arena: &Arena<'a>, value: Value<'a>) -> Json {
    match value.data {
        Data::Null => Json::Null,
        Data::Bool(value) => json!(value),
        Data::Number(value) => json!(value + 0.0),
        Data::Text(_) | Data::Json(_) | Data::Unknown(_) => json!(value.text(arena).to_string()),
        Data::Array(items) | Data::Filtered(items) => items.iter().map(|item| to_json(arena, *item)).collect(),
        Data::Object(members) => members.iter().map(|it| (it.name.to_owned(), to_json(arena, it.value))).collect(),
    }
}

/// The value, or the stage that failed.
fn evaluate(case: &Json) -> Result<Json, &'static str> {
    let (arenas, quoted) = (Arenas::default(), case["expr"].to_string());
    let arena = arenas.get();
    let root = yaml::parse(&arena, FileId(0), &quoted, "").expect("a JSON string is YAML").root;
    let scalar = root.and_then(|root| root.scalar()).expect("a scalar");
    let values = from_json(&arena, &case["contexts"]);
    // No expression at all is null to the evaluator, though a workflow may not hold one.
    if scalar.text.trim().is_empty() {
        return Ok(Json::Null);
    }
    let parsed = arena.alloc(expr::parse(&arena, scalar.text, scalar.place().range).map_err(|_| "syntax")?);
    if parsed.any(|expr| expr.path().is_some_and(|path| values.get(&arena, path[0].text).is_none())) {
        return Err("syntax");
    }
    let mut contexts = Contexts { arena, values };
    let value = Evaluator { scope: &mut contexts, scalar }.value(parsed).map_err(|_| "evaluation")?;
    Ok(to_json(&contexts.arena, value))
}

#[test]
fn every_case_agrees() {
    let (mut count, mut differing) = (0, Vec::new());
    for (_, bytes) in files_under(&shared("conformance/languageservices/expressions")) {
        let groups: Json = serde_json::from_slice(&bytes).unwrap();
        for case in groups.as_object().unwrap().values().flat_map(|cases| cases.as_array().unwrap()) {
            let arenas = Arenas::default();
            let expected = match case["err"]["kind"].as_str() {
                Some("evaluation") => Err("evaluation"),
                Some(_) => Err("syntax"),
                None => Ok(to_json(&arenas.get(), from_json(&arenas.get(), &case["result"]["value"]))),
            };
            count += 1;
            if evaluate(case) != expected {
                differing.push(format!("{}: {:?}, not {expected:?}", text(&case["expr"]), evaluate(case)));
            }
        }
    }
    assert_eq!(count, 1020);
    let is_excepted = |line: &String| EXCEPTIONS.iter().any(|(start, _)| line.starts_with(start));
    assert!(differing.len() == EXCEPTIONS.len() && differing.iter().all(is_excepted), "{}", differing.join("\n"));
}
