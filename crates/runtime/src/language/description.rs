//! Reads a description: what it claims, what it rules out, and the phrases that it quotes.

use super::words::fold;

/// What follows these rules a use out, to the end of the sentence.
const EXCLUSIONS: [&str; 31] = [
    "do not use",
    "don't use",
    "dont use",
    "never use",
    "do not trigger",
    "don't trigger",
    "do not activate",
    "do not invoke",
    "do not load",
    "not for",
    "not intended for",
    "not meant for",
    "not suitable for",
    "not to be used",
    "should not be used",
    "avoid for",
    "avoid using",
    "skip for",
    "skip when",
    "ne pas utiliser",
    "ne pas l'utiliser",
    "ne jamais utiliser",
    "ne pas declencher",
    "ne pas activer",
    "n'utilise pas",
    "n'utilisez pas",
    "ne s'applique pas",
    "ne convient pas",
    "ne sert pas",
    "pas pour",
    "a eviter pour",
];

/// These rule a use out only at the start of a sentence: elsewhere they describe a symptom, as in
/// "use when the build does not start".
const OPENING_EXCLUSIONS: [&str; 5] =
    ["does not", "doesn't", "this skill does not", "ne couvre pas", "ne traite pas"];

/// A description's sentences, folded and sorted into two kinds.
#[derive(Debug, Default)]
pub(crate) struct Clauses {
    pub(crate) claimed: String,
    pub(crate) excluded: String,
}

pub(crate) fn clauses(description: &str) -> Clauses {
    let folded = fold(description).replace("e.g.", "eg").replace("i.e.", "ie").replace('*', "");
    let mut clauses = Clauses::default();
    for sentence in sentences(&folded) {
        let (claimed, excluded) = match exclusion(sentence) {
            Some((start, end)) => (&sentence[..start], &sentence[end..]),
            None if redirects(sentence) => ("", sentence),
            None => (sentence, ""),
        };
        clauses.claimed.extend([claimed, " "]);
        clauses.excluded.extend([excluded, " "]);
    }
    clauses
}

/// A description as written, without the sentences that rule a use out.
pub fn claimed(description: &str) -> String {
    let kept: Vec<&str> =
        sentences(description).filter(|it| clauses(it).excluded.trim().is_empty()).collect();
    if kept.is_empty() { clauses(description).claimed } else { kept.join(" ") }
}

fn sentences(text: &str) -> impl Iterator<Item = &str> {
    // A list of triggers often follows a list of exclusions with no full stop between them.
    let restarts = |at: usize| {
        let opens = ["use when", "use for:", "triggers:", "a utiliser "];
        text[..at].ends_with(['\n', ';'])
            && opens.iter().any(|it| text[at..].trim_start_matches(' ').starts_with(it))
    };
    let mut start = 0;
    let ends = text.char_indices().filter(move |&(at, c)| {
        c.is_whitespace() && (text[..at].ends_with(['.', '!', '?']) || restarts(at + c.len_utf8()))
            || (c == ' ' && restarts(at))
    });
    ends.map(|(at, _)| at).chain([text.len()]).map(move |end| {
        let sentence = &text[start..end];
        start = end;
        sentence.trim()
    })
}

fn exclusion(sentence: &str) -> Option<(usize, usize)> {
    if let Some(marker) = OPENING_EXCLUSIONS.iter().find(|marker| sentence.starts_with(*marker)) {
        return Some((0, marker.len()));
    }
    let stands_alone = |&(start, end): &(usize, usize)| {
        !sentence[..start].ends_with(|c: char| c.is_alphanumeric() || c == '"')
            && !sentence[end..].starts_with(char::is_alphanumeric)
    };
    let found = EXCLUSIONS.iter().flat_map(|marker| sentence.match_indices(marker));
    found.map(|(start, marker)| (start, start + marker.len())).filter(stands_alone).min()
}

/// "For slides, see deck-builder."
fn redirects(sentence: &str) -> bool {
    let points_away = [" see ", ", use ", "→", " voir ", ", utiliser ", ", utilisez "];
    let opens = sentence.starts_with("for ") || sentence.starts_with("pour ");
    (opens
        && points_away.iter().any(|it| sentence.contains(it))
        && !sentence.contains("this skill"))
        || (sentence.contains("use ")
            && sentence.trim_end_matches(['.', ')']).ends_with(" instead"))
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
