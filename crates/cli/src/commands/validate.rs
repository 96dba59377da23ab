use std::path::PathBuf;

use rayon::prelude::*;
use savoir_check::{Report, Severity, validate, walk};
use savoir_skill::text::{count, one_line};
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
    let reports: Vec<Report> =
        walk::skills(&args.paths)?.par_iter().map(|folder| validate(folder)).collect();
    let is_valid = |report: &&Report| report.count(Severity::Error) == 0;
    let invalid = reports.len() - reports.iter().filter(is_valid).count();
    if args.json {
        ui::json(&json!({"skills": reports}));
        return Ok(Exit::findings_if(invalid > 0));
    }
    let path = |report: &Report| one_line(&report.path.to_string_lossy());
    let valid: Vec<String> =
        reports.iter().filter(is_valid).map(|it| format!("Valid skill: {}", path(it))).collect();
    if !valid.is_empty() {
        ui::line(valid.join("\n"));
    }
    let explain = |report: &Report| match is_valid(&report) {
        true => findings::text(report),
        false => format!("Validation failed for {}:\n{}", path(report), findings::text(report)),
    };
    let mut faults: String = reports.par_iter().map(explain).collect();
    if reports.len() > 1 {
        faults += &format!("{} checked, {invalid} invalid", count(reports.len(), "skill"));
    }
    if !faults.is_empty() {
        ui::styled_message(faults.trim_end());
    }
    Ok(Exit::findings_if(invalid > 0))
}
