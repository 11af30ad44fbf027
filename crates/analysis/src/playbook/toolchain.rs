//! Which Python, compiler and CUDA a CI image holds, and which its callers ask for.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::iter::once_with;

use osdc_contract::Names;
use osdc_flow::{Call, Hole, Piece, Plan, Run, Text};
use osdc_graph::{File, Interface, Origin, Role};
use osdc_report::Finding;
use osdc_syntax::Span;
use osdc_syntax::edit::New;
use osdc_syntax::shell::Statement;
use osdc_syntax::yaml::Place;

use crate::Context;
use crate::evidence::{Evidence, main_piece};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tool {
    Python,
    Compiler,
    Cuda,
}

impl Tool {
    pub const ALL: [Tool; 3] = [Tool::Python, Tool::Compiler, Tool::Cuda];

    pub fn input(self, names: &Names) -> &str {
        match self {
            Tool::Python => &names.python,
            Tool::Compiler => &names.compiler,
            Tool::Cuda => &names.cuda,
        }
    }

    /// The version that a name such as `jammy-cuda13.0-py3.10-gcc11` gives, spelled as the input would be.
    pub fn named_in(self, name: &str) -> Option<&str> {
        let marks: &[&str] = match self {
            Tool::Python => &["py"],
            Tool::Compiler => &["gcc", "clang"],
            Tool::Cuda => &["cuda"],
        };
        let (mut depth, mut start) = (0, 0);
        // A dash inside `${{ }}` does not end the part.
        let is_separator = |byte: &u8| {
            depth += i32::from(*byte == b'{') - i32::from(*byte == b'}');
            depth == 0 && matches!(byte, b'-' | b':' | b'/')
        };
        name.as_bytes().split(is_separator).find_map(|bytes| {
            let part = &name[start..start + bytes.len()];
            start += part.len() + 1;
            let version = marks.iter().find_map(|mark| part.strip_prefix(mark))?;
            let is_version = version.starts_with(|c: char| c.is_ascii_digit() || c == '<' || c == '$');
            is_version.then_some(if self == Tool::Compiler { part } else { version })
        })
    }

    /// `12.8` agrees with `12.8.1`, and a bare `3` with any Python 3.
    pub fn agrees(self, a: &str, b: &str) -> bool {
        if a == b {
            return true;
        }
        let is_free_threaded = |version: &str| self == Tool::Python && version.ends_with('t');
        let parts = |version: &str| version.trim_end_matches('t').replace('-', "").replace('_', ".");
        parts(a).split('.').zip(parts(b).split('.')).all(|(a, b)| a.eq_ignore_ascii_case(b))
            && (is_free_threaded(a) == is_free_threaded(b) || !a.contains('.') || !b.contains('.'))
    }
}

/// Only the Linux workflows take the toolchain of an image. The macOS and Windows ones share an input or two.
pub fn takes_toolchain(interface: &Interface<'_>, names: &Names) -> bool {
    interface.has_input(&names.python) && interface.has_input(&names.compiler)
}

/// The name of a CI image without its registry and hash.
pub fn image_name(cx: &Context<'_>, image: Text<'_>) -> String {
    let pieces = image.pieces.iter().take_while(|piece| piece.source != osdc_flow::Source::Hole(Hole::Hash));
    let text = pieces.fold(String::with_capacity(image.len()), |text, piece| text + piece.text);
    let name = text.rsplit('/').next().unwrap_or_default();
    name.strip_prefix(&cx.contract.ci_images.short_prefix).unwrap_or(name).trim_end_matches(['-', ':']).to_owned()
}

/// One call's toolchain inputs, beside the image that it runs in on OSDC.
#[derive(Clone)]
pub struct ImageUse {
    /// The span of its id.
    pub job: Span,
    inputs_head: Span,
    pub image: String,
    /// The part of the image's address that names it.
    pub image_span: Option<Span>,
    pub environment: String,
    /// The callee still has an EC2 lane beside its pod.
    pub has_lanes: bool,
    scenario: String,
    is_dormant: bool,
    /// By [`Tool`]. Absent if the callee has no such input.
    settings: [Option<VersionInput>; 3],
    /// The jobs that it takes its image or matrix from.
    builds: Vec<Span>,
}

#[derive(Clone)]
struct VersionInput {
    is_empty: bool,
    version: Option<String>,
    span: Option<Span>,
}

impl ImageUse {
    /// Whether the callee takes this input, and gets nothing for it.
    pub fn leaves_out(&self, tool: Tool) -> bool {
        self.settings[tool as usize].as_ref().is_some_and(|setting| setting.is_empty)
    }

    /// What it asks for, if that is known and not spoiled by missing quotes.
    pub fn version(&self, tool: Tool) -> Option<&str> {
        self.settings[tool as usize].as_ref()?.version.as_deref()
    }

    /// Where the version is written, or would be.
    pub fn span(&self, tool: Tool) -> Span {
        self.settings[tool as usize].as_ref().and_then(|setting| setting.span).unwrap_or(self.inputs_head)
    }

    /// Names the scenario of a finding about it.
    pub fn in_run(&self, finding: Finding) -> Finding {
        finding.in_scenario(&self.scenario, self.is_dormant)
    }

    pub fn is_test(&self) -> bool {
        !self.builds.is_empty()
    }

    /// Whether one is the build of the other, or both test one build.
    pub fn is_partner(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.job, other.job);
        ours != theirs
            && (other.builds.contains(&ours) || self.builds.iter().any(|it| *it == theirs || other.builds.contains(it)))
    }

    /// Whether its `build-environment` names this version.
    pub fn environment_names(&self, tool: Tool, version: &str) -> bool {
        let is_exact = |named: &&str| tool == Tool::Compiler || named.contains(['.', '_']);
        tool.named_in(&self.environment).filter(is_exact).is_some_and(|named| tool.agrees(named, version))
    }
}

/// Something that the image is known to hold.
pub struct HeldVersion {
    pub version: String,
    /// The line of the build script that says so; absent if the name does.
    pub proof: Option<Span>,
}

/// The usages of one image.
#[derive(Default)]
struct ImageUsers {
    usages: Vec<ImageUse>,
    /// By [`Tool`], how many ask for each version.
    versions: [BTreeMap<String, usize>; 3],
}

pub struct Toolchains<'a> {
    cx: Context<'a>,
    /// Those of the workflows in focus, by file.
    pub usages: Vec<ImageUse>,
    /// Those of all workflows, which takes a plan of each.
    by_image: OnceCell<BTreeMap<String, ImageUsers>>,
}

impl<'a> Toolchains<'a> {
    pub fn new(cx: &Context<'a>) -> Self {
        let workflows = cx.focus.iter().filter_map(|file| file.workflow());
        let usages = workflows.flat_map(|workflow| cx.digest(workflow).usages.clone()).collect();
        Self { cx: *cx, usages, by_image: OnceCell::new() }
    }

    fn users(&self, image: &str) -> Option<&ImageUsers> {
        let gather = || {
            let mut by_image: BTreeMap<String, ImageUsers> = BTreeMap::new();
            for usage in self.cx.all_digests().iter().flat_map(|digest| &digest.usages) {
                let users = by_image.entry(usage.image.clone()).or_default();
                users.usages.push(usage.clone());
                for (counts, tool) in users.versions.iter_mut().zip(Tool::ALL) {
                    usage.version(tool).inspect(|version| *counts.entry(version.to_string()).or_default() += 1);
                }
            }
            by_image
        };
        self.by_image.get_or_init(gather).get(image)
    }

    pub fn users_of(&self, image: &str) -> impl Iterator<Item = &ImageUse> + Clone {
        self.users(image).into_iter().flat_map(|users| &users.usages)
    }

    /// The users of its image in its own file, which is where its partners are.
    pub fn neighbours_of(&self, usage: &ImageUse) -> impl Iterator<Item = &ImageUse> {
        self.usages.iter().filter(|other| other.job.file == usage.job.file && other.image == usage.image)
    }

    /// The usages of its job, one for each matrix row and caller.
    pub fn rows_of(&self, usage: &ImageUse) -> impl Iterator<Item = &ImageUse> {
        self.usages.iter().filter(|other| other.job == usage.job)
    }

    /// Each version that the users of an image ask for, and how many do.
    pub fn versions_of(&self, image: &str, tool: Tool) -> impl Iterator<Item = (&str, usize)> {
        let counts = self.users(image).into_iter().flat_map(move |users| &users.versions[tool as usize]);
        counts.map(|(version, count)| (version.as_str(), *count))
    }

    /// The image script, with what its `case` does for this image.
    fn arm_of(&self, image: &str) -> Option<(&'a File<'a>, &'a [Statement])> {
        let file = self.cx.project.open(&Origin::Local, &self.cx.contract.files.image_script, Role::Script)?;
        let mut arms =
            file.script().body.iter().flat_map(|it| if let Statement::Case(_, arms) = it { &arms[..] } else { &[] });
        arms.find(|arm| arm.patterns.iter().any(|pattern| pattern.literal() == Some(image)))
            .map(|arm| (file, &arm.body[..]))
    }

    /// What the build script, or else the name, says that the image holds. A Clang image may hold GCC too.
    pub fn facts(&self, image: &str, tool: Tool) -> Vec<HeldVersion> {
        let images = &self.cx.contract.ci_images;
        let variables = match tool {
            Tool::Python => images.python_variables.iter().map(|variable| (variable, "")).collect(),
            Tool::Compiler => vec![(&images.clang_variable, "clang"), (&images.gcc_variable, "gcc")],
            Tool::Cuda => vec![(&images.cuda_variable, "")],
        };
        let named = tool.named_in(image).filter(|version| !version.contains(['<', '$']));
        let suffix = if tool == Tool::Python && named.is_some_and(|version| version.ends_with('t')) { "t" } else { "" };
        let arm = self.arm_of(image);
        let set = variables.iter().filter_map(|(variable, family)| {
            let (file, arm) = arm?;
            let assignment =
                arm.iter().flat_map(Statement::assignments).rfind(|assignment| assignment.name == variable.as_str())?;
            let version = format!("{family}{}{suffix}", assignment.value.literal()?.trim_end_matches('t'));
            Some(HeldVersion { version, proof: Some(Span::new(file.id, assignment.range.range())) })
        });
        let facts: Vec<HeldVersion> = set.collect();
        if facts.is_empty() {
            named.map(|it| HeldVersion { version: it.to_owned(), proof: None }).into_iter().collect()
        } else {
            facts
        }
    }

    /// Whether a caller of this image has to set the tool.
    pub fn is_required(&self, image: &str, tool: Tool) -> bool {
        match tool {
            Tool::Python => true,
            Tool::Compiler if self.cx.contract.ci_images.own_compiler.iter().any(|mark| image.contains(mark)) => false,
            _ => tool.named_in(image).is_some(),
        }
    }

    /// The value to write for a tool, given the image's name and `build-environment` as written or as evaluated.
    pub fn derive(&self, image: &str, environment: &str, tool: Tool) -> Option<String> {
        let usual = || self.versions_of(image, tool).max_by_key(|(_, count)| *count).map(|(it, _)| it.to_owned());
        self.derive_with(image, environment, tool, usual)
    }

    /// The same, from the job's own words alone.
    pub fn derive_alone(&self, image: &str, environment: &str, tool: Tool) -> Option<String> {
        self.derive_with(image, environment, tool, || None)
    }

    fn derive_with(
        &self,
        image: &str,
        environment: &str,
        tool: Tool,
        from_others: impl FnOnce() -> Option<String>,
    ) -> Option<String> {
        let is_exact = |version: &String| tool != Tool::Python || version.contains(['.', '$']);
        let from_environment = tool.named_in(environment).map(|version| version.replace('_', "."));
        let from_facts = self.facts(image, tool).into_iter().map(|fact| fact.version);
        let from_name = tool.named_in(image).map(String::from);
        let is_sound = |version: &String| !version.contains('<') && is_exact(version);
        match tool {
            Tool::Compiler => from_environment.into_iter().chain(from_name).find(is_sound),
            Tool::Cuda => from_name.filter(is_sound),
            // Asking the others takes a plan of every workflow.
            Tool::Python => from_facts
                .chain(from_name)
                .chain(once_with(from_others).flatten())
                .chain(from_environment)
                .find(is_sound),
        }
    }

    /// What `usage` should have written: the words of a partner that `is_sound`, which may be an expression.
    pub fn replacement(&self, usage: &ImageUse, tool: Tool, is_sound: impl Fn(&ImageUse) -> bool) -> Option<New> {
        let partners = self.neighbours_of(usage).filter(|other| other.is_partner(usage) && is_sound(other));
        let written = partners
            .filter_map(|other| self.cx.job_at(other.job)?.input(tool.input(self.cx.names()))?.value.text())
            .find(|it| !it.is_empty());
        // A name that a matrix fills in gives the expression, which is right for every row.
        let in_name = self
            .cx
            .job_at(usage.job)?
            .input(&self.cx.names().image_name)
            .and_then(|it| tool.named_in(it.value.text()?))
            .filter(|it| it.contains("${{"));
        written
            .or(in_name)
            .map(String::from)
            .or_else(|| self.derive(&usage.image, &usage.environment, tool))
            .map(New::Text)
    }
}

impl VersionInput {
    fn of(text: Text<'_>) -> Self {
        let is_altered =
            text.pieces.iter().filter_map(|piece| piece.at).any(|at| at.scalar.altered_decimal().is_some());
        Self {
            is_empty: text.is_empty(),
            version: text.known().filter(|text| !text.is_empty() && !is_altered).map(String::from),
            span: main_piece(text).and_then(|piece| piece.at).map(Place::span),
        }
    }
}

pub fn usages<'p>(cx: &Context<'p>, plan: &Plan<'p>) -> Vec<ImageUse> {
    let (mut usages, mut last) = (Vec::new(), None);
    for call in &plan.calls {
        if last != Some(call.leg)
            && let Some(usage) = usage(cx, plan, call)
        {
            usages.push(usage);
            last = Some(call.leg);
        }
    }
    usages
}

fn usage<'p>(cx: &Context<'p>, plan: &Plan<'p>, call: &Call<'p>) -> Option<ImageUse> {
    let names = cx.names();
    let (_, interface) =
        call.callee.filter(|(_, interface)| takes_toolchain(interface, names) && cx.is_local(call.leg.job.id.span))?;
    let is_own = |run: &&Run<'p>| run.leg.frame.caller == Some(call.leg) && run.has_container() && cx.is_on_osdc(run);
    let runs = plan.runs_of_job(call.leg.top().job).iter().filter(is_own);
    let run = *runs.min_by_key(|run| run.image.is_none_or(|image| image.name.pieces.iter().all(Piece::is_hole)))?;
    let image = run.image?.name;
    let input = |name: &str| plan.input(call.leg, run.scenario, name).first().map(|case| case.value);
    let names_it = |piece: &&Piece<'p>| piece.at.is_some() && !piece.text.ends_with('/') && piece.text != "-";
    let image_piece = image.pieces.iter().filter(names_it).max_by_key(|piece| piece.text.len());
    let setting =
        |tool: Tool| interface.has_input(tool.input(names)).then(|| input(tool.input(names)))?.map(VersionInput::of);
    Some(ImageUse {
        job: call.leg.job.id.span,
        inputs_head: call.leg.job.inputs_head(),
        image: image_name(cx, image),
        image_span: image_piece.and_then(|piece| piece.at).map(Place::span),
        settings: Tool::ALL.map(setting),
        environment: input(&names.environment).map(|text| text.shown().into_owned()).unwrap_or_default(),
        has_lanes: interface.has_input(&names.lane),
        scenario: run.scenario.to_string(),
        is_dormant: run.dormant,
        builds: cx.builds_of(call.leg.frame.workflow, call.leg.job).iter().map(|build| build.id.span).collect(),
    })
}
