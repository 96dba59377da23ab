//! Whether the skill's links lead to files of its own.

use std::ops::Range;
use std::path::Path;

use percent_encoding::percent_decode_str;
use savoir_skill::files;
use savoir_skill::text::shorten;

use super::Example::{Body, File};
use super::Rule;
use crate::finding::Finding;
use crate::subject::Subject;
use crate::{Severity, pattern};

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

/// The links to files in the skill's own pages.
fn file_links<'a>(skill: &'a Subject) -> impl Iterator<Item = Link<'a>> {
    // Parsing is most of the cost of linting, and most pages link only to the web.
    let link_not_to_http = pattern!(r"\](?:\(|: )(?:[^h#]|h[^t]|ht[^t])");
    let pages = skill
        .own_pages()
        .filter(|page| link_not_to_http.is_match(skill.text_of(page).unwrap_or_default()));
    pages.flat_map(|page| {
        skill.page(page).links.iter().filter_map(move |(span, url)| {
            let target = percent_decode_str(url.split(['#', '?']).next()?).decode_utf8_lossy();
            names_a_file(&target).then(|| Link { page, span: span.clone(), target: target.into() })
        })
    })
}

/// `[text](url)` only shows a form, and `[a](/docs/a)` belongs to a web site.
fn names_a_file(target: &str) -> bool {
    let file = pattern!(r"(?-u)\.[A-Za-z]\w{0,5}$|^(?:\.\.|references|scripts|assets)/");
    let address_or_placeholder =
        pattern!(r"(?-u)[:{<$*\[]|\.\.\.|^www\.|^//|^(?:\./)?path/|\.(?:com|org|io|net)$");
    let is_in_a_home = target.starts_with("/home/") || target.starts_with("/Users/");
    file.is_match(target)
        && !address_or_placeholder.is_match(target)
        && (!target.starts_with('/') || is_in_a_home)
}

pub(super) const BROKEN_LINK: Rule = Rule {
    name: "broken-link",
    severity: Severity::Warning,
    about: "A link names a file that the skill does not have. The agent goes on without it, or \
            makes it up.",
    bad: &[Body("See [the rates](references/rates.md).")],
    good: &[Body("See [the rates](references/rates.md)."), File("references/rates.md", "20%")],
    check: broken_links,
};

fn broken_links(skill: &Subject) -> Vec<Finding> {
    file_links(skill)
        .filter(|link| stays_inside(skill, link) && !exists(skill, link))
        .map(|link| link.finding("does not exist").hint("correct the link, or add the file"))
        .collect()
}

/// Agents try a path from the page's folder, and from the top of the skill.
fn exists(skill: &Subject, link: &Link) -> bool {
    skill.folder.join(link.path()).exists() || skill.folder.join(&link.target).exists()
}

fn stays_inside(skill: &Subject, link: &Link) -> bool {
    files::stays_below(&link.path())
        && !link.target.starts_with("~/")
        && !skill.listing().escaping.contains(&link.target)
}

pub(super) const OUTSIDE_LINK: Rule = Rule {
    name: "outside-link",
    severity: Severity::Warning,
    about: "A link leads out of the skill's folder. It breaks when the skill is installed, packed \
            or uploaded alone.",
    bad: &[Body("See [the rates](../shared/rates.md).")],
    good: &[Body("See [the rates](references/rates.md)."), File("references/rates.md", "20%")],
    check: outside_links,
};

fn outside_links(skill: &Subject) -> Vec<Finding> {
    let in_pages = file_links(skill)
        .filter(|link| !stays_inside(skill, link))
        .map(|link| link.finding("is outside the skill"));
    let on_disk = skill
        .listing()
        .escaping
        .iter()
        .map(|path| Finding::about(path, "this link leads outside the skill, or nowhere"));
    let hint = "copy the file into the skill, or name the other skill instead of linking to it";
    in_pages.chain(on_disk).map(|finding| finding.hint(hint)).collect()
}
