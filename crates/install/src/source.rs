//! What a user types to name a source of skills.

use std::fmt;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use savoir_system::path::{expand, relative};
use savoir_system::{Error, Result};
use url::Url;

use crate::address::Address;

const ARCHIVES: [&str; 5] = [".zip", ".skill", ".tar.gz", ".tgz", ".tar"];
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Git(Address),
    /// A folder or an archive on this machine.
    Local(PathBuf),
    /// An archive or a single `SKILL.md` on the web.
    Download(Address),
    /// A site with a well-known index.
    Site(Address),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub origin: Origin,
    pub reference: Option<String>,
    /// The folder inside the source to look in; empty for all of it.
    pub path: String,
    pub skill: Option<String>,
    /// From a tree URL, where a branch's own slashes cannot be told from the path's.
    pub(crate) reference_may_go_on: bool,
}

/// Whether `text` is a skill's name alone, to be looked up in the catalogues.
pub(crate) fn is_bare_name(text: &str) -> bool {
    !text.is_empty()
        && !text.starts_with('-')
        && text.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'))
}

/// Whether `path` stays inside its source, and means the same on every system.
pub(crate) fn is_inner_path(path: &str) -> bool {
    let is_plain = |part: &str| {
        !matches!(part, "" | "." | "..") && !part.contains(|c: char| c == '\\' || c.is_control())
    };
    let has_drive = path.as_bytes().get(1) == Some(&b':');
    path.is_empty() || (path.split('/').all(is_plain) && !has_drive)
}

/// Whether git can take `reference` for nothing but the name of a revision.
pub(crate) fn is_reference(reference: &str) -> bool {
    !reference.is_empty()
        && !reference.starts_with(['-', '+'])
        && !reference.contains(|c: char| c.is_control() || " :^~?*[\\".contains(c))
}

impl Source {
    /// Relative paths start from `base`.
    pub fn parse(text: &str, base: &Path, home: &Path) -> Result<Self> {
        let text = text.trim();
        let invalid = |cause: &str| {
            Error::invalid(format!("`{}` is not a source: {cause}", Address::new(text))).with_hint(
                "give `owner/repo`, a git URL, a site, `./a/folder`, an archive or a skill's name",
            )
        };
        let (body, fragment) = text.split_once('#').unwrap_or((text, ""));
        let mut source = match local_path(text, base, home) {
            _ if text.starts_with('-') || text.contains(char::is_control) => {
                return Err(invalid("it could be taken for an option"));
            }
            Some(path) if fragment.is_empty() || path.exists() => {
                return Ok(Self::whole(Origin::Local(path)));
            }
            // Only git knows revisions.
            Some(_) => local_path(body, base, home)
                .and_then(|path| Url::from_file_path(path).ok())
                .map(|url| Self::git(url.as_str())),
            None => Self::remote(body),
        }
        .ok_or_else(|| invalid("its form is unknown"))?;

        let (reference, skill) = fragment.split_once('@').unwrap_or((fragment, ""));
        if !reference.is_empty() {
            (source.reference, source.reference_may_go_on) = (Some(reference.into()), false);
        }
        source.skill = Some(skill.to_owned()).filter(|it| !it.is_empty()).or(source.skill);
        source.path =
            source.path.trim_end_matches(savoir_skill::SKILL_FILE).trim_matches('/').into();
        if !source.reference.as_deref().is_none_or(is_reference) {
            Err(invalid("what follows `#` is not a branch, a tag or a commit"))
        } else if !is_inner_path(&source.path) {
            Err(invalid("its path leaves the repository"))
        } else {
            Ok(source)
        }
    }

    /// As a user would type it.
    pub(crate) fn short(&self) -> String {
        let origin = self.origin.to_string();
        let shorthand =
            origin.strip_prefix("https://github.com/").and_then(|it| it.strip_suffix(".git"));
        let place = crate::fetch::snapshot::join(shorthand.unwrap_or(&origin), &self.path);
        self.reference.as_ref().map_or(place.clone(), |reference| format!("{place}#{reference}"))
    }

    pub(crate) fn whole(origin: Origin) -> Self {
        Self {
            origin,
            reference: None,
            path: String::new(),
            skill: None,
            reference_may_go_on: false,
        }
    }

    fn git(url: &str) -> Self {
        Self::whole(Origin::Git(Address::new(url)))
    }

    fn remote(text: &str) -> Option<Self> {
        if let Some(project) = text.strip_prefix("gitlab:") {
            return Self::url(&format!("https://gitlab.com/{project}"));
        } else if text.contains("://") {
            return Self::url(text);
        }
        let text = text.strip_prefix("github:").unwrap_or(text);
        let first = text.split('/').next()?;
        if let Some((host, path)) = first.split_once(':') {
            // `host:path` is SSH; `helper::address` would run a program.
            let is_host = host.split('@').all(|it| it.starts_with(char::is_alphanumeric));
            return (is_host && !path.starts_with([':', '-'])).then(|| Self::git(text));
        } else if first.contains('.') && !first.contains('@') {
            return Self::url(&format!("https://{text}"));
        }
        let (place, skill) = text
            .split_once('@')
            .map_or((text, None), |(place, skill)| (place, Some(skill.to_owned())));
        let mut parts = place.splitn(3, '/');
        let (owner, repository) = (
            parts.next().filter(|it| is_bare_name(it))?,
            parts.next().filter(|it| is_bare_name(&it.replace('.', "")))?,
        );
        let url = format!("https://github.com/{owner}/{}.git", repository.trim_end_matches(".git"));
        Some(Self { path: parts.next().unwrap_or_default().into(), skill, ..Self::git(&url) })
    }

    fn url(text: &str) -> Option<Self> {
        let forced = text.strip_prefix("git+");
        let text = forced.unwrap_or(text);
        let mut url = Url::parse(text).ok()?;
        if url.host_str().is_some_and(|host| host.starts_with('-'))
            || url.username().starts_with('-')
        {
            return None;
        }
        let path = percent_decode_str(url.path()).decode_utf8_lossy().trim_matches('/').to_owned();
        let is_archive = ARCHIVES.iter().any(|it| path.ends_with(it));
        match url.scheme() {
            "file" if is_archive => {
                return Some(Self::whole(Origin::Local(url.to_file_path().ok()?)));
            }
            "file" | "ssh" | "git" => return Some(Self::git(text.trim_end_matches('/'))),
            "http" | "https" if forced.is_some() => return Some(Self::git(text)),
            "http" | "https" => {}
            _ => return None,
        }
        let parts: Vec<&str> = path.split('/').collect();
        let is_tree = |word: &str| matches!(word, "tree" | "blob");
        let (repository, inside) = match (url.host_str()?, parts.iter().position(|it| *it == "-")) {
            (_, Some(dash)) if parts.get(dash + 1).is_some_and(|it| is_tree(it)) => {
                (&parts[..dash], &parts[dash + 2..])
            }
            (_, None) if parts.len() > 3 && is_tree(parts[2]) => (&parts[..2], &parts[3..]),
            _ if is_archive || path.ends_with(savoir_skill::SKILL_FILE) => {
                return Some(Self::whole(Origin::Download(Address::new(text))));
            }
            ("github.com", _) if parts.len() == 2 => (&parts[..], &[][..]),
            ("gitlab.com" | "codeberg.org" | "bitbucket.org", None) => (&parts[..], &[][..]),
            _ if path.ends_with(".git") || parts.contains(&"_git") => {
                return Some(Self::git(text.trim_end_matches('/')));
            }
            _ => return Some(Self::whole(Origin::Site(Address::new(text.trim_end_matches('/'))))),
        };
        url.set_path(&format!("{}.git", repository.join("/").trim_end_matches(".git")));
        url.set_query(None);
        let (reference, path) = (
            inside.first().map(|it| it.to_string()),
            inside.get(1..).unwrap_or_default().join("/"),
        );
        Some(Self {
            reference_may_go_on: !path.is_empty(),
            reference,
            path,
            ..Self::git(url.as_str())
        })
    }
}

fn local_path(text: &str, base: &Path, home: &Path) -> Option<PathBuf> {
    let is_explicit = text.starts_with(['.', '/', '~']) || Path::new(text).is_absolute();
    let is_archive = ARCHIVES.iter().any(|it| text.ends_with(it)) && !text.contains("://");
    (is_explicit || is_archive).then(|| path_clean::clean(expand(text, base, home)))
}

impl Origin {
    /// As a manifest in the folder `base` stores it: without credentials, and the same for everyone.
    pub(crate) fn written(&self, base: &Path) -> String {
        match self {
            Self::Local(path) => match savoir_skill::files::slashed(&relative(base, path)) {
                above if above.starts_with("..") => above,
                inside => format!("./{inside}"),
            },
            Self::Git(url) if url.public.starts_with("http") && !url.public.ends_with(".git") => {
                format!("git+{url}")
            }
            Self::Git(url) | Self::Download(url) | Self::Site(url) => url.to_string(),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local(path) => path.display().fmt(f),
            Self::Git(url) | Self::Download(url) | Self::Site(url) => url.fmt(f),
        }
    }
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
