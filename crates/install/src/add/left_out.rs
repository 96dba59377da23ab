//! What a source holds and `add` does not take, and the way to get it.

use savoir_skill::layout;
use savoir_skill::text::{count, some_of};

use crate::fetch::Offer;

#[derive(Default)]
pub struct LeftOut {
    pub skills: Vec<Offer>,
    /// They may hold skills too.
    pub submodules: Vec<String>,
}

impl LeftOut {
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if !self.skills.is_empty() {
            let skills = self.skills.iter().filter_map(|it| Some((&*it.path, it.left_out?)));
            notes.push(format!(
                "left out: {}; `--skill PATH` takes one, with `--as NAME` if its name is \
                 taken\n    {}",
                count(self.skills.len(), "more skill"),
                layout::by_reason(skills).join("\n    ")
            ));
        }
        if !self.submodules.is_empty() {
            notes.push(format!(
                "left out: {}, which savoir does not fetch: {}; for the skills in one, add its \
                 own repository",
                count(self.submodules.len(), "git submodule"),
                some_of(&self.submodules)
            ));
        }
        notes
    }
}
