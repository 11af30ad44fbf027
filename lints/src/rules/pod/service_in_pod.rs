use osdc_analysis::Context;
use osdc_analysis::evidence::Evidence;
use osdc_analysis::job::{JobRuns, pods};
use osdc_contract::RunnerFact;
use osdc_flow::{Plan, Run};
use osdc_graph::Service;
use osdc_report::Finding;

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    for pod in pods(cx, plan, RunnerFact::Hooks).filter_map(|pod| pod.only(Run::has_container)) {
        let services: Vec<Service<'a>> = pod.leg().job.services().collect();
        for (index, service) in services.iter().enumerate() {
            let name = service.name.text;
            for fault in pod.uses_of_host(name) {
                let finding = Finding::error(
                    fault.value.unwrap_or(fault.span()),
                    format!("the service `{name}` does not answer by its name in a pod"),
                )
                .related(service.name.span, "a container of the job's own pod")
                .consequence("the name does not resolve, and the connection fails")
                .help("use `localhost`, with the port that the service itself listens on");
                findings.push(pod.on_pod(&fault, finding));
            }
            findings.extend(mapped_ports(&pod, service));
            findings.extend(services[..index].iter().find_map(|earlier| clash(&pod, earlier, service)));
        }
    }
}

fn clash<'a>(pod: &JobRuns<'_, 'a>, first: &Service<'a>, second: &Service<'a>) -> Option<Finding> {
    let run = *pod.runs.iter().find(|run| run.has(RunnerFact::Hooks))?;
    let text = |node| pod.plan.text_of(run.leg, run.scenario, node).first().and_then(|case| case.value.known());
    let ports = |service: &Service<'a>| -> Vec<String> {
        service
            .ports
            .iter()
            .filter_map(|port| Some(text(*port)?.rsplit(':').next()?.trim_end_matches("/tcp").to_owned()))
            .collect()
    };
    // A service with no image is not started.
    let [first_image, second_image] =
        [first, second].map(|it| it.image.and_then(text).filter(|image| !image.is_empty()));
    let (first_image, second_image) = (first_image?, second_image?);
    let is_same_program = first_image.split(':').next() == second_image.split(':').next();
    let port = match ports(first).into_iter().find(|port| ports(second).contains(port)) {
        Some(port) => format!("port {port}"),
        None if is_same_program && !first.is_configured && !second.is_configured && second.ports.is_empty() => {
            "one port".to_owned()
        }
        None => return same_name(run, [first, second], [&first_image, &second_image]),
    };
    let finding = Finding::error(
        second.name.span,
        format!("`{}` and `{}` both listen on {port}", first.name.text, second.name.text),
    )
    .related(first.name.span, "the other service")
    .in_run(run, run.scenario)
    .consequence("services share the pod's network, so the second cannot start")
    .help("make one of them listen on another port; a mapping such as `5433:5432` does not");
    Some(finding)
}

/// The hooks name a service's container after the last part of its image.
fn same_name<'a>(run: &Run<'a>, [first, second]: [&Service<'a>; 2], images: [&str; 2]) -> Option<Finding> {
    let [name, other] = images.map(|image| image.rsplit('/').next().and_then(|last| last.split([':', '@']).next()));
    let message = format!("`{}` and `{}` both get the container name `{}`", first.name.text, second.name.text, name?);
    let finding = Finding::error(second.name.span, message)
        .related(first.name.span, "the other service")
        .in_run(run, run.scenario)
        .consequence("Kubernetes refuses the pod, and the job fails as it starts")
        .help("test each in a row of its own, or publish one of the images under another name");
    (name == other).then_some(finding)
}

fn mapped_ports<'a>(pod: &JobRuns<'_, 'a>, service: &Service<'a>) -> Vec<Finding> {
    let mappings =
        service.ports.iter().filter_map(|port| Some((port, port.text()?.trim_end_matches("/tcp").split_once(':')?)));
    let mut findings = Vec::new();
    for (port, (outer, inner)) in mappings.filter(|(_, (outer, inner))| outer != inner && outer.parse::<u16>().is_ok())
    {
        for fault in pod.uses_of_local_port(outer) {
            let message = format!("in a pod, `{}` does not answer on `localhost:{outer}`", service.name.text);
            let finding = Finding::error(fault.value.unwrap_or(fault.span()), message)
                .related(port.span(), "this opens the port on the node")
                .consequence("the connection is refused")
                .help(format!("use the service's own port, {inner}"));
            findings.push(pod.on_pod(&fault, finding));
        }
    }
    findings
}
