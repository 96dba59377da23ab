//! The end of a conversation, as an agent recorded it. Each agent's module turns its own rows into
//! [`Step`]s, newest first. What cannot be read is left out: it only costs context.

mod tail;
pub(crate) mod tool_use;

use std::ops::Range;
use std::path::{Path, PathBuf};

use savoir_runtime::Message;
use serde_json::Value;
use tracing::debug;

pub(crate) use self::tail::{Row, first_row, read_backwards};
use crate::Agent;
use crate::hook::Event;

/// Routing needs the last exchange, and the hook remembers what it learned from older ones.
const USER_MESSAGES: usize = 3;
/// What is kept of each end of a long message.
const END_BYTES: usize = 4096;
const MOST_FILES: usize = 20;

/// Something that changes what the model has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Activity {
    /// It loaded the skill that has this name, or whose folder has.
    Loaded(String),
    /// savoir gave it this skill's instructions, as a search may do unasked.
    Received(String),
    /// It searched the skills.
    Searched(Query),
    /// The user sent a message.
    Prompted,
    /// It ended its turn with an answer.
    Answered,
    /// A summary took the place of the conversation so far.
    Compacted,
}

/// A model's search.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Query {
    pub text: String,
    /// What savoir printed, where the agent records that with the call.
    pub answer: Option<String>,
}

/// One thing that a transcript records.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    User(String),
    Assistant(String),
    /// The model read or edited this file.
    Touched(PathBuf),
    Did(Activity),
    /// The row holds a message that a rewind took back.
    Undone,
}

/// A position in a transcript is a number that grows along it, such as a byte offset.
#[derive(Debug, Default)]
pub struct Transcript {
    /// The last few before the current prompt, oldest first.
    pub messages: Vec<Message>,
    /// Read or edited since the previous prompt, as the model wrote their paths.
    pub files: Vec<PathBuf>,
    /// What happened after the position that was asked for, oldest first, each with a position
    /// inside its row.
    pub news: Vec<(u64, Activity)>,
    /// No limit on the reading left out any of the news.
    pub has_all_news: bool,
    /// What the model got at these positions, a rewind has taken back. A hook's own position is
    /// the [`Self::end`] that it read.
    pub undone: Vec<Range<u64>>,
    /// The conversation goes on in a new file, so all earlier positions come before its first.
    pub is_new_file: bool,
    /// The position of the assistant's last message, which tells two equal prompts apart.
    pub last_reply: u64,
    /// The position to ask for next time.
    pub end: u64,
    pub file: Option<PathBuf>,
    /// The agent has no file, and sends its last messages with each event.
    pub is_in_event: bool,
}

impl Agent {
    /// Reads the conversation that `event` belongs to. `since` and `file` are the last
    /// [`Transcript::end`] and [`Transcript::file`].
    pub fn read_transcript(self, event: &Event, since: u64, file: Option<&Path>) -> Transcript {
        let mut collector = Collector::new(event.prompt.as_deref(), since, file);
        self.client().read_transcript(event, &mut collector);
        let (file, is_in_event) = (event.transcript_path.clone(), event.messages.is_array());
        let transcript = Transcript { file, is_in_event, ..collector.finish() };
        debug!(
            path = ?event.transcript_path,
            messages = transcript.messages.len(),
            files = ?transcript.files,
            news = ?transcript.news,
            undone = ?transcript.undone,
            "read the transcript"
        );
        transcript
    }

    /// Reads what happened between two positions of a file. No prompt is waiting for this, so it
    /// goes much further than [`Self::read_transcript`].
    pub fn read_stretch(self, file: &Path, positions: Range<u64>) -> Transcript {
        let event = Event { transcript_path: Some(file.into()), ..Event::default() };
        let mut collector = Collector::new(None, positions.start, None);
        collector.until = Some(positions.end);
        self.client().read_transcript(&event, &mut collector);
        collector.finish()
    }
}

/// Takes steps from the newest to the oldest, and keeps those that matter.
pub(crate) struct Collector<'a> {
    prompt: Option<&'a str>,
    since: u64,
    /// The end of a stretch. With none, the reading starts from the transcript's end.
    until: Option<u64>,
    previous_file: Option<&'a Path>,
    user_messages: usize,
    /// The end of the undone rows that are being read.
    undone_until: Option<u64>,
    /// Its lists are newest first, until the end.
    transcript: Transcript,
}

impl<'a> Collector<'a> {
    fn new(prompt: Option<&'a str>, since: u64, previous_file: Option<&'a Path>) -> Self {
        Self {
            prompt,
            since,
            until: None,
            previous_file,
            user_messages: 0,
            undone_until: None,
            transcript: Transcript::default(),
        }
    }

    /// The file that was read last time.
    pub(crate) fn previous_file(&self) -> Option<&'a Path> {
        self.previous_file
    }

    /// The model keeps the previous file up to `cut`. Comes before [`Self::set_end`].
    pub(crate) fn continue_in_new_file(&mut self, cut: u64) {
        self.undo_from(cut);
        self.transcript.is_new_file = true;
        self.since = 0;
    }

    /// The model has nothing from this position on.
    pub(crate) fn undo_from(&mut self, position: u64) {
        self.transcript.undone.push(position..u64::MAX);
    }

    /// Comes before any step.
    pub(crate) fn set_end(&mut self, end: u64) {
        // A transcript only grows, so a shorter one is another, and all of it is new.
        if end < self.since {
            self.since = 0;
        }
        self.transcript.end = end;
    }

    /// Whether a row at this position could still add something.
    pub(crate) fn wants(&self, position: u64) -> bool {
        position > self.since || self.user_messages < USER_MESSAGES || self.undone_until.is_some()
    }

    /// The reading has come back as far as this position.
    fn reach(&mut self, position: u64) {
        self.transcript.has_all_news |= position <= self.since;
    }

    /// Adds the steps of one row, which are in their own order.
    pub(crate) fn add(&mut self, position: u64, steps: Vec<Step>) {
        self.reach(position);
        for step in steps.into_iter().rev() {
            if matches!(step, Step::User(_) | Step::Assistant(_)) {
                self.close_undone(position);
            }
            match step {
                Step::User(text) => self.add_prompt(position, &text),
                Step::Assistant(text) => self.add_reply(position, &text),
                Step::Touched(file) => self.add_file(file),
                Step::Did(activity) => self.add_news(position, activity),
                Step::Undone => self.undone_until = self.undone_until.or(Some(position)),
            }
        }
    }

    /// The undone rows start after `position`.
    fn close_undone(&mut self, position: u64) {
        self.transcript.undone.extend(self.undone_until.take().map(|end| position..end));
    }

    fn add_news(&mut self, position: u64, activity: Activity) {
        if position > self.since {
            self.transcript.news.push((position - 1, activity));
        }
    }

    fn add_prompt(&mut self, position: u64, text: &str) {
        if !text.trim().is_empty() {
            self.add_news(position, Activity::Prompted);
        }
        // An agent may record the prompt before it calls the hook.
        let is_current = self.transcript.messages.is_empty()
            && self.prompt.take().is_some_and(|prompt| prompt.trim() == text.trim());
        if !is_current && self.keeps_message(text) {
            self.user_messages += 1;
            self.transcript.messages.push(Message::user(both_ends(text)));
        }
    }

    fn add_reply(&mut self, position: u64, text: &str) {
        if self.keeps_message(text) {
            self.transcript.last_reply = self.transcript.last_reply.max(position);
            self.transcript.messages.push(Message::assistant(both_ends(text)));
        }
    }

    fn keeps_message(&self, text: &str) -> bool {
        self.user_messages < USER_MESSAGES && !text.trim().is_empty()
    }

    fn add_file(&mut self, file: PathBuf) {
        let files = &mut self.transcript.files;
        if self.user_messages == 0 && files.len() < MOST_FILES && !files.contains(&file) {
            files.push(file);
        }
    }

    fn finish(mut self) -> Transcript {
        self.close_undone(0);
        self.transcript.messages.reverse();
        self.transcript.files.reverse();
        self.transcript.news.reverse();
        // Nothing comes before a conversation's first prompt.
        self.transcript.has_all_news |= self.since == 0
            && matches!(self.transcript.news.first(), Some((_, Activity::Prompted)));
        self.transcript
    }
}

pub(crate) fn both_ends(text: &str) -> String {
    if text.len() <= 2 * END_BYTES {
        return text.into();
    }
    let start = &text[..text.floor_char_boundary(END_BYTES)];
    let end = &text[text.ceil_char_boundary(text.len() - END_BYTES)..];
    format!("{start}\n{end}")
}

/// The items of a list. Any other value has none.
pub(crate) fn items(list: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The text of a message's content, which is either a text or a list of parts with a `text`.
pub(crate) fn text_of(content: &Value) -> String {
    match content.as_str() {
        Some(text) => text.into(),
        None => Vec::from_iter(items(content).filter_map(|part| part["text"].as_str())).join("\n"),
    }
}
