//! Who does a case, or judges one: the user's agent, or a model with a few tools.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use savoir_clients::headless::{Headless, Installed, Rights};
use savoir_skill::SKILL_FILE;
use savoir_skill::tree::Tree;
use savoir_system::{Error, Result};

use super::case::Case;
use super::model_run::{self, ModelRun};
use super::output::Output;
use super::subject::Subject;
use crate::agent_run::AgentRun;
use crate::model::Model;
use crate::workspace::Workspace;

pub enum Worker {
    Agent(Box<Installed>),
    Model(Box<Model>),
}

/// A worker that is ready for one skill.
pub(super) enum Assigned<'a> {
    Agent(Box<Headless>),
    Model(&'a Model),
}

/// What bounds a run.
#[derive(Clone, Copy)]
pub(super) struct Bounds<'a> {
    pub(super) rights: Rights,
    pub(super) timeout: Duration,
    pub(super) cancel: &'a AtomicBool,
}

impl Worker {
    pub fn name(&self) -> String {
        match self {
            Self::Agent(agent) => agent.name(),
            Self::Model(model) => model.name().into(),
        }
    }

    /// Fails where the runs without the skill would not be without it.
    pub(super) fn assign(&self, subject: &Subject) -> Result<Assigned<'_>> {
        let assigned = match self {
            Self::Model(model) => Assigned::Model(model),
            Self::Agent(agent) => {
                let empty = Workspace::new(&Tree::default())?;
                let headless = agent.for_skill(&subject.name, empty.folder())?;
                headless.check_runs_without_skill()?;
                Assigned::Agent(headless.into())
            }
        };
        subject.cases.iter().try_for_each(|case| assigned.check_inputs(case, &subject.name))?;
        Ok(assigned)
    }
}

impl Assigned<'_> {
    pub(super) fn notes(&self) -> &[String] {
        match self {
            Self::Agent(headless) => headless.notes(),
            Self::Model(_) => &[],
        }
    }

    /// Whether it runs commands with any rights, since it confines them itself.
    pub(super) fn has_sandbox(&self) -> bool {
        matches!(self, Self::Agent(headless) if headless.has_sandbox())
    }

    /// A cloned skill must not choose an agent's endpoint, hooks or servers through a case.
    fn check_inputs(&self, case: &Case, skill: &str) -> Result<()> {
        let Self::Agent(headless) = self else { return Ok(()) };
        let Some(path) = case.inputs.0.keys().find(|it| headless.takes_for_settings(it)) else {
            return Ok(());
        };
        let (id, agent) = (&case.id, headless.agent());
        Err(Error::refused(format!("{agent} would read `{path}`, of case {id}, as its settings"))
            .with_hint(format!("rename the file, or test `{skill}` with `--model` alone")))
    }

    /// Does a case in `workspace`, with the files of `skill` or with none.
    pub(super) fn perform(
        &self,
        subject: &Subject,
        case: &Case,
        skill: Option<&Tree>,
        workspace: &Workspace,
        bounds: Bounds<'_>,
    ) -> Result<Output> {
        let (skills_folder, settings_paths) = match self {
            Self::Agent(headless) => (headless.skills_folder(), headless.settings_paths()),
            Self::Model(_) => (model_run::SKILLS_FOLDER, &[][..]),
        };
        let place = format!("{skills_folder}/{}", subject.name);
        if let Some(skill) = skill {
            workspace.install(skill, &place)?;
        }
        let started = Instant::now();
        let mut output = match self {
            Self::Agent(headless) => {
                let run = agent_run(headless, workspace, bounds, skill.is_some());
                by_agent(&run, subject, case, &place)?
            }
            Self::Model(model) => ModelRun { model, workspace, bounds }
                .perform(&case.request(), skill.map(|files| (files, place.as_str())))?,
        };
        output.seconds = started.elapsed().as_secs_f64();
        output.collect(workspace.folder(), &case.inputs, &[settings_paths, &[&place]].concat());
        Ok(output)
    }

    /// The reply to a prompt that needs no file and no skill.
    pub(super) fn ask(&self, prompt: &str, bounds: Bounds<'_>) -> Result<String> {
        match self {
            Self::Model(model) => model_run::ask(model, prompt, bounds),
            Self::Agent(headless) => {
                let workspace = Workspace::new(&Tree::default())?;
                let bounds = Bounds { rights: Rights::Read, ..bounds };
                // An agent attaches the file whose path follows an `@`. In JSON this is the same.
                let prompt = prompt.replace('@', "\\u0040");
                Ok(agent_run(headless, &workspace, bounds, false).ask(&prompt)?.0.answer)
            }
        }
    }
}

fn agent_run<'a>(
    headless: &'a Headless,
    workspace: &'a Workspace,
    Bounds { rights, timeout, cancel }: Bounds<'a>,
    has_skill: bool,
) -> AgentRun<'a> {
    AgentRun { headless, workspace, rights, has_skill, ends_at_load: false, timeout, cancel }
}

/// The prompt names the skill, since whether it triggers is another test.
fn by_agent(run: &AgentRun<'_>, subject: &Subject, case: &Case, place: &str) -> Result<Output> {
    let mut prompt = case.request();
    if run.has_skill {
        prompt += &format!("\n\nUse the skill `{}`, in {place}/{SKILL_FILE}.", subject.name);
    }
    let (stream, printed) = run.ask(&prompt)?;
    if mentions(&printed, &subject.real_folder.join("evals")) {
        return Err(Error::refused("the run came upon the skill's own `evals/`, with the answers"));
    } else if stream.loaded_skill && !run.has_skill {
        return Err(Error::refused(
            "the run without the skill found a copy of it, and loaded that",
        ));
    }
    let (answer, tokens, loaded_skill) = (stream.answer, stream.tokens, stream.loaded_skill);
    Ok(Output { answer, tokens, loaded_skill, ..Output::default() })
}

/// Whether lines of JSON hold a path.
fn mentions(printed: &str, path: &Path) -> bool {
    let written = serde_json::Value::from(path.to_string_lossy()).to_string();
    printed.contains(written.trim_matches('"'))
}
