//! Masks the secrets in a prompt. It runs on every prompt, so it compiles no pattern.
//!
//! It would rather mask a harmless value, such as a commit's hash, than keep a key.

/// It holds no word, so that routing learns nothing from it.
const MASK: &str = "•••";
/// The most that is read of a text.
const READ_BYTES: usize = 16 << 10;

/// How keys of well-known services start.
const PREFIXES: [&str; 19] = [
    "AKIA",
    "ASIA",
    "AIza",
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "sk-",
    "sk_",
    "rk_",
    "xox",
    "hf_",
    "npm_",
    "pypi-",
    "eyJ",
    "ya29.",
];
const PREFIXED_BYTES: usize = 16;
/// How the name of a secret ends, in lower case.
const LABELS: [&str; 15] = [
    "password",
    "passwd",
    "passphrase",
    "pass",
    "pwd",
    "passe",
    "mdp",
    "secret",
    "token",
    "jeton",
    "key",
    "clé",
    "credentials",
    "authorization",
    "cookie",
];
const PASSWORD_LABELS: [&str; 4] = ["password", "passphrase", "passe", "mdp"];
/// What may stand between such a name and its value.
const LINKS: [&str; 7] = ["is", "est", "c'est", "to", "bearer", "basic", "api"];
/// Each opening quote, with its closing one.
const QUOTES: [(char, char); 6] =
    [('"', '"'), ('\'', '\''), ('`', '`'), ('«', '»'), ('“', '”'), ('‘', '’')];
/// The words that may say which password it is: "the password for the test database is".
const QUALIFYING_WORDS: u8 = 5;

/// What the words so far say of the next one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Next {
    Anything,
    /// After "token": a secret, unless it is a plain word.
    MaybeSecret,
    /// After "password": the same, but a password may be a plain word, as in "password is sesame".
    MaybePassword,
    /// After "password for": "is" may still come, within this many words.
    NearPassword(u8),
    /// After "password:".
    Secret,
    /// The rest of a secret, up to this quote.
    Quoted(char),
    /// After `-u`: a user's name, and maybe a password.
    Login,
    /// The rest of a private key.
    KeyBlock,
}

/// At most `characters` of `text`. It is masked before it is cut, since half a key is hard to tell.
pub(super) fn masked_start(text: &str, characters: usize) -> String {
    let mut read = &text[..text.floor_char_boundary(READ_BYTES)];
    if read.len() < text.len() {
        read = read.trim_end_matches(|c: char| c.is_ascii_graphic());
    }
    let (mut masked, mut next) = (String::new(), Next::Anything);
    let mut is_cut = read.len() < text.len();
    for piece in read.split_inclusive(char::is_whitespace) {
        if masked.len() > characters && masked.chars().count() > characters {
            break;
        }
        let word = piece.trim_end();
        if !word.is_empty() {
            next = add_word(word, next, &mut masked);
        }
        if !matches!(next, Next::Quoted(_) | Next::KeyBlock) {
            masked += &piece[word.len()..];
        }
    }
    if let Some((end, _)) = masked.char_indices().nth(characters) {
        masked.truncate(end);
        is_cut = true;
    }
    if is_cut { masked + "…" } else { masked }
}

fn add_word(word: &str, expected: Next, masked: &mut String) -> Next {
    let is_link = LINKS.iter().any(|link| link.eq_ignore_ascii_case(word));
    match expected {
        Next::KeyBlock if word.contains("-----END") => Next::Anything,
        Next::Quoted(quote) if word.contains(quote) => Next::Anything,
        Next::KeyBlock | Next::Quoted(_) => expected,
        _ if word.contains("-----BEGIN") => {
            *masked += MASK;
            Next::KeyBlock
        }
        Next::MaybePassword if is_link => add_word(word, Next::Secret, masked),
        Next::MaybePassword => {
            or_near_password(add_word(word, Next::MaybeSecret, masked), word, QUALIFYING_WORDS)
        }
        Next::NearPassword(_) if is_link || word.strip_suffix(':').is_some_and(is_plain) => {
            *masked += word;
            Next::MaybeSecret
        }
        Next::NearPassword(left) => or_near_password(add_unannounced(word, masked), word, left - 1),
        Next::MaybeSecret | Next::Secret if matches!(word, ":" | "=" | ":=" | "=>") => {
            *masked += word;
            Next::Secret
        }
        Next::MaybeSecret | Next::Secret if is_link => {
            *masked += word;
            expected
        }
        Next::MaybeSecret if word.strip_suffix(':').is_some_and(is_plain) => {
            *masked += word;
            Next::Secret
        }
        Next::MaybeSecret if !is_plain(word) => add_value(word, masked),
        Next::Secret => add_value(word, masked),
        Next::Login if word.contains(':') => add_value(word, masked),
        Next::Anything | Next::MaybeSecret | Next::Login => add_unannounced(word, masked),
    }
}

fn or_near_password(next: Next, word: &str, left: u8) -> Next {
    let goes_on = left > 0 && is_plain(word) && !word.ends_with(['.', '?', '!']);
    if next == Next::Anything && goes_on { Next::NearPassword(left) } else { next }
}

/// The quote that closes the one with which `word` starts, and the rest of `word`.
fn after_opening_quote(word: &str) -> Option<(char, &str)> {
    QUOTES.iter().find_map(|(opening, closing)| Some((*closing, word.strip_prefix(*opening)?)))
}

/// A word of a sentence, or a short number.
fn is_plain(word: &str) -> bool {
    let word = word.trim_end_matches(['.', ',', ';', '?', '!', ')']);
    let is_letter = |c: char| c.is_alphabetic() || matches!(c, '-' | '\'' | '’');
    after_opening_quote(word).is_none() && (word.len() < 4 || word.chars().all(is_letter))
}

fn add_value(value: &str, masked: &mut String) -> Next {
    *masked += MASK;
    match after_opening_quote(value) {
        Some((closing, rest)) if !rest.contains(closing) => Next::Quoted(closing),
        _ => Next::Anything,
    }
}

/// A word that may hold a URL with a password.
fn add_unannounced(word: &str, masked: &mut String) -> Next {
    if let Some((scheme, rest)) = word.split_once("://")
        && let Some((login, place)) = rest.rsplit_once('@')
        && login.split('/').next().is_some_and(|it| it.contains(':') || it == login)
    {
        add_assignment(scheme, masked);
        masked.extend(["://", MASK, "@"]);
        return add_assignment(place, masked);
    }
    add_assignment(word, masked)
}

/// A word that may hold a secret's name and its value, or a key.
fn add_assignment(word: &str, masked: &mut String) -> Next {
    if let Some((sign, _)) = word.match_indices([':', '=']).find(|(at, _)| is_label(&word[..*at])) {
        let (label, value) = word.split_at(sign + 1);
        add_without_keys(label, masked);
        return if value.is_empty() { Next::Secret } else { add_word(value, Next::Secret, masked) };
    }
    add_without_keys(word, masked);
    match word {
        "-u" | "--user" => Next::Login,
        "Bearer" | "bearer" | "-p" => Next::MaybeSecret,
        _ if !is_label(word) => Next::Anything,
        _ if word.starts_with("--") => Next::Secret,
        _ if PASSWORD_LABELS.iter().any(|it| it.eq_ignore_ascii_case(word)) => Next::MaybePassword,
        _ => Next::MaybeSecret,
    }
}

fn is_label(text: &str) -> bool {
    let name = text.trim_end_matches(['"', '\'', '`', '\\', '*']).as_bytes();
    LABELS.iter().any(|label| {
        let start = name.len().checked_sub(label.len());
        start.is_some_and(|start| name[start..].eq_ignore_ascii_case(label.as_bytes()))
    })
}

fn add_without_keys(word: &str, masked: &mut String) {
    let ends_run = |c: char| !c.is_ascii_alphanumeric() && !"_-+/.".contains(c);
    for piece in word.split_inclusive(ends_run) {
        let run = piece.trim_end_matches(ends_run).trim_end_matches('.');
        *masked += if is_key(run) { MASK } else { run };
        *masked += &piece[run.len()..];
    }
}

fn is_key(run: &str) -> bool {
    if run.len() < PREFIXED_BYTES {
        return false;
    }
    let starts = run.match_indices(['/', '.', '-', '_']).map(|(at, _)| &run[at + 1..]);
    let mut ends = [run].into_iter().chain(starts).filter(|end| end.len() >= PREFIXED_BYTES);
    let has_digit = |text: &str| text.contains(|c: char| c.is_ascii_digit());
    let mut parts = run.split(|c: char| !c.is_ascii_alphanumeric());
    ends.any(|end| PREFIXES.iter().any(|prefix| end.starts_with(prefix)))
        || parts.any(|part| part.len() >= 32 || (part.len() >= 20 && has_digit(part)))
        || (run.len() >= 32 && run.bytes().all(|it| it.is_ascii_hexdigit() || it == b'-'))
        || (run.len() >= 20 && looks_random(run))
}

/// Digits, capitals and small letters take turns far more often in a key than in a name or a path.
fn looks_random(run: &str) -> bool {
    let kind = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let pairs = run.as_bytes().windows(2).filter(|it| it.iter().all(u8::is_ascii_alphanumeric));
    let changes = pairs.filter(|pair| kind(pair[0]) != kind(pair[1])).count();
    changes * 3 >= run.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_masked_after_its_name() {
        for (text, expected) in [
            ("export DB_PASSWORD=hunter2 first", "export DB_PASSWORD=••• first"),
            ("my password is sesame, log in", "my password is ••• log in"),
            ("mot de passe\u{a0}: soleil puis", "mot de passe\u{a0}: ••• puis"),
            ("le mot de passe est Été2024! merci", "le mot de passe est ••• merci"),
            (r#"{"apiKey": "two words", "a": 1}"#, r#"{"apiKey": ••• "a": 1}"#),
            ("mot de passe : « Soleil 2024 » puis", "mot de passe : ••• puis"),
            ("le mot de passe de la base est Soleil24", "le mot de passe de la base est •••"),
            ("the password for the db is Soleil24 ok", "the password for the db is ••• ok"),
            ("run --password sesame now", "run --password ••• now"),
            ("-H 'Authorization: Bearer abc' it", "-H 'Authorization: Bearer ••• it"),
            ("curl -u zoe:sesame host", "curl -u ••• host"),
            ("use postgres://zoe:p@ss/1@db/app", "use postgres://•••@db/app"),
            ("get https://a.example/?x=1&token=abc", "get https://a.example/?x=1&token=•••"),
            ("a -----BEGIN RSA PRIVATE KEY-----\nMIIE\nabc\n-----END RSA", "a ••• RSA"),
        ] {
            assert_eq!(masked_start(text, 100), expected);
        }
    }

    #[test]
    fn a_key_is_masked_by_its_shape_wherever_the_cut_falls() {
        let known = PREFIXES.map(|prefix| format!("{prefix}{}", "Q".repeat(16)));
        let others =
            ["Qx7/Lm2Rt+9aZk/Pq4Wn8Bv/3Yd6Hs1Jf/5Gc0Ue", "7f3a9c1e-52bd-4e08-a6f1-93c0d7b2e845"];
        for key in known.iter().map(String::as_str).chain(others) {
            assert_eq!(masked_start(&format!("voilà ({key})."), 100), "voilà (•••).");
            assert_eq!(masked_start(&format!("voilà {key} et la suite"), 12), "voilà ••• et…");
        }
    }

    #[test]
    fn an_ordinary_request_stays_as_it_is() {
        for text in [
            "Add a password reset form, and make the tests pass.\n  Then rotate the API key",
            "The password reset page is slow, and the password hint is wrong",
            "Fix src/components/UserProfile2/AccountSettings.test.tsx:42 in task-management-board",
            "Résume le compte-rendu-2026-03-14.docx : l'idée clé est simple",
            "Read https://docs.example/@scope/guide, and mail zoe@example.com",
            "確定申告を作成してください",
        ] {
            assert_eq!(masked_start(text, 200), text);
        }
    }

    #[test]
    fn no_text_is_too_long_or_too_odd() {
        for unit in ["é", "a://b@", "key=", "\"", "-----BEGIN ", "pass: ' ", "語 "] {
            for count in [2_000, 100_000] {
                assert!(masked_start(&unit.repeat(count), 50).chars().count() <= 51, "{unit}");
            }
        }
    }
}
