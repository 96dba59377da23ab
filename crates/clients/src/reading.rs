//! What an agent makes of a `SKILL.md`, and the steps of reading one that agents share.

use std::borrow::Cow;
use std::path::Path;

use savoir_runtime::internal::{self, Extra, Origin};
use savoir_skill::yaml::Node;
use savoir_skill::{Document, Quirk, QuirkKind, limits};
use savoir_system::fs;
use serde_json::Value;

use crate::{Agent, Problem};

/// A skill as an agent has it.
#[derive(Clone, Debug)]
pub struct Reading {
    pub name: String,
    /// An agent that loads a skill without one lists it to no model.
    pub description: Option<String>,
    /// The agent will not choose the skill by itself.
    pub manual: bool,
    /// How this differs from what the author meant.
    pub misread: Option<Problem>,
}

impl Reading {
    pub(crate) fn new(name: impl Into<String>, description: Option<String>) -> Self {
        Self { name: name.into(), description, manual: false, misread: None }
    }
}

/// What a problem in its file does to a skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Dropped,
    Misread,
}

/// What would go wrong if `agent` met this `document`, read from `file`, in one of its roots.
pub fn predict(
    agent: Agent,
    folder_name: &str,
    file: &Path,
    document: &Document,
) -> Option<(Outcome, Problem)> {
    let client = agent.client();
    match client.read(folder_name, document) {
        Err(problem) => match client.salvage(folder_name, document.text.as_bytes(), &problem) {
            Some(_) => Some((Outcome::Misread, problem)),
            None => Some((Outcome::Dropped, problem)),
        },
        Ok(_) if !agent.facts().search.reads_linked_file && file.is_symlink() => {
            let problem =
                Problem::new(Problem::LINKED_FILE, "SKILL.md is a link", "link the folder instead");
            Some((Outcome::Dropped, problem))
        }
        Ok(reading) => reading.misread.map(|problem| (Outcome::Misread, problem)),
    }
}

/// Reads the skill in `folder` as `agent` does. The error says why it drops the skill.
pub(crate) fn read(agent: Agent, folder: &Path, file: &Path) -> Result<Reading, Problem> {
    let bytes = fs::read_limited(file, limits::SKILL_FILE_BYTES).map_err(|error| {
        Problem::new("unreadable", format!("cannot read it: {error}"), "check the file")
    })?;
    let client = agent.client();
    let folder_name = folder.file_name().unwrap_or_default().to_string_lossy();
    let reading = Document::parse(&bytes)
        .map_err(|fault| Problem::new(fault.rule, fault.message, fault.hint))
        .and_then(|document| client.read(&folder_name, &document))
        .or_else(|problem| client.salvage(&folder_name, &bytes, &problem).ok_or(problem))?;
    client.read_other_files(folder, reading)
}

/// As [`read`], for a skill outside the agent's roots.
pub(crate) fn read_extra(agent: Agent, extra: &Extra) -> Result<Reading, Problem> {
    // A command is often just its text, and that is no fault.
    if !extra.needs_frontmatter()
        && let Ok(document) = extra.document()
        && document.field("description").is_none()
    {
        let description = Some(internal::first_line(&document).into());
        let is_unlisted = extra.origin == Origin::Plugin && !document.is_manual();
        let misread = is_unlisted.then(|| {
            let cause = "it shows its model no file of a plugin that lacks a `description`";
            Problem::new(Problem::AGENT_LIMIT, cause, "type its name, or ask its author to add one")
        });
        let manual = document.is_manual() || is_unlisted;
        return Ok(Reading { manual, misread, ..Reading::new(extra.full_name(""), description) });
    }
    let reading = read(agent, extra.location(), &extra.file)?;
    Ok(Reading { name: extra.full_name(&reading.name), ..reading })
}

/// For an agent that ends the frontmatter early, at the `---` whose offset `find_end` gives:
/// calls `read` on the part that the agent sees.
pub(crate) fn up_to_dashes(
    document: &Document,
    find_end: impl Fn(&str) -> Option<usize>,
    read: impl Fn(&Document) -> Result<Reading, Problem>,
) -> Result<Reading, Problem> {
    let yaml = &document.text[document.yaml_span.clone()];
    let Some(end) = find_end(yaml) else { return read(document) };
    let problem = Problem::new(
        Problem::DASHES,
        "a `---` inside the frontmatter is taken for its end",
        "remove the `---` from the value",
    );
    match Document::parse(format!("---\n{}\n---\n", &yaml[..end]).as_bytes()) {
        Ok(seen) => Ok(Reading { misread: Some(problem), ..read(&seen)? }),
        Err(_) => Err(problem),
    }
}

/// Fails on the first departure from the format that savoir forgave and the agent does not.
pub(crate) fn check_quirks(
    document: &Document,
    forgives: fn(&Document, &Quirk) -> bool,
) -> Result<(), Problem> {
    let Some(quirk) = document.quirks.iter().find(|quirk| !forgives(document, quirk)) else {
        return Ok(());
    };
    let (kind, cause) = match &quirk.kind {
        QuirkKind::Bom("UTF-8") => {
            (Problem::BOM, "the file starts with a byte order mark (BOM)".into())
        }
        QuirkKind::Bom(encoding) => ("encoding", format!("the file is in {encoding}")),
        QuirkKind::Preamble => ("frontmatter", "the file does not start with `---`".into()),
        QuirkKind::TabIndent => ("yaml", "the frontmatter is indented with tabs".into()),
        QuirkKind::Unquoted { key, .. } => {
            ("yaml", format!("the value of `{key}` is not valid YAML"))
        }
        QuirkKind::RepeatedKey(key) => {
            let cause = format!("the key `{key}` is given twice");
            return Err(Problem::new("yaml", cause, "keep one of the two"));
        }
    };
    Err(Problem::new(kind, cause, "run `savoir lint --fix` on it"))
}

/// The type that an agent demands of a key, where a skill has that key.
pub(crate) struct KeyType {
    pub(crate) key: &'static str,
    pub(crate) accepts: fn(&Value) -> bool,
    /// Ends "write it as".
    pub(crate) wanted: &'static str,
}

impl KeyType {
    pub(crate) const fn text(key: &'static str) -> Self {
        Self { key, accepts: Value::is_string, wanted: "one text, in double quotes" }
    }

    pub(crate) const fn text_or_list(key: &'static str) -> Self {
        Self { key, accepts: |it| it.is_string() || it.is_array(), wanted: "a text or a list" }
    }
}

/// Fails on the first key that has a value of another type. The problem's kind is the key.
pub(crate) fn check_types(document: &Document, types: &[KeyType]) -> Result<(), Problem> {
    for KeyType { key, accepts, wanted } in types {
        let value = document.frontmatter.get(key).map(Node::to_typed_json).unwrap_or_default();
        if !value.is_null() && !accepts(&value) {
            let cause = format!("the value of `{key}` has the wrong type");
            return Err(Problem::new(key, cause, format!("write it as {wanted}")));
        }
    }
    Ok(())
}

/// For an agent that drops a skill past the standard's limits.
pub(crate) fn check_lengths(name: &str, description: &str) -> Result<(), Problem> {
    for (key, text, limit) in [
        ("name", name, limits::NAME_CHARS),
        ("description", description, limits::DESCRIPTION_CHARS),
    ] {
        if text.chars().count() > limit {
            let cause = format!("its {key} has more than {limit} characters");
            return Err(Problem::new(key, cause, "shorten it"));
        }
    }
    Ok(())
}

/// The text that a quirk is about.
pub(crate) fn text_of<'a>(document: &'a Document, quirk: &Quirk) -> &'a str {
    &document.text[quirk.span.clone()]
}

/// Whether quotes mend this invalid value. On invalid YAML, most agents try again with each
/// one-line value in quotes.
pub(crate) fn can_be_quoted(value: &str) -> bool {
    !value.contains('\n') && !value.starts_with(['"', '\''])
}

pub(crate) fn required_name(document: &Document) -> Result<Cow<'_, str>, Problem> {
    let missing = || Problem::new("name", "it has no name", "add a `name:` line");
    document.field("name").ok_or_else(missing)
}

pub(crate) fn required_description(document: &Document) -> Result<&Node, Problem> {
    document.frontmatter.get("description").ok_or_else(|| bad_description("it has no description"))
}

pub(crate) fn description_text(description: &Node) -> Result<&str, Problem> {
    description.text().ok_or_else(|| bad_description("its description is a list or a map"))
}

/// The description, for an agent that needs a text with something in it.
pub(crate) fn filled_description(document: &Document) -> Result<&str, Problem> {
    let text = description_text(required_description(document)?)?;
    if text.trim().is_empty() {
        return Err(bad_description("its description is empty"));
    }
    Ok(text)
}

pub(crate) fn bad_description(cause: &str) -> Problem {
    Problem::new("description", cause, "write the description as one text, in double quotes")
}
