//! Answers an agent's hook. It runs on every prompt, so it starts no async runtime.

mod conversation;
mod deadline;
mod event;
mod memory;
mod offer;
mod text;
mod wording;

use std::path::Path;
use std::process::Command;

use savoir_clients::hook::{Event, EventKind};
use savoir_clients::{Agent, Machine, runs};
use savoir_install::hub::Hub;
use savoir_runtime::Runtime;
use savoir_system::{Error, Result};
use serde_json::Value;

use self::deadline::Progress;
use crate::caller::Channel;
use crate::loading::Selection;
use crate::loading::ranker::{Choice, Flags};

/// Makes the command that indexes the hook's skills, for a working folder and an agent.
pub type Indexer = Box<dyn Fn(&Path, Agent) -> Option<Command> + Send>;

pub struct Hook {
    /// With none, the agent is told from the event.
    pub agent: Option<Agent>,
    pub machine: Machine,
    pub selection: Selection,
    pub ranker: Flags,
    pub hub: Hub,
    pub indexer: Indexer,
    /// Gets each error. None of them stops the prompt.
    pub report: fn(&Error),
}

impl Hook {
    /// The JSON to print for the event that `read_input` gives, if any. It returns within two
    /// seconds, even if the input never ends.
    pub fn answer(self, read_input: fn() -> Result<String>) -> Option<Value> {
        deadline::reply_in_time(move |progress| {
            let event = read_input().and_then(|json| Event::parse(&json));
            if let Ok(event) = event.inspect_err(self.report) {
                self.answer_event(event, progress);
            }
        })
    }

    fn answer_event(mut self, event: Event, progress: &Progress) {
        if let Some(cwd) = event.cwd.clone().filter(|cwd| cwd.is_absolute()) {
            self.machine.locations.cwd = cwd;
        }
        let agent = self.agent.unwrap_or_else(|| event.sender());
        if event.is_from_another_than(agent) {
            return;
        }
        let event = &event.with_transcript(agent, &self.machine);
        // An event that names no session comes from someone who tries the hook by hand.
        if event.session_id.is_some() && matches!(agent.read_event(event), EventKind::Prompt(_)) {
            runs::record(agent, &self.machine);
        }
        let caller = self.selection.caller(Some(agent), Channel::Command, &self.machine);
        let load = || self.load(agent, progress).inspect_err(self.report).ok();
        event::answer(event, agent, caller, load, progress);
    }

    fn load(&self, agent: Agent, progress: &Progress) -> Result<Runtime> {
        let options = self.selection.options(Some(agent), &self.machine)?.short_lived();
        if let Some(command) = (self.indexer)(&self.machine.locations.cwd, agent) {
            progress.indexing(command);
        }
        let ranked = Choice::new(&self.ranker, &self.machine, self.hub.clone())
            .and_then(|choice| choice.without_waiting(options.clone()));
        // Words alone still give an answer.
        let runtime = Runtime::load(&ranked.inspect_err(self.report).unwrap_or(options));
        if runtime.missing_vectors() == 0 {
            progress.indexed();
        }
        Ok(runtime)
    }
}
