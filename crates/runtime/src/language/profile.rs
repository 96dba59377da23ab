//! The weighted terms of one skill: BM25F over its name, its description and parts of its body.
//!
//! Lengths are compared with fixed averages and not with the other skills, so that a skill's terms
//! depend on its own text alone. That is what lets the index change one skill at a time.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use savoir_skill::Document;
use savoir_skill::text::lines;

use super::cues::IN_SKILLS;
use super::outline::Outline;
pub(crate) use super::words::Lexicon;
use super::words::{self, Language, Word};
use super::{PHRASE_WORDS, Term, description};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Field {
    Name,
    Description,
    Heading,
    /// A "When to use" section.
    Usage,
    /// The first words of the body.
    Lead,
    Prose,
    Code,
}

const FIELDS: usize = 7;
const LEAD_WORDS: usize = 60;
const USAGE_WORDS: usize = 250;
pub(crate) const SATURATION: f32 = 1.2;
const PAIR_IN_BODY: f32 = 0.4;
const TRANSLATION: f32 = 0.7;

/// How strongly a skill holds a term.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Strength {
    /// In hundredths; about 100 for one mention in the description.
    pub(crate) impact: u8,
    /// The term is in the name or the description, which the model reads.
    pub(crate) in_summary: bool,
}

pub(crate) struct Profile {
    pub(crate) terms: Vec<(Term, Strength)>,
    /// So many come first, and stand for one word each.
    pub(crate) single_words: usize,
    pub(crate) outline: Outline,
}

#[derive(Default)]
struct Counts {
    words: FxHashMap<Term, [f32; FIELDS]>,
    lengths: [usize; FIELDS],
    /// Pairs, prefixes and phrases.
    others: FxHashMap<Term, f32>,
    previous: Option<Term>,
}

pub(crate) fn profile(name: &str, summary: &str, body: &str, lexicon: &mut Lexicon) -> Profile {
    let language = Language::of(summary);
    let clauses = description::clauses(summary);
    let mut counts = Counts::default();
    let mut outline = Outline::of_summary(name, summary, language, lexicon);
    counts.words.reserve((body.len() / 16).min(4096));

    lexicon.for_each(name, language, |word| counts.add(word, Field::Name));
    counts.previous = None;
    lexicon.for_each(&clauses.claimed, language, |word| counts.add(word, Field::Description));
    for compound in compounds(name).chain(compounds(&clauses.claimed)) {
        lexicon.for_each(&compound, language, |word| counts.add_compound(word));
    }
    for phrase in description::quoted(&clauses.claimed) {
        let mut stems = Vec::new();
        lexicon.for_each(phrase, language, |word| stems.push(word.stem));
        if PHRASE_WORDS.contains(&stems.len()) {
            counts
                .others
                .extend(stems.into_iter().reduce(Term::followed_by).map(|term| (term, 1.0)));
        }
    }
    let body_language = Language::of(&body[..body.floor_char_boundary(1000)]);
    for (field, line) in fields(body) {
        counts.previous = None;
        lexicon.for_each(line, body_language, |word| {
            counts.add(word, field);
            if field != Field::Code && !word.is_stop {
                outline.add_body_word(word.native);
            }
        });
        outline.end_line();
    }
    outline.add_exclusions(&clauses, language, lexicon, |word| counts.claims(word));
    lexicon.for_each(&clauses.excluded, language, |word| counts.exclude(word));
    outline.description_words = counts.lengths[Field::Description as usize] as u32;
    outline.body_words = counts.lengths[Field::Heading as usize..].iter().sum::<usize>() as u32;
    Profile { single_words: counts.words.len(), terms: counts.finish(), outline }
}

/// "post-mortem" as "postmortem", which is how others type it.
fn compounds(text: &str) -> impl Iterator<Item = String> {
    let runs = text.split(|c: char| !c.is_alphanumeric() && c != '-');
    runs.filter(|run| run.trim_matches('-').matches('-').count() == 1)
        .map(|run| run.replace('-', ""))
}

/// The stems in a skill, for counting how common each one is among skills.
pub fn vocabulary(document: &Document) -> BTreeSet<String> {
    let text = format!("{} {}", document.field("description").unwrap_or_default(), document.body());
    let folded = words::fold(&text);
    let distinct: BTreeSet<&str> = words::split(&folded).into_iter().collect();
    distinct.into_iter().map(words::english_stem).collect()
}

/// Each line of a body with its field. "When not to use" sections are left out.
fn fields(body: &str) -> impl Iterator<Item = (Field, &str)> {
    let mut section = Some(Field::Prose);
    let mut in_code = false;
    lines(body).filter_map(move |(_, line)| {
        let line = line.trim();
        if line.starts_with("```") || line.starts_with("~~~") {
            in_code = !in_code;
            None
        } else if in_code {
            Some((Field::Code, line))
        } else if line.starts_with('#') {
            section = section_under(&words::fold(line));
            Some((Field::Heading, line))
        } else {
            Some((section?, line))
        }
    })
}

fn section_under(heading: &str) -> Option<Field> {
    if IN_SKILLS.exclusion_headings.is_in(heading) {
        None
    } else if IN_SKILLS.usage_headings.is_in(heading) {
        Some(Field::Usage)
    } else {
        Some(Field::Prose)
    }
}

impl Counts {
    fn add(&mut self, word: &Word, field: Field) {
        if word.is_stop {
            return;
        }
        let field = match field {
            Field::Prose if self.lengths[Field::Lead as usize] < LEAD_WORDS => Field::Lead,
            Field::Usage if self.lengths[Field::Usage as usize] >= USAGE_WORDS => Field::Prose,
            other => other,
        };
        self.lengths[field as usize] += 1;
        for form in word.forms() {
            let share = if word.translations.contains(&form) { TRANSLATION } else { 1.0 };
            self.words.entry(form).or_default()[field as usize] += share;
        }
        let mut count = |term, amount| *self.others.entry(term).or_default() += amount;
        let in_summary = matches!(field, Field::Name | Field::Description);
        if let Some(prefix) = word.prefix.filter(|_| in_summary) {
            count(prefix, 1.0);
        }
        if in_summary {
            count(word.stem.in_summary(), 1.0);
        }
        if let Some(previous) = self.previous.replace(word.native)
            && !matches!(field, Field::Prose | Field::Code)
        {
            count(previous.pair(word.native), if in_summary { 1.0 } else { PAIR_IN_BODY });
        }
    }

    /// It adds nothing to the description's length, since its two parts are counted.
    fn add_compound(&mut self, word: &Word) {
        self.words.entry(word.stem).or_default()[Field::Description as usize] += 1.0;
    }

    fn claims(&self, word: &Word) -> bool {
        word.forms().any(|form| self.words.get(&form).is_some_and(in_summary))
    }

    /// A word that the description also claims is not ruled out: "Git" in "Git branches, not Git
    /// setup". Any other stops counting for the skill, even where the body has it.
    fn exclude(&mut self, word: &Word) {
        if !word.is_stop && !self.claims(word) {
            for form in word.forms() {
                self.words.remove(&form);
                self.others.insert(form.excluded(), 1.0);
            }
        }
    }

    fn finish(self) -> Vec<(Term, Strength)> {
        let name = self.length_factor(Field::Name..=Field::Name, 3.0, 0.3);
        let description = self.length_factor(Field::Description..=Field::Description, 35.0, 0.5);
        let body = self.length_factor(Field::Heading..=Field::Code, 950.0, 0.75);
        let mut weights = [0.0; FIELDS];
        for (field, weight) in [
            (Field::Name, name),
            (Field::Description, description),
            (Field::Heading, 0.2 * body),
            (Field::Usage, 0.6),
            (Field::Lead, 0.25),
            (Field::Prose, 0.14 * body),
            (Field::Code, 0.05 * body),
        ] {
            weights[field as usize] = weight;
        }
        let words = self.words.iter().map(|(term, counts)| {
            let frequency = counts.iter().zip(weights).map(|(count, weight)| count * weight).sum();
            (*term, Strength { impact: impact(frequency), in_summary: in_summary(counts) })
        });
        let others = self.others.iter().map(|(term, frequency)| {
            (*term, Strength { impact: impact(*frequency), in_summary: false })
        });
        words.chain(others).collect()
    }

    /// BM25's correction for length: below 1 when these fields have more words than `average`.
    /// `strength`, from 0 to 1, says how much that matters.
    fn length_factor(&self, fields: RangeInclusive<Field>, average: f32, strength: f32) -> f32 {
        let lengths = &self.lengths[*fields.start() as usize..=*fields.end() as usize];
        1.0 / (1.0 - strength + strength * lengths.iter().sum::<usize>() as f32 / average)
    }
}

/// BM25's saturation, in hundredths: each further mention adds less.
fn impact(frequency: f32) -> u8 {
    (100.0 * frequency * (SATURATION + 1.0) / (frequency + SATURATION)).round().max(1.0) as u8
}

fn in_summary(counts: &[f32; FIELDS]) -> bool {
    counts[Field::Name as usize] + counts[Field::Description as usize] > 0.0
}
