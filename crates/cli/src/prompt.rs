//! Questions and progress, for a person at a terminal. Without one, nothing waits.

use std::io::{self, IsTerminal};
use std::time::Duration;

use dialoguer::{Confirm, MultiSelect};
use indicatif::{ProgressBar, ProgressFinish};
use savoir_skill::text::one_line;
use savoir_system::{Error, Result};

pub(crate) fn is_possible() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

fn failed(error: dialoguer::Error) -> Error {
    Error::io("read", "the terminal".as_ref(), error.into())
}

pub(crate) fn confirm(question: &str, default: bool) -> Result<bool> {
    Confirm::new().with_prompt(one_line(question)).default(default).interact().map_err(failed)
}

/// The positions of the chosen items.
pub(crate) fn pick_several(question: &str, items: &[String]) -> Result<Vec<usize>> {
    let question = format!("{question} (space selects, `a` selects all, enter confirms)");
    let picked = MultiSelect::new().with_prompt(question).items(items).report(false).interact_opt();
    Ok(picked.map_err(failed)?.unwrap_or_default())
}

/// Shows a spinner on a terminal while `work` runs.
pub(crate) fn spinning<T>(doing: &str, work: impl FnOnce() -> T) -> T {
    let spinner = ProgressBar::new_spinner()
        .with_message(one_line(doing))
        .with_finish(ProgressFinish::AndClear);
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(120));
    }
    work()
}
