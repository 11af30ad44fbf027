//! Plants each gotcha of the playbook, in each form, in every migrated job of the dial-up samples.

use std::collections::{BTreeMap, BTreeSet};

use osdc_analysis::Config;
use osdc_analysis::playbook::toolchain::{Tool, Toolchains};
use osdc_analysis::{Context, edits};
use osdc_edit::{Draft, Fixer};
use osdc_graph::{File, Job, MemorySources};
use osdc_lints::Selection;
use osdc_report::{Finding, Safety};
use osdc_syntax::edit::{self, Edit, New};

use crate::support::files_under;
use crate::{lint, setup, shared};

pub struct Plant {
    pub rule: &'static str,
    pub form: String,
    pub path: String,
    /// The job that must be reported.
    pub job: String,
    pub text: String,
}

struct Planter<'p, 'a> {
    cx: &'p Context<'a>,
    file: &'a File<'a>,
    job: &'a Job<'a>,
    plants: &'p mut Vec<Plant>,
}

impl<'a> Planter<'_, 'a> {
    fn plant(&mut self, rule: &'static str, form: impl Into<String>, edit: Option<Edit>) {
        let (form, job) = (form.into(), self.job.id.text.to_owned());
        let text = edit::apply(self.file.text, edit.as_ref()).filter(|text| text != self.file.text);
        let text = text.unwrap_or_else(|| panic!("cannot plant {rule} ({form}) in {job}"));
        self.plants.push(Plant { rule, form, path: self.file.path.clone(), job, text });
    }

    fn set(&mut self, rule: &'static str, input: &str, value: New) {
        self.plant(rule, format!("{input} set to {value:?}"), self.cx.set_input(self.job, input, value));
    }

    fn remove(&mut self, rule: &'static str, input: &str) {
        let edit =
            self.job.input(input).and_then(|entry| edits::remove_input(self.file.editor(), self.job.node, entry));
        self.plant(rule, format!("{input} left out"), edit);
    }

    fn written(&self, input: &str) -> Option<&'a str> {
        self.job.input(input)?.value.text()
    }

    fn determinator(&mut self) {
        self.remove("missing-check-experiments", "check_experiments");
        self.set("missing-check-experiments", "check_experiments", New::text("lf"));
        self.set("missing-check-experiments", "opt_out_experiments", New::text("arc"));
    }

    fn needs(&mut self, determinator: &Job<'a>) {
        let is_read =
            self.job.references.iter().any(|it| it.member_of("needs").is_some_and(|it| it.is(determinator.id.text)));
        let Some(needs) = self.job.node.entry("needs").filter(|_| is_read) else { return };
        let position = self.job.needs.iter().position(|need| need.job == Some(determinator.index));
        let edit = match self.job.needs.len() {
            1 => self.file.editor().remove(self.job.node, needs),
            _ => position.and_then(|position| self.file.editor().remove_item(needs.value, position)),
        };
        self.plant("missing-needs", "determinator not needed", edit);
    }

    fn lanes(&mut self, determinator: &Job<'a>) {
        let is_dynamic = self.written(&self.cx.names().lane) != Some("true");
        let follow = |output| self.cx.determinator_output(determinator.id.text, output);
        self.remove("mixed-pattern", &self.cx.names().lane);
        self.set("mixed-pattern", &self.cx.names().lane, New::Bool(false));
        if is_dynamic || self.job.needs_directly(determinator) {
            self.set(
                "mixed-pattern",
                &self.cx.names().lane,
                if is_dynamic { New::Bool(true) } else { follow(&self.cx.names().lane) },
            );
        }
        if self.written(&self.cx.names().prefix).is_some() {
            self.remove("mixed-pattern", &self.cx.names().prefix);
            self.set("mixed-pattern", &self.cx.names().prefix, New::text(""));
            self.set(
                "mixed-pattern",
                &self.cx.names().prefix,
                if is_dynamic { New::text("mt-") } else { follow("label-type") },
            );
        }
        if is_dynamic {
            let bare = New::text(format!("${{{{ needs.{}.outputs.use-arc }}}}", determinator.id.text));
            self.set("input-type-mismatch", &self.cx.names().lane, bare);
        }
    }

    fn toolchain(&mut self, image: &str) {
        for (tool, wrong) in Tool::ALL.into_iter().zip(["3.7", "gcc7", "11.1"]) {
            let Some(written) = self.written(tool.input(self.cx.names())).filter(|it| *it != "cpu") else { continue };
            if Toolchains::new(self.cx).is_required(image, tool) {
                self.remove("missing-toolchain", tool.input(self.cx.names()));
                self.set("missing-toolchain", tool.input(self.cx.names()), New::text(""));
            }
            // Where a script makes the version, nothing says that another is wrong.
            if !written.contains("needs.") {
                self.set("toolchain-mismatch", tool.input(self.cx.names()), New::text(wrong));
            }
            let scalar = self.job.input(tool.input(self.cx.names())).and_then(|entry| entry.value.scalar());
            if let Some(scalar) = scalar.filter(|_| written.ends_with('0') && written.contains('.')) {
                self.plant("unquoted-version", tool.input(self.cx.names()), Some(Edit::word(scalar.span, written)));
            }
        }
    }

    fn image(&mut self, build: Option<&Job<'a>>) {
        if self.written(&self.cx.names().hash).is_some() {
            self.remove("missing-ci-docker-hash", &self.cx.names().hash);
            self.set("missing-ci-docker-hash", &self.cx.names().hash, New::text(""));
        } else if let Some(name) = build
            .filter(|it| it.matrix.is_none() && it.input(&self.cx.names().hash).is_some())
            .and_then(|it| it.input("docker-image-name")?.value.literal())
        {
            self.set("missing-ci-docker-hash", "docker-image", New::text(format!("ghcr.io/pytorch/{name}")));
        }
    }

    fn labels(&mut self) {
        self.set("unmapped-runner-label", "runner", New::text("linux.9xlarge.ephemeral"));
        let Some(matrix) = self.job.input("test-matrix").and_then(|entry| entry.value.scalar()) else { return };
        let Some(start) = matrix.text.find("linux.") else { return };
        let label = matrix.at((start..start + matrix.text[start..].find('"').expect("a quoted label")).into());
        for (form, text) in [("an unknown row", "linux.9xlarge.ephemeral"), ("an OSDC row", "l-x86iavx512-8-64")] {
            self.plant("unmapped-runner-label", form, self.file.editor().replace_part(label, text));
        }
    }

    fn everything(&mut self) {
        let workflow = self.file.workflow().expect("a workflow");
        let is_followed = |job: &Job<'_>| {
            job.input(&self.cx.names().lane)
                .is_some_and(|it| it.value.text().is_some_and(|it| it.contains(self.job.id.text)))
        };
        if self.cx.calls_determinator(self.job)
            && self.written("check_experiments").is_some()
            && workflow.jobs.iter().any(is_followed)
        {
            return self.determinator();
        }
        if self.written(&self.cx.names().lane).is_none_or(|written| written == "false") {
            return;
        }
        let determinator = self.cx.determinator_for(workflow, self.job).expect("a determinator");
        let build = self.cx.builds_of(workflow, self.job).first().copied();
        let image = build.unwrap_or(self.job).input("docker-image-name").and_then(|entry| entry.value.text());
        self.needs(determinator);
        self.lanes(determinator);
        self.toolchain(image.expect("an image"));
        self.image(build);
        self.set(
            "stale-ecr-role",
            &self.cx.names().role,
            New::text(format!("arn:aws:iam::308535385114:role/{}", self.cx.contract.aws.ecr_role)),
        );
        if build.is_none() && self.cx.mapping().is_some() {
            self.labels();
        }
    }
}

/// Each dial-up sample, with all that can be planted in it.
pub fn samples() -> impl Iterator<Item = (MemorySources, Vec<Plant>)> {
    ["pytorch-dialup", "pytorch-dialup/shadow", "pytorch-dialup-early"].into_iter().map(|name| {
        let (mut sources, mut plants) = (MemorySources::default(), Vec::new());
        files_under(&shared(&format!("corpus/{name}")))
            .into_iter()
            .for_each(|(path, bytes)| sources.insert(None, path, bytes));
        Context::with(&sources, &setup(), |cx| {
            for file in cx.project.local_files() {
                file.jobs().iter().for_each(|job| Planter { cx, file, job, plants: &mut plants }.everything());
            }
        });
        (sources, plants)
    })
}

/// The file, job and rule of each finding.
pub fn places(findings: &[(String, Finding)]) -> BTreeSet<(String, String, &'static str)> {
    findings.iter().map(|(path, it)| (path.clone(), it.job.clone().unwrap_or_default(), it.rule)).collect()
}

/// Where nothing but a build and its test speak of a version, either may be the wrong one.
fn is_tie(rule: &str, path: &str, form: &str) -> bool {
    rule == "toolchain-mismatch" && path.ends_with("torchtitan.yml") && form.contains("python")
}

#[test]
fn the_fixes_repair_every_gotcha_but_an_unmapped_label() {
    let (setup, selection) = (setup(), Selection::new(&Config::default()).unwrap());
    let mut failures = Vec::new();
    for (sources, plants) in samples() {
        let before = places(&lint(&sources));
        let mut counts = BTreeMap::new();
        // Each fix takes several analyses, and the jobs of a sample are much alike.
        let is_tried = |it: &Plant| {
            let count = counts.entry((it.rule, it.form.clone())).and_modify(|count| *count += 1).or_insert(0);
            it.rule != "unmapped-runner-label" && *count % 8 == 0
        };
        for Plant { rule, form, path, job, text } in plants.into_iter().filter(is_tried) {
            let mut planted = sources.clone();
            planted.insert(None, &path, text);
            let (mut draft, targets) = (Draft::new(&planted), &osdc_analysis::Targets(vec![path.clone()]));
            let fixed = Fixer { setup: &setup, selection: &selection, targets, baseline: None, up_to: Safety::Unsafe }
                .fix(&mut draft);
            let after = places(&lint(draft.sources()));
            // A gotcha can hide a fault that the sample has, and a fix that brings any fault to light is dropped.
            let uncovers =
                |reason: &String| before.iter().any(|it| it.0 == path && reason.ends_with(&format!("({})", it.2)));
            let is_dropped = fixed.dropped.iter().any(|(it, reason)| it.rule == rule && uncovers(reason));
            let left: Vec<_> = after.difference(&before).filter(|_| !is_dropped).collect();
            failures.extend((!left.is_empty()).then(|| format!("{rule} ({form}) in {job} of {path} leaves {left:?}")));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_right_rule_catches_every_gotcha_in_the_right_job_with_no_cascade() {
    let (mut counts, mut failures) = (BTreeMap::new(), Vec::new());
    for (sources, plants) in samples() {
        let before = places(&lint(&sources));
        for Plant { rule, form, path, job, text } in plants {
            let mut planted = sources.clone();
            planted.insert(None, &path, text);
            let (after, expected) = (places(&lint(&planted)), (path, job, rule));
            let expected =
                if is_tie(rule, &expected.0, &form) { (expected.0, "test".to_owned(), rule) } else { expected };
            // The labels that are planted are x86 ones.
            let is_also_true = |rule: &str| rule == "arch-mismatch" && expected.1.contains("aarch64");
            let others: Vec<_> =
                after.difference(&before).filter(|it| **it != expected && !is_also_true(it.2)).collect();
            if !after.contains(&expected) || !others.is_empty() {
                failures
                    .push(format!("{expected:?}, {form}: caught {}, and also {others:?}", after.contains(&expected)));
            }
            *counts.entry(rule).or_insert(0) += 1;
        }
    }
    println!("planted {}: {counts:?}", counts.values().sum::<usize>());
    assert_eq!(counts.len(), 10);
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
