//! A URL that shows and compares without its credentials.

use std::fmt;

use savoir_system::{Error, ErrorKind};
use url::Url;

/// A parameter of a query is secret if its name holds one of these.
const SECRET_PARAMETERS: [&str; 7] =
    ["token", "key", "sig", "secret", "auth", "pass", "credential"];

#[derive(Clone)]
pub struct Address {
    /// What may be shown, traced and written to a file.
    pub(crate) public: String,
    /// What was typed. It goes to the server, and nowhere else.
    pub(crate) full: String,
}

impl Address {
    pub(crate) fn new(full: &str) -> Self {
        Self { public: without_secret_parameters(&without_login(full)), full: full.into() }
    }

    /// The error of a failed request to this address, with no credential in it.
    pub(crate) fn failure(
        &self,
        cause: impl Into<Box<dyn std::error::Error + Send + Sync>>,
    ) -> Error {
        let cause = cause.into();
        let reason = self.hide_secrets(&cause.to_string());
        let error = Error::new(ErrorKind::Io, format!("cannot fetch `{self}`: {reason}"))
            .with_hint("check the address, your access to it, and the network");
        // A cause cannot be edited, so one that may quote a credential is left out.
        if self.public == self.full { error.with_cause(cause) } else { error }
    }

    fn hide_secrets(&self, text: &str) -> String {
        let mut text = text.replace(&self.full, &self.public);
        for piece in self.full.split([':', '/', '@', '?', '&', '=']) {
            if piece.len() > 2 && !self.public.contains(piece) {
                text = text.replace(piece, "***");
            }
        }
        text
    }
}

fn without_login(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.into() };
    // A malformed URL may have a slash in its password.
    let authority = match Url::parse(url) {
        Ok(_) => rest.split('/').next().unwrap_or_default(),
        Err(_) => rest,
    };
    let Some((login, _)) = authority.rsplit_once('@') else { return url.into() };
    let after_login = &rest[login.len() + 1..];
    // Over SSH the user is part of the address. Over HTTP it is often a token.
    if scheme.ends_with("ssh") {
        let user = login.split(':').next().unwrap_or_default();
        format!("{scheme}://{user}@{after_login}")
    } else {
        format!("{scheme}://{after_login}")
    }
}

fn without_secret_parameters(url: &str) -> String {
    let Some((before, query)) = url.split_once('?') else { return url.into() };
    let kept: Vec<&str> = query.split('&').filter(|pair| !is_secret(pair)).collect();
    format!("{before}?{}", kept.join("&")).trim_end_matches('?').into()
}

fn is_secret(parameter: &str) -> bool {
    let name = parameter.split('=').next().unwrap_or_default().to_lowercase();
    SECRET_PARAMETERS.iter().any(|secret| name.contains(secret))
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
