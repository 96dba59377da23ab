//! The end of a conversation, as an agent recorded it. Each agent's module turns its own rows into
//! [`Step`]s, newest first. What cannot be read is left out: it only costs context.

mod tail;
pub(crate) mod tool_use;

use std::path::PathBuf;

use savoir_runtime::Message;
use serde_json::Value;
use tracing::debug;

pub(crate) use self::tail::{Row, read_backwards};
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
    /// It searched the skills.
    Searched,
    /// A summary took the place of the conversation so far.
    Compacted,
}

/// One thing that a transcript records.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    User(String),
    Assistant(String),
    /// The model read or edited this file.
    Touched(PathBuf),
    Did(Activity),
}

/// A position in a transcript is a number that grows along it, such as a byte offset.
#[derive(Debug, Default)]
pub struct Transcript {
    /// The last few before the current prompt, oldest first.
    pub messages: Vec<Message>,
    /// Read or edited since the previous prompt, as the model wrote their paths.
    pub files: Vec<PathBuf>,
    /// What happened after the position that was asked for, oldest first.
    pub news: Vec<Activity>,
    /// The position of the assistant's last message, which tells two equal prompts apart.
    pub last_reply: u64,
    /// The position to ask for next time.
    pub end: u64,
}

impl Agent {
    /// Reads the conversation that `event` belongs to. `since` is the last [`Transcript::end`].
    pub fn read_transcript(self, event: &Event, since: u64) -> Transcript {
        let mut collector = Collector::new(event.prompt.as_deref(), since);
        self.client().read_transcript(event, &mut collector);
        let transcript = collector.finish();
        debug!(
            path = ?event.transcript_path,
            messages = transcript.messages.len(),
            files = ?transcript.files,
            news = ?transcript.news,
            "read the transcript"
        );
        transcript
    }
}

/// Takes steps from the newest to the oldest, and keeps those that matter.
pub(crate) struct Collector<'a> {
    prompt: Option<&'a str>,
    since: u64,
    user_messages: usize,
    /// Its lists are newest first, until the end.
    transcript: Transcript,
}

impl<'a> Collector<'a> {
    fn new(prompt: Option<&'a str>, since: u64) -> Self {
        Self { prompt, since, user_messages: 0, transcript: Transcript::default() }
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
        position > self.since || self.user_messages < USER_MESSAGES
    }

    /// Adds the steps of one row, which are in their own order.
    pub(crate) fn add(&mut self, position: u64, steps: Vec<Step>) {
        for step in steps.into_iter().rev() {
            match step {
                Step::User(text) => self.add_prompt(&text),
                Step::Assistant(text) => self.add_reply(position, &text),
                Step::Touched(file) => self.add_file(file),
                Step::Did(activity) if position > self.since => self.transcript.news.push(activity),
                Step::Did(_) => {}
            }
        }
    }

    fn add_prompt(&mut self, text: &str) {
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
        self.transcript.messages.reverse();
        self.transcript.files.reverse();
        self.transcript.news.reverse();
        self.transcript
    }
}

fn both_ends(text: &str) -> String {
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
