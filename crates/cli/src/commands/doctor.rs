use std::collections::BTreeMap;

use savoir_clients::doctor::{self, Column, Row};
use savoir_clients::{Agent, Gap};
use savoir_runtime::Runtime;
use savoir_skill::text::{count, one_line, some_of};
use savoir_system::{Error, ErrorKind, Result, fs};
use serde_json::{Value, json};

use crate::environment::Environment;
use crate::{Exit, installing, ui};

const ROWS: usize = 40;

/// Show which agent sees which skill, with the cause and the fix of each gap
///
/// Exits with 1 when there is a gap, other than a skill that you disabled or a cut that the hook makes up for.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only this skill: a name, `scope:name` or a path
    skill: Option<String>,
    /// Only this agent; repeatable [default: those on this machine, or all four]
    #[arg(short, long = "agent", value_name = "AGENT")]
    agents: Vec<Agent>,
    /// Show every skill, however many there are
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let machine = environment.machine()?;
    let agents = [args.agents, machine.present()]
        .into_iter()
        .find(|it| !it.is_empty())
        .unwrap_or(Agent::ALL.into());
    let runtime = Runtime::load(&machine.options()?);
    let (rows, columns) = doctor::examine(&agents, machine, &runtime);
    let chosen: Vec<usize> = (0..rows.len())
        .filter(|at| args.skill.as_ref().is_none_or(|name| is_named(&rows[*at], name)))
        .collect();
    if let Some(name) = args.skill.as_ref().filter(|_| chosen.is_empty()) {
        let skill = runtime
            .find(name)
            .map_err(|error| not_yet_synced(name, environment).unwrap_or(error))?;
        ui::message(format!(
            "`{}` is built into savoir, and reaches agents through its hook",
            skill.id()
        ));
    }
    if args.json {
        ui::json(&to_json(&rows, &columns, &chosen));
    } else {
        print_tables(&rows, &columns, &chosen, if args.all { usize::MAX } else { ROWS });
        columns.iter().for_each(|column| print_gaps(&rows, column, &chosen));
    }
    let has_fault = |it: &Column| {
        let mut gaps = it.gaps.iter().chain(chosen.iter().flat_map(|at| &it.cells[*at].gaps));
        gaps.any(|gap| gap.kind != "disabled" && !(gap.kind == "budget" && it.is_connected))
    };
    Ok(Exit::findings_if(columns.iter().any(has_fault)))
}

fn not_yet_synced(name: &str, environment: &Environment) -> Option<Error> {
    let is_locked = |global| {
        installing::open(environment, global, false).is_ok_and(|it| it.lockfile.contains_key(name))
    };
    let flag = [(false, ""), (true, " --global")].into_iter().find(|it| is_locked(it.0))?.1;
    let error = Error::new(ErrorKind::NotFound, format!("`{name}` is locked, and not installed"));
    Some(error.with_hint(format!("run `savoir sync{flag}`")))
}

fn is_named(row: &Row, name: &str) -> bool {
    let is_path = || {
        fs::canonicalize(name)
            .is_ok_and(|it| it == row.real_folder || it.parent() == Some(&row.real_folder))
    };
    row.name == name
        || row.name.ends_with(&format!(":{name}"))
        || row.real_folder.ends_with(name)
        || (name.contains('/') && is_path())
}

fn print_tables(rows: &[Row], columns: &[Column], chosen: &[usize], limit: usize) {
    let agent = |it: &Column| {
        let hook = match it.gaps.first().map(|gap| gap.kind) {
            _ if it.is_connected => "connected",
            Some("hook-untrusted") => "untrusted",
            Some("command-gone") => "broken",
            _ => "no",
        };
        vec![
            it.agent.to_string(),
            it.agent.traits().version.into(),
            hook.into(),
            it.loaded.to_string(),
            it.startup_tokens.to_string(),
        ]
    };
    ui::table(
        &["AGENT", "RULES OF", "HOOK", "SKILLS", "TOKENS AT START-UP"],
        columns.iter().map(agent),
    );
    if chosen.is_empty() {
        return;
    }
    let mut shown = chosen.to_vec();
    if shown.len() > limit {
        shown.sort_by_key(|at| {
            columns
                .iter()
                .all(|column| column.cells[*at].gaps.iter().all(|gap| gap.kind == "budget"))
        });
        shown.truncate(limit);
    }
    let header: Vec<&str> =
        ["SKILL"].into_iter().chain(columns.iter().map(|it| it.agent.id())).collect();
    let row = |at: &usize| {
        [rows[*at].name.clone()]
            .into_iter()
            .chain(columns.iter().map(|it| it.cells[*at].status.into()))
            .collect()
    };
    ui::line("");
    ui::table(&header, shown.iter().map(row));
    if shown.len() < chosen.len() {
        ui::line(format!(
            "… and {}, which --all shows",
            count(chosen.len() - shown.len(), "more skill")
        ));
    }
}

/// One gap is told once, however many skills have it.
fn print_gaps(rows: &[Row], column: &Column, chosen: &[usize]) {
    let mut skills: BTreeMap<&Gap, Vec<&str>> = BTreeMap::new();
    for at in chosen {
        column.cells[*at]
            .gaps
            .iter()
            .for_each(|gap| skills.entry(gap).or_default().push(&rows[*at].name));
    }
    for (gap, names) in column.gaps.iter().map(|gap| (gap, Vec::new())).chain(skills) {
        ui::line(format!("\n{}: {}", column.agent, one_line(&gap.cause)));
        if !names.is_empty() {
            ui::line(format!("  for: {}", some_of(&names)));
        }
        ui::line(format!("  fix: {}", one_line(&gap.fix)));
    }
}

fn to_json(rows: &[Row], columns: &[Column], chosen: &[usize]) -> Value {
    let agent = |it: &Column| {
        json!({
            "agent": it.agent.id(),
            "checked_version": it.agent.traits().version,
            "connected": it.is_connected,
            "skills": it.loaded,
            "startup_tokens": it.startup_tokens,
            "gaps": it.gaps,
        })
    };
    let skill = |&at: &usize| {
        let cells = columns.iter().map(|it| {
            (it.agent.id(), json!({"status": it.cells[at].status, "gaps": it.cells[at].gaps}))
        });
        json!({"name": rows[at].name, "path": rows[at].file.to_string_lossy(), "agents": cells.collect::<Value>()})
    };
    json!({"agents": columns.iter().map(agent).collect::<Value>(), "skills": chosen.iter().map(skill).collect::<Value>()})
}
