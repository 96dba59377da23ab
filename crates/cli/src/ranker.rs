//! The flags and settings that choose the ranker, and getting its model and vectors ready.

use std::path::PathBuf;
use std::process::Command;

use savoir_clients::Machine;
use savoir_install::hub::{Hub, ModelName};
use savoir_model::DEFAULT_MODEL;
use savoir_runtime::internal::Ranker;
use savoir_runtime::{Options, Runtime};
use savoir_system::{Error, Result, path};

use crate::{environment, prompt, ui};

#[derive(Clone, Copy, clap::ValueEnum)]
enum RankerFlag {
    /// Words alone, with no model
    Lexical,
    /// Words and meaning, across languages, with a sentence model on the CPU
    Hybrid,
}

impl From<RankerFlag> for Ranker {
    fn from(flag: RankerFlag) -> Self {
        match flag {
            RankerFlag::Lexical => Self::Lexical,
            RankerFlag::Hybrid => Self::Hybrid,
        }
    }
}

#[derive(Clone, Default, clap::Args)]
pub(crate) struct RankerArgs {
    /// How to rank [default: the settings', or lexical]
    #[arg(long, value_enum)]
    ranker: Option<RankerFlag>,
    /// The hybrid ranker's model: a name on Hugging Face, or a folder
    #[arg(long, value_name = "MODEL")]
    sentence_model: Option<String>,
}

/// What the flags and the settings come to.
pub(crate) struct Choice {
    /// `None` when neither names one.
    pub(crate) ranker: Option<Ranker>,
    is_by_flag: bool,
    /// The sentence model as it was written, and the folder that this would be.
    model: String,
    folder: PathBuf,
    hub: Hub,
}

impl RankerArgs {
    pub(crate) fn choice(&self, machine: &Machine) -> Result<Choice> {
        let (settings, locations) = (machine.settings()?, &machine.locations);
        let by_flag =
            self.ranker.map(Ranker::from).or(self.sentence_model.as_ref().map(|_| Ranker::Hybrid));
        let (model, base) = match (&self.sentence_model, settings.sentence_model.clone()?) {
            (Some(name), _) => (name.clone(), &locations.cwd),
            (None, name) => (name.unwrap_or(DEFAULT_MODEL.into()), &locations.config),
        };
        Ok(Choice {
            ranker: by_flag.or(settings.ranker.clone()?),
            is_by_flag: by_flag.is_some(),
            folder: path::expand(&model, base, &locations.home),
            model,
            hub: environment::hub(locations),
        })
    }

    /// The same choice, for another savoir process.
    pub(crate) fn pass_to(&self, command: &mut Command) {
        command.args(self.ranker.map(|it| match it {
            RankerFlag::Lexical => "--ranker=lexical",
            RankerFlag::Hybrid => "--ranker=hybrid",
        }));
        command.args(self.sentence_model.as_ref().map(|it| format!("--sentence-model={it}")));
    }
}

impl Choice {
    pub(crate) fn is_hybrid(&self) -> bool {
        self.ranker == Some(Ranker::Hybrid)
    }

    /// The model's folder, if it is on this machine.
    fn find_model(&self) -> Result<Option<PathBuf>> {
        if self.folder.is_dir() {
            return Ok(Some(self.folder.clone()));
        }
        Ok(self.hub.find(&self.model_name()?))
    }

    fn model_name(&self) -> Result<ModelName> {
        ModelName::parse(&self.model).ok_or_else(|| {
            let message =
                format!("the sentence model `{}` is neither a folder nor a name", self.model);
            Error::invalid(message)
                .with_hint("write a name as `OWNER/MODEL` or `OWNER/MODEL@REVISION`")
        })
    }

    /// The model's folder, once it is downloaded if need be.
    pub(crate) fn fetch_model(&self) -> Result<PathBuf> {
        if let Some(folder) = self.find_model()? {
            return Ok(folder);
        }
        let name = self.model_name()?;
        if !self.hub.offline {
            let cache = self.hub.cache.display();
            ui::message(format!("fetching the sentence model `{name}` into `{cache}`"));
        }
        self.hub.fetch(&name, |progress, stream| {
            let bar = prompt::bar(progress.file, progress.total, "{bytes}/{total_bytes}");
            Box::new(bar.with_position(progress.done).wrap_read(stream))
        })
    }

    /// For a prompt that must not wait: the model counts only if it is here.
    pub(crate) fn without_waiting(&self, options: Options) -> Result<Options> {
        let model = if self.is_hybrid() { self.find_model()? } else { None };
        Ok(model.into_iter().fold(options, Options::sentence_model))
    }

    /// Loads the skills with all their vectors. Only a flag starts a download.
    pub(crate) fn load(&self, options: Options) -> Result<Runtime> {
        if self.is_hybrid() && (self.is_by_flag || self.find_model()?.is_some()) {
            return Ok(embedded(options.sentence_model(self.fetch_model()?))?.0);
        } else if self.is_hybrid() {
            ui::warning(
                "ranking by words alone until `savoir index` has fetched the sentence model",
            );
        }
        Ok(Runtime::load(&options))
    }
}

/// Loads the skills, and builds the vectors that they lack.
pub(crate) fn embedded(options: Options) -> Result<(Runtime, usize)> {
    let mut runtime = Runtime::load(&options);
    let bar = prompt::bar("building vectors", runtime.missing_vectors() as u64, "{pos}/{len}");
    let built = runtime.build_vectors(|done| bar.inc(done as u64))?;
    Ok((runtime, built))
}
