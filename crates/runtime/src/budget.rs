//! How much of a prompt a catalog may take.

use std::fmt;

use savoir_skill::text::BYTES_PER_TOKEN;

/// The size limit of a catalog, its preamble included. The default is 8,000 characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget(Unit);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Unit {
    Characters(usize),
    Tokens(usize),
}

impl Budget {
    /// So many characters.
    pub fn characters(count: usize) -> Self {
        Self(Unit::Characters(count))
    }

    /// So many tokens, estimated at four bytes each.
    pub fn tokens(count: usize) -> Self {
        Self(Unit::Tokens(count))
    }

    /// 2% of a model's context window, given in tokens.
    pub fn for_context_window(tokens: usize) -> Self {
        Self::tokens(tokens / 50)
    }

    /// What is left after so many ASCII characters.
    #[must_use]
    pub fn less(self, characters: usize) -> Self {
        match self.0 {
            Unit::Characters(count) => Self::characters(count.saturating_sub(characters)),
            Unit::Tokens(count) => {
                Self::tokens(count.saturating_sub(characters.div_ceil(BYTES_PER_TOKEN)))
            }
        }
    }

    /// The limit, in the unit of [`Budget::measure`].
    pub(crate) fn limit(self) -> usize {
        match self.0 {
            Unit::Characters(count) => count,
            Unit::Tokens(count) => count.saturating_mul(BYTES_PER_TOKEN),
        }
    }

    pub(crate) fn measure(self, text: &str) -> usize {
        match self.0 {
            Unit::Characters(_) => text.chars().count(),
            Unit::Tokens(_) => text.len(),
        }
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self::characters(8000)
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Unit::Characters(count) => write!(f, "{count} characters"),
            Unit::Tokens(count) => write!(f, "{count} tokens"),
        }
    }
}
