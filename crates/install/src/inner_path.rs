//! Paths inside a source. They are text with `/` on every system, and the empty one is the top.

/// Whether `path` stays inside its source, and means the same on every system.
pub(crate) fn is_safe(path: &str) -> bool {
    let has_drive = path.as_bytes().get(1) == Some(&b':');
    path.is_empty() || (path.split('/').all(is_plain_name) && !has_drive)
}

fn is_plain_name(part: &str) -> bool {
    !matches!(part, "" | "." | "..") && !part.contains(|c: char| c == '\\' || c.is_control())
}

/// Whether `path` goes through a `.git`. Some file systems take `.GIT` or `GIT~1` for it.
pub(crate) fn enters_git(path: &str) -> bool {
    path.split('/').any(|part| [".git", "git~1"].iter().any(|it| part.eq_ignore_ascii_case(it)))
}

pub(crate) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() || name.is_empty() {
        format!("{folder}{name}")
    } else {
        format!("{folder}/{name}")
    }
}

/// Whether `path` is `folder`, or below it.
pub(crate) fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty()
        || path.strip_prefix(folder).is_some_and(|it| it.is_empty() || it.starts_with('/'))
}

pub(crate) fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The folders above `path`, from the outermost. The top is not among them.
pub(crate) fn parents(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}
