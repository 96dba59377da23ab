//! OpenAI's Responses. Nothing is stored on the server, so reasoning comes and goes encrypted.

use genai::chat::{ChatMessage, ChatRequest, ChatRole, ToolCall};
use serde_json::{Value, json};

use super::{Protocol, Streamed, call, list, text, usage, valid_arguments};

pub(super) fn write(request: &ChatRequest) -> Value {
    let input: Vec<Value> = request.messages.iter().flat_map(written).collect();
    json!({"input": input, "include": ["reasoning.encrypted_content"]})
}

fn written(message: &ChatMessage) -> Vec<Value> {
    if let Some(original) = Protocol::Responses.original(message) {
        return list(original).to_vec();
    }
    let role = match message.role {
        ChatRole::System => "system",
        ChatRole::Assistant => "assistant",
        ChatRole::User | ChatRole::Tool => "user",
    };
    let said = message.content.joined_texts().map(|it| json!({"role": role, "content": it}));
    let calls = message.content.tool_calls().into_iter().map(written_call);
    let answers = message.content.tool_responses().into_iter().map(
        |it| json!({"type": "function_call_output", "call_id": it.call_id, "output": it.content}),
    );
    said.into_iter().chain(calls).chain(answers).collect()
}

fn written_call(call: &ToolCall) -> Value {
    json!({
        "type": "function_call",
        "call_id": call.call_id,
        "name": call.fn_name,
        "arguments": valid_arguments(call).to_string(),
    })
}

pub(super) fn read(events: &[Value]) -> Option<Streamed> {
    let is_end =
        |it: &&Value| matches!(text(&it["type"]), "response.completed" | "response.incomplete");
    let response = &events.iter().find(is_end)?["response"];
    // Some gateways send the items only as events, and some only at the end.
    let done = events.iter().filter(|it| it["type"] == "response.output_item.done");
    let mut items: Vec<Value> = done.map(|event| event["item"].clone()).collect();
    if items.is_empty() {
        items = list(&response["output"]).to_vec();
    }

    let mut streamed = Streamed {
        usage: usage(&response["usage"], "input_tokens", "output_tokens"),
        hit_token_limit: response["incomplete_details"]["reason"] == "max_output_tokens",
        ..Streamed::default()
    };
    for item in &mut items {
        if item["type"] == "message" {
            let parts = list(&item["content"]).iter();
            streamed.text.extend(parts.flat_map(|it| [text(&it["text"]), text(&it["refusal"])]));
        } else if item["type"] == "function_call" {
            let call = call(&item["call_id"], &item["name"], text(&item["arguments"]));
            if !call.fn_arguments.is_object() {
                item["arguments"] = valid_arguments(&call).to_string().into();
            }
            streamed.calls.push(call);
        }
    }
    // Reasoning is refused unless something follows it.
    while items.pop_if(|item| item["type"] == "reasoning").is_some() {}
    Some(Streamed { original: items.into(), ..streamed })
}
