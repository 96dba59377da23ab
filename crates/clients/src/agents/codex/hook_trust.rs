//! How Codex records that the user trusts a hook: a hash of the hook, under a key for its place.

use std::path::Path;

use savoir_system::{digest, path};
use serde_json::{Value, json};

use crate::hook::PROMPT_SUBMIT;
use crate::hook_fault::{Handler, HookFault};
use crate::settings_file::Layer;

const DEFAULT_TIMEOUT: u64 = 600;
const DEFAULT_CONTEXT_LIMIT: u64 = 2500;

/// Why it does not run this hook of `file`. Only the `user`'s settings count.
pub(super) fn fault(file: &Path, handler: &Handler, user: &Layer) -> Option<HookFault> {
    let states = states_for(file, handler.event, user);
    let place = format!("{}:{}", handler.position.0, handler.position.1);
    let state = states.iter().find(|(at, _)| *at == place).map_or(&Value::Null, |(_, it)| it);
    if state["enabled"] == false {
        let file = user.file.display();
        let cause =
            format!("`enabled = false` under `hooks.state` in `{file}` turns savoir's hook off");
        return Some(HookFault::off(cause, "run `/hooks` in Codex, and turn it on"));
    }
    let hash = json!(hash(handler));
    let file = file.display();
    let cause = if state["trusted_hash"] == hash {
        return None;
    } else if states.iter().any(|(_, state)| state["trusted_hash"] == hash) {
        format!("savoir's hook has moved in `{file}`, and it trusts a hook by its position")
    } else if state["trusted_hash"].is_string() {
        format!("the hook at savoir's place in `{file}` has changed since you trusted it")
    } else {
        format!("it skips savoir's hook until you trust it, in `{file}`")
    };
    Some(HookFault::untrusted(cause, "run `/hooks` in Codex, and trust savoir's hooks"))
}

/// The state of each hook of `file` for an event, with its `GROUP:HANDLER`.
fn states_for<'a>(file: &Path, event: &str, user: &'a Layer) -> Vec<(&'a str, &'a Value)> {
    let states = user.content["hooks"]["state"].as_object().into_iter().flatten();
    let of_file = states.filter_map(|(key, state)| {
        let (written, place) = key.rsplit_once(&format!(":{}:", snake_case(event)))?;
        // It follows the links in `CODEX_HOME`, and not those in the home's path.
        (path::real(Path::new(written)) == path::real(file)).then_some((place, state))
    });
    of_file.collect()
}

/// The digest of the hook's normal form: compact JSON, with its keys in order.
fn hash(handler: &Handler) -> String {
    let entry = &handler.entry;
    let for_windows = entry.get("commandWindows").filter(|_| cfg!(windows));
    let mut normal = json!({
        "additionalContextLimit":
            entry["additionalContextLimit"].as_u64().filter(|it| *it != DEFAULT_CONTEXT_LIMIT),
        "async": entry["async"] == true,
        "command": for_windows.unwrap_or(&entry["command"]),
        "statusMessage": entry["statusMessage"],
        "timeout": entry["timeout"].as_u64().unwrap_or(DEFAULT_TIMEOUT).max(1),
        "type": "command",
    });
    if let Some(fields) = normal.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    let mut group = json!({"event_name": snake_case(handler.event), "hooks": [normal]});
    // A prompt has nothing to match.
    if handler.event != PROMPT_SUBMIT && !handler.matcher.is_null() {
        group["matcher"] = handler.matcher.clone();
    }
    digest::sha256(group.to_string().as_bytes())
}

fn snake_case(event: &str) -> String {
    let mut name = String::new();
    for letter in event.chars() {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each digest starts as the `currentHash` that Codex's `hooks/list` gives for that hook.
    #[test]
    fn the_hash_is_codex_s_own() {
        for (mut entry, start) in [
            (json!({"timeout": 10}), "a5557ed97c"),
            (json!({"timeout": 0}), "79a2f73d29"),
            (json!({}), "88bcb1c6d2"),
            (json!({"unknown": 1, "additionalContextLimit": 2500}), "88bcb1c6d2"),
            (json!({"additionalContextLimit": 0}), "ec6ad7b779"),
            (json!({"statusMessage": "a"}), "d5ba83f5b9"),
            (json!({"async": true}), "e1573a69a4"),
        ] {
            entry["command"] = json!("echo MARKER_X");
            let handler =
                Handler { event: PROMPT_SUBMIT, matcher: Value::Null, position: (0, 0), entry };
            assert!(hash(&handler).starts_with(&format!("sha256:{start}")), "{}", handler.entry);
        }
    }
}
