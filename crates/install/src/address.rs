//! A URL that shows and compares without its credentials.

use std::fmt;

use savoir_system::Error;
use url::Url;

const SECRET_PARAMETERS: [&str; 7] =
    ["token", "key", "sig", "secret", "auth", "pass", "credential"];

#[derive(Clone)]
pub struct Address {
    pub(crate) public: String,
    pub(crate) full: String,
}

impl Address {
    pub(crate) fn new(full: &str) -> Self {
        let mut public = full.to_owned();
        if let Some((scheme, rest)) = full.split_once("://") {
            let authority = rest.split('/').next().unwrap_or_default();
            // A malformed URL may have a slash in its password.
            let login = if Url::parse(full).is_ok() { authority } else { rest }
                .rsplit_once('@')
                .map(|(login, _)| login);
            if let Some(login) = login {
                let user = login
                    .split(':')
                    .next()
                    .filter(|_| scheme.ends_with("ssh"))
                    .map(|user| format!("{user}@"));
                public =
                    format!("{scheme}://{}{}", user.unwrap_or_default(), &rest[login.len() + 1..]);
            }
        }
        if let Some((before, query)) = public.split_once('?') {
            let is_open = |pair: &&str| {
                !SECRET_PARAMETERS.iter().any(|it| {
                    pair.split('=').next().unwrap_or_default().to_lowercase().contains(it)
                })
            };
            public = format!(
                "{before}?{}",
                query.split('&').filter(is_open).collect::<Vec<_>>().join("&")
            )
            .trim_end_matches('?')
            .into();
        }
        Self { public, full: full.into() }
    }

    /// The error of a failed request to this address, with no credential in it.
    pub(crate) fn failure(&self, cause: impl fmt::Display) -> Error {
        let pieces = self
            .full
            .split([':', '/', '@', '?', '&', '='])
            .filter(|piece| piece.len() > 2 && !self.public.contains(piece));
        let cause = pieces
            .fold(cause.to_string().replace(&self.full, &self.public), |cause, secret| {
                cause.replace(secret, "***")
            });
        Error::new(savoir_system::ErrorKind::Io, format!("cannot fetch `{self}`: {cause}"))
            .with_hint("check the address, your access to it, and the network")
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.public)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.public.fmt(f)
    }
}

impl PartialEq for Address {
    fn eq(&self, other: &Self) -> bool {
        self.public == other.public
    }
}

impl Eq for Address {}

impl PartialOrd for Address {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Address {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.public.cmp(&other.public)
    }
}
