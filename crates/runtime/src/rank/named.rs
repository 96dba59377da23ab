//! Finds the skills that a request asks for, turns down or talks about in plain words: "use the pdf
//! skill", "skip the pdf skill", "fix the pdf skill".

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use crate::language::cues::IN_REQUESTS;
use crate::language::words::{self, fold};
use crate::{Runtime, Skill};

/// The most words in a name that is typed with spaces.
const NAME_WORDS: usize = 5;
/// How far after a name the user's verdict on it may stand: "the pdf skill is really no good".
const VERDICT_WORDS: usize = 6;
/// How far before "without" a negation may stand.
const NEGATION_WORDS: usize = 4;
/// Bytes read of a request. People say which skill they want at its start or its end.
const BYTES: usize = 16 << 10;

/// What the user's own words say of the skills.
#[derive(Default)]
pub(crate) struct Naming<'a> {
    /// The first that is asked for. Of namesakes, the nearest.
    pub(crate) asked: Option<Skill<'a>>,
    /// The names of those that are turned down.
    pub(crate) refused: Vec<&'a str>,
    /// The names of those that are only talked about.
    pub(crate) discussed: Vec<&'a str>,
    /// "No skill for this one", or "not that skill".
    pub(crate) nameless_refusal: Option<NamelessRefusal>,
    /// The folded words of the refusals, which say nothing of the task.
    pub(crate) refusing_words: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NamelessRefusal {
    LastLoaded,
    Any,
}

/// What the words so far make of a skill that is named next.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Attitude {
    /// It is asked for, if a word such as "use" comes just before.
    Open,
    /// The sentence is about the skill: "why didn't you use the pdf skill".
    Doubtful,
    /// It is turned down. This lasts to the end of the clause.
    Refusing,
}

impl Attitude {
    /// `words` are those of the clause so far.
    fn after(self, words: &[&str]) -> Self {
        let cues = &*IN_REQUESTS;
        match self {
            Self::Doubtful => self,
            _ if is_complaint(words) => Self::Doubtful,
            _ if cues.insisting.closes(words) || ends_in_double_negation(words) => Self::Open,
            _ if cues.refusing.closes(words) => Self::Refusing,
            Self::Refusing if cues.joining.closes(words) => Self::Open,
            Self::Open if cues.doubting.closes(words) => Self::Doubtful,
            unchanged => unchanged,
        }
    }
}

/// "But you didn't use…".
fn is_complaint(words: &[&str]) -> bool {
    let cues = &*IN_REQUESTS;
    let lead_ins =
        words.iter().take(2).take_while(|it| cues.joining.has(it) || cues.chatter.has(it));
    cues.complaints.opens(&words[lead_ins.count()..])
}

/// "Never edit these without".
fn ends_in_double_negation(words: &[&str]) -> bool {
    let cues = &*IN_REQUESTS;
    let before = words.iter().rev().skip(1).take(NEGATION_WORDS);
    cues.lacking.closes(words)
        && before.take_while(|it| !cues.joining.has(it)).any(|it| cues.negations.has(it))
}

/// One clause, without its articles. A name with hyphens is one word.
struct Clause<'t> {
    /// In lower case. Accents stay, since a skill's name may have some.
    typed: Vec<&'t str>,
    folded: Vec<&'t str>,
    /// The folded words of the next clause, where a verdict may stand.
    next: &'t [String],
}

/// Words of a clause that stand for some skills.
struct Reference<'a> {
    words: Range<usize>,
    skills: Vec<Skill<'a>>,
    /// It is a whole name, and not a word of one.
    is_exact: bool,
}

impl<'a> Naming<'a> {
    /// `written` is the request without what was pasted into it.
    pub(crate) fn read(runtime: &'a Runtime, written: &str) -> Self {
        let mut naming = Self::default();
        let head = written.floor_char_boundary(BYTES);
        let tail = written.ceil_char_boundary(written.len().saturating_sub(BYTES)).max(head);
        let text = [&written[..head], &written[tail..]].concat();
        let text = text.nfc().collect::<String>().to_lowercase();
        for sentence in text.split(['!', '?', ';']).flat_map(|part| part.split(". ")) {
            naming.read_sentence(runtime, sentence);
        }
        // A refusal wins, wherever it stands.
        naming.asked.take_if(|skill| naming.refused.contains(&skill.name()));
        naming
    }

    fn read_sentence(&mut self, runtime: &'a Runtime, sentence: &str) {
        let typed: Vec<Vec<&str>> = sentence.split([',', ':']).map(words_of).collect();
        let folded: Vec<Vec<String>> =
            typed.iter().map(|clause| clause.iter().map(|word| fold(word)).collect()).collect();
        for (number, typed) in typed.into_iter().enumerate() {
            let clause = Clause {
                typed,
                folded: folded[number].iter().map(String::as_str).collect(),
                next: folded.get(number + 1).map_or(&[], Vec::as_slice),
            };
            self.read_clause(runtime, &clause);
        }
    }

    fn read_clause(&mut self, runtime: &'a Runtime, clause: &Clause<'_>) {
        let mut attitude = Attitude::Open;
        for position in 0..clause.folded.len() {
            if IN_REQUESTS.skill_nouns.has(clause.folded[position]) {
                self.read_noun(runtime, clause, position, attitude);
            } else if let Some(reference) = clause.bare_refusal(runtime, position, attitude) {
                self.refuse(clause, &reference);
            }
            attitude = attitude.after(&clause.folded[..=position]);
        }
    }

    /// The word at `noun` is "skill".
    fn read_noun(
        &mut self,
        runtime: &'a Runtime,
        clause: &Clause<'_>,
        noun: usize,
        attitude: Attitude,
    ) {
        let Some(reference) = clause.reference_beside(runtime, noun) else {
            if attitude == Attitude::Refusing {
                self.nameless_refusal = clause.nameless_refusal(noun).or(self.nameless_refusal);
            }
            return;
        };
        let is_asked = reference.is_exact
            && attitude == Attitude::Open
            && IN_REQUESTS.asking.closes(&clause.folded[..reference.words.start]);
        if is_asked {
            self.asked = self.asked.or(reference.skills.into_iter().find(|it| it.is_offered()));
        } else if attitude == Attitude::Refusing || clause.rejects_after(reference.words.end) {
            self.refuse(clause, &reference);
        } else if reference.is_exact {
            self.discussed.extend(reference.skills.iter().map(|skill| skill.name()));
        }
    }

    fn refuse(&mut self, clause: &Clause<'_>, reference: &Reference<'a>) {
        self.refused.extend(reference.skills.iter().map(|skill| skill.name()));
        self.refusing_words.push(clause.folded[reference.words.clone()].join(" "));
    }
}

impl Clause<'_> {
    /// The skills of "pdf skill", "release notes skill" or « compétence pdf », with the noun.
    fn reference_beside<'a>(&self, runtime: &'a Runtime, noun: usize) -> Option<Reference<'a>> {
        for length in (1..=NAME_WORDS).rev() {
            let before = noun.checked_sub(length).map(|start| start..noun);
            let after = Some(noun + 1..noun + 1 + length).filter(|it| it.end <= self.typed.len());
            for name in before.into_iter().chain(after) {
                let skills = named(runtime, &self.typed[name.clone()].join("-"));
                if !skills.is_empty() {
                    return Some(Reference { words: with(name, noun), skills, is_exact: true });
                }
            }
        }
        // People shorten names: "the commit skill" is `git-commit`.
        let mut beside = noun.checked_sub(1).into_iter().chain([noun + 1]);
        beside.find_map(|at| {
            let skills = with_word_in_name(runtime, self.typed.get(at)?);
            let words = with(at..at + 1, noun);
            (!skills.is_empty()).then_some(Reference { words, skills, is_exact: false })
        })
    }

    /// A name with no "skill" beside it is turned down only by the words next to it: "skip
    /// pdf-tools", "pdf-tools is useless". A name that is an ordinary word needs a verb too: "don't
    /// use pdf", and not "no data".
    fn bare_refusal<'a>(
        &self,
        runtime: &'a Runtime,
        position: usize,
        attitude: Attitude,
    ) -> Option<Reference<'a>> {
        let (before, word) = (&self.folded[..position], self.typed[position]);
        let is_refused = attitude == Attitude::Refusing && ends_in_refusal(before);
        let is_turned_down = match word.contains(['-', '$']) {
            true if is_refused => true,
            // "Use pdf-tools to take out page 2" asks for it.
            true => position == 0 && !word.starts_with('$') && self.rejects_after(1),
            false => is_refused && IN_REQUESTS.asking.closes(before),
        };
        let skills = if is_turned_down { named(runtime, word) } else { Vec::new() };
        let words = position..position + 1;
        (!skills.is_empty()).then_some(Reference { words, skills, is_exact: true })
    }

    fn nameless_refusal(&self, noun: usize) -> Option<NamelessRefusal> {
        let (before, cues) = (&self.folded[..noun], &*IN_REQUESTS);
        if cues.pointers.closes(before) {
            Some(NamelessRefusal::LastLoaded)
        } else {
            let is_direct = cues.refusing.closes(before) || cues.asking.closes(before);
            is_direct.then_some(NamelessRefusal::Any)
        }
    }

    /// "The pdf skill is useless here".
    fn rejects_after(&self, end: usize) -> bool {
        let following = self.folded[end..].iter().copied();
        let following = following.chain(self.next.iter().map(String::as_str));
        let verdict = following.take_while(|word| !IN_REQUESTS.joining.has(word));
        IN_REQUESTS.rejecting.is_among(&Vec::from_iter(verdict.take(VERDICT_WORDS)))
    }
}

/// "Skip", "don't use" and "stop suggesting" do. "Don't delete" is about something else.
fn ends_in_refusal(words: &[&str]) -> bool {
    let cues = &*IN_REQUESTS;
    let between = words.iter().rev().take(VERDICT_WORDS);
    let between = between.take_while(|it| cues.asking.has(it) || cues.offering.has(it)).count();
    (0..=between).any(|count| cues.refusing.closes(&words[..words.len() - count]))
}

fn words_of(clause: &str) -> Vec<&str> {
    clause
        .split(|c: char| !c.is_alphanumeric() && !matches!(c, '-' | '_' | '$'))
        .filter(|word| !word.is_empty() && !IN_REQUESTS.articles.has(word))
        .collect()
}

fn with(name: Range<usize>, noun: usize) -> Range<usize> {
    name.start.min(noun)..name.end.max(noun + 1)
}

fn named<'a>(runtime: &'a Runtime, typed: &str) -> Vec<Skill<'a>> {
    let name = typed.trim_start_matches('$');
    let skills: Vec<_> = runtime.named(name).collect();
    if skills.is_empty() { runtime.with_short_name(name).collect() } else { skills }
}

fn with_word_in_name<'a>(runtime: &'a Runtime, word: &str) -> Vec<Skill<'a>> {
    let cues = &*IN_REQUESTS;
    if words::is_stop_word(word) || cues.refusing.has(word) || cues.asking.has(word) {
        return Vec::new();
    }
    let part = format!("-{word}-");
    let skills = runtime.offered().filter(|skill| skill.name().contains(word));
    skills.filter(|skill| format!("-{}-", skill.short_name()).contains(&part)).collect()
}
