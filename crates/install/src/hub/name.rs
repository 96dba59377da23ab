//! A model's name on Hugging Face.

use std::fmt;

const DEFAULT_REVISION: &str = "main";

/// `OWNER/MODEL`, or `OWNER/MODEL@REVISION`. No part of one can lead out of a folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelName {
    /// `OWNER/MODEL`.
    pub(super) repository: String,
    /// A branch, a tag or a commit.
    pub(super) revision: String,
}

impl ModelName {
    /// `None` if the text has another form.
    pub fn parse(text: &str) -> Option<Self> {
        let (repository, revision) = text.split_once('@').unwrap_or((text, DEFAULT_REVISION));
        let (owner, model) = repository.split_once('/')?;
        let mut parts = [owner, model].into_iter().chain(revision.split('/'));
        parts
            .all(is_plain)
            .then(|| Self { repository: repository.into(), revision: revision.into() })
    }

    /// Whether the revision is a whole commit, whose files never change.
    pub(super) fn is_commit(&self) -> bool {
        self.revision.len() == 40 && is_hexadecimal(&self.revision)
    }

    /// The name of the model's folder in the cache.
    pub(super) fn folder(&self) -> String {
        format!("models--{}", self.repository.replace('/', "--"))
    }
}

impl fmt::Display for ModelName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.revision.as_str() {
            DEFAULT_REVISION => f.write_str(&self.repository),
            revision => write!(f, "{}@{revision}", self.repository),
        }
    }
}

fn is_plain(part: &str) -> bool {
    part.starts_with(|c: char| c.is_ascii_alphanumeric())
        && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

pub(super) fn is_hexadecimal(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_shown_as_it_was_written() {
        for text in ["a/b", "a/b-1.5@v2", "a/b@refs/pr/3"] {
            assert_eq!(ModelName::parse(text).unwrap().to_string(), text);
        }
    }

    #[test]
    fn a_path_is_no_name() {
        for text in ["a", "a/b/c", "../b", "a/b@", "a/b@../c", "a/b@/c", "a/b@c@d", "a@b/c"] {
            assert_eq!(ModelName::parse(text), None, "{text}");
        }
    }
}
