//! How each protocol writes a conversation, and streams a reply.
//!
//! Servers sign their reasoning and want it back as they sent it. The library's own messages lose
//! its order and some of its fields, so a reply also keeps its original form, which goes back.

mod completions;
mod messages;
mod responses;

use genai::adapter::AdapterKind;
use genai::chat::{ChatMessage, ChatRequest, ContentPart, CustomPart, MessageContent, ToolCall};
use serde_json::{Value, json};

use super::{Reply, Usage};
use crate::endpoint::Api;

/// From this version on, GPT models refuse tools on Chat Completions.
const FIRST_GPT_ON_RESPONSES: (u32, u32) = (5, 6);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Protocol {
    /// OpenAI's Chat Completions, which most other servers speak too.
    Completions,
    /// OpenAI's Responses.
    Responses,
    /// Anthropic's Messages.
    Messages,
}

/// What the events of one stream add up to.
#[derive(Default)]
struct Streamed {
    text: String,
    calls: Vec<ToolCall>,
    /// The reply in the protocol's own form.
    original: Value,
    usage: Option<Usage>,
    hit_token_limit: bool,
}

impl Protocol {
    /// The one to try first.
    pub(super) fn guess(api: Api, model: &str) -> Self {
        match api {
            Api::Anthropic => Self::Messages,
            Api::OpenAi if gpt_version(model) >= Some(FIRST_GPT_ON_RESPONSES) => Self::Responses,
            Api::OpenAi => Self::Completions,
        }
    }

    pub(super) fn adapter(self) -> AdapterKind {
        match self {
            Self::Completions => AdapterKind::OpenAI,
            Self::Responses => AdapterKind::OpenAIResp,
            Self::Messages => AdapterKind::Anthropic,
        }
    }

    /// The fields of a request's body that carry the conversation.
    pub(super) fn write(self, request: &ChatRequest) -> Value {
        match self {
            Self::Completions => completions::write(request),
            Self::Responses => responses::write(request),
            Self::Messages => messages::write(request),
        }
    }

    /// `None` when the stream was cut short.
    pub(super) fn read(self, request: &ChatRequest, events: &[Value]) -> Option<Reply> {
        let Streamed { text, calls, original, usage, hit_token_limit } = match self {
            Self::Completions => completions::read(events),
            Self::Responses => responses::read(events)?,
            Self::Messages => messages::read(request, events),
        };
        let mut parts = Vec::new();
        if !text.is_empty() {
            parts.push(ContentPart::Text(text));
        }
        parts.extend(calls.into_iter().map(ContentPart::ToolCall));
        // Servers refuse a past reply that holds only reasoning.
        if !parts.is_empty() {
            let data = json!({self.adapter().as_str(): original});
            parts.push(ContentPart::Custom(CustomPart { model_iden: None, data }));
        }
        Some(Reply { content: MessageContent::from_parts(parts), usage, hit_token_limit })
    }

    /// A past reply as the server sent it, if it came by this protocol.
    fn original(self, message: &ChatMessage) -> Option<&Value> {
        message.content.iter().find_map(|part| match part {
            ContentPart::Custom(custom) => custom.data.get(self.adapter().as_str()),
            _ => None,
        })
    }
}

/// `gpt-5.6-mini` is (5, 6), and `gpt-6` is (6, 0).
fn gpt_version(model: &str) -> Option<(u32, u32)> {
    let number = model.strip_prefix("gpt-")?.split('-').next()?;
    let (major, minor) = number.split_once('.').unwrap_or((number, "0"));
    // Azure writes 3.5 as `35`.
    Some((major.parse().ok().filter(|it| *it != 35)?, minor.parse().ok()?))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Adds a streamed piece of text to what came before it.
fn append(whole: &mut Value, piece: &Value) {
    match (whole, piece) {
        (Value::String(whole), Value::String(piece)) => whole.push_str(piece),
        (whole, Value::String(_)) => *whole = piece.clone(),
        _ => {}
    }
}

/// Arguments that are no JSON stay a text, which no tool accepts.
fn call(id: &Value, name: &Value, arguments: &str) -> ToolCall {
    ToolCall {
        call_id: text(id).into(),
        fn_name: text(name).into(),
        fn_arguments: serde_json::from_str(arguments).unwrap_or_else(|_| arguments.into()),
        thought_signatures: None,
    }
}

/// Servers refuse a conversation that holds malformed arguments.
fn valid_arguments(call: &ToolCall) -> Value {
    if call.fn_arguments.is_object() { call.fn_arguments.clone() } else { json!({}) }
}

fn usage(counts: &Value, input: &str, output: &str) -> Option<Usage> {
    Some(Usage { input: counts[input].as_u64()?, output: counts[output].as_u64()? })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_recent_gpt_models_start_on_responses() {
        for name in ["gpt-5.6", "gpt-5.10-mini", "gpt-6-astra"] {
            assert_eq!(Protocol::guess(Api::OpenAi, name), Protocol::Responses, "{name}");
        }
        for name in ["gpt-5.5", "gpt-4o", "gpt-35-turbo", "gpt-oss-120b", "qwen3", "openai/gpt-6"] {
            assert_eq!(Protocol::guess(Api::OpenAi, name), Protocol::Completions, "{name}");
        }
    }
}
