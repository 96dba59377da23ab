//! How each skill fares in one agent.

use std::collections::HashMap;
use std::path::Path;

use savoir_runtime::Scope;
use savoir_skill::openai::OpenAiYaml;
use savoir_skill::{Document, SKILL_FILE};
use savoir_system::fs;
use serde_json::Value;

use super::setup::{hook_fault, idle_rules, servers};
use super::{Cell, Column, Row};
use crate::budget::{Listing, Loss};
use crate::switches::State;
use crate::view::{Entry, View, is_copy};
use crate::{Agent, Gap, Machine};

pub(super) struct Exam<'a> {
    view: &'a View,
    machine: &'a Machine,
    entries: HashMap<&'a Path, &'a Entry>,
    listing: Listing,
    hook_fault: Option<Gap>,
    servers: Vec<(String, Value)>,
}

impl<'a> Exam<'a> {
    pub(super) fn new(view: &'a View, machine: &'a Machine) -> Self {
        let entries =
            view.entries.iter().map(|entry| (entry.real_folder.as_path(), entry)).collect();
        let (listing, hook_fault) = (Listing::of(view), hook_fault(view, machine));
        Self { view, machine, entries, listing, hook_fault, servers: servers(view.agent, machine) }
    }

    pub(super) fn column(&self, rows: &[Row]) -> Column {
        let mut gaps: Vec<Gap> =
            self.hook_fault.iter().chain(&self.view.switches.faults).cloned().collect();
        gaps.extend(idle_rules(self.view));
        if let Some(fault) = &self.hook_fault
            && self.listing.losses.values().any(|loss| *loss == Loss::NamesOnly)
        {
            let fix = format!("{}, or set `features.omit_skill_descriptions = false`", fault.fix);
            gaps.push(Gap::new("names-only", "it sends the model names and no descriptions", fix));
        }
        Column {
            agent: self.view.agent,
            is_connected: self.hook_fault.is_none(),
            loaded: self.view.loaded().count(),
            startup_tokens: self.listing.tokens,
            gaps,
            cells: rows.iter().map(|row| self.cell(row)).collect(),
        }
    }

    fn cell(&self, row: &Row) -> Cell {
        let only = |status, gap| Cell { status, gaps: vec![gap] };
        let copy = || {
            self.view.roots.iter().find_map(|(root, _)| {
                let folder = fs::canonicalize(root.join(row.real_folder.file_name()?)).ok()?;
                self.entries.get(&*folder).filter(|_| is_copy(&folder, &row.real_folder))
            })
        };
        let Some(entry) = self.entries.get(row.real_folder.as_path()).or_else(copy) else {
            return match (row.scope, &self.hook_fault) {
                (Scope::Library, None) => Cell { status: "by hook", gaps: Vec::new() },
                _ => only("unseen", self.unread_folder(row)),
            };
        };
        let reading = match &entry.reading {
            Ok(reading) => reading,
            Err(gap) => return only("dropped", gap.clone()),
        };
        if let Some(rule) = self
            .view
            .switches
            .rule_for(&reading.name, &row.real_folder)
            .filter(|it| it.state == State::Off)
        {
            return only(
                "off",
                Gap::new(
                    "disabled",
                    format!("it is disabled in `{}`", rule.file.display()),
                    format!("run `savoir enable {}` to have it back", row.name),
                ),
            );
        }
        let (status, loss) = match self.listing.losses.get(&entry.real_folder) {
            _ if entry.state == State::Manual => ("manual", None),
            _ if self.view.switches.hides_list() && self.hook_fault.is_none() => ("by hook", None),
            _ if self.view.switches.hides_list() => {
                ("omitted", Some("its list is hidden, and savoir's hook is not running"))
            }
            _ if reading.description.is_none() => {
                ("omitted", Some("it lists no skill that lacks a description"))
            }
            Some(Loss::Omitted) => ("omitted", Some("its budget leaves the skill out of the list")),
            Some(Loss::Shortened) => ("cut", Some("its budget cuts the description")),
            Some(Loss::Description) => ("name only", Some("its budget drops the description")),
            Some(Loss::NamesOnly) => ("name only", None),
            None => ("ok", None),
        };
        let fix = match &self.hook_fault { Some(fault) => format!("{}, or disable the skills that you do not use", fault.fix),
            None => "savoir's hook offers it when a request needs it; `savoir connect --hide-list` saves the list's cost".into(),
        };
        let mut gaps: Vec<Gap> = loss
            .map(|cause| Gap::new("budget", cause, fix))
            .into_iter()
            .chain(reading.misread.clone())
            .collect();
        let policy = OpenAiYaml::read(&row.real_folder).ok().flatten();
        gaps.extend(self.manual_elsewhere(entry, policy.as_ref()));
        gaps.extend(policy.iter().flat_map(|policy| self.missing_servers(policy)));
        if entry.root == self.machine.locations.codex.join("skills") {
            gaps.push(Gap::new(
                "legacy-folder",
                "only Codex reads `~/.codex/skills`",
                "move the skill to `~/.agents/skills`",
            ));
        }
        Cell { status, gaps }
    }

    fn unread_folder(&self, row: &Row) -> Gap {
        let root = row
            .file
            .ancestors()
            .find(|it| it.ends_with("skills"))
            .or(row.file.ancestors().nth(2))
            .unwrap_or(&row.file);
        let scope = if row.scope == Scope::Project { Scope::Project } else { Scope::User };
        let own = self
            .view
            .roots
            .iter()
            .find(|(_, it)| *it == scope)
            .map(|(root, _)| root.display().to_string());
        let fix = match (row.scope, &self.hook_fault) {
            (Scope::Library, _) => format!("run `savoir connect {}`", self.view.agent.id()),
            _ => format!(
                "if savoir installed it, add it again with `--agent {}`; or else link its folder into `{}`",
                self.view.agent.id(),
                own.unwrap_or_default()
            ),
        };
        Gap::new("unread-folder", format!("it does not read the folder `{}`", root.display()), fix)
    }

    fn manual_elsewhere(&self, entry: &Entry, policy: Option<&OpenAiYaml>) -> Option<Gap> {
        let by_key =
            || Document::read(&entry.real_folder.join(SKILL_FILE)).is_ok_and(|it| it.is_manual());
        let fix = match self.view.agent {
            Agent::Codex => {
                "set `policy.allow_implicit_invocation: false`, unquoted, in `agents/openai.yaml`"
            }
            Agent::Claude => "add `disable-model-invocation: true` to the frontmatter",
            _ => {
                "it has no manual-only switch; disable the skill there if it must never start unasked"
            }
        };
        (entry.state == State::On && (policy.is_some_and(OpenAiYaml::is_manual) || by_key())).then(
            || {
                Gap::new(
                    "manual-only",
                    "the skill is manual-only elsewhere, and automatic here",
                    fix,
                )
            },
        )
    }

    fn missing_servers(&self, policy: &OpenAiYaml) -> Vec<Gap> {
        let needed = policy.dependencies().into_iter().filter(|tool| tool.kind == "mcp");
        let missing = needed.filter(|tool| {
            let has_url = |server: &Value| {
                tool.url.is_some_and(|url| server["url"] == url || server["httpUrl"] == url)
            };
            !self
                .servers
                .iter()
                .any(|(name, server)| name.eq_ignore_ascii_case(tool.value) || has_url(server))
        });
        let fix = format!("add it with `{} mcp add`", self.view.agent.traits().program);
        missing
            .map(|tool| {
                Gap::new(
                    "mcp-dependency",
                    format!("the MCP server `{}` is not configured", tool.value),
                    &fix,
                )
            })
            .collect()
    }
}
