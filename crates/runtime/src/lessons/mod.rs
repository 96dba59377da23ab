//! What routing knows beyond the skills' own text: what people taught it, and what it learned from
//! use. Both go by a skill's name, so they outlast an update or a move.

#![allow(missing_docs, reason = "docs/correcting.md describes the files")]

pub mod experience;
pub mod teachings;

use self::experience::Experience;
use self::teachings::Teaching;

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Lessons {
    /// The project's, then the user's, each oldest first.
    pub(crate) teachings: Vec<Teaching>,
    pub(crate) experience: Experience,
}
