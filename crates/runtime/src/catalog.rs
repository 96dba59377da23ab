//! The first level of disclosure: one line a skill, within a budget.

use savoir_skill::text::{between_tags, count, shorten};

use crate::{Budget, Runtime, Skill};

const OPENING: &str = "<available_skills>\n";
const CLOSING: &str = "</available_skills>";
/// How the model gets at a skill.
#[derive(Clone, Debug, Default)]
pub(crate) struct Guidance {
    /// Without one, it reads the skill's file.
    pub(crate) load_tool: Option<String>,
    /// How to find the omitted skills, after a space.
    pub(crate) search_hint: String,
    /// Whether errors may suggest a `savoir` command.
    pub(crate) has_command: bool,
}

impl Guidance {
    fn preamble(&self) -> String {
        let how = match &self.load_tool {
            Some(tool) => &format!("call {tool} with its name."),
            None => {
                "read the SKILL.md at its path and follow it. \
                 Paths inside a skill are relative to its folder."
            }
        };
        format!("When a task matches a skill's description, {how}\n")
    }
}

/// A line that does not fit may just have a long path, so a few more are tried.
const TRIES: usize = 8;

/// The list of skills for a model's prompt.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Catalog<'a> {
    /// The text, within the budget. Empty when there is no skill to list.
    pub text: String,
    /// The skills in the text, in its order.
    pub listed: Vec<Skill<'a>>,
    /// How many of them have a shortened description.
    pub shortened: usize,
    /// How many skills the budget left out.
    pub omitted: usize,
    /// What the budget cost, for the user. The text tells the model.
    pub notice: Option<String>,
}

/// How a tight budget is shared out.
#[derive(Clone, Copy)]
pub(crate) struct Shares {
    /// How many of the first skills keep their whole description.
    pub(crate) whole: usize,
    /// The characters of description below which leaving skills out is the better cut.
    pub(crate) shortest: usize,
}

impl Runtime {
    /// A catalog that does not depend on the request, nearest scope first.
    pub fn catalog(&self, budget: Budget) -> Catalog<'_> {
        self.catalog_by(budget, |skill| skill.index)
    }

    /// As [`Runtime::catalog`], with the skills of the lowest `key` first. The budget leaves out
    /// the last.
    pub fn catalog_by<'a, K: Ord>(
        &'a self,
        budget: Budget,
        mut key: impl FnMut(Skill<'a>) -> K,
    ) -> Catalog<'a> {
        let mut skills: Vec<Skill<'a>> = self.offered().collect();
        skills.sort_by_cached_key(|skill| key(*skill));
        // No skill is known to be needed, so as many as possible are listed.
        fit(skills.iter().copied(), skills.len(), Shares { whole: 0, shortest: 40 }, budget)
    }
}

/// One skill's line: `head`, its description, then `tail`.
struct Line<'a> {
    skill: Skill<'a>,
    head: String,
    tail: String,
    /// Its description is never shortened.
    whole: bool,
}

impl<'a> Line<'a> {
    fn new(skill: Skill<'a>) -> Self {
        let head = format!("- {}: ", between_tags(&skill.id()));
        let tail = match skill.runtime.guidance.load_tool {
            None => format!(" ({})\n", between_tags(&skill.path().to_string_lossy())),
            Some(_) => "\n".into(),
        };
        Self { skill, head, tail, whole: false }
    }

    fn description(&self, cap: usize) -> std::borrow::Cow<'a, str> {
        match self.whole || cap >= self.skill.description().len() {
            true => self.skill.description().into(),
            false => shorten(self.skill.description(), cap),
        }
    }

    fn size(&self, cap: usize, budget: Budget) -> usize {
        let description = self.description(cap);
        [&self.head, &*between_tags(&description), &self.tail]
            .map(|it| budget.measure(it))
            .iter()
            .sum()
    }

    fn render(&self, cap: usize) -> String {
        [&self.head, &*between_tags(&self.description(cap)), &self.tail].concat()
    }
}

pub(crate) fn whole_line(skill: Skill<'_>) -> String {
    Line::new(skill).render(usize::MAX)
}

/// Lists as many of the `total` skills as fit, in the order given.
pub(crate) fn fit<'a>(
    skills: impl Iterator<Item = Skill<'a>> + Clone,
    total: usize,
    shares: Shares,
    budget: Budget,
) -> Catalog<'a> {
    let Some(first) = skills.clone().next() else { return Catalog::default() };
    let guidance = &first.runtime.guidance;
    // When even the guidance leaves no room for a skill, the skill is worth more.
    let mut catalog = [(&*guidance.preamble(), &*guidance.search_hint), ("", "")]
        .into_iter()
        .find_map(|(preamble, search)| {
            attempt(skills.clone(), total, shares, budget, preamble, search)
        })
        .unwrap_or(Catalog { omitted: total, ..Catalog::default() });
    catalog.notice = losses(catalog.shortened, catalog.omitted)
        .map(|losses| format!("to fit the catalog in {budget}: {losses}"));
    catalog
}

/// Tells the model what the budget cost.
fn note(shortened: usize, omitted: usize, search: &str) -> String {
    let search = if omitted > 0 { search } else { "" };
    losses(shortened, omitted)
        .map_or(String::new(), |losses| format!("To fit: {losses}.{search}\n"))
}

/// `None` when not even one skill fits beside this `preamble` and `search` hint.
fn attempt<'a>(
    skills: impl Iterator<Item = Skill<'a>> + Clone,
    total: usize,
    shares: Shares,
    budget: Budget,
    preamble: &str,
    search: &str,
) -> Option<Catalog<'a>> {
    let room =
        budget.limit().checked_sub(budget.measure(&[OPENING, preamble, CLOSING].concat()))?;
    let (lines, cap) = match all_whole(skills.clone(), room, budget) {
        Some(lines) => (lines, usize::MAX),
        None => {
            let room = room.checked_sub(budget.measure(&note(total, total, search)))?;
            let lines = admit(skills, shares, room, budget);
            let cap = widest_cap(&lines, shares.shortest, room, budget);
            (lines, cap)
        }
    };
    let shortened =
        lines.iter().filter(|line| line.description(cap) != line.skill.description()).count();
    let omitted = total - lines.len();
    let entries: String = lines.iter().map(|line| line.render(cap)).collect();
    (!lines.is_empty()).then(|| Catalog {
        text: [OPENING, preamble, &entries, &note(shortened, omitted, search), CLOSING].concat(),
        listed: lines.iter().map(|line| line.skill).collect(),
        shortened,
        omitted,
        notice: None,
    })
}

/// Every line with its whole description, if they all fit.
fn all_whole<'a>(
    skills: impl Iterator<Item = Skill<'a>>,
    mut room: usize,
    budget: Budget,
) -> Option<Vec<Line<'a>>> {
    let mut lines = Vec::new();
    for line in skills.map(Line::new) {
        room = room.checked_sub(line.size(usize::MAX, budget))?;
        lines.push(line);
    }
    Some(lines)
}

/// The lines that fit with the shortest descriptions allowed.
fn admit<'a>(
    skills: impl Iterator<Item = Skill<'a>>,
    shares: Shares,
    mut room: usize,
    budget: Budget,
) -> Vec<Line<'a>> {
    let mut lines = Vec::new();
    for (position, mut line) in skills.map(Line::new).enumerate() {
        line.whole = position < shares.whole && line.size(usize::MAX, budget) <= room;
        if let Some(left) = room.checked_sub(line.size(shares.shortest, budget)) {
            room = left;
            lines.push(line);
        } else if position >= lines.len() + TRIES {
            break;
        }
    }
    lines
}

/// The greatest length, from `shortest`, that every shortened description can have.
fn widest_cap(lines: &[Line<'_>], shortest: usize, room: usize, budget: Budget) -> usize {
    let longest = lines.iter().map(|line| line.skill.description().len()).max().unwrap_or(0);
    let (mut fits, mut too_wide) = (shortest, longest + 1);
    while fits + 1 < too_wide {
        let cap = fits.midpoint(too_wide);
        match lines.iter().map(|line| line.size(cap, budget)).sum::<usize>() <= room {
            true => fits = cap,
            false => too_wide = cap,
        }
    }
    fits
}

fn losses(shortened: usize, omitted: usize) -> Option<String> {
    let parts = [
        (shortened > 0).then(|| format!("{} shortened", count(shortened, "description"))),
        (omitted > 0).then(|| format!("{} omitted", count(omitted, "skill"))),
    ];
    parts.into_iter().flatten().reduce(|first, second| format!("{first}, {second}"))
}
