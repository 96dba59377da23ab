//! Decides which skills a turn gets. Every command, the hook and the MCP server only present this.

use crate::mention::Mentions;
use crate::{Match, Ranking, Runtime, Skill, Trigger};

/// The most skills that are offered unasked.
const SHORTLIST: usize = 5;
/// A match that scores less than this share of the best one is not worth its tokens.
const WORTHWHILE: f32 = 0.4;

/// What [`Runtime::route`] decides on.
#[derive(Clone, Debug)]
#[must_use]
pub struct Turn<'a> {
    request: &'a str,
    matches: usize,
}

impl<'a> Turn<'a> {
    /// A user's request.
    pub fn new(request: &'a str) -> Self {
        Self { request, matches: SHORTLIST }
    }

    /// How many matches [`Routing::ranking`] holds; five by default. The offers do not depend on it.
    pub fn matches(self, count: usize) -> Self {
        Self { matches: count, ..self }
    }
}

/// Why a skill is offered, weakest reason first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Reason {
    /// It may help: worth a line in the prompt.
    Related,
    /// It clearly matches: worth loading unasked.
    Likely,
    /// The user named it with `$name`.
    Requested,
}

impl Reason {
    /// What to load the skill with. `None` when it is only to be mentioned.
    pub fn trigger(self) -> Option<Trigger> {
        match self {
            Self::Related => None,
            Self::Likely => Some(Trigger::Implicit),
            Self::Requested => Some(Trigger::Explicit),
        }
    }
}

/// A skill to put before the model.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Offer<'a> {
    /// The skill.
    pub skill: Skill<'a>,
    /// Why it is offered.
    pub reason: Reason,
}

/// What a turn gets.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Routing<'a> {
    /// Best first. Often empty: most turns need no skill.
    pub offers: Vec<Offer<'a>>,
    /// The best matches, offered or not. Its `fired` is the offer that is [`Reason::Likely`].
    pub ranking: Ranking<'a>,
    /// The user meant a particular skill with `$`, found or not, so no other is offered.
    pub has_mention: bool,
    /// For the user: why a mention gave no skill.
    pub notices: Vec<String>,
}

impl Runtime {
    /// Decides which skills a turn gets, and why. It reads no file and remembers nothing, so the
    /// same turn among the same skills always gets the same answer.
    pub fn route(&self, turn: &Turn<'_>) -> Routing<'_> {
        let mentions = Mentions::resolve(self, turn.request);
        let mut ranking = self.rank(turn.request, turn.matches.max(SHORTLIST));
        let offers: Vec<Offer<'_>> = if mentions.is_deliberate {
            ranking.fired = None;
            mentions
                .skills
                .iter()
                .map(|&skill| Offer { skill, reason: Reason::Requested })
                .collect()
        } else {
            shortlist(&ranking)
        };
        tracing::debug!(
            best = ?Vec::from_iter(ranking.matches.iter().take(SHORTLIST).map(name_and_score)),
            confidence = ranking.confidence,
            has_mention = mentions.is_deliberate,
            offers = ?Vec::from_iter(offers.iter().map(|it| (it.skill.name(), it.reason))),
            "routed a turn"
        );
        ranking.matches.truncate(turn.matches);
        Routing { offers, ranking, has_mention: mentions.is_deliberate, notices: mentions.notices }
    }
}

fn name_and_score<'a>(found: &Match<'a>) -> (&'a str, f32) {
    (found.skill.name(), found.score)
}

fn shortlist<'a>(ranking: &Ranking<'a>) -> Vec<Offer<'a>> {
    let mut offers: Vec<Offer<'a>> = Vec::new();
    let Some(best) = ranking.matches.first().filter(|_| ranking.relevant) else { return offers };
    for &Match { skill, score } in ranking.matches.iter().take(SHORTLIST) {
        // The model could not tell apart two installs of one skill.
        let is_repeat = offers.iter().any(|offer| offer.skill.reads_like(skill));
        if score >= WORTHWHILE * best.score && !is_repeat {
            let is_fired = ranking.fired == Some(skill);
            let reason = if is_fired { Reason::Likely } else { Reason::Related };
            offers.push(Offer { skill, reason });
        }
    }
    offers
}
