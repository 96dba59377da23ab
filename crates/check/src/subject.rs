//! The skill that a rule looks at.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use savoir_skill::files::{self, Listing};
use savoir_skill::text::lines;
use savoir_skill::yaml::Node;
use savoir_skill::{Document, SKILL_FILE, limits, openai, properties};
use savoir_system::fs;

use crate::markdown::{Markdown, is_markdown};
use crate::{Diagnostic, finding};

/// The bytes of the files that fixes have changed so far, by path in the skill.
pub(crate) type Drafts = BTreeMap<String, Vec<u8>>;

#[derive(Debug)]
pub(crate) struct Subject<'a> {
    pub(crate) folder: PathBuf,
    /// Its `SKILL.md`, in whatever letter case.
    pub(crate) file: PathBuf,

    pub(crate) document: Document,
    /// The lines of the project's `AGENTS.md` and `CLAUDE.md`, as [`plain_line`] gives them.
    pub(crate) context: Option<&'a HashSet<String>>,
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
        let read = || fs::read_limited(&file, limits::SKILL_FILE_BYTES);
        let bytes = drafts
            .get(SKILL_FILE)
            .cloned()
            .map_or_else(read, Ok)
            .map_err(|error| Diagnostic::from_fault(file.clone(), &error.into()))?;
        match Document::parse(&bytes) {
            Ok(document) => {
                let (trigger_text, is_vague, listing, texts, body, pages) = Default::default();
                Ok(Self {
                    folder: folder.into(),
                    file,
                    document,
                    context: None,
                    trigger_text,
                    is_vague,
                    drafts,
                    listing,
                    texts,
                    body,
                    pages,
                })
            }
            Err(fault) => {
                let mut diagnostic = Diagnostic::from_fault(file, &fault);
                let text = fs::decode(&bytes).text;
                diagnostic.excerpt = lines(&text).nth(diagnostic.line - 1).and_then(|(_, line)| {
                    let at = line.char_indices().nth(diagnostic.column - 1).map_or(0, |(at, _)| at);
                    finding::excerpt(line, at..at)
                });
                Err(diagnostic.into())
            }
        }
    }

    /// The name of its folder, even when that was given as `.`.
    pub(crate) fn folder_name(&self) -> String {
        crate::walk::folder_name(&self.folder)
    }

    pub(crate) fn key(&self, key: &str) -> Option<&Node> {
        self.document.frontmatter.get(key)
    }

    /// Where a key's value is; for a missing value its key, and for a missing key the opening `---`.
    pub(crate) fn span_of(&self, key: &str) -> Range<usize> {
        match self.document.frontmatter.entry(key) {
            Some((key, value)) => {
                if value.span.is_empty() { &key.span } else { &value.span }.clone()
            }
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
        self.texts.get_or_init(|| {
            let is_read = |path: &str| {
                is_markdown(path)
                    || path == openai::FILE
                    || path.starts_with("scripts/")
                    || files::is_script(path, &[])
            };
            let mut room = limits::SKILL_BYTES;
            let wanted = self
                .listing()
                .files
                .iter()
                .filter(|it| !it.path.eq_ignore_ascii_case(SKILL_FILE) && is_read(&it.path));
            let within = wanted.filter(|it| {
                it.size > 0 && room.checked_sub(it.size).map(|left| room = left).is_some()
            });
            let decoded = within
                .filter_map(|it| Some((it.path.clone(), fs::decode(&self.bytes_of(&it.path)?))));
            decoded.filter(|(_, it)| !it.damaged).map(|(path, it)| (path, it.text)).collect()
        })
    }

    /// `SKILL.md` and the pages in `references/`. Other pages are often templates for output.
    pub(crate) fn own_pages(&self) -> impl Iterator<Item = &str> {
        let references =
            self.texts().keys().filter(|it| it.starts_with("references/") && is_markdown(it));
        [SKILL_FILE].into_iter().chain(references.map(String::as_str))
    }

    /// One of those, parsed when it is first needed.
    pub(crate) fn page(&self, path: &str) -> &Markdown {
        match self
            .pages
            .get_or_init(|| {
                self.own_pages().skip(1).map(|it| (it.into(), OnceCell::new())).collect()
            })
            .get(path)
        {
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

/// The words of a line that is long enough to be an instruction, without markup or case.
pub(crate) fn plain_line(line: &str) -> Option<String> {
    let folded = savoir_skill::text::fold(line);
    let words: Vec<&str> =
        folded.split(|c: char| !c.is_alphabetic()).filter(|it| !it.is_empty()).collect();
    (words.len() >= 6).then(|| words.join(" "))
}
