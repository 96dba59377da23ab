//! The syntax of a source: `PLACE[#REFERENCE][@SKILL]`, with one function for each form of place.
//!
//! The text may come from a cloned project, and parts of it become arguments of git. So nothing
//! that git could take for an option or a command gets through.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use savoir_skill::SKILL_FILE;
use savoir_skill::version::Version;
use savoir_system::path::expand;
use savoir_system::{Error, Result};
use url::Url;

use super::{Origin, Source};
use crate::address::Address;
use crate::inner_path;

/// Repositories have names that end so too.
const SKILL_ARCHIVE: &str = ".skill";
const ARCHIVES: [&str; 5] = [".zip", SKILL_ARCHIVE, ".tar.gz", ".tgz", ".tar"];

impl Source {
    /// Relative paths start from `base`.
    pub fn parse(text: &str, base: &Path, home: &Path) -> Result<Self> {
        let text = text.trim();
        if let Some(reason) = plain_fault(text) {
            return Err(invalid(text, reason));
        }
        let (place, fragment) = text.split_once('#').unwrap_or((text, ""));
        let source = match local_path(text, base, home) {
            // A file's name may hold a `#`.
            Some(path) if fragment.is_empty() || path.exists() => {
                return Ok(Self::whole(Origin::Local(path)));
            }
            // A folder at a revision: only git knows those.
            Some(_) => local_path(place, base, home)
                .and_then(|path| Url::from_file_path(path).ok())
                .map(|url| git(url.as_str())),
            None => remote(place),
        };
        let mut source = source.ok_or_else(|| invalid(text, "its form is unknown"))?;
        source.apply_fragment(fragment);
        source.path = source.path.trim_end_matches(SKILL_FILE).trim_matches('/').into();

        if !source.reference.as_deref().is_none_or(is_reference) {
            Err(invalid(text, "what follows `#` is not a branch, a tag or a commit"))
        } else if !inner_path::is_safe(&source.path) {
            Err(invalid(text, "its path leaves the repository"))
        } else {
            Ok(source)
        }
    }

    /// What follows the `#` wins over what the place says.
    fn apply_fragment(&mut self, fragment: &str) {
        // The tags of a repository with several packages look like `core@1.2.0`.
        let parts = fragment.rsplit_once('@').filter(|(_, end)| !is_dotted_version(end));
        let (reference, skill) = parts.unwrap_or((fragment, ""));
        if !reference.is_empty() {
            self.reference = Some(reference.into());
            self.reference_may_go_on = false;
        }
        if !skill.is_empty() {
            self.skill = Some(skill.into());
        }
    }
}

/// What rules a text out, whatever its form.
fn plain_fault(text: &str) -> Option<&'static str> {
    if text.starts_with('-') {
        Some("it could be taken for an option")
    } else if text.contains(char::is_control) {
        Some(r"it holds a control character, as `\t` and `\n` are between TOML's double quotes")
    } else if !cfg!(windows) && text.get(1..3) == Some(r":\") {
        Some("it is a path on Windows, and this system has no drives")
    } else {
        None
    }
}

fn is_dotted_version(text: &str) -> bool {
    text.contains('.') && Version::parse(text).is_some()
}

/// Whether `text` is a skill's name alone, to be looked up in the catalogues.
pub(crate) fn is_bare_name(text: &str) -> bool {
    !text.is_empty()
        && !text.starts_with('-')
        && text.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'))
}

/// Whether git can take `reference` for nothing but the name of a revision.
pub(crate) fn is_reference(reference: &str) -> bool {
    !reference.is_empty()
        && !reference.starts_with(['-', '+'])
        && !reference.contains(|c: char| c.is_control() || " :^~?*[\\".contains(c))
}

fn invalid(text: &str, reason: &str) -> Error {
    Error::invalid(format!("`{}` is not a source: {reason}", Address::new(text))).with_hint(
        "give `owner/repo`, a git URL, a site, `./a/folder`, an archive or a skill's name",
    )
}

fn is_archive(path: &str) -> bool {
    ARCHIVES.iter().any(|extension| path.ends_with(extension))
}

fn git(url: &str) -> Source {
    Source::whole(Origin::Git(Address::new(url)))
}

/// `./folder`, `/folder`, `~/folder` or `archive.zip`, or a path as Windows writes it.
fn local_path(text: &str, base: &Path, home: &Path) -> Option<PathBuf> {
    // A project's manifest may have been written by hand on Windows.
    if [r".\", r"..\"].iter().any(|start| text.starts_with(start)) {
        return local_path(&text.replace('\\', "/"), base, home);
    }
    let is_explicit = text.starts_with(['.', '/', '~'])
        || Path::new(text).is_absolute()
        || (cfg!(windows) && text.contains('\\') && !text.contains("://"));
    // `owner/name.skill` is a repository, unless there is a folder `owner` here.
    let is_repository = text.ends_with(SKILL_ARCHIVE)
        && text.split_once('/').is_some_and(|(first, _)| !base.join(first).is_dir());
    let is_local_archive = is_archive(text) && !text.contains("://") && !is_repository;
    (is_explicit || is_local_archive).then(|| path_clean::clean(expand(text, base, home)))
}

/// Any place that is not a path.
fn remote(text: &str) -> Option<Source> {
    if let Some(project) = text.strip_prefix("gitlab:") {
        return url(&format!("https://gitlab.com/{project}"));
    }
    if text.contains("://") {
        return url(text);
    }
    let text = text.strip_prefix("github:").unwrap_or(text);
    let first_part = text.split('/').next()?;
    if let Some((host, path)) = first_part.split_once(':') {
        // `host:path` is SSH; `helper::address` would run a program.
        let is_host = host.split('@').all(|it| it.starts_with(char::is_alphanumeric));
        (is_host && !path.starts_with([':', '-'])).then(|| git(text))
    } else if first_part.contains('.') && !first_part.contains('@') {
        // A host, since GitHub's owners have no dot.
        url(&format!("https://{text}"))
    } else {
        github_shorthand(text)
    }
}

/// `OWNER/REPOSITORY[/PATH][@SKILL]`.
fn github_shorthand(text: &str) -> Option<Source> {
    let (place, skill) = match text.split_once('@') {
        Some((place, skill)) => (place, Some(skill.to_owned())),
        None => (text, None),
    };
    let mut parts = place.splitn(3, '/');
    let owner = parts.next().filter(|it| is_bare_name(it))?;
    let repository = parts.next().filter(|it| is_bare_name(&it.replace('.', "")))?;
    let path = parts.next().unwrap_or_default().into();
    let url = format!("https://github.com/{owner}/{}.git", repository.trim_end_matches(".git"));
    Some(Source { path, skill, ..git(&url) })
}

/// `[git+]SCHEME://…`.
fn url(text: &str) -> Option<Source> {
    let is_marked_as_git = text.starts_with("git+");
    let text = text.strip_prefix("git+").unwrap_or(text);
    let url = Url::parse(text).ok()?;
    // ssh would take either for an option.
    if url.host_str().is_some_and(|host| host.starts_with('-')) || url.username().starts_with('-') {
        return None;
    }
    let path = percent_decode_str(url.path()).decode_utf8_lossy();
    let path = path.trim_matches('/');
    match url.scheme() {
        "file" if is_archive(path) && !url.to_file_path().ok()?.is_dir() => {
            Some(Source::whole(Origin::Local(url.to_file_path().ok()?)))
        }
        "file" | "ssh" | "git" => Some(git(text.trim_end_matches('/'))),
        "http" | "https" if is_marked_as_git => Some(git(text)),
        "http" | "https" => Some(web_url(text, &url, path)),
        _ => None,
    }
}

/// An HTTP URL: a page of a repository, a file, a repository, or else a site. `path` is decoded.
fn web_url(text: &str, url: &Url, path: &str) -> Source {
    let parts: Vec<&str> = path.split('/').collect();
    if let Some((repository, inside)) = split_tree_url(&parts) {
        let path = inside.get(1..).unwrap_or_default().join("/");
        Source {
            reference: inside.first().map(|it| it.to_string()),
            reference_may_go_on: !path.is_empty(),
            path,
            ..repository_on_host(url, repository)
        }
    } else if parts.len() == 2 && is_repository_page(url, &parts) {
        // Whatever its name ends in.
        repository_on_host(url, &parts)
    } else if is_archive(path) || path.ends_with(SKILL_FILE) {
        Source::whole(Origin::Download(Address::new(text)))
    } else if is_repository_page(url, &parts) {
        repository_on_host(url, &parts)
    } else if path.ends_with(".git") || parts.contains(&"_git") {
        // `_git` is Azure DevOps.
        git(text.trim_end_matches('/'))
    } else {
        Source::whole(Origin::Site(Address::new(text.trim_end_matches('/'))))
    }
}

/// Splits the page of a folder or a file into its repository and `REFERENCE/PATH`. GitHub writes
/// `OWNER/REPOSITORY/tree/…`, and GitLab `GROUPS/PROJECT/-/tree/…`.
fn split_tree_url<'a>(parts: &'a [&'a str]) -> Option<(&'a [&'a str], &'a [&'a str])> {
    let (repository_end, tree_word) = match parts.iter().position(|part| *part == "-") {
        Some(dash) => (dash, dash + 1),
        None if parts.len() > 3 => (2, 2),
        None => return None,
    };
    matches!(*parts.get(tree_word)?, "tree" | "blob")
        .then(|| (&parts[..repository_end], &parts[tree_word + 1..]))
}

/// Whether this is the first page of a repository, on a host that is known to serve git.
fn is_repository_page(url: &Url, parts: &[&str]) -> bool {
    match url.host_str() {
        Some("github.com") => parts.len() == 2,
        Some("gitlab.com" | "codeberg.org" | "bitbucket.org") => !parts.contains(&"-"),
        _ => false,
    }
}

fn repository_on_host(page: &Url, repository: &[&str]) -> Source {
    let mut url = page.clone();
    url.set_path(&format!("{}.git", repository.join("/").trim_end_matches(".git")));
    url.set_query(None);
    git(url.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Source> {
        Source::parse(text, Path::new("/p"), Path::new("/h"))
    }

    #[test]
    fn each_form_is_read_and_stored_without_credentials() {
        for (text, expected) in [
            ("o/r", "https://github.com/o/r.git|||"),
            ("o/r/a/b#v1@s", "https://github.com/o/r.git|v1|a/b|s"),
            ("o/r#core@1.2.0", "https://github.com/o/r.git|core@1.2.0||"),
            ("o/r#@a/core@v1.2-rc.1@s", "https://github.com/o/r.git|@a/core@v1.2-rc.1||s"),
            ("o/r.skill", "https://github.com/o/r.skill.git|||"),
            ("github.com/o/r.skill", "https://github.com/o/r.skill.git|||"),
            ("git@host:o/r.skill", "git@host:o/r.skill|||"),
            ("https://host/o/r.skill", "https://host/o/r.skill|||"),
            ("r.skill", "./r.skill|||"),
            ("github:o/r@s", "https://github.com/o/r.git|||s"),
            ("https://github.com/o/r/blob/main/a/SKILL.md", "https://github.com/o/r.git|main|a|"),
            (
                "https://git.example/g/s/r/-/tree/dev/a?ref_type=heads",
                "https://git.example/g/s/r.git|dev|a|",
            ),
            ("git@host:o/r.git#dev", "git@host:o/r.git|dev||"),
            ("ssh://git:pw@host/r", "ssh://git@host/r|||"),
            ("https://me:p%40ss@host/r.git", "https://host/r.git|||"),
            ("git+https://host/r", "git+https://host/r|||"),
            ("file:///srv/r#v1", "file:///srv/r|v1||"),
            ("https://host/a.zip?v=1&access_token=x", "https://host/a.zip?v=1|||"),
            ("skills.example/team/", "https://skills.example/team|||"),
            ("./a/../b", "./b|||"),
            (r".\a\b", "./a/b|||"),
            ("~/a.skill", "../h/a.skill|||"),
        ] {
            let Source { origin, reference, path, skill, .. } = parse(text).unwrap();
            let written = origin.written(Path::new("/p"));
            assert_eq!(
                [&written, &reference.unwrap_or_default(), &path, &skill.unwrap_or_default()]
                    .map(String::as_str)
                    .join("|"),
                expected
            );
            assert_eq!(parse(&written).unwrap().origin, origin);
        }
    }

    #[test]
    fn nothing_becomes_an_option_or_a_command() {
        for text in [
            "--upload-pack=x",
            "ext::sh -c x",
            "ssh://-oProxyCommand=x/r",
            "a@-oX:r",
            "o/r#--force",
            "o/r#a:b",
            "o/r/../x",
            "ftp://me:pw@h/r",
        ] {
            assert!(!parse(text).unwrap_err().to_string().contains("pw"), "{text}");
        }
    }
}
