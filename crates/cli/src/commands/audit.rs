use std::path::PathBuf;

use savoir_check::audit::{Audit, DISCLAIMER};
use savoir_check::walk;
use savoir_skill::text::{count, one_line};
use savoir_system::Result;

use crate::findings::{self, FormatArgs};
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
    #[command(flatten)]
    format: FormatArgs,
}

pub(crate) fn run(args: Args) -> Result<Exit> {
    let (audits, errors) = Audit::of_folders(&walk::owners(&args.paths)?);
    args.format.print(&audits, |it| &it.report);
    if args.format.is_text() {
        ui::styled_each(&audits, describe);
    }
    let risky = audits.iter().filter(|it| it.report.has_errors()).count();
    ui::message(format!(
        "{} audited, {risky} with a high risk. {DISCLAIMER}",
        count(audits.len(), "skill")
    ));
    errors.iter().for_each(ui::error);
    Ok(errors.first().map_or(Exit::findings_if(risky > 0), Exit::of))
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
    text + "\n" + &findings::text(&audit.report)
}
