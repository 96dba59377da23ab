//! Whether the instructions lead to each of the skill's resources.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use savoir_skill::SKILL_FILE;

use super::Example::{Body, File};
use super::Rule;
use crate::finding::Finding;
use crate::markdown::is_markdown;
use crate::subject::Subject;
use crate::{Severity, pattern};

const RESOURCE_FOLDERS: [&str; 3] = ["references/", "scripts/", "assets/"];

/// Each run of path characters in a text, and each of its ends after a slash.
fn mentions(text: &str) -> impl Iterator<Item = &str> {
    let runs = text
        .split(|c: char| !matches!(c, 'a'..='z' | '.' | '_' | '-' | '/') && !c.is_alphanumeric())
        .map(|it| it.trim_end_matches(['.', '/']))
        .filter(|it| (1..512).contains(&it.len()));
    runs.flat_map(|run| {
        std::iter::successors(Some(run), |it| {
            it.bytes().position(|byte| byte == b'/').map(|at| &it[at + 1..])
        })
    })
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(super) const DEEP_REFERENCE: Rule = Rule {
    name: "deep-reference",
    severity: Severity::Warning,
    about: "A reference is reached only through two other pages or more. Agents often read only the start of a page that a reference leads to, and miss its links.",
    bad: &[
        Body("See [a](references/a.md)."),
        File("references/a.md", "See [b](b.md)."),
        File("references/b.md", "See [c](c.md)."),
        File("references/c.md", "20%"),
    ],
    good: &[
        Body("See [a](references/a.md) and [b](references/b.md)."),
        File("references/a.md", "See [b](b.md)."),
        File("references/b.md", "20%"),
    ],
    check: |skill| {
        let mut unreached: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for page in
            skill.texts().keys().filter(|page| is_markdown(page) && !page.starts_with("assets/"))
        {
            unreached.entry(file_name(page)).or_default().push(page);
        }
        if unreached.len() < 3 {
            return Vec::new();
        }
        let mut level = vec![SKILL_FILE];
        for _ in 0..3 {
            let named =
                level.iter().flat_map(|page| mentions(skill.text_of(page).unwrap_or_default()));
            level = named.filter_map(|name| unreached.remove(name)).flatten().collect();
        }
        level
            .iter()
            .map(|page| {
                Finding::about(page, format!("`{page}` is three steps away from {SKILL_FILE}"))
                    .hint(format!("link to it from {SKILL_FILE}"))
            })
            .collect()
    },
};

pub(super) const UNUSED_RESOURCE: Rule = Rule {
    name: "unused-resource",
    severity: Severity::Warning,
    about: "Nothing mentions a file of `references/`, `scripts/` or `assets/`, or its folder. An agent reads a resource only when the instructions send it there.",
    bad: &[File("references/rates.md", "20%")],
    good: &[Body("For VAT, read `references/rates.md`."), File("references/rates.md", "20%")],
    check: |skill| {
        let is_furniture = |path: &str| {
            pattern!(r"(?i-u)/(?:\.|__|readme|licen[sc]e|requirements|package|tsconfig|pyproject|tests?[_/])|[._]test\.|\.lock$").is_match(path)
        };
        let resources = skill.listing().files.iter().map(|it| it.path.as_str());
        let resources =
            resources.filter(|path| RESOURCE_FOLDERS.iter().any(|it| path.starts_with(it)));
        let mut resources = resources.peekable();
        if resources.peek().is_none() {
            return Vec::new();
        }
        // Most are named in full by SKILL.md, which spares indexing every text.
        let in_full: FxHashSet<&str> = pattern!(r"(?-u)(?:references|scripts|assets)/[\w./-]*\w")
            .find_iter(&skill.document.text)
            .map(|it| it.as_str())
            .collect();
        let doubtful: Vec<&str> = resources
            .filter(|path| {
                !in_full.contains(path) && !is_furniture(path) && !may_have_unseen_user(skill, path)
            })
            .collect();
        let unused = unmentioned(skill, doubtful).into_iter();
        unused
            .map(|path| {
                Finding::about(path, format!("nothing mentions `{path}`"))
                    .hint(format!("say in {SKILL_FILE} when to use it, or remove it"))
            })
            .collect()
    },
};

/// The paths that no other file of the skill names, imports, or covers by naming their folder.
fn unmentioned<'a>(skill: &Subject, mut paths: Vec<&'a str>) -> Vec<&'a str> {
    let others = skill.texts().iter().map(|(path, text)| (path.as_str(), text.as_str()));
    for (source, text) in [(SKILL_FILE, skill.document.text.as_str())].into_iter().chain(others) {
        if paths.is_empty() {
            break;
        }
        // Only a line that holds part of a path can name it.
        let parts: FxHashSet<&str> = paths
            .iter()
            .flat_map(|it| it.split('/').skip(1))
            .filter_map(|it| it.split('.').next())
            .collect();
        let lines =
            text.lines().filter(|line| parts.len() > 8 || parts.iter().any(|it| line.contains(it)));
        let named: FxHashSet<&str> = lines.flat_map(mentions).collect();
        let code = if is_markdown(source) { "" } else { text };
        let imports =
            code.lines().filter(|line| line.contains("import") || line.contains("require"));
        let modules: FxHashSet<&str> = imports
            .flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)))
            .collect();
        let whole: Vec<&str> = RESOURCE_FOLDERS
            .into_iter()
            .filter(|it| source == SKILL_FILE && is_named_whole(text, it))
            .collect();
        let is_used = |path: &str| {
            let name = file_name(path);
            let stem = name.split('.').next().unwrap_or(name);
            let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
            let is_odd = name.contains(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
            named.contains(name)
                || modules.contains(stem)
                || (!path.starts_with("references/") && named.contains(stem))
                || named.contains(&path[..path.len() - name.len() + stem.len()])
                || folders.any(|it| {
                    if it.contains('/') {
                        named.contains(file_name(it))
                    } else {
                        whole.iter().any(|whole| whole.trim_end_matches('/') == it)
                    }
                })
                || (is_odd && (text.contains(name) || text.contains(&name.replace(' ', "%20"))))
        };
        paths.retain(|path| *path == source || !is_used(path));
    }
    paths
}

/// `references/` or `references/*.md`, as against one file in it.
fn is_named_whole(text: &str, folder: &str) -> bool {
    let mut slashes = text.match_indices('/').map(|(at, _)| text.split_at(at + 1));
    slashes.any(|(before, after)| {
        before.ends_with(folder) && !after.starts_with(char::is_alphanumeric)
    })
}

/// An asset may be used by a page or a style sheet beside it, which is not read.
fn may_have_unseen_user(skill: &Subject, path: &str) -> bool {
    let is_web = |it: &str| it.ends_with(".html") || it.ends_with(".css");
    path.starts_with("assets/")
        && !is_web(path)
        && skill.listing().files.iter().any(|it| is_web(&it.path))
}
