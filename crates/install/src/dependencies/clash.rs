//! Explains that a skill needs one version of another, and a different one holds its name.

use savoir_skill::text::some_of;
use savoir_system::Error;

use super::Need;
use crate::lockfile::Locked;

/// `others` are the skills that need the one that is `here`.
pub(super) fn explain(
    need: &Need,
    name: &str,
    needed: &Locked,
    here: &Locked,
    others: &[String],
) -> Error {
    let dependent = &need.dependent;
    let others: Vec<&str> =
        others.iter().map(String::as_str).filter(|it| *it != dependent).collect();
    let holder = if others.is_empty() {
        "the one here is".into()
    } else {
        format!("that of {} is", some_of(&others))
    };
    let message = format!(
        "a clash of versions: `{dependent}` needs `{name}` {}, and {holder} {}",
        needed.described(),
        here.described()
    );
    let replace = if needed.source == here.source { "add" } else { "remove it, add" };
    Error::refused(message).with_hint(format!(
        "a name holds one skill. For that of `{dependent}`, {replace} `{}` with `--skill {name}`; \
         to keep the other, add `{dependent}` with `--no-deps`",
        needed.revision()
    ))
}
