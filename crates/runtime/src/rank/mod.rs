//! Ranks the skills against a turn. `docs/ranking.md` gives the method.
//!
//! [`situation`] reads the turn, [`shortlist`] scores every skill by its words, and [`judge`] takes
//! a closer look at the best, through their [`signals`].

mod body;
pub(crate) mod judge;
mod learned;
mod named;
mod query;
pub(crate) mod rarity;
mod shortlist;
mod signals;
mod situation;
pub(crate) mod taught;
mod weights;

pub(crate) use self::judge::Judged;
pub(crate) use self::named::{NamelessRefusal, Naming};
use self::query::Query;
pub(crate) use self::situation::Situation;
use crate::language::prompt::Prompt;
use crate::language::words::fold;
use crate::{Runtime, Skill, Turn};

/// A skill that shares something with a request.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Match<'a> {
    /// The skill.
    pub skill: Skill<'a>,
    /// Higher is better. Scores compare within one request only.
    pub score: f32,
    /// The estimated chance, from 0 to 1, that the request needs it.
    pub probability: f32,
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
    /// Somebody taught that the skill is, or is not, for a request like this one.
    Taught,
    /// The word was in requests for which the skill was loaded.
    Learned,
    /// The skill was offered for such requests, and not loaded.
    Ignored,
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
            Self::Taught => "taught",
            Self::Learned => "learned",
            Self::Ignored => "ignored",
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
    /// What they add to the score; negative for what counts against the skill.
    pub score: f32,
}

impl Runtime {
    /// The best `limit` skills for a request. Disabled and manual-only skills are left out.
    ///
    /// It is the ranking of [`Runtime::route`] for a request with nothing around it.
    pub fn rank(&self, request: &str, limit: usize) -> Ranking<'_> {
        self.route(&Turn::new(request).matches(limit)).ranking
    }

    /// Which words of a request count for or against a skill, weightiest first. They choose the
    /// candidates; a closer look at where the words stand then settles their order.
    pub fn explain(&self, request: &str, skill: Skill<'_>) -> Vec<Evidence> {
        let situation = Situation::read(self, &Turn::new(request));
        let mut evidence = situation.asked.evidence(skill);
        let meaning = situation.closeness_of(skill).map_or(0.0, shortlist::meaning_score);
        if meaning > 0.0 {
            let words = "the whole request".into();
            evidence.push(Evidence { words, kind: EvidenceKind::Meaning, score: meaning });
        }
        let by_the_rest: f32 = evidence.iter().map(|it| it.score).sum();
        evidence.extend(situation.lessons_about(skill, by_the_rest));
        if situation.naming.asked == Some(skill) {
            let score = situation.judge(1)[0].score - by_the_rest;
            evidence.push(Evidence { words: fold(skill.name()), kind: EvidenceKind::Named, score });
        }
        evidence.sort_by(|a, b| b.score.abs().total_cmp(&a.score.abs()));
        evidence
    }

    /// The words of a request, those that would count most for a skill first.
    pub fn key_words(&self, request: &str) -> Vec<String> {
        let query = Query::new(self, &Prompt::split(request));
        let mut words = Vec::from_iter(query.request.words.into_iter().zip(query.importance));
        words.sort_by(|a, b| b.1.total_cmp(&a.1));
        words.into_iter().map(|(word, _)| word.text).collect()
    }

    /// The skills whose words are most like a text that is no request, such as a description, each
    /// with its score.
    pub fn similar(&self, text: &str, limit: usize) -> Vec<(Skill<'_>, f32)> {
        let scores = Query::new(self, &Prompt::split(text)).scores();
        self.best(&scores, limit).into_iter().map(|(at, skill)| (skill, scores[at])).collect()
    }

    /// The skills that are not offered, though their words fit a request better than any offered
    /// skill's. Best first.
    pub fn passed_over(&self, request: &str) -> Vec<Skill<'_>> {
        let query = Query::new(self, &Prompt::split(request));
        let to_beat = query.scores().into_iter().fold(0.0, f32::max);
        let absent = self.skills().filter(|skill| !skill.is_offered());
        let mut better: Vec<_> = absent.map(|skill| (query.score_of(skill), skill)).collect();
        better.retain(|(score, _)| *score > to_beat);
        better.sort_by(|a, b| b.0.total_cmp(&a.0));
        better.into_iter().map(|(_, skill)| skill).collect()
    }
}
