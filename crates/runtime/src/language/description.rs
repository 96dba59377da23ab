//! Reads a description: what it claims, what it rules out, and the phrases that it quotes.

use super::cues::IN_SKILLS;
use super::words::fold;

/// A description's sentences, folded and sorted into two kinds.
#[derive(Debug, Default)]
pub(crate) struct Clauses {
    pub(crate) claimed: String,
    pub(crate) excluded: String,
}

impl Clauses {
    /// Each use that is ruled out: "Redis" and "MongoDB" of "Not for Redis or MongoDB (see nosql)".
    pub(super) fn excluded_items(&self) -> impl Iterator<Item = &str> {
        // What stands in brackets or after a dash is an aside, such as the skill to use instead.
        let asides =
            self.excluded.split(['\n', ')']).filter_map(|it| it.split(['(', '—', '→']).next());
        asides.flat_map(|it| it.split([',', ';', ':'])).flat_map(alternatives)
    }
}

/// The parts of a text between words such as "or".
fn alternatives(text: &str) -> Vec<&str> {
    let mut parts = vec![text];
    for cue in IN_SKILLS.alternatives.iter().map(|cue| format!(" {cue} ")) {
        parts = parts.into_iter().flat_map(|part| part.split(cue.as_str())).collect();
    }
    parts
}

pub(crate) fn clauses(description: &str) -> Clauses {
    let mut clauses = Clauses::default();
    let mut reader = Reader::default();
    for sentence in sentences(&normalised(description)) {
        let (claimed, excluded) = reader.split(sentence);
        clauses.claimed.extend([claimed, " "]);
        clauses.excluded.extend([excluded, "\n"]);
    }
    clauses
}

/// A description as written, without the sentences that rule a use out.
pub(crate) fn claimed(description: &str) -> String {
    let mut reader = Reader::default();
    let kept: Vec<&str> = sentences(description)
        .filter(|sentence| reader.split(&normalised(sentence)).1.trim().is_empty())
        .collect();
    if kept.is_empty() { clauses(description).claimed } else { kept.join(" ") }
}

/// Folded, with no full stop that ends no sentence, and no mark of emphasis.
fn normalised(text: &str) -> String {
    fold(text).replace("e.g.", "eg").replace("i.e.", "ie").replace("\n* ", "\n- ").replace('*', "")
}

/// Reads the sentences of a description in order.
#[derive(Default)]
struct Reader {
    /// A list of uses that are ruled out has begun.
    is_in_list: bool,
}

impl Reader {
    /// What a sentence claims, and what it rules out.
    fn split<'a>(&mut self, sentence: &'a str) -> (&'a str, &'a str) {
        if self.is_in_list && sentence.starts_with(['-', '•']) {
            return ("", sentence);
        }
        self.is_in_list = false;
        match exclusion(sentence) {
            Some((start, end)) => {
                self.is_in_list = sentence[end..].contains(':');
                (&sentence[..start], &sentence[end..])
            }
            None if redirects(sentence) => ("", sentence),
            None => (sentence, ""),
        }
    }
}

pub(super) fn first_sentence(description: &str) -> &str {
    sentences(description).next().unwrap_or_default()
}

/// The words of a sentence that have a capital, but for its first.
pub(super) fn proper_nouns(sentence: &str) -> impl Iterator<Item = &str> {
    sentence.split_whitespace().skip(1).filter(|word| word.contains(char::is_uppercase))
}

fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = text.char_indices().filter(|&(at, c)| ends_a_sentence(text, at, c));
    ends.map(|(at, _)| at).chain([text.len()]).map(move |end| {
        let sentence = &text[start..end];
        start = end;
        sentence.trim()
    })
}

/// Whether `c`, which is at `at`, is the blank between two sentences.
fn ends_a_sentence(text: &str, at: usize, c: char) -> bool {
    c.is_whitespace()
        && (text[..at].ends_with(['.', '!', '?'])
            || starts_a_claim(text, at + c.len_utf8())
            || (c == ' ' && starts_a_claim(text, at)))
}

fn starts_a_claim(text: &str, at: usize) -> bool {
    text[..at].ends_with(['\n', ';'])
        && IN_SKILLS.claim_openings.opening(text[at..].trim_start_matches(' ')).is_some()
}

/// The start and the end of the first words in a sentence that rule a use out.
fn exclusion(sentence: &str) -> Option<(usize, usize)> {
    if let Some(cue) = IN_SKILLS.opening_exclusions.opening(sentence) {
        return Some((0, cue.len()));
    }
    let found = IN_SKILLS.exclusions.iter().flat_map(|cue| sentence.match_indices(cue));
    let spans = found.map(|(start, cue)| (start, start + cue.len()));
    spans.filter(|(start, end)| stands_alone(sentence, *start, *end)).min()
}

/// Part of a longer word, or the start of a quoted request, is no cue.
fn stands_alone(sentence: &str, start: usize, end: usize) -> bool {
    !sentence[..start].ends_with(|c: char| c.is_alphanumeric() || c == '"')
        && !sentence[end..].starts_with(char::is_alphanumeric)
}

/// "For slides, see deck-builder", or "Use deck-builder instead".
fn redirects(sentence: &str) -> bool {
    let points_away = IN_SKILLS.redirect_openings.opening(sentence).is_some()
        && IN_SKILLS.redirects.is_in(sentence)
        && !sentence.contains("this skill");
    let names_a_substitute =
        sentence.contains("use ") && sentence.trim_end_matches(['.', ')']).ends_with(" instead");
    points_away || names_a_substitute
}

/// The passages between quotation marks.
pub(crate) fn quoted(text: &str) -> Vec<&str> {
    let mut passages = Vec::new();
    let mut open: Option<(usize, char)> = None;
    for (at, c) in text.char_indices() {
        let after = at + c.len_utf8();
        // An apostrophe has a letter on both sides.
        let letter_before = text[..at].ends_with(char::is_alphanumeric);
        let letter_after = text[after..].starts_with(char::is_alphanumeric);
        match (open, c) {
            (Some((start, closing)), _) if c == closing && !(c == '\'' && letter_after) => {
                passages.push(&text[start..at]);
                open = None;
            }
            (None, '"') => open = Some((after, '"')),
            (None, '“') => open = Some((after, '”')),
            (None, '«') => open = Some((after, '»')),
            (None, '\'' | '‘') if !letter_before => open = Some((after, '\'')),
            _ => {}
        }
    }
    passages
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exclusions_end_with_their_sentence() {
        for (description, claimed, excluded) in [
            ("Branches. Do NOT use for rebases. Tags.", "branches. tags.", "for rebases."),
            ("Factures, mais pas pour les devis.", "factures, mais", "les devis."),
            ("Ads. For emails, see mailer.", "ads.", "for emails, see mailer."),
            ("Not for: logs\nUse when: metrics", "use when: metrics", ": logs"),
            ("SQL. Out of scope:\n- Redis.\n- Kafka. Fast.", "sql. fast.", ": - redis. - kafka."),
            ("Use when it does not start.", "use when it does not start.", ""),
            ("Cannot format dates.", "cannot format dates.", ""),
        ] {
            let clauses = clauses(description);
            let tidy = savoir_skill::text::one_line;
            assert_eq!(
                (tidy(&clauses.claimed), tidy(&clauses.excluded)),
                (claimed.into(), excluded.into())
            );
        }
    }

    #[test]
    fn apostrophes_are_not_quotation_marks() {
        assert_eq!(
            quoted("l'ami dit « c'est ça », 'it's on' or \"go\""),
            [" c'est ça ", "it's on", "go"]
        );
    }
}
