//! The requests to Hugging Face: which commit a revision is, and one file of it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use reqwest::blocking::{Client, RequestBuilder, Response};
use reqwest::header::{CONTENT_RANGE, RANGE};
use reqwest::{Method, StatusCode};
use savoir_system::fs::human_size;
use tracing::debug;
use url::{Origin, Url};

use super::name::is_hexadecimal;
use crate::http::{self, Body, header};

const FILE_BYTES: u64 = 4 << 30;
const SILENCE_LIMIT: Duration = Duration::from_secs(120);
const CONNECT_LIMIT: Duration = Duration::from_secs(15);

/// Where the download of a file starts.
#[derive(Clone, Copy)]
pub struct Progress<'a> {
    pub file: &'a str,
    /// The bytes that an interrupted download left.
    pub done: u64,
    /// The file's size, or `done` if the server does not tell.
    pub total: u64,
}

pub(super) enum Outcome {
    Complete,
    /// The model has no such file.
    Absent,
}

/// One model on the server.
pub(super) struct Server {
    /// `ENDPOINT/OWNER/MODEL`.
    url: String,
    /// The only scheme, host and port that get the token. Large files are on other hosts.
    origin: Origin,
    token: Option<String>,
    client: Client,
}

impl Server {
    pub(super) fn new(endpoint: &str, repository: &str, token: Option<String>) -> io::Result<Self> {
        Ok(Self {
            url: format!("{}/{repository}", endpoint.trim_end_matches('/')),
            origin: Url::parse(endpoint).map_err(io::Error::other)?.origin(),
            token,
            client: http::client(|it| it.timeout(SILENCE_LIMIT).connect_timeout(CONNECT_LIMIT))?,
        })
    }

    /// The commit that `revision` stands for. `file` is any file of the model.
    pub(super) fn commit(&self, revision: &str, file: &str) -> io::Result<String> {
        // The answer that names the commit may redirect to a store that does not repeat it.
        let response = http::follow(
            &self.file_url(revision, file),
            |url| self.request(Method::HEAD, url),
            |response| commit_of(response).is_some(),
        )?;
        if response.status().is_client_error() || response.status().is_server_error() {
            return Err(refusal(response.status()));
        }
        let commit = commit_of(&response).map(String::from);
        commit.ok_or_else(|| io::Error::other("the server names no commit"))
    }

    /// Downloads a file to `path`, going on from what is already there.
    pub(super) fn download(
        &self,
        commit: &str,
        file: &str,
        path: &Path,
        watch: impl Fn(Progress<'_>, Box<dyn Read>) -> Box<dyn Read>,
    ) -> io::Result<Outcome> {
        let already_here = path.metadata().map_or(0, |it| it.len());
        let (response, done) = self.get_from(already_here, commit, file)?;
        debug!(file, status = %response.status(), already_here, resumed_at = done, "requested");
        match response.status() {
            StatusCode::NOT_FOUND => return Ok(Outcome::Absent),
            status if !status.is_success() => return Err(refusal(status)),
            _ => {}
        }
        let total = done.saturating_add(response.content_length().unwrap_or(0));
        let body = Body { response, deadline: None };
        save(watch(Progress { file, done, total }, Box::new(body)), path, done)?;
        Ok(Outcome::Complete)
    }

    /// Asks for a file from the byte `start` on. Returns the byte that the answer starts at.
    fn get_from(&self, start: u64, commit: &str, file: &str) -> io::Result<(Response, u64)> {
        let url = self.file_url(commit, file);
        if start > 0 {
            let range = format!("bytes={start}-");
            let request = |url| self.request(Method::GET, url).header(RANGE, &range);
            let response = http::follow(&url, request, |_| false)?;
            let is_the_rest = header(&response, CONTENT_RANGE.as_str())
                .is_some_and(|range| range.starts_with(&format!("bytes {start}-")));
            match response.status() {
                StatusCode::PARTIAL_CONTENT if is_the_rest => return Ok((response, start)),
                // What is here does not fit the server's file, so ask for all of it.
                StatusCode::PARTIAL_CONTENT | StatusCode::RANGE_NOT_SATISFIABLE => {}
                // A server may ignore the range.
                _ => return Ok((response, 0)),
            }
        }
        Ok((http::follow(&url, |url| self.request(Method::GET, url), |_| false)?, 0))
    }

    fn file_url(&self, revision: &str, file: &str) -> String {
        format!("{}/resolve/{}/{file}", self.url, revision.replace('/', "%2F"))
    }

    fn request(&self, method: Method, url: Url) -> RequestBuilder {
        match self.token.as_ref().filter(|_| url.origin() == self.origin) {
            Some(token) => self.client.request(method, url).bearer_auth(token),
            None => self.client.request(method, url),
        }
    }
}

/// It becomes a folder's name, so anything but a hash is ignored.
fn commit_of(response: &Response) -> Option<&str> {
    header(response, "x-repo-commit").filter(|commit| is_hexadecimal(commit))
}

fn refusal(status: StatusCode) -> io::Error {
    let error = http::status_error(status);
    match status {
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => io::Error::other(format!(
            "{error} (a private or gated model needs a token with access, in HF_TOKEN)"
        )),
        _ => error,
    }
}

/// Writes `stream` after the first `kept` bytes of the file. On a failure, what came stays there.
fn save(stream: impl Read, path: &Path, kept: u64) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = match kept {
        0 => File::create(path)?,
        _ => File::options().append(true).open(path)?,
    };
    let room = FILE_BYTES.saturating_sub(kept);
    if io::copy(&mut stream.take(room + 1), &mut file)? > room {
        drop(file);
        fs::remove_file(path)?;
        let message = format!("the file is larger than the limit of {}", human_size(FILE_BYTES));
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    file.sync_all()
}
