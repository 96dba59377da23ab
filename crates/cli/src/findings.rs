//! Prints the reports of a check.

use savoir_check::{Report, render};

/// Every diagnostic of a report with its line of source, each followed by a blank line.
pub(crate) fn text(report: &Report) -> String {
    report.diagnostics.iter().map(|diagnostic| render::text(diagnostic) + "\n\n").collect()
}
