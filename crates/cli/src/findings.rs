//! Prints the reports of a check.

use savoir_check::{Report, Severity, render};
use savoir_skill::text::count;
use serde::Serialize;
use serde_json::json;

use crate::ui;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

#[derive(clap::Args)]
pub(crate) struct FormatArgs {
    /// How to print the findings
    #[arg(long, alias = "output-format", value_enum, default_value = "text")]
    format: Format,
    /// Print JSON
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

impl FormatArgs {
    pub(crate) fn is_text(&self) -> bool {
        self.format == Format::Text && !self.json
    }

    /// Prints the findings in any format but text, which each command lays out itself.
    pub(crate) fn print<T: Serialize>(&self, skills: &[T], report: impl Fn(&T) -> &Report) {
        let diagnostics = skills.iter().flat_map(|it| &report(it).diagnostics);
        match if self.json { Format::Json } else { self.format } {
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
