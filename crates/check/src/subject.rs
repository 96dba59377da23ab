//! The skill that a rule looks at.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use savoir_skill::files::{self, Listing};
use savoir_skill::text::lines;
use savoir_skill::yaml::Node;
use savoir_skill::{Document, Fault, SKILL_FILE, limits, openai, properties};
use savoir_system::fs;

use crate::lint::Project;
use crate::markdown::{Markdown, is_markdown};
use crate::{Diagnostic, finding};

/// The bytes of the files that fixes have changed so far, by path in the skill.
pub(crate) type Drafts = BTreeMap<String, Vec<u8>>;

/// Each part is read or parsed when a rule first needs it, so `validate` opens only `SKILL.md`.
#[derive(Debug)]
pub(crate) struct Subject<'a> {
    pub(crate) folder: PathBuf,
    /// Its `SKILL.md`, in whatever letter case.
    pub(crate) file: PathBuf,

    pub(crate) document: Document,
    /// What surrounds it, which only `lint` looks at.
    pub(crate) project: Option<&'a Project>,
    /// What the triggering rules judge, and their first verdict, worked out once.
    pub(crate) trigger_text: OnceCell<Option<String>>,
    pub(crate) is_vague: OnceCell<bool>,
    drafts: &'a Drafts,
    listing: OnceCell<Listing>,
    texts: OnceCell<BTreeMap<String, String>>,
    body: OnceCell<Markdown>,
    pages: OnceCell<BTreeMap<String, OnceCell<Markdown>>>,
}

impl<'a> Subject<'a> {
    pub(crate) fn read(folder: &Path, drafts: &'a Drafts) -> Result<Self, Box<Diagnostic>> {
        let file = properties::locate(folder).unwrap_or_else(|| folder.join(SKILL_FILE));
        let bytes = match drafts.get(SKILL_FILE) {
            Some(draft) => draft.clone(),
            None => fs::read_limited(&file, limits::SKILL_FILE_BYTES)
                .map_err(|error| Diagnostic::from_fault(file.clone(), &error.into()))?,
        };
        let document =
            Document::parse(&bytes).map_err(|fault| parse_failure(&file, &bytes, &fault))?;
        Ok(Self {
            folder: folder.into(),
            file,
            document,
            project: None,
            trigger_text: OnceCell::new(),
            is_vague: OnceCell::new(),
            drafts,
            listing: OnceCell::new(),
            texts: OnceCell::new(),
            body: OnceCell::new(),
            pages: OnceCell::new(),
        })
    }

    /// The name of its folder, even when that was given as `.`.
    pub(crate) fn folder_name(&self) -> String {
        crate::walk::folder_name(&self.folder)
    }

    pub(crate) fn key(&self, key: &str) -> Option<&Node> {
        self.document.frontmatter.get(key)
    }

    /// Where a key's value is. For a missing value, its key; for a missing key, the first `---`.
    pub(crate) fn span_of(&self, key: &str) -> Range<usize> {
        match self.document.frontmatter.entry(key) {
            Some((key, value)) if value.span.is_empty() => key.span.clone(),
            Some((_, value)) => value.span.clone(),
            None => self.document.text.find("---").map_or(0..0, |at| at..at + 3),
        }
    }

    pub(crate) fn listing(&self) -> &Listing {
        self.listing.get_or_init(|| Listing::of(&self.folder))
    }

    pub(crate) fn bytes_of(&self, file: &str) -> Option<Vec<u8>> {
        self.drafts
            .get(file)
            .cloned()
            .or_else(|| fs::read_limited(&self.path_of(file), limits::SKILL_FILE_BYTES).ok())
    }

    /// Its other pages, its scripts and its `agents/openai.yaml`.
    pub(crate) fn texts(&self) -> &BTreeMap<String, String> {
        self.texts.get_or_init(|| self.read_texts())
    }

    fn read_texts(&self) -> BTreeMap<String, String> {
        let mut texts = BTreeMap::new();
        let mut bytes_left = limits::SKILL_BYTES;
        for file in self.listing().files.iter().filter(|file| is_other_text(&file.path)) {
            if file.size == 0 || file.size > bytes_left {
                continue;
            }
            bytes_left -= file.size;
            let Some(bytes) = self.bytes_of(&file.path) else { continue };
            let decoded = fs::decode(&bytes);
            if !decoded.damaged {
                texts.insert(file.path.clone(), decoded.text);
            }
        }
        texts
    }

    /// `SKILL.md` and the pages in `references/`. Other pages are often templates for output.
    pub(crate) fn own_pages(&self) -> impl Iterator<Item = &str> {
        let references =
            self.texts().keys().filter(|it| it.starts_with("references/") && is_markdown(it));
        [SKILL_FILE].into_iter().chain(references.map(String::as_str))
    }

    /// One of those, parsed when it is first needed.
    pub(crate) fn page(&self, path: &str) -> &Markdown {
        let references = self.pages.get_or_init(|| {
            self.own_pages().skip(1).map(|path| (path.into(), OnceCell::new())).collect()
        });
        match references.get(path) {
            Some(page) => {
                page.get_or_init(|| Markdown::parse(self.text_of(path).unwrap_or_default(), 0))
            }
            None => self
                .body
                .get_or_init(|| Markdown::parse(&self.document.text, self.document.body_start)),
        }
    }

    pub(crate) fn text_of(&self, file: &str) -> Option<&str> {
        if file == SKILL_FILE {
            Some(&self.document.text)
        } else {
            self.texts().get(file).map(String::as_str)
        }
    }

    pub(crate) fn path_of(&self, file: &str) -> PathBuf {
        if file == SKILL_FILE { self.file.clone() } else { self.folder.join(file) }
    }
}

/// A fault that keeps `SKILL.md` from loading, with its line.
fn parse_failure(file: &Path, bytes: &[u8], fault: &Fault) -> Diagnostic {
    let mut diagnostic = Diagnostic::from_fault(file.into(), fault);
    let text = fs::decode(bytes).text;
    if let Some((_, line)) = lines(&text).nth(diagnostic.line - 1) {
        let at = line.char_indices().nth(diagnostic.column - 1).map_or(0, |(at, _)| at);
        diagnostic.excerpt = finding::excerpt(line, at..at);
    }
    diagnostic
}

fn is_other_text(path: &str) -> bool {
    !path.eq_ignore_ascii_case(SKILL_FILE)
        && (is_markdown(path)
            || path == openai::FILE
            || path.starts_with("scripts/")
            || files::is_script(path, &[]))
}
