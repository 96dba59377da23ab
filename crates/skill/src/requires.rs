//! The skills that a skill needs: `metadata.requires`, with commas between them.

use std::collections::HashSet;
use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use crate::text::one_line;
use crate::yaml::Node;
use crate::{Document, name};

/// One item of `metadata.requires`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Requirement {
    /// The name of a skill in the same source.
    Sibling(String),
    /// A source as `savoir add` takes it, such as `example/skills#v2@forms`.
    Source(String),
}

/// All that a skill declares.
#[derive(Debug, Default)]
pub struct Declared {
    pub requirements: Vec<Requirement>,
    /// Items that name no skill, such as `Python 3.12`.
    pub unreadable: Vec<String>,
    pub span: Range<usize>,
}

impl Declared {
    /// A map under that key is another tool's, which lists programs there, and declares nothing.
    pub fn by(document: &Document) -> Self {
        let Some(node) = document.frontmatter.get("metadata").and_then(|it| it.get("requires"))
        else {
            return Self::default();
        };
        let texts = node.items().iter().chain([node]);
        let texts = texts.filter(|it| it.non_text().is_none()).filter_map(Node::text);
        let items = texts.flat_map(|text| text.split([',', '\n'])).map(one_line);
        let mut declared = Self { span: node.span.clone(), ..Self::default() };
        let mut seen = HashSet::new();
        for item in items.filter(|item| !item.is_empty() && seen.insert(item.clone())) {
            match Requirement::parse(&item) {
                Some(requirement) => declared.requirements.push(requirement),
                None => declared.unreadable.push(item),
            }
        }
        declared
    }
}

impl Requirement {
    fn parse(item: &str) -> Option<Self> {
        let sibling: String = item.trim_start_matches("../").trim_end_matches('/').nfc().collect();
        if name::fault(&sibling).is_none() {
            return Some(Self::Sibling(sibling));
        }
        let is_path_or_url = item.starts_with(['.', '/', '~']) || item.contains("://");
        // `@scope/name` is a package of npm, and `and/or more` is prose.
        let is_shorthand = item.contains('/') && !item.starts_with('@') && !item.contains(' ');
        (is_path_or_url || is_shorthand).then(|| Self::Source(item.into()))
    }

    /// The name of the skill. `None` when only its source can tell, as for `example/forms-skill`.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Sibling(name) => Some(name),
            Self::Source(text) => {
                let name = text.rsplit_once('@')?.1.split('#').next()?;
                name::fault(name).is_none().then_some(name)
            }
        }
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::Sibling(text) | Self::Source(text) => text,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn declared(value: &str) -> Declared {
        let text = format!("---\nmetadata:\n  requires: {value}\n---\n");
        Declared::by(&Document::parse(text.as_bytes()).unwrap())
    }

    #[test]
    fn every_way_to_write_the_list_gives_the_same_skills() {
        for value in [
            "\"été, o/r#v1@forms\"",
            "e\u{301}te\u{301} ,\u{a0}o/r@forms#v1, ",
            "[../été, \"git@host:o/r.git#@forms\"]",
            "|\r\n    été\r\n    été\r\n    https://host/r.git@forms",
        ] {
            let Declared { requirements, unreadable, .. } = declared(value);
            let names: Vec<_> = requirements.iter().map(Requirement::name).collect();
            assert_eq!(names, [Some("été"), Some("forms")], "{value}");
            assert_eq!(unreadable, [""; 0]);
        }
    }

    #[test]
    fn what_is_no_skill_is_no_requirement() {
        for value in ["Python 3.12+", "\"@scope/cli\"", "{bins: [uv]}", "", "null", "a and/or b"] {
            assert_eq!(declared(value).requirements, [], "{value}");
        }
        assert_eq!(declared("git@host:o/r.git").requirements[0].name(), None);
        assert_eq!(declared("o/r#core@1.2.0").requirements[0].name(), None);
    }
}
