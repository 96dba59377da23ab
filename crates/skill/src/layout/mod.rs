//! Which skills a folder or a repository holds, and which of them it offers to others.
//!
//! [`standings`] is the one rule. No layout hides another: every skill gets a [`Place`], and one
//! that is not offered keeps the reason.

mod records;

use std::collections::{BTreeMap, HashSet};

use self::records::Records;
pub use self::records::{PLUGIN_MARKER, Plugin, is_record, marketplace};
use crate::text::some_of;

/// The usual name of a folder of skills.
const SKILLS_FOLDER: &str = "skills";
const RESOURCES: [&str; 3] = ["references", "scripts", "assets"];
/// Below `skills/`, these may be categories.
const SAMPLES: &str = "example examples sample samples template templates _template test tests \
                       __tests__ evals";
const FIXTURES: [&str; 3] = ["fixtures", "__fixtures__", "testdata"];

/// The files of what is searched. A path starts at its top, and has `/` between its parts.
pub trait Files {
    /// `None` for a file that is missing or cannot be read.
    fn text(&self, path: &str) -> Option<String>;
    /// `path` with its links followed, unless that leads above the top.
    fn real(&self, path: &str) -> Option<String>;
}

/// Where a skill lies. Of two skills with one name, the earlier place wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Top,
    /// A plugin or a marketplace names it.
    Declared,
    /// Below `skills/`.
    Usual,
    Elsewhere,
    /// The output of `savoir pack`, which a marketplace names.
    DeclaredCopy,
    /// Such as `.claude/skills`, which serves those who work on the repository.
    Hidden,
    /// In a category of `skills/` that a plugin's list passes over, such as `deprecated/`.
    Unlisted,
    Sample,
    /// Any other output of `savoir pack`.
    Packed,
    /// In an agent's folder, and named by a lockfile.
    Installed,
    /// Among the files of another skill.
    Inside,
}

impl Place {
    /// Why a skill that lies here may not be offered.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Top | Self::Declared | Self::Usual | Self::Elsewhere => "in plain view",
            Self::Hidden => "in a hidden folder",
            Self::Unlisted => "not listed by the plugin",
            Self::Sample => "among examples or tests",
            Self::DeclaredCopy | Self::Packed => "packed from another folder",
            Self::Installed => "installed from another source",
            Self::Inside => "part of another skill",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Standing {
    pub place: Place,
    pub is_offered: bool,
}

/// The standing of each of `folders`, which are those that hold a `SKILL.md`. The top is `""`.
pub fn standings(folders: &[String], files: &impl Files) -> Vec<Standing> {
    let skills: HashSet<&str> = folders.iter().map(String::as_str).collect();
    let records = Records::read(folders, files);
    let listed_skills_folders: HashSet<&str> = folders
        .iter()
        .filter(|folder| records.declared.contains(*folder))
        .filter_map(|folder| Some(split_at_skills_folder(folder)?.0))
        .collect();
    let layout = Layout { skills, records, listed_skills_folders };
    let places: Vec<Place> = folders.iter().map(|folder| layout.place(folder)).collect();
    // With nothing in plain view, the next best place is what the author has to offer.
    let best = places.iter().copied().min().unwrap_or(Place::Top);
    let last_offered = best.clamp(Place::DeclaredCopy, Place::Packed);
    places.into_iter().map(|place| Standing { place, is_offered: place <= last_offered }).collect()
}

/// Whether skills below the skill in `folder` can be more than its files.
pub fn may_hold_others(folder: &str) -> bool {
    folder.is_empty() || last_part(folder) == SKILLS_FOLDER
}

/// One line for each reason, with the folders that are left out for it.
pub fn by_reason<'a>(left_out: impl IntoIterator<Item = (&'a str, &'a str)>) -> Vec<String> {
    let mut groups: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (folder, reason) in left_out {
        groups.entry(reason).or_default().push(if folder.is_empty() { "." } else { folder });
    }
    groups.iter().map(|(reason, folders)| format!("{reason}: {}", some_of(folders))).collect()
}

struct Layout<'a> {
    skills: HashSet<&'a str>,
    records: Records,
    /// The `skills` folders whose skills a plugin lists one by one.
    listed_skills_folders: HashSet<&'a str>,
}

impl Layout<'_> {
    fn place(&self, folder: &str) -> Place {
        let by_path = place_by_path(folder);
        if folder.is_empty() {
            Place::Top
        } else if self.is_inside_a_skill(folder) {
            Place::Inside
        } else if by_path == Place::Hidden && self.records.installed.contains(last_part(folder)) {
            Place::Installed
        } else if split_at_skills_folder(folder)
            .is_some_and(|it| self.records.packed.contains(it.0))
        {
            if self.is_declared(folder) { Place::DeclaredCopy } else { Place::Packed }
        } else if self.is_declared(folder) {
            Place::Declared
        } else if by_path < Place::Hidden && self.is_unlisted(folder) {
            Place::Unlisted
        } else {
            by_path
        }
    }

    fn is_inside_a_skill(&self, folder: &str) -> bool {
        let mut owners = splits(folder).filter(|(above, _)| self.skills.contains(above));
        owners.any(|(owner, rest)| {
            let is_resource = rest.split('/').next().is_some_and(|it| RESOURCES.contains(&it));
            !may_hold_others(owner)
                || (owner.is_empty() && (is_resource || place_by_path(rest) == Place::Sample))
        })
    }

    /// A plugin that names a whole folder does not mean the examples in it.
    fn is_declared(&self, folder: &str) -> bool {
        let declared = &self.records.declared;
        declared.contains(folder)
            || splits(folder).any(|(above, rest)| {
                let is_child = !above.is_empty() && !rest.contains('/');
                declared.contains(above) && (is_child || place_by_path(rest) < Place::Hidden)
            })
    }

    fn is_unlisted(&self, folder: &str) -> bool {
        split_at_skills_folder(folder).is_some_and(|(skills_folder, rest)| {
            self.listed_skills_folders.contains(skills_folder) && rest.contains('/')
        })
    }
}

/// What the names of its folders alone say of a skill.
fn place_by_path(folder: &str) -> Place {
    let parents = folder.rsplit_once('/').map_or("", |(parents, _)| parents);
    // A skill may well be called `test`, but one called `template` at the top is a model to copy.
    let is_template = matches!(folder, "template" | "_template");
    let mut above_skills_folder = parents.split('/').take_while(|part| *part != SKILLS_FOLDER);
    if is_template
        || parents.split('/').any(|part| FIXTURES.contains(&part))
        || above_skills_folder.clone().any(|part| SAMPLES.split(' ').any(|it| it == part))
    {
        Place::Sample
    } else if folder.starts_with('.') || above_skills_folder.any(|part| part.starts_with('.')) {
        Place::Hidden
    } else if folder.split('/').next() == Some(SKILLS_FOLDER) {
        Place::Usual
    } else {
        Place::Elsewhere
    }
}

/// Each folder above `path`, from the top, with the rest of the path.
fn splits(path: &str) -> impl Iterator<Item = (&str, &str)> {
    let below_top = path.match_indices('/').map(|(at, _)| (&path[..at], &path[at + 1..]));
    [("", path)].into_iter().chain(below_top)
}

/// The nearest `skills` folder above `path`, and the rest of the path.
fn split_at_skills_folder(path: &str) -> Option<(&str, &str)> {
    splits(path).filter(|(above, _)| last_part(above) == SKILLS_FOLDER).last()
}

fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::Place::*;
    use super::*;

    impl Files for &[(&str, &str)] {
        fn text(&self, path: &str) -> Option<String> {
            self.iter().find(|(it, _)| *it == path).map(|(_, text)| text.to_string())
        }

        fn real(&self, path: &str) -> Option<String> {
            let parts: Vec<&str> = path.split('/').filter(|it| !matches!(*it, "" | ".")).collect();
            Some(parts.join("/"))
        }
    }

    #[track_caller]
    fn check(files: &[(&str, &str)], expected: &[(&str, Place, bool)]) {
        let folders: Vec<String> = expected.iter().map(|it| it.0.into()).collect();
        let found = folders.iter().zip(standings(&folders, &files));
        let found: Vec<_> = found.map(|(at, it)| (at.as_str(), it.place, it.is_offered)).collect();
        assert_eq!(found, expected);
    }

    #[test]
    fn no_layout_hides_another() {
        let market = r#"{"plugins": [{"source": "./plugins/mail"}, {"source": {"repo": "a/b"}}]}"#;
        check(
            &[
                (".claude-plugin/marketplace.json", market),
                ("skills-lock.json", r#"{"skills": {"theirs": {}}}"#),
                ("dist/p/.savoir-plugin", ""),
            ],
            &[
                ("", Top, true),
                ("plugins/mail/skills/test", Declared, true),
                ("skills/.curated/a", Usual, true),
                ("skills/templates/b", Usual, true),
                ("catalog/c", Elsewhere, true),
                (".claude/skills/release", Hidden, false),
                (".claude/skills/theirs", Installed, false),
                ("dist/p/skills/a", Packed, false),
                ("catalog/c/part", Inside, false),
                ("assets/model", Inside, false),
            ],
        );
    }

    #[test]
    fn a_plugins_list_leaves_out_categories_and_can_name_a_hidden_folder() {
        let plugin = r#"{"skills": ["./skills/code/a", "./.claude/skills/"]}"#;
        check(
            &[(".claude-plugin/plugin.json", plugin)],
            &[
                ("skills/code/a", Declared, true),
                (".claude/skills/b", Declared, true),
                ("skills/c", Usual, true),
                ("skills/deprecated/d", Unlisted, false),
                ("template", Sample, false),
                ("tests/skills/e", Sample, false),
            ],
        );
    }

    #[test]
    fn with_nothing_in_plain_view_the_next_place_is_offered_unless_it_is_anothers_work() {
        check(&[], &[(".agents/skills/a", Hidden, true), ("examples/b", Sample, false)]);
        check(&[(".claude-plugin/plugin.json", "{")], &[("examples/b", Sample, true)]);
        check(&[("savoir.lock", "[skills.a]\n")], &[(".agents/skills/a", Installed, false)]);
    }
}
