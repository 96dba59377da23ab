//! Why Codex skips savoir's hook.

use serde_json::Value;

use crate::hook_fault::{HookFault, RegisteredHook};

/// It records each hook that the user trusts under a key that starts with its file and its event.
pub(super) fn find(hook: &RegisteredHook<'_>) -> Vec<HookFault> {
    let start = format!("{}:user_prompt_submit:", hook.file.display());
    let trusted = hook.settings.get(&["hooks", "state"]).and_then(Value::as_object);
    if trusted.is_some_and(|hooks| hooks.keys().any(|key| key.starts_with(&start))) {
        return Vec::new();
    }
    vec![HookFault::untrusted("it skips savoir's hook until you trust it", "run `/hooks` in Codex")]
}
