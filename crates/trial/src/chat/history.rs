//! The turns of a conversation.

use std::collections::VecDeque;

use genai::chat::{ChatMessage, ChatRole, ContentPart};
use savoir_runtime::Message;
use savoir_skill::text::tokens;

/// A turn is dropped whole, so that no tool result loses its call.
#[derive(Default)]
pub(super) struct History {
    turns: VecDeque<Vec<ChatMessage>>,
    /// Messages that replace those at these places of the current turn, once it is over.
    replacements: Vec<(usize, ChatMessage)>,
}

impl History {
    /// A request that got no reply, sent again, is the same turn.
    pub(super) fn open_turn(&mut self, request: &str) {
        if let Some(ended) = self.turns.back_mut() {
            for (at, message) in self.replacements.drain(..) {
                ended[at] = message;
            }
        }
        self.turns.pop_back_if(
            |turn| matches!(&turn[..], [only] if only.content.first_text() == Some(request)),
        );
        self.turns.push_back(vec![ChatMessage::user(request)]);
    }

    pub(super) fn push(&mut self, message: ChatMessage) {
        if let Some(turn) = self.turns.back_mut().filter(|_| !message.content.is_empty()) {
            turn.push(message);
        }
    }

    /// Later turns have `afterwards` in its place.
    pub(super) fn push_for_this_turn(&mut self, message: ChatMessage, afterwards: ChatMessage) {
        if let Some(turn) = self.turns.back_mut() {
            self.replacements.push((turn.len(), afterwards));
            turn.push(message);
        }
    }

    pub(super) fn messages(&self) -> Vec<ChatMessage> {
        self.turns.iter().flatten().cloned().collect()
    }

    /// What the two sides said before the current turn, without the tools' calls and answers.
    pub(super) fn earlier(&self) -> Vec<Message> {
        let past_turns = self.turns.iter().take(self.turns.len().saturating_sub(1));
        past_turns.flatten().filter_map(spoken).collect()
    }

    /// Drops the oldest turns, but never the current one, and says whether it dropped any.
    pub(super) fn trim(&mut self, most_tokens: usize) -> bool {
        let before = self.turns.len();
        while self.turns.len() > 1
            && tokens(self.turns.iter().flatten().map(size).sum()) > most_tokens
        {
            self.turns.pop_front();
        }
        self.turns.len() < before
    }
}

/// A reply holds its text twice: plainly, and in the server's own form, which is what goes out.
fn size(message: &ChatMessage) -> usize {
    let original = message.content.iter().find_map(|part| match part {
        ContentPart::Custom(custom) => Some(custom.data.to_string().len()),
        _ => None,
    });
    original.unwrap_or_else(|| message.size())
}

fn spoken(message: &ChatMessage) -> Option<Message> {
    let text = message.content.joined_texts()?;
    match message.role {
        ChatRole::User => Some(Message::user(text)),
        ChatRole::Assistant => Some(Message::assistant(text)),
        _ => None,
    }
}
