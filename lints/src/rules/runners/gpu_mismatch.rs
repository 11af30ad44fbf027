use osdc_analysis::Context;
use osdc_analysis::evidence::{Evidence, key_span, main_piece};
use osdc_analysis::job::jobs;
use osdc_fleet::Fleet;
use osdc_flow::{Launch, Plan, Run, Truth};
use osdc_report::{Finding, Safety, Severity};
use osdc_syntax::edit::New;

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    for run in plan.runs.iter().filter(|run| run.image.is_some() && !run.scenario.is_speculative()) {
        findings.extend(report(cx, plan, run).map(|finding| finding.in_run(run, run.scenario)));
    }
    let gpu_of = |run: &Run<'a>| cx.catalogue.gpu(run.known_label?);
    for job in jobs(cx, plan, |run| gpu_of(run).is_some()) {
        for (fault, gpu) in job.cpu_builds().iter().filter_map(|fault| Some((fault, gpu_of(fault.run)?))) {
            let label = cx.blame(fault.run.leg, main_piece(fault.run.label()));
            let finding = Finding::note(fault.span(), "this installs the CPU build of PyTorch on a runner with a GPU")
                .related(label, "a GPU runner")
                .consequence(format!("the job holds {gpu}, which PyTorch cannot use"))
                .help("use a CPU runner, or a CUDA build");
            findings.push(job.placed(fault, label, finding));
        }
    }
}

/// test-infra's `setup-linux` installs the driver wherever it finds a GPU, whatever the caller says.
fn may_detect_gpu<'a>(cx: &Context<'a>, plan: &Plan<'a>, run: &Run<'a>) -> bool {
    let mut steps = plan.steps(run.leg.job).iter().filter(|path| path.step.is(&cx.contract.steps.set_up_gpu));
    steps.any(|path| {
        plan.ask(run.scenario, |engine| engine.step_runs(run.leg, path)).iter().any(|case| case.value != Truth::No)
    })
}

fn report<'a>(cx: &Context<'a>, plan: &Plan<'a>, run: &Run<'a>) -> Option<Finding> {
    let (label, image) = (run.known_label?, run.image?);
    let gpu = cx.catalogue.gpu(label)?;
    let at_label = || cx.blame(run.leg, main_piece(run.label()));
    if let Some(platform) = &cx.image(image.shown).other_gpu {
        let finding =
            Finding::error(at_label(), format!("a {platform} image runs on `{label}`, whose GPUs are NVIDIA's"))
                .related(
                    main_piece(image.name).and_then(|piece| piece.at).map(|at| at.span()),
                    format!("a {platform} image"),
                )
                .consequence("the job finds no GPU that it can use")
                .help(format!("use a {platform} runner, or a CUDA image"));
        return Some(finding);
    }
    // A pod gets its GPUs from its label.
    if cx.catalogue.fleet(label) != Fleet::Ec2 {
        return None;
    }
    let (gpu_type, gpu_version) = (&cx.names().gpu_type, &cx.names().gpu_version);
    let consequence = format!("the job pays for {gpu} and silently runs on the CPU");
    let finding = match (image.launch, run.leg.frame.caller) {
        (_, Some(call)) if cx.project.callee(call.job).is_some_and(|(_, it)| it.has_input(gpu_type)) => {
            let is_left_out = call.job.input(gpu_type).is_none() && cx.is_local(call.job.id.span);
            plan.input(call, run.scenario, gpu_type)
                .first()
                .filter(|case| is_left_out && case.value.shown() == "cpu")?;
            let edit = cx.set_input(call.job, gpu_type, New::text("cuda"));
            let edit = edit.filter(|_| call.job.matrix.is_none() && call.job.input(&cx.names().image).is_some());
            let finding = Finding::warning(
                call.job.inputs_head(),
                format!("`{label}` has a GPU, but `{gpu_type}` is left at `cpu`"),
            )
            .help(format!("pass `{gpu_type}: cuda` and `{gpu_version}`, or use a CPU runner"))
            .fix(Safety::Unsafe, "set the GPU up", [edit]);
            if may_detect_gpu(cx, plan, run) {
                let consequence = "the callee looks for a GPU by itself, but the default image is the CPU one";
                return Some(
                    finding.related(at_label(), "a GPU runner").at_most(Severity::Note).consequence(consequence),
                );
            }
            finding
        }
        (Launch::Container(options), _)
            if options.known().is_some_and(|it| !it.contains("--gpus") && !it.contains("nvidia")) =>
        {
            let container = key_span(run.leg.job, &["container"]);
            Finding::warning(
                if cx.is_local(container) { container } else { at_label() },
                format!("`{label}` has a GPU, but the container is not given it"),
            )
            .help("add `options: --gpus all`, or use a CPU runner")
        }
        _ => return None,
    };
    Some(finding.related(at_label(), "a GPU runner").consequence(consequence))
}
