use std::path::PathBuf;

use savoir_check::lint::{self, Options};
use savoir_check::{Severity, audit, render, rules};
use savoir_skill::text::count;
use savoir_system::{Result, fs};

use crate::environment::Environment;
use crate::findings::{self, FormatArgs};
use crate::{Exit, diff, ui};

/// Find what would keep skills from firing, loading or travelling well
///
/// Exits with 1 on an error or a warning. To ignore one finding, write `savoir: ignore RULE` in a
/// comment on its line or the line before. Settings go under `[lint]` in savoir.toml.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A skill's folder, any of its files, or a tree of skills
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Apply the fixes that keep the meaning
    #[arg(long)]
    fix: bool,
    /// Print those fixes, and write nothing
    #[arg(long, conflicts_with_all = ["fix", "format", "json"])]
    diff: bool,
    /// Explain a rule, or list them all
    #[arg(long, value_name = "RULE", num_args = 0..=1, conflicts_with_all = ["format", "json"])]
    explain: Option<Option<String>>,
    /// Apply only these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    select: Vec<String>,
    /// Leave these rules out
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    ignore: Vec<String>,
    #[command(flatten)]
    format: FormatArgs,
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    if let Some(rule) = args.explain {
        return explain(rule.as_deref());
    }
    let options = Options { select: args.select, ignore: args.ignore, fix: args.fix || args.diff };
    let (reports, fixed) = lint::lint(&findings::skills_at(&args.paths)?, &options)?;
    if args.diff {
        for file in &fixed {
            let [before, after] = [&file.before, &file.after].map(|it| String::from_utf8_lossy(it));
            ui::content(diff::unified(&file.path.to_string_lossy(), &before, &after, 3).as_bytes());
        }
        ui::message(format!("{} would be fixed", count(fixed.len(), "file")));
        return Ok(Exit::findings_if(!fixed.is_empty()));
    }
    let confinement = environment.confinement(&args.paths)?;
    fixed.iter().try_for_each(|file| confinement.check(&file.path))?;
    for file in &fixed {
        fs::write_atomic(&file.path, &file.after)?;
        ui::message(format!("fixed `{}`", file.path.display()));
    }
    args.format.print(&reports, |it| it);
    let diagnostics: Vec<_> = reports.iter().flat_map(|report| &report.diagnostics).collect();
    if args.format.is_text() && !diagnostics.is_empty() {
        ui::styled_each(&reports, findings::text);
    }
    ui::message(format!(
        "{} checked: {}",
        count(reports.len(), "skill"),
        findings::totals(reports.iter())
    ));
    if let fixable @ 1.. = diagnostics.iter().filter(|it| it.fixable && !args.fix).count() {
        ui::hint(format!("`--fix` mends {fixable} of them"));
    }
    Ok(Exit::findings_if(diagnostics.iter().any(|it| it.severity >= Severity::Warning)))
}

fn explain(rule: Option<&str>) -> Result<Exit> {
    match rule {
        Some(name) => match audit::check_named(name) {
            Some(check) => {
                ui::line(format!("## {name}\n\nA check of `savoir audit`. {}", check.about))
            }
            None => ui::line(render::explanation(rules::named(name)?).trim_end()),
        },
        None => ui::table(
            &["RULE", "SEVERITY", "FINDS"],
            rules::all().map(|it| {
                let first_sentence = it.about.split_inclusive(". ").next().unwrap_or_default();
                vec![it.name.into(), it.severity.as_str().into(), first_sentence.into()]
            }),
        ),
    }
    Ok(Exit::SUCCESS)
}
