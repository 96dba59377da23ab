//! Where an administrator sets Claude Code's policy for every user of a machine.

use std::path::{Path, PathBuf};

pub(super) fn folder() -> &'static Path {
    Path::new(if cfg!(target_os = "macos") {
        "/Library/Application Support/ClaudeCode"
    } else if cfg!(windows) {
        r"C:\Program Files\ClaudeCode"
    } else {
        "/etc/claude-code"
    })
}

/// Weakest first: the main file, then the additions in the order of their names.
pub(super) fn settings_files(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder.join("managed-settings.d")).into_iter().flatten();
    let mut files: Vec<PathBuf> =
        entries.flatten().map(|entry| entry.path()).filter(|file| is_addition(file)).collect();
    files.sort();
    files.insert(0, folder.join("managed-settings.json"));
    files
}

fn is_addition(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".json") && !name.starts_with('.')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn additions_override_the_main_file_in_the_order_of_their_names() {
        let folder = tempfile::tempdir().unwrap();
        let additions = folder.path().join("managed-settings.d");
        std::fs::create_dir(&additions).unwrap();
        for name in ["20-b.json", "10-a.json", ".hidden.json", "10-a.json.bak"] {
            std::fs::write(additions.join(name), "{}").unwrap();
        }
        let files = settings_files(folder.path());
        let names: Vec<_> = files.iter().filter_map(|file| file.file_name()).collect();
        assert_eq!(names, ["managed-settings.json", "10-a.json", "20-b.json"]);
    }
}
