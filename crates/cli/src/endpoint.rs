//! The flags, variables and settings that name a chat model. A project's files name none.

use std::time::Duration;

use savoir_agent::model::{Api, Endpoint, Model};
use savoir_system::{Error, Result};

use crate::environment;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum ApiName {
    /// OpenAI's, which Ollama and llama.cpp speak too
    Openai,
    Anthropic,
}

#[derive(clap::Args)]
pub(crate) struct EndpointArgs {
    /// The model's address [default: OPENAI_BASE_URL, ANTHROPIC_BASE_URL, the settings', or that of the key]
    #[arg(long, alias = "endpoint", value_name = "URL")]
    base_url: Option<String>,
    /// The model's protocol. The key is read from OPENAI_API_KEY or ANTHROPIC_API_KEY
    #[arg(long, value_enum)]
    api: Option<ApiName>,
    /// Give up on a server that stays silent this long
    #[arg(long, default_value_t = 120, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
    /// The longest reply to ask for
    #[arg(long, value_name = "TOKENS")]
    max_tokens: Option<u32>,
}

impl EndpointArgs {
    pub(crate) fn model(
        &self,
        name: Option<String>,
        machine: &savoir_clients::Machine,
    ) -> Result<Model> {
        let chat = machine.settings()?.chat.clone()?;
        let name = name.or_else(|| environment::text("SAVOIR_MODEL")).or(chat.model);
        let is_set = |vendor| {
            ["API_KEY", "BASE_URL"]
                .iter()
                .any(|it| environment::text(&format!("{vendor}_{it}")).is_some())
        };
        let is_claude = name.as_ref().is_some_and(|it| it.starts_with("claude"));
        let has_url = self.base_url.is_some() || chat.base_url.is_some();
        let seems_anthropic = is_set("ANTHROPIC") && (is_claude || !(has_url || is_set("OPENAI")));
        let (api, vendor, official) = match self
            .api
            .map(|it| it == ApiName::Anthropic)
            .or(chat.api.map(|it| it == savoir_runtime::internal::Api::Anthropic))
            .unwrap_or(seems_anthropic)
        {
            true => (Api::Anthropic, "ANTHROPIC", "https://api.anthropic.com"),
            false => (Api::OpenAi, "OPENAI", "https://api.openai.com/v1"),
        };
        let key = environment::text(&format!("{vendor}_API_KEY"))
            .map(|it| it.trim().to_owned())
            .filter(|it| !it.is_empty());
        let url = self
            .base_url
            .clone()
            .or_else(|| environment::text(&format!("{vendor}_BASE_URL")))
            .or(chat.base_url);
        let url = url.or(key.as_ref().map(|_| official.into())).ok_or_else(|| {
            Error::invalid("no model endpoint is set").with_hint("pass `--base-url http://localhost:11434 --model NAME` for Ollama, or set OPENAI_API_KEY or ANTHROPIC_API_KEY")
        })?;
        if !url.starts_with("http://") && !url.starts_with("https://") {
            return Err(Error::invalid("the model's address is not a URL")
                .with_hint("start it with `http://` or `https://`"));
        }
        let model = name.ok_or_else(|| {
            Error::invalid("no model is named")
                .with_hint("pass `--model NAME`, or set SAVOIR_MODEL")
        })?;
        Model::new(Endpoint {
            api,
            url,
            model,
            key,
            patience: Duration::from_secs(self.timeout),
            max_tokens: self.max_tokens,
        })
    }
}
