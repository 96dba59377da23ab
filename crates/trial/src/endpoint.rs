//! Works out which chat model to talk to: from flags, then variables, then the user's settings.
//! A project's files name none.

use std::time::Duration;

use savoir_system::{Error, Result};
use serde::Deserialize;

/// The protocol of a chat model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    OpenAi,
    Anthropic,
}

/// What `[chat]` says in the user's settings.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ChatSettings {
    model: Option<String>,
    base_url: Option<String>,
    api: Option<Api>,
}

/// What the command line says.
pub struct Flags {
    pub model: Option<String>,
    pub base_url: Option<String>,
    pub api: Option<Api>,
    pub patience: Duration,
    pub max_tokens: Option<u32>,
}

/// It has no `Debug`, which would print the key.
pub struct Endpoint {
    pub(crate) api: Api,
    pub(crate) url: String,
    pub(crate) model: String,
    pub(crate) key: Option<String>,
    /// How long the server may stay silent.
    pub(crate) patience: Duration,
    pub(crate) max_tokens: Option<u32>,
}

/// Gives the value of an environment variable, unless it is empty.
pub type Variables = fn(&str) -> Option<String>;

/// What one vendor's variables say.
struct Vendor {
    key: Option<String>,
    url: Option<String>,
    official_url: &'static str,
}

impl Vendor {
    fn read(api: Api, variables: Variables) -> Self {
        let (prefix, official_url) = match api {
            Api::OpenAi => ("OPENAI", "https://api.openai.com/v1"),
            Api::Anthropic => ("ANTHROPIC", "https://api.anthropic.com"),
        };
        let key = variables(&format!("{prefix}_API_KEY"));
        Self { key, url: variables(&format!("{prefix}_BASE_URL")), official_url }
    }

    fn is_set(&self) -> bool {
        self.key.is_some() || self.url.is_some()
    }
}

impl Endpoint {
    pub fn resolve(flags: Flags, settings: ChatSettings, variables: Variables) -> Result<Self> {
        let model = flags.model.or_else(|| variables("SAVOIR_MODEL")).or(settings.model);
        let has_url = flags.base_url.is_some() || settings.base_url.is_some();
        let named_api = flags.api.or(settings.api);
        let api = named_api.unwrap_or_else(|| guess_api(model.as_deref(), has_url, variables));

        let vendor = Vendor::read(api, variables);
        let key = vendor.key.map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
        let official_url = key.is_some().then(|| vendor.official_url.to_owned());
        let url = flags.base_url.or(vendor.url).or(settings.base_url).or(official_url);
        let url = checked_url(url)?;
        let model = model.ok_or_else(|| {
            Error::invalid("no model is named")
                .with_hint("pass `--model NAME`, or set SAVOIR_MODEL")
        })?;
        tracing::debug!(model, ?api, has_key = key.is_some(), "chose the chat model");
        Ok(Self { api, url, model, key, patience: flags.patience, max_tokens: flags.max_tokens })
    }
}

/// Local servers speak OpenAI's protocol, so Anthropic's needs a sign.
fn guess_api(model: Option<&str>, has_url: bool, variables: Variables) -> Api {
    let is_claude = model.is_some_and(|name| name.starts_with("claude"));
    let has_other_choice = has_url || Vendor::read(Api::OpenAi, variables).is_set();
    if Vendor::read(Api::Anthropic, variables).is_set() && (is_claude || !has_other_choice) {
        Api::Anthropic
    } else {
        Api::OpenAi
    }
}

fn checked_url(url: Option<String>) -> Result<String> {
    let Some(url) = url else {
        return Err(Error::invalid("no model endpoint is set").with_hint(
            "pass `--base-url http://localhost:11434 --model NAME` for Ollama, \
             or set OPENAI_API_KEY or ANTHROPIC_API_KEY",
        ));
    };
    if !url.starts_with("http://") && !url.starts_with("https://") {
        return Err(Error::invalid("the model's address is not a URL")
            .with_hint("start it with `http://` or `https://`"));
    }
    Ok(url)
}
