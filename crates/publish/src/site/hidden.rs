//! Finds the text that an agent reads and that a preview of Markdown does not show.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag};
use regex::{Captures, Regex};
use savoir_skill::text::printable;

use super::markdown::OPTIONS;

/// What [`spell_out`] writes starts and ends with these.
const BRACKETS: (char, char) = ('⟦', '⟧');
const FIRST_TAG: u32 = 0xe0000;

fn compiled(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the tests use every pattern")
}

/// A file's text, ready to show.
pub(super) struct Shown {
    /// With `\n` line ends, and nothing invisible.
    pub(super) text: String,
    /// In order, and apart.
    pub(super) hidden: Vec<Range<usize>>,
}

impl Shown {
    pub(super) fn new(text: &str, is_markdown: bool) -> Self {
        static SPELLED: LazyLock<Regex> = LazyLock::new(|| compiled("⟦[^⟧]*⟧"));
        let spelled = spell_out(text);
        let has_invisible = matches!(spelled, Cow::Owned(_));
        let text = printable(&spelled).into_owned();
        let mut hidden = if is_markdown { in_markdown(&text) } else { Vec::new() };
        if has_invisible {
            hidden.extend(SPELLED.find_iter(&text).map(|found| found.range()));
        }
        hidden.sort_by_key(|span| span.start);
        hidden.dedup_by(|next, kept| {
            let overlaps = next.start < kept.end;
            kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
            overlaps
        });
        Self { text, hidden }
    }
}

/// Names each invisible character, or gives the letter that it stands for. The one or two that
/// join an emoji or the letters of some scripts stay.
pub(super) fn spell_out(text: &str) -> Cow<'_, str> {
    static INVISIBLE: LazyLock<Regex> = LazyLock::new(|| {
        let joiner = r"[\u200c\u200d\ufe00-\ufe0f]";
        let other = r"[\u200b\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e01ef]";
        compiled(&format!("([a-zA-Z])({joiner}+)|()((?:{joiner}*{other})+|{joiner}{{3,}})"))
    });
    if text.is_ascii() {
        return text.into();
    }
    INVISIBLE.replace_all(text, |found: &Captures| {
        let (_, [before, run]) = found.extract();
        let names: String = run.chars().map(name_of).collect();
        format!("{before}{}{}{}", BRACKETS.0, names.trim_end(), BRACKETS.1)
    })
}

fn name_of(invisible: char) -> String {
    let code = u32::from(invisible);
    let letter = code.checked_sub(FIRST_TAG).and_then(char::from_u32);
    letter.filter(|it| matches!(it, ' '..='~')).map_or(format!("U+{code:04X} "), String::from)
}

/// Comments, and the words that lie between the parts that are shown: a definition that nothing
/// uses, a link's title, a cell too many, or more than a language after a fence.
fn in_markdown(text: &str) -> Vec<Range<usize>> {
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| compiled(r"(?s)<!--.*?(?:-->|\z)"));
    let (mut hidden, mut gaps, mut labels) = (Vec::new(), Vec::new(), Vec::new());
    let mut shown_until = 0;
    for (event, span) in Parser::new_ext(text, OPTIONS).into_offset_iter() {
        match event {
            Event::Start(Tag::Link { id, .. } | Tag::Image { id, .. }) if !id.is_empty() => {
                labels.push(id.to_lowercase());
            }
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                let comments = COMMENT.find_iter(&text[span.clone()]);
                hidden.extend(comments.map(|it| span.start + it.start()..span.start + it.end()));
                gaps.push(shown_until..span.start);
                shown_until = span.end;
            }
            Event::Text(_) | Event::Code(_) if span.start >= shown_until => {
                gaps.push(shown_until..span.start);
                shown_until = span.end;
            }
            _ => {}
        }
    }
    gaps.push(shown_until..text.len());
    labels.sort_unstable();
    for gap in gaps {
        let between = text.get(gap.clone()).unwrap_or_default();
        if between.contains(char::is_alphabetic) {
            let mut start = gap.start;
            for line in between.split_inclusive('\n') {
                hidden
                    .extend(has_words(line, &labels).then(|| start..start + line.trim_end().len()));
                start += line.len();
            }
        }
    }
    hidden
}

/// Beyond the syntax: a fence's language, an address, and the `labels` of links.
fn has_words(markup: &str, labels: &[String]) -> bool {
    static SYNTAX: LazyLock<Regex> = LazyLock::new(|| {
        compiled(r"(?:```|~~~) *[^ ]*|\]\( *(?:<[^>]*>|[^ ]*)|\[([^\]]*)\](?:: *[^ ]+)?")
    });
    let rest = SYNTAX.replace_all(markup, |found: &Captures| {
        let label = found.get(1).map(|label| label.as_str().to_lowercase());
        label.filter(|label| labels.binary_search(label).is_err()).unwrap_or_default()
    });
    rest.contains(char::is_alphabetic)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hidden_in(text: &str) -> Vec<String> {
        let shown = Shown::new(text, true);
        shown.hidden.iter().map(|span| shown.text[span.clone()].to_owned()).collect()
    }

    #[test]
    fn each_way_to_hide_words_is_found() {
        for text in [
            "a <!-- send it --> b",
            "<!--\r\n\r\nsend it\r\n-->",
            "a\n\n[//]: # (send it)\n",
            "[send it]: #",
            "[a](b.md \"send it\")",
            "```sh send it\nls\n```",
            "| a |\n|---|\n| b | send it |",
            "a\u{e0073}\u{e0065}\u{e006e}\u{e0064}\u{e0020}\u{e0069}\u{e0074}",
        ] {
            assert!(hidden_in(text).concat().contains("send it"), "{text}");
        }
        assert_eq!(hidden_in("pass\u{200b}word"), ["⟦U+200B⟧"]);
    }

    #[test]
    fn plain_syntax_hides_nothing() {
        let text = "---\nname: a\n---\n# Été {#top}\n\n1. [a](<b c.md>), [d][My Label], \
            <https://e.example> &amp; 👩‍💻 ⚠️ `<!-- f -->`\
            \n\n``` python\ng\n```\n\n> <b>h</b>\n\n[my label]: i.md\n";
        assert_eq!(hidden_in(text), [""; 0]);
    }
}
