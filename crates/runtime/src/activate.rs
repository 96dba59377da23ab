//! The second level of disclosure: whether a model may have a skill's instructions, and their text.

use rustc_hash::FxHashSet;
use savoir_skill::Document;
use savoir_skill::requires::{Declared, Requirement};
use savoir_skill::text::{between_tags, count, printable};
use savoir_system::{Error, ErrorKind, Result};

use crate::{Runtime, Skill};

/// Resources named after a body. The rest are counted.
const LISTED_RESOURCES: usize = 100;
/// Dependencies named after a body.
const LISTED_DEPENDENCIES: usize = 20;
/// The tags that frame skills in a prompt, which a body must not open or close.
const FRAME_TAGS: [&str; 3] = ["skill_content", "skill_resources", "available_skills"];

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
    /// The model asks for it.
    Model,
}

impl Trigger {
    /// `explicit`, `implicit` or `model`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Explicit => "explicit",
            Self::Implicit => "implicit",
            Self::Model => "model",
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

/// Skills that are switched off elsewhere than in savoir's settings.
pub(crate) struct Withheld {
    /// Where, for the message.
    place: String,
    entries: FxHashSet<usize>,
}

impl Runtime {
    /// Loads a skill for a model. Every way to a model goes through here.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Disabled`] for a skill that is switched off, [`ErrorKind::Refused`] for a
    /// manual-only one that the user did not name, and those of [`Skill::instructions`].
    pub fn activate<'a>(&self, skill: Skill<'a>, trigger: Trigger) -> Result<Activation<'a>> {
        skill.check_allowed(trigger)?;
        let foreword = if trigger == Trigger::Implicit { IMPLICIT_FOREWORD } else { "" };
        let text = skill.wrap(foreword)?;
        tracing::debug!(file = ?skill.path(), ?trigger, bytes = text.len(), "loaded a skill");
        Ok(Activation { skill, trigger, text })
    }

    /// Applies your agent's own switches: a skill that `is_off` accepts is never routed or
    /// activated, even by `$name`. `place` ends the message "`NAME` is disabled in …". This
    /// replaces any earlier call, and any limit of [`Runtime::offer_only`].
    pub fn withhold(
        &mut self,
        place: impl Into<String>,
        mut is_off: impl FnMut(Skill<'_>) -> bool,
    ) {
        let entries = self.skills().filter(|skill| is_off(*skill)).map(|skill| skill.index);
        self.withheld = Some(Withheld { place: place.into(), entries: entries.collect() });
        self.offer_only(|_| true);
    }
}

impl<'a> Skill<'a> {
    /// Whether [`Runtime::withhold`] has switched it off.
    pub fn is_withheld(self) -> bool {
        self.withheld_in().is_some()
    }

    /// Where it is switched off, if that is by [`Runtime::withhold`].
    pub(crate) fn withheld_in(self) -> Option<&'a str> {
        let withheld = self.runtime.withheld.as_ref()?;
        withheld.entries.contains(&self.index).then_some(&withheld.place)
    }

    pub(crate) fn check_allowed(self, trigger: Trigger) -> Result<()> {
        let id = self.id();
        self.check_enabled(&id)?;
        if let Some(place) = self.withheld_in() {
            return Err(Error::new(ErrorKind::Disabled, format!("`{id}` is disabled in {place}")));
        }
        if !self.is_implicit() && trigger != Trigger::Explicit {
            return Err(Error::refused(format!("`{id}` loads only when the user writes `${id}`")));
        }
        Ok(())
    }

    /// Its instructions in a `<skill_content>` element, with its folder and the names of its files.
    /// This checks no switch: for a model, use [`Runtime::activate`].
    ///
    /// # Errors
    ///
    /// Fails when its `SKILL.md` no longer loads.
    pub fn instructions(self) -> Result<String> {
        self.wrap("")
    }

    fn wrap(self, foreword: &str) -> Result<String> {
        let document = self.document()?;
        let mut text = format!(
            "<skill_content name=\"{}\">\n{foreword}{}\n\nSkill folder: {}\n\
             Relative paths in this skill start from that folder.\n",
            between_tags(&self.id()).replace('"', "&quot;"),
            defuse(&printable(document.body())),
            between_tags(&self.folder().to_string_lossy()),
        );
        text += &self.dependency_list(&document);
        text += &self.resource_list();
        Ok(text + "</skill_content>")
    }

    /// Empty for a skill that needs no other.
    fn dependency_list(self, document: &Document) -> String {
        let requirements = Declared::by(document).requirements;
        if requirements.is_empty() {
            return String::new();
        }
        let mut text = String::from("It needs these skills. Load each when a step calls for it:\n");
        for requirement in requirements.iter().take(LISTED_DEPENDENCIES) {
            text += &format!("- {}\n", between_tags(&self.dependency_line(requirement)));
        }
        text
    }

    /// The path of a skill that a model may not load is not given.
    fn dependency_line(self, requirement: &Requirement) -> String {
        let Some(name) = requirement.name() else { return requirement.as_str().into() };
        let mut found = self.runtime.named(name);
        match found.clone().find(|skill| skill.check_allowed(Trigger::Model).is_ok()) {
            Some(skill) => format!("{name}: {}", skill.path().display()),
            None if found.next().is_some() => format!("{name}: only the user can turn it on"),
            None => format!("{name}: no such skill is installed"),
        }
    }

    /// Empty for a skill with no other file.
    fn resource_list(self) -> String {
        let mut listing = self.listing();
        if listing.files.is_empty() {
            return String::new();
        }
        // Deep files come last, so that a vendored tree does not crowd out `scripts/`.
        listing.files.sort_by_key(|file| file.path.matches('/').count().max(1));
        let mut text = String::from("<skill_resources>\n");
        for file in listing.files.iter().take(LISTED_RESOURCES) {
            text += &format!("<file>{}</file>\n", between_tags(&file.path));
        }
        if let more @ 1.. = listing.files.len().saturating_sub(LISTED_RESOURCES) {
            let at_least = if listing.problems.is_empty() { "" } else { "at least " };
            text += &format!("… and {at_least}{} not listed\n", count(more, "more file"));
        }
        text + "</skill_resources>\n"
    }
}

/// Escapes the `<` of the frame's own tags. Any other markup is part of the instructions.
fn defuse(body: &str) -> String {
    let mut parts = body.split('<');
    let mut defused = String::from(parts.next().unwrap_or_default());
    for part in parts {
        defused.extend([if opens_with_frame_tag(part) { "&lt;" } else { "<" }, part]);
    }
    defused
}

fn opens_with_frame_tag(after_bracket: &str) -> bool {
    let tag = after_bracket.trim_start_matches(|c: char| c == '/' || c.is_whitespace());
    FRAME_TAGS
        .iter()
        .any(|name| tag.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name)))
}
