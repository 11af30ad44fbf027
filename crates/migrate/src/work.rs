//! The edits that move one job, gathered so that they are made all together or not at all.

use std::cell::OnceCell;
use std::rc::Rc;

use osdc_analysis::{Context, edits};
use osdc_edit::JobKey;
use osdc_graph::{Job, Step, Workflow};
use osdc_steps::Unwrapped;
use osdc_syntax::Span;
use osdc_syntax::edit::{Edit, Editor, New};
use osdc_syntax::shell::Script;
use osdc_syntax::yaml::Node;

/// Why a job is left as it is.
#[derive(Clone, Debug)]
pub(crate) enum Stop {
    /// The playbook is not for it. The reason is given where it is not plain to see.
    Skip(Option<String>),
    Hold(String),
}

pub(crate) type Progress<T = ()> = Result<T, Stop>;

pub(crate) fn hold<T>(reason: impl Into<String>) -> Progress<T> {
    Err(Stop::Hold(reason.into()))
}

pub(crate) struct Work<'a> {
    pub cx: Context<'a>,
    pub workflow: &'a Workflow<'a>,
    pub job: &'a Job<'a>,
    pub edits: Vec<Edit>,
    /// Each with its path and its text.
    pub new_files: Vec<(String, String)>,
    /// Labels and images, each from the old to the new.
    pub renames: Vec<(String, String)>,
    /// Each with the job that it is listed under.
    pub changes: Vec<(JobKey, String)>,
    /// What a person must still do.
    pub gaps: Vec<String>,
    pub remarks: Vec<String>,
    /// Sets of jobs, by their ids, that must all move if this one does.
    pub companions: Vec<Rc<[Span]>>,
    pub stop: Option<Stop>,
    code: OnceCell<String>,
}

impl<'a> Work<'a> {
    pub fn on(
        cx: &Context<'a>,
        workflow: &'a Workflow<'a>,
        job: &'a Job<'a>,
        task: impl FnOnce(&mut Self) -> Progress,
    ) -> Self {
        let mut work = Self {
            cx: *cx,
            workflow,
            job,
            edits: Vec::new(),
            new_files: Vec::new(),
            renames: Vec::new(),
            changes: Vec::new(),
            gaps: Vec::new(),
            remarks: Vec::new(),
            companions: Vec::new(),
            stop: None,
            code: OnceCell::new(),
        };
        work.stop = task(&mut work).err();
        work
    }

    pub fn key(&self) -> JobKey {
        JobKey::at(&self.cx, self.job.id.span)
    }

    /// The job as it is written, without its comments.
    pub fn code(&self) -> &str {
        self.code.get_or_init(|| self.cx.code_of(self.job.node))
    }

    pub fn editor(&self) -> Editor<'a, 'a> {
        self.cx.editor_at(self.job.id.span)
    }

    /// Makes one change. If an edit could not be made, the job is held back.
    pub fn change(
        &mut self,
        description: impl Into<String>,
        edits: impl IntoIterator<Item = Option<Edit>>,
    ) -> Progress {
        let description = description.into();
        let Some(edits) = edits.into_iter().collect::<Option<Vec<Edit>>>() else {
            return hold(format!("an anchor or a comment is in the way of this change: {description}"));
        };
        let place = |edit: &Edit| {
            if edit.span.file == self.workflow.file { self.key() } else { JobKey::at(&self.cx, edit.span) }
        };
        self.changes.extend(edits.first().map(|edit| (place(edit), description)));
        self.edits.extend(edits);
        Ok(())
    }

    pub fn add_job(&mut self, id: &str, edit: Edit, description: String) {
        self.changes.push((JobKey { job: Some(id.to_owned()), ..self.key() }, description));
        self.edits.push(edit);
    }

    pub fn create(&mut self, path: String, text: String, description: String) {
        self.changes.push((JobKey { path: path.clone(), job: None }, description));
        self.new_files.push((path, text));
    }

    /// Whether an edit so far replaces all of `span`.
    pub fn has_replaced(&self, span: Span) -> bool {
        self.edits.iter().any(|edit| edit.span.contains(span))
    }

    /// The job's list of steps, and where `step` is in it.
    pub fn position_of(&self, step: &Step<'a>) -> Option<(Node<'a>, usize)> {
        let list = self.job.node.get("steps")?;
        Some((list, list.items().iter().position(|item| item.span() == step.node.span())?))
    }

    pub fn remove_step(&mut self, step: &Step<'a>, what: &str) -> Progress {
        let removal = self.position_of(step).and_then(|(list, index)| self.editor().remove_item(list, index));
        self.change(format!("remove the step `{what}`"), [removal])
    }

    /// The commands of a script as they are written, each without its wrappers.
    pub fn written_commands<'s>(&self, script: &'s Script) -> Vec<Unwrapped<'s>>
    where
        'a: 's,
    {
        script.commands().into_iter().map(|command| Unwrapped::new(self.cx.contract, command)).collect()
    }

    pub fn declares(&self, input: &str) -> bool {
        self.cx.project.callee(self.job).is_some_and(|(_, interface)| interface.has_input(input))
    }

    pub fn written(&self, input: &str) -> Option<&'a str> {
        self.job.input(input)?.value.text()
    }

    /// Passes an input, if the callee declares it and does not get this value already.
    pub fn pass(&mut self, input: &str, value: New) -> Progress {
        let text = match &value {
            New::Text(text) => text.clone(),
            other => matches!(other, New::Bool(true)).to_string(),
        };
        let squeezed = |text: &str| text.replace(' ', "");
        if !self.declares(input) || self.written(input).map(squeezed) == Some(squeezed(&text)) {
            return Ok(());
        }
        self.change(format!("pass `{input}: {text}`"), [self.cx.set_input(self.job, input, value)])
    }

    /// Removes those of the inputs that the job passes.
    pub fn drop_inputs(&mut self, inputs: &[&str]) -> Progress {
        let passed: Vec<_> = inputs.iter().filter_map(|input| self.job.input(input)).collect();
        let names = passed.iter().map(|entry| format!("`{}`", entry.key.text)).collect::<Vec<_>>().join(", ");
        self.change(format!("remove {names}"), edits::remove_inputs(self.editor(), self.job.node, &passed))
    }
}
