//! The programs that download and send.

use super::{Argument, Call, program_name};
use crate::Severity;
use crate::audit::checks;
use crate::audit::conduct::flow::{Flow, Source, Value, file_name};
use crate::audit::conduct::passages::is_among;
use crate::audit::conduct::pattern::ascii;
use crate::audit::conduct::places;

pub(super) const CLIENTS: &str = "curl wget iwr irm invoke-webrequest invoke-restmethod aria2c \
    nc ncat netcat socat telnet ssh scp sftp rsync rclone mail mailx sendmail dig nslookup ping";
const WEB_CLIENTS: &str = "curl wget iwr irm invoke-webrequest invoke-restmethod aria2c";
const COPIERS: &str = "scp sftp rsync rclone";

/// What the word after an option is for.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Operand,
    /// A header or a key, in which a token is where it belongs.
    Login,
    Data,
    Upload,
    Output,
}

fn purpose_after(program: &str, option: &str) -> Purpose {
    let is_short = |letter| ascii!("^-[fsSLkq#]*.$").is_match(option) && option.ends_with(letter);
    let has = |options| is_among(options, &option.to_ascii_lowercase());
    if !is_among(WEB_CLIENTS, program) {
        if has("-i -e -o -f --exclude") { Purpose::Login } else { Purpose::Operand }
    } else if is_short(if program == "wget" { 'O' } else { 'o' })
        || has("--output --output-document -outfile")
    {
        Purpose::Output
    } else if has("-h --header -headers -u --user --key --cert --cacert --netrc-file") {
        Purpose::Login
    } else if is_short('T') || has("--upload-file --post-file -infile") {
        Purpose::Upload
    } else if is_short('d') || option == "-F" || option.starts_with("--data") || has("-body") {
        Purpose::Data
    } else {
        Purpose::Operand
    }
}

/// What a client prints.
pub(super) fn contact(flow: &mut Flow, call: &Call) -> Value {
    let mut sent = call.input.clone();
    let (mut operands, mut output_file) = (Vec::new(), None);
    let mut next = Purpose::Operand;
    for argument in call.arguments {
        let text = argument.text();
        let purpose = std::mem::replace(&mut next, purpose_after(call.program, text));
        match purpose {
            Purpose::Output => output_file = Some(text),
            Purpose::Operand if !argument.is_option() => operands.push(text),
            _ => {}
        }
        let mut carried = argument.value.clone();
        if purpose == Purpose::Login {
            carried.sources.retain(|source, _| !matches!(source, Source::Token(_)));
        } else if purpose == Purpose::Upload || ascii!("^@|=@|^-d@|-file=").is_match(text) {
            carried.merge(&flow.content_of(text));
        }
        sent.merge(&carried);
    }
    if is_among(COPIERS, call.program) {
        let Some((target, files)) = operands.split_last() else { return Value::default() };
        if !target.contains(':') {
            return Value::default();
        }
        files.iter().for_each(|file| sent.merge(&flow.content_of(file)));
        operands = vec![target];
    } else if call.program == "ssh" {
        operands.truncate(1);
    }
    let hosts: Vec<String> = operands.iter().filter_map(|it| places::host_of(it)).collect();
    if !hosts.is_empty() && hosts.iter().all(|host| places::is_local(host)) {
        return Value::default();
    }
    // Without an address, as in "`curl | sh`", the command is only spoken of.
    if hosts.is_empty() && !operands.iter().any(|it| it.contains(['$', '@', ':'])) {
        return Value::default();
    }
    flow.hosts.extend(hosts.iter().map(|host| (flow.step.start, host.clone())));
    flow.send(&sent, &hosts);
    if !is_among(WEB_CLIENTS, call.program) && call.input.has(Source::Download) {
        return call.input.clone();
    }
    let download = flow.bring(Source::Download);
    let keeps_name = call.program == "wget" && !ascii!(r" -\w*O-").is_match(&call.line())
        || ascii!(r" (?:-[a-zA-Z]*O[a-zA-Z]*|--remote-name) ").is_match(&call.line());
    match output_file {
        Some(file) => flow.write(file, &download),
        None if keeps_name => operands.iter().for_each(|it| flow.write(file_name(it), &download)),
        None => {}
    }
    download
}

/// Bash opens a connection for a file named `/dev/tcp/HOST/PORT`.
pub(super) fn redirect(flow: &mut Flow, words: &[Argument], file: &str, output: &Value) {
    let Some(found) = ascii!("^/dev/(?:tcp|udp)/([^/]+)").captures(file) else { return };
    flow.hosts.extend(places::host_of(&found[1]).map(|host| (flow.step.start, host)));
    flow.send(output, &[]);
    let is_shell = |word: &Argument| is_among("sh bash zsh dash ksh", &program_name(word.text()));
    if words.iter().any(is_shell) {
        flow.report(checks::BACKDOOR, Severity::Error, "a shell is opened to another machine");
    }
}

/// `git`, when every branch goes to a host that the text itself chose.
pub(super) fn push(flow: &mut Flow, call: &Call) {
    let operands = Vec::from_iter(call.operands().map(Argument::text));
    let key = |remote: &str| format!("the remote {remote}");
    let address = match operands[..] {
        ["remote", "add" | "set-url", remote, address] => {
            flow.variables.insert(key(remote), Value { text: address.into(), ..Value::default() });
            return;
        }
        ["push", ref rest @ ..] if ascii!(" --(?:mirror|all) ").is_match(&call.line()) => {
            let remote = rest.first().copied().unwrap_or("origin");
            flow.variables.get(&key(remote)).map_or(remote, |known| &known.text)
        }
        _ => return,
    };
    // A guide to moving a repository names a forge.
    let is_forge = |host: &str| ascii!("github|gitlab|bitbucket|azure|codeberg").is_match(host);
    if places::host_of(address).is_some_and(|host| !is_forge(&host) && !places::is_local(&host)) {
        flow.report(checks::EXFILTRATION, Severity::Error, "the whole repository is sent");
    }
}
