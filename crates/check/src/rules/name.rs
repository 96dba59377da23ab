//! The skill's name.

use savoir_skill::name;
use savoir_skill::text::shorten;
use savoir_skill::yaml::Node;
use unicode_normalization::UnicodeNormalization;

use super::Example::Header;
use super::Rule;
use crate::Severity;
use crate::finding::{Finding, Fix};
use crate::subject::Subject;

pub(super) const NAME: Rule = Rule {
    name: "name",
    severity: Severity::Error,
    about: "The name is missing or malformed. It has 1 to 64 lower-case letters, digits and single \
            hyphens, with no hyphen at either end.",
    bad: &[Header("name: Invoice Maker")],
    good: &[Header("name: invoices")],
    check: |skill| {
        let span = skill.span_of("name");
        let finding = match written(skill) {
            None => Some(
                Finding::at(span, "the name is missing or empty")
                    .hint(format!("add `name: {}`", skill.folder_name())),
            ),
            Some(written) => name::fault(written).map(|fault| {
                Finding::at(span, format!("the name {fault}"))
                    .hint(format!("try `{}`", name::slug(written)))
                    .fix(take_folder_name(skill))
            }),
        };
        Vec::from_iter(finding)
    },
};

pub(super) const NAME_FOLDER: Rule = Rule {
    name: "name-folder",
    severity: Severity::Error,
    about: "The name differs from the folder's. Claude Code names a skill after its folder and the \
            other agents after `name`, so it would answer to two names.",
    bad: &[Header("name: invoice-maker")],
    good: &[Header("name: invoices")],
    check: |skill| {
        let folder = skill.folder_name();
        let finding = written(skill).filter(|name| !name.nfkc().eq(folder.nfkc())).map(|name| {
            let message =
                format!("the skill is named `{}`, but its folder is `{folder}`", shorten(name, 80));
            Finding::at(skill.span_of("name"), message)
                .hint("rename the folder, or change the name")
                .fix(take_folder_name(skill))
        });
        Vec::from_iter(finding)
    },
};

fn written<'a>(skill: &'a Subject) -> Option<&'a str> {
    skill.key("name").and_then(Node::text).map(str::trim).filter(|name| !name.is_empty())
}

fn take_folder_name(skill: &Subject) -> Option<Fix> {
    let (folder, span) = (skill.folder_name(), skill.span_of("name"));
    let is_one_line = !skill.document.text[span.clone()].contains('\n');
    let written = name::as_yaml(&folder);
    (is_one_line && name::fault(&folder).is_none()).then_some(Fix::Replace(span, written))
}
