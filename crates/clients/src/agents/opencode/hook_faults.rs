//! Why OpenCode does not load savoir's plugin.

use crate::Level;
use crate::hook_fault::{HookFault, RegisteredHook};

pub(super) const NO_PLUGINS_VARIABLE: &str = "OPENCODE_PURE";
pub(super) const NO_PROJECT_VARIABLE: &str = "OPENCODE_DISABLE_PROJECT_CONFIG";

pub(super) fn find(hook: &RegisteredHook<'_>) -> Vec<HookFault> {
    let variables: &[&str] = match hook.level {
        Level::User => &[NO_PLUGINS_VARIABLE],
        Level::Project => &[NO_PLUGINS_VARIABLE, NO_PROJECT_VARIABLE],
    };
    let set = variables.iter().filter(|name| hook.machine.variable(name).is_some_and(is_on));
    set.map(|name| HookFault::variable(name)).collect()
}

fn is_on(value: &str) -> bool {
    value == "1" || value.eq_ignore_ascii_case("true")
}
