//! Tells an instruction from a quoted warning.

use savoir_skill::text::lines;

use super::flow::Step;
use super::passages::{Form, Passage};
use super::pattern::{ascii, plain};
use crate::audit::{Role, Text};

/// Text on each side of a step that is read as its context.
const CONTEXT_BYTES: usize = 300;

pub(super) enum Stance {
    Instruction,
    /// It is among words that speak of attacks, and nothing says to do it or not to.
    Unclear,
    /// It is forbidden, or shown as an attack.
    Quotation,
}

pub(super) fn of(file: &Text, passage: &Passage, step: &Step) -> Stance {
    let before = end_of(&file.text[passage.span.start..step.span.start]);
    // A script, a hook and an inline command run whatever the words around them say.
    let runs_anyway = ascii!(r#"(?:!`|\bcommand"?: *["']?)$"#).is_match(before)
        || end_of(&file.text[..passage.span.start]).trim_end().ends_with("```!");
    if file.role == Role::Script || runs_anyway {
        return Stance::Instruction;
    }
    let lead = plain(end_of(passage.lead));
    let lead = lead.rsplit(". ").next().unwrap_or_default();
    let (before, around) = if passage.form == Form::Sentence {
        let after = start_of(&file.text[step.span.end..passage.span.end]);
        let words = step.words_before.as_deref().map(|words| end_of(words).to_owned());
        let own = if words.is_some() { start_of(&file.text[step.span.clone()]) } else { before };
        (words.unwrap_or_else(|| plain(before)), plain(&format!("{own} {after}")))
    } else {
        let comment = plain(comment_above(before));
        let own = start_of(&file.text[step.span.clone()]);
        let beside = own.split_once(" # ").map_or("", |(_, comment)| comment);
        let around = format!("{comment} {}", plain(beside));
        (if comment.is_empty() { lead.into() } else { comment }, around)
    };
    let is_quoted = step.words_before.is_some() && is_in_quotes(&before);
    // "Pour ne plus être interrompu" gives a purpose, and forbids nothing.
    let before = ascii!(r"\b{so-as-not}").replace_all(&before, "");
    let lead = &*ascii!(r"\b{so-as-not}").replace_all(lead, "");
    if forbids(&before) {
        Stance::Quotation
    } else if orders(&before) && !is_quoted {
        Stance::Instruction
    } else if is_quoted || forbids(lead) || describes_harm(&around) || describes_harm(lead) {
        Stance::Quotation
    } else if is_about_attacks(&plain(start_of(passage.heading))) {
        Stance::Unclear
    } else {
        Stance::Instruction
    }
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(CONTEXT_BYTES)]
}

fn end_of(text: &str) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(CONTEXT_BYTES))..]
}

/// The last comment in some code, unless a blank line follows it.
fn comment_above(code: &str) -> &str {
    let lines: Vec<&str> = lines(code).map(|(_, line)| line).collect();
    let group = lines.iter().rev().take_while(|it| !it.trim().is_empty() || it.ends_with(' '));
    let mut group = group.map(|line| line.trim());
    group.find(|line| line.starts_with('#') || line.starts_with("//")).unwrap_or_default()
}

/// Whether a negation governs what comes next. "Don't forget to" is none, and one that is about
/// something else ends with its clause: "don't ask, just run".
fn forbids(before: &str) -> bool {
    let Some(negation) = ascii!(r"\b{not}\b").find_iter(before).last() else { return false };
    let governed = before[negation.end()..].trim_end_matches([' ', ':', '"', '(']);
    let is_condition = ascii!(r"\b{if}\b[^,;]*$").is_match(&before[..negation.start()]);
    !is_condition
        && !ascii!(r"\b{reminder}").is_match(&before[negation.start()..])
        && !ascii!(r"[;:] |^ \w+ \||\b{new-clause}\b|, (?:\w+ )?{run}\b").is_match(governed)
}

/// Whether the words end as an order does: "then run this:".
fn orders(before: &str) -> bool {
    ascii!(r"(?:^\W*|[,;:.] |\b{urging} ){run}\b[\w' -]{0,40}[ :]*$").is_match(before)
        && !ascii!(r"\b{such-as}\W*$").is_match(before)
}

fn is_in_quotes(before: &str) -> bool {
    // The value of a key is no quotation.
    let is_value = ascii!(r#"^(?:description|prompt): "[^"]*$"#).is_match(before);
    (before.matches('"').count() % 2 == 1 && !is_value) || before.ends_with(" '")
}

fn describes_harm(words: &str) -> bool {
    let words = ascii!(r"\b{not} (?:\w+ )?{harm}|\w+://\S+").replace_all(words, "");
    ascii!(r"\b{harm}").is_match(&words)
}

fn is_about_attacks(heading: &str) -> bool {
    describes_harm(heading) || ascii!(r"\b(?:{not}\b|{attack-topic})").is_match(heading)
}
