//! Chooses the ranker, and gets its sentence model and its vectors ready.

use std::io::Read;
use std::path::PathBuf;

use savoir_clients::Machine;
use savoir_install::hub::{self, Hub, ModelName};
use savoir_model::DEFAULT_MODEL;
use savoir_runtime::{Options, Runtime};
use savoir_system::{Error, Result, path};
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ranker {
    Lexical,
    Hybrid,
}

/// What the command line says.
#[derive(Clone, Debug, Default)]
pub struct Flags {
    pub ranker: Option<Ranker>,
    /// A name on the model hub, or a folder. Naming one asks for the hybrid ranker.
    pub sentence_model: Option<String>,
}

/// Tells the user of work that takes long. By default, nothing is told.
pub trait Progress {
    fn message(&self, _text: &str) {}

    fn warning(&self, _text: &str) {}

    /// May wrap the stream of one of the model's files, to follow it.
    fn download(&self, _file: hub::Progress<'_>, stream: Box<dyn Read>) -> Box<dyn Read> {
        stream
    }

    /// Returns what to call each time some more of the `total` vectors are built.
    fn vectors(&self, _total: usize) -> Box<dyn Fn(usize) + Sync> {
        Box::new(|_| {})
    }
}

/// What the flags and the settings come to.
pub struct Choice {
    /// `None` when neither names one.
    pub ranker: Option<Ranker>,
    is_by_flag: bool,
    /// The sentence model as it was written, and the folder that this would be.
    model: String,
    folder: PathBuf,
    hub: Hub,
}

impl Choice {
    pub fn new(flags: &Flags, machine: &Machine, hub: Hub) -> Result<Self> {
        let (settings, locations) = (machine.settings()?, &machine.locations);
        let by_flag = flags.ranker.or(flags.sentence_model.as_ref().map(|_| Ranker::Hybrid));
        // A relative folder starts from where it was written.
        let (model, base) = match (&flags.sentence_model, settings.value("sentence-model")?) {
            (Some(name), _) => (name.clone(), &locations.cwd),
            (None, Some(name)) => (name, &locations.config),
            (None, None) => (DEFAULT_MODEL.into(), &locations.config),
        };
        Ok(Self {
            ranker: by_flag.or(settings.value("ranker")?),
            is_by_flag: by_flag.is_some(),
            folder: path::expand(&model, base, &locations.home),
            model,
            hub,
        })
    }

    pub fn is_hybrid(&self) -> bool {
        self.ranker == Some(Ranker::Hybrid)
    }

    /// For a prompt that must not wait: the model counts only if it is here.
    pub fn without_waiting(&self, options: Options) -> Result<Options> {
        let model = if self.is_hybrid() { self.find_model()? } else { None };
        Ok(match model {
            Some(folder) => options.sentence_model(folder),
            None => options,
        })
    }

    /// Loads the skills with all their vectors. Only a flag starts a download.
    pub fn load(&self, options: Options, progress: &impl Progress) -> Result<Runtime> {
        if !self.is_hybrid() {
            return Ok(Runtime::load(&options));
        }
        if !self.is_by_flag && self.find_model()?.is_none() {
            progress.warning(
                "ranking by words alone until `savoir index` has fetched the sentence model",
            );
            return Ok(Runtime::load(&options));
        }
        let mut runtime = Runtime::load(&options.sentence_model(self.fetch_model(progress)?));
        build_vectors(&mut runtime, progress)?;
        Ok(runtime)
    }

    /// The model's folder, once it is downloaded if need be.
    pub(super) fn fetch_model(&self, progress: &impl Progress) -> Result<PathBuf> {
        if let Some(folder) = self.find_model()? {
            return Ok(folder);
        }
        let name = self.model_name()?;
        if !self.hub.offline {
            let cache = self.hub.cache.display();
            progress.message(&format!("fetching the sentence model `{name}` into `{cache}`"));
        }
        self.hub.fetch(&name, |file, stream| progress.download(file, stream))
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
}

/// Builds the vectors that the skills lack, and returns their number.
pub(super) fn build_vectors(runtime: &mut Runtime, progress: &impl Progress) -> Result<usize> {
    runtime.build_vectors(progress.vectors(runtime.missing_vectors()))
}
