//! The flags and settings that choose the ranker, and getting its model and vectors ready.

use std::path::PathBuf;
use std::process::Command;

use savoir_model::hub::{self, Hub};
use savoir_runtime::{Locations, Options, Runtime};
use savoir_system::{Error, Result};
use serde::Deserialize;

use crate::{environment, prompt, ui};

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Ranker {
    /// Words alone, with no model
    Lexical,
    /// Words and meaning, across languages, with a sentence model on the CPU
    Hybrid,
}

#[derive(Clone, clap::Args, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct RankerArgs {
    /// How to rank [default: the settings', or lexical]
    #[arg(long, value_enum)]
    ranker: Option<Ranker>,
    /// The hybrid ranker's model: a name on Hugging Face, or a folder
    #[arg(long, value_name = "MODEL")]
    sentence_model: Option<String>,
}

/// A sentence model, which may not be on this machine yet.
pub(crate) enum SentenceModel {
    Here(PathBuf),
    Remote(Hub, String),
}

impl RankerArgs {
    /// The ranker that a flag or a setting asks for.
    pub(crate) fn chosen(&self, locations: &Locations) -> Result<Option<Ranker>> {
        let by_flags = self.ranker.or(self.sentence_model.as_ref().map(|_| Ranker::Hybrid));
        by_flags
            .map_or_else(|| Ok(environment::settings::<Self>(locations)?.ranker), |it| Ok(Some(it)))
    }

    pub(crate) fn model(&self, locations: &Locations) -> Result<SentenceModel> {
        let (name, base) = match (
            &self.sentence_model,
            environment::settings::<Self>(locations)?.sentence_model,
        ) {
            (Some(name), _) => (name.clone(), &locations.cwd),
            (None, name) => (name.unwrap_or(hub::DEFAULT_MODEL.into()), &locations.config),
        };
        let folder = name
            .strip_prefix("~/")
            .map_or_else(|| base.join(&name), |rest| locations.home.join(rest));
        if folder.is_dir() {
            return Ok(SentenceModel::Here(folder));
        } else if !hub::is_name(&name) {
            return Err(Error::invalid(format!(
                "the sentence model `{name}` is neither a folder nor a name"
            ))
            .with_hint("write a name as `OWNER/MODEL`"));
        }
        let hub = environment::hub(locations);
        Ok(hub.find(&name).map_or_else(|| SentenceModel::Remote(hub, name), SentenceModel::Here))
    }

    fn wanted(&self, locations: &Locations) -> Result<Option<SentenceModel>> {
        (self.chosen(locations)? == Some(Ranker::Hybrid)).then(|| self.model(locations)).transpose()
    }

    /// For a prompt that must not wait: the model counts only if it is here.
    pub(crate) fn without_waiting(
        &self,
        locations: &Locations,
        options: Options,
    ) -> Result<Options> {
        Ok(match self.wanted(locations)? {
            Some(SentenceModel::Here(folder)) => options.sentence_model(folder),
            _ => options,
        })
    }

    /// Loads the skills with all their vectors. Only a flag starts a download.
    pub(crate) fn load(&self, locations: &Locations, options: Options) -> Result<Runtime> {
        match self.wanted(locations)? {
            Some(SentenceModel::Remote(..))
                if self.ranker.is_none() && self.sentence_model.is_none() =>
            {
                ui::warning(
                    "ranking by words alone until `savoir index` has fetched the sentence model",
                );
                Ok(Runtime::load(&options))
            }
            Some(model) => Ok(embedded(options.sentence_model(model.fetch()?))?.0),
            None => Ok(Runtime::load(&options)),
        }
    }

    /// The same choice, for another savoir process.
    pub(crate) fn pass_to(&self, command: &mut Command) {
        command.args(
            self.ranker.map(|it| {
                if it == Ranker::Hybrid { "--ranker=hybrid" } else { "--ranker=lexical" }
            }),
        );
        command.args(self.sentence_model.as_ref().map(|it| format!("--sentence-model={it}")));
    }
}

impl SentenceModel {
    pub(crate) fn fetch(self) -> Result<PathBuf> {
        let (hub, name) = match self {
            Self::Here(folder) => return Ok(folder),
            Self::Remote(hub, name) => (hub, name),
        };
        if environment::text("HF_HUB_OFFLINE").is_some_and(|it| it != "0") {
            return Err(Error::invalid(format!(
                "the sentence model `{name}` is not here, and HF_HUB_OFFLINE is set"
            ))
            .with_hint("unset it, or use `--ranker lexical`"));
        }
        ui::message(format!("fetching the sentence model `{name}` into `{}`", hub.cache.display()));
        hub.fetch(&name, |file, size, stream| {
            Box::new(prompt::bar(file, size, "{bytes}/{total_bytes}").wrap_read(stream))
        })
    }
}

/// Loads the skills, and builds the vectors that they lack.
pub(crate) fn embedded(options: Options) -> Result<(Runtime, usize)> {
    let mut runtime = Runtime::load(&options);
    let bar = prompt::bar("building vectors", runtime.missing_vectors() as u64, "{pos}/{len}");
    let built = runtime.build_vectors(|done| bar.inc(done as u64))?;
    Ok((runtime, built))
}
