//! A small agent loop, and the reference for embedding the runtime.
//!
//! Each turn takes the current skills from a [`Watcher`], asks [`Runtime::context_for`] what the
//! request needs in its conversation, and lets the model search for the rest with tools.
//!
//! The system prompt stays the same through a turn, since servers tie their reasoning to it. So a
//! skill that the model loads comes in the tool's answer, and moves there when the turn ends.

mod history;
mod loaded;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use genai::chat::{ChatMessage, ChatRequest, MessageContent, ToolCall, ToolResponse};
use savoir_runtime::{Activation, Budget, Catalog, Runtime, ScriptOptions, Trigger, Turn, Watcher};
use savoir_serve::caller::Caller;
use savoir_serve::search::Search;
use savoir_serve::tools::{self, Call};
use savoir_skill::text::tokens;
use savoir_system::{Error, ErrorKind, Result};

use self::history::History;
use self::loaded::Loaded;
use crate::model::{self, Model, Reply, Usage};
use crate::words::words_for;

/// Replies with tool calls in one turn, and malformed calls among them.
const STEPS: usize = 12;
const MALFORMED_CALLS: usize = 3;

const ROLE: &str = "You are a helpful assistant. Answer in the user's language. \
    Follow a loaded skill when it applies.";
const IS_LOADED: &str = "its instructions are loaded";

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
    usage: Option<Usage>,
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
            usage: None,
        }
    }

    /// The tokens of all the replies so far, if the server counts them.
    pub fn usage(&self) -> Option<Usage> {
        self.usage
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
        let system = self.system_prompt(&catalog);
        let mut malformed = 0;
        for _ in 0..STEPS {
            let Reply { content, usage, hit_token_limit } = self.ask(&system, console)?;
            self.usage = self.usage.into_iter().chain(usage).reduce(|sum, it| sum + it);
            let calls: Vec<ToolCall> = content.tool_calls().into_iter().cloned().collect();
            if hit_token_limit {
                console.show(Event::Notice { text: "the reply reached the model's limit" });
            } else if content.is_empty() {
                console.show(Event::Notice { text: "the model said nothing" });
            }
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

    fn ask(&mut self, system: &str, console: &mut impl Console) -> Result<Reply> {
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
        let (mut answers, mut with_skills) = (Vec::new(), Vec::new());
        let mut malformed = 0;
        for call in calls {
            let loaded_before = self.loaded.texts().count();
            let parsed = Call::parse(&call.fn_name, call.fn_arguments.clone());
            malformed += usize::from(parsed.is_err());
            let answer = parsed.and_then(|parsed| self.answer(runtime, &parsed, console));
            let answer = answer.unwrap_or_else(|error| {
                console.show(Event::Notice { text: &error.one_line() });
                format!("Error: {}", error.one_line())
            });
            let parts: Vec<&str> = [answer.as_str()]
                .into_iter()
                .chain(self.loaded.texts().skip(loaded_before))
                .collect();
            with_skills.push(ToolResponse::from_tool_call(call, parts.join("\n\n")));
            answers.push(ToolResponse::from_tool_call(call, answer));
        }
        let message = |answers| ChatMessage::tool(MessageContent::from_tool_responses(answers));
        self.history.push_for_this_turn(message(with_skills), message(answers));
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
        Ok(format!("`{name}` is loaded. Follow its instructions."))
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
        let list = answer.list(IS_LOADED);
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

fn stopped(why: &str) -> Error {
    Error::new(ErrorKind::Io, format!("{why}, so the turn was stopped"))
        .with_hint("reword the request, name a skill with `$`, or use a stronger model")
}
