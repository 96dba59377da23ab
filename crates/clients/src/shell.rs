//! Writes and reads the lines that an agent gives to a shell.
//!
//! That is a POSIX shell, except on Windows: there it is PowerShell, `cmd` or Git Bash, and often
//! nothing tells which.

/// PowerShell takes all of these for `'`.
const SINGLE_QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];
/// These keep a meaning between double quotes.
const EXPANDED: [char; 5] = ['$', '`', '“', '”', '„'];

/// A program as the first word of a line.
pub(crate) fn program(path: &str) -> String {
    match cfg!(windows) {
        true => program_for_windows(path),
        false => shlex::try_quote(path).unwrap_or_default().into(),
    }
}

/// All three shells read `C:/Users/"First Last"/savoir.exe` alike. Git Bash would drop a `\`, and
/// PowerShell takes a line that starts with a quote for a text to print.
pub(crate) fn program_for_windows(path: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '.' | '-' | '_' | ':');
    let parts = path.split(['\\', '/']).map(|part| match part.chars().all(is_plain) {
        true => part.into(),
        false => format!("\"{}\"", part.chars().map(between_double_quotes).collect::<String>()),
    });
    parts.collect::<Vec<String>>().join("/")
}

fn between_double_quotes(c: char) -> String {
    if EXPANDED.contains(&c) { format!("\"'{c}'\"") } else { c.into() }
}

/// A program as the start of a line that PowerShell is sure to get.
pub(crate) fn program_for_powershell(path: &str) -> String {
    let doubled = |c| std::iter::repeat_n(c, if SINGLE_QUOTES.contains(&c) { 2 } else { 1 });
    format!("& '{}'", path.chars().flat_map(doubled).collect::<String>())
}

/// The words of a line. `None` if a quote is left open.
pub(crate) fn words(line: &str) -> Option<Vec<String>> {
    match cfg!(windows) {
        true => words_on_windows(line),
        false => shlex::split(line),
    }
}

/// There a `\` is part of a path, and escapes nothing.
fn words_on_windows(line: &str) -> Option<Vec<String>> {
    let split = |text: &str| shlex::split(&text.replace('\\', "/"));
    match line.strip_prefix("& '") {
        Some(quoted) => {
            let (program, rest) = end_single_quotes(quoted)?;
            Some([vec![program], split(rest)?].concat())
        }
        None => split(line.strip_prefix("& ").unwrap_or(line)),
    }
}

/// The text up to PowerShell's closing quote, and what follows it.
fn end_single_quotes(quoted: &str) -> Option<(String, &str)> {
    let (mut text, mut rest) = (String::new(), quoted.chars());
    loop {
        let c = rest.next()?;
        if !SINGLE_QUOTES.contains(&c) {
            text.push(c);
        } else if rest.as_str().starts_with(SINGLE_QUOTES) {
            text.extend(rest.next());
        } else {
            return Some((text, rest.as_str()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_parts_that_need_it_are_quoted() {
        for (path, written) in [
            (r"C:\Users\Zoé\savoir.exe", "C:/Users/Zoé/savoir.exe"),
            (r"C:\Zoé d'Arc (R&D)\savoir.exe", r#"C:/"Zoé d'Arc (R&D)"/savoir.exe"#),
            (r"\\server\a$b\savoir.exe", r#"//server/"a"'$'"b"/savoir.exe"#),
        ] {
            assert_eq!(program_for_windows(path), written);
            assert_eq!(words_on_windows(written), Some(vec![path.replace('\\', "/")]));
        }
    }

    #[test]
    fn a_powershell_call_is_read_back() {
        let path = r"C:\d'Arc d’Or\savoir.exe";
        let line = format!("{} hook", program_for_powershell(path));
        assert_eq!(line, r"& 'C:\d''Arc d’’Or\savoir.exe' hook");
        assert_eq!(words_on_windows(&line), Some(vec![path.into(), "hook".into()]));
        assert_eq!(words_on_windows("& 'open"), None);
    }
}
