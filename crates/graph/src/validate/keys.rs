//! Mappings: which form one has, and the keys that it lacks or should not have.

use osdc_syntax::expr::Expr;
use osdc_syntax::nearest;
use osdc_syntax::yaml::{Entry, Node, Scalar, Typed};

use super::scalars::{admits, unknown_event};
use super::{Standing, Walk};
use crate::flaw::{alternatives, either};
use crate::schema::{ACTION, Key, Shape, WORKFLOW};
use crate::{Flaw, FlawKind, Harm};

/// Without one of these, a file has no structure to speak of.
const STRUCTURAL: [&str; 6] = ["on", "jobs", "runs", "runs-on", "type", "shell"];
/// Words from other CI systems, and GitHub's for each.
const SYNONYMS: [(&str, &str); 9] = [
    ("command", "run"),
    ("condition", "if"),
    ("cwd", "working-directory"),
    ("depends-on", "needs"),
    ("requires", "needs"),
    ("runner", "runs-on"),
    ("script", "run"),
    ("variables", "env"),
    ("workdir", "working-directory"),
];

impl<'a> Walk<'_, 'a, '_> {
    pub(super) fn mapping(&mut self, node: Node<'a>, shape: &'static Shape, spot: Standing<'a>) -> bool {
        let is_mapping =
            |form: &&Shape| matches!(form, Shape::Any | Shape::Named(_) | Shape::Keys(..) | Shape::Loose(..));
        let mut forms = shape.forms().iter().filter(is_mapping);
        let Some(first) = forms.next() else { return self.misfit(node, shape, spot) };
        let chosen = if forms.next().is_some() { self.choose(node, shape.forms(), spot) } else { Some(first) };
        let mut has_clash = false;
        for entry in node.entries() {
            let in_any_form = || shape.below(Some(entry.key.text)).next();
            let value = match chosen {
                _ if entry.key.template().is_some() => self.computed_key(entry.key, spot).then_some(&Shape::Any),
                Some(Shape::Any) => Some(&Shape::Any),
                Some(form) => form.key(entry.key.text).map(|key| &key.1).or_else(|| match form {
                    Shape::Named(value) => Some(value),
                    Shape::Loose(..) => self.further_key(node, entry, form, spot),
                    _ if is_clash(form, entry, shape) => {
                        if !std::mem::replace(&mut has_clash, true) {
                            self.clash(entry, form);
                        }
                        in_any_form()
                    }
                    _ => self.unknown_key(node, entry, form, spot),
                }),
                None => in_any_form().or_else(|| {
                    let widest = shape.forms().iter().max_by_key(|form| form.keys().len())?;
                    self.unknown_key(node, entry, widest, spot)
                }),
            };
            if entry.key.text.is_empty() && chosen.is_some_and(|form| form.others().is_some()) {
                self.report(
                    spot.flaw_kind,
                    [Flaw::refused(spot.head(node), format!("{} has an empty key", spot.subject()))],
                );
            } else if let Some(value) = value {
                self.node(entry.value, value, spot.under(entry.key));
            }
        }
        chosen.inspect(|form| self.missing_keys(node, form, spot));
        true
    }

    /// The form that a word such as `using` names, or else the first whose telling key is there, misspelt or not.
    fn choose(&mut self, node: Node<'a>, forms: &'static [Shape], spot: Standing<'a>) -> Option<&'static Shape> {
        let is_named = |form: &&Shape| {
            let using = form.key("using").and_then(|key| Some((key.1.forms().first()?, node.entry("using")?)));
            using.is_some_and(|(words, it)| {
                it.value.scalar().is_some_and(|word| admits(words, word, spot.under(it.key)))
            })
        };
        let keys = || node.entries().iter().map(|entry| entry.key.text);
        let strange = || keys().filter(|key| forms.iter().all(|form| form.key(key).is_none()));
        let has_selector = |form: &&Shape| form.selector().is_some_and(|selector| keys().any(|key| key == selector));
        let misspells = |form: &&Shape| strange().any(|key| self.meant(key, form).map(|it| it.0) == form.selector());
        let chosen = forms.iter().find(is_named).or_else(|| forms.iter().find(has_selector));
        let chosen = chosen.or_else(|| forms.iter().find(misspells));
        // A step may be of a kind that is newer than the schema.
        if chosen.is_none() && !(spot.is_item && strange().next().is_some()) {
            let message = match forms[0].selector() {
                Some("run") => "this step has neither `run` nor `uses`".to_owned(),
                Some("uses") => format!("the job `{}` has neither `runs-on` nor `uses`", spot.name()),
                _ => format!("`{}` needs {}", spot.name(), either(forms.iter().filter_map(Shape::selector))),
            };
            self.collector.problem(spot.head(node), message);
        }
        chosen
    }

    /// Gives whether an expression may make this key.
    fn computed_key(&mut self, key: &'a Scalar<'a>, spot: Standing<'a>) -> bool {
        let is_insert = key.template().and_then(|it| it.sole()).is_some_and(|expr| expr.is_path(&["insert"]));
        match spot.position {
            Some(_) if is_insert => {}
            Some(position) => self.collector.scan(key, position, true),
            None => return self.misplaced_expression(key, spot),
        }
        true
    }

    fn clash(&mut self, entry: &Entry<'a>, form: &Shape) {
        match entry.key.text {
            "uses" => self.collector.problem(entry.value.span(), "a step cannot have both `uses` and `run`"),
            key => self.collector.problem(entry.key.span, format!("{} cannot have `{key}`", name_of(form))),
        }
    }

    /// The key of `form` that `written` is a slip for.
    fn meant(&self, written: &str, form: &Shape) -> Option<&'static Key> {
        let names = || form.keys().iter().map(|key| key.0);
        let plain = plain_key(written);
        let by_plural = names().find(|name| name.trim_end_matches('s') == plain.trim_end_matches('s'));
        let by_likeness = || {
            let synonym = SYNONYMS.iter().find(|pair| pair.0 == plain).map(|pair| pair.1);
            let start = || names().find(|name| plain.len() >= 5 && name.starts_with(&plain));
            synonym.filter(|name| form.key(name).is_some()).or_else(|| nearest(written, names())).or_else(start)
        };
        // A key that is right elsewhere is in the wrong place rather than misspelt.
        form.key(by_plural.or_else(|| by_likeness().filter(|_| self.homes_of(written).is_empty()))?)
    }

    /// What the mappings that take this key are called.
    fn homes_of(&self, key: &str) -> Vec<&'static str> {
        let homes = |schema: &'static Shape| -> Vec<_> {
            schema.all_forms().into_iter().filter(|form| form.key(key).is_some()).map(name_of).collect()
        };
        let mut found = homes(self.schema);
        if found.is_empty() {
            found = homes(if std::ptr::eq(self.schema, &WORKFLOW) { &ACTION } else { &WORKFLOW });
        }
        let mut seen = std::collections::BTreeSet::new();
        found.retain(|name| seen.insert(*name));
        found
    }

    /// Reads the entry as `meant` from here on, unless that is there already.
    fn misspelt(&mut self, node: Node<'a>, entry: &Entry<'a>, meant: &'static Key, flaw: Flaw<'a>) -> Flaw<'a> {
        let flaw = flaw.meaning(entry.key.place(), meant.0);
        match node.entries().iter().find(|other| self.is_read_as(other, meant.0)) {
            Some(other) => Flaw { meant: None, ..flaw.against(other.key.span) },
            None => {
                self.meant_keys.insert(entry.key.span.start, meant.0);
                flaw
            }
        }
    }

    fn is_read_as(&self, entry: &Entry<'a>, name: &str) -> bool {
        entry.key.text == name || self.meant_keys.get(&entry.key.span.start) == Some(&name)
    }

    /// Gives the shape of the key that was meant.
    fn unknown_key(
        &mut self,
        node: Node<'a>,
        entry: &Entry<'a>,
        form: &Shape,
        spot: Standing<'a>,
    ) -> Option<&'static Shape> {
        if self.is_full() {
            return None;
        }
        let (key, is_event) = (entry.key, spot.name() == "on");
        let harm = match spot.flaw_kind {
            FlawKind::Trigger if !is_event => {
                Harm::Sure("the trigger does not filter as written, if GitHub takes the file at all")
            }
            _ => Harm::Refused,
        };
        let flaw = Flaw::new(harm, key.span, format!("{} has no key `{}`", name_of(form), key.text));
        let (flaw, flaw_kind) = if is_event { (unknown_event(key), FlawKind::Trigger) } else { (flaw, FlawKind::Key) };
        let (meant, mut homes) = (self.meant(key.text, form), self.homes_of(key.text));
        if homes.is_empty() {
            homes = self.homes_of(&plain_key(key.text));
        }
        let flaw = match (meant, homes.as_slice()) {
            (Some(meant), _) => self.misspelt(node, entry, meant, Flaw { harm, ..flaw }),
            (None, []) if key.text.is_empty() || key.typed() != Typed::String => flaw,
            (None, [])
                if form.key("inputs").is_some()
                    && !is_event
                    && entry.value.get("description").or(entry.value.get("type")).is_some() =>
            {
                flaw.help("an input belongs under `inputs`")
            }
            (None, []) => Flaw { harm: Harm::Unheard, ..flaw },
            (None, homes) => {
                let shown = homes.iter().take(4).map(|home| (*home).to_owned());
                let shown = shown.chain((homes.len() > 4).then(|| "the like".to_owned())).collect();
                // An event that takes no such filter starts as it would without the key.
                let harm = if matches!(harm, Harm::Sure(_)) { Harm::Slight("GitHub passes over it") } else { harm };
                Flaw { harm, ..flaw.help(format!("`{}` belongs in {}", key.text, alternatives(shown))) }
            }
        };
        self.report(flaw_kind, [flaw]);
        meant.map(|meant| &meant.1)
    }

    /// A mapping that takes any key passes over a misspelt one in silence. In a matrix it makes an axis.
    fn further_key(
        &mut self,
        node: Node<'a>,
        entry: &Entry<'a>,
        form: &Shape,
        spot: Standing<'a>,
    ) -> Option<&'static Shape> {
        let is_rows = || entry.value.items().first().is_some_and(|item| item.is_mapping());
        let names = form.keys().iter().map(|key| key.0).filter(|name| node.get(name).is_none() || entry.key.is(name));
        let is_axis = || spot.flaw_kind == FlawKind::Matrix && (!is_rows() || self.is_read_as_axis(entry.key));
        let near = nearest(entry.key.text, names).filter(|_| !self.is_full() && !is_axis());
        let Some(meant) = near.and_then(|near| form.key(near)) else { return form.others() };
        let harm = match meant.1 {
            _ if spot.flaw_kind == FlawKind::Matrix => Harm::Likely("GitHub makes an axis of it"),
            Shape::Any | Shape::Text => Harm::Slight("GitHub passes over it"),
            _ => Harm::Sure("GitHub passes over it"),
        };
        let flaw = Flaw::new(harm, entry.key.span, format!("{} has no key `{}`", name_of(form), entry.key.text));
        let flaw = self.misspelt(node, entry, meant, flaw);
        self.report(FlawKind::Key, [flaw]);
        Some(&meant.1)
    }

    fn is_read_as_axis(&self, key: &Scalar<'a>) -> bool {
        let jobs = self.root.get("jobs").map(Node::entries).unwrap_or_default();
        let is_axis = |expr: &Expr<'a>| matches!(expr.path(), Some([context, name, ..]) if context.is("matrix") && name.is(key.text));
        let mut is_read = false;
        for job in jobs.iter().filter(|job| job.span.contains(key.span)) {
            job.value.each_scalar(&mut |scalar| {
                is_read |= scalar.template().iter().flat_map(|it| it.expressions()).any(|(_, expr)| expr.any(is_axis));
            });
        }
        is_read
    }

    fn missing_keys(&mut self, node: Node<'a>, form: &Shape, spot: Standing<'a>) {
        for (name, _) in form.required_keys() {
            if !node.entries().iter().any(|entry| self.is_read_as(entry, name) || entry.key.template().is_some()) {
                let (span, message) = (spot.head(node), format!("{} needs `{name}`", name_of(form)));
                if STRUCTURAL.contains(name) {
                    self.collector.problem(span, message);
                } else {
                    self.report(spot.flaw_kind, [Flaw::refused(span, message)]);
                }
            }
        }
    }
}

/// Whether the entry makes the mapping two things at once: a call and a job with steps, or two kinds of step.
fn is_clash(form: &Shape, entry: &Entry<'_>, shape: &'static Shape) -> bool {
    let is_call = form.key("secrets").is_some();
    let mut homes = shape.forms().iter().filter(|other| other.key(entry.key.text).is_some());
    homes.any(|other| is_call || other.selector() == Some(entry.key.text))
}

fn plain_key(written: &str) -> String {
    written.to_ascii_lowercase().replace('_', "-")
}

fn name_of(form: &Shape) -> &'static str {
    match form {
        Shape::Keys(name, _) | Shape::Loose(name, ..) => name,
        _ => "this mapping",
    }
}
