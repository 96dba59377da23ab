//! Tells an evolution from a correction, by what changed.

use std::ops::Range;
use std::time::{Duration, Instant};

use savoir_skill::text::fold;
use savoir_skill::text::{one_line, shorten};
use savoir_skill::tree::{File, Tree};
use savoir_skill::yaml::Node;
use savoir_skill::{Document, SKILL_FILE, files};
use similar::{Algorithm, DiffOp};

use crate::markdown::is_markdown;
use crate::pattern;

/// Words that turn an instruction round, or change its force.
const DECISIVE: &str = "not no never always must should may only except without before after above below t ne n pas jamais toujours doit dois peut seulement sauf sans avant apres dessus dessous";
/// So many words, added or removed together, are an instruction. In a new item of a list, fewer are.
const INSTRUCTION_WORDS: usize = 4;
const ITEM_WORDS: usize = 2;
/// Words quoted on each side of a change.
const NEIGHBOURS: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Correction,
    /// Only the author knows whether the meaning changed.
    Either,
    Evolution,
}

type Reason = (Verdict, String);

/// The weightiest change, if anything but the version changed.
pub(super) fn classify(old: &Tree, new: &Tree) -> Option<Reason> {
    let reasons = old.changes(new).into_iter().flat_map(|(path, old, new)| match (old, new) {
        (Some(old), Some(new)) => changed_file(path, old, new),
        (None, _) => vec![(Verdict::Evolution, format!("`{path}` is new"))],
        (_, None) => vec![(Verdict::Evolution, format!("`{path}` is gone"))],
    });
    reasons.min_by_key(|(verdict, _)| std::cmp::Reverse(*verdict))
}

fn changed_file(path: &str, old: &File, new: &File) -> Vec<Reason> {
    let [before, after] =
        [old, new].map(|file| savoir_system::fs::decode(&file.bytes).text.replace("\r\n", "\n"));
    let is_text = old.text().is_some() || is_markdown(path);
    if old.bytes == new.bytes || (is_text && before == after) {
        let is_new_mode = old.kind != new.kind && savoir_system::platform::HAS_MODES;
        return Vec::from_iter(
            is_new_mode.then(|| (Verdict::Correction, format!("the mode of `{path}` changed"))),
        );
    }
    match (Document::parse(before.as_bytes()), Document::parse(after.as_bytes())) {
        (Ok(old), Ok(new)) if path == SKILL_FILE => {
            let body =
                (old.body() != new.body()).then(|| changed_prose(path, old.body(), new.body()));
            changed_keys(&old, &new).chain(body).collect()
        }
        _ if files::is_script(path, &new.bytes) => {
            let [old, new] = [&before, &after].map(|text| text.lines().count());
            let is_rewritten = old.max(new) > 2 * old.min(new) + 10;
            vec![if is_rewritten {
                (Verdict::Either, format!("the script `{path}` is largely rewritten"))
            } else {
                (Verdict::Correction, format!("the script `{path}` is fixed"))
            }]
        }
        _ if is_markdown(path) || path.ends_with(".txt") => {
            vec![changed_prose(path, &before, &after)]
        }
        _ => vec![(Verdict::Either, format!("`{path}` changed"))],
    }
}

fn changed_keys<'a>(old: &'a Document, new: &'a Document) -> impl Iterator<Item = Reason> {
    let keys = [old, new]
        .into_iter()
        .flat_map(|it| it.frontmatter.entries())
        .filter_map(|(key, _)| key.text());
    keys.filter(|key| *key != "version").filter_map(move |key| {
        let value = |document: &Document| {
            let mut json = document.frontmatter.get(key).map(Node::to_json)?;
            json.as_object_mut().filter(|_| key == "metadata").map(|it| it.shift_remove("version"));
            Some(json.as_str().map_or(json.to_string(), one_line))
                .filter(|it| it != "{}" && !it.is_empty())
        };
        let verdict = if matches!(key, "license" | "metadata" | "compatibility") {
            Verdict::Correction
        } else {
            Verdict::Evolution
        };
        (value(old) != value(new)).then(|| (verdict, format!("`{key}` changed")))
    })
}

/// The words of a page, in which layout, markup, case, accents and the targets of links count for nothing.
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

fn changed_prose(path: &str, old: &str, new: &str) -> Reason {
    let items = [old, new].map(|it| pattern!(r"(?m)^ *(?:[-*]|[0-9]+[.)]) ").find_iter(it).count());
    let [before, after] = [old, new].map(Prose::of);
    let [old, new] =
        [&before, &after].map(|it| Vec::from_iter(it.words.iter().map(String::as_str)));
    let deadline = Instant::now() + Duration::from_secs(2);
    let edits =
        similar::capture_diff_slices_deadline(Algorithm::Patience, &old, &new, Some(deadline));
    let changes = edits.iter().filter(|edit| !matches!(edit, DiffOp::Equal { .. }));
    let (removed, added) = changes.clone().fold((0, 0), |(removed, added), edit| {
        (removed + edit.old_range().len(), added + edit.new_range().len())
    });
    // In a rewritten sentence, words leave in one place and arrive in another.
    let is_one_way = removed.min(added) * 3 < removed.max(added);
    let least = if items[0] == items[1] { INSTRUCTION_WORDS } else { ITEM_WORDS };
    let instruction = is_one_way.then_some(least);
    let judged = changes
        .map(|edit| (judge(&old[edit.old_range()], &new[edit.new_range()], instruction), edit));
    let Some(((verdict, what), edit)) =
        judged.min_by_key(|((verdict, _), _)| std::cmp::Reverse(*verdict))
    else {
        return (
            Verdict::Correction,
            format!("in `{path}`, only links, layout or punctuation changed"),
        );
    };
    let (before, after) = (before.quote(edit.old_range()), after.quote(edit.new_range()));
    (verdict, format!("in `{path}`, {what}: {before} → {after}"))
}

/// `instruction` is how many words make one, if any can have been added or removed.
fn judge(old: &[&str], new: &[&str], instruction: Option<usize>) -> (Verdict, &'static str) {
    let decisive = |words: &[&str]| {
        words
            .iter()
            .filter(|it| {
                DECISIVE.split(' ').any(|word| word == **it) || it.contains(char::is_numeric)
            })
            .map(|it| it.to_string())
            .collect::<Vec<_>>()
    };
    let is_typo = |(a, b): (&&str, &&str)| {
        a == b || is_misspelling(a, b) && (decisive(&[a]).is_empty() || decisive(&[b]).is_empty())
    };
    if old.concat() == new.concat() || (old.len() == new.len() && old.iter().zip(new).all(is_typo))
    {
        (Verdict::Correction, "a typo is fixed")
    } else if instruction.is_some_and(|it| new.len() >= old.len() + it) {
        (Verdict::Evolution, "an instruction is added")
    } else if instruction.is_some_and(|it| old.len() >= new.len() + it) {
        (Verdict::Evolution, "an instruction is removed")
    } else if decisive(old) != decisive(new) {
        (Verdict::Evolution, "an instruction is changed")
    } else {
        (Verdict::Either, "the wording changed")
    }
}

/// One slip, or doubled letters. Two slips are often another word: "increase" and "decrease".
fn is_misspelling(a: &str, b: &str) -> bool {
    let undoubled = |word: &str| {
        let mut letters: Vec<char> = word.chars().collect();
        letters.dedup();
        letters
    };
    let is_shuffled = a.len() == b.len() && a.chars().all(|c| b.contains(c));
    (is_shuffled || a.len().max(b.len()) >= 4)
        && a.len() < 64
        && a.chars().chain(b.chars()).all(char::is_alphabetic)
        && (strsim::osa_distance(a, b) <= 1 || undoubled(a) == undoubled(b))
}

#[cfg(test)]
mod tests {
    use super::Verdict::{Correction, Either, Evolution};
    use super::*;

    #[test]
    fn each_kind_of_edit_gets_its_verdict() {
        let old = "1. Verifie teh total, see [rates](a.md).\n2. Add 20 days, then send the invoice to the client.";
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
            assert_eq!(changed_prose("a", old, &old.replace(from, to)).0, verdict, "{to}");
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
            assert_eq!(changed_prose("a", old, new).0, verdict, "{new}");
        }
    }

    #[test]
    fn a_reason_quotes_the_words_as_they_were_written() {
        let (_, reason) = changed_prose("a", "Écris à Zoé.", "N’écris pas à Zoé.");
        assert_eq!(reason, r#"in `a`, an instruction is changed: "Écris à" → "N’écris pas""#);
    }
}
