//! Questions and progress, for a person at a terminal. Without one, nothing waits.

use std::io::{self, IsTerminal};
use std::time::Duration;

use dialoguer::{Confirm, FuzzySelect, Input, MultiSelect};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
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

/// One line, which may be empty.
pub(crate) fn text(question: &str) -> Result<String> {
    let answer: String =
        Input::new().with_prompt(question).allow_empty(true).interact_text().map_err(failed)?;
    Ok(answer.trim().into())
}

/// The position of the chosen item. Typing narrows the list.
pub(crate) fn pick_one(question: &str, items: &[String]) -> Result<Option<usize>> {
    FuzzySelect::new()
        .with_prompt(question)
        .items(items)
        .default(0)
        .max_length(12)
        .report(false)
        .interact_opt()
        .map_err(failed)
}

/// A bar on a terminal, with `counts` in indicatif's template syntax. It goes away when dropped.
pub(crate) fn bar(doing: &str, total: u64, counts: &str) -> ProgressBar {
    let style =
        ProgressStyle::with_template(&format!("{{msg}} {{wide_bar}} {counts}, {{eta}} left"));
    let bar = ProgressBar::new(total).with_style(style.unwrap_or(ProgressStyle::default_bar()));
    bar.with_message(one_line(doing)).with_finish(ProgressFinish::AndClear)
}
