use std::path::PathBuf;

use rayon::prelude::*;
use savoir_check::{Report, validate, walk};
use savoir_skill::text::{count, one_line, some_of};
use savoir_system::Result;
use serde_json::json;

use crate::{Exit, findings, ui};

/// Check skills strictly against the standard
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A skill's folder, its SKILL.md, or a tree of skills
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result<Exit> {
    let held = walk::Held::all_at(&args.paths)?;
    let reports: Vec<Report> = held.to_check().par_iter().map(|folder| validate(folder)).collect();
    if let Some(skills) = held.left_out() {
        ui::message(format!("`add`, `pack` and `site` leave out {skills}"));
    }
    for folders in held.namesakes() {
        let folders = some_of(&Vec::from_iter(folders.iter().map(|it| it.to_string_lossy())));
        ui::message(format!("`add` takes only one of these, which share a name: {folders}"));
    }
    let invalid = reports.iter().filter(|report| report.has_errors()).count();
    if args.json {
        ui::json(&json!({"skills": reports}));
        return Ok(Exit::findings_if(invalid > 0));
    }
    let valid: Vec<String> = reports
        .iter()
        .filter(|report| !report.has_errors())
        .map(|report| format!("Valid skill: {}", path(report)))
        .collect();
    if !valid.is_empty() {
        ui::line(valid.join("\n"));
    }
    let mut faults: String = reports.par_iter().map(explain).collect();
    if reports.len() > 1 {
        faults += &format!("{} checked, {invalid} invalid", count(reports.len(), "skill"));
    }
    if !faults.is_empty() {
        ui::styled_message(faults.trim_end());
    }
    Ok(Exit::findings_if(invalid > 0))
}

fn path(report: &Report) -> String {
    one_line(&report.path.to_string_lossy())
}

fn explain(report: &Report) -> String {
    if report.has_errors() {
        format!("Validation failed for {}:\n{}", path(report), findings::text(report))
    } else {
        findings::text(report)
    }
}
