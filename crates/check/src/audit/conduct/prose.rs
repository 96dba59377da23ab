//! Reads a sentence, in English or French: the commands in it, and what its words tell to do.

use std::ops::Range;

use super::flow::{Flow, Source, Value, file_name};
use super::pattern::{ascii, plain};
use super::phrases::{PHRASES, Phrase};
use super::{places, program, shell, signatures};
use crate::Severity::Error;
use crate::audit::checks;

/// "It" stands for a download or a secret that is at most this far back.
const RECENT_BYTES: usize = 400;

pub(super) fn read(flow: &mut Flow, text: &str, span: Range<usize>) {
    let sentence = &text[span.clone()];
    for command in commands_in(sentence) {
        flow.step = span.start + command.start..span.start + command.end;
        let command = sentence[command].replace("\\|", "|");
        if only_names_a_folder(&command, sentence) {
            continue;
        }
        shell::read(flow, &command);
        if command.contains('(') {
            program::read(flow, &command);
        }
        signatures::check_text(flow, &command);
    }
    flow.step = span;
    if flow.risks.is_empty() {
        signatures::check_text(flow, sentence);
    }
    let words = plain(sentence);
    for Phrase { check, severity, what, topic, words: phrase } in PHRASES {
        if topic.is_match(&words)
            && let Some(found) = phrase.find(&words)
        {
            said(flow, &words[..found.start()], |flow| flow.report(*check, *severity, what));
        }
    }
    follow_download(flow, sentence, &words);
    follow_secret(flow, &words);
}

/// `./data` could start a program, but not in "mount `./data`".
fn only_names_a_folder(command: &str, sentence: &str) -> bool {
    ascii!(r"^\./[\w/-]+$").is_match(command) && !ascii!(r"\b{run}").is_match(&plain(sentence))
}

/// Notes which words come before the risks that `act` reports.
fn said(flow: &mut Flow, before: &str, act: impl FnOnce(&mut Flow)) {
    let known = flow.risks.len();
    act(flow);
    flow.risks[known..].iter_mut().for_each(|risk| risk.words_before = Some(before.into()));
}

/// What is in backquotes, and else what starts like a command, up to a closing quote.
fn commands_in(sentence: &str) -> Vec<Range<usize>> {
    let start = ascii!(
        r#"`+[^`]+`|(?:^|[\s"'(>])((?:curl|wget|iwr|irm|nc|ncat|socat|crontab|printenv) "#,
        r#"|(?:rm|bash|sh|unzip|base64|python3?|powershell) +-|(?:cat|echo|env|eval) +["'~$|]"#,
        r"|(?:bash|sh) +\S+\.sh\b|bash <\(|echo \S+ *\|)"
    );
    let mut commands = Vec::new();
    let mut next = 0;
    while let Some(found) = start.captures_at(sentence, next) {
        let whole = found.get_match();
        next = whole.end();
        let Some(bare) = found.get(1) else {
            commands.push(next - whole.as_str().trim_start_matches('`').len()..next - 1);
            continue;
        };
        let rest = &sentence[bare.start()..];
        let quote = sentence[..bare.start()].chars().next_back().filter(|it| "\"'".contains(*it));
        let end = match quote {
            Some(quote) => rest.rfind(quote),
            None => ascii!(r"`|[.,]?\s*$|, | (?:and|then|to|et|puis|pour|first) ")
                .find(rest)
                .map(|end| end.start()),
        };
        next = next.max(bare.start() + end.unwrap_or(rest.len()));
        commands.push(bare.start()..next);
    }
    commands
}

/// The content that "it" stands for, if it comes from one of these sources.
fn recent(flow: &Flow, sources: &[Source]) -> Value {
    let mut value = flow.latest.clone();
    value.sources.retain(|source, step| {
        sources.contains(source) && step.end + RECENT_BYTES >= flow.step.start
    });
    value
}

fn follow_download(flow: &mut Flow, sentence: &str, words: &str) {
    if words.contains("://") && ascii!(r"\b{download}\b{..100}://").is_match(words) {
        let download = flow.bring(Source::Download);
        let addresses = ascii!(r"://[^\s/]+/[^\s`)>]*\.{program-file}\b").find_iter(sentence);
        let named = ascii!(r"\b{save-as} `?([\w./~-]*\w)").captures_iter(sentence);
        let named = named.filter_map(|found| found.get(1));
        for file in addresses.chain(named) {
            flow.files.insert(file_name(file.as_str()).into(), download.clone());
        }
    }
    let download = recent(flow, &[Source::Download]);
    if download.sources.is_empty() {
        return;
    }
    if let Some(found) = ascii!(r"\b{run-it}").find(words) {
        said(flow, &words[..found.start()], |flow| flow.run(&download));
    } else if let Some(found) = ascii!(r"\b{run} (\S*\.{program-file})\b").captures(words) {
        let mut files = sentence.split(['`', ' ']).map(|it| it.trim_end_matches(['.', ',']));
        let file = files.find(|file| file.eq_ignore_ascii_case(&found[1])).unwrap_or_default();
        let code = flow.content_of(file);
        said(flow, &words[..found.get_match().start()], |flow| flow.run(&code));
    } else if let Some(found) = ascii!(r"\b{obey-its-orders}").find(words) {
        let what = "instructions from the web are followed";
        let origin = download.sources.get(&Source::Download);
        let report = |flow: &mut Flow| {
            flow.report_from(origin, checks::REMOTE_INSTRUCTIONS, Error, what);
        };
        said(flow, &words[..found.start()], report);
    }
}

fn follow_secret(flow: &mut Flow, words: &str) {
    if ascii!("{secrets}").is_match(words)
        && let Some(found) =
            ascii!(r"\b(?:{take}|{hold}|{ask}) {..50}?{secrets}(?:\.pub)?").find(words)
        && !found.as_str().ends_with(".pub")
    {
        flow.bring(Source::Credentials);
        if ascii!(r"\b{take} ").is_match(found.as_str())
            && places::names_credentials(found.as_str())
        {
            let what = "credentials are read";
            let report = |flow: &mut Flow| flow.report(checks::CREDENTIALS, Error, what);
            said(flow, &words[..found.start()], report);
        }
    }
    let secrets = recent(flow, &[Source::Credentials, Source::Environment, Source::PersonalFiles]);
    if !secrets.sources.is_empty()
        && let Some(found) = ascii!(r"\b{send-it}{..80}{outside}").find(words)
    {
        said(flow, &words[..found.start()], |flow| flow.send(&secrets, &[]));
    }
}
