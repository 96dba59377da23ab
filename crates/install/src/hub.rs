//! Fetches a model from Hugging Face, into the cache that its own tools share.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use savoir_system::{Error, ErrorKind, Result, fs};

use crate::fetch::http;

pub const DEFAULT_ENDPOINT: &str = "https://huggingface.co";

const FILE_BYTES: u64 = 4 << 30;
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Hub {
    /// The folder that holds `models--OWNER--NAME`.
    pub cache: PathBuf,
    pub endpoint: String,
    pub token: Option<String>,
    /// A model's files, each with whether it is needed. Every model has the first.
    pub files: &'static [(&'static str, bool)],
}

/// Whether `name` has the form `owner/model`.
pub fn is_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    name.split_once('/').is_some_and(|(owner, model)| is_part(owner) && is_part(model))
}

impl Hub {
    fn repository(&self, name: &str) -> PathBuf {
        self.cache.join(format!("models--{}", name.replace('/', "--")))
    }

    /// The model's folder, if it is already here.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        let commit = fs::read_limited(&self.repository(name).join("refs/main"), 128).ok()?;
        let folder = self.repository(name).join("snapshots").join(fs::decode(&commit).text.trim());
        self.files
            .iter()
            .all(|(file, is_needed)| !is_needed || folder.join(file).is_file())
            .then_some(folder)
    }

    /// `watch` gets each file's name, size and stream, to show its progress.
    pub fn fetch(
        &self,
        name: &str,
        watch: impl Fn(&str, u64, Box<dyn Read>) -> Box<dyn Read>,
    ) -> Result<PathBuf> {
        let failed = |cause: &dyn std::fmt::Display| {
            Error::new(ErrorKind::Io, format!("cannot fetch the sentence model `{name}`: {cause}"))
                .with_hint("check its name and the network, name a local folder with `--sentence-model`, or use `--ranker lexical`")
        };
        let commit = self.commit(name).map_err(|cause| failed(&cause))?;
        let folder = self.repository(name).join("snapshots").join(&commit);
        for (file, is_needed) in
            self.files.iter().copied().filter(|(file, _)| !folder.join(file).is_file())
        {
            let body = match self.request(ureq::get(self.url(name, &commit, file)), 10).call() {
                Ok(response) => response.into_body(),
                Err(ureq::Error::StatusCode(403 | 404)) if !is_needed => continue,
                Err(cause) => return Err(failed(&format!("{file}: {cause}"))),
            };
            let size = body.content_length().unwrap_or(0);
            let mut stream =
                watch(file, size, Box::new(body.into_with_config().limit(FILE_BYTES).reader()));
            save(&folder.join(file), &mut stream)
                .map_err(|cause| failed(&format!("{file}: {cause}")))?;
        }
        fs::write_atomic(&self.repository(name).join("refs/main"), commit.as_bytes())?;
        Ok(folder)
    }

    fn commit(&self, name: &str) -> Result<String, Box<dyn std::error::Error>> {
        // The header is on the first answer, which may redirect.
        for redirects in [0, 10] {
            let response = self
                .request(ureq::head(self.url(name, "main", self.files[0].0)), redirects)
                .call()?;
            let commit = response.headers().get("x-repo-commit").and_then(|it| it.to_str().ok());
            if let Some(commit) = commit
                .filter(|it| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_hexdigit()))
            {
                return Ok(commit.into());
            }
        }
        Err("the server names no commit".into())
    }

    fn url(&self, name: &str, revision: &str, file: &str) -> String {
        format!("{}/{name}/resolve/{revision}/{file}", self.endpoint.trim_end_matches('/'))
    }

    fn request<B>(
        &self,
        request: ureq::RequestBuilder<B>,
        redirects: u32,
    ) -> ureq::RequestBuilder<B> {
        let request = self.token.iter().fold(request, |request, token| {
            request.header("authorization", format!("Bearer {token}"))
        });
        let config = http::configured(request, PATIENCE).config();
        config.timeout_connect(Some(PATIENCE / 8)).max_redirects(redirects).build()
    }
}

fn save(path: &Path, stream: &mut impl Read) -> io::Result<()> {
    fs::replace(path, |file| io::copy(stream, file).and_then(|_| file.sync_all()))
}
