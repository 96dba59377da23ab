//! The turns of a conversation.

use std::collections::VecDeque;

use genai::chat::{ChatMessage, ChatRole};
use savoir_runtime::Message;
use savoir_skill::text::tokens;

/// A turn is dropped whole, so that no tool result loses its call.
#[derive(Default)]
pub(super) struct History(VecDeque<Vec<ChatMessage>>);

impl History {
    /// A request that got no reply, sent again, is the same turn.
    pub(super) fn open_turn(&mut self, request: &str) {
        self.0.pop_back_if(
            |turn| matches!(&turn[..], [only] if only.content.first_text() == Some(request)),
        );
        self.0.push_back(vec![ChatMessage::user(request)]);
    }

    pub(super) fn push(&mut self, message: ChatMessage) {
        if let Some(turn) = self.0.back_mut().filter(|_| !message.content.is_empty()) {
            turn.push(message);
        }
    }

    pub(super) fn messages(&self) -> Vec<ChatMessage> {
        self.0.iter().flatten().cloned().collect()
    }

    /// What the two sides said before the current turn, without the tools' calls and answers.
    pub(super) fn earlier(&self) -> Vec<Message> {
        let past_turns = self.0.iter().take(self.0.len().saturating_sub(1));
        past_turns.flatten().filter_map(spoken).collect()
    }

    /// Drops the oldest turns, but never the current one, and says whether it dropped any.
    pub(super) fn trim(&mut self, most_tokens: usize) -> bool {
        let before = self.0.len();
        while self.0.len() > 1
            && tokens(self.0.iter().flatten().map(ChatMessage::size).sum()) > most_tokens
        {
            self.0.pop_front();
        }
        self.0.len() < before
    }
}

fn spoken(message: &ChatMessage) -> Option<Message> {
    let text = message.content.joined_texts()?;
    match message.role {
        ChatRole::User => Some(Message::user(text)),
        ChatRole::Assistant => Some(Message::assistant(text)),
        _ => None,
    }
}
