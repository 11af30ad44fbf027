//! Where a path of the runner's host gets into a container without being rewritten.

use osdc_contract::Contract;
use osdc_flow::{Act, Engine, Hole, Root, Run, Source, StepPath, StepShell, Text};
use osdc_steps::Unwrapped;
use osdc_syntax::expr::Expr;
use osdc_syntax::shell::{Script, SimpleCommand, Word, WordPart};
use osdc_syntax::yaml::{Node, Place, Scalar};

use super::{Fault, JobRuns};

#[derive(Clone, Copy)]
pub struct HostPathUse<'a> {
    pub root: Root,
    /// The `${{ }}` that puts it there, braces included.
    pub place: Place<'a>,
    /// The expression that names the folder, which is another if the path comes by way of a variable or an input.
    pub origin: Place<'a>,
    pub usage: Exposure,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exposure {
    /// In the text of a script, with whether the shell would expand a variable there.
    Script { expands: bool },
    /// In a variable or an input, but not at its start, where the runner would rewrite it.
    Value,
}

impl HostPathUse<'_> {
    pub fn is_direct(&self) -> bool {
        self.place.scalar.span == self.origin.scalar.span && self.place.range.contains(self.origin.range)
    }
}

fn root_of(expr: &Expr<'_>) -> Option<Root> {
    Root::ALL.into_iter().find(|root| expr.is_path(&root.expression()))
}

pub(super) fn first_host_path<'a>(text: Text<'a>) -> Option<(Root, Place<'a>)> {
    text.pieces.iter().find_map(|piece| match piece.source {
        Source::Hole(Hole::HostPath(root)) => Some((root, piece.at?)),
        _ => None,
    })
}

/// Gives nothing where the path does no harm: in a comment, printed, only recorded, or handed to a Docker daemon.
fn usage_in(contract: &Contract, script: &Script, place: Place<'_>) -> Option<Exposure> {
    let command = script.commands().into_iter().rfind(|command| command.range.contains(place.range));
    let is_harmless = command.map(|it| Unwrapped::new(contract, it)).is_some_and(|command| {
        let only_prints = command.whole.output().is_none() && command.phrase_with(|it| it.only_prints).is_some();
        only_prints || command.phrase_with(|it| it.container_client || it.opens_no_path).is_some()
    });
    let words =
        script.words().into_iter().filter(|word| !script.here_documents.iter().any(|it| it.range == word.range));
    let expands =
        words.into_iter().any(|it| it.range.contains(place.range) && !it.range.of(place.scalar.text).contains('\''));
    let is_harmless = is_harmless || has_fallback(script, place);
    (!is_harmless && !script.comments.iter().any(|it| it.contains(place.range))).then_some(Exposure::Script { expands })
}

/// The name in `echo "NAME=<place>…" >> "$GITHUB_ENV"`, or in the same for an output.
fn name_written<'s>(script: &'s Script, place: Place<'_>) -> Option<&'s str> {
    let command = script.commands().into_iter().rfind(|command| command.range.contains(place.range))?;
    command.output()?.variables().find(|it| matches!(*it, "GITHUB_ENV" | "GITHUB_OUTPUT"))?;
    match (command.program(), command.arguments().first()?.parts.as_slice()) {
        ("echo", [WordPart::Literal(start, _), WordPart::Expression(range), ..]) if *range == place.range => {
            start.split_once('=').filter(|(_, rest)| rest.is_empty()).map(|(name, _)| name)
        }
        _ => None,
    }
}

/// The script asks whether the path is there, and also knows the container's own.
fn has_fallback(script: &Script, place: Place<'_>) -> bool {
    let holder = script.assignments().into_iter().find(|it| it.range.contains(place.range));
    let is_path = |word: &Word| {
        word.range.contains(place.range) || word.variables().any(|it| holder.is_some_and(|own| own.name == it))
    };
    let asks = |it: &SimpleCommand| matches!(it.program(), "[" | "[[" | "test") && it.words.iter().any(is_path);
    let is_own = |name: &str| Root::ALL.iter().any(|root| root.variable() == name);
    script.commands().into_iter().any(asks) && script.words().into_iter().any(|word| word.variables().any(is_own))
}

/// The command names one path in both ways, to link, copy or translate the one to the other.
fn is_bridge(script: &Script, place: Place<'_>, root: Root) -> bool {
    let text = place.scalar.text;
    let ranges =
        script.commands().into_iter().map(|it| it.range).chain(script.assignments().into_iter().map(|it| it.range));
    let rest_of_path = |after: &'_ str| {
        let end = after.find(|c: char| !c.is_alphanumeric() && !"/._-".contains(c)).unwrap_or(after.len());
        after[..end].trim_end_matches('/').to_owned()
    };
    let own = rest_of_path(text[place.range.end as usize..].trim_start_matches('"'));
    ranges.filter(|range| range.contains(place.range)).any(|range| {
        let mut others = range.of(text).split(root.variable()).skip(1);
        others.any(|after| rest_of_path(after.trim_start_matches(['}', '"'])) == own)
    })
}

impl<'p, 'a> JobRuns<'p, 'a> {
    pub fn host_path_uses(&self) -> Vec<Fault<'p, 'a, HostPathUse<'a>>> {
        let (leg, is_root) = (self.leg(), |expr: &Expr<'a>| root_of(expr).is_some());
        let direct = self.expressions(is_root);
        let is_in_settings = |(path, it): &(&StepPath<'a>, &osdc_graph::Expression<'a>)| {
            path.step.run.is_none_or(|run| run.span != it.scalar.span)
        };
        let is_handed_on = direct.iter().any(is_in_settings)
            || leg.job.expressions.iter().chain(leg.frame.workflow.expressions).any(|it| it.expr.any(is_root));
        let may_hold = |expr: &Expr<'a>| {
            is_root(expr) || expr.path().is_some_and(|path| path[0].is("env") || path[0].is("inputs"))
        };
        let expressions = if is_handed_on { self.expressions(may_hold) } else { direct };
        let mut uses = Vec::new();
        for (path, expression) in expressions.into_iter().filter(|(_, it)| self.cx.is_local(it.scalar.span)) {
            let is_script = path.step.run.is_some_and(|run| run.span == expression.scalar.span);
            let is_setting =
                [path.step.with, path.step.env].iter().flatten().any(|it| it.span().contains(expression.scalar.span));
            // A composite action gets its inputs as they are, and is judged by what it does with them.
            let is_passed_on =
                self.cx.project.action(path.step).is_some_and(|it| it.is_composite) && !expression.expr.any(is_root);
            if is_script || is_setting && !is_passed_on {
                let script = path.step.script().filter(|_| is_script).map(|it| &**it.tree);
                uses.extend(self.uses_in(path, expression.scalar, expression.expr, script));
            }
        }
        uses.extend(self.uses_outside_steps());
        // A job that bridges the two knows the difference.
        let bridges = |it: &&HostPathUse<'a>| {
            it.usage != Exposure::Value && is_bridge(&Script::parse(it.place.scalar), it.place, it.root)
        };
        let knows_both = |it: &&HostPathUse<'a>| it.place.scalar.text.contains(it.root.variable());
        let bridged: Vec<Root> =
            uses.iter().map(|it| &it.value).filter(knows_both).filter(bridges).map(|it| it.root).collect();
        uses.retain(|fault| {
            let root = fault.value.root;
            !bridged.contains(&root) && !self.is_mounted(fault.run, root) && !self.is_rewritten_later(fault)
        });
        self.drop_private_folders(&mut uses);
        uses
    }

    /// Those in the job's own `env`, and in the script that its caller passes.
    fn uses_outside_steps(&self) -> Vec<Fault<'p, 'a, HostPathUse<'a>>> {
        let (leg, mut uses) = (self.leg(), Vec::new());
        let calls = leg.upward().skip(1).filter_map(|call| call.job.input(&self.cx.names().script)?.value.scalar());
        let variables = leg.job.env().into_iter().flat_map(Node::entries).filter_map(|entry| entry.value.scalar());
        for (scalar, is_script) in calls.map(|it| (it, true)).chain(variables.map(|it| (it, false))) {
            for (_, expr) in
                scalar.template().iter().flat_map(|it| it.expressions()).filter(|it| root_of(it.1).is_some())
            {
                let script = is_script.then(|| Script::parse(scalar));
                let always = self.steps().iter().find(|path| path.step.condition.is_none());
                uses.extend(always.into_iter().flat_map(|path| self.uses_in(path, scalar, expr, script.as_ref())));
            }
        }
        uses
    }

    fn uses_in(
        &self,
        path: &'a StepPath<'a>,
        scalar: &'a Scalar<'a>,
        expr: &'a Expr<'a>,
        script: Option<&Script>,
    ) -> Vec<Fault<'p, 'a, HostPathUse<'a>>> {
        let mut whole = scalar.template().into_iter().flat_map(|it| it.expressions());
        let Some(place) = whole.find(|(range, _)| range.contains(expr.range)).map(|(range, _)| scalar.at(range)) else {
            return Vec::new();
        };
        let test = |engine: &mut Engine<'a>, run: &Run<'a>, _| {
            let text = engine.expression(run.leg, path, scalar, expr);
            let (root, origin) = first_host_path(text)?;
            let is_inside = place.range.start > 0 || text.rooted().is_none();
            let usage = script
                .map_or(is_inside.then_some(Exposure::Value), |script| usage_in(self.cx.contract, script, place))?;
            // Another language has other ways to read a variable.
            let is_own_script = path.step.run.is_some_and(|run| run.span == scalar.span);
            let is_other_language =
                is_own_script && matches!(engine.shell(run.leg, path), StepShell::Other | StepShell::Unknown);
            let usage = if is_other_language { Exposure::Script { expands: false } } else { usage };
            Some(HostPathUse { root, place, origin, usage })
        };
        // Most expressions hold no path, and that is quicker to see than whether their step runs.
        let may_fail = |run: &&Run<'a>| {
            self.plan.ask(run.scenario, |engine| test(engine, run, Act::of(path))).iter().any(|it| it.value.is_some())
        };
        self.faults(self.runs.first().filter(|run| may_fail(run)).map(|_| Act::of(path)), test)
    }

    /// The path starts a variable or an output for later steps, and no expression puts that output into a text.
    /// A variable is judged where an expression reads it.
    fn is_rewritten_later(&self, fault: &Fault<'p, 'a, HostPathUse<'a>>) -> bool {
        let place = fault.value.place;
        let script = fault.act.step.step.script().filter(|run| run.scalar.span == place.scalar.span);
        let Some(name) = script.and_then(|run| name_written(run.tree, place)) else { return false };
        let reads_it =
            |expr: &Expr<'a>| matches!(expr.path(), Some([context, .., last]) if context.is("steps") && last.is(name));
        self.expressions(reads_it).into_iter().all(|(path, it)| {
            let is_script = path.step.run.is_some_and(|run| run.span == it.scalar.span);
            it.position.is_condition() || !is_script && it.scalar.text.find("${{") == Some(0)
        })
    }

    /// Whether the container mounts the folder, or one above all the runner's, at its own path.
    fn is_mounted(&self, run: &Run<'a>, root: Root) -> bool {
        let options = run.image.and_then(|image| image.launch.options());
        let volumes = run
            .leg
            .job
            .volumes()
            .iter()
            .flat_map(|it| self.plan.text_of(run.leg, run.scenario, *it))
            .map(|it| it.value);
        volumes.chain(options).any(|text| {
            let (shown, own) = (text.shown(), Hole::HostPath(root).placeholder());
            shown.split([' ', '=']).filter_map(|mount| mount.split_once(':')).any(|(source, rest)| {
                rest.split(':').next() == Some(source)
                    && (source.trim_end_matches('/') == own || source.starts_with("/home"))
            })
        })
    }
}
