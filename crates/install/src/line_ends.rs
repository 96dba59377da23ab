//! Git's `autocrlf` and Windows editors turn LF into CRLF, and back. That is no edit.

use savoir_skill::tree::{File, Tree};

/// Whether `found` is `base`, but for the line ends that a checkout changed.
pub(crate) fn is_checkout_of(base: &Tree, found: &Tree) -> bool {
    base.0.len() == found.0.len() && holds(base, found)
}

/// As [`is_checkout_of`], and `found` may have other files too.
pub(crate) fn holds(base: &Tree, found: &Tree) -> bool {
    base.0.iter().all(|(path, file)| found.0.get(path).is_some_and(|it| is_same(file, it)))
}

pub(crate) fn is_same(first: &File, second: &File) -> bool {
    first.bytes == second.bytes
        || first.text().zip(second.text()).is_some_and(|(first, second)| lf(first) == lf(second))
}

/// `tree` with the line ends that each file has in `base`.
pub(crate) fn restored(base: &Tree, tree: &Tree) -> Tree {
    converted(tree, |path, text| {
        let original = base.0.get(path)?.text()?;
        if lf(original) == lf(text) {
            Some(original.into())
        } else if !original.contains('\r') {
            Some(lf(text))
        } else {
            (crlf(original) == original).then(|| crlf(text))
        }
    })
}

/// `new`, with each file that differs only in its line ends as `found` has it.
pub(crate) fn keeping_those_of(found: &Tree, new: &Tree) -> Tree {
    converted(new, |path, text| {
        let found = found.0.get(path)?.text()?;
        (lf(found) == lf(text)).then(|| found.into())
    })
}

/// The version with this `hash`, if `found` is a checkout of it. The hash alone cannot tell for a
/// skill that mixes both kinds of line end.
pub(crate) fn original(found: &Tree, hash: &str) -> Option<Tree> {
    let conversions: [fn(&str) -> String; 3] = [str::to_owned, lf, crlf];
    let mut candidates =
        conversions.into_iter().map(|convert| converted(found, |_, text| Some(convert(text))));
    candidates.find(|tree| tree.hash() == hash)
}

fn lf(text: &str) -> String {
    text.replace("\r\n", "\n")
}

fn crlf(text: &str) -> String {
    lf(text).replace('\n', "\r\n")
}

/// `convert` gets the path and the content of each text file.
fn converted(tree: &Tree, convert: impl Fn(&str, &str) -> Option<String>) -> Tree {
    let mut tree = tree.clone();
    for (path, file) in &mut tree.0 {
        if let Some(text) = file.text().and_then(|text| convert(path, text)) {
            file.bytes = text.as_bytes().into();
        }
    }
    tree
}
