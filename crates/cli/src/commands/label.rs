//! `label`.

use anyhow::Result;
use osdc_analysis::Context;
use osdc_fleet::Wanted;
use osdc_survey::label;

use crate::args::{Global, LabelArgs};
use crate::repository::Repository;
use crate::{Exit, output};

pub fn run(arguments: LabelArgs, global: &Global) -> Result<Exit> {
    let repository = Repository::open(&[], global)?;
    let LabelArgs { label, arch, cpu, memory, gpu } = arguments;
    let has_need = arch.is_some() || cpu.is_some() || memory.is_some() || gpu.is_some();
    let wanted = Wanted { arch, cpu: None, vcpu: cpu.unwrap_or(0), memory_gib: memory.unwrap_or(0), gpu };
    let answer = Context::with(&repository.disk, &repository.setup, |cx| match &label {
        Some(name) => label::explain(cx, name),
        None => label::list(cx, has_need.then_some(&wanted)),
    });
    output::results(&answer.text, None)?;
    Ok(if answer.found { Exit::Clean } else { Exit::Findings })
}
