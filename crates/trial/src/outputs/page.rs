//! The results as one HTML page, with the outputs side by side. It runs and loads nothing.

use std::path::Path;

use minijinja::Environment;
use minijinja::value::Serde;
use savoir_skill::text::printable;
use savoir_system::{Error, Result, fs};
use serde_json::{Value, json};

use super::report::{CaseReport, Figures, Report, SkillReport};

pub fn write_page(report: &Report, file: &Path) -> Result<()> {
    let context = json!({
        "report": report,
        "columns": Figures::COLUMNS,
        "tables": report.skills.iter().map(tables).collect::<Value>(),
    });
    let mut templates = Environment::new();
    templates.add_filter("size", fs::human_size);
    // The extension of this name is what makes every value be escaped.
    let page = templates
        .render_named_str("page.html", include_str!("page.html"), Serde(context))
        .map_err(|error| Error::invalid(format!("cannot render the page: {error}")))?;
    fs::write_atomic(file, printable(&page).as_bytes())
}

/// A skill's figures, and the scores of its assertions by case and by variant.
fn tables(skill: &SkillReport) -> Value {
    let scores_of = |case: &CaseReport| -> Value {
        let row = |at| Vec::from_iter(skill.summary.iter().map(|it| case.score(at, it.variant)));
        json!(Vec::from_iter((0..case.assertions.len()).map(row)))
    };
    json!({
        "cells": Vec::from_iter(skill.summary.iter().map(Figures::cells)),
        "scores": skill.cases.iter().map(scores_of).collect::<Value>(),
    })
}
