//! Where skills come from.
//!
//! A new kind of source is a variant of [`Origin`], its syntax in `parse.rs`, and an arm of
//! `Fetcher::connect` in `fetch/mod.rs`.

mod parse;

use std::fmt;
use std::path::{Path, PathBuf};

use savoir_skill::files;
use savoir_system::path::relative;

pub(crate) use self::parse::{is_bare_name, is_reference};
use crate::address::Address;
use crate::inner_path::join;

/// The kinds of source.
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

/// An origin, and the part of it that is meant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub origin: Origin,
    /// A branch, a tag or a commit.
    pub reference: Option<String>,
    /// The folder inside the source to look in; empty for all of it.
    pub path: String,
    /// The name of the one skill to look for.
    pub skill: Option<String>,
    /// `path` may start with the rest of `reference`: in a tree URL, a branch's own slashes cannot
    /// be told from the path's.
    pub(crate) reference_may_go_on: bool,
}

impl Source {
    /// All of an origin, at its default revision.
    pub(crate) fn whole(origin: Origin) -> Self {
        Self {
            origin,
            reference: None,
            path: String::new(),
            skill: None,
            reference_may_go_on: false,
        }
    }

    /// As a user would type it.
    pub(crate) fn short(&self) -> String {
        let origin = self.origin.to_string();
        let shorthand =
            origin.strip_prefix("https://github.com/").and_then(|it| it.strip_suffix(".git"));
        let place = join(shorthand.unwrap_or(&origin), &self.path);
        match &self.reference {
            Some(reference) => format!("{place}#{reference}"),
            None => place,
        }
    }
}

impl Origin {
    /// As a manifest in the folder `base` stores it: without credentials, and the same for
    /// everyone. [`Source::parse`] must give this origin back from it.
    pub(crate) fn written(&self, base: &Path) -> String {
        match self {
            Self::Local(path) => match files::slashed(&relative(base, path)) {
                // One on another drive stays absolute.
                outside if outside.starts_with("..") || Path::new(&outside).is_absolute() => {
                    outside
                }
                inside => format!("./{inside}"),
            },
            // Without the prefix, it would be read as a site.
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
