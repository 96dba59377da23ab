//! `agents/openai.yaml`: a skill's interface, invocation policy and dependencies.

use std::collections::BTreeMap;
use std::path::Path;

use savoir_system::fs;
use serde::Serialize;

use crate::yaml::Node;
use crate::{Fault, Quirk, document, limits};

/// Its path inside a skill.
pub const FILE: &str = "agents/openai.yaml";
const POLICY_KEY: &str = "allow_implicit_invocation";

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

/// What the file says of starting the skill unasked, even when it is not the YAML that was meant.
#[derive(Debug, Default)]
pub struct Policy {
    pub is_manual: bool,
    /// Why the file, or its policy, could not be read as written.
    pub fault: Option<Fault>,
}

impl Policy {
    /// In doubt the skill stays manual: one that deploys must not start because of a stray byte.
    pub fn read(folder: &Path) -> Self {
        match fs::read_limited(&folder.join(FILE), limits::YAML_BYTES as u64) {
            Ok(bytes) => Self::parse(&bytes),
            Err(error) if fs::is_absent(&error) => Self::default(),
            Err(error) => Self::manual_despite(error.into()),
        }
    }

    pub fn parse(bytes: &[u8]) -> Self {
        let parsed = OpenAiYaml::parse(bytes);
        let switch = parsed.as_ref().ok().and_then(|file| file.implicit_policy()?.switch());
        if let Some(is_implicit) = switch {
            return Self { is_manual: !is_implicit, fault: None };
        }
        if !fs::decode(bytes).text.lines().any(seems_manual) {
            return Self { is_manual: false, fault: parsed.err() };
        }
        Self::manual_despite(parsed.err().unwrap_or_else(|| {
            let hint = "write `policy:`, and under it, indented with plain spaces, \
                        `allow_implicit_invocation: false`";
            Fault::new("yaml", "its invocation policy cannot be read", hint)
        }))
    }

    fn manual_despite(mut fault: Fault) -> Self {
        fault.message += ", so savoir keeps the skill manual-only";
        Self { is_manual: true, fault: Some(fault) }
    }
}

/// Whether a line has the policy's key outside a comment, however its words are joined, with any
/// value but a plain yes.
pub fn seems_manual(line: &str) -> bool {
    let code = line.split('#').next().unwrap_or_default().to_lowercase().replace(['-', '_'], "");
    code.split_once(&POLICY_KEY.replace('_', "")).is_some_and(|(_, rest)| {
        let value = rest.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty());
        !matches!(value, Some("true" | "yes" | "on"))
    })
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
        self.root.get("policy")?.get(POLICY_KEY)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_policy_that_cannot_be_read_keeps_the_skill_manual_and_says_so() {
        for text in [
            &b"policy:\n  allow_implicit_invocation:\xc2\xa0false\n"[..],
            b"policy:\n\xc2\xa0\xc2\xa0allow_implicit_invocation: false\n",
            b"```yaml\npolicy:\n  allow_implicit_invocation: false\n```\n",
            b"policy:\n  allow_implicit_invocation:false\n",
            b"policy:\nallow_implicit_invocation: false\n",
            b"policy:\n  allow-implicit-invocation: false\n",
            b"policy:\n  allowImplicitInvocation: false\n",
            b"policy:\n  allow_implicit_invocation: faux\n",
            b"# d\xe9ploie\npolicy:\n  allow_implicit_invocation: false\n",
        ] {
            let policy = Policy::parse(text);
            let shown = String::from_utf8_lossy(text);
            assert!(policy.is_manual, "{shown}");
            assert!(policy.fault.is_some_and(|it| it.message.contains("manual-only")), "{shown}");
        }
    }

    #[test]
    fn a_file_that_forbids_nothing_leaves_the_skill_automatic() {
        for text in [
            "```yaml\npolicy:\n  allow_implicit_invocation: true\n```\n",
            "policy:\n  # allow_implicit_invocation: false\n",
            "- a list\n",
            "",
        ] {
            assert!(!Policy::parse(text.as_bytes()).is_manual, "{text}");
        }
    }
}
