//! Follows one conversation from its start, and keeps what happened with skills.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::path::{Path, PathBuf};

use savoir_runtime::internal::short_name;
use savoir_skill::SKILL_FILE;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::Xxh3Default;

use super::{By, Event, Kind, Load, Request, Said, Skipped, Time, own_text};
use crate::transcript::{Activity, Row, Step, both_ends};

/// How many of a turn's events, calls and names are looked back at. Some turns never end.
const RECENT: usize = 64;

pub(super) fn hash(value: impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// From RFC 3339.
pub(crate) fn parse_time(text: &str) -> Option<Time> {
    Some(text.parse::<jiff::Timestamp>().ok()?.as_millisecond())
}

/// What a row keeps when a fork copies it.
#[derive(Clone, Copy)]
pub(crate) struct Stamp<'a> {
    pub(crate) id: Option<&'a str>,
    pub(crate) time: Option<Time>,
}

impl<'a> Stamp<'a> {
    /// `time` is a text in RFC 3339, or milliseconds.
    pub(crate) fn new(id: &'a Value, time: &Value) -> Self {
        Self { id: id.as_str(), time: time.as_i64().or_else(|| parse_time(time.as_str()?)) }
    }
}

/// The model's use of a tool.
pub(crate) struct Call<'a> {
    pub(crate) id: &'a str,
    pub(crate) input: &'a Value,
    /// What it means, as the hook reads it.
    pub(crate) steps: Vec<Step>,
}

/// The cache keeps all of it, so that a reading can go on in the middle of a turn.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Recorder {
    pub(super) found: Found,
    /// The key of the source.
    source: u64,
    is_subagent: bool,
    turn: Turn,
    /// Where the current row is in its file.
    #[serde(skip)]
    pub(super) row: Range<u64>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Found {
    pub(super) cwd: Option<PathBuf>,
    pub(super) has_prompt: bool,
    pub(super) span: Option<Range<Time>>,
    pub(super) events: Vec<Event>,
    pub(super) skipped: Skipped,
}

/// Since the last prompt.
#[derive(Default, Serialize, Deserialize)]
struct Turn {
    request: Option<Request>,
    last_reply: Option<Said>,
    /// The position of its first event among all.
    first_event: usize,
    offered: Vec<String>,
    offered_before: Vec<String>,
    /// Each name, with the key of the search that found it.
    found: Vec<(String, u64)>,
    /// The calls that gave an event, and have no result yet.
    awaited: Vec<Awaited>,
}

#[derive(Serialize, Deserialize)]
struct Awaited {
    call: String,
    origin: Origin,
    is_search: bool,
}

/// The row or the call that an event comes from.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Origin {
    key: u64,
    time: Option<Time>,
}

impl Recorder {
    pub(super) fn new(source: u64, is_subagent: bool) -> Self {
        Self { source, is_subagent, ..Self::default() }
    }

    /// Null for a damaged row, which is counted.
    pub(crate) fn parse(&mut self, row: &Row<'_>) -> Value {
        let parsed = row.parse();
        self.found.skipped.damaged += usize::from(parsed.is_null());
        parsed
    }

    pub(crate) fn damaged(&mut self) {
        self.found.skipped.damaged += 1;
    }

    pub(crate) fn unknown(&mut self) {
        self.found.skipped.unknown += 1;
    }

    pub(crate) fn needs_cwd(&self) -> bool {
        self.found.cwd.is_none()
    }

    /// The first one stays.
    pub(crate) fn works_in(&mut self, folder: &Value) {
        self.found.cwd = self.found.cwd.take().or_else(|| folder.as_str().map(PathBuf::from));
    }

    /// Its prompts are another model's, and not the user's.
    pub(crate) fn set_subagent(&mut self) {
        self.is_subagent = true;
    }

    /// The current row is a prompt.
    pub(crate) fn prompt_row(&mut self, time: Option<Time>) {
        self.start_turn(Said::Row(self.row.clone()), time);
    }

    pub(crate) fn prompt(&mut self, text: &str, time: Option<Time>) {
        self.start_turn(Said::Text(both_ends(text)), time);
    }

    /// The current row is a reply.
    pub(crate) fn reply_row(&mut self) {
        self.turn.last_reply = Some(Said::Row(self.row.clone()));
    }

    pub(crate) fn reply(&mut self, text: &str) {
        self.turn.last_reply = Some(Said::Text(both_ends(text)));
    }

    fn start_turn(&mut self, prompt: Said, time: Option<Time>) {
        let ended = std::mem::take(&mut self.turn);
        self.turn.first_event = self.found.events.len();
        self.turn.offered_before = ended.offered;
        if self.is_subagent {
            return;
        }
        let previous_prompt = ended.request.map(|request| request.prompt);
        self.turn.request =
            Some(Request { prompt, previous_prompt, previous_reply: ended.last_reply });
        self.found.has_prompt = true;
        if let Some(time) = time {
            let span = self.found.span.take().unwrap_or(time..time);
            self.found.span = Some(span.start.min(time)..span.end.max(time));
        }
    }

    /// For a reading that never goes on, and so need not keep the last messages.
    pub(super) fn forget_turn(&mut self) {
        self.turn = Turn::default();
    }

    /// What hooks added to the prompt.
    pub(crate) fn hook_text(&mut self, stamp: Stamp<'_>, text: &str) {
        let origin = self.origin(stamp, "hook");
        let offers = own_text::offers(text);
        for offer in offers.iter().filter(|offer| !offer.is_requested) {
            push_recent(&mut self.turn.offered, offer.name.clone());
            self.add(origin, Kind::Offer(offer.name.clone()));
        }
        for name in own_text::instructions_in(text) {
            // The list has the skill's name, and its instructions may have `scope:name`.
            let offer = offers.iter().find(|offer| name.ends_with(&offer.name));
            if let Some(offer) = offer {
                let by = if offer.is_requested { By::User } else { By::Hook };
                self.add_load(origin, offer.name.clone(), by, false);
            }
        }
    }

    /// A load that is no call of the model's.
    pub(crate) fn load(&mut self, stamp: Stamp<'_>, step: Option<Step>, by: By) {
        if let Some(Step::Did(Activity::Loaded(name))) = step {
            self.add_load(self.origin(stamp, ""), name, by, false);
        }
    }

    /// The agent has added a skill's instructions, for a command or a call that came just before.
    /// Returns false if none did.
    pub(crate) fn confirm_load(&mut self) -> bool {
        let first = self.first_recent();
        let mut events = self.found.events[first..].iter_mut().rev();
        let last = events.find_map(|event| match &mut event.kind {
            Kind::Load(load) if load.by != By::Hook => Some(load),
            _ => None,
        });
        let Some(load) = last else { return false };
        if load.by == By::Command {
            load.by = By::User;
        }
        true
    }

    /// It counts at once, and [`Self::failed`] takes it back.
    pub(crate) fn call(&mut self, stamp: Stamp<'_>, call: Call<'_>) {
        if call.steps.is_empty() {
            return;
        }
        let origin = self.origin(stamp, call.id);
        let is_read = call.input.to_string().contains(SKILL_FILE);
        let mut is_search = false;
        for step in call.steps {
            match step {
                // A model reads a long file in several parts.
                Step::Did(Activity::Loaded(name)) if is_read && self.has_loaded(&name) => {}
                Step::Did(Activity::Loaded(name)) => {
                    self.add_load(origin, name, By::Model, is_read)
                }
                Step::Did(Activity::Searched(_)) => {
                    is_search = true;
                    self.add(origin, Kind::Search);
                }
                Step::Touched(file) => self.edited(&file),
                _ => {}
            }
        }
        if self.recent().iter().any(|event| event.key == origin.key) {
            push_recent(
                &mut self.turn.awaited,
                Awaited { call: call.id.into(), origin, is_search },
            );
        }
    }

    /// Whether the row may be the result of a call that gave an event.
    pub(crate) fn awaits(&self, row: &Row<'_>) -> bool {
        self.turn.awaited.iter().any(|it| !it.call.is_empty() && row.has(&it.call))
    }

    pub(crate) fn succeeded(&mut self, call: &str, output: &str) {
        let Some(Awaited { origin, is_search: true, .. }) = self.take_awaited(call) else { return };
        for name in own_text::found(output) {
            push_recent(&mut self.turn.found, (name, origin.key));
        }
        for name in own_text::instructions_in(output) {
            self.add_load(origin, name, By::Model, false);
        }
    }

    pub(crate) fn failed(&mut self, call: &str) {
        if let Some(awaited) = self.take_awaited(call) {
            self.remove_recent(|event| event.key == awaited.origin.key);
        }
    }

    fn take_awaited(&mut self, call: &str) -> Option<Awaited> {
        let position = self.turn.awaited.iter().rposition(|it| it.call == call)?;
        Some(self.turn.awaited.remove(position))
    }

    /// A skill that was read in order to be edited was not used.
    fn edited(&mut self, file: &Path) {
        let Some(folder) = file.parent().filter(|_| file.ends_with(SKILL_FILE)) else { return };
        self.remove_recent(|event| match &event.kind {
            Kind::Load(load) => load.is_read && folder.ends_with(&load.name),
            Kind::Offer(_) | Kind::Search => false,
        });
    }

    /// Only an id and a time together are taken to mean the same row in another file.
    fn origin(&self, stamp: Stamp<'_>, part: &str) -> Origin {
        let key = match stamp {
            Stamp { id: Some(id), time: Some(time) } => hash((id, time, part)),
            Stamp { id: Some(id), time: None } => hash((self.source, id, part)),
            Stamp { id: None, .. } => hash((self.source, self.found.events.len(), part)),
        };
        Origin { key, time: stamp.time }
    }

    fn add_load(&mut self, origin: Origin, name: String, by: By, is_read: bool) {
        let Turn { offered, offered_before, found, request, .. } = &self.turn;
        let load = Load {
            was_offered: offered.iter().chain(offered_before).any(|it| is_same(it, &name)),
            found_by: found.iter().rfind(|(it, _)| is_same(it, &name)).map(|(_, search)| *search),
            request: request.clone().filter(|_| by != By::Hook),
            name,
            by,
            is_read,
        };
        self.add(origin, Kind::Load(load));
    }

    /// A row that is written again adds nothing.
    fn add(&mut self, origin: Origin, kind: Kind) {
        let event = Event { key: origin.key, time: origin.time, kind };
        let mut of_row = self.recent().iter().filter(|other| other.key == event.key);
        if !of_row.any(|other| other.identity() == event.identity()) {
            self.found.events.push(event);
        }
    }

    fn has_loaded(&self, name: &str) -> bool {
        let mut kinds = self.recent().iter().map(|event| &event.kind);
        kinds.any(|kind| matches!(kind, Kind::Load(load) if is_same(&load.name, name)))
    }

    fn first_recent(&self) -> usize {
        self.turn.first_event.max(self.found.events.len().saturating_sub(RECENT))
    }

    fn recent(&self) -> &[Event] {
        &self.found.events[self.first_recent()..]
    }

    fn remove_recent(&mut self, is_void: impl Fn(&Event) -> bool) {
        let first = self.first_recent();
        self.found.events.extract_if(first.., |event| is_void(event)).for_each(drop);
    }
}

/// One side may have a plugin or a scope before the name, and the other only the folder's.
fn is_same(first: &str, second: &str) -> bool {
    short_name(first) == short_name(second)
}

fn push_recent<T>(list: &mut Vec<T>, item: T) {
    if list.len() == RECENT {
        list.remove(0);
    }
    list.push(item);
}
