use std::collections::BTreeMap;

use osdc_analysis::Context;
use osdc_analysis::playbook::toolchain::{HeldVersion, ImageUse, Tool, Toolchains};
use osdc_report::{Finding, Safety};
use osdc_syntax::edit::New;

pub(crate) fn check_project<'a>(cx: &Context<'a>, findings: &mut Vec<Finding>) {
    let toolchains = &Toolchains::new(cx);
    for (usage, tool) in toolchains.usages.iter().flat_map(|usage| Tool::ALL.map(|tool| (usage, tool))) {
        let judge = Judge { cx, toolchains, tool };
        let Some(finding) = judge.verdict(usage) else { continue };
        let is_sound = |other: &ImageUse| judge.verdict(other).is_none();
        let value = match tool {
            Tool::Cuda if tool.named_in(&usage.image).is_none() => Some(New::text("")),
            _ if toolchains.users_of(&usage.image).all(|other| !is_sound(other)) => {
                toolchains.derive_alone(&usage.image, &usage.environment, tool).map(New::Text)
            }
            _ => toolchains.replacement(usage, tool, is_sound),
        };
        let Some(job) = cx.job_at(usage.job) else { continue };
        let is_written_here = job.input(tool.input(cx.names())).is_some_and(|entry| entry.value.literal().is_some());
        // One value cannot suit rows whose images differ, and changing it would only move the fault.
        let suits_another_row = toolchains.rows_of(usage).any(|row| row.image != usage.image && is_sound(row));
        let edit = value
            .filter(|_| is_written_here && !suits_another_row)
            .and_then(|it| cx.set_input(job, tool.input(cx.names()), it));
        // A warning rests on what other jobs say, and they may be the wrong ones.
        let safety = if finding.severity == osdc_report::Severity::Error { Safety::Safe } else { Safety::Unsafe };
        let finding = usage
            .in_run(finding)
            .consequence("the job sets up a toolchain that the image lacks, and fails in a confusing way")
            .fix(safety, "match the image", [edit]);
        findings.push(finding);
    }
}

struct Judge<'t, 'a> {
    cx: &'t Context<'a>,
    toolchains: &'t Toolchains<'a>,
    tool: Tool,
}

impl<'a> Judge<'_, 'a> {
    fn verdict(&self, usage: &ImageUse) -> Option<Finding> {
        self.against_image(usage).or_else(|| self.against_others(usage)).or_else(|| self.against_environment(usage))
    }

    /// With no other witness of an image's Python, the job's own `build-environment` is one.
    fn against_environment(&self, usage: &ImageUse) -> Option<Finding> {
        let (tool, version) = (self.tool, usage.version(self.tool).filter(|_| self.tool == Tool::Python)?);
        let named =
            tool.named_in(&usage.environment).filter(|named| !named.contains('<') && !tool.agrees(named, version))?;
        let is_settled = self.toolchains.facts(&usage.image, tool).iter().any(|fact| fact.version.contains('.'));
        let is_alone = || self.toolchains.users_of(&usage.image).all(|other| other.job == usage.job);
        let names = self.cx.names();
        let message = format!("`{}` is `{version}`, but `{}` says `{named}`", tool.input(names), names.environment);
        let environment = self.cx.job_at(usage.job)?.input(&names.environment).map(|entry| entry.value.span());
        (!is_settled && is_alone())
            .then(|| Finding::warning(usage.span(tool), message).related(environment, "named here"))
    }

    fn against_image(&self, usage: &ImageUse) -> Option<Finding> {
        let (tool, input) = (self.tool, self.tool.input(self.cx.names()));
        let version = usage.version(tool)?;
        let facts = self.toolchains.facts(&usage.image, tool);
        let image = usage.image_span;
        let Some(first) = facts.first() else {
            let has_no_cuda = tool == Tool::Cuda
                && usage.image.starts_with(&self.cx.contract.ci_images.family_prefix)
                && !usage.image.contains("cuda")
                && !usage.image.contains('<');
            return (has_no_cuda && version != "cpu").then(|| {
                Finding::error(usage.span(tool), format!("`{input}` is `{version}`, but the image has no CUDA"))
                    .related(image, "a CPU image")
            });
        };
        let family = |compiler: &str| compiler.trim_end_matches(|c: char| !c.is_alphabetic()).to_owned();
        // A name tells of one compiler only, while the build script lists them all.
        let is_listed = facts.iter().any(|fact| fact.proof.is_some() && family(&fact.version) == family(version));
        let is_second_compiler = tool == Tool::Compiler && !is_listed && usage.environment_names(tool, version);
        if is_second_compiler || facts.iter().any(|fact| tool.agrees(&fact.version, version)) {
            return None;
        }
        let held = facts.iter().map(|fact| format!("`{}`", fact.version)).collect::<Vec<_>>().join(" and ");
        let finding = Finding::error(usage.span(tool), format!("`{input}` is `{version}`, but the image holds {held}"))
            .related(image, "the image that it runs in")
            .related(first.proof, "built with this");
        Some(finding)
    }

    /// Where the image does not settle it, most of its users are taken to be right.
    fn against_others(&self, usage: &ImageUse) -> Option<Finding> {
        let (tool, input) = (self.tool, self.tool.input(self.cx.names()));
        let version = usage.version(tool).filter(|version| *version != "cpu")?;
        // Whoever differs from an exact fact is at fault against the image, and has no vote.
        let is_exact = |fact: &HeldVersion| fact.version == version && (tool != Tool::Python || version.contains('.'));
        if tool != Tool::Compiler && self.toolchains.facts(&usage.image, tool).iter().any(is_exact) {
            return None;
        }
        let differs = |(other, _): (&str, usize)| other != "cpu" && !tool.agrees(other, version);
        // One image can serve two compilers, and a name with a hole can be two images.
        let only_partners = usage.image.contains('<')
            || tool == Tool::Compiler
                && (tool.named_in(&usage.image).is_some() || usage.environment_names(tool, version));
        if !only_partners && !self.toolchains.versions_of(&usage.image, tool).any(differs) {
            return None;
        }
        let comparable: Vec<&ImageUse> = if only_partners {
            let is_itself = |other: &ImageUse| other.job == usage.job && other.version(tool) == Some(version);
            let neighbours = self.toolchains.neighbours_of(usage);
            neighbours.filter(|other| other.is_partner(usage) || is_itself(other)).collect()
        } else {
            self.toolchains.users_of(&usage.image).collect()
        };
        let votes: Vec<(&ImageUse, &str)> = comparable
            .into_iter()
            .filter_map(|other| Some((other, other.version(tool).filter(|it| *it != "cpu")?)))
            .collect();
        if votes.iter().all(|(_, other)| tool.agrees(other, version)) {
            return None;
        }
        let votes: Vec<_> = votes.into_iter().filter(|(other, _)| self.against_image(other).is_none()).collect();
        let support = |candidate: &str| -> usize {
            let backers = votes.iter().filter(|(_, other)| tool.agrees(other, candidate));
            backers
                .map(|(other, _)| {
                    4 + 2 * usize::from(other.environment_names(tool, candidate)) + usize::from(!other.is_test())
                })
                .sum()
        };
        let supports: BTreeMap<&str, usize> =
            self.toolchains.versions_of(&usage.image, tool).map(|(it, _)| (it, support(it))).collect();
        let (witness, expected) =
            votes.iter().rev().max_by_key(|(other, candidate)| (supports.get(candidate), other.is_partner(usage)))?;
        if tool.agrees(expected, version) {
            return None;
        }
        let finding = if witness.is_partner(usage) {
            Finding::error(
                usage.span(tool),
                format!(
                    "`{input}` is `{version}`, but `{}` has `{expected}` for the same image",
                    self.cx.job_at(witness.job)?.id.text
                ),
            )
        } else {
            Finding::warning(
                usage.span(tool),
                format!("`{input}` is `{version}`, but other jobs say that this image holds `{expected}`"),
            )
        };
        Some(
            finding
                .related(witness.span(tool), format!("`{expected}` here"))
                .help(format!("the image is `{}`; one of the two is wrong", usage.image)),
        )
    }
}
