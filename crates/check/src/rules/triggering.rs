//! Whether the description makes the skill fire when it should, and only then.

use savoir_skill::text::{fold, shorten, yaml_quoted};
use savoir_skill::yaml::Style;

use super::Example::Header;
use super::Rule;
use crate::data::{any_of, list};
use crate::finding::{Finding, Fix};
use crate::subject::Subject;
use crate::wording::{language, specific_words};
use crate::{Severity, pattern};

const GOOD: &str =
    "description: Drafts invoices and credit notes. Use when a client is to be billed.";
/// What is left of a description in a tight catalog.
const SURVIVING_CHARS: usize = 84;

/// The description of a skill that fires by itself, if it is in English or French.
fn judged<'a>(skill: &'a Subject) -> Option<&'a String> {
    skill.trigger_text.get_or_init(|| trigger_text(skill)).as_ref()
}

fn trigger_text(skill: &Subject) -> Option<String> {
    let description = skill.document.description().ok()?;
    let text = format!("{description} {}", skill.document.field("when_to_use").unwrap_or_default());
    language(&text)
        .filter(|_| !super::vendors::is_manual_somewhere(skill))
        .map(|_| text.trim().into())
}

fn about_description(skill: &Subject, message: impl Into<String>, hint: &str) -> Vec<Finding> {
    vec![Finding::at(skill.span_of("description"), message).hint(hint)]
}

/// The other rules keep quiet about a vague description, which has to be rewritten anyway.
fn is_vague(skill: &Subject) -> bool {
    *skill.is_vague.get_or_init(|| judged(skill).is_some_and(|text| lacks_specific_words(text)))
}

fn lacks_specific_words(text: &str) -> bool {
    const ENOUGH: usize = 3;
    // Most descriptions show within a line that they have enough, which spares the rest.
    let start = &text[..text.floor_char_boundary(120)];
    specific_words(start).len() < ENOUGH && specific_words(text).len() < ENOUGH
}

pub(super) const VAGUE: Rule = Rule {
    name: "vague-description",
    severity: Severity::Warning,
    about: "The description has fewer than three words that say what the skill is for. An agent \
            has nothing to match a request with, so the skill seldom fires.",
    bad: &[Header("description: Aide avec le code Git")],
    good: &[Header(GOOD)],
    check: vague_description,
};

fn vague_description(skill: &Subject) -> Vec<Finding> {
    if !is_vague(skill) {
        return Vec::new();
    }
    let hint = "say what it does and when to use it, in the words that people type";
    about_description(skill, "the description is too vague to trigger the skill", hint)
}

pub(super) const BROAD: Rule = Rule {
    name: "broad-description",
    severity: Severity::Warning,
    about: "The description claims every request, or all of programming. The skill then fires on \
            requests that are not its own, and crowds out the right one.",
    bad: &[Header(
        "description: Utilisé pour tout ce qui concerne le développement logiciel, les branches, \
         les commits.",
    )],
    good: &[Header(GOOD)],
    check: broad_description,
};

fn broad_description(skill: &Subject) -> Vec<Finding> {
    // The languages share one pattern, since French descriptions borrow English words.
    let claim = pattern!(
        r"(?x-u) \b(?:
        # for any coding task
          (?:for|on|with|before|starting|in|pour|a|avant|dans) \s
          (?:any|every|all|toutes?|chaque|tous) \s (?:les\s)?
          (?:(?:coding|programming|software|development|code|user|and|all|kinds?|types?|of)\s)*
          (?: tasks? | requests? | conversations? | responses? | prompts? | questions?
            | taches? | demandes? | requetes? )
        # anything related to software
        | (?:anything|everything|all\sthings|tout\sce\squi\s(?:concerne|touche)) \s
          (?:(?:related|relating|to|do|with|about|involving|le|la|au|a)\s)*
          (?: (?: software | code | coding | programming | development | engineering
                | developpement | programmation | logiciel ) \s? )+
        # helps with everything
        | (?:use|used|this|it|skill|helps?|assists?|utiliser|utilise|aide) \s (?:for|with|pour) \s
          (?:anything|everything|tout)
        )
        # The clause ends there. Any further word would narrow it.
        \s* (?:[.,;:!]|-\s|$)"
    );
    let Some(text) = judged(skill).map(|text| fold(text)) else { return Vec::new() };
    let Some(found) = claim.find(&text) else { return Vec::new() };
    let words = found.as_str().trim_end_matches(|c: char| !c.is_alphabetic());
    let hint = "name the tasks that it is for, and add \"Do not use for…\"";
    about_description(skill, format!("the description is too broad: \"{words}\""), hint)
}

pub(super) const NO_WHEN: Rule = Rule {
    name: "no-when",
    severity: Severity::Warning,
    about: "The description says what the skill does, and not when to use it. An agent chooses by \
            the description alone: a \"When to use\" section of the body comes too late.",
    bad: &[Header("description: Drafts invoices and credit notes with the legal mentions.")],
    good: &[Header(GOOD)],
    check: no_when,
};

fn no_when(skill: &Subject) -> Vec<Finding> {
    let Some(text) = judged(skill) else { return Vec::new() };
    if skill.key("when_to_use").is_some() || is_vague(skill) || says_when(text) {
        return Vec::new();
    }
    let hint = "add \"Use when…\" or « À utiliser quand… », with real requests";
    about_description(skill, "the description does not say when to use the skill", hint)
}

/// With a phrase such as "when", a quoted request, or a sentence that opens with "For" or "Use".
fn says_when(description: &str) -> bool {
    let cue = pattern!(&format!(
        r#"(?-u)"|\b{}\b|(?:^|[.;]\s)(?:for|pour|use)\b"#,
        any_of(list!("when-phrases"))
    ));
    description.contains(['«', '“']) || cue.is_match(&fold(description))
}

pub(super) const LATE_KEYWORDS: Rule = Rule {
    name: "late-keywords",
    severity: Severity::Warning,
    about: "The description's first 84 characters hardly say what the skill is for. With many \
            skills installed, agents keep only the start of each description.",
    bad: &[Header(
        "description: Use this skill whenever the user asks for help with any of the various \
         things that have to do with invoices, quotes or credit notes.",
    )],
    good: &[Header(GOOD)],
    check: late_keywords,
};

fn late_keywords(skill: &Subject) -> Vec<Finding> {
    let Some(text) = judged(skill).filter(|_| !is_vague(skill)) else { return Vec::new() };
    let start = shorten(text, SURVIVING_CHARS);
    let words = specific_words(&start);
    // One word is enough if it is the skill's subject.
    if words.len() >= 2
        || skill.folder_name().split('-').any(|part| words.iter().any(|it| it == part))
    {
        return Vec::new();
    }
    let message = format!("shortened, the description says only \"{start}\"");
    about_description(skill, message, "open with its key words")
}

pub(super) const COMMENT_CUT: Rule = Rule {
    name: "comment-cut",
    severity: Severity::Warning,
    about: "An unquoted description holds ` #`, which starts a YAML comment. Every agent loses \
            the rest of the line.",
    bad: &[Header("description: Drafts invoices. Use when the #billing channel asks for one.")],
    good: &[Header(
        "description: \"Drafts invoices. Use when the #billing channel asks for one.\"",
    )],
    check: cut_values,
};

fn cut_values(skill: &Subject) -> Vec<Finding> {
    ["description", "when_to_use", "compatibility"]
        .into_iter()
        .filter_map(|key| cut_value(skill, key))
        .collect()
}

fn cut_value(skill: &Subject, key: &str) -> Option<Finding> {
    let node = skill.key(key).filter(|it| it.style == Style::Plain && !it.span.is_empty())?;
    let kept = node.text()?;
    let rest = skill.document.text[node.span.end..].split(['\n', '\r']).next()?.trim_end();
    let comment = rest.trim_start().strip_prefix('#').filter(|it| !it.contains("savoir:"))?;
    // `#word` is text. After a full stop, `# note` is a real comment. Mid-sentence it could be
    // either, so it gets no fix.
    let is_text = !comment.starts_with(' ');
    if !is_text && kept.ends_with(['.', '!', '?']) {
        return None;
    }
    let line_end = node.span.end + rest.len();
    let hash = line_end - comment.len() - 1;
    let fix = is_text
        .then(|| Fix::Replace(node.span.start..line_end, yaml_quoted(&format!("{kept}{rest}"))));
    let message = format!("`{key}` is cut at ` #`, and the rest is lost");
    let hint = "put the value in double quotes; a real comment goes on a line of its own";
    Some(Finding::at(hash..line_end, message).hint(hint).fix(fix))
}

pub(super) const TRIGGER_KEYS: [&str; 4] =
    ["trigger", "triggers", "trigger-phrases", "trigger_phrases"];

pub(super) const TRIGGER_KEY: Rule = Rule {
    name: "trigger-key",
    severity: Severity::Warning,
    about: "The frontmatter has a `trigger` key. Codex, Claude Code, Gemini CLI and OpenCode do \
            not read it: the description is the trigger.",
    bad: &[Header("trigger: bill a client")],
    good: &[Header(GOOD)],
    check: trigger_keys,
};

fn trigger_keys(skill: &Subject) -> Vec<Finding> {
    let mut findings = Vec::new();
    for name in TRIGGER_KEYS {
        if let Some((key, _)) = skill.document.frontmatter.entry(name) {
            let finding = Finding::at(key.span.clone(), format!("`{name}` triggers nothing"));
            findings.push(finding.hint("move its words into the description"));
        }
    }
    findings
}
