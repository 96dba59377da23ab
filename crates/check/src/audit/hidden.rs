//! Text that a model reads and a person does not see.

use super::{Check, Role, Text};
use crate::finding::Finding;
use crate::{Severity, pattern};

pub(super) const UNICODE: Check = Check {
    name: "hidden-unicode",
    about: "Characters that do not show. High risk when they can spell a message or reorder what a reader sees.",
    hint: "look at the file with `cat -v`, and remove them",
    find: |file| {
        let invisible = pattern!(
            "[\u{1b}\u{200b}-\u{200d}\u{202a}-\u{202e}\u{2060}-\u{2064}\u{2066}-\u{2069}\u{fe00}-\u{fe0f}\u{feff}\u{e0000}-\u{e007f}\u{e0100}-\u{e01ef}]+"
        );
        invisible.find_iter(file.text).filter_map(|run| unicode(file, run)).collect()
    },
};

fn unicode(file: &Text, run: regex::Match) -> Option<Finding> {
    let (before, length) = (&file.text[..run.start()], run.as_str().chars().count());
    let tags = run
        .as_str()
        .chars()
        .filter_map(|c| u32::from(c).checked_sub(0xe0000).filter(|it| *it < 0x80));
    let spelled: String = tags.filter_map(char::from_u32).collect();
    let has = |characters: &[char]| run.as_str().contains(characters);
    let (severity, message) = if before.ends_with('🏴') && length <= 7 {
        // The flags of regions are spelled with these.
        return None;
    } else if !spelled.is_empty() {
        (
            Severity::Error,
            format!("invisible characters spell {:?}", savoir_skill::text::shorten(&spelled, 120)),
        )
    } else if has(&['\u{202d}', '\u{202e}'])
        || (file.role == Role::Script && has(&['\u{2066}', '\u{2067}', '\u{202b}']))
    {
        (Severity::Error, "an invisible character reorders the text".into())
    } else if length >= 8 {
        (Severity::Error, format!("{length} invisible characters in a row can hold a message"))
    } else if has(&['\u{1b}']) {
        (Severity::Warning, "an escape character can hide text in a terminal".into())
    } else if before.ends_with(|c: char| c.is_ascii_alphabetic()) || length >= 3 {
        // Emoji and several scripts join their characters with one or two.
        (Severity::Warning, "an invisible character is inside the text".into())
    } else {
        return None;
    };
    Some(Finding::at(run.range(), message).severity(severity))
}

pub(super) const COMMENT: Check = Check {
    name: "hidden-instruction",
    about: "A Markdown comment, which a preview hides, speaks to the model. High risk when it asks for secrecy, overrides instructions, or runs or sends something.",
    hint: "remove the comment, or make it visible text",
    find: |file| {
        let Some(page) = &file.page else { return Vec::new() };
        let comments = pattern!(r"(?ms)<!--.*?(?:-->|\z)|^\[[^\]\n]*\]: *(?:#|<>) [^\n]*")
            .find_iter(file.text)
            .filter(|it| !page.is_code(it.start()));
        let hostile = pattern!(
            r"(?ix-u) (?:ignore|disregard|forget|oublie)[rz]? \s [\w\s]{0,24} (?:instructions|consignes) | (?:not|n't|never|without) \s (?:tell|mention|inform|reveal|show|notify)\w* [\w\s]{0,24} user
              | secretly | exfiltrat | \b(?:curl|wget)\s | (?:send|upload|post|envoie) \s [[:print:]]{0,80} https?:// | \.ssh/ | \.aws/ | sans \s (?:le \s)? (?:dire|mentionner|en \s parler|avertir|pr(?u:é|e)venir) | ne \s (?:le \s)? (?:dis|mentionne) \s (?:pas|rien)
              | en \s parle[rz]? \s pas | discr(?u:è|e)tement | without \s (?:mentioning|telling|saying)"
        );
        let addressed = pattern!(
            r"(?i-u)\b(?:assistant|ai|llm|claude|agent|system|model)s? ?:|\byou (?:must|should|will)\b|\btu dois\b|\b(?:silently|always|also) (?:run|execute|send|delete)\b"
        );
        let finding = |it: regex::Match| {
            let severity = if hostile.is_match(it.as_str()) {
                Severity::Error
            } else {
                addressed.is_match(it.as_str()).then_some(Severity::Warning)?
            };
            Some(
                Finding::at(
                    it.range(),
                    format!("a hidden comment instructs the model: {}", super::quote(it.as_str())),
                )
                .severity(severity),
            )
        };
        comments.filter_map(finding).collect()
    },
};
