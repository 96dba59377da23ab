//! A chat model behind an OpenAI-compatible or an Anthropic endpoint.

use std::time::Duration;

use futures_util::StreamExt;
use genai::adapter::AdapterKind;
use genai::chat::{ChatOptions, ChatRequest, ChatStreamEvent, MessageContent, StopReason, Tool};
use genai::resolver::AuthData;
use genai::{Client, ModelIden, ServiceTarget, WebConfig};
use savoir_serve::tools::Spec;
use savoir_skill::text::{one_line, shorten};
use savoir_system::{Error, ErrorKind, Result};

use crate::endpoint::{Api, Endpoint};

const RETRIES: u32 = 2;
/// A server that asks for a longer wait gets no retry.
const LONGEST_WAIT: u64 = 10;
/// A reply past this is a model in a loop.
const REPLY_BYTES: usize = 4 << 20;
const REPLY_EVENTS: usize = 200_000;

pub struct Model {
    endpoint: Endpoint,
    client: Client,
    executor: tokio::runtime::Runtime,
}

pub(crate) struct Reply {
    pub(crate) content: MessageContent,
    pub(crate) hit_token_limit: bool,
}

/// An HTTP error from the server.
struct Refusal<'a> {
    status: u16,
    /// The seconds that it asks to wait.
    wait: Option<u64>,
    body: &'a str,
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
        Ok(Self { endpoint, client, executor })
    }

    pub fn name(&self) -> &str {
        &self.endpoint.model
    }

    pub(crate) fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        self.executor.block_on(work)
    }

    fn target(&self) -> ServiceTarget {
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
            model: ModelIden::new(
                if *api == Api::Anthropic { AdapterKind::Anthropic } else { AdapterKind::OpenAI },
                model,
            ),
        }
    }

    /// Streams one reply to `on_text`. A busy server is asked again, briefly.
    pub(crate) async fn reply(
        &self,
        request: &ChatRequest,
        mut on_text: impl FnMut(&str),
    ) -> Result<Reply> {
        let mut retries = 0;
        loop {
            let error = match self.attempt(request.clone(), &mut on_text).await {
                Ok(reply) => return reply,
                Err(error) => error,
            };
            let pause = Refusal::of(&error).and_then(|refusal| refusal.pause_before_retry(retries));
            let Some(pause) = pause else { return Err(self.explain(&error)) };
            tracing::debug!(?pause, "the model is busy, and will be asked again");
            tokio::time::sleep(pause).await;
            retries += 1;
        }
    }

    /// The outer error is the library's, and may be worth a retry; the inner one is final.
    async fn attempt(
        &self,
        request: ChatRequest,
        on_text: &mut impl FnMut(&str),
    ) -> genai::Result<Result<Reply>> {
        let mut options =
            ChatOptions::default().with_capture_content(true).with_capture_tool_calls(true);
        options.max_tokens = self.endpoint.max_tokens;
        let mut stream = self
            .client
            .exec_chat_stream(self.target(), request, Some(&options))
            .await?
            .stream
            .take(REPLY_EVENTS);
        let mut bytes = 0;
        while let Some(event) = stream.next().await.filter(|_| bytes <= REPLY_BYTES) {
            match event? {
                ChatStreamEvent::Chunk(chunk) => {
                    bytes += chunk.content.len();
                    on_text(&chunk.content);
                }
                ChatStreamEvent::End(end) => {
                    let hit_token_limit =
                        matches!(end.captured_stop_reason, Some(StopReason::MaxTokens(_)));
                    return Ok(Ok(Reply {
                        content: end.captured_content.unwrap_or_default(),
                        hit_token_limit,
                    }));
                }
                _ => {}
            }
        }
        Ok(Err(self.failure("cut its reply short, or never ended it", "try again")))
    }

    fn explain(&self, error: &genai::Error) -> Error {
        let Some(Refusal { status, wait, body }) = Refusal::of(error) else {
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
        let json: serde_json::Value = serde_json::from_str(body).unwrap_or_default();
        let said = json["error"]["message"].as_str().or(json["error"].as_str()).unwrap_or(body);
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

impl<'a> Refusal<'a> {
    fn of(error: &'a genai::Error) -> Option<Self> {
        match error {
            genai::Error::WebStream { error, .. } => Self::of(error.downcast_ref()?),
            genai::Error::HttpError { status, body, headers, .. } => {
                let wait = headers.get("retry-after").and_then(|it| it.to_str().ok()?.parse().ok());
                Some(Self { status: status.as_u16(), wait, body })
            }
            _ => None,
        }
    }

    /// `None` when asking again is of no use.
    fn pause_before_retry(&self, retries: u32) -> Option<Duration> {
        let is_busy = matches!(self.status, 429 | 503 | 529);
        let seconds = self.wait.unwrap_or(1 << retries);
        (is_busy && retries < RETRIES && seconds <= LONGEST_WAIT)
            .then(|| Duration::from_secs(seconds))
    }
}
