//! Whether the body tells an agent something that it can act on.

use savoir_skill::SKILL_FILE;
use savoir_skill::text::fold;
use savoir_skill::text::lines;

use super::Example::{Body, File};
use super::Rule;
use crate::finding::Finding;
use crate::subject::plain_line;
use crate::{Severity, pattern, wording};

const CONCRETE: &str = "Number each invoice `YEAR-NNN`, and add 20% VAT.";

pub(super) const TEMPLATE_TEXT: Rule = Rule {
    name: "template-text",
    severity: Severity::Warning,
    about: "Text from a template is still there. The agent takes it for an instruction.",
    bad: &[Body("[TODO: say what to do first]")],
    good: &[Body(CONCRETE)],
    check: |skill| {
        let leftover = pattern!(
            r"(?m-u)\[(?:TODO|(?u:À|A) FAIRE) ?:|^(?u:À|A) compl(?u:é|e)ter\.?\s*$|^(?:description: *[[:punct:]]?|[-*] |\d\. |#+ )?TODO(?: ?:|\s*$)|(?u:À|A) COMPL(?u:É|E)TER|## Structuring This Skill|Replace with description of the skill|Insert instructions below|This is a placeholder (?:script|for detailed)|Lorem ipsum dolor|A brief description of what this skill does"
        );
        // Plain words are found far faster than the lines that they may be in.
        let hints = pattern!(
            "TODO|FAIRE|COMPL| compl[ée]ter|Structuring This|Replace with desc|Insert instructions|placeholder |Lorem ipsum|A brief description"
        );
        let pages = skill
            .own_pages()
            .filter(|path| hints.is_match(skill.text_of(path).unwrap_or_default()));
        let found = pages.flat_map(|path| {
            let matches = leftover
                .find_iter(skill.text_of(path).unwrap_or_default())
                .filter(|it| !skill.page(path).is_code(it.start()));
            matches.map(|it| Finding::at(it.range(), "template text is left").in_file(path))
        });
        found.map(|it| it.hint("write this part, or remove it")).collect()
    },
};

pub(super) const ABSTRACT_ADVICE: Rule = Rule {
    name: "abstract-advice",
    severity: Severity::Note,
    about: "The instructions appeal to best practices, with no step or example. The model already knows that much; a skill is for what is particular to the task.",
    bad: &[Body("Suis les bonnes pratiques de GitFlow pour le projet.")],
    good: &[Body(CONCRETE)],
    check: |skill| {
        let (document, body) = (&skill.document, skill.document.body());
        if body.len() > 1500 {
            return Vec::new();
        }
        let page = skill.page(SKILL_FILE);
        let platitude = pattern!(
            r"(?-u)best practices|good practices|industry standards|clean code|high[ -]quality|be careful|common sense|as appropriate|bonnes pratiques|meilleures pratiques|regles de l'art|code propre|bon sens"
        );
        let is_bare = page.code.is_empty()
            && page.links.is_empty()
            && (!page.has_structure || body.len() < 300);
        if !is_bare || wording::language(body).is_none() {
            return Vec::new();
        }
        let vague = lines(&document.text[document.body_start..])
            .find(|(_, line)| !line.starts_with('#') && platitude.is_match(&fold(line)));
        Vec::from_iter(vague.map(|(at, line)| {
            let start = document.body_start + at;
            Finding::at(
                start..start + line.trim_end().len(),
                "this advice comes with no step or example",
            )
            .hint("write the steps, and show one result")
        }))
    },
};

pub(super) const REPEATED_CONTEXT: Rule = Rule {
    name: "repeated-context",
    severity: Severity::Note,
    about: "A line repeats the project's `AGENTS.md` or `CLAUDE.md`, which the agent already has in every conversation.",
    bad: &[
        Body("Always run the whole test suite before a commit."),
        File("../AGENTS.md", "- Always run the whole test suite before a commit."),
    ],
    good: &[
        Body(CONCRETE),
        File("../AGENTS.md", "- Always run the whole test suite before a commit."),
    ],
    check: |skill| {
        let Some(context) = skill.context.filter(|it| !it.is_empty()) else { return Vec::new() };
        let body = lines(&skill.document.text).filter(|(at, _)| {
            *at >= skill.document.body_start && !skill.page(SKILL_FILE).is_code(*at)
        });
        let repeated = body.filter(|(_, line)| {
            !line.starts_with('#') && plain_line(line).is_some_and(|it| context.contains(&it))
        });
        repeated
            .map(|(at, line)| {
                Finding::at(
                    at..at + line.trim_end().len(),
                    "the project's AGENTS.md or CLAUDE.md already says this",
                )
                .hint("keep it in one place")
            })
            .collect()
    },
};
