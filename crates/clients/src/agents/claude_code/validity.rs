//! What makes Claude Code ignore a whole settings file, which `claude -p` does without a word.

use std::path::Path;

use serde_json::Value;

use crate::hook::PROMPT_SUBMIT;
use crate::hook_fault::{self, HookFault};
use crate::settings_file;
use crate::strict_json::{self, Flaw};

/// What some keys must hold.
struct Type {
    name: &'static str,
    accepts: fn(&Value) -> bool,
    keys: &'static [&'static str],
}

/// The common keys that are known to spoil the file. It forgives a wrong value in some others.
const TYPES: &[Type] = &[
    Type {
        name: "`true` or `false`",
        accepts: Value::is_boolean,
        keys: &[
            "alwaysThinkingEnabled",
            "autoMemoryEnabled",
            "disableAllHooks",
            "enableAllProjectMcpServers",
            "includeCoAuthoredBy",
            "respectGitignore",
            "spinnerTipsEnabled",
            "verbose",
        ],
    },
    Type {
        name: "a string",
        accepts: Value::is_string,
        keys: &[
            "$schema",
            "agent",
            "apiKeyHelper",
            "language",
            "model",
            "outputStyle",
            "permissions.defaultMode",
            "plansDirectory",
        ],
    },
    Type {
        name: "a list",
        accepts: Value::is_array,
        keys: &[
            "permissions.additionalDirectories",
            "permissions.allow",
            "permissions.ask",
            "permissions.deny",
        ],
    },
    Type {
        name: "an object",
        accepts: Value::is_object,
        keys: &["enabledPlugins", "env", "permissions", "sandbox", "statusLine"],
    },
    Type { name: "an object", accepts: is_object_or_switch, keys: &["attribution"] },
    Type { name: "an object of strings", accepts: is_object_of_strings, keys: &["skillOverrides"] },
    Type { name: "a number", accepts: Value::is_number, keys: &["skillListingBudgetFraction"] },
    Type { name: "a whole number above 0", accepts: is_count, keys: &["cleanupPeriodDays"] },
];

pub(super) fn fault(file: &Path) -> Option<HookFault> {
    strict_json::fault(file, &[Flaw::Comment, Flaw::TrailingComma]).or_else(|| {
        let (key, expected) = wrong_value(file).or_else(|| wrong_timeout(file))?;
        let flaw = format!("`{key}` is not {expected}");
        Some(HookFault::refused_file(file, &flaw, "correct that value, or remove it"))
    })
}

/// A key, and what it should hold.
fn wrong_value(file: &Path) -> Option<(&'static str, &'static str)> {
    let content = settings_file::read(file).ok()?;
    let value_of = |key: &str| settings_file::at(&content, &Vec::from_iter(key.split('.')));
    TYPES.iter().find_map(|kind| {
        let key =
            kind.keys.iter().find(|key| value_of(key).is_some_and(|it| !(kind.accepts)(it)))?;
        Some((*key, kind.name))
    })
}

fn wrong_timeout(file: &Path) -> Option<(&'static str, &'static str)> {
    let handlers = hook_fault::handlers(file, PROMPT_SUBMIT);
    let mut timeouts = handlers.iter().filter_map(|handler| handler.entry.get("timeout"));
    timeouts.any(|timeout| !timeout.is_number()).then_some(("timeout", "a number"))
}

fn is_object_or_switch(value: &Value) -> bool {
    value.is_object() || value.is_boolean()
}

fn is_object_of_strings(value: &Value) -> bool {
    value.as_object().is_some_and(|object| object.values().all(Value::is_string))
}

fn is_count(value: &Value) -> bool {
    value.as_f64().is_some_and(|number| number >= 1.0 && number.fract() == 0.0)
}
