//! Whether each level is small, and leads to the next.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use percent_encoding::percent_decode_str;
use rustc_hash::FxHashSet;
use savoir_skill::text::{lines, shorten, tokens};
use savoir_skill::{SKILL_FILE, files};

use super::Example::{Body, File, Lines};
use super::Rule;
use crate::finding::Finding;
use crate::markdown::is_markdown;
use crate::subject::Subject;
use crate::{Severity, pattern};

const BODY_LINES: usize = 500;
const BODY_TOKENS: usize = 5000;
const RESOURCE_FOLDERS: [&str; 3] = ["references/", "scripts/", "assets/"];

pub(super) const LONG_BODY: Rule = Rule {
    name: "long-body",
    severity: Severity::Warning,
    about: "The body has more than 500 lines or 5,000 tokens. All of it is loaded each time that the skill fires.",
    bad: &[Lines(501)],
    good: &[Lines(200)],
    check: |skill| {
        let body = skill.document.body();
        let (lines, tokens) =
            (lines(body).count(), tokens(body.len() - body.matches("\r\n").count()));
        let finding = Finding::about(SKILL_FILE, format!("the body has {lines} lines and about {tokens} tokens"))
            .hint("keep it within 500 lines and 5,000 tokens: move details to `references/`, and link to them");
        Vec::from_iter((lines > BODY_LINES || tokens > BODY_TOKENS).then_some(finding))
    },
};

struct Link<'a> {
    page: &'a str,
    span: Range<usize>,
    /// Relative to the page's folder.
    target: String,
}

impl Link<'_> {
    fn path(&self) -> std::path::PathBuf {
        Path::new(self.page).with_file_name("").join(&self.target)
    }

    fn finding(&self, fault: &str) -> Finding {
        Finding::at(self.span.clone(), format!("`{}` {fault}", shorten(&self.target, 80)))
            .in_file(self.page)
    }
}

/// Links to files, in `SKILL.md` and `references/`. Other pages are often templates for output.
fn file_links<'a>(skill: &'a Subject) -> impl Iterator<Item = Link<'a>> {
    let pages = skill
        .pages()
        .iter()
        .filter(|(path, _)| *path == SKILL_FILE || path.starts_with("references/"));
    pages.flat_map(|(page, markdown)| {
        markdown.links.iter().filter_map(move |(span, url)| {
            let target = percent_decode_str(url.split(['#', '?']).next()?).decode_utf8_lossy();
            // `[text](url)` and `[a](/docs/a)` show a form, or belong to a web site.
            let is_file = pattern!(r"(?-u)\.[A-Za-z]\w{0,5}$|^(?:\.\.|references|scripts|assets)/")
                .is_match(&target)
                && !pattern!(
                    r"(?-u)[:{<$*\[]|\.\.\.|^www\.|^//|^(?:\./)?path/|\.(?:com|org|io|net)$"
                )
                .is_match(&target)
                && (!target.starts_with('/')
                    || target.starts_with("/home/")
                    || target.starts_with("/Users/"));
            is_file.then(|| Link { page, span: span.clone(), target: target.into() })
        })
    })
}

/// Code spans in `SKILL.md` that name one of its references. A `scripts/` path may be the project's.
fn quoted_paths<'a>(skill: &'a Subject) -> impl Iterator<Item = Link<'a>> {
    let (text, page) = (&skill.document.text, &skill.pages()[SKILL_FILE]);
    page.code.iter().filter_map(move |span| {
        let target = pattern!(r"(?-u)^`(references/[\w/-]+\.md)`$")
            .captures(&text[span.clone()])?
            .get(1)?
            .as_str();
        // The path may belong to another skill, or be an example.
        let line = text[..span.start].rsplit('\n').next()?;
        let is_own = !pattern!(
            r"(?i-u)skill|e\.g\.|example|exemple|such as|create|add |`[ -]*(?u:→|'s)?[ ]*$|\[$"
        )
        .is_match(line);
        is_own.then(|| Link { page: SKILL_FILE, span: span.clone(), target: target.into() })
    })
}

pub(super) const BROKEN_LINK: Rule = Rule {
    name: "broken-link",
    severity: Severity::Warning,
    about: "A link names a file that the skill does not have. The agent goes on without it, or makes it up.",
    bad: &[Body("See [the rates](references/rates.md).")],
    good: &[Body("See [the rates](references/rates.md)."), File("references/rates.md", "20%")],
    check: |skill| {
        // Agents also try a path from the top of the skill.
        let exists = |link: &Link| {
            [link.path(), link.target.clone().into()]
                .iter()
                .any(|it| skill.folder.join(it).exists())
        };
        let broken = file_links(skill)
            .chain(quoted_paths(skill))
            .filter(|link| stays_inside(skill, link) && !exists(link));
        broken
            .map(|link| link.finding("does not exist").hint("correct the link, or add the file"))
            .collect()
    },
};

fn stays_inside(skill: &Subject, link: &Link) -> bool {
    files::stays_below(&link.path())
        && !link.target.starts_with("~/")
        && !skill.listing().escaping.contains(&link.target)
}

pub(super) const OUTSIDE_LINK: Rule = Rule {
    name: "outside-link",
    severity: Severity::Warning,
    about: "A link leads out of the skill's folder. It breaks when the skill is installed, packed or uploaded alone.",
    bad: &[Body("See [the rates](../shared/rates.md).")],
    good: &[Body("See [the rates](references/rates.md)."), File("references/rates.md", "20%")],
    check: |skill| {
        let written = file_links(skill)
            .filter(|link| !stays_inside(skill, link))
            .map(|link| link.finding("is outside the skill"));
        let on_disk = skill
            .listing()
            .escaping
            .iter()
            .map(|path| Finding::about(path, "this link leads outside the skill, or nowhere"));
        written.chain(on_disk).map(|it| it.hint("copy the file into the skill, or name the other skill instead of linking to it")).collect()
    },
};

/// Each run of path characters in a text, and each of its ends after a slash.
fn mentions(text: &str) -> impl Iterator<Item = &str> {
    let runs = text
        .split(|c: char| !matches!(c, '.' | '_' | '-' | '/') && !c.is_alphanumeric())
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
            skill.pages().keys().filter(|page| *page != SKILL_FILE && !page.starts_with("assets/"))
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
        // Most are named in full by SKILL.md, which spares indexing every text.
        let doubtful: Vec<&str> = resources
            .filter(|path| {
                !skill.document.text.contains(path)
                    && !is_furniture(path)
                    && !may_have_unseen_user(skill, path)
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
        let named: FxHashSet<&str> = mentions(text).collect();
        let imports = text.lines().filter(|line| {
            !is_markdown(source) && (line.contains("import") || line.contains("require"))
        });
        let modules: FxHashSet<&str> = imports
            .flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)))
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
                        source == SKILL_FILE && is_named_whole(text, it)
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
    let prefix = format!("{folder}/");
    text.match_indices(&prefix)
        .any(|(at, _)| !text[at + prefix.len()..].starts_with(char::is_alphanumeric))
}

/// An asset may be used by a page or a style sheet beside it, which is not read.
fn may_have_unseen_user(skill: &Subject, path: &str) -> bool {
    let is_web = |it: &str| it.ends_with(".html") || it.ends_with(".css");
    path.starts_with("assets/")
        && !is_web(path)
        && skill.listing().files.iter().any(|it| is_web(&it.path))
}
