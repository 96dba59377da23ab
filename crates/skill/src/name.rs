//! The standard's rule for names.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::limits;

/// What is wrong with a name, worded to follow "the name".
pub fn fault(name: &str) -> Option<String> {
    let name: String = name.nfkc().collect();
    let length = name.chars().count();
    Some(if length == 0 {
        "is empty".into()
    } else if length > limits::NAME_CHARS {
        format!("has {length} characters, and the limit is {}", limits::NAME_CHARS)
    } else if name != name.to_lowercase() {
        "must be in lower case".into()
    } else if !name.chars().all(|c| c == '-' || (c.is_alphanumeric() && !is_combining_mark(c))) {
        "may hold only letters, digits and hyphens".into()
    } else if name.split('-').any(str::is_empty) {
        "cannot start or end with a hyphen, or have two in a row".into()
    } else {
        return None;
    })
}

/// The valid name nearest to `text`, without accents. Empty if it has no letter or digit.
pub fn slug(text: &str) -> String {
    let is_accent = |c: &char| matches!(c, '\u{300}'..='\u{36f}');
    let plain: String =
        text.nfkd().flat_map(char::to_lowercase).filter(|c| !is_accent(c)).nfkc().collect();
    let words = plain
        .split(|c: char| !c.is_alphanumeric() || is_combining_mark(c))
        .filter(|it| !it.is_empty());
    let joined: String =
        words.collect::<Vec<_>>().join("-").chars().take(limits::NAME_CHARS).collect();
    joined.trim_end_matches('-').into()
}

/// A valid name as a YAML value, quoted if it would read as a number or a switch.
pub fn as_yaml(name: &str) -> String {
    let is_switch = ["true", "false", "null", "yes", "no", "on", "off"].contains(&name);
    if name.starts_with(char::is_alphabetic) && !is_switch {
        name.into()
    } else {
        format!("\"{name}\"")
    }
}
