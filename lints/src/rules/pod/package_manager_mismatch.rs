use osdc_analysis::Context;
use osdc_analysis::evidence::main_piece;
use osdc_analysis::job::jobs;
use osdc_flow::{Act, Plan};
use osdc_report::Finding;
use osdc_steps::{Kind, Verb};

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    for job in jobs(cx, plan, |run| cx.image_of(run).is_some_and(|image| image.family.is_some())) {
        let Some(job) = job.in_their_image() else { continue };
        let family_of = |act: Act<'a>| cx.contract.family_of(act.named_program()?);
        let uses = job.effects(Verb::Needs, Kind::Program, |act| {
            act.command.is_some_and(|it| it.has_fact(cx.contract, |it| it.family.is_some())) && family_of(act).is_some()
        });
        let mut faults = job.faults(uses, |engine, run, act| {
            let own = cx.image_of(run)?.family.filter(|own| Some(*own) != family_of(act))?;
            engine.is_in_image(run, act).then_some((act.named_program()?, own, run.image?.name))
        });
        // A branch may well be chosen by the image. The first use in a script stands for the rest.
        faults.retain(|fault| fault.is_sure);
        let mut scripts = Vec::new();
        for fault in faults {
            let script = (fault.act.step.position, fault.span().file, fault.run.image.map(|it| it.shown));
            if scripts.contains(&script) {
                continue;
            }
            scripts.push(script);
            let (program, own, image) = fault.value;
            let finding = Finding::error(fault.span(), format!("`{program}` does not exist in `{image}`"))
                .related(
                    main_piece(image).and_then(|piece| piece.at).map(|at| at.span()),
                    format!("the image is {}", own.describe()),
                )
                .consequence("the step fails with `command not found`")
                .help(format!(
                    "use `{}`, whose package names may differ, or choose another image",
                    cx.contract.package_manager(own)
                ));
            findings.push(job.placed(&fault, job.image_span(fault.run), finding));
        }
    }
}
