//! What is measured of each candidate. `bench/fit` gives each signal its weights, by name.
//!
//! To add a signal, return it from one of the functions below, and fit again.

use super::body::BodyReader;
use super::query::Hit;
use super::shortlist::{Candidate, softened};
use super::situation::{Agreement, Situation};
use super::weights::Signal;
use super::{EvidenceKind, rarity};
use crate::Skill;
use crate::language::Term;
use crate::technology::Technologies;

/// A word this rare is the name of something: a product, a vendor, a format.
const NAME_RARITY: f32 = 3.0;

/// The signals of each candidate. Those that are the same for all are in [`of_turn`].
pub(super) fn of_candidates(situation: &Situation<'_>, all: &[Candidate<'_>]) -> Vec<Vec<Signal>> {
    let hits: Vec<Vec<Hit<'_>>> = all.iter().map(|it| situation.asked.hits(it.skill)).collect();
    let field = Field::new(situation, all, &hits);
    let signals = all.iter().zip(&hits).map(|(candidate, hits)| {
        let mut signals = field.words(candidate, hits);
        signals.extend(field.body(candidate.skill));
        signals.extend(field.name(candidate.skill));
        signals.extend(field.context(candidate));
        signals.extend(field.subject(candidate.skill));
        signals.extend(field.meaning(candidate.skill));
        signals
    });
    signals.collect()
}

/// What the turn is, whatever the skill.
pub(super) fn of_turn(situation: &Situation<'_>) -> Vec<Signal> {
    let Situation { intent, agreement, asked, .. } = situation;
    let importance: f32 = asked.importance.iter().sum();
    // Past a few thousand skills, more of them say nothing new.
    let pool_size = situation.runtime.pool.members.len().clamp(3, 2000) as f32;
    // In a long request, the words of a small edit or of thanks are part of the work.
    let brevity = 10.0 / (10.0 + importance);
    vec![
        ("constant", 1.0),
        ("length", importance.ln_1p()),
        ("pool-size", pool_size.ln()),
        // Among a handful of skills, one always leads, and seldom is it the one for the job.
        ("few-skills", 8.0 / (8.0 + pool_size)),
        ("french", f32::from(asked.request.is_french())),
        ("later-turn", f32::from(!situation.is_first_turn)),
        ("has-paste", f32::from(situation.has_paste)),
        ("has-work", f32::from(intent.has_work)),
        ("opens-with-work", f32::from(intent.opens_with_work)),
        ("has-wish", f32::from(intent.has_wish)),
        ("has-trouble", f32::from(intent.has_trouble)),
        ("opens-with-inquiry", f32::from(intent.opens_with_inquiry)),
        ("small-edit", f32::from(intent.has_small_edit) * brevity),
        ("thanks", f32::from(intent.has_thanks) * brevity),
        ("has-dissent", f32::from(intent.has_dissent)),
        ("agrees-to-proposal", f32::from(*agreement == Agreement::ToProposal)),
        ("agrees-to-statement", f32::from(*agreement == Agreement::ToStatement)),
    ]
}

/// The most that the request holds of one use that the skill rules out, from 0 to 1.
pub(super) fn excluded_share(situation: &Situation<'_>, skill: Skill<'_>) -> f32 {
    let shares = skill.outline().exclusions.iter().map(|stems| {
        let (mut asked, mut all) = (0.0, 0.0);
        for term in stems.iter().map(|stem| Term(stem.to_native())) {
            let rarity = rarity::in_general(term);
            all += rarity;
            asked += if situation.asked_terms.contains(&term) { rarity } else { 0.0 };
        }
        // A common word alone, such as "files", rules nothing out.
        asked / all.max(NAME_RARITY)
    });
    shares.fold(0.0, f32::max)
}

/// The candidates of one turn, which some signals compare with each other.
struct Field<'s> {
    situation: &'s Situation<'s>,
    body: BodyReader<'s>,
    /// The importance of all the request's words.
    importance: f32,
    /// Sums over the request's words are divided by this, so that its length matters less.
    scale: f32,
    best_score: f32,
    best_closeness: f32,
    /// For each word of the request, how many candidates have it in their name or description.
    in_summaries: Vec<f32>,
}

impl<'s> Field<'s> {
    fn new(situation: &'s Situation<'s>, all: &[Candidate<'_>], hits: &[Vec<Hit<'_>>]) -> Self {
        let importance: f32 = situation.asked.importance.iter().sum();
        let mut in_summaries = vec![0.0; situation.asked.importance.len()];
        for hit in hits.iter().flatten().filter(|hit| hit.kind == EvidenceKind::Summary) {
            hit.clue.word.into_iter().for_each(|word| in_summaries[word] += 1.0);
        }
        let closeness = all.iter().filter_map(|it| situation.closeness_of(it.skill));
        Self {
            situation,
            body: BodyReader::new(&situation.asked),
            importance,
            scale: (3.0 + importance).sqrt(),
            best_score: all.iter().map(|it| it.score).fold(0.1, f32::max),
            best_closeness: closeness.fold(0.0, f32::max),
            in_summaries,
        }
    }

    /// How much of the request the skill holds.
    fn words(&self, candidate: &Candidate<'_>, hits: &[Hit<'_>]) -> Vec<Signal> {
        let asked = &self.situation.asked;
        let mut by_word = vec![0.0_f32; asked.importance.len()];
        let mut distinctive = 0.0;
        for hit in hits {
            let Some(word) = hit.clue.word else { continue };
            by_word[word] += hit.score.max(0.0);
            if hit.kind == EvidenceKind::Summary {
                let rarity_here = (31.0 / (1.0 + self.in_summaries[word])).ln();
                distinctive += asked.request.words[word].weight * rarity_here;
            }
        }
        let held = by_word.iter().zip(&asked.importance).filter(|(score, _)| **score > 0.0);
        let held: f32 = held.map(|(_, importance)| importance).sum();
        let strongest = by_word.iter().copied().fold(0.0, f32::max);
        let total = hits.iter().map(|hit| hit.score).sum::<f32>().max(0.0);
        vec![
            ("score-ratio", candidate.score / self.best_score),
            ("score", total.ln_1p()),
            // One rare word shared by chance can top the ranking alone.
            ("breadth", (total - strongest).max(0.0).ln_1p()),
            ("strongest-word", strongest / self.scale),
            ("words-held", held / self.scale),
            ("words-missed", (self.importance - held).max(0.0).ln_1p()),
            ("distinctive-words", distinctive / self.scale),
            ("phrases", sum_of(hits, EvidenceKind::Phrase).ln_1p()),
        ]
    }

    fn body(&self, skill: Skill<'_>) -> [Signal; 4] {
        let (fit, outline) = (self.body.read(skill), skill.outline());
        [
            ("best-line", fit.best_line / self.scale),
            ("body-pairs", fit.pairs / self.scale),
            // A long text shares words with more requests than it is for.
            ("body-length", (50.0 + outline.body_words.to_native() as f32).ln() - 6.5),
            ("description-length", (outline.description_words.to_native() as f32).ln_1p() - 3.5),
        ]
    }

    /// A name is the shortest account of a skill. Each of its words should come from somewhere.
    fn name(&self, skill: Skill<'_>) -> [Signal; 6] {
        let Situation { asked_terms, recent_terms, project_terms, .. } = self.situation;
        let (mut asked, mut in_project, mut recent, mut unsaid) = (0.0, 0.0, 0.0, 0.0);
        for forms in skill.outline().name.iter() {
            let terms = forms.iter().map(|form| Term(form.to_native()));
            let rarity = terms.clone().next().map_or(0.0, rarity::in_general);
            if terms.clone().any(|term| asked_terms.contains(&term)) {
                asked += rarity;
            } else if terms.clone().any(|term| project_terms.contains_key(&term)) {
                in_project += rarity;
            } else if terms.clone().any(|term| recent_terms.contains(&term)) {
                recent += rarity;
            } else {
                unsaid += rarity;
            }
        }
        let whole = (asked + in_project + recent + unsaid).max(0.1);
        [
            ("name-asked", asked / whole),
            ("name-has-asked-word", f32::from(asked > 0.0)),
            ("share-in-name", asked.min(self.importance) / (self.importance + 1.0)),
            ("name-in-project", in_project / whole),
            ("name-in-recent", recent / whole),
            ("name-unsaid", (unsaid / NAME_RARITY).ln_1p()),
        ]
    }

    fn context(&self, candidate: &Candidate<'_>) -> [Signal; 3] {
        // The more a request says itself, the less the exchange before it matters: a new subject
        // drops the old one.
        let reliance = 10.0 / (10.0 + self.importance);
        let recent = softened(candidate.recent) * reliance;
        [
            ("recent", recent),
            ("recent-referred-to", recent * f32::from(self.situation.intent.has_back_reference)),
            ("project", softened(2.0 * candidate.project)),
        ]
    }

    /// Whether the skill is for a technology or a product that is in play.
    fn subject(&self, skill: Skill<'_>) -> [Signal; 4] {
        let Situation { project_technologies: project, said_technologies, .. } = *self.situation;
        let outline = skill.outline();
        let in_name = Technologies(outline.name_technologies.to_native());
        let subject = in_name.union(Technologies(outline.subject_technologies.to_native()));
        let in_play = project.union(said_technologies);
        let is_foreign = !subject.is_empty() && !subject.meets(in_play);
        let nouns = outline.proper_nouns.iter().map(|noun| Term(noun.to_native()));
        let mut names = nouns.filter(|noun| rarity::in_general(*noun) >= NAME_RARITY).peekable();
        let has_names = names.peek().is_some();
        [
            ("technology-foreign", f32::from(is_foreign)),
            ("technology-not-in-project", f32::from(is_foreign && !project.is_empty())),
            ("name-technology-foreign", f32::from(!in_name.without(in_play).is_empty())),
            ("products-unsaid", f32::from(has_names && !names.any(|it| self.is_said(it)))),
        ]
    }

    /// None without a sentence model. A skill with no vector yet is as close as its score suggests.
    fn meaning(&self, skill: Skill<'_>) -> Vec<Signal> {
        if self.situation.closeness.is_none() {
            return Vec::new();
        }
        let by_words = self.situation.asked.score_of(skill) / self.best_score;
        let closeness =
            self.situation.closeness_of(skill).unwrap_or(by_words * self.best_closeness);
        vec![("meaning", 5.0 * closeness), ("meaning-lag", 5.0 * (closeness - self.best_closeness))]
    }

    fn is_said(&self, term: Term) -> bool {
        let Situation { asked_terms, recent_terms, project_terms, .. } = self.situation;
        asked_terms.contains(&term)
            || recent_terms.contains(&term)
            || project_terms.contains_key(&term)
    }
}

fn sum_of(hits: &[Hit<'_>], kind: EvidenceKind) -> f32 {
    hits.iter().filter(|hit| hit.kind == kind).map(|hit| hit.score).sum()
}
