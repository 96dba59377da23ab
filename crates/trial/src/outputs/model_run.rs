//! A bare model does a case, with tools that reach only the run's folder.

use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use genai::chat::{ChatMessage, ChatRequest, MessageContent, Tool, ToolCall, ToolResponse};
use savoir_clients::headless::Rights;
use savoir_skill::text::shorten;
use savoir_skill::tree::Tree;
use savoir_skill::{SKILL_FILE, files, limits};
use savoir_system::process::Ending;
use savoir_system::{Error, ErrorKind, Result, fs, platform};
use serde_json::{Map, Value, json};

use super::output::Output;
use super::worker::Bounds;
use crate::agent_run::too_slow;
use crate::calls::interrupted;
use crate::model::{Model, Reply};
use crate::workspace::Workspace;

pub(super) const SKILLS_FOLDER: &str = ".agents/skills";
/// The most calls to the model in one run.
pub const STEPS: usize = 30;
const ANSWER_CHARACTERS: usize = 100_000;

const ROLE: &str = "You are a capable assistant, working in a folder. Nobody can answer a \
    question: do the task, then give your answer in the user's language.";

pub(super) struct ModelRun<'a> {
    pub(super) model: &'a Model,
    pub(super) workspace: &'a Workspace,
    pub(super) bounds: Bounds<'a>,
}

/// One reply, with no tool.
pub(super) fn ask(model: &Model, prompt: &str, bounds: Bounds<'_>) -> Result<String> {
    let reply = reply(model, &ChatRequest::from_user(prompt), bounds, Instant::now())?;
    Ok(reply.content.into_joined_texts().unwrap_or_default())
}

fn reply(
    model: &Model,
    request: &ChatRequest,
    bounds: Bounds<'_>,
    started: Instant,
) -> Result<Reply> {
    let stopped = async {
        while started.elapsed() < bounds.timeout {
            if bounds.cancel.load(Ordering::Relaxed) {
                return interrupted();
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        too_slow(bounds.timeout)
    };
    let reply = model.block_on(async {
        tokio::select! {
            biased;
            error = stopped => Err(error),
            reply = model.reply(request, |_| {}) => reply,
        }
    })?;
    if reply.hit_token_limit {
        return Err(Error::new(ErrorKind::Io, "the reply reached the model's limit")
            .with_hint("raise `--max-tokens`"));
    }
    Ok(reply)
}

impl ModelRun<'_> {
    /// `skill` is its files, and their place in the folder.
    pub(super) fn perform(&self, prompt: &str, skill: Option<(&Tree, &str)>) -> Result<Output> {
        let started = Instant::now();
        let system = system_prompt(skill);
        let mut request =
            ChatRequest::from_user(prompt).with_system(system).with_tools(self.tools());
        let mut tokens = Some(0);
        for _ in 0..STEPS {
            let reply = reply(self.model, &request, self.bounds, started)?;
            tokens =
                tokens.zip(reply.usage).map(|(so_far, more)| so_far + more.input + more.output);
            let calls = reply.content.tool_calls();
            if calls.is_empty() {
                let answer = reply.content.into_joined_texts().unwrap_or_default();
                let loaded_skill = skill.is_some();
                return Ok(Output { answer, tokens, loaded_skill, ..Output::default() });
            }
            let answers = calls.into_iter().map(|call| self.respond(call, started)).collect();
            request.messages.push(ChatMessage::assistant(reply.content));
            request.messages.push(ChatMessage::tool(MessageContent::from_tool_responses(answers)));
        }
        Err(Error::new(ErrorKind::Io, format!("the model still called tools after {STEPS} steps")))
    }

    fn tools(&self) -> Vec<Tool> {
        let mut tools = vec![
            tool("list_files", "Lists the files below a folder; `.` is the top.", &["path"]),
            tool("read_file", "Reads a text file.", &["path"]),
            tool("write_file", "Writes a text file whole.", &["path", "content"]),
        ];
        if self.bounds.rights == Rights::Run {
            tools.push(tool("run_command", "Runs a shell command in the folder.", &["command"]));
        }
        tools
    }

    fn respond(&self, call: &ToolCall, started: Instant) -> ToolResponse {
        let answer = self.answer(call, started).unwrap_or_else(|error| format!("Error: {error}"));
        ToolResponse::from_tool_call(call, shorten(&answer, ANSWER_CHARACTERS))
    }

    fn answer(&self, call: &ToolCall, started: Instant) -> Result<String> {
        let argument = |name: &str| {
            let missing = || Error::invalid(format!("the text `{name}` is missing"));
            call.fn_arguments[name].as_str().ok_or_else(missing)
        };
        let existing = || files::resolve(self.workspace.folder(), argument("path")?.as_ref());
        match call.fn_name.as_str() {
            "list_files" => {
                let listing = files::list(&existing()?)?;
                Ok(listing.files.into_iter().map(|file| file.path + "\n").collect())
            }
            "read_file" => {
                let file = existing()?;
                let bytes = fs::read_limited(&file, limits::RESOURCE_BYTES);
                Ok(fs::decode(&bytes.map_err(|error| Error::io("read", &file, error))?).text)
            }
            "write_file" => self.write(argument("path")?, argument("content")?),
            "run_command" if self.bounds.rights == Rights::Run => {
                self.run(argument("command")?, started)
            }
            other => Err(Error::invalid(format!("there is no tool `{other}`"))),
        }
    }

    /// Only a command can make a link, and a command can write anywhere already.
    fn write(&self, path: &str, content: &str) -> Result<String> {
        let is_of_git = Path::new(path).iter().any(|part| part.eq_ignore_ascii_case(".git"));
        if !files::stays_below(path.as_ref()) || is_of_git {
            return Err(Error::refused("give a path inside the folder, relative to it"));
        }
        fs::write_atomic(&self.workspace.folder().join(path), content.as_bytes())?;
        Ok("written".into())
    }

    fn run(&self, line: &str, started: Instant) -> Result<String> {
        let time_left = self.bounds.timeout.saturating_sub(started.elapsed());
        let ran = self.workspace.run(platform::shell(line), "", time_left, self.bounds.cancel)?;
        let Ending::Exited(code) = ran.ending else { return Ok("stopped before its end".into()) };
        let (stdout, stderr) = (fs::decode(&ran.stdout).text, fs::decode(&ran.stderr).text);
        Ok(format!("exit code {code}\nstderr:\n{stderr}\nstdout:\n{stdout}"))
    }
}

fn system_prompt(skill: Option<(&Tree, &str)>) -> String {
    let Some((files, place)) = skill else { return ROLE.into() };
    let text = files.0.get(SKILL_FILE).map(|it| fs::decode(&it.bytes).text).unwrap_or_default();
    format!("{ROLE}\n\nFollow this skill. Its files are in `{place}`.\n\n{text}")
}

/// Every argument is a text, and is required.
fn tool(name: &str, description: &str, arguments: &[&str]) -> Tool {
    let properties: Map<String, Value> =
        arguments.iter().map(|name| (name.to_string(), json!({"type": "string"}))).collect();
    let schema = json!({"type": "object", "properties": properties, "required": arguments});
    Tool::new(name).with_description(description).with_schema(schema)
}
