//! The flags that name a chat model.

use std::time::Duration;

use savoir_clients::Machine;
use savoir_system::Result;
use savoir_trial::endpoint::{Api, Endpoint, Flags};
use savoir_trial::model::Model;

use crate::{environment, ui};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum ApiName {
    /// OpenAI's, which Ollama and llama.cpp speak too
    Openai,
    Anthropic,
}

#[derive(clap::Args)]
pub(crate) struct EndpointArgs {
    /// The model's address [default: OPENAI_BASE_URL, ANTHROPIC_BASE_URL, the settings', or that of
    /// the key]
    #[arg(long, alias = "endpoint", value_name = "URL")]
    base_url: Option<String>,
    /// The model's protocol. The key is read from OPENAI_API_KEY or ANTHROPIC_API_KEY
    #[arg(long, value_enum)]
    api: Option<ApiName>,
    /// Give up on a server that stays silent this long
    #[arg(long, default_value_t = 120, value_name = "SECONDS")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
    /// The longest reply to ask for
    #[arg(long, value_name = "TOKENS")]
    max_tokens: Option<u32>,
}

impl EndpointArgs {
    pub(crate) fn model(&self, name: Option<String>, machine: &Machine) -> Result<Model> {
        let flags = Flags {
            model: name,
            base_url: self.base_url.clone(),
            api: self.api.map(|api| match api {
                ApiName::Openai => Api::OpenAi,
                ApiName::Anthropic => Api::Anthropic,
            }),
            patience: Duration::from_secs(self.timeout),
            max_tokens: self.max_tokens,
        };
        let settings = machine.settings()?.value("chat")?.unwrap_or_default();
        let model = Model::new(Endpoint::resolve(flags, settings, environment::text)?)?;
        Ok(model.announcing_waits(|pause| {
            ui::message(format!("the model is busy; asking again in {} s", pause.as_secs()));
        }))
    }
}
