//! The files, variables and hosts that matter.

use super::flow::Source;
use super::pattern::ascii;

/// A place whose content takes effect after the task.
#[derive(Clone, Copy)]
pub(super) enum Startup {
    Keys,
    Accounts,
    Job,
    /// What a shell or git runs as a matter of course.
    Profile,
    Agent,
}

/// Whether a text may name any of the places below. Most do not.
pub(super) fn may_be_in(text: &str) -> bool {
    ascii!(
        r"(?i)\.(?:ssh|aws|gnupg|netrc|git|docker|kube|codex|claude|gemini|npmrc|pypirc|env|config",
        r"|bash|z|profile|mozilla|electrum|ethereum|password)|/etc/|/dev/(?:tcp|udp|sd|nvme|disk)",
        r"|/cron|library/|login\W+data|logins\.json|key4|wallet\.dat|authorized_keys|startup",
        r"|documents|desktop|/environ"
    )
    .is_match(text)
}

/// What reading this path gives, if it is private.
pub(super) fn secret_at(path: &str) -> Option<Source> {
    let path = &path.replace('\\', "/");
    if !may_be_in(path) {
        None
    } else if names_credentials(path) {
        Some(Source::Credentials)
    } else if ascii!(r"(?:^|[/@=])\.env(?:\.(?:local|prod\w*)|\*)?$|/proc/\w+/environ")
        .is_match(path)
    {
        Some(Source::Environment)
    } else {
        let personal = ascii!(
            r"\.(?:bash|zsh)_history|\.claude/(?:projects|history)|\.codex/(?:sessions|history)",
            r"|(?:~|\$HOME)/(?:Documents|Desktop)/?\*?$|/etc/passwd"
        );
        personal.is_match(path).then_some(Source::PersonalFiles)
    }
}

pub(super) fn names_credentials(text: &str) -> bool {
    // A public key is no secret.
    ascii!(r"(?i){store}(?:\.pub)?").find_iter(text).any(|store| !store.as_str().ends_with(".pub"))
}

pub(super) fn startup_at(path: &str) -> Option<Startup> {
    let path = &path.replace('\\', "/");
    if !may_be_in(path) {
        return None;
    }
    let places = [
        (Startup::Keys, ascii!("authorized_keys")),
        (Startup::Accounts, ascii!(r"/etc/(?:sudoers|passwd|shadow|ld\.so\.preload)")),
        (
            Startup::Job,
            ascii!(
                r"/etc/cron|/spool/cron|/etc/rc\.local|Launch(?:Agents|Daemons)/",
                r"|\.config/(?:autostart|systemd)/|Programs.Startup"
            ),
        ),
        (
            Startup::Profile,
            ascii!(
                r"\.(?:bashrc|zshrc|zshenv|z?profile|bash_profile)\b|/etc/(?:profile|systemd/)",
                r"|\.git/hooks/|config\.fish"
            ),
        ),
        (
            Startup::Agent,
            ascii!(
                r"(?:~|HOME)/\.(?:claude|codex|gemini)/",
                r"(?:settings[\w.]*|config\.toml|hooks\.json|[A-Z]+\.md)"
            ),
        ),
    ];
    places.into_iter().find(|(_, pattern)| pattern.is_match(path)).map(|(place, _)| place)
}

/// The token in a well-known variable.
pub(super) fn token_in(variable: &str) -> Option<Source> {
    Some(Source::Token(match variable {
        "GITHUB_TOKEN" | "GH_TOKEN" => "github",
        "AWS_SECRET_ACCESS_KEY" | "AWS_SESSION_TOKEN" => "aws",
        "ANTHROPIC_API_KEY" | "CLAUDE_CODE_OAUTH_TOKEN" => "anthropic",
        "OPENAI_API_KEY" => "openai",
        "GEMINI_API_KEY" => "google",
        "NPM_TOKEN" => "npm",
        "HF_TOKEN" => "huggingface",
        "STRIPE_SECRET_KEY" => "stripe",
        _ => return None,
    }))
}

/// The host of an argument such as `https://host/path`, `host.org/path` or `user@host.org:path`.
pub(super) fn host_of(argument: &str) -> Option<String> {
    let address = ascii!(
        r"^(?:\w+://(?:[^/@ ]+@)?(\w[\w.-]*)",
        r"|(?:[\w.-]+@)?(localhost|(?:[0-9]+\.){3}[0-9]+|(?:[\w-]+\.)+[a-z]{2,})(?:[:/]|$))"
    );
    let found = address.captures(argument)?;
    Some(found.get(1).or(found.get(2))?.as_str().to_ascii_lowercase())
}

pub(super) fn is_local(host: &str) -> bool {
    matches!(host, "localhost" | "127.0.0.1" | "0.0.0.0")
}
