//! How to speak to one server. It starts as a guess, which the server's refusals correct.

use super::protocol::Protocol;
use super::refusal::Refusal;

#[derive(Clone, Copy, Debug)]
pub(super) struct Dialect {
    pub(super) protocol: Protocol,
    /// Whether to ask for token counts, which Chat Completions leaves out of a stream otherwise.
    pub(super) asks_for_usage: bool,
    /// The protocol changes once at most, so that two refusals cannot send savoir in circles.
    has_switched: bool,
}

impl Dialect {
    pub(super) fn new(protocol: Protocol) -> Self {
        Self { protocol, asks_for_usage: true, has_switched: false }
    }

    /// What to try instead, if the refusal is about the way of asking.
    pub(super) fn corrected(self, refusal: &Refusal) -> Option<Self> {
        let Refusal { status, body, .. } = refusal;
        let switch = |protocol| {
            (!self.has_switched).then_some(Self { protocol, has_switched: true, ..self })
        };
        match (self.protocol, status) {
            (Protocol::Completions, 400 | 422)
                if self.asks_for_usage && body.contains("stream_options") =>
            {
                Some(Self { asks_for_usage: false, ..self })
            }
            (Protocol::Completions, 400 | 404)
                if body.contains("/responses") || body.contains("Responses API") =>
            {
                switch(Protocol::Responses)
            }
            // A gateway may serve a recent model on the older protocol alone.
            (Protocol::Responses, 404 | 405 | 501) => switch(Protocol::Completions),
            _ => None,
        }
    }
}
