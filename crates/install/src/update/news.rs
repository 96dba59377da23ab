//! What has happened in a source, other than a change to an installed skill's files.

use std::collections::{BTreeSet, HashSet};
use std::fmt;

use savoir_skill::text::{count, some_of};
use savoir_skill::version::{self, Version};
use savoir_system::Result;
use serde::Serialize;

use crate::Workspace;
use crate::fetch::repository::{Repository, Tag};
use crate::fetch::{Extent, Fetcher, in_parallel};
use crate::lockfile::Locked;
use crate::manifest::Whole;
use crate::source::{Origin, Source};

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum News {
    Moved { skill: String, path: String },
    Release { source: String, pinned: String, latest: String },
    NewSkills { source: String, skills: Vec<String> },
}

impl fmt::Display for News {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Moved { skill, path } => {
                let place = if path.is_empty() { "." } else { path };
                write!(f, "`{skill}` moved to `{place}` in its source, and `update` follows it")
            }
            Self::Release { source, pinned, latest } => write!(
                f,
                "`{source}` is pinned to {pinned}, and has released {latest}; \
                 to take it, change `ref` in savoir.toml and run `savoir update`"
            ),
            Self::NewSkills { source, skills } => write!(
                f,
                "`{source}` has {}: {}; `savoir add` takes one with `--skill NAME`, \
                 and `except` in savoir.toml declines it",
                count(skills.len(), "new skill"),
                some_of(skills)
            ),
        }
    }
}

/// The releases that follow the tags to which these skills are pinned.
pub(super) fn releases<'a>(
    workspace: &Workspace,
    fetcher: &Fetcher,
    skills: impl Iterator<Item = &'a Locked>,
) -> Vec<Result<News>> {
    let pins = skills.filter_map(|it| Some((it.source.as_str(), it.reference.as_deref()?)));
    let pins: BTreeSet<(&str, &str)> = pins.filter(|(_, tag)| split_tag(tag).is_some()).collect();
    let news = in_parallel(&Vec::from_iter(pins), |&(source, pinned)| {
        let Origin::Git(url) = workspace.parse_source(source)?.origin else { return Ok(None) };
        let tags = Repository::new(&url, fetcher.network)?.tags()?;
        Ok(latest_release(pinned, &tags).map(|latest| News::Release {
            source: source.into(),
            pinned: pinned.into(),
            latest: latest.into(),
        }))
    });
    news.into_iter().filter_map(Result::transpose).collect()
}

/// The last tag of the same series as `pinned`, if it is later. A pre-release is no release.
fn latest_release<'a>(pinned: &str, tags: &'a [Tag]) -> Option<&'a str> {
    let pinned_commit = &tags.iter().find(|tag| tag.name == pinned)?.commit;
    let (series, mut best_version) = split_tag(pinned)?;
    let mut best = None;
    for tag in tags {
        if let Some((other_series, version)) = split_tag(&tag.name)
            && other_series == series
            && !version.contains('-')
            && version::step(Some(best_version), Some(version)).is_some()
        {
            (best, best_version) = (Some(tag), version);
        }
    }
    // A tag such as `v1` is moved along to each release.
    best.filter(|tag| tag.commit != *pinned_commit).map(|tag| tag.name.as_str())
}

/// `core@v1.2` gives `core@` and `1.2`.
fn split_tag(tag: &str) -> Option<(&str, &str)> {
    let mut splits = tag.match_indices(|c: char| c.is_ascii_digit()).map(|it| tag.split_at(it.0));
    let (series, version) = splits.find(|(_, version)| Version::parse(version).is_some())?;
    Some((series.trim_end_matches('v'), version))
}

/// What the sources that were taken whole offer now, and the user neither has nor declined.
pub(super) fn new_skills(workspace: &Workspace, fetcher: &Fetcher) -> Vec<Result<News>> {
    let news = in_parallel(&workspace.manifest.whole, |whole| new_in(workspace, fetcher, whole));
    news.into_iter().filter_map(Result::transpose).collect()
}

fn new_in(workspace: &Workspace, fetcher: &Fetcher, whole: &Whole) -> Result<Option<News>> {
    let installed = || workspace.lockfile.iter().filter(|(_, it)| it.source == whole.source);
    let Some((_, first)) = installed().next() else { return Ok(None) };
    let reference = first.reference.clone();
    let source = Source { reference, ..workspace.parse_source(&whole.source)? };
    let allowed = workspace.require_consent_to(&whole.source);
    let opened = allowed.and_then(|()| fetcher.open(&source, Extent::OnDemand));
    // The skills of a source that does not open have already said so.
    let Ok(remote) = opened else { return Ok(None) };
    // By its name too, since a skill may have moved.
    let known: HashSet<&String> = installed().flat_map(|(name, it)| [name, &it.path]).collect();
    let mut offers = remote.offers(whole.path.as_deref().unwrap_or_default(), &[])?;
    offers.retain(|offer| {
        offer.left_out.is_none()
            && !known.contains(&offer.path)
            && !known.contains(&offer.name)
            && !whole.except.iter().any(|name| offer.is_named(name))
    });
    let skills: Vec<String> = offers.into_iter().map(|offer| offer.name).collect();
    Ok((!skills.is_empty()).then(|| News::NewSkills { source: whole.source.clone(), skills }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_is_a_later_tag_of_the_same_series() {
        let names = "v1.9.0 v1.10.0 v2.0.0-rc.1 core@1.2.0 core@1.3.0 s3-v4.0 s3-v4.1 nightly";
        let tag = |name: &str, commit: &str| Tag { name: name.into(), commit: commit.into() };
        let mut tags: Vec<Tag> = names.split(' ').map(|name| tag(name, name)).collect();
        tags.push(tag("v1", "v1.10.0"));
        for (pinned, latest) in [
            ("v1.9.0", Some("v1.10.0")),
            ("core@1.2.0", Some("core@1.3.0")),
            ("s3-v4.0", Some("s3-v4.1")),
            ("v1.10.0", None),
            ("v1", None),
            ("nightly", None),
            // A branch.
            ("v1.0", None),
        ] {
            assert_eq!(latest_release(pinned, &tags), latest, "{pinned}");
        }
    }
}
