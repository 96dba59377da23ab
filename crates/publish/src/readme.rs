//! The table of skills between two markers in a repository's README.

use std::path::{Path, PathBuf};

use savoir_skill::{SKILL_FILE, files};
use savoir_system::fs::{Edit, TextFile};
use savoir_system::{Error, Result};

use crate::{Collection, Words};

const START: &str = "<!-- savoir:skills:start -->";
const END: &str = "<!-- savoir:skills:end -->";

/// The edit that makes the table current, if it is not. Without markers, it goes at the end.
pub fn plan(collection: &Collection, words: &Words) -> Result<Option<Edit>> {
    // With `site skills`, the repository's README is one level up.
    let (own, above) = (file_in(&collection.root), file_in(&collection.root.join("..")));
    let is_above = !own.exists()
        && above.exists()
        && !collection.root.join(".git").exists()
        && collection.root.ends_with("skills");
    let (path, prefix) = if is_above { (above, "skills/") } else { (own, "") };
    collection.confinement.check(&path)?;
    let before = TextFile::read(&path)?;
    let (text, table) = (&before.text, table(collection, words, prefix));
    let after = match (marker_lines(text, START).as_slice(), marker_lines(text, END).as_slice()) {
        (&[start], &[end]) if start < end => {
            format!("{}{START}\n\n{table}\n{}", &text[..start], &text[end..])
        }
        ([], []) => format!(
            "{text}{}## Skills\n\n{START}\n\n{table}\n{END}\n",
            if text.is_empty() { "" } else { "\n" }
        ),
        _ => {
            return Err(Error::refused(format!(
                "the markers in `{}` are not one pair",
                path.display()
            ))
            .with_hint(format!("keep one line `{START}`, then one line `{END}`")));
        }
    };
    Ok((after != *text).then_some(Edit { path, before, after: Some(after) }))
}

/// The error of a check that found an edit to make.
pub fn stale(edit: &Edit) -> Error {
    Error::refused(format!("the table in `{}` is stale", edit.path.display()))
        .with_hint("run the same command without `--check`")
}

fn file_in(folder: &Path) -> PathBuf {
    let names = ["README.md", "readme.md", "Readme.md", "README.MD"].map(|it| folder.join(it));
    names.iter().find(|it| it.exists()).unwrap_or(&names[0]).clone()
}

/// The offsets of the lines that are this marker, outside code that shows it.
fn marker_lines(text: &str, marker: &str) -> Vec<usize> {
    let events = pulldown_cmark::Parser::new(text).into_offset_iter();
    let html = events.filter(
        |(event, _)| matches!(event, pulldown_cmark::Event::Html(line) if line.trim() == marker),
    );
    html.map(|(_, span)| span.start).collect()
}

fn table(collection: &Collection, words: &Words, prefix: &str) -> String {
    let mut table = format!("| Skill | {} | Description |\n|---|---|---|\n", words.get("version"));
    for skill in &collection.skills {
        let file = format!("{prefix}{}/{SKILL_FILE}", skill.relative);
        let link = files::url_encoded(file.trim_start_matches('/'));
        let version = as_text(skill.version.as_deref().unwrap_or_default());
        table += &format!(
            "| [{}]({link}) | {version} | {} |\n",
            skill.name,
            as_text(&skill.description)
        );
    }
    table
}

fn as_text(text: &str) -> String {
    let escaped =
        text.chars().flat_map(|c| ["\\`*_[]|~&$".contains(c).then_some('\\'), Some(c)]).flatten();
    escaped.collect::<String>().replace('<', "&lt;").replace('>', "&gt;")
}
