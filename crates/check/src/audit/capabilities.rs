//! What a skill can do, harmless or not.

use std::collections::BTreeSet;

use savoir_skill::openai::{self, OpenAiYaml};
use savoir_skill::text::{Position, lines, one_line, shorten};
use savoir_skill::yaml::Node;
use savoir_skill::{Document, SKILL_FILE};
use serde::Serialize;

use super::{Role, Text};
use crate::pattern;

/// Of one kind, in one file.
const MOST: usize = 200;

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

pub(super) fn find(file: &Text) -> Vec<Capability> {
    let mut found = Vec::from_iter(
        (file.role == Role::Script).then(|| Capability::of_file(Kind::Script, file.path)),
    );
    let mut add = |kind, details: Vec<(usize, String)>| {
        let mut seen = BTreeSet::new();
        let distinct = details
            .into_iter()
            .filter(|(_, detail)| !detail.is_empty() && seen.insert(detail.clone()))
            .take(MOST);
        found.extend(distinct.map(|(offset, detail)| Capability {
            kind,
            detail: shorten(&one_line(&super::secrets::redact(&detail)), 300).into(),
            file: file.path.into(),
            line: Position::of(file.text, offset).line,
        }));
    };
    add(Kind::Host, hosts(file));
    if file.path == SKILL_FILE {
        let inline =
            pattern!(r"(?m)(?:^|[ \t(])!`([^`\n]+)`|^```![ \r]*\n([^`]+)").captures_iter(file.text);
        add(
            Kind::InlineCommand,
            inline
                .filter_map(|it| it.get(1).or(it.get(2)))
                .map(|it| (it.start(), it.as_str().into()))
                .collect(),
        );
        if let Ok(Document { frontmatter, .. }) = Document::parse(file.text.as_bytes()) {
            add(Kind::Tool, frontmatter.get("allowed-tools").map(tools).unwrap_or_default());
            add(Kind::Hook, frontmatter.get("hooks").map(hook_actions).unwrap_or_default());
        }
    } else if file.path == openai::FILE
        && let Ok(policy) = OpenAiYaml::parse(file.text.as_bytes())
    {
        let server = |tool: &Node| {
            (
                tool.span.start,
                ["value", "command", "url"]
                    .iter()
                    .filter_map(|key| tool.get(key)?.text())
                    .collect::<Vec<_>>()
                    .join(" "),
            )
        };
        add(Kind::McpServer, policy.tools().iter().map(server).collect());
    }
    found
}

/// In a script any address may be contacted; in a page, one beside a word that fetches.
fn hosts(file: &Text) -> Vec<(usize, String)> {
    if file.role == Role::Data || !file.text.contains("://") {
        return Vec::new();
    }
    let address = pattern!(
        r"(?-u)\b(?:https?|wss?|ftp)://(?:[\w.:%$-]+@)?([A-Za-z0-9][A-Za-z0-9.-]*[A-Za-z0-9])"
    );
    let fetches = pattern!(
        r"(?i-u)curl|wget|fetch|download|clone|requests\.|axios|\bpost\b|\bget\b|\bsend|upload|\birm\b|\biwr\b|invoke-|charge|envoi|follow|suis|suivre|visit|va sur"
    );
    let is_namespace = pattern!(
        r"(?-u)^schemas?\.|w3\.org$|^purl\.org$|^ns\.|^json-schema\.org$|openoffice\.org$"
    );
    let mut continues = false;
    let contacting = lines(file.text).filter(|(_, line)| {
        let is_contact = match file.role {
            Role::Script => {
                !line.trim_start().starts_with(['#', '*']) && !line.trim_start().starts_with("//")
            }
            _ => {
                continues
                    || ((line.contains("://") || line.contains('\\')) && fetches.is_match(line))
            }
        };
        continues = is_contact && line.trim_end().ends_with('\\');
        is_contact
    });
    let found = contacting.flat_map(|(at, line)| {
        address.captures_iter(line).map(move |it| (at, it[1].to_lowercase()))
    });
    found.filter(|(_, host)| !is_namespace.is_match(host)).collect()
}

fn tools(node: &Node) -> Vec<(usize, String)> {
    let texts =
        node.items().iter().chain([node]).filter_map(|it| Some((it.span.start, it.text()?)));
    texts
        .flat_map(|(at, text)| {
            pattern!(r"[^ ,\n(]+(?:\([^)]*\))?")
                .find_iter(text)
                .map(move |it| (at, it.as_str().into()))
        })
        .collect()
}

fn hook_actions(node: &Node) -> Vec<(usize, String)> {
    let own = ["command", "url", "prompt"]
        .iter()
        .filter_map(|key| node.get(key))
        .filter_map(|it| Some((it.span.start, it.text()?.into())));
    own.chain(
        node.items()
            .iter()
            .chain(node.entries().iter().map(|(_, value)| value))
            .flat_map(hook_actions),
    )
    .collect()
}
