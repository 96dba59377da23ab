//! The names that Windows cannot give a file or a folder.

/// Each stands for a device in every folder, in any case and with any extension.
const DEVICES: [&str; 6] = ["con", "prn", "aux", "nul", "conin$", "conout$"];
const NUMBERED_DEVICES: [&str; 2] = ["com", "lpt"];
/// With `:`, the content would go to a hidden stream of another file.
const FORBIDDEN: [char; 8] = ['<', '>', ':', '"', '\\', '|', '?', '*'];

/// Why Windows cannot hold this path, which has `/` between its parts.
pub fn fault(path: &str) -> Option<String> {
    path.split('/').find_map(fault_of_name)
}

fn fault_of_name(name: &str) -> Option<String> {
    let stem = name.split('.').next().unwrap_or(name).trim_end();
    if let Some(character) = name.chars().find(|it| FORBIDDEN.contains(it)) {
        Some(format!("Windows allows no `{character}` in a name"))
    } else if is_device(&stem.to_lowercase()) {
        Some(format!("Windows keeps the name `{stem}` for a device"))
    } else {
        let is_cut = name.ends_with(['.', ' ']);
        is_cut.then(|| "Windows drops the dot or the space that ends a name".into())
    }
}

fn is_device(stem: &str) -> bool {
    let number = NUMBERED_DEVICES.iter().find_map(|device| stem.strip_prefix(device));
    DEVICES.contains(&stem)
        || number.is_some_and(|it| it.chars().count() == 1 && "123456789¹²³".contains(it))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_windows_refuses_or_renames_is_a_fault() {
        for path in ["aux", "a/NUL.tar.gz", "Com1/a", "lpt².md", "con .md", "a:b", "a?", "a./b"] {
            assert!(fault(path).is_some(), "{path}");
        }
        for path in ["auxiliaire.md", "a.con", "com", "com10", "com12", ".env", "é (1)/l'été.md"]
        {
            assert_eq!(fault(path), None, "{path}");
        }
    }
}
