//! `agents/openai.yaml`: a skill's interface, invocation policy and dependencies.

use std::collections::BTreeMap;
use std::path::Path;

use savoir_system::fs;
use serde::Serialize;

use crate::yaml::Node;
use crate::{Fault, Quirk, document, limits};

/// Its path inside a skill.
pub const FILE: &str = "agents/openai.yaml";

/// The file, read as leniently as a frontmatter. Every span is a range of bytes in `text`.
#[derive(Clone, Debug)]
pub struct OpenAiYaml {
    pub text: String,
    pub root: Node,
    pub quirks: Vec<Quirk>,
}

/// A tool that the skill needs, most often an MCP server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Dependency<'a> {
    #[serde(rename = "type")]
    pub kind: &'a str,
    pub value: &'a str,
    pub description: Option<&'a str>,
    pub transport: Option<&'a str>,
    pub command: Option<&'a str>,
    pub url: Option<&'a str>,
}

impl OpenAiYaml {
    /// Reads the file of the skill in `folder`, if it has one.
    pub fn read(folder: &Path) -> Result<Option<Self>, Fault> {
        match fs::read_limited(&folder.join(FILE), limits::YAML_BYTES as u64) {
            Ok(bytes) => Self::parse(&bytes).map(Some),
            Err(error) if fs::is_absent(&error) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, Fault> {
        let (text, mut quirks) = document::decode(bytes)?;
        let root = document::parse_map(&text, 0..text.len(), &mut quirks)?;
        Ok(Self { text, root, quirks })
    }

    /// `display_name`, `short_description`, `default_prompt`, the icons and the colour.
    pub fn interface(&self) -> BTreeMap<&str, &str> {
        let entries = self.root.get("interface").map_or(&[][..], Node::entries);
        entries.iter().filter_map(|(key, value)| Some((key.text()?, value.text()?))).collect()
    }

    /// The value of `policy.allow_implicit_invocation`.
    pub fn implicit_policy(&self) -> Option<&Node> {
        self.root.get("policy")?.get("allow_implicit_invocation")
    }

    pub fn is_manual(&self) -> bool {
        self.implicit_policy().and_then(Node::switch) == Some(false)
    }

    /// The entries of `dependencies.tools`, complete or not.
    pub fn tools(&self) -> &[Node] {
        self.root.get("dependencies").and_then(|node| node.get("tools")).map_or(&[], Node::items)
    }

    /// The tools that have both a `type` and a `value`.
    pub fn dependencies(&self) -> Vec<Dependency<'_>> {
        let complete = self.tools().iter().filter_map(|tool| {
            let text = |key| tool.get(key).and_then(Node::text).filter(|text| !text.is_empty());
            Some(Dependency {
                kind: text("type")?,
                value: text("value")?,
                description: text("description"),
                transport: text("transport"),
                command: text("command"),
                url: text("url"),
            })
        });
        complete.collect()
    }
}
