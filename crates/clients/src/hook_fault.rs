//! Why an agent does not run savoir's hook, though that is registered.

use std::path::Path;

use crate::doctor::HookStatus;
use crate::settings_file::AgentSettings;
use crate::{Level, Machine, Problem};

/// savoir's hook, as it is registered at one level.
pub(crate) struct RegisteredHook<'a> {
    pub(crate) machine: &'a Machine,
    pub(crate) level: Level,
    /// The file that registers it.
    pub(crate) file: &'a Path,
    pub(crate) settings: &'a AgentSettings,
}

#[derive(Debug)]
pub(crate) struct HookFault {
    pub(crate) status: HookStatus,
    /// Its cause names the file or the variable.
    pub(crate) problem: Problem,
}

impl HookFault {
    /// A setting or a variable turns the hook off.
    pub(crate) fn off(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { status: HookStatus::Off, problem: Problem::new("hook-off", cause, fix) }
    }

    /// The agent waits for the user to trust the hook, or the folder.
    pub(crate) fn untrusted(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { status: HookStatus::Untrusted, problem: Problem::new("hook-untrusted", cause, fix) }
    }

    /// A variable of this shell turns the hook off.
    pub(crate) fn variable(name: &str) -> Self {
        let cause = format!("`{name}` is set in this shell, which turns savoir's hook off");
        Self::off(cause, format!("unset `{name}` where you start the agent"))
    }
}
