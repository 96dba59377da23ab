//! Runs the user's agent once, and tells a run that ended from one that broke.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use savoir_clients::headless::{Headless, Rights, Stream, Task};
use savoir_skill::text::{one_line, shorten};
use savoir_system::process::{Ending, LineTest};
use savoir_system::{Error, ErrorKind, Result, fs};

use crate::calls::interrupted;
use crate::workspace::Workspace;

pub(crate) struct AgentRun<'a> {
    pub(crate) headless: &'a Headless,
    pub(crate) workspace: &'a Workspace,
    pub(crate) rights: Rights,
    /// The workspace holds the skill.
    pub(crate) has_skill: bool,
    /// There is nothing more to learn once it loads the skill.
    pub(crate) ends_at_load: bool,
    pub(crate) timeout: Duration,
    pub(crate) cancel: &'a AtomicBool,
}

impl AgentRun<'_> {
    /// What it did, and all that it printed.
    pub(crate) fn ask(&self, prompt: &str) -> Result<(Stream, String)> {
        let Self { headless, workspace, rights, has_skill, .. } = *self;
        let task = Task { folder: workspace.folder(), side: workspace.side(), rights, has_skill };
        let is_last = |line: &[u8]| headless.line_loads_skill(line);
        let is_last = self.ends_at_load.then_some(&is_last as LineTest<'_>);
        let command = headless.command(&task)?;
        let ran = workspace.run_until(command, prompt, self.timeout, self.cancel, is_last)?;
        let printed = fs::decode(&ran.stdout).text;
        let stream = headless.read(&printed, &task);
        let what = match ran.ending {
            _ if self.ends_at_load && stream.loaded_skill => return Ok((stream, printed)),
            Ending::Exited(0) if stream.is_finished => return Ok((stream, printed)),
            Ending::Cancelled => return Err(interrupted()),
            Ending::TimedOut => return Err(too_slow(self.timeout)),
            Ending::Exited(0) => "did not finish".into(),
            Ending::Exited(code) => format!("exited with {code}"),
            _ => "printed without end".into(),
        };
        let stderr = fs::decode(&ran.stderr).text;
        let said = stream.failure.as_deref().unwrap_or(last_words(&stderr));
        let message = format!("{} {what}: {}", headless.agent(), one_line(&shorten(said, 400)));
        Err(Error::new(ErrorKind::Io, message.trim_end_matches([':', ' ']))
            .with_hint("check that it answers a prompt by itself"))
    }
}

pub(crate) fn too_slow(timeout: Duration) -> Error {
    Error::new(ErrorKind::Io, format!("the run was stopped after {} s", timeout.as_secs()))
        .with_hint("raise `--run-timeout`")
}

/// A stack trace follows the line that names the error, and warnings come before it.
fn last_words(stderr: &str) -> &str {
    let mut lines = stderr.lines().rev().filter(|it| !it.trim().is_empty() && !it.starts_with(' '));
    let last = lines.clone().next();
    lines.find(|line| line.to_lowercase().contains("error")).or(last).unwrap_or_default()
}
