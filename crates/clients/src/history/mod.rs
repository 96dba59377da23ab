//! Every conversation that the agents have kept, reduced to what happened with skills.
//!
//! Each agent's `history.rs` lists its [`Source`]s, and tells a [`Recorder`] what their rows mean.
//! Nothing of an agent's is ever written to.

mod cache;
mod lines;
mod own_text;
mod recorder;
mod source;

use std::collections::HashSet;
use std::ops::Range;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use rayon::prelude::*;
use savoir_runtime::Message;
use savoir_system::Error;
use serde::{Deserialize, Serialize};
use tracing::debug;

use self::cache::Cache;
pub(crate) use self::lines::{Format, Mark, TYPE, mentions_skills};
pub(crate) use self::own_text::instructions_in;
pub(crate) use self::recorder::{Call, Recorder, Stamp, parse_time};
pub(crate) use self::source::{Source, Sources};
use crate::{Agent, Machine};

/// Milliseconds since 1970.
pub type Time = i64;

pub fn time_of(time: SystemTime) -> Time {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as Time)
}

#[derive(Default)]
pub struct History {
    /// Oldest first, and subagents last.
    pub sessions: Vec<Session>,
    /// The transcripts and databases that could not be read at all.
    pub unreadable: Vec<Error>,
}

/// One transcript.
pub struct Session {
    pub agent: Agent,
    pub cwd: Option<PathBuf>,
    /// From its first prompt to its last. `None` where the user wrote nothing, as in a subagent.
    pub span: Option<Range<Time>>,
    /// Without those that it copied from another session.
    pub events: Vec<Event>,
    pub skipped: Skipped,
    source: Source,
}

/// Rows that were not understood.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Skipped {
    /// Cut, too long, or not JSON.
    pub damaged: usize,
    /// Of a type that savoir has never seen.
    pub unknown: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    /// Stands for the row or the call. It is the same in each copy that a fork makes.
    pub key: u64,
    /// Use [`Session::time_of`].
    time: Option<Time>,
    pub kind: Kind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Kind {
    Load(Load),
    /// The hook named this skill for a prompt.
    Offer(String),
    Search,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Load {
    /// The skill's name, or its folder's.
    pub name: String,
    pub by: By,
    /// The hook had named it, for this prompt or the one before.
    pub was_offered: bool,
    /// The [`Event::key`] of the search that had just found it.
    pub found_by: Option<u64>,
    /// The model only opened its file.
    is_read: bool,
    request: Option<Request>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum By {
    User,
    /// The user typed `/name`, which may be one of the agent's own commands.
    Command,
    Model,
    /// The hook put the instructions in the prompt, unasked.
    Hook,
}

/// A prompt, and the exchange before it.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Request {
    prompt: Said,
    previous_prompt: Option<Said>,
    previous_reply: Option<Said>,
}

/// A message. Few are ever replayed, so one that has a row in a file is left there until then.
#[derive(Clone, Debug, Serialize, Deserialize)]
enum Said {
    Row(Range<u64>),
    Text(String),
}

impl History {
    /// Reads what is new since the last time.
    pub fn read(machine: &Machine) -> Self {
        let mut history = Self::default();
        let mut cache = Cache::read(machine);
        let mut work = Vec::new();
        for agent in Agent::all() {
            for source in agent.client().history(machine) {
                match source {
                    Ok(source) => work.push((agent, cache.take(&source), source)),
                    Err(error) => history.unreadable.push(error),
                }
            }
        }
        let outcomes: Vec<_> = work
            .into_par_iter()
            .with_max_len(1)
            .map(|(agent, known, source)| (agent, source.read(known), source))
            .collect();

        let mut readings = Vec::new();
        for (agent, outcome, source) in outcomes {
            match outcome {
                Ok(reading) => readings.push((agent, source, reading)),
                Err(error) => history.unreadable.push(Error::io("read", &source.path, error)),
            }
        }
        cache.write(readings.iter().map(|(_, source, reading)| (source, reading)));
        let bytes: u64 = readings.iter().map(|(.., reading)| reading.bytes_read).sum();
        debug!(sessions = readings.len(), bytes, "read what is new in the transcripts");
        for (agent, source, reading) in readings {
            history.sessions.push(reading.into_session(agent, source));
        }
        history.drop_copies();
        history
    }

    /// A fork, and a subagent that inherits a context, start with a copy of their parent's rows.
    fn drop_copies(&mut self) {
        self.sessions.sort_by_key(|it| it.span.as_ref().map_or(Time::MAX, |span| span.start));
        let mut seen = HashSet::new();
        for session in &mut self.sessions {
            session.events.retain(|event| seen.insert(event.identity()));
        }
    }
}

impl Session {
    pub fn time_of(&self, event: &Event) -> Time {
        event.time.unwrap_or(self.source.modified)
    }

    /// The prompt that led to a load, and the messages before it.
    pub fn request(&self, load: &Load) -> Option<(String, Vec<Message>)> {
        let request = load.request.as_ref()?;
        let text = |said: &Option<Said>| self.source.text_of(said.as_ref()?);
        let previous_prompt = text(&request.previous_prompt).map(Message::user);
        let previous_reply = text(&request.previous_reply).map(Message::assistant);
        let earlier = previous_prompt.into_iter().chain(previous_reply).collect();
        Some((self.source.text_of(&request.prompt)?, earlier))
    }
}

impl Load {
    pub fn has_request(&self) -> bool {
        self.request.is_some()
    }
}

impl Event {
    /// One row may hold several events.
    fn identity(&self) -> u64 {
        match &self.kind {
            Kind::Load(load) => recorder::hash((self.key, "load", &load.name)),
            Kind::Offer(name) => recorder::hash((self.key, "offer", name)),
            Kind::Search => self.key,
        }
    }
}
