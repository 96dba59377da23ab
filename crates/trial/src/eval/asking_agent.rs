//! Asks the user's own agent, and watches which skills it loads.

use std::collections::HashMap;
use std::iter::repeat_n;
use std::time::Duration;

use savoir_clients::headless::{Headless, Installed, Rights};
use savoir_runtime::Skill;
use savoir_skill::tree::Tree;
use savoir_system::Result;

use super::judge::{Answers, Choice, Observed, Question};
use crate::agent_run::AgentRun;
use crate::calls::Calls;
use crate::installed::{self, AsInstalled};
use crate::workspace::Workspace;

pub struct AskingAgent {
    pub agent: Installed,
    /// For each request.
    pub runs: usize,
    /// For one run.
    pub timeout: Duration,
    pub calls: Calls,
}

/// The agent, set up for one skill.
struct Ready {
    headless: Headless,
    skill: AsInstalled,
}

impl AskingAgent {
    pub(super) fn answer(&self, questions: &[Question<'_>]) -> Answers {
        let mut ready = HashMap::new();
        for Question { skill, .. } in questions {
            ready.entry(skill.path()).or_insert_with(|| self.prepare(*skill));
        }
        let runs = Vec::from_iter(questions.iter().flat_map(|it| repeat_n(it, self.runs)));
        let choices = self.calls.make(&runs, |question| {
            self.ask(ready[&question.skill.path()].as_ref().map_err(Clone::clone)?, question)
        });
        let observed = questions.iter().zip(choices.chunks(self.runs)).map(|(question, runs)| {
            let finished = Vec::from_iter(runs.iter().flatten().cloned());
            Observed::of_runs(question.skill.name(), &finished)
        });
        let observed = observed.collect();
        Answers { observed, failures: choices.into_iter().filter_map(Result::err).collect() }
    }

    fn prepare(&self, skill: Skill<'_>) -> Result<Ready> {
        let skill = installed::all_files(&skill.real_folder())?;
        let empty = Workspace::new(&Tree::default())?;
        Ok(Ready { headless: self.agent.for_skill(&skill.name, empty.folder())?, skill })
    }

    /// The run can only read, and is stopped once it loads the skill.
    fn ask(&self, Ready { headless, skill }: &Ready, question: &Question<'_>) -> Result<Choice> {
        let workspace = Workspace::new(&Tree::default())?;
        workspace.install(&skill.files, &format!("{}/{}", headless.skills_folder(), skill.name))?;
        let run = AgentRun {
            headless,
            workspace: &workspace,
            rights: Rights::Read,
            has_skill: true,
            ends_at_load: true,
            timeout: self.timeout,
            cancel: &self.calls.cancel,
        };
        let (stream, _) = run.ask(&question.case.query)?;
        Ok(if stream.loaded_skill { vec![question.skill.name().into()] } else { stream.loaded })
    }
}
