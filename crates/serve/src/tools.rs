//! The tools that a model gets for skills.

use std::path::Path;

use savoir_runtime::{Ending, Options, Output, Runtime, ScriptOptions, Skill, Trigger};
use savoir_skill::SKILL_FILE;
use savoir_system::{Error, Result, fs};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::caller::Caller;
use crate::search::Search;

pub const SEARCH: &str = savoir_clients::SEARCH_TOOL;
pub const ACTIVATE: &str = savoir_clients::ACTIVATE_TOOL;
pub(crate) const READ: &str = savoir_clients::READ_TOOL;
pub const RUN: &str = "run_skill_script";

/// When and how to search. Codex shows a model only the first 250 characters of a server's.
pub const INSTRUCTIONS: &str = "Skills are procedures for particular tasks. Before such a task, \
    call search_skills with the task in a few words, then load a skill that fits and follow it.";

/// Words catalogs for a model that has these tools, and no access to files.
pub fn for_tools(options: Options) -> Options {
    options.load_tool(ACTIVATE).search_hint(format!("Call {SEARCH} to search them all."))
}

pub struct Spec {
    pub name: &'static str,
    pub description: &'static str,
    pub schema: Value,
}

impl Spec {
    fn new(
        name: &'static str,
        description: &'static str,
        properties: Value,
        required: &[&str],
    ) -> Self {
        let schema = json!({"type": "object", "properties": properties, "required": required});
        Self { name, description, schema }
    }
}

pub fn specs(with_scripts: bool) -> Vec<Spec> {
    let query = json!({"type": "string", "description": "The task, in words"});
    let limit = json!({
        "type": "integer",
        "minimum": 0,
        "description": "Leave out, unless you want weak matches too",
    });
    let name = json!({"type": "string", "description": "The skill's name"});
    let path = json!({"type": "string", "description": "Relative to the skill's folder"});
    let number = json!({"type": "integer", "minimum": 0});
    let texts = json!({"type": "array", "items": {"type": "string"}});
    let mut specs = vec![
        Spec::new(
            SEARCH,
            "Finds the skills for a task, best first.",
            json!({"query": query, "limit": limit}),
            &["query"],
        ),
        Spec::new(ACTIVATE, "Loads a skill's instructions.", json!({"name": name}), &["name"]),
        Spec::new(
            READ,
            "Reads one of a skill's files.",
            json!({"name": name, "path": path, "offset": number}),
            &["name", "path"],
        ),
    ];
    if with_scripts {
        let properties = json!({"name": name, "path": path, "args": texts});
        specs.push(Spec::new(RUN, "Runs one of a skill's scripts.", properties, &["name", "path"]));
    }
    specs
}

#[derive(Debug, Deserialize)]
#[serde(tag = "tool", content = "arguments")]
pub enum Call {
    #[serde(rename = "search_skills")]
    Search { query: String, limit: Option<usize> },
    #[serde(rename = "activate_skill")]
    Activate { name: String },
    #[serde(rename = "read_skill_resource")]
    Read {
        name: String,
        path: String,
        #[serde(default)]
        offset: usize,
    },
    #[serde(rename = "run_skill_script")]
    Run {
        name: String,
        path: String,
        #[serde(default)]
        args: Vec<String>,
    },
}

impl Call {
    pub fn parse(tool: &str, arguments: Value) -> Result<Self> {
        serde_json::from_value(json!({"tool": tool, "arguments": arguments})).map_err(|error| {
            Error::invalid(format!("bad call to `{tool}`: {error}")).with_cause(error)
        })
    }

    /// Without `scripts`, none runs.
    pub fn answer(
        &self,
        runtime: &Runtime,
        caller: &Caller,
        scripts: Option<&ScriptOptions>,
    ) -> Result<String> {
        match self {
            Self::Search { query, limit } => {
                let search = Search { limit: *limit, ..Search::new(query) };
                Ok(search.answer(runtime, caller).text())
            }
            Self::Activate { name } => {
                let activation = caller.activate(runtime, runtime.find(name)?)?;
                Ok(caller.with_way_to_files(activation).text)
            }
            Self::Read { name, path, offset } => {
                read(runtime, caller, runtime.find(name)?, path, *offset)
            }
            Self::Run { name, path, args } => {
                let options =
                    scripts.ok_or_else(|| Error::refused("running scripts is not allowed here"))?;
                let skill = runtime.find(name)?;
                check_not_withheld(runtime, skill)?;
                let args: Vec<_> = args.iter().map(Into::into).collect();
                Ok(describe(&skill.run(path, &args, options)?))
            }
        }
    }
}

/// A page of one of a skill's files.
pub fn read(
    runtime: &Runtime,
    caller: &Caller,
    skill: Skill<'_>,
    path: &str,
    offset: usize,
) -> Result<String> {
    check_readable(runtime, caller, skill, path)?;
    skill.read_page(path, offset)
}

/// A manual-only skill keeps its instructions from the model, but its other files stay readable,
/// for when the user has loaded it.
pub(crate) fn check_readable(
    runtime: &Runtime,
    caller: &Caller,
    skill: Skill<'_>,
    path: &str,
) -> Result<()> {
    check_not_withheld(runtime, skill)?;
    // Other names may open the same file: a link to it, or `SKILL.md.` on Windows.
    let opened = savoir_skill::files::resolve(&skill.folder(), Path::new(path));
    let is_instructions = path == SKILL_FILE
        || opened.is_ok_and(|file| file == savoir_system::path::real(&skill.path()));
    if is_instructions {
        caller.activate(runtime, skill)?;
    }
    Ok(())
}

/// Fails as loading does, so that the error says where the skill is switched off.
fn check_not_withheld(runtime: &Runtime, skill: Skill<'_>) -> Result<()> {
    if skill.is_withheld() {
        runtime.activate(skill, Trigger::Explicit)?;
    }
    Ok(())
}

fn describe(output: &Output) -> String {
    let ending = match output.ending {
        Ending::Exited(code) => format!("exit code {code}"),
        _ => "stopped before its end".into(),
    };
    let cut = if output.dropped > 0 { "; output cut" } else { "" };
    let (stdout, stderr) = (fs::decode(&output.stdout).text, fs::decode(&output.stderr).text);
    format!("{ending}{cut}\nstdout:\n{stdout}\nstderr:\n{stderr}")
}
