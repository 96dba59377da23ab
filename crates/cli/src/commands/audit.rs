use std::path::PathBuf;

use savoir_check::audit::{Acceptances, Audit, DISCLAIMER};
use savoir_check::defaults::Defaults;
use savoir_skill::text::{count, one_line};
use savoir_system::Result;
use serde::Deserialize;

use crate::environment::Environment;
use crate::findings::{self, Format, FormatArgs};
use crate::vetting::AcceptedArgs;
use crate::{Exit, ui};

/// Show what skills can do, and what looks risky, before you trust them
///
/// An error is a high risk, and exits with 1. This is a static aid: it runs nothing, and can miss
/// harm.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A skill's folder, any of its files, or a tree of skills
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Accept a finding that you have read, for as long as its content stays the same; repeatable
    ///
    /// It is recorded in your own settings, or in the file that `--accepted` names.
    #[arg(long, value_name = "ID", value_delimiter = ',', requires = "reason")]
    accept: Vec<String>,
    /// Why the finding is acceptable
    #[arg(long, value_name = "TEXT", requires = "accept")]
    reason: Option<String>,
    /// Exit with 1 on a warning too
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    accepted: AcceptedArgs,
    #[command(flatten)]
    format: FormatArgs,
}

/// `[audit]` in savoir.toml. Nothing in it makes the audit milder.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Table {
    format: Option<Format>,
    strict: bool,
}

pub(crate) fn run(mut args: Args, environment: &Environment) -> Result<Exit> {
    let table: Table = Defaults::around(&args.paths[0])?.get("audit")?;
    args.format.format = args.format.format.or(table.format);
    let (mut audits, errors) = Audit::of_folders(&findings::skills_at(&args.paths)?);
    if let Some(reason) = &args.reason {
        accept(&args, reason, &audits, environment)?;
    }
    let acceptances = args.accepted.read(environment.machine().ok())?;
    audits.iter_mut().for_each(|audit| acceptances.apply(audit));
    args.format.print(&audits, |it| &it.report);
    if args.format.is_text() {
        ui::styled_each(&audits, describe);
    }
    let risky = audits.iter().filter(|it| it.report.has_errors()).count();
    let accepted = match audits.iter().map(|it| it.accepted.len()).sum() {
        0 => String::new(),
        all => format!(", {}", count(all, "accepted finding")),
    };
    ui::message(format!(
        "{} audited, {risky} with a high risk{accepted}. {DISCLAIMER}",
        count(audits.len(), "skill")
    ));
    errors.iter().for_each(ui::error);
    let has_findings = audits.iter().any(|it| !it.report.diagnostics.is_empty());
    let fails = risky > 0 || (has_findings && (args.strict || table.strict));
    Ok(errors.first().map_or(Exit::findings_if(fails), Exit::of))
}

fn accept(args: &Args, reason: &str, audits: &[Audit], environment: &Environment) -> Result<()> {
    let locations = &environment.machine()?.locations;
    let file = match &args.accepted.file {
        Some(file) => {
            environment.confinement(&[])?.check(file)?;
            file.clone()
        }
        None => Acceptances::personal_file(&locations.config),
    };
    let lock = locations.cache.join("accepted.lock");
    Acceptances::record(&file, &lock, audits, &args.accept, reason)?;
    ui::message(format!("accepted in `{}`", file.display()));
    Ok(())
}

fn describe(audit: &Audit) -> String {
    let mut text = format!("{}{}{0:#}\n", ui::BOLD, one_line(&audit.report.path.to_string_lossy()));
    for same in audit.capabilities.chunk_by(|a, b| a.kind == b.kind) {
        text += &format!("  {}:\n", same[0].kind.title());
        for it in same {
            let place = if it.detail == it.file {
                String::new()
            } else {
                format!(" ({}:{})", one_line(&it.file), it.line)
            };
            text += &format!("    {}{place}\n", it.detail);
        }
    }
    if audit.capabilities.is_empty() {
        text += "  instructions only\n";
    }
    for it in &audit.accepted {
        let (rule, file, line) = (it.finding.rule, it.finding.file.display(), it.finding.line);
        text += &format!(
            "  {}\n",
            one_line(&format!("accepted: {rule} ({file}:{line}): {}", it.reason))
        );
    }
    text + "\n" + &findings::text(&audit.report)
}
