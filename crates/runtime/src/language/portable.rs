//! An index of words for a searcher that has no stemmer, such as a web page.
//!
//! It has the first pass of the ranker, and lists each known spelling with the terms that it
//! stands for.

#![allow(missing_docs, reason = "only `internal` exports it")]

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::profile::{Strength, profile};
use super::words::{self, Language, Lexicon, Word};
use super::{Term, french};
use crate::rank::rarity;

/// The terms that are kept of one skill's body: those that tell most.
const BODY_TERMS: usize = 70;

/// The texts of one skill.
pub struct Texts {
    pub name: String,
    pub summary: String,
    pub body: String,
}

pub struct PortableIndex {
    pub terms: Vec<Holders>,
    /// By their folded spelling.
    pub words: BTreeMap<String, Meanings>,
    /// The English ones, then the French.
    pub stop_words: [&'static str; 2],
}

/// The skills that have one term.
pub struct Holders {
    pub rarity: f32,
    /// In the order of the skills.
    pub skills: Vec<Holder>,
}

#[derive(Clone, Copy)]
pub struct Holder {
    pub skill: usize,
    /// About 100 for one mention in the description.
    pub impact: u8,
    pub in_summary: bool,
}

/// Positions in [`PortableIndex::terms`].
#[derive(Default)]
pub struct Meanings {
    pub own: Vec<usize>,
    /// Its translations and its synonyms.
    pub near: Vec<usize>,
}

/// What one thread has read.
#[derive(Default)]
struct Part {
    lexicon: Lexicon,
    /// For each of its skills.
    kept: Vec<Vec<(Term, Strength)>>,
    /// How many of its skills have each term, kept or not.
    counts: FxHashMap<Term, usize>,
}

impl Part {
    fn add(mut self, Texts { name, summary, body }: Texts) -> Self {
        let profile = profile(&name, &summary, &body, &mut self.lexicon);
        let mut terms = profile.terms;
        terms.truncate(profile.single_words);
        terms.iter().for_each(|(term, _)| *self.counts.entry(*term).or_default() += 1);
        terms.sort_by_cached_key(|(term, it)| {
            let worth = f32::from(it.impact) * rarity::in_general(*term);
            (Reverse((it.in_summary, worth as u32)), *term)
        });
        terms.truncate(terms.partition_point(|(_, it)| it.in_summary) + BODY_TERMS);
        terms.shrink_to_fit();
        self.kept.push(terms);
        self
    }
}

impl PortableIndex {
    /// `texts` is asked once for each of `count` skills, so that they need not all be in memory.
    pub fn new(count: usize, texts: impl Fn(usize) -> Texts + Sync) -> Self {
        let numbers = Vec::from_iter(0..count);
        let parts: Vec<Part> = numbers
            .par_chunks(count.div_ceil(rayon::current_num_threads()).max(1))
            .map(|chunk| chunk.iter().map(|it| texts(*it)).fold(Part::default(), Part::add))
            .collect();

        let mut by_term: BTreeMap<Term, Vec<Holder>> = BTreeMap::new();
        for (skill, kept) in parts.iter().flat_map(|part| &part.kept).enumerate() {
            for &(term, Strength { impact, in_summary }) in kept {
                by_term.entry(term).or_default().push(Holder { skill, impact, in_summary });
            }
        }
        let words = spellings(&parts, &by_term.keys().copied().zip(0..).collect());
        let terms = by_term.into_iter().map(|(term, skills)| {
            let holders = parts.iter().filter_map(|part| part.counts.get(&term)).sum();
            Holders { rarity: rarity::among(term, holders, count), skills }
        });
        let stop_words = [words::ENGLISH_STOP_WORDS, words::FRENCH_STOP_WORDS];
        Self { terms: terms.collect(), words, stop_words }
    }
}

/// The words of the skills, of the glossary and of the lists of synonyms that lead to a term.
fn spellings(parts: &[Part], positions: &FxHashMap<Term, usize>) -> BTreeMap<String, Meanings> {
    let french = french::known_words().map(|it| (it, Word::new(it, Language::French)));
    let english = words::with_synonyms().chain(french::translations());
    let english = english.map(|it| (it, Word::new(it, Language::English)));
    let seen = parts.iter().flat_map(|part| part.lexicon.words());
    let seen = seen.map(|(text, word)| (text, word.clone()));

    let mut words: BTreeMap<String, Meanings> = BTreeMap::new();
    for (text, word) in seen.chain(french).chain(english).filter(|(_, word)| !word.is_stop) {
        let word = word.with_synonyms(text);
        let find = |terms: &[Term]| Vec::from_iter(terms.iter().filter_map(|it| positions.get(it)));
        let own = find(&[word.stem, word.native]);
        let near = find(&[word.translations, word.synonyms].concat());
        if !own.is_empty() || !near.is_empty() {
            let meanings = words.entry(text.into()).or_default();
            meanings.own.extend(own);
            meanings.near.extend(near);
        }
    }
    for list in words.values_mut().flat_map(|it| [&mut it.own, &mut it.near]) {
        list.sort_unstable();
        list.dedup();
    }
    words
}
