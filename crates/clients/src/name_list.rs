//! Edits a list of names in a TOML file that people edit too.

use toml_edit::{Array, TableLike, Value, value};

/// Makes the list at `key` hold `names`. A name that stays keeps its place and its comments.
pub(crate) fn set(table: &mut dyn TableLike, key: &str, names: &[String]) {
    let Some(list) = table.entry(key).or_insert(value(empty_list())).as_array_mut() else { return };
    let is_wanted = |item: &Value| names.iter().any(|name| item.as_str() == Some(name));
    // From the end, so that a removal moves no item that is still to come.
    for position in (0..list.len()).rev() {
        if !list.get(position).is_some_and(is_wanted) {
            remove(list, position);
        }
    }
    for name in names {
        if !list.iter().any(|item| item.as_str() == Some(name)) {
            push(list, name);
        }
    }
}

/// It has a name a line, so that changes merge in git.
fn empty_list() -> Array {
    let mut list = Array::new();
    list.set_trailing("\n");
    list.set_trailing_comma(true);
    list
}

// A comment at the end of an item's line is stored before the next item, or after the last one.

fn push(list: &mut Array, name: &str) {
    let end = list.trailing().as_str().unwrap_or_default().to_owned();
    let Some((comments, _)) = end.rsplit_once('\n') else { return list.push(name) };
    list.push_formatted(Value::from(name).decorated(format!("{comments}\n    "), ""));
    list.set_trailing("\n");
}

fn remove(list: &mut Array, position: usize) {
    let before = text_before(&list.remove(position));
    let after = match list.get(position) {
        Some(next) => text_before(next),
        None => list.trailing().as_str().unwrap_or_default().into(),
    };
    let joined = match (before.rsplit_once('\n'), after.split_once('\n')) {
        (Some((earlier_lines, _)), Some((_, later_lines))) => {
            format!("{earlier_lines}\n{later_lines}")
        }
        (None, Some(_)) => after,
        (None, None) if position == list.len() => after,
        _ => before,
    };
    match list.get_mut(position) {
        Some(next) => next.decor_mut().set_prefix(joined),
        None => list.set_trailing(joined),
    }
}

fn text_before(item: &Value) -> String {
    item.decor().prefix().and_then(|it| it.as_str()).unwrap_or_default().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(text: &str, names: &[&str]) -> String {
        let mut document: toml_edit::DocumentMut = text.parse().unwrap();
        let names = Vec::from_iter(names.iter().map(ToString::to_string));
        set(document.as_table_mut(), "off", &names);
        document.to_string()
    }

    #[test]
    fn a_comment_stays_with_its_name() {
        let text = "off = [\n    'a', # slow\n    'b', # old\n]\n";
        assert_eq!(edited(text, &["a", "c"]), "off = [\n    'a', # slow\n    \"c\",\n]\n");
        assert_eq!(edited(text, &["b"]), "off = [\n    'b', # old\n]\n");
        assert_eq!(edited("off = ['a', 'b']\n", &["b", "c"]), "off = ['b', \"c\"]\n");
        assert_eq!(edited("", &["a"]), "off = [\n    \"a\",\n]\n");
    }
}
