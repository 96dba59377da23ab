//! The weighted words of a request. What the user wrote counts for more than what they pasted.

use rustc_hash::FxHashMap;
use savoir_skill::text::lines;

use super::words::{self, Language, Word};
use super::{PHRASE_WORDS, Term};

/// Words read from each end of the written text, and from each end of the pasted text.
const WRITTEN_WORDS: usize = 150;
const PASTED_WORDS: usize = 30;
/// Bytes read from each end of a request.
const BYTES: usize = 128 << 10;
/// The weight of a pasted word, and of all of them against the written ones.
const PASTED_WEIGHT: f32 = 0.5;
const PASTED_SHARE: f32 = 0.4;

pub(crate) struct RequestWord {
    pub(crate) text: String,
    pub(crate) word: Word,
    pub(crate) weight: f32,
}

/// Several words of the request, and the terms that they may be indexed under.
pub(crate) struct Passage {
    pub(crate) text: String,
    pub(crate) terms: Vec<Term>,
    pub(crate) weight: f32,
}

pub(crate) struct Request {
    pub(crate) language: Language,
    /// It seems to be in neither English nor French.
    pub(crate) is_foreign: bool,
    /// The user's own words, without what they pasted.
    pub(crate) written: String,
    pub(crate) words: Vec<RequestWord>,
    pub(crate) pairs: Vec<Passage>,
    /// Every run of words that a skill might quote, weighted by its length.
    pub(crate) phrases: Vec<Passage>,
}

impl Request {
    /// `is_quoted` says whether any skill quotes a phrase.
    pub(crate) fn parse(text: &str, is_quoted: impl Fn(Term) -> bool) -> Self {
        let (own, pasted) = separate(text);
        let language = Language::of(&own);
        let (written, pasted) = (words::fold(&own), words::fold(&pasted));
        let analyse = |text| (text, Word::new(text, language));
        let written: Vec<_> = ends(words::split(&written), WRITTEN_WORDS).map(analyse).collect();
        let share = |test: fn(&(&str, Word)) -> bool| {
            written.iter().filter(|it| test(it)).count() as f32 / written.len() as f32
        };
        let is_foreign = share(|it| !it.0.is_ascii()) > 0.5
            || (written.len() > 5 && share(|it| it.1.is_stop) < 0.1);
        let mut request = Self {
            language,
            is_foreign,
            written: own,
            words: Vec::new(),
            pairs: Vec::new(),
            phrases: phrases(&written, is_quoted),
        };

        let mut positions = FxHashMap::default();
        let content: Vec<_> = written.iter().filter(|(_, word)| !word.is_stop).collect();
        for (text, word) in &content {
            // People open with what they want, and go on with background.
            let weight = (1.0 / (1.0 + 0.05 * positions.len() as f32)).max(0.4);
            let position = *positions.entry(word.stem).or_insert(request.words.len());
            match request.words.get_mut(position) {
                Some(earlier) => earlier.weight = (earlier.weight * 1.15).min(1.4),
                None => request.words.push(RequestWord {
                    text: (*text).into(),
                    word: word.clone(),
                    weight,
                }),
            }
        }
        for [(first_text, first), (second_text, second)] in content.array_windows() {
            let terms: Vec<_> =
                first.forms().flat_map(|a| second.forms().map(move |b| a.pair(b))).collect();
            if request.pairs.iter().all(|pair| pair.terms[0] != terms[0]) {
                let weight = request.words[positions[&second.stem]].weight.min(1.0);
                request.pairs.push(Passage {
                    text: format!("{first_text} {second_text}"),
                    terms,
                    weight,
                });
            }
        }

        let mut pasted = words::split(&pasted);
        pasted.retain(|text| text.len() > 1 && !text.starts_with(|c: char| c.is_ascii_digit()));
        let mut extra: Vec<_> = ends(pasted, PASTED_WORDS).map(analyse).collect();
        extra.retain(|(_, word)| !word.is_stop && positions.insert(word.stem, 0).is_none());
        let allowance =
            PASTED_SHARE * request.words.iter().map(|it| it.weight).sum::<f32>().max(3.0);
        let weight = PASTED_WEIGHT.min(allowance / extra.len() as f32);
        let extra =
            extra.into_iter().map(|(text, word)| RequestWord { text: text.into(), word, weight });
        request.words.extend(extra);
        request
    }

    pub(crate) fn is_french(&self) -> bool {
        self.language == Language::French
    }
}

fn ends<T>(mut items: Vec<T>, each: usize) -> impl Iterator<Item = T> {
    if items.len() > 2 * each {
        items.drain(each..items.len() - each);
    }
    items.into_iter()
}

fn phrases(written: &[(&str, Word)], is_quoted: impl Fn(Term) -> bool) -> Vec<Passage> {
    let mut phrases: Vec<Passage> = Vec::new();
    for (start, (_, first)) in written.iter().enumerate() {
        let mut term = first.stem;
        for length in PHRASE_WORDS {
            let Some(run) = written.get(start..start + length) else { break };
            term = term.followed_by(run[length - 1].1.stem);
            if is_quoted(term) && phrases.iter().all(|phrase| phrase.terms[0] != term) {
                let text = run.iter().map(|(text, _)| *text).collect::<Vec<_>>().join(" ");
                phrases.push(Passage {
                    text,
                    terms: vec![term],
                    weight: (length - 1).min(4) as f32,
                });
            }
        }
    }
    phrases
}

/// Splits a request into the user's own words and the code or logs pasted among them.
fn separate(text: &str) -> (String, String) {
    let head = text.floor_char_boundary(BYTES);
    let tail = text.ceil_char_boundary(text.len().saturating_sub(BYTES)).max(head);
    let parts = if head == tail { [text, ""] } else { [&text[..head], &text[tail..]] };
    let is_long = lines(text).nth(2).is_some();
    let (mut written, mut pasted) = (String::new(), String::new());
    for part in parts {
        let mut in_fence = false;
        for (_, line) in lines(part) {
            if line.trim_start().starts_with("```") && line.matches("```").count() == 1 {
                in_fence = !in_fence;
            } else if in_fence || (is_long && looks_pasted(line)) {
                pasted.extend([line, " "]);
            } else {
                for chunk in line.split_whitespace() {
                    if looks_like_code(chunk) { &mut pasted } else { &mut written }
                        .extend([chunk, " "]);
                }
            }
        }
    }
    if written.trim().is_empty() { (pasted, written) } else { (written, pasted) }
}

fn looks_pasted(line: &str) -> bool {
    const LEVELS: [&str; 14] = [
        "TRACE",
        "DEBUG",
        "INFO",
        "WARN",
        "WARNING",
        "ERROR",
        "FATAL",
        "error:",
        "warning:",
        "note:",
        "npm",
        "at",
        "File",
        "Traceback",
    ];
    let chunks: Vec<&str> = line.split_whitespace().collect();
    let Some(first) = chunks.first() else { return false };
    let is_list_item =
        matches!(*first, "-" | "*") || (first.len() <= 3 && first.ends_with(['.', ')']));
    let is_time = |chunk: &&str| {
        chunk.contains(':') && chunk.chars().filter(char::is_ascii_digit).count() >= 4
    };
    let is_plain = |chunk: &&&str| {
        let word = chunk.trim_matches(|c: char| ",.;:!?\"()«»“”".contains(c));
        word.chars().all(|c| c.is_alphabetic() || !c.is_ascii() || matches!(c, '\'' | '-'))
    };
    !is_list_item
        && (line.starts_with("  ")
            || line.starts_with(['\t', '[', '{', '<'])
            || LEVELS
                .iter()
                .any(|level| *first == *level || first.strip_suffix(':') == Some(level))
            || chunks.iter().take(3).any(is_time)
            || chunks.iter().filter(is_plain).count() * 5 < chunks.len() * 3)
}

fn looks_like_code(chunk: &str) -> bool {
    let inner =
        chunk.trim_start_matches(['(', '[']).trim_end_matches([')', ']', ',', '.', ';', ':', '?']);
    !inner.contains(savoir_skill::text::is_ideographic)
        && (inner.contains(['(', '[', '{', '}', '=']) || inner.contains("://"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_log_weighs_less_than_the_question_after_it() {
        let log: String =
            (0..5000).map(|n| format!("12:00:01 INFO worker{n} opened the queue\n")).collect();
        let request = Request::parse(&format!("{log}Why is this invoice wrong?"), |_| false);
        let (asked, pasted) = request.words.split_at(2);
        assert_eq!([&asked[0].text, &asked[1].text], ["invoice", "wrong"]);
        let total = |words: &[RequestWord]| words.iter().map(|word| word.weight).sum::<f32>();
        assert!(total(pasted) < total(asked));
    }
}
