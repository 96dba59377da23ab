//! Changes as unified diffs.

use savoir_system::fs;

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
    let mut options = diffy::DiffOptions::new();
    options
        .set_context_len(context)
        .set_original_filename(name.to_owned())
        .set_modified_filename(name.to_owned());
    options.create_patch(old, new).to_string()
}
