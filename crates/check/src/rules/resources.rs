//! Whether the instructions lead to each of the skill's resources.

use aho_corasick::AhoCorasick;
use rustc_hash::{FxHashMap, FxHashSet};
use savoir_skill::SKILL_FILE;

use super::Example::{Body, File};
use super::Rule;
use crate::finding::Finding;
use crate::markdown::is_markdown;
use crate::subject::Subject;
use crate::{Severity, pattern};

pub(super) const RESOURCE_FOLDERS: [&str; 3] = ["references/", "scripts/", "assets/"];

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

pub(super) const UNUSED_RESOURCE: Rule = Rule {
    name: "unused-resource",
    severity: Severity::Warning,
    about: "Nothing mentions a file of `references/`, `scripts/` or `assets/`, or its folder. An \
            agent reads a resource only when the instructions send it there.",
    bad: &[File("references/rates.md", "20%")],
    good: &[Body("For VAT, read `references/rates.md`."), File("references/rates.md", "20%")],
    check: unused_resources,
};

fn unused_resources(skill: &Subject) -> Vec<Finding> {
    let paths = skill.listing().files.iter().map(|file| file.path.as_str());
    let mut resources: Vec<&str> =
        paths.filter(|path| RESOURCE_FOLDERS.iter().any(|it| path.starts_with(it))).collect();
    if resources.is_empty() {
        return Vec::new();
    }
    // Most are named in full by SKILL.md, which spares indexing every text.
    let in_full: FxHashSet<&str> = pattern!(r"(?-u)(?:references|scripts|assets)/[\w./-]*\w")
        .find_iter(&skill.document.text)
        .map(|path| path.as_str())
        .collect();
    resources.retain(|path| !in_full.contains(path) && !needs_no_mention(path));
    // An asset may be used by a page or a style sheet beside it, which is not read.
    if skill.listing().files.iter().any(|file| is_for_the_web(&file.path)) {
        resources.retain(|path| !path.starts_with("assets/") || is_for_the_web(path));
    }
    let mut findings = Vec::new();
    for path in unmentioned(skill, resources) {
        let hint = format!("say in {SKILL_FILE} when to use it, or remove it");
        findings.push(Finding::about(path, format!("nothing mentions `{path}`")).hint(hint));
    }
    findings
}

/// Hidden files, licences, tests, and the files of package managers.
fn needs_no_mention(path: &str) -> bool {
    pattern!(concat!(
        r"(?i-u)/(?:\.|__|readme|licen[sc]e|requirements|package|tsconfig|pyproject|tests?[_/])",
        r"|[._]test\.|\.lock$",
    ))
    .is_match(path)
}

/// The paths that no other file of the skill names, imports, or covers by naming their folder.
fn unmentioned<'a>(skill: &Subject, mut paths: Vec<&'a str>) -> Vec<&'a str> {
    let body = skill.document.text.as_str();
    if !paths.is_empty() {
        let whole: Vec<&str> =
            RESOURCE_FOLDERS.into_iter().filter(|folder| is_named_whole(body, folder)).collect();
        paths.retain(|path| !whole.iter().any(|folder| path.starts_with(folder)));
    }
    // `SKILL.md` alone settles most skills, and then no other text is looked at.
    drop_used(&mut paths, [(SKILL_FILE, body)]);
    if !paths.is_empty() {
        let others = skill.texts().iter().map(|(path, text)| (path.as_str(), text.as_str()));
        drop_used(&mut paths, others);
    }
    paths
}

/// Each text comes with its path, and is read once however many `paths` there are.
fn drop_used<'a>(paths: &mut Vec<&str>, texts: impl IntoIterator<Item = (&'a str, &'a str)>) {
    if !paths.is_empty() {
        let uses = Uses::in_texts(texts, paths);
        paths.retain(|path| !uses.covers(path));
    }
}

/// For each word, the one file that has it, or `None` when several do.
#[derive(Default)]
struct Words<'a>(FxHashMap<&'a str, Option<&'a str>>);

impl<'a> Words<'a> {
    fn add(&mut self, file: &'a str, words: impl Iterator<Item = &'a str>) {
        for word in words {
            self.0.entry(word).or_insert(Some(file)).take_if(|first| *first != file);
        }
    }

    /// A file that names itself is not used for that.
    fn has_outside(&self, file: &str, word: &str) -> bool {
        self.0.get(word).is_some_and(|only| *only != Some(file))
    }
}

/// The ways in which some texts refer to resources.
#[derive(Default)]
struct Uses<'a> {
    /// See [`mentions`].
    named: Words<'a>,
    /// The words of the scripts' imports.
    modules: Words<'a>,
}

impl<'a> Uses<'a> {
    /// It can answer only for these `paths`.
    fn in_texts(texts: impl IntoIterator<Item = (&'a str, &'a str)>, paths: &[&str]) -> Self {
        // Only a line that holds part of a path can name it. With many parts, looking costs more.
        const MOST_PARTS: usize = 8;
        let parts: FxHashSet<&str> = paths
            .iter()
            .flat_map(|path| path.split('/').skip(1))
            .filter_map(|part| part.split('.').next())
            .collect();
        let unusual_names = unusual_names(paths);
        let mut uses = Self::default();
        for (file, text) in texts {
            let lines = text.lines().filter(|line| {
                parts.len() > MOST_PARTS || parts.iter().any(|it| line.contains(it))
            });
            uses.named.add(file, lines.flat_map(mentions));
            let found = unusual_names.iter().flat_map(|names| names.find_overlapping_iter(text));
            uses.named.add(file, found.map(|name| &text[name.range()]));
            if !is_markdown(file) {
                uses.modules.add(file, imported_words(text));
            }
        }
        uses
    }

    fn covers(&self, path: &str) -> bool {
        let is_named = |word| self.named.has_outside(path, word);
        let name = file_name(path);
        let stem = name.split('.').next().unwrap_or(name);
        let without_extension = &path[..path.len() - name.len() + stem.len()];
        let mut subfolders = path.match_indices('/').skip(1).map(|(end, _)| &path[..end]);
        is_named(name)
            || self.named.has_outside(path, &name.replace(' ', "%20"))
            || self.modules.has_outside(path, stem)
            // A reference's stem is often a plain word of the text, such as "forms".
            || (!path.starts_with("references/") && is_named(stem))
            || is_named(without_extension)
            || subfolders.any(|folder| is_named(file_name(folder)))
    }
}

fn imported_words(code: &str) -> impl Iterator<Item = &str> {
    code.lines()
        .filter(|line| line.contains("import") || line.contains("require"))
        .flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)))
}

/// [`mentions`] cuts a name at a space or a bracket, so such names are searched for whole.
fn unusual_names(paths: &[&str]) -> Option<AhoCorasick> {
    let names = paths.iter().map(|path| file_name(path));
    let names: FxHashSet<String> = names
        .filter(|name| name.contains(|c: char| !c.is_alphanumeric() && !"._-".contains(c)))
        .flat_map(|name| [name.into(), name.replace(' ', "%20")])
        .collect();
    if names.is_empty() { None } else { AhoCorasick::new(names).ok() }
}

/// `references/` or `references/*.md`, as against one file in it.
fn is_named_whole(text: &str, folder: &str) -> bool {
    let mut slashes = text.match_indices('/').map(|(at, _)| text.split_at(at + 1));
    slashes.any(|(before, after)| {
        before.ends_with(folder) && !after.starts_with(char::is_alphanumeric)
    })
}

fn is_for_the_web(path: &str) -> bool {
    path.ends_with(".html") || path.ends_with(".css")
}
