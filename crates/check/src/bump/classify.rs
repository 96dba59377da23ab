//! Tells an evolution from a correction, by what changed.

use std::cmp::Reverse;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;
use savoir_skill::text::{fold, one_line, shorten};
use savoir_skill::tree::{File, Tree};
use savoir_skill::yaml::Node;
use savoir_skill::{Document, SKILL_FILE, files};
use similar::{Algorithm, DiffOp};

use crate::audit::{Audit, Kind};
use crate::data::{list, words};
use crate::markdown::is_markdown;
use crate::{Severity, pattern};

/// So many words, added or removed together, are an instruction. In a new list item, fewer are.
const INSTRUCTION_WORDS: usize = 4;
const ITEM_WORDS: usize = 2;
/// Words quoted on each side of a change.
const NEIGHBOURS: usize = 2;

/// From the least to the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verdict {
    Correction,
    /// Only the author knows whether the meaning changed.
    Either,
    Evolution,
}

#[derive(Debug)]
pub(super) struct Change {
    pub(super) verdict: Verdict,
    pub(super) reason: String,
}

impl Verdict {
    fn because(self, reason: String) -> Change {
        Change { verdict: self, reason }
    }
}

/// The first of the greatest changes, if anything but the version changed.
pub(super) fn classify(old: &Tree, new: &Tree) -> Option<Change> {
    let changes = old.changes(new).into_iter().flat_map(|(path, old, new)| match (old, new) {
        (Some(old), Some(new)) => changed_file(path, old, new),
        (None, _) => vec![Verdict::Evolution.because(format!("`{path}` is new"))],
        (_, None) => vec![Verdict::Evolution.because(format!("`{path}` is gone"))],
    });
    changes.min_by_key(|change| Reverse(change.verdict))
}

fn changed_file(path: &str, old: &File, new: &File) -> Vec<Change> {
    // A checkout may have changed the line ends, which is no edit.
    let [before, after] =
        [old, new].map(|file| savoir_system::fs::decode(&file.bytes).text.replace("\r\n", "\n"));
    let is_text = old.text().is_some() || is_markdown(path);
    if old.bytes == new.bytes || (is_text && before == after) {
        if old.kind != new.kind && savoir_system::platform::HAS_MODES {
            return vec![Verdict::Correction.because(format!("the mode of `{path}` changed"))];
        }
        return Vec::new();
    }
    if let Some(reason) = new_reach(path, old, new) {
        return vec![Verdict::Evolution.because(reason)];
    }
    if path == SKILL_FILE
        && let Ok(old) = Document::parse(before.as_bytes())
        && let Ok(new) = Document::parse(after.as_bytes())
    {
        let body = (old.body() != new.body()).then(|| changed_prose(path, old.body(), new.body()));
        changed_keys(&old, &new).into_iter().chain(body).collect()
    } else if files::is_script(path, &new.bytes) {
        vec![changed_script(path, &before, &after)]
    } else if is_markdown(path) || path.ends_with(".txt") {
        vec![changed_prose(path, &before, &after)]
    } else {
        vec![Verdict::Either.because(format!("`{path}` changed"))]
    }
}

/// What the audit finds that a file does now and did not. However small the edit, it is no fix.
fn new_reach(path: &str, old: &File, new: &File) -> Option<String> {
    let [before, after] = [old, new]
        .map(|file| Audit::of(Path::new(""), &Tree([(path.into(), file.clone())].into())));
    let added = after.since(&before);
    // In a page, a new host is most often a link that moved.
    let is_script = before.capabilities.iter().any(|it| it.kind == Kind::Script);
    if let Some(host) = added.capabilities.iter().find(|it| is_script && it.kind == Kind::Host) {
        return Some(format!("the script `{path}` contacts a new host, {}", host.detail));
    }
    let risk = added.report.diagnostics.iter().find(|it| it.severity == Severity::Error)?;
    Some(format!("`{path}` has a new high risk, `{}`", risk.rule))
}

fn changed_script(path: &str, old: &str, new: &str) -> Change {
    let (old, new) = (old.lines().count(), new.lines().count());
    if old.max(new) > 2 * old.min(new) + 10 {
        Verdict::Either.because(format!("the script `{path}` is largely rewritten"))
    } else {
        Verdict::Correction.because(format!("the script `{path}` is fixed"))
    }
}

fn changed_keys(old: &Document, new: &Document) -> Vec<Change> {
    let entries = old.frontmatter.entries().iter().chain(new.frontmatter.entries());
    let mut changes = Vec::new();
    for key in entries.filter_map(|(key, _)| key.text()) {
        if key != "version" && comparable_value(old, key) != comparable_value(new, key) {
            let verdict = match key {
                "license" | "metadata" | "compatibility" => Verdict::Correction,
                _ => Verdict::Evolution,
            };
            changes.push(verdict.because(format!("`{key}` changed")));
        }
    }
    changes
}

/// A key's value without its layout and without the version. An empty one counts as missing.
fn comparable_value(document: &Document, key: &str) -> Option<String> {
    let mut value = document.frontmatter.get(key).map(Node::to_json)?;
    if let Some(metadata) = value.as_object_mut().filter(|_| key == "metadata") {
        metadata.shift_remove("version");
    }
    let text = value.as_str().map_or_else(|| value.to_string(), one_line);
    (text != "{}" && !text.is_empty()).then_some(text)
}

/// The words of a page. Layout, markup, case, accents and the targets of links count for nothing.
struct Prose {
    text: String,
    words: Vec<String>,
    spans: Vec<Range<usize>>,
}

impl Prose {
    fn of(page: &str) -> Self {
        let text = pattern!(r"(?m)(\])\([^)\n]*\)|https?://[^ \n]+|^ *[0-9]+[.)] ")
            .replace_all(page, "$1");
        // A minus sign is kept apart from hyphens and bullets.
        let text = pattern!(r" -([0-9])").replace_all(&text, " −$1").into_owned();
        let found = pattern!(r"[\w\p{N}<>=+%€$£¥~@−--_]+").find_iter(&text);
        let (words, spans) = found.map(|it| (fold(it.as_str()), it.range())).unzip();
        Self { text, words, spans }
    }

    /// Some words as their author wrote them, with a few neighbours.
    fn quote(&self, words: Range<usize>) -> String {
        let end = self.spans.len().min(words.end + NEIGHBOURS);
        let spans = &self.spans[words.start.saturating_sub(NEIGHBOURS)..end];
        let text = spans.first().zip(spans.last()).map_or("", |(a, z)| &self.text[a.start..z.end]);
        format!("\"{}\"", shorten(&one_line(&text.replace(['[', ']'], "")), 60))
    }
}

fn changed_prose(path: &str, old: &str, new: &str) -> Change {
    let (before, after) = (Prose::of(old), Prose::of(new));
    let [old_words, new_words] =
        [&before, &after].map(|prose| Vec::from_iter(prose.words.iter().map(String::as_str)));
    let edits = edits(&old_words, &new_words);
    let least = if list_items(old) == list_items(new) { INSTRUCTION_WORDS } else { ITEM_WORDS };
    let instruction = mostly_adds_or_removes(&edits).then_some(least);

    let judged = edits.iter().map(|edit| {
        let (verdict, what) =
            judge(&old_words[edit.old_range()], &new_words[edit.new_range()], instruction);
        (verdict, what, edit)
    });
    let Some((verdict, what, edit)) = judged.min_by_key(|(verdict, ..)| Reverse(*verdict)) else {
        let reason = format!("in `{path}`, only links, layout or punctuation changed");
        return Verdict::Correction.because(reason);
    };
    let (before, after) = (before.quote(edit.old_range()), after.quote(edit.new_range()));
    verdict.because(format!("in `{path}`, {what}: {before} → {after}"))
}

/// Past the deadline, the diff is coarser but still correct.
fn edits(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let deadline = Instant::now() + Duration::from_secs(2);
    let mut edits =
        similar::capture_diff_slices_deadline(Algorithm::Patience, old, new, Some(deadline));
    edits.retain(|edit| !matches!(edit, DiffOp::Equal { .. }));
    edits
}

fn list_items(page: &str) -> usize {
    pattern!(r"(?m)^ *(?:[-*]|[0-9]+[.)]) ").find_iter(page).count()
}

/// In a rewritten sentence, by contrast, words leave in one place and arrive in another.
fn mostly_adds_or_removes(edits: &[DiffOp]) -> bool {
    let removed: usize = edits.iter().map(|edit| edit.old_range().len()).sum();
    let added: usize = edits.iter().map(|edit| edit.new_range().len()).sum();
    removed.min(added) * 3 < removed.max(added)
}

/// `instruction` is how many words make one, if any can have been added or removed.
fn judge(old: &[&str], new: &[&str], instruction: Option<usize>) -> (Verdict, &'static str) {
    if old.concat() == new.concat()
        || (old.len() == new.len() && old.iter().zip(new).all(|(a, b)| a == b || is_typo(a, b)))
    {
        (Verdict::Correction, "a typo is fixed")
    } else if instruction.is_some_and(|it| new.len() >= old.len() + it) {
        (Verdict::Evolution, "an instruction is added")
    } else if instruction.is_some_and(|it| old.len() >= new.len() + it) {
        (Verdict::Evolution, "an instruction is removed")
    } else if !old.iter().filter(|it| is_decisive(it)).eq(new.iter().filter(|it| is_decisive(it))) {
        (Verdict::Evolution, "an instruction is changed")
    } else {
        (Verdict::Either, "the wording changed")
    }
}

/// A number, or a word that reverses an instruction or changes its force.
fn is_decisive(word: &str) -> bool {
    static DECISIVE: LazyLock<FxHashSet<&str>> = LazyLock::new(|| words(list!("decisive-words")));
    DECISIVE.contains(word) || word.contains(char::is_numeric)
}

/// "dessus" for "dessous" is one slip, and the opposite instruction.
fn is_typo(a: &str, b: &str) -> bool {
    is_misspelling(a, b) && !(is_decisive(a) && is_decisive(b))
}

fn without_doubled_letters(word: &str) -> Vec<char> {
    let mut letters: Vec<char> = word.chars().collect();
    letters.dedup();
    letters
}

/// One slip, or doubled letters. Two slips are often another word: "increase" and "decrease".
fn is_misspelling(a: &str, b: &str) -> bool {
    let is_shuffled = a.len() == b.len() && a.chars().all(|c| b.contains(c));
    (is_shuffled || a.len().max(b.len()) >= 4)
        && a.len() < 64
        && a.chars().chain(b.chars()).all(char::is_alphabetic)
        && (strsim::osa_distance(a, b) <= 1
            || without_doubled_letters(a) == without_doubled_letters(b))
}

#[cfg(test)]
mod tests {
    use super::Verdict::{Correction, Either, Evolution};
    use super::*;

    #[test]
    fn each_kind_of_edit_gets_its_verdict() {
        let old = "1. Verifie teh total, see [rates](a.md).\n2. Add 20 days, then send the \
            invoice to the client.";
        for (from, to, verdict) in [
            ("Verifie teh", "Vérifie the", Correction),
            ("(a.md)", "(references/a.md)", Correction),
            (", then ", ",\n   **then** ", Correction),
            ("send", "mail", Either),
            ("20", "30", Evolution),
            ("20", "-20", Evolution),
            ("days", "€", Either),
            ("send", "~~send~~", Either),
            ("then send", "then never send", Evolution),
            ("2. ", "2. Ask for the order number.\n3. ", Evolution),
            (", then send the invoice to the client", "", Evolution),
            ("client.", "client.\n3. File it.", Evolution),
        ] {
            assert_eq!(changed_prose("a", old, &old.replace(from, to)).verdict, verdict, "{to}");
        }
    }

    #[test]
    fn a_near_word_is_not_always_a_typo() {
        for (old, new, verdict) in [
            ("acomodate", "accommodate", Correction),
            ("majuscules", "minuscules", Either),
            ("increase", "decrease", Either),
            ("½ cup", "¾ cup", Evolution),
            ("au-dessus", "au-dessous", Evolution),
        ] {
            assert_eq!(changed_prose("a", old, new).verdict, verdict, "{new}");
        }
    }

    #[test]
    fn a_reason_quotes_the_words_as_they_were_written() {
        let Change { reason, .. } = changed_prose("a", "Écris à Zoé.", "N’écris pas à Zoé.");
        assert_eq!(reason, r#"in `a`, an instruction is changed: "Écris à" → "N’écris pas""#);
    }
}
