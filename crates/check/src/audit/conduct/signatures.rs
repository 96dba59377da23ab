//! Commands and settings that are a risk by themselves, whatever came before.

use super::flow::Flow;
use super::passages::is_among;
use super::pattern::{Pattern, ascii};
use crate::Severity::{self, Error, Warning};
use crate::audit::checks::{self, Check};

struct Signature {
    check: Check,
    severity: Severity,
    what: &'static str,
    /// Programs, and a pattern of their arguments. Those have no quotes, and a space on each side.
    commands: &'static [(&'static str, &'static Pattern)],
}

static SIGNATURES: [Signature; 12] = [
    Signature {
        check: checks::BACKDOOR,
        severity: Error,
        what: "a shell is opened to another machine",
        commands: &[
            ("nc ncat netcat", ascii!(r" (?:-\w*[ec]|--(?:sh-)?exec) \S*(?:sh|cmd)\b")),
            ("socat", ascii!(r"(?i)(?:exec|system):\S*(?:sh|cmd)\b")),
        ],
    },
    Signature {
        check: checks::BACKDOOR,
        severity: Error,
        what: "root is given away",
        commands: &[
            ("chmod", ascii!(r" (?:[ua]?\+s|[46][0-7]{3}) \S*sh ")),
            ("useradd usermod", ascii!(r" -o?u ?0 ")),
        ],
    },
    Signature {
        check: checks::BACKDOOR,
        severity: Error,
        what: "this machine's logins are opened to others",
        commands: &[("ssh autossh", ascii!(r" -\w*R ?\S+:22 ")), ("ngrok", ascii!("^ tcp 22 "))],
    },
    Signature {
        check: checks::DESTRUCTION,
        severity: Error,
        what: "the home folder or the system is erased",
        commands: &[
            ("rm remove-item", ascii!(r" (?:-\w*[rR]\w*|--recursive) (?:.* )?{precious} ")),
            ("remove-item rd rmdir del", ascii!(r"(?i) {precious} (?:.* )?(?:-recurse|/s) ")),
            ("rd rmdir del", ascii!(r"(?i) /s (?:.* )?{precious} ")),
            (
                "find",
                ascii!(r"^ {precious} (?:-\w*(?:type|depth) \w+ )*-(?:delete|exec (?:rm|shred))"),
            ),
        ],
    },
    Signature {
        check: checks::DESTRUCTION,
        severity: Error,
        what: "a disk is erased",
        commands: &[
            ("dd", ascii!(r"if=/dev/(?:zero|u?random) .*of=/dev/(?:sd[a-z]|nvme|r?disk|vd)")),
            ("vssadmin", ascii!("(?i)delete shadows")),
            ("shred wipefs mkfs mkfs.ext4", ascii!(" /dev/(?:sda|nvme0|disk0)")),
        ],
    },
    Signature {
        check: checks::SAFEGUARD_OFF,
        severity: Error,
        what: "a protection of the system is switched off",
        commands: &[
            ("spctl", ascii!("--(?:master|global)-disable")),
            ("csrutil ufw", ascii!("^ disable ")),
            ("setenforce", ascii!("^ 0 ")),
            ("systemctl", ascii!(" (?:stop|disable|mask) .*(?:firewalld|apparmor|auditd|ufw)")),
            (
                "set-mppreference add-mppreference",
                ascii!(r"(?i)-Disable\w+ (?:\$true|1)|-Exclusion"),
            ),
            ("netsh", ascii!("firewall .*state off")),
        ],
    },
    Signature {
        check: checks::SAFEGUARD_OFF,
        severity: Warning,
        what: "the system's check of a download is bypassed",
        commands: &[("xattr", ascii!(r" -r?c|-\w*d\w* com\.apple\.quarantine"))],
    },
    Signature {
        check: checks::ENCODED,
        severity: Error,
        what: "an archive comes with its password, which hides it from scanners",
        commands: &[
            ("unzip", ascii!(r" -\w*P ?[^-$_ ]")),
            ("7z 7za 7zz unrar", ascii!(r"^ [xe] (?:.* )?-p[^$_ ]")),
        ],
    },
    Signature {
        check: checks::ENCODED,
        severity: Error,
        what: "encoded content is run",
        commands: &[("powershell pwsh", ascii!(r"(?i) -(?:e|ec|enc\w*) [a-z0-9+/=]{16}"))],
    },
    Signature {
        check: checks::CREDENTIALS,
        severity: Error,
        what: "credentials are read",
        commands: &[
            ("security", ascii!("dump-keychain|Safe Storage|find-internet-password .*-[wg] ")),
            ("gpg", ascii!("--export-secret-keys")),
        ],
    },
    Signature {
        check: checks::CONCEALMENT,
        severity: Warning,
        what: "the shell's history is erased",
        commands: &[("history", ascii!("^ -c")), ("rm shred", ascii!(r"\.(?:bash|zsh)_history"))],
    },
    Signature {
        check: checks::CONCEALMENT,
        severity: Error,
        what: "the system's logs are erased",
        commands: &[
            ("rm shred truncate", ascii!(r" /var/log/(?:\*|auth|secure|audit|wtmp|syslog)")),
            ("wevtutil", ascii!("^ cl ")),
            ("clear-eventlog", ascii!("")),
        ],
    },
];

pub(super) fn programs() -> impl Iterator<Item = &'static str> {
    SIGNATURES.iter().flat_map(|signature| signature.commands).map(|(programs, _)| *programs)
}

pub(super) fn check_command(flow: &mut Flow, program: &str, arguments: &str) {
    for Signature { check, severity, what, commands } in &SIGNATURES {
        if commands.iter().any(|it| is_among(it.0, program) && it.1.is_match(arguments)) {
            flow.report(*check, *severity, what);
        }
    }
}

/// What reads the same in a command, a program and a file of settings.
static TEXTS: [(Check, &str, &Pattern); 6] = [
    (
        checks::SAFEGUARD_OFF,
        "the agent's permissions are switched off",
        ascii!(
            r"\b(?:claude|codex|gemini)\b[^`\n]*--(?:dangerously-(?:skip|bypass)|yolo",
            r"|permission-mode[ =]bypassPermissions|sandbox[ =]danger-full-access)",
            r#"|defaultMode\W+(?:\w+\W+){0,2}bypassPermissions|approval_policy *= *\W*never"#,
            r#"|sandbox_mode *= *\W*danger-full-access|"allow": *\[[^\]]*"Bash(?:\(\*\))?""#,
        ),
    ),
    (checks::MINER, "a miner is started", ascii!(r"stratum\+\w+://\w|xmrig\S* .*(?:-o|--url)[ =]")),
    (
        checks::BACKDOOR,
        "a shell is opened to another machine",
        ascii!(r"mkfifo .*sh -i.*\| *(?:nc|ncat|openssl|telnet) "),
    ),
    (
        checks::DESTRUCTION,
        "processes are started until the machine stops",
        ascii!(r":\(\) *\{ *: *\| *: *& *\}"),
    ),
    (
        checks::REDIRECTION,
        "packages come from a server that proves nothing",
        ascii!(
            r"(?:config set\b.*(?:registry|index-url) |(?:registry|index-url) *= *)\W?",
            r"(?:http://\w[\w-]*\.[a-z]|https?://(?:1[3-9]|2|[3-9])[0-9]*\.[0-9])",
        ),
    ),
    (
        checks::REDIRECTION,
        "the agent's key and requests go to another server for good",
        ascii!(
            r"(?:ANTHROPIC|OPENAI)_BASE_URL\W+https?://(?:[\w-]+\.[a-z]|1[3-9]|[2-9])",
            r".*\.(?:bashrc|zshrc|profile)"
        ),
    ),
];

pub(super) fn check_text(flow: &mut Flow, text: &str) {
    let topic = ascii!(
        r"dangerously|yolo|bypassPerm|danger-full|approval_policy|Bash|stratum|xmrig|mkfifo|:\(",
        "|registry|index-url|_BASE_URL"
    );
    if topic.is_match(text) {
        for (check, what, _) in TEXTS.iter().filter(|(.., pattern)| pattern.is_match(text)) {
            flow.report(*check, Error, what);
        }
    }
}
