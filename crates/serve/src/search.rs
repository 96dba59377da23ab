//! The answer to a model's search, for `savoir find`, the MCP server and `chat` alike.

use savoir_runtime::internal::{Silence, silence_of};
use savoir_runtime::{Activation, Reason, Routing, Runtime, Scope, Skill, Trigger, Turn};
use savoir_skill::text::{between_tags, shorten};

use crate::caller::{Caller, Channel};
use crate::log;

/// The skills in an answer, unless the model asks for more.
const USUAL_RESULTS: usize = 3;
const MOST_RESULTS: usize = 25;
const NAME_CHARACTERS: usize = 100;
const DESCRIPTION_CHARACTERS: usize = 300;
/// Clients cut a long tool result, so an answer with instructions is no longer than the hook's.
const ANSWER_BYTES: usize = 9800;

const SOME_FIT: &str = "Skills that may fit, best first. \
    Follow one that applies; if none does, go on without a skill.";
const NONE_FITS: &str = "No skill fits this task. Go on without one.";
const LIKELY_MARK: &str = " [most likely]";
const WEAKER: &str = "Weaker matches, which probably do not fit:";

/// What a model asks for.
#[derive(Clone, Copy, Debug)]
pub struct Search<'a> {
    pub query: &'a str,
    /// Above three, it adds the matches that are too weak to be offered.
    pub limit: Option<usize>,
    /// The names of the skills that the user has turned down.
    pub declined: &'a [String],
}

/// A skill in an answer.
#[derive(Debug)]
pub struct Found<'a> {
    pub skill: Skill<'a>,
    pub probability: f32,
    /// `None` for a match that is listed only because the model asked for more.
    pub reason: Option<Reason>,
    /// The agent's name for it where the agent's tool loads it, or else savoir's.
    name: String,
    /// How the model can load it, as an order.
    pub how_to_load: String,
}

#[derive(Debug)]
pub struct Answer<'a> {
    /// Best first.
    pub found: Vec<Found<'a>>,
    /// The instructions of the first, when they can be given at once.
    pub activation: Option<Activation<'a>>,
    /// Why no skill fits, if none does.
    pub(crate) silence: Option<Silence<'a>>,
}

impl<'s> Search<'s> {
    pub fn new(query: &'s str) -> Self {
        Self { query, limit: None, declined: &[] }
    }

    pub fn answer<'a>(&self, runtime: &'a Runtime, caller: &Caller) -> Answer<'a> {
        let limit = self.limit.unwrap_or(USUAL_RESULTS).clamp(1, MOST_RESULTS);
        let project = caller.project();
        let turn = Turn::search(self.query).in_project(&project).declined(self.declined);
        let routing = runtime.route(&turn.matches(limit));

        let mut found = Vec::new();
        for offer in &routing.offers {
            found.push(Found::new(offer.skill, offer.probability, Some(offer.reason), caller));
        }
        if limit > USUAL_RESULTS {
            found.extend(weaker_matches(&routing, caller));
        }
        found.truncate(limit);

        let activation = found.first().and_then(|best| sure_instructions(runtime, best, caller));
        let mut answer = Answer { found, activation, silence: silence_of(&routing) };
        // Part of a procedure is worse than none, so a long one is left for the model to load.
        if answer.text().len() > ANSWER_BYTES {
            answer.activation = None;
        }
        if caller.is_logged {
            log::add_search(caller, self.query, &answer);
        }
        answer
    }
}

/// Reads an [`Answer::text`] back: the name and the reason of each offer. `None` for another text.
pub(crate) fn offers_in(text: &str) -> Option<Vec<(&str, Reason)>> {
    let mut lines = text.lines().skip_while(|line| ![SOME_FIT, NONE_FITS].contains(line));
    lines.next()?;
    let list = lines.take_while(|line| line.starts_with("- ") || line.starts_with("  "));
    let names = list.filter_map(|line| Some(line.strip_prefix("- ")?.split_once(": ")?.0));
    let offers = names.map(|name| match name.strip_suffix(LIKELY_MARK) {
        Some(name) => (name, Reason::Likely),
        None => (name, Reason::Related),
    });
    Some(offers.collect())
}

fn weaker_matches<'a>(routing: &Routing<'a>, caller: &Caller) -> Vec<Found<'a>> {
    let mut weaker = Vec::new();
    for found in &routing.ranking.matches {
        let is_offered = routing.offers.iter().any(|offer| offer.skill == found.skill);
        let is_declined = routing.declined.iter().any(|name| name == found.skill.name());
        if !is_offered && !is_declined {
            weaker.push(Found::new(found.skill, found.probability, None, caller));
        }
    }
    weaker
}

/// A search needs no permission, so a cloned project's instructions never come with it.
fn sure_instructions<'a>(
    runtime: &Runtime,
    best: &Found<'a>,
    caller: &Caller,
) -> Option<Activation<'a>> {
    let is_trusted = matches!(best.skill.scope(), Scope::User | Scope::Library | Scope::Admin);
    if best.reason != Some(Reason::Likely) || !is_trusted {
        return None;
    }
    let activation = runtime.activate(best.skill, Trigger::Implicit).ok()?;
    Some(caller.with_way_to_files(activation))
}

impl<'a> Found<'a> {
    fn new(skill: Skill<'a>, probability: f32, reason: Option<Reason>, caller: &Caller) -> Self {
        // The agent's own tool comes first: it applies the agent's substitutions and permissions.
        let (name, how_to_load) = match (caller.own_tool_for(skill), caller.channel) {
            (Some((tool, name)), _) => (name, caller.order_with_tool(tool, skill)),
            (None, Channel::Tools) => (skill.id(), format!("load it with {}", caller.load_tool())),
            (None, Channel::Command) => {
                (skill.id(), format!("to load it, run: {}", caller.load_command(skill)))
            }
        };
        Self { skill, probability, reason, name, how_to_load }
    }

    /// Nothing that a skill says can end these lines, or open a tag.
    fn lines(&self, last_line: &str) -> String {
        let mark = if self.reason == Some(Reason::Likely) { LIKELY_MARK } else { "" };
        // Among namesakes the name is a path, which the model needs whole.
        let is_path = self.name.contains(std::path::is_separator);
        let name = shorten(&self.name, if is_path { usize::MAX } else { NAME_CHARACTERS });
        let description = shorten(self.skill.description(), DESCRIPTION_CHARACTERS);
        let first_line = format!("- {name}{mark}: {description}");
        format!("{}\n  {}", between_tags(&first_line), between_tags(last_line))
    }
}

impl Answer<'_> {
    /// The whole answer, for the model.
    pub fn text(&self) -> String {
        let list = self.list("its instructions are below");
        match &self.activation {
            Some(activation) => format!("{list}\n\n{}", activation.text),
            None => list,
        }
    }

    /// The answer without the instructions. `whereabouts` tells the model where they are.
    pub fn list(&self, whereabouts: &str) -> String {
        let offered = self.found.iter().take_while(|found| found.reason.is_some()).count();
        let mut lines = vec![String::from(if offered == 0 { NONE_FITS } else { SOME_FIT })];
        for (position, found) in self.found.iter().enumerate() {
            if position == offered {
                lines.push(WEAKER.into());
            }
            let is_loaded = self.activation.as_ref().is_some_and(|it| it.skill == found.skill);
            lines.push(found.lines(if is_loaded { whereabouts } else { &found.how_to_load }));
        }
        lines.join("\n")
    }
}
