//! Everything that a model needs for one request.

use rustc_hash::FxHashSet;
use savoir_skill::text::one_line;

use crate::catalog::{self, Shares};
use crate::{Activation, Budget, Catalog, Reason, Routing, Runtime, Skill, Turn};

/// The best matches, which keep their whole description.
const WHOLE: usize = 5;
/// Enough of a description to tell what a skill does.
const SHORTEST: usize = 84;
/// No catalog line is shorter, which bounds the skills worth ranking.
const SHORTEST_LINE: usize = 20;

/// The catalog and the loaded skills for one request.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Context<'a> {
    /// The most relevant skills first. The budget bounds this alone.
    pub catalog: Catalog<'a>,
    /// The skills to load whole.
    pub activated: Vec<Activation<'a>>,
    /// For the user: mentions that loaded nothing, and what the budget cost.
    pub notices: Vec<String>,
    /// As [`Routing::declined`]: give it to the next [`Turn::declined`].
    pub declined: Vec<String>,
}

impl Runtime {
    /// Loads the skills that `request` names or clearly needs, and gives the catalog's budget to
    /// the most relevant ones. It is [`Runtime::route`], laid out for a prompt.
    pub fn context(&self, request: &str, budget: Budget) -> Context<'_> {
        self.context_for(&Turn::new(request), budget)
    }

    /// As [`Runtime::context`], for a request with its conversation and its project.
    pub fn context_for(&self, turn: &Turn<'_>, budget: Budget) -> Context<'_> {
        let routing = self.route(&turn.matches(WHOLE + budget.limit() / SHORTEST_LINE));
        let catalog = self.ranked_catalog(&routing, budget);
        let mut notices = routing.notices;
        let mut activated = Vec::new();
        for offer in routing.offers {
            let Some(trigger) = offer.reason.trigger() else { continue };
            match self.activate(offer.skill, trigger) {
                Ok(activation) => activated.push(activation),
                Err(error) => notices.push(one_line(&error.one_line())),
            }
        }
        notices.extend(catalog.notice.clone());
        Context { catalog, activated, notices, declined: routing.declined }
    }

    /// The relevant skills first, then the others as far as the budget goes.
    fn ranked_catalog<'a>(&'a self, routing: &Routing<'a>, budget: Budget) -> Catalog<'a> {
        // A skill that its `paths` call for may share no word with the request.
        let by_files = routing.offers.iter().filter(|offer| offer.reason == Reason::Files);
        let matches = routing.ranking.matches.iter().map(|found| found.skill);
        let mut relevant: Vec<Skill<'a>> = by_files.map(|it| it.skill).chain(matches).collect();
        let mut seen = FxHashSet::default();
        relevant.retain(|skill| seen.insert(skill.index));

        let others = self.offered().filter(|skill| !seen.contains(&skill.index));
        let shares = Shares { whole: WHOLE.min(relevant.len()), shortest: SHORTEST };
        catalog::fit(relevant.iter().copied().chain(others), self.offered().len(), shares, budget)
    }
}
