use osdc_analysis::evidence::choices;
use osdc_analysis::{Context, edits};
use osdc_graph::{Arguments, File, Inputs, MAX_FINDINGS, Owner, Published, Step, Uses};
use osdc_report::{Finding, Safety, Severity};
use osdc_syntax::yaml::{Entry, Node};
use osdc_syntax::{mistyped, nearest};

pub(crate) fn check_file<'a>(cx: &Context<'a>, file: &'a File<'a>, findings: &mut Vec<Finding>) {
    for job in file.jobs() {
        let Some((uses, (_, interface))) = job.uses.as_ref().zip(cx.project.callee(job)) else { continue };
        for (what, passed, declared) in
            [("input", job.inputs(), &interface.inputs), ("secret", job.secrets(), &interface.secrets)]
        {
            let call = Passing { owner: job.node, uses, what, passed, declared };
            let reports = call.undeclared().map(|entry| call.report(cx, entry));
            findings.extend(reports.map(|finding| finding.consequence("GitHub refuses the whole workflow")));
        }
    }
    for step in file.steps() {
        let Some((uses, action)) = step.uses.as_ref().zip(cx.project.action(step)) else { continue };
        let call = Passing {
            owner: step.node,
            uses,
            what: "input",
            passed: step.inputs(),
            declared: &action.interface.inputs,
        };
        // A composite action gets an undeclared input all the same, and a Docker action takes two more.
        let is_used = |name: &str| {
            matches!(name, "args" | "entrypoint")
                || action.references.iter().any(|it| it.member_of("inputs").is_some_and(|it| it.is(name)))
        };
        for entry in call.undeclared().filter(|entry| !is_used(entry.key.text)) {
            let finding = call.report(cx, entry);
            // The code of any other action can read what it does not declare, and some do.
            let is_open = !action.is_composite && call.near(entry).is_none() && !uses.is_githubs_own();
            findings.push(match is_open {
                true => {
                    finding.at_most(Severity::Note).consequence("the action ignores it, unless its code asks for it")
                }
                false => finding.at_most(Severity::Warning).consequence("the action silently ignores it"),
            });
        }
    }
    findings.extend(file.steps().flat_map(|step| not_in_table(cx, step)));
    misspelt_reads(file, findings);
}

/// The table may be older than the action, so only a slip is more than a note. The newest version still gains inputs.
fn not_in_table<'a>(cx: &Context<'a>, step: &Step<'a>) -> Vec<Finding> {
    let Some(uses) = step
        .uses
        .as_ref()
        .filter(|uses| step.with.is_some() && !cx.contract.actions.of(uses.name).has(|it| it.any_input))
    else {
        return Vec::new();
    };
    let Some(action) = cx.project.published(uses) else { return Vec::new() };
    let has = |action: &Published, entry: &Entry<'a>| {
        action.inputs().chain(["args", "entrypoint"]).any(|name| entry.key.is(name))
    };
    let report = |entry: &Entry<'a>| {
        let other = Published::versions_of(uses).filter(|other| has(other, entry)).last();
        let near = mistyped(entry.key.text, action.inputs().filter(|name| other.is_none() && !step.inputs().has(name)));
        let message = format!("`{}` has no input `{}`", uses.short_name(), entry.key.text);
        let finding =
            Finding::note(entry.key.span, message).label(format!("as of {} of {}", action.version, action.day));
        // Most actions take the run's token unasked.
        let is_usual_token =
            entry.value.text().is_some_and(|it| it.contains("GITHUB_TOKEN") || it.contains("github.token"));
        let is_newest = Published::versions_of(uses).last().is_some_and(|it| it.version == action.version);
        Some(match (near, other) {
            (None, None) if is_newest => return None,
            (Some(near), _) => {
                Finding { severity: if is_usual_token { Severity::Note } else { Severity::Warning }, ..finding }
                    .consequence("the action silently ignores it")
                    .help(format!("did you mean `{near}`?"))
                    .fix(
                        Safety::Unsafe,
                        format!("write `{near}`"),
                        [cx.editor_at(entry.span).replace_scalar(entry.key, near)],
                    )
            }
            (None, Some(other)) => {
                finding.consequence("the action ignores it").help(format!("{} has it", other.version))
            }
            (None, None) => finding
                .consequence("the action ignores it, unless it is newer than that")
                .help("`osdc-lint sync` fetches the action as it is today"),
        })
    };
    step.inputs()
        .entries()
        .iter()
        .filter(|entry| entry.key.literal().is_some() && !has(&action, entry))
        .take(MAX_FINDINGS + 1)
        .filter_map(report)
        .collect()
}

struct Passing<'c, 'a> {
    owner: Node<'a>,
    uses: &'c Uses<'a>,
    what: &'static str,
    passed: Arguments<'a>,
    declared: &'c Inputs<'a>,
}

impl<'a> Passing<'_, 'a> {
    fn undeclared(&self) -> impl Iterator<Item = &'a Entry<'a>> {
        let is_undeclared =
            |entry: &&Entry<'a>| entry.key.literal().is_some_and(|name| self.declared.get(name).is_none());
        self.passed.entries().iter().filter(is_undeclared).take(MAX_FINDINGS + 1)
    }

    fn names(&self) -> impl Iterator<Item = &'a str> {
        self.declared.iter().map(|input| input.name.text)
    }

    fn near(&self, entry: &Entry<'a>) -> Option<&'a str> {
        nearest(entry.key.text, self.names().filter(|name| !self.passed.has(name)))
    }

    fn report(&self, cx: &Context<'a>, entry: &Entry<'a>) -> Finding {
        let (name, what, editor) = (entry.key.text, self.what, cx.editor_at(entry.span));
        let finding = Finding::error(entry.key.span, format!("`{}` has no {what} `{name}`", self.uses.short_name()));
        let finding = match (cx.era_advice(name), self.near(entry)) {
            (Some(advice), _) => {
                let removal = edits::remove_input(editor, self.owner, entry);
                finding.help(advice).fix(Safety::Safe, format!("remove `{name}`"), [removal])
            }
            (None, near) => finding
                .related(near.and_then(|near| self.declared.get(near)).map(|input| input.name.span), "declared here")
                .help(choices(near, &format!("{what}s"), self.names()))
                .fix(
                    Safety::Unsafe,
                    format!("write `{}`", near.unwrap_or_default()),
                    [near.and_then(|near| editor.replace_scalar(entry.key, near))],
                ),
        };
        cx.as_sure_as(self.uses, finding)
    }
}

/// Any other read of an undeclared input is an `undefined-property`.
fn misspelt_reads<'a>(file: &'a File<'a>, findings: &mut Vec<Finding>) {
    let reads = file.workflow().map(|_| file.undefined_reads()).unwrap_or_default();
    for (read, near) in reads.iter().filter(|read| read.owner == Owner::Inputs).filter_map(|it| Some((it, it.near?))) {
        let severity = if read.is_harmless { Severity::Note } else { Severity::Warning };
        let finding =
            Finding::new(severity, read.place.span(), format!("this workflow has no input `{}`", read.place.text()));
        findings.push(finding.consequence("the value is silently empty").help(format!("did you mean `{near}`?")));
    }
}
