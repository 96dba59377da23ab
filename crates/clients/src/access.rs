//! What an agent lets a model reach of a skill with no prompt, and unchanged.

use std::path::PathBuf;

use savoir_runtime::Skill;
use savoir_system::path;

use crate::{Agent, Machine};

/// Where an agent's own tool reads a file with no prompt, beside the working folder.
#[derive(Debug)]
pub(crate) enum FreeReads {
    Anywhere,
    /// In each skill that its own tool loads.
    OwnSkills,
    /// Likewise, unless a link leads to the skill.
    OwnUnlinkedSkills,
    /// Below these folders. A link and its target must both be there.
    Below(Vec<PathBuf>),
}

/// What puts a skill's instructions before the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loader {
    AgentsTool,
    Other,
}

impl Agent {
    /// Whether its own tool for files reads those of a skill with no prompt.
    pub fn reads_unasked(self, machine: &Machine, skill: Skill<'_>, loader: Loader) -> bool {
        let cwd = &machine.locations.cwd;
        let mut folders = vec![cwd.clone(), path::real(cwd)];
        match self.client().free_reads(machine) {
            FreeReads::Anywhere => return true,
            FreeReads::OwnSkills if loader == Loader::AgentsTool => return true,
            FreeReads::OwnUnlinkedSkills
                if loader == Loader::AgentsTool && skill.folder() == skill.real_folder() =>
            {
                return true;
            }
            FreeReads::OwnSkills | FreeReads::OwnUnlinkedSkills => {}
            FreeReads::Below(permitted) => folders.extend(permitted),
        }
        let both_ends = [skill.folder(), skill.real_folder()];
        both_ends.iter().all(|end| folders.iter().any(|folder| end.starts_with(folder)))
    }

    /// Whether it writes `&lt;` and `&gt;` for the `<` and `>` in a hook's text.
    pub fn escapes_hook_text(self) -> bool {
        self.client().escapes_hook_text()
    }

    /// Why a skill that only savoir can load serves badly in it. Where there is such a reason,
    /// advise neither the library nor `--hide-list`.
    pub fn library_drawback(self) -> Option<&'static str> {
        self.client().library_drawback()
    }
}
