//! The job graph, coloured by fleet.

use std::collections::BTreeSet;

use osdc_fleet::Fleet;
use osdc_report::escape;

use crate::Survey;
use crate::placement::SurveyedJob;

const CLASSES: [(&str, &str); 5] =
    [("osdc", "#b7e4c7"), ("dialup", "#ffe8a3"), ("ec2", "#ffc9b9"), ("elsewhere", "#cfe2ff"), ("unknown", "#e5e5e5")];
const LABELS_SHOWN: usize = 3;

fn class(job: &SurveyedJob) -> &'static str {
    let has = |fleet| job.placements.iter().any(|placement| placement.fleet == Some(fleet));
    match (has(Fleet::Osdc), has(Fleet::Ec2)) {
        (true, true) => "dialup",
        (true, false) => "osdc",
        (false, true) => "ec2",
        _ if job.placements.iter().any(|placement| placement.fleet.is_some()) => "elsewhere",
        _ => "unknown",
    }
}

impl Survey {
    pub fn mermaid(&self) -> String {
        let mut text = "flowchart LR\n".to_owned();
        for (number, workflow) in self.workflows.iter().enumerate() {
            text += &format!("  subgraph w{number}[\"{}\"]\n", escape::mermaid(&workflow.path));
            for (index, job) in workflow.jobs.iter().enumerate() {
                let labels: BTreeSet<&str> = job.placements.iter().map(|placement| placement.label.as_str()).collect();
                let more = (labels.len() > LABELS_SHOWN).then(|| format!("and {} more", labels.len() - LABELS_SHOWN));
                let lines =
                    [job.id.as_str()].into_iter().chain(labels.into_iter().take(LABELS_SHOWN)).chain(more.as_deref());
                let caption = lines.map(escape::mermaid).collect::<Vec<_>>().join("<br>");
                text += &format!("    w{number}j{index}[\"{caption}\"]:::{}\n", class(job));
                for need in job
                    .needs
                    .iter()
                    .filter_map(|need| workflow.jobs.iter().position(|it| it.id.eq_ignore_ascii_case(need)))
                {
                    text += &format!("    w{number}j{need} --> w{number}j{index}\n");
                }
            }
            text += "  end\n";
        }
        text + &CLASSES.map(|(class, fill)| format!("  classDef {class} fill:{fill},color:#000\n")).concat()
    }
}
