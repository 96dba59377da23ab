//! Changes as unified diffs.

use std::time::Duration;

use savoir_system::fs;
use similar::TextDiff;

/// A planned change as a unified diff. Neighbouring lines are left out: settings hold keys.
pub(crate) fn of_edit(edit: &fs::Edit) -> String {
    unified(
        &edit.path.to_string_lossy(),
        &edit.before.text,
        edit.after.as_deref().unwrap_or_default(),
        0,
    )
}

pub(crate) fn unified(name: &str, old: &str, new: &str, context: usize) -> String {
    // `TextDiff::from_lines` would also end a line at a lone carriage return.
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    // Past the timeout, the diff is still right, and only longer than it need be.
    let diff = TextDiff::configure()
        .newline_terminated(true)
        .timeout(Duration::from_secs(1))
        .diff_slices(&old, &new);
    let hunks = diff.unified_diff().context_radius(context).to_string();
    // The header is written even with no hunk: it names a file whose mode alone changed.
    let mut text = format!("--- {name}\n+++ {name}\n");
    text.extend(hunks.split_inclusive('\n').map(|line| if line == " \n" { "\n" } else { line }));
    text
}
