//! The turns of a conversation.

use std::collections::VecDeque;

use genai::chat::ChatMessage;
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
