//! Reads scale sets out of one YAML document. A value that a template fills in is not known.

use osdc_contract::{RunnerFact, RunnerFacts, RunnerKind, Runners};
use osdc_syntax::yaml::Node;

use super::{Audience, FileRelease, ScaleSet, ScaleSets};
use crate::Arch;

const URL: &str = "githubConfigUrl";
/// A file with none of these defines no runner. The others are those of the controller's older mode.
pub const MARKS: [&str; 3] = [URL, "kind: RunnerDeployment", "kind: RunnerSet"];
/// Values in layers can set this apart from the address.
pub const MODE: &str = "containerMode";
/// Argo CD's `spec.sources[].helm.valuesObject` is five levels down, and a sub-chart adds one.
const MAX_DEPTH: usize = 7;

/// What stands around the values.
#[derive(Clone, Default)]
struct Release {
    name: Option<String>,
    /// It takes further values from elsewhere.
    has_more_values: bool,
}

fn known(node: Node<'_>) -> Option<&str> {
    node.text().filter(|text| !node.is_null() && !text.is_empty() && !text.contains("{{") && !text.contains("${"))
}

fn at<'a>(node: Node<'a>, path: &[&str]) -> Option<Node<'a>> {
    path.iter().try_fold(node, |node, key| node.get(key))
}

impl Release {
    fn of(root: Node<'_>) -> Self {
        let name = at(root, &["metadata", "name"]).and_then(known);
        let setting = |key| at(root, &["spec", key]);
        let name = match (root.get("kind").and_then(known), setting("releaseName"), setting("targetNamespace")) {
            (Some("HelmRelease"), Some(own), _) => known(own).map(str::to_owned),
            (Some("HelmRelease"), None, Some(space)) => {
                known(space).zip(name).map(|(space, name)| format!("{space}-{name}"))
            }
            (Some("HelmRelease" | "Application" | "AutoscalingRunnerSet"), ..) => name.map(str::to_owned),
            _ => None,
        };
        let is_secret = |source: &Node<'_>| {
            source.get("targetPath").and_then(known).is_some_and(|it| it.starts_with("githubConfig"))
        };
        let sources = setting("valuesFrom").map(Node::items).unwrap_or_default();
        Self { name, has_more_values: !sources.iter().all(is_secret) }
    }

    /// For the `helm` of an Argo CD application's source.
    fn inside(&self, helm: Node<'_>) -> Self {
        let name = helm.get("releaseName").map_or(self.name.clone(), |own| known(own).map(str::to_owned));
        Self { name, has_more_values: helm.get("valueFiles").or(helm.get("parameters")).is_some() }
    }

    /// An application that takes all of its values from one file of a repository.
    fn of_one_file(&self, helm: Node<'_>) -> Option<FileRelease> {
        let [file] = helm.get("valueFiles")?.items() else { return None };
        if ["parameters", "values", "valuesObject"].iter().any(|key| helm.get(key).is_some()) {
            return None;
        }
        let (_, path) = file.text()?.strip_prefix('$')?.split_once('/')?;
        Some(FileRelease { path: path.to_owned(), name: self.name.as_ref()?.replace('_', "-").to_ascii_lowercase() })
    }
}

impl ScaleSets {
    /// `parse` reads values that stand in a string. Their spans are not used.
    pub fn read<'a>(&mut self, root: Node<'a>, runners: &Runners, parse: &dyn Fn(&'a str) -> Option<Node<'a>>) {
        self.has_gaps |=
            root.get("kind").and_then(known).is_some_and(|it| matches!(it, "RunnerDeployment" | "RunnerSet"));
        let mut pending = vec![(root, Release::of(root), 0, None)];
        while let Some((node, release, depth, holder)) = pending.pop() {
            if let Some(url) = node.entry(URL) {
                // The chart's own defaults have an empty one.
                if url.value.text() != Some("") {
                    // Helm merges the mapping under `<<` in.
                    let release =
                        Release { has_more_values: release.has_more_values || node.get("<<").is_some(), ..release };
                    let set = scale_set(node, &release, runners, holder.unwrap_or(url.key.span));
                    self.all.push(ScaleSet { span: holder.unwrap_or(set.span), ..set });
                }
                continue;
            }
            if depth == MAX_DEPTH {
                continue;
            }
            pending.extend(node.items().iter().rev().map(|item| (*item, release.clone(), depth + 1, holder)));
            for entry in node.entries().iter().rev() {
                let is_helm = entry.key.text == "helm";
                let release = if is_helm { release.inside(entry.value) } else { release.clone() };
                if is_helm {
                    self.releases.extend(release.of_one_file(entry.value));
                }
                match entry.value.text().filter(|text| text.contains(URL)).map(parse) {
                    None => pending.push((entry.value, release, depth + 1, holder)),
                    Some(Some(inner)) => pending.push((inner, release, depth + 1, holder.or(Some(entry.key.span)))),
                    Some(None) => self.has_gaps = true,
                }
            }
        }
    }
}

fn scale_set(values: Node<'_>, release: &Release, runners: &Runners, head: osdc_syntax::Span) -> ScaleSet {
    let own_name = values.get("runnerScaleSetName").filter(|it| !it.is_null() && it.text() != Some(""));
    let name = match own_name {
        Some(name) => known(name).map(str::to_owned),
        None => release.name.as_ref().filter(|_| !release.has_more_values).map(|name| name.replace('_', "-")),
    };
    let labels =
        values.get("scaleSetLabels").or(values.get("runnerScaleSetLabels")).map(Node::items).unwrap_or_default();
    let pod = PodTemplate { spec: at(values, &["template", "spec"]) };
    let image = match pod.runner() {
        Some(runner) => runner.get("image").and_then(known),
        None => Some(runners.scale_sets.default_image.as_str()).filter(|_| !release.has_more_values),
    };
    let is_default = image.is_some_and(|it| it.split([':', '@']).next() == Some(&runners.scale_sets.default_image));
    let kind = kind(values, pod, release, is_default && pod.starts_as_built());
    ScaleSet {
        name: name.map(|name| name.to_ascii_lowercase()),
        takes_release_name: own_name.is_none(),
        extra_labels: labels.iter().filter_map(|label| known(*label)).map(str::to_ascii_lowercase).collect(),
        group: values.get("runnerGroup").and_then(known).map(str::to_ascii_lowercase),
        scope: values.get(URL).and_then(known).map_or(Audience::Any, Audience::of),
        kind,
        facts: facts(values, pod, kind, runners),
        image: image.map(str::to_owned),
        is_as_built: pod.starts_as_built() && pod.list("initContainers").is_empty(),
        resources: pod.resources(),
        arch: pod.spec.and_then(|spec| Arch::parse(known(at(spec, &["nodeSelector", "kubernetes.io/arch"])?)?)),
        span: own_name.map_or(head, Node::span),
    }
}

/// Another image than the default may start Docker, or a whole machine, by itself.
fn kind(values: Node<'_>, pod: PodTemplate<'_>, release: &Release, is_default_runner: bool) -> Option<RunnerKind> {
    if let Some(hooks) = pod.variable("ACTIONS_RUNNER_CONTAINER_HOOKS") {
        return match hooks.get("value").and_then(known)? {
            path if path.ends_with("/k8s/index.js") => Some(RunnerKind::Kubernetes),
            path if path.ends_with("/k8s-novolume/index.js") => Some(RunnerKind::KubernetesNovolume),
            _ => None,
        };
    }
    let mode = at(values, &[MODE, "type"]).filter(|it| !it.is_null() && it.text() != Some(""));
    match mode.map(known) {
        Some(Some("kubernetes")) => Some(RunnerKind::Kubernetes),
        Some(Some("kubernetes-novolume")) => Some(RunnerKind::KubernetesNovolume),
        Some(Some("dind")) => Some(RunnerKind::Dind),
        Some(_) => None,
        None if pod.may_have_docker() => Some(RunnerKind::Dind),
        None => Some(RunnerKind::Plain).filter(|_| is_default_runner && !release.has_more_values),
    }
}

fn facts(values: Node<'_>, pod: PodTemplate<'_>, kind: Option<RunnerKind>, runners: &Runners) -> RunnerFacts {
    let facts = runners.facts(kind.unwrap_or(RunnerKind::Dind));
    let needs_container = match pod.variable("ACTIONS_RUNNER_REQUIRE_JOB_CONTAINER") {
        Some(own) => own.get("value").and_then(known).is_some_and(|it| it == "1" || it.eq_ignore_ascii_case("true")),
        // It is the chart that asks for one, and only in its own modes.
        None => facts.has(RunnerFact::NeedsContainer) && at(values, &[MODE, "type"]).and_then(known).is_some(),
    };
    // A template for the job's pod can hand it a daemon too.
    let may_have_docker = pod.may_have_docker() || pod.variable("ACTIONS_RUNNER_CONTAINER_HOOK_TEMPLATE").is_some();
    let facts = facts.with(RunnerFact::NeedsContainer, needs_container);
    facts.with(RunnerFact::NoDocker, facts.has(RunnerFact::NoDocker) && !may_have_docker)
}

/// The template of the runner's pod.
#[derive(Clone, Copy)]
struct PodTemplate<'a> {
    spec: Option<Node<'a>>,
}

impl<'a> PodTemplate<'a> {
    fn list(self, key: &str) -> &'a [Node<'a>] {
        self.spec.and_then(|spec| spec.get(key)).map(Node::items).unwrap_or_default()
    }

    fn runner(self) -> Option<Node<'a>> {
        self.list("containers").iter().copied().find(|it| it.get("name").and_then(known) == Some("runner"))
    }

    fn variable(self, name: &str) -> Option<Node<'a>> {
        self.runner()?.get("env")?.items().iter().copied().find(|it| it.get("name").and_then(known) == Some(name))
    }

    fn may_have_docker(self) -> bool {
        let mut has_sign = self.variable("DOCKER_HOST").is_some();
        let signs = ["dind", "dockerd", "docker.sock", "podman", "sysbox"];
        self.spec
            .inspect(|spec| spec.each_scalar(&mut |it| has_sign |= signs.iter().any(|sign| it.text.contains(sign))));
        has_sign
    }

    fn starts_as_built(self) -> bool {
        let Some(runner) = self.runner() else { return true };
        let is_usual = |command: Node<'_>| command.scalars().all(|word| word.text.ends_with("run.sh"));
        runner.get("command").is_none_or(is_usual)
            && ["args", "envFrom", "lifecycle"].iter().all(|key| runner.get(key).is_none())
            && self.variable("PATH").or(self.variable("ACTIONS_RUNNER_HOOK_JOB_STARTED")).is_none()
    }

    fn resources(self) -> Vec<String> {
        let bound = |bound, key| known(at(self.runner()?, &["resources", bound, key])?);
        let amount = |key| match bound("limits", key) {
            Some(limit) => Some(limit.to_owned()),
            None => Some(format!("at least {}", bound("requests", key)?)),
        };
        let units = [("cpu", "CPU"), ("memory", "of memory"), ("nvidia.com/gpu", "GPU")];
        units.into_iter().filter_map(|(key, unit)| Some(format!("{} {unit}", amount(key)?))).collect()
    }
}
