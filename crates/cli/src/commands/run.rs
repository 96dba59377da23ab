use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::time::Duration;

use savoir_runtime::{Ending, ScriptOptions};
use savoir_skill::files;
use savoir_system::{Result, fs};
use serde_json::json;
use signal_hook::consts::TERM_SIGNALS;

use crate::environment::Environment;
use crate::selection::SkillArgs;
use crate::{Exit, ui};

/// Run one of a skill's scripts in the working folder
///
/// savoir exits with the script's code; with 124 if it stopped the script at the time limit or for
/// printing without end, and 130 on Ctrl-C. There is no sandbox. Put savoir's flags before the
/// script: whatever follows goes to the script.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The skill: a name, `scope:name` or a path
    name: String,
    /// The script, relative to the skill's folder, then its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "SCRIPT")]
    command: Vec<OsString>,
    /// Stop the script after this long
    #[arg(long, default_value_t = 60, value_name = "SECONDS")]
    timeout: u64,
    /// Keep this much of each of its two outputs
    #[arg(long, default_value_t = 256 << 10, value_name = "BYTES")]
    max_output: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    skills: SkillArgs,
}

pub(crate) fn run(args: Args, environment: &Environment) -> Result<Exit> {
    let skill = args.skills.load_quietly(environment.machine()?)?.find(&args.name)?;
    let mut options = ScriptOptions::new(&environment.machine()?.locations.cwd);
    options.timeout = Duration::from_secs(args.timeout);
    options.output_cap = args.max_output;
    // The script has a process group of its own, which the terminal neither signals nor lets read.
    options.inherit_stdin = !io::stdin().is_terminal();
    for signal in TERM_SIGNALS {
        let _ = signal_hook::flag::register(*signal, options.cancel.clone());
    }
    let arguments = &args.command[1..];
    let arguments = arguments.strip_prefix(&["--".into()]).unwrap_or(arguments);
    let output = skill.run(&args.command[0], arguments, &options)?;

    let (code, stopped) = match output.ending {
        Ending::Exited(code) => (code, None),
        Ending::TimedOut => {
            (124, Some(format!("stopped after {} s; raise --timeout", args.timeout)))
        }
        Ending::Cancelled => (130, Some("interrupted".into())),
        _ => (124, Some("stopped because it printed without end".into())),
    };
    let stderr = fs::decode(&output.stderr).text;
    if args.json {
        let stdout = fs::decode(&output.stdout).text;
        ui::json(&json!({
            "stdout": stdout,
            "stderr": stderr,
            "exit_code": code,
            "dropped_bytes": output.dropped,
            "stopped": stopped,
        }));
    } else {
        ui::content(&output.stdout);
        if !stderr.is_empty() {
            ui::message(stderr.strip_suffix('\n').unwrap_or(&stderr));
        }
        if output.dropped > 0 {
            ui::warning(format!(
                "{} of output were cut; raise --max-output",
                fs::human_size(output.dropped as u64)
            ));
        }
        stopped.iter().for_each(|why| ui::warning(format!("the script was {why}")));
    }
    let script = || fs::decode(&skill.read(&args.command[0]).unwrap_or_default()).text;
    if stderr.contains("ModuleNotFoundError") && files::has_inline_dependencies(&script()) {
        ui::hint("with `uv` or `pipx` installed, the script gets the packages that it declares");
    }
    Ok(Exit(u8::try_from(code).unwrap_or(1)))
}
