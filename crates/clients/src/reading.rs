//! What each agent makes of a `SKILL.md`.

use savoir_skill::text::{lines, one_line};
use savoir_skill::yaml::{Node, Value};
use savoir_skill::{Document, Quirk, QuirkKind, limits};
use savoir_system::fs;

use crate::Agent::{self, Claude, Codex, Gemini, OpenCode};
use crate::Gap;

const CLAUDE_DESCRIPTION_CHARS: usize = 1536;
const LINT: &str = "run `savoir lint --fix` on it";

/// A skill as an agent has it.
#[derive(Clone, Debug)]
pub struct Reading {
    pub name: String,
    /// OpenCode loads a skill without one, and lists it to no model.
    pub description: Option<String>,
    /// The agent will not choose the skill by itself.
    pub manual: bool,
    /// How this differs from what the author meant.
    pub misread: Option<Gap>,
}

/// Reads a skill's file as `agent` does. The error says why it drops the skill.
pub fn read(agent: Agent, folder_name: &str, bytes: &[u8]) -> Result<Reading, Gap> {
    let document =
        Document::parse(bytes).map_err(|fault| Gap::new(fault.rule, fault.message, fault.hint));
    match (document.and_then(|document| read_parsed(agent, folder_name, &document)), agent) {
        (Err(gap), Claude) => {
            // Claude Code drops nothing: it takes the first line that it meets for the description.
            let text = fs::decode(bytes).text;
            let parsed = Document::parse(bytes).ok().filter(|_| text.starts_with("---"));
            let first = parsed
                .as_ref()
                .map_or(&*text, Document::body)
                .lines()
                .find(|line| !line.trim().is_empty());
            let description = first.unwrap_or_default().trim_start_matches('#');
            let cause =
                format!("{}, so its first line of text stands as the description", gap.cause);
            let misread = Some(Gap { cause, ..gap });
            Ok(Reading {
                name: folder_name.into(),
                description: Some(as_claude_lists(description)),
                manual: false,
                misread,
            })
        }
        (read, _) => read,
    }
}

/// As [`read`], without the fallback that Claude Code makes do with.
pub fn read_parsed(agent: Agent, folder_name: &str, whole: &Document) -> Result<Reading, Gap> {
    let cut = cut_at_dashes(agent, whole)?;
    let document = cut.as_ref().unwrap_or(whole);
    if let Some(gap) = document.quirks.iter().find_map(|quirk| unforgiven(agent, document, quirk)) {
        return Err(gap);
    }
    if agent == Codex
        && document
            .frontmatter
            .get("metadata")
            .is_some_and(|it| !is_map(it) && it.non_text().is_none())
    {
        return Err(Gap::new(
            "metadata",
            "`metadata` is not a map",
            "write `key: value` lines under it",
        ));
    }
    let mut description = description(agent, document)?;
    if agent == Claude {
        let parts = description
            .iter()
            .map(|it| it.trim().to_owned())
            .chain(document.field("when_to_use").map(String::from));
        description = Some(as_claude_lists(&parts.collect::<Vec<_>>().join(" - ")));
    }
    let misread = cut.as_ref().map(|_| dashes());
    Ok(Reading {
        name: name(agent, folder_name, document)?,
        description,
        manual: agent == Claude && document.is_manual(),
        misread,
    })
}

fn is_map(node: &Node) -> bool {
    matches!(node.value, Value::Map(_))
}

fn dashes() -> Gap {
    Gap::new(
        "dashes",
        "a `---` inside the frontmatter is taken for its end",
        "remove the `---` from the value",
    )
}

/// The frontmatter up to a `---` inside it, for the agents that stop there.
fn cut_at_dashes(agent: Agent, document: &Document) -> Result<Option<Document>, Gap> {
    let yaml = &document.text[document.yaml_span.clone()];
    let end = match agent {
        Claude => yaml.find("---"),
        Codex => lines(yaml).find(|(_, line)| line.trim() == "---").map(|(offset, _)| offset),
        Gemini | OpenCode => None,
    };
    end.map(|end| {
        Document::parse(format!("---\n{}\n---\n", &yaml[..end]).as_bytes()).map_err(|_| dashes())
    })
    .transpose()
}

fn unforgiven(agent: Agent, document: &Document, quirk: &Quirk) -> Option<Gap> {
    let (is_fatal, kind, cause) = match &quirk.kind {
        QuirkKind::Bom("UTF-8") => {
            (agent == Codex, "bom", "the file starts with a byte order mark (BOM)".into())
        }
        QuirkKind::Bom(encoding) => {
            (agent != Gemini, "encoding", format!("the file is in {encoding}"))
        }
        QuirkKind::Preamble => (true, "frontmatter", "the file does not start with `---`".into()),
        QuirkKind::TabIndent => {
            (agent == Codex, "yaml", "the frontmatter is indented with tabs".into())
        }
        QuirkKind::RepeatedKey(key) => {
            let is_read_by_codex = ["name", "description", "metadata"].contains(&key.as_str());
            let is_fatal = agent == OpenCode || (agent == Codex && is_read_by_codex);
            return is_fatal.then(|| {
                Gap::new("yaml", format!("the key `{key}` is given twice"), "keep one of the two")
            });
        }
        QuirkKind::Unquoted { key, .. } => {
            // Three of them try again with each one-line value quoted; Gemini CLI reads line by line.
            let value = &document.text[quirk.span.clone()];
            let can_be_quoted = !value.contains('\n') && !value.starts_with(['"', '\'']);
            let is_fatal = match agent {
                Codex | Claude => !can_be_quoted,
                OpenCode => !can_be_quoted || !value.contains(':'),
                Gemini => false,
            };
            (is_fatal, "yaml", format!("the value of `{key}` is not valid YAML"))
        }
    };
    is_fatal.then(|| Gap::new(kind, cause, LINT))
}

fn name(agent: Agent, folder_name: &str, document: &Document) -> Result<String, Gap> {
    let is_number = document.frontmatter.get("name").is_some_and(|it| it.non_text().is_some());
    match (agent, document.field("name")) {
        (Claude, _) | (Codex, None) => Ok(folder_name.into()),
        (_, None) => Err(Gap::new("name", "it has no name", "add a `name:` line")),
        (Codex, Some(name)) if name.chars().count() > limits::NAME_CHARS => {
            Err(Gap::new("name", "its name is longer than 64 characters", "shorten the name"))
        }
        (OpenCode, _) if is_number => {
            Err(Gap::new("name", "its name reads as a number", "put the name in quotes"))
        }
        (Gemini, Some(name)) => {
            Ok(name.replace([':', '\\', '/', '<', '>', '*', '?', '"', '|'], "-"))
        }
        (_, Some(name)) => Ok(name.into()),
    }
}

fn description(agent: Agent, document: &Document) -> Result<Option<String>, Gap> {
    let gap = |cause| {
        Gap::new("description", cause, "write the description as one text, in double quotes")
    };
    let Some(node) = document.frontmatter.get("description") else {
        return if agent == OpenCode { Ok(None) } else { Err(gap("it has no description")) };
    };
    match (agent, node.text()) {
        (Gemini, None) => Ok(Some(one_line(&document.text[node.span.clone()]))),
        (_, None) => Err(gap("its description is a list or a map")),
        (Codex | Claude, Some(text)) if text.trim().is_empty() => {
            Err(gap("its description is empty"))
        }
        (OpenCode, _) if node.non_text().is_some() => {
            Err(gap("its description does not read as a text"))
        }
        (Codex, Some(text)) => Ok(Some(one_line(text))),
        (_, Some(text)) => Ok(Some(text.into())),
    }
}

fn as_claude_lists(description: &str) -> String {
    let text = one_line(description).replace('<', "&lt;").replace('>', "&gt;");
    match text.chars().count() > CLAUDE_DESCRIPTION_CHARS {
        true => text.chars().take(CLAUDE_DESCRIPTION_CHARS - 1).chain(['…']).collect(),
        false => text,
    }
}
