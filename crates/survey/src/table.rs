//! The plan for a terminal, and as a Markdown table.

use osdc_report::escape;

use crate::placement::Placement;
use crate::{Survey, columns};

impl Placement {
    fn machine(&self) -> String {
        let fleet = self.fleet.map(|fleet| fleet.as_str()).or(self.unresolved).unwrap_or_default();
        self.hardware.as_ref().map_or(fleet.to_owned(), |hardware| format!("{fleet}: {hardware}"))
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
                text += &format!("  {}{}\n", escape::line(&job.id), if job.dormant { " (never runs)" } else { "" });
                let mut placements: Vec<&Placement> = job.placements.iter().collect();
                while let Some(first) = placements.first().copied() {
                    let alike = placements.extract_if(.., |it| it.chain == first.chain && it.image == first.image);
                    text += &group(first, alike);
                }
            }
        }
        text
    }

    pub fn markdown(&self) -> String {
        let mut text = String::new();
        for workflow in &self.workflows {
            text += &format!(
                "### {}\n\n| Job | Label | Machine | Image | When |\n| --- | --- | --- | --- | --- |\n",
                escape::markdown_code(&workflow.path)
            );
            for (job, it) in workflow.jobs.iter().flat_map(|job| job.placements.iter().map(move |it| (job, it))) {
                let when = if job.dormant { "never".to_owned() } else { it.scenarios.join("; or ").replace('`', "") };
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
        text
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
