//! What the log keeps of one prompt or one search. These types are its stored format.

use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, SystemTime};

use savoir_clients::Machine;
use savoir_clients::hook::Event;
use savoir_clients::transcript::Transcript;
use savoir_runtime::{Reason, Skill, internal};
use savoir_system::path;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::secrets;
use crate::caller::Caller;

/// As much as a teaching takes.
const TEXT_CHARACTERS: usize = 500;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub(super) id: String,
    /// Milliseconds since the epoch.
    pub(super) time: u64,
    pub kind: Kind,
    pub agent: Option<String>,
    pub project: String,
    /// Stands for the conversation. A search does not know its own.
    pub(super) session: Option<String>,
    /// The start of the prompt or of the query, with secrets masked.
    pub text: String,
    /// False for a search, a subagent's task or a client's notification.
    pub(crate) is_from_user: bool,
    pub offers: Vec<Offered>,
    pub silence: Option<Silence>,
    pub(crate) place: Option<Place>,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Prompt,
    Search,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Offered {
    pub name: String,
    /// `None` for a weak match that a search listed on demand.
    pub reason: Option<String>,
    /// `None` for a search that is known only from a transcript.
    pub probability: Option<f32>,
}

/// Why nothing was offered.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Silence {
    pub cause: Cause,
    pub skill: Option<String>,
    pub probability: Option<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    NoRequest,
    Refused,
    BadMention,
    NoMatch,
    Weak,
    Loaded,
    Declined,
    /// The agent's own list describes the skill.
    Listed,
    /// The skill was offered a moment ago.
    Repeat,
    /// The agent expands the user's `/name` itself.
    Command,
    /// The hook's deadline passed.
    Late,
    /// The skills could not be loaded.
    Failed,
    #[serde(other)]
    Unrecorded,
}

/// Where a prompt's turn starts in the transcript.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Place {
    /// `None` where the agent sends its messages with each event.
    pub(super) file: Option<String>,
    pub(super) position: u64,
}

/// What followed an entry, as far as it is known. A skill is in one list at most.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    /// The skills that the user named.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub chosen: Vec<String>,
    /// Those that the model loaded.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub loaded: Vec<String>,
    /// Those whose instructions savoir gave unasked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub given: Vec<String>,
    /// `None` while more may be found out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) ending: Option<Ending>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Ending {
    /// The whole turn was read, up to the model's answer.
    Answered,
    /// It was interrupted, or its transcript does not tell.
    Unknown,
}

/// What became of one skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    Chosen,
    Loaded,
    Given,
    Ignored,
    Unknown,
}

impl Entry {
    pub(super) fn new(kind: Kind, text: &str, caller: &Caller) -> Self {
        let agent = caller.agent.map(|agent| agent.id().into());
        Self::in_project(kind, text, agent, project_of(&caller.machine))
    }

    pub(super) fn in_project(
        kind: Kind,
        text: &str,
        agent: Option<String>,
        project: String,
    ) -> Self {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self {
            id: format!("{:016x}", RandomState::new().hash_one(now)),
            time: now.as_millis() as u64,
            kind,
            agent,
            project,
            session: None,
            text: secrets::masked_start(text.trim(), TEXT_CHARACTERS),
            is_from_user: false,
            offers: Vec::new(),
            silence: None,
            place: None,
            outcome: Outcome::default(),
        }
    }

    pub(crate) fn of_prompt(prompt: &str, event: &Event, caller: &Caller) -> Self {
        // What a client puts first, such as the editor's selection, would take all the room.
        let written = internal::without_client_blocks(prompt);
        let text = if written.trim().is_empty() { prompt } else { &written };
        let subagent = event.subagent_id.as_deref();
        let session = event.session_id.as_ref().map(|session| {
            let key = format!("{session}\n{}", subagent.unwrap_or_default());
            format!("{:016x}", xxh3_64(key.as_bytes()))
        });
        let is_from_user = subagent.is_none() && event.parent_session_id.is_none();
        Self { session, is_from_user, ..Self::new(Kind::Prompt, text, caller) }
    }

    pub fn time(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_millis(self.time)
    }

    pub(super) fn age(&self) -> Duration {
        self.time().elapsed().unwrap_or_default()
    }

    pub(super) fn has_offer(&self, name: &str) -> bool {
        self.offers.iter().any(|offer| offer.name == name)
    }

    /// Its transcript may still tell what followed.
    pub(super) fn is_followed(&self) -> bool {
        self.session.is_some() && self.place.is_some() && self.outcome.ending.is_none()
    }

    /// A search with no `--agent` may be any agent's.
    pub(super) fn may_be_from(&self, agent: Option<&str>, project: &str) -> bool {
        let is_other_agent = self.agent.as_deref().zip(agent).is_some_and(|(own, it)| own != it);
        self.project == project && !is_other_agent
    }
}

/// The project, as entries name it.
pub fn project_of(machine: &Machine) -> String {
    path::real(machine.project()).to_string_lossy().into()
}

impl Offered {
    pub(crate) fn new(name: &str, reason: Option<Reason>, probability: Option<f32>) -> Self {
        Self { name: name.into(), reason: reason.map(|it| it.as_str().into()), probability }
    }
}

impl Silence {
    pub(crate) fn new(cause: Cause) -> Self {
        Self { cause, skill: None, probability: None }
    }

    pub(crate) fn about(cause: Cause, skill: Skill<'_>) -> Self {
        Self { skill: Some(skill.name().into()), ..Self::new(cause) }
    }
}

impl From<internal::Silence<'_>> for Silence {
    fn from(silence: internal::Silence<'_>) -> Self {
        use internal::Silence as Routed;
        match silence {
            Routed::NoRequest => Self::new(Cause::NoRequest),
            Routed::Refused => Self::new(Cause::Refused),
            Routed::BadMention => Self::new(Cause::BadMention),
            Routed::NoMatch => Self::new(Cause::NoMatch),
            Routed::Weak(skill, chance) => {
                Self { probability: Some(chance), ..Self::about(Cause::Weak, skill) }
            }
            Routed::Loaded(skill) => Self::about(Cause::Loaded, skill),
            Routed::Declined(skill) => Self::about(Cause::Declined, skill),
            Routed::Described(skill) => Self::about(Cause::Listed, skill),
        }
    }
}

impl Place {
    /// `None` when the agent gave no transcript.
    pub(crate) fn at_end_of(transcript: &Transcript) -> Option<Self> {
        let file = transcript.file.as_ref().map(|file| file.to_string_lossy().into());
        (file.is_some() || transcript.is_in_event)
            .then_some(Self { file, position: transcript.end })
    }
}

impl Outcome {
    pub fn fate_of(&self, skill: &str) -> Fate {
        let is_in = |names: &[String]| names.iter().any(|name| name == skill);
        match self.ending {
            _ if is_in(&self.chosen) => Fate::Chosen,
            _ if is_in(&self.loaded) => Fate::Loaded,
            _ if is_in(&self.given) => Fate::Given,
            Some(Ending::Answered) => Fate::Ignored,
            Some(Ending::Unknown) | None => Fate::Unknown,
        }
    }

    /// Every skill that reached the model, offered or not.
    pub fn skills(&self) -> impl Iterator<Item = &str> {
        self.chosen.iter().chain(&self.loaded).chain(&self.given).map(String::as_str)
    }

    pub(super) fn has(&self, skill: &str) -> bool {
        self.skills().any(|name| name == skill)
    }

    pub(super) fn load(&mut self, skill: &str) {
        if !self.has(skill) {
            self.loaded.push(skill.into());
        }
    }

    pub(super) fn give(&mut self, skill: &str) {
        if !self.has(skill) {
            self.given.push(skill.into());
        }
    }
}
