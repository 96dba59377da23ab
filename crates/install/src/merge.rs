//! Merges a user's edits with a new version, three ways.

use std::collections::BTreeSet;

use savoir_skill::tree::{File, Kind, Tree};
use similar::{MergeResolution, TextMerge};

/// The error lists the files in conflict. With `prefer_ours`, a conflict is settled for the user.
pub(crate) fn merge(
    base: &Tree,
    ours: &Tree,
    theirs: &Tree,
    prefer_ours: bool,
) -> Result<Tree, Vec<String>> {
    let ours = with_line_ends_of(base, ours);
    let paths: BTreeSet<&String> =
        [base, &ours, theirs].into_iter().flat_map(|tree| tree.0.keys()).collect();
    let (mut merged, mut conflicts) = (Tree::default(), Vec::new());
    for path in paths {
        let [base, ours, theirs] = [base, &ours, theirs].map(|tree| tree.0.get(path));
        match pick(base, ours, theirs)
            .map(Option::<&File>::cloned)
            .or_else(|| merge_file(base?, ours?, theirs?, prefer_ours).map(Some))
            .or_else(|| prefer_ours.then(|| ours.cloned()))
        {
            Some(file) => merged.0.extend(file.map(|file| (path.clone(), file))),
            None => conflicts.push(path.clone()),
        }
    }
    // One side may have made a file where the other made a folder.
    let above =
        merged.0.keys().flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..end]));
    conflicts.extend(above.filter(|folder| merged.0.contains_key(*folder)).map(String::from));
    if conflicts.is_empty() { Ok(merged) } else { Err(conflicts) }
}

/// The side that changed, if at most one did.
fn pick<T: PartialEq>(base: T, ours: T, theirs: T) -> Option<T> {
    if ours == base { Some(theirs) } else { (theirs == base || theirs == ours).then_some(ours) }
}

fn merge_file(base: &File, ours: &File, theirs: &File, prefer_ours: bool) -> Option<File> {
    let kind = pick(base.kind, ours.kind, theirs.kind).filter(|kind| *kind != Kind::Link)?;
    let by_line = || {
        let texts = [base.text()?, ours.text()?, theirs.text()?];
        merge_text(texts, prefer_ours).map(|text| text.as_bytes().into())
    };
    Some(File {
        bytes: pick(&base.bytes, &ours.bytes, &theirs.bytes).cloned().or_else(by_line)?,
        kind,
    })
}

fn merge_text([base, ours, theirs]: [&str; 3], prefer_ours: bool) -> Option<String> {
    let merge = TextMerge::from_lines(base, ours, theirs);
    if merge.is_conflicted() && !prefer_ours {
        return None;
    }
    let mut merged = String::new();
    for region in merge.regions() {
        if region.resolution() == MergeResolution::Theirs {
            merged.extend(region.theirs_range().filter_map(|line| merge.theirs_line(line)));
        } else {
            merged.extend(region.ours_range().filter_map(|line| merge.ours_line(line)));
        }
    }
    Some(merged)
}

/// Whether `found` is `base`, but for the line ends that a checkout changed.
pub(crate) fn is_checkout_of(base: &Tree, found: &Tree) -> bool {
    with_line_ends_of(base, found).hash() == base.hash()
}

/// Undoes what git's `autocrlf` or a Windows editor did to files that had no CRLF in `base`.
pub(crate) fn with_line_ends_of(base: &Tree, ours: &Tree) -> Tree {
    without_crlf(ours, |path| {
        base.0.get(path).and_then(File::text).is_some_and(|text| !text.contains('\r'))
    })
}

pub(crate) fn without_crlf(tree: &Tree, applies: impl Fn(&str) -> bool) -> Tree {
    let convert = |(path, file): (&String, &File)| {
        let text = file.text().filter(|text| text.contains("\r\n") && applies(path));
        (
            path.clone(),
            text.map_or(file.clone(), |text| File {
                bytes: text.replace("\r\n", "\n").as_bytes().into(),
                kind: file.kind,
            }),
        )
    };
    Tree(tree.0.iter().map(convert).collect())
}
