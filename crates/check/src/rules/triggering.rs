//! Whether the description makes the skill fire when it should, and only then.

use savoir_skill::text::fold;
use savoir_skill::text::{shorten, yaml_quoted};
use savoir_skill::yaml::Style;

use super::Example::Header;
use super::Rule;
use crate::finding::Finding;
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

fn about_description(skill: &Subject, message: Option<String>, hint: &str) -> Vec<Finding> {
    Vec::from_iter(
        message.map(|message| Finding::at(skill.span_of("description"), message).hint(hint)),
    )
}

fn is_vague(skill: &Subject) -> bool {
    // Most descriptions show within a line that they are not.
    let lacks_words = |text: &String| {
        [&text[..text.floor_char_boundary(120)], text].iter().all(|it| specific_words(it).len() < 3)
    };
    *skill.is_vague.get_or_init(|| judged(skill).is_some_and(lacks_words))
}

pub(super) const VAGUE: Rule = Rule {
    name: "vague-description",
    severity: Severity::Warning,
    about: "The description has fewer than three words that say what the skill is for. An agent has nothing to match a request with, so the skill seldom fires.",
    bad: &[Header("description: Aide avec le code Git")],
    good: &[Header(GOOD)],
    check: |skill| {
        let message =
            is_vague(skill).then(|| "the description is too vague to trigger the skill".into());
        about_description(
            skill,
            message,
            "say what it does and when to use it, in the words that people type",
        )
    },
};

pub(super) const BROAD: Rule = Rule {
    name: "broad-description",
    severity: Severity::Warning,
    about: "The description claims every request, or all of programming. The skill then fires on requests that are not its own, and crowds out the right one.",
    bad: &[Header(
        "description: Utilisé pour tout ce qui concerne le développement logiciel, les branches, les commits.",
    )],
    good: &[Header(GOOD)],
    check: |skill| {
        let claim = pattern!(
            r"(?x-u)
            \b(?: (?:for|on|with|before|starting|in|pour|a|avant|dans) \s (?:any|every|all|toutes?|chaque|tous) \s (?:les\s)?
                  (?:(?:coding|programming|software|development|code|user|and|all|kinds?|types?|of)\s)*
                  (?:tasks?|requests?|conversations?|responses?|prompts?|questions?|taches?|demandes?|requetes?)
                | (?:anything|everything|all\sthings|tout\sce\squi\s(?:concerne|touche)) \s
                  (?:(?:related|relating|to|do|with|about|involving|le|la|au|a)\s)*
                  (?:(?:software|code|coding|programming|development|engineering|developpement|programmation|logiciel)\s?)+
                | (?:use|used|this|it|skill|helps?|assists?|utiliser|utilise|aide) \s (?:for|with|pour) \s (?:anything|everything|tout)
            ) \s* (?:[.,;:!]|-\s|$)"
        );
        let message = judged(skill).map(|it| fold(it)).and_then(|text| {
            let found = claim.find(&text)?.as_str().trim_end_matches(|c: char| !c.is_alphabetic());
            Some(format!("the description is too broad: \"{found}\""))
        });
        about_description(
            skill,
            message,
            "name the tasks that it is for, and add \"Do not use for…\"",
        )
    },
};

pub(super) const NO_WHEN: Rule = Rule {
    name: "no-when",
    severity: Severity::Warning,
    about: "The description says what the skill does, and not when to use it. An agent chooses by the description alone: a \"When to use\" section of the body comes too late.",
    bad: &[Header("description: Drafts invoices and credit notes with the legal mentions.")],
    good: &[Header(GOOD)],
    check: |skill| {
        let cue = pattern!(
            r#"(?x-u) " | \b(?: when(?:ever)? | if | whether | before | after | during | while | any\s?time | trigger\w* | activat\w* | invo[kc]\w* | keywords?
              | (?:use|used|useful|apply|applies|load|call|run|read|reach|consult) \s (?:\w+\s){0,2} (?:for|to|on|in|with|as|at|whenever|proactively)
              | use\scases? | (?:ideal|best|perfect|good|great|suitable|suited|designed|intended|essential) \sfor | users?\s(?:asks?|wants?|says?|needs?|mentions?|requests?)
              | quand | lorsqu\w* | lors | des\squ\w* | si | avant | apres | utilise[rz]? | utile | a\s(?:employer|charger) | au\smoment | declench\w* | en\scas | chaque\sfois | demandes? )\b
              | (?:^|[.;]\s) (?:for|pour|use)\b"#
        );
        let lacks_one = |text: &&String| {
            !is_vague(skill) && !text.contains(['«', '“']) && !cue.is_match(&fold(text))
        };
        let message =
            judged(skill).filter(|_| skill.key("when_to_use").is_none()).filter(lacks_one);
        about_description(
            skill,
            message.map(|_| "the description does not say when to use the skill".into()),
            "add \"Use when…\" or « À utiliser quand… », with real requests",
        )
    },
};

pub(super) const LATE_KEYWORDS: Rule = Rule {
    name: "late-keywords",
    severity: Severity::Warning,
    about: "The description's first 84 characters hardly say what the skill is for. With many skills installed, agents keep only the start of each description.",
    bad: &[Header(
        "description: Use this skill whenever the user asks for help with any of the various things that have to do with invoices, quotes or credit notes.",
    )],
    good: &[Header(GOOD)],
    check: |skill| {
        let message = judged(skill).filter(|_| !is_vague(skill)).and_then(|text| {
            let start = shorten(text, SURVIVING_CHARS);
            let (words, name) = (specific_words(&start), skill.folder_name());
            let names_its_subject = name.split('-').any(|part| words.iter().any(|it| it == part));
            (words.len() < 2 && !names_its_subject)
                .then(|| format!("shortened, the description says only \"{start}\""))
        });
        about_description(skill, message, "open with its key words")
    },
};

pub(super) const COMMENT_CUT: Rule = Rule {
    name: "comment-cut",
    severity: Severity::Warning,
    about: "An unquoted description holds ` #`, which starts a YAML comment. Every agent loses the rest of the line.",
    bad: &[Header("description: Drafts invoices. Use when the #billing channel asks for one.")],
    good: &[Header(
        "description: \"Drafts invoices. Use when the #billing channel asks for one.\"",
    )],
    check: |skill| {
        let cut = |key: &str| {
            let node =
                skill.key(key).filter(|it| it.style == Style::Plain && !it.span.is_empty())?;
            let (kept, end) = (node.text()?, node.span.end);
            let rest = skill.document.text[end..].split(['\n', '\r']).next()?.trim_end();
            let comment =
                rest.trim_start().strip_prefix('#').filter(|it| !it.contains("savoir:"))?;
            // After a full stop, `# note` is a real comment. Mid-sentence it could be either.
            let is_text = !comment.starts_with(' ');
            let finding = Finding::at(
                end + rest.len() - comment.len() - 1..end + rest.len(),
                format!("`{key}` is cut at ` #`, and the rest is lost"),
            )
            .hint("put the value in double quotes; a real comment goes on a line of its own");
            let fix = crate::finding::Fix::Replace(
                node.span.start..end + rest.len(),
                yaml_quoted(&format!("{kept}{rest}")),
            );
            (is_text || !kept.ends_with(['.', '!', '?']))
                .then(|| finding.fix(is_text.then_some(fix)))
        };
        ["description", "when_to_use", "compatibility"].into_iter().filter_map(cut).collect()
    },
};

pub(super) const TRIGGER_KEYS: [&str; 4] =
    ["trigger", "triggers", "trigger-phrases", "trigger_phrases"];

pub(super) const TRIGGER_KEY: Rule = Rule {
    name: "trigger-key",
    severity: Severity::Warning,
    about: "The frontmatter has a `trigger` key. Codex, Claude Code, Gemini CLI and OpenCode do not read it: the description is the trigger.",
    bad: &[Header("trigger: bill a client")],
    good: &[Header(GOOD)],
    check: |skill| {
        let keys = TRIGGER_KEYS
            .iter()
            .filter_map(|name| Some((name, &skill.document.frontmatter.entry(name)?.0)));
        keys.map(|(name, key)| {
            Finding::at(key.span.clone(), format!("`{name}` triggers nothing"))
                .hint("move its words into the description")
        })
        .collect()
    },
};
