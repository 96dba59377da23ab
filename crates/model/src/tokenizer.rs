//! Turns text into token ids.
//!
//! Building a multilingual tokenizer takes a second, nearly all of it for 250,000 pieces that a
//! request does not hold. So each text gets a tokenizer of just the pieces that occur in it, which
//! splits it the same way.

use std::path::Path;

use savoir_system::Result;
use serde::{Deserialize, Serialize};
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
struct Outline {
    normalizer: Option<NormalizerWrapper>,
    pre_tokenizer: Option<PreTokenizerWrapper>,
    unknown: u32,
    /// An unknown character scores below this.
    least_score: f64,
}

enum Splitter {
    Whole(Box<tokenizers::Tokenizer>),
    Pruned(Box<Outline>, Vocabulary),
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
        let mut json = read_json(file)?;
        let is_prunable =
            json["model"]["type"] == "Unigram" && json["model"]["byte_fallback"] != true;
        let pieces = json["model"]["vocab"]
            .as_array()
            .filter(|_| is_prunable)
            .into_iter()
            .flatten()
            .zip(0..);
        let pieces: Vec<Piece> = pieces
            .filter_map(|(it, id)| {
                Some(Piece { text: it[0].as_str()?.into(), score: it[1].as_f64()?, id })
            })
            .collect();
        let unknown = json["model"]["unk_id"].as_u64().unwrap_or(0) as u32;
        if is_prunable {
            json["model"] =
                serde_json::json!({"type": "Unigram", "unk_id": 0, "vocab": [["", 0.0]]});
        }
        let build = || -> tokenizers::Result<Self> {
            let mut whole = tokenizers::Tokenizer::from_bytes(json.to_string())?;
            whole.with_padding(None).with_truncation(None)?;
            let frame = whole.encode("", true)?.get_ids().try_into()?;
            if !is_prunable {
                return Ok(Self { splitter: Splitter::Whole(whole.into()), frame });
            }
            let least_score = pieces.iter().map(|it| it.score).fold(0.0, f64::min);
            let outline = Outline {
                normalizer: whole.get_normalizer().cloned(),
                pre_tokenizer: whole.get_pre_tokenizer().cloned(),
                unknown,
                least_score,
            };
            let vocabulary =
                Vocabulary::new(pieces, &serde_json::to_vec(&(outline, frame))?, cache);
            Ok(Self::pruned(vocabulary).ok_or("its normalizer cannot be stored")?)
        };
        build().map_err(|cause| unusable(file, cause))
    }

    fn pruned(vocabulary: Vocabulary) -> Option<Self> {
        let (outline, frame) = serde_json::from_slice(vocabulary.note()).ok()?;
        Some(Self { splitter: Splitter::Pruned(outline, vocabulary), frame })
    }

    /// At most `limit` ids, the frame included.
    pub(crate) fn encode(&self, text: &str, limit: usize) -> tokenizers::Result<Vec<u32>> {
        let text = &text[..text.floor_char_boundary(limit * BYTES_PER_TOKEN)];
        let ids = match &self.splitter {
            Splitter::Whole(whole) => whole.encode(text, false)?.get_ids().to_vec(),
            Splitter::Pruned(outline, vocabulary) => split(text, outline, vocabulary)?,
        };
        Ok([&self.frame[..1], &ids[..ids.len().min(limit - 2)], &self.frame[1..]].concat())
    }
}

fn split(text: &str, outline: &Outline, vocabulary: &Vocabulary) -> tokenizers::Result<Vec<u32>> {
    let mut text = PreTokenizedString::from(text);
    text.normalize(|part| outline.normalizer.iter().try_for_each(|it| it.normalize(part)))?;
    outline.pre_tokenizer.iter().try_for_each(|it| it.pre_tokenize(&mut text))?;
    let words: Vec<&str> = text
        .get_splits(OffsetReferential::Normalized, OffsetType::Byte)
        .into_iter()
        .map(|it| it.0)
        .collect();

    let mut pieces =
        vec![Piece { text: "<unk>".into(), score: outline.least_score, id: outline.unknown }];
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
    Ok(tokens.iter().flatten().map(|token| pieces[token.id as usize].id).collect())
}
