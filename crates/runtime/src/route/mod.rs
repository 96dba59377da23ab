//! Decides which skills a turn gets. Every command, the hook and the MCP server only present this.

mod declined;
mod paths;
pub(crate) mod silence;

use self::silence::Silence;
use crate::language::prompt::without_client_blocks;
use crate::mention::Mentions;
use crate::rank::{Judged, NamelessRefusal, Situation};
use crate::turn::Kind;
use crate::{Match, Ranking, Runtime, Skill, Trigger, Turn};

/// The most skills that are offered unasked.
const MOST_OFFERS: usize = 3;
/// The default of [`Options::offer_from`](crate::Options::offer_from).
pub(crate) const OFFER_FROM: f32 = 0.3;
/// Once a turn gets an offer, another line costs less: it needs this share of that chance.
const RUNNER_UP_SHARE: f32 = 0.4;
/// The chance from which the best match is loaded unasked.
const LIKELY_FROM: f32 = 0.68;
/// Beside a skill with this chance and this share of its score, the choice is left to the model.
const RIVAL_FROM: f32 = 0.4;
const RIVAL_SCORE: f32 = 0.8;
/// A model that searches wants to see a weak match too, but not one by a single stray word.
const FOUND_FROM: f32 = 0.03;
/// At the start, a skill takes room in every conversation of the project.
const OPENING_FROM: f32 = 0.35;
/// The chance from which a turn is taken to start a new piece of work.
const NEW_WORK_FROM: f32 = 0.6;

/// Why a skill is offered, weakest reason first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Reason {
    /// It may help: worth a line in the prompt.
    Related,
    /// Its `paths` cover a file that is in play: worth a line, once.
    Files,
    /// It clearly matches: worth loading unasked.
    Likely,
    /// The user named it with `$name`.
    Requested,
}

impl Reason {
    /// What to load the skill with. `None` when it is only to be mentioned.
    pub fn trigger(self) -> Option<Trigger> {
        match self {
            Self::Related | Self::Files => None,
            Self::Likely => Some(Trigger::Implicit),
            Self::Requested => Some(Trigger::Explicit),
        }
    }

    /// The lower-case name of the variant.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Related => "related",
            Self::Files => "files",
            Self::Likely => "likely",
            Self::Requested => "requested",
        }
    }
}

/// A skill to put before the model.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Offer<'a> {
    /// The skill.
    pub skill: Skill<'a>,
    /// The estimated chance, from 0 to 1, that the turn needs it. It is 1 when the user or the
    /// skill's `paths` say so.
    pub probability: f32,
    /// Why it is offered.
    pub reason: Reason,
}

/// What a turn gets.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Routing<'a> {
    /// Best first: usually none or one, and at most three unless the user names more.
    pub offers: Vec<Offer<'a>>,
    /// The best matches, offered or not. Its `fired` is the offer that is [`Reason::Likely`].
    pub ranking: Ranking<'a>,
    /// The user wrote some of it. False for a client's notification, or a pasted error on its own.
    pub is_request: bool,
    /// The user meant a particular skill with `$`, found or not, so no other is offered.
    pub has_mention: bool,
    /// The turn seems to start a piece of work and no skill is sure: a search might find one.
    pub is_worth_a_search: bool,
    /// The names of the skills that the user has turned down so far. Give it to the next
    /// [`Turn::declined`].
    pub declined: Vec<String>,
    /// For the user: why a mention gave no skill.
    pub notices: Vec<String>,
    silence: Option<Silence<'a>>,
}

impl Runtime {
    /// Decides which skills a turn gets, and why. It reads no transcript and remembers nothing, so
    /// the same turn among the same skills always gets the same answer.
    pub fn route(&self, turn: &Turn<'_>) -> Routing<'_> {
        let situation = Situation::read(self, turn);
        let mut mentions = match turn.kind {
            Kind::Request => Mentions::resolve(self, &without_client_blocks(turn.request)),
            Kind::Search | Kind::Opening => Mentions::default(),
        };
        mentions.leave_out(&situation.naming.refused);
        let declined = declined::after_turn(self, turn, &situation.naming, &mentions.skills);
        let judged = match turn.kind {
            Kind::Opening => situation.judge_project(),
            Kind::Request | Kind::Search => situation.judge(turn.matches),
        };
        let choice = Choice { runtime: self, turn, situation: &situation, declined: &declined };
        let offers = match mentions.is_deliberate {
            true => {
                mentions.skills.iter().map(|it| Offer::certain(*it, Reason::Requested)).collect()
            }
            false => choice.offers(&judged),
        };
        trace(turn, &judged, &offers, &declined);
        Routing {
            ranking: ranking(&judged, &offers, turn.matches),
            is_request: situation.is_request,
            has_mention: mentions.is_deliberate,
            is_worth_a_search: !mentions.is_deliberate
                && choice.is_worth_a_search(&judged, &offers),
            silence: offers.is_empty().then(|| choice.silence(&judged, mentions.is_deliberate)),
            offers,
            declined,
            notices: mentions.notices,
        }
    }
}

impl<'a> Offer<'a> {
    fn certain(skill: Skill<'a>, reason: Reason) -> Self {
        Self { skill, probability: 1.0, reason }
    }
}

/// Chooses among the matches of a turn that names no skill with `$`.
struct Choice<'a, 't> {
    runtime: &'a Runtime,
    turn: &'t Turn<'t>,
    situation: &'t Situation<'a>,
    declined: &'t [String],
}

impl<'a> Choice<'a, '_> {
    fn offers(&self, judged: &[Judged<'a>]) -> Vec<Offer<'a>> {
        if let Some(skill) = self.situation.naming.asked {
            return Vec::from_iter(
                self.is_new(skill).then(|| Offer::certain(skill, Reason::Likely)),
            );
        }
        if !self.wants_skills() {
            return Vec::new();
        }
        let mut offers = if self.is_settled(judged) { Vec::new() } else { self.by_chance(judged) };
        if self.turn.kind == Kind::Request {
            for skill in paths::called_for(self.runtime, self.turn) {
                let is_offered = offers.iter().any(|offer| offer.skill.reads_like(skill));
                if self.is_new(skill) && !is_offered && !self.situation.is_ruled_out(skill) {
                    offers.push(Offer::certain(skill, Reason::Files));
                }
            }
        }
        // The sort is stable, so offers with one reason stay in the order of the ranking.
        offers.sort_by_key(|offer| std::cmp::Reverse(offer.reason));
        offers.truncate(MOST_OFFERS);
        offers
    }

    fn wants_skills(&self) -> bool {
        let refuses_any = self.situation.naming.nameless_refusal == Some(NamelessRefusal::Any);
        let is_request = self.situation.is_request || self.situation.is_taught();
        self.turn.kind == Kind::Opening || (is_request && !refuses_any)
    }

    /// The skill for this subject is one that the user has turned down, or that the model already
    /// has. Its runners-up would only be substitutes.
    fn is_settled(&self, judged: &[Judged<'_>]) -> bool {
        self.settled_by(judged).is_some()
    }

    fn settled_by<'s>(&self, judged: &[Judged<'s>]) -> Option<Skill<'s>> {
        let best = judged.first().filter(|_| self.turn.kind != Kind::Opening)?;
        if self.turn.loaded.contains(&best.skill) {
            return Some(best.skill);
        }
        let close = judged.iter().take(MOST_OFFERS).filter(|it| it.chance >= best.chance / 2.0);
        close.map(|it| it.skill).find(|skill| self.is_declined(*skill))
    }

    fn least_to_offer(&self, judged: &[Judged<'_>]) -> f32 {
        match self.turn.kind {
            Kind::Request => least_chance(judged, self.runtime.offer_from),
            Kind::Search => FOUND_FROM,
            Kind::Opening => OPENING_FROM,
        }
    }

    fn by_chance(&self, judged: &[Judged<'a>]) -> Vec<Offer<'a>> {
        let least = self.least_to_offer(judged);
        let mut offers: Vec<Offer<'a>> = Vec::new();
        for (rank, &Judged { skill, chance, .. }) in judged.iter().enumerate() {
            // The model could not tell apart two installs of one skill.
            let is_repeat = judged[..rank].iter().any(|better| better.skill.reads_like(skill));
            if chance < least || chance == 0.0 || is_repeat || !self.is_new(skill) {
                continue;
            }
            let is_likely = rank == 0 && has_clear_best(judged) && self.may_load_unasked(skill);
            if is_likely {
                offers.push(Offer { skill, probability: chance, reason: Reason::Likely });
            } else if !self.turn.is_described.is_some_and(|is_described| is_described(skill)) {
                offers.push(Offer { skill, probability: chance, reason: Reason::Related });
            }
            if offers.len() == MOST_OFFERS {
                break;
            }
        }
        offers
    }

    /// "Fix the pdf skill" is about the skill, and no task for it.
    fn may_load_unasked(&self, skill: Skill<'_>) -> bool {
        self.turn.kind != Kind::Opening && !self.situation.naming.discussed.contains(&skill.name())
    }

    fn is_worth_a_search(&self, judged: &[Judged<'_>], offers: &[Offer<'_>]) -> bool {
        self.turn.kind == Kind::Request
            && self.wants_skills()
            && self.situation.naming.refused.is_empty()
            && !self.is_settled(judged)
            && offers.iter().all(|offer| offer.reason < Reason::Likely)
            && self.situation.chance_of_new_work() >= NEW_WORK_FROM
    }

    fn is_new(&self, skill: Skill<'_>) -> bool {
        !self.is_declined(skill) && !self.turn.loaded.contains(&skill)
    }

    fn is_declined(&self, skill: Skill<'_>) -> bool {
        self.declined.iter().any(|name| name == skill.name())
    }
}

/// The best match is sure, and no other skill would do nearly as well.
fn has_clear_best(judged: &[Judged<'_>]) -> bool {
    let Some((best, others)) = judged.split_first() else { return false };
    let has_rival = others.iter().any(|other| {
        other.skill.name() != best.skill.name()
            && other.chance >= RIVAL_FROM
            && other.score >= RIVAL_SCORE * best.score
    });
    best.chance >= LIKELY_FROM && !has_rival
}

/// The chance from which a prompt's match is offered. Two skills for one job share its chance, so
/// the best few may reach `offer_from` together.
fn least_chance(judged: &[Judged<'_>], offer_from: f32) -> f32 {
    if has_clear_best(judged) {
        // Beside a sure skill, another must be as sure: the request then has two jobs.
        return LIKELY_FROM.max(offer_from);
    }
    let for_a_runner_up = RUNNER_UP_SHARE * offer_from;
    let best = judged.iter().take(MOST_OFFERS).map(|it| it.chance);
    let together: f32 = best.filter(|chance| *chance >= for_a_runner_up).sum();
    if together >= offer_from { for_a_runner_up } else { offer_from }
}

fn ranking<'a>(judged: &[Judged<'a>], offers: &[Offer<'a>], count: usize) -> Ranking<'a> {
    let matches = judged.iter().take(count).map(|it| Match {
        skill: it.skill,
        score: it.score,
        probability: it.chance,
    });
    Ranking {
        matches: matches.collect(),
        fired: offers.iter().find(|offer| offer.reason == Reason::Likely).map(|offer| offer.skill),
        confidence: judged.first().map_or(0.0, |best| best.chance),
        relevant: !offers.is_empty(),
    }
}

fn trace(turn: &Turn<'_>, judged: &[Judged<'_>], offers: &[Offer<'_>], declined: &[String]) {
    tracing::debug!(
        kind = ?turn.kind,
        earlier = turn.earlier.len(),
        loaded = ?Vec::from_iter(turn.loaded.iter().map(|skill| skill.name())),
        ?declined,
        best = ?Vec::from_iter(judged.iter().take(5).map(|it| (it.skill.name(), it.chance))),
        offers = ?Vec::from_iter(offers.iter().map(|it| (it.skill.name(), it.reason))),
        "routed a turn"
    );
}
