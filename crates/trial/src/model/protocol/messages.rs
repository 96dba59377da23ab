//! Anthropic's Messages.
//!
//! A thinking block is valid only after the system prompt, the tools and the messages that it was
//! made under. So a reply keeps a hash of those, and loses its thinking once they have changed.

use std::hash::{DefaultHasher, Hash, Hasher};

use genai::chat::{ChatMessage, ChatRequest, ChatRole};
use serde_json::{Value, json};

use super::{Protocol, Streamed, append, call, list, text, valid_arguments};
use crate::model::Usage;

const INPUT_COUNTS: [&str; 3] =
    ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];

pub(super) fn write(request: &ChatRequest) -> Value {
    // Thinking may be left out from the start of a conversation, but not from its middle.
    let mut messages = request.messages.iter().zip(prefix_hashes(request)).enumerate().rev();
    let last_stale = messages.find_map(|(at, (message, prefix))| {
        (Protocol::Messages.original(message)?["prefix"] != prefix).then_some(at)
    });
    let messages: Vec<Value> = (request.messages.iter().enumerate())
        // The library puts these in the system prompt.
        .filter(|(_, message)| message.role != ChatRole::System)
        .map(|(at, message)| written(message, Some(at) > last_stale))
        .collect();
    json!({"messages": messages})
}

/// A hash of all that comes before each message, then one of the whole request.
fn prefix_hashes(request: &ChatRequest) -> Vec<u64> {
    let mut hasher = DefaultHasher::new();
    json!([request.system, request.tools]).to_string().hash(&mut hasher);
    let mut hashes = vec![hasher.finish()];
    for message in &request.messages {
        written(message, false).to_string().hash(&mut hasher);
        hashes.push(hasher.finish());
    }
    hashes
}

fn written(message: &ChatMessage, with_thinking: bool) -> Value {
    let role = if message.role == ChatRole::Assistant { "assistant" } else { "user" };
    if let Some(original) = Protocol::Messages.original(message) {
        let blocks = list(&original["content"]).iter();
        let blocks: Vec<_> = blocks.filter(|it| with_thinking || !is_thinking(it)).collect();
        return json!({"role": role, "content": blocks});
    }
    let content = &message.content;
    if content.is_text_only() {
        return json!({"role": role, "content": content.joined_texts()});
    }
    let answers = (content.tool_responses().into_iter())
        .map(|it| json!({"type": "tool_result", "tool_use_id": it.call_id, "content": it.content}));
    let said = content.joined_texts().map(|it| json!({"type": "text", "text": it}));
    let calls = content.tool_calls().into_iter().map(|it| {
        let input = valid_arguments(it);
        json!({"type": "tool_use", "id": it.call_id, "name": it.fn_name, "input": input})
    });
    json!({"role": role, "content": answers.chain(said).chain(calls).collect::<Value>()})
}

fn is_thinking(block: &Value) -> bool {
    matches!(text(&block["type"]), "thinking" | "redacted_thinking")
}

pub(super) fn read(request: &ChatRequest, events: &[Value]) -> Streamed {
    let mut streamed = Streamed {
        usage: usage(events),
        hit_token_limit: events.iter().any(|it| it["delta"]["stop_reason"] == "max_tokens"),
        ..Streamed::default()
    };
    let mut content = Vec::new();
    for (mut block, arguments) in blocks(events) {
        match text(&block["type"]) {
            // The server sends these, and refuses to take them back.
            "text" if text(&block["text"]).is_empty() => continue,
            "thinking" if text(&block["signature"]).is_empty() => continue,
            "text" => streamed.text += text(&block["text"]),
            "tool_use" => {
                let whole = block["input"].to_string();
                let arguments = if arguments.is_empty() { whole } else { arguments };
                let call = call(&block["id"], &block["name"], &arguments);
                block["input"] = valid_arguments(&call);
                streamed.calls.push(call);
            }
            _ => {}
        }
        content.push(block);
    }
    let original = json!({"content": content, "prefix": prefix_hashes(request).last()});
    Streamed { original, ..streamed }
}

/// Each block in order, with the text of its arguments if it is a call.
fn blocks(events: &[Value]) -> Vec<(Value, String)> {
    let mut blocks = Vec::new();
    for event in events {
        if event["content_block"].is_object() {
            blocks.push((event["content_block"].clone(), String::new()));
        }
        let Some((block, arguments)) = blocks.last_mut() else { continue };
        let delta = &event["delta"];
        *arguments += text(&delta["partial_json"]);
        for key in ["text", "thinking", "signature"] {
            if delta[key].is_string() {
                append(&mut block[key], &delta[key]);
            }
        }
    }
    blocks
}

/// The counts are running totals, so the last of each holds.
fn usage(events: &[Value]) -> Option<Usage> {
    let last = |key: &str| {
        let counts = events.iter().rev().flat_map(|it| [&it["usage"], &it["message"]["usage"]]);
        counts.filter_map(|counts| counts[key].as_u64()).next()
    };
    let input = INPUT_COUNTS.into_iter().filter_map(last).reduce(u64::saturating_add)?;
    Some(Usage { input, output: last("output_tokens")? })
}
