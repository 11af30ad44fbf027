//! Why a workflow or a job starts for one event, or does not.
//!
//! ```text
//! `docs` is skipped.
//!
//! ci.yml:2: the workflow listens for `pull_request`
//! ci.yml:9: `docs` is skipped
//!   ci.yml:10: it needs `build`
//!     ci.yml:5: `build` is skipped
//!       ci.yml:6: `github.event_name == 'push'` is false
//! ```

mod jobs;
mod names;
mod triggers;

use std::collections::BTreeSet;

use osdc_analysis::Context;
use osdc_flow::{EventFilter, Mode, Plan, Scenario, Truth};
use osdc_graph::Workflow;
use osdc_report::escape;
use osdc_syntax::{Arenas, Span};

pub use self::triggers::describe_event;

/// The longest text that is quoted whole, in bytes.
const MAX_QUOTE: usize = 160;

/// The reasons, as they are gathered.
struct Account<'p, 'a> {
    cx: &'p Context<'a>,
    plan: &'p Plan<'a>,
    text: String,
    /// The jobs whose reasons have been given, by their ids.
    told: BTreeSet<Span>,
}

/// The error says that no job has that name.
pub fn why<'a>(
    cx: &Context<'a>,
    workflow: &'a Workflow<'a>,
    job: Option<&str>,
    filter: &EventFilter,
) -> Result<String, String> {
    let arenas = Arenas::default();
    let (world, any_event) = (cx.world(Mode::Literal, filter.clone()), cx.literal_world());
    let plan = Plan::new(&arenas, &world, workflow);
    let found = match job.map(|name| (name, names::find(&plan, name))) {
        None => None,
        Some((name, Some(route))) => Some((name, route)),
        Some((name, None)) => {
            let route = names::find(&Plan::new(&arenas, &any_event, workflow), name);
            Some((name, route.ok_or_else(|| names::not_found(cx, workflow, name))?.of_another_event()))
        }
    };

    let mut account = Account { cx, plan: &plan, text: String::new(), told: BTreeSet::new() };
    let (verdict, mut of_job) = (filter.starts(workflow), Truth::Yes);
    account.tell_trigger(filter);
    match &found {
        _ if verdict == Truth::No => {}
        Some((_, route)) => of_job = account.tell_route(route),
        None => {
            for job in &workflow.jobs {
                let verdict = plan.starts(plan.root(), job, Scenario::default());
                account.line(1, job.id.span, &sentence(job.id.text, verdict));
            }
        }
    }
    let subject = found.map_or(cx.project.file(workflow.file).name(), |(name, _)| name);
    let answer = match (verdict, of_job) {
        (Truth::Maybe, Truth::Yes) => format!("`{subject}` starts if the filters below let it"),
        _ => sentence(subject, verdict.min(of_job)),
    };
    let headline = format!("For {}, {answer}.", describe_event(filter));
    Ok(format!("{}\n\n{}", escape::line(&headline), account.text))
}

fn sentence(name: &str, verdict: Truth) -> String {
    match verdict {
        Truth::Yes => format!("`{name}` starts"),
        Truth::No => format!("`{name}` is skipped"),
        Truth::Maybe => format!("it cannot be told whether `{name}` starts"),
    }
}

/// On one line, and cut short if it is long.
fn quote(text: &str) -> String {
    let text = crate::single_spaced(text);
    match text.floor_char_boundary(MAX_QUOTE) {
        end if end < text.len() => format!("`{}…`", &text[..end]),
        _ => format!("`{text}`"),
    }
}

impl Account<'_, '_> {
    fn line(&mut self, depth: usize, span: Span, text: &str) {
        let origin = match &self.cx.file_at(span).origin {
            osdc_graph::Origin::Local => String::new(),
            osdc_graph::Origin::Remote(remote) => format!("{}/", remote.repo),
        };
        self.aside(depth, &format!("{origin}{}: {text}", self.cx.place_of(span)));
    }

    fn aside(&mut self, depth: usize, text: &str) {
        self.text += &format!("{}{}\n", "  ".repeat(depth), escape::line(text));
    }
}
