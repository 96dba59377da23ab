//! savoir's note in a file of instructions that is the user's, for an agent that has no hook.

use std::ops::Range;
use std::path::Path;

use savoir_system::fs::{Edit, TextFile};
use savoir_system::{Error, Result};

const OPENING: &str = "<!-- savoir: added by `savoir connect`, removed by `savoir disconnect` -->";
const CLOSING: &str = "<!-- /savoir -->";

pub(crate) fn is_in(file: &Path) -> bool {
    TextFile::read(file).is_ok_and(|it| place(&it.text, file).is_ok_and(|it| it.is_some()))
}

/// Adds the note at the end, or brings it up to date where it is.
pub(crate) fn plan_adding(file: &Path, note: &str) -> Result<Option<Edit>> {
    let before = TextFile::read_verbatim(file)?;
    let text = &before.text;
    let end = line_end(text);
    let block = format!("{OPENING}\n{note}\n{CLOSING}").replace('\n', end);
    // Each shape tells `plan_removal` what was there, with no receipt.
    let after = match place(text, file)? {
        Some(old) => [&text[..old.start], &block, &text[old.end..]].concat(),
        None if !before.exists => format!("{block}{end}"),
        None if ends_a_line(text) => format!("{text}{end}{block}{end}"),
        None => format!("{text}{end}{end}{block}"),
    };
    Ok((after != *text).then(|| Edit { path: file.into(), before, after: Some(after) }))
}

pub(crate) fn plan_removal(file: &Path) -> Result<Option<Edit>> {
    let before = TextFile::read_verbatim(file)?;
    let Some(block) = place(&before.text, file)? else { return Ok(None) };
    let end = line_end(&before.text[block.clone()]);
    let (above, below) = (&before.text[..block.start], &before.text[block.end..]);
    let after = match below.strip_prefix(end) {
        Some("") if above.is_empty() => None,
        Some(below) => {
            let above = above.strip_suffix(end).filter(|it| ends_a_line(it)).unwrap_or(above);
            Some([above, below].concat())
        }
        None if below.is_empty() => {
            Some(above.strip_suffix(&end.repeat(2)).unwrap_or(above).into())
        }
        None => Some([above, below].concat()),
    };
    Ok(Some(Edit { path: file.into(), before, after }))
}

/// The bytes of the note, with its two marks.
fn place(text: &str, file: &Path) -> Result<Option<Range<usize>>> {
    let offsets = |mark| Vec::from_iter(text.match_indices(mark).map(|(offset, _)| offset));
    match (&offsets(OPENING)[..], &offsets(CLOSING)[..]) {
        ([], []) => Ok(None),
        ([start], [last]) if start < last => Ok(Some(*start..last + CLOSING.len())),
        _ => {
            let message = format!("the marks around savoir's note in `{}`", file.display());
            Err(Error::refused(format!("{message} are not one pair"))
                .with_hint("remove the note and its marks by hand, and try again"))
        }
    }
}

fn line_end(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

fn ends_a_line(text: &str) -> bool {
    text.is_empty() || text.ends_with('\n')
}
