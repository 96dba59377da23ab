//! What the hook knows of each conversation. If it cannot be kept, offers may repeat.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use savoir_clients::Machine;
use savoir_clients::hook::Event;
use savoir_clients::transcript::Transcript;
use savoir_system::fs::{self, Lock};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

const VERSION: u32 = 1;
const FILE_BYTES: u64 = 1 << 20;
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
/// An agent runs the user's hook and the project's for one event, within this time.
const SAME_EVENT_WITHIN: Duration = Duration::from_secs(3);
/// The prompts after a mention during which the model is taken to have it in mind.
const MENTION_PROMPTS: u32 = 2;
/// The prompts after a note, a reminder or a search during which no reminder comes.
const REMINDER_PROMPTS: u32 = 6;

/// Skills are kept by name.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Memory {
    version: u32,
    /// The skills that the user has turned down.
    pub(super) declined: Vec<String>,
    pub(super) context: Context,
    /// The position up to which the transcript has been taken in.
    pub(super) transcript_read: u64,
    pub(super) transcript_file: Option<PathBuf>,
    /// The fingerprint of the last event, and when it was answered.
    last_event: Option<(u64, SystemTime)>,
}

/// What the model has now. A compaction empties it, and a rewind takes back a part.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Context {
    /// The number of the current prompt, from 1.
    pub(super) prompt: u32,
    /// Oldest first.
    pub(super) loaded: Vec<String>,
    /// The skills that were offered for their `paths`.
    pub(super) offered_for_files: BTreeSet<String>,
    mentions: BTreeMap<String, Mention>,
    /// The note has been given, or was not needed.
    pub(super) is_opened: bool,
    /// The last prompt at which the model searched, or was told how to.
    search_in_mind_at: Option<u32>,
    /// Whether the agent has savoir's MCP server. Its settings may be long, so they are read once.
    pub(super) has_mcp_server: Option<bool>,
    /// Where in the transcript the model got each of the above, so that a rewind can take it back.
    history: Vec<(u64, Fact)>,
    /// Where it gets what is recorded from now on.
    #[serde(skip)]
    pub(super) position: u64,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Fact {
    Loaded(String),
    OfferedForFiles(String),
    Opened,
    SearchInMind,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Mention {
    prompt: u32,
    pub(super) is_likely: bool,
    #[serde(default)]
    position: u64,
}

impl Memory {
    /// Forgets what a rewind took from the model. What the user turned down stays so.
    pub(super) fn catch_up(&mut self, transcript: &Transcript) {
        for positions in &transcript.undone {
            self.context.undo(positions);
        }
        if transcript.is_new_file {
            self.context.restart_positions();
        }
        self.context.position = transcript.end;
        self.transcript_read = transcript.end;
        self.transcript_file.clone_from(&transcript.file);
    }

    /// Records an event, and says whether another hook has just answered it.
    pub(super) fn is_second_call(&mut self, fingerprint: u64) -> bool {
        let last = self.last_event.replace((fingerprint, SystemTime::now()));
        last.is_some_and(|(last, time)| {
            last == fingerprint && time.elapsed().is_ok_and(|age| age < SAME_EVENT_WITHIN)
        })
    }
}

impl Context {
    pub(super) fn next_prompt(&mut self) {
        self.prompt += 1;
        self.mentions.retain(|_, mention| self.prompt <= mention.prompt + MENTION_PROMPTS);
    }

    pub(super) fn load(&mut self, name: &str) {
        self.loaded.retain(|loaded| loaded != name);
        self.loaded.push(name.into());
        self.record(Fact::Loaded(name.into()));
    }

    pub(super) fn offer_for_files(&mut self, name: &str) {
        self.offered_for_files.insert(name.into());
        self.record(Fact::OfferedForFiles(name.into()));
    }

    pub(super) fn open(&mut self) {
        self.is_opened = true;
        self.record(Fact::Opened);
    }

    pub(super) fn mention(&mut self, name: &str, is_likely: bool) {
        self.mentions.insert(
            name.into(),
            Mention { prompt: self.prompt, is_likely, position: self.position },
        );
    }

    pub(super) fn recent_mention(&self, name: &str) -> Option<Mention> {
        self.mentions.get(name).copied()
    }

    pub(super) fn bring_search_to_mind(&mut self) {
        self.search_in_mind_at = Some(self.prompt);
        self.record(Fact::SearchInMind);
    }

    pub(super) fn has_search_in_mind(&self) -> bool {
        self.search_in_mind_at.is_some_and(|prompt| self.prompt <= prompt + REMINDER_PROMPTS)
    }

    fn record(&mut self, fact: Fact) {
        self.history.push((self.position, fact));
    }

    fn undo(&mut self, positions: &Range<u64>) {
        self.mentions.retain(|_, mention| !positions.contains(&mention.position));
        let undone = Vec::from_iter(self.history.extract_if(.., |(at, _)| positions.contains(at)));
        for (_, fact) in undone {
            let is_had_otherwise = self.history.iter().any(|(_, kept)| *kept == fact);
            match fact {
                Fact::SearchInMind => self.search_in_mind_at = None,
                _ if is_had_otherwise => {}
                Fact::Loaded(name) => self.loaded.retain(|loaded| *loaded != name),
                Fact::OfferedForFiles(name) => self.offered_for_files.retain(|it| *it != name),
                Fact::Opened => self.is_opened = false,
            }
        }
    }

    fn restart_positions(&mut self) {
        let of_facts = self.history.iter_mut().map(|(position, _)| position);
        for position in of_facts.chain(self.mentions.values_mut().map(|it| &mut it.position)) {
            *position = 0;
        }
    }
}

/// The file of one conversation, which no other hook touches while this lasts.
pub(super) struct Store {
    file: PathBuf,
    /// The file of the conversation that started this subagent.
    parent: Option<PathBuf>,
    _lock: Lock,
}

impl Store {
    /// `None` for an event that names no session, or where nothing can be written.
    pub(super) fn lock(machine: &Machine, event: &Event) -> Option<Self> {
        let session = event.session_id.as_deref()?;
        let (key, parent) = match &event.subagent_id {
            Some(subagent) => (format!("{session}\n{subagent}"), Some(session)),
            None => (session.into(), event.parent_session_id.as_deref()),
        };
        Some(Self {
            file: file(machine, &key),
            parent: parent.map(|parent| file(machine, parent)),
            _lock: Lock::acquire(&machine.state.join("sessions.lock")).ok()?,
        })
    }

    pub(super) fn read(&self) -> Memory {
        read(&self.file).unwrap_or_else(|| {
            remove_old_beside(&self.file);
            let parent = self.parent.as_deref().and_then(read).unwrap_or_default();
            Memory { declined: parent.declined, ..Memory::default() }
        })
    }

    pub(super) fn write(self, memory: Memory) {
        if let Ok(json) = serde_json::to_vec(&Memory { version: VERSION, ..memory }) {
            // A prompt must not wait for the disk.
            let _ = fs::write_cache(&self.file, &json);
        }
    }
}

fn file(machine: &Machine, key: &str) -> PathBuf {
    machine.state.join("sessions").join(format!("{:032x}", xxh3_128(key.as_bytes())))
}

fn read(file: &Path) -> Option<Memory> {
    let memory: Memory = serde_json::from_slice(&fs::read_limited(file, FILE_BYTES).ok()?).ok()?;
    (memory.version == VERSION).then_some(memory)
}

/// Looks only at the sixteenth of the files whose name starts as this one's, so that a long history
/// hardly slows a prompt. Names are digests, so each file gets its turn.
fn remove_old_beside(file: &Path) {
    let initial = |path: &Path| path.file_name()?.as_encoded_bytes().first().copied();
    let entries = std::fs::read_dir(file.with_file_name("")).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| initial(&entry.path()) == initial(file)) {
        let modified = entry.metadata().and_then(|metadata| metadata.modified());
        if modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_FOR)) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
