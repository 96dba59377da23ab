//! Everything that a model needs for one request.

use rustc_hash::FxHashSet;
use savoir_skill::text::{count, one_line};
use savoir_system::{ErrorKind, Result};

use crate::catalog::{self, Shares};
use crate::{Budget, Catalog, Runtime, Skill, mention};

/// The best matches, which keep their whole description.
const WHOLE: usize = 5;
/// Enough of a description to tell what a skill does.
const SHORTEST: usize = 84;
/// No catalog line is shorter, which bounds the skills worth ranking.
const SHORTEST_LINE: usize = 20;
/// Unknown mentions explained one by one. Pasted code can hold thousands.
const EXPLAINED_MENTIONS: usize = 5;

/// A skill fires for the wrong request now and then, so the model must be free to set it aside.
const IMPLICIT_FOREWORD: &str =
    "(Loaded because it seems to match the request. Ignore it if it does not apply.)\n\n";

/// Why a skill was loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trigger {
    /// The request names it with `$name`.
    Explicit,
    /// It clearly matches the request.
    Implicit,
}

impl Trigger {
    /// `explicit` or `implicit`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Explicit => "explicit",
            Self::Implicit => "implicit",
        }
    }
}

/// A skill loaded for a request.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Activation<'a> {
    /// The skill.
    pub skill: Skill<'a>,
    /// Why it was loaded.
    pub trigger: Trigger,
    /// Its instructions, ready for the prompt.
    pub text: String,
}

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
}

/// What the `$name` mentions of a request come to.
#[derive(Debug, Default)]
pub struct Mentioned<'a> {
    /// In the order of the request.
    pub skills: Vec<Skill<'a>>,
    /// Why a mention loaded nothing.
    pub notices: Vec<String>,
    /// The user meant a particular skill, found or not, so no other should fire in its place.
    pub deliberate: bool,
}

impl Runtime {
    /// Loads the skills that `request` names or clearly needs, and gives the catalog's budget to
    /// the most relevant ones.
    pub fn context(&self, request: &str, budget: Budget) -> Context<'_> {
        let Mentioned { skills, mut notices, deliberate } = mentioned(self, request);
        let ranking = self.rank(request, WHOLE + budget.limit() / SHORTEST_LINE);

        let explicit = skills.into_iter().map(|skill| (skill, Trigger::Explicit));
        let fired = ranking.fired.filter(|_| !deliberate).map(|it| (it, Trigger::Implicit));
        let mut activated = Vec::new();
        for (skill, trigger) in explicit.chain(fired) {
            match activation(skill, trigger) {
                Ok(activation) => activated.push(activation),
                Err(error) => notices.push(one_line(&error.one_line())),
            }
        }

        let ranked: FxHashSet<usize> = ranking.matches.iter().map(|it| it.skill.index).collect();
        let others = self.offered().filter(|skill| !ranked.contains(&skill.index));
        let order = ranking.matches.iter().map(|it| it.skill).chain(others);
        let shares = Shares { whole: WHOLE.min(ranked.len()), shortest: SHORTEST };
        let catalog = catalog::fit(order, self.offered().len(), shares, budget);
        notices.extend(catalog.notice.clone());
        Context { catalog, activated, notices }
    }
}

/// Loads a skill, and tells the model that it may ignore one that nobody asked for.
pub fn activation(skill: Skill<'_>, trigger: Trigger) -> Result<Activation<'_>> {
    let foreword = if trigger == Trigger::Implicit { IMPLICIT_FOREWORD } else { "" };
    Ok(Activation { skill, trigger, text: skill.wrap(foreword)? })
}

/// Resolves the `$name` mentions of a request.
pub fn mentioned<'a>(runtime: &'a Runtime, request: &str) -> Mentioned<'a> {
    let mut mentioned = Mentioned::default();
    let mut unknown = 0;
    for reference in mention::references(runtime, request) {
        let is_known = !runtime.candidates(reference).is_empty();
        unknown += usize::from(!is_known);
        if !is_known && unknown > EXPLAINED_MENTIONS {
            continue;
        }
        mentioned.deliberate |= is_known || runtime.nearest(reference).is_some();
        match runtime.find(reference) {
            Ok(skill) if mentioned.skills.contains(&skill) => {}
            Ok(skill) => mentioned.skills.push(skill),
            Err(error) => {
                let how = match error.kind() {
                    ErrorKind::Ambiguous => ", written `$scope:name` or `[$name](path)`",
                    _ => "",
                };
                mentioned.notices.push(one_line(&format!("{}{how}", error.one_line())));
            }
        }
    }
    if let more @ 1.. = unknown.saturating_sub(EXPLAINED_MENTIONS) {
        mentioned.notices.push(format!("no skill matches {}", count(more, "other `$` word")));
    }
    mentioned
}
