//! The skills whose `paths` cover a file that is in play.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use globset::GlobBuilder;

use crate::language::prompt::Prompt;
use crate::{Runtime, Skill, Turn};

/// Files looked at in one turn, and skills: a pattern is compiled each time.
const MOST_FILES: usize = 50;
const MOST_SKILLS: usize = 200;

/// Nearest scope first.
pub(super) fn called_for<'a>(runtime: &'a Runtime, turn: &Turn<'_>) -> Vec<Skill<'a>> {
    let with_paths = runtime.pool.with_paths.iter().take(MOST_SKILLS);
    let mut skills: Vec<Skill<'a>> = with_paths.map(|index| runtime.skill(*index)).collect();
    if !skills.is_empty() {
        let files = files_in_play(turn);
        skills.retain(|skill| skill.record().paths.iter().any(|pattern| covers(pattern, &files)));
    }
    skills
}

/// From the top of the project.
fn files_in_play(turn: &Turn<'_>) -> Vec<PathBuf> {
    let written = Prompt::split(turn.request).written;
    let words = written.split_whitespace().map(|word| {
        word.trim_start_matches(['@', '`', '"', '\'', '('])
            .trim_end_matches(['`', '"', '\'', ')', ',', '.', ';', ':', '?', '!'])
    });
    let named = words.filter(|word| word.contains(['/', '.', MAIN_SEPARATOR])).map(Path::new);
    let root = turn.project.map_or(Path::new(""), |project| &project.root);
    let files = named.chain(turn.files.iter().map(PathBuf::as_path)).take(MOST_FILES);
    let relative = files.map(|file| file.strip_prefix(root).unwrap_or(file));
    relative.map(|file| file.strip_prefix(".").unwrap_or(file).into()).collect()
}

/// As in `.gitignore`, a pattern with no slash holds at any depth, and a folder covers its files.
fn covers(pattern: &str, files: &[PathBuf]) -> bool {
    // Compiling takes far longer than seeing that no file has the extension.
    let extension = pattern.rsplit_once("*.").map(|(_, extension)| extension);
    let extension = extension.filter(|it| it.chars().all(char::is_alphanumeric));
    let mut paths = files.iter().flat_map(|file| file.ancestors());
    let is_possible = extension
        .is_none_or(|wanted| paths.clone().any(|it| it.extension().is_some_and(|it| it == wanted)));
    if !is_possible {
        return false;
    }
    let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
    let anchored = match pattern.contains('/') {
        true => pattern.trim_start_matches('/').to_owned(),
        false => format!("**/{pattern}"),
    };
    let Ok(glob) = GlobBuilder::new(&anchored).literal_separator(true).build() else {
        return false;
    };
    let matcher = glob.compile_matcher();
    paths.any(|path| matcher.is_match(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_with_an_extension_covers_its_files() {
        let files = [PathBuf::from("ios/App.xcodeproj/project.pbxproj")];
        assert!(covers("*.xcodeproj", &files) && !covers("*.swift", &files));
    }
}
