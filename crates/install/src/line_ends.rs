//! Git's `autocrlf` and Windows editors turn LF into CRLF. That is no edit.

use savoir_skill::tree::{File, Tree};

/// Whether `found` is `base`, but for the line ends that a checkout changed.
pub(crate) fn is_checkout_of(base: &Tree, found: &Tree) -> bool {
    restored(base, found).hash() == base.hash()
}

/// `tree` with LF again, in each file that had no carriage return in `base`.
pub(crate) fn restored(base: &Tree, tree: &Tree) -> Tree {
    to_lf(tree, |path| base.0.get(path).and_then(File::text).is_some_and(|it| !it.contains('\r')))
}

/// `tree` with LF in every text file.
pub(crate) fn without_crlf(tree: &Tree) -> Tree {
    to_lf(tree, |_| true)
}

fn to_lf(tree: &Tree, applies_to: impl Fn(&str) -> bool) -> Tree {
    let mut tree = tree.clone();
    for (path, file) in &mut tree.0 {
        if let Some(text) = file.text().filter(|text| text.contains("\r\n") && applies_to(path)) {
            file.bytes = text.replace("\r\n", "\n").as_bytes().into();
        }
    }
    tree
}
