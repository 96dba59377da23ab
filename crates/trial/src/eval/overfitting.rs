//! Keeps a description from being fitted to its tests: some are held out, and copying is noticed.

use std::collections::{HashMap, HashSet};

use savoir_skill::text::fold;

use super::Case;

/// With fewer requests of a kind, the author needs to see them all.
const FEWEST_TO_HOLD_OUT: usize = 5;

/// A description quotes a request when they share this many words in a row, or all of a short one.
const QUOTED_WORDS: usize = 8;
const SHORTEST_QUOTE: usize = 5;
/// Shorter words are mostly grammar.
const SHORTEST_WORD: usize = 4;
/// Words taken from one request that count as copying it. A thin body vouches for few of the
/// description's words, so it takes more.
const TAKEN_WORDS: usize = 2;
const TAKEN_WORDS_BESIDE_THIN_BODY: usize = 4;
const THIN_BODY_WORDS: usize = 150;

/// Marks this share of each kind of request, unless the author has marked some. The choice goes by
/// their text, so that reordering them changes nothing, and adding one moves at most one other.
pub(super) fn hold_out(cases: &mut [Case], share: f64) {
    if share == 0.0 {
        return cases.iter_mut().for_each(|case| case.held_out = false);
    }
    if cases.iter().any(|case| case.held_out) {
        return;
    }
    for label in [true, false] {
        let mut kind = Vec::from_iter(cases.iter_mut().filter(|it| it.should_trigger == label));
        if kind.len() >= FEWEST_TO_HOLD_OUT {
            let held = (kind.len() as f64 * share).round() as usize;
            kind.sort_by_cached_key(|case| lot(&case.query));
            kind.into_iter().take(held).for_each(|case| case.held_out = true);
        }
    }
}

/// FNV-1a, since the standard hasher may change from one release of Rust to the next.
fn lot(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// How many requests the description copies: it quotes them, or has words that only one request
/// has and that the `rest` of the skill never uses.
pub(super) fn count_copied(description: &str, rest: &str, cases: &[Case]) -> usize {
    let (description, rest) = (words(description), words(rest));
    let positives = cases.iter().filter(|case| case.should_trigger);
    let requests: Vec<Vec<String>> = positives.map(|case| words(&case.query)).collect();
    let distinct: Vec<HashSet<&String>> = requests.iter().map(HashSet::from_iter).collect();
    let mut requests_with: HashMap<&String, usize> = HashMap::new();
    distinct.iter().flatten().for_each(|word| *requests_with.entry(word).or_default() += 1);

    let vouched: HashSet<&String> = rest.iter().collect();
    let suspect: HashSet<&String> = description
        .iter()
        .filter(|word| word.chars().count() >= SHORTEST_WORD && !vouched.contains(word))
        .filter(|word| requests_with.get(word) == Some(&1))
        .collect();
    let enough =
        if rest.len() < THIN_BODY_WORDS { TAKEN_WORDS_BESIDE_THIN_BODY } else { TAKEN_WORDS };

    let (mut quoted, mut sharing_words) = (0, 0);
    for (request, distinct) in requests.iter().zip(&distinct) {
        if quotes(&description, request) {
            quoted += 1;
        } else if distinct.intersection(&suspect).count() >= enough {
            sharing_words += 1;
        }
    }
    // A few words in common with a single request are chance.
    if quoted == 0 && sharing_words == 1 { 0 } else { quoted + sharing_words }
}

fn quotes(description: &[String], request: &[String]) -> bool {
    let length = request.len().min(QUOTED_WORDS);
    if length < SHORTEST_QUOTE {
        return false;
    }
    let passages: HashSet<&[String]> = description.windows(length).collect();
    request.windows(length).any(|passage| passages.contains(passage))
}

fn words(text: &str) -> Vec<String> {
    let text = fold(text);
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cases(queries: impl IntoIterator<Item = impl Into<String>>) -> Vec<Case> {
        let case = |query| Case { query, should_trigger: true, held_out: false };
        queries.into_iter().map(Into::into).map(case).collect()
    }

    fn held(mut cases: Vec<Case>) -> HashSet<String> {
        hold_out(&mut cases, 0.4);
        cases.into_iter().filter(|case| case.held_out).map(|case| case.query).collect()
    }

    #[test]
    fn the_held_out_requests_outlast_edits_of_the_file() {
        let numbered = |count| cases((0..count).map(|number| format!("request {number} of many")));
        assert_eq!((held(numbered(4)).len(), held(numbered(10)).len()), (0, 4));
        for count in 5..40 {
            let before = held(numbered(count));
            assert_eq!(before, held(numbered(count).into_iter().rev().collect()));
            assert!(before.difference(&held(numbered(count + 1))).count() <= 1);
        }
    }

    #[test]
    fn quoting_and_pasting_are_copying_and_a_common_subject_is_not() {
        let cases = cases([
            "Chase the overdue payment of the Lyon bakery",
            "Établis la facture du garage pour février",
            "Draft an invoice with VAT",
        ]);
        let body = "Draft the invoice, then ask for payment. ".repeat(30);
        for (description, copied) in [
            ("Drafts an invoice, and chases a payment. Use for a facture.", 0),
            ("Drafts invoices. Use for « etablis la facture du garage pour fevrier ».", 1),
            ("Drafts invoices. Keywords: overdue, bakery, garage, février.", 2),
            ("Drafts invoices. Keywords: overdue, bakery.", 0),
        ] {
            assert_eq!(count_copied(description, &body, &cases), copied, "{description}");
        }
    }
}
