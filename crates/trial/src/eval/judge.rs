//! Who decides whether a request triggers a skill.

use rayon::prelude::*;
use savoir_runtime::{Offer, Routing, Runtime, Skill, Turn};
use savoir_system::Error;

use super::{Asking, AskingAgent, Case};

pub enum Judge {
    /// A request triggers a skill when a search would put it before the model. A negative one does
    /// only when the skill is the sure choice, since a model passes over a mere suggestion.
    Search,
    /// A request triggers a skill when savoir would load it without asking the model.
    Unasked,
    Model(Box<Asking>),
    Agent(Box<AskingAgent>),
}

/// One request, for the skill whose test it is.
#[derive(Clone, Copy)]
pub(super) struct Question<'a> {
    pub(super) skill: Skill<'a>,
    pub(super) case: &'a Case,
}

pub(super) struct Answers {
    /// One for each question, in their order. `None` where the judge gave no answer.
    pub(super) observed: Vec<Option<Observed>>,
    /// Why each failed call failed.
    pub(super) failures: Vec<Error>,
}

/// What was observed for one request.
pub(super) struct Observed {
    pub(super) trigger_rate: f64,
    pub(super) winner: Option<String>,
    pub(super) winner_loaded: bool,
    pub(super) confidence: Option<f64>,
}

/// The names of the skills that were loaded in one run.
pub(super) type Choice = Vec<String>;

impl Judge {
    pub(super) fn answer(&self, runtime: &Runtime, questions: &[Question<'_>]) -> Answers {
        match self {
            Self::Search => offline(questions, |question| by_search(runtime, question)),
            Self::Unasked => offline(questions, |question| by_routing(runtime, question)),
            Self::Model(asking) => asking.answer(runtime, questions),
            Self::Agent(asking) => asking.answer(questions),
        }
    }
}

/// Tests are never indexed, so a request cannot help to rank itself.
fn offline(
    questions: &[Question<'_>],
    observe: impl Fn(Question<'_>) -> Observed + Sync,
) -> Answers {
    let observed = questions.par_iter().map(|question| Some(observe(*question))).collect();
    Answers { observed, failures: Vec::new() }
}

fn by_search(runtime: &Runtime, Question { skill, case }: Question<'_>) -> Observed {
    // A user's `$name` settles it before any search.
    let request = case.query.contains('$').then(|| runtime.route(&Turn::new(&case.query)));
    let routing = request
        .filter(|routing| routing.has_mention)
        .unwrap_or_else(|| runtime.route(&Turn::search(&case.query)));
    let mut own = routing.offers.iter().filter(|offer| offer.skill.name() == skill.name());
    Observed::of_routing(&routing, own.any(|offer| case.should_trigger || is_loaded(offer)))
}

fn by_routing(runtime: &Runtime, Question { skill, case }: Question<'_>) -> Observed {
    let routing = runtime.route(&Turn::new(&case.query));
    let mut own = routing.offers.iter().filter(|offer| offer.skill.name() == skill.name());
    Observed::of_routing(&routing, own.any(is_loaded))
}

fn is_loaded(offer: &Offer<'_>) -> bool {
    offer.reason.trigger().is_some()
}

impl Observed {
    fn of_routing(routing: &Routing<'_>, triggered: bool) -> Self {
        let first = routing.offers.first();
        let best = routing.ranking.matches.first().map(|best| best.skill);
        Self {
            trigger_rate: f64::from(triggered),
            winner: first.map(|offer| offer.skill).or(best).map(|skill| skill.name().into()),
            winner_loaded: first.is_some_and(is_loaded),
            confidence: Some((f64::from(routing.ranking.confidence) * 100.0).floor() / 100.0),
        }
    }

    /// What the finished runs of one request say of the skill with this name.
    pub(super) fn of_runs(name: &str, runs: &[Choice]) -> Option<Self> {
        let winner = runs.iter().flatten().max_by_key(|name| times_chosen(name, runs)).cloned();
        (!runs.is_empty()).then(|| Self {
            trigger_rate: times_chosen(name, runs) as f64 / runs.len() as f64,
            winner_loaded: winner.is_some(),
            winner,
            confidence: None,
        })
    }
}

fn times_chosen(name: &str, runs: &[Choice]) -> usize {
    runs.iter().filter(|choice| choice.iter().any(|chosen| chosen == name)).count()
}
