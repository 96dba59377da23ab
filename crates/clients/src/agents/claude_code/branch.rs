//! Finds the rows of Claude Code's transcript that a rewind took back.
//!
//! A rewind writes nothing. The next prompt's row just has an older parent, and is written after
//! that prompt's hook. Parallel tool calls branch too, so parents are followed only from a prompt
//! to the message before it.

use crate::transcript::Row;

const PARENT_KEY: &str = r#""parentUuid""#;

/// Takes rows from the last to the first.
#[derive(Default)]
pub(super) struct Branch {
    search: Option<Search>,
}

/// The rows that come before this parent is met are on another branch.
struct Search {
    /// With its quotes. `None` for the first row of a conversation.
    parent: Option<String>,
    has_left_branch: bool,
}

impl Branch {
    /// Looks for the parent of this row, which the user wrote.
    pub(super) fn follow(&mut self, row: &Row<'_>) {
        let parent = row.string_after(PARENT_KEY);
        self.search = row.has(PARENT_KEY).then_some(Search { parent, has_left_branch: false });
    }

    /// Whether this row is a message that the model no longer has.
    pub(super) fn excludes(&mut self, row: &Row<'_>) -> bool {
        // The parent may be the row that was too long to read.
        self.search.take_if(|search| row.is_before_gap && !search.has_left_branch);
        let Some(search) = &mut self.search else { return false };
        if !row.has(PARENT_KEY) || row.has(r#""isSidechain":true"#) {
            return false;
        }
        let is_message = row.has(r#""message""#) || row.has(r#""compact_boundary""#);
        let is_parent = search.parent.as_ref().is_some_and(|parent| row.has(parent))
            && row.string_after(PARENT_KEY) != search.parent;
        match (is_parent, is_message) {
            (true, true) => self.search = None,
            (true, false) => self.follow(row),
            (false, _) => search.has_left_branch |= is_message,
        }
        is_message && !is_parent
    }
}
