//! Turns text into token ids.
//!
//! Building a multilingual tokenizer takes a second, nearly all of it for 250,000 pieces that a
//! request does not hold. So each text gets a tokenizer of just the pieces that occur in it, which
//! splits it the same way.

use std::path::Path;

use savoir_system::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokenizers::models::unigram::Unigram;
use tokenizers::{
    Model, Normalizer, NormalizerWrapper, OffsetReferential, OffsetType, PreTokenizedString,
    PreTokenizer, PreTokenizerWrapper,
};

use crate::vocabulary::{Piece, Vocabulary};
use crate::{read_json, unusable};

/// No token is this long, so text past this many bytes a token is never reached.
const BYTES_PER_TOKEN: usize = 24;

/// All of a Unigram tokenizer but its pieces.
#[derive(Serialize, Deserialize)]
struct Rules {
    normalizer: Option<NormalizerWrapper>,
    pre_tokenizer: Option<PreTokenizerWrapper>,
    unknown: u32,
    /// An unknown character scores below this.
    least_score: f64,
}

enum Splitter {
    Whole(Box<tokenizers::Tokenizer>),
    Pruned(Box<Rules>, Vocabulary),
}

pub(crate) struct Tokenizer {
    splitter: Splitter,
    /// The tokens that open and close a text.
    frame: [u32; 2],
}

impl Tokenizer {
    pub(crate) fn open(file: &Path, cache: Option<&Path>) -> Result<Self> {
        if let Some(pruned) = cache.and_then(Vocabulary::open).and_then(Self::pruned) {
            return Ok(pruned);
        }
        tracing::debug!(?file, ?cache, "reading the whole tokenizer: none is cached");
        Self::build(read_json(file)?, cache).map_err(|cause| unusable(file, cause))
    }

    fn build(mut json: Value, cache: Option<&Path>) -> tokenizers::Result<Self> {
        let is_prunable =
            json["model"]["type"] == "Unigram" && json["model"]["byte_fallback"] != true;
        if !is_prunable {
            let (whole, frame) = load(&json)?;
            return Ok(Self { splitter: Splitter::Whole(whole.into()), frame });
        }
        let pieces = pieces_of(&json["model"]);
        let unknown = json["model"]["unk_id"].as_u64().unwrap_or(0) as u32;
        // Without its pieces, the rest loads at once.
        json["model"] = json!({"type": "Unigram", "unk_id": 0, "vocab": [["", 0.0]]});
        let (rest, frame) = load(&json)?;
        let rules = Rules {
            normalizer: rest.get_normalizer().cloned(),
            pre_tokenizer: rest.get_pre_tokenizer().cloned(),
            unknown,
            least_score: pieces.iter().map(|it| it.score).fold(0.0, f64::min),
        };
        let vocabulary = Vocabulary::new(pieces, &serde_json::to_vec(&(rules, frame))?, cache);
        Ok(Self::pruned(vocabulary).ok_or("its normalizer cannot be stored")?)
    }

    fn pruned(vocabulary: Vocabulary) -> Option<Self> {
        let (rules, frame) = serde_json::from_slice(vocabulary.note()).ok()?;
        Some(Self { splitter: Splitter::Pruned(rules, vocabulary), frame })
    }

    /// At most `limit` ids, the frame included.
    pub(crate) fn encode(&self, text: &str, limit: usize) -> tokenizers::Result<Vec<u32>> {
        let text = &text[..text.floor_char_boundary(limit * BYTES_PER_TOKEN)];
        let ids = match &self.splitter {
            Splitter::Whole(whole) => whole.encode(text, false)?.get_ids().to_vec(),
            Splitter::Pruned(rules, vocabulary) => split(text, rules, vocabulary)?,
        };
        Ok([&self.frame[..1], &ids[..ids.len().min(limit - 2)], &self.frame[1..]].concat())
    }
}

/// The tokenizer that `json` describes, and the tokens that it puts around a text.
fn load(json: &Value) -> tokenizers::Result<(tokenizers::Tokenizer, [u32; 2])> {
    let mut tokenizer = tokenizers::Tokenizer::from_bytes(json.to_string())?;
    tokenizer.with_padding(None).with_truncation(None)?;
    let frame = tokenizer.encode("", true)?.get_ids().try_into()?;
    Ok((tokenizer, frame))
}

/// A Unigram model lists `[text, score]`, in the order of the ids.
fn pieces_of(model: &Value) -> Vec<Piece> {
    let listed = model["vocab"].as_array().into_iter().flatten().zip(0..);
    let pieces = listed.filter_map(|(piece, id)| {
        Some(Piece { text: piece[0].as_str()?.into(), score: piece[1].as_f64()?, id })
    });
    pieces.collect()
}

/// Splits a text with a model of only the pieces that occur in it.
fn split(text: &str, rules: &Rules, vocabulary: &Vocabulary) -> tokenizers::Result<Vec<u32>> {
    let mut text = PreTokenizedString::from(text);
    text.normalize(|part| rules.normalizer.iter().try_for_each(|it| it.normalize(part)))?;
    rules.pre_tokenizer.iter().try_for_each(|it| it.pre_tokenize(&mut text))?;
    let words: Vec<&str> = text
        .get_splits(OffsetReferential::Normalized, OffsetType::Byte)
        .into_iter()
        .map(|it| it.0)
        .collect();

    let mut pieces =
        vec![Piece { text: "<unk>".into(), score: rules.least_score, id: rules.unknown }];
    pieces.extend(
        words.iter().flat_map(|word| {
            word.char_indices().flat_map(|(at, _)| vocabulary.starting(&word[at..]))
        }),
    );
    let model = Unigram::from(
        pieces.iter().map(|it| (it.text.clone(), it.score)).collect(),
        Some(0),
        false,
    )?;
    let tokens = words.iter().map(|word| model.tokenize(word)).collect::<Result<Vec<_>, _>>()?;
    // The small model's ids are positions in `pieces`.
    Ok(tokens.iter().flatten().map(|token| pieces[token.id as usize].id).collect())
}
