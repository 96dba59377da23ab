//! The terminal side of `savoir chat`: the line editor, and how a turn is shown.

use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::hint::Hinter;
use rustyline::history::DefaultHistory;
use rustyline::{CompletionType, Config, Context, Editor};
use savoir_skill::text::{count, one_line};
use savoir_system::{Error, ErrorKind, Result};
use savoir_trial::chat::{Console, Event};
use serde_json::{Value, json};

use crate::ui::DIM;
use crate::{prompt, ui};

pub(crate) struct Terminal {
    allows_scripts: bool,
    is_mid_line: bool,
    /// The reply and the events, when they are printed at the end as JSON.
    pub(crate) record: Option<(String, Vec<Value>)>,
}

impl Terminal {
    pub(crate) fn new(allows_scripts: bool, records: bool) -> Self {
        Self { allows_scripts, is_mid_line: false, record: records.then(Default::default) }
    }

    pub(crate) fn end_line(&mut self) {
        if std::mem::take(&mut self.is_mid_line) {
            ui::line("");
        }
    }
}

impl Console for Terminal {
    fn show(&mut self, event: Event) {
        let note = match (event, &mut self.record) {
            (Event::Text { text }, Some((reply, _))) => return *reply += text,
            (event, Some((_, events))) => return events.push(json!(event)),
            (Event::Text { text }, _) => {
                self.is_mid_line = !text.ends_with('\n');
                return ui::fragment(text);
            }
            (Event::Catalog { listed, omitted, tokens }, _) => format!(
                "level 1: {listed} of {} listed, {tokens} tokens",
                count(listed + omitted, "skill")
            ),
            (Event::Loaded { name, why, tokens }, _) => {
                format!("level 2: {name} ({why}), {tokens} tokens")
            }
            (Event::Used { what, tokens }, _) => format!("level 3: {what}, {tokens} tokens"),
            (Event::Notice { text }, _) => {
                self.end_line();
                return ui::warning(one_line(text));
            }
        };
        self.end_line();
        ui::styled_message(format!("{DIM}{}{DIM:#}", one_line(&note)));
    }

    fn allows_script(&mut self, skill: &str, script: &str, arguments: &[String]) -> bool {
        self.end_line();
        if !self.allows_scripts && !prompt::is_possible() {
            ui::hint("without a terminal, scripts run only with `--allow-scripts`");
            return false;
        }
        self.allows_scripts
            || prompt::confirm(
                &format!("Run {skill}/{script} {arguments:?}, with your rights?"),
                false,
            )
            .unwrap_or(false)
    }
}

/// Completes `$name`.
#[derive(rustyline::Helper, rustyline::Highlighter, rustyline::Validator)]
struct Names(Vec<String>);

impl Names {
    /// Where the name being typed starts, and the names that it may become.
    fn after_dollar<'a>(
        &'a self,
        typed: &'a str,
    ) -> Option<(usize, impl Iterator<Item = &'a String>)> {
        let start = typed.rfind('$')? + 1;
        Some((start, self.0.iter().filter(move |it| it.starts_with(&typed[start..]))))
    }
}

impl Completer for Names {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(self
            .after_dollar(&line[..cursor])
            .map_or((cursor, Vec::new()), |(start, names)| (start, names.cloned().collect())))
    }
}

impl Hinter for Names {
    type Hint = String;

    fn hint(&self, line: &str, cursor: usize, _: &Context<'_>) -> Option<String> {
        let (start, mut names) = self.after_dollar(line).filter(|_| cursor == line.len())?;
        names.next().map(|name| name[line.len() - start..].into())
    }
}

pub(crate) struct LineEditor(Editor<Names, DefaultHistory>);

fn failed(error: ReadlineError) -> Error {
    Error::new(ErrorKind::Io, format!("cannot read the terminal: {error}"))
}

impl LineEditor {
    pub(crate) fn new() -> Result<Self> {
        Editor::with_config(
            Config::builder().completion_type(CompletionType::List).auto_add_history(true).build(),
        )
        .map(Self)
        .map_err(failed)
    }

    /// `None` on Ctrl-D. Ctrl-C drops the line.
    pub(crate) fn read(&mut self, draft: &str, names: Vec<String>) -> Result<Option<String>> {
        self.0.set_helper(Some(Names(names.iter().map(|it| one_line(it)).collect())));
        match self.0.readline_with_initial("> ", (draft, "")) {
            Ok(line) => Ok(Some(line)),
            Err(ReadlineError::Interrupted) => Ok(Some(String::new())),
            Err(ReadlineError::Eof) => Ok(None),
            Err(error) => Err(failed(error)),
        }
    }
}
