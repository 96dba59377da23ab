//! Where a request's words stand together in a skill's instructions.

use rustc_hash::FxHashMap;

use super::query::Query;
use crate::Skill;
use crate::language::outline::LINE_END;

/// A request, ready to be held against the bodies of several skills.
pub(super) struct BodyReader<'q> {
    query: &'q Query<'q>,
    /// The position in the request of the word that each short term stands for.
    words: FxHashMap<u16, usize>,
    /// The number of each pair, by its two words, the earlier first.
    pairs: FxHashMap<[usize; 2], usize>,
}

#[derive(Default)]
pub(super) struct BodyFit {
    /// The importance of the request's words on the line that has most, for its length.
    pub(super) best_line: f32,
    /// The weight of the request's pairs that are neighbours in the body too.
    pub(super) pairs: f32,
}

impl<'q> BodyReader<'q> {
    pub(super) fn new(query: &'q Query<'q>) -> Self {
        let mut words = FxHashMap::default();
        for (position, word) in query.request.words.iter().enumerate().rev() {
            words.extend(word.word.forms().map(|term| (term.short(), position)));
        }
        let pairs = query.request.pairs.iter().map(|pair| in_order(pair.words)).zip(0..).collect();
        Self { query, words, pairs }
    }

    pub(super) fn read(&self, skill: Skill<'_>) -> BodyFit {
        let mut pair_counts = vec![0.0_f32; self.query.request.pairs.len()];
        let mut best_line = 0.0_f32;
        let mut on_line: Vec<usize> = Vec::new();
        for line in skill.outline().body.split(|word| *word == LINE_END) {
            let mut previous = None;
            for word in line.iter().map(|word| self.words.get(&word.to_native()).copied()) {
                if let Some((first, second)) = previous.zip(word)
                    && let Some(pair) = self.pairs.get(&in_order([first, second]))
                {
                    pair_counts[*pair] += 1.0;
                }
                on_line.extend(word.filter(|word| !on_line.contains(word)));
                previous = word;
            }
            let importance: f32 = on_line.drain(..).map(|word| self.query.importance[word]).sum();
            best_line = best_line.max(importance / (0.7 + 0.03 * line.len().max(2) as f32).sqrt());
        }
        let pairs = self.query.request.pairs.iter().zip(pair_counts);
        let pairs = pairs.map(|(pair, count)| pair.passage.weight * 2.2 * count / (count + 1.2));
        BodyFit { best_line, pairs: pairs.sum() }
    }
}

fn in_order([first, second]: [usize; 2]) -> [usize; 2] {
    [first.min(second), first.max(second)]
}
