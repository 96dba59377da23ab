//! The lists of words that carry a meaning of their own, read from `data/LANGUAGE/`.
//!
//! People mix English and French in one text, so each list holds the words of both.

use std::collections::BTreeMap;
use std::sync::LazyLock;

pub(super) const SKILL_FILES: [&str; 2] =
    [include_str!("../../data/en/skill-cues.toml"), include_str!("../../data/fr/skill-cues.toml")];
const REQUEST_FILES: [&str; 2] = [
    include_str!("../../data/en/request-cues.toml"),
    include_str!("../../data/fr/request-cues.toml"),
];

pub(super) static IN_SKILLS: LazyLock<SkillCues> = LazyLock::new(SkillCues::read);
pub(crate) static IN_REQUESTS: LazyLock<RequestCues> = LazyLock::new(RequestCues::read);

/// How an author says what a skill is for, and what it is not for.
pub(super) struct SkillCues {
    /// What follows one of these is ruled out, to the end of the sentence.
    pub(super) exclusions: Cues,
    /// These rule a use out only at the start of a sentence. Elsewhere they describe a symptom, as
    /// in "use when the build does not start".
    pub(super) opening_exclusions: Cues,
    /// These start a list of uses, which often follows the exclusions with no full stop between.
    pub(super) claim_openings: Cues,
    /// "For slides, see deck-builder" has one of these, then one of `redirects`.
    pub(super) redirect_openings: Cues,
    pub(super) redirects: Cues,
    /// In the heading of a section that says when to use the skill.
    pub(super) usage_headings: Cues,
    /// In the heading of a section that says when not to.
    pub(super) exclusion_headings: Cues,
    /// These part the uses that one sentence rules out, as a comma does.
    pub(super) alternatives: Cues,
}

impl SkillCues {
    fn read() -> Self {
        let mut lists = Lists::read(SKILL_FILES);
        Self {
            exclusions: lists.take("exclusions"),
            opening_exclusions: lists.take("opening-exclusions"),
            claim_openings: lists.take("claim-openings"),
            redirect_openings: lists.take("redirect-openings"),
            redirects: lists.take("redirects"),
            usage_headings: lists.take("usage-headings"),
            exclusion_headings: lists.take("exclusion-headings"),
            alternatives: lists.take("alternatives"),
        }
    }
}

/// What a user does with a turn.
pub(crate) struct RequestCues {
    /// A name counts most beside one of these: "the pdf skill".
    pub(crate) skill_nouns: Cues,
    /// These are passed over between a verb and a name.
    pub(crate) articles: Cues,
    /// "Not that skill" is about the last one loaded.
    pub(crate) pointers: Cues,
    /// Without one of these just before, the request may be about the skill: "fix the pdf skill".
    pub(crate) asking: Cues,
    /// Earlier in its clause, these turn the skill down.
    pub(crate) refusing: Cues,
    /// These may stand between a refusal and a bare name: "stop suggesting pdf-tools".
    pub(crate) offering: Cues,
    /// Just after its name, these turn it down.
    pub(crate) rejecting: Cues,
    /// These undo a refusal: "don't forget to use…".
    pub(crate) insisting: Cues,
    /// Earlier in its clause, these make it neither a request for the skill nor a refusal.
    pub(crate) doubting: Cues,
    /// A clause that opens so regrets that a skill was not used: "you didn't use…".
    pub(crate) complaints: Cues,
    /// One of the first, then one of the second, ask for the skill: "never… without…".
    pub(crate) negations: Cues,
    pub(crate) lacking: Cues,
    /// These start a clause, as a comma does.
    pub(crate) joining: Cues,
    /// These agree to what the assistant said.
    pub(crate) assent: Cues,
    /// These take an assent back: "ok, later".
    pub(crate) dissent: Cues,
    /// These come before the word that a turn really opens with.
    pub(crate) lead_ins: Cues,
    /// The stop words of people who chat.
    pub(crate) chatter: Cues,
    /// These close a piece of work.
    pub(crate) thanks: Cues,
    /// A turn that opens with one of these asks for a fact.
    pub(crate) inquiry: Cues,
    /// Verbs that start a piece of work.
    pub(crate) work: Cues,
    /// These ask for work with any verb.
    pub(crate) wishes: Cues,
    /// These ask for work by telling what is wrong.
    pub(crate) troubles: Cues,
    /// These amend what was just done.
    pub(crate) small_edits: Cues,
    /// These point to the last exchange.
    pub(crate) back_references: Cues,
    /// With these, an assistant offers to do something.
    pub(crate) proposals: Cues,
    /// A program starts an error message with a word that ends so.
    pub(crate) error_labels: Cues,
}

impl RequestCues {
    fn read() -> Self {
        let mut lists = Lists::read(REQUEST_FILES);
        Self {
            skill_nouns: lists.take("skill-nouns"),
            articles: lists.take("articles"),
            pointers: lists.take("pointers"),
            asking: lists.take("asking"),
            refusing: lists.take("refusing"),
            offering: lists.take("offering"),
            rejecting: lists.take("rejecting"),
            insisting: lists.take("insisting"),
            doubting: lists.take("doubting"),
            complaints: lists.take("complaints"),
            negations: lists.take("negations"),
            lacking: lists.take("lacking"),
            joining: lists.take("joining"),
            assent: lists.take("assent"),
            dissent: lists.take("dissent"),
            lead_ins: lists.take("lead-ins"),
            chatter: lists.take("chatter"),
            thanks: lists.take("thanks"),
            inquiry: lists.take("inquiry"),
            work: lists.take("work"),
            wishes: lists.take("wishes"),
            troubles: lists.take("troubles"),
            small_edits: lists.take("small-edits"),
            back_references: lists.take("back-references"),
            proposals: lists.take("proposals"),
            error_labels: lists.take("error-labels"),
        }
    }
}

/// One list. Its methods take folded text.
pub(crate) struct Cues(Vec<String>);

impl Cues {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub(crate) fn has(&self, word: &str) -> bool {
        self.iter().any(|cue| is_word(cue, word))
    }

    pub(crate) fn is_in(&self, text: &str) -> bool {
        self.iter().any(|cue| text.contains(cue))
    }

    /// Whether `words` start with a cue, which may have several words.
    pub(crate) fn opens(&self, words: &[&str]) -> bool {
        let Some(first) = words.first().and_then(|word| word.as_bytes().first()) else {
            return false;
        };
        let mut possible = self.iter().filter(|cue| cue.as_bytes().first() == Some(first));
        possible.any(|cue| is_phrase(cue.split(' '), words.iter()))
    }

    pub(crate) fn closes(&self, words: &[&str]) -> bool {
        self.iter().any(|cue| is_phrase(cue.rsplit(' '), words.iter().rev()))
    }

    pub(crate) fn is_among(&self, words: &[&str]) -> bool {
        (0..words.len()).any(|start| self.opens(&words[start..]))
    }

    /// The cue that `text` starts with.
    pub(crate) fn opening(&self, text: &str) -> Option<&str> {
        self.iter().find(|cue| text.starts_with(cue))
    }
}

/// A last `*` stands for any ending.
fn is_word(cue: &str, word: &str) -> bool {
    cue.strip_suffix('*').map_or(cue == word, |start| word.starts_with(start))
}

fn is_phrase<'a>(
    mut cue: impl Iterator<Item = &'a str>,
    mut words: impl Iterator<Item = &'a &'a str>,
) -> bool {
    cue.all(|part| words.next().is_some_and(|word| is_word(part, word)))
}

/// The lists of every language, by name. The files are built in, and a test reads them all.
struct Lists(BTreeMap<String, Vec<String>>);

impl Lists {
    fn read(files: [&str; 2]) -> Self {
        let mut merged: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for file in files {
            let lists: BTreeMap<String, Vec<String>> =
                toml_edit::de::from_str(file).expect("a file of cues holds lists of texts");
            for (name, cues) in lists {
                merged.entry(name).or_default().extend(cues);
            }
        }
        Self(merged)
    }

    fn take(&mut self, name: &str) -> Cues {
        Cues(self.0.remove(name).expect("every list of cues is in the files"))
    }
}

#[cfg(test)]
mod tests {
    use savoir_skill::text::fold;

    use super::*;

    #[test]
    fn both_languages_have_every_list_and_every_cue_is_folded() {
        let _ = (SkillCues::read(), RequestCues::read());
        for files in [SKILL_FILES, REQUEST_FILES] {
            let [english, french] = files.map(|file| Lists::read([file, ""]).0);
            assert_eq!(Vec::from_iter(english.keys()), Vec::from_iter(french.keys()));
            for cue in english.values().chain(french.values()).flatten() {
                assert_eq!(*cue, fold(cue));
            }
        }
    }
}
