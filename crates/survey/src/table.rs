//! The plan for a terminal, and as a Markdown table.

use osdc_report::escape;

use crate::placement::Placement;
use crate::totals::Totals;
use crate::{Survey, columns};

impl Placement {
    fn machine(&self) -> String {
        let fleet = self.fleet.map(|fleet| fleet.as_str()).or(self.unresolved).unwrap_or_default();
        let machine = self.scale_set.clone().or(self.hardware.as_ref().map(ToString::to_string));
        machine.map_or(fleet.to_owned(), |machine| format!("{fleet}: {machine}"))
    }

    fn count(&self) -> String {
        if self.rows.len() > 1 { format!("×{}", self.rows.len()) } else { String::new() }
    }
}

impl Survey {
    pub fn table(&self) -> String {
        let mut text = String::new();
        for workflow in &self.workflows {
            text += &format!("{}{}\n", if text.is_empty() { "" } else { "\n" }, escape::line(&workflow.path));
            for job in &workflow.jobs {
                let remark = match (job.dormant, job.is_undecided) {
                    (true, _) => " (never runs)",
                    (_, true) => " (only a run can decide)",
                    _ => "",
                };
                text += &format!("  {}{remark}\n", escape::line(&job.id));
                let mut placements: Vec<&Placement> = job.placements.iter().collect();
                while let Some(first) = placements.first().copied() {
                    let alike = placements.extract_if(.., |it| it.chain == first.chain && it.image == first.image);
                    text += &group(first, alike);
                }
            }
            let skipped = workflow.starts.iter().flat_map(|starts| &starts.skipped);
            text.extend(skipped.map(|id| format!("  {} (skipped)\n", escape::line(id))));
        }
        text + &Totals::of(self).map(|totals| format!("\n{}", totals.table())).unwrap_or_default()
    }

    pub fn markdown(&self) -> String {
        let mut text = String::new();
        for workflow in &self.workflows {
            text += &format!(
                "### {}\n\n| Job | Label | Machine | Image | When |\n| --- | --- | --- | --- | --- |\n",
                escape::markdown_code(&workflow.path)
            );
            for (job, it) in workflow.jobs.iter().flat_map(|job| job.placements.iter().map(move |it| (job, it))) {
                let when = match it.scenarios.join("; or ").replace('`', "") {
                    _ if job.dormant => "never".to_owned(),
                    when if when.is_empty() && job.is_undecided => "only a run can decide".to_owned(),
                    when => when,
                };
                let cells = [
                    format!("{} {}", escape::markdown_code(&job.id), escape::markdown(&it.route())),
                    format!("{} {}", escape::markdown_code(&it.label), it.count()),
                    escape::markdown(&it.machine()),
                    it.short_image().map(|image| escape::markdown_code(&image)).unwrap_or_default(),
                    escape::markdown(&when),
                ];
                text += &format!("| {} |\n", cells.each_ref().map(|cell| cell.trim_end()).join(" | "));
            }
            text.push('\n');
        }
        text + &Totals::of(self).map(|totals| totals.markdown()).unwrap_or_default()
    }
}

/// Placements that share a chain of calls and an image.
fn group<'p>(first: &Placement, placements: impl Iterator<Item = &'p Placement>) -> String {
    let via = (!first.chain.is_empty()).then(|| format!("via {}", first.route()));
    let heading: Vec<String> = via.into_iter().chain(first.short_image().map(|image| format!("in {image}"))).collect();
    let row = |it: &Placement| {
        let when = if it.scenarios.is_empty() { String::new() } else { format!("when {}", it.scenarios.join("; or ")) };
        vec![it.label.clone(), it.count(), it.machine(), when]
    };
    let rows: Vec<_> = placements.map(row).collect();
    match heading.as_slice() {
        [] => columns::lines(4, &rows),
        heading => format!("    {}\n{}", escape::line(&heading.join(", ")), columns::lines(6, &rows)),
    }
}
