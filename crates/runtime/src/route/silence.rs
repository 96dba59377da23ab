//! Tells why a turn got no offer.

#![allow(missing_docs, reason = "the variants say it")]

use super::{Choice, Routing};
use crate::Skill;
use crate::rank::Judged;

#[derive(Clone, Copy, Debug)]
pub enum Silence<'a> {
    /// The user wrote none of it.
    NoRequest,
    /// The user asked for no skill at all.
    Refused,
    /// A `$name` gave no skill.
    BadMention,
    NoMatch,
    /// The best match, and its chance.
    Weak(Skill<'a>, f32),
    Loaded(Skill<'a>),
    Declined(Skill<'a>),
    /// It is not sure, and the model has its description already.
    Described(Skill<'a>),
}

/// `None` when there is an offer.
pub fn silence_of<'a>(routing: &Routing<'a>) -> Option<Silence<'a>> {
    routing.silence
}

impl<'a> Choice<'a, '_> {
    /// Follows the steps of [`Self::offers`], which gave nothing.
    pub(super) fn silence(&self, judged: &[Judged<'a>], has_mention: bool) -> Silence<'a> {
        if has_mention {
            return Silence::BadMention;
        }
        if let Some(skill) = self.situation.naming.asked {
            return self.not_new(skill);
        }
        if !self.wants_skills() {
            return if self.situation.is_request { Silence::Refused } else { Silence::NoRequest };
        }
        let Some(best) = judged.first().filter(|best| best.chance > 0.0) else {
            return Silence::NoMatch;
        };
        match self.settled_by(judged) {
            _ if best.chance < self.least_to_offer(judged) => {
                Silence::Weak(best.skill, best.chance)
            }
            Some(skill) => self.not_new(skill),
            None => Silence::Described(best.skill),
        }
    }

    fn not_new(&self, skill: Skill<'a>) -> Silence<'a> {
        if self.is_declined(skill) { Silence::Declined(skill) } else { Silence::Loaded(skill) }
    }
}
