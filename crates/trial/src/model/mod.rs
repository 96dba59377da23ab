//! A chat model behind an OpenAI-compatible or an Anthropic endpoint.

mod dialect;
mod protocol;
mod refusal;

use std::ops::Add;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::StreamExt;
use genai::chat::{CacheControl, ChatOptions, ChatRequest, ChatStreamEvent, MessageContent, Tool};
use genai::resolver::AuthData;
use genai::{Client, ModelIden, ServiceTarget, WebConfig};
use savoir_serve::tools::Spec;
use savoir_skill::text::{one_line, shorten};
use savoir_system::{Error, ErrorKind, Result};
use serde_json::Value;

use self::dialect::Dialect;
use self::protocol::Protocol;
use self::refusal::Refusal;
use crate::endpoint::{Api, Endpoint};

/// A reply past this is a model in a loop.
const REPLY_BYTES: usize = 4 << 20;
const REPLY_EVENTS: usize = 200_000;
/// From this long, a wait looks like a hang unless it is announced.
const NOTICEABLE_WAIT: Duration = Duration::from_secs(5);

pub struct Model {
    endpoint: Endpoint,
    dialect: Mutex<Dialect>,
    announce_wait: fn(Duration),
    client: Client,
    executor: tokio::runtime::Runtime,
}

pub(crate) struct Reply {
    /// Put it in the conversation whole: it also holds the reasoning that the server wants back.
    pub(crate) content: MessageContent,
    /// `None` when the server does not tell.
    pub(crate) usage: Option<Usage>,
    pub(crate) hit_token_limit: bool,
}

/// Tokens, as the server counts them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Usage {
    /// With those that came from a cache.
    pub input: u64,
    /// With the reasoning.
    pub output: u64,
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_add(other.input),
            output: self.output.saturating_add(other.output),
        }
    }
}

pub(crate) fn tool(spec: Spec) -> Tool {
    Tool::new(spec.name).with_description(spec.description).with_schema(spec.schema)
}

impl Model {
    pub fn new(endpoint: Endpoint) -> Result<Self> {
        let patience = Some(endpoint.patience);
        let web =
            WebConfig { connect_timeout: patience, read_timeout: patience, ..WebConfig::default() };
        let client = Client::builder().with_web_config(web).build().map_err(cannot_start)?;
        let executor = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(cannot_start)?;
        let dialect = Mutex::new(Dialect::new(Protocol::guess(endpoint.api, &endpoint.model)));
        Ok(Self { endpoint, dialect, announce_wait: |_| {}, client, executor })
    }

    /// `announce_wait` is called before a long wait for a busy server.
    pub fn announcing_waits(self, announce_wait: fn(Duration)) -> Self {
        Self { announce_wait, ..self }
    }

    pub fn name(&self) -> &str {
        &self.endpoint.model
    }

    pub(crate) fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        self.executor.block_on(work)
    }

    fn target(&self, protocol: Protocol) -> ServiceTarget {
        let Endpoint { api, url, model, key, .. } = &self.endpoint;
        let url = url.trim_end_matches('/');
        // Anthropic's own tools write the address without its version, and people leave it out
        // of a local one.
        let lacks_version =
            !url.ends_with("/v1") && (*api == Api::Anthropic || url.matches('/').count() == 2);
        ServiceTarget {
            endpoint: genai::resolver::Endpoint::from_owned(format!(
                "{url}{}/",
                if lacks_version { "/v1" } else { "" }
            )),
            // The library insists on a key, and local servers accept any.
            auth: AuthData::from_single(key.as_deref().unwrap_or("none")),
            // The library reads an ending such as `-medium` as an option, but not with a dash
            // after it. The name that goes out is the one in `options`.
            model: ModelIden::new(protocol.adapter(), format!("{model}-")),
        }
    }

    fn options(&self, dialect: Dialect, request: &ChatRequest) -> ChatOptions {
        let mut body = dialect.protocol.write(request);
        body["model"] = self.name().into();
        let mut options =
            ChatOptions::default().with_capture_usage(dialect.asks_for_usage).with_extra_body(body);
        options.max_tokens = self.endpoint.max_tokens;
        if self.endpoint.api == Api::OpenAi {
            // This sends nothing. Without it, the library turns OpenAI's own caching off.
            options.cache_control = Some(CacheControl::Ephemeral5m);
        }
        options
    }

    /// Streams one reply to `on_text`. A busy server is asked again.
    pub(crate) async fn reply(
        &self,
        request: &ChatRequest,
        mut on_text: impl FnMut(&str),
    ) -> Result<Reply> {
        let mut dialect = *lock(&self.dialect);
        let mut retries = 0;
        loop {
            let mut has_spoken = false;
            let mut speak = |text: &str| {
                has_spoken |= !text.is_empty();
                on_text(text);
            };
            let error = match self.attempt(dialect, request, &mut speak).await {
                Ok(Some(reply)) => {
                    // Some servers stream no text, and give it whole at the end.
                    if !has_spoken {
                        reply.content.texts().into_iter().for_each(on_text);
                    }
                    *lock(&self.dialect) = dialect;
                    return Ok(reply);
                }
                Ok(None) => {
                    return Err(self.failure("cut its reply short, or never ended it", "try again"));
                }
                Err(error) => error,
            };
            // A second try would repeat what was already shown.
            let Some(refusal) = Refusal::of(&error).filter(|_| !has_spoken) else {
                return Err(self.explain(&error));
            };
            if let Some(corrected) = dialect.corrected(&refusal) {
                tracing::debug!(?corrected, "the model wants to be asked another way");
                dialect = corrected;
            } else {
                let pause = refusal.pause_before_retry(retries);
                self.wait(pause.ok_or_else(|| self.explain(&error))?).await;
                retries += 1;
            }
        }
    }

    async fn wait(&self, pause: Duration) {
        tracing::debug!(?pause, "the model is busy, and will be asked again");
        if pause >= NOTICEABLE_WAIT {
            (self.announce_wait)(pause);
        }
        tokio::time::sleep(pause).await;
    }

    /// `None` when the reply has no end.
    async fn attempt(
        &self,
        dialect: Dialect,
        request: &ChatRequest,
        on_text: &mut impl FnMut(&str),
    ) -> genai::Result<Option<Reply>> {
        let events = Arc::new(Mutex::new(Vec::<Value>::new()));
        let recorded = events.clone();
        let options = self.options(dialect, request).with_raw_frame_fn(move |_, frame| {
            let mut events = lock(&recorded);
            if events.len() < REPLY_EVENTS {
                events.extend(frame.json());
            }
        });
        let target = self.target(dialect.protocol);
        let response = self.client.exec_chat_stream(target, request.clone(), Some(&options));
        let mut stream = response.await?.stream;
        let mut bytes = 0;
        while let Some(event) = stream.next().await {
            if bytes > REPLY_BYTES || lock(&events).len() == REPLY_EVENTS {
                break;
            }
            match event? {
                ChatStreamEvent::Chunk(chunk) => {
                    bytes += chunk.content.len();
                    on_text(&chunk.content);
                }
                ChatStreamEvent::ReasoningChunk(chunk) => bytes += chunk.content.len(),
                ChatStreamEvent::End(_) => {
                    return Ok(dialect.protocol.read(request, &lock(&events)));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    fn explain(&self, error: &genai::Error) -> Error {
        let Some(refusal) = Refusal::of(error) else {
            let mut cause: &dyn std::error::Error = match error {
                genai::Error::WebStream { error, .. } => &**error,
                other => other,
            };
            while let Some(deeper) = cause.source() {
                cause = deeper;
            }
            return self.failure(
                &format!("gave no whole reply: {cause}"),
                "check that it is running and that `--base-url` is right, then try again",
            );
        };
        let (status, said) = (refusal.status, refusal.message());
        let wait = refusal.wait.map(|it| it.as_secs_f64().ceil());
        let (what, hint) = match status {
            429 => (
                "is at its rate limit",
                wait.map_or("wait, then try again".into(), |it| format!("try again in {it} s")),
            ),
            401 | 403 => ("refused the key", "check OPENAI_API_KEY or ANTHROPIC_API_KEY".into()),
            404 => {
                ("has no such model or path", "check `--model`, `--base-url` and `--api`".into())
            }
            400 | 413 => (
                "refused the request",
                "if it is too long, give the model's `--context-window`".into(),
            ),
            _ => ("failed", "try again".to_owned()),
        };
        self.failure(&format!("{what} ({status}): {said}"), &hint)
    }

    /// Servers quote a bad key back, and an address may hold a password. That is why these
    /// errors do not keep the library's own as their cause.
    fn failure(&self, what: &str, hint: &str) -> Error {
        let url = &self.endpoint.url;
        let without_password = url.rsplit('@').next().unwrap_or_default();
        let host = without_password.split('?').next().unwrap_or_default();
        let message = format!("the model at `{host}` {}", what.replace(url, host));
        let message =
            self.endpoint.key.iter().fold(message, |message, key| message.replace(key, "[key]"));
        Error::new(ErrorKind::Io, shorten(&one_line(&message), 400)).with_hint(hint)
    }
}

fn cannot_start(cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::new(ErrorKind::Io, format!("cannot start the model client: {cause}")).with_cause(cause)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
