//! What one run produced.

use std::path::Path;

use savoir_skill::files;
use savoir_skill::tree::Tree;
use savoir_system::fs;
use serde::{Deserialize, Serialize};

const MOST_FILES: usize = 500;
/// The text that is kept of all the files of one run.
const TEXT_BYTES: usize = 4 << 20;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Output {
    /// The last message.
    pub answer: String,
    /// Those that the run made or changed.
    pub files: Vec<WrittenFile>,
    /// It wrote more than is kept here.
    pub is_partial: bool,
    /// Read and written, cached ones included. `None` if the server gave no count.
    pub tokens: Option<u64>,
    pub seconds: f64,
    /// Whether the model had the skill's instructions.
    pub loaded_skill: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct WrittenFile {
    pub path: String,
    pub bytes: u64,
    /// `None` for a binary file, or one past the limit.
    pub text: Option<String>,
}

impl Output {
    /// Takes in the files of `folder`, but for unchanged `inputs` and what was `set_up` there.
    pub(super) fn collect(&mut self, folder: &Path, inputs: &Tree, set_up: &[&str]) {
        let listing = files::Listing::of(folder);
        self.is_partial = !listing.problems.is_empty();
        let mut room = TEXT_BYTES;
        for found in listing.files {
            if set_up.iter().any(|path| Path::new(&found.path).starts_with(path)) {
                continue;
            }
            let limit = savoir_skill::limits::RESOURCE_BYTES;
            let bytes = fs::read_limited(&folder.join(&found.path), limit).ok();
            if inputs.0.get(&found.path).is_some_and(|it| Some(&*it.bytes) == bytes.as_deref()) {
                continue;
            }
            if self.files.len() == MOST_FILES {
                self.is_partial = true;
                break;
            }
            let text = bytes.as_deref().and_then(as_text);
            let size = text.as_ref().map_or(0, String::len);
            self.is_partial |= bytes.is_none() || size > room;
            let text = text.filter(|_| size <= room);
            room -= text.as_ref().map_or(0, String::len);
            self.files.push(WrittenFile { path: found.path, bytes: found.size, text });
        }
    }

    /// Each of its texts, after where it is.
    pub(super) fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        let files = self.files.iter().filter_map(|it| Some((&*it.path, it.text.as_deref()?)));
        [("the answer", &*self.answer)].into_iter().chain(files)
    }
}

/// A few bytes in another encoding do not make a file binary.
fn as_text(bytes: &[u8]) -> Option<String> {
    Some(fs::decode(bytes).text).filter(|text| !text.contains('\0'))
}
