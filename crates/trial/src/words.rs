//! Names the words behind a match, for a person.

use savoir_runtime::{EvidenceKind, Runtime, Skill};

/// Words named for one match.
pub(crate) const SHOWN: usize = 6;

/// The words of a request that count most for a skill.
pub(crate) fn words_for(runtime: &Runtime, request: &str, skill: Skill<'_>) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for evidence in runtime.explain(request, skill) {
        // A pair only repeats its two words, and a name is no word of the description.
        let is_telling = !matches!(evidence.kind, EvidenceKind::Pair | EvidenceKind::Named);
        if is_telling && evidence.score > 0.0 && !words.contains(&evidence.words) {
            words.push(evidence.words);
        }
    }
    words.truncate(SHOWN);
    words
}
