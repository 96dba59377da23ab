//! What a move leaves behind, or brings where it should not be.

use std::path::Path;

use savoir_skill::text::some_of;
use savoir_skill::tree::{Kind, Tree};
use savoir_skill::{Document, SKILL_FILE, files};

use super::Move;
use super::find::Mover;
use crate::dependencies::{Need, unmet};
use crate::disk::Found;
use crate::{Workspace, neighbours};

/// A team has only the project's skills, and the user's other projects only the user's.
pub(super) fn dependencies(from: &Workspace, to: &Workspace, movers: &[&Mover<'_>]) -> Vec<String> {
    let names: Vec<String> = movers.iter().map(|mover| mover.name.clone()).collect();
    let needs = movers.iter().filter_map(|mover| {
        let document = Document::read(&mover.main().path.join(SKILL_FILE)).ok()?;
        Some(Need::declared(&mover.name, &document))
    });
    let arriving: Vec<&str> = names.iter().map(String::as_str).collect();
    let mut warnings = unmet::after_leaving(from, &names);
    warnings.extend(unmet::after_arriving(to, &needs.flatten().collect::<Vec<_>>(), &arriving));
    warnings
}

pub(super) fn secrets(mover: &Mover<'_>) -> Option<String> {
    let Found::Folder { tree, .. } = &mover.main().found else { return None };
    let secrets: Vec<&str> =
        tree.0.keys().map(String::as_str).filter(|path| files::is_secret(path)).collect();
    let secrets = (!secrets.is_empty()).then(|| some_of(&secrets))?;
    Some(format!("`{}` brings {secrets} into the project: keep that out of git", mover.name))
}

/// The files beside a skill that its pages or its links lead to, and that do not come along.
pub(super) fn neighbours(mover: &Mover<'_>, moved: &Move, all: &[Move]) -> Option<String> {
    let Found::Folder { tree, .. } = &mover.main().found else { return None };
    let pages = neighbours::outward_paths(tree).into_iter().map(|(path, _)| path);
    let mut lost: Vec<String> = pages.chain(outward_links(tree)).collect();
    lost.retain(|path| {
        let after = path_clean::clean(moved.folder.join(path));
        let arrives = after.exists() || all.iter().any(|it| after.starts_with(&it.folder));
        mover.main().path.join(path).exists() && !arrives
    });
    lost.dedup();
    let lost = (!lost.is_empty()).then(|| some_of(&lost))?;
    Some(format!("`{}` refers to what stays behind: {lost}", mover.name))
}

/// Where its relative links end outside it, from its folder.
fn outward_links(tree: &Tree) -> impl Iterator<Item = String> {
    let links = tree.0.iter().filter(|(_, file)| file.kind == Kind::Link);
    let ends = links.map(|(path, link)| {
        path_clean::clean(
            Path::new(path).with_file_name("").join(&*String::from_utf8_lossy(&link.bytes)),
        )
    });
    ends.filter(|end| end.starts_with("..")).map(|end| files::slashed(&end))
}
