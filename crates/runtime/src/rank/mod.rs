//! Ranks the skills against a request. `docs/ranking.md` gives the method.

pub(crate) mod confidence;
mod named;
mod query;
mod rarity;
mod weights;

use self::query::Query;
use crate::language::words::fold;
use crate::{Runtime, Skill};

/// A skill that shares something with a request.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Match<'a> {
    /// The skill.
    pub skill: Skill<'a>,
    /// Higher is better. Scores compare within one request only.
    pub score: f32,
}

/// The skills for a request.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ranking<'a> {
    /// Best first.
    pub matches: Vec<Match<'a>>,
    /// The best match, when it is certain enough to load unasked.
    pub fired: Option<Skill<'a>>,
    /// The estimated chance, from 0 to 1, that the best match is the skill needed.
    pub confidence: f32,
    /// Whether the request seems to need one of the first few matches. Small talk shares words
    /// with some skill too.
    pub relevant: bool,
}

/// How some words of a request bear on a skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EvidenceKind {
    /// The word is in the skill's name or description.
    Summary,
    /// The word is only in its instructions.
    Body,
    /// Its name or description has a word that starts the same way.
    Prefix,
    /// The two words are neighbours in the skill too.
    Pair,
    /// Its description quotes these words.
    Phrase,
    /// Its description rules the word out.
    Excluded,
    /// The sentence model finds the request close to its name and description.
    Meaning,
    /// The request asks for the skill by name, which puts it first.
    Named,
}

impl EvidenceKind {
    /// The lower-case name of the variant.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Summary => "summary",
            Self::Body => "body",
            Self::Prefix => "prefix",
            Self::Pair => "pair",
            Self::Phrase => "phrase",
            Self::Excluded => "excluded",
            Self::Meaning => "meaning",
            Self::Named => "named",
        }
    }
}

/// One part of a skill's score.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evidence {
    /// The words of the request, in lower case and without accents.
    pub words: String,
    /// How they bear on the skill.
    pub kind: EvidenceKind,
    /// What they add to the score; negative for [`EvidenceKind::Excluded`].
    pub score: f32,
}

impl Runtime {
    /// The words of a request, those that would count most for a skill first.
    pub fn key_words(&self, request: &str) -> Vec<String> {
        let mut clues = Query::new(self, request).clues;
        clues.retain(|clue| clue.kind == EvidenceKind::Summary);
        clues.sort_by(|a, b| b.terms[0].1.total_cmp(&a.terms[0].1));
        clues.into_iter().map(|clue| clue.words).collect()
    }

    /// The skills whose words are most like a text that is no request, such as a description.
    pub fn similar(&self, text: &str, limit: usize) -> Vec<Match<'_>> {
        let mut query = Query::new(self, text);
        query.naming.asked = None;
        self.best(&query.scores(), limit)
    }

    /// The skills that are not offered, though their words fit a request better than any offered
    /// skill's. Best first.
    pub fn passed_over(&self, request: &str) -> Vec<Skill<'_>> {
        let query = Query::new(self, request);
        let best = self.best(&query.scores(), 1);
        let to_beat = best.first().map_or(0.0, |best| query.score_of(best.skill));
        let absent = self.skills().filter(|skill| !skill.is_offered());
        let mut better: Vec<_> = absent.map(|skill| (query.score_of(skill), skill)).collect();
        better.retain(|(score, _)| *score > to_beat);
        better.sort_by(|a, b| b.0.total_cmp(&a.0));
        better.into_iter().map(|(_, skill)| skill).collect()
    }

    /// The best `limit` skills for a request. Disabled and manual-only skills are left out.
    ///
    /// This reads no `$name`: [`Runtime::route`] decides what a request gets.
    pub fn rank(&self, request: &str, limit: usize) -> Ranking<'_> {
        let query = Query::new(self, request);
        let mut matches = self.best(&query.scores(), limit.max(confidence::RIVALS));
        let confidence::Verdict { confidence, fires, relevant } =
            confidence::estimate(&query, &matches);
        let fired = matches.first().filter(|_| fires).map(|it| it.skill);
        matches.truncate(limit);
        Ranking { matches, fired, confidence, relevant }
    }

    /// Which words of a request count for or against a skill, weightiest first.
    pub fn explain(&self, request: &str, skill: Skill<'_>) -> Vec<Evidence> {
        let query = Query::new(self, request);
        let mut evidence = query.evidence(skill);
        let meaning = query.closeness(skill).map(query::meaning_score).filter(|score| *score > 0.0);
        evidence.extend(meaning.map(|score| Evidence {
            words: "the whole request".into(),
            kind: EvidenceKind::Meaning,
            score,
        }));
        if let Some(at) = self.pool.position(skill).filter(|_| query.naming.asked == Some(skill)) {
            let score = query.scores()[at] - evidence.iter().map(|it| it.score).sum::<f32>();
            evidence.push(Evidence { words: fold(skill.name()), kind: EvidenceKind::Named, score });
        }
        evidence.sort_by(|a, b| b.score.abs().total_cmp(&a.score.abs()));
        evidence
    }

    /// `scores` follow the pool's order, which also breaks ties.
    fn best(&self, scores: &[f32], limit: usize) -> Vec<Match<'_>> {
        let order = |a: &(f32, u32), b: &(f32, u32)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
        let mut best = Vec::new();
        let mut to_beat = 0.0;
        for (&score, &index) in scores.iter().zip(&self.pool.members) {
            if score > to_beat {
                best.push((score, index));
                if best.len() / 4 > limit {
                    to_beat = best.select_nth_unstable_by(limit, order).1.0;
                    best.truncate(limit);
                }
            }
        }
        best.sort_unstable_by(order);
        let to_match = |(score, index)| Match { skill: Skill::new(self, index as usize), score };
        best.into_iter().take(limit).map(to_match).collect()
    }
}
