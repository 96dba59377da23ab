//! What a skill can do, harmless or not.

use std::collections::BTreeSet;

use savoir_skill::openai::{self, OpenAiYaml};
use savoir_skill::text::{Position, lines, one_line, shorten};
use savoir_skill::yaml::Node;
use savoir_skill::{Document, SKILL_FILE};
use serde::Serialize;

use super::{Role, Text, secrets};
use crate::data::{any_of, list};
use crate::pattern;

/// Capabilities that are kept of one kind in one file.
const MOST_DETAILS: usize = 200;
const DETAIL_CHARS: usize = 300;

/// The offset in its file of a host, a tool or a command, and its text.
type Detail = (usize, String);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Script,
    Host,
    Tool,
    Hook,
    InlineCommand,
    McpServer,
    Binary,
}

impl Kind {
    pub fn title(self) -> &'static str {
        match self {
            Self::Script => "scripts",
            Self::Host => "hosts contacted",
            Self::Tool => "pre-approved tools",
            Self::Hook => "hooks",
            Self::InlineCommand => "commands run on loading",
            Self::McpServer => "MCP servers",
            Self::Binary => "binaries",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Capability {
    pub kind: Kind,
    pub detail: String,
    /// Relative to the skill's folder.
    pub file: String,
    pub line: usize,
}

impl Capability {
    pub(super) fn of_file(kind: Kind, path: &str) -> Self {
        Self { kind, detail: one_line(path), file: path.into(), line: 1 }
    }
}

/// `contacted` are the hosts of its commands, which need not be written as URLs.
pub(super) fn find(file: &Text, contacted: Vec<Detail>) -> Vec<Capability> {
    let mut found = Vec::new();
    if file.role == Role::Script {
        found.push(Capability::of_file(Kind::Script, file.path));
    }
    found.extend(distinct(file, Kind::Host, [hosts(file), contacted].concat()));
    if file.path == SKILL_FILE {
        found.extend(distinct(file, Kind::InlineCommand, inline_commands(file.text)));
        if let Ok(Document { frontmatter, .. }) = Document::parse(file.text.as_bytes()) {
            let tools = frontmatter.get("allowed-tools").map(tools).unwrap_or_default();
            let hooks = frontmatter.get("hooks").map(hook_actions).unwrap_or_default();
            found.extend(distinct(file, Kind::Tool, tools));
            found.extend(distinct(file, Kind::Hook, hooks));
        }
    } else if file.path == openai::FILE
        && let Ok(settings) = OpenAiYaml::parse(file.text.as_bytes())
    {
        let servers = settings.tools().iter().map(mcp_server).collect();
        found.extend(distinct(file, Kind::McpServer, servers));
    }
    found
}

/// One capability for each distinct detail, at the line where it first is.
fn distinct(file: &Text, kind: Kind, details: Vec<Detail>) -> impl Iterator<Item = Capability> {
    let mut seen = BTreeSet::new();
    details
        .into_iter()
        .filter(move |(_, detail)| !detail.is_empty() && seen.insert(detail.clone()))
        .take(MOST_DETAILS)
        .map(move |(offset, detail)| Capability {
            kind,
            detail: shorten(&one_line(&secrets::redact(&detail)), DETAIL_CHARS).into(),
            file: file.path.into(),
            line: Position::of(file.text, offset).line,
        })
}

/// The commands that Claude Code runs as it loads a skill: a code span or a block marked with `!`.
fn inline_commands(text: &str) -> Vec<Detail> {
    pattern!(r"(?m)(?:^|[ \t(])!`([^`\n]+)`|^```![ \r]*\n([^`]+)")
        .captures_iter(text)
        .filter_map(|captures| captures.get(1).or(captures.get(2)))
        .map(|command| (command.start(), command.as_str().into()))
        .collect()
}

fn mcp_server(tool: &Node) -> Detail {
    let parts: Vec<&str> =
        ["value", "command", "url"].iter().filter_map(|key| tool.get(key)?.text()).collect();
    (tool.span.start, parts.join(" "))
}

/// In a script any address may be contacted; in a page, one beside a word that fetches.
fn hosts(file: &Text) -> Vec<Detail> {
    if file.role == Role::Data || !file.text.contains("://") {
        return Vec::new();
    }
    let address = pattern!(
        r"(?-u)\b(?:https?|wss?|ftp)://(?:[\w.:%$-]+@)?([A-Za-z0-9][A-Za-z0-9.-]*[A-Za-z0-9])"
    );
    let mut hosts = Vec::new();
    let mut continues_command = false;
    for (offset, line) in lines(file.text) {
        let is_contact = match file.role {
            Role::Script => !is_comment(line) && !is_message(line),
            Role::Page | Role::Data => continues_command || tells_to_fetch(line),
        };
        continues_command = is_contact && line.trim_end().ends_with('\\');
        if is_contact {
            let found = address.captures_iter(line).map(|captures| captures[1].to_lowercase());
            hosts.extend(found.filter(|host| !is_namespace(host)).map(|host| (offset, host)));
        }
    }
    hosts
}

fn is_comment(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with(['#', '*']) || line.starts_with("//")
}

/// It shows an address to the user, and starts no command.
fn is_message(line: &str) -> bool {
    pattern!(r#"(?-u)^\s*(?:echo |print\(|console\.\w+\(|raise |help=)"#).is_match(line)
        && !pattern!(r"[|`>]|\$\(|&&|;.|[a-z]\(.*[a-z]\(").is_match(line)
}

/// The address may be on the next line, after a backslash.
fn tells_to_fetch(line: &str) -> bool {
    (line.contains("://") || line.contains('\\'))
        && pattern!(&format!(
            r"(?i-u)curl|wget|requests\.|axios|\birm\b|\biwr\b|invoke-|{}",
            any_of(list!("contact-verbs"))
        ))
        .is_match(line)
}

/// XML and JSON schemas are named by addresses that nothing contacts.
fn is_namespace(host: &str) -> bool {
    pattern!(r"(?-u)^schemas?\.|w3\.org$|^purl\.org$|^ns\.|^json-schema\.org$|openoffice\.org$")
        .is_match(host)
}

/// `allowed-tools` is a list, or one text such as `Read, Bash(git status)`.
fn tools(node: &Node) -> Vec<Detail> {
    let mut tools = Vec::new();
    for item in node.items().iter().chain([node]) {
        let Some(text) = item.text() else { continue };
        let names = pattern!(r"[^ ,\n(]+(?:\([^)]*\))?").find_iter(text);
        tools.extend(names.map(|name| (item.span.start, name.as_str().into())));
    }
    tools
}

/// What the hooks do, at any depth below `node`.
fn hook_actions(node: &Node) -> Vec<Detail> {
    let mut actions: Vec<Detail> = ["command", "url", "prompt"]
        .iter()
        .filter_map(|key| node.get(key))
        .filter_map(|action| Some((action.span.start, action.text()?.into())))
        .collect();
    let children = node.items().iter().chain(node.entries().iter().map(|(_, value)| value));
    actions.extend(children.flat_map(hook_actions));
    actions
}
