//! Prints the reports of a check.

use std::path::PathBuf;

use savoir_check::walk::Held;
use savoir_check::{Report, Severity, render};
use savoir_skill::text::{count, some_of};
use savoir_system::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::ui;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Format {
    Text,
    Json,
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

#[derive(clap::Args)]
pub(crate) struct FormatArgs {
    /// How to print the findings [default: text]
    #[arg(long, alias = "output-format", value_enum)]
    pub(crate) format: Option<Format>,
    /// Print JSON
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

impl FormatArgs {
    pub(crate) fn is_text(&self) -> bool {
        self.chosen() == Format::Text
    }

    fn chosen(&self) -> Format {
        if self.json { Format::Json } else { self.format.unwrap_or(Format::Text) }
    }

    /// Prints the findings in any format but text, which each command lays out itself.
    pub(crate) fn print<T: Serialize>(&self, skills: &[T], report: impl Fn(&T) -> &Report) {
        let diagnostics = skills.iter().flat_map(|it| &report(it).diagnostics);
        match self.chosen() {
            Format::Text => {}
            Format::Json => ui::json(&json!({"skills": skills})),
            Format::Sarif => ui::json(&render::sarif(diagnostics)),
            Format::Github => diagnostics.map(render::github).for_each(ui::line),
        }
    }
}

/// Every diagnostic of a report with its line of source, each followed by a blank line.
pub(crate) fn text(report: &Report) -> String {
    report.diagnostics.iter().map(|diagnostic| render::text(diagnostic) + "\n\n").collect()
}

/// `1 error, 2 warnings, 0 notes`.
pub(crate) fn totals<'a>(reports: impl Iterator<Item = &'a Report> + Clone) -> String {
    let total = |severity: Severity| {
        count(reports.clone().map(|it| it.count(severity)).sum(), severity.as_str())
    };
    [Severity::Error, Severity::Warning, Severity::Note].map(total).join(", ")
}

/// Shows what a command found on its way to another job.
pub(crate) fn tell(reports: &[Report]) {
    for report in reports.iter().filter(|it| !it.diagnostics.is_empty()) {
        ui::styled_message(text(report).trim_end());
    }
}

/// The skills to check at these paths. It tells of those that their repository sets aside.
pub(crate) fn skills_at(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let held = Held::by_owners(paths)?;
    tell_of_excluded(&held);
    Ok(held.to_check())
}

pub(crate) fn tell_of_excluded(held: &Held) {
    if !held.excluded.is_empty() {
        let folders = Vec::from_iter(held.excluded.iter().map(|it| it.display().to_string()));
        let skills = count(folders.len(), "skill");
        ui::message(format!("savoir.toml excludes {skills}: {}", some_of(&folders)));
    }
}
