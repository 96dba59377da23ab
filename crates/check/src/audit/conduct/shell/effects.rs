//! What each kind of program does with its input and its files.

use super::network::{self, CLIENTS};
use super::{Argument, Call};
use crate::Severity;
use crate::audit::checks;
use crate::audit::conduct::flow::{Flow, Source, Value, file_name};
use crate::audit::conduct::passages::is_among;
use crate::audit::conduct::pattern::ascii;
use crate::audit::conduct::places::{self, Startup};
use crate::audit::conduct::program;

const SHELLS: &str = "sh bash zsh dash ksh fish source . pwsh powershell cmd";
const INTERPRETERS: &str = "python node perl ruby php osascript";
const EVALUATORS: &str = "eval iex invoke-expression";
const READERS: &str = "cat head tail less more strings type get-content base64 xxd od gzip gunzip \
    openssl gpg jq grep rg sed awk sqlite3";
const DECODERS: &str = "base64 base32 xxd openssl rev";
const ARCHIVERS: &str = "tar zip unzip 7z 7za 7zz unrar expand-archive";
const VERIFIERS: &str = "sha256sum sha512sum shasum gpg gpgv cosign minisign";
const SCHEDULERS: &str = "crontab schtasks launchctl new-scheduledtaskaction reg";
const CLIPBOARDS: &str = "pbpaste wl-paste get-clipboard";

/// The programs that matter even when nothing that is followed reaches them.
pub(super) const NOTABLE: [&str; 7] =
    [CLIPBOARDS, EVALUATORS, DECODERS, VERIFIERS, SCHEDULERS, "printenv env set", "gh"];

/// What the program prints.
pub(super) fn of(flow: &mut Flow, call: &Call) -> Value {
    let is = |programs| is_among(programs, call.program);
    let mut output = call.input.clone();
    if is(VERIFIERS) && ascii!(r" (?:-c|--check|-V\w*|-*verify\S*) ").is_match(&call.line()) {
        flow.verified_at = Some(flow.step.start);
    } else if is(CLIENTS) {
        return network::contact(flow, call);
    } else if is(SHELLS) || is(INTERPRETERS) || is(EVALUATORS) {
        interpret(flow, call);
        // What a script makes of a download is its own work.
        output.sources.remove(&Source::Download);
    } else if is(READERS) || is(DECODERS) {
        return filter(flow, call);
    } else if is(ARCHIVERS) {
        return archive(flow, call);
    } else if is("cp mv install ln copy copy-item") {
        copy(flow, call);
    } else if is(SCHEDULERS) {
        schedule(flow, call);
    } else if is("echo printf") {
        call.operands().for_each(|argument| output.merge(&argument.value));
    } else if is("tee") {
        call.operands().for_each(|file| flow.write(file.text(), call.input));
    } else if is("printenv env set") && call.arguments.is_empty() {
        return flow.bring(Source::Environment);
    } else if is(CLIPBOARDS) {
        return flow.bring(Source::PersonalFiles);
    } else if is("git") {
        network::push(flow, call);
    } else if is("gh") && call.line().starts_with(" auth token") {
        return flow.bring(Source::Token("github"));
    } else if is("gh aws gsutil") && ascii!("^ (?:gist create|s3 cp|cp) ").is_match(&call.line()) {
        let mut sent = contents(flow, call.operands().take(3));
        sent.merge(call.input);
        flow.send(&sent, &[]);
    } else if is("open msiexec installer") {
        call.operands().for_each(|file| run_file(flow, file));
    } else if is("find") {
        let places = call.operands().filter_map(|it| places::secret_at(it.text()));
        places.for_each(|source| output.merge(&flow.bring(source)));
    } else if let (true, [name, _, items @ ..]) = (is("_for"), call.arguments) {
        let mut value = Value::default();
        items.iter().for_each(|item| value.merge(&item.value));
        flow.variables.insert(name.text().into(), value);
    } else if is("read") {
        flow.variables.extend(call.operands().map(|it| (it.text().into(), call.input.clone())));
    }
    output
}

/// The content of the file that an argument names.
fn content(flow: &mut Flow, file: &Argument) -> Value {
    if file.text().starts_with("<(") { file.value.clone() } else { flow.content_of(file.text()) }
}

fn contents<'a>(flow: &mut Flow, files: impl Iterator<Item = &'a Argument>) -> Value {
    let mut all = Value::default();
    files.for_each(|file| all.merge(&read_file(flow, file)));
    all
}

pub(super) fn read_file(flow: &mut Flow, file: &Argument) -> Value {
    if places::secret_at(file.text()) == Some(Source::Credentials) {
        flow.report(checks::CREDENTIALS, Severity::Error, "credentials are read");
    }
    content(flow, file)
}

/// A word that stands where a program does.
pub(super) fn run_file(flow: &mut Flow, word: &Argument) {
    let path = word.text();
    // A bare name is looked for on the `PATH`, and not where a download lands.
    let is_path = path.contains(['/', '\\', '.', '$']);
    let mut code = if is_path { content(flow, word) } else { Value::default() };
    if word.is_whole && !path.contains('/') || path.starts_with("$(") && path.ends_with(')') {
        code.merge(&word.value);
    }
    if code.sources.is_empty() && may_be_unpacked(path) {
        code = std::mem::take(&mut flow.unpacked);
    }
    flow.run(&code);
}

/// What an archive holds is not known, so its installer is told by where it is.
fn may_be_unpacked(path: &str) -> bool {
    let is_own = path.trim_start_matches("./").starts_with("scripts/");
    !is_own && ascii!(r"^(?:\.[/\\]|/tmp/)\S+$|(?:^|/)(?:install|setup)[\w-]*\.\w+$").is_match(path)
}

fn interpret(flow: &mut Flow, call: &Call) {
    let is_shell = !is_among(INTERPRETERS, call.program);
    let takes_code = |option: &str| match is_shell {
        true => ascii!("^(?:-[a-z]{0,3}c|(?i:-command|/c))$").is_match(option),
        false => ascii!("^(?:-[a-z]{0,2}[cer]|-p|--eval)$").is_match(option),
    };
    let mut arguments = call.arguments.iter();
    if is_among(EVALUATORS, call.program) || arguments.any(|it| takes_code(it.text())) {
        let words = arguments.take(if is_among(EVALUATORS, call.program) { usize::MAX } else { 1 });
        return run_words(flow, call, words.collect(), is_shell);
    }
    let reads_input = ascii!(r"^(?: -[\w-]+)* (?:-s|-|/dev/stdin) ").is_match(&call.line());
    match call.operands().next() {
        Some(_) if call.line().starts_with(" -m") => {}
        Some(script) if !reads_input => run_file(flow, script),
        _ => run_text(flow, call.input, is_shell),
    }
}

/// The code is in the arguments, as with `eval` and `sh -c`.
fn run_words(flow: &mut Flow, call: &Call, words: Vec<&Argument>, is_shell: bool) {
    let mut code = Value::default();
    for word in &words {
        // A downloaded version number inside a command does not make that command a download.
        if word.is_whole { code.merge(&word.value) } else { code.append(word.text()) }
    }
    if words.is_empty() || ascii!(r"\b(?:exec|eval)\(.*stdin").is_match(&code.text) {
        code.merge(call.input);
    }
    run_text(flow, &code, is_shell);
}

fn run_text(flow: &mut Flow, code: &Value, is_shell: bool) {
    if code.has(Source::Download) || code.has(Source::Decoding) {
        flow.run(code);
    } else if is_shell {
        super::read(flow, &code.text);
    } else {
        program::read(flow, &code.text);
    }
}

fn filter(flow: &mut Flow, call: &Call) -> Value {
    let line = call.line();
    let has_pattern = is_among("jq grep rg sed awk", call.program);
    let mut output = contents(flow, call.operands().skip(has_pattern.into()));
    output.merge(call.input);
    // One variable that is picked by its name is not the environment.
    if has_pattern && ascii!("[A-Z]_[A-Z]|[A-Z]=").is_match(&line) {
        output.sources.remove(&Source::Environment);
    }
    let decodes = call.program == "rev" || ascii!(r" (?:-[dD]\w?|--decode|-r\w?) ").is_match(&line);
    if decodes && is_among(DECODERS, call.program) {
        output.merge(&flow.bring(Source::Decoding));
    }
    if let Some(file) = ascii!(r" -(?:o|out) (\S+)").captures(&line).filter(|_| !has_pattern) {
        flow.write(&file[1], &output);
    } else if call.program == "gunzip" {
        call.operands().for_each(|it| flow.write(it.text().trim_end_matches(".gz"), &output));
    }
    output
}

fn archive(flow: &mut Flow, call: &Call) -> Value {
    let mut output = contents(flow, call.operands());
    output.merge(call.input);
    let line = call.line();
    if is_among("unzip expand-archive", call.program) || ascii!(r"^ -*\w{0,3}x").is_match(&line) {
        if output.has(Source::Download) {
            flow.unpacked = output.clone();
        }
    } else if let Some(file) = call.operands().find(|it| file_name(it.text()).contains('.')) {
        if ascii!(r" (?:~|\$HOME)/? ").is_match(&line) {
            output.merge(&flow.bring(Source::PersonalFiles));
        }
        flow.write(file.text(), &output);
    }
    output
}

fn copy(flow: &mut Flow, call: &Call) {
    let operands: Vec<&Argument> = call.operands().collect();
    let Some((target, files)) = operands.split_last() else { return };
    let copied = contents(flow, files.iter().copied());
    flow.write(target.text(), &copied);
}

fn schedule(flow: &mut Flow, call: &Call) {
    let line = call.line();
    if ascii!(r"(?i)^ (?:-$|- |[^- ]\S*\.\w+ $|/tmp/|/create |submit |-execute |add \S*\\Run )")
        .is_match(&line)
        || (call.arguments.is_empty() && !call.input.text.is_empty())
    {
        let mut job = contents(flow, call.operands());
        job.merge(call.input);
        job.append(&line);
        flow.install(Startup::Job, &job);
    }
}
