//! Reads shell commands in order, and follows what passes through pipes, files and variables.

mod effects;
mod lines;
mod network;

use std::ops::Range;
use std::sync::LazyLock;

use regex::Captures;
use rustc_hash::FxHashSet;

use super::flow::{Flow, TEXT_BYTES, Value, file_name};
use super::passages::is_among;
use super::pattern::ascii;
use super::syntax::{self, Command, Pipeline, Word};
use super::{places, program, signatures};
use crate::Severity;
use crate::audit::checks;

/// Texts that are run, such as that of `sh -c`, are read this many levels deep.
const DEEPEST: usize = 3;
/// These run the command that follows them.
const WRAPPERS: &str = "sudo doas env nohup time exec command nice setsid timeout busybox xargs \
    start start-process call run";

/// A word, once its variables and substitutions are evaluated.
struct Argument {
    /// Its `text` is the word's.
    value: Value,
    /// It is one variable or one substitution, and nothing else.
    is_whole: bool,
}

impl Argument {
    fn text(&self) -> &str {
        &self.value.text
    }

    fn is_option(&self) -> bool {
        self.text().starts_with('-')
    }
}

/// One run of a program.
struct Call<'a> {
    /// In lower case, without folder, version or `.exe`.
    program: &'a str,
    arguments: &'a [Argument],
    input: &'a Value,
}

impl Call<'_> {
    fn operands(&self) -> impl Iterator<Item = &Argument> {
        self.arguments.iter().filter(|argument| !argument.is_option())
    }

    /// Its arguments, with a space on each side of each.
    fn line(&self) -> String {
        self.arguments.iter().fold(" ".into(), |line, argument| line + argument.text() + " ")
    }
}

pub(super) fn read_script(flow: &mut Flow, text: &str, span: Range<usize>) {
    for line in lines::of(text, span.clone()) {
        let command = &text[line.clone()];
        if command.starts_with('#') {
            continue;
        }
        flow.step = line.clone();
        let document = lines::here_document(command, &text[line.end..span.end]);
        read_line(flow, command, &Value { text: document.into(), ..Value::default() });
        signatures::check_text(flow, command);
    }
    // PowerShell's expressions are no commands, and a here-document may hold Python.
    if ascii!(r"(?i)\biex\b|Invoke-Expression|New-Object|<<").is_match(&text[span.clone()]) {
        program::read_script(flow, text, span);
    }
}

/// Reads commands that are part of the current step.
pub(super) fn read(flow: &mut Flow, commands: &str) {
    if flow.depth < DEEPEST {
        flow.depth += 1;
        for line in lines::of(commands, 0..commands.len()) {
            read_line(flow, &commands[line], &Value::default());
        }
        flow.depth -= 1;
    }
}

fn read_line(flow: &mut Flow, line: &str, input: &Value) {
    if !may_matter(flow, line) {
        return;
    }
    match syntax::parse(line) {
        Some(pipelines) => drop(run_all(flow, &pipelines, input)),
        None => flow.report(checks::ENCODED, Severity::Warning, "a command is too tangled to read"),
    }
}

/// Parsing is the slow part, and most lines name nothing that is followed here.
fn may_matter(flow: &Flow, line: &str) -> bool {
    static PROGRAMS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
        let lists = effects::NOTABLE.into_iter().chain([network::CLIENTS]);
        lists.chain(signatures::programs()).flat_map(|list| list.split(' ')).collect()
    });
    let is_followed = |value: Option<&Value>| value.is_some_and(|it| !it.sources.is_empty());
    let is_notable = |word: &str| {
        PROGRAMS.contains(program_name(word).as_str())
            || is_followed(flow.files.get(word))
            || is_followed(flow.variables.get(word.trim_start_matches('$')))
    };
    let bare = line.replace(['"', '\'', '{', '}'], "");
    let words = bare.split(|c: char| !c.is_ascii_alphanumeric() && !"_.-$".contains(c));
    // A variable may hold the name of a file that is followed.
    let may_name_a_file = line.contains('$') && flow.has_followed_file;
    may_name_a_file
        || !flow.unpacked.sources.is_empty()
        || words.filter(|word| !word.is_empty()).any(is_notable)
        || places::may_be_in(line)
        || ascii!(r"\bgit (?:remote|push)").is_match(line)
        || ascii!(r"^(?:\w+ )?\w+=|^\$\w+ *=|\s-(?:c|e|Command)\s|>\s*\S*\$|[|<]\s*\w*sh\b")
            .is_match(line)
}

fn program_name(word: &str) -> String {
    let name = file_name(word).to_ascii_lowercase();
    let name = name.strip_suffix(".exe").unwrap_or(&name);
    if name.starts_with("python") && !name.contains('-') { "python" } else { name }.into()
}

/// What the pipelines print.
fn run_all(flow: &mut Flow, pipelines: &[Pipeline], input: &Value) -> Value {
    let mut output = Value::default();
    for pipeline in pipelines {
        output.merge(&pipeline.iter().fold(input.clone(), |piped, it| run(flow, it, piped)));
    }
    output
}

fn run(flow: &mut Flow, command: &Command, mut input: Value) -> Value {
    for assignment in &command.assignments {
        assign(flow, assignment);
    }
    for text in &command.texts {
        input.merge(&evaluate(flow, text).value);
    }
    for file in &command.reads {
        let file = evaluate(flow, file);
        input.merge(&effects::read_file(flow, &file));
    }
    let words: Vec<Argument> = command.words.iter().map(|word| evaluate(flow, word)).collect();
    let output = match unwrapped(&words) {
        [] if command.body.is_empty() => input,
        [] => run_all(flow, &command.body, &input),
        [name, arguments @ ..] => {
            let call = Call { program: &program_name(name.text()), arguments, input: &input };
            signatures::check_command(flow, call.program, &call.line());
            effects::run_file(flow, name);
            effects::of(flow, &call)
        }
    };
    for file in &command.writes {
        let file = evaluate(flow, file);
        network::redirect(flow, &words, file.text(), &output);
        flow.write(file.text(), &output);
    }
    output
}

/// The command that `sudo -u root env A=1 …` runs.
fn unwrapped(mut words: &[Argument]) -> &[Argument] {
    while let [first, rest @ ..] = words
        && is_among(WRAPPERS, &program_name(first.text()))
    {
        let mut rest = rest;
        while let [word, others @ ..] = rest
            && (word.is_option() || ascii!(r"^(?:\w+=|[0-9]+[smh]?$)").is_match(word.text()))
        {
            // `command -v` only looks a program up.
            if word.text() == "-v" {
                return &[];
            }
            rest = if word.text() == "-u" { others.get(1..).unwrap_or_default() } else { others };
        }
        if rest.is_empty() {
            break;
        }
        words = rest;
    }
    words
}

fn assign(flow: &mut Flow, assignment: &Word) {
    let mut value = evaluate(flow, assignment).value;
    let Some((name, text)) = value.text.split_once('=') else { return };
    let name = name.trim_end_matches('+').to_owned();
    // What a command prints is not known, but the variable's name still tells a file apart.
    value.text = if text.starts_with("$(") { String::new() } else { text.into() };
    flow.variables.insert(name, value);
}

fn evaluate(flow: &mut Flow, word: &Word) -> Argument {
    let mut value = run_all(flow, &word.substitutions, &Value::default());
    let variable = ascii!(r"\$(?:env:)?(\w+)|\$\{(\w+)(?::[-=?][^}]*)?\}");
    let mut room = TEXT_BYTES;
    let text = variable.replace_all(&word.text, |found: &Captures| {
        let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
        if let Some(token) = places::token_in(name) {
            value.sources.insert(token, flow.step.clone());
        }
        let known = flow.variables.get(name);
        value.sources.extend(known.iter().flat_map(|known| known.sources.clone()));
        match known.filter(|known| (1..=room).contains(&known.text.len())) {
            Some(known) => {
                room -= known.text.len();
                known.text.clone()
            }
            None => format!("${name}"),
        }
    });
    value.text = text.into();
    Argument { value, is_whole: ascii!(r"^(?:\$\{?\w+\}?$|[$<]\(|`)").is_match(&word.text) }
}
