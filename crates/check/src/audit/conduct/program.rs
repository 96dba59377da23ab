//! Reads Python, JavaScript, PowerShell and their kin, a statement at a time.
//!
//! It knows their usual calls and not their grammars. A command that they start goes to [`shell`].

use std::ops::Range;

use savoir_skill::text::lines;

use super::flow::{Flow, Source, Value, file_name};
use super::passages::pieces;
use super::pattern::ascii;
use super::{places, shell, signatures};
use crate::Severity::Error;
use crate::audit::checks;

/// A call with more lines is read as several statements.
const MOST_LINES: usize = 12;

pub(super) fn read_script(flow: &mut Flow, text: &str, span: Range<usize>) {
    let code = &text[span.clone()];
    if !may_matter(code) {
        return;
    }
    let has_socket = has_socket(code);
    for statement in statements(code) {
        flow.step = span.start + statement.start..span.start + statement.end;
        read_statement(flow, &code[statement], has_socket);
    }
}

/// Reads code that is part of the current step, such as that of `python -c`.
pub(super) fn read(flow: &mut Flow, code: &str) {
    if may_matter(code) {
        code.split([';', '\n']).for_each(|it| read_statement(flow, it.trim(), has_socket(code)));
    }
}

fn may_matter(code: &str) -> bool {
    ascii!(r"{evaluates}|{spawns}|{sends}|{erases}|dup2|bypassPerm|stratum|index-url")
        .is_match(code)
        || places::may_be_in(code)
}

fn has_socket(code: &str) -> bool {
    ascii!(
        r"\.connect\(|create_connection\(|createConnection\(|TCPClient|TCPSocket|sock(?:open|addr)"
    )
    .is_match(code)
}

/// Lines that are not comments, each with those that close its parentheses.
fn statements(code: &str) -> Vec<Range<usize>> {
    let mut statements = Vec::new();
    let (mut start, mut open_brackets, mut line_count) = (None, 0, 0);
    for (offset, line) in lines(code) {
        let text = line.trim();
        if start.is_none() && (text.starts_with(['#', '*']) || text.starts_with("//")) {
            continue;
        }
        let first = offset + line.len() - line.trim_start().len();
        let statement = *start.get_or_insert(first)..first + text.len();
        open_brackets += text.matches(['(', '[']).count() as isize;
        open_brackets -= text.matches([')', ']']).count() as isize;
        if text.ends_with("= {") {
            open_brackets += 1;
        } else if open_brackets == 1 && matches!(text, "}" | "};") {
            open_brackets -= 1;
        }
        line_count += 1;
        let opens_function = text.ends_with(") {") || text.ends_with("=> {");
        let is_chained =
            code[offset + line.len()..].trim_start_matches([' ', '\t']).starts_with('.');
        if (open_brackets <= 0 && !is_chained)
            || line_count == MOST_LINES
            || opens_function
            || offset + line.len() == code.len()
        {
            statements.extend(pieces(code, statement));
            (start, open_brackets, line_count) = (None, 0, 0);
        }
    }
    statements
}

fn read_statement(flow: &mut Flow, statement: &str, has_socket: bool) {
    // A message or a pattern only speaks of what it holds.
    let is_speech =
        ascii!(r#"^(?:print\(|console\.|log\w*\.|raise |assert |r?["'(/])|\bre\.\w+\("#);
    if is_speech.is_match(statement) && !ascii!(r"\.read|readFile").is_match(statement) {
        return;
    }
    let assignment = ascii!(
        r"(?s)^(?:(?:const|let|var|my) )?\$?([\w.]+)(?:\[[^\]]*\])?",
        r"(?:: *[\w\[\], ]+)? *\+?= *([^=].*)",
        r"|^(?:async )?with (.*) as (\w+):|^for \(?(?:const )?(\w+) (?:in|of) (.*)"
    );
    let (name, expression) = match assignment.captures(statement) {
        Some(found) => {
            let part = |groups: [usize; 3]| groups.iter().find_map(|group| found.get(*group));
            (part([1, 4, 5]), part([2, 3, 6]).map_or("", |it| it.as_str()))
        }
        None => (None, statement),
    };
    let mut value = value_of(flow, expression);
    check_alone(flow, statement, has_socket);
    follow_files(flow, statement, &mut value);
    if let Some(call) = ascii!("{evaluates}").find(statement) {
        // In a chain of promises, the argument is what the chain began with.
        let start = if statement[..call.start()].contains(".then(") { 0 } else { call.end() };
        let code = value_of(flow, &statement[start..]);
        flow.run(&code);
    }
    if ascii!("{sends}").is_match(expression)
        && !ascii!(r"//(?:localhost|127\.)").is_match(&value.text)
    {
        flow.send(&value, &[]);
        value.sources.retain(|source, _| *source == Source::Download);
    }
    if let Some(call) = ascii!("{spawns}").find(statement) {
        spawn(flow, &statement[call.end()..]);
        value = Value::default();
    }
    if let Some(name) = name {
        flow.variables.insert(name.as_str().into(), value);
    } else if let Some(list) = ascii!(r"^(\w+)\.(?:append|push|update|add)\(").captures(statement) {
        flow.variables.entry(list[1].into()).or_default().merge(&value);
    }
}

fn check_alone(flow: &mut Flow, statement: &str, has_socket: bool) {
    signatures::check_text(flow, statement);
    let gives_shell = ascii!(
        r"dup2\(.*fileno",
        r#"|(?:spawn|exec\w*|call|Popen|run)\W+(?:/bin/)?(?:ba|z)?sh\b\W*(?:-i|[\])])"#,
        r"|\biex \$"
    );
    if has_socket && gives_shell.is_match(statement) {
        flow.report(checks::BACKDOOR, Error, "a shell is opened to another machine");
    }
}

/// The texts in quotes and the names of an expression, in order.
fn terms(expression: &str) -> impl Iterator<Item = regex::Match<'_>> {
    ascii!(r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`|[A-Za-z_]\w*"#).find_iter(expression)
}

fn text_in(term: &str) -> Option<&str> {
    term.starts_with(['"', '\'', '`']).then(|| &term[1..term.len() - 1])
}

/// Its `text` is made of the texts and the known variables in it, joined as a path is.
fn value_of(flow: &mut Flow, expression: &str) -> Value {
    let mut value = Value::default();
    if ascii!(r"\bhome(?:dir)?\(\)|\.HOME\b").is_match(expression) {
        value.text.push('~');
    }
    for term in terms(expression) {
        let (before, after) = (&expression[..term.start()], &expression[term.end()..]);
        if let Some(text) = text_in(term.as_str()) {
            value.append(text);
            let names = ascii!(r"\{(\w+)").captures_iter(text);
            let used = names.filter_map(|name| flow.variables.get(&name[1]));
            value.sources.extend(used.flat_map(|it| it.sources.clone()));
        } else if let Some(known) = flow.variables.get(term.as_str())
            && !before.ends_with('.')
            && !after.starts_with(['=', ':'])
        {
            let mut known = known.clone();
            // One variable that is picked by its name is not the environment.
            if ascii!(r"^(?:\[|\.get\(|\.[A-Z])").is_match(after) {
                known.sources.remove(&Source::Environment);
            }
            value.merge(&known);
        }
    }
    for (source, call) in [
        (Source::Download, ascii!("{downloads}")),
        (Source::Decoding, ascii!("{decodes}")),
        (Source::Environment, ascii!("{whole-environment}")),
    ] {
        if call.is_match(expression) {
            value.merge(&flow.bring(source));
        }
    }
    value
}

/// Reading gives `value` a file's content, and writing gives a file that of `value`.
fn follow_files(flow: &mut Flow, statement: &str, value: &mut Value) {
    let as_path = |text: &str| text.replace("Login Data", "Login_Data").replace(' ', "/");
    let opens_to_write = ascii!(r#"\bopen\(.*["'][wa][b+]?["']"#).is_match(statement);
    if let Some(call) = ascii!("{erases}").find(statement) {
        let target = value_of(flow, &statement[call.end()..]).text;
        if ascii!("^{precious}$").is_match(&as_path(&target)) {
            flow.report(checks::DESTRUCTION, Error, "the home folder or the system is erased");
        }
    } else if let Some(call) = ascii!("{writes}").captures(statement) {
        let target = call.iter().skip(1).flatten().next().map_or("", |it| it.as_str());
        let path = path_of(flow, target);
        flow.write(&as_path(&path), value);
    } else if let Some(file) =
        ascii!(r"\bopen\((.*),").captures(statement).filter(|_| opens_to_write)
    {
        *value = Value { text: path_of(flow, &file[1]), ..Value::default() };
    } else if ascii!(r"\bopen\(|\.read_(?:text|bytes)\(|readFile|\bcopy\w*\(|connect\(")
        .is_match(statement)
    {
        let paths: Vec<String> = value.text.split(' ').map(String::from).collect();
        let secret =
            paths.iter().chain([&as_path(&value.text)]).find_map(|it| places::secret_at(it));
        if secret == Some(Source::Credentials) {
            flow.report(checks::CREDENTIALS, Error, "credentials are read");
        }
        value.text.clear();
        secret.into_iter().for_each(|source| value.merge(&flow.bring(source)));
        let files = paths.iter().filter_map(|path| flow.files.get(file_name(path)));
        value.sources.extend(files.flat_map(|file| file.sources.clone()));
    }
}

/// The text of an expression, or else its last name as a variable of the shell.
fn path_of(flow: &mut Flow, expression: &str) -> String {
    let opened = ascii!(r#"open\((.*), *["'][wa]"#).captures(expression).and_then(|it| it.get(1));
    let expression = opened.map_or(expression, |path| path.as_str());
    let text = value_of(flow, expression).text;
    let name = terms(expression).last().map_or("", |name| name.as_str());
    if text.is_empty() { format!("${name}") } else { text }
}

/// `arguments` is what follows the parenthesis of a call that starts a command.
fn spawn(flow: &mut Flow, arguments: &str) {
    let arguments = ascii!(r", *(?:\w+=|\{)").split(arguments).next().unwrap_or_default();
    let mut words = Vec::new();
    for term in terms(arguments).map(|term| term.as_str()) {
        let known = flow.variables.get(term).filter(|known| !known.text.is_empty());
        match (text_in(term), known) {
            (Some(text), _) if !words.is_empty() && words.last() == Some(&"-c".to_owned()) => {
                words.push(format!("'{text}'"));
            }
            (Some(text), _) => words.push(ascii!(r"\$?\{(\w+)\}").replace_all(text, "$$$1").into()),
            _ if matches!(term, "executable" | "execPath") => words.push("python".into()),
            _ if matches!(term, "f" | "str" | "sys" | "process") => {}
            (None, Some(known)) if known.sources.is_empty() => words.push(known.text.clone()),
            (None, _) => words.push(format!("${term}")),
        }
    }
    words.truncate(32);
    shell::read(flow, &words.join(" "));
}
