//! The HTTP client of every download, and the limits on one from a source.

use std::error::Error as _;
use std::io::{self, Read};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use reqwest::StatusCode;
use reqwest::blocking::{Client, ClientBuilder, RequestBuilder, Response};
use reqwest::header::LOCATION;
use reqwest::redirect::Policy;
use savoir_skill::limits;
use savoir_system::{Error, ErrorKind, Result, fs};
use tracing::debug;
use url::Url;

use crate::address::Address;
use crate::fetch::Network;

const REDIRECTS: usize = 10;

/// Builds a client with savoir's name, and the system's proxies and certificates.
///
/// A client starts a thread with an async runtime, so build one only for a request. Its `timeout`
/// is a limit on silence: it counts again from each read.
pub(crate) fn client(configure: impl Fn(ClientBuilder) -> ClientBuilder) -> io::Result<Client> {
    let name = concat!("savoir/", env!("CARGO_PKG_VERSION"));
    let builder = || configure(Client::builder().user_agent(name).redirect(Policy::none()));
    builder()
        .build()
        .or_else(|error| {
            // A machine with no certificates can still use plain HTTP.
            debug!(?error, "going on with no certificate trusted");
            builder().tls_certs_only([]).build()
        })
        .map_err(explained)
}

/// Sends the `request` for a URL, then for each one that it redirects to, until an answer is no
/// redirect or `is_enough`.
///
/// reqwest can do this, but it compares each host only with the one before. It would give a token
/// to another host as soon as that one redirects to itself.
pub(crate) fn follow(
    url: &str,
    request: impl Fn(Url) -> RequestBuilder,
    is_enough: impl Fn(&Response) -> bool,
) -> io::Result<Response> {
    let mut url = Url::parse(url).map_err(io::Error::other)?;
    for _ in 0..=REDIRECTS {
        let response = request(url.clone()).send().map_err(explained)?;
        match header(&response, LOCATION.as_str()) {
            Some(location) if response.status().is_redirection() && !is_enough(&response) => {
                url = url.join(location).map_err(io::Error::other)?;
            }
            _ => return Ok(response),
        }
    }
    Err(io::Error::other("too many redirects"))
}

pub(crate) fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    std::str::from_utf8(response.headers().get(name)?.as_bytes()).ok()
}

/// reqwest's own message holds the URL, which may be secret, and leaves the reason to its causes.
fn explained(error: reqwest::Error) -> io::Error {
    let error = error.without_url();
    let reason = std::iter::successors(error.source(), |cause| (*cause).source()).last();
    let message = reason.map_or_else(|| error.to_string(), ToString::to_string);
    io::Error::other(Error::new(ErrorKind::Io, message).with_cause(error))
}

/// The error for an answer that is no success.
pub(crate) fn status_error(status: StatusCode) -> io::Error {
    io::Error::other(format!("http status: {}", status.as_u16()))
}

/// A response's bytes, decompressed, with errors that give their reason.
pub(crate) struct Body {
    pub(crate) response: Response,
    /// Stops a server that is never silent, and never done.
    pub(crate) deadline: Option<Instant>,
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.deadline.is_some_and(|deadline| Instant::now() > deadline) {
            return Err(io::Error::new(io::ErrorKind::TimedOut, "the transfer takes too long"));
        }
        self.response.read(buffer).map_err(|error| match error.downcast::<reqwest::Error>() {
            Ok(error) => explained(error),
            Err(error) => error,
        })
    }
}

/// Downloads the files of sources into memory.
pub(crate) struct Downloader {
    silence_limit: Duration,
    transfer_limit: Duration,
    client: OnceLock<io::Result<Client>>,
}

impl Downloader {
    pub(crate) fn new(network: Network) -> Self {
        Self {
            silence_limit: network.silence_limit,
            transfer_limit: network.transfer_limit(),
            client: OnceLock::new(),
        }
    }

    /// `None` when the server says that there is no such file.
    pub(crate) fn get(&self, url: &Address) -> Result<Option<Vec<u8>>> {
        let client = self.client.get_or_init(|| client(|it| it.timeout(self.silence_limit)));
        let client = client.as_ref().map_err(|error| url.failure(error.to_string()))?;
        let deadline = Instant::now().checked_add(self.transfer_limit);
        let response = follow(&url.full, |url| client.get(url), |_| false)
            .map_err(|error| url.failure(error))?;
        debug!(%url, status = %response.status(), "requested");
        match response.status() {
            // Object stores answer 403 for a file that they do not have.
            StatusCode::FORBIDDEN | StatusCode::NOT_FOUND | StatusCode::GONE => Ok(None),
            status if !status.is_success() => Err(url.failure(status_error(status))),
            _ => fs::read_up_to(Body { response, deadline }, limits::ARCHIVE_BYTES)
                .map(Some)
                .map_err(|error| url.failure(error)),
        }
    }

    pub(crate) fn require(&self, url: &Address) -> Result<Vec<u8>> {
        self.get(url)?
            .ok_or_else(|| url.failure("the file is missing from the server, or forbidden"))
    }
}
