//! The weighted words of a request. What the user wrote counts for more than what they pasted.

use rustc_hash::FxHashMap;

use super::cues::IN_REQUESTS;
use super::prompt::Prompt;
use super::words::{self, Language, Word};
use super::{PHRASE_WORDS, Term};

/// Words read from each end of the written text, and from each end of the pasted text.
const WRITTEN_WORDS: usize = 150;
const PASTED_WORDS: usize = 30;
/// The weight of a pasted word, and of all of them against the written ones.
const PASTED_WEIGHT: f32 = 0.5;
const PASTED_SHARE: f32 = 0.4;

#[derive(Clone)]
pub(crate) struct RequestWord {
    /// Folded.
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

/// Two words with only stop words between them.
pub(crate) struct Pair {
    /// Their positions in [`Request::words`].
    pub(crate) words: [usize; 2],
    pub(crate) passage: Passage,
}

pub(crate) struct Request {
    pub(crate) language: Language,
    /// It seems to be in neither English nor French.
    pub(crate) is_foreign: bool,
    /// How many words were written, stop words included.
    pub(crate) length: usize,
    /// Each distinct word but the stop words: the written ones, then the pasted ones.
    pub(crate) words: Vec<RequestWord>,
    pub(crate) pairs: Vec<Pair>,
    /// Every run of words that a skill quotes, weighted by its length.
    pub(crate) phrases: Vec<Passage>,
    /// The position in `words` of each stem. Once pasted words are added, only the keys count.
    positions: FxHashMap<Term, usize>,
}

impl Request {
    /// `is_held` says whether any skill holds a term.
    pub(crate) fn parse(prompt: &Prompt, is_held: impl Fn(Term) -> bool) -> Self {
        // With nothing written, what was pasted is all that there is to rank by.
        let (written, pasted) = match prompt.written.trim() {
            "" => (prompt.pasted.as_str(), ""),
            written => (written, prompt.pasted.as_str()),
        };
        let language = Language::of(written);
        let folded = words::fold(written);
        let mut typed = analyse(both_ends(words::split(&folded), WRITTEN_WORDS), language);
        join_compounds(&mut typed, &is_held);
        let mut request = Self {
            language,
            is_foreign: seems_foreign(&typed),
            length: typed.len(),
            words: Vec::new(),
            pairs: Vec::new(),
            phrases: phrases(&typed, is_held),
            positions: FxHashMap::default(),
        };
        typed.retain(|it| !it.word.is_stop && !IN_REQUESTS.chatter.has(&it.text));
        typed.iter().for_each(|word| request.add_written(word));
        typed.array_windows().for_each(|[first, second]| request.add_pair(first, second));
        request.add_pasted(pasted);
        request
    }

    pub(crate) fn is_french(&self) -> bool {
        self.language == Language::French
    }

    fn add_written(&mut self, typed: &RequestWord) {
        if let Some(&position) = self.positions.get(&typed.word.stem) {
            let earlier = &mut self.words[position];
            earlier.weight = (earlier.weight * 1.15).min(1.4);
            return;
        }
        // People open with what they want, and go on with background.
        let weight = (1.0 / (1.0 + 0.05 * self.words.len() as f32)).max(0.4);
        self.positions.insert(typed.word.stem, self.words.len());
        self.words.push(RequestWord { weight, ..typed.clone() });
    }

    fn add_pair(&mut self, first: &RequestWord, second: &RequestWord) {
        let terms: Vec<Term> =
            first.word.forms().flat_map(|a| second.word.forms().map(move |b| a.pair(b))).collect();
        if self.pairs.iter().any(|pair| pair.passage.terms[0] == terms[0]) {
            return;
        }
        let words = [first, second].map(|it| self.positions[&it.word.stem]);
        let weight = self.words[words[1]].weight.min(1.0);
        let text = format!("{} {}", first.text, second.text);
        self.pairs.push(Pair { words, passage: Passage { text, terms, weight } });
    }

    fn add_pasted(&mut self, pasted: &str) {
        let folded = words::fold(pasted);
        let mut texts = words::split(&folded);
        texts.retain(|text| text.len() > 1 && !text.starts_with(|c: char| c.is_ascii_digit()));
        let mut new = analyse(both_ends(texts, PASTED_WORDS), self.language);
        new.retain(|it| !it.word.is_stop && self.positions.insert(it.word.stem, 0).is_none());
        let written_weight: f32 = self.words.iter().map(|it| it.weight).sum();
        let weight = PASTED_WEIGHT.min(PASTED_SHARE * written_weight.max(3.0) / new.len() as f32);
        self.words.extend(new.into_iter().map(|word| RequestWord { weight, ..word }));
    }
}

fn analyse(texts: Vec<&str>, language: Language) -> Vec<RequestWord> {
    let words = texts.into_iter().map(|text| RequestWord {
        text: text.into(),
        word: Word::new(text, language).with_synonyms(text),
        weight: 1.0,
    });
    words.collect()
}

fn both_ends(mut texts: Vec<&str>, each: usize) -> Vec<&str> {
    if texts.len() > 2 * each {
        texts.drain(each..texts.len() - each);
    }
    texts
}

/// Lets "post-mortem" and "set up" meet `postmortem` and `setup`, where a skill spells them so.
fn join_compounds(typed: &mut [RequestWord], is_held: impl Fn(Term) -> bool) {
    for second in 1..typed.len() {
        let parts = [&typed[second - 1], &typed[second]];
        if parts.iter().any(|part| part.text.len() < 2) || parts[0].word.is_stop {
            continue;
        }
        let joined =
            Term::stem(&words::english_stem(&format!("{}{}", parts[0].text, parts[1].text)));
        if is_held(joined.in_summary()) {
            typed[second - 1].word.synonyms.push(joined);
        }
    }
}

/// Mostly another script, or a sentence with hardly a stop word of English or French.
fn seems_foreign(typed: &[RequestWord]) -> bool {
    let in_other_script = typed.iter().filter(|it| !it.text.is_ascii()).count();
    let stop_words = typed.iter().filter(|it| it.word.is_stop).count();
    in_other_script * 2 > typed.len() || (typed.len() > 5 && stop_words * 10 < typed.len())
}

fn phrases(typed: &[RequestWord], is_quoted: impl Fn(Term) -> bool) -> Vec<Passage> {
    let mut phrases: Vec<Passage> = Vec::new();
    for (start, first) in typed.iter().enumerate() {
        let mut term = first.word.stem;
        for length in PHRASE_WORDS {
            let Some(run) = typed.get(start..start + length) else { break };
            term = term.followed_by(run[length - 1].word.stem);
            if is_quoted(term) && phrases.iter().all(|phrase| phrase.terms[0] != term) {
                let text = run.iter().map(|it| it.text.as_str()).collect::<Vec<_>>().join(" ");
                let weight = (length - 1).min(4) as f32;
                phrases.push(Passage { text, terms: vec![term], weight });
            }
        }
    }
    phrases
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_log_weighs_less_than_the_question_after_it() {
        let log: String =
            (0..5000).map(|n| format!("12:00:01 INFO worker{n} opened the queue\n")).collect();
        let prompt = Prompt::split(&format!("{log}Why is this invoice wrong?"));
        let request = Request::parse(&prompt, |_| false);
        let (asked, pasted) = request.words.split_at(2);
        assert_eq!([&asked[0].text, &asked[1].text], ["invoice", "wrong"]);
        let total = |words: &[RequestWord]| words.iter().map(|word| word.weight).sum::<f32>();
        assert!(total(pasted) < total(asked));
    }
}
