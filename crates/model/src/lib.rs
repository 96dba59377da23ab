//! A sentence model on the CPU, made to start fast: a hook opens it anew for every prompt.
//!
//! It reads sentence-transformers folders of the BERT and XLM-RoBERTa families.
//!
//! Internal to savoir: this API changes without notice. Embed `savoir-runtime` instead.

mod bert;
mod tokenizer;
mod vocabulary;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use matrixmultiply as _;
use ndarray::{Axis, s};
use savoir_system::{Error, Result, fs};
use serde_json::Value;
use xxhash_rust::xxh3::Xxh3Default;

use self::bert::Bert;
use self::tokenizer::Tokenizer;

const CONFIG: &str = "config.json";
const TOKENIZER: &str = "tokenizer.json";
const WEIGHTS: &str = "model.safetensors";
const MODULES: &str = "modules.json";
const POOLING: &str = "1_Pooling/config.json";

/// Its files, each with whether the model needs it. The weights come last, and so mark a
/// whole download.
pub const FILES: [(&str, bool); 5] =
    [(CONFIG, true), (MODULES, false), (POOLING, false), (TOKENIZER, true), (WEIGHTS, true)];
pub const DEFAULT_MODEL: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";

/// Tokens read of one text. Time grows with it, and sentence models are trained on short texts.
const TOKENS: usize = 128;

pub struct Model {
    folder: PathBuf,
    bert: Bert,
    pools_first_token: bool,
    fingerprint: u64,
    cache: Option<PathBuf>,
    tokenizer: OnceLock<Result<Tokenizer>>,
}

impl Model {
    /// Maps the weights without reading them. With a `cache`, the tokenizer loads in milliseconds.
    pub fn open(folder: &Path, cache: Option<&Path>) -> Result<Self> {
        let config = read_json(&folder.join(CONFIG))?;
        let modules = read_json(&folder.join(MODULES)).unwrap_or_default();
        let pooling = read_json(&folder.join(POOLING)).unwrap_or_default();
        if has_dense_layer(&modules) {
            return Err(unusable(&folder.join(MODULES), "it has a dense layer"));
        }
        let bert = Bert::open(&folder.join(WEIGHTS), &config)?;
        let tokenizer = folder.join(TOKENIZER);
        let tokenizer_size =
            tokenizer.metadata().map_err(|error| Error::io("open", &tokenizer, error))?.len();
        // Hashing all the weights would mean reading them.
        let mut hasher = Xxh3Default::new();
        hasher.update(format!("{config}{pooling}{tokenizer_size}/{TOKENS}").as_bytes());
        bert.samples().for_each(|sample| hasher.update(sample));
        tracing::debug!(?folder, dimensions = bert.width(), "opened the sentence model");
        Ok(Self {
            folder: folder.into(),
            bert,
            pools_first_token: pooling["pooling_mode_cls_token"] == true
                || pooling["pooling_mode"] == "cls",
            fingerprint: hasher.digest(),
            cache: cache.map(Path::to_owned),
            tokenizer: OnceLock::new(),
        })
    }

    /// Tells this model's vectors from any other's.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    pub fn dimensions(&self) -> usize {
        self.bert.width()
    }

    /// A vector of length 1 for each text. Several texts at once cost less than each alone.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let tokenizer = self.tokenizer()?;
        let sequences = texts
            .iter()
            .map(|text| tokenizer.encode(text, TOKENS))
            .collect::<Result<Vec<_>, _>>()
            .map_err(|cause| unusable(&self.folder.join(TOKENIZER), cause))?;
        let states = self
            .bert
            .forward(&sequences)
            .ok_or_else(|| unusable(&self.folder, "its tokenizer does not fit its weights"))?;
        let mut vectors = Vec::new();
        let mut first_row = 0;
        for tokens in &sequences {
            let pooled = if self.pools_first_token { 1 } else { tokens.len() };
            // The sum points the same way as the mean.
            let sum = states.slice(s![first_row..first_row + pooled, ..]).sum_axis(Axis(0));
            let length = sum.dot(&sum).sqrt().max(f32::MIN_POSITIVE);
            vectors.push((&sum / length).to_vec());
            first_row += tokens.len();
        }
        Ok(vectors)
    }

    /// Opened by the first text, since reading cached vectors needs none.
    fn tokenizer(&self) -> Result<&Tokenizer> {
        let opened = self.tokenizer.get_or_init(|| {
            let name = format!("{:016x}.vocabulary", self.fingerprint);
            let cache = self.cache.as_ref().map(|folder| folder.join(name));
            Tokenizer::open(&self.folder.join(TOKENIZER), cache.as_deref())
        });
        opened.as_ref().map_err(Error::clone)
    }
}

fn has_dense_layer(modules: &Value) -> bool {
    let mut modules = modules.as_array().into_iter().flatten();
    modules.any(|module| module["type"].as_str().is_some_and(|it| it.ends_with("Dense")))
}

fn read_json(file: &Path) -> Result<Value> {
    let bytes =
        fs::read_limited(file, 256 << 20).map_err(|error| Error::io("read", file, error))?;
    serde_json::from_str(&fs::decode(&bytes).text).map_err(|cause| unusable(file, cause))
}

fn unusable(file: &Path, cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    let cause = cause.into();
    Error::invalid(format!("cannot use the sentence model `{}`: {cause}", file.display()))
        .with_hint(
            "use a BERT or XLM-RoBERTa sentence-transformers model, with 32-bit safetensors \
             weights; delete a damaged download",
        )
        .with_cause(cause)
}
