//! A small agent loop, and the reference for embedding the runtime.
//!
//! Each turn takes the current skills from a [`Watcher`], asks [`Runtime::context_for`] what the
//! request needs in its conversation, and lets the model search for the rest with tools.

mod history;
mod loaded;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use genai::chat::{ChatMessage, ChatRequest, ContentPart, MessageContent, ToolCall, ToolResponse};
use savoir_runtime::{Activation, Budget, Catalog, Runtime, ScriptOptions, Trigger, Turn, Watcher};
use savoir_serve::caller::Caller;
use savoir_serve::search::Search;
use savoir_serve::tools::{self, Call};
use savoir_skill::text::tokens;
use savoir_system::{Error, ErrorKind, Result};
use serde_json::json;

use self::history::History;
use self::loaded::Loaded;
use crate::model::{self, Model, Reply};
use crate::words::words_for;

/// Replies with tool calls in one turn, and malformed calls among them.
const STEPS: usize = 12;
const MALFORMED_CALLS: usize = 3;

const ROLE: &str = "You are a helpful assistant. Answer in the user's language. \
    Follow a loaded skill when it applies.";
const IN_SYSTEM_PROMPT: &str = "its instructions are in the system prompt";

/// What the user should see of a turn. Costs are in tokens.
#[derive(Debug, serde::Serialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Event<'a> {
    Text {
        text: &'a str,
    },
    Catalog {
        listed: usize,
        omitted: usize,
        tokens: usize,
    },
    Loaded {
        name: &'a str,
        why: &'a str,
        tokens: usize,
    },
    /// A tool's answer went to the model.
    Used {
        what: &'a str,
        tokens: usize,
    },
    Notice {
        text: &'a str,
    },
}

/// The person on the other side.
pub trait Console {
    fn show(&mut self, event: Event);
    fn allows_script(&mut self, skill: &str, script: &str, arguments: &[String]) -> bool;
}

pub struct Chat {
    pub watcher: Arc<Watcher>,
    caller: Caller,
    model: Model,
    budget: Budget,
    /// In tokens.
    window: usize,
    /// Its `cancel` flag also stops a reply.
    scripts: ScriptOptions,
    history: History,
    loaded: Loaded,
    /// The names of the skills that the user has turned down. They outlast the trimmed turns.
    declined: Vec<String>,
}

impl Chat {
    pub fn new(
        watcher: Arc<Watcher>,
        caller: Caller,
        model: Model,
        budget: Budget,
        window: usize,
        scripts: ScriptOptions,
    ) -> Self {
        Self {
            watcher,
            caller,
            model,
            budget,
            window,
            scripts,
            history: History::default(),
            loaded: Loaded::default(),
            declined: Vec::new(),
        }
    }

    pub fn clear(&mut self) {
        (self.history, self.loaded, self.declined) = Default::default();
    }

    /// Answers one request. After an error the conversation is intact, with this request in it.
    pub fn turn(&mut self, request: &str, console: &mut impl Console) -> Result<()> {
        self.scripts.cancel.store(false, Ordering::Relaxed);
        let runtime = self.watcher.current();
        self.history.open_turn(request);
        let catalog = self.prepare(&runtime, request, console);
        let mut malformed = 0;
        for _ in 0..STEPS {
            let Reply { mut content, hit_token_limit } = self.ask(&catalog, console)?;
            let calls: Vec<ToolCall> = content.tool_calls().into_iter().cloned().collect();
            if hit_token_limit {
                console.show(Event::Notice { text: "the reply reached the model's limit" });
            } else if content.is_empty() {
                console.show(Event::Notice { text: "the model said nothing" });
            }
            mend_calls(&mut content);
            self.history.push(ChatMessage::assistant(content));
            if calls.is_empty() {
                return Ok(());
            }
            malformed += self.answer_all(&runtime, &calls, console);
            if malformed >= MALFORMED_CALLS {
                return Err(stopped("the model keeps making malformed tool calls"));
            }
        }
        Err(stopped(&format!("the model was still calling tools after {STEPS} steps")))
    }

    /// Loads what the request names or clearly needs, and returns its catalog.
    fn prepare<'a>(
        &mut self,
        runtime: &'a Runtime,
        request: &str,
        console: &mut impl Console,
    ) -> Catalog<'a> {
        self.loaded.refresh(runtime, console);
        let earlier = self.history.earlier();
        let project = self.caller.project();
        let loaded = self.loaded.skills(runtime);
        let turn = Turn::new(request)
            .after(&earlier)
            .in_project(&project)
            .loaded(&loaded)
            .declined(&self.declined);
        let context = runtime.context_for(&turn, self.budget);

        let catalog = context.catalog;
        console.show(Event::Catalog {
            listed: catalog.listed.len(),
            omitted: catalog.omitted,
            tokens: tokens(catalog.text.len()),
        });
        for text in context.notices.iter().filter(|it| Some(*it) != catalog.notice.as_ref()) {
            console.show(Event::Notice { text });
        }
        self.declined = context.declined;
        self.loaded.drop_declined(&self.declined, console);
        for activation in &context.activated {
            let why = why_loaded(runtime, request, activation);
            self.loaded.add(activation.skill, activation.trigger, &activation.text, &why, console);
        }
        catalog
    }

    fn system_prompt(&self, catalog: &Catalog<'_>) -> String {
        // A model that sees every skill has nothing to search for.
        let how_to_search = if catalog.omitted > 0 { tools::INSTRUCTIONS } else { "" };
        let parts = [ROLE, how_to_search, &catalog.text].into_iter().chain(self.loaded.texts());
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
    }

    fn ask(&mut self, catalog: &Catalog<'_>, console: &mut impl Console) -> Result<Reply> {
        let system = self.system_prompt(catalog);
        // A quarter of the window is left for the tools' descriptions and the reply.
        if self.history.trim((self.window - self.window / 4).saturating_sub(tokens(system.len()))) {
            console.show(Event::Notice {
                text: "old turns were dropped to fit the context window; loaded skills stay",
            });
        }
        let request = ChatRequest::new(self.history.messages())
            .with_system(system)
            .with_tools(tools::specs(true).into_iter().map(model::tool));
        let cancelled = async {
            while !self.scripts.cancel.load(Ordering::Relaxed) {
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        };
        let reply = self.model.reply(&request, |text| console.show(Event::Text { text }));
        self.model.block_on(async {
            tokio::select! {
                biased;
                () = cancelled => Err(Error::new(ErrorKind::Refused, "interrupted")),
                reply = reply => reply,
            }
        })
    }

    /// Puts an answer to each call in the history, and returns how many were malformed.
    fn answer_all(
        &mut self,
        runtime: &Runtime,
        calls: &[ToolCall],
        console: &mut impl Console,
    ) -> usize {
        let mut answers = Vec::new();
        let mut malformed = 0;
        for call in calls {
            let parsed = Call::parse(&call.fn_name, call.fn_arguments.clone());
            malformed += usize::from(parsed.is_err());
            let answer = parsed.and_then(|parsed| self.answer(runtime, &parsed, console));
            let answer = answer.unwrap_or_else(|error| {
                console.show(Event::Notice { text: &error.one_line() });
                format!("Error: {}", error.one_line())
            });
            answers.push(ToolResponse::from_tool_call(call, answer));
        }
        self.history.push(ChatMessage::tool(MessageContent::from_tool_responses(answers)));
        malformed
    }

    fn answer(
        &mut self,
        runtime: &Runtime,
        call: &Call,
        console: &mut impl Console,
    ) -> Result<String> {
        let what = match call {
            Call::Activate { name } => return self.activate(runtime, name, console),
            Call::Search { query, limit } => {
                return Ok(self.search(runtime, query, *limit, console));
            }
            Call::Read { name, path, .. } => format!("read {name}/{path}"),
            Call::Run { name, path, args } => {
                // Nobody is asked about a script that does not exist.
                runtime.find(name)?.read(path)?;
                if !console.allows_script(name, path, args) {
                    return Err(Error::refused(format!(
                        "the user did not allow `{name}/{path}` to run"
                    )));
                }
                format!("ran {name}/{path}")
            }
        };
        let answer = call.answer(runtime, &self.caller, Some(&self.scripts))?;
        console.show(Event::Used { what: &what, tokens: tokens(answer.len()) });
        Ok(answer)
    }

    fn activate(
        &mut self,
        runtime: &Runtime,
        name: &str,
        console: &mut impl Console,
    ) -> Result<String> {
        let skill = runtime.find(name)?;
        if self.declined.iter().any(|declined| declined == skill.name()) {
            return Err(Error::refused(format!("the user has turned `{name}` down")));
        }
        // A manual-only skill that the user has loaded stays loaded.
        let trigger = if self.loaded.has(skill) { Trigger::Explicit } else { Trigger::Model };
        let text = runtime.activate(skill, trigger)?.text;
        self.loaded.add(skill, Trigger::Model, &text, "the model asked for it", console);
        Ok(format!("`{name}` is loaded: {IN_SYSTEM_PROMPT}. Follow them."))
    }

    /// The answer of `savoir find`. Instructions that come with it are loaded like any others.
    fn search(
        &mut self,
        runtime: &Runtime,
        query: &str,
        limit: Option<usize>,
        console: &mut impl Console,
    ) -> String {
        let search = Search { query, limit, declined: &self.declined };
        let answer = search.answer(runtime, &self.caller);
        let list = answer.list(IN_SYSTEM_PROMPT);
        let what = format!("searched for \"{query}\"");
        console.show(Event::Used { what: &what, tokens: tokens(list.len()) });
        if let Some(Activation { skill, trigger, text, .. }) = &answer.activation {
            self.loaded.add(*skill, *trigger, text, "the model's search found it", console);
        }
        list
    }
}

fn why_loaded(runtime: &Runtime, request: &str, activation: &Activation<'_>) -> String {
    if activation.trigger == Trigger::Explicit {
        return "named with $".into();
    }
    match &words_for(runtime, request, activation.skill)[..] {
        [] => "matches the conversation".into(),
        words => format!("matches {}", words.join(", ")),
    }
}

/// Servers refuse a history that holds a malformed call.
fn mend_calls(content: &mut MessageContent) {
    for part in content.iter_mut() {
        if let ContentPart::ToolCall(call) = part
            && !call.fn_arguments.is_object()
        {
            call.fn_arguments = json!({});
        }
    }
}

fn stopped(why: &str) -> Error {
    Error::new(ErrorKind::Io, format!("{why}, so the turn was stopped"))
        .with_hint("reword the request, name a skill with `$`, or use a stronger model")
}
