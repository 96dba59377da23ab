//! How close a request is to each skill in meaning, by a sentence model.

mod vectors;

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;
use savoir_model::Model;
use savoir_system::{Error, Result};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use self::vectors::{Row, Vectors};
use crate::{Options, Runtime, Skill};

/// Texts in one pass of the model, and skills between two saves.
const BATCH: usize = 4;
const CHECKPOINT: usize = 64;

/// Texts with nothing in common. Models differ in how alike they find them, so that is measured.
const UNRELATED: [&str; 5] = [
    "Rotate the signing keys of a web service before they expire.",
    "Write a press release for a product launch.",
    "Prépare le bilan comptable de fin d'année.",
    "Align protein sequences and draw their tree.",
    "Make the buttons of this page easier to tap.",
];

pub(crate) struct Meaning {
    model: Model,
    vectors: Vectors,
    /// The key of each of the runtime's skills.
    keys: Vec<u64>,
    file: Option<PathBuf>,
    /// One request is often ranked and then explained.
    last_request: Mutex<(String, Vec<f32>)>,
}

fn cache_folder(options: &Options) -> Option<PathBuf> {
    Some(options.cache.as_ref()?.join("index").join("models"))
}

/// Changes when another process saves vectors.
pub(crate) fn stamp(options: &Options, hasher: &mut impl Hasher) {
    let files =
        options.sentence_model.as_ref().and_then(|_| cache_folder(options)?.read_dir().ok());
    let saved =
        files.into_iter().flatten().flatten().filter_map(|it| it.metadata().ok()?.modified().ok());
    (&options.sentence_model, saved.max()).hash(hasher);
}

impl Meaning {
    pub(crate) fn load(folder: &Path, options: &Options, runtime: &Runtime) -> Result<Self> {
        let cache = cache_folder(options);
        let model = Model::open(folder, cache.as_deref())?;
        let file = cache.map(|it| it.join(format!("{:016x}.vectors", model.fingerprint())));
        let vectors = Vectors::read(file.as_deref());
        Ok(Self {
            model,
            vectors,
            keys: runtime.skills().map(key).collect(),
            file,
            last_request: Mutex::default(),
        })
    }

    /// For each skill of the pool that has a vector: near 0 if unrelated, and 1 at most.
    pub(crate) fn closeness(&self, pool: &[u32], request: &str) -> Option<Vec<Option<f32>>> {
        let rows: Vec<_> =
            pool.iter().map(|it| self.vectors.get(self.keys[*it as usize])).collect();
        if request.trim().is_empty() || rows.iter().all(Option::is_none) {
            return None;
        }
        let vector = self.vector_of(request)?;
        let floor = self.vectors.unrelated;
        Some(
            rows.into_iter()
                .map(|row| Some((row?.cosine(&vector) - floor) / (1.0 - floor)))
                .collect(),
        )
    }

    fn vector_of(&self, request: &str) -> Option<Vec<f32>> {
        let (text, vector) = self.last_request().clone();
        if text == request {
            return Some(vector);
        }
        let vector = self.model.embed(&[request]).ok()?.pop()?;
        *self.last_request() = (request.into(), vector.clone());
        Some(vector)
    }

    fn last_request(&self) -> MutexGuard<'_, (String, Vec<f32>)> {
        self.last_request.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn lacking<'a>(&self, runtime: &'a Runtime) -> Vec<Skill<'a>> {
        runtime
            .offered()
            .filter(|skill| self.vectors.get(self.keys[skill.index]).is_none())
            .collect()
    }

    fn build(&mut self, runtime: &Runtime, progress: impl Fn(usize) + Sync) -> Result<usize> {
        let lacking = self.lacking(runtime);
        if self.vectors.is_empty() && !lacking.is_empty() {
            self.vectors.unrelated = self.likeness_of_unrelated_texts()?;
        }
        // Saves are spaced so that an interruption loses little, and cost little in all.
        for part in lacking.chunks(CHECKPOINT.max(lacking.len() / 100)) {
            let batches: Vec<Vec<Row>> = part
                .par_chunks(BATCH)
                .map(|batch| self.rows_of(batch).inspect(|rows| progress(rows.len())))
                .collect::<Result<_>>()?;
            let rows = batches.into_iter().flatten().collect();
            self.vectors.add(rows, &self.keys, self.file.as_deref());
        }
        Ok(lacking.len())
    }

    fn likeness_of_unrelated_texts(&self) -> Result<f32> {
        let vectors = self.model.embed(&UNRELATED)?;
        let cosines = vectors
            .array_windows()
            .map(|[first, second]| first.iter().zip(second).map(|(a, b)| a * b).sum::<f32>());
        Ok((cosines.sum::<f32>() / (UNRELATED.len() - 1) as f32).min(0.95))
    }

    fn rows_of(&self, skills: &[Skill<'_>]) -> Result<Vec<Row>> {
        let texts: Vec<String> = skills
            .iter()
            .map(|skill| format!("{}: {}", skill.name().replace('-', " "), skill.purpose()))
            .collect();
        let vectors = self.model.embed(&texts.iter().map(String::as_str).collect::<Vec<_>>())?;
        let rows = skills.iter().zip(vectors);
        Ok(rows.map(|(skill, vector)| Row::new(self.keys[skill.index], &vector)).collect())
    }
}

/// A vector is stored under the hash of what it was made from, so a moved skill keeps it.
fn key(skill: Skill<'_>) -> u64 {
    xxh3_64_with_seed(skill.description().as_bytes(), xxh3_64(skill.name().as_bytes()))
}

impl Options {
    /// Ranks by meaning as well as by words, with the sentence-transformers model in this folder.
    ///
    /// Loading never waits for vectors: a skill that has none is ranked by its words until
    /// [`Runtime::build_vectors`] is called. A model that cannot be used is one of
    /// [`Runtime::problems`].
    pub fn sentence_model(self, folder: impl Into<PathBuf>) -> Self {
        Self { sentence_model: Some(folder.into()), ..self }
    }
}

impl Runtime {
    /// How many skills the sentence model has no vector for yet.
    pub fn missing_vectors(&self) -> usize {
        self.meaning.iter().flatten().map(|it| it.lacking(self).len()).sum()
    }

    /// Builds those vectors, keeps them in the cache, and returns their number. `progress` is told
    /// how many more skills are done.
    ///
    /// # Errors
    ///
    /// Fails when the model cannot be used.
    pub fn build_vectors(&mut self, progress: impl Fn(usize) + Sync) -> Result<usize> {
        let Some(mut meaning) = self.meaning.take() else { return Ok(0) };
        let built = meaning
            .as_mut()
            .map_err(|error| Error::clone(error))
            .and_then(|it| it.build(self, progress));
        self.meaning = Some(meaning);
        built
    }
}
