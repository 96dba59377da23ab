//! The second level of disclosure: a skill's instructions.

use savoir_skill::text::{between_tags, count, printable};
use savoir_system::Result;

use crate::Skill;

/// Resources named after a body. The rest are counted.
const LISTED_RESOURCES: usize = 100;
/// The tags that frame skills in a prompt, which a body must not open or close.
const FRAME_TAGS: [&str; 3] = ["skill_content", "skill_resources", "available_skills"];

impl Skill<'_> {
    /// Its instructions in a `<skill_content>` element, with its folder and the names of its files.
    ///
    /// # Errors
    ///
    /// Fails when its `SKILL.md` no longer loads.
    pub fn instructions(self) -> Result<String> {
        self.wrap("")
    }

    pub(crate) fn wrap(self, foreword: &str) -> Result<String> {
        let document = self.document()?;
        let mut text = format!(
            "<skill_content name=\"{}\">\n{foreword}{}\n\nSkill folder: {}\n\
             Relative paths in this skill start from that folder.\n",
            between_tags(&self.id()).replace('"', "&quot;"),
            defuse(&printable(document.body())),
            between_tags(&self.folder().to_string_lossy()),
        );
        let mut listing = self.listing();
        if !listing.files.is_empty() {
            listing.files.sort_by_key(|file| file.path.matches('/').count().max(1));
            text += "<skill_resources>\n";
            for file in listing.files.iter().take(LISTED_RESOURCES) {
                text += &format!("<file>{}</file>\n", between_tags(&file.path));
            }
            if let more @ 1.. = listing.files.len().saturating_sub(LISTED_RESOURCES) {
                let at_least = if listing.problems.is_empty() { "" } else { "at least " };
                text += &format!("… and {at_least}{} not listed\n", count(more, "more file"));
            }
            text += "</skill_resources>\n";
        }
        Ok(text + "</skill_content>")
    }
}

/// Escapes the `<` of the frame's own tags. Any other markup is part of the instructions.
fn defuse(body: &str) -> String {
    let mut parts = body.split('<');
    let mut defused = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let tag = part.trim_start_matches(|c: char| c == '/' || c.is_whitespace());
        let is_frame =
            |name: &&str| tag.get(..name.len()).is_some_and(|it| it.eq_ignore_ascii_case(name));
        defused.extend([if FRAME_TAGS.iter().any(is_frame) { "&lt;" } else { "<" }, part]);
    }
    defused
}
