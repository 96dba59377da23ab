//! OpenAI's Chat Completions, with what other servers add to it.

use genai::chat::{ChatMessage, ChatRequest, ChatRole, ToolCall};
use serde_json::{Value, json};

use super::{Protocol, Streamed, append, call, list, text, usage, valid_arguments};

pub(super) fn write(request: &ChatRequest) -> Value {
    let system = request.system.iter().map(|it| json!({"role": "system", "content": it}));
    let messages: Vec<Value> = system.chain(request.messages.iter().flat_map(written)).collect();
    json!({"messages": messages})
}

fn written(message: &ChatMessage) -> Vec<Value> {
    if let Some(original) = Protocol::Completions.original(message) {
        return vec![original.clone()];
    }
    let content = message.content.joined_texts().unwrap_or_default();
    match message.role {
        ChatRole::System => vec![json!({"role": "system", "content": content})],
        ChatRole::User => vec![json!({"role": "user", "content": content})],
        ChatRole::Assistant => {
            let mut reply = json!({"role": "assistant", "content": content});
            let calls: Vec<_> =
                message.content.tool_calls().into_iter().map(written_call).collect();
            if !calls.is_empty() {
                reply["tool_calls"] = calls.into();
            }
            vec![reply]
        }
        ChatRole::Tool => (message.content.tool_responses().iter())
            .map(|it| json!({"role": "tool", "tool_call_id": it.call_id, "content": it.content}))
            .collect(),
    }
}

fn written_call(call: &ToolCall) -> Value {
    let function = json!({"name": call.fn_name, "arguments": valid_arguments(call).to_string()});
    json!({"id": call.call_id, "type": "function", "function": function})
}

pub(super) fn read(events: &[Value]) -> Streamed {
    let choices: Vec<&Value> = events.iter().map(|event| &event["choices"][0]).collect();
    let deltas: Vec<&Value> = choices.iter().map(|choice| &choice["delta"]).collect();
    let (said, content) = content(&deltas);
    let mut original = json!({"role": "assistant", "content": content});
    for delta in &deltas {
        add_reasoning(&mut original, delta);
    }
    let (calls, written_calls): (Vec<_>, Vec<_>) = tool_calls(&deltas).into_iter().unzip();
    if !calls.is_empty() {
        original["tool_calls"] = written_calls.into();
    }
    let counts = |event: &Value| usage(&event["usage"], "prompt_tokens", "completion_tokens");
    Streamed {
        text: said,
        calls,
        original,
        usage: events.iter().rev().find_map(counts),
        hit_token_limit: choices.iter().any(|choice| choice["finish_reason"] == "length"),
    }
}

/// The reply's text, and its `content`. Mistral makes that a list, to put its reasoning there.
fn content(deltas: &[&Value]) -> (String, Value) {
    let (mut said, mut thought) = (String::new(), String::new());
    for delta in deltas {
        said += text(&delta["content"]);
        for chunk in list(&delta["content"]) {
            said += text(&chunk["text"]);
            thought.extend(list(&chunk["thinking"]).iter().map(|it| text(&it["text"])));
        }
    }
    if thought.is_empty() {
        return (said.clone(), said.into());
    }
    let thinking = json!({"type": "thinking", "thinking": [{"type": "text", "text": thought}]});
    let spoken = (!said.is_empty()).then(|| json!({"type": "text", "text": said}));
    (said, [thinking].into_iter().chain(spoken).collect())
}

/// Each server has its own key for reasoning, and may refuse another's.
fn add_reasoning(message: &mut Value, delta: &Value) {
    for key in ["reasoning_content", "reasoning"] {
        if delta[key].is_string() {
            append(&mut message[key], &delta[key]);
        }
    }
    for piece in list(&delta["reasoning_details"]) {
        match message["reasoning_details"].as_array_mut() {
            Some(details) => add_detail(details, piece),
            None => message["reasoning_details"] = json!([piece]),
        }
    }
}

/// OpenRouter streams the text of one detail in pieces, and its signature last.
fn add_detail(details: &mut Vec<Value>, piece: &Value) {
    let is_continued = |last: &&mut Value| {
        [&last["type"], &piece["type"]] == ["reasoning.text"; 2] && last["index"] == piece["index"]
    };
    let Some(last) = details.last_mut().filter(is_continued) else {
        return details.push(piece.clone());
    };
    append(&mut last["text"], &piece["text"]);
    if !text(&piece["signature"]).is_empty() {
        last["signature"] = piece["signature"].clone();
    }
}

/// Each call, and how it goes back.
fn tool_calls(deltas: &[&Value]) -> Vec<(ToolCall, Value)> {
    let mut whole: Vec<Value> = Vec::new();
    for piece in deltas.iter().flat_map(|delta| list(&delta["tool_calls"])) {
        let at = whole.iter().rposition(|call| continues(piece, call)).unwrap_or_else(|| {
            whole.push(json!({"index": piece["index"], "id": format!("call_{}", whole.len())}));
            whole.len() - 1
        });
        let call = &mut whole[at];
        append(&mut call["arguments"], &piece["function"]["arguments"]);
        let fields = [
            ("id", &piece["id"]),
            ("name", &piece["function"]["name"]),
            // Gemini's signature.
            ("extra_content", &piece["extra_content"]),
        ];
        for (key, value) in fields.into_iter().filter(|(_, it)| !it.is_null() && *it != "") {
            call[key] = value.clone();
        }
    }
    whole.iter().map(finished_call).collect()
}

/// Gemini gives its calls no index, or all the same one, so a new id starts a call too.
fn continues(piece: &Value, call: &Value) -> bool {
    let is_named = !text(&piece["function"]["name"]).is_empty();
    let has_new_id = !text(&piece["id"]).is_empty() && piece["id"] != call["id"];
    let starts_another = is_named && (has_new_id || piece["index"].is_null());
    piece["index"] == call["index"] && !starts_another
}

fn finished_call(whole: &Value) -> (ToolCall, Value) {
    let call = call(&whole["id"], &whole["name"], text(&whole["arguments"]));
    let mut written = written_call(&call);
    if let Some(signature) = whole.get("extra_content") {
        written["extra_content"] = signature.clone();
    }
    (call, written)
}
